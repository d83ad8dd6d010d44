#include "sim/scenario/policy_keys.h"

#include <string.h>

#include "base/util/format.h"
#include "workloads/model/value.h"

#define EVERYBODY "default"

enum { ATTEMPTS_LIMIT = 100000 };

static const char *const OWN_KEYS[] = {"preset",  "ageing", "half_life",    "shares", "quotas",
                                       "preempt", "depth",  "max_attempts", "users"};

static const struct value_type AGEING = {"ageing", "1h", QUANTITY_DURATION, .positive = true,
                                         .keywords = (const struct keyword[]){{"none", 0}, {0}}};
static const struct value_type HALF_LIFE = {"half_life", "7d", QUANTITY_DURATION, .positive = true};
static const struct value_type DEPTH = {"depth", "100", QUANTITY_COUNT, .positive = true};
static const struct value_type USERS = {"users", "500", QUANTITY_COUNT, .positive = true};
static const struct value_type MAX_ATTEMPTS = {"max_attempts", "100", QUANTITY_COUNT,
                                               .positive = true};
static const struct value_type MIN_RUNTIME = {"min_runtime", "10m", .quantity = QUANTITY_DURATION};

static bool policy_follows(const struct policy *policy, enum policy_part part, const char *rule)
{
    return strcmp(policy_rule_name(policy, part), rule) == 0;
}

static uint32_t choose_preset(const struct doc *name, struct error *error)
{
    uint32_t preset = doc_choose(name, policy_presets(), "policy", error);
    if (preset != NO_INDEX || name->kind != DOC_TEXT)
        return preset;
    for (enum policy_part part = 0; part < POLICY_PARTS; part++)
        if (names_find(policy_rules(part), name->text) != NO_INDEX) {
            fail_at(error, name->origin, "'%s' is a rule, not a whole policy; write {%s: %s}",
                    name->text, POLICY_PART_NAMES[part], name->text);
            break;
        }
    return NO_INDEX;
}

static bool read_rules(struct policy *policy, const struct doc *doc,
                       const struct cluster_config *cluster_config, struct error *error)
{
    const char *keys[POLICY_PARTS + LENGTH(OWN_KEYS)];
    memcpy(keys, OWN_KEYS, sizeof OWN_KEYS);
    memcpy(keys + LENGTH(OWN_KEYS), POLICY_PART_NAMES, sizeof POLICY_PART_NAMES);
    bool is_map = doc && doc->kind == DOC_MAP;
    if (is_map && !doc_check_keys(doc, NAMES(keys), "policy key", error))
        return false;
    const struct doc *name = is_map ? doc_get(doc, "preset") : doc;
    uint32_t preset = name ? choose_preset(name, error) : 0;
    if (preset == NO_INDEX)
        return false;
    *policy = policy_preset(preset);
    policy->slurm = cluster_config->slurm_config ? cluster_config->tuning : policy->slurm;
    if (cluster_config->lacks_backfill && policy_follows(policy, POLICY_BACKFILL, "whole-node"))
        policy->rules[POLICY_BACKFILL] = names_find(policy_rules(POLICY_BACKFILL), "none");
    for (enum policy_part part = 0; part < POLICY_PARTS; part++) {
        const struct doc *rule = doc_get(doc, POLICY_PART_NAMES[part]);
        if (rule && (policy->rules[part] = doc_choose(rule, policy_rules(part),
                                                      POLICY_PART_NAMES[part], error)) == NO_INDEX)
            return false;
    }
    return true;
}

static const char *user_of(const struct doc_item *item)
{
    return strcmp(item->key, EVERYBODY) == 0 ? NULL : item->key;
}

static bool read_shares(struct policy *policy, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "shares", "{alice: 2}", error))
        return false;
    struct user_share *shares = arena_zeroed(arena, map->count, sizeof *shares);
    policy->shares = shares;
    policy->share_count = map->count;
    for (const struct doc_item *item = map->items; item < map->items + map->count;
         item++, shares++) {
        shares->user = user_of(item);
        if (!number_read(item->value, phrase_of("shares.%.60s", item->key).text, false,
                         &shares->share, error))
            return false;
        if (shares->share < 0.001 || shares->share > 1e6)
            return fail_at(error, item->origin,
                           "a share is from 0.001 to a million; a user without one has 1");
    }
    return true;
}

static bool read_quotas(struct policy *policy, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    static const struct value_type KEYS[] = {{"cpus", "64", .quantity = QUANTITY_AMOUNT},
                                             {"gpus", "16", .quantity = QUANTITY_AMOUNT},
                                             {"jobs", "10", .quantity = QUANTITY_COUNT}};
    if (!doc_expect(map, DOC_MAP, "quotas", "{alice: {gpus: 16}}", error))
        return false;
    struct user_quota *quotas = arena_zeroed(arena, map->count, sizeof *quotas);
    policy->quotas = quotas;
    policy->quota_count = map->count;
    for (const struct doc_item *item = map->items; item < map->items + map->count;
         item++, quotas++) {
        *quotas = (struct user_quota){user_of(item), NO_QUOTA};
        if (!doc_expect(item->value, DOC_MAP, phrase_of("quotas.%.60s", item->key).text,
                        "{gpus: 16}", error) ||
            !doc_check_keys(item->value, NAMES(KEYS), "quota", error) ||
            !value_read_key(&KEYS[0], item->value, &quotas->quota.cpus, error) ||
            !value_read_key(&KEYS[1], item->value, &quotas->quota.gpus, error) ||
            !value_read_key(&KEYS[2], item->value, &quotas->quota.jobs, error))
            return false;
    }
    return true;
}

static bool read_preemption(struct policy *policy, const struct doc *map, struct error *error)
{
    if (map->kind == DOC_TEXT && strcmp(map->text, "none") == 0)
        return true;
    policy->min_runtime = 0;
    return doc_expect(map, DOC_MAP, "preempt", "{min_runtime: 10m}", error) &&
           doc_check_keys(map, NAMES_OF(&MIN_RUNTIME, 1), "key of `preempt`", error) &&
           value_read_key(&MIN_RUNTIME, map, &policy->min_runtime, error);
}

static bool check_meaning(const struct policy *policy, const struct doc *doc, struct error *error)
{
    bool is_fair = policy_follows(policy, POLICY_ORDER, "fair-share");
    bool ranks_users =
        policy_follows(policy, POLICY_ORDER, "slurm") && policy->slurm.share_weight > 0;
    const struct {
        const char *key;
        bool has_meaning;
        const char *needs;
    } SETTINGS[] = {
        {"ageing", policy_follows(policy, POLICY_ORDER, "priority"), "order: priority"},
        {"preempt", policy_uses_priorities(policy), "order: priority or slurm"},
        {"half_life", is_fair, "order: fair-share"},
        {"shares", is_fair || ranks_users,
         "order: fair-share, or Slurm's order with a PriorityWeightFairshare"},
        {"users", ranks_users, "Slurm's order with a PriorityWeightFairshare"},
        {"depth", policy_follows(policy, POLICY_BACKFILL, "conservative"),
         "backfill: conservative"},
    };
    for (size_t index = 0; index < LENGTH(SETTINGS); index++)
        if (doc_get(doc, SETTINGS[index].key) && !SETTINGS[index].has_meaning)
            return fail_at(error, doc_get(doc, SETTINGS[index].key)->origin,
                           "`%s` has no meaning under order %s and backfill %s; it needs %s",
                           SETTINGS[index].key, policy_rule_name(policy, POLICY_ORDER),
                           policy_rule_name(policy, POLICY_BACKFILL), SETTINGS[index].needs);
    return true;
}

bool policy_keys_read(struct policy *policy, int64_t *max_attempts, const struct doc *doc,
                      const struct cluster_config *cluster_config, struct arena *arena,
                      struct error *error)
{
    const struct doc *shares = doc_get(doc, "shares");
    const struct doc *quotas = doc_get(doc, "quotas");
    const struct doc *preempt = doc_get(doc, "preempt");
    *max_attempts = USUAL_MAX_ATTEMPTS;
    return read_rules(policy, doc, cluster_config, error) && check_meaning(policy, doc, error) &&
           value_read_key(&AGEING, doc, &policy->ageing, error) &&
           value_read_key(&HALF_LIFE, doc, &policy->half_life, error) &&
           value_read_key(&USERS, doc, &policy->slurm.users, error) &&
           value_read_key(&DEPTH, doc, &policy->depth, error) &&
           value_read_key(&MAX_ATTEMPTS, doc, max_attempts, error) &&
           (*max_attempts <= ATTEMPTS_LIMIT ||
            fail_at(error, doc_get(doc, MAX_ATTEMPTS.name)->origin,
                    "max_attempts: at most 100,000")) &&
           (!shares || read_shares(policy, shares, arena, error)) &&
           (!quotas || read_quotas(policy, quotas, arena, error)) &&
           (!preempt || read_preemption(policy, preempt, error));
}
