// Kubernetes' choice of victims. On each node it removes all the candidates, and then puts back
// those that still leave room for the pod, the most important first. It takes the node where the
// rest matter least. A job of several tasks repeats that for each task that lacks a slot.
//
// As in Kubernetes, only so many nodes are compared on a large cluster, from an arbitrary one on.
// So it costs one look at each candidate, and a trial on each of those nodes.
#include "base/util/memory.h"
#include "base/util/sort.h"
#include "scheduler/core/victims.h"

// Kubernetes adds this to each priority before it sums them, so fewer victims nearly always win.
#define PRIORITY_OFFSET (INT64_C(1) << 31)

// Kubernetes' bounds on how many nodes are compared.
enum { MIN_NODES_COMPARED = 100, PERCENTAGE_COMPARED = 10 };

// What one more slot would cost on a node.
struct node_cost {
    uint32_t node;
    uint32_t last_entry; // of the node's candidates; 0 if it has none
    bool is_known;
    bool is_possible;

    int64_t top_priority;
    wide_int priority_sum;
    int64_t victims;
    int64_t top_started; // of the earliest victim that has the top priority
};

// A candidate that runs on a node. Entry 0 ends each node's list.
struct node_entry {
    uint32_t victim;
    uint32_t previous;
};

struct node_choice {
    const struct victim_choice *choice;
    ARRAY(struct node_entry) entries;
    struct node_cost *costs; // by node
    uint32_t first_node;     // that is compared
    ARRAY(uint32_t) trial;   // the victims of the last trial, the most important first
};

static int by_rising_importance(const void *left, const void *right)
{
    const struct victim *a = left;
    const struct victim *b = right;
    if (a->importance != b->importance)
        return compare_i64(a->importance, b->importance);
    if (a->started != b->started)
        return compare_i64(b->started, a->started);
    return compare_i64((int64_t)b->sequence, (int64_t)a->sequence);
}

static int indices_by_falling_importance(const void *left, const void *right, void *context)
{
    const struct victim *candidates = context;
    return by_rising_importance(&candidates[*(const uint32_t *)right],
                                &candidates[*(const uint32_t *)left]);
}

static void list_by_node(struct node_choice *search)
{
    const victim_list *candidates = search->choice->candidates;
    uint32_t node_count = search->choice->room->count;
    search->costs = memory_zeroed(node_count, sizeof *search->costs);
    array_push(&search->entries, (struct node_entry){0});

    uint64_t sequences = 0;
    for (uint32_t index = 0; index < candidates->count; index++) {
        const struct allocation *allocation = candidates->items[index].allocation;
        sequences += candidates->items[index].sequence;
        for (size_t place = 0; place < allocation->nodes.count; place++) {
            struct node_cost *cost = &search->costs[allocation->nodes.items[place].node];
            array_push(&search->entries, (struct node_entry){index, cost->last_entry});
            cost->node = allocation->nodes.items[place].node;
            cost->last_entry = (uint32_t)search->entries.count - 1;
        }
    }

    if (node_count > MIN_NODES_COMPARED)
        search->first_node = (uint32_t)(mix64(sequences) % node_count);
}

// Chooses the victims for one more slot on the node, and lists them in `trial`. It lists none if
// all the candidates there would not be enough.
static void try_node(struct node_choice *search, const struct node_cost *cost)
{
    const struct victim_choice *choice = search->choice;
    uint32_t node = cost->node;
    int64_t slots_before = victims_slots_on(choice, node);

    search->trial.count = 0;
    for (uint32_t entry = cost->last_entry; entry != 0;
         entry = search->entries.items[entry].previous) {
        uint32_t victim = search->entries.items[entry].victim;
        if (!choice->candidates->items[victim].is_chosen)
            array_push(&search->trial, victim);
        victims_set_chosen(choice, victim, true);
    }
    if (search->trial.count > 1)
        qsort_r(search->trial.items, search->trial.count, sizeof *search->trial.items,
                indices_by_falling_importance, choice->candidates->items);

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
    uint32_t node_count = search->choice->room->count;
    int64_t left = max_i64(node_count * PERCENTAGE_COMPARED / 100, MIN_NODES_COMPARED);
    const struct node_cost *cheapest = NULL;
    for (uint32_t step = 0; step < node_count && left > 0; step++) {
        struct node_cost *cost = &search->costs[(search->first_node + step) % node_count];
        if (cost->last_entry != 0 && !cost->is_known)
            find_cost(search, cost);
        if (!cost->is_possible)
            continue;

        left--;
        if (!cheapest || is_cheaper(cost, cheapest))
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
            search->costs[node].is_known = false;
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

// The tasks start together, so a victim that a later one has made needless can be spared.
static void spare_unneeded(const struct victim_choice *choice)
{
    victim_list *candidates = choice->candidates;
    array_sort(candidates, by_rising_importance);
    victims_spare_unneeded(choice);
}

bool victims_choose_by_node(const struct victim_choice *choice)
{
    const struct shape *shape = choice->shape;
    bool is_made_of_pods = shape->tasks == 1 || shape_fits_by_sum(shape);
    if (!is_made_of_pods || shape->alternative || shape_is_placed_by_fit(shape))
        return victims_choose_cheapest(choice);

    if (choice->candidates->count == 0)
        return false;

    victims_begin(choice);
    struct node_choice search = {.choice = choice};
    list_by_node(&search);
    bool fits = take_nodes_until_it_fits(&search);
    if (fits && shape->tasks > 1)
        spare_unneeded(choice);

    array_free(&search.entries);
    array_free(&search.trial);
    free(search.costs);
    return fits;
}
