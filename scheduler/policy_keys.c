#include "scheduler/policy_keys.h"

#include "base/util/units.h"

// clang-format off
#define COUNT(member, usual) {POLICY_VALUE_COUNT, offsetof(struct policy, member), usual}
#define DURATION(member, usual) {POLICY_VALUE_DURATION, offsetof(struct policy, member), usual}
#define FACTOR(member, usual) {POLICY_VALUE_FACTOR, offsetof(struct policy, member), usual}
#define FRACTION(member, usual) {POLICY_VALUE_FRACTION, offsetof(struct policy, member), usual}
#define WEIGHT(name, member) \
    {name, COUNT(slurm.member, 0), .example = "1000", .allows_zero = true, .needs = "order: slurm"}
// clang-format on

const struct policy_key POLICY_KEYS[] = {
    {"ageing", DURATION(ageing, 0), .example = "1h", .allows_none = true,
     .needs = "order: priority"},
    {"half_life", DURATION(half_life, 7 * DAY), .example = "7d",
     .needs = "order: fair-share, or a script"},
    {"shares", .is_map = true, .needs_past_use = true,
     .needs =
         "order: fair-share, or Slurm's order with a fair_share_weight or PriorityWeightFairshare"},
    {"quotas", .is_map = true},
    {"preempt", DURATION(min_runtime, NEVER), .is_map = true, .needs = "order: priority or slurm"},
    {"scoring", .is_map = true, .is_for_scoring = true, .needs = "placement: kubernetes"},
    {"priority_classes", .is_map = true},
    {"resource_quotas", .is_map = true},
    {"depth", COUNT(depth, 100), .example = "100", .needs = "backfill: conservative"},
    {"users", COUNT(slurm.users, 0), .example = "500", .needs_past_use = true,
     .needs = "Slurm's order with a fair_share_weight or PriorityWeightFairshare"},
    WEIGHT("age_weight", age_weight),
    WEIGHT("fair_share_weight", share_weight),
    WEIGHT("qos_weight", qos_weight),
    WEIGHT("account_weight", account_weight),
    WEIGHT("partition_weight", partition_weight),
    WEIGHT("size_weight", size_weight),
    {"upscaling_speed", FACTOR(scaling.upscaling_speed, MILLION), .example = "1.0",
     .allows_zero = true, .is_for_scaling = true, .needs = "autoscaler: ray"},
    {"scan_interval", DURATION(scaling.scan_interval, 10 * SECOND), .example = "10s",
     .is_for_scaling = true, .needs = "autoscaler: kubernetes"},
    {"delay_after_add", DURATION(scaling.delay_after_add, 10 * MINUTE), .example = "10m",
     .allows_zero = true, .is_for_scaling = true, .needs = "autoscaler: kubernetes"},
    {"utilization_threshold", FRACTION(scaling.utilization_threshold, WHOLE / 2), .example = "0.5",
     .allows_zero = true, .is_for_scaling = true, .needs = "autoscaler: kubernetes"},
};

const size_t POLICY_KEY_COUNT = LENGTH(POLICY_KEYS);

// Only a slurm.conf sets these. The defaults are Slurm's own.
static const struct policy_value SLURM_VALUES[] = {
    DURATION(slurm.delay, 3 * SECOND),
    DURATION(slurm.interval, MINUTE),
    COUNT(slurm.queue_depth, 100),
    DURATION(slurm.backfill_interval, 30 * SECOND),
    DURATION(slurm.window, DAY),
    DURATION(slurm.resolution, MINUTE),
    COUNT(slurm.backfill_depth, 500),
    DURATION(slurm.max_age, 7 * DAY),
    DURATION(slurm.half_life, 7 * DAY),
    DURATION(slurm.calc_period, 5 * MINUTE),
    DURATION(slurm.max_switch_wait, 5 * MINUTE),
};

// These are read with the key `preempt`.
static const struct policy_value PREEMPTION_VALUES[] = {
    DURATION(preemption.grace, 0),
    DURATION(preemption.requeue_delay, 0),
};

// No key sets these.
static const struct policy_value SCALING_VALUES[] = {
    DURATION(scaling.ray_interval, 5 * SECOND),
    DURATION(scaling.pod_age, 2 * SECOND),
    DURATION(scaling.gpu_pod_age, 30 * SECOND),
    DURATION(scaling.recheck_timeout, 5 * MINUTE),
};

enum { WEIGHT_COUNT = 6 };

_Static_assert((LENGTH(SLURM_VALUES) + WEIGHT_COUNT) * sizeof(int64_t) ==
                   offsetof(struct slurm_tuning, users),
               "each number of struct slurm_tuning needs a row here or in POLICY_KEYS");

int64_t *policy_value_in(struct policy *policy, const struct policy_value *value)
{
    return (int64_t *)((char *)policy + value->offset);
}

// The values of all the tables, by one index; NULL past the last.
static const struct policy_value *value_at(size_t index)
{
    if (index < LENGTH(POLICY_KEYS))
        return &POLICY_KEYS[index].value;

    index -= LENGTH(POLICY_KEYS);
    if (index < LENGTH(SLURM_VALUES))
        return &SLURM_VALUES[index];

    index -= LENGTH(SLURM_VALUES);
    if (index < LENGTH(PREEMPTION_VALUES))
        return &PREEMPTION_VALUES[index];

    index -= LENGTH(PREEMPTION_VALUES);
    if (index < LENGTH(SCALING_VALUES))
        return &SCALING_VALUES[index];
    return NULL;
}

void policy_set_default_values(struct policy *policy)
{
    for (size_t index = 0; value_at(index); index++) {
        const struct policy_value *value = value_at(index);
        if (value->type != POLICY_VALUE_NONE)
            *policy_value_in(policy, value) = value->default_value;
    }
}

struct policy policy_scale_time(const struct policy *policy, int64_t speed)
{
    struct policy scaled = *policy;
    scaled.own.speed = speed;
    for (size_t index = 0; value_at(index); index++) {
        const struct policy_value *value = value_at(index);
        if (value->type != POLICY_VALUE_DURATION)
            continue;

        // A duration of 0 has a meaning of its own, so no other may be rounded down to it.
        int64_t *duration = policy_value_in(&scaled, value);
        if (*duration > 0)
            *duration = max_i64(scale_time(*duration, speed), 1);
    }
    return scaled;
}
