// The dotted key is followed down the tree one segment at a time, and each map or list on the way
// is copied on the way back up. Maps that do not exist yet are made.
#include "sim/scenario/override.h"

#include <string.h>
#include <unistd.h>

#include "base/io/doc_read.h"
#include "sim/scenario/cluster/cluster_config.h"
#include "sim/scenario/doc_edit.h"
#include "sim/scenario/shorthand.h"

enum { MAX_KEY_SEGMENTS = 16 };

// An override that is being applied.
struct tree_edit {
    const char *key;
    const struct doc *value; // NULL to remove the key
    struct origin origin;
    struct arena *arena;
};

// How far the key has been followed.
struct key_position {
    const char *rest;  // the segments that are left
    int parent_length; // the length of those that were followed, without their last dot
    size_t depth;      // the number of those that were followed
};

bool override_key_is_under(const char *key, const char *parent)
{
    size_t length = strlen(parent);
    return strncmp(key, parent, length) == 0 && key[length] == '.';
}

// Returns the length of the first segment of `rest`. A name may itself hold dots, so the longest
// key of `doc` that matches wins over the first dot.
static size_t segment_length(const struct doc *doc, const char *rest)
{
    size_t longest = strcspn(rest, ".");
    if (!doc || doc->kind != DOC_MAP)
        return longest;

    for (size_t index = 0; index < doc->count; index++) {
        const char *name = doc->items[index].key;
        bool matches = strcmp(rest, name) == 0 || override_key_is_under(rest, name);
        if (matches && strlen(name) > longest)
            longest = strlen(name);
    }
    return longest;
}

// Returns the key that a single value at this depth is short for, or NULL. For example,
// `policy: easy` is short for `policy: {preset: easy}`.
static const char *implied_key(const char *key, size_t depth)
{
    if (depth == 1 && override_key_is_under(key, "policy"))
        return "preset";
    if (depth == 1 && override_key_is_under(key, "cluster"))
        return "file";
    if (depth <= 2 && override_key_is_under(key, "workload"))
        return "trace";
    return NULL;
}

// If `*doc` is a single value, turns it into the map that it is short for, so that keys can be set
// beside it.
static bool expand_single_value(const struct tree_edit *edit, const struct doc **doc,
                                struct key_position position, struct error *error)
{
    const struct doc *value = *doc;
    if (!value || value->kind != DOC_TEXT || value->text[0] == '\0')
        return true;

    const char *key = implied_key(edit->key, position.depth);
    if (!key)
        return fail_at(error, edit->origin,
                       "%.*s is the single value '%.80s' and has no keys; set it as a whole",
                       position.parent_length, edit->key, value->text);

    *doc = doc_with(edit->arena, NULL, key, value);
    return true;
}

static bool edit_tree(const struct tree_edit *edit, const struct doc **doc,
                      struct key_position position, struct error *error);

// Applies the edit to `*child`, which the first `length` characters of the rest of the key name.
static bool edit_child(const struct tree_edit *edit, const struct doc **child,
                       struct key_position position, size_t length, struct error *error)
{
    const char *end = position.rest + length;
    if (*end == '\0') {
        *child = edit->value;
        return true;
    }

    struct key_position next = {
        .rest = end + 1,
        .parent_length = (int)(end - edit->key),
        .depth = position.depth + 1,
    };
    return edit_tree(edit, child, next, error);
}

static const struct doc *list_without(const struct doc *list, size_t index, struct arena *arena)
{
    struct doc_item *items = arena_copy(arena, list->items, list->count * sizeof *items);
    memmove(&items[index], &items[index + 1], (list->count - index - 1) * sizeof *items);

    struct doc *copy = arena_copy(arena, list, sizeof *copy);
    copy->items = items;
    copy->count--;
    return copy;
}

static bool edit_list(const struct tree_edit *edit, const struct doc **list,
                      struct key_position position, const char *segment, struct error *error)
{
    bool is_number = segment[strspn(segment, "0123456789")] == '\0';
    size_t index = strtoul(segment, NULL, 10);
    if (!is_number || index >= (*list)->count)
        return fail_at(error, edit->origin,
                       "%.*s is a list of %zu; name an item by its number, counting from 0",
                       position.parent_length, edit->key, (*list)->count);

    const struct doc *child = (*list)->items[index].value;
    if (!edit_child(edit, &child, position, strlen(segment), error))
        return false;

    if (child) {
        struct doc_item *items = doc_edit_items(list, edit->arena);
        items[index].value = child;
    } else {
        *list = list_without(*list, index, edit->arena);
    }
    return true;
}

// `*doc` may also be NULL or an empty text, either of which counts as an empty map.
static bool edit_map(const struct tree_edit *edit, const struct doc **doc,
                     struct key_position position, const char *segment, struct error *error)
{
    const struct doc *map = NULL;
    if (*doc && (*doc)->kind == DOC_MAP)
        map = *doc;

    // Below the top level, removing a key that is not there is most likely a typing mistake.
    const struct doc *child = doc_get(map, segment);
    if (!child && !edit->value && position.depth > 0)
        return fail_at(error, edit->origin, "%.*s has no '%.80s' to remove", position.parent_length,
                       edit->key, segment);
    if (!edit_child(edit, &child, position, strlen(segment), error))
        return false;

    *doc = doc_with(edit->arena, map, segment, child);
    return true;
}

// The keys of an option are dotted paths themselves, so one that is new there must stay whole.
static size_t option_key_length(const struct doc *option, const char *rest, struct arena *arena)
{
    size_t length = segment_length(option, rest);
    const struct doc *value = doc_get(option, arena_copy(arena, rest, length));
    if (value && value->kind != DOC_TEXT)
        return length;
    return strlen(rest);
}

// Applies the edit below `*doc`, which is where the key has led so far.
static bool edit_tree(const struct tree_edit *edit, const struct doc **doc,
                      struct key_position position, struct error *error)
{
    if (!expand_single_value(edit, doc, position, error))
        return false;

    // A workload that is written as one stream's keys lacks the level of that stream's name.
    bool is_one_stream = position.depth == 1 && shorthand_is_one_stream(*doc);
    if (is_one_stream && override_key_is_under(position.rest, "trace"))
        position.rest += strlen("trace.");

    size_t length = segment_length(*doc, position.rest);
    if (position.depth == 2 && override_key_is_under(edit->key, "options"))
        length = option_key_length(*doc, position.rest, edit->arena);
    if (length == 0 || position.depth == MAX_KEY_SEGMENTS)
        return fail_at(error, edit->origin, "the key must be like cluster.a100.nodes");

    const char *segment = arena_copy(edit->arena, position.rest, length);
    if (*doc && (*doc)->kind == DOC_LIST)
        return edit_list(edit, doc, position, segment, error);
    return edit_map(edit, doc, position, segment, error);
}

// Who replaces a site's cluster asks what other nodes would do, so the site's rules must stay.
static const struct doc *keep_site(const struct doc *before, const struct doc *after,
                                   struct arena *arena)
{
    const struct doc *folder = cluster_config_folder(doc_get(before, "cluster"), arena);
    const struct doc *cluster = doc_get(after, "cluster");
    if (!folder || !cluster || cluster_config_folder(cluster, arena) || doc_get(after, "site"))
        return after;
    return doc_with(arena, after, "site", folder);
}

// A pool's size is its `nodes`, or the `max` of its `autoscale`. Who turns the autoscaler on or off
// keeps that size, unless they give another.
static const struct doc *keep_pool_size(const struct doc *before, const struct doc *after,
                                        struct arena *arena)
{
    const struct doc *nodes = doc_get(after, "nodes");
    const struct doc *autoscale = doc_get(after, "autoscale");
    bool scaled = doc_count(doc_get(before, "autoscale"), DOC_MAP) > 0;
    bool scales = autoscale && autoscale->kind == DOC_MAP;

    if (!scaled && scales && nodes && nodes == doc_get(before, "nodes")) {
        if (!doc_get(autoscale, "max"))
            after = doc_with(arena, after, "autoscale", doc_with(arena, autoscale, "max", nodes));
        return doc_with(arena, after, "nodes", NULL);
    }

    // A pool that was replaced as a whole has nothing to do with the old one.
    bool is_same_pool = doc_get(after, "cpus") == doc_get(before, "cpus");
    if (scaled && !scales && !nodes && is_same_pool)
        return doc_with(arena, after, "nodes", doc_at(before, "autoscale.max"));
    return after;
}

static const struct doc *keep_pool_sizes(const struct doc *before, const struct doc *after,
                                         struct arena *arena)
{
    const struct doc *old_pools = doc_get(before, "cluster");
    const struct doc *pools = doc_get(after, "cluster");
    for (size_t index = 0; pools != old_pools && index < doc_count(pools, DOC_MAP); index++) {
        const struct doc_item *pool = &pools->items[index];
        if (pool->value->kind != DOC_MAP)
            continue;

        const struct doc *kept = keep_pool_size(doc_get(old_pools, pool->key), pool->value, arena);
        if (kept != pool->value)
            return doc_with(arena, after, "cluster", doc_with(arena, pools, pool->key, kept));
    }
    return after;
}

static bool apply_edit(const struct tree_edit *edit, const struct doc **root, struct error *error)
{
    const struct doc *before = *root;
    if (!edit_tree(edit, root, (struct key_position){.rest = edit->key}, error))
        return false;
    *root = keep_site(before, *root, edit->arena);
    *root = keep_pool_sizes(before, *root, edit->arena);
    return true;
}

bool override_apply(const struct doc **root, const char *key, const char *yaml,
                    struct origin origin, struct arena *arena, struct error *error)
{
    bool is_blank = yaml[strspn(yaml, " ")] == '\0';
    if (is_blank)
        return fail_at(error, origin, "the value is missing; to remove a key, write null");

    // The name of a file is taken as it is, because it may hold YAML's syntax: "run #2.csv".
    struct tree_edit edit = {.key = key, .origin = origin, .arena = arena};
    bool names_file = strpbrk(yaml, "./") && access(yaml, F_OK) == 0;
    if (names_file)
        edit.value = doc_text(arena, yaml, origin);
    else if (!doc_read(yaml, origin, arena, &edit.value, error))
        return false;
    return apply_edit(&edit, root, error);
}

bool override_apply_option(const struct doc **root, const struct doc *option, struct arena *arena,
                           struct error *error)
{
    for (size_t index = 0; index < option->count; index++) {
        const struct doc_item *change = &option->items[index];
        struct tree_edit edit = {
            .key = change->key, .value = change->value, .origin = change->origin, .arena = arena};
        if (!apply_edit(&edit, root, error))
            return false;
    }
    return true;
}
