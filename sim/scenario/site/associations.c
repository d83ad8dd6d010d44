#include "sim/scenario/site/associations.h"

#include "base/util/bytes.h"
#include "scheduler/accounts.h"

enum { MAX_ANCESTORS = 100 }; // a cycle of parents is refused later, by the reader of the keys

// The caller frees the bytes.
static byte_array joined_names(const char *account, const char *user, const char *partition)
{
    const char *names[] = {account, user, partition};
    byte_array bytes = {0};
    for (size_t index = 0; index < LENGTH(names); index++) {
        if (names[index])
            bytes_append(&bytes, names[index], strlen(names[index]));
        array_push(&bytes, '\n');
    }
    return bytes;
}

uint32_t associations_find(const struct association_list *list, const char *account,
                           const char *user, const char *partition)
{
    byte_array key = joined_names(account, user, partition);
    uint32_t number = intern_find(&list->names, key.items, key.count);
    array_free(&key);
    return number;
}

uint32_t associations_add(struct association_list *list, const struct site_reader *site,
                          const char *account, const char *user, const char *partition,
                          const struct doc *row)
{
    uint32_t owner = user ? associations_add(list, site, account, NULL, NULL, row) : NO_INDEX;

    byte_array key = joined_names(account, user, partition);
    uint32_t number = intern_add(&list->names, key.items, key.count);
    array_free(&key);
    if (number < list->all.count)
        return number;

    struct site_association added = {
        .account = account,
        .user = user,
        .partition = partition,
        .keys = site_empty_map(site, row),
        .owner = owner,
        .next_user = NO_INDEX,
        .last_user = number,
    };
    array_push(&list->all, added);

    if (user) {
        struct site_association *all = list->all.items;
        all[all[owner].last_user].next_user = number;
        all[owner].last_user = number;
    }
    return number;
}

struct site_association *associations_find_without(const struct association_list *list,
                                                   const char *account, const char *user,
                                                   const char *key)
{
    uint32_t number = associations_find(list, account, NULL, NULL);
    for (; number != NO_INDEX; number = list->all.items[number].next_user) {
        struct site_association *found = &list->all.items[number];
        if (found->user && strcmp(found->user, user) == 0 && !doc_get(found->keys, key))
            return found;
    }
    return NULL;
}

void associations_free(struct association_list *list)
{
    array_free(&list->all);
    intern_free(&list->names);
}

// NULL for the root.
static const struct site_association *parent_of(const struct association_list *list,
                                                const struct site_association *association)
{
    if (association->user)
        return &list->all.items[association->owner];
    if (strcmp(association->account, "root") == 0)
        return NULL;

    const char *name = row_text(association->keys, "parent");
    uint32_t parent = associations_find(list, name ? name : "root", NULL, NULL);
    return parent == NO_INDEX ? NULL : &list->all.items[parent];
}

// Whether the nearest ancestor that has a value under `key`, within its map `scope` if that is not
// NULL, has this very text there.
static bool is_inherited(const struct association_list *list,
                         const struct site_association *association, const char *scope,
                         const struct doc_item *item)
{
    for (int depth = 0; depth < MAX_ANCESTORS; depth++) {
        association = parent_of(list, association);
        if (!association)
            return false;

        const struct doc *map = scope ? doc_get(association->keys, scope) : association->keys;
        const char *text = row_text(map, item->key);
        if (text)
            return strcmp(text, item->value->text) == 0;
    }
    return false;
}

static const struct doc *own_limits(const struct association_list *list,
                                    const struct site_association *association,
                                    const struct doc_item *scope, struct arena *arena)
{
    const struct doc *own = scope->value;
    for (size_t index = 0; index < scope->value->count; index++) {
        const struct doc_item *limit = &scope->value->items[index];
        if (is_inherited(list, association, scope->key, limit))
            own = doc_with(arena, own, limit->key, NULL);
    }
    return own->count > 0 ? own : NULL;
}

static const struct doc *own_keys(const struct association_list *list,
                                  const struct site_association *association, struct arena *arena)
{
    const struct doc *own = association->keys;
    for (size_t index = 0; index < association->keys->count; index++) {
        const struct doc_item *item = &association->keys->items[index];
        uint32_t scope = names_find(NAMES(LIMIT_SCOPE_NAMES), item->key);

        // Limits on a group are never handed down.
        if (scope != NO_INDEX && scope != LIMIT_GROUP && scope != LIMIT_GROUP_MINUTES)
            own = doc_with(arena, own, item->key, own_limits(list, association, item, arena));
        else if (list_has_word("qos,default_qos,priority", item->key) &&
                 is_inherited(list, association, NULL, item))
            own = doc_with(arena, own, item->key, NULL);
    }
    return own;
}

// Returns a user's entry, which may be NULL so far, with one more of the user's associations.
static const struct doc *entry_with(const struct association_list *list,
                                    const struct site_association *association,
                                    const struct doc *entry, const struct site_reader *site)
{
    struct arena *arena = site->arena;
    const struct doc *keys = own_keys(list, association, arena);
    const struct doc *partitions = doc_get(entry, "partitions");
    if (!association->partition)
        return doc_with(arena, keys, "partitions", partitions);

    // To be the default is a matter of the user and the account, whatever the partition.
    if (!entry) {
        site_put(site, &entry, "other_partitions", "false", keys);
        site_put(site, &entry, "default", row_text(keys, "default"), keys);
    }
    keys = doc_with(arena, keys, "default", NULL);
    partitions = doc_with(arena, partitions, association->partition, keys);
    return doc_with(arena, entry, "partitions", partitions);
}

// NULL if the account has no users.
static const struct doc *users_of(const struct association_list *list,
                                  const struct site_association *account,
                                  const struct site_reader *site)
{
    struct intern names = {0};
    item_array users = {0}; // numbered alike
    for (uint32_t number = account->next_user; number != NO_INDEX;) {
        const struct site_association *association = &list->all.items[number];
        uint32_t place = intern_add_text(&names, association->user);
        if (place >= users.count) {
            struct doc_item user = {.key = association->user, .origin = association->keys->origin};
            array_push(&users, user);
        }

        users.items[place].value = entry_with(list, association, users.items[place].value, site);
        number = association->next_user;
    }

    const struct doc *map = NULL;
    if (users.count > 0)
        map = doc_of_items(site->arena, DOC_MAP, users.items, users.count, account->keys->origin);
    intern_free(&names);
    array_free(&users);
    return map;
}

const struct doc *associations_tree(const struct association_list *list,
                                    const struct site_reader *site)
{
    item_array accounts = {0};
    for (size_t number = 0; number < list->all.count; number++) {
        const struct site_association *account = &list->all.items[number];
        if (account->user)
            continue;

        const struct doc *keys = own_keys(list, account, site->arena);
        keys = doc_with(site->arena, keys, "users", users_of(list, account, site));
        struct doc_item item = {.key = account->account, .origin = keys->origin, .value = keys};
        array_push(&accounts, item);
    }

    const struct doc *tree = NULL;
    if (accounts.count > 0)
        tree = doc_of_items(site->arena, DOC_MAP, accounts.items, accounts.count,
                            accounts.items[0].origin);
    array_free(&accounts);
    return tree;
}
