// A policy is made of five rules, each chosen by name:
//
//   the cycle      decides when the queue is served, and how far;
//   the order      ranks the waiting jobs;
//   the backfill   decides who may start while the first job does not fit;
//   the placement  chooses the nodes (placement/placement_rule.h);
//   the autoscaler launches and removes nodes (scaling/autoscaler_rule.h).
//
// A rule is a struct of functions and traits. The rest of the program asks for a trait, and never
// for a rule's name. A rule keeps its own state, and sees only what it is handed: an order rule a
// struct order_context, and a cycle or backfill rule a struct pass.
//
// Any function may be NULL unless it says otherwise, and a trait that is left out is the cautious
// choice. The rules are in policies/, each with a line in builtin_rules.h and a row in policy.c.
#pragma once

#include "scheduler/placement/placement_rule.h"
#include "scheduler/queue/users.h"
#include "scheduler/scheduler.h"

struct autoscaler_rule;
struct pass;
struct queue;

// The most that a key may be. A bias may be four times that, either way, and the two can still be
// added without overflow.
#define RANK_MAX 0x1p60

// The most keys of a scenario's `policy` that one rule can read.
enum { MAX_RULE_KEYS = 12 };

struct order_context {
    const struct policy *policy;
    const struct cluster *cluster;
    const struct queue *queue;
    struct users *users; // a rule may bring their past use up to `now`
    uint32_t node_count;
    int64_t now;
    void *state; // from the rule's `create`
};

// queue/queue.h says how key, floor, bias and ceiling make a rank. Lower goes first.
struct order_rule {
    // Fixed when the job is submitted, and not negative. Without this function it is 0.
    int64_t (*key)(const struct policy *policy, const struct submission *job);

    // Shared by all jobs of the shape's class. Without these functions, there is no bias, floor or
    // ceiling. The floor is asked each time that the queue is served. Unless the rule
    // `moves_classes`, the bias is asked only once, and the ceiling never.
    int64_t (*bias)(const struct order_context *context, const struct shape *shape);
    int64_t (*ceiling)(const struct order_context *context, const struct shape *shape);
    int64_t (*floor)(const struct order_context *context);
    bool moves_classes;

    // For a rule that `moves_classes`: a number that stays the same for as long as every bias and
    // ceiling does. The floor may rise meanwhile. Without this function, any may change at any
    // time.
    uint64_t (*version)(const struct order_context *context);

    // The priority that a job of this shape has in one part's partition, for a rule that has such
    // a number. Only query_priority.h asks for it.
    double (*priority)(const struct order_context *context, const struct shape *shape,
                       const struct shape *part, const struct submission *job);

    // Called each time that the cycle begins to serve the queue.
    void (*prepare)(const struct order_context *context);

    // The rule's own state. `carry_over` copies it to a scheduler that takes this one's place, and
    // has the same users under other numbers.
    void *(*create)(void);
    void (*destroy)(void *state);
    void (*carry_over)(const struct order_context *to, const struct order_context *from);

    // Whether it ranks by users' past use under this policy, and how that is measured.
    bool (*uses_past_use)(const struct policy *policy);
    struct use_measure (*use_measure)(const struct policy *policy);

    bool is_own; // the keys come from the user's own rule; see own_state.h
    bool uses_limits;
    bool uses_priorities;
    bool serves_preemptors_first; // by QOS or by tier, a job comes before those it could preempt
    enum queue_order guaranteed_order;
    const char *keys[MAX_RULE_KEYS]; // those of POLICY_KEYS that have a meaning under this rule
};

struct backfill_rule {
    // Called while the first job does not fit. It starts other jobs, and returns true if it should
    // be called again once the queue has been refreshed. NULL for a rule that starts none.
    bool (*start_jobs)(struct pass *pass, void *state);

    // The rule's own state. It must hold only caches: a new one gives the same decisions.
    void *(*create)(struct pass *pass);
    void (*destroy)(void *state);

    bool uses_limits;       // it looks ahead, and needs the nodes' release lists
    bool lets_any_preempt;  // any job may evict others in its turn, not only the first
    bool is_slurm_backfill; // slurm.conf's SchedulerType turns it on and off

    // As in struct policy_guarantees.
    bool starts_all_that_fit;
    bool backfills_in_order;
    bool protects_first_job;

    const char *keys[MAX_RULE_KEYS];
};

struct cycle_rule {
    // Called for each scheduler_pass. It is required.
    void (*run)(struct pass *pass, void *state);

    // The rule's own state, and its copying to a scheduler that takes this one's place.
    void *(*create)(void);
    void (*destroy)(void *state);
    void (*carry_over)(void *to, const void *from);

    // A job was submitted or removed, or a node changed its state. `ends_idle_time` says that this
    // is a submit to an empty queue; the caller need not have asked for passes while it was empty.
    void (*note_event)(void *state, bool ends_idle_time);

    // The longest that a job which fits may wait for a pass. Without this function it is 0.
    int64_t (*max_delay)(const struct policy *policy);

    bool passes_at_each_event; // as in struct policy_guarantees
    bool has_main_pass;        // apart from backfill, it serves each partition's first jobs
    bool follows_slurm_conf;   // its timing is that of slurm.conf's SchedulerParameters
};

struct rules {
    const struct order_rule *order;
    const struct backfill_rule *backfill;
    const struct placement_rule *placement;
    const struct cycle_rule *cycle;
    const struct autoscaler_rule *autoscaler;
};

// Looks the policy's rules up. It is defined beside their tables, in policies/policy.c.
struct rules rules_of(const struct policy *policy);
