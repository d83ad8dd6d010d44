// How the scheduler decides: independent parts, each chosen from a table by name.
#pragma once

#include "base/util/names.h"

enum policy_part {
    POLICY_ORDER,
    POLICY_BACKFILL,
    POLICY_PLACEMENT,
    POLICY_GPU_MEMORY,
    POLICY_LEARNING,
    POLICY_CYCLE,
    POLICY_PARTS
};

// The most that a user's running jobs may hold. INT64_MAX is no limit.
struct quota {
    int64_t cpus, gpus, jobs;
};

#define NO_QUOTA ((struct quota){INT64_MAX, INT64_MAX, INT64_MAX})

// In lists of these, a NULL user stands for everybody who has no other entry.
struct user_share {
    const char *user;
    double share;
};

struct user_quota {
    const char *user;
    struct quota quota;
};

// What slurm.conf says of the rules that are Slurm's.
struct slurm_tuning {
    int64_t delay, interval, queue_depth;          // of the main pass
    int64_t backfill_interval, window, resolution; // of backfill; the first may be NEVER
    int64_t backfill_depth;
    int64_t age_weight, share_weight, size_weight, partition_weight;
    int64_t max_age, half_life; // the second is NEVER if use does not decay
    int64_t calc_period;        // between two rankings of the users
    int64_t users;              // that the site has, idle ones too; 0 if it is not known
    bool favours_small;
    bool is_basic; // priority/basic, whose priorities are too high for --nice to use up
};

// It borrows its lists.
struct policy {
    uint32_t rules[POLICY_PARTS]; // for each part, a row of policy_rules
    int64_t ageing;               // the wait that is worth one level of priority; 0 for none
    int64_t half_life;
    int64_t depth;
    int64_t min_runtime; // before an eviction; NEVER if there are none
    const struct user_share *shares;
    const struct user_quota *quotas;
    size_t share_count, quota_count;
    struct slurm_tuning slurm;
};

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

// As a scenario writes them.
extern const char *const POLICY_PART_NAMES[POLICY_PARTS];

struct names policy_rules(enum policy_part part);
const char *policy_rule_name(const struct policy *policy, enum policy_part part);

// The first preset is the default. Each has the default of every setting.
struct names policy_presets(void);
struct policy policy_preset(uint32_t preset);

// Whether the policy's decisions depend on jobs' limits.
bool policy_uses_limits(const struct policy *policy);

bool policy_uses_priorities(const struct policy *policy);
bool policy_tells_users_apart(const struct policy *policy);
// Whether the seed can change its decisions on a cluster of so many nodes.
bool policy_is_random(const struct policy *policy, size_t node_count);
// Whether it serves the queue as slurm.conf's scheduling parameters say.
bool policy_models_slurm(const struct policy *policy);
// The longest that a job which fits may have to wait for the next pass.
int64_t policy_max_pass_delay(const struct policy *policy);
struct policy_guarantees policy_guarantees(const struct policy *policy);
// The same policy on a clock that runs faster by `speed`, in millionths.
struct policy policy_scale_time(const struct policy *policy, int64_t speed);
// The same policy with the placement rule that a preset pairs with its other rules.
struct policy policy_with_usual_placement(const struct policy *policy);
struct quota policy_quota(const struct policy *policy, const char *user);
double policy_share(const struct policy *policy, const char *user);

bool policy_respects_gpu_memory(const struct policy *policy);

// The same policy with `gpu_memory: respect`. It borrows what the original points to.
struct policy policy_respecting_gpu_memory(const struct policy *policy);

// Whether its placement learns from the mix of jobs, and wants to be told of all in advance.
bool policy_has_foresight(const struct policy *policy);
