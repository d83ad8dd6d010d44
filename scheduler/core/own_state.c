#include "scheduler/core/own_state.h"

#include <string.h>

#include "base/util/memory.h"
#include "scheduler/core/state.h"

struct own_state *own_state_create(const struct policy *policy)
{
    if (!policy_has_own_rules(policy))
        return NULL;
    return memory_zeroed(1, sizeof(struct own_state));
}

void own_state_destroy(struct scheduler *scheduler)
{
    struct own_state *own = scheduler->own;
    if (!own)
        return;

    if (own->order_session)
        scheduler->policy.own.order->close(own->order_session);
    if (own->placement_session)
        scheduler->policy.own.placement->close(own->placement_session);
    array_free(&own->times);
    array_free(&own->unranked);
    array_free(&own->user_keys);
    array_free(&own->keys);
    free(own);
}

void own_state_carry_over(struct scheduler *to, struct scheduler *from)
{
    struct own_state *empty = to->own;
    to->own = from->own;
    from->own = empty;
    to->pass.starts_reorder = from->pass.starts_reorder;
}

bool scheduler_check_own_rules(const struct scheduler *scheduler, struct error *error)
{
    if (!scheduler->own || !scheduler->own->has_failed)
        return true;

    *error = scheduler->own->failure;
    return false;
}

// The rule has written its error to `failure`.
static void note_failure(struct scheduler *scheduler)
{
    scheduler->own->has_failed = true;
    scheduler->max_starts = 0;
}

// Whether the rule can be asked. It opens the session if need be.
static bool is_ready(struct scheduler *scheduler, const struct own_rule *rule, void **session)
{
    struct own_state *own = scheduler->own;
    if (!*session && !own->has_failed) {
        *session = rule->open(rule->definition, scheduler->seed, &own->failure);
        if (!*session)
            note_failure(scheduler);
    }
    return !own->has_failed;
}

// A higher number gets a lower rank, and only equal numbers get the same. The bits of a double that
// is not negative are in the order of its value.
static int64_t rank_of(double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    int64_t magnitude = bits & INT64_MAX;
    return bits < 0 ? magnitude : -magnitude;
}

// The order.

void own_note_submit(struct scheduler *scheduler, uint32_t ticket, const struct submission *job)
{
    struct own_state *own = scheduler->own;
    while (own->times.count <= ticket)
        array_push(&own->times, (struct job_times){0});
    own->times.items[ticket] = (struct job_times){
        .submitted = job->submitted, .eligible = job->time, .has_limit = job->limit != NEVER};
}

void own_note_queued(struct scheduler *scheduler, uint32_t ticket)
{
    if (scheduler->policy.own.order)
        array_push(&scheduler->own->unranked, ticket);
}

static struct priority_traits traits_of(const struct scheduler *scheduler)
{
    return scheduler->policy.own.order->traits(scheduler->own->order_session);
}

// Jobs are ranked one after another, and many have the same shape as the one before.
struct ranker {
    struct scheduler *scheduler;
    double now;
    bool is_by_user;           // the rule has told only users apart so far
    const struct shape *shape; // that `facts` describes; or NULL
    struct job_facts facts;
};

static int64_t ask_for_key(struct ranker *ranker, uint32_t ticket)
{
    struct scheduler *scheduler = ranker->scheduler;
    struct own_state *own = scheduler->own;
    if (own->has_failed)
        return 0;

    const struct shape *shape = scheduler_original_of(scheduler, ticket);
    if (shape != ranker->shape)
        own_describe_shape(scheduler, shape, &ranker->facts);
    ranker->shape = shape;
    own_describe_times(scheduler, ticket, &ranker->facts);

    double priority = 0;
    const struct own_rule *order = scheduler->policy.own.order;
    if (!order->priority(own->order_session, &ranker->facts, ranker->now, &priority, &own->failure))
        note_failure(scheduler);
    return rank_of(priority);
}

static int64_t key_of(struct ranker *ranker, uint32_t ticket)
{
    if (!ranker->is_by_user)
        return ask_for_key(ranker, ticket);

    struct own_state *own = ranker->scheduler->own;
    uint32_t share_node = scheduler_original_of(ranker->scheduler, ticket)->share_node;
    while (own->user_keys.count <= share_node)
        array_push(&own->user_keys, (struct user_key){0});

    struct user_key *known = &own->user_keys.items[share_node];
    if (known->ranking != own->rankings) {
        *known = (struct user_key){.ranking = own->rankings, .key = ask_for_key(ranker, ticket)};
        ranker->is_by_user = traits_of(ranker->scheduler).is_of_user;
    }
    return known->key;
}

static void rank_classes(struct ranker *ranker, const class_list *classes)
{
    struct queue *queue = &ranker->scheduler->queue;
    struct own_state *own = ranker->scheduler->own;
    for (size_t index = 0; index < classes->count; index++) {
        uint32_t number = classes->items[index].number;
        own->keys.count = 0;

        uint32_t ticket = queue->classes.items[number].first;
        for (; ticket != NO_INDEX; ticket = queue->entries.items[ticket].next)
            array_push(&own->keys, key_of(ranker, ticket));
        queue_set_class_keys(queue, number, own->keys.items);
    }
}

static void rank_newcomers(struct ranker *ranker)
{
    struct queue *queue = &ranker->scheduler->queue;
    const number_list *unranked = &ranker->scheduler->own->unranked;
    for (size_t index = 0; index < unranked->count; index++) {
        uint32_t ticket = unranked->items[index];
        if (queue_has(queue, ticket))
            queue_set_key(queue, ticket, key_of(ranker, ticket));
    }
}

static bool must_rank_all(const struct scheduler *scheduler)
{
    const struct own_state *own = scheduler->own;
    enum priority_change change = traits_of(scheduler).change;
    if (change == PRIORITY_IS_FIXED || own->leaves_unsorted)
        return false;
    if (own->are_ranks_stale)
        return true;
    return change == PRIORITY_CHANGES_WITH_STARTS &&
           own->ranked_as_of != scheduler->users.shares.changes;
}

void own_rank_jobs(struct scheduler *scheduler)
{
    struct own_state *own = scheduler->own;
    const struct own_rule *order = scheduler->policy.own.order;
    if (!order || !is_ready(scheduler, order, &own->order_session))
        return;

    own->rankings++;
    struct ranker ranker = {.scheduler = scheduler,
                            .now = own_now(scheduler),
                            .is_by_user = traits_of(scheduler).is_of_user};
    if (must_rank_all(scheduler)) {
        rank_classes(&ranker, &scheduler->queue.active);
        rank_classes(&ranker, &scheduler->queue.held);
    } else {
        rank_newcomers(&ranker);
    }

    own->unranked.count = 0;
    own->are_ranks_stale = own->leaves_unsorted;
    own->ranked_as_of = scheduler->users.shares.changes;
    scheduler->pass.starts_reorder = traits_of(scheduler).change == PRIORITY_CHANGES_WITH_STARTS;
}

// Leaving the queue unsorted.

// Evictions, autoscalers and the timers of a cycle follow the order even if no job fits.
void scheduler_allow_unsorted_queue(struct scheduler *scheduler)
{
    if (scheduler->policy.own.order)
        scheduler->own->may_leave_unsorted = !scheduler->preemption &&
                                             !scheduler->queue.watcher.note &&
                                             scheduler->rules.cycle->passes_at_each_event;
}

static bool some_job_fits(struct scheduler *scheduler, const class_list *classes)
{
    const struct avail_view *free = &scheduler->nodes.free;
    for (size_t index = 0; index < classes->count; index++) {
        const struct listed_class *listed = &classes->items[index];
        if (listed->min_total.cpus > free->cpus || listed->min_total.gpus > free->gpus)
            continue;

        struct shape *smallest =
            scheduler->queue.classes.items[listed->number].shape->job_class->smallest;
        if (!smallest->rejection && pass_fits_now(&scheduler->pass, smallest))
            return true;
    }
    return false;
}

void own_begin_pass(struct scheduler *scheduler)
{
    struct own_state *own = scheduler->own;
    if (!own->may_leave_unsorted || !own->order_session)
        return;

    struct priority_traits traits = traits_of(scheduler);
    if (traits.change == PRIORITY_IS_FIXED || !traits.is_repeatable)
        return;

    // The pass may release a class that is held.
    own->leaves_unsorted = !some_job_fits(scheduler, &scheduler->queue.active) &&
                           !some_job_fits(scheduler, &scheduler->queue.held);
}

void own_end_pass(struct scheduler *scheduler)
{
    INVARIANT(!scheduler->own->leaves_unsorted || scheduler->decisions.starts.count == 0);
    scheduler->own->leaves_unsorted = false;
}

void own_finish_sorting(struct scheduler *scheduler)
{
    if (scheduler->own && scheduler->own->are_ranks_stale)
        own_rank_jobs(scheduler);
}

// The placement.

void own_note_placing(struct scheduler *scheduler, uint32_t ticket)
{
    scheduler->own->placed_ticket = ticket;
    scheduler->own->placed_shape = NULL;
}

int64_t own_rank_node(void *context, const struct shape *shape, uint32_t node)
{
    struct scheduler *scheduler = context;
    struct own_state *own = scheduler->own;
    const struct own_rule *placement = scheduler->policy.own.placement;
    if (!is_ready(scheduler, placement, &own->placement_session))
        return 0;

    if (shape != own->placed_shape) {
        own_describe_shape(scheduler, shape, &own->placed_job);
        own_describe_times(scheduler, own->placed_ticket, &own->placed_job);
        own->placed_shape = shape;
    }

    struct node_facts facts;
    own_describe_node(scheduler, node, &facts);

    double score = 0;
    if (!placement->score(own->placement_session, &facts, &own->placed_job, &score, &own->failure))
        note_failure(scheduler);
    return rank_of(score);
}
