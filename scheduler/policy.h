// How the scheduler decides: independent parts, each chosen from a table by name.
#pragma once

#include "base/names.h"

enum policy_part {
    POLICY_ORDER,
    POLICY_BACKFILL,
    POLICY_PLACEMENT,
    POLICY_GPU_MEMORY,
    POLICY_LEARNING,
    POLICY_PARTS
};

struct policy {
    uint32_t rules[POLICY_PARTS]; // for each part, a row of policy_rules
};

// As a scenario writes them.
extern const char *const POLICY_PART_NAMES[POLICY_PARTS];

struct names policy_rules(enum policy_part part);
const char *policy_rule_name(const struct policy *policy, enum policy_part part);

// The first preset is the default.
struct names policy_presets(void);
struct policy policy_preset(uint32_t preset);

// Whether the policy's decisions depend on jobs' limits.
bool policy_uses_limits(const struct policy *policy);

bool policy_respects_gpu_memory(const struct policy *policy);

// Whether its placement learns from the mix of jobs, and wants to be told of all in advance.
bool policy_has_foresight(const struct policy *policy);
