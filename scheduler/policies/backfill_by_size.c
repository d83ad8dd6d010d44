// Finds the next job to backfill in a queue of many classes, as when hardly any two jobs ask for
// the same number of CPUs. Classes that differ only in size make a series. A class for which there
// are too few CPUs rules out all larger ones of its series, and the tree's filter passes over
// those.
#include "base/util/memory.h"
#include "scheduler/nodes/shape_key.h"
#include "scheduler/policies/backfill_search.h"

// With fewer classes, in all or for each series, it is quicker to try them one by one.
enum { MIN_CLASSES = 64, MIN_CLASSES_PER_SERIES = 4 };

BEGIN_COMPARED_AS_BYTES

// All that decides whether a shape fits, but for its memory and its size.
struct series_key {
    int64_t lone_class; // the number of a class that must have a series to itself; else -1
    struct fit_key fit; // with 0 for the tasks or the CPUs, whichever the sizes differ in
};

END_COMPARED_AS_BYTES

// Whether a shape that fits is sure to fit with fewer CPUs too.
static bool fits_when_smaller(const struct shape *shape)
{
    return !shape_next_part(shape) && !shape_is_placed_by_fit(shape) &&
           !shape_binds_sockets(shape) && shape_layout(shape)->jobs_per_cpu <= 1;
}

static uint32_t find_series(void *context, const struct shape *shape)
{
    struct series_key key = {
        .lone_class = fits_when_smaller(shape) ? -1 : (int64_t)shape->job_class->number,
        .fit = shape_fit_key(shape),
    };

    // A job that counts processors has a task for each.
    if (shape->cpus == WHOLE)
        key.fit.slots.tasks = 0;
    else
        key.fit.slots.cpus = 0;
    return intern_add(context, &key, sizeof key);
}

bool backfill_prefers_sizes(struct pass *pass, struct backfill_search *search)
{
    // After mere arrivals, only the classes that they joined need a look. And it does not pay to
    // keep an order that each start upsets.
    size_t classes = pass->queue->active.count;
    if (classes < MIN_CLASSES || pass_is_as_last_left(pass) || pass_starts_reorder(pass))
        return false;

    search->order.grouping = find_series;
    search->order.context = &search->series_keys;
    class_order_update(&search->order, pass->queue);
    return classes >= MIN_CLASSES_PER_SERIES * search->order.occupied.count;
}

// The search of one series in one view.
struct size_bounds {
    const struct avail_view *view;
    int64_t too_large; // no job of this size or more fits
    int64_t enough;    // there are enough CPUs for this size
};

static bool has_slot_with_cpus(const struct node_avail *avail, struct shape *task, int64_t cpus)
{
    task->cpus = cpus;
    return avail_slots_up_to(avail, task, 1) > 0;
}

// For a job of one task, one look at the nodes finds the very bound. It changes the task's CPUs.
static void find_most_cpus(struct size_bounds *bounds, struct shape *task)
{
    for (uint32_t node = view_first(bounds->view); node < bounds->view->count;
         node = view_next(bounds->view, node)) {
        const struct node_avail *avail = view_node(bounds->view, node);
        int64_t high = min_i64(avail->cpus, bounds->too_large - 1);
        if (high <= bounds->enough || !has_slot_with_cpus(avail, task, bounds->enough + 1))
            continue;

        // A layout may round the CPUs up, so that fewer fit than are free.
        for (int64_t tried = high; bounds->enough < high; tried = (bounds->enough + high + 1) / 2) {
            if (has_slot_with_cpus(avail, task, tried))
                bounds->enough = tried;
            else
                high = tried - 1;
        }
    }
    bounds->too_large = bounds->enough + 1;
}

// Learns from a class that has no job to start, by trying its shape without any memory.
static void narrow(struct pass *pass, struct size_bounds *bounds, const struct shape *shape)
{
    int64_t size = shape->min_total.cpus;
    if (size >= bounds->too_large || size <= bounds->enough)
        return;

    struct shape without_memory = shape_copy_part(shape);
    without_memory.memory = 0;
    if (shape->tasks == 1 && shape->cpus != WHOLE)
        find_most_cpus(bounds, &without_memory);
    else if (fit_scan(pass->fitter, &without_memory, bounds->view))
        bounds->enough = size;
    else
        bounds->too_large = size;
}

static struct size_bounds bounds_by_totals(const struct avail_view *view, const struct shape *shape)
{
    // Only where the tasks differ in number can the classes of a series differ in GPUs.
    bool lacks_gpus = shape->cpus != WHOLE && shape->min_total.gpus > view->gpus;
    return (struct size_bounds){
        .view = view, .too_large = lacks_gpus ? 0 : view->cpus + 1, .enough = 0};
}

// Returns the series' first job that fits, if that comes before `best`; else `best`.
static uint32_t search_series(struct pass *pass, const struct class_order *order, uint32_t root,
                              int64_t short_limit, const struct avail_view *long_view,
                              uint32_t best)
{
    const struct queue *queue = pass->queue;
    const struct shape *any_shape = queue->classes.items[root].shape;
    struct size_bounds for_short = bounds_by_totals(&pass->nodes->free, any_shape);
    struct size_bounds for_long = bounds_by_totals(long_view, any_shape);

    uint32_t number = NO_INDEX;
    while (true) {
        struct job_filter untried = {.size_below = min_i64(for_long.too_large, for_short.too_large),
                                     .short_size_below = for_short.too_large,
                                     .short_limit = short_limit};
        if (number == NO_INDEX)
            number = job_tree_find(order->entries.items, root, &untried);
        else
            number = job_tree_find_after(order->entries.items, root, number, &untried);

        // A class whose first job comes after the best so far has no better one.
        if (number == NO_INDEX || !queue_precedes(queue, queue->classes.items[number].first, best))
            return best;

        const struct class_queue *class_queue = &queue->classes.items[number];
        uint32_t ticket = class_first_fitting(pass, class_queue, short_limit, long_view);
        if (ticket != NO_INDEX && queue_precedes(queue, ticket, best))
            best = ticket;
        if (ticket == NO_INDEX && fits_when_smaller(class_queue->shape)) {
            narrow(pass, &for_short, class_queue->shape);
            if (long_view != for_short.view &&
                class_queue->shape->min_total.cpus < for_short.too_large)
                narrow(pass, &for_long, class_queue->shape);
        }
    }
}

static void check_found(struct pass *pass, uint32_t found, int64_t short_limit,
                        const struct avail_view *long_view)
{
    const struct queue *queue = pass->queue;
    for (size_t index = 0; index < queue->active.count; index++) {
        const struct class_queue *class_queue =
            &queue->classes.items[queue->active.items[index].number];
        uint32_t ticket = class_first_fitting(pass, class_queue, short_limit, long_view);
        INVARIANT(ticket == NO_INDEX || !queue_precedes(queue, ticket, found));
    }
}

uint32_t backfill_find_by_size(struct pass *pass, struct backfill_search *search,
                               int64_t short_limit, const struct avail_view *long_view)
{
    const struct class_order *order = &search->order;
    uint32_t best = NO_INDEX;
    for (size_t index = 0; index < order->occupied.count; index++) {
        uint32_t root = order->groups.items[order->occupied.items[index]].root;
        best = search_series(pass, order, root, short_limit, long_view, best);
    }

    if (pass->nodes->checks_caches) {
        class_order_check(order, pass->queue);
        check_found(pass, best, short_limit, long_view);
    }
    return best;
}
