#include "sim/scenario/policy_keys.h"

#include <string.h>

#include "base/util/format.h"
#include "scheduler/policy_keys.h"
#include "sim/scenario/key_values.h"
#include "sim/scenario/pod_rule_keys.h"
#include "sim/scenario/policy_scripts.h"
#include "sim/scenario/reservation_keys.h"
#include "workloads/model/value.h"

// In `shares` and `quotas`, the name that stands for each user without an entry.
#define EVERYBODY "default"

#define KUBERNETES "kubernetes"

#define MIN_SHARE 0.001
#define MAX_SHARE 1e6

enum { HIGHEST_MAX_ATTEMPTS = 100000 };

static bool check_key_names(const struct doc *map, struct error *error)
{
    ARRAY(const char *) names = {0};
    array_push(&names, "preset");
    for (size_t index = 0; index < POLICY_KEY_COUNT; index++)
        array_push(&names, POLICY_KEYS[index].name);
    array_push(&names, "max_attempts");
    array_push(&names, "accounts");
    array_push(&names, "qos");
    array_push(&names, "flavors");
    array_push(&names, "enforce");
    for (enum policy_part part = 0; part < POLICY_PARTS; part++)
        array_push(&names, POLICY_PART_NAMES[part]);

    bool are_known = doc_check_keys(map, NAMES_OF(names.items, names.count), "policy key", error);
    array_free(&names);
    return are_known;
}

// NO_INDEX with an error.
static uint32_t choose_preset(const struct doc *name, struct error *error)
{
    uint32_t preset = doc_choose(name, policy_presets(), "policy", error);
    if (preset != NO_INDEX || name->kind != DOC_TEXT)
        return preset;

    // A better message, for a user who has named a rule.
    for (enum policy_part part = 0; part < POLICY_PARTS; part++) {
        if (names_find(policy_rules(part), name->text) != NO_INDEX) {
            fail_at(error, name->origin, "'%s' is a rule, not a whole policy; write {%s: %s}",
                    name->text, POLICY_PART_NAMES[part], name->text);
            break;
        }
    }
    return NO_INDEX;
}

// A policy is a preset's name, or a map that may name one.
static bool read_preset(struct policy *policy, const struct doc *doc, bool is_kubernetes,
                        struct error *error)
{
    const struct doc *name = doc;
    if (doc && doc->kind == DOC_MAP) {
        if (!check_key_names(doc, error))
            return false;
        name = doc_get(doc, "preset");
    }

    uint32_t preset = is_kubernetes ? names_find(policy_presets(), KUBERNETES) : 0;
    if (name)
        preset = choose_preset(name, error);
    if (preset == NO_INDEX)
        return false;

    *policy = policy_preset(preset);
    return true;
}

// Only Kubernetes' preset is more than its rules, as it preempts. On its clusters it is the
// default.
const char *policy_keys_preset_to_save(const struct doc *doc,
                                       const struct cluster_config *cluster_config)
{
    const struct doc *name = doc && doc->kind == DOC_MAP ? doc_get(doc, "preset") : doc;
    if (cluster_config->is_kubernetes)
        return name ? name->text : KUBERNETES;
    if (name && strcmp(name->text, KUBERNETES) == 0)
        return KUBERNETES;
    return NULL;
}

static bool read_rules(struct policy *policy, const struct doc *doc, struct arena *arena,
                       struct warnings *warnings, struct error *error)
{
    for (enum policy_part part = 0; part < POLICY_PARTS; part++) {
        const struct doc *name = doc_get(doc, POLICY_PART_NAMES[part]);
        if (!name)
            continue;

        if (policy_script_is_given(part, name)) {
            if (!policy_script_read(policy, part, name, arena, warnings, error))
                return false;
            continue;
        }

        policy->rules[part] = doc_choose(name, policy_rules(part), POLICY_PART_NAMES[part], error);
        if (policy->rules[part] == NO_INDEX) {
            policy_script_suggest(part, name, error);
            return false;
        }
    }
    return true;
}

// Only preemption by priority needs an order that knows of priorities.
static bool suits_any_order(const struct policy *policy, const struct policy_key *key)
{
    if (strcmp(key->name, "preempt") != 0)
        return false;
    return !policy_preempts(policy) || policy->preemption.basis != PREEMPT_BY_PRIORITY;
}

static struct phrase rules_that_could_read(const struct policy *policy,
                                           const struct policy_key *key)
{
    if (key->is_for_scoring)
        return phrase_of("placement %s", policy_rule_name(policy, POLICY_PLACEMENT));
    if (key->is_for_scaling)
        return phrase_of("autoscaler %s", policy_rule_name(policy, POLICY_AUTOSCALER));
    return phrase_of("order %s and backfill %s", policy_rule_name(policy, POLICY_ORDER),
                     policy_rule_name(policy, POLICY_BACKFILL));
}

// A key that no rule reads would silently change nothing.
static bool check_keys_have_meaning(const struct policy *policy, const struct doc *doc,
                                    struct error *error)
{
    for (size_t index = 0; index < POLICY_KEY_COUNT; index++) {
        const struct policy_key *key = &POLICY_KEYS[index];
        const struct doc *given = doc_get(doc, key->name);
        if (given && !policy_reads_key(policy, key) && !suits_any_order(policy, key))
            return fail_at(error, given->origin, "`%s` has no meaning under %s; it needs %s",
                           key->name, rules_that_could_read(policy, key).text, key->needs);
    }
    return true;
}

static bool read_numbers(struct policy *policy, const struct doc *doc, struct error *error)
{
    static const struct keyword NONE_IS_ZERO[] = {{.word = "none", .number = 0}, {0}};
    static const enum quantity QUANTITIES[] = {
        [POLICY_VALUE_COUNT] = QUANTITY_COUNT,
        [POLICY_VALUE_DURATION] = QUANTITY_DURATION,
        [POLICY_VALUE_FACTOR] = QUANTITY_FACTOR,
        [POLICY_VALUE_FRACTION] = QUANTITY_FRACTION,
    };

    for (size_t index = 0; index < POLICY_KEY_COUNT; index++) {
        const struct policy_key *key = &POLICY_KEYS[index];
        if (key->is_map)
            continue;

        struct value_type type = {.name = key->name,
                                  .example = key->example,
                                  .quantity = QUANTITIES[key->value.type],
                                  .positive = !key->allows_zero};
        if (key->allows_none)
            type.keywords = NONE_IS_ZERO;

        if (!value_read_key(&type, doc, policy_value_in(policy, &key->value), error))
            return false;
    }
    return true;
}

static bool read_max_attempts(int64_t *max_attempts, const struct doc *doc, struct error *error)
{
    static const struct value_type TYPE = {
        .name = "max_attempts", .example = "100", .quantity = QUANTITY_COUNT, .positive = true};

    *max_attempts = USUAL_MAX_ATTEMPTS;
    if (!value_read_key(&TYPE, doc, max_attempts, error))
        return false;
    if (*max_attempts > HIGHEST_MAX_ATTEMPTS)
        return fail_at(error, doc_get(doc, TYPE.name)->origin, "max_attempts: at most 100,000");
    return true;
}

static const char *user_of(const struct doc_item *item)
{
    if (strcmp(item->key, EVERYBODY) == 0)
        return NULL;
    return item->key;
}

// Each reader of a map does nothing if the map is NULL.

static bool read_shares(struct policy *policy, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    if (!map)
        return true;
    if (!doc_expect(map, DOC_MAP, "shares", "{alice: 2}", error))
        return false;

    struct user_share *shares = arena_zeroed(arena, map->count, sizeof *shares);
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        struct phrase name = phrase_of("shares.%.60s", item->key);
        double share;
        if (!number_read(item->value, name.text, false, &share, error))
            return false;
        if (share < MIN_SHARE || share > MAX_SHARE)
            return fail_at(error, item->origin,
                           "a share is from 0.001 to a million; a user without one has 1");
        shares[index] = (struct user_share){.user = user_of(item), .share = share};
    }

    policy->shares = shares;
    policy->share_count = map->count;
    return true;
}

static bool read_quota(struct quota *quota, const struct doc_item *item, struct error *error)
{
    static const struct value_type KEYS[] = {
        {.name = "cpus", .example = "64", .quantity = QUANTITY_AMOUNT},
        {.name = "gpus", .example = "16", .quantity = QUANTITY_AMOUNT},
        {.name = "jobs", .example = "10", .quantity = QUANTITY_COUNT},
    };
    int64_t *const members[LENGTH(KEYS)] = {&quota->cpus, &quota->gpus, &quota->jobs};

    struct phrase name = phrase_of("quotas.%.60s", item->key);
    if (!doc_expect(item->value, DOC_MAP, name.text, "{gpus: 16}", error))
        return false;
    if (!doc_check_keys(item->value, NAMES(KEYS), "quota", error))
        return false;

    *quota = NO_QUOTA;
    for (size_t index = 0; index < LENGTH(KEYS); index++) {
        if (!value_read_key(&KEYS[index], item->value, members[index], error))
            return false;
    }
    return true;
}

static bool read_quotas(struct policy *policy, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    if (!map)
        return true;
    if (!doc_expect(map, DOC_MAP, "quotas", "{alice: {gpus: 16}}", error))
        return false;

    struct user_quota *quotas = arena_zeroed(arena, map->count, sizeof *quotas);
    for (size_t index = 0; index < map->count; index++) {
        quotas[index].user = user_of(&map->items[index]);
        if (!read_quota(&quotas[index].quota, &map->items[index], error))
            return false;
    }

    policy->quotas = quotas;
    policy->quota_count = map->count;
    return true;
}

static bool read_preempt_basis(struct preemption *preemption, const struct doc *name,
                               struct error *error)
{
    static const char *const BASES[] = {[PREEMPT_BY_PRIORITY] = "priority",
                                        [PREEMPT_BY_QOS] = "qos",
                                        [PREEMPT_BY_TIER] = "partition"};
    if (!name)
        return true;

    uint32_t basis = doc_choose(name, NAMES(BASES), "basis of preemption", error);
    if (basis == NO_INDEX)
        return false;
    preemption->basis = basis;
    return true;
}

static bool read_victim_rule(struct preemption *preemption, const struct doc *name,
                             struct error *error)
{
    static const char *const RULES[] = {
        [VICTIMS_LEAST_WORK] = "least-work", [VICTIMS_KUBERNETES] = "kubernetes"};
    if (!name)
        return true;
    if (preemption->basis != PREEMPT_BY_PRIORITY)
        return fail_at(error, name->origin, "`victims` has a meaning only with `by: priority`");

    uint32_t rule = doc_choose(name, NAMES(RULES), "choice of victims", error);
    if (rule == NO_INDEX)
        return false;
    preemption->victims = rule;
    return true;
}

static bool read_victim_state(struct preemption *preemption, const struct doc *name,
                              struct error *error)
{
    enum { CANCELLED, FAILED };
    static const char *const STATES[] = {[CANCELLED] = "cancelled", [FAILED] = "failed"};
    if (!name)
        return true;

    uint32_t state = doc_choose(name, NAMES(STATES), "state for a victim", error);
    preemption->fails_victims = state == FAILED;
    return state != NO_INDEX;
}

static bool read_preemption(struct policy *policy, const struct doc *map, struct error *error)
{
    static const char *const KEYS[] = {"by",      "mode",   "min_runtime", "grace", "requeue_delay",
                                       "victims", "ends_as"};

    if (!map)
        return true;
    if (doc_is_none(map)) {
        policy->min_runtime = NEVER;
        policy->preemption = (struct preemption){0};
        return true;
    }
    if (!doc_expect(map, DOC_MAP, "preempt", "{min_runtime: 10m}", error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "key of `preempt`", error))
        return false;

    struct preemption *preemption = &policy->preemption;
    if (!policy_preempts(policy))
        policy->min_runtime = 0;
    return read_preempt_basis(preemption, doc_get(map, "by"), error) &&
           read_victim_rule(preemption, doc_get(map, "victims"), error) &&
           read_victim_state(preemption, doc_get(map, "ends_as"), error) &&
           key_read_preempt_mode(map, "mode", &preemption->mode, error) &&
           key_read_duration(map, "min_runtime", &policy->min_runtime, error) &&
           key_read_duration(map, "grace", &preemption->grace, error) &&
           key_read_duration(map, "requeue_delay", &preemption->requeue_delay, error);
}

static bool reserves_for_users(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const char *users = cluster->reservations[index].users;
        if (users && strcmp(users, ADMITS_ANYBODY) != 0)
            return true;
    }
    return false;
}

static void take_file_autoscaler(struct policy *policy, const struct file_scaling *file)
{
    if (file->rule)
        policy->rules[POLICY_AUTOSCALER] = names_find(policy_rules(POLICY_AUTOSCALER), file->rule);
    if (file->upscaling_speed > 0)
        policy->scaling.upscaling_speed = file->upscaling_speed;
}

bool policy_keys_read(struct policy *policy, int64_t *max_attempts, const struct doc *doc,
                      const struct cluster_config *cluster_config, struct arena *arena,
                      struct warnings *warnings, struct error *error)
{
    // A slurm.conf overrides the preset, and the scenario's own keys override both.
    if (!read_preset(policy, doc, cluster_config->is_kubernetes, error))
        return false;
    if (cluster_config_has_settings(cluster_config))
        policy->slurm = cluster_config->tuning;
    if (cluster_config->lacks_backfill)
        *policy = policy_without_slurm_backfill(policy);
    policy->preemption.requeue_delay = cluster_config->preemption.requeue_delay;
    if (cluster_config->preempts) {
        policy->preemption = cluster_config->preemption;
        policy->min_runtime = cluster_config->min_runtime;
    }
    take_file_autoscaler(policy, &cluster_config->scaling);
    policy->reserves_for_users = reserves_for_users(&cluster_config->cluster);

    const struct doc *preempt = doc_get(doc, "preempt");
    if (!preempt)
        preempt = doc_get(cluster_config->policy_keys, "preempt");
    if (!read_preemption(policy, preempt, error))
        return false;
    if (!read_rules(policy, doc, arena, warnings, error) || !read_numbers(policy, doc, error))
        return false;
    if (!check_keys_have_meaning(policy, doc, error) ||
        !read_max_attempts(max_attempts, doc, error))
        return false;

    // A preset's preemption goes with its order. Under one that knows no priorities, a victim would
    // be served first again.
    if (!preempt && !cluster_config->preempts && !policy_uses_priorities(policy))
        policy->min_runtime = NEVER;

    if (!pod_rule_keys_read(&policy->pod_rules, cluster_config->policy_keys, doc, arena, error))
        return false;
    if (!read_shares(policy, doc_get(doc, "shares"), arena, error))
        return false;
    return read_quotas(policy, doc_get(doc, "quotas"), arena, error);
}
