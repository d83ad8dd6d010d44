// The waiting jobs that nodes are launched for. A job that its quota, its throttle or a limit would
// hold is no demand. Nor is one that they would hold once the jobs before it had started: a user
// who may run one job gets one node, however many wait.
#pragma once

#include "scheduler/core/state.h"
#include "scheduler/queue/queue_walk.h"
#include "scheduler/scaling/autoscaler.h"

// Whether anything but the lack of nodes could ever hold a job of the shape.
bool demand_is_limited(const struct scheduler *scheduler, const struct shape *shape);

// Whether one more job could start as this alternative of its shape, if there were room.
bool demand_may_start(const struct scheduler *scheduler, struct shape *shape,
                      const struct shape *part, int64_t now);

// Counts a waiting job as if it ran from `now` if `jobs` is 1, and takes that back if it is -1. All
// must be taken back before the scheduler's next pass.
void demand_count(struct scheduler *scheduler, uint32_t ticket, const struct shape *part,
                  int64_t now, int64_t jobs);

// Waiting jobs of one shape.
struct demand {
    struct shape *shape;
    int64_t jobs;
    int64_t since; // when the first of them joined the queue
};

typedef ARRAY(struct demand) demand_list;

// Puts all demand in the list, each shape once, in the order of their first jobs in the queue. It
// leaves out jobs for which those of their class before them leave no room on any possible node.
// The caller keeps the walk from round to round, since a new one takes time for every ticket.
void demand_list_all(const struct autoscaler *autoscaler, struct queue_walk *walk,
                     demand_list *list);
