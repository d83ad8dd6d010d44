// The run is cut into bins of equal length, and each series has sums for each bin.
#include "sim/results/user_series.h"

#include "base/io/csv_write.h"
#include "base/util/memory.h"
#include "sim/engine/sizes.h"
#include "workloads/traces/workload_write.h"

enum {
    BINS = 60,
    MAX_NAMED_USERS = 6,
    OTHER_USERS = MAX_NAMED_USERS, // the number of the series that all other users share
    SERIES,
};

struct user_bin {
    double held_time;    // GPUs or CPUs, times the microseconds for which they were held
    double jobs;         // submitted within the bin
    double wait_seconds; // of those jobs
};

struct user_series {
    const char *names[SERIES];
    uint8_t *series_of_user;
    int64_t bin_length;
    struct user_bin bins[SERIES][BINS];
};

// Gives each of the heaviest users a series, starting with the heaviest.
static void assign_series(struct user_series *all, const struct replication *run)
{
    size_t user_count = intern_count(&run->workload.users);
    all->names[OTHER_USERS] = "(the rest)";
    all->series_of_user = memory_zeroed(user_count, sizeof *all->series_of_user);
    for (size_t user = 0; user < user_count; user++)
        all->series_of_user[user] = OTHER_USERS;

    const double *used = run->schedule.usage.by_user;
    for (size_t series = 0; series < MAX_NAMED_USERS && series < user_count; series++) {
        uint32_t heaviest = NO_INDEX;
        for (uint32_t user = 0; user < user_count; user++) {
            if (all->series_of_user[user] != OTHER_USERS)
                continue;
            if (heaviest == NO_INDEX || used[user] > used[heaviest])
                heaviest = user;
        }
        all->series_of_user[heaviest] = (uint8_t)series;
        all->names[series] = intern_at(&run->workload.users, heaviest);
    }
}

static struct user_bin *bins_of(struct user_series *all, const struct job *job)
{
    return all->bins[all->series_of_user[job->user]];
}

// The GPUs that an attempt held; or its CPUs, in a workload where no job has a GPU.
static double amount_held(const struct replication *run, const struct attempt *attempt,
                          bool by_gpus)
{
    const struct history *history = &run->schedule.history;
    const struct job *job = &run->workload.jobs.items[attempt->job];
    const struct request *request = workload_request(&run->workload, job->request);

    int64_t held = 0;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *entry =
            &history->attempt_nodes.items[attempt->first_attempt_node + index];
        for (size_t device = 0; device < entry->device_count; device++)
            held += history->devices.items[entry->first_device_alloc + device].amount;

        if (!by_gpus) {
            const struct pool *pool = cluster_pool_of(run->config.cluster, entry->node);
            held +=
                request_need(request_part(request, entry->part), pool, entry->tasks).booked_cpus;
        }
    }
    return in_wholes(held);
}

static void add_attempts(struct user_series *all, const struct replication *run)
{
    const struct schedule *schedule = &run->schedule;
    bool by_gpus = sizes_count_gpus(&run->workload);
    int64_t length = all->bin_length;

    for (size_t index = 0; index < schedule->history.attempts.count; index++) {
        const struct attempt *attempt = &schedule->history.attempts.items[index];
        struct user_bin *bins = bins_of(all, &run->workload.jobs.items[attempt->job]);
        double held = amount_held(run, attempt, by_gpus);
        int64_t end = min_i64(attempt->end, schedule->makespan);

        for (int64_t bin = attempt->start / length; bin * length < end; bin++) {
            int64_t from = max_i64(attempt->start, bin * length);
            int64_t to = min_i64(end, (bin + 1) * length);
            bins[bin].held_time += held * (double)(to - from);
        }
    }
}

static void add_waits(struct user_series *all, const struct replication *run)
{
    const struct schedule *schedule = &run->schedule;
    for (size_t index = 0; index < schedule->submitted; index++) {
        const struct job *job = &run->workload.jobs.items[index];
        bool was_eligible = schedule_eligible(schedule, index, job->submit) != NEVER;
        if (schedule->states[index] == JOB_REJECTED || !was_eligible)
            continue;

        // A job that can never start may have been submitted after the last one ended.
        if (job->submit > schedule->makespan)
            continue;

        struct user_bin *bin = &bins_of(all, job)[job->submit / all->bin_length];
        bin->jobs++;
        bin->wait_seconds += in_seconds(schedule_wait_end(schedule, index) - job->submit);
    }
}

static bool has_jobs(const struct user_bin bins[BINS])
{
    for (size_t index = 0; index < BINS; index++)
        if (bins[index].jobs > 0)
            return true;
    return false;
}

static void write_series(const struct user_series *all, size_t series, FILE *file)
{
    for (int64_t index = 0; index < BINS; index++) {
        const struct user_bin *bin = &all->bins[series][index];
        csv_put_text(file, all->names[series], ',');
        write_time(index * all->bin_length, file, ',');
        write_time((index + 1) * all->bin_length, file, ',');
        fprintf(file, "%.6g,%.0f,", bin->held_time / (double)all->bin_length, bin->jobs);
        if (bin->jobs > 0)
            fprintf(file, "%.6g", bin->wait_seconds / bin->jobs);
        fputc('\n', file);
    }
}

void user_series_write(const struct replication *run, FILE *file)
{
    // The length is rounded up, so that a job submitted at the very end still falls in a bin.
    struct user_series all = {.bin_length = run->schedule.makespan / BINS + 1};
    assign_series(&all, run);
    add_attempts(&all, run);
    add_waits(&all, run);

    fputs("user,from,to,held,submitted,mean_wait\n", file);
    for (size_t series = 0; series < SERIES; series++)
        if (has_jobs(all.bins[series]))
            write_series(&all, series, file);
    free(all.series_of_user);
}
