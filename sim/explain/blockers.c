#include "sim/explain/blockers.h"

#include "base/util/memory.h"

static const struct request *request_of_job(const struct replication *run, size_t job)
{
    return workload_request(&run->workload, run->workload.jobs.items[job].request);
}

// Marks the nodes on which the job ran in the end, or if it never ran, all that suit it. The caller
// frees the result.
static bool *find_needed_nodes(const struct replication *run, size_t job)
{
    const struct cluster *cluster = run->config.cluster;
    bool *is_needed = memory_zeroed(cluster->nodes.count, sizeof *is_needed);

    if (run->schedule.outcomes[job].start == NEVER) {
        for (size_t node = 0; node < cluster->nodes.count; node++)
            is_needed[node] = pool_suits(cluster_pool_of(cluster, node), request_of_job(run, job));
        return is_needed;
    }

    const struct history *history = &run->schedule.history;
    for (size_t index = 0; index < history->attempt_nodes.count; index++) {
        const struct attempt_node *alloc = &history->attempt_nodes.items[index];
        if (history->attempts.items[alloc->attempt].job == job)
            is_needed[alloc->node] = true;
    }
    return is_needed;
}

static double weight_by_resources(const struct request *needed, const struct request *held)
{
    // Such a job lacked one of a node's `pods`, of which every task takes one.
    if (!needed->resources)
        return 1;

    double weight = 0;
    for (const struct resource *resource = needed->resources; resource->name; resource++) {
        double amount = (double)resource_amount(held->resources, resource->name);
        weight += ratio(amount, (double)resource->amount);
    }
    return weight;
}

// How much a task of `held` has of what a task of `needed` lacked. Each resource that was lacking
// at any time adds the ratio of the two.
static double task_weight(const struct wait_timeline *timeline, const struct request *needed,
                          const struct request *held)
{
    // These causes are about GPUs, or about CPUs for a job that needs no GPU.
    bool lacked_main_resource = wait_timeline_has_cause(timeline, CAUSE_FULL) ||
                                wait_timeline_has_cause(timeline, CAUSE_DOWN) ||
                                wait_timeline_has_cause(timeline, CAUSE_FRAGMENTED) ||
                                wait_timeline_has_cause(timeline, CAUSE_GPU_MEMORY);
    bool lacked_cpus =
        wait_timeline_has_cause(timeline, CAUSE_CPU) || (lacked_main_resource && !needed->gpus);

    double weight = 0;
    if (lacked_main_resource)
        weight += ratio((double)held->gpus, (double)needed->gpus);
    if (lacked_cpus)
        weight += ratio((double)held->cpus, (double)needed->cpus);
    if (wait_timeline_has_cause(timeline, CAUSE_MEMORY))
        weight += ratio((double)held->memory, (double)needed->memory);

    if (wait_timeline_has_cause(timeline, CAUSE_RESOURCES))
        weight += weight_by_resources(needed, held);
    return weight;
}

// Scores each node allocation of the run for the time that it overlapped with the blocked job.
static void score_running_jobs(const struct replication *run, const struct wait_timeline *timeline,
                               double *scores)
{
    const struct history *history = &run->schedule.history;
    const struct job *jobs = run->workload.jobs.items;
    const struct request *needed = request_of_job(run, timeline->job);
    bool waited_for_quota = wait_timeline_has_cause(timeline, CAUSE_QUOTA);
    bool *is_needed = find_needed_nodes(run, timeline->job);

    for (size_t index = 0; index < history->attempt_nodes.count; index++) {
        const struct attempt_node *alloc = &history->attempt_nodes.items[index];
        const struct attempt *attempt = &history->attempts.items[alloc->attempt];

        // The jobs that use up the same user's quota are in the way wherever they run.
        bool fills_quota = waited_for_quota && jobs[attempt->job].user == jobs[timeline->job].user;
        if (!is_needed[alloc->node] && !fills_quota)
            continue;

        const struct request *held = request_part(request_of_job(run, attempt->job), alloc->part);
        double weight = alloc->tasks * task_weight(timeline, needed, held) / (double)needed->tasks;
        if (fills_quota)
            weight += 1;
        int64_t overlap = wait_timeline_blocked_time(timeline, attempt->start, attempt->end);
        scores[attempt->job] += (double)overlap * weight;
    }
    free(is_needed);
}

static void score_first_jobs(const struct wait_timeline *timeline, double *scores)
{
    for (size_t index = 0; index < timeline->intervals.count; index++) {
        const struct wait_interval *interval = &timeline->intervals.items[index];
        if (interval->cause == CAUSE_QUEUE)
            scores[interval->first_job] += (double)(interval->to - interval->from);
    }
}

static size_t highest_scoring_job(const double *scores, size_t job_count)
{
    size_t highest = 0;
    for (size_t job = 1; job < job_count; job++) {
        if (scores[job] > scores[highest])
            highest = job;
    }
    return highest;
}

struct blockers blockers_find(const struct replication *run, const struct wait_timeline *timeline)
{
    size_t job_count = run->schedule.submitted;
    INVARIANT(timeline->job < job_count);

    double *scores = memory_zeroed(job_count, sizeof *scores);
    if (timeline->blocked_time > 0)
        score_running_jobs(run, timeline, scores);
    score_first_jobs(timeline, scores);
    for (size_t job = 0; job < timeline->time_as_rival.count; job++)
        scores[job] += (double)timeline->time_as_rival.items[job];
    scores[timeline->job] = 0;

    struct blockers blockers = {0};
    while (blockers.count < MAX_BLOCKERS) {
        size_t job = highest_scoring_job(scores, job_count);
        if (scores[job] <= 0)
            break;
        scores[job] = 0;
        blockers.jobs[blockers.count] = job;
        blockers.count++;
    }
    free(scores);
    return blockers;
}
