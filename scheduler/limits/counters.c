// Counts jobs towards their limits, and says whether there is room for another.
#include "base/util/format.h"
#include "base/util/memory.h"
#include "scheduler/limits/limits.h"

// The checks of a list that may be NULL.
static uint32_t check_count(const struct shape_limits *limits)
{
    return limits ? limits->count : 0;
}

static bool allows_time(const struct limit_check *check, int64_t limit)
{
    if (check->limit->tres.kind == TRES_TIME)
        return limit <= check->most;
    if (check->limit->scope == LIMIT_JOB_MINUTES || limit_counts_minutes(check->limit))
        return (wide_int)check->amount * limit <= (wide_int)check->most * MINUTE;
    return true;
}

bool limits_allow_time(const struct shape *part, int64_t limit, struct error *why_not)
{
    for (uint32_t index = 0; index < check_count(part->limits); index++) {
        const struct limit_check *check = &part->limits->checks[index];
        if (!check->decides || allows_time(check, limit))
            continue;

        error_write(why_not, false, "with a time limit of %s it is over ",
                    human_duration(in_seconds(limit)).text);
        limit_describe(check, why_not);
        return false;
    }
    return true;
}

bool limits_allow_submit(const struct limit_table *table, const struct shape *part, int64_t jobs,
                         struct error *why_not)
{
    // A replay whose queue is a little longer than the real one must not drop work.
    if (part->attrs.was_admitted || part->attrs.is_known_to_run)
        return true;

    for (uint32_t index = 0; index < check_count(part->limits); index++) {
        const struct limit_check *check = &part->limits->checks[index];
        if (!check->decides || !check->counts_from_submit)
            continue;

        if (table->counters.items[check->counter].held + (wide_int)jobs * check->amount >
            check->most) {
            error_write(why_not, false, "its submit would exceed ");
            limit_describe(check, why_not);
            return false;
        }
    }
    return true;
}

static void note_change(struct limit_table *table, uint32_t number)
{
    struct counter *counter = &table->counters.items[number];
    if (!counter->is_changed)
        array_push(&table->changed, number);
    counter->is_changed = true;
}

void limits_count_submitted(struct limit_table *table, const struct shape_limits *limits,
                            int64_t jobs)
{
    for (uint32_t index = 0; index < check_count(limits); index++) {
        const struct limit_check *check = &limits->checks[index];
        if (!check->counts_from_submit)
            continue;

        // Jobs that a quota holds share its counter with those that it refuses.
        table->counters.items[check->counter].held += jobs * check->amount;
        if (check->quota)
            note_change(table, check->counter);
    }
}

// The GPUs that count towards a limit on one model, or on all. Those that a job was given in place
// of the model that it asked for count as that model.
static int64_t gpus_counted(const struct cluster *cluster, const struct allocation *allocation,
                            const struct limit_check *check)
{
    const char *model = check->limit->tres.name;
    int64_t gpus = 0;
    for (size_t index = 0; index < allocation->nodes.count; index++) {
        const struct node_alloc *alloc = &allocation->nodes.items[index];
        const struct pool *pool = cluster_pool_of(cluster, alloc->node);
        for (uint32_t place = 0; place < alloc->device_count; place++) {
            const struct device_kind *kind = pool_kind(pool, alloc->devices[place].device);
            const char *name = kind ? kind->name : pool->gpu_model;
            bool stands_in = check->amount > 0 && pool_accepts(pool, kind, model);
            if (!model || stands_in || (name && strcmp(name, model) == 0))
                gpus += alloc->devices[place].amount;
        }
    }
    return gpus;
}

static int64_t amount_held(const struct cluster *cluster, const struct limit_check *check,
                           const struct allocation *allocation)
{
    struct tres tres = check->limit->tres;
    if (tres.kind == TRES_GPUS)
        return gpus_counted(cluster, allocation, check);
    if (check->per_node == 0)
        return check->amount;
    if (!check->takes_whole_nodes)
        return check->of_tasks + (int64_t)allocation->nodes.count * check->per_node;

    int64_t amount = 0;
    for (size_t index = 0; index < allocation->nodes.count; index++) {
        const struct node_alloc *alloc = &allocation->nodes.items[index];
        amount += tres.kind == TRES_CPUS ? alloc->cpus : alloc->memory;
    }
    return amount;
}

static void count_nodes(struct counter *counter, const struct allocation *allocation, int64_t jobs)
{
    for (size_t index = 0; index < allocation->nodes.count; index++) {
        uint32_t *on_node = &counter->jobs_on_node[allocation->nodes.items[index].node];
        bool was_counted = *on_node > 0;
        *on_node = (uint32_t)(*on_node + jobs);
        if (was_counted != (*on_node > 0))
            counter->held += jobs * WHOLE;
    }
}

void limits_count_running(struct limit_table *table, const struct shape_limits *limits,
                          const struct allocation *allocation, int64_t planned_end, int64_t jobs)
{
    for (uint32_t index = 0; index < check_count(limits); index++) {
        const struct limit_check *check = &limits->checks[index];
        if (check->counter == NO_INDEX || check->counts_from_submit)
            continue;

        int64_t amount = amount_held(table->cluster, check, allocation);
        struct counter *counter = &table->counters.items[check->counter];
        if (counter->jobs_on_node) {
            count_nodes(counter, allocation, jobs);
        } else {
            counter->held += jobs * amount;
            counter->held_until += (wide_int)jobs * amount * planned_end;
        }
        INVARIANT(counter->held >= 0);
        note_change(table, check->counter);
    }
}

void limits_count_expected(struct limit_table *table, const struct shape_limits *limits,
                           int64_t planned_end, int64_t jobs)
{
    for (uint32_t index = 0; index < check_count(limits); index++) {
        const struct limit_check *check = &limits->checks[index];
        if (check->counter == NO_INDEX || check->counts_from_submit)
            continue;

        struct counter *counter = &table->counters.items[check->counter];
        counter->held += jobs * check->amount;
        counter->held_until += (wide_int)jobs * check->amount * planned_end;
    }
}

int64_t limits_room(const struct limit_table *table, const struct limit_check *check,
                    const struct shape *part, int64_t now)
{
    static const struct counter UNUSED = {0};
    const struct counter *counter = &UNUSED;
    if (check->counter != NO_INDEX)
        counter = &table->counters.items[check->counter];
    if (!limit_counts_minutes(check->limit) && check->limit->scope != LIMIT_JOB_MINUTES)
        return check->most - counter->held;

    wide_int time_left = counter->held_until - (wide_int)counter->held * now;
    wide_int minutes = (wide_int)check->most * MINUTE - time_left;
    if (minutes < 0)
        return -1;

    wide_int room = minutes / max_i64(part->attrs.limit, 1);
    return room < INT64_MAX ? (int64_t)room : INT64_MAX;
}

const struct limit_check *limits_first_exceeded(const struct limit_table *table,
                                                const struct shape *part, int64_t now)
{
    for (uint32_t index = 0; index < check_count(part->limits); index++) {
        const struct limit_check *check = &part->limits->checks[index];
        if (!check->decides || check->counter == NO_INDEX || check->amount == 0)
            continue;

        const struct counter *counter = &table->counters.items[check->counter];
        if (counter->jobs_on_node || check->counts_from_submit)
            continue;
        if (check->amount > limits_room(table, check, part, now))
            return check;
    }
    return NULL;
}

int64_t limits_time_of_room(const struct limit_table *table, const struct limit_check *check,
                            int64_t limit)
{
    const struct counter *counter = &table->counters.items[check->counter];
    if (counter->held == 0)
        return NEVER;

    // The others' minutes shrink at a rate of `held`, until they leave room for this job's.
    wide_int room = (wide_int)check->most * MINUTE - (wide_int)check->amount * limit;
    return (int64_t)((counter->held_until - room + counter->held - 1) / counter->held);
}
