// The load comes from three sources, and the pacer always sends whichever call is due first: the
// submits in the ledger, the stops of jobs that have a `cancel` time, and the calls that --mix adds
// at even rates. When a segment seems to be over, a final list confirms that.
#include "loadgen/run/pacer.h"

#include "loadgen/run/poller.h"

// A call that is overdue when the segment's time is up still gets this long to go out.
#define OVERTIME SECOND

// Waking up for each of thousands of calls a second would cost more than sending them. So calls go
// out in batches, at least this far apart.
#define MIN_BATCH_GAP (SECOND / 1000)

enum {
    MAX_SENDS_IN_A_ROW = 16, // without a look at the answers
    MAX_FILLS_IN_FLIGHT = 8,
    MAX_CANDIDATES = 64, // jobs that are tried as the subject of a mixed-in call
};

const char *const ENDING_NAMES[ENDINGS] = {
    [ENDING_FINISHED] = "finished", [ENDING_PATIENCE] = "patience",       [ENDING_UNTIL] = "until",
    [ENDING_MAX_TIME] = "max_time", [ENDING_INTERRUPTED] = "interrupted",
};

struct pacer {
    struct dispatcher *dispatcher;
    struct load_segment segment;
    struct poller poller;
    int64_t began;
    int64_t longest_runtime; // of the jobs that it has submitted

    int64_t next_mixed[MEASURED_CALLS]; // when each kind is due; or NEVER
    uint64_t random_draws;              // so far

    int64_t batch_time;   // the calls that were due by this time are going out
    int64_t last_blocked; // when the cap on calls in flight last held one back; or LONG_AGO
};

// What is due

enum load_source { SOURCE_SUBMITS, SOURCE_MIX, SOURCE_CANCELS };

struct due_call {
    int64_t time; // NEVER if the segment has no more calls
    enum load_source source;
    enum call_kind mixed_kind; // for SOURCE_MIX
};

static bool has_unsent_jobs(const struct dispatcher *dispatcher)
{
    return dispatcher->next_job < dispatcher->ledger.jobs.count;
}

static struct due_call next_due(const struct pacer *pacer)
{
    const struct dispatcher *dispatcher = pacer->dispatcher;
    struct due_call due = {.time = NEVER, .source = SOURCE_SUBMITS};
    if (has_unsent_jobs(dispatcher))
        due.time = dispatcher->ledger.jobs.items[dispatcher->next_job].plan.submit;

    // The rate of submits in the mix is that of a ramp's probes, and those are in the ledger.
    for (unsigned kind = 0; kind < MEASURED_CALLS; kind++) {
        int64_t time = pacer->next_mixed[kind];
        if (kind != CALL_SUBMIT && time < due.time)
            due = (struct due_call){.time = time, .source = SOURCE_MIX, .mixed_kind = kind};
    }

    int64_t next_cancel = heap_min_key(&dispatcher->cancels);
    if (next_cancel < due.time)
        due = (struct due_call){.time = next_cancel, .source = SOURCE_CANCELS};

    if (due.time > pacer->segment.until)
        due.time = NEVER;
    return due;
}

// Sending

static void send_next_submit(struct pacer *pacer, int64_t now)
{
    struct dispatcher *dispatcher = pacer->dispatcher;
    size_t index = dispatcher->next_job;
    dispatcher->next_job++;

    // Filling has no timetable, so a job's wait counts from when it is sent.
    struct job_plan *plan = &dispatcher->ledger.jobs.items[index].plan;
    if (pacer->segment.purpose == PURPOSE_FILL)
        plan->submit = now;
    if (plan->cancel != NEVER)
        heap_set(&dispatcher->cancels, (uint32_t)index, plan->cancel, index);
    pacer->longest_runtime = max_i64(pacer->longest_runtime, plan->runtime);

    tally_count_if(&dispatcher->tally, COUNT_HELD_BACK, plan->submit <= pacer->last_blocked);
    tally_raise_peak(&dispatcher->tally, PEAK_SENDING_TIME, now);
    dispatcher_submit(dispatcher, index, pacer->segment.purpose);
}

static void send_next_cancel(struct dispatcher *dispatcher)
{
    struct heap_entry due = heap_pop(&dispatcher->cancels);
    struct tracked_job *job = &dispatcher->ledger.jobs.items[due.item];
    job->stop.is_wanted = true;

    // An owner can stop a job only once the head has named it. If the submit is still in flight,
    // the dispatcher makes the stop due again when the answer comes.
    if (tracked_job_is_active(job) && job->submit.state != SUBMIT_IN_FLIGHT)
        dispatcher_send_load(dispatcher, CALL_STOP, job->record, due.key);
}

static bool suits_mixed_call(const struct ledger *ledger, const struct tracked_job *job,
                             enum call_kind kind)
{
    if (job->submit.state != SUBMIT_ACKNOWLEDGED || tracked_job_is_closed(job))
        return false;
    if (ledger->records.items[job->record].state == RECORD_GONE)
        return false;
    if (kind != CALL_STOP)
        return true;
    return tracked_job_is_active(job) && !job->stop.is_wanted && !job->plan.is_ballast;
}

// Chooses one of our jobs for a mixed-in call to be about, or returns NULL. It tries random jobs
// and the latest ones by turns. A stop begins with the latest, which is the likeliest to be live.
static struct tracked_job *choose_job(struct pacer *pacer, enum call_kind kind)
{
    struct ledger *ledger = &pacer->dispatcher->ledger;
    size_t sent = pacer->dispatcher->next_job;
    bool is_random_turn = kind != CALL_STOP;

    for (size_t tried = 0; tried < MAX_CANDIDATES && tried < 2 * sent; tried++) {
        size_t index = sent - 1 - tried / 2;
        if (is_random_turn) {
            index = mix64(pacer->random_draws) % sent;
            pacer->random_draws++;
        }
        is_random_turn = !is_random_turn;

        if (suits_mixed_call(ledger, &ledger->jobs.items[index], kind))
            return &ledger->jobs.items[index];
    }
    return NULL;
}

static void send_mixed_call(struct pacer *pacer, enum call_kind kind)
{
    struct dispatcher *dispatcher = pacer->dispatcher;
    int64_t planned = pacer->next_mixed[kind];
    pacer->next_mixed[kind] += dispatcher->config->mix_gaps[kind];

    if (kind == CALL_LIST) {
        dispatcher_send_load(dispatcher, CALL_LIST, NO_INDEX, planned);
        return;
    }

    struct tracked_job *job = choose_job(pacer, kind);
    if (!job)
        return;
    if (kind == CALL_STOP)
        job->stop.is_wanted = true;
    dispatcher_send_load(dispatcher, kind, job->record, planned);
}

static bool is_at_cap(const struct pacer *pacer)
{
    const struct dispatcher *dispatcher = pacer->dispatcher;
    if (pacer->segment.purpose == PURPOSE_FILL)
        return dispatcher->in_flight[PURPOSE_FILL] >= MAX_FILLS_IN_FLIGHT;
    return dispatcher->in_flight[PURPOSE_LOAD] >= dispatcher->config->max_in_flight;
}

// Sends the calls that are due. Returns when to call it again, unless an answer comes first.
static int64_t send_due_calls(struct pacer *pacer, int64_t now)
{
    if (now >= pacer->batch_time + MIN_BATCH_GAP && next_due(pacer).time <= now)
        pacer->batch_time = now;

    for (int sends = 0;; sends++) {
        struct due_call due = next_due(pacer);
        if (due.time > pacer->batch_time)
            return max_i64(due.time, pacer->batch_time + MIN_BATCH_GAP);
        if (sends == MAX_SENDS_IN_A_ROW)
            return now;
        if (is_at_cap(pacer)) {
            if (pacer->segment.purpose == PURPOSE_LOAD)
                pacer->last_blocked = now;
            return NEVER;
        }

        if (due.source == SOURCE_SUBMITS)
            send_next_submit(pacer, now);
        else if (due.source == SOURCE_CANCELS)
            send_next_cancel(pacer->dispatcher);
        else
            send_mixed_call(pacer, due.mixed_kind);
    }
}

// When the segment ends

static int64_t awaited_jobs(const struct pacer *pacer)
{
    const struct ledger *ledger = &pacer->dispatcher->ledger;
    if (pacer->segment.wait == WAIT_FOR_ENDS)
        return ledger_active_jobs(ledger);
    return ledger->jobs_awaiting[AWAITING_START];
}

static int64_t end_of_patience(const struct pacer *pacer)
{
    int64_t quiet_since = max_i64(pacer->dispatcher->ledger.last_change, pacer->began);
    int64_t end = quiet_since + pacer->segment.patience;
    if (pacer->segment.wait == WAIT_FOR_ENDS)
        end += pacer->longest_runtime;
    return end;
}

// A time at which the segment will end unless something changes, and the reason.
struct segment_end {
    int64_t time;
    enum test_ending ending;
};

// When the segment's time is up. Calls that are overdue then prolong it a little.
static struct segment_end end_by_time(const struct pacer *pacer, int64_t now)
{
    struct segment_end end = {.time = pacer->segment.until, .ending = ENDING_UNTIL};
    if (now >= end.time && next_due(pacer).time != NEVER)
        end.time += OVERTIME;
    return end;
}

// When there will be nothing more to wait for, or no more patience.
static struct segment_end end_by_jobs(const struct pacer *pacer)
{
    const struct dispatcher *dispatcher = pacer->dispatcher;
    bool is_submitting = has_unsent_jobs(dispatcher) || dispatcher->submits_in_flight > 0;
    if (pacer->segment.wait == WAIT_FOR_TIME || is_submitting)
        return (struct segment_end){.time = NEVER};

    if (awaited_jobs(pacer) > 0)
        return (struct segment_end){.time = end_of_patience(pacer), .ending = ENDING_PATIENCE};

    // A job whose submit failed may still turn up.
    return (struct segment_end){.time = dispatcher->lists.complete_from, .ending = ENDING_FINISHED};
}

// Sends and polls until the segment seems to be over.
static enum test_ending run_until_end(struct pacer *pacer)
{
    struct dispatcher *dispatcher = pacer->dispatcher;
    while (!dispatcher_must_stop_load(dispatcher)) {
        int64_t now = dispatcher_now(dispatcher);

        // If several have passed, the first in this list is the reason.
        const struct segment_end ends[] = {
            {.time = dispatcher->config->max_time, .ending = ENDING_MAX_TIME},
            end_by_time(pacer, now),
            end_by_jobs(pacer),
        };
        int64_t wake_up = NEVER;
        for (size_t index = 0; index < LENGTH(ends); index++) {
            if (now >= ends[index].time)
                return ends[index].ending;
            wake_up = min_i64(wake_up, ends[index].time);
        }

        int64_t next_call = send_due_calls(pacer, now);
        int64_t next_poll = poller_send_due(&pacer->poller, dispatcher, now);
        dispatcher_wait(dispatcher, min_i64(wake_up, min_i64(next_call, next_poll)));
    }
    return ENDING_INTERRUPTED;
}

// Passes over the jobs that were not sent. One that was due and never went out counts as lag.
static void skip_unsent_jobs(struct pacer *pacer)
{
    struct dispatcher *dispatcher = pacer->dispatcher;
    struct tally *tally = &dispatcher->tally;
    int64_t now = dispatcher_now(dispatcher);
    int64_t due_by = min_i64(now, pacer->segment.until);

    for (size_t index = dispatcher->next_job; index < dispatcher->ledger.jobs.count; index++) {
        int64_t planned = dispatcher->ledger.jobs.items[index].plan.submit;
        if (pacer->segment.purpose != PURPOSE_LOAD || planned > due_by)
            continue;

        histogram_add(&tally->timings[TIMING_LAG], now - planned);
        tally_count_if(tally, COUNT_HELD_BACK, planned <= pacer->last_blocked || is_at_cap(pacer));
    }
    dispatcher->next_job = dispatcher->ledger.jobs.count;
}

static void await_final_list(struct dispatcher *dispatcher)
{
    // A wait that is longer than this is taken for a head that hangs.
    int64_t max_wait = dispatcher->target->http.timeout / 2;

    // After Ctrl-C, the user is not kept waiting for such a head.
    int64_t drain_began = dispatcher_now(dispatcher);
    dispatcher_drain(dispatcher);
    bool is_hanging = dispatcher_now(dispatcher) - drain_began > max_wait ||
                      dispatcher->last.timeout > dispatcher->last.success;
    if (is_hanging && dispatcher_must_stop_load(dispatcher))
        return;

    // A list that fails quickly is tried once more.
    int64_t list_began = dispatcher_now(dispatcher);
    bool is_complete = dispatcher_await_list(dispatcher, PURPOSE_POLL);
    if (!is_complete && dispatcher_now(dispatcher) - list_began < max_wait)
        dispatcher_await_list(dispatcher, PURPOSE_POLL);
}

// Brings the ledger up to date, and returns whether the segment is still over after that.
static bool confirm_ending(struct pacer *pacer, enum test_ending ending)
{
    struct dispatcher *dispatcher = pacer->dispatcher;
    const struct ledger *ledger = &dispatcher->ledger;
    int64_t previous_change = ledger->last_change;
    dispatcher->load_end = dispatcher_now(dispatcher);

    bool is_up_to_date =
        ending == ENDING_FINISHED && ledger->last_list.sent >= dispatcher->lists.complete_from;
    if (!is_up_to_date)
        await_final_list(dispatcher);
    dispatcher_drain(dispatcher);

    if (ending == ENDING_FINISHED)
        return awaited_jobs(pacer) == 0;
    if (ending == ENDING_PATIENCE)
        return ledger->last_change == previous_change;
    return true;
}

// The mixed-in calls were held up by the final list and not by the head, so they are not late.
static void resume_mix(struct pacer *pacer)
{
    int64_t now = dispatcher_now(pacer->dispatcher);
    for (size_t kind = 0; kind < MEASURED_CALLS; kind++)
        pacer->next_mixed[kind] = max_i64(pacer->next_mixed[kind], now);
}

static void flag_stalled_jobs(struct dispatcher *dispatcher)
{
    enum job_stall stall = STALL_STUCK;
    if (dispatcher_is_head_silent(dispatcher))
        stall = STALL_SILENT;

    for (size_t index = 0; index < dispatcher->ledger.jobs.count; index++) {
        struct tracked_job *job = &dispatcher->ledger.jobs.items[index];
        if (tracked_job_is_active(job))
            job->problems.stall = stall;
    }
}

static void pacer_init(struct pacer *pacer, struct dispatcher *dispatcher,
                       struct load_segment segment)
{
    *pacer = (struct pacer){
        .dispatcher = dispatcher,
        .segment = segment,
        .began = max_i64(dispatcher_now(dispatcher), 0),
        .batch_time = -YEAR,
        .last_blocked = LONG_AGO,
    };

    // The first of each kind comes after half a gap, when there may be a job for it to be about.
    for (size_t kind = 0; kind < MEASURED_CALLS; kind++) {
        int64_t gap = dispatcher->config->mix_gaps[kind];
        if (segment.purpose == PURPOSE_LOAD && gap > 0)
            pacer->next_mixed[kind] = pacer->began + gap / 2;
        else
            pacer->next_mixed[kind] = NEVER;
    }
}

enum test_ending pacer_run_segment(struct dispatcher *dispatcher, struct load_segment segment)
{
    struct pacer pacer;
    pacer_init(&pacer, dispatcher, segment);

    enum test_ending ending;
    for (;;) {
        ending = run_until_end(&pacer);
        skip_unsent_jobs(&pacer);

        bool is_over = confirm_ending(&pacer, ending);
        if (is_over)
            break;
        resume_mix(&pacer);
    }

    ledger_conclude(&dispatcher->ledger, dispatcher_now(dispatcher));
    if (ending == ENDING_PATIENCE && segment.wait == WAIT_FOR_ENDS)
        flag_stalled_jobs(dispatcher);

    heap_clear(&dispatcher->cancels);
    poller_free(&pacer.poller);
    return ending;
}
