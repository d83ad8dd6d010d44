// The values of a policy, each declared once. Its default, its reading from a scenario, and its
// scaling to a faster clock all follow from its row.
//
// A new value is a member of struct policy and a row in policy_keys.c. If it has a meaning only
// under certain rules, those list it in their `keys`.
#pragma once

#include "scheduler/policy.h"

enum policy_value_type {
    POLICY_VALUE_NONE, // the row has no member of its own
    POLICY_VALUE_COUNT,
    POLICY_VALUE_DURATION,
    POLICY_VALUE_FACTOR,
    POLICY_VALUE_FRACTION,
};

// An int64_t member of struct policy.
struct policy_value {
    enum policy_value_type type;
    size_t offset;
    int64_t default_value;
};

// A key of a scenario's `policy`, other than those that choose a rule.
struct policy_key {
    const char *name;
    struct policy_value value;
    const char *example;

    // For the message if no rule of a policy lists the key. NULL if it has a meaning under any.
    const char *needs;
    bool is_for_scoring; // it needs a placement rule that scores nodes, and no other rule
    bool is_for_scaling; // it needs some autoscaler
    bool needs_past_use; // besides, the order must rank by users' past use

    bool is_map;      // it is not one number, and has a reader of its own
    bool allows_none; // the word `none` stands for 0, which is otherwise refused
    bool allows_zero;
};

extern const struct policy_key POLICY_KEYS[];
extern const size_t POLICY_KEY_COUNT;

// Whether the key has a meaning under this policy.
bool policy_reads_key(const struct policy *policy, const struct policy_key *key);

int64_t *policy_value_in(struct policy *policy, const struct policy_value *value);
void policy_set_default_values(struct policy *policy);
