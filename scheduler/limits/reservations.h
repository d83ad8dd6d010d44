// Works out how the cluster's advance reservations bear on a job that would start now.
#pragma once

#include "base/util/error.h"
#include "scheduler/nodes/shape.h"

enum reservation_effect {
    RESERVATION_AVOIDED,   // by its limit the job would run into it, so it may not use its nodes
    RESERVATION_PREFERRED, // the job may use its nodes or others, and tries its nodes first
    RESERVATION_CONFINES,  // the job may use only its nodes
    RESERVATION_AWAITED,   // the job may run only in it, and it is not on
};

BEGIN_COMPARED_AS_BYTES

struct bearing {
    uint32_t reservation; // an index into the cluster's
    uint32_t effect;      // enum reservation_effect
};

END_COMPARED_AS_BYTES

typedef ARRAY(struct bearing) bearing_list;

// A reservation that could ever matter to the jobs of some shape.
struct relevant_reservation {
    uint32_t number;
    bool is_own; // they name it, and may
    bool is_entitled;
};

typedef ARRAY(struct relevant_reservation) relevant_list;

struct reservation_table {
    const struct cluster *cluster;
    const struct accounts *accounts;
    uint8_t **nodes;      // by reservation, and then by node: whether it has the node
    uint8_t **pools;      // the same by pool: whether it has some node of it
    int64_t last_novelty; // after this time, reservations only repeat themselves
    struct arena arena;
};

// Both are borrowed.
void reservation_table_init(struct reservation_table *table, const struct cluster *cluster,
                            const struct accounts *accounts);
void reservation_table_free(struct reservation_table *table);

// False if the shape names a reservation that does not exist, or that it is not entitled to.
bool reservations_admit(const struct reservation_table *table, const struct shape *shape,
                        struct error *why_not);

void reservations_list_relevant(const struct reservation_table *table, const struct shape *shape,
                                relevant_list *relevant);

// Fills `bearings` for a job with this limit. Returns when they next change, or NEVER.
int64_t reservations_bear_on(const struct reservation_table *table, const relevant_list *relevant,
                             int64_t limit, int64_t now, bearing_list *bearings);
