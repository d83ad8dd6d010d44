#include "sim/results/recorded_agreement.h"

#include <math.h>

#include "base/util/memory.h"
#include "sim/results/delays.h"
#include "sim/results/job_groups.h"

// In seconds. A real scheduler takes about so long to notice a job, whatever its policy.
#define NEGLIGIBLE_WAIT 60.0

#define GOOD_DEVIATION 0.25
#define FAIR_FACTOR 2.0

// A trace that is shorter than this is compared day by day.
#define MIN_TIME_FOR_WEEKS (28 * DAY)

// A last week or day with under this share of the usual jobs is joined to the one before it.
#define MIN_SHARE_OF_LAST_STEP 0.1

enum agreement { AGREEMENT_GOOD, AGREEMENT_FAIR, AGREEMENT_POOR };

static const char *const AGREEMENT_NAMES[] = {"good", "fair", "poor"};

// The jobs that are compared: those with a recorded wait that count in the replay's delays.
struct sample {
    const struct replication *replay;
    const int64_t *room_times;
    uint32_t *jobs;
    size_t count;
};

static struct sample sample_of(const struct replication *replay, struct recorded_room room)
{
    struct sample sample = {
        .replay = replay,
        .room_times = room.times,
        .jobs = memory_resize(NULL, replay->schedule.submitted, sizeof *sample.jobs),
    };
    for (uint32_t index = 0; index < replay->schedule.submitted; index++) {
        const struct job *job = &replay->workload.jobs.items[index];
        bool is_counted = job->submit >= replay->config.warmup && delays_is_measured(replay, index);
        if (is_counted && job->recorded_wait != NEVER) {
            sample.jobs[sample.count] = index;
            sample.count++;
        }
    }
    return sample;
}

static const struct job *job_at(const struct sample *sample, size_t place)
{
    return &sample->replay->workload.jobs.items[sample->jobs[place]];
}

static enum agreement agreement_on(const json_t *group, const char *statistic)
{
    double recorded = json_number_at(json_object_get(group, "wait"), statistic);
    double replayed = json_number_at(json_object_get(group, "replayed_wait"), statistic);
    if (fabs(replayed - recorded) <= fmax(GOOD_DEVIATION * recorded, NEGLIGIBLE_WAIT))
        return AGREEMENT_GOOD;
    if (replayed <= FAIR_FACTOR * recorded && recorded <= FAIR_FACTOR * replayed)
        return AGREEMENT_FAIR;
    return AGREEMENT_POOR;
}

// Adds `agreement` and `fit_share` to a group that has its `wait` and `replayed_wait`.
static void judge(json_t *group, const struct sample *sample)
{
    enum agreement on_mean = agreement_on(group, "mean");
    enum agreement on_p95 = agreement_on(group, "p95");
    json_put(group, "agreement", json_string(AGREEMENT_NAMES[on_mean > on_p95 ? on_mean : on_p95]));

    double waited = 0;
    double had_room = 0;
    for (size_t place = 0; place < sample->count; place++) {
        waited += (double)job_at(sample, place)->recorded_wait;
        had_room += (double)sample->room_times[sample->jobs[place]];
    }
    json_put_number(group, "fit_share", ratio(had_room, waited));
}

static json_t *figures_of_group(const struct sample *sample)
{
    json_t *group = json_object();
    json_put_number(group, "jobs", (double)sample->count);

    double *waits = memory_resize(NULL, sample->count, sizeof *waits);
    for (size_t place = 0; place < sample->count; place++)
        waits[place] = in_seconds(job_at(sample, place)->recorded_wait);
    delays_put_stats(group, "wait", stats_of(waits, sample->count));

    for (size_t place = 0; place < sample->count; place++)
        waits[place] = in_seconds(delays_wait(sample->replay, sample->jobs[place]));
    delays_put_stats(group, "replayed_wait", stats_of(waits, sample->count));
    free(waits);

    judge(group, sample);
    return group;
}

// Returns a new object with the figures of each group that has jobs; or with none, if there is only
// one group, since that would repeat the whole.
static json_t *figures_by(const struct sample *all, enum group_by by)
{
    struct job_groups groups;
    job_groups_open(&groups, all->replay, by);
    size_t group_count = intern_count(groups.names);

    typedef ARRAY(uint32_t) job_numbers;
    job_numbers *members = memory_zeroed(group_count, sizeof *members);
    for (size_t place = 0; group_count > 1 && place < all->count; place++) {
        uint32_t group = job_groups_find(&groups, all->jobs[place]);
        if (group != NO_INDEX)
            array_push(&members[group], all->jobs[place]);
    }

    json_t *figures = json_object();
    for (size_t group = 0; group < group_count; group++) {
        struct sample sample = *all;
        sample.jobs = members[group].items;
        sample.count = members[group].count;
        if (sample.count > 0)
            json_put(figures, intern_at(groups.names, group), figures_of_group(&sample));
        array_free(&members[group]);
    }

    free(members);
    job_groups_close(&groups);
    return figures;
}

// Returns the mean waits of the jobs from `*place` on that arrived before `to`, and moves past
// them.
static json_t *figures_of_step(const struct sample *sample, size_t *place, int64_t from, int64_t to)
{
    double jobs = 0;
    double recorded = 0;
    double replayed = 0;
    for (; *place < sample->count && job_at(sample, *place)->submit < to; (*place)++) {
        jobs++;
        recorded += (double)job_at(sample, *place)->recorded_wait;
        replayed += (double)delays_wait(sample->replay, sample->jobs[*place]);
    }

    json_t *step = json_object();
    json_put_number(step, "from", in_seconds(from));
    json_put_number(step, "jobs", jobs);
    json_put_number(step, "wait", round(recorded / jobs / SECOND));
    json_put_number(step, "replayed_wait", round(replayed / jobs / SECOND));
    return step;
}

// The mean wait of the few jobs that arrive just after the last whole step would be mostly chance.
static int64_t start_of_last_step(const struct sample *sample, int64_t length)
{
    int64_t start = job_at(sample, sample->count - 1)->submit / length * length;
    int64_t step_count = 1 + start / length - job_at(sample, 0)->submit / length;

    size_t jobs = 0;
    while (jobs < sample->count && job_at(sample, sample->count - 1 - jobs)->submit >= start)
        jobs++;

    double usual_jobs = (double)sample->count / (double)step_count;
    return (double)jobs < MIN_SHARE_OF_LAST_STEP * usual_jobs ? start - length : start;
}

static void add_steps(json_t *recorded, const struct sample *sample)
{
    int64_t last_submit = job_at(sample, sample->count - 1)->submit;
    int64_t length = last_submit - job_at(sample, 0)->submit < MIN_TIME_FOR_WEEKS ? DAY : 7 * DAY;
    json_put_number(recorded, "step", in_seconds(length));

    int64_t last_from = start_of_last_step(sample, length);
    json_t *steps = json_put(recorded, "steps", json_array());
    for (size_t place = 0; place < sample->count;) {
        int64_t from = job_at(sample, place)->submit / length * length;
        int64_t to = from < last_from ? from + length : NEVER;
        json_array_append_new(steps, figures_of_step(sample, &place, from, to));
    }
}

// The site did run these jobs, so the scenario lacks something that it has.
static size_t count_rejected(const struct replication *replay)
{
    size_t count = 0;
    for (size_t job = 0; job < replay->schedule.submitted; job++)
        if (replay->schedule.states[job] == JOB_REJECTED &&
            replay->workload.jobs.items[job].recorded_wait != NEVER)
            count++;
    return count;
}

json_t *recorded_agreement_of(const struct replication *replay, const json_t *figures,
                              struct recorded_room room)
{
    struct sample sample = sample_of(replay, room);
    INVARIANT(sample.count > 0);

    json_t *recorded = json_deep_copy(json_object_get(figures, "recorded"));
    json_put(recorded, "replayed_wait", json_deep_copy(json_find(recorded, "simulated_wait")));
    judge(recorded, &sample);
    json_put(recorded, "room_is_by_node", json_boolean(room.is_by_node));
    json_put_number(recorded, "rejected_in_replay", (double)count_rejected(replay));

    json_object_update_new(recorded, figures_by(&sample, BY_RESOURCE));
    json_put(recorded, "partitions", figures_by(&sample, BY_PARTITION));

    json_put(recorded, "start", json_deep_copy(json_object_get(figures, "start")));
    add_steps(recorded, &sample);
    free(sample.jobs);
    return recorded;
}

static json_t *outline_by(const struct sample *no_jobs, enum group_by by)
{
    struct job_groups groups;
    job_groups_open(&groups, no_jobs->replay, by);

    json_t *figures = json_object();
    size_t count = intern_count(groups.names);
    for (size_t group = 0; count > 1 && group < count; group++)
        json_put(figures, intern_at(groups.names, group), figures_of_group(no_jobs));
    job_groups_close(&groups);
    return figures;
}

void recorded_agreement_outline(json_t *recorded, const struct replication *run)
{
    struct sample no_jobs = {.replay = run};
    json_object_update_new(recorded, figures_of_group(&no_jobs));
    json_put_number(recorded, "rejected_in_replay", 0);
    json_put(recorded, "site",
             json_pack("{si sO}", "jobs", 0, "wait", json_object_get(recorded, "wait")));
    json_object_update_new(recorded, outline_by(&no_jobs, BY_RESOURCE));
    json_put(recorded, "partitions", outline_by(&no_jobs, BY_PARTITION));
}

bool recorded_agreement_is_poor(const json_t *recorded)
{
    return strcmp(json_text(recorded, "agreement"), AGREEMENT_NAMES[AGREEMENT_POOR]) == 0;
}
