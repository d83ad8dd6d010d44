// Chooses the victims whose eviction loses the least work.
//
// To find the set with the least work is NP-hard, so there are three methods:
//
// 1. Among at most MAX_EXACT candidates, a branch and bound search finds the best set.
// 2. Among more, it is greedy. Again and again it takes the node on which a slot costs the least
//    work, using the exact search within that node, until the job fits. Then it spares each victim
//    that turns out not to be needed.
// 3. Of thousands of candidates, the cheapest few nearly always do. So 1 or 2 is first tried on
//    those alone, and more are let in until no candidate outside could improve the choice.
//
// Throughout, the overlay shows the nodes as they would be with the chosen victims gone.
#include "scheduler/core/victims.h"

#include <math.h>

#include "base/util/heap.h"
#include "base/util/memory.h"

enum {
    MAX_EXACT = 12,
    WIDENING = 16, // if the candidates are too few, those with so many times the work are let in
};

#define MORE_THAN_ANY_WORK ((wide_int)1 << 120)

struct victim_search {
    const struct victim_choice *choice;
    victim_list *candidates; // the least work first, and then the latest submitted
    victim_node_list on_nodes;
    ARRAY(uint32_t) choices; // the candidates from which subsets are being made
};

// Some of the search's `choices`. A count of 0 stands for none.
struct subset {
    wide_int work;
    uint32_t count;
    bool is_prefix;   // it is the first `count` choices, however many those are
    uint32_t members; // or else a bit for each of the first MAX_EXACT
};

_Static_assert(MAX_EXACT <= 32, "a subset has a bit for each candidate");

// What a subset must achieve: that the whole job fits, or that one node has so many slots.
struct subset_goal {
    uint32_t node; // NO_INDEX for the whole job
    int64_t slots;
};

static void set_subset_chosen(struct victim_search *search, struct subset subset, bool is_chosen)
{
    if (subset.is_prefix) {
        for (uint32_t place = 0; place < subset.count; place++)
            victims_set_chosen(search->choice, search->choices.items[place], is_chosen);
        return;
    }

    for (uint32_t place = 0; place < MAX_EXACT; place++) {
        if (subset.members & (1U << place))
            victims_set_chosen(search->choice, search->choices.items[place], is_chosen);
    }
}

static wide_int work_of_choice(const struct victim_search *search, uint32_t place)
{
    return search->candidates->items[search->choices.items[place]].work;
}

// Method 1: the exact search.

static bool meets_goal(const struct victim_search *search, struct subset_goal goal)
{
    if (goal.node == NO_INDEX)
        return victims_are_enough(search->choice);
    return victims_slots_on(search->choice, goal.node) >= goal.slots;
}

// Less work is better, then fewer victims, and then victims that come earlier among the choices.
static bool is_better(struct subset subset, struct subset best)
{
    if (best.count == 0)
        return true;
    if (subset.work != best.work)
        return subset.work < best.work;
    if (subset.count != best.count)
        return subset.count < best.count;
    return subset.members < best.members;
}

// Whether the goal would be met with all choices from `first` on, of which none is chosen yet.
static bool could_meet_goal(struct victim_search *search, struct subset_goal goal, uint32_t first)
{
    uint32_t end = (uint32_t)min_i64((int64_t)search->choices.count, MAX_EXACT);
    struct subset rest = {.members = (1U << end) - (1U << first)};
    set_subset_chosen(search, rest, true);
    bool is_met = meets_goal(search, goal);
    set_subset_chosen(search, rest, false);
    return is_met;
}

// Tries each way to add candidates from `first` on to the subset `so_far`, which is chosen.
static void extend_subset(struct victim_search *search, struct subset_goal goal, uint32_t first,
                          struct subset so_far, struct subset *best)
{
    for (uint32_t place = first; place < search->choices.count && place < MAX_EXACT; place++) {
        struct subset extended = {.work = so_far.work + work_of_choice(search, place),
                                  .count = so_far.count + 1,
                                  .members = so_far.members | (1U << place)};

        // The choices are in order of work, so no later candidate could do better either.
        if (!is_better(extended, *best))
            return;

        // A job that needs most of a node could otherwise try every subset there.
        if (place > first && goal.node != NO_INDEX && !could_meet_goal(search, goal, place))
            return;

        victims_set_chosen(search->choice, search->choices.items[place], true);
        if (meets_goal(search, goal))
            *best = extended;
        else
            extend_subset(search, goal, place + 1, extended, best);
        victims_set_chosen(search->choice, search->choices.items[place], false);
    }
}

// The best subset of the first MAX_EXACT choices that meets the goal; or none.
static struct subset best_subset(struct victim_search *search, struct subset_goal goal)
{
    struct subset best = {0};
    extend_subset(search, goal, 0, (struct subset){0}, &best);
    return best;
}

static void choose_exactly(struct victim_search *search)
{
    search->choices.count = 0;
    for (uint32_t index = 0; index < search->candidates->count; index++)
        array_push(&search->choices, index);

    struct subset best = best_subset(search, (struct subset_goal){.node = NO_INDEX});
    set_subset_chosen(search, best, true);
}

// Method 2: node by node.

// Makes the choices those candidates that are not yet chosen on one node. `first` is where that
// node's entries begin in `on_nodes`.
static void list_choices_on_node(struct victim_search *search, size_t first)
{
    const struct victim_on_node *entries = search->on_nodes.items;
    search->choices.count = 0;
    for (size_t next = first; next < search->on_nodes.count; next++) {
        if (entries[next].node != entries[first].node)
            break;

        // A job with several groups of bundles can be on one node more than once.
        uint32_t victim = entries[next].victim;
        bool is_repeat = next > first && entries[next - 1].victim == victim;
        if (!is_repeat && !search->candidates->items[victim].is_chosen)
            array_push(&search->choices, victim);
    }
}

// The shortest prefix of the choices that meets the goal, or else all of them. `slots_reached` gets
// the slots that the goal's node would then have.
static struct subset shortest_prefix(struct victim_search *search, struct subset_goal goal,
                                     int64_t *slots_reached)
{
    struct subset prefix = {.is_prefix = true};
    while (prefix.count < search->choices.count && !meets_goal(search, goal)) {
        victims_set_chosen(search->choice, search->choices.items[prefix.count], true);
        prefix.work += work_of_choice(search, prefix.count);
        prefix.count++;
    }

    *slots_reached = victims_slots_on(search->choice, goal.node);
    set_subset_chosen(search, prefix, false);
    return prefix;
}

// The work for each slot, as a heap's key. The logarithm keeps the order, within 64 bits.
static int64_t price_of(wide_int work, int64_t slots)
{
    return llround(1e9 * log1p((double)work / (double)slots));
}

// A way to gain slots on one node.
struct node_offer {
    struct subset victims;
    int64_t price; // NEVER if there is no way
};

// The cheapest way to bring the node to `slots`, or as near to that as its candidates can.
static struct node_offer offer_for_slots(struct victim_search *search, uint32_t node, int64_t slots)
{
    int64_t slots_now = victims_slots_on(search->choice, node);
    struct subset_goal goal = {.node = node, .slots = slots};

    int64_t slots_reached;
    struct subset prefix = shortest_prefix(search, goal, &slots_reached);
    if (slots_reached == slots_now)
        return (struct node_offer){.price = NEVER};
    goal.slots = min_i64(slots_reached, slots);

    // The exact search sees only the cheapest few, which may not be enough.
    struct subset victims = best_subset(search, goal);
    if (victims.count == 0)
        victims = prefix;
    return (struct node_offer){.victims = victims,
                               .price = price_of(victims.work, goal.slots - slots_now)};
}

// The cheaper, for each slot gained, of two aims: one more slot, and all that the job still lacks.
// The offer's subset is of the choices, which this leaves as those on the node.
static struct node_offer best_offer(struct victim_search *search, size_t first,
                                    int64_t slots_lacking)
{
    uint32_t node = search->on_nodes.items[first].node;
    list_choices_on_node(search, first);

    int64_t small_aim = victims_next_useful_slots(search->choice, node);
    int64_t large_aim = max_i64(victims_slots_on(search->choice, node) + slots_lacking, small_aim);

    struct node_offer small = offer_for_slots(search, node, small_aim);
    if (small.price == NEVER || large_aim == small_aim)
        return small;

    struct node_offer large = offer_for_slots(search, node, large_aim);
    if (large.price < small.price)
        return large;
    return small;
}

// At least 1: a job with a bound on its nodes may have the slots in sum, and still not fit.
static int64_t count_slots_lacking(const struct victim_search *search)
{
    int64_t lacking = search->choice->shape->tasks;
    for (uint32_t node = 0; node < search->choice->overlay->view.count && lacking > 1; node++)
        lacking -= victims_slots_on(search->choice, node);
    return max_i64(lacking, 1);
}

// Fills a heap with the nodes, each named by where its entries begin in `on_nodes`. A node's key is
// a lower bound of its price: that of its cheapest candidate alone making room for all the tasks.
static void bound_node_prices(const struct victim_search *search, struct heap *nodes)
{
    const struct victim_on_node *entries = search->on_nodes.items;
    for (uint32_t first = 0; first < search->on_nodes.count; first++) {
        if (first > 0 && entries[first].node == entries[first - 1].node)
            continue;

        wide_int least_work = search->candidates->items[entries[first].victim].work;
        heap_set(nodes, first, price_of(least_work, search->choice->shape->tasks), first);
    }
}

static void choose_cheapest_nodes(struct victim_search *search)
{
    struct heap nodes = {0};
    victims_list_by_node(search->candidates, &search->on_nodes);
    bound_node_prices(search, &nodes);

    // A true price is worked out only when a node comes up. If it is still the lowest, it is taken.
    int64_t slots_lacking = count_slots_lacking(search);
    while (!heap_is_empty(&nodes)) {
        uint32_t first = heap_pop(&nodes).item;
        struct node_offer offer = best_offer(search, first, slots_lacking);
        if (offer.price == NEVER)
            continue;

        if (offer.price <= heap_min_key(&nodes)) {
            set_subset_chosen(search, offer.victims, true);
            if (victims_are_enough(search->choice))
                break;
            slots_lacking = count_slots_lacking(search);
        }
        heap_set(&nodes, first, offer.price, first);
    }
    heap_free(&nodes);
}

static void choose_greedily(struct victim_search *search)
{
    choose_cheapest_nodes(search);

    // That step counts slots only for the shape's first part, so a job with several parts may still
    // not fit. It then gets more victims, the cheapest first.
    for (uint32_t index = 0; !victims_are_enough(search->choice); index++) {
        INVARIANT(index < search->candidates->count);
        victims_set_chosen(search->choice, index, true);
    }
    victims_spare_unneeded(search->choice);
}

// Method 3: the cheapest candidates first.

// Chooses afresh among the present candidates. Returns false if all together are too few.
static bool choose_among_present(struct victim_search *search)
{
    victim_list *candidates = search->candidates;
    victims_begin(search->choice);
    victims_set_all_chosen(search->choice, true);
    if (!victims_are_enough(search->choice))
        return false;
    victims_set_all_chosen(search->choice, false);

    victims_sort_by_work(candidates);
    if (candidates->count <= MAX_EXACT)
        choose_exactly(search);
    else
        choose_greedily(search);
    return true;
}

static wide_int chosen_work(const victim_list *candidates)
{
    wide_int work = 0;
    for (size_t index = 0; index < candidates->count; index++) {
        if (candidates->items[index].is_chosen)
            work += candidates->items[index].work;
    }
    return work;
}

// The list's array has `total` candidates, of which only the first `count` are in the search. This
// lets in those of the rest that have at most `max_work`, and returns the least work left outside.
static wide_int let_in(victim_list *candidates, size_t total, wide_int max_work)
{
    wide_int least_outside = MORE_THAN_ANY_WORK;
    for (size_t index = candidates->count; index < total; index++) {
        struct victim victim = candidates->items[index];
        if (victim.work <= max_work) {
            candidates->items[index] = candidates->items[candidates->count];
            candidates->items[candidates->count] = victim;
            candidates->count++;
        } else if (victim.work < least_outside) {
            least_outside = victim.work;
        }
    }
    return least_outside;
}

static bool choose_with_widening(struct victim_search *search)
{
    victim_list *candidates = search->candidates;
    size_t total = candidates->count;
    if (total <= MAX_EXACT)
        return choose_among_present(search);

    // No work is negative, so this lets in nobody, and finds the cheapest.
    candidates->count = 0;
    wide_int max_work = WIDENING * let_in(candidates, total, -1);
    while (true) {
        wide_int least_outside = let_in(candidates, total, max_work);
        bool can_fit = choose_among_present(search);
        if (candidates->count == total)
            return can_fit;
        if (!can_fit) {
            max_work = WIDENING * least_outside;
            continue;
        }

        // A candidate with more work than the whole choice cannot be part of a better one.
        max_work = chosen_work(candidates);
        if (max_work < least_outside)
            return true;
    }
}

bool victims_choose_cheapest(const struct victim_choice *choice)
{
    if (choice->candidates->count == 0)
        return false;

    struct victim_search search = {.choice = choice, .candidates = choice->candidates};
    bool can_fit = choose_with_widening(&search);

    array_free(&search.on_nodes);
    array_free(&search.choices);
    return can_fit;
}
