// The two backfill rules that make no reservation. Under `none`, no job passes one that waits.
// Under `greedy`, the first job that fits starts, whomever it delays.
#include "base/util/memory.h"
#include "scheduler/policies/backfill_search.h"
#include "scheduler/policies/builtin_rules.h"

const struct backfill_rule BACKFILL_NONE = {.start_jobs = NULL};

static uint32_t first_that_fits(struct pass *pass, const struct class_queue *class_queue,
                                void *state)
{
    (void)state;
    return class_first_fitting(pass, class_queue, NEVER, &pass->nodes->free);
}

static uint32_t find_job(struct pass *pass, struct backfill_search *search)
{
    if (backfill_prefers_sizes(pass, search))
        return backfill_find_by_size(pass, search, NEVER, &pass->nodes->free);
    return backfill_find_job(pass, search, first_that_fits, NULL);
}

static bool start_one_job(struct pass *pass, void *state)
{
    uint32_t ticket = find_job(pass, state);
    if (ticket == NO_INDEX)
        return false;

    pass_start(pass, ticket, &pass->nodes->free);
    return true;
}

static void *create(struct pass *pass)
{
    (void)pass;
    return memory_zeroed(1, sizeof(struct backfill_search));
}

static void destroy(void *state)
{
    backfill_search_free(state);
    free(state);
}

const struct backfill_rule BACKFILL_GREEDY = {
    .start_jobs = start_one_job,
    .create = create,
    .destroy = destroy,
    .lets_any_preempt = true,
    .starts_all_that_fit = true,
};
