// The checks that look at one job at a time.
#include "sim/audit.h"

#include "base/memory.h"
#include "sim/audit_devices.h"

// The state and end that follow from the job's start, or from its having none.
static enum job_state due_state(const struct job *job, int64_t start, int64_t until, int64_t *end)
{
    int64_t natural_end = start == NEVER ? NEVER : start + least(job->runtime, job->limit);
    *end = least(natural_end, job->cancel);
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
    int64_t submit = books->setup->workload->jobs.items[index].submit;
    int64_t answered = submit + least(books->served[index] - submit, books->head.timeout);
    *due = answered > books->setup->until ? JOB_PENDING : JOB_FAILED;
    *end = *due == JOB_PENDING ? NEVER : answered;
    return *due == JOB_PENDING || answered < books->served[index];
}

static const char *fault_in_times(const struct books *books, size_t index, bool can_run)
{
    struct job job = books->setup->workload->jobs.items[index];
    struct outcome outcome = books->schedule->outcomes[index];
    enum job_state state = books->schedule->states[index];
    enum job_state due;
    int64_t end;
    if (is_held_by_head(books, index, &due, &end))
        return state == due && outcome.start == NEVER && outcome.end == end
                   ? NULL
                   : "got past a head that had not answered its submit";
    job.submit = books->served[index];
    job.cancel = most(job.cancel, job.submit);
    if (can_run == (state == JOB_REJECTED))
        return can_run ? "was rejected, but fits the empty cluster"
                       : "can never fit, but was not rejected";
    if (!can_run)
        return outcome.start == NEVER && outcome.end == NEVER ? NULL
                                                              : "was rejected, but has times";
    if (outcome.start < job.submit)
        return "started before it was submitted";
    if (outcome.start != NEVER &&
        (outcome.start >= job.cancel || outcome.start > books->setup->until))
        return "started after it was cancelled, or after the clock stopped";
    if (state == JOB_FAILED && outcome.start != NEVER) // the replay checks that it had to
        return outcome.end == outcome.start ? NULL : "ended at the wrong time";
    // Where jobs can be slowed, the replay checks how long the work took.
    if (books->work && outcome.start != NEVER)
        job.runtime = state == JOB_COMPLETED ? outcome.end - outcome.start : 200000 * YEAR;
    if (state != due_state(&job, outcome.start, books->setup->until, &end))
        return "has the wrong state";
    return outcome.end == end ? NULL : "ended at the wrong time";
}

static bool devices_are_right(const struct books *books, const struct berth *berth,
                              const struct request *request)
{
    int64_t gpus = request->gpus;
    const struct pool *pool = cluster_pool_of(books->setup->cluster, berth->node);
    int64_t total = 0;
    int32_t last = -1;
    for (size_t index = 0; index < berth->share_count; index++) {
        struct share share = books->schedule->history.shares.items[berth->first_share + index];
        if (!gpus || share.device <= last || share.device >= pool_devices(pool) ||
            share.amount <= 0 || share.amount % request_piece(request) != 0 ||
            share.amount > berth->tasks * request_piece(request) ||
            !pool_device_suits(pool, share.device, request))
            return false;
        last = share.device;
        total += share.amount;
    }
    return total == berth->tasks * gpus;
}

// `last_job` has, by node, one more than the last job seen there.
static const char *fault_in_berths(const struct books *books, size_t job, size_t *last_job)
{
    const struct request *request = books_request(books, job);
    int64_t tasks = 0;
    int64_t nodes = 0;
    for (const struct berth *berth = NULL; (berth = books_next_berth(books, job, berth)); nodes++) {
        if (last_job[berth->node] == job + 1 || berth->tasks == 0)
            return "has an empty or repeated allocation on a node";
        last_job[berth->node] = job + 1;
        if (!pool_suits(cluster_pool_of(books->setup->cluster, berth->node), request))
            return "ran on a node with the wrong GPU model or labels";
        if (request->max_per_node && berth->tasks > request->max_per_node)
            return "has more tasks on a node than max_per_node";
        if (!devices_are_right(books, berth, request))
            return "holds the wrong GPUs";
        tasks += berth->tasks;
    }
    if (books->schedule->outcomes[job].start == NEVER)
        return nodes ? "holds nodes, but never started" : NULL;
    if (tasks != request->tasks)
        return "holds the wrong number of tasks";
    return !request->nodes || nodes == request->nodes ? NULL : "holds the wrong number of nodes";
}

static void check_jobs(struct books *books)
{
    const struct workload *workload = books->setup->workload;
    size_t submitted = books->schedule->submitted;
    bool *can_run = memory_zeroed(intern_count(&workload->requests), sizeof *can_run);
    size_t *last_job = memory_zeroed(books->setup->cluster->nodes.count, sizeof *last_job);
    for (size_t request = 0; request < intern_count(&workload->requests); request++)
        can_run[request] = books_fit(books, workload_request(workload, request));
    for (size_t job = 0; job < submitted; job++) {
        const char *fault = fault_in_times(books, job, can_run[workload->jobs.items[job].request]);
        if (fault || (fault = fault_in_berths(books, job, last_job)))
            books_note(books, job, NEVER, fault);
    }
    if (submitted < workload->jobs.count &&
        workload->jobs.items[submitted].submit <= books->setup->until)
        books_note(books, submitted, NEVER, "is missing from the schedule");
    free(last_job);
    free(can_run);
}

struct findings audit(const struct setup *setup, const struct schedule *schedule)
{
    struct books books;
    books_open(&books, setup, schedule);
    if (audit_expects_slowing(setup->cluster))
        books.work = arena_zeroed(&books.arena, schedule->submitted, sizeof *books.work);
    check_jobs(&books);
    if (books.findings.count == 0)
        audit_replay(&books);
    books_close(&books);
    return books.findings;
}
