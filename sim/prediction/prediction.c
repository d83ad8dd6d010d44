#include "sim/prediction/prediction.h"

#include "base/util/format.h"
#include "base/util/memory.h"
#include "sim/prediction/bounded_run.h"
#include "sim/prediction/later_arrivals.h"
#include "sim/prediction/past_errors.h"

// A history with less than this gives no prediction.
enum { MIN_HISTORY_JOBS = 20 };

// Of a longer history, only so much is used.
#define MAX_HISTORY_SPAN (90 * DAY)

enum {
    MAX_REPLICATIONS_OF_QUEUE = 20,
    MIN_REPLICATIONS_OF_QUEUE = 3, // none may take more than this part of their work

    // In the units of bounded_run.h.
    WORK_OF_REPLICATIONS = 300000,
    WORK_OF_PAST_MOMENTS = 300000,

    MAX_COMPARISONS = 8000000, // of a waiting job with a past case
};

// The waiting jobs that can start, and what the simulations say of them.
struct queue_starts {
    ARRAY(uint32_t) jobs;  // of the snapshot
    ARRAY(int64_t) floors; // by job here: its start if no other job took any time

    size_t replications;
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
    bounded_run_play(&run, state, WORK_OF_REPLICATIONS / MIN_REPLICATIONS_OF_QUEUE);

    for (size_t index = 0; index < waiting.count; index++) {
        if (run.starts[index] == NEVER)
            continue;
        array_push(&queue->jobs, waiting.items[index]);
        array_push(&queue->floors, run.starts[index] == UNREACHED ? 0 : run.starts[index]);
    }
    free(run.starts);
    array_free(&waiting);
}

static void replicate(struct queue_starts *queue, struct queue_state *state)
{
    size_t count = queue->jobs.count;
    queue->starts = memory_zeroed(count * MAX_REPLICATIONS_OF_QUEUE, sizeof *queue->starts);

    struct bounded_run run = {.jobs = queue->jobs.items, .job_count = count};
    while (queue->replications < MAX_REPLICATIONS_OF_QUEUE) {
        if (queue->replications >= MIN_REPLICATIONS_OF_QUEUE && run.work >= WORK_OF_REPLICATIONS)
            return;

        run.starts = queue->starts + queue->replications * count;
        bounded_run_replicate(&run, state, (uint32_t)queue->replications,
                              WORK_OF_REPLICATIONS / MIN_REPLICATIONS_OF_QUEUE);
        queue->replications++;
    }
}

static int compare_times(const void *first, const void *second)
{
    return compare_i64(*(const int64_t *)first, *(const int64_t *)second);
}

static struct likely_start simulated_start(const struct queue_starts *queue, size_t index)
{
    int64_t starts[MAX_REPLICATIONS_OF_QUEUE];
    size_t count = queue->replications;
    for (size_t replication = 0; replication < count; replication++)
        starts[replication] = queue->starts[replication * queue->jobs.count + index];
    qsort(starts, count, sizeof *starts, compare_times);

    // Of n values, the k-th least is on average above k / (n + 1) of all that may come.
    size_t rank = (size_t)fmax(PREDICTION_TAIL * (double)(count + 1), 1);
    return (struct likely_start){
        .early = starts[rank - 1], .median = starts[count / 2], .late = starts[count - rank]};
}

// Past errors move the median, but only ever widen the range. False if there were too few.
static bool correct(struct likely_start *start, int64_t floor, struct situation situation,
                    const struct past_errors *errors)
{
    floor = min_i64(floor, start->early);
    situation.features[FEATURE_SIMULATED_WAIT] = log_of_time(start->median - floor);

    struct likely_start wait;
    if (!past_errors_correct(errors, &situation, &wait))
        return false;

    start->early = min_i64(start->early, floor + wait.early);
    start->median = floor + wait.median;
    start->late = max_i64(start->late, floor + wait.late);
    return true;
}

static void set_starts(struct prediction *prediction, const struct queue_starts *queue,
                       const struct queue_state *state, const struct past_errors *errors)
{
    struct situation *situations = situations_of(state, queue->jobs.items, queue->jobs.count);
    for (size_t index = 0; index < queue->jobs.count; index++) {
        struct likely_start start = simulated_start(queue, index);
        if (start.late >= UNREACHED) {
            prediction->unreached++;
            continue;
        }

        if (!correct(&start, queue->floors.items[index], situations[index], errors))
            prediction->uncorrected++;
        prediction->starts[queue->jobs.items[index]] = start;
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

        struct past_errors errors =
            past_errors_collect(state->past, snapshot, state->moment, WORK_OF_PAST_MOMENTS);
        past_errors_keep(&errors, MAX_COMPARISONS / queue.jobs.count);
        prediction->past_moments = errors.moments;

        set_starts(prediction, &queue, state, &errors);
        past_errors_free(&errors);
    }

    free(queue.starts);
    array_free(&queue.floors);
    array_free(&queue.jobs);
}

static void describe_corrections(struct prediction *prediction, size_t predicted)
{
    struct error *basis = &prediction->basis;
    if (prediction->uncorrected == predicted) {
        error_append(basis, " The history has too few like waits to check them against, so real "
                            "starts may well fall outside the ranges.");
        return;
    }

    error_append(basis,
                 " They are corrected by how the real waits differed at %s, so that about %d%% of "
                 "starts fall within their ranges.",
                 human_count((double)prediction->past_moments, "past moment").text,
                 PREDICTION_COVERAGE);
    if (prediction->uncorrected > 0)
        error_append(basis,
                     " For %s the history has too few like waits, so the range may be too narrow.",
                     human_count((double)prediction->uncorrected, "job").text);
}

static void describe_basis(struct prediction *prediction, const struct queue_state *state)
{
    struct error *basis = &prediction->basis;
    if (prediction->replications == 0) {
        error_write(basis, false, "No waiting job can start, so there are no likely starts.");
        return;
    }

    error_write(
        basis, false,
        "Likely starts come from %s, with run times and later arrivals drawn from %s over %s.",
        human_count((double)prediction->replications, "simulation").text,
        human_count((double)prediction->history_jobs, "past job").text,
        human_duration(in_seconds(prediction->history_span)).text);

    size_t predicted = 0;
    for (size_t job = 0; job < state->jobs.count; job++)
        predicted += prediction->starts[job].median != NEVER;
    if (predicted > 0)
        describe_corrections(prediction, predicted);

    if (!later_arrivals_are_known(state))
        error_append(basis, " The history lacks a whole day, so no later arrivals are drawn.");
    if (prediction->replications < MAX_REPLICATIONS_OF_QUEUE)
        error_append(basis, " The queue is long, so there are fewer simulations than the usual %d.",
                     MAX_REPLICATIONS_OF_QUEUE);
    if (prediction->unreached > 0)
        error_append(basis, " There is no likely start for %s that some simulations did not reach.",
                     human_count((double)prediction->unreached, "job").text);
}

static void predict_from(struct prediction *prediction, const struct past *past,
                         const struct sim_config *snapshot, int64_t now)
{
    size_t count = snapshot->workload->jobs.count;
    prediction->starts = memory_zeroed(count, sizeof *prediction->starts);
    for (size_t job = 0; job < count; job++)
        prediction->starts[job] = NO_LIKELY_START;

    struct queue_state state;
    queue_state_of_snapshot(&state, past, snapshot, now);
    predict_waiting_jobs(prediction, &state, snapshot);
    describe_basis(prediction, &state);
    queue_state_free(&state);
}

struct prediction prediction_make(const struct prediction_input *input)
{
    struct prediction prediction = {0};
    if (!input->history || input->history->jobs.count == 0) {
        error_write(&prediction.basis, false,
                    "There are no likely starts, because the folder has no history of jobs. "
                    "`headroom capture` saves one.");
        return prediction;
    }

    int64_t now = input->snapshot->workload->epoch - input->history->epoch;
    int64_t span = input->since > 0 ? min_i64(input->since, MAX_HISTORY_SPAN) : MAX_HISTORY_SPAN;
    struct past past = past_create(input->history, now - 1, span);
    prediction.history_jobs = past_all_jobs(&past, JOB_EVENT_END, now).count;
    prediction.history_span = past.to - past.from;

    if (prediction.history_jobs >= MIN_HISTORY_JOBS)
        predict_from(&prediction, &past, input->snapshot, now);
    else
        error_write(&prediction.basis, false,
                    "There are no likely starts, because the history has only %s that ended before "
                    "the snapshot, and %d are needed. `headroom capture --since` sets its length.",
                    human_count((double)prediction.history_jobs, "job").text, MIN_HISTORY_JOBS);
    past_free(&past);
    return prediction;
}

void prediction_free(struct prediction *prediction)
{
    free(prediction->starts);
    prediction->starts = NULL;
}
