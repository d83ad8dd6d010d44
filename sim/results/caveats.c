#include "sim/results/caveats.h"

#include "base/util/format.h"
#include "sim/results/hot_spots.h"

enum { REASONS_SHOWN = 3 };

static void warn_of_rejections(const struct replication *run, struct warnings *warnings)
{
    struct intern reasons = {0};
    size_t counts[REASONS_SHOWN + 1] = {0};
    for (size_t index = 0; index < run->workload.jobs.count; index++) {
        const char *reason = run->schedule.rejections[run->workload.jobs.items[index].request];
        if (reason)
            counts[min_i64(intern_name(&reasons, reason), REASONS_SHOWN)]++;
    }
    for (size_t index = 0; index < REASONS_SHOWN && counts[index]; index++)
        warn(warnings, "%s rejected, and left out of the waits: %s",
             human_count((double)counts[index], "job").text,
             (const char *)intern_at(&reasons, index));
    if (counts[REASONS_SHOWN])
        warn(warnings, "%s rejected for other reasons; `run --out` lists them all in jobs.csv",
             human_count((double)counts[REASONS_SHOWN], "more job").text);
    intern_free(&reasons);
}

void caveats_of_inputs(const struct replication *run, struct warnings *warnings)
{
    const struct load *load = &run->load;
    if (load->is_overloaded)
        warn(warnings,
             "overloaded: the offered load is 100%% or more. The queue then grows without "
             "bound, so the waits depend on how long jobs keep arriving");
    else
        warn_of_hot_spots(run, warnings);
    if (load->never_fitting)
        warn_of_rejections(run, warnings);
    caveats_of_workload(run, warnings);
}

static void warn_of_unknown_users(const struct replication *run, struct names named,
                                  const char *key, struct warnings *warnings)
{
    for (size_t index = 0; index < named.count; index++) {
        const char *user = names_at(named, index);
        if (user && intern_find(&run->workload.users, user, strlen(user)) == NO_INDEX)
            warn(warnings, "`%s` names the user '%.80s', who has no jobs", key, user);
    }
}

// What the scenario says, and the policy takes no notice of.
static void warn_of_unheeded(const struct replication *run, struct warnings *warnings)
{
    const struct policy *policy = run->config.policy;
    const struct cluster *cluster = run->config.cluster;
    bool has_priorities = false;
    for (size_t request = 0; request < intern_count(&run->workload.requests); request++)
        has_priorities |= request_ext(workload_request(&run->workload, request))->queue.priority !=
                          request_ext(workload_request(&run->workload, 0))->queue.priority;
    if (has_priorities && !policy_uses_priorities(policy))
        warn(
            warnings,
            "the jobs differ in `priority`, which order %s ignores; policy.order=priority heeds it",
            policy_rule_name(policy, POLICY_ORDER));
    if (!has_priorities && policy->min_runtime != NEVER && run->workload.jobs.count > 0)
        warn(warnings, "all jobs have the same `priority`, so `preempt` evicts none");
    if (cluster->pools.count > 0 && cluster->pools.items->partitions &&
        run->workload.jobs.count > 0 && !policy_models_slurm(policy))
        warn(warnings, "the cluster is from a slurm.conf, but the policy is not Slurm's; for that, "
                       "add --policy slurm");
    warn_of_unknown_users(run, NAMES_OF(policy->shares, policy->share_count), "shares", warnings);
    warn_of_unknown_users(run, NAMES_OF(policy->quotas, policy->quota_count), "quotas", warnings);
}

void caveats_of_workload(const struct replication *run, struct warnings *warnings)
{
    const struct load *load = &run->load;
    warn_of_unheeded(run, warnings);
    if (load->without_limit && policy_uses_limits(run->config.policy))
        warn(warnings,
             "no `limit` on %s of %s. This policy plans with limits, and takes 365 days for a "
             "missing one; a stream can fill them in, as with `limit: {factor: 2}`",
             human_number((double)load->without_limit).text,
             human_count((double)run->workload.jobs.count, "job").text);
}

static void warn_of_failures(const struct replication *run, struct warnings *warnings)
{
    static const char *const WHY[FAILURES] = {
        [FAILURE_SUBMIT] = "the head did not answer the submit within its `timeout`",
        [FAILURE_HEAD_MEMORY] = "the head's `memory` was full",
        [FAILURE_GPU_MEMORY] =
            ("a GPU's memory overflowed; with policy.gpu_memory=respect they would wait for room, "
             "or be rejected if they can never have it"),
        [FAILURE_ATTEMPTS] =
            ("their nodes failed in attempt after attempt, with no work saved; "
             "give them a more frequent `checkpoint`, or raise policy.max_attempts"),
        [FAILURE_NODES_DOWN] = "the nodes that they need were never up together"};
    const struct schedule *schedule = &run->schedule;
    size_t counts[FAILURES] = {0};
    size_t slowed_to_limit = 0;
    for (size_t job = 0; (schedule->failures || schedule->added) && job < schedule->submitted;
         job++) {
        const struct job *given = &run->workload.jobs.items[job];
        counts[schedule->failures ? schedule->failures[job] : FAILURE_NONE]++;
        slowed_to_limit += schedule->states[job] == JOB_TIMEOUT &&
                           schedule_added(schedule, job) > 0 && given->runtime <= given->limit;
    }
    for (enum failure failure = FAILURE_NONE + 1; failure < FAILURES; failure++)
        if (counts[failure])
            warn(warnings, "%s failed, as %s", human_count((double)counts[failure], "job").text,
                 WHY[failure]);
    if (slowed_to_limit)
        warn(warnings, "%s timed out only for being slowed, which cuts the run time added short",
             human_count((double)slowed_to_limit, "job").text);
}

static void warn_of_displaced(const struct replication *run, struct warnings *warnings)
{
    const struct schedule *schedule = &run->schedule;
    const struct job *jobs = run->workload.jobs.items;
    size_t displaced = 0;
    for (size_t job = 0; job < schedule->submitted && jobs[job].submit == 0; job++)
        displaced += jobs[job].already_running && schedule->states[job] != JOB_REJECTED &&
                     schedule->outcomes[job].start > 0;
    if (displaced)
        warn(warnings,
             "of the jobs that were running as the period began, %s could not go on at once, and "
             "waited",
             human_number((double)displaced).text);
}

void caveats_of_schedule(const struct replication *run, struct warnings *warnings)
{
    const struct schedule *schedule = &run->schedule;
    size_t unfinished = 0;
    for (size_t job = 0; schedule->cut_off && job < schedule->submitted; job++)
        unfinished += schedule->states[job] == JOB_PENDING || schedule->states[job] == JOB_RUNNING;
    if (unfinished)
        warn(warnings,
             "the clock stopped with jobs waiting or running. They count with their wait and "
             "turnaround so far, so the true figures are at least as high");
    warn_of_failures(run, warnings);
    warn_of_displaced(run, warnings);
    if (schedule->submitted == 0)
        warn(warnings, "no job was submitted, so there is nothing to measure");
    else if (run->workload.jobs.items[schedule->submitted - 1].submit < run->config.warmup)
        warn(warnings, "every job was submitted within the warm-up, so no wait was measured");
}

void caveats_of_replications(const json_t *summary, struct warnings *warnings)
{
    if (json_figure(summary, "replications") > 1 &&
        json_is_false(json_object_get(summary, "random")))
        warn(warnings,
             "nothing in this scenario is random, so its replications are all the same run, "
             "and their intervals say nothing of how other jobs would fare");
}
