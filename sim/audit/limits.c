#include "sim/audit/limits.h"

#include <math.h>

#include "sim/audit/cohorts.h"
#include "sim/audit/reference.h"
#include "sim/audit/reservations.h"

struct audit_counter {
    wide_int held;
    wide_int held_until; // each running job's amount, times its planned end
    int64_t brief_until; // just after the last attempt of no length that counted here
};

struct audit_limits {
    struct audit_terms_table table;
    struct audit_counter *counters;

    uint32_t *claim_of;  // by job
    struct intern lists; // of terms, numbered as `claims`
    ARRAY(struct audit_claim) claims;

    // Where nodes are counted: how many allocations each counter has on each node.
    struct intern counted_nodes;
    ARRAY(int64_t) allocations; // numbered as `counted_nodes`
};

static bool counts_minutes(const struct audit_terms *terms)
{
    for (size_t index = 0; index < terms->charge_count; index++)
        if (terms->charges[index].measure == MEASURE_MINUTES)
            return true;
    return false;
}

static uint32_t make_claim(const struct auditor *auditor, struct audit_limits *limits, size_t job)
{
    ARRAY(const struct audit_terms *) parts = {0};
    struct audit_claim claim = {0};
    for (const struct request *part = auditor_request(auditor, job); part;
         part = request_ext(part)->alternative) {
        const struct audit_terms *terms = audit_terms_for(auditor, &limits->table, job, part);
        array_push(&parts, terms);
        claim.part_count++;
        claim.depends_on_time_limit |= counts_minutes(terms);
    }

    // This sets the list apart from that of a job with the same terms and no such quota.
    claim.has_nominal_quota =
        audit_quota_holder(auditor, auditor_request(auditor, job)) != NO_INDEX;
    if (claim.has_nominal_quota)
        array_push(&parts, NULL);

    uint32_t number = intern_add(&limits->lists, parts.items, parts.count * sizeof *parts.items);
    array_free(&parts);
    if (number == limits->claims.count) {
        claim.parts = intern_at(&limits->lists, number);
        array_push(&limits->claims, claim);
    }
    return number;
}

struct audit_limits *audit_limits_create(struct auditor *auditor)
{
    struct arena *arena = &auditor->arena;
    struct audit_limits *limits = arena_zeroed(arena, 1, sizeof *limits);
    size_t job_count = auditor->schedule->submitted;
    limits->claim_of = arena_zeroed(arena, job_count, sizeof *limits->claim_of);

    // A claim depends only on the request and, for quotas, on the user.
    bool has_quotas = auditor->config->policy->quota_count > 0;
    struct intern pairs = {0};
    ARRAY(uint32_t) claim_of_pair = {0};
    for (size_t job = 0; job < job_count; job++) {
        const struct job *input = auditor_job(auditor, job);
        uint32_t pair[] = {input->request, has_quotas ? input->user : 0};
        uint32_t number = intern_add(&pairs, pair, sizeof pair);
        if (number >= claim_of_pair.count) {
            uint32_t claim = make_claim(auditor, limits, job);
            array_push(&claim_of_pair, claim);
        }
        limits->claim_of[job] = claim_of_pair.items[number];
    }
    array_free(&claim_of_pair);
    intern_free(&pairs);

    size_t counter_count = intern_count(&limits->table.counters);
    limits->counters = arena_zeroed(arena, counter_count, sizeof *limits->counters);
    return limits;
}

void audit_limits_free(struct audit_limits *limits)
{
    audit_terms_table_free(&limits->table);
    intern_free(&limits->lists);
    array_free(&limits->claims);
    intern_free(&limits->counted_nodes);
    array_free(&limits->allocations);
}

size_t audit_counter_count(const struct auditor *auditor)
{
    return intern_count(&auditor->limits->table.counters);
}

uint32_t audit_claim_number(const struct auditor *auditor, size_t job)
{
    return auditor->limits->claim_of[job];
}

const struct audit_claim *audit_claim_of(const struct auditor *auditor, size_t job)
{
    return &auditor->limits->claims.items[audit_claim_number(auditor, job)];
}

const struct audit_terms *audit_terms_of_attempt(const struct auditor *auditor,
                                                 const struct attempt *attempt)
{
    // The parts of a bundled request are its groups, which have the terms of the first.
    const struct audit_claim *claim = audit_claim_of(auditor, attempt->job);
    if (claim->part_count == 1)
        return claim->parts[0];
    return claim->parts[auditor_node_alloc(auditor, attempt, 0)->part];
}

bool audit_has_limits(const struct auditor *auditor, size_t job)
{
    const struct audit_claim *claim = audit_claim_of(auditor, job);
    for (size_t part = 0; part < claim->part_count; part++)
        if (claim->parts[part]->charge_count > 0)
            return true;
    return false;
}

bool audit_terms_admit(const struct auditor *auditor, const struct audit_terms *terms, size_t job)
{
    return !terms->is_too_large && auditor_planned_runtime(auditor, job) <= terms->max_time;
}

// Returns how many of the attempt's nodes the counter gains, or loses if that is negative.
static int64_t count_nodes(const struct auditor *auditor, uint32_t counter,
                           const struct attempt *attempt, int64_t copies)
{
    struct audit_limits *limits = auditor->limits;
    int64_t gained = 0;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        uint32_t pair[] = {counter, auditor_node_alloc(auditor, attempt, index)->node};
        uint32_t number = intern_add(&limits->counted_nodes, pair, sizeof pair);
        if (number == limits->allocations.count)
            array_push(&limits->allocations, 0);

        int64_t *allocations = &limits->allocations.items[number];
        gained += (*allocations + copies > 0) - (*allocations > 0);
        *allocations += copies;
    }
    return gained;
}

// With `model` NULL, all of them. Those that stand in for the model that was asked for count too.
static int64_t gpus_of_model(const struct auditor *auditor, const struct attempt *attempt,
                             const char *model)
{
    const char *asked = auditor_request(auditor, attempt->job)->gpu_model;
    bool asked_for_it = model && asked && strcmp(asked, model) == 0;

    int64_t gpus = 0;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, attempt, index);
        const struct pool *pool = auditor_pool(auditor, alloc->node);
        bool stands_in = asked_for_it && reference_accepts(pool, model);
        for (size_t place = 0; place < alloc->device_count; place++) {
            struct device_alloc held = auditor_device_alloc(auditor, alloc, place);
            if (!model || stands_in || reference_device_is(pool, held.device, model))
                gpus += held.amount;
        }
    }
    return gpus;
}

// The CPUs or the memory of a job that takes all that its nodes have.
static int64_t amount_of_nodes(const struct auditor *auditor, const struct attempt *attempt,
                               enum tres_kind kind)
{
    const struct request *part = auditor_part_that_ran(auditor, attempt);
    wide_int amount = 0;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, attempt, index);
        const struct pool *pool = auditor_pool(auditor, alloc->node);
        amount += kind == TRES_CPUS ? pool->cpus : reference_need(part, pool, alloc->tasks).memory;
    }
    return amount < MEMORY_UNLIMITED ? (int64_t)amount : MEMORY_UNLIMITED;
}

// A running job counts with the GPUs, and the nodes, that it was given.
static int64_t amount_held(const struct auditor *auditor, const struct audit_charge *charge,
                           const struct attempt *attempt)
{
    const struct limit *limit = charge->limit;
    if (!limit || limit->scope == LIMIT_GUARANTEE)
        return charge->amount;
    if (limit->tres.kind == TRES_GPUS)
        return gpus_of_model(auditor, attempt, limit->tres.name);

    const struct request *part = auditor_part_that_ran(auditor, attempt);
    if (reference_takes_all(part, limit->tres))
        return amount_of_nodes(auditor, attempt, limit->tres.kind);
    if (!reference_grows_with_nodes(part, limit->tres))
        return charge->amount;

    struct tres_by_nodes amount = request_tres_by_nodes(part, limit->tres);
    return llround(amount.of_tasks + (double)attempt->attempt_node_count * amount.per_node);
}

wide_int audit_held_towards(const struct auditor *auditor, const struct limit *guarantee)
{
    uint32_t counter = audit_group_counter(&auditor->limits->table, guarantee);
    return counter == NO_INDEX ? 0 : auditor->limits->counters[counter].held;
}

int64_t audit_counted_towards(const struct auditor *auditor, const struct attempt *attempt,
                              const struct limit *guarantee)
{
    const struct audit_terms *terms = audit_terms_of_attempt(auditor, attempt);
    for (size_t index = 0; index < terms->charge_count; index++)
        if (terms->charges[index].limit == guarantee)
            return terms->charges[index].amount;
    return 0;
}

// `copies` is 1 as the attempt starts, and -1 as it ends.
static void count(const struct auditor *auditor, const struct audit_charge *charge,
                  const struct attempt *attempt, int64_t copies)
{
    struct audit_counter *counter = &auditor->limits->counters[charge->counter];
    if (charge->measure == MEASURE_NODES || charge->measure == MEASURE_JOB_NODES) {
        counter->held += count_nodes(auditor, charge->counter, attempt, copies) * WHOLE;
        return;
    }
    if (charge->measure == MEASURE_SUBMITTED || charge->measure == MEASURE_PER_NODE)
        return;

    wide_int amount = amount_held(auditor, charge, attempt);
    counter->held += copies * amount;
    counter->held_until += copies * amount * auditor_planned_end(auditor, attempt);
}

bool audit_charge_holds(const struct auditor *auditor, const struct audit_charge *charge,
                        size_t job, int64_t now)
{
    const struct audit_counter *counter = &auditor->limits->counters[charge->counter];
    if (charge->most == UNLIMITED || charge->amount == 0)
        return false;
    if (charge->measure == MEASURE_SUM)
        return counter->held + charge->amount > charge->most;
    if (charge->measure != MEASURE_MINUTES)
        return false;

    wide_int of_others = counter->held_until - counter->held * now;
    wide_int own = (wide_int)charge->amount * auditor_planned_runtime(auditor, job);
    return of_others + own > (wide_int)charge->most * MINUTE;
}

static bool lacks_supply(const struct auditor *auditor, const struct audit_charge *charge,
                         size_t job, int64_t now)
{
    int64_t withheld = audit_licences_withheld(auditor, job, now, charge->limit->tres.name);
    wide_int wanted = auditor->limits->counters[charge->counter].held + charge->amount;
    return wanted > charge->most - withheld;
}

static bool may_hold(const struct auditor *auditor, const struct audit_charge *charge, size_t job,
                     int64_t now)
{
    if (charge->measure == MEASURE_SUPPLY)
        return lacks_supply(auditor, charge, job, now);
    if (charge->measure != MEASURE_NODES || charge->most == UNLIMITED)
        return false;

    wide_int wanted = (wide_int)reference_max_nodes(auditor_request(auditor, job)) * WHOLE;
    return auditor->limits->counters[charge->counter].held + wanted > charge->most;
}

static struct audit_hold hold_under(const struct auditor *auditor, const struct audit_terms *terms,
                                    size_t job, int64_t now)
{
    struct audit_hold hold = {.is_possible =
                                  terms->is_narrowed || !audit_terms_admit(auditor, terms, job)};
    for (size_t index = 0; index < terms->charge_count && !hold.charge; index++) {
        const struct audit_charge *charge = &terms->charges[index];
        if (audit_charge_holds(auditor, charge, job, now))
            hold.charge = charge;
        else if (may_hold(auditor, charge, job, now))
            hold.is_possible = true;
    }
    return hold;
}

bool audit_terms_have(const struct audit_terms *terms, const struct audit_charge *charge)
{
    for (size_t index = 0; index < terms->charge_count; index++)
        if (memcmp(&terms->charges[index], charge, sizeof *charge) == 0)
            return true;
    return false;
}

struct audit_hold audit_hold_of(const struct auditor *auditor, size_t job, int64_t now)
{
    const struct audit_claim *claim = audit_claim_of(auditor, job);
    struct audit_hold hold = hold_under(auditor, claim->parts[0], job, now);
    hold.is_possible |= claim->has_nominal_quota;
    for (size_t part = 1; part < claim->part_count; part++) {
        if (hold.charge && audit_terms_have(claim->parts[part], hold.charge))
            continue;

        struct audit_hold other = hold_under(auditor, claim->parts[part], job, now);
        hold.is_possible |= hold.charge || other.charge || other.is_possible;
        hold.charge = NULL;
    }
    return hold;
}

static bool asks_too_much_of_a_node(const struct auditor *auditor,
                                    const struct audit_charge *charge,
                                    const struct attempt *attempt)
{
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, attempt, index);
        const struct request *part =
            request_part(auditor_request(auditor, attempt->job), alloc->part);
        if (reference_tres_on_node(part, alloc->tasks, charge->limit->tres) > charge->most)
            return true;
    }
    return false;
}

// Counts the attempt towards the charge's limit. Returns whether it is over that.
static bool acquire_charge(const struct auditor *auditor, const struct audit_charge *charge,
                           const struct attempt *attempt)
{
    struct audit_counter *counter = &auditor->limits->counters[charge->counter];
    wide_int held_before = counter->held;

    struct audit_charge as_placed = *charge;
    if (charge->measure == MEASURE_SUM || charge->measure == MEASURE_MINUTES)
        as_placed.amount = amount_held(auditor, charge, attempt);
    bool is_over = audit_charge_holds(auditor, &as_placed, attempt->job, attempt->start);
    if (charge->measure == MEASURE_SUPPLY)
        is_over = lacks_supply(auditor, charge, attempt->job, attempt->start);
    if (charge->measure == MEASURE_PER_NODE)
        is_over = asks_too_much_of_a_node(auditor, charge, attempt);

    // The counter of a limit on one job's nodes is only borrowed, and so is zero at other times.
    count(auditor, charge, attempt, 1);
    if (charge->measure == MEASURE_NODES || charge->measure == MEASURE_JOB_NODES)
        is_over = counter->held > held_before && counter->held > charge->most;

    // An attempt of no length has been released already, but its nodes may not have been new then.
    if (charge->measure == MEASURE_NODES && attempt->start < counter->brief_until)
        is_over = false;
    if (attempt->start == attempt->end)
        counter->brief_until = attempt->end + 1;
    if (charge->measure == MEASURE_JOB_NODES)
        count(auditor, charge, attempt, -1);
    return is_over;
}

enum audit_fault audit_limits_acquire(struct auditor *auditor, const struct attempt *attempt)
{
    const struct audit_terms *terms = audit_terms_of_attempt(auditor, attempt);
    bool is_exempt = auditor_was_under_way(auditor, attempt);
    enum audit_fault fault = AUDIT_OK;
    if (!is_exempt && !audit_terms_admit(auditor, terms, attempt->job))
        fault = AUDIT_OVER_LIMIT;
    if (!audit_cohorts_acquire(auditor, attempt))
        fault = AUDIT_OVER_LIMIT;

    for (size_t index = 0; index < terms->charge_count; index++) {
        const struct audit_charge *charge = &terms->charges[index];
        bool is_over = acquire_charge(auditor, charge, attempt);
        bool applies = !is_exempt || charge->fault == AUDIT_OVER_QUOTA;
        if (is_over && applies && fault == AUDIT_OK)
            fault = charge->fault;
    }
    return fault;
}

void audit_limits_release(struct auditor *auditor, const struct attempt *attempt)
{
    const struct audit_terms *terms = audit_terms_of_attempt(auditor, attempt);
    for (size_t index = 0; index < terms->charge_count; index++)
        if (terms->charges[index].measure != MEASURE_JOB_NODES)
            count(auditor, &terms->charges[index], attempt, -1);
    audit_cohorts_release(auditor, attempt);
}
