#include "scheduler/queue/queue.h"

#include "base/util/memory.h"

void queue_add_shape(struct queue *queue, struct shape *shape, int64_t bias)
{
    INVARIANT(shape->number == queue->shapes.count);
    array_push(&queue->shapes, shape);

    if (shape->job_class->number == queue->classes.count) {
        struct class_queue added = {.root = NO_INDEX,
                                    .first = NO_INDEX,
                                    .shape = shape,
                                    .bias = bias,
                                    .ceiling = INT64_MAX,
                                    .changed_before = NO_INDEX};
        array_push(&queue->classes, added);
    }
}

void queue_free(struct queue *queue)
{
    array_free(&queue->entries);
    array_free(&queue->shapes);
    array_free(&queue->classes);
    array_free(&queue->active);
    array_free(&queue->held);
    heap_free(&queue->first_jobs);
    array_free(&queue->changed);
    array_free(&queue->refreshed.watched);
    array_free(&queue->refreshed.scratch);
}

// Moves the class to the end of the log.
static void log_change(struct queue *queue, uint32_t number)
{
    struct class_queue *classes = queue->classes.items;
    struct class_queue *changed = &classes[number];
    if (queue->log_end > 0 && number != queue->last_changed) {
        if (changed->changed_at > 0)
            classes[changed->changed_after].changed_before = changed->changed_before;
        if (changed->changed_before != NO_INDEX)
            classes[changed->changed_before].changed_after = changed->changed_after;

        changed->changed_before = queue->last_changed;
        classes[queue->last_changed].changed_after = number;
    }

    queue->last_changed = number;
    queue->log_end++;
    changed->changed_at = queue->log_end;
}

static void set_first_job(struct queue *queue, uint32_t number, uint32_t ticket)
{
    struct class_queue *class_queue = &queue->classes.items[number];
    class_queue->first = ticket;
    class_queue->shape = queue_shape_of(queue, ticket);

    if (!class_queue->is_held)
        heap_set(&queue->first_jobs, number, queue_rank(queue, ticket),
                 queue_sequence_of(queue, ticket));
}

static class_list *list_for(struct queue *queue, const struct class_queue *class_queue)
{
    if (class_queue->is_held)
        return &queue->held;
    return &queue->active;
}

static void list_class(struct queue *queue, uint32_t number)
{
    struct class_queue *class_queue = &queue->classes.items[number];
    class_list *list = list_for(queue, class_queue);
    struct listed_class listed = {.min_total = class_queue->shape->min_total, .number = number};

    class_queue->position = (uint32_t)list->count;
    array_push(list, listed);
}

// The last class of the list takes this one's position.
static void unlist_class(struct queue *queue, uint32_t number)
{
    const struct class_queue *class_queue = &queue->classes.items[number];
    class_list *list = list_for(queue, class_queue);
    struct listed_class last = array_pop(list);

    list->items[class_queue->position] = last;
    queue->classes.items[last.number].position = class_queue->position;
    heap_remove(&queue->first_jobs, number);
}

struct queue_entry *queue_set_shape(struct queue *queue, uint32_t ticket, uint32_t number)
{
    while (queue->entries.count <= ticket)
        array_push(&queue->entries, (struct queue_entry){0});

    const struct shape *shape = queue->shapes.items[number];
    struct queue_entry *entry = &queue->entries.items[ticket];
    entry->shape = number;
    entry->size = shape->memory;
    entry->job_class = shape->job_class->number;
    return entry;
}

void queue_insert(struct queue *queue, uint32_t ticket)
{
    struct queue_entry *entries = queue->entries.items;
    uint32_t number = entries[ticket].job_class;
    struct class_queue *class_queue = &queue->classes.items[number];
    bool was_empty = class_queue->job_count == 0;

    class_queue->root = job_tree_insert(entries, class_queue->root, ticket);
    class_queue->job_count++;
    queue->lowest_key = min_i64(queue->lowest_key, entries[ticket].key);
    array_push(&queue->changed, number);
    log_change(queue, number);

    if (was_empty)
        list_class(queue, number);
    if (was_empty || entry_precedes(&entries[ticket], &entries[class_queue->first]))
        set_first_job(queue, number, ticket);
    if (queue->watcher.note)
        queue->watcher.note(queue->watcher.context, ticket, true);
}

void queue_remove(struct queue *queue, uint32_t ticket)
{
    struct queue_entry *entries = queue->entries.items;
    uint32_t number = entries[ticket].job_class;
    struct class_queue *class_queue = &queue->classes.items[number];
    INVARIANT(class_queue->job_count > 0);

    class_queue->root = job_tree_remove(entries, class_queue->root, ticket);
    class_queue->job_count--;
    log_change(queue, number);

    if (class_queue->job_count == 0) {
        unlist_class(queue, number);
        class_queue->first = NO_INDEX;
        class_queue->is_held = false;
    } else if (class_queue->first == ticket) {
        set_first_job(queue, number, entries[ticket].next);
    }
    if (queue->watcher.note)
        queue->watcher.note(queue->watcher.context, ticket, false);
}

bool queue_has(const struct queue *queue, uint32_t ticket)
{
    return job_tree_has(queue->entries.items, queue_class_of(queue, ticket)->root, ticket);
}

static void note_new_keys(struct queue *queue, uint32_t number)
{
    uint32_t root = queue->classes.items[number].root;
    set_first_job(queue, number, job_tree_first(queue->entries.items, root));
    log_change(queue, number);
}

void queue_set_key(struct queue *queue, uint32_t ticket, int64_t key)
{
    struct queue_entry *entries = queue->entries.items;
    struct class_queue *class_queue = &queue->classes.items[entries[ticket].job_class];
    class_queue->root = job_tree_remove(entries, class_queue->root, ticket);
    entries[ticket].key = key;
    class_queue->root = job_tree_insert(entries, class_queue->root, ticket);
    note_new_keys(queue, entries[ticket].job_class);
}

void queue_set_class_keys(struct queue *queue, uint32_t number, const int64_t *keys)
{
    struct class_queue *class_queue = &queue->classes.items[number];
    class_queue->root = job_tree_set_keys(queue->entries.items, class_queue->root, keys);
    note_new_keys(queue, number);
}

void queue_update_class(struct queue *queue, uint32_t number, int64_t bias, int64_t ceiling,
                        bool is_held)
{
    struct class_queue *class_queue = &queue->classes.items[number];
    if (is_held != class_queue->is_held) {
        unlist_class(queue, number);
        class_queue->is_held = is_held;
        list_class(queue, number);
        array_push(&queue->changed, number);
        queue->hold_changes++;
    }

    class_queue->bias = bias;
    class_queue->ceiling = ceiling;
    set_first_job(queue, number, class_queue->first);
    log_change(queue, number);
}

static bool is_within(struct cpu_gpu_count needed, struct cpu_gpu_count free)
{
    return (needed.cpus <= free.cpus) & (needed.gpus <= free.gpus);
}

void queue_list_classes_within(const struct queue *queue, struct cpu_gpu_count free,
                               bool only_changed, number_list *list)
{
    list->count = 0;
    if (!only_changed) {
        // Each class is written, and then counted or not, which needs no branch.
        array_reserve(list, queue->active.count);
        size_t count = 0;
        for (size_t index = 0; index < queue->active.count; index++) {
            const struct listed_class *listed = &queue->active.items[index];
            list->items[count] = listed->number;
            count += is_within(listed->min_total, free);
        }
        list->count = count;
        return;
    }

    for (size_t index = 0; index < queue->changed.count; index++) {
        uint32_t number = queue->changed.items[index];
        const struct class_queue *class_queue = &queue->classes.items[number];
        if (class_is_active(class_queue) && is_within(class_queue->shape->min_total, free))
            array_push(list, number);
    }
}

void queue_check(const struct queue *queue)
{
    size_t with_jobs = 0;
    for (uint32_t number = 0; number < queue->classes.count; number++) {
        const struct class_queue *class_queue = &queue->classes.items[number];
        uint32_t jobs_in_tree = job_tree_check(queue->entries.items, class_queue->root);
        INVARIANT(jobs_in_tree == class_queue->job_count);
        if (class_queue->job_count == 0)
            continue;
        with_jobs++;

        const class_list *list = class_queue->is_held ? &queue->held : &queue->active;
        INVARIANT(list->items[class_queue->position].number == number);
        INVARIANT(class_queue->first == job_tree_first(queue->entries.items, class_queue->root));
        if (!class_queue->is_held)
            INVARIANT(!queue_precedes(queue, class_queue->first, queue_first_class(queue)->first));
    }

    INVARIANT(with_jobs == queue->active.count + queue->held.count);
    INVARIANT(queue->first_jobs.entries.count == queue->active.count);
}
