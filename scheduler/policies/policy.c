// The names of the rules and the presets, and what follows from the traits of a policy's rules.
#include "scheduler/policy.h"

#include <string.h>

#include "base/util/memory.h"
#include "scheduler/policies/builtin_rules.h"
#include "scheduler/policy_keys.h"
#include "scheduler/scaling/autoscaler_rule.h"

const char *const POLICY_PART_NAMES[POLICY_PARTS] = {
    [POLICY_ORDER] = "order",           [POLICY_BACKFILL] = "backfill",
    [POLICY_PLACEMENT] = "placement",   [POLICY_GPU_MEMORY] = "gpu_memory",
    [POLICY_LEARNING] = "learning",     [POLICY_CYCLE] = "cycle",
    [POLICY_AUTOSCALER] = "autoscaler",
};

// The first row of each table is the default.

static const struct {
    const char *name;
    const struct order_rule *rule;
} ORDERS[] = {
    {"fifo", &ORDER_FIFO},         {"sjf", &ORDER_SJF},
    {"priority", &ORDER_PRIORITY}, {"fair-share", &ORDER_FAIR_SHARE},
    {"slurm", &ORDER_SLURM},
};

static const struct {
    const char *name;
    const struct backfill_rule *rule;
} BACKFILLS[] = {
    {"none", &BACKFILL_NONE},
    {"greedy", &BACKFILL_GREEDY},
    {"easy", &BACKFILL_EASY},
    {"conservative", &BACKFILL_CONSERVATIVE},
    {"whole-node", &BACKFILL_WHOLE_NODE},
};

static const struct {
    const char *name;
    const struct placement_rule *rule;
} PLACEMENTS[] = {
    {"first-fit", &PLACEMENT_FIRST_FIT},
    {"best-fit", &PLACEMENT_BEST_FIT},
    {"spread", &PLACEMENT_SPREAD},
    {"random", &PLACEMENT_RANDOM},
    {"fgd", &PLACEMENT_FGD},
    {"least-waste", &PLACEMENT_LEAST_WASTE},
    {"slurm", &PLACEMENT_SLURM},
    {"ray", &PLACEMENT_RAY},
    {"kubernetes", &PLACEMENT_KUBERNETES},
};

static const struct {
    const char *name;
    const struct cycle_rule *rule;
} CYCLES[] = {
    {"instant", &CYCLE_INSTANT},
    {"slurm", &CYCLE_SLURM},
};

static const struct {
    const char *name;
    const struct autoscaler_rule *rule;
} AUTOSCALERS[] = {
    {"simple", &AUTOSCALER_SIMPLE},
    {"ray", &AUTOSCALER_RAY},
    {"kubernetes", &AUTOSCALER_KUBERNETES},
};

enum { GPU_MEMORY_IGNORE, GPU_MEMORY_RESPECT };
static const char *const GPU_MEMORY_CHOICES[] = {
    [GPU_MEMORY_IGNORE] = "ignore",
    [GPU_MEMORY_RESPECT] = "respect",
};

enum { LEARNING_IN_ADVANCE, LEARNING_AS_IT_GOES };
static const char *const LEARNING_CHOICES[] = {
    [LEARNING_IN_ADVANCE] = "in-advance",
    [LEARNING_AS_IT_GOES] = "as-it-goes",
};

static const struct preemption KUBERNETES_PREEMPTION = {
    .basis = PREEMPT_BY_PRIORITY,
    .mode = PREEMPT_MODE_REQUEUE,
    .victims = VICTIMS_KUBERNETES,
    .fails_victims = true,
};

// A part that a preset leaves out has its default.
static const struct preset {
    const char *name;
    const char *order;
    const char *backfill;
    const char *placement;
    const char *cycle;
    const struct preemption *preemption; // or NULL
} PRESETS[] = {
    {"easy", .backfill = "easy", .placement = "best-fit"},
    {"fcfs", .backfill = "none", .placement = "best-fit"},
    {"greedy", .backfill = "greedy", .placement = "best-fit"},
    {"slurm", .order = "slurm", .backfill = "whole-node", .placement = "slurm", .cycle = "slurm"},
    {"ray", .backfill = "greedy", .placement = "ray"},
    {"kubernetes", .order = "priority", .backfill = "greedy", .placement = "kubernetes",
     .preemption = &KUBERNETES_PREEMPTION},
};

struct names policy_rules(enum policy_part part)
{
    const struct names tables[POLICY_PARTS] = {
        [POLICY_ORDER] = NAMES(ORDERS),
        [POLICY_BACKFILL] = NAMES(BACKFILLS),
        [POLICY_PLACEMENT] = NAMES(PLACEMENTS),
        [POLICY_GPU_MEMORY] = NAMES(GPU_MEMORY_CHOICES),
        [POLICY_LEARNING] = NAMES(LEARNING_CHOICES),
        [POLICY_CYCLE] = NAMES(CYCLES),
        [POLICY_AUTOSCALER] = NAMES(AUTOSCALERS),
    };
    return tables[part];
}

const struct own_rule *policy_own_rule(const struct policy *policy, enum policy_part part)
{
    if (part == POLICY_ORDER)
        return policy->own.order;
    if (part == POLICY_PLACEMENT)
        return policy->own.placement;
    return NULL;
}

const char *policy_rule_name(const struct policy *policy, enum policy_part part)
{
    const struct own_rule *own = policy_own_rule(policy, part);
    if (own)
        return own->name;
    return names_at(policy_rules(part), policy->rules[part]);
}

struct rules rules_of(const struct policy *policy)
{
    struct rules rules = {.order = ORDERS[policy->rules[POLICY_ORDER]].rule,
                          .backfill = BACKFILLS[policy->rules[POLICY_BACKFILL]].rule,
                          .placement = PLACEMENTS[policy->rules[POLICY_PLACEMENT]].rule,
                          .cycle = CYCLES[policy->rules[POLICY_CYCLE]].rule,
                          .autoscaler = AUTOSCALERS[policy->rules[POLICY_AUTOSCALER]].rule};
    if (policy->own.order)
        rules.order = &ORDER_OWN;
    if (policy->own.placement)
        rules.placement = &PLACEMENT_OWN;
    return rules;
}

struct names policy_presets(void)
{
    return NAMES(PRESETS);
}

// Does nothing if `name` is NULL.
static void choose_rule(struct policy *policy, enum policy_part part, const char *name)
{
    if (!name)
        return;

    policy->rules[part] = names_find(policy_rules(part), name);
    INVARIANT(policy->rules[part] != NO_INDEX);
}

struct policy policy_preset(uint32_t preset)
{
    struct policy policy = {.pod_rules.scoring = DEFAULT_SCORING};
    policy_set_default_values(&policy);

    choose_rule(&policy, POLICY_ORDER, PRESETS[preset].order);
    choose_rule(&policy, POLICY_BACKFILL, PRESETS[preset].backfill);
    choose_rule(&policy, POLICY_PLACEMENT, PRESETS[preset].placement);
    choose_rule(&policy, POLICY_CYCLE, PRESETS[preset].cycle);

    if (PRESETS[preset].preemption) {
        policy.preemption = *PRESETS[preset].preemption;
        policy.min_runtime = 0;
    }
    return policy;
}

// Traits.

bool policy_uses_limits(const struct policy *policy)
{
    if (policy->own.order && policy->own.order->uses_limits)
        return true;
    if (policy->own.placement && policy->own.placement->uses_limits)
        return true;

    struct rules rules = rules_of(policy);
    return rules.order->uses_limits || rules.backfill->uses_limits;
}

bool policy_uses_priorities(const struct policy *policy)
{
    return rules_of(policy).order->uses_priorities;
}

static bool uses_past_use(const struct policy *policy)
{
    const struct order_rule *order = rules_of(policy).order;
    return order->uses_past_use && order->uses_past_use(policy);
}

bool policy_tells_users_apart(const struct policy *policy)
{
    return policy->quota_count > 0 || policy->reserves_for_users || uses_past_use(policy) ||
           accounts_are_used(&policy->accounts) || policy->pod_rules.quota_count > 0 ||
           policy_has_own_rules(policy);
}

bool policy_ranks_by_memory(const struct policy *policy)
{
    struct tres_weights weights = policy->slurm.tres_weights;
    for (size_t index = 0; index < weights.count; index++) {
        enum tres_kind kind = weights.items[index].tres.kind;
        if (kind == TRES_MEMORY || kind == TRES_BILLING)
            return true;
    }
    return false;
}

bool policy_reclaims(const struct policy *policy)
{
    for (size_t index = 0; index < policy->accounts.association_count; index++) {
        if (policy->accounts.associations[index].reclaims)
            return true;
    }
    return false;
}

bool policy_scores_nodes(const struct policy *policy)
{
    return rules_of(policy).placement->reads_scoring;
}

bool policy_respects_gpu_memory(const struct policy *policy)
{
    return policy->rules[POLICY_GPU_MEMORY] == GPU_MEMORY_RESPECT;
}

bool policy_learns_in_advance(const struct policy *policy)
{
    bool learns = rules_of(policy).placement->learn != NULL;
    return learns && policy->rules[POLICY_LEARNING] == LEARNING_IN_ADVANCE;
}

bool policy_is_random(const struct policy *policy, size_t node_count)
{
    if (policy->own.order && policy->own.order->is_random)
        return true;
    if (policy->own.placement)
        return policy->own.placement->is_random;

    const struct placement_rule *placement = rules_of(policy).placement;
    return placement->is_random && placement->is_random(node_count);
}

bool policy_models_slurm(const struct policy *policy)
{
    return rules_of(policy).cycle->follows_slurm_conf;
}

int64_t policy_max_pass_delay(const struct policy *policy)
{
    const struct cycle_rule *cycle = rules_of(policy).cycle;
    if (!cycle->max_delay)
        return 0;
    return cycle->max_delay(policy);
}

int64_t policy_idle_timeout(const struct policy *policy)
{
    return rules_of(policy).autoscaler->idle_timeout;
}

struct policy_guarantees policy_guarantees(const struct policy *policy)
{
    struct rules rules = rules_of(policy);
    return (struct policy_guarantees){
        .order = rules.order->guaranteed_order,
        .never_backfills = rules.backfill->start_jobs == NULL,
        .starts_all_that_fit = rules.backfill->starts_all_that_fit,
        .backfills_in_order = rules.backfill->backfills_in_order,
        .protects_first_job = rules.backfill->protects_first_job,
        .passes_at_each_event = rules.cycle->passes_at_each_event,
    };
}

static bool lists_key(const char *const keys[MAX_RULE_KEYS], const char *name)
{
    for (size_t index = 0; index < MAX_RULE_KEYS && keys[index]; index++) {
        if (strcmp(keys[index], name) == 0)
            return true;
    }
    return false;
}

bool policy_reads_key(const struct policy *policy, const struct policy_key *key)
{
    if (!key->needs)
        return true;
    if (key->is_for_scoring)
        return policy_scores_nodes(policy);
    if (key->needs_past_use && !uses_past_use(policy))
        return false;

    struct rules rules = rules_of(policy);
    return lists_key(rules.order->keys, key->name) || lists_key(rules.backfill->keys, key->name) ||
           lists_key(rules.autoscaler->keys, key->name);
}

// Variations of a policy.

struct policy policy_respecting_gpu_memory(const struct policy *policy)
{
    struct policy changed = *policy;
    changed.rules[POLICY_GPU_MEMORY] = GPU_MEMORY_RESPECT;
    return changed;
}

struct policy policy_without_slurm_backfill(const struct policy *policy)
{
    struct policy changed = *policy;
    if (rules_of(policy).backfill->is_slurm_backfill)
        choose_rule(&changed, POLICY_BACKFILL, "none");
    return changed;
}

// A policy whose cycle, backfill and placement are those of a preset stays as it is. Any other gets
// the placement of the first preset with its cycle.
struct policy policy_with_usual_placement(const struct policy *policy)
{
    struct rules own = rules_of(policy);
    struct policy changed = *policy;

    for (uint32_t count = LENGTH(PRESETS); count > 0; count--) {
        struct policy preset = policy_preset(count - 1);
        struct rules usual = rules_of(&preset);
        if (usual.cycle != own.cycle)
            continue;
        if (usual.backfill == own.backfill && usual.placement == own.placement)
            return *policy;
        changed.rules[POLICY_PLACEMENT] = preset.rules[POLICY_PLACEMENT];
        changed.own.placement = NULL;
    }
    return changed;
}

// Shares and quotas.

// The row for this user, or else the row for everybody, or else NO_INDEX.
static uint32_t row_for_user(struct names rows, const char *user)
{
    uint32_t for_everybody = NO_INDEX;
    for (uint32_t row = 0; row < rows.count; row++) {
        const char *name = names_at(rows, row);
        if (!name)
            for_everybody = row;
        else if (user && strcmp(name, user) == 0)
            return row;
    }
    return for_everybody;
}

struct quota policy_quota(const struct policy *policy, const char *user)
{
    uint32_t row = row_for_user(NAMES_OF(policy->quotas, policy->quota_count), user);
    if (row == NO_INDEX)
        return NO_QUOTA;
    return policy->quotas[row].quota;
}

double policy_share(const struct policy *policy, const char *user)
{
    uint32_t row = row_for_user(NAMES_OF(policy->shares, policy->share_count), user);
    if (row == NO_INDEX)
        return 1;
    return policy->shares[row].share;
}
