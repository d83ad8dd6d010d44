// For each grouping and each measure in turn, the jobs' values are written into one array, with the
// values of each group side by side, and the statistics are selected from there.
//
// Many groups hold just the same jobs, such as a stream and its partition. So the statistics are
// kept by the set of jobs that they are of, and each set is measured once.
#include "sim/results/delay_sample.h"

#include <math.h>
#include <string.h>

#include "base/util/memory.h"

// A run time below this counts as this, so that the shortest jobs do not swamp the slowdown.
#define SLOWDOWN_BOUND (10 * SECOND)

static const char *const MEASURE_NAMES[MEASURES] = {
    [WAIT] = "wait",
    [TURNAROUND] = "turnaround",
    [SLOWDOWN] = "bounded_slowdown",
};

// A division of the sample into groups. Group g has the places in the sample's `values` from
// bounds[g] up to bounds[g + 1]. It has none if its delays are known already.
struct grouping {
    struct job_groups groups;
    size_t count;
    struct job_set *sets;
    size_t *bounds;
};

static const struct job *job_at(const struct delay_sample *sample, size_t index)
{
    return &sample->run->workload.jobs.items[index];
}

static inline bool is_measured(const struct delay_sample *sample, size_t index)
{
    return delays_is_measured(sample->run, index);
}

static inline double measure_job(const struct delay_sample *sample, size_t index,
                                 enum measure measure)
{
    const struct schedule *schedule = &sample->run->schedule;
    const struct job *job = job_at(sample, index);

    int64_t wait = delays_wait(sample->run, index);
    if (measure == WAIT)
        return in_seconds(wait);

    int64_t turnaround = max_i64(schedule_end(schedule, index) - job->submit, 0);
    if (measure == TURNAROUND)
        return in_seconds(turnaround);

    // A job that was cancelled or cut off counts as if it had run to its end. The real turnaround
    // is longer than that only for a job that was interrupted, or that took checkpoints.
    int64_t duration = job_duration(job);
    double time_taken = (double)(wait + duration);
    if (schedule_can_slow_jobs(schedule)) {
        time_taken += schedule_slowed_by(schedule, index);
        duration += llround(schedule_slowed_by_hardware(schedule, index));
    }

    int64_t bounded_duration = max_i64(duration, SLOWDOWN_BOUND);
    double min_time_taken = (double)max_i64(turnaround, bounded_duration);
    if (time_taken < min_time_taken)
        time_taken = min_time_taken;
    return time_taken / (double)bounded_duration;
}

static inline void job_set_add(struct job_set *set, struct job_set more)
{
    set->count += more.count;
    set->hash += more.hash;
}

static inline struct job_set job_set_of(size_t index)
{
    return (struct job_set){.count = 1, .hash = mix64(index + 1)};
}

// NULL if no group of just these jobs has been measured.
static const struct delays *known_delays(const struct delay_sample *sample, struct job_set set)
{
    uint32_t number = intern_find(&sample->measured_sets, &set, sizeof set);
    if (number == NO_INDEX)
        return NULL;
    return &sample->measured_delays.items[number];
}

static void keep_delays(struct delay_sample *sample, struct job_set set, struct delays delays)
{
    if (intern_add(&sample->measured_sets, &set, sizeof set) == sample->measured_delays.count)
        array_push(&sample->measured_delays, delays);
}

static void find_sets_by_request(struct delay_sample *sample)
{
    size_t request_count = intern_count(&sample->run->workload.requests);
    sample->by_request = memory_zeroed(request_count, sizeof *sample->by_request);
    for (size_t index = sample->first; index < sample->run->schedule.submitted; index++)
        if (is_measured(sample, index))
            job_set_add(&sample->by_request[job_at(sample, index)->request], job_set_of(index));

    for (size_t request = 0; request < request_count; request++)
        job_set_add(&sample->all, sample->by_request[request]);
}

static void find_sets(const struct delay_sample *sample, struct grouping *grouping)
{
    const struct job_groups *groups = &grouping->groups;
    if (groups->by_request && !groups->depends_on_part) {
        for (size_t request = 0; request < intern_count(&sample->run->workload.requests); request++)
            if (groups->by_request[request] != NO_INDEX)
                job_set_add(&grouping->sets[groups->by_request[request]],
                            sample->by_request[request]);
        return;
    }

    // Every job has a stream and a user.
    if (!groups->by_request && grouping->count == 1) {
        grouping->sets[0] = sample->all;
        return;
    }

    for (size_t index = sample->first; index < sample->run->schedule.submitted; index++) {
        uint32_t group = job_groups_find(groups, index);
        if (group != NO_INDEX && is_measured(sample, index))
            job_set_add(&grouping->sets[group], job_set_of(index));
    }
}

static void grouping_open(struct grouping *grouping, const struct delay_sample *sample,
                          enum group_by by)
{
    job_groups_open(&grouping->groups, sample->run, by);
    grouping->count = intern_count(grouping->groups.names);
    grouping->sets = memory_zeroed(grouping->count, sizeof *grouping->sets);
    find_sets(sample, grouping);

    grouping->bounds = memory_zeroed(grouping->count + 1, sizeof *grouping->bounds);
    for (size_t group = 0; group < grouping->count; group++) {
        struct job_set set = grouping->sets[group];
        size_t places = known_delays(sample, set) ? 0 : set.count;
        grouping->bounds[group + 1] = grouping->bounds[group] + places;
    }
}

static void grouping_close(struct grouping *grouping)
{
    job_groups_close(&grouping->groups);
    free(grouping->sets);
    free(grouping->bounds);
}

// Returns the place of each job from the sample's first on, or NO_INDEX. The caller frees the list.
static uint32_t *places_by_job(const struct delay_sample *sample, const struct grouping *grouping)
{
    size_t job_count = sample->run->schedule.submitted - sample->first;
    uint32_t *places = memory_resize(NULL, job_count, sizeof *places);
    size_t *next_places = memory_resize(NULL, grouping->count, sizeof *next_places);
    memcpy(next_places, grouping->bounds, grouping->count * sizeof *next_places);

    bool measures_all = sample->all.count == job_count;
    for (size_t offset = 0; offset < job_count; offset++) {
        size_t index = sample->first + offset;
        uint32_t group = job_groups_find(&grouping->groups, index);
        bool has_place = group != NO_INDEX && next_places[group] < grouping->bounds[group + 1];
        if (has_place && (measures_all || is_measured(sample, index))) {
            places[offset] = (uint32_t)next_places[group];
            next_places[group]++;
        } else {
            places[offset] = NO_INDEX;
        }
    }
    free(next_places);
    return places;
}

// The jobs are read in their own order. Group by group, nearly each would miss the cache.
static void write_values(struct delay_sample *sample, const uint32_t *places, enum measure measure)
{
    for (size_t index = sample->first; index < sample->run->schedule.submitted; index++) {
        uint32_t place = places[index - sample->first];
        if (place != NO_INDEX)
            sample->values[place] = measure_job(sample, index, measure);
    }
}

// Measures the groups that have places. Unless `all` is NULL, it gets their delays together.
static void measure_groups(struct delay_sample *sample, const struct grouping *grouping,
                           struct delays *all)
{
    if (grouping->bounds[grouping->count] == 0)
        return;

    uint32_t *places = places_by_job(sample, grouping);
    struct delays *delays = memory_zeroed(grouping->count, sizeof *delays);
    struct stats *stats = memory_zeroed(grouping->count, sizeof *stats);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        write_values(sample, places, measure);
        stats_of_groups(sample->values, grouping->bounds, grouping->count, stats,
                        all ? &all->of[measure] : NULL);
        for (size_t group = 0; group < grouping->count; group++)
            delays[group].of[measure] = stats[group];
    }

    for (size_t group = 0; group < grouping->count; group++)
        if (grouping->bounds[group + 1] > grouping->bounds[group])
            keep_delays(sample, grouping->sets[group], delays[group]);
    free(stats);
    free(delays);
    free(places);
}

void delays_put(json_t *object, const struct delays *delays)
{
    for (enum measure measure = 0; measure < MEASURES; measure++)
        delays_put_stats(object, MEASURE_NAMES[measure], delays->of[measure]);
}

// A new object with the figures of each group under its name.
static json_t *figures_of_groups(const struct delay_sample *sample, const struct grouping *grouping)
{
    json_t *groups = json_object();
    for (size_t group = 0; group < grouping->count; group++) {
        json_t *figures = json_put(groups, intern_at(grouping->groups.names, group), json_object());
        json_put_number(figures, "jobs", (double)grouping->sets[group].count);

        const struct delays *delays = known_delays(sample, grouping->sets[group]);
        if (delays)
            delays_put(figures, delays);
    }
    return groups;
}

json_t *delay_sample_open(struct delay_sample *sample, const struct replication *run, size_t first)
{
    *sample = (struct delay_sample){
        .run = run,
        .first = first,
        .values = memory_resize(NULL, run->schedule.submitted - first, sizeof(double)),
    };
    find_sets_by_request(sample);

    struct grouping grouping;
    grouping_open(&grouping, sample, BY_SIZE);
    measure_groups(sample, &grouping, &sample->overall);
    keep_delays(sample, sample->all, sample->overall);

    json_t *sizes = figures_of_groups(sample, &grouping);
    grouping_close(&grouping);
    return sizes;
}

void delay_sample_close(struct delay_sample *sample)
{
    free(sample->values);
    free(sample->by_request);
    intern_free(&sample->measured_sets);
    array_free(&sample->measured_delays);
}

json_t *delay_sample_by(struct delay_sample *sample, enum group_by by)
{
    struct grouping grouping;
    grouping_open(&grouping, sample, by);
    measure_groups(sample, &grouping, NULL);

    json_t *groups = figures_of_groups(sample, &grouping);
    grouping_close(&grouping);
    return groups;
}
