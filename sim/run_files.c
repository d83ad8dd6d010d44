#include "sim/run_files.h"

#include <math.h>

#include "base/format.h"
#include "files/csv_write.h"
#include "workloads/workload_write.h"

static const char *reason_for(const struct trial *trial, size_t job)
{
    switch (trial->schedule.states[job]) {
    case JOB_REJECTED:
        return trial->schedule.rejections[trial->workload.jobs.items[job].request];
    case JOB_TIMEOUT:
        return trial->workload.jobs.items[job].runtime > trial->workload.jobs.items[job].limit
                   ? "reached its limit"
                   : "slowed, it reached its limit";
    case JOB_FAILED:
        return FAILURE_WORDS[trial->schedule.failures[job]];
    case JOB_CANCELLED:
        return trial->schedule.outcomes[job].start == NEVER ? "cancelled while waiting"
                                                            : "cancelled while running";
    default:
        return "";
    }
}

static void write_jobs(const struct trial *trial, const struct job_ids *ids, FILE *file)
{
    const struct schedule *schedule = &trial->schedule;
    fputs("id,stream,user,submit,start,end,state,reason,wait,tasks,cpus,memory_mib,gpus,runtime,"
          "limit,run_time_added\n",
          file);
    for (size_t index = 0; index < schedule->submitted; index++) {
        const struct job *job = &trial->workload.jobs.items[index];
        bool rejected = schedule->states[index] == JOB_REJECTED;
        write_job_owner(&trial->workload, ids, index, file);
        write_time(job->submit, file, ',');
        write_time(schedule->outcomes[index].start, file, ',');
        write_time(schedule->outcomes[index].end, file, ',');
        csv_put_plain(file, JOB_STATE_NAMES[schedule->states[index]], ',');
        csv_put_text(file, reason_for(trial, index), ',');
        write_time(rejected ? NEVER : schedule_wait_end(schedule, index) - job->submit, file, ',');
        write_job_size(workload_request(&trial->workload, job->request), file);
        write_time(job->runtime, file, ',');
        write_time(job->limit, file, ',');
        write_time(llround(schedule_added(schedule, index)), file, '\n');
    }
}

static void write_devices(const struct history *history, const struct berth *berth, FILE *file)
{
    for (size_t index = 0; index < berth->share_count; index++) {
        const struct share *share = &history->shares.items[berth->first_share + index];
        csv_put_plain(file, exact_count(share->device).text, ':');
        csv_put_plain(file, exact_amount(share->amount).text,
                      index + 1 < berth->share_count ? ' ' : '\n');
    }
    if (berth->share_count == 0)
        fputc('\n', file);
}

// On a node without stated memory, many tasks may book more bytes than 64 bits hold.
static struct phrase mebibytes(double bytes)
{
    return bytes < 0x1p53 ? exact_mebibytes((int64_t)bytes) : phrase_of("%.0f", bytes / MIB);
}

static void write_allocations(const struct trial *trial, const struct job_ids *ids, FILE *file)
{
    const struct history *history = &trial->schedule.history;
    fputs("job,node,start,end,tasks,cpus,memory_mib,devices\n", file);
    for (size_t index = 0; index < history->berths.count; index++) {
        const struct berth *berth = &history->berths.items[index];
        const struct request *request =
            workload_request(&trial->workload, trial->workload.jobs.items[berth->job].request);
        csv_put_text(file, job_id(ids, berth->job), ',');
        csv_put_text(file, trial->setup.cluster->nodes.items[berth->node].name, ',');
        write_time(trial->schedule.outcomes[berth->job].start, file, ',');
        write_time(trial->schedule.outcomes[berth->job].end, file, ',');
        csv_put_plain(file, exact_count(berth->tasks).text, ',');
        csv_put_plain(file, exact_amount(berth->tasks * request->cpus).text, ',');
        csv_put_plain(file, mebibytes(berth->tasks * (double)request->memory).text, ',');
        write_devices(history, berth, file);
    }
}

static void write_timeline(const struct trial *trial, const struct job_ids *ids, FILE *file)
{
    (void)ids;
    fputs("time,waiting,running,cpus,memory_mib,gpus,gpus_booked,gpus_busy,idle_cause\n", file);
    for (size_t index = 0; index < trial->schedule.history.moments.count; index++) {
        const struct moment *moment = &trial->schedule.history.moments.items[index];
        write_time(moment->time, file, ',');
        csv_put_plain(file, exact_count(moment->waiting).text, ',');
        csv_put_plain(file, exact_count(moment->running).text, ',');
        csv_put_plain(file, exact_amount(moment->cpus).text, ',');
        csv_put_plain(file, mebibytes(moment->memory > 0 ? moment->memory : 0).text, ',');
        csv_put_plain(file, exact_amount(llround(moment->allocated)).text, ',');
        csv_put_plain(file, exact_amount(llround(moment->booked)).text, ',');
        csv_put_plain(file, exact_amount(llround(moment->busy)).text, ',');
        csv_put_plain(file, CAUSE_NAMES[moment->idle_cause], '\n');
    }
}

static void write_nodes(const struct trial *trial, const struct job_ids *ids, FILE *file)
{
    (void)ids;
    const struct cluster *cluster = trial->setup.cluster;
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

bool run_files_write(const struct trial *trial, struct folder *folder, struct warnings *warnings,
                     struct error *error)
{
    static const struct {
        const char *name;
        void (*write)(const struct trial *trial, const struct job_ids *ids, FILE *file);
    } FILES[] = {{"jobs.csv", write_jobs},
                 {"allocations.csv", write_allocations},
                 {"timeline.csv", write_timeline},
                 {"nodes.csv", write_nodes}};
    struct job_ids ids;
    job_ids_init(&ids, &trial->workload, warnings);
    size_t written = 0;
    for (FILE *file;
         written < LENGTH(FILES) && (file = folder_add(folder, FILES[written].name, error));
         written++)
        FILES[written].write(trial, &ids, file);
    job_ids_free(&ids);
    return written == LENGTH(FILES);
}
