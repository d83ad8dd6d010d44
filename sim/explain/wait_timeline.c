#include "sim/explain/wait_timeline.h"

static bool is_blocking_cause(uint8_t cause)
{
    return cause != CAUSE_QUEUE && cause != CAUSE_HEAD;
}

static void end_interval(struct wait_timeline *timeline, int64_t now)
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

    timeline->current.length = length;
    if (length > timeline->longest[interval->cause].length)
        timeline->longest[interval->cause] = timeline->current;
}

static void after_instant(struct observer *observer, const struct engine *engine)
{
    struct wait_timeline *timeline = (struct wait_timeline *)observer;
    int64_t now = engine_now(engine);
    end_interval(timeline, now);

    struct wait_status standing = engine_wait_status(engine, timeline->job);
    if (!standing.is_waiting)
        return;

    struct wait_interval interval = {
        .from = now,
        .to = now,
        .blocked_before = timeline->blocked_time,
        .cause = standing.cause,
        .first_job = standing.first_job,
    };
    array_push(&timeline->intervals, interval);
    timeline->is_open = true;

    struct scheduler *scheduler = engine_scheduler(engine);
    timeline->current = (struct wait_example){
        .time = now,
        .supply = query_supply(scheduler, standing.shape),
        .vacancy = query_vacancy(scheduler, standing.shape),
    };
}

static void after_run(struct observer *observer, const struct engine *engine)
{
    end_interval((struct wait_timeline *)observer, engine_now(engine));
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
