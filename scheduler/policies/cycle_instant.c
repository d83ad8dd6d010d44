// Serves the queue in full, as soon as anything has happened.
#include "base/util/memory.h"
#include "scheduler/policies/builtin_rules.h"
#include "scheduler/policies/serve_queue.h"

static void run(struct pass *pass, void *state)
{
    serve_queue(pass, state);
}

static void *create(void)
{
    return memory_zeroed(1, sizeof(struct queue_walk));
}

static void destroy(void *state)
{
    queue_walk_free(state);
    free(state);
}

const struct cycle_rule CYCLE_INSTANT = {
    .run = run,
    .create = create,
    .destroy = destroy,
    .passes_at_each_event = true,
};
