// The live state of every node, kept so that nobody has to look at them all:
//  - an index of the nodes by free GPUs (avail_level), then by number. Where GPUs are shared, the
//    nodes with idle ones come after all the others, by how many are idle;
//  - a log of the nodes that changed lately, from which caches catch up;
//  - for planning, each node's holdings in order of planned end.
// Taking or giving back a holding costs O(its devices + the holdings on that node).
#pragma once

#include "base/util/bitset.h"
#include "scheduler/nodes/node_avail.h"
#include "scheduler/nodes/release_list.h"

// The room that a job may use: what is free now, less on nodes where some is held back.
struct avail_view {
    const struct node_avail *rooms;
    const struct node_avail *const *reduced; // by node, NULL where nothing is held back; or NULL
    int64_t cpus, gpus;                      // totals, for a quick no
    uint32_t count;
};

struct nodes {
    uint32_t count;
    struct node_avail *rooms;
    struct avail_view free;
    struct cpu_gpu_count *free_by_pool;
    struct release_list *leases; // by node; NULL when nobody plans

    struct bitset index; // of level << index_shift | node
    unsigned index_shift;
    uint32_t top_level;
    uint32_t idle_level; // where the nodes with idle GPUs begin; 0 if no pool shares its GPUs

    uint64_t changes;       // the position of the log, from 1
    uint32_t *log;          // a ring of the last 1 << index_shift changes
    uint64_t *last_changes; // by node: a position
    struct arena arena;
};

void nodes_init(struct nodes *nodes, const struct catalog *catalog, bool keep_leases);
void nodes_free(struct nodes *nodes);

// The holding must stay where it is until it is given back, with the same planned end.
void nodes_take(struct nodes *nodes, const struct node_alloc *node_alloc, int64_t planned_end);
void nodes_give(struct nodes *nodes, const struct node_alloc *node_alloc, int64_t planned_end);

// Nothing may run on a node that goes down. `blank` is its room when it is empty.
void nodes_set_down(struct nodes *nodes, const struct node_avail *blank, bool is_down);

static inline const struct node_avail *view_room(const struct avail_view *view, uint32_t node)
{
    return view->reduced && view->reduced[node] ? view->reduced[node] : &view->rooms[node];
}

// Whether catching up from the log is less work than looking at every node. Position 0 never is.
static inline bool nodes_can_catch_up(const struct nodes *nodes, uint64_t position)
{
    return position && nodes->changes - position < nodes->count;
}

// The node that changed when the log stood at `position`.
static inline uint32_t nodes_changed_at(const struct nodes *nodes, uint64_t position)
{
    return nodes->log[position & ((UINT64_C(1) << nodes->index_shift) - 1)];
}

static inline bool nodes_is_last_change(const struct nodes *nodes, uint64_t position)
{
    return nodes->last_changes[nodes_changed_at(nodes, position)] == position;
}

static inline bool nodes_have_sharing(const struct nodes *nodes)
{
    return nodes->idle_level > 0;
}

// The lowest level of the index at which a node may have room for a task.
static inline uint32_t nodes_min_level(const struct nodes *nodes, const struct shape *shape)
{
    if (shape->needs_idle_devices)
        return nodes->idle_level + gpu_level(shape->gpus);
    return gpu_level(shape->gpus);
}

// A "place" in the index names a level and a node. These return BITSET_NONE past the last.
static inline size_t nodes_first_from(const struct nodes *nodes, uint32_t level)
{
    return bitset_next(&nodes->index, (size_t)level << nodes->index_shift);
}

static inline size_t nodes_after(const struct nodes *nodes, size_t place)
{
    return bitset_next(&nodes->index, place + 1);
}

static inline size_t nodes_last_below(const struct nodes *nodes, uint32_t level)
{
    return level ? bitset_previous(&nodes->index, ((size_t)level << nodes->index_shift) - 1)
                 : BITSET_NONE;
}

static inline uint32_t place_node(const struct nodes *nodes, size_t place)
{
    return (uint32_t)(place & (((size_t)1 << nodes->index_shift) - 1));
}

static inline uint32_t place_level(const struct nodes *nodes, size_t place)
{
    return (uint32_t)(place >> nodes->index_shift);
}
