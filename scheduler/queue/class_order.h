// The active classes in order of their first jobs, for rules that must not look at every class of a
// long queue. The owner divides the classes into groups, and each group has an order of its own.
//
// It is a cache, which catches up from the queue's log. Between updates it stays as it is, whatever
// happens to the queue.
#pragma once

#include "scheduler/queue/queue_walk.h"

// The group of the shape's class. It is asked once for each class. Groups are numbered from 0.
typedef uint32_t class_grouping(void *context, const struct shape *shape);

// A job tree (see job_tree.h) whose entries are classes. Each has the rank and the sequence of its
// first job, the least limit of its jobs, and as its size the CPUs that each of them needs in all.
struct class_group {
    uint32_t root;     // NO_INDEX while it has no class
    uint32_t position; // in `occupied`
    int64_t job_count;
};

struct ordered_class {
    uint32_t group;     // NO_INDEX until it is needed
    uint32_t job_count; // 0 while it is in no tree
};

// A zeroed one is empty, and has one group. To have more, set `grouping` before the first update.
struct class_order {
    class_grouping *grouping;
    void *context;

    ARRAY(struct queue_entry) entries;   // by class
    ARRAY(struct ordered_class) classes; // by class
    ARRAY(struct class_group) groups;
    number_list occupied; // the groups that have classes, in no order
    int64_t job_count;
    uint64_t as_of; // a position in the queue's log
};

void class_order_update(struct class_order *order, const struct queue *queue);
void class_order_free(struct class_order *order);

// Ends the process unless the order, which must be up to date, agrees with the queue.
void class_order_check(const struct class_order *order, const struct queue *queue);

// The first class of an occupied group. Each entry's `next` leads on from there.
static inline uint32_t class_order_first(const struct class_order *order, uint32_t group)
{
    return job_tree_first(order->entries.items, order->groups.items[group].root);
}

// A walk can take in the classes of a group one by one, as it reaches them. It must begin empty,
// and a class must not lose its first job before the walk has returned that.

// Adds the first job of an occupied group.
void class_order_begin_walk(const struct class_order *order, struct queue_walk *walk,
                            uint32_t group);

// Call it for each job that the walk returns, for as long as that job's group is wanted.
void class_order_continue_walk(const struct class_order *order, struct queue_walk *walk,
                               uint32_t ticket);
