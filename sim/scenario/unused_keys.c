#include "sim/scenario/unused_keys.h"

#include "sim/scenario/key_values.h"
#include "sim/scenario/unused_models.h"
#include "sim/scenario/unused_names.h"

struct key_check {
    const struct scenario *scenario;
    const struct cluster *cluster;
    const struct accounts *accounts;
    struct warnings *warnings;
    struct arena *arena;
};

typedef ARRAY(const char *) known_names;

static void add_once(known_names *known, const char *name)
{
    if (name && names_find(NAMES_OF(known->items, known->count), name) == NO_INDEX)
        array_push(known, name);
}

// NULL if the name is among these. Otherwise it is a hint at what was meant. The list is freed.
static const char *hint_if_unknown(known_names *known, const char *name, struct arena *arena)
{
    struct names names = NAMES_OF(known->items, known->count);
    const char *hint = NULL;
    if (names_find(names, name) == NO_INDEX)
        hint = key_name_hint(names, name, arena);
    array_free(known);
    return hint;
}

// Limits.

static void add_resources(known_names *known, const struct resource *resources)
{
    for (; resources && resources->name; resources++)
        add_once(known, resources->name);
}

static void add_models(known_names *known, const struct pool *pool)
{
    add_once(known, pool->gpu_model);
    for (int32_t kind = 0; kind < pool->kind_count; kind++)
        add_once(known, pool->kinds[kind].name);
}

// The cluster's GPU models, custom resources or licences.
static known_names names_of_kind(const struct cluster *cluster, enum tres_kind kind)
{
    known_names known = {0};
    if (kind == TRES_LICENCE)
        add_resources(&known, cluster->licences);
    for (size_t index = 0; index < cluster->pools.count; index++) {
        if (kind == TRES_GPUS)
            add_models(&known, &cluster->pools.items[index]);
        if (kind == TRES_RESOURCE)
            add_resources(&known, cluster->pools.items[index].resources);
    }
    return known;
}

static void check_limit(const struct key_check *check, const struct doc_item *limit)
{
    const char *colon = strchr(limit->key, ':');
    if (!colon || !colon[1] || !check->scenario->has_cluster)
        return;

    const char *kind_name = arena_copy(check->arena, limit->key, (size_t)(colon - limit->key));
    enum tres_kind kind = names_find(NAMES(TRES_NAMES), kind_name);
    known_names known = names_of_kind(check->cluster, kind);
    const char *hint = hint_if_unknown(&known, colon + 1, check->arena);
    if (hint)
        warn(check->warnings, "%s: the cluster has no %s '%.80s', so this limit binds no job%s",
             limit->origin.source, kind == TRES_GPUS ? "GPU model" : kind_name, colon + 1, hint);
}

// Checks the limits of each holder in a map of QOS or of accounts, and of their users.
static void check_limits(const struct key_check *check, const struct doc *holders)
{
    for (size_t index = 0; index < key_count(holders); index++) {
        const struct doc *holder = holders->items[index].value;
        for (enum limit_scope scope = 0; scope < LIMIT_SCOPES; scope++) {
            const struct doc *limits = doc_get(holder, LIMIT_SCOPE_NAMES[scope]);
            for (size_t limit = 0; limit < key_count(limits); limit++)
                check_limit(check, &limits->items[limit]);
        }

        check_limits(check, doc_get(holder, "users"));
        check_limits(check, doc_get(holder, "partitions"));
    }
}

// Preemption.

// Whoever writes `preempt: none` knows that a QOS's terms do not apply, as in a comparison.
static bool is_preemption_switched_off(const struct key_check *check)
{
    return doc_is_none(doc_get(doc_get(check->scenario->root, "policy"), "preempt"));
}

static void check_preempts(const struct key_check *check, const struct doc_item *qos)
{
    const struct policy *policy = &check->scenario->policy;
    const struct doc *written = doc_get(qos->value, "preempts");
    if (!written || !accounts_qos(check->accounts, qos->key)->preempts)
        return;
    if (policy_preempts(policy) && policy->preemption.basis == PREEMPT_BY_QOS)
        return;

    warn(
        check->warnings,
        "%s: `preempts` changes nothing, because preemption is %s; add --set policy.preempt.by=qos",
        written->origin.source, policy_preempts(policy) ? "not by QOS" : "off");
}

static void check_victim_terms(const struct key_check *check, const struct doc_item *qos)
{
    static const char *const KEYS[] = {"preempt_mode", "grace", "min_runtime"};

    const struct policy *policy = &check->scenario->policy;
    if (policy_preempts(policy) || policy_reclaims(policy))
        return;

    for (size_t index = 0; index < LENGTH(KEYS); index++) {
        const struct doc *written = doc_get(qos->value, KEYS[index]);
        if (written)
            warn(check->warnings,
                 "%s: `%s` changes nothing, because preemption is off; see policy.preempt",
                 written->origin.source, KEYS[index]);
    }
}

static bool has_guarantee(const struct association *association)
{
    for (size_t index = 0; index < association->limits.count; index++)
        if (association->limits.items[index].scope == LIMIT_GUARANTEE)
            return true;
    return false;
}

static void check_reclaim(const struct key_check *check, const struct doc_item *account)
{
    const struct doc *written = doc_get(account->value, "reclaim");
    uint32_t number = accounts_find(check->accounts, account->key, NULL, NULL);
    if (!written || !check->accounts->associations[number].reclaims)
        return;

    if (!has_guarantee(&check->accounts->associations[number]))
        warn(check->warnings,
             "%s: `reclaim` changes nothing, because %.80s has no guarantee to reclaim; add one, "
             "as in --set policy.accounts.%.80s.guarantee.gpus=8",
             written->origin.source, account->key, account->key);
}

// Reservations.

// As hint_if_unknown, for a user or an account of the associations.
static const char *hint_if_not_associated(const struct key_check *check, const char *name,
                                          bool is_user)
{
    known_names known = {0};
    for (size_t number = 0; number < check->accounts->association_count; number++) {
        const struct association *association = &check->accounts->associations[number];
        if (is_user && association->user)
            array_push(&known, association->user);
        if (!is_user && !association->user)
            array_push(&known, association->account);
    }
    return hint_if_unknown(&known, name, check->arena);
}

// Where every job needs an association, an unknown name is an error, as it is for scontrol.
static bool check_entitled(const struct key_check *check, const struct doc *reservation,
                           bool is_user, struct error *error)
{
    bool is_required = check->accounts->requires_association;
    bool lists_all = is_required || !is_user || check->scenario->site.lists_all_users;
    if (check->accounts->association_count == 0 || !lists_all)
        return true;

    const char *key = is_user ? "users" : "accounts";
    const char *names = NULL;
    if (!key_read_names(reservation, key, check->arena, &names, error))
        return false;

    for (const char *name = key_next_name(&names, check->arena); name;
         name = key_next_name(&names, check->arena)) {
        name += strspn(name, "-");
        const char *hint = hint_if_not_associated(check, name, is_user);
        if (!hint || !*name || strcmp(name, "all") == 0)
            continue;

        struct origin origin = doc_get(reservation, key)->origin;
        const char *message = arena_format(check->arena, "policy.accounts has no %s '%.80s'%s",
                                           is_user ? "user" : "account", name, hint);
        if (is_required)
            return fail_at(error, origin, "%s", message);
        warn(check->warnings, "%s: a reservation's `%s`: %s", origin.source, key, message);
    }
    return true;
}

// The value is a reservation, a list of them, or `none`.
static bool check_reservation(const struct key_check *check, const struct doc *value,
                              struct error *error)
{
    for (size_t index = 0; value->kind == DOC_LIST && index < value->count; index++)
        if (!check_reservation(check, value->items[index].value, error))
            return false;
    return check_entitled(check, value, true, error) && check_entitled(check, value, false, error);
}

static void check_removal(const struct key_check *check, const struct doc *written,
                          const struct doc_item *entry)
{
    const struct doc *exported = check->scenario->site.reservations;
    if (!doc_is_none(entry->value) || doc_get(exported, entry->key))
        return;

    // Under a key that the scenario's file has, `none` may have taken the place of a reservation.
    bool is_meant_for_site = exported && !origin_is_option(entry->value->origin);
    if (!origin_is_option(entry->origin) && !is_meant_for_site)
        return;

    const struct doc *others = doc_with(check->arena, written, entry->key, NULL);
    struct names known = key_names(doc_merge(check->arena, exported, others));
    warn(check->warnings, "%s: there is no reservation '%.80s', so none is removed%s",
         entry->origin.source, entry->key, key_name_hint(known, entry->key, check->arena));
}

static bool check_reservations(const struct key_check *check, struct error *error)
{
    const struct doc *written = doc_get(check->scenario->root, "reservations");
    for (size_t index = 0; index < key_count(written); index++) {
        check_removal(check, written, &written->items[index]);
        if (!check_reservation(check, written->items[index].value, error))
            return false;
    }
    return true;
}

static void check_policy(const struct key_check *check)
{
    const struct doc *policy = doc_get(check->scenario->root, "policy");
    const struct doc *qos = doc_get(policy, "qos");
    const struct doc *accounts = doc_get(policy, "accounts");
    check_limits(check, qos);
    check_limits(check, accounts);

    if (!is_preemption_switched_off(check)) {
        for (size_t index = 0; index < key_count(qos); index++) {
            check_preempts(check, &qos->items[index]);
            check_victim_terms(check, &qos->items[index]);
        }
    }
    for (size_t index = 0; index < key_count(accounts); index++)
        check_reclaim(check, &accounts->items[index]);
}

bool unused_keys_check(const struct scenario *scenario, struct file_cache *files,
                       struct error *error)
{
    struct warnings warnings = {0};
    struct arena arena = {0};
    struct key_check check = {
        .scenario = scenario,
        .cluster = &scenario->cluster_config.cluster,
        .accounts = &scenario->policy.accounts,
        .warnings = &warnings,
        .arena = &arena,
    };

    check_policy(&check);
    unused_names_warn(scenario, files, &warnings);
    unused_models_warn(scenario, &warnings);
    bool ok = check_reservations(&check, error);

    file_cache_warn(files, &warnings);
    warnings_free(&warnings);
    arena_free(&arena);
    return ok;
}
