// The present state of every node, kept so that no decision has to look at them all.
//
// - The index orders the nodes by their level (their free GPUs; see gpu_level), and then by number.
//   A search for N GPUs starts at that level. Where GPUs are shared, the nodes that have an idle
//   device come after all others, by how many are idle. A node that is not up is at level 0.
// - The log lists the nodes that changed lately. A cache remembers the position of the log at which
//   it was last right, and catches up by looking only at the nodes that have changed since.
// - For backfill, each node has its allocations in order of planned end.
//
// - In a pool that scales, a node that has not booted is absent. It is closed, but its list of
//   planned ends begins with an overdue entry that opens it. So backfill keeps room for a job that
//   needs new nodes, just as for one that needs a running job to end.
// - Most absent nodes are never needed. Those at the end of a pool are unlisted: they are in
//   neither the index nor a plan, and searches skip them in one step.
//
// Taking or releasing an allocation costs O(the node's devices + its allocations).
#pragma once

#include "base/util/bitset.h"
#include "scheduler/nodes/avail_view.h"
#include "scheduler/nodes/release_list.h"

// When plans expect an absent node to open. It has always passed.
#define BOOT_PLANNED_END 0

enum presence { NODE_PRESENT, NODE_ABSENT, NODE_UNLISTED };

struct nodes {
    const struct catalog *catalog;
    uint32_t count;
    struct node_avail *avail;           // by node
    struct avail_view free;             // of `avail`; its totals count only the nodes that are up
    struct cpu_gpu_count *free_by_pool; // the same totals for each pool
    uint32_t *pool_end;                 // by node: the next node that is of another pool
    struct release_list *releases;      // by node; NULL if the policy never looks ahead

    struct node_avail *empty_by_pool; // a node of each pool with nothing running
    struct avail_view empty;          // see nodes_empty_view

    uint8_t *states;        // by node: an enum node_state
    ARRAY(uint32_t) not_up; // the nodes that are draining or down, in no order
    uint64_t state_changes; // of presence too

    uint8_t *presences;       // by node: an enum presence
    uint32_t *unlisted_until; // as in struct avail_view
    uint32_t absent_count;    // with the unlisted ones
    uint32_t listed_count;

    struct bitset index; // of (level << node_bits | node)
    unsigned node_bits;
    uint32_t top_level;
    uint32_t idle_level; // where the nodes with idle GPUs begin; 0 if no pool shares its GPUs

    uint64_t log_end;      // the position that the next change will have; it starts at 1
    uint32_t *log;         // a ring of the last (1 << node_bits) changes
    uint64_t *last_change; // by node: the position of its latest change

    bool checks_caches; // as in struct policy; it is here because every cache sees the nodes
    struct arena arena;
};

// All nodes are up and empty at first. The catalog is borrowed.
void nodes_init(struct nodes *nodes, const struct catalog *catalog, bool keeps_releases);
void nodes_free(struct nodes *nodes);

// The allocation must not move until it is released, which must be with the same planned end.
void nodes_take(struct nodes *nodes, const struct node_alloc *alloc, int64_t planned_end);
void nodes_release(struct nodes *nodes, const struct node_alloc *alloc, int64_t planned_end);

// Opens or closes the node to new jobs. Evicting its jobs is the caller's part.
void nodes_set_state(struct nodes *nodes, uint32_t node, enum node_state state);

// The same for a node of a pool that scales. Within a pool, the unlisted nodes must be the last.
void nodes_set_presence(struct nodes *nodes, uint32_t node, enum presence presence);

// Gives every node the presence that it has in another set of the same nodes.
void nodes_copy_presences(struct nodes *nodes, const struct nodes *from);

// Gives a node as much free as it has in another set of the same nodes.
void nodes_copy_free(struct nodes *nodes, const struct nodes *from, uint32_t node);

// Whether the node is absent, and nothing else keeps it closed.
static inline bool nodes_is_expected(const struct nodes *nodes, uint32_t node)
{
    return nodes->presences[node] == NODE_ABSENT && nodes->states[node] == NODE_UP;
}

// The cluster with nothing running, and every node up.
const struct avail_view *nodes_empty_view(struct nodes *nodes);

// Ends the process unless the totals, the index and the release lists agree with `avail`.
void nodes_check(const struct nodes *nodes);

// The log.

// Whether the log still has every change since `position`, and is shorter than a look at all the
// nodes. Position 0 stands for "never", and cannot be caught up from.
static inline bool nodes_can_catch_up(const struct nodes *nodes, uint64_t position)
{
    return position > 0 && nodes->log_end - position < nodes->listed_count;
}

static inline uint64_t nodes_bit_mask(const struct nodes *nodes)
{
    return (UINT64_C(1) << nodes->node_bits) - 1;
}

static inline uint32_t nodes_changed_at(const struct nodes *nodes, uint64_t position)
{
    return nodes->log[position & nodes_bit_mask(nodes)];
}

// Goes once through each node that may have changed since some position of the log:
//
//     struct node_changes changes = nodes_changed_since(nodes, cache->as_of);
//     for (uint32_t node; node_changes_next(&changes, &node);)
//         update(cache, node);
//     cache->as_of = nodes->log_end;
struct node_changes {
    const struct nodes *nodes;
    bool reads_log; // if not, it goes through all listed nodes
    uint64_t next;  // a position in the log, or else a node
};

static inline struct node_changes nodes_changed_since(const struct nodes *nodes, uint64_t position)
{
    if (!nodes_can_catch_up(nodes, position))
        return (struct node_changes){.nodes = nodes};
    return (struct node_changes){.nodes = nodes, .reads_log = true, .next = position};
}

static inline bool node_changes_next(struct node_changes *changes, uint32_t *node)
{
    const struct nodes *nodes = changes->nodes;
    if (!changes->reads_log) {
        *node = view_listed_from(&nodes->free, (uint32_t)changes->next);
        changes->next = *node + 1;
        return *node < nodes->count;
    }

    while (changes->next < nodes->log_end) {
        uint64_t position = changes->next++;
        *node = nodes_changed_at(nodes, position);
        if (nodes->last_change[*node] == position)
            return true;
    }
    return false;
}

// The index. An entry of it names a level and a node; BITSET_NONE is past either end.

static inline bool nodes_have_sharing(const struct nodes *nodes)
{
    return nodes->idle_level > 0;
}

// The lowest level at which a node may have a slot for the shape.
static inline uint32_t nodes_min_level(const struct nodes *nodes, const struct shape *shape)
{
    if (shape->needs_idle_devices)
        return nodes->idle_level + gpu_level(shape->gpus);
    return gpu_level(shape->gpus);
}

// The first entry at this level or above.
static inline size_t index_first(const struct nodes *nodes, uint32_t level)
{
    return bitset_next(&nodes->index, (size_t)level << nodes->node_bits);
}

static inline size_t index_next(const struct nodes *nodes, size_t entry)
{
    return bitset_next(&nodes->index, entry + 1);
}

static inline size_t index_last_below(const struct nodes *nodes, uint32_t level)
{
    if (level == 0)
        return BITSET_NONE;
    return bitset_previous(&nodes->index, ((size_t)level << nodes->node_bits) - 1);
}

static inline uint32_t index_node(const struct nodes *nodes, size_t entry)
{
    return (uint32_t)(entry & nodes_bit_mask(nodes));
}

static inline uint32_t index_level(const struct nodes *nodes, size_t entry)
{
    return (uint32_t)(entry >> nodes->node_bits);
}

size_t index_skip_at_level_0(const struct nodes *nodes, const struct shape *shape, size_t entry);

// As index_first and index_next, for the nodes that may have a slot for the shape. Level 0 has all
// the nodes without free GPUs, so there these pass over those that are full or of the wrong pool.
static inline size_t index_first_for(const struct nodes *nodes, const struct shape *shape)
{
    uint32_t level = nodes_min_level(nodes, shape);
    if (level == 0)
        return index_skip_at_level_0(nodes, shape, index_first(nodes, 0));
    return index_first(nodes, level);
}

static inline size_t index_next_for(const struct nodes *nodes, const struct shape *shape,
                                    size_t entry)
{
    if (index_level(nodes, entry) == 0)
        return index_skip_at_level_0(nodes, shape, index_next(nodes, entry));
    return index_next(nodes, entry);
}
