// The waiting jobs, in one class queue for each job class (see job_class.h).
//
// Jobs are served in order of rank, lowest first, and equal ranks in order of submission:
//
//     rank = min(max(the job's key, the queue's floor) + its class's bias, its class's ceiling)
//
// The order rule supplies all four. A key is fixed when the job is submitted, so the order within a
// class never changes, and a new bias moves a whole class at the cost of one job. Only a user's own
// order changes keys. A class that is held, as by a quota, is out of the order altogether, and
// blocks nobody.
//
// A pass looks at classes, not at the jobs deep in them. Adding or removing a job costs
// O(log jobs + log classes). A zeroed queue is empty.
#pragma once

#include "base/util/heap.h"
#include "scheduler/nodes/shape.h"
#include "scheduler/queue/job_tree.h"

struct class_queue {
    uint32_t root;       // of its job tree; NO_INDEX while it is empty
    uint32_t first;      // the ticket of its first job; NO_INDEX while it is empty
    struct shape *shape; // of its first job; while it is empty, of any job of the class
    uint32_t job_count;
    uint32_t position; // in the queue's `active` or `held`, while it has jobs
    int64_t bias;
    int64_t ceiling;
    bool is_held;
    bool is_watched; // it is in the queue's `refreshed.watched`

    // Its place in the queue's log of changes.
    uint64_t changed_at;     // 0 if it never has
    uint32_t changed_before; // the class whose last change came before its own; or NO_INDEX
    uint32_t changed_after;
};

// A class that has waiting jobs. The totals that each of them needs are repeated here, because they
// rule out most classes, and a pass can then read them from one short array.
struct listed_class {
    struct cpu_gpu_count min_total;
    uint32_t number;
};

typedef ARRAY(struct listed_class) class_list;
typedef ARRAY(uint32_t) number_list;

// The list must have the number. Its last one takes that place.
static inline void number_list_remove(number_list *list, uint32_t number)
{
    size_t index = list->count - 1;
    while (list->items[index] != number)
        index--;
    list->items[index] = array_last(list);
    list->count--;
}

// What core/queue_refresh.c last saw.
struct queue_refresh {
    uint64_t as_of; // a position in the queue's log
    uint64_t order_version;
    uint64_t node_state_changes;
    int64_t floor;
    number_list watched; // the classes that a quota or a throttle may hold
    number_list scratch;
};

// Is told after a job has joined the queue or left it.
struct queue_watcher {
    void (*note)(void *context, uint32_t ticket, bool has_joined);
    void *context;
};

struct queue {
    ARRAY(struct queue_entry) entries; // by ticket; a job keeps its entry while it runs
    ARRAY(struct shape *) shapes;      // by number
    ARRAY(struct class_queue) classes; // by number

    // Each class that has jobs is in one of these two, in no order.
    class_list active;
    class_list held;

    struct heap first_jobs; // the active classes, by the rank of their first job
    number_list changed;    // the classes that gained a job or lost a hold, since the last pass
    int64_t floor;
    int64_t lowest_key; // no waiting job has a lower one
    uint64_t submissions;
    uint64_t hold_changes; // how often a class has been held or released

    // The log: the classes in order of their last change, to their jobs, their rank or their hold.
    // A cache remembers `log_end`, and later catches up with queue_changed_since.
    uint64_t log_end; // counts the changes
    uint32_t last_changed;

    struct queue_refresh refreshed;
    struct queue_watcher watcher; // zeroed unless there is an autoscaler
};

// The queue borrows the shape, which must have its class. `bias` counts only if the class is new.
void queue_add_shape(struct queue *queue, struct shape *shape, int64_t bias);
void queue_free(struct queue *queue);

// Gives a job that is not in the queue the shape of this number, and returns its entry. For a new
// job, the caller then sets the `key`, `sequence` and `limit`. The job keeps that place in the
// order however often it is inserted, so an evicted job returns to where it was.
struct queue_entry *queue_set_shape(struct queue *queue, uint32_t ticket, uint32_t number);

void queue_insert(struct queue *queue, uint32_t ticket);
void queue_remove(struct queue *queue, uint32_t ticket);

// Whether the job that last had this ticket is in the queue.
bool queue_has(const struct queue *queue, uint32_t ticket);

// Gives a job in the queue a new key.
void queue_set_key(struct queue *queue, uint32_t ticket, int64_t key);

// Gives each job of a class a new key. The keys are in the present order of the jobs. If that order
// stays, this costs O(1) for each job.
void queue_set_class_keys(struct queue *queue, uint32_t number, const int64_t *keys);

// Moves or holds a class that has jobs. It must also be called after a change of `floor`.
void queue_update_class(struct queue *queue, uint32_t number, int64_t bias, int64_t ceiling,
                        bool is_held);

// Lists the active classes whose jobs need no more than the totals of `free`, in no order. With
// `only_changed` it takes only those in `changed`, and may then list one twice.
void queue_list_classes_within(const struct queue *queue, struct cpu_gpu_count free,
                               bool only_changed, number_list *list);

// Ends the process unless the lists and the heap agree with the trees.
void queue_check(const struct queue *queue);

// Goes once through each class that has changed since some position of the log, the latest first.
// The queue must not change meanwhile.
//
//     uint32_t number = NO_INDEX;
//     while (queue_changed_since(queue, cache->as_of, &number))
//         update(cache, number);
//     cache->as_of = queue->log_end;
static inline bool queue_changed_since(const struct queue *queue, uint64_t position,
                                       uint32_t *number)
{
    if (position == queue->log_end)
        return false;

    if (*number == NO_INDEX)
        *number = queue->last_changed;
    else
        *number = queue->classes.items[*number].changed_before;
    return *number != NO_INDEX && queue->classes.items[*number].changed_at > position;
}

static inline bool class_is_active(const struct class_queue *class_queue)
{
    return class_queue->job_count > 0 && !class_queue->is_held;
}

// The class whose first job is the first of the whole queue; NULL if no class is active.
static inline const struct class_queue *queue_first_class(const struct queue *queue)
{
    if (heap_is_empty(&queue->first_jobs))
        return NULL;
    return &queue->classes.items[heap_top(&queue->first_jobs)->item];
}

static inline struct shape *queue_shape_of(const struct queue *queue, uint32_t ticket)
{
    return queue->shapes.items[queue->entries.items[ticket].shape];
}

static inline const struct class_queue *queue_class_of(const struct queue *queue, uint32_t ticket)
{
    return &queue->classes.items[queue->entries.items[ticket].job_class];
}

// How long the job is planned to run.
static inline int64_t queue_limit_of(const struct queue *queue, uint32_t ticket)
{
    return queue->entries.items[ticket].limit;
}

static inline uint64_t queue_sequence_of(const struct queue *queue, uint32_t ticket)
{
    return queue->entries.items[ticket].sequence;
}

static inline int64_t queue_rank(const struct queue *queue, uint32_t ticket)
{
    const struct class_queue *class_queue = queue_class_of(queue, ticket);
    int64_t key = max_i64(queue->entries.items[ticket].key, queue->floor);
    return min_i64(key + class_queue->bias, class_queue->ceiling);
}

// Whether job `a` comes before job `b`, which may be NO_INDEX for the end of the queue.
static inline bool queue_precedes(const struct queue *queue, uint32_t a, uint32_t b)
{
    if (b == NO_INDEX)
        return true;

    int64_t rank_a = queue_rank(queue, a);
    int64_t rank_b = queue_rank(queue, b);
    if (rank_a != rank_b)
        return rank_a < rank_b;
    return queue_sequence_of(queue, a) < queue_sequence_of(queue, b);
}
