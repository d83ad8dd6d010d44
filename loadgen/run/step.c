#include "loadgen/run/step.h"

#include <math.h>

#include "base/io/json.h"
#include "base/util/memory.h"
#include "loadgen/tracking/starts.h"
#include "loadgen/tracking/verdict.h"

// Stored jobs are sent in batches, so that filling is no test of live ones. A batch that ends
// within this time, beyond polling, is followed by a larger one.
#define QUICK_BATCH (3 * SECOND)

// However short the hold, a head may take this long over each start, unless patience is shorter.
#define SLOW_START (10 * SECOND)

enum { FIRST_BATCH = 8 };

// A job that asks for nothing and ends at once.
static const struct request NOTHING = {.tasks = 1};
static const struct booking TOKEN_JOB = {
    .request = &NOTHING, .source = NO_INDEX, .cancel = NEVER, .limit = NEVER};

static double probe_gap(const struct ramp *ramp, const struct conduct *conduct, double level)
{
    return ramp->axis == RAMP_RATE ? SECOND / level : (double)conduct->mix_gaps[CALL_SUBMIT];
}

static int64_t jobs_in_hold(const struct ramp *ramp, const struct conduct *conduct, double level)
{
    return (int64_t)fmin(fmax(round((double)ramp->hold / probe_gap(ramp, conduct, level)), 1),
                         COUNT_MAX);
}

int64_t step_max_jobs(const struct ramp *ramp, const struct conduct *conduct, double level)
{
    int64_t probes_behind = ramp->axis == RAMP_RATE ? 1 : 0;
    return jobs_in_hold(ramp, conduct, level) + probes_behind;
}

static struct booking next_job(struct stepper *stepper)
{
    struct booking booking = campaign_booking(
        stepper->campaign, stepper->drawn++ % stepper->campaign->source.workload->jobs.count);
    booking.cancel = NEVER;
    return booking;
}

static bool is_standing(const struct stepper *stepper, const struct booking *booking)
{
    const struct ledger *ledger = &stepper->campaign->driver->ledger;
    if (!booking->is_ballast || booking->is_doomed || booking->record == NO_INDEX)
        return false;
    return stepper->ramp->axis == RAMP_LIVE
               ? booking->is_open
               : ledger->records.items[booking->record].presence == PRESENCE_ENDED;
}

static int64_t count_standing(const struct stepper *stepper)
{
    const struct ledger *ledger = &stepper->campaign->driver->ledger;
    int64_t standing = 0;
    for (size_t index = 0; index < ledger->bookings.count; index++)
        standing += is_standing(stepper, &ledger->bookings.items[index]);
    return standing;
}

// Removes all but so much sound ballast, the oldest staying.
static void clear(struct stepper *stepper, int64_t kept)
{
    struct driver *driver = stepper->campaign->driver;
    struct ledger *ledger = &driver->ledger;
    int64_t now = driver_now(driver);
    bool any = false;
    for (size_t index = 0; index < ledger->bookings.count; index++) {
        const struct booking *booking = &ledger->bookings.items[index];
        if (booking->is_doomed ||
            (is_standing(stepper, booking) && !audit_findings(ledger, booking) && kept-- > 0))
            continue;
        ledger_close(ledger, index, now);
        any = true;
    }
    if (any)
        stepper->campaign->remains = cleanup_perform(driver);
}

// NULL if so many more jobs may be sent.
static const char *reason_to_halt(const struct stepper *stepper, int64_t jobs)
{
    const struct campaign *campaign = stepper->campaign;
    const struct driver *driver = campaign->driver;
    if (stepper->has_failed || driver_must_stop(driver))
        return "interrupted";
    if (remains_block_ramp(stepper->ramp, campaign->remains))
        return "cleanup";
    if (driver_now(driver) + stepper->ramp->hold > campaign->conduct.max_time)
        return "max_time";
    if ((int64_t)driver->ledger.bookings.count + jobs + stepper->reserve >
        campaign->conduct.max_jobs)
        return "max_jobs";
    return NULL;
}

static bool may_go_on(struct stepper *stepper, int64_t jobs)
{
    stepper->halt = reason_to_halt(stepper, jobs);
    return !stepper->halt;
}

static bool write_down(struct stepper *stepper)
{
    struct campaign *campaign = stepper->campaign;
    stepper->has_failed =
        !run_journal_extend(&campaign->journal, &campaign->driver->ledger, stepper->error);
    return !stepper->has_failed;
}

static void send_ballast(struct stepper *stepper, int64_t jobs)
{
    struct driver *driver = stepper->campaign->driver;
    bool is_live = stepper->ramp->axis == RAMP_LIVE;
    for (int64_t job = 0; job < jobs; job++) {
        struct booking booking = is_live ? next_job(stepper) : TOKEN_JOB;
        booking.planned = 0;
        booking.is_ballast = true;
        if (is_live) { // it outlasts the run, but not by much, should the run crash
            booking.runtime = driver->conduct->max_time;
            booking.limit = booking.runtime + MINUTE;
        }
        ledger_book(&driver->ledger, booking);
    }
    // On a full cluster, live jobs never all start.
    if (write_down(stepper))
        pacer_play(driver,
                   is_live
                       ? (struct leg){PURPOSE_FILL, AIM_STARTED, NEVER, stepper->ramp->hold}
                       : (struct leg){PURPOSE_FILL, AIM_ENDED, NEVER, driver->conduct->patience});
}

// Goes on for as long as it gets anywhere.
static bool fill(struct stepper *stepper, int64_t level, int64_t probes)
{
    struct driver *driver = stepper->campaign->driver;
    int64_t batch = stepper->ramp->axis == RAMP_LIVE ? level : max_i64(stepper->batch, FIRST_BATCH);
    int64_t before = -1;
    for (int64_t standing; (standing = count_standing(stepper)) < level && standing > before;
         before = standing) {
        if (!may_go_on(stepper, level - standing + probes))
            return false;
        int64_t began = driver_now(driver);
        send_ballast(stepper, min_i64(batch, level - standing));
        if (batch <= level - standing &&
            driver_now(driver) - began < QUICK_BATCH + 2 * driver->conduct->poll)
            stepper->batch = batch *= 2;
    }
    return may_go_on(stepper, probes);
}

// Jobs that still wait must be given this long, or they would meet the goal by default.
static int64_t longest_wait_allowed(struct goals goals)
{
    int64_t longest = 0;
    for (const struct goal *goal = goals.items; goal < goals.items + goals.count; goal++)
        if (goal->unit == FIGURE_SECONDS && strstr(goal->name, "time_to_running."))
            longest = max_i64(longest, llround(goal->bound * SECOND) + 1);
    return longest;
}

// The longest that the first jobs of a step may take to start.
static int64_t longest_start(const struct stepper *stepper)
{
    const struct campaign *campaign = stepper->campaign;
    int64_t longest = max_i64(stepper->ramp->hold, min_i64(SLOW_START, campaign->conduct.patience));
    return max_i64(longest, longest_wait_allowed(campaign->goals));
}

// Where only its end tells when a job started, it sleeps no longer than the step needs it to.
static struct booking next_timed_job(struct stepper *stepper)
{
    struct booking booking = next_job(stepper);
    if (target_hides_start(&stepper->campaign->target, booking.request))
        booking.runtime = min_i64(
            booking.runtime, starts_latest_deadline(stepper->ramp->hold, longest_start(stepper)));
    return booking;
}

// False if the step must be given up.
static bool play(struct stepper *stepper, struct leg leg)
{
    struct driver *driver = stepper->campaign->driver;
    enum ending ending = pacer_play(driver, leg);
    bool is_done = ending == ENDING_UNTIL || ending == ENDING_REACHED;
    return (is_done && !driver->is_aborted) || may_go_on(stepper, 0);
}

static bool hold(struct stepper *stepper, double level, struct starts *starts)
{
    const struct ramp *ramp = stepper->ramp;
    struct driver *driver = stepper->campaign->driver;
    size_t first = driver->ledger.bookings.count;
    size_t jobs = (size_t)jobs_in_hold(ramp, driver->conduct, level);
    for (size_t job = 0; job < jobs; job++)
        ledger_book(&driver->ledger, ramp->axis == RAMP_RATE ? next_timed_job(stepper) : TOKEN_JOB);
    bool is_written = write_down(stepper);
    int64_t began = driver_now(driver);
    *starts = (struct starts){first, jobs, began + ramp->hold, longest_start(stepper), NO_INDEX};
    if (!is_written)
        return may_go_on(stepper, 0);
    double gap = probe_gap(ramp, driver->conduct, level);
    for (size_t job = 0; job < jobs; job++)
        driver->ledger.bookings.items[first + job].planned = began + llround((double)job * gap);
    return play(stepper, (struct leg){PURPOSE_LOAD, AIM_NONE, starts->hold_ended, NEVER});
}

// How long after it has happened the start of a waiting job may first show.
static int64_t delay_in_telling(const struct ledger *ledger, const struct starts *starts)
{
    int64_t longest = 0;
    for (size_t job = 0; job < starts->count; job++) {
        const struct booking *booking = &ledger->bookings.items[starts->first + job];
        if (booking->is_waiting && target_hides_start(ledger->target, booking->request))
            longest = max_i64(longest, booking->runtime + DRIVER_EXIT_TIME);
    }
    return longest;
}

static bool book_probe(struct stepper *stepper, struct starts *starts)
{
    struct ledger *ledger = &stepper->campaign->driver->ledger;
    struct booking probe = TOKEN_JOB;
    probe.is_ballast = true; // its wait is no figure
    starts->probe = (uint32_t)ledger->bookings.count;
    ledger_book(ledger, probe);
    return write_down(stepper);
}

// Follows the jobs that still wait, for as long as the step's verdict depends on them.
static bool await_starts(struct stepper *stepper, struct starts *starts)
{
    struct driver *driver = stepper->campaign->driver;
    const struct ledger *ledger = &driver->ledger;
    int64_t wait = longest_wait_allowed(stepper->campaign->goals);
    if (stepper->ramp->axis == RAMP_RATE)
        wait = max_i64(wait, starts_deadline(starts, ledger) - starts->hold_ended);
    if (wait == 0 || ledger->waiting == 0)
        return true;
    if (starts_need_probe(starts, ledger) && !book_probe(stepper, starts))
        return may_go_on(stepper, 0);
    int64_t until = driver_now(driver) + wait + delay_in_telling(ledger, starts);
    return play(stepper, (struct leg){PURPOSE_FILL, AIM_STARTED, until, YEAR});
}

// The names of the figures that are not as they should be.
static json_t *shortfalls_of(const json_t *figures, bool is_reached)
{
    json_t *names = json_deep_copy(json_object_get(figures, "faults"));
    size_t index;
    const json_t *goal;
    json_array_foreach (json_object_get(figures, "goals"), index, goal)
        if (!json_is_true(json_object_get(goal, "met")))
            json_array_append(names, json_object_get(goal, "figure"));
    if (!is_reached)
        json_array_append_new(names, json_string("reached"));
    return names;
}

// As the head stands before the step's jobs are removed.
static json_t *outline_of(const struct driver *driver, double level, double reached, int64_t began)
{
    const struct census *census = &driver->ledger.census;
    bool is_fresh = census->number == driver->ledger.lists;
    return json_pack("{so so so so so}", "level", json_of_number(level), "reached",
                     json_of_number(reached), "began", json_of_number(in_seconds(began)), "live",
                     is_fresh ? json_integer(census->live) : json_null(), "stored",
                     is_fresh ? json_integer(census->stored) : json_null());
}

// With more of its jobs rejected, a step is lighter than its level says.
#define MAX_REJECTED 0.01

// After the step's jobs have been removed, for that can bring findings too.
static void judge(const struct campaign *campaign, json_t *step, int64_t began, int64_t ended)
{
    const struct driver *driver = campaign->driver;
    struct tally *tally = memory_zeroed(1, sizeof *tally);
    tally_join(tally, &driver->tally);
    tally_peak(tally, PEAK_DURATION, ended - began);
    audit_count(&driver->ledger, campaign->source, began, ended, tally);
    tally_put_figures(tally, step);
    bool is_reached = json_figure(step, "reached") >= json_figure(step, "level");
    bool held = verdict_judge(campaign->goals, step) && is_reached;
    held = held && verdict_check_rejections(campaign->goals, step, MAX_REJECTED);
    // A head that leaves the most requests unanswered that may be in flight has itself given way.
    bool is_void = verdict_is_void(step) && (held || tally->counts[COUNT_HELD_BACK] == 0);
    json_put(step, "gave_way", shortfalls_of(step, is_reached));
    json_put(step, "void", json_boolean(is_void));
    json_put(step, "held", json_boolean(held && !is_void));
    for (const char *const *key = (const char *[]){"cleanup", "simulated", "sending_time", NULL};
         *key; key++)
        json_object_del(step, *key);
    tally_clear(tally);
    free(tally);
}

json_t *step_perform(struct stepper *stepper, double level)
{
    struct campaign *campaign = stepper->campaign;
    struct driver *driver = campaign->driver;
    bool is_rate = stepper->ramp->axis == RAMP_RATE;
    int64_t ballast = is_rate ? 0 : (int64_t)level;
    int64_t jobs = step_max_jobs(stepper->ramp, &campaign->conduct, level);
    if (may_go_on(stepper, jobs))
        clear(stepper, ballast);
    tally_join(campaign->total, &driver->tally);
    tally_clear(&driver->tally);
    int64_t began = driver_now(driver);
    size_t first = driver->ledger.bookings.count;
    driver->stage = phrase_of("filling to %s", human_number(level).text);
    if (!fill(stepper, ballast, jobs))
        return NULL;
    double reached = is_rate ? level : (double)count_standing(stepper);
    driver->stage = phrase_of("holding %s%s", human_number(level).text, is_rate ? "/s" : "");
    struct starts starts;
    if (!hold(stepper, level, &starts) || !await_starts(stepper, &starts))
        return NULL;
    json_t *step = outline_of(driver, level, reached, began);
    if (is_rate)
        json_put(step, "starts", starts_figures(&starts, &driver->ledger));
    estimate_head(&driver->ledger, first, &campaign->estimate);
    int64_t ended = driver_now(driver);
    clear(stepper, ballast);
    json_put_number(step, "cleared_in", in_seconds(driver_now(driver) - ended));
    judge(campaign, step, began, ended);
    return step;
}
