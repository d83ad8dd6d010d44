#include "sim/explain/wait_timeline.h"

static bool is_blocking_cause(uint8_t cause)
{
    static const bool LEAVES_NODES_ASIDE[CAUSES] = {
        [CAUSE_QUEUE] = true,   [CAUSE_HEAD] = true,        [CAUSE_LIMIT] = true,
        [CAUSE_LICENCE] = true, [CAUSE_RESERVATION] = true, [CAUSE_DEPENDENCY] = true,
        [CAUSE_BOOT] = true,
    };
    return !LEAVES_NODES_ASIDE[cause];
}

void wait_timeline_end(struct wait_timeline *timeline, int64_t now)
{
    if (!timeline->is_open)
        return;
    timeline->is_open = false;

    struct wait_interval *interval = &array_last(&timeline->intervals);
    interval->to = now;
    int64_t length = now - interval->from;
    timeline->time_by_cause[interval->cause] += length;
    if (is_blocking_cause(interval->cause))
        timeline->blocked_time += length;

    for (size_t index = 0; index < timeline->rival_jobs.count; index++) {
        size_t rival = timeline->rival_jobs.items[index];
        while (timeline->time_as_rival.count <= rival)
            array_push(&timeline->time_as_rival, 0);
        timeline->time_as_rival.items[rival] += length;
    }

    timeline->current.length = length;
    if (length > timeline->longest[interval->cause].length)
        timeline->longest[interval->cause] = timeline->current;
}

static void note_obstacle(struct wait_timeline *timeline, const struct engine *engine,
                          const struct wait_status *status)
{
    struct error words;
    if (engine_wait_obstacle(engine, timeline->job, &words))
        timeline->current.obstacle = intern_text(&timeline->obstacles, words.text);

    timeline->rivals.count = 0;
    if (status->cause == CAUSE_LIMIT || status->cause == CAUSE_LICENCE)
        query_job_rivals(engine_scheduler(engine), status->ticket, &timeline->rivals);

    timeline->rival_jobs.count = 0;
    for (size_t index = 0; index < timeline->rivals.count; index++)
        array_push(&timeline->rival_jobs,
                   engine_job_of_ticket(engine, timeline->rivals.items[index]));
}

static void after_instant(struct observer *observer, const struct engine *engine)
{
    struct wait_timeline *timeline = (struct wait_timeline *)observer;
    int64_t now = engine_now(engine);
    wait_timeline_end(timeline, now);

    struct wait_status standing = engine_wait_status(engine, timeline->job);
    if (!standing.is_waiting)
        return;

    struct scheduler *scheduler = engine_scheduler(engine);
    if (standing.cause == CAUSE_DOWN && timeline->passes_over_down_nodes)
        standing.cause = (uint8_t)query_cause_on_up_nodes(scheduler, standing.shape);

    struct wait_interval interval = {
        .from = now,
        .to = now,
        .blocked_before = timeline->blocked_time,
        .cause = standing.cause,
        .first_job = standing.first_job,
    };
    array_push(&timeline->intervals, interval);
    timeline->is_open = true;

    timeline->current = (struct wait_example){
        .time = now,
        .supply = query_supply(scheduler, standing.shape),
        .vacancy = query_vacancy(scheduler, standing.shape),
    };
    note_obstacle(timeline, engine, &standing);
}

static void after_run(struct observer *observer, const struct engine *engine)
{
    wait_timeline_end((struct wait_timeline *)observer, engine_now(engine));
}

struct wait_timeline wait_timeline_init(size_t job)
{
    return (struct wait_timeline){
        .observer = {.after_instant = after_instant, .after_run = after_run},
        .job = job,
    };
}

void wait_timeline_free(struct wait_timeline *timeline)
{
    array_free(&timeline->intervals);
    array_free(&timeline->rivals);
    array_free(&timeline->rival_jobs);
    array_free(&timeline->time_as_rival);
    intern_free(&timeline->obstacles);
}

bool wait_timeline_has_cause(const struct wait_timeline *timeline, enum cause cause)
{
    return timeline->time_by_cause[cause] > 0;
}

// The last interval that begins by this time, or else the first. There must be one.
static const struct wait_interval *interval_at(const struct wait_timeline *timeline, int64_t time)
{
    size_t low = 0;
    size_t high = timeline->intervals.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (timeline->intervals.items[middle].from <= time)
            low = middle;
        else
            high = middle;
    }
    return &timeline->intervals.items[low];
}

static int64_t blocked_time_before(const struct wait_timeline *timeline, int64_t time)
{
    const struct wait_interval *interval = interval_at(timeline, time);
    if (!is_blocking_cause(interval->cause))
        return interval->blocked_before;

    int64_t within = min_i64(time, interval->to) - interval->from;
    return interval->blocked_before + max_i64(within, 0);
}

int64_t wait_timeline_blocked_time(const struct wait_timeline *timeline, int64_t from, int64_t to)
{
    if (timeline->intervals.count == 0)
        return 0;
    return blocked_time_before(timeline, to) - blocked_time_before(timeline, from);
}
