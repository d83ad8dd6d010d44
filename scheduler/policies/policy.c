#include "scheduler/policy.h"

#include <string.h>

#include "scheduler/rules.h"

const char *const POLICY_PART_NAMES[POLICY_PARTS] = {"order",      "backfill", "placement",
                                                     "gpu_memory", "learning", "cycle"};

static const struct order ORDERS[] = {
    {"fifo", .key = NULL},
    {"sjf", .key = key_by_limit, .uses_limits = true},
    {"priority", .key = key_by_age, .bias = bias_by_priority, .uses_priorities = true},
    {"fair-share", .bias = bias_by_use, .moves = true},
    {"slurm", .key = slurm_key, .bias = slurm_bias, .ceiling = slurm_ceiling,
     .prepare = slurm_prepare, .uses_priorities = true},
};

static const struct backfill BACKFILLS[] = {
    {"none", NULL, .uses_limits = false},
    {"greedy", backfill_greedy, .lets_all_evict = true},
    {"easy", backfill_easy, .uses_limits = true},
    {"conservative", backfill_conservative, .uses_limits = true},
    {"whole-node", backfill_whole_node, .uses_limits = true},
};

static const struct cycle CYCLES[] = {{"instant", cycle_instant}, {"slurm", cycle_slurm}};

static const struct placement PLACEMENTS[] = {
    {"first-fit", placement_first_fit, NULL}, {"best-fit", placement_best_fit, NULL},
    {"spread", placement_spread, NULL},       {"random", placement_random, NULL},
    {"fgd", placement_by_waste, &FGD},        {"least-waste", placement_by_waste, &LEAST_WASTE},
    {"slurm", placement_slurm, NULL},         {"ray", placement_ray, NULL},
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
    {"slurm", {"slurm", "whole-node", "slurm", [POLICY_CYCLE] = "slurm"}},
    {"ray", {"fifo", "greedy", "ray"}},
};

struct names policy_rules(enum policy_part part)
{
    const struct names tables[POLICY_PARTS] = {NAMES(ORDERS),         NAMES(BACKFILLS),
                                               NAMES(PLACEMENTS),     NAMES(GPU_MEMORY_RULES),
                                               NAMES(LEARNING_RULES), NAMES(CYCLES)};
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
    struct policy policy = {.half_life = 7 * DAY,
                            .depth = 100,
                            .min_runtime = NEVER,
                            .slurm = {.delay = 3 * SECOND,
                                      .interval = MINUTE,
                                      .queue_depth = 100,
                                      .backfill_interval = 30 * SECOND,
                                      .window = DAY,
                                      .resolution = MINUTE,
                                      .backfill_depth = 500,
                                      .calc_period = 5 * MINUTE,
                                      .max_age = 7 * DAY,
                                      .half_life = 7 * DAY}};
    for (enum policy_part part = 0; part < POLICY_PARTS; part++)
        if (PRESETS[preset].rules[part])
            policy.rules[part] = names_find(policy_rules(part), PRESETS[preset].rules[part]);
    return policy;
}

struct rules rules_of(const struct policy *policy)
{
    return (struct rules){
        &ORDERS[policy->rules[POLICY_ORDER]], &BACKFILLS[policy->rules[POLICY_BACKFILL]],
        &PLACEMENTS[policy->rules[POLICY_PLACEMENT]], &CYCLES[policy->rules[POLICY_CYCLE]]};
}

bool policy_uses_limits(const struct policy *policy)
{
    struct rules rules = rules_of(policy);
    return rules.order->uses_limits || rules.backfill->uses_limits;
}

static bool policy_follows(const struct policy *policy, enum policy_part part, const char *rule)
{
    return strcmp(policy_rule_name(policy, part), rule) == 0;
}

bool policy_uses_priorities(const struct policy *policy)
{
    return rules_of(policy).order->uses_priorities;
}

bool policy_tells_users_apart(const struct policy *policy)
{
    return policy->quota_count > 0 || policy_follows(policy, POLICY_ORDER, "fair-share") ||
           (policy_follows(policy, POLICY_ORDER, "slurm") && policy->slurm.share_weight > 0);
}

// The row for this user, or else that for everybody, or else NO_INDEX.
static uint32_t row_for(struct names rows, const char *user)
{
    uint32_t found = NO_INDEX;
    for (uint32_t row = 0; row < rows.count; row++) {
        if (!names_at(rows, row))
            found = row;
        else if (user && strcmp(names_at(rows, row), user) == 0)
            return row;
    }
    return found;
}

struct quota policy_quota(const struct policy *policy, const char *user)
{
    uint32_t row = row_for(NAMES_OF(policy->quotas, policy->quota_count), user);
    return row == NO_INDEX ? NO_QUOTA : policy->quotas[row].quota;
}

double policy_share(const struct policy *policy, const char *user)
{
    uint32_t row = row_for(NAMES_OF(policy->shares, policy->share_count), user);
    return row == NO_INDEX ? 1 : policy->shares[row].share;
}

bool policy_respects_gpu_memory(const struct policy *policy)
{
    return policy->rules[POLICY_GPU_MEMORY] == RESPECT;
}

struct policy policy_respecting_gpu_memory(const struct policy *policy)
{
    struct policy respecting = *policy;
    respecting.rules[POLICY_GPU_MEMORY] = RESPECT;
    return respecting;
}

bool policy_has_foresight(const struct policy *policy)
{
    return rules_of(policy).placement->scorer && policy->rules[POLICY_LEARNING] == IN_ADVANCE;
}

bool policy_is_random(const struct policy *policy, size_t node_count)
{
    return policy_follows(policy, POLICY_PLACEMENT, "random") ||
           (policy_follows(policy, POLICY_PLACEMENT, "ray") && node_count >= 10);
}

bool policy_models_slurm(const struct policy *policy)
{
    return policy_follows(policy, POLICY_CYCLE, "slurm");
}

int64_t policy_max_pass_delay(const struct policy *policy)
{
    return policy_models_slurm(policy) ? policy->slurm.delay + SECOND : 0;
}

struct policy_guarantees policy_guarantees(const struct policy *policy)
{
    static const enum queue_order STATED[] = {QUEUE_ORDER_SUBMIT, QUEUE_ORDER_LIMIT,
                                              QUEUE_ORDER_PRIORITY, QUEUE_ORDER_FAIR_SHARE,
                                              QUEUE_ORDER_UNSTATED};
    return (struct policy_guarantees){
        .order = STATED[policy->rules[POLICY_ORDER]],
        .never_backfills = policy_follows(policy, POLICY_BACKFILL, "none"),
        .starts_all_that_fit = policy_follows(policy, POLICY_BACKFILL, "greedy"),
        .backfills_in_order = policy_follows(policy, POLICY_BACKFILL, "conservative") ||
                              policy_follows(policy, POLICY_BACKFILL, "whole-node"),
        .protects_first_job = policy_follows(policy, POLICY_BACKFILL, "easy") ||
                              policy_follows(policy, POLICY_BACKFILL, "conservative"),
        .passes_at_each_event = policy_follows(policy, POLICY_CYCLE, "instant"),
    };
}

struct policy policy_with_usual_placement(const struct policy *policy)
{
    const char *name = "best-fit";
    if (policy_models_slurm(policy))
        name = "slurm";
    else if (policy_follows(policy, POLICY_PLACEMENT, "ray") &&
             policy_follows(policy, POLICY_BACKFILL, "greedy"))
        name = "ray";
    struct policy usual = *policy;
    usual.rules[POLICY_PLACEMENT] = names_find(policy_rules(POLICY_PLACEMENT), name);
    return usual;
}

struct policy policy_scale_time(const struct policy *given, int64_t speed)
{
    struct policy policy = *given;
    struct slurm_tuning *slurm = &policy.slurm;
    int64_t *const durations[] = {&policy.ageing,    &policy.half_life,  &policy.min_runtime,
                                  &slurm->delay,     &slurm->interval,   &slurm->backfill_interval,
                                  &slurm->window,    &slurm->resolution, &slurm->max_age,
                                  &slurm->half_life, &slurm->calc_period};
    for (size_t index = 0; index < LENGTH(durations); index++)
        *durations[index] =
            *durations[index] ? max_i64(scale_time(*durations[index], speed), 1) : 0;
    return policy;
}
