#include "scheduler/scaling/last_resort.h"

#include "scheduler/scaling/idle_nodes.h"

static bool some_node_boots(const struct autoscaler *autoscaler)
{
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        if (autoscaler->pools.items[index].booting > 0)
            return true;
    }
    return false;
}

bool last_resort_takes_over(struct last_resort *resort, struct autoscaler *autoscaler,
                            struct demand first)
{
    struct scheduler *scheduler = autoscaler->scheduler;
    if (scheduler->running.count > 0 || some_node_boots(autoscaler))
        return false;

    // Under Slurm's cycle, a job that fits may have to wait for the next pass.
    if (shape_fits(&scheduler->fitter, first.shape, &scheduler->nodes.free))
        return false;

    resort->simple = AUTOSCALER_SIMPLE.create(autoscaler);
    autoscaler_note_waiting_jobs(autoscaler);
    AUTOSCALER_SIMPLE.round(autoscaler, resort->simple);
    return true;
}

bool last_resort_goes_on(struct last_resort *resort, struct autoscaler *autoscaler)
{
    if (!resort->simple)
        return false;

    const struct scheduler *scheduler = autoscaler->scheduler;
    if (scheduler->running.count == 0 && scheduler_has_waiting(scheduler)) {
        AUTOSCALER_SIMPLE.round(autoscaler, resort->simple);
        return true;
    }

    last_resort_free(resort);
    idle_nodes_take_back_all(autoscaler);
    return false;
}

void last_resort_free(struct last_resort *resort)
{
    if (resort->simple)
        AUTOSCALER_SIMPLE.destroy(resort->simple);
    resort->simple = NULL;
}

void last_resort_note_job(struct autoscaler *autoscaler, void *state, uint32_t ticket,
                          bool has_joined)
{
    const struct last_resort *resort = state;
    if (resort->simple)
        AUTOSCALER_SIMPLE.note_job(autoscaler, resort->simple, ticket, has_joined);
}

void last_resort_change_scheduler(struct autoscaler *autoscaler, void *state)
{
    const struct last_resort *resort = state;
    if (resort->simple)
        AUTOSCALER_SIMPLE.change_scheduler(autoscaler, resort->simple);
}
