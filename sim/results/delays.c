// For each grouping and each measure in turn, the jobs' values are written into one array, with the
// values of each group side by side, and the statistics are selected from there.
#include "sim/results/delays.h"

#include <string.h>

#include "base/metrics/stats.h"
#include "base/util/memory.h"
#include "sim/engine/sizes.h"

// A run time below this counts as this, so that the shortest jobs do not swamp the slowdown.
#define SLOWDOWN_BOUND (10 * SECOND)

// Figures for each of hundreds of users would take longer than a small run itself. So beyond this
// many users they are left out, unless the policy treats users differently.
enum { MAX_USERS_ALWAYS_SHOWN = 32 };

enum measure { WAIT, TURNAROUND, SLOWDOWN, MEASURES };

static const char *const MEASURE_NAMES[MEASURES] = {
    [WAIT] = "wait",
    [TURNAROUND] = "turnaround",
    [SLOWDOWN] = "bounded_slowdown",
};

// The jobs whose delays are measured.
struct delay_sample {
    const struct replication *run;
    size_t first;                   // the first job after the warm-up
    uint8_t *size_classes;          // by request
    double *values;                 // scratch space for one value of each job
    size_t count;                   // of the measured jobs
    struct stats overall[MEASURES]; // of all measured jobs
};

enum group_by { BY_SIZE, BY_STREAM, BY_USER };

// A division of the sample into groups. Group g has the places in the sample's `values` from
// bounds[g] up to bounds[g + 1].
struct grouping {
    enum group_by by;
    size_t count;
    size_t *bounds;
    struct stats *stats[MEASURES]; // by group
};

static const struct job *job_at(const struct delay_sample *sample, size_t index)
{
    return &sample->run->workload.jobs.items[index];
}

// A job that was running when the clock started did its waiting before that. One that was never
// eligible could not have been started by any policy.
static inline bool is_measured(const struct delay_sample *sample, size_t index)
{
    const struct schedule *schedule = &sample->run->schedule;
    const struct job *job = job_at(sample, index);
    return schedule->states[index] != JOB_REJECTED && !job->already_running &&
           schedule_eligible(schedule, index, 0) != NEVER;
}

static inline double measure_job(const struct delay_sample *sample, size_t index,
                                 enum measure measure)
{
    const struct schedule *schedule = &sample->run->schedule;
    const struct job *job = job_at(sample, index);

    // A job that can never start may have been submitted after the last one ended.
    int64_t wait = max_i64(schedule_wait_end(schedule, index) - job->submit, 0);
    if (measure == WAIT)
        return in_seconds(wait);

    int64_t turnaround = max_i64(schedule_end(schedule, index) - job->submit, 0);
    if (measure == TURNAROUND)
        return in_seconds(turnaround);

    // A job that was cancelled or cut off counts as if it had run to its end. The real turnaround
    // is longer than that only for a job that was interrupted, or that took checkpoints.
    int64_t duration = job_duration(job);
    int64_t bounded_duration = max_i64(duration, SLOWDOWN_BOUND);
    double time_taken = (double)(wait + duration) + schedule_slowed_by(schedule, index);
    double min_time_taken = (double)max_i64(turnaround, bounded_duration);
    if (time_taken < min_time_taken)
        time_taken = min_time_taken;
    return time_taken / (double)bounded_duration;
}

static size_t group_of(const struct delay_sample *sample, enum group_by by, size_t index)
{
    const struct job *job = job_at(sample, index);
    if (by == BY_SIZE)
        return sample->size_classes[job->request];
    if (by == BY_STREAM)
        return job->stream;
    return job->user;
}

static const char *group_name(const struct delay_sample *sample, enum group_by by, size_t group)
{
    const struct workload *workload = &sample->run->workload;
    if (by == BY_SIZE)
        return size_class_name(group);
    if (by == BY_STREAM)
        return intern_at(&workload->streams, group);
    return intern_at(&workload->users, group);
}

// Counts the jobs of each group. The statistics are left at zero.
static struct grouping grouping_create(const struct delay_sample *sample, enum group_by by,
                                       size_t count)
{
    size_t *bounds = memory_zeroed(count + 1, sizeof *bounds);
    for (size_t index = sample->first; index < sample->run->schedule.submitted; index++)
        if (is_measured(sample, index))
            bounds[group_of(sample, by, index) + 1]++;
    for (size_t group = 0; group < count; group++)
        bounds[group + 1] += bounds[group];

    struct grouping grouping = {.by = by, .count = count, .bounds = bounds};
    for (enum measure measure = 0; measure < MEASURES; measure++)
        grouping.stats[measure] = memory_zeroed(count, sizeof(struct stats));
    return grouping;
}

static void grouping_free(struct grouping *grouping)
{
    for (enum measure measure = 0; measure < MEASURES; measure++)
        free(grouping->stats[measure]);
    free(grouping->bounds);
}

// Fills in each group's statistics of one measure. Unless `all` is NULL, it gets those of all jobs.
static void measure_groups(const struct delay_sample *sample, struct grouping *grouping,
                           enum measure measure, struct stats *all)
{
    size_t *next_places = memory_resize(NULL, grouping->count, sizeof *next_places);
    memcpy(next_places, grouping->bounds, grouping->count * sizeof *next_places);

    for (size_t index = sample->first; index < sample->run->schedule.submitted; index++) {
        if (!is_measured(sample, index))
            continue;
        size_t group = group_of(sample, grouping->by, index);
        sample->values[next_places[group]] = measure_job(sample, index, measure);
        next_places[group]++;
    }
    free(next_places);

    stats_of_groups(sample->values, grouping->bounds, grouping->count, grouping->stats[measure],
                    all);
}

static void put_stats(json_t *object, const char *name, struct stats stats)
{
    json_t *numbers = json_put(object, name, json_object());
    json_put_number(numbers, "mean", stats.mean);
    json_put_number(numbers, "p50", stats.p50);
    json_put_number(numbers, "p95", stats.p95);
    json_put_number(numbers, "p99", stats.p99);
    json_put_number(numbers, "max", stats.max);
}

// A new object with the figures of each group under its name.
static json_t *figures_of_groups(const struct delay_sample *sample, const struct grouping *grouping)
{
    json_t *groups = json_object();
    for (size_t group = 0; group < grouping->count; group++) {
        size_t jobs = grouping->bounds[group + 1] - grouping->bounds[group];
        json_t *figures = json_put(groups, group_name(sample, grouping->by, group), json_object());
        json_put_number(figures, "jobs", (double)jobs);

        // A group with all the jobs repeats the overall figures, to the last digit.
        for (enum measure measure = 0; measure < MEASURES; measure++) {
            if (jobs == sample->count)
                put_stats(figures, MEASURE_NAMES[measure], sample->overall[measure]);
            else if (jobs > 0)
                put_stats(figures, MEASURE_NAMES[measure], grouping->stats[measure][group]);
        }
    }
    return groups;
}

// Returns the figures by size. The same passes over the jobs fill in the sample's `count` and
// `overall`, so this comes before any other grouping.
static json_t *measure_overall_and_by_size(struct delay_sample *sample)
{
    struct grouping grouping = grouping_create(sample, BY_SIZE, SIZE_CLASSES);
    sample->count = grouping.bounds[SIZE_CLASSES];
    for (enum measure measure = 0; measure < MEASURES; measure++)
        measure_groups(sample, &grouping, measure, &sample->overall[measure]);

    json_t *sizes = figures_of_groups(sample, &grouping);
    grouping_free(&grouping);
    return sizes;
}

// Returns the figures by stream or by user.
static json_t *measure_by(const struct delay_sample *sample, enum group_by by, size_t group_count)
{
    struct grouping grouping = grouping_create(sample, by, group_count);
    if (group_count > 1) {
        for (enum measure measure = 0; measure < MEASURES; measure++)
            measure_groups(sample, &grouping, measure, NULL);
    }

    json_t *groups = figures_of_groups(sample, &grouping);
    grouping_free(&grouping);
    return groups;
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

static void add_users(json_t *figures, const struct delay_sample *sample, bool by_gpus)
{
    const struct replication *run = sample->run;
    size_t count = intern_count(&run->workload.users);
    if (count > MAX_USERS_ALWAYS_SHOWN && !policy_tells_users_apart(run->config.policy))
        return;

    // If no job names its user, each stream is its own user.
    json_t *users;
    if (run->workload.names_users)
        users = measure_by(sample, BY_USER, count);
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
        const struct job *job = job_at(sample, index);
        if (job->recorded_wait == NEVER || !is_measured(sample, index))
            continue;

        if (source == RECORDED_WAIT)
            sample->values[count] = in_seconds(job->recorded_wait);
        else
            sample->values[count] = measure_job(sample, index, WAIT);
        count++;
    }
    return count;
}

// Sets the waits that a trace recorded beside the simulated waits of the same jobs.
static void add_recorded(json_t *figures, const struct delay_sample *sample)
{
    size_t count = collect_waits(sample, RECORDED_WAIT);
    struct stats recorded = stats_of(sample->values, count);

    struct stats simulated = sample->overall[WAIT];
    if (count != sample->count) {
        collect_waits(sample, SIMULATED_WAIT);
        simulated = stats_of(sample->values, count);
    }

    json_t *object = json_put(figures, "recorded", json_object());
    json_put_number(object, "jobs", (double)count);
    put_stats(object, "wait", recorded);
    put_stats(object, "simulated_wait", simulated);
}

// The waits without the time for which jobs were held, as Slurm's reports count them.
static void add_eligible_wait(json_t *figures, const struct delay_sample *sample)
{
    const struct schedule *schedule = &sample->run->schedule;
    if (!schedule->eligible) {
        put_stats(figures, "eligible_wait", sample->overall[WAIT]);
        return;
    }

    size_t count = 0;
    for (size_t index = sample->first; index < schedule->submitted; index++) {
        if (!is_measured(sample, index))
            continue;
        int64_t wait = schedule_wait_end(schedule, index) - schedule->eligible[index];
        sample->values[count] = in_seconds(max_i64(wait, 0));
        count++;
    }
    put_stats(figures, "eligible_wait", stats_of(sample->values, count));
}

// The caller frees the array.
static uint8_t *size_classes_by_request(const struct workload *workload, bool by_gpus)
{
    size_t count = intern_count(&workload->requests);
    uint8_t *classes = memory_zeroed(count, sizeof *classes);
    for (size_t request = 0; request < count; request++)
        classes[request] = size_class_of(workload_request(workload, request), by_gpus);
    return classes;
}

void delays_add(json_t *figures, const struct replication *run, size_t first)
{
    const struct workload *workload = &run->workload;
    bool by_gpus = sizes_count_gpus(workload);
    struct delay_sample sample = {
        .run = run,
        .first = first,
        .size_classes = size_classes_by_request(workload, by_gpus),
        .values = memory_resize(NULL, run->schedule.submitted - first, sizeof(double)),
    };

    json_t *sizes = measure_overall_and_by_size(&sample);
    for (enum measure measure = 0; measure < MEASURES; measure++)
        put_stats(figures, MEASURE_NAMES[measure], sample.overall[measure]);
    add_eligible_wait(figures, &sample);

    json_put(figures, "streams", measure_by(&sample, BY_STREAM, intern_count(&workload->streams)));
    add_users(figures, &sample, by_gpus);
    if (workload->has_recorded_waits)
        add_recorded(figures, &sample);
    json_put(figures, "size_unit", json_string(by_gpus ? "gpu" : "cpu"));
    json_put(figures, "sizes", sizes);

    free(sample.values);
    free(sample.size_classes);
}
