// The rule `kubernetes`: Kubernetes' cluster-autoscaler, with the expander `least-waste`. Its
// rounds are called scans. Each may grow one pool, or else remove nodes that are not needed.
#include "base/util/memory.h"
#include "scheduler/scaling/kubernetes_state.h"
#include "scheduler/scaling/survey.h"

// Returns whether the last resort has taken over.
static bool grow_if_due(struct cluster_autoscaler *state)
{
    struct autoscaler *autoscaler = state->autoscaler;
    int64_t due = kubernetes_time_to_grow(state);
    if (due != NEVER && due > autoscaler->now) {
        autoscaler_ask_for_round(autoscaler, due);
        return false;
    }

    if (due != NEVER && kubernetes_grow(state)) {
        state->no_removal_until = autoscaler->now + max_i64(state->tuning->delay_after_add, 1);
        autoscaler_ask_for_round(autoscaler, autoscaler->now);
        return false;
    }
    return state->demands.count > 0 &&
           last_resort_takes_over(&state->last_resort, autoscaler, state->demands.items[0]);
}

static void scan(struct autoscaler *autoscaler, void *rule_state)
{
    struct cluster_autoscaler *state = rule_state;
    state->scan++;
    if (last_resort_goes_on(&state->last_resort, autoscaler))
        return;

    state->tuning = &autoscaler->scheduler->policy.scaling;
    survey_nodes(autoscaler, &state->present);
    overlay_begin(&state->planned, &autoscaler->scheduler->nodes.free);

    kubernetes_place_waiting_pods(state);
    if (!grow_if_due(state))
        kubernetes_shrink(state);
}

static void note_job(struct autoscaler *autoscaler, void *rule_state, uint32_t ticket,
                     bool has_joined)
{
    struct cluster_autoscaler *state = rule_state;
    if (has_joined && shape_is_expendable(queue_shape_of(&autoscaler->scheduler->queue, ticket)))
        state->has_expendable_pods = true;
    last_resort_note_job(autoscaler, &state->last_resort, ticket, has_joined);
}

static void *create(struct autoscaler *autoscaler)
{
    struct cluster_autoscaler *state = memory_zeroed(1, sizeof *state);
    state->autoscaler = autoscaler;
    state->memories = memory_zeroed(autoscaler->cluster->nodes.count, sizeof *state->memories);
    return state;
}

static void drop_overlays(struct cluster_autoscaler *state)
{
    overlay_free(&state->planned);
    overlay_free(&state->fresh);
    state->planned = (struct overlay){0};
    state->fresh = (struct overlay){0};
}

// The new scheduler may count other resources, so that the overlays' copies would not do.
static void change_scheduler(struct autoscaler *autoscaler, void *rule_state)
{
    struct cluster_autoscaler *state = rule_state;
    drop_overlays(state);
    last_resort_change_scheduler(autoscaler, &state->last_resort);
}

static void destroy(void *rule_state)
{
    struct cluster_autoscaler *state = rule_state;
    last_resort_free(&state->last_resort);
    drop_overlays(state);
    for (size_t index = 0; index < state->moves.count; index++)
        allocation_free(&state->moves.items[index]);

    array_free(&state->moves);
    array_free(&state->present);
    queue_walk_free(&state->walk);
    array_free(&state->demands);
    array_free(&state->unplaced);
    array_free(&state->candidates);
    array_free(&state->destinations);
    free(state->memories);
    free(state);
}

static int64_t scan_interval(const struct policy *policy)
{
    return policy->scaling.scan_interval;
}

const struct autoscaler_rule AUTOSCALER_KUBERNETES = {
    .round = scan,
    .create = create,
    .destroy = destroy,
    .note_job = note_job,
    .change_scheduler = change_scheduler,
    .interval = scan_interval,
    .idle_timeout = 10 * MINUTE,
    .keys = {"scan_interval", "delay_after_add", "utilization_threshold"},
};
