#include "loadgen/run/pacer.h"

#include "loadgen/run/poller.h"

// What is overdue at `until` still gets this long to go out.
#define OVERTIME SECOND

// Waking for each of thousands of requests a second would cost more than sending them, so those
// that are due this soon after one that went out go together.
#define BATCH_GAP (SECOND / 1000)

enum {
    SENDS_PER_TURN = 16, // between two looks at the replies
    FILLS_AT_ONCE = 8,
    CANDIDATES = 64, // for a call that is mixed in
};

// Beside the kinds of call that a plan has: the stop for a job's `cancel`.
#define OWNERS_STOP CALL_KINDS

struct pacer {
    struct driver *driver;
    struct leg leg;
    struct poller poller;
    int64_t began, longest_runtime;
    int64_t next_mixed[MEASURED_CALLS];
    int64_t held_until; // the last time that the cap on calls in flight held one back
    int64_t batch;      // what was due by this time is going out
    uint64_t draws;
};

static bool has_room(struct pacer *pacer, int64_t now)
{
    const struct driver *driver = pacer->driver;
    if (pacer->leg.purpose == PURPOSE_FILL)
        return driver->in_flight[PURPOSE_FILL] < FILLS_AT_ONCE;
    if (driver->in_flight[PURPOSE_LOAD] < driver->conduct->max_in_flight)
        return true;
    pacer->held_until = now;
    return false;
}

static void send_submit(struct pacer *pacer, int64_t now)
{
    struct driver *driver = pacer->driver;
    size_t index = driver->next++;
    struct booking *booking = &driver->ledger.bookings.items[index];
    if (pacer->leg.purpose == PURPOSE_FILL)
        booking->planned = now;
    if (booking->cancel != NEVER)
        heap_set(&driver->stops, (uint32_t)index, booking->cancel, index);
    pacer->longest_runtime = max_i64(pacer->longest_runtime, booking->runtime);
    driver->tally.counts[COUNT_HELD_BACK] += booking->planned <= pacer->held_until;
    tally_peak(&driver->tally, PEAK_SENDING_TIME, now);
    driver_call(driver, CALL_SUBMIT, pacer->leg.purpose, index, booking->planned);
}

// An owner can cancel a job only once the head has named it.
static void send_stop(struct driver *driver)
{
    struct heap_entry due = heap_pop(&driver->stops);
    struct booking *booking = &driver->ledger.bookings.items[due.item];
    booking->wants_stop = true;
    if (booking->is_open && booking->receipt != RECEIPT_AWAITED)
        driver_stop(driver, booking->record, due.key);
}

// A job of ours for such a call, or NO_INDEX. Stops go to the latest, which are likeliest to be
// live.
static uint32_t choose_subject(struct pacer *pacer, enum call_kind kind)
{
    struct ledger *ledger = &pacer->driver->ledger;
    size_t sent = pacer->driver->next;
    for (size_t tried = 0; tried < CANDIDATES && tried < 2 * sent; tried++) {
        bool is_drawn = tried % 2 == (kind == CALL_STOP);
        struct booking *booking =
            &ledger->bookings.items[is_drawn ? mix64(pacer->draws++) % sent : sent - 1 - tried / 2];
        if (booking->receipt != RECEIPT_ACKNOWLEDGED || booking->is_doomed ||
            ledger->records.items[booking->record].presence == PRESENCE_GONE ||
            (kind == CALL_STOP &&
             (!booking->is_open || booking->wants_stop || booking->is_ballast)))
            continue;
        booking->wants_stop |= kind == CALL_STOP;
        return booking->record;
    }
    return NO_INDEX;
}

static void send_mixed(struct pacer *pacer, enum call_kind kind)
{
    int64_t planned = pacer->next_mixed[kind];
    uint32_t subject = kind == CALL_LIST ? 0 : choose_subject(pacer, kind);
    pacer->next_mixed[kind] += pacer->driver->conduct->mix_gaps[kind];
    if (subject != NO_INDEX && kind == CALL_STOP)
        driver_stop(pacer->driver, subject, planned);
    else if (subject != NO_INDEX)
        driver_call(pacer->driver, kind, PURPOSE_LOAD, subject, planned);
}

// When the next call on the plan is due, and its kind.
static int64_t next_due(const struct pacer *pacer, enum call_kind *kind)
{
    const struct driver *driver = pacer->driver;
    int64_t due = driver->next < driver->ledger.bookings.count
                      ? driver->ledger.bookings.items[driver->next].planned
                      : NEVER;
    *kind = CALL_SUBMIT;
    for (enum call_kind mixed = CALL_STATUS; mixed <= MEASURED_CALLS; mixed++) {
        int64_t time =
            mixed < MEASURED_CALLS ? pacer->next_mixed[mixed] : heap_min_key(&driver->stops);
        if (time < due) {
            due = time;
            *kind = mixed < MEASURED_CALLS ? mixed : OWNERS_STOP;
        }
    }
    return due <= pacer->leg.until ? due : NEVER;
}

// Returns when to come again, unless a reply comes first.
static int64_t send_due(struct pacer *pacer, int64_t now)
{
    enum call_kind kind;
    if (now >= pacer->batch + BATCH_GAP && next_due(pacer, &kind) <= now)
        pacer->batch = now;
    for (int sends = 0;; sends++) {
        int64_t due = next_due(pacer, &kind);
        if (due > pacer->batch)
            return max_i64(due, pacer->batch + BATCH_GAP);
        if (sends == SENDS_PER_TURN)
            return now;
        if (!has_room(pacer, now))
            return NEVER;
        if (kind == CALL_SUBMIT)
            send_submit(pacer, now);
        else if (kind == OWNERS_STOP)
            send_stop(pacer->driver);
        else
            send_mixed(pacer, kind);
    }
}

static int64_t outstanding(const struct pacer *pacer)
{
    const struct ledger *ledger = &pacer->driver->ledger;
    return pacer->leg.aim == AIM_ENDED ? ledger->open : ledger->waiting;
}

static int64_t patience_ends(const struct pacer *pacer)
{
    return max_i64(pacer->driver->ledger.changed, pacer->began) + pacer->leg.patience +
           (pacer->leg.aim == AIM_ENDED ? pacer->longest_runtime : 0);
}

// ENDINGS if the leg goes on; `recheck` is then the latest time at which to ask again.
static enum ending ending_at(const struct pacer *pacer, int64_t now, int64_t *recheck)
{
    const struct driver *driver = pacer->driver;
    int64_t until = pacer->leg.until;
    enum call_kind kind;
    if (driver_must_stop(driver))
        return ENDING_INTERRUPTED;
    if (now >= driver->conduct->max_time)
        return ENDING_MAX_TIME;
    if (now >= until && (now - until >= OVERTIME || next_due(pacer, &kind) == NEVER))
        return ENDING_UNTIL;
    *recheck = min_i64(driver->conduct->max_time, now < until ? until : until + OVERTIME);
    if (pacer->leg.aim == AIM_NONE || driver->next < driver->ledger.bookings.count ||
        driver->submits_in_flight > 0)
        return ENDINGS;
    int64_t end = outstanding(pacer) > 0 ? patience_ends(pacer) : driver->list_needed;
    *recheck = min_i64(*recheck, end);
    return now < end ? ENDINGS : outstanding(pacer) > 0 ? ENDING_PATIENCE : ENDING_REACHED;
}

static enum ending follow(struct pacer *pacer)
{
    struct driver *driver = pacer->driver;
    for (;;) {
        int64_t now = driver_now(driver);
        int64_t next = NEVER;
        enum ending ending = ending_at(pacer, now, &next);
        if (ending != ENDINGS)
            return ending;
        next = min_i64(next, send_due(pacer, now));
        driver_wait(driver, min_i64(next, poller_tend(&pacer->poller, driver, now)));
    }
}

// One that fails at once is tried again. After Ctrl-C, a head that hangs is not waited for.
static void take_last_look(struct driver *driver)
{
    int64_t timeout = driver->target->access.timeout;
    int64_t began = driver_now(driver);
    driver_drain(driver);
    bool has_hung =
        driver_now(driver) - began > timeout / 2 || driver->last_timeout > driver->last_success;
    if (driver_must_stop(driver) && has_hung)
        return;
    began = driver_now(driver);
    if (!driver_list(driver, PURPOSE_POLL) && driver_now(driver) - began < timeout / 2)
        driver_list(driver, PURPOSE_POLL);
}

// Whether the ending still holds after a last look at the head.
static bool confirm(struct pacer *pacer, enum ending ending)
{
    struct driver *driver = pacer->driver;
    int64_t changed = driver->ledger.changed;
    driver->load_ended = driver_now(driver);
    if (ending != ENDING_REACHED || driver->ledger.census.asked < driver->list_needed)
        take_last_look(driver);
    driver_drain(driver);
    if (ending == ENDING_REACHED ? outstanding(pacer) == 0
                                 : ending != ENDING_PATIENCE || driver->ledger.changed == changed)
        return true;
    // The calls to mix in were held up by that look, not by the head.
    for (size_t kind = 0; kind < MEASURED_CALLS; kind++)
        pacer->next_mixed[kind] = max_i64(pacer->next_mixed[kind], driver_now(driver));
    return false;
}

// What was due and never went out is lag too.
static void give_up_unsent(struct pacer *pacer, int64_t now)
{
    struct driver *driver = pacer->driver;
    for (; driver->next < driver->ledger.bookings.count; driver->next++) {
        int64_t planned = driver->ledger.bookings.items[driver->next].planned;
        if (pacer->leg.purpose == PURPOSE_LOAD && planned <= min_i64(now, pacer->leg.until)) {
            histogram_add(&driver->tally.timings[TIMING_LAG], now - planned);
            driver->tally.counts[COUNT_HELD_BACK] +=
                planned <= pacer->held_until ||
                driver->in_flight[PURPOSE_LOAD] >= driver->conduct->max_in_flight;
        }
    }
}

static void mark_stuck(struct driver *driver)
{
    for (size_t index = 0; index < driver->next; index++) {
        struct booking *booking = &driver->ledger.bookings.items[index];
        if (!booking->is_open)
            continue;
        booking->is_stuck = true;
        booking->is_unseen = driver->last_success < driver->load_ended;
    }
}

enum ending pacer_play(struct driver *driver, struct leg leg)
{
    struct pacer pacer = {.driver = driver,
                          .leg = leg,
                          .began = max_i64(driver_now(driver), 0),
                          .held_until = INT64_MIN,
                          .batch = -YEAR};
    for (size_t kind = 0; kind < MEASURED_CALLS; kind++) {
        int64_t gap = leg.purpose == PURPOSE_LOAD ? driver->conduct->mix_gaps[kind] : 0;
        pacer.next_mixed[kind] = gap ? pacer.began + gap / 2 : NEVER;
    }
    enum ending ending;
    do {
        ending = follow(&pacer);
        give_up_unsent(&pacer, driver_now(driver));
    } while (!confirm(&pacer, ending));
    ledger_conclude(&driver->ledger, driver_now(driver));
    if (ending == ENDING_PATIENCE && leg.aim == AIM_ENDED)
        mark_stuck(driver);
    heap_clear(&driver->stops);
    poller_free(&pacer.poller);
    return ending;
}
