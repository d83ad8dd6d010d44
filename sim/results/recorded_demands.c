#include "sim/results/recorded_demands.h"

#include <math.h>

#include "base/util/memory.h"

struct room_amounts room_of_node(const struct pool *pool)
{
    double memory = INFINITY;
    if (pool->memory != MEMORY_UNLIMITED)
        memory = floor((double)pool->memory / MIB);
    return (struct room_amounts){.of = {[ROOM_CPUS] = (double)pool->cpus,
                                        [ROOM_MEMORY] = memory,
                                        [ROOM_GPUS] = (double)pool_bookable(pool)}};
}

// A job that says on how many nodes it runs has one piece for each, and any other one for each
// task.
static int64_t count_pieces(const struct request *request)
{
    int64_t pieces = 0;
    for (const struct request *group = request; group; group = request_ext(group)->next_group)
        pieces += group->nodes > 0 ? group->nodes : group->tasks;
    return max_i64(pieces, 1);
}

static struct demand demand_without_pools(const struct request *request)
{
    struct demand demand = {.pieces = count_pieces(request)};
    demand.max_per_node = demand.pieces;
    if (request->nodes > 0)
        demand.max_per_node = 1;
    else if (request->max_per_node > 0)
        demand.max_per_node = request->max_per_node;

    struct request_totals total = request_total(request);
    demand.piece.of[ROOM_CPUS] = floor(total.cpus / (double)demand.pieces);
    demand.piece.of[ROOM_MEMORY] = floor(total.memory / MIB / (double)demand.pieces);
    demand.piece.of[ROOM_GPUS] = floor(total.gpus / (double)demand.pieces);
    return demand;
}

void demand_table_find(struct demand_table *demands, const struct cluster *cluster,
                       const struct workload *workload)
{
    size_t request_count = intern_count(&workload->requests);
    *demands = (struct demand_table){.by_request = memory_zeroed(request_count, sizeof(uint32_t))};
    uint8_t *pools = memory_zeroed(cluster->pools.count, sizeof *pools);

    for (size_t index = 0; index < request_count; index++) {
        const struct request *request = workload_request(workload, index);
        struct demand demand = demand_without_pools(request);
        for (size_t number = 0; number < cluster->pools.count; number++) {
            const struct pool *pool = &cluster->pools.items[number];
            struct room_amounts node = room_of_node(pool);
            pools[number] =
                demand_slots(&demand, &node, 1) > 0 && pool_suits_some_part(pool, request);
        }

        demand.pools = intern_copy(&demands->pool_sets, pools, cluster->pools.count);
        demands->by_request[index] = intern_add(&demands->items, &demand, sizeof demand);
    }
    free(pools);
}

void demand_table_free(struct demand_table *demands)
{
    intern_free(&demands->items);
    intern_free(&demands->pool_sets);
    free(demands->by_request);
}
