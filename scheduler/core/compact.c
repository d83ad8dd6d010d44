// Frees what a scheduler keeps for jobs that are gone: their shapes, classes, users and texts.
//
// These are never freed one by one, since the caches of fitting, planning and placement point to
// them. Instead the jobs move to a new scheduler, whose caches are empty, and the old one is
// destroyed. That happens only once most shapes have no job, so on average it adds a constant to
// the cost of making a shape.
#include "base/util/memory.h"
#include "base/util/sort.h"
#include "scheduler/core/preempt_state.h"

enum {
    // So many shapes may always be without a job. An ordinary workload is thus never compacted.
    SPARE_SHAPES = 4096,

    // A placement rule that learns the mix of jobs goes on knowing so many of the commonest shapes.
    LEARNED_SHAPES = 1024,

    // Making one shape costs about as much as copying so many unused tickets.
    TICKETS_PER_SHAPE = 64,
};

// A shape, and how much speaks for keeping it.
struct candidate {
    double weight;
    uint32_t number;
};

typedef ARRAY(struct candidate) candidate_list;

static int by_weight(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->weight > b->weight)
        return -1;
    if (a->weight < b->weight)
        return 1;

    // Among equals, the later one says more about what is to come.
    return compare_i64(b->number, a->number);
}

static void sort_candidates(candidate_list *candidates)
{
    array_sort(candidates, by_weight);
}

bool scheduler_needs_compacting(const struct scheduler *scheduler)
{
    size_t tickets = scheduler->running_by_ticket.count;
    size_t jobs = tickets - scheduler->unused_tickets.count + (size_t)scheduler->held_jobs;

    // The allowance grows with all that makes compacting slow.
    size_t allowed = SPARE_SHAPES + 2 * jobs + scheduler->nodes.count + tickets / TICKETS_PER_SHAPE;
    return scheduler->queue.shapes.count > allowed;
}

static uint32_t move_shape(struct scheduler *to, const struct scheduler *from, uint32_t shape)
{
    return scheduler_shape_for(to, request_set_at(&from->requests, shape));
}

static void move_running_job(struct scheduler *to, const struct running_job *old)
{
    struct running_job *job = scheduler_add_running(to, old->ticket, old->started);
    const struct shape *shape = queue_shape_of(&to->queue, old->ticket);
    allocation_copy(&job->allocation, &old->allocation);

    for (size_t index = 0; index < job->allocation.nodes.count; index++) {
        // The list of resources belongs to the old scheduler's catalog.
        struct node_alloc *alloc = &job->allocation.nodes.items[index];
        if (alloc->resources)
            alloc->resources = shape_part(shape, alloc->part)->resources;
    }

    if (old->awaits_room)
        scheduler_note_allocated(to, job);
    else
        scheduler_take_allocation(to, job);
}

static void move_jobs(struct scheduler *to, const struct scheduler *from)
{
    bool *is_unused = memory_zeroed(from->running_by_ticket.count, sizeof *is_unused);
    for (size_t index = 0; index < from->unused_tickets.count; index++) {
        uint32_t ticket = from->unused_tickets.items[index];
        is_unused[ticket] = true;
        array_push(&to->unused_tickets, ticket);
    }

    for (uint32_t ticket = 0; ticket < from->running_by_ticket.count; ticket++) {
        array_push(&to->running_by_ticket, NULL);
        if (is_unused[ticket])
            continue;

        uint32_t shape = move_shape(to, from, scheduler_shape_of(from, ticket));
        struct queue_entry *entry = queue_set_shape(&to->queue, ticket, shape);
        entry->key = from->queue.entries.items[ticket].key;
        entry->sequence = queue_sequence_of(&from->queue, ticket);
        entry->limit = queue_limit_of(&from->queue, ticket);
        variants_note_submit(to, ticket, from->variants.submit_times.items[ticket]);
        limits_count_submitted(&to->limits, queue_shape_of(&to->queue, ticket)->limits, 1);
        if (!from->running_by_ticket.items[ticket])
            scheduler_enqueue(to, ticket, to->pass.now);
    }
    free(is_unused);

    for (size_t index = 0; index < from->running.count; index++)
        move_running_job(to, from->running.items[index]);
}

static void move_learned_mix(struct scheduler *to, const struct scheduler *from)
{
    candidate_list shapes = {0};
    for (uint32_t shape = 0; shape < from->queue.shapes.count; shape++) {
        int64_t jobs = from->queue.shapes.items[shape]->jobs_learned;
        if (jobs > 0)
            array_push(&shapes, (struct candidate){.weight = (double)jobs, .number = shape});
    }
    sort_candidates(&shapes);

    for (size_t rank = 0; rank < shapes.count && rank < LEARNED_SHAPES; rank++) {
        uint32_t old = shapes.items[rank].number;
        uint32_t shape = move_shape(to, from, old);
        placer_learn(&to->placer, scheduler_shape_at(to, shape),
                     from->queue.shapes.items[old]->jobs_learned);
    }
    array_free(&shapes);
}

static void move_node_states(struct scheduler *to, const struct scheduler *from)
{
    nodes_copy_presences(&to->nodes, &from->nodes);
    for (size_t index = 0; index < from->nodes.not_up.count; index++) {
        uint32_t node = from->nodes.not_up.items[index];
        nodes_set_state(&to->nodes, node, from->nodes.states[node]);
        to->queue_needs_refresh = true;
    }
}

// The users must have been moved.
static void move_rule_states(struct scheduler *to, struct scheduler *from)
{
    if (to->rules.cycle->carry_over)
        to->rules.cycle->carry_over(to->cycle_state, from->cycle_state);

    if (to->rules.order->carry_over) {
        struct order_context to_context = scheduler_order_context(to);
        struct order_context from_context = scheduler_order_context(from);
        to->rules.order->carry_over(&to_context, &from_context);
    }
}

struct scheduler *scheduler_compact(struct scheduler *scheduler, int64_t now, user_function *forget,
                                    void *context, uint32_t *held_shapes, size_t held_count)
{
    struct scheduler *fresh = scheduler_create(scheduler->catalog.cluster, &scheduler->policy, 0);
    fresh->seed = scheduler->seed;
    fresh->pass.now = scheduler->pass.now;
    fresh->knows_mix_in_advance = scheduler->knows_mix_in_advance;
    fresh->queue.floor = scheduler->queue.floor;
    fresh->queue.submissions = scheduler->queue.submissions;

    own_state_carry_over(fresh, scheduler);
    move_node_states(fresh, scheduler);
    move_jobs(fresh, scheduler);
    for (size_t index = 0; index < held_count; index++) {
        held_shapes[index] = move_shape(fresh, scheduler, held_shapes[index]);
        scheduler_count_held(fresh, held_shapes[index], 1);
    }
    if (fresh->preemption)
        preemption_carry_over(fresh, scheduler);
    move_learned_mix(fresh, scheduler);
    share_tree_carry_over(&fresh->users.shares, &scheduler->users.shares, now, forget, context);
    move_rule_states(fresh, scheduler);

    scheduler_destroy(scheduler);
    return fresh;
}
