// What a new node would be worth to the jobs that wait, for the rule `simple`.
//
// The cheapest set of nodes for a queue is a covering problem. The usual greedy answer takes one
// node at a time: the one whose price is lowest for the worth of the tasks that it would hold. A
// task is worth what it costs on the pool where it is cheapest, once a node is full of such tasks.
#pragma once

#include "scheduler/scaling/nominations.h"

struct task_worth {
    const struct shape *part;
    double worth;
};

struct node_worth {
    const struct nominations *nominations;

    // Each takes a look at every pool, and is asked for by every pool.
    ARRAY(struct task_worth) known_tasks;

    // Scratch.
    struct node_avail *trial_by_pool;
    struct device_alloc *devices;
};

// What one alternative of a waiting job has yet to find room for.
struct lacking_tasks {
    uint32_t ticket;
    const struct shape *part;
    const int64_t *by_group;
};

// The nominations are borrowed, and the scratch lives in the arena.
void node_worth_init(struct node_worth *worth, const struct nominations *nominations,
                     struct arena *arena);
void node_worth_free(struct node_worth *worth);

// Call it for each new job, so that few tasks are remembered.
void node_worth_forget_tasks(struct node_worth *worth);

// The node with no job, for a trial. There is one for each pool, and each call empties it again.
struct node_avail *node_worth_empty_node(const struct node_worth *worth, uint32_t node);

// For each unit of the node's price. It counts the tasks that the job lacks, and then those of
// other jobs that have no nomination. It is 0 if the node holds none of the job's.
double node_worth_for_price(struct node_worth *worth, uint32_t node, struct lacking_tasks lacking);
