#include "sim/results/run_files.h"

#include <math.h>
#include <string.h>

#include "base/io/csv_write.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "sim/engine/idle_blame.h"
#include "sim/results/user_series.h"
#include "workloads/model/request_source.h"
#include "workloads/traces/workload_write.h"

static const char *reason_for(const struct replication *run, size_t job)
{
    switch (run->schedule.states[job]) {
    case JOB_REJECTED:
        return run->schedule.rejections[run->workload.jobs.items[job].request];
    case JOB_TIMEOUT:
        return schedule_added(&run->schedule, job) == 0 ||
                       run->workload.jobs.items[job].runtime > run->workload.jobs.items[job].limit
                   ? "reached its limit"
                   : "slowed, it reached its limit";
    case JOB_FAILED:
        return FAILURE_WORDS[run->schedule.failures[job]];
    case JOB_CANCELLED:
        return run->schedule.outcomes[job].start == NEVER ? "cancelled while waiting"
                                                          : "cancelled after it had started";
    default:
        return "";
    }
}

// Bundles may differ, and Slurm gives some things once on each node. Times `tasks`, this is the
// whole.
static void write_mean_task(const struct request *request, FILE *file)
{
    struct request mean = *request;
    const struct request_ext *ext = request_ext(request);
    for (const struct request *group = ext->next_group; group; group = group->ext->next_group)
        mean.tasks += group->tasks;
    if (request_source(request)->sbatch || request_source(request)->bundles) {
        struct request_totals total = request_total(request);
        mean.cpus = llround(fmin(total.cpus / (double)mean.tasks, (double)AMOUNT_MAX));
        mean.memory = llround(fmin(total.memory / (double)mean.tasks, (double)MEMORY_MAX));
        mean.gpus = llround(fmin(total.gpus / (double)mean.tasks, (double)AMOUNT_MAX));
    }
    write_job_size(&mean, file);
}

static void write_jobs(const struct replication *run, const struct job_ids *ids, FILE *file)
{
    const struct schedule *schedule = &run->schedule;
    uint32_t *attempts = memory_zeroed(schedule->submitted, sizeof *attempts);
    for (size_t index = 0; index < schedule->history.attempts.count; index++)
        attempts[schedule->history.attempts.items[index].job]++;
    fputs("id,stream,user,submit,start,end,state,reason,wait,tasks,cpus,memory_mib,gpus,runtime,"
          "limit,run_time_added,attempts,recorded_wait\n",
          file);
    for (size_t index = 0; index < schedule->submitted; index++) {
        const struct job *job = &run->workload.jobs.items[index];
        bool rejected = schedule->states[index] == JOB_REJECTED;
        write_job_owner(&run->workload, ids, index, file);
        write_time(job->submit, file, ',');
        write_time(schedule->outcomes[index].start, file, ',');
        write_time(schedule->outcomes[index].end, file, ',');
        csv_put_plain(file, JOB_STATE_NAMES[schedule->states[index]], ',');
        csv_put_text(file, reason_for(run, index), ',');
        write_time(rejected || job->already_running
                       ? NEVER
                       : schedule_wait_end(schedule, index) - job->submit,
                   file, ',');
        write_mean_task(workload_request(&run->workload, job->request), file);
        write_time(job->runtime, file, ',');
        write_time(job->limit, file, ',');
        write_time(llround(schedule_added(schedule, index)), file, ',');
        csv_put_plain(file, exact_count(attempts[index]).text, ',');
        write_time(job->recorded_wait, file, '\n');
    }
    free(attempts);
}

// On a node without stated memory, many tasks may book more bytes than 64 bits hold.
static struct phrase mebibytes(double bytes)
{
    return bytes < 0x1p53 ? exact_mebibytes((int64_t)bytes) : phrase_of("%.0f", bytes / MIB);
}

// An attempt's holdings on one node, added up.
struct lot {
    int64_t tasks, cpus;
    double memory;
    ARRAY(struct device_alloc) shares; // in order of device
};

static void add_share(struct lot *lot, struct device_alloc share)
{
    size_t place = lot->shares.count;
    while (place > 0 && lot->shares.items[place - 1].device > share.device)
        place--;
    if (place > 0 && lot->shares.items[place - 1].device == share.device) {
        lot->shares.items[place - 1].amount += share.amount;
        return;
    }
    array_push(&lot->shares, share);
    memmove(&lot->shares.items[place + 1], &lot->shares.items[place],
            (lot->shares.count - 1 - place) * sizeof share);
    lot->shares.items[place] = share;
}

// False if the node has had its row, with an earlier berth. Only bundles have several on one.
static bool gather(const struct replication *run, const struct attempt_node *attempt_node,
                   struct lot *lot)
{
    const struct history *history = &run->schedule.history;
    const struct attempt *attempt = &history->attempts.items[attempt_node->attempt];
    const struct request *request =
        workload_request(&run->workload, run->workload.jobs.items[attempt->job].request);
    const struct attempt_node *each =
        request_is_bundled(request) ? &history->attempt_nodes.items[attempt->first_attempt_node]
                                    : attempt_node;
    const struct attempt_node *end =
        each + (request_is_bundled(request) ? attempt->attempt_node_count : 1);
    *lot = (struct lot){.shares = lot->shares};
    for (lot->shares.count = 0; each < end; each++) {
        if (each->node != attempt_node->node)
            continue;
        if (each < attempt_node)
            return false;
        const struct request *part = request_part(request, each->part);
        struct need need =
            request_need(part, cluster_pool_of(run->config.cluster, each->node), each->tasks);
        lot->tasks += each->tasks;
        lot->cpus += need.cpus;
        lot->memory += (double)need.memory;
        for (size_t index = 0; index < each->share_count; index++)
            add_share(lot, history->shares.items[each->first_share + index]);
    }
    return true;
}

static void write_allocations(const struct replication *run, const struct job_ids *ids, FILE *file)
{
    const struct history *history = &run->schedule.history;
    struct lot lot = {0};
    fputs("job,node,start,end,tasks,cpus,memory_mib,devices\n", file);
    for (const struct attempt_node *attempt_node = history->attempt_nodes.items;
         attempt_node < history->attempt_nodes.items + history->attempt_nodes.count;
         attempt_node++) {
        const struct attempt *attempt = &history->attempts.items[attempt_node->attempt];
        if (!gather(run, attempt_node, &lot))
            continue;
        csv_put_text(file, job_id(ids, attempt->job), ',');
        csv_put_text(file, run->config.cluster->nodes.items[attempt_node->node].name, ',');
        write_time(attempt->start, file, ',');
        write_time(attempt->end, file, ',');
        csv_put_plain(file, exact_count(lot.tasks).text, ',');
        csv_put_plain(file, exact_amount(lot.cpus).text, ',');
        csv_put_plain(file, mebibytes(lot.memory).text, ',');
        for (size_t index = 0; index < lot.shares.count; index++) {
            csv_put_plain(file, exact_count(lot.shares.items[index].device).text, ':');
            csv_put_plain(file, exact_amount(lot.shares.items[index].amount).text,
                          index + 1 < lot.shares.count ? ' ' : '\n');
        }
        if (lot.shares.count == 0)
            fputc('\n', file);
    }
    array_free(&lot.shares);
}

static void write_users(const struct replication *run, const struct job_ids *ids, FILE *file)
{
    (void)ids;
    user_series_write(run, file);
}

static void write_outages(const struct replication *run, const struct job_ids *ids, FILE *file)
{
    (void)ids;
    const struct history *history = &run->schedule.history;
    fputs("time,node,state\n", file);
    for (const struct downtime *each = history->downtimes.items;
         each < history->downtimes.items + history->downtimes.count; each++) {
        write_time(each->time, file, ',');
        csv_put_text(file, run->config.cluster->nodes.items[each->node].name, ',');
        csv_put_plain(file, each->is_down ? "down" : "up", '\n');
    }
}

static void write_timeline(const struct replication *run, const struct job_ids *ids, FILE *file)
{
    (void)ids;
    fputs("time,waiting,running,cpus,memory_mib,gpus,gpus_booked,gpus_busy,idle_cause,idle_gpus\n",
          file);
    size_t next_blame = 0;
    for (size_t index = 0; index < run->schedule.history.moments.count; index++) {
        const struct moment *moment = &run->schedule.history.moments.items[index];
        write_time(moment->time, file, ',');
        csv_put_plain(file, exact_count(moment->waiting).text, ',');
        csv_put_plain(file, exact_count(moment->running).text, ',');
        csv_put_plain(file, exact_amount(moment->cpus).text, ',');
        csv_put_plain(file, mebibytes(moment->memory > 0 ? moment->memory : 0).text, ',');
        csv_put_plain(file, exact_amount(llround(moment->allocated)).text, ',');
        csv_put_plain(file, exact_amount(llround(moment->booked)).text, ',');
        csv_put_plain(file, exact_amount(llround(moment->busy)).text, ',');
        csv_put_plain(file, CAUSE_NAMES[moment->idle_cause], ',');
        idle_blame_write(&run->schedule.history, &next_blame, moment->time, file);
        fputc('\n', file);
    }
}

static void write_nodes(const struct replication *run, const struct job_ids *ids, FILE *file)
{
    (void)ids;
    const struct cluster *cluster = run->config.cluster;
    fputs("node,pool,cpus,memory_mib,gpus,gpu_model,devices,bookable\n", file);
    for (size_t node = 0; node < cluster->nodes.count; node++) {
        const struct pool *pool = cluster_pool_of(cluster, node);
        csv_put_text(file, cluster->nodes.items[node].name, ',');
        csv_put_text(file, pool->name, ',');
        csv_put_plain(file, exact_amount(pool->cpus).text, ',');
        csv_put_plain(
            file, pool->memory == MEMORY_UNLIMITED ? "" : exact_mebibytes(pool->memory).text, ',');
        csv_put_plain(file, exact_count(pool->gpus).text, ',');
        csv_put_text(file, pool->gpu_model ? pool->gpu_model : "", ',');
        csv_put_plain(file, exact_count(pool_devices(pool)).text, ',');
        csv_put_plain(file, exact_amount(pool_bookable(pool)).text, '\n');
    }
}

bool run_files_write(const struct replication *run, struct folder *folder,
                     struct warnings *warnings, struct error *error)
{
    static const struct {
        const char *name;
        void (*write)(const struct replication *run, const struct job_ids *ids, FILE *file);
    } FILES[] = {{"jobs.csv", write_jobs},         {"allocations.csv", write_allocations},
                 {"timeline.csv", write_timeline}, {"nodes.csv", write_nodes},
                 {"users.csv", write_users},       {"outages.csv", write_outages}};
    size_t wanted = LENGTH(FILES) - !cluster_has_failures(run->config.cluster);
    struct job_ids ids;
    job_ids_init(&ids, &run->workload, warnings);
    size_t written = 0;
    for (FILE *file; written < wanted && (file = folder_add(folder, FILES[written].name, error));
         written++)
        FILES[written].write(run, &ids, file);
    job_ids_free(&ids);
    return written == wanted;
}
