// The autoscaler decides when the pools that scale launch and remove nodes. This file has what all
// its rules share: which nodes are there, which are idle, and when the next round is due. Like the
// scheduler it has no clock. lifecycle/provider.h carries its decisions out.
//
//     ABSENT -- launch --> BOOTING -- boot --> UP -- notice --> LEAVING
//        ^                                      |                  |
//        '------------------ removal -----------'------------------'
//
// The scheduler has all the nodes that a pool may ever have, but starts jobs only on those that are
// UP. The cost of a round does not depend on how many are ABSENT.
#pragma once

#include "base/util/bitset.h"
#include "base/util/heap.h"
#include "scheduler/instance.h"
#include "scheduler/queue/queue.h"
#include "scheduler/scaling/autoscaler_rule.h"

enum node_phase { PHASE_UP, PHASE_ABSENT, PHASE_BOOTING, PHASE_LEAVING };

// Its nodes are known by their places in it, from 0.
struct scaling_pool {
    const struct pool *spec;
    int64_t idle_timeout; // or NEVER
    uint32_t *nodes;      // by place

    uint32_t launched; // how many nodes are not ABSENT
    uint32_t booting;
    uint32_t listed; // how many, from the first on; see nodes/nodes.h
    uint32_t widest; // the most of its nodes that any one job has needed
    struct bitset absent;
    struct bitset present; // those that are not ABSENT
    struct heap idle;      // those that have booted and have no job, by since when
};

// What the autoscaler keeps for each node of the cluster.
struct node_use {
    number_list jobs;   // the tickets of those that run on it, in no order; empty in a fixed pool
    int64_t launched;   // when it last was
    int64_t idle_since; // NEVER if it has a job, or has not booted
};

struct node_removal {
    uint32_t node;
    enum removal cause;
};

// What one round has decided. The phases show it already.
struct scaling_decisions {
    ARRAY(uint32_t) launches;
    ARRAY(struct node_removal) removals;
};

struct autoscaler {
    struct scheduler *scheduler;
    const struct cluster *cluster;
    const struct autoscaler_rule *rule;
    void *rule_state;

    ARRAY(struct scaling_pool) pools; // only those that scale, in the cluster's order
    struct scaling_pool **by_pool;    // by the cluster's pools; NULL for one that does not scale
    uint8_t *phases;                  // by node: an enum node_phase. A fixed pool's are all UP.
    uint32_t *places;                 // by node
    struct node_use *uses;            // by node
    uint32_t launched;                // in all the pools
    uint32_t lacking;                 // what all the pools together lack of their minimums

    ARRAY(int64_t) queued_at;   // by ticket: when a waiting job joined the queue
    ARRAY(uint64_t) dated_jobs; // by ticket: the sequence of the job that this is for, plus 1; or 0
    number_list newly_queued;   // the tickets for which that is yet to be set

    int64_t now;
    int64_t last_round;
    int64_t next_round; // or NEVER
    uint64_t changes;   // those that leave no entry in the scheduler's own logs
    uint64_t as_of;     // counts the changes to jobs and nodes that the last round has seen
    struct scaling_decisions decisions;
    struct arena arena;
};

// For the provider.

// The scheduler is borrowed, and must have no job yet. All nodes of the pools that scale become
// ABSENT, even a pool's first `min`.
struct autoscaler *autoscaler_create(struct scheduler *scheduler);
void autoscaler_destroy(struct autoscaler *autoscaler);

// Goes on with the scheduler that has come of compacting the last one.
void autoscaler_change_scheduler(struct autoscaler *autoscaler, struct scheduler *scheduler);

// Each tells of a change that the autoscaler has not decided. Evicting jobs is the caller's part.
void autoscaler_set_phase(struct autoscaler *autoscaler, uint32_t node, enum node_phase phase,
                          int64_t now);

// Call it after each pass, and at `next_round`. It makes a round if one is due. The result is valid
// until the next call, and the caller must evict the jobs of the nodes that were removed.
const struct scaling_decisions *autoscaler_update(struct autoscaler *autoscaler, int64_t now);

// For rules.

// How many more nodes the pool may launch, by its own maximum and the cluster's. Under the latter,
// room is kept for the other pools' minimums.
uint32_t autoscaler_room(const struct autoscaler *autoscaler, const struct scaling_pool *pool);

// The first node from this place on that could be launched: it is ABSENT, and no outage keeps it
// down. NO_INDEX if there is none.
uint32_t autoscaler_next_absent(const struct autoscaler *autoscaler,
                                const struct scaling_pool *pool, uint32_t place);

// The node must be one that could be launched, in a pool that has room.
void autoscaler_launch(struct autoscaler *autoscaler, uint32_t node);

// The node must have booted. If it has jobs, they are evicted.
void autoscaler_remove(struct autoscaler *autoscaler, uint32_t node);

// Since when a node that has booted has had no job; NEVER if it has one, or has not booted.
static inline int64_t autoscaler_idle_since(const struct autoscaler *autoscaler, uint32_t node)
{
    return autoscaler->uses[node].idle_since;
}

// NULL if the node's pool does not scale.
static inline struct scaling_pool *autoscaler_pool_of(const struct autoscaler *autoscaler,
                                                      uint32_t node)
{
    return autoscaler->by_pool[autoscaler->cluster->nodes.items[node].pool];
}

// Calls the rule's `note_job` for each waiting job, as if it had just joined the queue.
void autoscaler_note_waiting_jobs(struct autoscaler *autoscaler);

// Asks for a round at this time, or at the first of the rule's after it, even if nothing happens
// meanwhile. Each round must ask anew.
void autoscaler_ask_for_round(struct autoscaler *autoscaler, int64_t time);
