#include "sim/when/request_trials.h"

#include "base/util/memory.h"
#include "scheduler/query_depth.h"
#include "workloads/model/request_terms.h"

enum {
    MAX_WAYS = 24,

    // A trial begins once its job is within so many places of what a pass looks at. That is checked
    // after so many instants, in which only a few jobs start, or else after CHECK_INTERVAL.
    DEPTH_MARGIN = 50,
    INSTANTS_PER_CHECK = 32,

    // A shorter limit is not worth it unless it saves one part in so many of the wait.
    MIN_SAVING_DIVISOR = 10,
};

// Slurm's default PriorityCalcPeriod, which is how often the order can change while no job starts.
#define CHECK_INTERVAL (5 * MINUTE)

// No other way is worth it unless it saves this much.
#define MIN_SAVING MINUTE

struct trial_call {
    struct request_trials *trials;
    const struct way_trial *trial;
};

static struct way_trial *asked_trial(const struct request_trials *trials)
{
    return &trials->trials.items[0];
}

// The next three run in a copy of the process.

static void find_first_wait(void *context, void *answer)
{
    const struct request_trials *trials = context;
    new_job_first_wait(trials->job, trials->ways.items[0].options, answer);
}

static void search_limits(const struct request_trials *trials, const struct way *way,
                          struct shorter_limits *limits)
{
    int64_t deadline = trials->deadline;
    int64_t asked_start = asked_trial(trials)->answer.start;
    if (asked_start != NEVER)
        deadline = min_i64(deadline, asked_start - asked_start / MIN_SAVING_DIVISOR);
    if (engine_now(trials->job->engine) < deadline)
        limit_search_run(trials->job, way, deadline, limits);
}

static void play_trial(void *context, void *bytes)
{
    const struct trial_call *call = context;
    struct new_job *job = call->trials->job;
    struct way_answer *answer = bytes;
    answer->start = NEVER;
    if (call->trial->searches_limits) {
        search_limits(call->trials, call->trial->way, &answer->limits);
        return;
    }

    answer->start = new_job_play(job, call->trial->way->options, call->trials->deadline).start;
    if (answer->start == NEVER && job->run->schedule.submitted > job->index)
        job_wait_describe_endless(&answer->why_never, job->run, job->engine, job->index,
                                  jobs_run_without_limit(job->run));
}

static void finish_trial(struct request_trials *trials, struct way_trial *trial)
{
    trial->state = TRIAL_IS_DONE;
    if (!process_copy_finish(&trial->copy, &trial->answer, trials->error)) {
        trials->has_failed = true;
    } else if (trial->answer.limits.has_failed) {
        trials->has_failed = true;
        *trials->error = trial->answer.limits.error;
    }
}

// Finishes trials until no more than so many run.
static void finish_trials_beyond(struct request_trials *trials, size_t max_running)
{
    size_t running = 0;
    for (size_t index = 0; index < trials->trials.count; index++) {
        struct way_trial *trial = &trials->trials.items[index];
        if (trial->state != TRIAL_RUNS)
            continue;

        running++;
        if (running > max_running)
            finish_trial(trials, trial);
    }
}

static void begin_trial(struct request_trials *trials, struct way_trial *trial)
{
    finish_trials_beyond(trials, trials->processes - 1);
    struct trial_call call = {.trials = trials, .trial = trial};
    trial->copy = process_copy_begin(play_trial, &call, sizeof trial->answer);
    trial->state = TRIAL_RUNS;
    if (trial != asked_trial(trials))
        return;

    // Its start tells the later trials when to stop.
    finish_trial(trials, trial);
    if (trial->answer.start != NEVER)
        trials->deadline = trial->answer.start - MIN_SAVING;
}

// A job that is held at first begins to age only later, and so is simulated from its submit.
static bool is_far_back(const struct request_trials *trials, const struct way *way)
{
    return !request_source_holds_job(request_source(&way->admitted.request)) &&
           query_is_beyond_depth(engine_scheduler(trials->job->engine), &way->admitted.submission,
                                 DEPTH_MARGIN);
}

static void begin_due_trials(struct request_trials *trials)
{
    for (size_t index = 0; index < trials->trials.count; index++) {
        struct way_trial *trial = &trials->trials.items[index];
        if (trial->state != TRIAL_IS_DUE)
            continue;

        trial->state = TRIAL_IS_DONE;
        if (index == 0 || engine_now(trials->job->engine) < trials->deadline)
            begin_trial(trials, trial);
    }
}

struct batch_answer {
    int64_t deadline;
    bool has_failed;
    struct error error;
    struct way_answer answers[]; // by trial
};

// This runs in a copy of the process. The trials that had begun before are not its children.
static void play_batch(void *context, void *bytes)
{
    struct request_trials *trials = context;
    struct batch_answer *batch = bytes;
    trials->error = &batch->error;
    for (size_t index = 0; index < trials->trials.count; index++) {
        if (trials->trials.items[index].state == TRIAL_RUNS)
            trials->trials.items[index].state = TRIAL_IS_DONE;
    }

    begin_due_trials(trials);
    finish_trials_beyond(trials, 0);

    batch->deadline = trials->deadline;
    batch->has_failed = trials->has_failed;
    for (size_t index = 0; index < trials->trials.count; index++)
        batch->answers[index] = trials->trials.items[index].answer;
}

static size_t batch_size(const struct request_trials *trials)
{
    return sizeof(struct batch_answer) + trials->trials.count * sizeof(struct way_answer);
}

static void begin_batch(struct request_trials *trials)
{
    trials->batch = process_copy_begin(play_batch, trials, batch_size(trials));
    trials->batch_runs = true;
    for (size_t index = 0; index < trials->trials.count; index++) {
        if (trials->trials.items[index].state == TRIAL_IS_DUE)
            trials->trials.items[index].state = TRIAL_RUNS_IN_BATCH;
    }
}

static void take_batch(struct request_trials *trials, const struct batch_answer *batch)
{
    if (batch->has_failed && !trials->has_failed) {
        trials->has_failed = true;
        *trials->error = batch->error;
    }

    trials->deadline = batch->deadline;
    for (size_t index = 0; index < trials->trials.count; index++) {
        struct way_trial *trial = &trials->trials.items[index];
        if (trial->state == TRIAL_RUNS_IN_BATCH) {
            trial->state = TRIAL_IS_DONE;
            trial->answer = batch->answers[index];
        }
    }
}

static void finish_batch(struct request_trials *trials)
{
    if (!trials->batch_runs)
        return;
    trials->batch_runs = false;

    struct batch_answer *batch = memory_zeroed(1, batch_size(trials));
    if (process_copy_finish(&trials->batch, batch, trials->error))
        take_batch(trials, batch);
    else
        trials->has_failed = true;
    free(batch);
}

// Returns whether any trial is due.
static bool mark_due_trials(struct request_trials *trials)
{
    bool has_due_trial = false;
    for (size_t index = 0; index < trials->trials.count; index++) {
        struct way_trial *trial = &trials->trials.items[index];
        if (trial->state == TRIAL_WAITS && !is_far_back(trials, trial->way))
            trial->state = TRIAL_IS_DUE;
        has_due_trial |= trial->state == TRIAL_IS_DUE;
    }
    return has_due_trial;
}

static void check_trials(struct request_trials *trials)
{
    trials->instants_since_check = 0;
    trials->next_check = engine_now(trials->job->engine) + CHECK_INTERVAL;
    if (!mark_due_trials(trials))
        return;

    if (asked_trial(trials)->state == TRIAL_IS_DUE) {
        begin_batch(trials);
        return;
    }
    finish_batch(trials);
    begin_due_trials(trials);
}

static void add_trial(struct request_trials *trials, const struct way *way, bool searches_limits)
{
    struct way_trial trial = {.way = way,
                              .searches_limits = searches_limits,
                              .state = way->admitted.refusal ? TRIAL_IS_DONE : TRIAL_WAITS,
                              .answer.start = NEVER};
    array_push(&trials->trials, trial);
}

// Shorter limits are tried for the job as it was asked for. If its limit is refused, the way that
// has the longest one allowed stands for it.
static void list_trials(struct request_trials *trials)
{
    const way_array *ways = &trials->ways;
    size_t count = ways->count < MAX_WAYS ? ways->count : MAX_WAYS;
    trials->untried_ways = ways->count - count;

    add_trial(trials, &ways->items[0], false);
    for (size_t index = 0; index < count; index++) {
        const struct way *way = &ways->items[index];
        if (way->keeps_resources)
            add_trial(trials, way, true);
        if (index > 0)
            add_trial(trials, way, false);
    }
}

void request_trials_begin(struct request_trials *trials, struct new_job *job,
                          const struct when_question *question, struct error *error)
{
    *trials = (struct request_trials){.job = job,
                                      .processes = question->processes,
                                      .deadline = job->run->config.until,
                                      .error = error};
    trials->ways = ways_list(job, question->request, &trials->arena, &trials->for_other_groups);
    list_trials(trials);

    trials->has_failed = !process_copy_call(find_first_wait, trials, &trials->first_wait,
                                            sizeof trials->first_wait, error);
    check_trials(trials);
}

void request_trials_follow(struct request_trials *trials)
{
    trials->instants_since_check++;
    if (trials->instants_since_check >= INSTANTS_PER_CHECK ||
        engine_now(trials->job->engine) >= trials->next_check)
        check_trials(trials);
}

bool request_trials_finish(struct request_trials *trials)
{
    // A job that never came near the front is tried all the same, to learn what it waits for.
    if (asked_trial(trials)->state == TRIAL_WAITS)
        asked_trial(trials)->state = TRIAL_IS_DUE;
    check_trials(trials);

    finish_batch(trials);
    finish_trials_beyond(trials, 0);
    return !trials->has_failed;
}

void request_trials_free(struct request_trials *trials)
{
    array_free(&trials->trials);
    array_free(&trials->ways);
    array_free(&trials->for_other_groups);
    arena_free(&trials->arena);
}
