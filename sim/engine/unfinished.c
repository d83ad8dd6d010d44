#include "sim/engine/unfinished.h"

#include "base/util/memory.h"
#include "sim/engine/active_jobs.h"
#include "sim/engine/engine_state.h"
#include "sim/engine/lost_dependents.h"

static void record_running(struct engine *engine, const struct active_job *job)
{
    active_job_record_use(engine, job);

    struct prospect prospect = lifecycle_job_prospect(&job->life);
    if (prospect.state == JOB_TIMEOUT && prospect.ending == ENDING_USUAL)
        engine->schedule->prospects[job->index] = JOB_TIMEOUT;
}

// Names what a queued job would wait for for ever.
static void describe_stranding(const struct engine *engine, uint32_t ticket, struct error *words)
{
    struct scheduler *scheduler = engine->shapes.scheduler;
    if (stall_job_lacks_nodes(engine, ticket))
        error_write(words, false, "nodes that do not come back");
    else if (query_job_cause(scheduler, ticket) == CAUSE_QUEUE)
        error_write(words, false, "its turn, behind a job that can never start");
    else if (query_job_cause(scheduler, ticket) == CAUSE_BOOT)
        error_write(words, false,
                    "new nodes that the autoscaler `%s` does not launch for such a job; a higher "
                    "`min` would provide them",
                    policy_rule_name(engine->config->policy, POLICY_AUTOSCALER));
    else if (!query_job_obstacle(scheduler, ticket, words))
        error_write(words, false, "room that it can never have");
}

static void record_waiting(struct engine *engine, const struct active_job *job)
{
    struct schedule *schedule = engine->schedule;
    bool is_stranded = schedule->stranded > 0;
    struct error words;
    if (is_stranded && !lifecycle_job_is_held(&job->life)) {
        schedule->prospects[job->index] = JOB_REJECTED;
        describe_stranding(engine, job->life.ticket, &words);
        engine_record_reason(engine, job->index, words.text);
        return;
    }

    bool needs_reason = is_stranded || engine->config->keeps_history;
    if (needs_reason && engine_describe_obstacle(engine, job->index, &job->life, &words))
        engine_record_reason(engine, job->index, words.text);
}

static void record_queue_positions(const struct engine *engine)
{
    struct schedule *schedule = engine->schedule;
    ticket_list tickets = {0};
    query_queue_order(engine->shapes.scheduler, engine->now.time, &tickets);

    schedule->queue_positions = memory_zeroed(schedule->submitted, sizeof(uint32_t));
    for (uint32_t place = 0; place < tickets.count; place++)
        schedule->queue_positions[engine_find_job(engine, tickets.items[place])->index] = place + 1;
    array_free(&tickets);
}

// Stopping the clock must not hide the jobs that are bound to be lost, so each job's prospect is
// recorded beside its state.
void unfinished_jobs_record(struct engine *engine)
{
    struct schedule *schedule = engine->schedule;
    schedule->prospects = memory_zeroed(schedule->submitted, sizeof *schedule->prospects);
    for (size_t index = 0; index < schedule->submitted; index++)
        schedule->prospects[index] = schedule->states[index];
    simulated_head_foresee(engine, schedule->prospects);

    const struct lifecycle *lifecycle = &engine->lifecycle;
    for (size_t slot = 0; slot < lifecycle->by_slot.count; slot++) {
        const struct active_job *job = (struct active_job *)lifecycle->by_slot.items[slot];
        if (!job)
            continue;

        if (job->life.state == JOB_RUNNING)
            record_running(engine, job);
        else
            record_waiting(engine, job);
    }

    lost_dependents_find_unfinished(engine);
    if (engine->config->keeps_history && scheduler_has_waiting(engine->shapes.scheduler))
        record_queue_positions(engine);
}
