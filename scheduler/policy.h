// How the scheduler decides. A policy has independent parts, each a rule that is chosen by name
// (see core/rules.h), and some values that those rules read (see policy_keys.h).
#pragma once

#include "base/util/names.h"
#include "base/util/units.h"
#include "scheduler/accounts.h"
#include "scheduler/own_rules.h"
#include "scheduler/pod_rules.h"

enum policy_part {
    POLICY_ORDER,
    POLICY_BACKFILL,
    POLICY_PLACEMENT,
    POLICY_GPU_MEMORY, // whether a GPU's memory limits what is placed on it
    POLICY_LEARNING,   // whether a placement rule that learns is told of all jobs in advance
    POLICY_CYCLE,
    POLICY_AUTOSCALER,
    POLICY_PARTS
};

// As a scenario writes them.
extern const char *const POLICY_PART_NAMES[POLICY_PARTS];

// The most that a user's running jobs may hold. INT64_MAX is no limit.
struct quota {
    int64_t cpus;
    int64_t gpus;
    int64_t jobs;
};

#define NO_QUOTA ((struct quota){.cpus = INT64_MAX, .gpus = INT64_MAX, .jobs = INT64_MAX})

// In a list of shares or of quotas, a NULL user stands for everybody who has no other entry.
struct user_share {
    const char *user;
    double share;
};

struct user_quota {
    const char *user;
    struct quota quota;
};

// What slurm.conf says to the rules that model Slurm, with Slurm's names for it.
struct slurm_tuning {
    int64_t delay;             // batch_sched_delay: the least time between two main passes
    int64_t interval;          // sched_interval: between two full main passes
    int64_t queue_depth;       // default_queue_depth
    int64_t backfill_interval; // bf_interval; NEVER if backfill never runs
    int64_t window;            // bf_window
    int64_t resolution;        // bf_resolution
    int64_t backfill_depth;    // bf_max_job_test
    int64_t age_weight;        // PriorityWeightAge
    int64_t share_weight;      // PriorityWeightFairshare
    int64_t size_weight;       // PriorityWeightJobSize
    int64_t partition_weight;  // PriorityWeightPartition
    int64_t max_age;           // PriorityMaxAge
    int64_t half_life;         // PriorityDecayHalfLife; NEVER if use does not decay
    int64_t calc_period;       // PriorityCalcPeriod: between two rankings of the users
    int64_t qos_weight;        // PriorityWeightQOS
    int64_t account_weight;    // PriorityWeightAssoc
    int64_t max_switch_wait;   // max_switch_wait

    int64_t users;      // that the site has, idle ones too; 0 if it is not known
    bool favours_small; // PriorityFavorSmall
    bool is_basic;      // priority/basic, whose priorities are too high for --nice to use up

    struct tres_weights tres_weights; // PriorityWeightTRES
    bool size_is_relative_to_time;    // SMALL_RELATIVE_TO_TIME
    bool lacks_fair_tree;             // NO_FAIR_TREE: the classic fair-share factor is used
    bool ages_while_held;             // ACCRUE_ALWAYS: a job ages from its submit, even if held
    bool qos_is_raw;                  // NO_NORMAL_QOS: the factor is the priority itself
    bool account_is_raw;              // NO_NORMAL_ASSOC
    bool tres_is_raw;                 // NO_NORMAL_TRES
    bool cancels_unsatisfiable;       // kill_invalid_depend
    bool limits_block;                // assoc_limit_stop: a job over a limit blocks its partition
};

// The settings of the autoscalers that model Ray's and Kubernetes'.
struct scaling_tuning {
    int64_t ray_interval;    // between two of Ray's rounds
    int64_t upscaling_speed; // a factor

    int64_t scan_interval;
    int64_t delay_after_add;       // no node is removed for so long after a pool has grown
    int64_t utilization_threshold; // a fraction; a node that is used no more may be drained
    int64_t pod_age;               // no pool grows until some pod has waited so long
    int64_t gpu_pod_age;           // likewise, of the pods that ask for GPUs
    int64_t recheck_timeout;       // a node that could not be drained is left alone for so long
};

// Which running jobs a waiting one may preempt.
enum preempt_basis {
    PREEMPT_BY_PRIORITY, // those with a lower `priority`
    PREEMPT_BY_QOS,      // those whose QOS its own QOS lists
    PREEMPT_BY_TIER,     // those in a partition of a lower tier
};

// How victims are chosen under preemption by priority.
enum victim_rule {
    VICTIMS_LEAST_WORK,
    VICTIMS_KUBERNETES, // on one node for each task, sparing the higher priorities
};

// A victim's QOS or partition may have terms of its own, which come before these.
struct preemption {
    enum preempt_basis basis;
    enum preempt_mode mode; // unset is the same as PREEMPT_MODE_RESUME
    int64_t grace;
    int64_t requeue_delay;
    enum victim_rule victims;
    bool fails_victims; // one that does not wait again ends as failed, and not as cancelled
};

// It borrows its lists.
struct policy {
    uint32_t rules[POLICY_PARTS]; // for each part, a row of policy_rules
    struct own_rules own;         // these take the place of those rows

    int64_t ageing;      // the wait that is worth one level of priority; 0 for none
    int64_t half_life;   // of a user's past use
    int64_t depth;       // how many waiting jobs conservative backfill looks at
    int64_t min_runtime; // before a job may be preempted; NEVER if only reclaiming evicts jobs
    struct preemption preemption;
    struct accounts accounts;
    bool reserves_for_users; // some reservation of the cluster names users
    const struct user_share *shares;
    size_t share_count;
    const struct user_quota *quotas;
    size_t quota_count;
    struct slurm_tuning slurm;
    struct pod_rules pod_rules;
    struct scaling_tuning scaling;

    // A debug mode, for tests. Each cached answer is compared with a scan when it is used, and all
    // book-keeping after each pass. A difference ends the process. It is slow, and changes nothing.
    bool checks_caches;
};

// The names of the rules for a part.
struct names policy_rules(enum policy_part part);

// The user's own rule for a part, or NULL.
const struct own_rule *policy_own_rule(const struct policy *policy, enum policy_part part);

// For output only. To learn what a policy does, ask for a trait.
const char *policy_rule_name(const struct policy *policy, enum policy_part part);

// The first preset is the default. Each has the default of every value.
struct names policy_presets(void);
struct policy policy_preset(uint32_t preset);

// For a user without an entry, these give NO_QUOTA and 1.
struct quota policy_quota(const struct policy *policy, const char *user);
double policy_share(const struct policy *policy, const char *user);

// Traits.

// Whether its decisions depend on jobs' limits, their priorities, or their users.
bool policy_uses_limits(const struct policy *policy);
bool policy_uses_priorities(const struct policy *policy);
bool policy_tells_users_apart(const struct policy *policy);

static inline bool policy_has_own_rules(const struct policy *policy)
{
    return policy->own.order || policy->own.placement;
}

static inline bool policy_preempts(const struct policy *policy)
{
    return policy->min_runtime != NEVER;
}

// Whether two jobs that differ only in memory can have different ranks.
bool policy_ranks_by_memory(const struct policy *policy);

// Whether some account takes its guarantee back by evicting jobs.
bool policy_reclaims(const struct policy *policy);

// Whether its placement scores nodes as `scoring` says.
bool policy_scores_nodes(const struct policy *policy);

bool policy_respects_gpu_memory(const struct policy *policy);

// Whether its placement learns from the mix of jobs, and is to be told of all jobs in advance.
bool policy_learns_in_advance(const struct policy *policy);

// Whether the seed can change its decisions on a cluster of so many nodes.
bool policy_is_random(const struct policy *policy, size_t node_count);

// Whether it serves the queue as slurm.conf's scheduling parameters say.
bool policy_models_slurm(const struct policy *policy);

// The longest that a job which fits may have to wait for the next pass.
int64_t policy_max_pass_delay(const struct policy *policy);

// After how long its autoscaler removes an idle node, in a pool that does not say.
int64_t policy_idle_timeout(const struct policy *policy);

// What the queue is sorted by, as far as that can be checked from outside the scheduler.
enum queue_order {
    QUEUE_ORDER_UNSTATED,
    QUEUE_ORDER_SUBMIT,
    QUEUE_ORDER_LIMIT,
    QUEUE_ORDER_PRIORITY,
    QUEUE_ORDER_FAIR_SHARE,
};

// What a policy's rules guarantee of every schedule. The auditor checks these and knows no rule by
// name, so a rule that states nothing is held only to what holds under any policy.
struct policy_guarantees {
    enum queue_order order;
    bool never_backfills;      // no job starts while one ahead of it waits
    bool starts_all_that_fit;  // no job waits although it fits
    bool backfills_in_order;   // within a pass, jobs are tried in queue order, each once
    bool protects_first_job;   // a backfilled job never delays the first job in the queue
    bool passes_at_each_event; // the queue is served as soon as anything has happened
};

struct policy_guarantees policy_guarantees(const struct policy *policy);

// Variations. Each result borrows what the original points to.

// For a clock that runs faster by `speed`, in millionths.
struct policy policy_scale_time(const struct policy *policy, int64_t speed);

// With `gpu_memory: respect`.
struct policy policy_respecting_gpu_memory(const struct policy *policy);

// As under slurm.conf's SchedulerType=sched/builtin. Any other backfill than Slurm's stays.
struct policy policy_without_slurm_backfill(const struct policy *policy);

// With the placement rule that the presets pair with its other rules.
struct policy policy_with_usual_placement(const struct policy *policy);
