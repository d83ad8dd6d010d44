#include "sim/delays.h"

#include <math.h>

#include "base/memory.h"
#include "sim/sizes.h"
#include "sim/stats.h"

// A run time below this counts as this, so that the shortest jobs do not swamp the slowdown.
#define SLOWDOWN_BOUND (10 * SECOND)

enum measure { WAIT, TURNAROUND, SLOWDOWN, MEASURES };
static const char *const MEASURE_NAMES[MEASURES] = {"wait", "turnaround", "bounded_slowdown"};

// The jobs' measures, laid out so that those of a group are together.
struct sample {
    const struct trial *trial;
    size_t first;
    const uint8_t *size_classes; // by request; NULL to group by stream
    size_t group_count;
    size_t *bounds; // a group runs from its own to the next one's
    double *values[MEASURES];
};

static size_t group_of(const struct sample *sample, const struct job *job)
{
    return sample->size_classes ? sample->size_classes[job->request] : job->stream;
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
        sample->values[TURNAROUND][place] = in_seconds(schedule_end(schedule, index) - job->submit);
        sample->values[SLOWDOWN][place] =
            fmax((double)(wait + duration) + schedule_added(schedule, index), (double)bounded) /
            (double)bounded;
    }
}

static void add_measures(json_t *object, const struct sample *sample, size_t from, size_t to)
{
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct stats stats = stats_of(sample->values[measure] + from, to - from);
        json_t *numbers = json_put(object, MEASURE_NAMES[measure], json_object());
        json_put_number(numbers, "mean", stats.mean);
        json_put_number(numbers, "p50", stats.p50);
        json_put_number(numbers, "p95", stats.p95);
        json_put_number(numbers, "p99", stats.p99);
        json_put_number(numbers, "max", stats.max);
    }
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
        const char *name = sample->size_classes
                               ? size_class_name(index)
                               : intern_at(&sample->trial->workload.streams, index);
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

    sample.size_classes = NULL;
    sample.group_count = intern_count(&trial->workload.streams);
    if (sample.group_count > 1) {
        free(sample.bounds);
        lay_out(&sample);
    } else {
        sample.bounds[1] = total; // the one stream has them all, in whatever order
    }
    json_put(figures, "streams", groups_of(&sample, figures));
    json_put(figures, "size_unit", json_string(by_gpus ? "gpu" : "cpu"));
    json_put(figures, "sizes", sizes);
    free(sample.bounds);
    free(values);
    free(classes);
}
