#include "scheduler/policy.h"

#include "scheduler/rules.h"

const char *const POLICY_PART_NAMES[POLICY_PARTS] = {"order", "backfill", "placement", "gpu_memory",
                                                     "learning"};

static const struct order ORDERS[] = {
    {"fifo", order_fifo, .uses_limits = false},
    {"sjf", order_sjf, .uses_limits = true},
};

static const struct backfill BACKFILLS[] = {
    {"none", backfill_none, .uses_limits = false},
    {"greedy", backfill_greedy, .uses_limits = false},
    {"easy", backfill_easy, .uses_limits = true},
};

static const struct placement PLACEMENTS[] = {
    {"first-fit", placement_first_fit, NULL}, {"best-fit", placement_best_fit, NULL},
    {"spread", placement_spread, NULL},       {"random", placement_random, NULL},
    {"fgd", placement_by_waste, &FGD},        {"least-waste", placement_by_waste, &LEAST_WASTE},
};

enum { IGNORE, RESPECT };
static const char *const GPU_MEMORY_RULES[] = {[IGNORE] = "ignore", [RESPECT] = "respect"};

enum { IN_ADVANCE, AS_IT_GOES };
static const char *const LEARNING_RULES[] = {
    [IN_ADVANCE] = "in-advance", [AS_IT_GOES] = "as-it-goes"};

// A part that a preset does not name has its first rule.
static const struct {
    const char *name;
    const char *rules[POLICY_PARTS];
} PRESETS[] = {
    {"easy", {"fifo", "easy", "best-fit"}},
    {"fcfs", {"fifo", "none", "best-fit"}},
    {"greedy", {"fifo", "greedy", "best-fit"}},
};

struct names policy_rules(enum policy_part part)
{
    const struct names tables[POLICY_PARTS] = {NAMES(ORDERS), NAMES(BACKFILLS), NAMES(PLACEMENTS),
                                               NAMES(GPU_MEMORY_RULES), NAMES(LEARNING_RULES)};
    return tables[part];
}

const char *policy_rule_name(const struct policy *policy, enum policy_part part)
{
    return names_at(policy_rules(part), policy->rules[part]);
}

struct names policy_presets(void)
{
    return NAMES(PRESETS);
}

struct policy policy_preset(uint32_t preset)
{
    struct policy policy = {0};
    for (enum policy_part part = 0; part < POLICY_PARTS; part++)
        if (PRESETS[preset].rules[part])
            policy.rules[part] = names_find(policy_rules(part), PRESETS[preset].rules[part]);
    return policy;
}

struct rules rules_of(const struct policy *policy)
{
    return (struct rules){&ORDERS[policy->rules[POLICY_ORDER]],
                          &BACKFILLS[policy->rules[POLICY_BACKFILL]],
                          &PLACEMENTS[policy->rules[POLICY_PLACEMENT]]};
}

bool policy_uses_limits(const struct policy *policy)
{
    struct rules rules = rules_of(policy);
    return rules.order->uses_limits || rules.backfill->uses_limits;
}

bool policy_respects_gpu_memory(const struct policy *policy)
{
    return policy->rules[POLICY_GPU_MEMORY] == RESPECT;
}

bool policy_has_foresight(const struct policy *policy)
{
    return rules_of(policy).placement->gauge && policy->rules[POLICY_LEARNING] == IN_ADVANCE;
}
