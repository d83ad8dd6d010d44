#include "sim/results/user_series.h"

#include "base/io/csv_write.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "sim/engine/sizes.h"
#include "workloads/traces/workload_write.h"

enum { STRETCHES = 60, USERS_KEPT = 6 };

struct stretch {
    double held, waits, jobs;
};

struct series {
    uint32_t users[USERS_KEPT];
    size_t count;
    uint8_t *rows; // by user; `count` for the rest
    int64_t width;
    struct stretch stretches[USERS_KEPT + 1][STRETCHES];
};

static void choose_users(struct series *series, const struct replication *run)
{
    size_t users = intern_count(&run->workload.users);
    const double *used = run->schedule.usage.by_user;
    bool *is_taken = memory_zeroed(users, sizeof *is_taken);
    for (; series->count < USERS_KEPT && series->count < users; series->count++) {
        uint32_t heaviest = NO_INDEX;
        for (uint32_t user = 0; user < users; user++)
            if (!is_taken[user] && (heaviest == NO_INDEX || used[user] > used[heaviest]))
                heaviest = user;
        is_taken[series->users[series->count] = heaviest] = true;
    }
    free(is_taken);
    series->rows = memory_zeroed(users, sizeof *series->rows);
    for (size_t user = 0; user < users; user++)
        series->rows[user] = (uint8_t)series->count;
    for (size_t row = 0; row < series->count; row++)
        series->rows[series->users[row]] = (uint8_t)row;
}

static double held_by(const struct replication *run, const struct attempt *attempt, bool by_gpus)
{
    const struct history *history = &run->schedule.history;
    const struct request *request =
        workload_request(&run->workload, run->workload.jobs.items[attempt->job].request);
    int64_t held = 0;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *attempt_node =
            &history->attempt_nodes.items[attempt->first_attempt_node + index];
        for (size_t share = 0; share < attempt_node->share_count; share++)
            held += history->shares.items[attempt_node->first_share + share].amount;
        held += by_gpus ? 0
                        : request_need(request_part(request, attempt_node->part),
                                       cluster_pool_of(run->config.cluster, attempt_node->node),
                                       attempt_node->tasks)
                              .booked_cpus;
    }
    return in_wholes(held);
}

static void fill(struct series *series, const struct replication *run)
{
    const struct schedule *schedule = &run->schedule;
    const struct job *jobs = run->workload.jobs.items;
    bool by_gpus = sizes_count_gpus(&run->workload);
    for (size_t index = 0; index < schedule->history.attempts.count; index++) {
        const struct attempt *attempt = &schedule->history.attempts.items[index];
        double held = held_by(run, attempt, by_gpus);
        int64_t end = min_i64(attempt->end, schedule->makespan);
        for (int64_t stretch = attempt->start / series->width; stretch * series->width < end;
             stretch++)
            series->stretches[series->rows[jobs[attempt->job].user]][stretch].held +=
                held * (double)(min_i64(end, (stretch + 1) * series->width) -
                                max_i64(attempt->start, stretch * series->width));
    }
    for (size_t job = 0; job < schedule->submitted; job++) {
        if (schedule->states[job] == JOB_REJECTED)
            continue;
        struct stretch *stretch =
            &series->stretches[series->rows[jobs[job].user]][jobs[job].submit / series->width];
        stretch->jobs++;
        stretch->waits += in_seconds(schedule_wait_end(schedule, job) - jobs[job].submit);
    }
}

void user_series_write(const struct replication *run, FILE *file)
{
    struct series *series = memory_zeroed(1, sizeof *series);
    series->width = run->schedule.makespan / STRETCHES + 1;
    choose_users(series, run);
    fill(series, run);
    fputs("user,from,to,held,submitted,mean_wait\n", file);
    for (size_t row = 0; row <= series->count; row++) {
        const struct stretch *stretches = series->stretches[row];
        double activity = 0;
        for (size_t index = 0; index < STRETCHES; index++)
            activity += stretches[index].jobs;
        for (int64_t index = 0; activity > 0 && index < STRETCHES; index++) {
            csv_put_text(file,
                         row < series->count ? intern_at(&run->workload.users, series->users[row])
                                             : "(the rest)",
                         ',');
            write_time(index * series->width, file, ',');
            write_time((index + 1) * series->width, file, ',');
            fprintf(file, "%.6g,%.0f,%s\n", stretches[index].held / (double)series->width,
                    stretches[index].jobs,
                    stretches[index].jobs > 0
                        ? phrase_of("%.6g", stretches[index].waits / stretches[index].jobs).text
                        : "");
        }
    }
    free(series->rows);
    free(series);
}
