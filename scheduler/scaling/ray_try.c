#include "scheduler/scaling/ray_try.h"

#include <stdlib.h>

#include "scheduler/cluster.h"

// As Ray writes it, which decides how resources weigh against one another. Memory is in bytes.
static double in_ray_units(size_t resource, int64_t amount)
{
    if (resource == RAY_MEMORY)
        return (double)amount;
    return in_wholes(amount);
}

// Ray compares the sorted pairs of name and amount. So a request that lacks an early resource has a
// later name in its place, and is the larger.
static int compare_amounts(const struct ray_pending *a, const struct ray_pending *b)
{
    for (size_t resource = 0; resource < a->resource_count; resource++) {
        int64_t of_a = a->request->amounts[resource];
        int64_t of_b = b->request->amounts[resource];
        if (of_a == of_b)
            continue;
        if (of_a == 0 || of_b == 0)
            return compare_i64(of_b, of_a);
        return compare_i64(of_a, of_b);
    }
    return 0;
}

static int larger_first(const void *first, const void *second)
{
    const struct ray_pending *a = first;
    const struct ray_pending *b = second;
    if (a->request->selectors != b->request->selectors)
        return compare_i64(b->request->selectors, a->request->selectors);
    if (a->resources_named != b->resources_named)
        return compare_i64(b->resources_named, a->resources_named);
    if (a->sum != b->sum)
        return a->sum > b->sum ? -1 : 1;

    int by_amounts = compare_amounts(b, a);
    if (by_amounts != 0)
        return by_amounts;
    return compare_i64(a->request - b->request, 0);
}

struct ray_batch ray_batch_of(const struct ray_round *round, struct ray_requests requests,
                              int64_t max_per_node, struct arena *arena)
{
    struct ray_batch batch = {.count = requests.count, .max_per_node = max_per_node};
    if (max_per_node == 0)
        batch.max_per_node = INT64_MAX;

    batch.items = arena_zeroed(arena, batch.count, sizeof *batch.items);
    for (size_t index = 0; index < batch.count; index++) {
        const struct ray_request *request = &requests.items[index];
        struct ray_pending *pending = &batch.items[index];
        pending->request = request;
        pending->left = request->count;
        pending->resource_count = round->resource_count;

        for (size_t resource = 0; resource < round->resource_count; resource++) {
            pending->resources_named += request->amounts[resource] > 0;
            pending->sum += in_ray_units(resource, request->amounts[resource]);
        }
    }

    qsort(batch.items, batch.count, sizeof *batch.items, larger_first);
    return batch;
}

// 0 if the vector is NULL.
static int64_t amount_in(const int64_t *vector, size_t resource)
{
    if (!vector)
        return 0;
    return vector[resource];
}

// How many of the request fit beside what the node runs and what is `placed`, up to `enough`.
static int64_t count_fitting(const struct ray_round *round, const struct ray_entry *node,
                             const int64_t *placed, const struct ray_request *request,
                             int64_t enough)
{
    if (request->suits && !request->suits[node->type])
        return 0;

    const int64_t *total = round->types[node->type].total;
    for (size_t resource = 0; resource < round->resource_count && enough > 0; resource++) {
        int64_t each = request->amounts[resource];
        if (each == 0)
            continue;

        int64_t free = total[resource] - amount_in(node->used, resource) - placed[resource];
        enough = min_i64(enough, max_i64(free, 0) / each);
    }
    return enough;
}

static void score_use(const struct ray_round *round, const struct ray_entry *node,
                      const int64_t *placed, struct ray_score *score)
{
    const int64_t *total = round->types[node->type].total;
    score->spares_gpus = total[RAY_GPUS] == 0 || placed[RAY_GPUS] > 0;

    int terms = 0;
    double sum = 0;
    for (size_t resource = 0; resource < round->resource_count; resource++) {
        score->resources_named += placed[resource] > 0;
        if (total[resource] == 0 || total[resource] == MEMORY_UNLIMITED)
            continue;

        int64_t used = amount_in(node->used, resource) + placed[resource];
        double part = (double)used / (double)total[resource];
        double term = in_ray_units(resource, total[resource]) * (part * part * part);
        if (terms == 0 || term < score->least_term)
            score->least_term = term;
        sum += term;
        terms++;
    }
    score->mean_term = ratio(sum, terms);
}

bool ray_try_node(const struct ray_round *round, const struct ray_entry *node,
                  const struct ray_batch *batch, struct ray_try *result)
{
    result->score = (struct ray_score){.matches_selector = node->matches_selector};
    for (size_t resource = 0; resource < round->resource_count; resource++)
        result->placed[resource] = amount_in(node->placed, resource);

    int64_t taken_in_all = 0;
    for (size_t index = 0; index < batch->count; index++) {
        const struct ray_request *request = batch->items[index].request;
        int64_t enough = min_i64(batch->items[index].left, batch->max_per_node - taken_in_all);
        int64_t taken = count_fitting(round, node, result->placed, request, enough);
        result->taken[index] = taken;
        if (taken == 0)
            continue;

        taken_in_all += taken;
        result->score.matches_selector |= request->selectors > 0;
        for (size_t resource = 0; resource < round->resource_count; resource++)
            result->placed[resource] += taken * request->amounts[resource];
    }

    if (taken_in_all == 0)
        return false;
    score_use(round, node, result->placed, &result->score);
    return true;
}

int ray_compare_scores(const struct ray_score *a, const struct ray_score *b)
{
    if (a->matches_selector != b->matches_selector)
        return compare_i64(a->matches_selector, b->matches_selector);
    if (a->spares_gpus != b->spares_gpus)
        return compare_i64(a->spares_gpus, b->spares_gpus);
    if (a->resources_named != b->resources_named)
        return compare_i64(a->resources_named, b->resources_named);
    if (a->least_term != b->least_term)
        return a->least_term > b->least_term ? 1 : -1;
    if (a->mean_term != b->mean_term)
        return a->mean_term > b->mean_term ? 1 : -1;
    return 0;
}
