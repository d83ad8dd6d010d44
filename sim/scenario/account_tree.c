// Each account is added after its ancestors, and is followed by its users.
#include "sim/scenario/account_tree.h"

#include "base/util/intern.h"
#include "sim/scenario/cohort_keys.h"
#include "sim/scenario/key_values.h"
#include "sim/scenario/limit_keys.h"
#include "sim/scenario/qos_keys.h"

#define ROOT "root"
#define COMMON_KEYS "shares", "priority", "qos", "default_qos"

enum {
    MAX_DEPTH = 100,
    BEING_ADDED = INT32_MAX, // in place of a number, while an account's ancestors are added
};

static const char *const ACCOUNT_KEYS[] = {"parent", COMMON_KEYS, "reclaim", "users", COHORT_KEYS};
static const char *const USER_KEYS[] = {COMMON_KEYS, "usage", "default", "partitions",
                                        "other_partitions"};
static const char *const PARTITION_KEYS[] = {COMMON_KEYS, "usage"};

struct tree_reader {
    const struct doc *map;
    const struct accounts *accounts;
    bool checks_qos;
    struct arena *arena;

    struct intern names;         // numbered as the items of `map` are
    uint32_t *numbers;           // by item: its association, NO_INDEX or BEING_ADDED
    struct intern default_users; // those who have a default account
    ARRAY(struct association) associations;
};

static bool read_shares(struct association *association, const struct doc *map, struct error *error)
{
    const struct doc *shares = doc_get(map, "shares");
    if (shares && shares->kind == DOC_TEXT && strcmp(shares->text, "parent") == 0) {
        association->shares = SHARES_OF_PARENT;
        return true;
    }

    association->shares = 1;
    return key_read_number(map, "shares", &association->shares, error);
}

static bool read_qos_names(const struct tree_reader *reader, struct association *association,
                           const struct doc *map, struct error *error)
{
    struct arena *arena = reader->arena;
    if (!key_read_names(map, "qos", arena, &association->allowed_qos, error))
        return false;
    if (!key_read_name(map, "default_qos", &association->default_qos, error))
        return false;
    if (!reader->checks_qos)
        return true;

    const struct accounts *accounts = reader->accounts;
    return qos_check_names(accounts, association->allowed_qos, doc_get(map, "qos"), arena, error) &&
           qos_check_names(accounts, association->default_qos, doc_get(map, "default_qos"), arena,
                           error);
}

// Reads all but the names and the parent. Whatever `keys` lacks is refused, and so is left unset.
static bool read_association(const struct tree_reader *reader, struct association *association,
                             const struct doc_item *entry, struct names keys, struct error *error)
{
    enum limit_holder holder = association->user ? HOLDER_USER : HOLDER_ACCOUNT;
    if (!limit_keys_read(&association->limits, entry, holder, keys, reader->arena, error))
        return false;

    if (association->parent != NO_INDEX)
        association->priority = reader->associations.items[association->parent].priority;

    const struct doc *map = entry->value;
    return read_shares(association, map, error) &&
           read_qos_names(reader, association, map, error) &&
           key_read_priority(map, "priority", &association->priority, error) &&
           key_read_number(map, "usage", &association->usage, error) &&
           key_read_flag(map, "default", &association->is_default, error) &&
           key_read_flag(map, "reclaim", &association->reclaims, error);
}

static bool add_partitions(struct tree_reader *reader, const struct association *user,
                           const struct doc *map, struct error *error)
{
    if (!map)
        return true;
    if (!doc_expect(map, DOC_MAP, "partitions", "{gpu: {max: {gpus: 8}}}", error))
        return false;

    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *entry = &map->items[index];
        struct association association = {
            .account = user->account,
            .user = user->user,
            .partition = entry->key,
            .parent = user->parent,
            .is_default = user->is_default,
        };
        if (!read_association(reader, &association, entry, NAMES(PARTITION_KEYS), error))
            return false;
        array_push(&reader->associations, association);
    }
    return true;
}

static bool note_default(struct tree_reader *reader, const struct doc_item *entry,
                         struct error *error)
{
    size_t count_before = intern_count(&reader->default_users);
    if (intern_add_text(&reader->default_users, entry->key) < count_before)
        return fail_at(error, doc_get(entry->value, "default")->origin,
                       "%.80s has another default account; give `default: false` in one of them",
                       entry->key);
    return true;
}

static bool add_user(struct tree_reader *reader, uint32_t account, const struct doc_item *entry,
                     struct error *error)
{
    struct association user = {
        .account = reader->associations.items[account].account,
        .user = entry->key,
        .parent = account,
    };
    if (!read_association(reader, &user, entry, NAMES(USER_KEYS), error))
        return false;
    if (user.is_default && !note_default(reader, entry, error))
        return false;

    bool has_other_partitions = true;
    if (!key_read_flag(entry->value, "other_partitions", &has_other_partitions, error))
        return false;
    if (has_other_partitions)
        array_push(&reader->associations, user);
    return add_partitions(reader, &user, doc_get(entry->value, "partitions"), error);
}

// A list of names is short for a map in which each user has nothing of their own.
static bool expand_users(const struct doc **users, struct arena *arena, struct error *error)
{
    const struct doc *list = *users;
    const struct doc *nothing = doc_of_items(arena, DOC_MAP, NULL, 0, list->origin);
    *users = nothing;
    for (size_t index = 0; index < list->count; index++) {
        const struct doc *name = list->items[index].value;
        if (!doc_expect(name, DOC_TEXT, "a user", "ann", error))
            return false;
        *users = doc_with(arena, *users, name->text, nothing);
    }
    return true;
}

static bool add_users(struct tree_reader *reader, uint32_t account, const struct doc *users,
                      struct error *error)
{
    if (!users)
        return true;
    if (users->kind == DOC_LIST && !expand_users(&users, reader->arena, error))
        return false;
    if (!doc_expect(users, DOC_MAP, "users", "[ann, bob] or {ann: {shares: 2}}", error))
        return false;

    for (size_t index = 0; index < users->count; index++)
        if (!add_user(reader, account, &users->items[index], error))
            return false;
    return true;
}

// The account, from `number` upwards, whose `max` is less than this guarantee; or NULL.
static const struct association *find_lower_max(const struct tree_reader *reader, uint32_t number,
                                                const struct limit *guarantee)
{
    for (; number != NO_INDEX; number = reader->associations.items[number].parent) {
        const struct association *account = &reader->associations.items[number];
        const struct limit *max = limits_find(account->limits, LIMIT_GROUP, guarantee->tres);
        if (max && max->amount < guarantee->amount)
            return account;
    }
    return NULL;
}

static bool check_guarantee(const struct tree_reader *reader, uint32_t number,
                            const struct doc *map, struct error *error)
{
    const struct association *account = &reader->associations.items[number];
    for (size_t index = 0; index < account->limits.count; index++) {
        const struct limit *limit = &account->limits.items[index];
        if (limit->scope != LIMIT_GUARANTEE)
            continue;

        const struct association *lower = find_lower_max(reader, number, limit);
        if (lower)
            return fail_at(error, doc_get(map, "guarantee")->origin,
                           "%.80s is guaranteed more %s than the `max` of %.80s allows; lower the "
                           "one or raise the other",
                           account->account, TRES_NAMES[limit->tres.kind], lower->account);
    }
    return true;
}

static bool add_account(struct tree_reader *reader, uint32_t item, int depth, struct error *error);

// Gives the number of an account's parent, which is added first if need be.
static bool add_parent(struct tree_reader *reader, const struct doc_item *entry, int depth,
                       uint32_t *parent, struct error *error)
{
    const struct doc *written = doc_get(entry->value, "parent");
    if (strcmp(entry->key, ROOT) == 0) {
        *parent = NO_INDEX;
        return !written || fail_at(error, written->origin, "the account `root` has no parent");
    }

    const char *name = ROOT;
    if (!key_read_name(entry->value, "parent", &name, error))
        return false;

    struct origin origin = written ? written->origin : entry->origin;
    uint32_t item = intern_find(&reader->names, name, strlen(name));
    if (item == NO_INDEX) {
        names_choose(NAMES_OF(reader->map->items, reader->map->count), name, "account", error);
        return failed_in(error, origin, "parent");
    }
    if (reader->numbers[item] == BEING_ADDED)
        return fail_at(error, origin,
                       "%.80s is its own ancestor by way of %.80s; give one of them another parent",
                       entry->key, name);
    if (depth == MAX_DEPTH)
        return fail_at(error, origin, "accounts are nested more than %d deep", MAX_DEPTH);

    if (!add_account(reader, item, depth + 1, error))
        return false;
    *parent = reader->numbers[item];
    return true;
}

static bool add_account(struct tree_reader *reader, uint32_t item, int depth, struct error *error)
{
    if (reader->numbers[item] != NO_INDEX)
        return true;
    reader->numbers[item] = BEING_ADDED;

    const struct doc_item *entry = &reader->map->items[item];
    struct association account = {.account = entry->key};
    if (!add_parent(reader, entry, depth, &account.parent, error))
        return false;
    if (!read_association(reader, &account, entry, NAMES(ACCOUNT_KEYS), error))
        return false;
    if (!cohort_keys_read(&account, entry->value, reader->accounts, reader->arena, error))
        return false;

    uint32_t number = (uint32_t)reader->associations.count;
    reader->numbers[item] = number;
    array_push(&reader->associations, account);
    return check_guarantee(reader, number, entry->value, error) &&
           add_users(reader, number, doc_get(entry->value, "users"), error);
}

static bool add_accounts(struct tree_reader *reader, struct error *error)
{
    size_t count = reader->map->count;
    reader->numbers = arena_zeroed(reader->arena, count, sizeof *reader->numbers);
    for (size_t item = 0; item < count; item++) {
        intern_add_text(&reader->names, reader->map->items[item].key);
        reader->numbers[item] = NO_INDEX;
    }

    for (uint32_t item = 0; item < count; item++)
        if (!add_account(reader, item, 0, error))
            return false;
    return true;
}

bool account_tree_read(struct accounts *accounts, const struct doc *map, bool checks_qos,
                       struct arena *arena, struct error *error)
{
    if (!map || doc_is_none(map))
        return true;
    if (!doc_expect(map, DOC_MAP, "accounts", "{vision: {max: {gpus: 16}}}", error))
        return false;
    if (!doc_get(map, ROOT))
        map = doc_with(arena, map, ROOT, doc_of_items(arena, DOC_MAP, NULL, 0, map->origin));

    struct tree_reader reader = {
        .map = map, .accounts = accounts, .checks_qos = checks_qos, .arena = arena};
    bool ok = add_accounts(&reader, error);
    if (ok) {
        size_t count = reader.associations.count;
        accounts->associations =
            arena_copy(arena, reader.associations.items, count * sizeof(struct association));
        accounts->association_count = count;
    }

    intern_free(&reader.names);
    intern_free(&reader.default_users);
    array_free(&reader.associations);
    return ok;
}
