#include "scheduler/scaling/ray_round.h"

#include <string.h>

#include "scheduler/cluster.h"
#include "scheduler/scaling/ray_books.h"

struct deciding {
    const struct ray_round *round;
    struct arena *arena;
    struct ray_outcome outcome;
    int64_t *staying; // by type: its running and starting nodes that are not to be removed
    bool *is_wanted;  // by node: something was placed on it
};

static void count_nodes(struct deciding *deciding)
{
    const struct ray_round *round = deciding->round;
    for (size_t type = 0; type < round->type_count; type++)
        deciding->staying[type] = round->types[type].unlisted;
    for (size_t node = 0; node < round->node_count; node++)
        deciding->staying[round->nodes[node].type]++;
}

static void launch_minimums(struct deciding *deciding)
{
    for (size_t type = 0; type < deciding->round->type_count; type++) {
        int64_t lacking = deciding->round->types[type].min - deciding->staying[type];
        deciding->outcome.launches[type] = max_i64(lacking, 0);
    }
}

// The maximums.

static double mean_use(const struct ray_round *round, const struct ray_node *node)
{
    if (!node->used)
        return 0;

    const int64_t *total = round->types[node->type].total;
    double sum = 0;
    int resources = 0;
    for (size_t resource = 0; resource < round->resource_count; resource++) {
        if (total[resource] == 0 || total[resource] == MEMORY_UNLIMITED)
            continue;
        sum += ratio((double)node->used[resource], (double)total[resource]);
        resources++;
    }
    return ratio(sum, resources);
}

static bool goes_before(const struct ray_round *round, const struct ray_node *a,
                        const struct ray_node *b)
{
    if (a->is_starting != b->is_starting)
        return a->is_starting;
    if (a->idle_for != b->idle_for)
        return a->idle_for > b->idle_for;
    return mean_use(round, a) < mean_use(round, b);
}

// Removes a node of the type, or of any if that is NO_INDEX: one that is starting, or else the
// longest idle, or else the least used. Returns whether there was one.
static bool remove_one(struct deciding *deciding, uint32_t of_type, enum ray_removal cause)
{
    const struct ray_round *round = deciding->round;
    struct ray_outcome *outcome = &deciding->outcome;
    const struct ray_node *first = NULL;
    for (size_t index = 0; index < round->node_count; index++) {
        const struct ray_node *node = &round->nodes[index];
        bool is_asked_for = of_type == NO_INDEX || of_type == node->type;
        if (is_asked_for && outcome->removals[index] == RAY_STAYS &&
            (!first || goes_before(round, node, first)))
            first = node;
    }
    if (!first)
        return false;

    outcome->removals[first - round->nodes] = cause;
    deciding->staying[first->type]--;
    return true;
}

static void remove_above_maximums(struct deciding *deciding)
{
    const struct ray_round *round = deciding->round;
    int64_t in_all = 0;
    for (uint32_t type = 0; type < round->type_count; type++) {
        int64_t excess = deciding->staying[type] - round->types[type].max;
        while (excess > 0 && remove_one(deciding, type, RAY_OVER_TYPE_MAX))
            excess--;
        in_all += deciding->staying[type] + deciding->outcome.launches[type];
    }

    while (in_all > round->max_nodes && remove_one(deciding, NO_INDEX, RAY_OVER_CLUSTER_MAX))
        in_all--;
}

// Placing.

static void close_books(struct deciding *deciding, struct ray_books *books)
{
    for (size_t node = 0; node < deciding->round->node_count; node++)
        deciding->is_wanted[node] |= books->entries.items[node].placed != NULL;
    ray_books_close(books);
}

static void place_floor(struct deciding *deciding)
{
    const struct ray_round *round = deciding->round;
    if (round->floor.count == 0)
        return;

    struct ray_books books;
    ray_books_open(&books, round, deciding->outcome.launches, true, deciding->arena);
    ray_place_group(&books, &(struct ray_group){.bundles = round->floor, .count = 1});
    close_books(deciding, &books);
}

// The bundles of a group as one request. What could never fit comes out as INT64_MAX.
static struct ray_requests sum_of(const struct deciding *deciding, struct ray_requests bundles)
{
    const struct ray_round *round = deciding->round;
    int64_t *amounts = arena_zeroed(deciding->arena, round->resource_count, sizeof *amounts);
    uint8_t *suits = arena_zeroed(deciding->arena, round->type_count, sizeof *suits);
    memset(suits, true, round->type_count);
    struct ray_request *sum = arena_zeroed(deciding->arena, 1, sizeof *sum);

    for (size_t index = 0; index < bundles.count; index++) {
        const struct ray_request *bundle = &bundles.items[index];
        for (size_t resource = 0; resource < round->resource_count; resource++) {
            wide_int amount = amounts[resource];
            amount += (wide_int)bundle->count * bundle->amounts[resource];
            amounts[resource] = amount > INT64_MAX ? INT64_MAX : (int64_t)amount;
        }
        for (size_t type = 0; bundle->suits && type < round->type_count; type++)
            suits[type] = suits[type] && bundle->suits[type];
        sum->selectors = max_i64(sum->selectors, bundle->selectors);
    }

    sum->amounts = amounts;
    sum->count = 1;
    sum->suits = suits;
    return (struct ray_requests){.items = sum, .count = 1};
}

struct group_turn {
    uint32_t group;
    bool is_strict;
    int64_t bundles;
};

// Strict groups come first, and then those with the most bundles.
static int earlier_turn_first(const void *first, const void *second)
{
    const struct group_turn *a = first;
    const struct group_turn *b = second;
    if (a->is_strict != b->is_strict)
        return compare_i64(b->is_strict, a->is_strict);
    if (a->bundles != b->bundles)
        return compare_i64(b->bundles, a->bundles);
    return compare_i64(a->group, b->group);
}

static const struct group_turn *groups_in_turn(const struct deciding *deciding)
{
    const struct ray_round *round = deciding->round;
    struct group_turn *turns = arena_zeroed(deciding->arena, round->group_count, sizeof *turns);
    for (uint32_t index = 0; index < round->group_count; index++) {
        const struct ray_group *group = &round->groups[index];
        turns[index].group = index;
        turns[index].is_strict = group->is_on_one_node || group->max_per_node > 0;
        for (size_t bundle = 0; bundle < group->bundles.count; bundle++)
            turns[index].bundles += group->bundles.items[bundle].count;
    }

    qsort(turns, round->group_count, sizeof *turns, earlier_turn_first);
    return turns;
}

static void place_demand(struct deciding *deciding)
{
    const struct ray_round *round = deciding->round;
    struct ray_books books;
    ray_books_open(&books, round, deciding->outcome.launches, false, deciding->arena);

    const struct group_turn *turns = groups_in_turn(deciding);
    for (size_t turn = 0; turn < round->group_count; turn++) {
        struct ray_group group = round->groups[turns[turn].group];
        if (group.is_on_one_node)
            group.bundles = sum_of(deciding, group.bundles);
        deciding->outcome.unmet_groups[turns[turn].group] = ray_place_group(&books, &group);
    }

    deciding->outcome.unmet_tasks = ray_place_tasks(&books, round->tasks);
    close_books(deciding, &books);
}

static void remove_idle_nodes(struct deciding *deciding)
{
    const struct ray_round *round = deciding->round;
    struct ray_outcome *outcome = &deciding->outcome;
    for (size_t index = 0; index < round->node_count; index++) {
        const struct ray_node *node = &round->nodes[index];
        const struct ray_type *type = &round->types[node->type];
        if (node->idle_for <= type->idle_timeout || deciding->is_wanted[index] ||
            outcome->removals[index] != RAY_STAYS)
            continue;
        if (deciding->staying[node->type] + outcome->launches[node->type] <= type->min)
            continue;

        outcome->removals[index] = RAY_IDLE;
        deciding->staying[node->type]--;
    }
}

struct ray_outcome ray_decide(const struct ray_round *round, struct arena *arena)
{
    struct deciding deciding = {
        .round = round,
        .arena = arena,
        .outcome.launches = arena_zeroed(arena, round->type_count, sizeof(int64_t)),
        .outcome.removals = arena_zeroed(arena, round->node_count, sizeof(enum ray_removal)),
        .outcome.unmet_groups = arena_zeroed(arena, round->group_count, sizeof(int64_t)),
        .staying = arena_zeroed(arena, round->type_count, sizeof(int64_t)),
        .is_wanted = arena_zeroed(arena, round->node_count, sizeof(bool)),
    };

    count_nodes(&deciding);
    launch_minimums(&deciding);
    remove_above_maximums(&deciding);
    place_floor(&deciding);
    place_demand(&deciding);
    remove_idle_nodes(&deciding);
    return deciding.outcome;
}
