#include "sim/prediction/prediction.h"

#include "base/util/memory.h"
#include "base/util/sort.h"
#include "sim/prediction/basis.h"
#include "sim/prediction/bounded_run.h"
#include "sim/prediction/later_arrivals.h"
#include "sim/prediction/past_errors.h"

// Of a longer history, only so much is used.
#define MAX_HISTORY_SPAN (90 * DAY)

enum {
    // In the units of bounded_run.h.
    WORK_OF_FLOORS = 300000,
    WORK_OF_REPLICATIONS = 900000,
    WORK_OF_PAST_MOMENTS = 900000,
    WORK_OF_BOTH = 1400000,

    MAX_COMPARISONS = 6000000, // of a waiting job with a past case
};

// The waiting jobs that can start, and what the simulations say of them.
struct queue_starts {
    ARRAY(uint32_t) jobs;  // of the snapshot
    ARRAY(int64_t) floors; // by job here: its start if no other job took any time

    size_t replications;
    int64_t work;    // that they took
    int64_t *starts; // by replication, and then by job here
};

// With run times of next to nothing, only reservations, holds, begin times and closed nodes keep a
// job waiting. It can start no sooner than it does then, whatever the past errors were.
static void find_floors(struct queue_starts *queue, struct queue_state *state)
{
    ARRAY(uint32_t) waiting = {0};
    for (uint32_t index = 0; index < state->jobs.count; index++) {
        state->workload.jobs.items[index].runtime = 1;
        if (state->jobs.items[index].is_waiting)
            array_push(&waiting, index);
    }

    struct bounded_run run = {.jobs = waiting.items,
                              .job_count = waiting.count,
                              .starts = memory_zeroed(waiting.count, sizeof *run.starts)};
    bounded_run_play(&run, state, WORK_OF_FLOORS);

    for (size_t index = 0; index < waiting.count; index++) {
        if (run.starts[index] == NEVER)
            continue;

        // A floor of under a minute is only the time that passes take to get through the queue.
        bool has_floor = run.starts[index] >= MINUTE && run.starts[index] != UNREACHED;
        array_push(&queue->jobs, waiting.items[index]);
        array_push(&queue->floors, has_floor ? run.starts[index] : 0);
    }
    free(run.starts);
    array_free(&waiting);
}

static void replicate(struct queue_starts *queue, struct queue_state *state)
{
    size_t count = queue->jobs.count;
    queue->starts = memory_zeroed(count * PREDICTION_REPLICATIONS, sizeof *queue->starts);

    struct bounded_run run = {.jobs = queue->jobs.items, .job_count = count};
    while (queue->replications < PREDICTION_REPLICATIONS) {
        run.starts = queue->starts + queue->replications * count;
        bounded_run_replicate(&run, state, (uint32_t)queue->replications, WORK_OF_REPLICATIONS);
        queue->replications++;
        queue->work = run.work;

        int64_t work_of_next = run.work / (int64_t)queue->replications;
        if (run.work + work_of_next > WORK_OF_REPLICATIONS)
            return;
    }
}

static struct likely_start simulated_start(const struct queue_starts *queue, size_t index)
{
    int64_t starts[PREDICTION_REPLICATIONS];
    size_t count = queue->replications;
    for (size_t replication = 0; replication < count; replication++)
        starts[replication] = queue->starts[replication * queue->jobs.count + index];
    sort_i64(starts, count);

    // Of n values, the k-th least is on average above k / (n + 1) of all that may come.
    size_t rank = (size_t)fmax(PREDICTION_TAIL * (double)(count + 1), 1);
    return (struct likely_start){
        .early = starts[rank - 1], .median = starts[count / 2], .late = starts[count - rank]};
}

static struct likely_start moved_by(struct likely_start start, int64_t time)
{
    start.early += time;
    start.median += time;
    start.late += time;
    return start;
}

static void widen(struct likely_start *wait)
{
    wait->early /= PREDICTION_WIDENING;
    wait->late = min_i64(wait->late, DURATION_MAX) * PREDICTION_WIDENING;
}

static void set_starts(struct prediction *prediction, const struct queue_starts *queue,
                       const struct queue_state *state, const struct past_errors *errors)
{
    struct situation *situations = situations_of(state, queue->jobs.items, queue->jobs.count);
    int64_t lateness = bounded_run_lateness(state);
    for (size_t index = 0; index < queue->jobs.count; index++) {
        struct likely_start start = simulated_start(queue, index);
        if (start.late >= UNREACHED) {
            prediction->unreached++;
            continue;
        }

        // Only the wait beyond the floor is in doubt.
        int64_t floor = min_i64(queue->floors.items[index], start.early);
        struct likely_start wait = moved_by(start, -floor);
        wait.early = max_i64(wait.early - lateness, 0);
        wait.is_corrected = past_errors_correct(errors, situations[index], &wait);
        if (!wait.is_corrected) {
            widen(&wait);
            prediction->uncorrected++;
        }
        prediction->predicted++;
        prediction->starts[queue->jobs.items[index]] = moved_by(wait, floor);
    }
    free(situations);
}

static void predict_waiting_jobs(struct prediction *prediction, struct queue_state *state,
                                 const struct sim_config *snapshot)
{
    struct queue_starts queue = {0};
    find_floors(&queue, state);
    if (queue.jobs.count > 0) {
        replicate(&queue, state);
        prediction->replications = queue.replications;

        int64_t work_left = WORK_OF_BOTH - min_i64(queue.work, WORK_OF_REPLICATIONS);
        int64_t max_work = min_i64(work_left, WORK_OF_PAST_MOMENTS);
        struct past_errors errors =
            past_errors_collect(state->past, snapshot, state->moment, max_work);
        past_errors_keep(&errors, MAX_COMPARISONS / queue.jobs.count);
        prediction->past_moments = errors.moments;
        prediction->simulates_past = errors.is_simulated;

        set_starts(prediction, &queue, state, &errors);
        past_errors_free(&errors);
    }

    free(queue.starts);
    array_free(&queue.floors);
    array_free(&queue.jobs);
}

static void predict_from_past(struct prediction *prediction, const struct past *past,
                              const struct sim_config *snapshot, int64_t now)
{
    size_t count = snapshot->workload->jobs.count;
    prediction->starts = memory_zeroed(count, sizeof *prediction->starts);
    for (size_t job = 0; job < count; job++)
        prediction->starts[job] = NO_LIKELY_START;

    struct queue_state state;
    queue_state_of_snapshot(&state, past, snapshot, now);
    predict_waiting_jobs(prediction, &state, snapshot);
    prediction->has_later_arrivals = later_arrivals_are_known(&state);
    queue_state_free(&state);
}

static void predict_from_history(struct prediction *prediction,
                                 const struct prediction_input *input)
{
    int64_t now = input->snapshot->workload->epoch - input->history->epoch;
    int64_t span = input->since > 0 ? min_i64(input->since, MAX_HISTORY_SPAN) : MAX_HISTORY_SPAN;
    struct past past = past_create(input->history, now - 1, span);
    prediction->history_jobs = past_all_jobs(&past, JOB_EVENT_END, now).count;
    prediction->history_span = past.to - past.from;
    prediction->history_age = now - past.to;

    if (prediction->history_jobs >= PREDICTION_MIN_JOBS)
        predict_from_past(prediction, &past, input->snapshot, now);
    past_free(&past);
}

struct prediction prediction_make(const struct prediction_input *input)
{
    struct prediction prediction = {0};
    if (input->history && input->history->jobs.count > 0)
        predict_from_history(&prediction, input);
    basis_write(&prediction.basis, &prediction, input->is_kubernetes);
    return prediction;
}

void prediction_free(struct prediction *prediction)
{
    free(prediction->starts);
    prediction->starts = NULL;
}
