// Finds the next job to backfill, for the rules that start one job at a time. It looks at classes
// of jobs, never at each job in a long queue.
#pragma once

#include "scheduler/core/pass.h"

// The first job of the class that the rule lets start now, or NO_INDEX.
typedef uint32_t class_search(struct pass *pass, const struct class_queue *class_queue,
                              void *state);

// The first job in the whole queue that `search` gives for its class, or NO_INDEX. The queue's
// first job must not fit. `scratch` is the caller's to keep and to free.
uint32_t backfill_find_job(struct pass *pass, class_search *search, void *state,
                           number_list *scratch);

// The first job of the class that fits, or NO_INDEX. A short job, whose limit is at most
// `short_limit`, may use all that is free now. A longer one must fit in `long_view`.
uint32_t class_first_fitting(struct pass *pass, const struct class_queue *class_queue,
                             int64_t short_limit, const struct avail_view *long_view);
