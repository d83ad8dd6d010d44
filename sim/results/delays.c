// For each grouping and each measure in turn, the jobs' values are written into one array, with the
// values of each group side by side, and the statistics are selected from there.
//
// Many groups hold just the same jobs, such as a stream and its partition. So the statistics are
// kept by the set of jobs that they are of, and each set is measured once.
#include "sim/results/delays.h"

#include <math.h>
#include <string.h>

#include "base/metrics/stats.h"
#include "base/util/memory.h"
#include "sim/engine/sizes.h"
#include "sim/results/job_groups.h"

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

// Stands for a set of jobs. Two sets count as the same if both members are.
struct job_set {
    uint64_t count;
    uint64_t hash; // the sum of the hashes of their numbers
};

struct delays {
    struct stats of[MEASURES];
};

// The jobs whose delays are measured.
struct delay_sample {
    const struct replication *run;
    size_t first;   // the first job after the warm-up
    double *values; // scratch space for one value of each job

    struct job_set all;
    struct job_set *by_request;
    struct delays overall;

    struct intern measured_sets;          // of struct job_set
    ARRAY(struct delays) measured_delays; // by those sets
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

// Returns the job of each place. The caller frees the list.
static uint32_t *jobs_by_place(const struct delay_sample *sample, const struct grouping *grouping)
{
    uint32_t *jobs = memory_resize(NULL, grouping->bounds[grouping->count], sizeof *jobs);
    size_t *next_places = memory_resize(NULL, grouping->count, sizeof *next_places);
    memcpy(next_places, grouping->bounds, grouping->count * sizeof *next_places);

    size_t end = sample->run->schedule.submitted;
    bool measures_all = sample->all.count == end - sample->first;
    for (size_t index = sample->first; index < end; index++) {
        uint32_t group = job_groups_find(&grouping->groups, index);
        bool has_place = group != NO_INDEX && next_places[group] < grouping->bounds[group + 1];
        if (has_place && (measures_all || is_measured(sample, index))) {
            jobs[next_places[group]] = (uint32_t)index;
            next_places[group]++;
        }
    }
    free(next_places);
    return jobs;
}

// Measures the groups that have places. Unless `all` is NULL, it gets their delays together.
static void measure_groups(struct delay_sample *sample, const struct grouping *grouping,
                           struct delays *all)
{
    size_t place_count = grouping->bounds[grouping->count];
    if (place_count == 0)
        return;

    uint32_t *jobs = jobs_by_place(sample, grouping);
    struct delays *delays = memory_zeroed(grouping->count, sizeof *delays);
    struct stats *stats = memory_zeroed(grouping->count, sizeof *stats);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        for (size_t place = 0; place < place_count; place++)
            sample->values[place] = measure_job(sample, jobs[place], measure);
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
    free(jobs);
}

void delays_put_stats(json_t *object, const char *name, struct stats stats)
{
    json_t *numbers = json_put(object, name, json_object());
    json_put_number(numbers, "mean", stats.mean);
    json_put_number(numbers, "p50", stats.p50);
    json_put_number(numbers, "p95", stats.p95);
    json_put_number(numbers, "p99", stats.p99);
    json_put_number(numbers, "max", stats.max);
}

static void put_delays(json_t *object, const struct delays *delays)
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
            put_delays(figures, delays);
    }
    return groups;
}

// Returns the figures by size. Each job has a size, so the same passes over the jobs give the
// sample's `overall`. This comes before any other grouping.
static json_t *measure_overall_and_by_size(struct delay_sample *sample)
{
    struct grouping grouping;
    grouping_open(&grouping, sample, BY_SIZE);
    measure_groups(sample, &grouping, &sample->overall);
    keep_delays(sample, sample->all, sample->overall);

    json_t *sizes = figures_of_groups(sample, &grouping);
    grouping_close(&grouping);
    return sizes;
}

static json_t *measure_by(struct delay_sample *sample, enum group_by by)
{
    struct grouping grouping;
    grouping_open(&grouping, sample, by);
    measure_groups(sample, &grouping, NULL);

    json_t *groups = figures_of_groups(sample, &grouping);
    grouping_close(&grouping);
    return groups;
}

// A grouping in which no request has a group is left out.
static void add_grouping(json_t *figures, const char *key, struct delay_sample *sample,
                         enum group_by by)
{
    json_t *groups = measure_by(sample, by);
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
        users = measure_by(sample, BY_USER);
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
        if (!is_measured(sample, index))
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
    struct delay_sample sample = {
        .run = run,
        .first = first,
        .values = memory_resize(NULL, run->schedule.submitted - first, sizeof(double)),
    };
    find_sets_by_request(&sample);

    json_t *sizes = measure_overall_and_by_size(&sample);
    put_delays(figures, &sample.overall);
    add_eligible_wait(figures, &sample);

    json_put(figures, "streams", measure_by(&sample, BY_STREAM));
    add_users(figures, &sample, by_gpus);
    json_object_update_new(figures, measure_by(&sample, BY_RESOURCE));
    add_grouping(figures, "gpu_models", &sample, BY_GPU_MODEL);
    add_grouping(figures, "partitions", &sample, BY_PARTITION);
    add_grouping(figures, "accounts", &sample, BY_ACCOUNT);
    if (workload->has_recorded_waits)
        add_recorded(figures, &sample);
    json_put(figures, "size_unit", json_string(by_gpus ? "gpu" : "cpu"));
    json_put(figures, "sizes", sizes);

    free(sample.values);
    free(sample.by_request);
    intern_free(&sample.measured_sets);
    array_free(&sample.measured_delays);
    return sample.all.count;
}
