// The auditor's record of the nodes: what is free on each, and which attempts hold the rest.
//
// The free amounts are always a node's capacity less the attempts that have been acquired and not
// yet released. They are not clamped, so an overbooked node shows as a negative amount.
#pragma once

#include "sim/audit/auditor.h"

struct audit_device {
    int64_t free;
    int64_t busy;         // the sum of `gpu_busy` over the tasks on it
    wide_int used_memory; // the sum of their `gpu_memory`
    int64_t job_count;
    uint32_t last_attempt; // that changed `job_count`
    int64_t last_copies;   // by how much
};

// What one node has free.
struct audit_room {
    int64_t cpus;
    int64_t gpus;
    wide_int memory;
    int64_t pods;       // slots for tasks; very many where the pool sets no bound
    int64_t *resources; // in the order of the pool's list
    struct audit_device *devices;
};

// An allocation that has been acquired.
struct audit_holding {
    int64_t planned_end;
    const struct attempt_node *alloc;
    const struct request *part;
    uint32_t attempt;
};

struct audit_node {
    struct audit_room room;
    ARRAY(struct audit_holding) holdings; // the last to end comes first
    uint32_t tree; // the same for all nodes that have a switch above them all
    bool is_down;
    int64_t drain_count;  // the events that keep new jobs off it now
    int64_t went_down_at; // or was last removed with its jobs

    // It is of a pool that scales, and takes no job until an instance of it has booted. A job that
    // needs it is not held, and backfill must reckon with it as if it were about to be free.
    bool needs_boot;
};

struct audit_nodes {
    struct audit_node *items;
    uint32_t *numbers;         // of all nodes: 0, 1, 2 and so on
    struct audit_room *empty;  // by pool
    struct audit_room *future; // by pool: scratch space for audit_room_at
    struct intern names;       // numbered as the nodes
    int64_t closure_count;     // of the nodes that are down, and of the drains that are on
    int64_t last_closed_at;    // when that last grew
    ARRAY(uint32_t) changes;   // a node, whenever an allocation or an instance of it came or went
};

// The nodes are empty at first, and up unless their pool scales. They live in the auditor's arena.
struct audit_nodes *audit_nodes_create(struct auditor *auditor);
void audit_nodes_free(const struct auditor *auditor);

// Takes all that the attempt of this number holds. Returns false if that overbooks a node, but
// takes it even so.
bool audit_nodes_acquire(struct auditor *auditor, uint32_t number);

// Undoes audit_nodes_acquire.
void audit_nodes_release(struct auditor *auditor, uint32_t number);

// What the node has free once the attempts that are planned to end by `time` have ended, and
// those marked in `is_left_out` too. That is by attempt, or NULL. The result lasts until the next
// call.
const struct audit_room *audit_room_at(const struct auditor *auditor, uint32_t node, int64_t time,
                                       const bool *is_left_out);

// Takes one more holding from the result of audit_room_at.
void audit_room_take(const struct auditor *auditor, const struct audit_holding *holding);

// Where the room counts a custom resource, or NULL if the pool has no such resource.
int64_t *audit_room_resource(const struct audit_room *room, const struct pool *pool,
                             const char *name);

static inline struct audit_node *auditor_node(const struct auditor *auditor, size_t node)
{
    return &auditor->nodes->items[node];
}

static inline const struct audit_room *audit_empty_room(const struct auditor *auditor, size_t node)
{
    return &auditor->nodes->empty[auditor_pool(auditor, node)->number];
}
