// The waiting jobs, in a lane for each kin of shapes. If a job does not fit, none of its lane with
// as much memory does, so a pass looks at lanes, never at the jobs deep in them. A zeroed queue is
// empty.
//
// A job's rank is its own key, but at least the queue's floor, plus its lane's bias, and at most
// its lane's ceiling. So a whole lane can move at the cost of one. A lane that is held is out of
// the order altogether.
#pragma once

#include "base/util/heap.h"
#include "scheduler/nodes/shape.h"
#include "scheduler/queue/class_queue.h"

struct class_queue {
    struct shape *shape; // of its front, or else of any of its kin
    int64_t bias, ceiling;
    uint32_t root, front;
    uint32_t position; // in `busy`, or in `held`
    bool is_held;
    uint32_t jobs;
};

// A lane that has jobs, with what each needs in all. Most lanes are ruled out by these alone.
struct busy_lane {
    int64_t cpus, gpus;
    uint32_t lane;
};

typedef ARRAY(uint32_t) class_queue_list;
typedef ARRAY(struct busy_lane) busy_list;

struct queue {
    ARRAY(struct class_queue_entry) entries; // by ticket; kept while the job runs
    ARRAY(struct shape *) shapes;
    ARRAY(struct class_queue) lanes; // by kin
    busy_list busy, held;            // in no order
    struct heap fronts;              // the busy lanes, by their first job
    class_queue_list fresh, within;
    int64_t floor;
    uint64_t submissions;
};

// `bias` counts only for the first of a kin.
void queue_add_shape(struct queue *queue, struct shape *shape, int64_t bias);
void queue_free(struct queue *queue);

// Gives a job its place in the order, which it keeps however often it is put in.
void queue_enrol(struct queue *queue, uint32_t ticket, uint32_t shape, int64_t key, int64_t limit);

// Gives it the place and the limit that an entry has in another queue.
void queue_enrol_as(struct queue *queue, uint32_t ticket, uint32_t shape,
                    const struct class_queue_entry *model);

void queue_insert(struct queue *queue, uint32_t ticket);
void queue_remove(struct queue *queue, uint32_t ticket);

// For a lane that has jobs. After a change of `floor` or of its `ceiling`, it must be called.
void queue_revise(struct queue *queue, uint32_t number, int64_t bias, bool is_held);

// The lane whose front is the head of the whole queue, or NULL.
static inline const struct class_queue *queue_head(const struct queue *queue)
{
    return heap_is_empty(&queue->fronts) ? NULL
                                         : &queue->lanes.items[heap_top(&queue->fronts)->item];
}

static inline struct shape *queue_shape_of(const struct queue *queue, uint32_t ticket)
{
    return queue->shapes.items[queue->entries.items[ticket].shape];
}

static inline struct class_queue *queue_lane_of(const struct queue *queue, uint32_t ticket)
{
    return &queue->lanes.items[queue->entries.items[ticket].lane];
}

static inline int64_t queue_rank(const struct queue *queue, uint32_t ticket)
{
    const struct class_queue *lane = queue_lane_of(queue, ticket);
    return min_i64(max_i64(queue->entries.items[ticket].key, queue->floor) + lane->bias,
                   lane->ceiling);
}

// Whether job `a` comes before `b`, which may be NO_INDEX for the end of the queue.
static inline bool queue_precedes(const struct queue *queue, uint32_t a, uint32_t b)
{
    if (b == NO_INDEX)
        return true;
    int64_t ahead = queue_rank(queue, b) - queue_rank(queue, a);
    return ahead ? ahead > 0 : queue->entries.items[a].sequence < queue->entries.items[b].sequence;
}

// The lanes whose jobs need no more than these totals, in no order: of all lanes, or only of those
// that gained a job since the last queue_settle. The list is valid until the next call.
const class_queue_list *queue_lanes_within(struct queue *queue, bool only_fresh, int64_t cpus,
                                           int64_t gpus);

static inline void queue_settle(struct queue *queue)
{
    queue->fresh.count = 0;
}

// A walk goes through the jobs in order, whichever of them leave meanwhile. `walk` is its state.
void queue_walk(const struct queue *queue, struct heap *walk);

// Adds a job, which may be NO_INDEX, to a walk that is not of all the lanes.
void queue_walk_to(const struct queue *queue, struct heap *walk, uint32_t ticket);

// The next job, or NO_INDEX.
static inline uint32_t queue_walk_next(struct heap *walk)
{
    return heap_is_empty(walk) ? NO_INDEX : heap_pop(walk).item;
}

// Without this call, the walk leaves out the rest of the job's lane.
void queue_walk_on(const struct queue *queue, struct heap *walk, uint32_t ticket);

// Goes on only to the next job of the lane that asks for less memory. All before this one must have
// asked for more.
void queue_walk_on_to_lighter(const struct queue *queue, struct heap *walk, uint32_t ticket);
