#include "sim/prediction/later_arrivals.h"

#include "sim/prediction/run_times.h"

#define WEEK (7 * DAY)

enum { MAX_LATER_ARRIVALS = 500 };

// A stretch of the history, whose start stands for the state's moment.
struct stretch {
    int64_t from;
    int64_t to;
};

// Moves a time that is whole days before the moment to the same time of day by the site's clocks.
static int64_t at_same_local_time(const struct workload *history, int64_t time, int64_t moment)
{
    int64_t offset_then = time_zone_offset(history->zone, history->epoch + time);
    int64_t offset_now = time_zone_offset(history->zone, history->epoch + moment);
    return time + offset_now - offset_then;
}

// The stretch is empty if the history has no such period.
static struct stretch earlier_period(const struct queue_state *state, int64_t period, size_t turn)
{
    // A history that was saved some time before the snapshot lacks the latest periods.
    const struct past *past = state->past;
    int64_t missing = max_i64(state->moment - past->to, 0);
    int64_t fewest_back = 1 + (missing + period / 2) / period;
    int64_t choices = (state->moment - past->from) / period - fewest_back + 1;
    if (choices <= 0)
        return (struct stretch){0};

    int64_t back = fewest_back + (int64_t)turn % choices;
    int64_t from = at_same_local_time(past->workload, state->moment - back * period, state->moment);
    return (struct stretch){.from = from, .to = min_i64(from + period, state->moment - 1)};
}

// The job keeps its run time, or the time at which it was cancelled, if that is known.
static void add_arrival(struct queue_state *state, const struct past_job *job, int64_t submit,
                        gsl_rng *rng)
{
    bool has_ended = job->end <= state->moment;
    if (has_ended && job->start != NEVER) {
        queue_state_add_arrival(state, job, submit, job->end - job->start, NEVER);
        return;
    }

    int64_t elapsed = max_i64(state->moment - job->start, 0);
    int64_t left = run_time_draw(state->past, state->moment, &job->traits, elapsed, rng);
    int64_t cancel = has_ended ? submit + (job->end - job->submit) : NEVER;
    queue_state_add_arrival(state, job, submit, elapsed + left, cancel);
}

bool later_arrivals_are_known(const struct queue_state *state)
{
    struct stretch stretch = earlier_period(state, DAY, 0);
    return stretch.from != stretch.to;
}

void later_arrivals_draw(struct queue_state *state, size_t turn, gsl_rng *rng)
{
    struct stretch stretch = earlier_period(state, WEEK, turn);
    if (stretch.from == stretch.to)
        stretch = earlier_period(state, DAY, turn);

    const struct past *past = state->past;
    size_t first = past_submitted_by(past, stretch.from);
    size_t end = past_submitted_by(past, stretch.to);

    state->workload.jobs.count = state->jobs.count;
    for (size_t index = first; index < end && index < first + MAX_LATER_ARRIVALS; index++) {
        const struct past_job *job = &past->jobs.items[index];
        add_arrival(state, job, job->submit - stretch.from, rng);
    }
}
