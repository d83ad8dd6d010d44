// The limits of accounts and QOS, resource quotas, and the cluster's licences, as a running
// scheduler keeps them.
//
// When a shape is made, its limits are resolved into a short list of checks. A check that concerns
// more than one job names a counter, which has what those jobs hold together. So asking whether a
// job may start, or counting one that does, costs only that job's own checks, however many accounts
// and users there are. A shape without limits has no list, and costs nothing.
#pragma once

#include "base/util/error.h"
#include "scheduler/nodes/fit.h"
#include "scheduler/pod_rules.h"

BEGIN_COMPARED_AS_BYTES

struct limit_check {
    const struct limit *limit;

    // Whose limit it is. For a licence of the whole cluster, all four are NULL.
    const struct resource_quota *quota;
    const struct qos *qos;
    const struct association *association;
    const struct reservation *reservation;

    int64_t most;   // the limit's amount, less any licences that reservations withhold
    int64_t amount; // of one job; where that depends on its nodes, the least

    // Where the job may get more than that, it holds `of_tasks`, and `per_node` for each of its
    // nodes. Else both are 0.
    int64_t of_tasks;
    int64_t per_node;

    uint32_t counter;           // NO_INDEX for a limit on one job
    uint8_t decides;            // if not, the job only counts towards the limit
    uint8_t counts_from_submit; // and not from its start; so it is refused, and never held
    uint16_t takes_whole_nodes; // `per_node` is that of the largest; see whole_nodes.h
};

// Equal lists have one address.
struct shape_limits {
    uint32_t count;
    uint16_t has_minutes;      // what a check that decides allows depends on the job's time limit
    uint16_t depends_on_place; // a check that decides is one for node_limits.h
    struct limit_check checks[];
};

END_COMPARED_AS_BYTES

struct counter {
    int64_t held;           // in the unit of its TRES
    wide_int held_until;    // for minutes: each running job's amount, times its planned end
    uint32_t *jobs_on_node; // for nodes, of which each counts once; else NULL
    bool is_changed;        // it is in the table's `changed`
};

struct limit_table {
    const struct accounts *accounts;
    const struct pod_rules *pod_rules;
    const struct cluster *cluster;
    struct limit *licences; // one for each of the cluster's, in its order

    struct intern lists;        // of struct shape_limits
    struct intern counter_keys; // numbered as `counters`
    ARRAY(struct counter) counters;
    ARRAY(uint32_t) changed; // the counters that running jobs have changed; the caller empties it
};

// All three are borrowed.
void limit_table_init(struct limit_table *table, const struct accounts *accounts,
                      const struct pod_rules *pod_rules, const struct cluster *cluster);
void limit_table_free(struct limit_table *table);

static inline bool limit_counts_minutes(const struct limit *limit)
{
    return limit->scope == LIMIT_GROUP_MINUTES || limit->scope == LIMIT_ACCOUNT_MINUTES ||
           limit->scope == LIMIT_USER_MINUTES;
}

static inline bool limit_counts_nodes(const struct limit *limit)
{
    return limit->tres.kind == TRES_NODES && limit->scope != LIMIT_JOB_MINUTES &&
           !limit_counts_minutes(limit);
}

// Whether any of its alternatives has some.
static inline bool shape_has_limits(const struct shape *shape)
{
    for (const struct shape *part = shape; part; part = part->alternative) {
        if (part->limits)
            return true;
    }
    return false;
}

// The most nodes that one part could be placed on. Without a bound, each task may go to a node of
// its own.
static inline int64_t shape_most_nodes(const struct shape *part)
{
    if (part->max_nodes && !shape_is_placed_by_fit(part))
        return part->max_nodes;

    int64_t nodes = 0;
    for (const struct shape *group = part; group; group = group->next_group)
        nodes += group->tasks;
    return nodes;
}

// resolve.c

// Sets the `limits` of one part of a shape, and narrows the part to its limits on nodes. `withheld`
// has the licences that reservations keep from it, or is NULL. False if one job alone is over a
// limit.
bool limits_resolve(struct limit_table *table, struct shape *part, const struct resource *withheld,
                    struct error *why_not);

// The counter of a limit that all its jobs share.
uint32_t limits_shared_counter(struct limit_table *table, const struct limit *limit);

// resource_quotas.c

typedef ARRAY(struct limit_check) check_list;

// Appends the checks of the quotas that cover the part. False if they could never admit it.
bool limits_add_quotas(struct limit_table *table, const struct shape *part, check_list *checks,
                       struct error *why_not);

// counters.c. In each function, `limits` may be NULL.

// Whether a job with this time limit could ever start.
bool limits_allow_time(const struct shape *part, int64_t limit, struct error *why_not);

// Whether so many more jobs may be submitted.
bool limits_allow_submit(const struct limit_table *table, const struct shape *part, int64_t jobs,
                         struct error *why_not);
void limits_count_submitted(struct limit_table *table, const struct shape_limits *limits,
                            int64_t jobs);

// `jobs` is 1 when a job starts, and -1 when it stops.
void limits_count_running(struct limit_table *table, const struct shape_limits *limits,
                          const struct allocation *allocation, int64_t planned_end, int64_t jobs);

// The same for a job that has no allocation yet, and so counts with the least that it could hold.
// It is for trials, which must be taken back, and so no counter is noted as changed.
void limits_count_expected(struct limit_table *table, const struct shape_limits *limits,
                           int64_t planned_end, int64_t jobs);

// The first check that one more running job would fail, or NULL. Limits on nodes are left to
// node_limits.h. If the part's limits count minutes, its `attrs.limit` must be set.
const struct limit_check *limits_first_exceeded(const struct limit_table *table,
                                                const struct shape *part, int64_t now);

// How much one more job may hold, by a check that is not on a count of nodes. It may be negative.
int64_t limits_room(const struct limit_table *table, const struct limit_check *check,
                    const struct shape *part, int64_t now);

// When a check of minutes that fails now will pass, if no job starts or ends meanwhile.
int64_t limits_time_of_room(const struct limit_table *table, const struct limit_check *check,
                            int64_t limit);

// words.c. Each appends to `words`.

// "the limit of 16 GPUs for each user in the QOS normal"
void limit_describe(const struct limit_check *check, struct error *words);

// "16 GPUs", "2h", "500 GPU minutes"
void limit_describe_amount(const struct limit *limit, double amount, struct error *words);

// Writes that a job which asks for `amount` is over the limit, or under a minimum. Returns false.
bool limit_fail_for_amount(const struct limit_check *check, int64_t amount, struct error *why);

// " (ann has 12 GPUs)"
void limit_describe_use(const struct limit_table *table, const struct limit_check *check,
                        const struct shape *part, int64_t now, struct error *words);
