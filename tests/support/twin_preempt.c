// The twin: "Preemption". It tries every set of candidates, and evicts the cheapest that makes the
// newcomer fit. A set is a bit mask over places in the list of candidates.
#include "tests/support/twin_state.h"

// With more candidates the scheduler turns to a heuristic, which the twin does not know. It does
// the same if the cheapest set would take too much from one account.
enum { MAX_CANDIDATES = 12 };

void twin_requeue(struct twin *twin, int job, enum preempt_mode mode)
{
    struct twin_job *record = &twin->jobs[job];
    record->state = JOB_PENDING;
    if (mode == PREEMPT_MODE_CANCEL) {
        record->state = JOB_CANCELLED;
        record->end = twin->now;
    } else if (mode == PREEMPT_MODE_REQUEUE) {
        twin->is_held[job] = true;
        twin->requeued_at[job] = twin->now;
    }

    struct checkpoint checkpoint = job_ext(twin, job)->queue.checkpoint;
    if (!checkpoint.every)
        return;

    int64_t period = checkpoint.every + checkpoint.cost;
    for (int64_t time = record->last_start + period; time <= twin->now; time += period) {
        record->saved += checkpoint.every;
        record->fruitless = 0;
    }
}

// What an eviction would lose: the job's weight times the time since its last checkpoint.
static int64_t unsaved_work(const struct twin *twin, int job)
{
    struct checkpoint checkpoint = job_ext(twin, job)->queue.checkpoint;
    int64_t unsaved_time = twin->now - twin->jobs[job].last_start;
    if (checkpoint.every)
        unsaved_time %= checkpoint.every + checkpoint.cost;
    return twin_weight(twin, job) * unsaved_time;
}

// Whether the job ranks high enough to evict the other.
static bool outranks(const struct twin *twin, int job, int other)
{
    if (twin_priority(twin, job) <= twin_priority(twin, other))
        return false;
    if (!twin->config->policy->ageing)
        return true;

    // With ageing, the other must also be behind the job once it is back in the queue.
    int64_t key = twin_queue_key(twin, job);
    int64_t other_key = twin_queue_key(twin, other);
    if (key != other_key)
        return key < other_key;
    return twin->sequence[job] < twin->sequence[other];
}

// The least work goes first, and then the latest submitted.
static bool is_better_victim(const struct twin *twin, int job, int other)
{
    if (unsaved_work(twin, job) != unsaved_work(twin, other))
        return unsaved_work(twin, job) < unsaved_work(twin, other);
    return twin->sequence[job] > twin->sequence[other];
}

// The jobs that this one may evict, the best victim first. It also notes when the next of those
// that are too young can be evicted.
static struct twin_list find_candidates(struct twin *twin, int job, twin_right *may_evict)
{
    // An attempt must have run for some time at all, even with a `min_runtime` of 0.
    int64_t min_runtime = twin->config->policy->min_runtime;
    if (min_runtime == 0 || min_runtime == NEVER)
        min_runtime = 1;

    struct twin_list candidates = {0};
    for (int other = 0; other < twin->job_count; other++) {
        if (!job_is(twin, other, JOB_RUNNING) || !may_evict(twin, job, other))
            continue;

        int64_t evictable_from = twin->jobs[other].last_start + min_runtime;
        if (twin->now < evictable_from) {
            twin->next_evictable = min_i64(twin->next_evictable, evictable_from);
            continue;
        }

        int place = candidates.count;
        while (place > 0 && is_better_victim(twin, other, candidates.jobs[place - 1])) {
            candidates.jobs[place] = candidates.jobs[place - 1];
            place--;
        }
        candidates.jobs[place] = other;
        candidates.count++;
    }
    return candidates;
}

static struct twin_list members_of(const struct twin_list *candidates, unsigned set)
{
    struct twin_list members = {0};
    for (int place = 0; place < candidates->count; place++) {
        if (set & (1U << place)) {
            members.jobs[members.count] = candidates->jobs[place];
            members.count++;
        }
    }
    return members;
}

// Whether the job would fit with the victims gone. They are left running.
static bool fits_without(struct twin *twin, int job, const struct twin_list *victims)
{
    for (int place = 0; place < victims->count; place++)
        twin->jobs[victims->jobs[place]].state = JOB_PENDING;
    struct twin_view view = twin_free_now(twin);
    for (int place = 0; place < victims->count; place++)
        twin->jobs[victims->jobs[place]].state = JOB_RUNNING;

    return twin_fits(twin, &view, job);
}

// Orders sets by their work, and those with equal work by their size.
static wide_int eviction_cost(const struct twin *twin, const struct twin_list *victims)
{
    wide_int work = 0;
    for (int place = 0; place < victims->count; place++)
        work += unsaved_work(twin, victims->jobs[place]);
    return work * TWIN_JOBS + victims->count;
}

// The job must fit with all the candidates gone. Of sets that cost the same, the lowest mask wins,
// which by the order of the candidates is the one with the latest submitted.
static struct twin_list cheapest_victims(struct twin *twin, int job,
                                         const struct twin_list *candidates)
{
    struct twin_list best = *candidates;
    wide_int best_cost = eviction_cost(twin, &best);
    for (unsigned set = 1; set < 1U << candidates->count; set++) {
        struct twin_list victims = members_of(candidates, set);
        wide_int cost = eviction_cost(twin, &victims);
        if (cost < best_cost && fits_without(twin, job, &victims)) {
            best = victims;
            best_cost = cost;
        }
    }
    return best;
}

// Whether the job may evict each victim even once all the others are gone.
static bool may_evict_together(struct twin *twin, int job, const struct twin_list *victims,
                               twin_right *may_evict)
{
    for (int place = 0; place < victims->count; place++)
        twin->jobs[victims->jobs[place]].state = JOB_PENDING;

    bool may = true;
    for (int place = 0; place < victims->count; place++) {
        twin->jobs[victims->jobs[place]].state = JOB_RUNNING;
        may &= may_evict(twin, job, victims->jobs[place]);
        twin->jobs[victims->jobs[place]].state = JOB_PENDING;
    }

    for (int place = 0; place < victims->count; place++)
        twin->jobs[victims->jobs[place]].state = JOB_RUNNING;
    return may;
}

bool twin_evict_for(struct twin *twin, int job, twin_right *may_evict)
{
    struct twin_list candidates = find_candidates(twin, job, may_evict);
    if (!fits_without(twin, job, &candidates))
        return false;
    if (candidates.count > MAX_CANDIDATES) {
        twin->gave_up = true;
        return false;
    }

    struct twin_list victims = cheapest_victims(twin, job, &candidates);
    if (!may_evict_together(twin, job, &victims, may_evict)) {
        twin->gave_up = true;
        return false;
    }

    for (int place = 0; place < victims.count; place++)
        twin_requeue(twin, victims.jobs[place], twin->config->policy->preemption.mode);
    twin->blocked_job = NO_JOB;

    struct twin_view now = twin_free_now(twin);
    twin_start(twin, job, &now);
    return true;
}

bool twin_preempt_for(struct twin *twin, int job)
{
    return twin_evict_for(twin, job, outranks);
}
