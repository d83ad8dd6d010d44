#include "sim/scenario/settings.h"

#include <string.h>
#include <unistd.h>

#include "base/io/doc_read.h"
#include "sim/scenario/source.h"

enum { MAX_PARTS = 16 };

struct setting {
    const char *key;
    const struct doc *value;
    struct origin origin;
    struct arena *arena;
};

// A name may hold dots, so the longest key that the map has wins over the first dot.
static size_t part_length(const struct doc *doc, const char *rest)
{
    size_t longest = strcspn(rest, ".");
    for (size_t index = 0; doc && doc->kind == DOC_MAP && index < doc->count; index++) {
        size_t length = strlen(doc->items[index].key);
        if (length > longest && strncmp(rest, doc->items[index].key, length) == 0 &&
            (rest[length] == '.' || !rest[length]))
            longest = length;
    }
    return longest;
}

// The key for which a single value at this place is short, or NULL.
static const char *short_for(const char *key, size_t depth)
{
    if (depth == 1 && strncmp(key, "policy.", strlen("policy.")) == 0)
        return "preset";
    if (depth == 1 && strncmp(key, "cluster.", strlen("cluster.")) == 0)
        return "file";
    return depth <= 2 && strncmp(key, "workload.", strlen("workload.")) == 0 ? "trace" : NULL;
}

static bool put_in_list(const struct setting *setting, const struct doc **list, size_t index,
                        const struct doc *value)
{
    struct doc copy = **list;
    struct doc_item *items = arena_copy(setting->arena, copy.items, copy.count * sizeof *items);
    items[index].value = value;
    if (!value)
        memmove(&items[index], &items[index + 1], (--copy.count - index) * sizeof *items);
    copy.items = items;
    *list = arena_copy(setting->arena, &copy, sizeof copy);
    return true;
}

static bool descend(const struct setting *setting, const struct doc **doc, const char *rest,
                    size_t depth, struct error *error)
{
    int above = (int)(rest - setting->key) - 1;
    if (*doc && (*doc)->kind == DOC_TEXT && *(*doc)->text) {
        const char *key = short_for(setting->key, depth);
        if (!key)
            return fail_at(error, setting->origin,
                           "%.*s is the single value '%.80s' and has no keys; set it as a whole",
                           above, setting->key, (*doc)->text);
        *doc = doc_with(setting->arena, NULL, key, *doc);
    }
    if (depth == 1 && source_is_one_trace(*doc) && strncmp(rest, "trace.", strlen("trace.")) == 0)
        rest += strlen("trace.");
    size_t length = part_length(*doc, rest);
    if (length == 0 || depth == MAX_PARTS)
        return fail_at(error, setting->origin, "the key must be like cluster.a100.nodes");
    const char *part = arena_copy(setting->arena, rest, length);
    bool is_list = *doc && (*doc)->kind == DOC_LIST;
    size_t index = strtoul(part, NULL, 10);
    if (is_list && (part[strspn(part, "0123456789")] || index >= (*doc)->count))
        return fail_at(error, setting->origin,
                       "%.*s is a list of %zu; name an item by its number, counting from 0", above,
                       setting->key, (*doc)->count);

    const struct doc *child = is_list ? (*doc)->items[index].value : doc_get(*doc, part);
    if (!child && !setting->value && depth > 0)
        return fail_at(error, setting->origin, "%.*s has no '%.80s' to remove", above, setting->key,
                       part);
    if (!rest[length])
        child = setting->value;
    else if (!descend(setting, &child, rest + length + 1, depth + 1, error))
        return false;
    if (is_list)
        return put_in_list(setting, doc, index, child);
    *doc = doc_with(setting->arena, *doc && (*doc)->kind == DOC_MAP ? *doc : NULL, part, child);
    return true;
}

bool setting_apply(const struct doc **root, const char *key, const char *yaml, struct origin origin,
                   struct arena *arena, struct error *error)
{
    struct setting setting = {key, NULL, origin, arena};
    if (!yaml[strspn(yaml, " ")])
        return fail_at(error, origin, "the value is missing; to remove a key, write null");
    // A file's name may hold what YAML would take for syntax: "run #2.csv".
    if (strpbrk(yaml, "./") && access(yaml, F_OK) == 0)
        setting.value = doc_text(arena, yaml, origin);
    else if (!doc_read(yaml, origin, arena, &setting.value, error))
        return false;
    return descend(&setting, root, key, 0, error);
}

bool setting_is_under(const char *key, const char *parent)
{
    return strncmp(key, parent, strlen(parent)) == 0 && key[strlen(parent)] == '.';
}
