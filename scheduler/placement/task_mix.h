// The mix of jobs that a placement rule learns from, and the typical tasks that stand for it.
#pragma once

#include "scheduler/nodes/shape.h"

struct shape_count {
    const struct shape *shape;
    int64_t jobs;
};

typedef ARRAY(struct shape_count) job_mix;

// One task of some jobs, and how much it counts.
struct typical_task {
    struct shape task;
    double weight;
};

typedef ARRAY(struct typical_task) typical_task_list;

// The tasks of the mix, the commonest first. Those that are alike after `simplify` become one,
// whose weight is their number. The caller frees the list.
typical_task_list typical_tasks_of(const job_mix *mix, void (*simplify)(struct shape *task));

// The greatest weight first; among equals, the task that was seen first.
void typical_tasks_sort(typical_task_list *tasks);
