#include "loadgen/tracking/pile_up.h"

#include "base/io/json.h"
#include "loadgen/tracking/stage_times.h"

// By this much, a wait may exceed those of the first jobs by chance.
#define JITTER SECOND

static const struct tracked_job *job_of_step(const struct step_jobs *step,
                                             const struct ledger *ledger, size_t offset)
{
    return &ledger->jobs.items[step->first + offset];
}

// The longest wait among the first third of the jobs; NEVER while one of them still waits.
static int64_t longest_early_wait(const struct step_jobs *step, const struct ledger *ledger)
{
    size_t early_jobs = (step->count + 2) / 3;
    int64_t longest = 0;
    for (size_t offset = 0; offset < early_jobs; offset++) {
        const struct tracked_job *job = job_of_step(step, ledger, offset);
        if (job->awaiting == AWAITING_START)
            return NEVER;
        if (window_has_happened(job->observed.start))
            longest = max_i64(longest, window_middle(job->observed.start) - job->plan.submit);
    }
    return longest;
}

int64_t pile_up_latest_deadline(int64_t hold_end, int64_t max_wait)
{
    return hold_end + max_wait + JITTER;
}

int64_t pile_up_deadline(const struct step_jobs *step, const struct ledger *ledger)
{
    // The first jobs may have been lucky in how soon the scheduler's next pass came.
    int64_t allowed_wait = min_i64(longest_early_wait(step, ledger), step->max_wait);
    allowed_wait = max_i64(allowed_wait, ledger->target->pass_interval);
    return step->hold_end + allowed_wait + JITTER;
}

static bool needs_resources(const struct request *request)
{
    return request->cpus || request->gpus || request->memory || request->resources ||
           request->labels;
}

bool pile_up_needs_empty_job(const struct step_jobs *step, const struct ledger *ledger)
{
    if (ledger->target->explains_pending)
        return false;

    for (size_t offset = 0; offset < step->count; offset++) {
        const struct tracked_job *job = job_of_step(step, ledger, offset);
        if (job->awaiting == AWAITING_START && needs_resources(job->plan.request))
            return true;
    }
    return false;
}

struct pile_up {
    int64_t started; // in time
    int64_t piled_up;

    // Of the jobs that piled up.
    int64_t overtaken; // by the empty job
    int64_t by_reason[PENDING_REASONS];
    int64_t by_stage[JOB_STAGES + 1]; // at the deadline, where jobs run as pods
    const char *limit_message;        // of one that a limit held back; or NULL
};

static struct pile_up count_pile_up(const struct step_jobs *step, const struct ledger *ledger,
                                    int64_t deadline)
{
    int64_t empty_job_start = NEVER;
    if (step->empty_job != NO_INDEX)
        empty_job_start = ledger->jobs.items[step->empty_job].observed.start.latest;

    struct pile_up pile_up = {0};
    for (size_t offset = 0; offset < step->count; offset++) {
        const struct tracked_job *job = job_of_step(step, ledger, offset);
        const struct job_observation *observed = &job->observed;

        // A job that was rejected or failed while it waited counts as neither.
        bool has_piled_up = job->awaiting == AWAITING_START || observed->start.earliest >= deadline;
        if (!has_piled_up) {
            if (window_has_happened(observed->start))
                pile_up.started++;
            continue;
        }

        pile_up.piled_up++;
        pile_up.by_reason[observed->pending_reason]++;
        if (target_has_pods(ledger->target))
            pile_up.by_stage[stage_at(ledger, step->first + offset, deadline)]++;
        if (empty_job_start < observed->start.latest)
            pile_up.overtaken++;

        // A job with pods loses its reason once it has them, which may be after the deadline.
        bool was_limited = observed->pending_reason == PENDING_LIMIT ||
                           (target_has_pods(ledger->target) && observed->limit_message);
        if (was_limited)
            pile_up.limit_message = observed->limit_message;
    }
    return pile_up;
}

// The stage in which most of them were; JOB_STAGES if none was in any.
static enum job_stage fullest_stage(const struct pile_up *pile_up)
{
    enum job_stage fullest = JOB_STAGES;
    int64_t most = 0;
    for (enum job_stage stage = 0; stage < JOB_STAGES; stage++) {
        if (pile_up->by_stage[stage] > most) {
            most = pile_up->by_stage[stage];
            fullest = stage;
        }
    }
    return fullest;
}

// NULL if no job piled up.
static const char *cause_of(const struct pile_up *pile_up)
{
    if (pile_up->piled_up == 0)
        return NULL;

    enum job_stage stage = fullest_stage(pile_up);
    if (stage == STAGE_BLOCKED)
        return "limit";
    if (stage != JOB_STAGES && stage != STAGE_UNSCHEDULABLE)
        return "head";

    // A scheduler gives reasons only for the jobs that it has looked at, so a few speak for all.
    if (pile_up->by_reason[PENDING_LIMIT] > pile_up->by_reason[PENDING_RESOURCES])
        return "limit";
    if (pile_up->by_reason[PENDING_RESOURCES] > 0 || stage == STAGE_UNSCHEDULABLE)
        return "cluster";

    bool were_most_overtaken = 2 * pile_up->overtaken > pile_up->piled_up;
    return were_most_overtaken ? "cluster" : "head";
}

json_t *pile_up_figures(const struct step_jobs *step, const struct ledger *ledger)
{
    int64_t deadline = pile_up_deadline(step, ledger);
    struct pile_up pile_up = count_pile_up(step, ledger, deadline);

    json_t *figures = json_object();
    json_put_number(figures, "jobs", (double)step->count);
    json_put_number(figures, "started", (double)pile_up.started);
    json_put_number(figures, "piled_up", (double)pile_up.piled_up);
    json_put_number(figures, "grace_time", in_seconds(deadline - step->hold_end));
    json_put(figures, "cause", json_string(cause_of(&pile_up)));
    json_put(figures, "limit", json_string(pile_up.limit_message));

    enum job_stage stage = fullest_stage(&pile_up);
    if (stage != JOB_STAGES)
        json_put(figures, "stage", json_string(JOB_STAGE_NAMES[stage]));
    return figures;
}

json_t *pile_up_goal_figures(void)
{
    return json_pack("{si}", "piled_up", 0);
}
