#include "loadgen/run/ramp_step.h"

#include <math.h>

#include "base/io/json.h"
#include "loadgen/tracking/pile_up.h"
#include "loadgen/tracking/verdict.h"

// Stored ballast is sent in batches, each of which ends before the next begins, so that filling
// does not become a test of live jobs. If a batch takes less than this time, apart from polling,
// the next is twice as large.
#define QUICK_BATCH_TIME (3 * SECOND)
enum { FIRST_BATCH = 8 };

// However short the hold is, a head may take this long to start a job, unless patience is shorter.
#define TOLERATED_START_TIME (10 * SECOND)

const char *const RAMP_HALT_NAMES[RAMP_HALTS] = {
    [HALT_INTERRUPTED] = "interrupted",
    [HALT_CLEANUP] = "cleanup",
    [HALT_MAX_TIME] = "max_time",
    [HALT_MAX_JOBS] = "max_jobs",
};

// An empty job asks for nothing, and ends at once.
static const struct request EMPTY_REQUEST = {.tasks = 1};
static const struct job_plan EMPTY_JOB = {
    .request = &EMPTY_REQUEST,
    .workload_job = NO_INDEX,
    .cancel = NEVER,
    .limit = NEVER,
};

static struct ledger *ledger_of(const struct step_runner *runner)
{
    return &runner->test->dispatcher->ledger;
}

static int64_t now_of(const struct step_runner *runner)
{
    return dispatcher_now(runner->test->dispatcher);
}

// The workload's next job. No owner stops it, for a ramp has no use for the workload's times.
static struct job_plan draw_job(struct step_runner *runner)
{
    size_t index = runner->jobs_drawn % runner->test->source.workload->jobs.count;
    runner->jobs_drawn++;

    struct job_plan plan = load_test_plan_job(runner->test, index);
    plan.cancel = NEVER;
    return plan;
}

// Whether to go on

bool ramp_is_blocked_by_leftovers(const struct ramp *ramp, const struct cleanup_report *cleanup)
{
    return cleanup->live > 0 || cleanup->pods > 0 ||
           (ramp->axis == RAMP_STORED && cleanup->undeleted > 0);
}

static enum ramp_halt reason_to_halt(const struct step_runner *runner, int64_t more_jobs)
{
    const struct load_test *test = runner->test;
    if (runner->has_failed || dispatcher_must_stop_load(test->dispatcher))
        return HALT_INTERRUPTED;
    if (ramp_is_blocked_by_leftovers(runner->ramp, &test->cleanup))
        return HALT_CLEANUP;
    if (now_of(runner) + runner->ramp->hold > test->config.max_time)
        return HALT_MAX_TIME;

    int64_t jobs = (int64_t)ledger_of(runner)->jobs.count + more_jobs + runner->reserved_jobs;
    if (jobs > test->config.max_jobs)
        return HALT_MAX_JOBS;
    return HALT_NONE;
}

// Whether the step may go on and send so many more jobs. It sets `halt`.
static bool check_can_continue(struct step_runner *runner, int64_t more_jobs)
{
    runner->halt = reason_to_halt(runner, more_jobs);
    return runner->halt == HALT_NONE;
}

// Jobs that have been added to the ledger must not be sent unless this succeeds.
static bool journal_new_jobs(struct step_runner *runner)
{
    if (run_journal_extend(&runner->test->journal, ledger_of(runner), runner->error))
        return true;

    runner->has_failed = true;
    runner->halt = HALT_INTERRUPTED;
    return false;
}

// Returns false if the step must be given up.
static bool run_segment(struct step_runner *runner, struct load_segment segment)
{
    struct dispatcher *dispatcher = runner->test->dispatcher;
    enum test_ending ending = pacer_run_segment(dispatcher, segment);
    if ((ending == ENDING_UNTIL || ending == ENDING_FINISHED) && !dispatcher->is_aborted)
        return true;
    return check_can_continue(runner, 0);
}

// Ballast

// Whether the job is ballast that is live, or stored, as the ramp needs it to be.
static bool counts_towards_level(const struct step_runner *runner, const struct tracked_job *job)
{
    if (!job->plan.is_ballast || tracked_job_is_closed(job) || job->record == NO_INDEX)
        return false;
    if (runner->ramp->axis == RAMP_LIVE)
        return tracked_job_is_active(job);
    return ledger_of(runner)->records.items[job->record].state == RECORD_FINISHED;
}

static int64_t ballast_level(const struct step_runner *runner)
{
    const struct ledger *ledger = ledger_of(runner);
    int64_t level = 0;
    for (size_t index = 0; index < ledger->jobs.count; index++)
        if (counts_towards_level(runner, &ledger->jobs.items[index]))
            level++;
    return level;
}

// Closes and removes every job, except for so much of the oldest ballast that has no finding.
static void remove_jobs(struct step_runner *runner, int64_t ballast_to_keep)
{
    struct ledger *ledger = ledger_of(runner);
    int64_t now = now_of(runner);
    int64_t kept = 0;
    bool has_closed_any = false;

    for (size_t index = 0; index < ledger->jobs.count; index++) {
        const struct tracked_job *job = &ledger->jobs.items[index];
        if (tracked_job_is_closed(job))
            continue;

        if (kept < ballast_to_keep && counts_towards_level(runner, job) &&
            job_audit_findings(ledger, job).count == 0) {
            kept++;
        } else {
            ledger_close_job(ledger, index, now);
            has_closed_any = true;
        }
    }

    if (has_closed_any)
        runner->test->cleanup = cleanup_run(runner->test->dispatcher);
}

static struct job_plan plan_ballast(struct step_runner *runner)
{
    struct job_plan plan = EMPTY_JOB;
    if (runner->ramp->axis == RAMP_LIVE) {
        // It outlasts the run, but not by much, in case the run crashes.
        plan = draw_job(runner);
        plan.runtime = runner->test->config.max_time;
        plan.limit = plan.runtime + MINUTE;
    }

    plan.submit = 0; // it is due at once
    plan.is_ballast = true;
    return plan;
}

static void send_ballast(struct step_runner *runner, int64_t count)
{
    for (int64_t added = 0; added < count; added++)
        ledger_add_job(ledger_of(runner), plan_ballast(runner));
    if (!journal_new_jobs(runner))
        return;

    struct load_segment segment = {
        .purpose = PURPOSE_FILL,
        .wait = WAIT_FOR_ENDS,
        .until = NEVER,
        .patience = runner->test->config.patience,
    };

    // On a full cluster live jobs never all start, so the wait for that is kept short.
    if (runner->ramp->axis == RAMP_LIVE) {
        segment.wait = WAIT_FOR_STARTS;
        segment.patience = runner->ramp->hold;
    }
    pacer_run_segment(runner->test->dispatcher, segment);
}

// Sends ballast until the level is reached, or a batch brings it no nearer. Returns whether the
// step may then go on to send its probes.
static bool fill(struct step_runner *runner, int64_t wanted, int64_t probes)
{
    int64_t quick_time = QUICK_BATCH_TIME + 2 * runner->test->config.poll_interval;
    int64_t batch = max_i64(runner->stored_batch, FIRST_BATCH);
    if (runner->ramp->axis == RAMP_LIVE)
        batch = wanted;

    int64_t level = ballast_level(runner);
    while (level < wanted) {
        int64_t missing = wanted - level;
        if (!check_can_continue(runner, missing + probes))
            return false;

        int64_t began = now_of(runner);
        send_ballast(runner, min_i64(batch, missing));
        bool was_full_batch = batch <= missing;
        if (was_full_batch && now_of(runner) - began < quick_time) {
            batch *= 2;
            runner->stored_batch = batch;
        }

        int64_t previous_level = level;
        level = ballast_level(runner);
        if (level <= previous_level)
            break;
    }
    return check_can_continue(runner, probes);
}

// Probes

static double probe_gap(const struct ramp *ramp, const struct load_config *config, double level)
{
    if (ramp->axis == RAMP_RATE)
        return SECOND / level;
    return (double)config->mix_gaps[CALL_SUBMIT];
}

static int64_t probes_in_hold(const struct ramp *ramp, const struct load_config *config,
                              double level)
{
    double count = round((double)ramp->hold / probe_gap(ramp, config, level));
    return (int64_t)fmin(fmax(count, 1), COUNT_MAX);
}

int64_t ramp_step_max_probes(const struct ramp *ramp, const struct load_config *config,
                             double level)
{
    // A ramp of the rate may send an empty job behind the others, as pile_up.h explains.
    int64_t probes = probes_in_hold(ramp, config, level);
    if (ramp->axis == RAMP_RATE)
        probes++;
    return probes;
}

// A wait that would miss every goal on the time to running; 0 if there is no such goal. Jobs that
// have not started must be followed for that long, or they would meet the goals by default.
static int64_t wait_beyond_goals(struct goals goals)
{
    int64_t longest = 0;
    for (size_t index = 0; index < goals.count; index++) {
        const struct goal *goal = &goals.items[index];
        if (goal->unit == FIGURE_SECONDS && strstr(goal->name, "time_to_running."))
            longest = max_i64(longest, llround(goal->bound * SECOND) + 1);
    }
    return longest;
}

// The longest that the first probes of a step may take to start.
static int64_t max_probe_wait(const struct step_runner *runner)
{
    const struct load_test *test = runner->test;
    int64_t tolerated = min_i64(TOLERATED_START_TIME, test->config.patience);
    return max_i64(max_i64(runner->ramp->hold, tolerated), wait_beyond_goals(test->goals));
}

static struct job_plan plan_probe(struct step_runner *runner)
{
    if (runner->ramp->axis != RAMP_RATE)
        return EMPTY_JOB;

    // Where only its end tells when a job started, it sleeps no longer than the step needs it to.
    struct job_plan plan = draw_job(runner);
    if (target_hides_start(&runner->test->target, plan.request)) {
        int64_t step_length = pile_up_latest_deadline(runner->ramp->hold, max_probe_wait(runner));
        plan.runtime = min_i64(plan.runtime, step_length);
    }
    return plan;
}

// Submits the probes, and sets `probes` to them. Returns false if the step must be given up.
static bool hold(struct step_runner *runner, double level, struct step_jobs *probes)
{
    const struct ramp *ramp = runner->ramp;
    const struct load_config *config = &runner->test->config;
    struct ledger *ledger = ledger_of(runner);

    size_t first = ledger->jobs.count;
    size_t count = (size_t)probes_in_hold(ramp, config, level);
    for (size_t added = 0; added < count; added++)
        ledger_add_job(ledger, plan_probe(runner));
    if (!journal_new_jobs(runner))
        return false;

    // The times are set only after the journal is on disk, so that the disk causes no lag.
    int64_t began = now_of(runner);
    double gap = probe_gap(ramp, config, level);
    for (size_t offset = 0; offset < count; offset++)
        ledger->jobs.items[first + offset].plan.submit = began + llround((double)offset * gap);

    *probes = (struct step_jobs){
        .first = first,
        .count = count,
        .hold_end = began + ramp->hold,
        .max_wait = max_probe_wait(runner),
        .empty_job = NO_INDEX,
    };
    struct load_segment segment = {
        .purpose = PURPOSE_LOAD,
        .wait = WAIT_FOR_TIME,
        .until = probes->hold_end,
        .patience = NEVER,
    };
    return run_segment(runner, segment);
}

// Where the head hides starts, how long after its start a waiting probe may take to reveal that.
static int64_t time_to_reveal_starts(const struct ledger *ledger, const struct step_jobs *probes)
{
    int64_t longest = 0;
    for (size_t offset = 0; offset < probes->count; offset++) {
        const struct tracked_job *job = &ledger->jobs.items[probes->first + offset];
        if (job->awaiting == AWAITING_START &&
            target_hides_start(ledger->target, job->plan.request))
            longest = max_i64(longest, job->plan.runtime + MAX_EXIT_DELAY);
    }
    return longest;
}

static bool add_empty_job(struct step_runner *runner, struct step_jobs *probes)
{
    struct job_plan plan = EMPTY_JOB;
    plan.is_ballast = true; // so that its wait counts in no figure

    probes->empty_job = (uint32_t)ledger_of(runner)->jobs.count;
    ledger_add_job(ledger_of(runner), plan);
    return journal_new_jobs(runner);
}

// Follows the jobs that still wait, for as long as the verdict depends on them. Returns false if
// the step must be given up.
static bool await_starts(struct step_runner *runner, struct step_jobs *probes)
{
    const struct ledger *ledger = ledger_of(runner);
    int64_t wait = wait_beyond_goals(runner->test->goals);
    if (runner->ramp->axis == RAMP_RATE)
        wait = max_i64(wait, pile_up_deadline(probes, ledger) - probes->hold_end);
    if (wait == 0 || ledger->jobs_awaiting[AWAITING_START] == 0)
        return true;

    if (pile_up_needs_empty_job(probes, ledger)) {
        if (!add_empty_job(runner, probes))
            return false;
    }

    struct load_segment segment = {
        .purpose = PURPOSE_FILL,
        .wait = WAIT_FOR_STARTS,
        .until = now_of(runner) + wait + time_to_reveal_starts(ledger, probes),
        .patience = YEAR, // only `until` is to end the wait
    };
    return run_segment(runner, segment);
}

// Figures

// Adds how many jobs the head has, which is unknown if its latest list failed.
static void put_job_counts(const struct ledger *ledger, json_t *step)
{
    if (ledger_is_list_current(ledger)) {
        json_put(step, "live", json_integer(ledger->last_list.live));
        json_put(step, "stored", json_integer(ledger->last_list.stored));
    } else {
        json_put(step, "live", json_null());
        json_put(step, "stored", json_null());
    }
}

static void put_figures_and_verdict(const struct load_test *test, int64_t began, int64_t ended,
                                    json_t *step)
{
    // The jobs are counted into a copy, because the test's total audits them all again at its end.
    struct tally *tally = tally_create();
    tally_join(tally, &test->dispatcher->tally);
    tally_raise_peak(tally, PEAK_DURATION, ended - began);
    job_audit_count(&test->dispatcher->ledger, test->source, began, ended, tally);
    tally_put_figures(tally, step);
    tally_destroy(tally);

    verdict_judge_step(test->goals, step);

    // These figures have a meaning only for a whole test.
    json_object_del(step, "cleanup");
    json_object_del(step, "simulated");
    json_object_del(step, "sending_time");
}

json_t *ramp_step_run(struct step_runner *runner, double level)
{
    struct load_test *test = runner->test;
    struct dispatcher *dispatcher = test->dispatcher;
    bool is_rate = runner->ramp->axis == RAMP_RATE;
    int64_t ballast = is_rate ? 0 : (int64_t)level;
    int64_t max_probes = ramp_step_max_probes(runner->ramp, &test->config, level);

    // The step before may have had a higher level. Then this step begins with a tally of its own.
    if (check_can_continue(runner, max_probes))
        remove_jobs(runner, ballast);
    tally_join(test->total, &dispatcher->tally);
    tally_clear(&dispatcher->tally);
    int64_t began = now_of(runner);
    size_t first_job = dispatcher->ledger.jobs.count;

    dispatcher->activity = phrase_of("filling to %s", human_number(level).text);
    if (!fill(runner, ballast, max_probes))
        return NULL;
    double reached = level;
    if (!is_rate)
        reached = (double)ballast_level(runner);

    dispatcher->activity = phrase_of("holding %s%s", human_number(level).text, is_rate ? "/s" : "");
    struct step_jobs probes;
    if (!hold(runner, level, &probes))
        return NULL;
    if (!await_starts(runner, &probes))
        return NULL;

    // These describe the head as it is before the probes are removed.
    json_t *step = json_object();
    json_put_number(step, "level", level);
    json_put_number(step, "reached", reached);
    json_put_number(step, "began", in_seconds(began));
    put_job_counts(&dispatcher->ledger, step);
    if (is_rate)
        json_put(step, "starts", pile_up_figures(&probes, &dispatcher->ledger));
    head_estimate_update(&test->estimate, &dispatcher->ledger, first_job);

    // The verdict comes after the removal, for that can bring findings too.
    int64_t ended = now_of(runner);
    remove_jobs(runner, ballast);
    json_put_number(step, "cleared_in", in_seconds(now_of(runner) - ended));
    put_figures_and_verdict(test, began, ended, step);
    return step;
}
