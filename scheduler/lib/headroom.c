// Checks what a caller gives, and puts it in the scheduler's own units.
#include "scheduler/lib/headroom.h"

#include <math.h>

#include "base/util/intern.h"
#include "base/util/memory.h"
#include "scheduler/scheduler.h"

#define LATEST (100 * DURATION_MAX)

struct headroom {
    struct cluster cluster;
    struct scheduler *scheduler; // NULL if it could not be made
    struct intern gpu_models;    // of the pools
    ARRAY(bool) is_live;         // by ticket
    bool *is_down;               // by node
    bool tells_users_apart;
    int64_t now;
    struct error error;
    struct headroom_decisions decisions;
    struct arena told;
};

static bool is_within(double number, int64_t max)
{
    return number >= 0 && number <= (double)max;
}

// Rounded down, but 0.57 is exactly 5,700.
static int64_t amount_of(double number)
{
    return (int64_t)floor(number * WHOLE + 1e-6);
}

static const char *null_if_empty(const char *text)
{
    if (!text || !*text)
        return NULL;
    return text;
}

static const char *keep_gpu_model(struct headroom *self, const char *model)
{
    if (!null_if_empty(model))
        return NULL;
    return intern_text(&self->gpu_models, model);
}

static bool add_pools(struct headroom *self, const struct headroom_pool *pools, size_t count)
{
    int64_t most_gpus = 0;
    if (count == 0 || count > CLUSTER_MAX_POOLS)
        return fail(&self->error, "a cluster has from 1 to 10,000 pools");
    for (const struct headroom_pool *pool = pools; pool < pools + count; pool++) {
        most_gpus = max_i64(most_gpus, pool->gpus);
        if (!is_within((double)pool->nodes,
                       CLUSTER_MAX_NODES - (int64_t)self->cluster.nodes.count) ||
            !is_within(pool->cpus, AMOUNT_MAX / WHOLE) ||
            !is_within((double)pool->memory, MEMORY_MAX) ||
            !is_within((double)pool->gpus, CLUSTER_MAX_GPUS_PER_NODE) ||
            ((int64_t)self->cluster.nodes.count + pool->nodes) * most_gpus > CLUSTER_MAX_GPUS)
            return fail(&self->error, "pool %td has an amount that is negative or too large",
                        pool - pools);
        uint32_t number = cluster_add_pool(
            &self->cluster, (struct pool){"", .cpus = amount_of(pool->cpus),
                                          .memory = pool->memory ? pool->memory : MEMORY_UNLIMITED,
                                          .gpus = (int32_t)pool->gpus,
                                          .gpu_model = keep_gpu_model(self, pool->gpu_model)});
        for (int64_t node = 0; node < pool->nodes; node++)
            cluster_add_node(&self->cluster, number, "");
    }
    return true;
}

static bool read_policy(const struct headroom_policy *given, struct policy *policy,
                        struct error *error)
{
    uint32_t preset =
        given->preset ? names_choose(policy_presets(), given->preset, "preset", error) : 0;
    if (preset == NO_INDEX)
        return false;
    *policy = policy_preset(preset);
    const char *const names[POLICY_PARTS] = {given->order, given->backfill,
                                             given->placement, [POLICY_LEARNING] = "as-it-goes"};
    for (enum policy_part part = 0; part < POLICY_PARTS; part++)
        if (names[part] &&
            (policy->rules[part] = names_choose(policy_rules(part), names[part],
                                                POLICY_PART_NAMES[part], error)) == NO_INDEX)
            return false;
    policy->min_runtime = given->preempts ? given->min_runtime : NEVER;
    return !given->preempts ||
           (policy_uses_priorities(policy) &&
            is_within((double)given->min_runtime, DURATION_MAX)) ||
           fail(error, "`preempts` needs the order priority or slurm, and a min_runtime within "
                       "1,000 years");
}

struct headroom *headroom_create(const struct headroom_pool *pools, size_t pool_count,
                                 const struct headroom_policy *policy)
{
    struct headroom *self = memory_zeroed(1, sizeof *self);
    struct headroom_policy given = policy ? *policy : (struct headroom_policy){0};
    struct policy own;
    if (add_pools(self, pools, pool_count) && read_policy(&given, &own, &self->error)) {
        self->scheduler = scheduler_create(&self->cluster, &own, given.seed);
        self->tells_users_apart = policy_tells_users_apart(&own);
        self->is_down = memory_zeroed(self->cluster.nodes.count, sizeof *self->is_down);
    }
    return self;
}

void headroom_destroy(struct headroom *scheduler)
{
    if (!scheduler)
        return;
    scheduler_destroy(scheduler->scheduler);
    cluster_free(&scheduler->cluster);
    intern_free(&scheduler->gpu_models);
    array_free(&scheduler->is_live);
    arena_free(&scheduler->told);
    free(scheduler->is_down);
    free(scheduler);
}

const char *headroom_error(const struct headroom *scheduler)
{
    return *scheduler->error.text ? scheduler->error.text : NULL;
}

static bool begin_call(struct headroom *self, int64_t now)
{
    if (!self->scheduler)
        return false;
    *self->error.text = '\0';
    if (now < self->now || now > LATEST)
        return fail(&self->error, "the time has gone back, or is beyond 100,000 years");
    self->now = now;
    return true;
}

static bool check_job(const struct headroom_job *job, struct error *error)
{
    const struct {
        const char *name;
        double value;
        int64_t max;
    } fields[] = {{"tasks", (double)job->tasks, COUNT_MAX},
                  {"nodes", (double)job->nodes, COUNT_MAX},
                  {"max_per_node", (double)job->max_per_node, COUNT_MAX},
                  {"the size of priority", fabs((double)job->priority), COUNT_MAX},
                  {"cpus", job->cpus, AMOUNT_MAX / WHOLE},
                  {"gpus", job->gpus, AMOUNT_MAX / WHOLE},
                  {"memory", (double)job->memory, MEMORY_MAX},
                  {"limit", job->limit == HEADROOM_NEVER ? 0 : (double)job->limit, DURATION_MAX}};
    for (size_t index = 0; index < LENGTH(fields); index++)
        if (!is_within(fields[index].value, fields[index].max))
            return fail(error, "%s must be from 0 to %lld", fields[index].name,
                        (long long)fields[index].max);
    int64_t gpus = amount_of(job->gpus);
    return ((gpus > 0 || job->gpus == 0) && (gpus < WHOLE || gpus % WHOLE == 0)) ||
           fail(error, "gpus is a whole number, or a fraction of one from 0.0001");
}

static uint32_t shape_for(struct headroom *self, const struct headroom_job *job)
{
    struct request_ext ext = {.queue.priority = job->priority};
    if (self->tells_users_apart)
        ext.queue.names[QUEUE_NAME_USER] = null_if_empty(job->user);

    struct request request = {.tasks = max_i64(job->tasks, 1),
                              .nodes = job->nodes,
                              .max_per_node = job->max_per_node,
                              .cpus = amount_of(job->cpus),
                              .memory = job->memory,
                              .gpus = amount_of(job->gpus),
                              .gpu_model = null_if_empty(job->gpu_model),
                              .ext = &ext};
    return scheduler_shape_for(self->scheduler, &request);
}

int64_t headroom_submit(struct headroom *scheduler, const struct headroom_job *job, int64_t now)
{
    if (!begin_call(scheduler, now) || !check_job(job, &scheduler->error))
        return -1;

    if (scheduler_needs_compacting(scheduler->scheduler))
        scheduler->scheduler = scheduler_compact(scheduler->scheduler, now, NULL, NULL);

    uint32_t shape = shape_for(scheduler, job);
    const char *rejection = scheduler_rejection(scheduler->scheduler, shape);
    if (rejection) {
        error_write(&scheduler->error, false, "%s", rejection);
        return -1;
    }
    uint32_t ticket = scheduler_submit(
        scheduler->scheduler, &(struct submission){shape, job->limit ? job->limit : NEVER, now});
    while (scheduler->is_live.count <= ticket)
        array_push(&scheduler->is_live, false);
    scheduler->is_live.items[ticket] = true;
    return ticket;
}

int headroom_remove(struct headroom *scheduler, int64_t ticket, int64_t now)
{
    if (!begin_call(scheduler, now))
        return -1;
    if ((uint64_t)ticket >= scheduler->is_live.count || !scheduler->is_live.items[ticket]) {
        error_write(&scheduler->error, false, "no job has the ticket %lld", (long long)ticket);
        return -1;
    }
    scheduler->is_live.items[ticket] = false;
    scheduler_remove(scheduler->scheduler, (uint32_t)ticket, now);
    return 0;
}

static struct headroom_decision told_start(const struct start *start, struct arena *arena)
{
    struct headroom_place *places = arena_zeroed(arena, start->node_alloc_count, sizeof *places);
    for (size_t index = 0; index < start->node_alloc_count; index++) {
        const struct node_alloc *node_alloc = &start->node_allocs[index];
        struct headroom_device *devices =
            arena_zeroed(arena, node_alloc->share_count, sizeof *devices);
        for (size_t share = 0; share < node_alloc->share_count; share++)
            devices[share] = (struct headroom_device){node_alloc->shares[share].device,
                                                      in_wholes(node_alloc->shares[share].amount)};
        places[index] = (struct headroom_place){node_alloc->node, node_alloc->tasks,
                                                node_alloc->share_count, devices};
    }
    return (struct headroom_decision){start->ticket, start->node_alloc_count, places};
}

static const struct headroom_decisions *told(struct headroom *self,
                                             const struct decisions *decisions)
{
    arena_free(&self->told);
    size_t count = decisions->evictions.count + decisions->starts.count;
    struct headroom_decision *items = arena_zeroed(&self->told, count, sizeof *items);
    self->decisions = (struct headroom_decisions){count, items, decisions->wake};
    for (size_t index = 0; index < decisions->evictions.count; index++)
        items++->ticket = decisions->evictions.items[index];
    for (size_t index = 0; index < decisions->starts.count; index++)
        *items++ = told_start(&decisions->starts.items[index], &self->told);
    return &self->decisions;
}

const struct headroom_decisions *headroom_pass(struct headroom *scheduler, int64_t now)
{
    if (!begin_call(scheduler, now))
        return NULL;
    if (!scheduler_has_waiting(scheduler->scheduler))
        return told(scheduler, &(struct decisions){.wake = NEVER});
    return told(scheduler, scheduler_pass(scheduler->scheduler, now, SIZE_MAX));
}

const struct headroom_decisions *headroom_set_down(struct headroom *scheduler, uint32_t node,
                                                   int is_down, int64_t now)
{
    if (!begin_call(scheduler, now))
        return NULL;
    if (node >= scheduler->cluster.nodes.count) {
        error_write(&scheduler->error, false, "there is no node %u", node);
        return NULL;
    }
    bool changes = scheduler->is_down[node] != (is_down != 0);
    scheduler->is_down[node] = is_down;
    told(scheduler, changes ? scheduler_set_node_state(scheduler->scheduler, node, is_down, now)
                            : &(struct decisions){0});
    scheduler->decisions.wake = now;
    return &scheduler->decisions;
}
