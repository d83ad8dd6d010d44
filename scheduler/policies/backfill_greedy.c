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

static bool start_one_job(struct pass *pass, void *state)
{
    number_list *scratch = state;
    uint32_t ticket = backfill_find_job(pass, first_that_fits, NULL, scratch);
    if (ticket == NO_INDEX)
        return false;

    pass_start(pass, ticket, &pass->nodes->free);
    return true;
}

static void *create(struct pass *pass)
{
    (void)pass;
    return memory_zeroed(1, sizeof(number_list));
}

static void destroy(void *state)
{
    number_list *scratch = state;
    array_free(scratch);
    free(scratch);
}

const struct backfill_rule BACKFILL_GREEDY = {
    .start_jobs = start_one_job,
    .create = create,
    .destroy = destroy,
    .lets_any_preempt = true,
    .starts_all_that_fit = true,
};
