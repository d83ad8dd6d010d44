#include "sim/results/jobs_file.h"

#include <math.h>

#include "base/io/csv_write.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "workloads/model/request_source.h"
#include "workloads/traces/workload_write.h"

// What the history says of one job.
struct job_attempts {
    uint32_t count;
    uint32_t last_part; // of its request: the one that its last attempt ran as
};

static const char *const ENDING_WORDS[JOB_ENDINGS] = {
    [ENDING_PREEMPTED] = "preempted",
    [ENDING_UNSATISFIABLE] = "its dependency could never be met",
    [ENDING_DEADLINE] = "its reservation ended",
};

// Why a job that has ended did not complete, or why one that runs makes no progress; or empty.
static const char *reason_for_state(const struct replication *run, size_t index)
{
    const struct schedule *schedule = &run->schedule;
    const struct job *job = &run->workload.jobs.items[index];
    if (ENDING_WORDS[schedule_ending(schedule, index)])
        return ENDING_WORDS[schedule_ending(schedule, index)];

    switch (schedule->states[index]) {
    case JOB_RUNNING:
        return schedule_reason(schedule, index) ? schedule_reason(schedule, index) : "";
    case JOB_REJECTED:
        return schedule_rejection(schedule, index, job->request);
    case JOB_TIMEOUT:
        if (schedule_slowed_by(schedule, index) != 0 && job->runtime <= job->limit)
            return "slowed, it reached its limit";
        return "reached its limit";
    case JOB_FAILED:
        return FAILURE_WORDS[schedule->failures[index]];
    case JOB_CANCELLED:
        if (schedule->outcomes[index].start == NEVER)
            return "cancelled while waiting";
        return "cancelled after it had started";
    default:
        return "";
    }
}

static void write_reason(const struct replication *run, size_t index, FILE *file)
{
    const struct schedule *schedule = &run->schedule;
    const char *awaited = schedule_reason(schedule, index);
    if (schedule->states[index] != JOB_PENDING || !awaited) {
        csv_put_text(file, reason_for_state(run, index), ',');
        return;
    }

    char *reason =
        memory_format("%s for %s", schedule->stranded ? "waits for ever" : "waits", awaited);
    csv_put_text(file, reason, ',');
    free(reason);
}

static int64_t mean_per_task(double total, int64_t tasks, int64_t max)
{
    return llround(fmin(total / (double)tasks, (double)max));
}

// Ray's bundles may differ from one another, and Slurm gives some things once on each node. So the
// size that is written is that of the mean task, which times `tasks` is the whole job.
static void write_mean_task(const struct request *request, FILE *file)
{
    struct request mean = *request;
    const struct request_ext *ext = request_ext(request);
    for (const struct request *group = ext->next_group; group; group = group->ext->next_group)
        mean.tasks += group->tasks;

    if (request_source(request)->sbatch || request_source(request)->bundles) {
        struct request_totals total = request_total(request);
        mean.cpus = mean_per_task(total.cpus, mean.tasks, AMOUNT_MAX);
        mean.memory = mean_per_task(total.memory, mean.tasks, MEMORY_MAX);
        mean.gpus = mean_per_task(total.gpus, mean.tasks, AMOUNT_MAX);
    }
    csv_put_job_size(&mean, file);
}

static void put_name(FILE *file, const char *name)
{
    csv_put_text(file, name ? name : "", ',');
}

// Where the job ran, or else all the partitions that it could run in, as in "a100,h100".
static void write_partition(const struct request *request, struct job_attempts attempts, FILE *file)
{
    const char *name = request_ext(request_part(request, attempts.last_part))->partition.name;
    if (!name) {
        put_name(file, request_source(request)->partition_name);
        return;
    }
    if (attempts.count > 0 || !request_ext(request)->alternative) {
        put_name(file, name);
        return;
    }

    // A partition may have several parts in a row, such as one for each feature.
    struct error names;
    error_write(&names, false, "%s", name);
    for (; request; request = request_ext(request)->alternative) {
        const char *next = request_ext(request)->partition.name;
        if (next && strcmp(next, name) != 0) {
            error_append(&names, ",%s", next);
            name = next;
        }
    }
    put_name(file, names.text);
}

static void write_queue_position(const struct schedule *schedule, size_t index, FILE *file)
{
    if (schedule->queue_positions && schedule->queue_positions[index] > 0)
        csv_put_plain(file, exact_count(schedule->queue_positions[index]).text, ',');
    else
        csv_put_plain(file, "", ',');
}

static void write_job(const struct replication *run, size_t index, struct job_attempts attempts,
                      FILE *file)
{
    const struct schedule *schedule = &run->schedule;
    const struct job *job = &run->workload.jobs.items[index];
    const struct request *request = workload_request(&run->workload, job->request);

    int64_t wait = NEVER;
    int64_t eligible = NEVER;
    if (schedule->states[index] != JOB_REJECTED)
        eligible = schedule_eligible(schedule, index, job->submit);
    if (schedule->states[index] != JOB_REJECTED && !job->already_running)
        wait = max_i64(schedule_wait_end(schedule, index) - job->submit, 0);

    write_time(job->submit, file, ',');
    write_time(schedule->outcomes[index].start, file, ',');
    write_time(schedule->outcomes[index].end, file, ',');
    csv_put_plain(file, JOB_STATE_NAMES[schedule->states[index]], ',');
    write_reason(run, index, file);
    write_time(wait, file, ',');
    write_mean_task(request, file);
    write_time(job->runtime, file, ',');
    write_time(job->limit, file, ',');
    write_time(llround(schedule_slowed_by(schedule, index)), file, ',');
    csv_put_plain(file, exact_count(attempts.count).text, ',');
    write_time(job->recorded_wait, file, ',');

    put_name(file, request_ext(request)->queue.names[QUEUE_NAME_ACCOUNT]);
    put_name(file, request_ext(request)->queue.names[QUEUE_NAME_QOS]);
    write_partition(request, attempts, file);
    write_queue_position(schedule, index, file);
    write_time(eligible, file, '\n');
}

// By job. The caller frees the array.
static struct job_attempts *collect_attempts(const struct schedule *schedule)
{
    const struct history *history = &schedule->history;
    struct job_attempts *by_job = memory_zeroed(schedule->submitted, sizeof *by_job);
    for (size_t index = 0; index < history->attempts.count; index++) {
        const struct attempt *attempt = &history->attempts.items[index];
        by_job[attempt->job].count++;
        by_job[attempt->job].last_part =
            history->attempt_nodes.items[attempt->first_attempt_node].part;
    }
    return by_job;
}

void jobs_file_write(const struct replication *run, const struct job_ids *ids, FILE *file)
{
    fputs("id,stream,user,submit,start,end,state,reason,wait,tasks,cpus,memory_mib,gpus,runtime,"
          "limit,run_time_added,attempts,recorded_wait,account,qos,partition,queue_position,"
          "eligible\n",
          file);

    struct job_attempts *attempts = collect_attempts(&run->schedule);
    for (size_t job = 0; job < run->schedule.submitted; job++) {
        csv_put_job_owner(&run->workload, ids, job, file);
        write_job(run, job, attempts[job], file);
    }
    free(attempts);
}
