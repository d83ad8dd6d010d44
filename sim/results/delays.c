#include "sim/results/delays.h"

#include <math.h>
#include <string.h>

#include "base/metrics/stats.h"
#include "base/util/memory.h"
#include "sim/engine/sizes.h"

// A run time below this counts as this, so that the shortest jobs do not swamp the slowdown.
#define SLOWDOWN_BOUND (10 * SECOND)

// Figures for each of hundreds of users would take longer than a small run itself.
enum { USERS_ALWAYS_SHOWN = 32 };

// One pass over the jobs for all measures is quicker, but the largest runs cannot spare the memory.
enum { MAX_JOBS_FOR_ONE_PASS = 1 << 20 };

enum grouping { BY_SIZE, BY_STREAM, BY_USER };
enum measure { WAIT, TURNAROUND, SLOWDOWN, MEASURES };
static const char *const MEASURE_NAMES[MEASURES] = {"wait", "turnaround", "bounded_slowdown"};

// The measures of the jobs, laid out so that those of a group are together.
struct sample {
    const struct replication *run;
    size_t first;
    const uint8_t *size_classes; // by request
    bool holds_all;              // if not, the measures take turns in the same place
    double *values[MEASURES];
    size_t total;

    enum grouping grouping;
    size_t group_count;
    size_t *bounds; // a group runs from its own to the next one's
};

static size_t group_of(const struct sample *sample, const struct job *job)
{
    return sample->grouping == BY_SIZE     ? sample->size_classes[job->request]
           : sample->grouping == BY_STREAM ? job->stream
                                           : job->user;
}

// A job that was running when the clock started did its waiting before.
static bool is_measured(const struct schedule *schedule, size_t index, const struct job *job)
{
    return schedule->states[index] != JOB_REJECTED && !job->already_running;
}

static void set_bounds(struct sample *sample)
{
    const struct schedule *schedule = &sample->run->schedule;
    const struct job *jobs = sample->run->workload.jobs.items;
    size_t *bounds = sample->bounds = memory_zeroed(sample->group_count + 1, sizeof *bounds);
    if (sample->group_count == 1)
        bounds[1] = sample->total;
    for (size_t index = sample->first; sample->group_count > 1 && index < schedule->submitted;
         index++)
        bounds[group_of(sample, &jobs[index]) + 1] += is_measured(schedule, index, &jobs[index]);
    for (size_t group = 1; group < sample->group_count; group++)
        bounds[group + 1] += bounds[group];
    sample->total = bounds[sample->group_count];
}

static inline double measure_of(const struct schedule *schedule, size_t index,
                                const struct job *job, enum measure measure)
{
    int64_t wait = schedule_wait_end(schedule, index) - job->submit;
    int64_t turnaround = schedule_end(schedule, index) - job->submit;
    if (measure != SLOWDOWN)
        return in_seconds(measure == WAIT ? wait : turnaround);
    int64_t bounded = max_i64(job_duration(job), SLOWDOWN_BOUND);
    // The turnaround is longer only for a job that was interrupted, or took checkpoints.
    double taken = (double)(wait + job_duration(job)) + schedule_added(schedule, index);
    double at_least = (double)max_i64(turnaround, bounded);
    return (taken > at_least ? taken : at_least) / (double)bounded;
}

static inline void lay_out(const struct sample *sample, enum measure from, enum measure to)
{
    const struct schedule *schedule = &sample->run->schedule;
    const struct job *jobs = sample->run->workload.jobs.items;
    size_t *cursors = memory_resize(NULL, sample->group_count + 1, sizeof *cursors);
    memcpy(cursors, sample->bounds, (sample->group_count + 1) * sizeof *cursors);
    for (size_t index = sample->first; index < schedule->submitted; index++) {
        if (!is_measured(schedule, index, &jobs[index]))
            continue;
        size_t place = cursors[group_of(sample, &jobs[index])]++;
        for (enum measure measure = from; measure < to; measure++)
            sample->values[measure][place] = measure_of(schedule, index, &jobs[index], measure);
    }
    free(cursors);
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

static const char *group_name(const struct sample *sample, size_t group)
{
    const struct workload *workload = &sample->run->workload;
    return sample->grouping == BY_SIZE
               ? size_class_name(group)
               : intern_at(sample->grouping == BY_STREAM ? &workload->streams : &workload->users,
                           group);
}

// The first grouping also puts the measures of all jobs in `figures`.
static json_t *groups_of(struct sample *sample, enum grouping grouping, size_t count,
                         json_t *figures)
{
    sample->grouping = grouping;
    sample->group_count = count;
    set_bounds(sample);
    const size_t *bounds = sample->bounds;
    json_t *groups = json_object();
    for (size_t group = 0; group < count; group++)
        json_put_number(json_put(groups, group_name(sample, group), json_object()), "jobs",
                        (double)(bounds[group + 1] - bounds[group]));
    struct stats *each = memory_zeroed(count, sizeof *each);
    if (count > 1 && sample->holds_all)
        lay_out(sample, 0, MEASURES);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const char *name = MEASURE_NAMES[measure];
        bool is_first = !json_object_get(figures, name);
        struct stats all = {0};
        if (count > 1 && !sample->holds_all)
            lay_out(sample, measure, measure + 1);
        if (count > 1)
            stats_of_groups(sample->values[measure], bounds, count, each, is_first ? &all : NULL);
        if (is_first)
            put_stats(figures, name, all);
        for (size_t group = 0; group < count; group++) {
            json_t *object = json_object_get(groups, group_name(sample, group));
            size_t jobs = bounds[group + 1] - bounds[group];
            if (jobs == sample->total)
                json_put(object, name, json_deep_copy(json_object_get(figures, name)));
            else if (jobs > 0)
                put_stats(object, name, each[group]);
        }
    }
    free(each);
    free(sample->bounds);
    return groups;
}

static uint8_t *classes_by_request(const struct workload *workload, bool by_gpus)
{
    uint8_t *classes = memory_zeroed(intern_count(&workload->requests), sizeof *classes);
    for (size_t request = 0; request < intern_count(&workload->requests); request++)
        classes[request] = size_class_of(workload_request(workload, request), by_gpus);
    return classes;
}

static void add_use(json_t *users, const struct replication *run, bool by_gpus)
{
    const struct usage *usage = &run->schedule.usage;
    for (size_t user = 0; user < intern_count(&run->workload.users); user++) {
        json_t *group = json_object_get(users, intern_at(&run->workload.users, user));
        double used = usage->by_user ? usage->by_user[user] : 0;
        json_put_number(group, "gpu_hours", by_gpus ? used / (WHOLE * HOUR) : 0);
        json_put_number(group, "share", ratio(used, (double)(by_gpus ? usage->gpus : usage->cpus)));
    }
}

// Of the jobs that have a recorded wait: that, or the simulated one.
static size_t lay_out_recorded(const struct sample *sample, bool is_simulated)
{
    const struct schedule *schedule = &sample->run->schedule;
    size_t count = 0;
    for (size_t index = sample->first; index < schedule->submitted; index++) {
        const struct job *job = &sample->run->workload.jobs.items[index];
        sample->values[WAIT][count] =
            is_simulated ? measure_of(schedule, index, job, WAIT) : in_seconds(job->recorded_wait);
        count += job->recorded_wait != NEVER && is_measured(schedule, index, job);
    }
    return count;
}

static void add_recorded(json_t *figures, const struct sample *sample)
{
    json_t *recorded = json_put(figures, "recorded", json_object());
    size_t count = lay_out_recorded(sample, false);
    json_put_number(recorded, "jobs", (double)count);
    put_stats(recorded, "wait", stats_of(sample->values[WAIT], count));
    if (count == sample->total)
        json_put(recorded, "simulated_wait", json_deep_copy(json_object_get(figures, "wait")));
    else
        put_stats(recorded, "simulated_wait",
                  stats_of(sample->values[WAIT], lay_out_recorded(sample, true)));
}

void delays_add(json_t *figures, const struct replication *run, size_t first)
{
    bool by_gpus = sizes_count_gpus(&run->workload);
    uint8_t *classes = classes_by_request(&run->workload, by_gpus);
    size_t jobs = run->schedule.submitted - first;
    struct sample sample = {run, first, classes, .holds_all = jobs <= MAX_JOBS_FOR_ONE_PASS};
    double *values = memory_resize(NULL, sample.holds_all ? MEASURES * jobs : jobs, sizeof *values);
    for (enum measure measure = 0; measure < MEASURES; measure++)
        sample.values[measure] = values + (sample.holds_all ? measure * jobs : 0);
    json_t *sizes = groups_of(&sample, BY_SIZE, SIZE_CLASSES, figures);
    json_t *streams = groups_of(&sample, BY_STREAM, intern_count(&run->workload.streams), figures);
    json_put(figures, "streams", streams);
    size_t count = intern_count(&run->workload.users);
    if (count <= USERS_ALWAYS_SHOWN || policy_tells_users_apart(run->config.policy)) {
        json_t *users = run->workload.names_users ? groups_of(&sample, BY_USER, count, figures)
                                                  : json_deep_copy(streams);
        add_use(json_put(figures, "users", users), run, by_gpus);
    }
    if (run->workload.has_recorded_waits)
        add_recorded(figures, &sample);
    json_put(figures, "size_unit", json_string(by_gpus ? "gpu" : "cpu"));
    json_put(figures, "sizes", sizes);
    free(values);
    free(classes);
}
