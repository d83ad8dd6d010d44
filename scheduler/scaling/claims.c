#include "scheduler/scaling/claims.h"

#include "base/util/memory.h"

static const struct nodes *real_nodes(const struct claims *claims)
{
    return &claims->autoscaler->scheduler->nodes;
}

void claims_init(struct claims *claims, const struct autoscaler *autoscaler)
{
    *claims = (struct claims){.autoscaler = autoscaler};
    const struct nodes *nodes = real_nodes(claims);
    nodes_init(&claims->unclaimed_room, nodes->catalog, false);
    nodes_copy_presences(&claims->unclaimed_room, nodes);
    claims->by_node = memory_zeroed(nodes->count, sizeof *claims->by_node);
    claims->is_booting = memory_zeroed(nodes->count, sizeof *claims->is_booting);
}

void claims_free(struct claims *claims)
{
    for (size_t ticket = 0; ticket < claims->by_ticket.count; ticket++)
        allocation_free(&claims->by_ticket.items[ticket].allocation);
    for (uint32_t node = 0; node < claims->unclaimed_room.count; node++)
        array_free(&claims->by_node[node]);

    free(claims->by_node);
    free(claims->is_booting);
    array_free(&claims->by_ticket);
    array_free(&claims->by_class);
    array_free(&claims->claimed);
    array_free(&claims->classes_unclaimed);
    array_free(&claims->released_nodes);
    nodes_free(&claims->unclaimed_room);
}

// The lists of jobs that have no claim.

static uint32_t class_of(const struct claims *claims, uint32_t ticket)
{
    return claims->autoscaler->scheduler->queue.entries.items[ticket].job_class;
}

// Makes the two neighbours. NO_INDEX stands for either end of the list.
static void join(struct claims *claims, struct unclaimed_jobs *jobs, uint32_t earlier,
                 uint32_t later)
{
    if (earlier == NO_INDEX)
        jobs->first = later;
    else
        claims->by_ticket.items[earlier].next = later;

    if (later == NO_INDEX)
        jobs->last = earlier;
    else
        claims->by_ticket.items[later].previous = earlier;
}

static void list_unclaimed(struct claims *claims, uint32_t ticket, bool comes_first)
{
    uint32_t number = class_of(claims, ticket);
    while (claims->by_class.count <= number)
        array_push(&claims->by_class, (struct unclaimed_jobs){.first = NO_INDEX, .last = NO_INDEX});

    struct unclaimed_jobs *jobs = &claims->by_class.items[number];
    uint32_t earlier = comes_first ? NO_INDEX : jobs->last;
    uint32_t later = comes_first ? jobs->first : NO_INDEX;
    join(claims, jobs, earlier, ticket);
    join(claims, jobs, ticket, later);

    jobs->count++;
    if (jobs->count == 1) {
        jobs->position = (uint32_t)claims->classes_unclaimed.count;
        array_push(&claims->classes_unclaimed, number);
    }
}

static void unlist_unclaimed(struct claims *claims, uint32_t ticket)
{
    struct unclaimed_jobs *jobs = &claims->by_class.items[class_of(claims, ticket)];
    const struct claim *claim = &claims->by_ticket.items[ticket];
    join(claims, jobs, claim->previous, claim->next);

    jobs->count--;
    if (jobs->count == 0) {
        uint32_t last = array_pop(&claims->classes_unclaimed);
        claims->classes_unclaimed.items[jobs->position] = last;
        claims->by_class.items[last].position = jobs->position;
    }
}

// Claims.

void claims_add(struct claims *claims, uint32_t ticket, const struct shape *part,
                const struct allocation *allocation)
{
    unlist_unclaimed(claims, ticket);
    struct claim *claim = &claims->by_ticket.items[ticket];
    claim->part = part;
    claim->position = (uint32_t)claims->claimed.count;
    array_push(&claims->claimed, ticket);

    allocation_copy(&claim->allocation, allocation);
    for (size_t index = 0; index < claim->allocation.nodes.count; index++) {
        const struct node_alloc *alloc = &claim->allocation.nodes.items[index];
        nodes_take(&claims->unclaimed_room, alloc, NEVER);
        array_push(&claims->by_node[alloc->node], ticket);
    }
}

// The job is then in no list.
static void drop_claim(struct claims *claims, uint32_t ticket)
{
    struct claim *claim = &claims->by_ticket.items[ticket];
    for (size_t index = 0; index < claim->allocation.nodes.count; index++) {
        const struct node_alloc *alloc = &claim->allocation.nodes.items[index];
        nodes_release(&claims->unclaimed_room, alloc, NEVER);
        number_list_remove(&claims->by_node[alloc->node], ticket);
        if (claims->by_node[alloc->node].count == 0)
            array_push(&claims->released_nodes, alloc->node);
    }

    uint32_t last = array_pop(&claims->claimed);
    claims->claimed.items[claim->position] = last;
    claims->by_ticket.items[last].position = claim->position;
    claim->part = NULL;
}

void claims_note_job(struct claims *claims, uint32_t ticket, bool has_joined)
{
    while (claims->by_ticket.count <= ticket)
        array_push(&claims->by_ticket, (struct claim){0});

    if (has_joined)
        list_unclaimed(claims, ticket, false);
    else if (claims->by_ticket.items[ticket].part)
        drop_claim(claims, ticket);
    else
        unlist_unclaimed(claims, ticket);
}

static void plan_again(struct claims *claims, uint32_t ticket)
{
    drop_claim(claims, ticket);
    list_unclaimed(claims, ticket, true);
}

void claims_drop_behind(struct claims *claims, uint32_t ticket)
{
    // Go backwards, because a claim that leaves the list is replaced by the last one.
    for (size_t count = claims->claimed.count; count > 0; count--) {
        uint32_t other = claims->claimed.items[count - 1];
        if (queue_precedes(&claims->autoscaler->scheduler->queue, ticket, other))
            plan_again(claims, other);
    }
}

uint32_t claims_first_unclaimed(struct claims *claims, uint32_t job_class)
{
    const struct unclaimed_jobs *jobs = &claims->by_class.items[job_class];
    uint32_t first = claims->autoscaler->scheduler->queue.classes.items[job_class].first;
    if (first != jobs->first && !claims->by_ticket.items[first].part) {
        unlist_unclaimed(claims, first);
        list_unclaimed(claims, first, true);
    }
    return jobs->first;
}

// Its claims have counted on just that.
static bool has_only_booted(const struct claims *claims, uint32_t node)
{
    const struct node_avail *avail = &real_nodes(claims)->avail[node];
    return claims->is_booting[node] && !claims->unclaimed_room.avail[node].is_closed &&
           avail_equal(avail, &real_nodes(claims)->empty_by_pool[avail->pool]);
}

void claims_update_node(struct claims *claims, uint32_t node)
{
    bool keeps_claims = has_only_booted(claims, node);
    claims->is_booting[node] = claims->autoscaler->phases[node] == PHASE_BOOTING;
    if (keeps_claims)
        return;

    while (claims->by_node[node].count > 0)
        plan_again(claims, array_last(&claims->by_node[node]));

    const struct nodes *nodes = real_nodes(claims);
    enum presence presence = nodes->presences[node];
    if (claims->is_booting[node])
        presence = NODE_PRESENT;

    nodes_set_presence(&claims->unclaimed_room, node, presence);
    nodes_set_state(&claims->unclaimed_room, node, nodes->states[node]);
    nodes_copy_free(&claims->unclaimed_room, nodes, node);
}

void claims_catch_up(struct claims *claims)
{
    const struct nodes *nodes = real_nodes(claims);
    struct node_changes changes = nodes_changed_since(nodes, claims->as_of);
    for (uint32_t node; node_changes_next(&changes, &node);) {
        if (nodes->last_change[node] >= claims->as_of)
            claims_update_node(claims, node);
    }
    claims->as_of = nodes->log_end;
}
