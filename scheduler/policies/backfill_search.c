#include "scheduler/policies/backfill_search.h"

#include "base/util/memory.h"

void backfill_search_free(struct backfill_search *search)
{
    array_free(&search->classes);
    class_order_free(&search->order);
    intern_free(&search->series_keys);
}

static uint32_t find_among(struct pass *pass, class_search *in_class, void *state,
                           number_list *classes, bool only_changed)
{
    const struct queue *queue = pass->queue;
    struct cpu_gpu_count free = {.cpus = pass->nodes->free.cpus, .gpus = pass->nodes->free.gpus};
    queue_list_classes_within(queue, free, only_changed, classes);

    uint32_t best = NO_INDEX;
    for (size_t index = 0; index < classes->count; index++) {
        // A class whose first job comes after the best so far has no better one.
        const struct class_queue *class_queue = &queue->classes.items[classes->items[index]];
        if (!queue_precedes(queue, class_queue->first, best))
            continue;

        uint32_t ticket = in_class(pass, class_queue, state);
        if (ticket != NO_INDEX && queue_precedes(queue, ticket, best))
            best = ticket;
    }
    return best;
}

uint32_t backfill_find_job(struct pass *pass, struct backfill_search *search,
                           class_search *in_class, void *state)
{
    // After mere arrivals, only the classes that they joined can have a job that starts.
    bool only_changed = pass_is_as_last_left(pass);
    uint32_t ticket = find_among(pass, in_class, state, &search->classes, only_changed);

    if (only_changed && pass->nodes->checks_caches) {
        uint32_t among_all = find_among(pass, in_class, state, &search->classes, false);
        INVARIANT(ticket == among_all);
    }
    return ticket;
}

// The jobs of a class differ only in memory and limit. So each job that does not fit rules out all
// that ask for as much memory, and the next one to try is found through the tree's filter.
uint32_t class_first_fitting(struct pass *pass, const struct class_queue *class_queue,
                             int64_t short_limit, const struct avail_view *long_view)
{
    const struct queue *queue = pass->queue;
    const struct queue_entry *entries = queue->entries.items;
    struct shape *smallest = class_queue->shape->job_class->smallest;
    struct job_filter untried = {
        .size_below = INT64_MAX, .short_size_below = INT64_MAX, .short_limit = short_limit};

    // The first job of the whole queue is known not to fit.
    uint32_t ticket = class_queue->first;
    if (class_queue == queue_first_class(queue)) {
        untried.size_below = class_queue->shape->memory;
        untried.short_size_below = class_queue->shape->memory;
        ticket = job_tree_find(entries, class_queue->root, &untried);
    }

    while (ticket != NO_INDEX) {
        struct shape *shape = queue_shape_of(queue, ticket);
        bool is_short = queue_limit_of(queue, ticket) <= short_limit;
        const struct avail_view *view = is_short ? &pass->nodes->free : long_view;

        // If not even the class's smallest shape fits this view, even 0 is too much memory, and
        // that rules out every job.
        int64_t too_much_memory = 0;
        if (shape_fits(pass->fitter, smallest, view)) {
            if (shape == smallest || shape_fits(pass->fitter, shape, view))
                return ticket;
            too_much_memory = shape->memory;
        }

        // A long job has less to choose from than a short one, so it is ruled out either way.
        untried.size_below = min_i64(untried.size_below, too_much_memory);
        if (is_short)
            untried.short_size_below = too_much_memory;
        ticket = job_tree_find(entries, class_queue->root, &untried);
    }
    return NO_INDEX;
}
