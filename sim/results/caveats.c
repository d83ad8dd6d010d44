#include "sim/results/caveats.h"

#include <string.h>

#include "base/metrics/figure.h"
#include "base/util/format.h"
#include "sim/results/hot_spots.h"
#include "sim/results/peer_waits.h"

enum { MAX_REASONS_SHOWN = 3 };

// Of the measured time. A pool that is at its `max` for less has hardly been held back by it.
#define MIN_TELLING_TIME_AT_MAX 0.01

static struct phrase jobs_phrase(size_t count)
{
    return human_count((double)count, "job");
}

// How to warn of the jobs that have some kind of reason.
struct reason_warning {
    const char *(*reason_of)(const struct replication *run, size_t job); // NULL if it has none
    const char *before_reason;
    const char *for_others;
};

// The reasons that come up first get a warning each, and the others get one together.
static void warn_of_reasons(const struct replication *run, size_t jobs,
                            const struct reason_warning *kind, struct warnings *warnings)
{
    struct intern reasons = {0};
    size_t counts[MAX_REASONS_SHOWN] = {0};
    size_t others = 0;
    for (size_t index = 0; index < jobs; index++) {
        const char *reason = kind->reason_of(run, index);
        if (!reason)
            continue;

        uint32_t number = intern_add_text(&reasons, reason);
        if (number < MAX_REASONS_SHOWN)
            counts[number]++;
        else
            others++;
    }

    for (size_t number = 0; number < MAX_REASONS_SHOWN; number++)
        if (counts[number] > 0)
            warn(warnings, "%s %s %s", jobs_phrase(counts[number]).text, kind->before_reason,
                 (const char *)intern_at(&reasons, number));
    if (others > 0)
        warn(warnings, "%s %s; `run --out` lists them all in jobs.csv",
             human_count((double)others, "more job").text, kind->for_others);
    intern_free(&reasons);
}

static const char *rejection_of(const struct replication *run, size_t job)
{
    return run->schedule.rejections[run->workload.jobs.items[job].request];
}

static const char *refusal_of(const struct replication *run, size_t job)
{
    if (run->schedule.states[job] != JOB_REJECTED)
        return NULL;
    return schedule_reason(&run->schedule, job);
}

static const char *awaited_by(const struct replication *run, size_t job)
{
    if (run->schedule.states[job] != JOB_PENDING)
        return NULL;
    return schedule_reason(&run->schedule, job);
}

static const struct reason_warning REJECTED = {
    .reason_of = rejection_of,
    .before_reason = "rejected, and left out of the waits:",
    .for_others = "rejected for other reasons",
};

static const struct reason_warning REFUSED = {
    .reason_of = refusal_of,
    .before_reason = "refused at submit, and left out of the waits:",
    .for_others = "refused for other reasons",
};

static const struct reason_warning STRANDED = {
    .reason_of = awaited_by,
    .before_reason = "would wait for ever for",
    .for_others = "would wait for ever for other things",
};

void caveats_of_inputs(const struct replication *run, struct warnings *warnings)
{
    if (run->load.is_overloaded)
        warn(warnings,
             "overloaded: the offered load is 100%% or more. The queue then grows without "
             "bound, so the waits depend on how long jobs keep arriving");
    else
        warn_of_hot_spots(run, warnings);

    if (run->load.never_fitting > 0)
        warn_of_reasons(run, run->workload.jobs.count, &REJECTED, warnings);
    caveats_of_workload(run, warnings);
}

static int64_t priority_of(const struct workload *workload, size_t request)
{
    return request_ext(workload_request(workload, request))->queue.priority;
}

static bool priorities_differ(const struct workload *workload)
{
    for (size_t request = 1; request < intern_count(&workload->requests); request++)
        if (priority_of(workload, request) != priority_of(workload, 0))
            return true;
    return false;
}

static void warn_of_unused_priorities(const struct replication *run, struct warnings *warnings)
{
    const struct policy *policy = run->config.policy;
    bool differ = priorities_differ(&run->workload);
    if (differ && !policy_uses_priorities(policy))
        warn(warnings,
             "the jobs differ in `priority`, which order %s ignores; to use it, set "
             "policy.order=priority",
             policy_rule_name(policy, POLICY_ORDER));

    // Kubernetes' preemption comes with its preset, so the user has not asked for it.
    bool preempts = policy->min_runtime != NEVER && policy->preemption.basis == PREEMPT_BY_PRIORITY;
    bool is_asked_for = preempts && policy->preemption.victims != VICTIMS_KUBERNETES;
    if (!differ && is_asked_for && run->workload.jobs.count > 0)
        warn(warnings, "all jobs have the same `priority`, so `preempt` evicts none");
}

static void warn_of_policy_unlike_slurm(const struct replication *run, struct warnings *warnings)
{
    // Only the pools of a slurm.conf have partitions.
    const struct cluster *cluster = run->config.cluster;
    bool is_slurm_cluster = cluster->pools.count > 0 && cluster->pools.items[0].partitions;
    if (is_slurm_cluster && run->workload.jobs.count > 0 &&
        !policy_models_slurm(run->config.policy))
        warn(warnings, "the cluster is from a slurm.conf, but the policy is not Slurm's; for that, "
                       "add --policy slurm");
}

// `users` are those that the policy names under `key`.
static void warn_of_unknown_users(const struct replication *run, struct names users,
                                  const char *key, struct warnings *warnings)
{
    for (size_t index = 0; index < users.count; index++) {
        const char *user = names_at(users, index);
        if (user && intern_find(&run->workload.users, user, strlen(user)) == NO_INDEX)
            warn(warnings, "`%s` names the user '%.80s', who has no jobs", key, user);
    }
}

void caveats_of_workload(const struct replication *run, struct warnings *warnings)
{
    const struct policy *policy = run->config.policy;
    warn_of_unused_priorities(run, warnings);
    warn_of_policy_unlike_slurm(run, warnings);
    warn_of_unknown_users(run, NAMES_OF(policy->shares, policy->share_count), "shares", warnings);
    warn_of_unknown_users(run, NAMES_OF(policy->quotas, policy->quota_count), "quotas", warnings);

    if (run->load.without_limit > 0 && policy_uses_limits(policy))
        warn(warnings,
             "no `limit` on %s of %s. This policy plans with limits, and takes 365 days for a "
             "missing one; a stream can fill them in, as with `limit: {factor: 2}`",
             human_number((double)run->load.without_limit).text,
             jobs_phrase(run->workload.jobs.count).text);
}

static bool has_unfinished_jobs(const struct schedule *schedule)
{
    if (!schedule->cut_off)
        return false;

    for (size_t job = 0; job < schedule->submitted; job++)
        if (!job_state_is_final(schedule->states[job]))
            return true;
    return false;
}

static void warn_of_failures(const struct schedule *schedule, struct warnings *warnings)
{
    static const char *const REASONS[FAILURES] = {
        [FAILURE_SUBMIT] = "the head did not answer the submit within its `timeout`",
        [FAILURE_HEAD_MEMORY] = "the head's `memory` was full",
        [FAILURE_GPU_MEMORY] =
            ("a GPU's memory overflowed; with policy.gpu_memory=respect they would wait for room, "
             "or be rejected if they can never have it"),
        [FAILURE_ATTEMPTS] =
            ("their nodes failed in attempt after attempt, with no work saved; "
             "give them a more frequent `checkpoint`, or raise policy.max_attempts"),
        [FAILURE_NODES_DOWN] = "the nodes that they need were never up together",
        [FAILURE_NODE_DOWN] = "a node went down, and they may not be requeued",
        [FAILURE_PREEMPTED] = "preemption ends a pod that no controller starts again",
    };
    if (!schedule->failures)
        return;

    size_t counts[FAILURES] = {0};
    for (size_t job = 0; job < schedule->submitted; job++)
        counts[schedule->failures[job]]++;

    for (enum failure failure = FAILURE_NONE + 1; failure < FAILURES; failure++)
        if (counts[failure] > 0 && failure != FAILURE_OWN)
            warn(warnings, "%s failed, as %s", jobs_phrase(counts[failure]).text, REASONS[failure]);
}

static void warn_of_slowed_timeouts(const struct replication *run, struct warnings *warnings)
{
    const struct schedule *schedule = &run->schedule;
    if (!schedule_can_slow_jobs(schedule))
        return;

    size_t count = 0;
    for (size_t index = 0; index < schedule->submitted; index++) {
        const struct job *job = &run->workload.jobs.items[index];
        bool was_slowed = schedule_slowed_by(schedule, index) > 0;
        bool met_limit = schedule->states[index] == JOB_TIMEOUT &&
                         schedule_ending(schedule, index) == ENDING_USUAL;
        if (met_limit && was_slowed && job->runtime <= job->limit)
            count++;
    }

    if (count > 0)
        warn(warnings,
             "%s timed out only for being slowed. A job ends at its limit, so the run time added "
             "is understated",
             jobs_phrase(count).text);
}

// A trace's jobs that were running as its period began are all submitted at time 0.
void caveats_of_running_jobs(const struct replication *run, struct warnings *warnings)
{
    const struct schedule *schedule = &run->schedule;
    size_t count = 0;
    for (size_t index = 0; index < schedule->submitted; index++) {
        const struct job *job = &run->workload.jobs.items[index];
        if (job->submit != 0)
            break;

        bool waited =
            schedule->states[index] != JOB_REJECTED && schedule->outcomes[index].start > 0;
        if (job->already_running && waited)
            count++;
    }

    if (schedule->moved_jobs > 0)
        warn(warnings,
             "the nodes of %s that ran are gone or have no room for them here, so they go on "
             "wherever there is room",
             human_count((double)schedule->moved_jobs, "job").text);
    if (count > 0)
        warn(warnings,
             "of the jobs that were running as the period began, %s could not go on at once, and "
             "waited",
             human_number((double)count).text);
}

void caveats_of_schedule(const struct replication *run, struct warnings *warnings)
{
    const struct schedule *schedule = &run->schedule;
    if (has_unfinished_jobs(schedule))
        warn(warnings,
             "the clock stopped with jobs waiting or running. They count with their wait and "
             "turnaround so far, so the true figures are at least as high");

    if (schedule->reasons)
        warn_of_reasons(run, schedule->submitted, &REFUSED, warnings);
    if (schedule->stranded > 0)
        warn_of_reasons(run, schedule->submitted, &STRANDED, warnings);
    if (schedule->unknown_dependency)
        warn(warnings, "a dependency names the id '%.80s', which no job has, so it counts as met",
             schedule->unknown_dependency);

    peer_waits_warn(run, warnings);
    warn_of_failures(schedule, warnings);
    warn_of_slowed_timeouts(run, warnings);
    caveats_of_running_jobs(run, warnings);

    if (schedule->submitted == 0)
        warn(warnings, "no job was submitted, so there is nothing to measure");
    else if (run->workload.jobs.items[schedule->submitted - 1].submit < run->config.warmup)
        warn(warnings, "every job was submitted within the warm-up, so no wait was measured");
}

static bool sat_at_max(const json_t *nodes, const char *place)
{
    return figure_in(nodes, place, "min_nodes") < figure_in(nodes, place, "max_nodes") &&
           figure_in(nodes, place, "at_max") >= MIN_TELLING_TIME_AT_MAX;
}

void caveats_of_scaling(const json_t *summary, struct warnings *warnings)
{
    double room_to_grow = 0;
    double waiting = 0;
    const char *name;
    const json_t *pool;
    json_object_foreach (json_object_get(summary, "pools"), name, pool) {
        double max = figure_in(pool, "pools.*", "max_nodes");
        double wait = figure_in(pool, "pools.*", "wait_caused");
        if (figure_in(pool, "pools.*", "min_nodes") < max) {
            room_to_grow += max - figure_in(pool, "pools.*", "min_nodes");
            waiting += wait;
        }
        if (sat_at_max(pool, "pools.*") && wait > 0)
            warn(warnings,
                 "pool %.80s was at its `max` of %s for %s of the time, and jobs waited for room "
                 "there; a higher `max` may shorten the waits",
                 name, human_count(max, "node").text,
                 human_percent(figure_in(pool, "pools.*", "at_max")).text);
    }

    double max = figure_get(summary, "scaling.max_nodes");
    bool has_common_max = max - figure_get(summary, "scaling.min_nodes") < room_to_grow;
    if (has_common_max && sat_at_max(json_object_get(summary, "scaling"), "scaling") && waiting > 0)
        warn(warnings,
             "the pools that scale were at their common maximum of %s for %s of the time, and "
             "jobs waited for room there; a higher `autoscale.max` may shorten the waits",
             human_count(max, "node").text,
             human_percent(figure_get(summary, "scaling.at_max")).text);
}

void caveats_of_replications(const json_t *summary, struct warnings *warnings)
{
    bool is_fixed = json_is_false(json_object_get(summary, "random"));
    if (is_fixed && figure_get(summary, "replications") > 1)
        warn(warnings,
             "nothing in this scenario is random, so its replications are all the same run, "
             "and their intervals say nothing of how other jobs would fare");
}
