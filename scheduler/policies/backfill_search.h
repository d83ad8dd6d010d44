// Finds the next job to backfill, for the rules that start one job at a time. It looks at classes
// of jobs, never at each job in a long queue.
#pragma once

#include "scheduler/core/pass.h"
#include "scheduler/queue/class_order.h"

// The first job of the class that the rule lets start now, or NO_INDEX.
typedef uint32_t class_search(struct pass *pass, const struct class_queue *class_queue,
                              void *state);

// A zeroed one is ready.
struct backfill_search {
    number_list classes; // scratch

    // For a queue of many classes. Those that differ only in size make a series, and the groups of
    // `order` are the series.
    struct class_order order;
    struct intern series_keys;
};

void backfill_search_free(struct backfill_search *search);

// The first job in the whole queue that `in_class` gives for its class, or NO_INDEX. The queue's
// first job must not fit.
uint32_t backfill_find_job(struct pass *pass, struct backfill_search *search,
                           class_search *in_class, void *state);

// Whether the queue has so many classes that backfill_find_by_size is the quicker way.
bool backfill_prefers_sizes(struct pass *pass, struct backfill_search *search);

// The first job in the whole queue that class_first_fitting gives for its class, or NO_INDEX. Call
// it only right after backfill_prefers_sizes has said so.
uint32_t backfill_find_by_size(struct pass *pass, struct backfill_search *search,
                               int64_t short_limit, const struct avail_view *long_view);

// The first job of the class that fits, or NO_INDEX. A short job, whose limit is at most
// `short_limit`, may use all that is free now. A longer one must fit in `long_view`.
uint32_t class_first_fitting(struct pass *pass, const struct class_queue *class_queue,
                             int64_t short_limit, const struct avail_view *long_view);
