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
bool policy_follows(const struct policy *policy, enum policy_part part, const char *rule);
struct quota policy_quota(const struct policy *policy, const char *user);
double policy_share(const struct policy *policy, const char *user);

bool policy_respects_gpu_memory(const struct policy *policy);

// The same policy with `gpu_memory: respect`. It borrows what the original points to.
struct policy policy_respecting_gpu_memory(const struct policy *policy);

// Whether its placement learns from the mix of jobs, and wants to be told of all in advance.
bool policy_has_foresight(const struct policy *policy);
