#include "scheduler/scaling/ray_books.h"

#include <string.h>

// Some requests while they are being placed.
struct placing {
    struct ray_books *books;
    struct ray_batch batch;
    struct ray_try last_try;
};

void ray_books_open(struct ray_books *books, const struct ray_round *round, int64_t *launches,
                    bool ignores_use, struct arena *arena)
{
    *books = (struct ray_books){.round = round, .arena = arena};
    books->launches = launches;
    books->existing = arena_zeroed(arena, round->type_count, sizeof *books->existing);

    for (uint32_t type = 0; type < round->type_count; type++)
        books->existing[type] = round->types[type].unlisted;

    // Of starting nodes of one type that follow one another, the first entry stands for all.
    size_t first_alike = 0;
    for (size_t index = 0; index < round->node_count; index++) {
        const struct ray_node *node = &round->nodes[index];
        const struct ray_node *first = &round->nodes[first_alike];
        if (!node->is_starting || !first->is_starting || node->type != first->type)
            first_alike = index;

        struct ray_entry entry = {.type = node->type};
        if (!ignores_use)
            entry.used = node->used;
        array_push(&books->entries, entry);
        books->entries.items[first_alike].nodes++;
        books->existing[node->type]++;
    }

    for (uint32_t type = 0; type < round->type_count; type++)
        array_push(&books->entries, (struct ray_entry){.type = type, .nodes = launches[type]});
}

void ray_books_close(struct ray_books *books)
{
    array_free(&books->entries);
    array_free(&books->undo);
    array_free(&books->open);
    array_free(&books->ranking);
    array_free(&books->fresh_types);
}

int64_t ray_nodes_of_type(const struct ray_books *books, uint32_t type)
{
    return books->existing[type] + books->launches[type];
}

static struct placing begin_placing(struct ray_books *books, struct ray_requests requests,
                                    int64_t max_per_node)
{
    books->open.count = 0;
    for (uint32_t entry = 0; entry < books->entries.count; entry++) {
        if (books->entries.items[entry].nodes > 0)
            array_push(&books->open, entry);
    }

    const struct ray_round *round = books->round;
    return (struct placing){
        .books = books,
        .batch = ray_batch_of(round, requests, max_per_node, books->arena),
        .last_try.taken = arena_zeroed(books->arena, requests.count, sizeof(int64_t)),
        .last_try.placed = arena_zeroed(books->arena, round->resource_count, sizeof(int64_t)),
    };
}

static bool try_node(struct placing *placing, const struct ray_entry *node)
{
    return ray_try_node(placing->books->round, node, &placing->batch, &placing->last_try);
}

static bool is_all_placed(const struct ray_batch *batch)
{
    for (size_t index = 0; index < batch->count; index++) {
        if (batch->items[index].left > 0)
            return false;
    }
    return true;
}

// Puts on one node of the entry as much as fits, and returns that node as it then is.
static struct ray_entry fill_node(struct placing *placing, struct ray_entry node)
{
    try_node(placing, &node);
    const struct ray_try *kept = &placing->last_try;
    for (size_t index = 0; index < placing->batch.count; index++)
        placing->batch.items[index].left -= kept->taken[index];

    size_t size = placing->books->round->resource_count * sizeof *kept->placed;
    node.nodes = 1;
    node.placed = arena_copy(placing->books->arena, kept->placed, size);
    node.matches_selector = kept->score.matches_selector;
    return node;
}

static void add_entry(struct ray_books *books, struct ray_entry entry)
{
    array_push(&books->open, (uint32_t)books->entries.count);
    array_push(&books->entries, entry);
}

// The nodes that exist.

static int best_first(const void *first, const void *second)
{
    const struct ray_ranked *a = first;
    const struct ray_ranked *b = second;
    int by_score = ray_compare_scores(&b->score, &a->score);
    if (by_score != 0)
        return by_score;
    return compare_i64(a->entry, b->entry);
}

// Tries the ranking's entries from `first` on, and keeps only those that take something.
static void rank_again(struct placing *placing, size_t first)
{
    struct ray_books *books = placing->books;
    struct ray_batch *batch = &placing->batch;
    for (size_t index = 0; index < batch->count; index++)
        batch->items[index].most_taken = 0;

    size_t kept = 0;
    for (size_t position = first; position < books->ranking.count; position++) {
        uint32_t entry = books->ranking.items[position].entry;
        if (!try_node(placing, &books->entries.items[entry]))
            continue;

        books->ranking.items[kept++] =
            (struct ray_ranked){.entry = entry, .score = placing->last_try.score};
        for (size_t index = 0; index < batch->count; index++) {
            int64_t *most = &batch->items[index].most_taken;
            *most = max_i64(*most, placing->last_try.taken[index]);
        }
    }

    books->ranking.count = kept;
    if (kept > 1)
        qsort(books->ranking.items, kept, sizeof *books->ranking.items, best_first);
}

// An entry that takes nothing of a whole batch will take nothing of the next equal one either.
static void rank_open_entries(struct placing *placing)
{
    struct ray_books *books = placing->books;
    books->ranking.count = 0;
    for (size_t index = 0; index < books->open.count; index++)
        array_push(&books->ranking, (struct ray_ranked){.entry = books->open.items[index]});
    rank_again(placing, 0);

    books->open.count = books->ranking.count;
    for (size_t index = 0; index < books->open.count; index++)
        books->open.items[index] = books->ranking.items[index].entry;
}

// A try comes out the same for as long as all that it took is still to be had.
static bool ranking_holds(const struct ray_batch *batch)
{
    for (size_t index = 0; index < batch->count; index++) {
        if (batch->items[index].left < batch->items[index].most_taken)
            return false;
    }
    return true;
}

// Returns whether the entry has further nodes.
static bool fill_one_of(struct placing *placing, uint32_t entry)
{
    struct ray_books *books = placing->books;
    struct ray_entry was = books->entries.items[entry];
    array_push(&books->undo, (struct ray_undo){.entry = entry, .was = was});

    struct ray_entry filled = fill_node(placing, was);
    if (was.nodes == 1) {
        books->entries.items[entry] = filled;
        return false;
    }

    books->entries.items[entry].nodes--;
    add_entry(books, filled);
    return true;
}

static void place_on_existing_nodes(struct placing *placing)
{
    struct ray_books *books = placing->books;
    rank_open_entries(placing);

    size_t best = 0;
    while (best < books->ranking.count && !is_all_placed(&placing->batch)) {
        if (!ranking_holds(&placing->batch)) {
            rank_again(placing, best);
            best = 0;
        } else if (!fill_one_of(placing, books->ranking.items[best].entry)) {
            best++;
        }
    }
}

// Fresh nodes.

// A position in `fresh_types`; NO_INDEX if no fresh node takes anything.
static uint32_t best_fresh_type(struct placing *placing)
{
    const struct ray_books *books = placing->books;
    uint32_t best = NO_INDEX;
    struct ray_score best_score = {0};

    for (uint32_t position = 0; position < books->fresh_types.count; position++) {
        struct ray_entry fresh = {.type = books->fresh_types.items[position]};
        bool has_room = ray_nodes_of_type(books, fresh.type) < books->round->types[fresh.type].max;
        if (!has_room || !try_node(placing, &fresh))
            continue;

        if (best == NO_INDEX || ray_compare_scores(&placing->last_try.score, &best_score) > 0) {
            best = position;
            best_score = placing->last_try.score;
        }
    }
    return best;
}

static void place_on_fresh_nodes(struct placing *placing)
{
    struct ray_books *books = placing->books;
    int64_t room = books->round->max_nodes;
    books->fresh_types.count = 0;
    for (uint32_t type = 0; type < books->round->type_count; type++) {
        room -= ray_nodes_of_type(books, type);
        array_push(&books->fresh_types, type);
    }

    for (; room > 0 && !is_all_placed(&placing->batch); room--) {
        uint32_t best = best_fresh_type(placing);
        if (best == NO_INDEX)
            return;

        uint32_t *types = books->fresh_types.items;
        uint32_t type = types[best];
        add_entry(books, fill_node(placing, (struct ray_entry){.type = type}));
        books->launches[type]++;

        // The winner goes to the back, so types that tie take turns.
        memmove(&types[best], &types[best + 1],
                (books->fresh_types.count - best - 1) * sizeof *types);
        array_last(&books->fresh_types) = type;
    }
}

static void place(struct placing *placing)
{
    placing->books->undo.count = 0;
    for (size_t index = 0; index < placing->batch.count; index++)
        placing->batch.items[index].left = placing->batch.items[index].request->count;

    place_on_existing_nodes(placing);
    place_on_fresh_nodes(placing);
}

int64_t ray_place_group(struct ray_books *books, const struct ray_group *group)
{
    struct placing placing = begin_placing(books, group->bundles, group->max_per_node);
    size_t launches_size = books->round->type_count * sizeof *books->launches;
    int64_t *launches_before = arena_zeroed(books->arena, launches_size, 1);

    for (int64_t unmet = group->count; unmet > 0; unmet--) {
        size_t entries_before = books->entries.count;
        memcpy(launches_before, books->launches, launches_size);

        place(&placing);
        if (is_all_placed(&placing.batch))
            continue;

        while (books->undo.count > 0) {
            struct ray_undo undo = array_pop(&books->undo);
            books->entries.items[undo.entry] = undo.was;
        }
        books->entries.count = entries_before;
        memcpy(books->launches, launches_before, launches_size);
        return unmet;
    }
    return 0;
}

int64_t *ray_place_tasks(struct ray_books *books, struct ray_requests tasks)
{
    struct placing placing = begin_placing(books, tasks, 0);
    place(&placing);

    int64_t *unmet = arena_zeroed(books->arena, tasks.count, sizeof *unmet);
    for (size_t index = 0; index < placing.batch.count; index++) {
        const struct ray_pending *pending = &placing.batch.items[index];
        unmet[pending->request - tasks.items] = pending->left;
    }
    return unmet;
}
