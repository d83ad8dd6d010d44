// The waiting jobs, in a lane for each shape. Jobs of one shape fit or fail together, so a pass
// looks at lanes, never at the jobs deep in them. A zeroed queue is empty.
#pragma once

#include "base/heap.h"
#include "scheduler/lane.h"
#include "scheduler/shape.h"

struct lane {
    struct shape *shape;
    uint32_t root, front;
    uint32_t position; // in `busy`
};

// A lane that has jobs, with what each needs in all. Most lanes are ruled out by these alone.
struct busy_lane {
    int64_t cpus, gpus;
    uint32_t lane;
};

typedef ARRAY(uint32_t) lane_list;

struct queue {
    ARRAY(struct lane_entry) entries; // by ticket
    ARRAY(struct lane) lanes;         // by shape
    ARRAY(struct busy_lane) busy;     // in no order
    struct heap fronts;               // the busy lanes, by their first job
    lane_list fresh, within;
    uint64_t submissions;
};

void queue_add_lane(struct queue *queue, struct shape *shape);
void queue_add(struct queue *queue, uint32_t ticket, uint32_t lane, int64_t key, int64_t limit);
void queue_remove(struct queue *queue, uint32_t ticket);
void queue_free(struct queue *queue);

// The lane whose front is the head of the whole queue, or NULL.
static inline const struct lane *queue_head(const struct queue *queue)
{
    return heap_is_empty(&queue->fronts) ? NULL
                                         : &queue->lanes.items[heap_top(&queue->fronts)->item];
}

// Whether job `a` comes before `b`, which may be NO_INDEX for the end of the queue.
static inline bool queue_precedes(const struct queue *queue, uint32_t a, uint32_t b)
{
    return b == NO_INDEX || entry_precedes(&queue->entries.items[a], &queue->entries.items[b]);
}

// The lanes whose jobs need no more than these totals, in no order: of all lanes, or only of those
// that gained a job since the last queue_settle. The list is valid until the next call.
const lane_list *queue_lanes_within(struct queue *queue, bool only_fresh, int64_t cpus,
                                    int64_t gpus);

static inline void queue_settle(struct queue *queue)
{
    queue->fresh.count = 0;
}
