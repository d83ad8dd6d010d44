// The checks that look at one job at a time.
#include "sim/audit/audit.h"

#include "base/util/memory.h"
#include "sim/audit/audit_devices.h"

// The state and end that follow from the job's start, or from its having none.
static enum job_state due_state(const struct job *job, int64_t start, int64_t until, int64_t *end)
{
    int64_t natural_end = start == NEVER ? NEVER : start + min_i64(job->runtime, job->limit);
    *end = min_i64(natural_end, job->cancel);
    if (*end == NEVER || *end > until) {
        *end = NEVER;
        return start == NEVER ? JOB_PENDING : JOB_RUNNING;
    }
    if (natural_end > job->cancel)
        return JOB_CANCELLED;
    return job->runtime > job->limit ? JOB_TIMEOUT : JOB_COMPLETED;
}

// Whether the job's submit timed out, or was still under way when the clock stopped. If so, `due`
// is what became of it.
static bool is_held_by_head(const struct books *books, size_t index, enum job_state *due,
                            int64_t *end)
{
    int64_t submit = books->config->workload->jobs.items[index].submit;
    int64_t answered = submit + min_i64(books->served[index] - submit, books->head.timeout);
    *due = answered > books->config->until ? JOB_PENDING : JOB_FAILED;
    *end = *due == JOB_PENDING ? NEVER : answered;
    return *due == JOB_PENDING || answered < books->served[index];
}

// What the attempts so far say of a job.
struct trail {
    const struct attempt *last; // or NULL
    int64_t first_start, saved, fruitless;
};

static const char *fault_in_failure(const struct books *books, size_t index,
                                    const struct trail *trail)
{
    int64_t end = books->schedule->outcomes[index].end;
    switch (books->schedule->failures ? books->schedule->failures[index] : FAILURE_NONE) {
    case FAILURE_NODES_DOWN:
        return cluster_has_failures(books->config->cluster) ? NULL
                                                            : "failed although no node was down";
    case FAILURE_ATTEMPTS:
        return trail->last && trail->last->end == end &&
                       (books->work || trail->fruitless == books->config->max_attempts)
                   ? NULL
                   : "was given up at the wrong attempt";
    default: // the replay checks that it had to
        return trail->last && trail->last->start == end && trail->last->end == end
                   ? NULL
                   : "ended at the wrong time";
    }
}

static const char *fault_in_times(const struct books *books, size_t index, bool can_run,
                                  const struct trail *trail)
{
    struct job job = books->config->workload->jobs.items[index];
    struct outcome outcome = books->schedule->outcomes[index];
    enum job_state state = books->schedule->states[index];
    enum job_state due;
    int64_t end;
    if (is_held_by_head(books, index, &due, &end))
        return state == due && outcome.start == NEVER && outcome.end == end
                   ? NULL
                   : "got past a head that had not answered its submit";
    job.submit = books->served[index];
    job.cancel = max_i64(job.cancel, job.submit);
    if (can_run == (state == JOB_REJECTED) &&
        !(can_run && request_is_bundled(books_request(books, index))))
        return can_run ? "was rejected, but fits the empty cluster"
                       : "can never fit, but was not rejected";
    if (state == JOB_REJECTED)
        return outcome.start == NEVER && outcome.end == NEVER ? NULL
                                                              : "was rejected, but has times";
    if (outcome.start < job.submit)
        return "started before it was submitted";
    if (outcome.start != (trail->last ? trail->first_start : NEVER))
        return "has a start that is not that of its first attempt";
    if (trail->last &&
        (trail->last->start >= job.cancel || trail->last->start > books->config->until))
        return "started after it was cancelled, or after the clock stopped";
    if (state == JOB_FAILED)
        return fault_in_failure(books, index, trail);
    if (!books->work && trail->fruitless >= books->config->max_attempts)
        return "was not given up after max_attempts";
    int64_t start = trail->last && !trail->last->interruption ? trail->last->start : NEVER;
    // Where jobs can be slowed, the replay checks how long the work took.
    if (start != NEVER)
        job.runtime = !books->work             ? trail->last->length
                      : state == JOB_COMPLETED ? outcome.end - start
                                               : 200000 * YEAR;
    if (state != due_state(&job, start, books->config->until, &end))
        return "has the wrong state";
    return outcome.end == end && (start == NEVER || trail->last->end == end)
               ? NULL
               : "ended at the wrong time";
}

// Adds the attempt to its job's trail. Where jobs can be slowed, it takes the saved work on trust.
static const char *fault_in_progress(const struct books *books, const struct attempt *attempt,
                                     struct trail *trail)
{
    const struct job *job = &books->config->workload->jobs.items[attempt->job];
    struct checkpoint checkpoint =
        request_ext(books_request(books, attempt->job))->queue.checkpoint;
    const struct attempt *last = trail->last;
    trail->first_start = last ? trail->first_start : attempt->start;
    trail->last = attempt;
    if (last && (!last->interruption || last->end > attempt->start))
        return "started again, though it was not interrupted";
    if (last && books->work
            ? attempt->length > last->length
            : attempt->length != length_with_checkpoints(checkpoint, job->runtime - trail->saved))
        return "has the wrong work left";
    int64_t ran = attempt->end - attempt->start;
    if (!attempt->interruption)
        return NULL;
    if (ran >= job->limit || attempt->end >= job->cancel ||
        (!books->work && ran >= attempt->length))
        return "was interrupted after it should have ended";
    int64_t checkpoints = checkpoint.every
                              ? min_i64(ran / (checkpoint.every + checkpoint.cost),
                                        checkpoints_in(checkpoint, job->runtime - trail->saved))
                              : 0;
    trail->saved += checkpoints * checkpoint.every;
    trail->fruitless =
        checkpoints ? 0 : trail->fruitless + (attempt->interruption == INTERRUPTION_NODE);
    return NULL;
}

static bool devices_are_right(const struct books *books, const struct attempt_node *attempt_node,
                              const struct request *request)
{
    const struct pool *pool = cluster_pool_of(books->config->cluster, attempt_node->node);
    const struct layout *layout = &request_ext(request)->layout;
    int64_t tasks = layout->gpus_are_per_node || layout->takes_node ? 1 : attempt_node->tasks;
    int64_t gpus = layout->takes_node ? pool_devices(pool) * WHOLE : request->gpus;
    int64_t piece = min_i64(gpus, WHOLE);
    int64_t total = 0;
    int32_t last = -1;
    for (size_t index = 0; index < attempt_node->share_count; index++) {
        struct device_alloc share =
            books->schedule->history.shares.items[attempt_node->first_share + index];
        if (!gpus || share.device <= last || share.device >= pool_devices(pool) ||
            share.amount <= 0 || share.amount % piece != 0 || share.amount > tasks * piece ||
            !(layout->takes_node || pool_device_suits(pool, share.device, request)))
            return false;
        last = share.device;
        total += share.amount;
    }
    return total == tasks * gpus;
}

// `visits` has, by node, one more than the last attempt seen there.
static const char *fault_in_attempt_nodes(const struct books *books, size_t attempt, size_t *visits)
{
    const struct request *whole = books_request(books, books_attempt(books, attempt)->job);
    const struct request *request = whole;
    int64_t strategy = request_is_bundled(whole) ? whole->ext->strategy : STRATEGY_NONE;
    int64_t tasks = 0;
    int64_t nodes = 0;
    for (const struct attempt_node *attempt_node = NULL;
         (attempt_node = books_next_attempt_node(books, attempt, attempt_node));) {
        request = request_part(whole, attempt_node->part);
        bool is_again = visits[attempt_node->node] == attempt + 1;
        if ((is_again && !strategy) || attempt_node->tasks == 0)
            return "has an empty or repeated allocation on a node";
        nodes += !is_again;
        visits[attempt_node->node] = attempt + 1;
        if (!books_may_use(books, attempt_node->node, request))
            return "ran on a node with the wrong GPU model, labels, partition or name";
        if (request->max_per_node && attempt_node->tasks > request->max_per_node)
            return "has more tasks on a node than max_per_node";
        if (!devices_are_right(books, attempt_node, request))
            return "holds the wrong GPUs";
        tasks += attempt_node->tasks;
    }
    const struct layout *layout = &request_ext(request)->layout;
    int64_t wanted = strategy                                   ? 0
                     : layout->node_range == NODE_RANGE_ELASTIC ? max_i64(nodes, request->tasks)
                                                                : request->tasks;
    for (const struct request *group = whole; strategy && group; group = group->ext->next_group)
        wanted += group->tasks;
    if (tasks != wanted)
        return "holds the wrong number of tasks";
    int64_t max_nodes = strategy == STRATEGY_STRICT_PACK ? 1
                        : layout->max_nodes              ? layout->max_nodes
                                                         : request->nodes;
    return nodes >= (strategy == STRATEGY_STRICT_SPREAD ? tasks : request->nodes) &&
                   (!max_nodes || nodes <= max_nodes)
               ? NULL
               : "holds the wrong number of nodes";
}

static void check_jobs(struct books *books)
{
    const struct workload *workload = books->config->workload;
    size_t submitted = books->schedule->submitted;
    bool *fits = arena_zeroed(&books->arena, intern_count(&workload->requests), sizeof *fits);
    size_t *visits =
        arena_zeroed(&books->arena, books->config->cluster->nodes.count, sizeof *visits);
    struct trail *trails = memory_zeroed(workload->jobs.count, sizeof *trails);
    for (size_t request = 0; request < intern_count(&workload->requests); request++)
        fits[request] = books_fit(books, books->blanks, workload_request(workload, request));
    for (size_t index = 0; index < books->schedule->history.attempts.count; index++) {
        const struct attempt *attempt = books_attempt(books, index);
        const char *fault = fault_in_progress(books, attempt, &trails[attempt->job]);
        if (fault || (fault = fault_in_attempt_nodes(books, index, visits)))
            books_note(books, attempt->job, attempt->start, fault);
    }
    for (size_t job = 0; job < submitted; job++) {
        const char *fault = fault_in_times(
            books, job, fits[workload->jobs.items[job].request] && books_allow(books, job, 1),
            &trails[job]);
        if (fault)
            books_note(books, job, NEVER, fault);
    }
    if (submitted < workload->jobs.count &&
        workload->jobs.items[submitted].submit <= books->config->until)
        books_note(books, submitted, NEVER, "is missing from the schedule");
    free(trails);
}

struct findings audit(const struct sim_config *config, const struct schedule *schedule)
{
    struct books books;
    books_open(&books, config, schedule);
    if (audit_expects_slowing(config->cluster))
        books.work =
            arena_zeroed(&books.arena, schedule->history.attempts.count, sizeof *books.work);
    check_jobs(&books);
    if (books.findings.count == 0)
        audit_replay(&books);
    books_close(&books);
    return books.findings;
}
