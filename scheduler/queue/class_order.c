#include "scheduler/queue/class_order.h"

#include "base/util/memory.h"

static struct class_group *group_of(struct class_order *order, const struct queue *queue,
                                    uint32_t number)
{
    uint32_t *group = &order->classes.items[number].group;
    if (*group == NO_INDEX) {
        *group = 0;
        if (order->grouping)
            *group = order->grouping(order->context, queue->classes.items[number].shape);
        while (order->groups.count <= *group)
            array_push(&order->groups, (struct class_group){.root = NO_INDEX});
    }
    return &order->groups.items[*group];
}

static struct queue_entry entry_of(const struct queue *queue, uint32_t number)
{
    const struct class_queue *class_queue = &queue->classes.items[number];
    return (struct queue_entry){.key = queue_rank(queue, class_queue->first),
                                .sequence = queue_sequence_of(queue, class_queue->first),
                                .limit = queue->entries.items[class_queue->root].min_limit,
                                .size = class_queue->shape->min_total.cpus};
}

static bool entries_agree(const struct queue_entry *a, const struct queue_entry *b)
{
    return a->key == b->key && a->sequence == b->sequence && a->limit == b->limit;
}

static void set_job_count(struct class_order *order, struct class_group *group, uint32_t number,
                          uint32_t job_count)
{
    struct ordered_class *ordered = &order->classes.items[number];
    if (group->job_count == 0) {
        group->position = (uint32_t)order->occupied.count;
        array_push(&order->occupied, ordered->group);
    }

    int64_t change = (int64_t)job_count - ordered->job_count;
    ordered->job_count = job_count;
    group->job_count += change;
    order->job_count += change;

    // The last occupied group takes this one's position.
    if (group->job_count == 0) {
        uint32_t last = array_pop(&order->occupied);
        order->occupied.items[group->position] = last;
        order->groups.items[last].position = group->position;
    }
}

// Takes the class out of its tree, unless its entry is still right.
static void remove_if_stale(struct class_order *order, const struct queue *queue, uint32_t number)
{
    if (order->classes.items[number].job_count == 0)
        return;

    if (class_is_active(&queue->classes.items[number])) {
        struct queue_entry fresh = entry_of(queue, number);
        if (entries_agree(&fresh, &order->entries.items[number]))
            return;
    }

    struct class_group *group = group_of(order, queue, number);
    group->root = job_tree_remove(order->entries.items, group->root, number);
    set_job_count(order, group, number, 0);
}

static void add_if_active(struct class_order *order, const struct queue *queue, uint32_t number)
{
    const struct class_queue *class_queue = &queue->classes.items[number];
    if (!class_is_active(class_queue))
        return;

    struct class_group *group = group_of(order, queue, number);
    if (order->classes.items[number].job_count == 0) {
        order->entries.items[number] = entry_of(queue, number);
        group->root = job_tree_insert(order->entries.items, group->root, number);
    }
    set_job_count(order, group, number, class_queue->job_count);
}

void class_order_update(struct class_order *order, const struct queue *queue)
{
    while (order->classes.count < queue->classes.count) {
        array_push(&order->classes, (struct ordered_class){.group = NO_INDEX});
        array_push(&order->entries, (struct queue_entry){0});
    }

    // A job may have moved from one class to another, and must not stand for both at once.
    for (uint32_t number = NO_INDEX; queue_changed_since(queue, order->as_of, &number);)
        remove_if_stale(order, queue, number);
    for (uint32_t number = NO_INDEX; queue_changed_since(queue, order->as_of, &number);)
        add_if_active(order, queue, number);
    order->as_of = queue->log_end;
}

void class_order_free(struct class_order *order)
{
    array_free(&order->entries);
    array_free(&order->classes);
    array_free(&order->groups);
    array_free(&order->occupied);
}

void class_order_check(const struct class_order *order, const struct queue *queue)
{
    size_t in_trees = 0;
    for (size_t index = 0; index < order->occupied.count; index++) {
        uint32_t root = order->groups.items[order->occupied.items[index]].root;
        in_trees += job_tree_check(order->entries.items, root);
    }
    INVARIANT(in_trees == queue->active.count);

    int64_t job_count = 0;
    for (size_t index = 0; index < queue->active.count; index++) {
        uint32_t number = queue->active.items[index].number;
        struct queue_entry fresh = entry_of(queue, number);
        INVARIANT(entries_agree(&fresh, &order->entries.items[number]));
        job_count += queue->classes.items[number].job_count;
    }
    INVARIANT(job_count == order->job_count);
}

void class_order_begin_walk(const struct class_order *order, struct queue_walk *walk,
                            uint32_t group)
{
    queue_walk_add(walk, walk->queue->classes.items[class_order_first(order, group)].first);
}

void class_order_continue_walk(const struct class_order *order, struct queue_walk *walk,
                               uint32_t ticket)
{
    const struct queue_entry *job = &walk->queue->entries.items[ticket];
    const struct queue_entry *entry = &order->entries.items[job->job_class];
    bool is_first_of_class = entry->sequence == job->sequence;
    if (is_first_of_class && entry->next != NO_INDEX)
        queue_walk_add(walk, walk->queue->classes.items[entry->next].first);
}
