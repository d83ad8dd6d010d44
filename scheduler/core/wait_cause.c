// Why a shape does not start. The cause is found by trying: the shape is relaxed by one resource at
// a time, and the one whose removal makes it fit is the cause.
#include "base/util/memory.h"
#include "scheduler/core/closed_nodes.h"
#include "scheduler/core/preempt_state.h"
#include "scheduler/limits/node_caps.h"
#include "scheduler/limits/node_limits.h"
#include "scheduler/query.h"

// Takes one demand, other than for its main resource, out of a copy of a shape and of its layout.
// Returns the cause that it would be; SCHEDULER_CAUSES if none is left to take out.
static enum cause relax(struct shape *shape, struct layout *layout)
{
    if (shape->network || shape_binds_sockets(shape)) {
        shape->network = NULL;
        layout->max_switches = 0;
        layout->binds_sockets = false;
        return CAUSE_FRAGMENTED;
    }

    if (shape->resources) {
        shape->resources = NULL;
        return CAUSE_RESOURCES;
    }

    if (shape->gpu_memory) {
        shape->gpu_memory = 0;
        return CAUSE_GPU_MEMORY;
    }

    if (shape->memory || layout->memory || layout->memory_per_cpu || layout->takes_memory) {
        shape->memory = 0;
        layout->memory = 0;
        layout->memory_per_cpu = 0;
        layout->takes_memory = false;
        return CAUSE_MEMORY;
    }

    if (shape->gpus && (shape->cpus || layout->cpus)) {
        shape->cpus = 0;
        layout->cpus = 0;
        return CAUSE_CPU;
    }
    return SCHEDULER_CAUSES;
}

// The relaxed copies are kept with the shape, because they too remember where they did not fit.
static enum cause cause_by_relaxing(struct scheduler *scheduler, struct shape *shape)
{
    while (true) {
        struct shape relaxed = shape_copy_part(shape);
        struct node_constraints constraints = {0};
        if (shape->constraints)
            constraints = *shape->constraints;

        enum cause cause = relax(&relaxed, &constraints.layout);
        if (cause == SCHEDULER_CAUSES)
            return CAUSE_FRAGMENTED;

        if (!shape->cache.relaxed) {
            struct arena *arena = &scheduler->arena;
            if (shape->constraints)
                relaxed.constraints = arena_copy(arena, &constraints, sizeof constraints);
            shape_set_min_total(&relaxed);
            shape->cache.relaxed = arena_copy(arena, &relaxed, sizeof relaxed);
        }

        shape = shape->cache.relaxed;
        if (pass_fits_now(&scheduler->pass, shape))
            return cause;
    }
}

// The cause of the first group that does not fit even by itself; or else that of their sum.
static enum cause cause_by_groups(struct scheduler *scheduler, struct shape *shape)
{
    const struct avail_view *free = &scheduler->nodes.free;
    bool lacks_cpus = shape->min_total.cpus > free->cpus;
    for (struct shape *group = shape; group; group = group->next_group) {
        struct shape alone = shape_copy_part(group);
        if (fit_scan(&scheduler->fitter, &alone, free))
            continue;

        // CPUs are the main resource of a group without GPUs, but not of a job that has some.
        enum cause cause = cause_by_relaxing(scheduler, group);
        if (cause == CAUSE_FRAGMENTED && shape->gpus && !group->gpus)
            return CAUSE_CPU;
        return cause;
    }

    if (lacks_cpus)
        return CAUSE_CPU;
    return CAUSE_FRAGMENTED;
}

// Which of a part's demands on the topology are left out of a trial.
struct waiver {
    bool of_switches;
    bool of_sockets;
};

static bool fits_with(struct scheduler *scheduler, const struct shape *part, struct waiver waiver)
{
    struct node_constraints storage;
    bool binds_sockets = shape_binds_sockets(part) && !waiver.of_sockets;
    struct shape copy = shape_with_binding(part, binds_sockets, &storage);
    copy.fit_method = part->fit_method;
    copy.next_group = part->next_group;
    if (waiver.of_switches)
        copy.network = NULL;
    return fit_scan(&scheduler->fitter, &copy, &scheduler->nodes.free);
}

static void describe_switches(const struct shape *part, struct error *words)
{
    int32_t most = shape_layout(part)->max_switches;
    if (most == 0)
        error_append(words, "nodes whose switches are connected");
    else if (most == 1)
        error_append(words, "nodes under one switch");
    else
        error_append(words, "nodes under at most %d connected switches", most);
}

static void describe_waived(const struct shape *part, struct waiver waiver, struct error *words)
{
    if (waiver.of_switches)
        describe_switches(part, words);
    if (waiver.of_switches && waiver.of_sockets)
        error_append(words, ", with ");
    if (waiver.of_sockets)
        error_append(words, "free cores on the same sockets as its GPUs");
}

static bool describe_topology_of_part(struct scheduler *scheduler, const struct shape *part,
                                      struct error *words)
{
    static const struct waiver WAIVERS[] = {
        {.of_switches = true},
        {.of_sockets = true},
        {.of_switches = true, .of_sockets = true},
    };
    if (!part->network && !shape_binds_sockets(part))
        return false;
    if (fits_with(scheduler, part, (struct waiver){0}))
        return false;

    for (size_t index = 0; index < LENGTH(WAIVERS); index++) {
        if (fits_with(scheduler, part, WAIVERS[index])) {
            describe_waived(part, WAIVERS[index], words);
            return true;
        }
    }
    return false;
}

// If the shape would fit now but for its switches or sockets, appends what it waits for, and
// returns true. It looks at every node.
static bool describe_topology(struct scheduler *scheduler, const struct shape *shape,
                              struct error *words)
{
    for (const struct shape *part = shape; part; part = part->alternative) {
        if (!part->rejection && describe_topology_of_part(scheduler, part, words))
            return true;
    }
    return false;
}

// A variant that does not fit, although its original does, has fewer nodes or fewer switches. Or
// its limit is too long, if the job was taken under other rules.
static enum cause cause_of_variant(struct scheduler *scheduler, const struct shape *shape)
{
    struct error words = {0};
    if (shape->rejection && !limits_allow_time(shape->original, shape->attrs.limit, &words))
        return CAUSE_LIMIT;
    if (!variant_describe_reservations(scheduler, shape, &words))
        return CAUSE_FRAGMENTED;

    // It may have both, and the switches alone be in its way.
    if (shape_has_max_switches(shape) && describe_topology(scheduler, shape, &words))
        return CAUSE_FRAGMENTED;
    return CAUSE_RESERVATION;
}

// The limit or licence that keeps a job of the shape from starting; NULL if none does. `part` gets
// the alternative that it is of.
static const struct limit_check *limit_in_the_way(struct scheduler *scheduler, struct shape *shape,
                                                  const struct shape **part)
{
    if (!shape_has_limits(shape) || scheduler_is_within_limits(scheduler, shape))
        return NULL;

    for (*part = shape; *part; *part = (*part)->alternative) {
        const struct limit_check *check =
            limits_first_exceeded(&scheduler->limits, *part, scheduler->pass.now);
        if (!check)
            check = node_limits_binding(&scheduler->limits, *part);
        if (!check)
            check = node_caps_binding((struct node_caps){
                .table = &scheduler->limits, .part = *part, .now = scheduler->pass.now});
        if (check)
            return check;
    }
    return NULL;
}

// What the shape's first flavors lack, if it lacks nominal quota in all of them; else NULL.
static const struct cohort_charge *quota_in_the_way(const struct scheduler *scheduler,
                                                    const struct shape *shape)
{
    if (!shape->charges)
        return NULL;

    const struct cohort_table *table = &scheduler->preemption->cohorts->table;
    for (const struct shape *part = shape->alternative; part; part = part->alternative) {
        if (!cohorts_first_lacking(table, part->charges))
            return NULL;
    }
    return cohorts_first_lacking(table, shape->charges);
}

enum cause query_cause_on_up_nodes(struct scheduler *scheduler, uint32_t number)
{
    struct shape *shape = scheduler_shape_at(scheduler, number);
    struct supply supply = query_supply(scheduler, number);
    if (supply.free < supply.needed)
        return CAUSE_FULL;
    if (shape_is_placed_by_fit(shape))
        return cause_by_groups(scheduler, shape);
    return cause_by_relaxing(scheduler, shape);
}

static enum cause cause_on_nodes(struct scheduler *scheduler, struct shape *shape)
{
    if (pass_fits_now(&scheduler->pass, shape))
        return CAUSE_QUEUE;
    if (shape->original && pass_fits_now(&scheduler->pass, shape->original))
        return cause_of_variant(scheduler, shape);
    if (closed_nodes_fit_after_boots(scheduler, shape))
        return CAUSE_BOOT;
    if (closed_nodes_fit_after_repairs(scheduler, shape))
        return CAUSE_DOWN;
    return query_cause_on_up_nodes(scheduler, shape->number);
}

enum cause query_cause(struct scheduler *scheduler, uint32_t number)
{
    struct shape *shape = scheduler_shape_at(scheduler, number);
    if (!users_may_start(&scheduler->users, shape_original(shape)))
        return CAUSE_QUOTA;
    if (shape->rejection && shape->original)
        return cause_of_variant(scheduler, shape);
    if (quota_in_the_way(scheduler, shape))
        return CAUSE_LIMIT;

    const struct shape *part = shape;
    const struct limit_check *check = limit_in_the_way(scheduler, shape, &part);
    if (check)
        return check->qos || check->association || check->quota ? CAUSE_LIMIT : CAUSE_LICENCE;

    // What limits permit can change while the nodes do not.
    bool limits_choose_nodes = shape->limits && shape->limits->depends_on_place;
    if (limits_choose_nodes || (shape->alternative && shape_has_limits(shape)))
        return cause_on_nodes(scheduler, shape);

    struct shape_cache *cache = &shape->cache;
    if (cache->cause_as_of != scheduler->nodes.log_end) {
        cache->cause = (uint8_t)cause_on_nodes(scheduler, shape);
        cache->cause_as_of = scheduler->nodes.log_end;
    } else if (scheduler->nodes.checks_caches) {
        enum cause cause = cause_on_nodes(scheduler, shape);
        INVARIANT(cause == cache->cause);
    }
    return cache->cause;
}

enum cause query_job_cause(struct scheduler *scheduler, uint32_t ticket)
{
    // A preemptor waits for its victims, although it counts in its limits already.
    if (scheduler->running_by_ticket.items[ticket])
        return CAUSE_FULL;
    return query_cause(scheduler, queue_shape_of(&scheduler->queue, ticket)->number);
}

bool query_is_held_despite_room(struct scheduler *scheduler, uint32_t number)
{
    struct shape *shape = scheduler_shape_at(scheduler, number);
    const struct shape *limited = shape;
    if (users_may_start(&scheduler->users, shape) && !quota_in_the_way(scheduler, shape) &&
        !limit_in_the_way(scheduler, shape, &limited))
        return false;

    for (const struct shape *part = shape; part; part = part->alternative) {
        struct shape unlimited = *part;
        unlimited.alternative = NULL;
        unlimited.limits = NULL;
        if (fit_scan(&scheduler->fitter, &unlimited, &scheduler->nodes.free))
            return true;
    }
    return false;
}

static bool is_held(enum cause cause)
{
    return cause == CAUSE_QUOTA || cause == CAUSE_LIMIT || cause == CAUSE_LICENCE;
}

static bool describe_obstacle(struct scheduler *scheduler, struct shape *shape, enum cause cause,
                              struct error *words)
{
    words->text[0] = '\0';
    if (!is_held(cause) && closed_nodes_exceed_maximum(scheduler, shape)) {
        error_append(words, "room under `autoscale.max`, the most nodes of all pools that scale");
        return true;
    }
    if (cause == CAUSE_FRAGMENTED)
        return describe_topology(scheduler, shape, words);
    if (cause == CAUSE_RESERVATION)
        return variant_describe_reservations(scheduler, shape, words);
    if (cause != CAUSE_LIMIT && cause != CAUSE_LICENCE)
        return false;

    if (shape->rejection) {
        error_append(words, "the limit on one job's time");
        return true;
    }

    const struct cohort_charge *lacking = quota_in_the_way(scheduler, shape);
    if (lacking) {
        cohorts_describe_lack(&scheduler->preemption->cohorts->table, *lacking, words);
        return true;
    }

    const struct shape *part = shape;
    const struct limit_check *check = limit_in_the_way(scheduler, shape, &part);
    limit_describe(check, words);
    limit_describe_use(&scheduler->limits, check, part, scheduler->pass.now, words);
    return true;
}

bool query_obstacle(struct scheduler *scheduler, uint32_t number, struct error *words)
{
    struct shape *shape = scheduler_shape_at(scheduler, number);
    return describe_obstacle(scheduler, shape, query_cause(scheduler, number), words);
}

bool query_job_obstacle(struct scheduler *scheduler, uint32_t ticket, struct error *words)
{
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    return describe_obstacle(scheduler, shape, query_job_cause(scheduler, ticket), words);
}

static bool counts_in(const struct shape_limits *limits, uint32_t counter)
{
    for (uint32_t index = 0; limits && index < limits->count; index++) {
        if (limits->checks[index].counter == counter)
            return true;
    }
    return false;
}

void query_job_rivals(struct scheduler *scheduler, uint32_t ticket, ticket_list *rivals)
{
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (shape->rejection)
        return;

    const struct cohort_charge *lacking = quota_in_the_way(scheduler, shape);
    if (lacking) {
        cohort_list_rivals(scheduler, lacking->balance, rivals);
        return;
    }

    const struct shape *part = shape;
    const struct limit_check *check = limit_in_the_way(scheduler, shape, &part);
    if (!check || check->counter == NO_INDEX)
        return;

    for (size_t index = 0; index < scheduler->running.count; index++) {
        const struct running_job *job = scheduler->running.items[index];
        if (counts_in(job->limits, check->counter))
            array_push(rivals, job->ticket);
    }
}
