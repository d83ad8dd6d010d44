// The twin: "Order" and "Quotas", which decide who is in the queue, and where.
#include <math.h>

#include "tests/support/twin_state.h"

// Weights and fair-share scores are whole numbers of these parts of the cluster.
static const double PARTS_PER_CLUSTER = 1e10;

static const char *user_name(const struct twin *twin, int job)
{
    return job_ext(twin, job)->queue.names[QUEUE_NAME_USER];
}

static bool runs_for_same_user(const struct twin *twin, int other, int job)
{
    return job_is(twin, other, JOB_RUNNING) &&
           job_input(twin, other)->user == job_input(twin, job)->user;
}

static struct quota user_quota(const struct twin *twin, int job)
{
    const char *user = user_name(twin, job);
    if (!user)
        return NO_QUOTA;
    return policy_quota(twin->config->policy, user);
}

static void charge_quota(struct quota *left, const struct request *request)
{
    left->cpus -= request->tasks * request->cpus;
    left->gpus -= request->tasks * request->gpus;
    left->jobs--;
}

static bool is_overdrawn(struct quota left)
{
    return left.cpus < 0 || left.gpus < 0 || left.jobs < 0;
}

bool twin_quota_admits(const struct twin *twin, int job)
{
    struct quota left = user_quota(twin, job);
    charge_quota(&left, job_request(twin, job));
    return !is_overdrawn(left);
}

bool twin_may_start(const struct twin *twin, int job)
{
    struct quota left = user_quota(twin, job);
    for (int other = 0; other < twin->job_count; other++) {
        if (other == job || runs_for_same_user(twin, other, job))
            charge_quota(&left, job_request(twin, other));
    }
    return !is_overdrawn(left) && twin_limits_allow(twin, job, MAY_START) &&
           twin_licences_allow(twin, job, MAY_START);
}

int64_t twin_weight(const struct twin *twin, int job)
{
    struct capacity total = cluster_capacity(twin->config->cluster);
    const struct request *request = job_request(twin, job);
    double of_cpus = ratio((double)(request->tasks * request->cpus), (double)total.cpus);
    double of_gpus = ratio((double)(request->tasks * request->gpus), (double)total.bookable);
    return max_i64(llround(fmax(of_cpus, of_gpus) * PARTS_PER_CLUSTER), 1);
}

// The sum of the weights of the jobs that this job's user has running.
static double current_use(const struct twin *twin, int job)
{
    int64_t use = 0;
    for (int other = 0; other < twin->job_count; other++) {
        if (runs_for_same_user(twin, other, job))
            use += twin_weight(twin, other);
    }
    return (double)use;
}

void twin_record_use(struct twin *twin, int64_t until)
{
    if (!has_rule(twin, POLICY_ORDER, "fair-share"))
        return;

    double half_lives = (double)(until - twin->now) / (double)twin->config->policy->half_life;
    double kept = pow(0.5, half_lives);
    for (int job = 0; job < twin->job_count; job++)
        twin->mean_use[job] = twin->mean_use[job] * kept + current_use(twin, job) * (1 - kept);
}

// The priority of the script "restless" in test_twin.c.
static int64_t restless_priority(const struct twin *twin, int job)
{
    int64_t user_jobs = 0;
    for (int other = 0; other < twin->job_count; other++)
        user_jobs += runs_for_same_user(twin, other, job);

    int64_t limit = planned_duration(twin, job) / SECOND;
    int64_t submit = job_input(twin, job)->submit / SECOND;
    int64_t clock = twin->now / SECOND;
    return ((clock + 1) * (limit + submit) + 3 * user_jobs) % 7;
}

int64_t twin_queue_key(const struct twin *twin, int job)
{
    const struct policy *policy = twin->config->policy;
    if (has_rule(twin, POLICY_ORDER, "restless"))
        return -restless_priority(twin, job);
    if (has_rule(twin, POLICY_ORDER, "sjf"))
        return planned_duration(twin, job);

    if (has_rule(twin, POLICY_ORDER, "fair-share")) {
        double use = twin->mean_use[job] + current_use(twin, job);
        return llround(use / policy_share(policy, user_name(twin, job)));
    }

    if (has_rule(twin, POLICY_ORDER, "priority")) {
        int64_t priority = twin_priority(twin, job);
        if (!policy->ageing)
            return -priority;
        // All jobs age alike, so a level is worth the same as a submit that much earlier.
        return twin->joined_at[job] - priority * policy->ageing;
    }

    return 0; // fifo
}

// Whether the job could not run, even alone, until a node comes back or is no longer reserved.
static bool waits_for_nodes(const struct twin *twin, int job)
{
    bool is_any_down = memchr(twin->is_down, true, sizeof twin->is_down) != NULL;
    if (!is_any_down && twin->config->cluster->reservation_count == 0)
        return false;

    struct twin_view up_nodes = twin_free_at(twin, NEVER);
    return !twin_fits(twin, &up_nodes, job);
}

// Of equals, the one that joined the queue earlier comes first.
static bool comes_before(const struct twin *twin, const int64_t keys[TWIN_JOBS], int job, int other)
{
    if (keys[job] != keys[other])
        return keys[job] < keys[other];
    return twin->sequence[job] < twin->sequence[other];
}

struct twin_list twin_queue(const struct twin *twin)
{
    struct twin_list queue = {0};
    int64_t keys[TWIN_JOBS] = {0};
    for (int job = 0; job < twin->job_count; job++) {
        if (!job_is(twin, job, JOB_PENDING) || twin->is_held[job])
            continue;
        if (!twin_may_start(twin, job) || waits_for_nodes(twin, job))
            continue;

        keys[job] = twin_queue_key(twin, job);
        int place = queue.count;
        while (place > 0 && comes_before(twin, keys, job, queue.jobs[place - 1])) {
            queue.jobs[place] = queue.jobs[place - 1];
            place--;
        }
        queue.jobs[place] = job;
        queue.count++;
    }
    return queue;
}
