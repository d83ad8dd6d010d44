#include "sim/scenario/reservation_keys.h"

#include "base/util/format.h"
#include "scheduler/node_names.h"
#include "sim/scenario/cluster/pools.h"
#include "sim/scenario/cluster/window_keys.h"
#include "sim/scenario/key_values.h"
#include "sim/scenario/site/tres_names.h"
#include "workloads/model/value.h"
#include "workloads/sbatch/slurm_syntax.h"

typedef ARRAY(struct reservation) reservation_array;
typedef ARRAY(struct node_event) node_event_array;

static bool read_licence_map(const struct doc *map, const struct resource **licences,
                             struct arena *arena, struct error *error)
{
    return doc_expect(map, DOC_MAP, "licences", "{matlab: 4}", error) &&
           resources_read(map, arena, licences, error);
}

bool licence_keys_read(const struct cluster_keys *keys, const struct doc *map, struct error *error)
{
    const struct resource *given = NULL;
    if (map && !read_licence_map(map, &given, keys->arena, error))
        return false;
    if (!given)
        return true;

    const struct resource *old = keys->cluster->licences;
    size_t count = resources_count(given);
    struct resource *all = arena_zeroed(keys->arena, count + resources_count(old) + 1, sizeof *all);
    memcpy(all, given, count * sizeof *all);
    for (; old && old->name; old++) {
        if (resources_include(given, old->name))
            continue;
        all[count] = *old;
        count++;
    }

    keys->cluster->licences = all;
    return true;
}

static bool read_window(const struct cluster_keys *keys, const struct doc *map,
                        struct window *window, struct error *error)
{
    return calendar_resolve_window(keys->calendar, &map, error) &&
           window_keys_read(window, map, error);
}

// Whether a pool of the cluster would have a node of this name, if it were large enough.
static bool is_beyond_a_pool(const struct cluster *cluster, const char *host, struct arena *arena)
{
    const char *dash = strrchr(host, '-');
    if (!dash || !dash[1] || dash[1 + strspn(dash + 1, "0123456789")] != '\0')
        return false;
    return pools_find(cluster, arena_copy(arena, host, (size_t)(dash - host))) != NO_INDEX;
}

static bool is_exported(const struct site_folder *folder, const struct doc *value)
{
    for (size_t index = 0; folder && index < folder->count; index++) {
        const struct site_file *file = &folder->files[index];
        if (file->kind != EXPORT_NONE && strcmp(file->path, value->origin.source) == 0)
            return true;
    }
    return false;
}

// A site may have retired a node, and a sweep may take some away. Any other unknown name is a
// mistake.
static bool check_hosts(const struct cluster_keys *keys, const char *const *hosts,
                        const struct doc *value, struct error *error)
{
    const struct cluster *cluster = keys->cluster;
    if (cluster->nodes.count == 0)
        return true;
    node_names_index(keys->node_names, cluster);

    for (; *hosts; hosts++) {
        if (intern_find(keys->node_names, *hosts, strlen(*hosts)) != NO_INDEX)
            continue;

        bool may_be_gone = keys->changes_a_file || is_exported(keys->folder, value) ||
                           is_beyond_a_pool(cluster, *hosts, keys->arena);
        if (!may_be_gone)
            return fail_at(error, value->origin,
                           "the cluster has no node '%.80s'; its nodes have names like %.80s",
                           *hosts, cluster->nodes.items[0].name);
        warn(keys->warnings, "%s names nodes that the cluster lacks; those are passed over",
             value->origin.source);
    }
    return true;
}

// Gives a list that ends with NULL.
static bool read_hosts(const struct cluster_keys *keys, const struct doc *value, const char *key,
                       const char *const **hosts, struct error *error)
{
    if (!doc_expect(value, DOC_TEXT, key, "\"gpu-[0-1]\"", error))
        return false;

    name_array names = {0};
    bool ok = hostlist_expand(value->text, &names, keys->arena, error);
    array_push(&names, NULL);
    *hosts = (const char *const *)arena_copy(keys->arena, (const void *)names.items,
                                             names.count * sizeof *names.items);
    array_free(&names);

    if (!ok)
        return failed_in(error, value->origin, key);
    return check_hosts(keys, *hosts, value, error);
}

static bool read_reserved_nodes(const struct cluster_keys *keys, struct reservation *reservation,
                                const struct doc *map, struct error *error)
{
    if (!key_read_name(map, "pool", &reservation->pool, error))
        return false;
    if (reservation->pool && pools_find(keys->cluster, reservation->pool) == NO_INDEX)
        return fail_at(error, doc_get(map, "pool")->origin,
                       "the cluster has no pool '%.80s'; `headroom show` lists its pools",
                       reservation->pool);

    const struct doc *nodes = doc_get(map, "nodes");
    if (!nodes)
        return true;
    reservation->has_all_nodes = nodes->kind == DOC_TEXT && strcasecmp(nodes->text, "all") == 0;
    return reservation->has_all_nodes ||
           read_hosts(keys, nodes, "nodes", &reservation->hosts, error);
}

static bool read_reserved_licences(const struct cluster_keys *keys, struct reservation *reservation,
                                   const struct doc *map, struct error *error)
{
    if (!map)
        return true;
    if (!read_licence_map(map, &reservation->licences, keys->arena, error))
        return false;

    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        if (!resources_include(keys->cluster->licences, item->key))
            return fail_at(error, item->origin,
                           "the cluster has no licence '%.80s'; say how many it has, as in "
                           "--set licences.%.80s=4",
                           item->key, item->key);
    }
    return true;
}

// Reads `users` or `accounts`. The word `all` admits anybody, and a '-' keeps a name out.
static bool read_entitled(const struct doc *map, const char *key, const char **names,
                          struct arena *arena, struct error *error)
{
    const char *written = NULL;
    if (!key_read_names(map, key, arena, &written, error))
        return false;
    if (written && strcmp(written, "all") == 0)
        written = ADMITS_ANYBODY;

    *names = written;
    if (!written)
        return true;

    // Of all the signs, the scheduler wants only the first.
    char *list = arena_text(arena, written);
    for (char *bar = strchr(list, '|'); bar; bar = strchr(bar + 1, '|')) {
        if ((bar[1] == '-') != (list[0] == '-'))
            return fail_at(error, doc_get(map, key)->origin,
                           "%s: either list those who may use it, or put a - before each name",
                           key);
        if (bar[1] == '-')
            memmove(bar + 1, bar + 2, strlen(bar + 1));
    }
    *names = list;
    return true;
}

// Whether it came from an export, and the cluster has nothing of what it held.
static bool is_gone(const struct cluster_keys *keys, const struct reservation *reservation,
                    const struct doc *map)
{
    if (!reservation->hosts || reservation->pool || reservation->licences)
        return false;
    if (!is_exported(keys->folder, doc_get(map, "nodes")))
        return false;

    for (const char *const *host = reservation->hosts; *host; host++)
        if (intern_find(keys->node_names, *host, strlen(*host)) != NO_INDEX)
            return false;
    return true;
}

static bool holds_something(const struct doc *map)
{
    return doc_get(map, "nodes") || doc_get(map, "pool") || doc_get(map, "licences");
}

static bool add_reservation(const struct cluster_keys *keys, reservation_array *all,
                            const char *name, const struct doc *map, struct error *error)
{
    static const char *const KEYS[] = {"at",       "for",      "until",    "every",
                                       "nodes",    "pool",     "licences", "users",
                                       "accounts", "magnetic", "flexible"};

    if (!doc_expect(map, DOC_MAP, name, "{at: 2d, for: 4h, nodes: all}", error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "key of a reservation", error))
        return false;
    if (!holds_something(map))
        return fail_at(
            error, map->origin,
            "the reservation %.80s holds nothing; give its `nodes`, `pool` or `licences`", name);

    struct reservation reservation = {.name = name};
    bool ok = calendar_resolve_window(keys->calendar, &map, error) &&
              window_keys_read_recurring(&reservation, map, error) &&
              read_reserved_nodes(keys, &reservation, map, error) &&
              read_reserved_licences(keys, &reservation, doc_get(map, "licences"), error) &&
              read_entitled(map, "users", &reservation.users, keys->arena, error) &&
              read_entitled(map, "accounts", &reservation.accounts, keys->arena, error) &&
              key_read_flag(map, "magnetic", &reservation.is_magnetic, error) &&
              key_read_flag(map, "flexible", &reservation.is_flexible, error);
    if (ok && is_gone(keys, &reservation, map))
        warn(keys->warnings,
             "the reservation %.80s is left out, as the cluster has none of its nodes", name);
    else
        array_push(all, reservation);
    return ok;
}

// One name may stand for a list of reservations, such as one for each weekday.
static bool add_named(const struct cluster_keys *keys, reservation_array *all,
                      const struct doc_item *entry, struct error *error)
{
    const struct doc *value = entry->value;
    if (doc_is_none(value))
        return true;
    if (value->kind != DOC_LIST)
        return add_reservation(keys, all, entry->key, value, error);

    for (size_t index = 0; index < value->count; index++)
        if (!add_reservation(keys, all, entry->key, value->items[index].value, error))
            return false;
    return true;
}

// Readies the exported reservation of this name for the scenario's keys, which are to be laid over
// it. Its `until` gives way to their `for`, and if they only move it, it keeps its length.
static bool adapt_exported(const struct cluster_keys *keys, const struct doc **exported,
                           const struct doc_item *entry, struct error *error)
{
    const struct doc *old = doc_get(*exported, entry->key);
    const struct doc *written = entry->value;
    if (!old || written->kind != DOC_MAP)
        return true;
    if (old->kind == DOC_LIST && !holds_something(written))
        return fail_at(error, entry->origin,
                       "the site's reservation %.80s has %zu times, and can only be replaced as a "
                       "whole, as by {at: 2d, for: 4h, nodes: all}",
                       entry->key, old->count);
    if (!doc_get(old, "until") || (!doc_get(written, "at") && !doc_get(written, "for")))
        return true;

    struct window window;
    if (!read_window(keys, old, &window, error))
        return false;

    struct arena *arena = keys->arena;
    const struct doc *adapted = doc_with(arena, old, "until", NULL);
    if (!doc_get(written, "until")) {
        const char *length = arena_text(arena, exact_seconds(window.to - window.from).text);
        adapted = doc_with(arena, adapted, "for", doc_text(arena, length, old->origin));
    }
    *exported = doc_with(arena, *exported, entry->key, adapted);
    return true;
}

// Keys under a name that the site lacks most likely were meant for one of the site's.
static bool check_is_whole(const struct doc *exported, const struct doc_item *entry,
                           struct error *error)
{
    const struct doc *written = entry->value;
    if (!exported || doc_get(exported, entry->key) || written->kind != DOC_MAP)
        return true;
    if (holds_something(written))
        return true;

    names_choose(key_names(exported), entry->key, "reservation", error);
    error_append(error, " (a new one needs `nodes`, `pool` or `licences`)");
    return failed_at(error, entry->origin);
}

bool reservation_keys_read(const struct cluster_keys *keys, const struct doc *exported,
                           const struct doc *written, struct error *error)
{
    for (size_t index = 0; index < key_count(written); index++) {
        const struct doc_item *entry = &written->items[index];
        if (!check_is_whole(exported, entry, error) ||
            !adapt_exported(keys, &exported, entry, error))
            return false;
    }

    const struct doc *map = doc_merge(keys->arena, exported, written);
    if (!map || doc_is_none(map))
        return true;
    if (!doc_expect(map, DOC_MAP, "reservations", "{course: {at: 2d, for: 4h, pool: gpu}}", error))
        return false;

    struct cluster *cluster = keys->cluster;
    reservation_array all = {0};
    for (size_t index = 0; index < cluster->reservation_count; index++)
        array_push(&all, cluster->reservations[index]);

    bool ok = true;
    for (size_t index = 0; ok && index < map->count; index++)
        ok = add_named(keys, &all, &map->items[index], error);

    if (ok && all.count > 0) {
        cluster->reservations = arena_copy(keys->arena, all.items, all.count * sizeof *all.items);
        cluster->reservation_count = all.count;
    }

    array_free(&all);
    return ok;
}

static bool read_node_state(const struct doc *name, enum node_state *state, struct error *error)
{
    static const char *const STATES[] = {"down", "draining"};

    uint32_t row = name ? doc_choose(name, NAMES(STATES), "state", error) : 0;
    *state = row == 0 ? NODE_DOWN : NODE_DRAINING;
    return row != NO_INDEX;
}

static bool add_node_events(const struct cluster_keys *keys, node_event_array *all,
                            const struct doc *map, struct error *error)
{
    static const char *const KEYS[] = {"node", "at", "for", "until", "state"};

    if (!doc_expect(map, DOC_MAP, "a node event", "{node: gpu-1, at: 1h, for: 2h}", error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "key of a node event", error))
        return false;
    if (!doc_get(map, "node"))
        return fail_at(error, map->origin, "`node` is missing; name one, as in node: gpu-1");

    const char *const *hosts;
    struct window window;
    enum node_state state;
    if (!read_hosts(keys, doc_get(map, "node"), "node", &hosts, error))
        return false;
    if (!read_window(keys, map, &window, error))
        return false;
    if (!read_node_state(doc_get(map, "state"), &state, error))
        return false;
    if (window.to <= 0)
        return true;

    for (; *hosts; hosts++) {
        struct node_event event = {
            .node = *hosts, .state = state, .from = max_i64(window.from, 0), .to = window.to};
        array_push(all, event);
    }
    return true;
}

bool node_event_keys_read(const struct cluster_keys *keys, const struct doc *list,
                          struct error *error)
{
    if (!list || doc_is_none(list))
        return true;
    if (!doc_expect(list, DOC_LIST, "node_events", "[{node: gpu-1, at: 1h, for: 2h}]", error))
        return false;

    struct cluster *cluster = keys->cluster;
    node_event_array all = {0};
    for (size_t index = 0; index < cluster->node_event_count; index++)
        array_push(&all, cluster->node_events[index]);

    bool ok = true;
    for (size_t index = 0; ok && index < list->count; index++)
        ok = add_node_events(keys, &all, list->items[index].value, error);
    if (ok && all.count > 0) {
        cluster->node_events = arena_copy(keys->arena, all.items, all.count * sizeof *all.items);
        cluster->node_event_count = all.count;
    }

    array_free(&all);
    return ok;
}
