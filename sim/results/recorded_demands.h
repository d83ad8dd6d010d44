// A job's demand is what it needs in order to have room, in a simpler form than its request: so
// many equal pieces, each on one node of certain pools. A log gives a job's totals, so nothing
// finer is known.
#pragma once

#include "scheduler/cluster.h"
#include "workloads/model/workload.h"

enum { ROOM_CPUS, ROOM_MEMORY, ROOM_GPUS, ROOM_RESOURCES };

BEGIN_COMPARED_AS_BYTES

// They are whole numbers, in the units of base/util/units.h but for memory, which is in MiB. As
// doubles, their sums are exact for any real cluster, and cannot overflow for an absurd one.
struct room_amounts {
    double of[ROOM_RESOURCES];
};

struct demand {
    int64_t pieces;
    int64_t max_per_node;
    struct room_amounts piece;
    const uint8_t *pools; // by pool: whether it suits the job, and its nodes can hold a piece
};

END_COMPARED_AS_BYTES

// The distinct demands of a workload's requests.
struct demand_table {
    struct intern items;     // of struct demand
    struct intern pool_sets; // that they point to
    uint32_t *by_request;
};

void demand_table_find(struct demand_table *demands, const struct cluster *cluster,
                       const struct workload *workload);
void demand_table_free(struct demand_table *demands);

// What one node of the pool has. Its memory is infinite where that is never the limit.
struct room_amounts room_of_node(const struct pool *pool);

// How many of the demand's pieces fit into what is free on so many nodes together, up to all.
static inline int64_t demand_slots(const struct demand *demand, const struct room_amounts *spare,
                                   int64_t nodes)
{
    double slots = (double)min_i64(demand->pieces, demand->max_per_node * nodes);
    for (size_t resource = 0; resource < ROOM_RESOURCES; resource++) {
        double wanted = demand->piece.of[resource];
        if (wanted == 0)
            continue;
        if (spare->of[resource] < wanted)
            return 0;
        if (spare->of[resource] < slots * wanted)
            slots = spare->of[resource] / wanted;
    }
    return (int64_t)slots;
}
