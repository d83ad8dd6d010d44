#include "sim/delays.h"

#include <math.h>

#include "base/memory.h"
#include "sim/sizes.h"
#include "sim/stats.h"

// A run time below this counts as this, so that the shortest jobs do not swamp the slowdown.
#define SLOWDOWN_BOUND (10 * SECOND)

// Figures for each of hundreds of users would take longer than a small run itself.
enum { USERS_ALWAYS_SHOWN = 32 };

enum grouping { BY_SIZE, BY_STREAM, BY_USER };
enum measure { WAIT, TURNAROUND, SLOWDOWN, MEASURES };
static const char *const MEASURE_NAMES[MEASURES] = {"wait", "turnaround", "bounded_slowdown"};

// The jobs' measures, laid out so that those of a group are together.
struct sample {
    const struct trial *trial;
    size_t first;
    enum grouping grouping;
    const uint8_t *size_classes; // by request
    size_t group_count;
    size_t *bounds; // a group runs from its own to the next one's
    double *values[MEASURES];
};

static size_t group_of(const struct sample *sample, const struct job *job)
{
    return sample->grouping == BY_SIZE     ? sample->size_classes[job->request]
           : sample->grouping == BY_STREAM ? job->stream
                                           : job->user;
}

static void lay_out(struct sample *sample)
{
    const struct schedule *schedule = &sample->trial->schedule;
    const struct job *jobs = sample->trial->workload.jobs.items;
    // Each group's cursor is a place ahead, and ends as the bound of the next group.
    size_t *bounds = sample->bounds = memory_zeroed(sample->group_count + 2, sizeof *bounds);
    for (size_t index = sample->first; index < schedule->submitted; index++)
        bounds[group_of(sample, &jobs[index]) + 2] += schedule->states[index] != JOB_REJECTED;
    for (size_t group = 2; group < sample->group_count + 2; group++)
        bounds[group] += bounds[group - 1];
    for (size_t index = sample->first; index < schedule->submitted; index++) {
        if (schedule->states[index] == JOB_REJECTED)
            continue;
        const struct job *job = &jobs[index];
        size_t place = bounds[group_of(sample, job) + 1]++;
        int64_t wait = schedule_wait_end(schedule, index) - job->submit;
        int64_t duration = job_duration(job);
        int64_t bounded = most(duration, SLOWDOWN_BOUND);
        sample->values[WAIT][place] = in_seconds(wait);
        int64_t turnaround = schedule_end(schedule, index) - job->submit;
        sample->values[TURNAROUND][place] = in_seconds(turnaround);
        // The turnaround is longer only for a job that was interrupted, or took checkpoints.
        double taken = (double)(wait + duration) + schedule_added(schedule, index);
        double at_least = (double)most(turnaround, bounded);
        sample->values[SLOWDOWN][place] = (taken > at_least ? taken : at_least) / (double)bounded;
    }
}

static void put_stats(json_t *object, const char *name, const double *values, size_t count)
{
    struct stats stats = stats_of(values, count);
    json_t *numbers = json_put(object, name, json_object());
    json_put_number(numbers, "mean", stats.mean);
    json_put_number(numbers, "p50", stats.p50);
    json_put_number(numbers, "p95", stats.p95);
    json_put_number(numbers, "p99", stats.p99);
    json_put_number(numbers, "max", stats.max);
}

static void add_measures(json_t *object, const struct sample *sample, size_t from, size_t to)
{
    for (enum measure measure = 0; measure < MEASURES; measure++)
        put_stats(object, MEASURE_NAMES[measure], sample->values[measure] + from, to - from);
}

// A group that has all `total` jobs shares the overall numbers.
static json_t *add_group(json_t *groups, const char *name, size_t jobs, size_t total,
                         const json_t *figures)
{
    json_t *group = json_put(groups, name, json_object());
    json_put_number(group, "jobs", (double)jobs);
    for (enum measure measure = 0; jobs == total && measure < MEASURES; measure++)
        json_put(group, MEASURE_NAMES[measure],
                 json_deep_copy(json_object_get(figures, MEASURE_NAMES[measure])));
    return group;
}

static json_t *groups_of(const struct sample *sample, const json_t *figures)
{
    const size_t *bounds = sample->bounds;
    size_t total = bounds[sample->group_count];
    json_t *groups = json_object();
    for (size_t index = 0; index < sample->group_count; index++) {
        const char *name =
            sample->grouping == BY_SIZE
                ? size_class_name(index)
                : intern_at(sample->grouping == BY_STREAM ? &sample->trial->workload.streams
                                                          : &sample->trial->workload.users,
                            index);
        size_t jobs = bounds[index + 1] - bounds[index];
        json_t *group = add_group(groups, name, jobs, total, figures);
        if (jobs > 0 && jobs < total)
            add_measures(group, sample, bounds[index], bounds[index + 1]);
    }
    return groups;
}

static uint8_t *classes_by_request(const struct workload *workload, bool by_gpus)
{
    uint8_t *classes = memory_zeroed(intern_count(&workload->requests), sizeof *classes);
    for (size_t request = 0; request < intern_count(&workload->requests); request++)
        classes[request] = size_class_of(workload_request(workload, request), by_gpus);
    return classes;
}

static json_t *regrouped(struct sample *sample, enum grouping grouping, size_t count,
                         const json_t *figures)
{
    size_t total = sample->bounds[sample->group_count];
    sample->grouping = grouping;
    sample->group_count = count;
    if (count > 1) {
        free(sample->bounds);
        lay_out(sample);
    } else {
        sample->bounds[count] = total; // the one group has them all, in whatever order
    }
    return groups_of(sample, figures);
}

static void add_use(json_t *users, const struct trial *trial, bool by_gpus)
{
    const struct usage *usage = &trial->schedule.usage;
    for (size_t user = 0; user < intern_count(&trial->workload.users); user++) {
        json_t *group = json_object_get(users, intern_at(&trial->workload.users, user));
        double used = usage->by_user ? usage->by_user[user] : 0;
        json_put_number(group, "gpu_hours", by_gpus ? used / (WHOLE * HOUR) : 0);
        json_put_number(group, "share", ratio(used, (double)(by_gpus ? usage->gpus : usage->cpus)));
    }
}

// Both are over the same jobs. `values` has room for two of each.
static void add_recorded(json_t *figures, const struct trial *trial, size_t first, double *values)
{
    const struct schedule *schedule = &trial->schedule;
    double *simulated = values + (schedule->submitted - first);
    size_t count = 0;
    for (size_t index = first; index < schedule->submitted; index++) {
        const struct job *job = &trial->workload.jobs.items[index];
        values[count] = in_seconds(job->recorded_wait);
        simulated[count] = in_seconds(schedule_wait_end(schedule, index) - job->submit);
        count += job->recorded_wait != NEVER && schedule->states[index] != JOB_REJECTED;
    }
    json_t *recorded = json_put(figures, "recorded", json_object());
    json_put_number(recorded, "jobs", (double)count);
    put_stats(recorded, "wait", values, count);
    if (count ==
        (size_t)(json_figure(figures, "jobs.submitted") - json_figure(figures, "jobs.rejected")))
        json_put(recorded, "simulated_wait", json_deep_copy(json_object_get(figures, "wait")));
    else
        put_stats(recorded, "simulated_wait", simulated, count);
}

void delays_add(json_t *figures, const struct trial *trial, size_t first)
{
    bool by_gpus = sizes_count_gpus(&trial->workload);
    uint8_t *classes = classes_by_request(&trial->workload, by_gpus);
    size_t room = trial->schedule.submitted - first;
    double *values = memory_resize(NULL, MEASURES * room, sizeof *values);
    struct sample sample = {.trial = trial,
                            .first = first,
                            .size_classes = classes,
                            .group_count = SIZE_CLASSES,
                            .values = {values, values + room, values + 2 * room}};
    lay_out(&sample);
    size_t total = sample.bounds[SIZE_CLASSES];
    add_measures(figures, &sample, 0, total);
    json_t *sizes = groups_of(&sample, figures);

    json_put(figures, "streams",
             regrouped(&sample, BY_STREAM, intern_count(&trial->workload.streams), figures));
    size_t users = intern_count(&trial->workload.users);
    if (users <= USERS_ALWAYS_SHOWN || policy_tells_users_apart(trial->setup.policy))
        add_use(json_put(figures, "users", regrouped(&sample, BY_USER, users, figures)), trial,
                by_gpus);
    if (trial->workload.has_recorded_waits)
        add_recorded(figures, trial, first, values);
    json_put(figures, "size_unit", json_string(by_gpus ? "gpu" : "cpu"));
    json_put(figures, "sizes", sizes);
    free(sample.bounds);
    free(values);
    free(classes);
}
