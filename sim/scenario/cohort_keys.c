#include "sim/scenario/cohort_keys.h"

#include "scheduler/taints.h"
#include "sim/scenario/key_values.h"
#include "sim/scenario/limit_keys.h"
#include "workloads/model/value.h"

enum {
    MAX_FLAVORS = 1024,
    MAX_QUOTAS = 4096, // of one account

    // Each way to take one flavor of each group is an alternative of a job.
    MAX_WAYS = 256,
};

// Flavors.

static bool read_checked_text(const struct doc *map, const char *key,
                              bool (*check)(const char *text, struct error *error),
                              const char **text, struct error *error)
{
    const struct doc *value = doc_get(map, key);
    if (!value || doc_is_none(value))
        return true;
    if (!doc_expect(value, DOC_TEXT, key, "\"spot=true:NoSchedule\"", error))
        return false;

    *text = value->text;
    return check(value->text, error) || failed_in(error, value->origin, key);
}

static bool read_flavor(struct flavor *flavor, const struct doc_item *entry, struct arena *arena,
                        struct error *error)
{
    static const char *const KEYS[] = {"labels", "taints", "tolerations"};

    const struct doc *map = entry->value;
    flavor->name = entry->key;
    if (strpbrk(entry->key, ",| "))
        return fail_at(error, entry->origin, "a flavor's name may have no comma, bar or space");
    if (!doc_expect(map, DOC_MAP, entry->key, "{} or {labels: {model: h100}}", error) ||
        !doc_check_keys(map, NAMES(KEYS), "key of a flavor", error))
        return false;

    const struct doc *labels = doc_get(map, "labels");
    return (!labels || labels_read(labels, arena, &flavor->labels, error)) &&
           read_checked_text(map, "taints", taints_check, &flavor->taints, error) &&
           read_checked_text(map, "tolerations", tolerations_check, &flavor->tolerations, error);
}

bool flavor_keys_read(struct accounts *accounts, const struct doc *map, struct arena *arena,
                      struct error *error)
{
    if (!map || doc_is_none(map))
        return true;
    if (!doc_expect(map, DOC_MAP, "flavors", "{h100: {labels: {model: h100}}}", error))
        return false;
    if (map->count > MAX_FLAVORS)
        return fail_at(error, map->origin, "there may be at most 1,024 flavors");

    struct flavor *flavors = arena_zeroed(arena, map->count, sizeof *flavors);
    accounts->flavors = flavors;
    accounts->flavor_count = map->count;
    for (size_t index = 0; index < map->count; index++)
        if (!read_flavor(&flavors[index], &map->items[index], arena, error))
            return false;
    return true;
}

// Quotas.

struct quota_reader {
    const struct accounts *accounts;
    struct arena *arena;
    ARRAY(struct nominal_quota) quotas;
    ARRAY(uint32_t) group_sizes; // in flavors
};

// The first quota of this resource from an index on; or NULL.
static struct nominal_quota *find_quota(const struct quota_reader *reader, size_t from,
                                        struct tres tres)
{
    for (size_t index = from; index < reader->quotas.count; index++)
        if (tres_equal(reader->quotas.items[index].tres, tres))
            return &reader->quotas.items[index];
    return NULL;
}

static bool read_amount(const struct quota_reader *reader, const struct doc_item *item,
                        struct limit *amount, struct error *error)
{
    *amount = (struct limit){.scope = LIMIT_GROUP};
    if (strcmp(item->key, TRES_NAMES[TRES_TIME]) != 0 &&
        !limit_key_read(amount, item, reader->arena, error))
        return false;

    enum tres_kind kind = amount->tres.kind;
    if (kind == TRES_CPUS || kind == TRES_MEMORY || kind == TRES_RESOURCE ||
        (kind == TRES_GPUS && !amount->tres.name))
        return true;
    return fail_at(
        error, item->origin,
        "`%.80s` can have no nominal quota; use cpus, memory, gpus or resource:NAME, and "
        "a flavor for each model",
        item->key);
}

static bool add_nominal(struct quota_reader *reader, const char *flavor, const struct doc *map,
                        struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "nominal", "{gpus: 16}", error))
        return false;
    if (reader->quotas.count + map->count > MAX_QUOTAS)
        return fail_at(error, map->origin, "an account may have at most 4,096 nominal quotas");

    for (size_t index = 0; index < map->count; index++) {
        struct limit read;
        if (!read_amount(reader, &map->items[index], &read, error))
            return false;

        struct nominal_quota quota = {.flavor = flavor,
                                      .tres = read.tres,
                                      .amount = read.amount,
                                      .max_borrowed = UNLIMITED,
                                      .max_lent = UNLIMITED};
        array_push(&reader->quotas, quota);
    }
    return true;
}

// Reads `max_borrowed` or `max_lent` into the quotas from `first` on.
static bool read_bounds(const struct quota_reader *reader, size_t first, const struct doc *keys,
                        const char *key, struct error *error)
{
    const struct doc *map = doc_get(keys, key);
    if (!map || doc_is_none(map))
        return true;
    if (!doc_expect(map, DOC_MAP, key, "{gpus: 4}", error))
        return false;

    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        struct limit read;
        if (!read_amount(reader, item, &read, error))
            return false;

        struct nominal_quota *quota = find_quota(reader, first, read.tres);
        if (!quota)
            return fail_at(error, item->origin,
                           "`%s` has %.80s, which the `nominal` beside it lacks; add it there, or "
                           "if the account has `flavors`, put this under one of those",
                           key, item->key);
        if (strcmp(key, "max_lent") == 0)
            quota->max_lent = read.amount;
        else
            quota->max_borrowed = read.amount;
    }
    return true;
}

// Puts the flavor whose quotas begin at `first` in the group of the same resources, or in a new
// one.
static bool join_group(struct quota_reader *reader, size_t first, struct origin origin,
                       struct error *error)
{
    struct nominal_quota *quotas = reader->quotas.items;
    const struct nominal_quota *peer = NULL;
    size_t shared = 0;
    for (size_t index = 0; index < first; index++) {
        if (!peer && find_quota(reader, first, quotas[index].tres))
            peer = &quotas[index];
    }

    size_t peer_count = 0;
    for (size_t index = 0; peer && index < first; index++) {
        if (quotas[index].flavor != peer->flavor)
            continue;
        peer_count++;
        shared += find_quota(reader, first, quotas[index].tres) != NULL;
    }
    if (peer && (shared != peer_count || shared != reader->quotas.count - first))
        return fail_at(error, origin,
                       "the flavors %.80s and %.80s have only some resources in common; give both "
                       "the same, or different ones",
                       peer->flavor, quotas[first].flavor);

    uint32_t group = peer ? peer->group : (uint32_t)reader->group_sizes.count;
    if (!peer)
        array_push(&reader->group_sizes, 0);
    reader->group_sizes.items[group]++;
    for (size_t index = first; index < reader->quotas.count; index++)
        quotas[index].group = group;
    return true;
}

// `keys` is the account's own map, or that of one of its flavors.
static bool add_quotas(struct quota_reader *reader, const char *flavor, const struct doc *keys,
                       struct error *error)
{
    size_t first = reader->quotas.count;
    const struct doc *nominal = doc_get(keys, "nominal");
    if (nominal && !doc_is_none(nominal) && !add_nominal(reader, flavor, nominal, error))
        return false;
    if (!read_bounds(reader, first, keys, "max_borrowed", error) ||
        !read_bounds(reader, first, keys, "max_lent", error))
        return false;
    return first == reader->quotas.count || join_group(reader, first, nominal->origin, error);
}

static bool add_flavor(struct quota_reader *reader, const struct doc_item *entry,
                       struct error *error)
{
    static const char *const KEYS[] = {"nominal", "max_borrowed", "max_lent"};

    if (doc_is_none(entry->value))
        return true;
    if (!doc_expect(entry->value, DOC_MAP, entry->key, "{nominal: {gpus: 16}}", error) ||
        !doc_check_keys(entry->value, NAMES(KEYS), "key of an account's flavor", error))
        return false;

    const struct accounts *accounts = reader->accounts;
    if (!accounts_flavor(accounts, entry->key) && strcmp(entry->key, DEFAULT_FLAVOR) != 0)
        return fail_at(error, entry->origin, "there is no flavor '%.80s' under policy.flavors%s",
                       entry->key,
                       key_name_hint(NAMES_OF(accounts->flavors, accounts->flavor_count),
                                     entry->key, reader->arena));
    return add_quotas(reader, entry->key, entry->value, error);
}

// Those that `flavor_order` names come first.
static bool add_flavors(struct quota_reader *reader, const struct doc *map, struct error *error)
{
    const struct doc *flavors = doc_get(map, "flavors");
    if (!flavors || doc_is_none(flavors))
        return true;
    if (!doc_expect(flavors, DOC_MAP, "flavors", "{h100: {nominal: {gpus: 16}}}", error))
        return false;
    if (reader->quotas.count > 0)
        return fail_at(error, doc_get(map, "nominal")->origin,
                       "the account has flavors, so put `nominal` under one of them, as in "
                       "flavors.%.80s.nominal",
                       flavors->count > 0 ? flavors->items[0].key : "NAME");

    const char *order = NULL;
    if (!key_read_names(map, "flavor_order", reader->arena, &order, error))
        return false;

    bool *is_added = arena_zeroed(reader->arena, flavors->count, sizeof *is_added);
    for (const char *name = key_next_name(&order, reader->arena); name;
         name = key_next_name(&order, reader->arena)) {
        uint32_t index = names_choose(key_names(flavors), name, "flavor of the account", error);
        if (index == NO_INDEX)
            return failed_at(error, doc_get(map, "flavor_order")->origin);
        if (!is_added[index] && !add_flavor(reader, &flavors->items[index], error))
            return false;
        is_added[index] = true;
    }

    for (size_t index = 0; index < flavors->count; index++)
        if (!is_added[index] && !add_flavor(reader, &flavors->items[index], error))
            return false;
    return true;
}

static bool check_ways(const struct quota_reader *reader, struct origin origin, struct error *error)
{
    size_t ways = 1;
    for (size_t group = 0; group < reader->group_sizes.count && ways <= MAX_WAYS; group++)
        ways *= reader->group_sizes.items[group];
    return ways <= MAX_WAYS ||
           fail_at(error, origin,
                   "a job could take the account's flavors in more than %d ways; leave out those "
                   "that are not used",
                   MAX_WAYS);
}

static bool read_quotas(struct cohort_terms *terms, const struct doc *map,
                        struct quota_reader reader, struct error *error)
{
    bool ok = add_quotas(&reader, DEFAULT_FLAVOR, map, error) && add_flavors(&reader, map, error) &&
              check_ways(&reader, map->origin, error);
    if (ok && reader.quotas.count > 0) {
        terms->quota_count = reader.quotas.count;
        terms->quotas = arena_copy(reader.arena, reader.quotas.items,
                                   terms->quota_count * sizeof *terms->quotas);
    }

    array_free(&reader.quotas);
    array_free(&reader.group_sizes);
    return ok;
}

// Rules.

// A key with two words, of which the first is the default.
static bool read_switch(const struct doc *map, const char *key, const char *off, const char *on,
                        bool *is_on, struct error *error)
{
    const struct doc *value = doc_get(map, key);
    if (!value)
        return true;

    const char *const words[] = {off, on};
    uint32_t word = doc_choose(value, NAMES(words), key, error);
    *is_on = word == 1;
    return word != NO_INDEX;
}

// Of the two widest rights, each key has one.
static bool read_right(const struct doc *map, const char *key, enum eviction_right widest,
                       enum eviction_right *right, struct error *error)
{
    const struct doc *value = doc_get(map, key);
    if (!value)
        return true;

    const char *const words[] = {"never", "lower", widest == EVICTS_ANY ? "any" : "lower-or-newer"};
    const enum eviction_right rights[] = {EVICTS_NONE, EVICTS_LOWER, widest};
    uint32_t word = doc_choose(value, NAMES(words), key, error);
    if (word == NO_INDEX)
        return false;
    *right = rights[word];
    return true;
}

static bool read_rules(struct cohort_terms *terms, const struct doc *map, struct error *error)
{
    terms->max_victim_priority = INT64_MAX;
    return read_switch(map, "unlisted", "allow", "refuse", &terms->refuses_unlisted, error) &&
           read_switch(map, "queueing", "best-effort", "strict", &terms->is_strict, error) &&
           read_switch(map, "when_can_borrow", "borrow", "try-next", &terms->avoids_borrowing,
                       error) &&
           read_switch(map, "when_can_evict", "try-next", "evict", &terms->evicts_at_once, error) &&
           read_right(map, "evict_own", EVICTS_LOWER_OR_NEWER, &terms->over_own, error) &&
           read_right(map, "evict_borrowers", EVICTS_ANY, &terms->over_borrowers, error) &&
           read_switch(map, "evict_to_borrow", "never", "lower", &terms->evicts_to_borrow, error) &&
           key_read_signed(map, "evict_to_borrow_up_to", &terms->max_victim_priority, error);
}

static bool check_no_rules(const struct association *account, const struct doc *map,
                           struct error *error)
{
    static const char *const KEYS[] = {COHORT_RULE_KEYS};

    // The quotas have been lifted on purpose.
    if (doc_get(map, "nominal") || doc_get(map, "flavors"))
        return true;

    for (size_t index = 0; index < LENGTH(KEYS); index++) {
        const struct doc *value = doc_get(map, KEYS[index]);
        if (value)
            return fail_at(error, value->origin,
                           "`%s` needs a nominal quota, and %.80s has none; give it one, as in "
                           "nominal: {gpus: 8}",
                           KEYS[index], account->account);
    }
    return true;
}

bool cohort_keys_read(struct association *account, const struct doc *map,
                      const struct accounts *accounts, struct arena *arena, struct error *error)
{
    struct cohort_terms *terms = &account->cohort;
    struct quota_reader reader = {.accounts = accounts, .arena = arena};
    if (!key_read_names(map, "local_queues", arena, &terms->local_queues, error) ||
        !read_quotas(terms, map, reader, error))
        return false;

    if (terms->quota_count == 0)
        return check_no_rules(account, map, error);
    if (account->parent == NO_INDEX)
        return fail_at(error, map->origin,
                       "the account `root` can have no nominal quota; give it to one beneath");
    return read_rules(terms, map, error);
}
