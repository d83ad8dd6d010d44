#include "sim/results/delays.h"

#include "sim/engine/sizes.h"
#include "sim/results/delay_sample.h"

// Figures for each of hundreds of users would take longer than a small run itself. So beyond this
// many users they are left out, unless the policy treats users differently.
enum { MAX_USERS_ALWAYS_SHOWN = 32 };

void delays_put_stats(json_t *object, const char *name, struct stats stats)
{
    json_t *numbers = json_put(object, name, json_object());
    json_put_number(numbers, "mean", stats.mean);
    json_put_number(numbers, "p50", stats.p50);
    json_put_number(numbers, "p95", stats.p95);
    json_put_number(numbers, "p99", stats.p99);
    json_put_number(numbers, "max", stats.max);
}

// A grouping in which no request has a group is left out.
static void add_grouping(json_t *figures, const char *key, struct delay_sample *sample,
                         enum group_by by)
{
    json_t *groups = delay_sample_by(sample, by);
    if (json_object_size(groups) > 0)
        json_put(figures, key, groups);
    else
        json_decref(groups);
}

// Gives each of the `users` its `gpu_hours` and its `share` of all use.
static void add_usage_by_user(json_t *users, const struct replication *run, bool by_gpus)
{
    const struct usage *usage = &run->schedule.usage;
    double used_by_all = (double)(by_gpus ? usage->gpus : usage->cpus);

    for (size_t user = 0; user < intern_count(&run->workload.users); user++) {
        json_t *figures = json_object_get(users, intern_at(&run->workload.users, user));
        double used = usage->by_user ? usage->by_user[user] : 0;
        json_put_number(figures, "gpu_hours", by_gpus ? used / (WHOLE * HOUR) : 0);
        json_put_number(figures, "share", ratio(used, used_by_all));
    }
}

static void add_users(json_t *figures, struct delay_sample *sample, bool by_gpus)
{
    const struct replication *run = sample->run;
    size_t count = intern_count(&run->workload.users);
    if (count > MAX_USERS_ALWAYS_SHOWN && !policy_tells_users_apart(run->config.policy))
        return;

    // If no job names its user, each stream is its own user.
    json_t *users;
    if (run->workload.names_users)
        users = delay_sample_by(sample, BY_USER);
    else
        users = json_deep_copy(json_object_get(figures, "streams"));

    add_usage_by_user(users, run, by_gpus);
    json_put(figures, "users", users);
}

enum wait_source { RECORDED_WAIT, SIMULATED_WAIT };

// Writes the waits of the jobs that have a recorded wait into `values`, and returns how many.
static size_t collect_waits(const struct delay_sample *sample, enum wait_source source)
{
    size_t count = 0;
    for (size_t index = sample->first; index < sample->run->schedule.submitted; index++) {
        const struct job *job = &sample->run->workload.jobs.items[index];
        if (job->recorded_wait == NEVER || !delays_is_measured(sample->run, index))
            continue;

        if (source == RECORDED_WAIT)
            sample->values[count] = in_seconds(job->recorded_wait);
        else
            sample->values[count] = in_seconds(delays_wait(sample->run, index));
        count++;
    }
    return count;
}

// Sets the waits that a trace recorded beside the simulated waits of the same jobs.
static void add_recorded(json_t *figures, const struct delay_sample *sample)
{
    size_t count = collect_waits(sample, RECORDED_WAIT);
    struct stats recorded = stats_of(sample->values, count);

    struct stats simulated = sample->overall.of[WAIT];
    if (count != sample->all.count) {
        collect_waits(sample, SIMULATED_WAIT);
        simulated = stats_of(sample->values, count);
    }

    json_t *object = json_put(figures, "recorded", json_object());
    json_put_number(object, "jobs", (double)count);
    delays_put_stats(object, "wait", recorded);
    delays_put_stats(object, "simulated_wait", simulated);
}

// The waits without the time for which jobs were held, as Slurm's reports count them.
static void add_eligible_wait(json_t *figures, const struct delay_sample *sample)
{
    const struct schedule *schedule = &sample->run->schedule;
    if (!schedule->eligible) {
        delays_put_stats(figures, "eligible_wait", sample->overall.of[WAIT]);
        return;
    }

    size_t count = 0;
    for (size_t index = sample->first; index < schedule->submitted; index++) {
        if (!delays_is_measured(sample->run, index))
            continue;
        int64_t wait = schedule_wait_end(schedule, index) - schedule->eligible[index];
        sample->values[count] = in_seconds(max_i64(wait, 0));
        count++;
    }
    delays_put_stats(figures, "eligible_wait", stats_of(sample->values, count));
}

size_t delays_add(json_t *figures, const struct replication *run, size_t first)
{
    const struct workload *workload = &run->workload;
    bool by_gpus = sizes_count_gpus(workload);
    struct delay_sample sample;
    json_t *sizes = delay_sample_open(&sample, run, first);
    delays_put(figures, &sample.overall);
    add_eligible_wait(figures, &sample);

    json_put(figures, "streams", delay_sample_by(&sample, BY_STREAM));
    add_users(figures, &sample, by_gpus);
    json_object_update_new(figures, delay_sample_by(&sample, BY_RESOURCE));
    add_grouping(figures, "gpu_models", &sample, BY_GPU_MODEL);
    add_grouping(figures, "partitions", &sample, BY_PARTITION);
    add_grouping(figures, "accounts", &sample, BY_ACCOUNT);
    if (workload->has_recorded_waits)
        add_recorded(figures, &sample);
    json_put(figures, "size_unit", json_string(by_gpus ? "gpu" : "cpu"));
    json_put(figures, "sizes", sizes);

    delay_sample_close(&sample);
    return sample.all.count;
}
