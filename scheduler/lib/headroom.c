// The library's side of the scheduler: it checks what a caller gives, converts it to the
// scheduler's own units, and turns the life cycle's starts and evictions into decisions.
#include "scheduler/lib/headroom.h"

#include <math.h>

#include "base/util/arena.h"
#include "base/util/memory.h"
#include "scheduler/lib/callbacks.h"
#include "scheduler/lifecycle/lifecycle.h"

struct headroom {
    struct cluster cluster;
    struct arena gpu_models; // the pools' texts
    bool *is_down;           // by node
    struct callbacks callbacks;

    // This owns the scheduler and the jobs. The scheduler is NULL if it could not be made.
    struct lifecycle lifecycle;
    uint64_t submits;
    int64_t now;

    // What the caller was last told.
    struct error error;
    struct headroom_decisions decisions;
    ARRAY(struct headroom_decision) decision_items;
    struct arena decision_places;
};

// False for NaN too.
static bool is_within(double number, int64_t max)
{
    return number >= 0 && number <= (double)max;
}

// In ten-thousandths, rounded down. The small addition makes 0.57 exactly 5,700.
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

static struct headroom_place place_of(const struct node_alloc *alloc, struct arena *arena)
{
    struct headroom_device *devices = arena_zeroed(arena, alloc->device_count, sizeof *devices);
    for (size_t index = 0; index < alloc->device_count; index++) {
        struct device_alloc device = alloc->devices[index];
        devices[index] =
            (struct headroom_device){.number = device.device, .share = in_wholes(device.amount)};
    }

    return (struct headroom_place){.node = alloc->node,
                                   .tasks = alloc->tasks,
                                   .device_count = alloc->device_count,
                                   .devices = devices};
}

static void on_started(void *context, struct lifecycle_job *job, const struct start *start)
{
    struct headroom *self = context;
    struct arena *arena = &self->decision_places;
    struct headroom_place *places = arena_zeroed(arena, start->node_alloc_count, sizeof *places);
    for (size_t index = 0; index < start->node_alloc_count; index++)
        places[index] = place_of(&start->node_allocs[index], arena);

    struct headroom_decision decision = {
        .ticket = job->ticket, .place_count = start->node_alloc_count, .places = places};
    array_push(&self->decision_items, decision);
}

static void on_evicted(void *context, struct lifecycle_job *job)
{
    struct headroom *self = context;
    array_push(&self->decision_items, (struct headroom_decision){.ticket = job->ticket});
}

static const struct lifecycle_hooks HOOKS = {.started = on_started, .evicted = on_evicted};

// `max_gpus` is the most that any node has, this pool's included. The scheduler keeps room for so
// many on every node.
static bool is_valid_pool(const struct headroom_pool *pool, int64_t nodes_before, int64_t max_gpus)
{
    if (!is_within((double)pool->nodes, CLUSTER_MAX_NODES - nodes_before))
        return false;
    if (!is_within(pool->cpus, AMOUNT_MAX / WHOLE))
        return false;
    if (!is_within((double)pool->memory, MEMORY_MAX))
        return false;
    if (!is_within((double)pool->gpus, CLUSTER_MAX_GPUS_PER_NODE))
        return false;
    return (nodes_before + pool->nodes) * max_gpus <= CLUSTER_MAX_GPUS;
}

static void add_pool(struct headroom *self, const struct headroom_pool *given)
{
    struct pool pool = {.name = "",
                        .cpus = amount_of(given->cpus),
                        .memory = given->memory > 0 ? given->memory : MEMORY_UNLIMITED,
                        .gpus = (int32_t)given->gpus};
    if (null_if_empty(given->gpu_model))
        pool.gpu_model = arena_text(&self->gpu_models, given->gpu_model);

    uint32_t number = cluster_add_pool(&self->cluster, pool);
    for (int64_t node = 0; node < given->nodes; node++)
        cluster_add_node(&self->cluster, number, "");
}

static bool add_pools(struct headroom *self, const struct headroom_pool *pools, size_t count)
{
    if (count == 0 || count > CLUSTER_MAX_POOLS)
        return fail(&self->error, "a cluster has from 1 to 10,000 pools");

    int64_t max_gpus = 0;
    for (size_t index = 0; index < count; index++) {
        max_gpus = max_i64(max_gpus, pools[index].gpus);
        if (!is_valid_pool(&pools[index], (int64_t)self->cluster.nodes.count, max_gpus))
            return fail(&self->error, "pool %zu has an amount that is negative or too large",
                        index);
        add_pool(self, &pools[index]);
    }
    return true;
}

static bool choose_rules(const struct headroom_policy *given, struct policy *policy,
                         struct error *error)
{
    const char *const names[POLICY_PARTS] = {
        [POLICY_ORDER] = given->order,
        [POLICY_BACKFILL] = given->backfill,
        [POLICY_PLACEMENT] = given->placement,
        [POLICY_LEARNING] = "as-it-goes", // the library cannot know its jobs in advance
    };
    for (enum policy_part part = 0; part < POLICY_PARTS; part++) {
        if (!names[part])
            continue;

        uint32_t rule =
            names_choose(policy_rules(part), names[part], POLICY_PART_NAMES[part], error);
        if (rule == NO_INDEX)
            return false;
        policy->rules[part] = rule;
    }
    return true;
}

static bool read_policy(struct headroom *self, const struct headroom_policy *given,
                        const struct headroom_rules *own, struct policy *policy)
{
    struct error *error = &self->error;

    // The first preset is the default.
    uint32_t preset = 0;
    if (given->preset)
        preset = names_choose(policy_presets(), given->preset, "preset", error);
    if (preset == NO_INDEX)
        return false;

    *policy = policy_preset(preset);
    if (!choose_rules(given, policy, error))
        return false;
    if (own)
        callbacks_attach(&self->callbacks, own, policy);

    // Whatever the preset, a victim waits again in its old place.
    policy->preemption.mode = PREEMPT_MODE_RESUME;
    policy->min_runtime = NEVER;
    if (!given->preempts)
        return true;
    if (!policy_uses_priorities(policy) || !is_within((double)given->min_runtime, DURATION_MAX))
        return fail(error, "`preempts` needs the order priority or slurm or one of your own, and a "
                           "min_runtime within 1,000 years");
    policy->min_runtime = given->min_runtime;
    return true;
}

struct headroom *headroom_create(const struct headroom_pool *pools, size_t pool_count,
                                 const struct headroom_policy *policy)
{
    return headroom_create_with_rules(pools, pool_count, policy, NULL);
}

struct headroom *headroom_create_with_rules(const struct headroom_pool *pools, size_t pool_count,
                                            const struct headroom_policy *policy,
                                            const struct headroom_rules *rules)
{
    static const struct headroom_policy DEFAULT_POLICY = {0};
    if (!policy)
        policy = &DEFAULT_POLICY;

    struct headroom *self = memory_zeroed(1, sizeof *self);
    struct policy chosen;
    if (!add_pools(self, pools, pool_count) || !read_policy(self, policy, rules, &chosen))
        return self;

    self->is_down = memory_zeroed(self->cluster.nodes.count, sizeof *self->is_down);
    struct scheduler *scheduler = scheduler_create(&self->cluster, &chosen, policy->seed);
    self->lifecycle = lifecycle_create(scheduler, &self->cluster, &chosen, &HOOKS, self);

    // So that the caller never gets NULL as the list of decisions.
    array_reserve(&self->decision_items, 1);
    return self;
}

void headroom_destroy(struct headroom *scheduler)
{
    if (!scheduler)
        return;

    for (size_t ticket = 0; ticket < scheduler->lifecycle.by_ticket.count; ticket++) {
        struct lifecycle_job *job = lifecycle_find(&scheduler->lifecycle, ticket);
        if (job)
            lifecycle_cancel(&scheduler->lifecycle, job, scheduler->now);
        free(job);
    }
    scheduler_destroy(scheduler->lifecycle.scheduler);
    lifecycle_free(&scheduler->lifecycle);

    cluster_free(&scheduler->cluster);
    arena_free(&scheduler->gpu_models);
    free(scheduler->is_down);
    array_free(&scheduler->decision_items);
    arena_free(&scheduler->decision_places);
    free(scheduler);
}

const char *headroom_error(const struct headroom *scheduler)
{
    return null_if_empty(scheduler->error.text);
}

// Clears the last error and moves the clock. A scheduler that could not be made keeps its error.
static bool begin_call(struct headroom *self, int64_t now)
{
    if (!self->lifecycle.scheduler)
        return false;

    *self->error.text = '\0';
    if (now < self->now || now > CLOCK_MAX)
        return fail(&self->error, "the time has gone back, or is beyond 100,000 years");
    self->now = now;
    return true;
}

static bool check_job(const struct headroom_job *job, struct error *error)
{
    int64_t limit = job->limit == HEADROOM_NEVER ? 0 : job->limit;
    const struct {
        const char *name;
        double value;
        int64_t max;
    } fields[] = {
        {"tasks", .value = (double)job->tasks, .max = COUNT_MAX},
        {"nodes", .value = (double)job->nodes, .max = COUNT_MAX},
        {"max_per_node", .value = (double)job->max_per_node, .max = COUNT_MAX},
        {"the size of priority", .value = fabs((double)job->priority), .max = COUNT_MAX},
        {"cpus", .value = job->cpus, .max = AMOUNT_MAX / WHOLE},
        {"gpus", .value = job->gpus, .max = AMOUNT_MAX / WHOLE},
        {"memory", .value = (double)job->memory, .max = MEMORY_MAX},
        {"limit", .value = (double)limit, .max = DURATION_MAX},
    };
    for (size_t index = 0; index < LENGTH(fields); index++)
        if (!is_within(fields[index].value, fields[index].max))
            return fail(error, "%s must be from 0 to %lld", fields[index].name,
                        (long long)fields[index].max);

    int64_t gpus = amount_of(job->gpus);
    bool rounds_to_nothing = gpus == 0 && job->gpus > 0;
    bool is_mixed = gpus > WHOLE && gpus % WHOLE != 0;
    if (rounds_to_nothing || is_mixed)
        return fail(error, "gpus is a whole number, or a fraction of one from 0.0001");
    return true;
}

static uint32_t shape_for(struct scheduler *scheduler, const struct headroom_job *job)
{
    struct request_ext ext = {.queue.priority = job->priority};
    ext.queue.names[QUEUE_NAME_USER] = null_if_empty(job->user);

    struct request request = {.tasks = max_i64(job->tasks, 1),
                              .nodes = job->nodes,
                              .max_per_node = job->max_per_node,
                              .cpus = amount_of(job->cpus),
                              .memory = job->memory,
                              .gpus = amount_of(job->gpus),
                              .gpu_model = null_if_empty(job->gpu_model),
                              .ext = &ext};
    return scheduler_shape_for(scheduler, &request);
}

// Only the caller ends a job. The library never plays the life cycle's own ends, so the run time
// that it states does not matter.
static struct lifecycle_job *create_job(struct headroom *self, const struct headroom_job *given)
{
    struct lifecycle_job *job = memory_zeroed(1, sizeof *job);
    job->sequence = self->submits;
    job->submitted = self->now;
    job->runtime = DURATION_MAX;
    job->limit = given->limit > 0 ? given->limit : NEVER;
    job->cancel = NEVER;

    self->submits++;
    return job;
}

int64_t headroom_submit(struct headroom *scheduler, const struct headroom_job *job, int64_t now)
{
    if (!begin_call(scheduler, now) || !check_job(job, &scheduler->error))
        return -1;

    struct lifecycle *lifecycle = &scheduler->lifecycle;
    if (scheduler_needs_compacting(lifecycle->scheduler))
        lifecycle_compact(lifecycle, now, NULL, NULL);

    uint32_t shape = shape_for(lifecycle->scheduler, job);
    struct lifecycle_job *life = create_job(scheduler, job);
    const char *rejection = lifecycle_rejection(lifecycle, life, shape, 1);
    if (rejection) {
        error_write(&scheduler->error, false, "%s", rejection);
        free(life);
        return -1;
    }

    lifecycle_admit(lifecycle, life, shape, false, now);
    lifecycle_submit(lifecycle, life, shape, now);
    return life->ticket;
}

int headroom_remove(struct headroom *scheduler, int64_t ticket, int64_t now)
{
    if (!begin_call(scheduler, now))
        return -1;

    // A negative ticket becomes a huge one, which no job has.
    struct lifecycle_job *job = lifecycle_find(&scheduler->lifecycle, (size_t)ticket);
    if (!job) {
        error_write(&scheduler->error, false, "no job has the ticket %lld", (long long)ticket);
        return -1;
    }

    // The caller does not say how the job ended, and the scheduler does not care.
    lifecycle_cancel(&scheduler->lifecycle, job, now);
    free(job);
    return 0;
}

static void clear_decisions(struct headroom *self)
{
    self->decision_items.count = 0;
    arena_free(&self->decision_places);
}

// What the hooks have gathered since the decisions were cleared.
static const struct headroom_decisions *finish_decisions(struct headroom *self, int64_t next_pass)
{
    self->decisions = (struct headroom_decisions){.count = self->decision_items.count,
                                                  .items = self->decision_items.items,
                                                  .wake = next_pass};
    return &self->decisions;
}

const struct headroom_decisions *headroom_pass(struct headroom *scheduler, int64_t now)
{
    if (!begin_call(scheduler, now))
        return NULL;

    clear_decisions(scheduler);
    int64_t next_pass = NEVER;
    if (scheduler_has_waiting(scheduler->lifecycle.scheduler))
        next_pass = lifecycle_pass(&scheduler->lifecycle, now, SIZE_MAX);
    return finish_decisions(scheduler, next_pass);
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

    clear_decisions(scheduler);
    bool goes_down = is_down != 0;
    if (scheduler->is_down[node] != goes_down) {
        scheduler->is_down[node] = goes_down;
        lifecycle_set_node_state(&scheduler->lifecycle, node, goes_down ? NODE_DOWN : NODE_UP, now);
    }

    // A change of a node calls for a pass at once.
    return finish_decisions(scheduler, now);
}
