// The twin: the order of the queue, quotas and evictions.
#include <math.h>

#include "tests/support/twin_state.h"

enum { MAX_VICTIMS = 12 };

static bool runs_for_user_of(const struct twin *twin, int other, int job)
{
    return is_in(twin, other, JOB_RUNNING) && given(twin, other)->user == given(twin, job)->user;
}

bool is_within_quota(const struct twin *twin, int job, bool is_alone)
{
    const char *user = terms_of(twin, job)->queue.names[QUEUE_NAME_USER];
    struct quota left = user ? policy_quota(twin->config->policy, user) : NO_QUOTA;
    for (int other = 0; other < twin->job_count; other++) {
        if (other != job && (is_alone || !runs_for_user_of(twin, other, job)))
            continue;
        const struct request *request = request_of(twin, other);
        left.cpus -= request->tasks * request->cpus;
        left.gpus -= request->tasks * request->gpus;
        left.jobs--;
    }
    return left.cpus >= 0 && left.gpus >= 0 && left.jobs >= 0;
}

// Its dominant share of the cluster, in parts of 10^10.
static int64_t weight_of(const struct twin *twin, int job)
{
    struct capacity all = cluster_capacity(twin->config->cluster);
    const struct request *request = request_of(twin, job);
    double share = fmax(ratio((double)(request->tasks * request->cpus), (double)all.cpus),
                        ratio((double)(request->tasks * request->gpus), (double)all.bookable));
    return max_i64(llround(share * 1e10), 1);
}

static double held_by_user_of(const struct twin *twin, int job)
{
    int64_t held = 0;
    for (int other = 0; other < twin->job_count; other++)
        held += runs_for_user_of(twin, other, job) ? weight_of(twin, other) : 0;
    return (double)held;
}

void remember_use(struct twin *twin, int64_t until)
{
    double kept = pow(0.5, (double)(until - twin->now) / (double)twin->config->policy->half_life);
    for (int job = 0; follows(twin, POLICY_ORDER, "fair-share") && job < twin->job_count; job++)
        twin->mean_use[job] = twin->mean_use[job] * kept + held_by_user_of(twin, job) * (1 - kept);
}

static int64_t rank_of(const struct twin *twin, int job)
{
    const struct policy *policy = twin->config->policy;
    const struct request_ext *ext = terms_of(twin, job);
    if (follows(twin, POLICY_ORDER, "fair-share"))
        return llround((twin->mean_use[job] + held_by_user_of(twin, job)) /
                       policy_share(policy, ext->queue.names[QUEUE_NAME_USER]));
    if (follows(twin, POLICY_ORDER, "priority"))
        return policy->ageing ? given(twin, job)->submit - ext->queue.priority * policy->ageing
                              : -ext->queue.priority;
    return follows(twin, POLICY_ORDER, "sjf") ? planned(twin, job) : 0;
}

int queue_of(const struct twin *twin, int queue[TWIN_JOBS])
{
    struct view up_nodes = free_at(twin, NEVER);
    int64_t ranks[TWIN_JOBS];
    int count = 0;
    for (int job = 0; job < twin->job_count; job++) {
        if (!is_in(twin, job, JOB_PENDING) || !is_within_quota(twin, job, false) ||
            (memchr(twin->is_down, true, TWIN_NODES) && !fits(twin, &up_nodes, job)))
            continue;
        ranks[job] = rank_of(twin, job);
        int place = count++;
        for (; place > 0 && ranks[queue[place - 1]] > ranks[job]; place--)
            queue[place] = queue[place - 1];
        queue[place] = job;
    }
    return count;
}

static int64_t time_unsaved(const struct twin *twin, int job)
{
    struct checkpoint checkpoint = terms_of(twin, job)->queue.checkpoint;
    int64_t run = twin->now - twin->jobs[job].last_start;
    return checkpoint.every ? run % (checkpoint.every + checkpoint.cost) : run;
}

void interrupt(struct twin *twin, int job)
{
    struct checkpoint checkpoint = terms_of(twin, job)->queue.checkpoint;
    struct twin_job *own = &twin->jobs[job];
    for (int64_t time = own->last_start + checkpoint.every + checkpoint.cost;
         checkpoint.every && time <= twin->now; time += checkpoint.every + checkpoint.cost) {
        own->saved += checkpoint.every;
        own->fruitless = 0;
    }
    own->state = JOB_PENDING;
}

static int64_t work_of(const struct twin *twin, int job)
{
    return weight_of(twin, job) * time_unsaved(twin, job);
}

// The least work first, and then the latest.
static int victims_of(struct twin *twin, int job, int victims[TWIN_JOBS])
{
    const struct policy *policy = twin->config->policy;
    int count = 0;
    for (int other = 0; other < twin->job_count; other++) {
        int64_t behind = rank_of(twin, other) - rank_of(twin, job);
        if (!is_in(twin, other, JOB_RUNNING) ||
            terms_of(twin, other)->queue.priority >= terms_of(twin, job)->queue.priority ||
            (policy->ageing && (behind ? behind < 0 : other < job)))
            continue;
        int64_t protected_until = twin->jobs[other].last_start + max_i64(policy->min_runtime, 1);
        if (twin->now < protected_until) {
            twin->wake = min_i64(twin->wake, protected_until);
            continue;
        }
        int place = count++;
        for (; place > 0 && work_of(twin, victims[place - 1]) >= work_of(twin, other); place--)
            victims[place] = victims[place - 1];
        victims[place] = other;
    }
    return count;
}

static bool fits_without(struct twin *twin, int job, const int *victims, int count, uint64_t set)
{
    for (int place = 0; place < count; place++)
        twin->jobs[victims[place]].state = set >> place % 64 & 1 ? JOB_PENDING : JOB_RUNNING;
    struct view view = free_at(twin, NOW);
    for (int place = 0; place < count; place++)
        twin->jobs[victims[place]].state = JOB_RUNNING;
    return fits(twin, &view, job);
}

bool preempt_for(struct twin *twin, int job)
{
    int victims[TWIN_JOBS] = {0};
    int count = victims_of(twin, job, victims);
    if (!fits_without(twin, job, victims, count, UINT64_MAX))
        return false;
    if (count > MAX_VICTIMS) {
        twin->gave_up = true;
        return false;
    }
    uint64_t best = 0;
    wide_int lowest = 0;
    for (uint64_t set = 1; set < 1U << count; set++) {
        wide_int cost = 0;
        for (int place = 0; place < count; place++)
            cost += set >> place & 1 ? (wide_int)work_of(twin, victims[place]) * TWIN_JOBS + 1 : 0;
        if ((!best || cost < lowest) && fits_without(twin, job, victims, count, set)) {
            best = set;
            lowest = cost;
        }
    }
    for (int place = 0; place < count; place++)
        if (best >> place & 1)
            interrupt(twin, victims[place]);
    struct view view = free_at(twin, NOW);
    start(twin, job, &view);
    return true;
}
