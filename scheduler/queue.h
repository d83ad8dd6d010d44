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

struct queue {
    ARRAY(struct lane_entry) entries; // by ticket
    ARRAY(struct lane) lanes;         // by shape
    ARRAY(struct busy_lane) busy;     // in no order
    struct heap fronts;               // the busy lanes, by their first job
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

// Steps through the lanes whose jobs need no more than these totals. Start `cursor` at 0.
static inline const struct lane *queue_next_within(const struct queue *queue, size_t *cursor,
                                                   int64_t cpus, int64_t gpus)
{
    for (size_t index = *cursor; index < queue->busy.count; index++) {
        const struct busy_lane *busy = &queue->busy.items[index];
        if (busy->cpus <= cpus && busy->gpus <= gpus) {
            *cursor = index + 1;
            return &queue->lanes.items[busy->lane];
        }
    }
    return NULL;
}
