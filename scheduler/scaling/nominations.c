#include "scheduler/scaling/nominations.h"

#include "base/util/memory.h"

static const struct nodes *real_nodes(const struct nominations *nominations)
{
    return &nominations->autoscaler->scheduler->nodes;
}

void nominations_init(struct nominations *nominations, const struct autoscaler *autoscaler)
{
    *nominations = (struct nominations){.autoscaler = autoscaler};
    const struct nodes *nodes = real_nodes(nominations);
    nodes_init(&nominations->room_left, nodes->catalog, false);
    nodes_copy_presences(&nominations->room_left, nodes);
    nominations->by_node = memory_zeroed(nodes->count, sizeof *nominations->by_node);
    nominations->is_booting = memory_zeroed(nodes->count, sizeof *nominations->is_booting);
}

void nominations_free(struct nominations *nominations)
{
    for (size_t ticket = 0; ticket < nominations->by_ticket.count; ticket++)
        allocation_free(&nominations->by_ticket.items[ticket].allocation);
    for (uint32_t node = 0; node < nominations->room_left.count; node++)
        array_free(&nominations->by_node[node]);

    free(nominations->by_node);
    free(nominations->is_booting);
    array_free(&nominations->by_ticket);
    array_free(&nominations->by_class);
    array_free(&nominations->nominated);
    array_free(&nominations->classes_to_nominate);
    array_free(&nominations->released_nodes);
    nodes_free(&nominations->room_left);
}

// The lists of jobs that have no nomination.

static uint32_t class_of(const struct nominations *nominations, uint32_t ticket)
{
    return nominations->autoscaler->scheduler->queue.entries.items[ticket].job_class;
}

// Makes the two jobs neighbours. NO_INDEX stands for either end of the list.
static void join(struct nominations *nominations, struct jobs_to_nominate *jobs, uint32_t earlier,
                 uint32_t later)
{
    if (earlier == NO_INDEX)
        jobs->first = later;
    else
        nominations->by_ticket.items[earlier].next = later;

    if (later == NO_INDEX)
        jobs->last = earlier;
    else
        nominations->by_ticket.items[later].previous = earlier;
}

static void list_job(struct nominations *nominations, uint32_t ticket, bool comes_first)
{
    uint32_t number = class_of(nominations, ticket);
    while (nominations->by_class.count <= number)
        array_push(&nominations->by_class,
                   (struct jobs_to_nominate){.first = NO_INDEX, .last = NO_INDEX});

    struct jobs_to_nominate *jobs = &nominations->by_class.items[number];
    uint32_t earlier = comes_first ? NO_INDEX : jobs->last;
    uint32_t later = comes_first ? jobs->first : NO_INDEX;
    join(nominations, jobs, earlier, ticket);
    join(nominations, jobs, ticket, later);

    jobs->count++;
    if (jobs->count == 1) {
        jobs->position = (uint32_t)nominations->classes_to_nominate.count;
        array_push(&nominations->classes_to_nominate, number);
    }
}

static void unlist_job(struct nominations *nominations, uint32_t ticket)
{
    struct jobs_to_nominate *jobs = &nominations->by_class.items[class_of(nominations, ticket)];
    const struct node_nomination *nomination = &nominations->by_ticket.items[ticket];
    join(nominations, jobs, nomination->previous, nomination->next);

    jobs->count--;
    if (jobs->count == 0) {
        uint32_t last = array_pop(&nominations->classes_to_nominate);
        nominations->classes_to_nominate.items[jobs->position] = last;
        nominations->by_class.items[last].position = jobs->position;
    }
}

// Nominations.

void nominations_add(struct nominations *nominations, uint32_t ticket, const struct shape *part,
                     const struct allocation *allocation)
{
    unlist_job(nominations, ticket);
    struct node_nomination *nomination = &nominations->by_ticket.items[ticket];
    nomination->part = part;
    nomination->position = (uint32_t)nominations->nominated.count;
    array_push(&nominations->nominated, ticket);

    allocation_copy(&nomination->allocation, allocation);
    for (size_t index = 0; index < nomination->allocation.nodes.count; index++) {
        const struct node_alloc *alloc = &nomination->allocation.nodes.items[index];
        nodes_take(&nominations->room_left, alloc, NEVER);
        array_push(&nominations->by_node[alloc->node], ticket);
    }
}

// The job is then in no list.
static void drop_nomination(struct nominations *nominations, uint32_t ticket)
{
    struct node_nomination *nomination = &nominations->by_ticket.items[ticket];
    for (size_t index = 0; index < nomination->allocation.nodes.count; index++) {
        const struct node_alloc *alloc = &nomination->allocation.nodes.items[index];
        nodes_release(&nominations->room_left, alloc, NEVER);
        number_list_remove(&nominations->by_node[alloc->node], ticket);
        if (nominations->by_node[alloc->node].count == 0)
            array_push(&nominations->released_nodes, alloc->node);
    }

    uint32_t last = array_pop(&nominations->nominated);
    nominations->nominated.items[nomination->position] = last;
    nominations->by_ticket.items[last].position = nomination->position;
    nomination->part = NULL;
}

void nominations_note_job(struct nominations *nominations, uint32_t ticket, bool has_joined)
{
    while (nominations->by_ticket.count <= ticket)
        array_push(&nominations->by_ticket, (struct node_nomination){0});

    if (has_joined)
        list_job(nominations, ticket, false);
    else if (nominations->by_ticket.items[ticket].part)
        drop_nomination(nominations, ticket);
    else
        unlist_job(nominations, ticket);
}

static void plan_again(struct nominations *nominations, uint32_t ticket)
{
    drop_nomination(nominations, ticket);
    list_job(nominations, ticket, true);
}

void nominations_drop_behind(struct nominations *nominations, uint32_t ticket)
{
    // Go backwards, because a nomination that leaves the list is replaced by the last one.
    for (size_t count = nominations->nominated.count; count > 0; count--) {
        uint32_t other = nominations->nominated.items[count - 1];
        if (queue_precedes(&nominations->autoscaler->scheduler->queue, ticket, other))
            plan_again(nominations, other);
    }
}

uint32_t nominations_first_to_nominate(struct nominations *nominations, uint32_t job_class)
{
    const struct jobs_to_nominate *jobs = &nominations->by_class.items[job_class];
    uint32_t first = nominations->autoscaler->scheduler->queue.classes.items[job_class].first;
    if (first != jobs->first && !nominations->by_ticket.items[first].part) {
        unlist_job(nominations, first);
        list_job(nominations, first, true);
    }
    return jobs->first;
}

// Its nominations have counted on just that.
static bool has_only_booted(const struct nominations *nominations, uint32_t node)
{
    const struct node_avail *avail = &real_nodes(nominations)->avail[node];
    return nominations->is_booting[node] && !nominations->room_left.avail[node].is_closed &&
           avail_equal(avail, &real_nodes(nominations)->empty_by_pool[avail->pool]);
}

void nominations_update_node(struct nominations *nominations, uint32_t node)
{
    bool keeps_nominations = has_only_booted(nominations, node);
    nominations->is_booting[node] = nominations->autoscaler->phases[node] == PHASE_BOOTING;
    if (keeps_nominations)
        return;

    while (nominations->by_node[node].count > 0)
        plan_again(nominations, array_last(&nominations->by_node[node]));

    const struct nodes *nodes = real_nodes(nominations);
    enum presence presence = nodes->presences[node];
    if (nominations->is_booting[node])
        presence = NODE_PRESENT;

    nodes_set_presence(&nominations->room_left, node, presence);
    nodes_set_state(&nominations->room_left, node, nodes->states[node]);
    nodes_copy_free(&nominations->room_left, nodes, node);
}

void nominations_catch_up(struct nominations *nominations)
{
    const struct nodes *nodes = real_nodes(nominations);
    struct node_changes changes = nodes_changed_since(nodes, nominations->as_of);
    for (uint32_t node; node_changes_next(&changes, &node);) {
        if (nodes->last_change[node] >= nominations->as_of)
            nominations_update_node(nominations, node);
    }
    nominations->as_of = nodes->log_end;
}
