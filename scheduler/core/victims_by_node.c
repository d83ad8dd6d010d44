// Kubernetes' choice of victims. On each node it removes all the candidates, and then puts back
// those that still leave room for the pod, the most important first. It takes the node where the
// rest matter least. A job of several tasks repeats that for each task that lacks a slot.
//
// It costs a sort of the candidates, and for each task a look at the nodes that have any.
#include "base/util/memory.h"
#include "scheduler/core/victims.h"

// Kubernetes adds this to each priority before it sums them, so fewer victims nearly always win.
#define PRIORITY_OFFSET (INT64_C(1) << 31)

// What one more slot would cost on a node.
struct node_cost {
    size_t first; // the node's entries in the list by node
    size_t end;
    bool is_known;
    bool is_possible;

    int64_t top_priority;
    wide_int priority_sum;
    int64_t victims;
    int64_t top_started; // of the earliest victim that has the top priority
};

struct node_choice {
    const struct victim_choice *choice;
    victim_node_list on_nodes;
    ARRAY(struct node_cost) costs;
    uint32_t *cost_of_node; // by node: an index into `costs`
    ARRAY(uint32_t) trial;  // the victims of the last trial, the most important first
};

static int by_importance(const void *left, const void *right)
{
    const struct victim *a = left;
    const struct victim *b = right;
    if (a->importance != b->importance)
        return compare_i64(b->importance, a->importance);
    if (a->started != b->started)
        return compare_i64(a->started, b->started);
    return compare_i64((int64_t)a->sequence, (int64_t)b->sequence);
}

static void list_nodes(struct node_choice *search)
{
    victims_list_by_node(search->choice->candidates, &search->on_nodes);
    search->cost_of_node = memory_zeroed(search->choice->room->count, sizeof *search->cost_of_node);

    const struct victim_on_node *entries = search->on_nodes.items;
    for (size_t index = 0; index < search->on_nodes.count; index++) {
        if (index == 0 || entries[index].node != entries[index - 1].node) {
            search->cost_of_node[entries[index].node] = (uint32_t)search->costs.count;
            array_push(&search->costs, (struct node_cost){.first = index});
        }
        array_last(&search->costs).end = index + 1;
    }
}

// Chooses the victims for one more slot on the node, and lists them in `trial`. It lists none if
// all the candidates there would not be enough.
static void try_node(struct node_choice *search, const struct node_cost *cost)
{
    const struct victim_choice *choice = search->choice;
    uint32_t node = search->on_nodes.items[cost->first].node;
    int64_t slots_before = victims_slots_on(choice, node);

    search->trial.count = 0;
    for (size_t index = cost->first; index < cost->end; index++) {
        uint32_t victim = search->on_nodes.items[index].victim;
        if (!choice->candidates->items[victim].is_chosen)
            array_push(&search->trial, victim);
        victims_set_chosen(choice, victim, true);
    }

    bool is_enough = victims_slots_on(choice, node) > slots_before;
    size_t kept = 0;
    for (size_t index = 0; index < search->trial.count; index++) {
        uint32_t victim = search->trial.items[index];
        victims_set_chosen(choice, victim, false);
        if (!is_enough || victims_slots_on(choice, node) > slots_before)
            continue;

        victims_set_chosen(choice, victim, true);
        search->trial.items[kept] = victim;
        kept++;
    }
    search->trial.count = kept;
}

static void find_cost(struct node_choice *search, struct node_cost *cost)
{
    try_node(search, cost);
    cost->is_known = true;
    cost->is_possible = search->trial.count > 0;
    cost->victims = (int64_t)search->trial.count;
    cost->priority_sum = 0;

    for (size_t index = 0; index < search->trial.count; index++) {
        const struct victim *victim =
            &search->choice->candidates->items[search->trial.items[index]];
        cost->priority_sum += victim->importance + PRIORITY_OFFSET;
        if (index == 0) {
            cost->top_priority = victim->importance;
            cost->top_started = victim->started;
        }
        victims_set_chosen(search->choice, search->trial.items[index], false);
    }
}

static bool is_cheaper(const struct node_cost *a, const struct node_cost *b)
{
    if (a->top_priority != b->top_priority)
        return a->top_priority < b->top_priority;
    if (a->priority_sum != b->priority_sum)
        return a->priority_sum < b->priority_sum;
    if (a->victims != b->victims)
        return a->victims < b->victims;
    return a->top_started > b->top_started;
}

// NULL if no node can gain a slot.
static const struct node_cost *cheapest_node(struct node_choice *search)
{
    const struct node_cost *cheapest = NULL;
    for (size_t index = 0; index < search->costs.count; index++) {
        struct node_cost *cost = &search->costs.items[index];
        if (!cost->is_known)
            find_cost(search, cost);
        if (cost->is_possible && (!cheapest || is_cheaper(cost, cheapest)))
            cheapest = cost;
    }
    return cheapest;
}

// A victim may leave other nodes too, whose costs change with that.
static void take_node(struct node_choice *search, const struct node_cost *cost)
{
    try_node(search, cost);
    for (size_t index = 0; index < search->trial.count; index++) {
        const struct victim *victim =
            &search->choice->candidates->items[search->trial.items[index]];
        for (size_t place = 0; place < victim->allocation->nodes.count; place++) {
            uint32_t node = victim->allocation->nodes.items[place].node;
            search->costs.items[search->cost_of_node[node]].is_known = false;
        }
    }
}

static bool take_nodes_until_it_fits(struct node_choice *search)
{
    do {
        const struct node_cost *cheapest = cheapest_node(search);
        if (!cheapest)
            return false;
        take_node(search, cheapest);
    } while (!victims_are_enough(search->choice));
    return true;
}

bool victims_choose_by_node(const struct victim_choice *choice)
{
    const struct shape *shape = choice->shape;
    bool is_made_of_pods = shape->tasks == 1 || shape_fits_by_sum(shape);
    if (!is_made_of_pods || shape->alternative || shape_is_placed_by_fit(shape))
        return victims_choose_cheapest(choice);

    victim_list *candidates = choice->candidates;
    if (candidates->count == 0)
        return false;
    qsort(candidates->items, candidates->count, sizeof *candidates->items, by_importance);
    victims_begin(choice);

    struct node_choice search = {.choice = choice};
    list_nodes(&search);
    bool fits = take_nodes_until_it_fits(&search);

    // The tasks start together, so a victim that a later one has made needless can be spared.
    if (fits && shape->tasks > 1)
        victims_spare_unneeded(choice);

    array_free(&search.on_nodes);
    array_free(&search.costs);
    array_free(&search.trial);
    free(search.cost_of_node);
    return fits;
}
