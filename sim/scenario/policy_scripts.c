#include "sim/scenario/policy_scripts.h"

#include <string.h>

#include "base/util/strings.h"
#include "base/util/utf8.h"
#include "sim/scenario/doc_edit.h"
#include "sim/script/script.h"

enum { MAX_SCRIPT_SIZE = 1 << 20 };

static bool takes_script(const char *key)
{
    return strcmp(key, "policy.order") == 0 || strcmp(key, "policy.placement") == 0;
}

// Inlining.

// The code keeps the origin of its file, for messages. The name is a part of the result.
static bool inline_file(const struct doc **value, const struct doc *file, struct file_cache *files,
                        struct arena *arena, struct error *error)
{
    if (!doc_expect(file, DOC_TEXT, "script", "mine.lua", error))
        return false;

    const char *path = doc_path(file, arena);
    const struct text *text = file_cache_text(files, path, &file->origin, error);
    if (!text)
        return false;
    if (text->size > MAX_SCRIPT_SIZE)
        return fail_at(error, file->origin, "%s is too large; a script may have 1 MiB", path);

    char *name = arena_text(arena, basename(path));
    utf8_repair(name);
    const char *code = arena_copy(arena, text->bytes, text->size);
    struct doc_item items[] = {
        {"name", file->origin, doc_text(arena, name, file->origin)},
        {"code", file->origin, doc_text(arena, code, (struct origin){.source = path})},
    };
    *value = doc_of_items(arena, DOC_MAP, items, LENGTH(items), file->origin);
    return true;
}

static bool inline_rule(const struct doc **value, struct file_cache *files, struct arena *arena,
                        struct error *error)
{
    static const char *const KEYS[] = {"script", "code", "name"};
    const struct doc *map = *value;
    if (map->kind != DOC_MAP)
        return true;
    if (!doc_check_keys(map, NAMES(KEYS), "key of a script", error))
        return false;

    // With --set, a file can take the place of the code that a result has saved.
    const struct doc *file = doc_get(map, "script");
    return !file || inline_file(value, file, files, arena, error);
}

// `*key` is dotted. It is changed if it ends in `.script`.
static bool inline_at_key(const char **key, const struct doc **value, struct file_cache *files,
                          struct arena *arena, struct error *error)
{
    if (takes_script(*key))
        return inline_rule(value, files, arena, error);

    if (strcmp(*key, "policy.order.script") == 0 || strcmp(*key, "policy.placement.script") == 0) {
        *key = arena_copy(arena, *key, strlen(*key) - strlen(".script"));
        return inline_file(value, *value, files, arena, error);
    }

    if (strcmp(*key, "policy") != 0)
        return true;
    for (enum policy_part part = 0; part < POLICY_PARTS; part++) {
        const struct doc *rule = doc_get(*value, POLICY_PART_NAMES[part]);
        if (!policy_script_is_given(part, rule))
            continue;
        if (!inline_rule(&rule, files, arena, error))
            return false;
        *value = doc_with(arena, *value, POLICY_PART_NAMES[part], rule);
    }
    return true;
}

// The keys of the map are dotted, as a scenario's own and those of an option are.
static bool inline_in_map(const struct doc **map, struct file_cache *files, struct arena *arena,
                          struct error *error)
{
    size_t count = doc_count(*map, DOC_MAP);
    struct doc_item *items = count > 0 ? doc_edit_items(map, arena) : NULL;
    for (size_t index = 0; index < count; index++) {
        if (!inline_at_key(&items[index].key, &items[index].value, files, arena, error))
            return false;
    }
    return true;
}

bool policy_scripts_inline(const struct doc **root, struct file_cache *files, struct arena *arena,
                           struct error *error)
{
    const struct doc *options = doc_get(*root, "options");
    size_t count = doc_count(options, DOC_MAP);
    struct doc_item *items = count > 0 ? doc_edit_items(&options, arena) : NULL;
    for (size_t index = 0; index < count; index++) {
        if (!inline_in_map(&items[index].value, files, arena, error))
            return false;
    }

    if (count > 0)
        *root = doc_with(arena, *root, "options", options);
    return inline_in_map(root, files, arena, error);
}

// Reading.

static bool may_be_script(enum policy_part part)
{
    return part == POLICY_ORDER || part == POLICY_PLACEMENT;
}

bool policy_script_is_given(enum policy_part part, const struct doc *value)
{
    return may_be_script(part) && value && value->kind == DOC_MAP;
}

void policy_script_suggest(enum policy_part part, const struct doc *name, struct error *error)
{
    if (may_be_script(part) && name->kind == DOC_TEXT && strstr(name->text, ".lua"))
        error_append(error, "; for a script, write {script: %.200s}", name->text);
}

// Lines are counted within the script, so code that stands in a scenario is named after its place.
static const char *source_of(const struct doc *code, const char *name, struct arena *arena)
{
    struct origin origin = code->origin;
    if (origin.line > 0)
        return arena_format(arena, "%s:%zu: %s", origin.source, origin.line, name);
    if (!origin.source || starts_with(origin.source, "--"))
        return name;
    return origin.source;
}

bool policy_script_read(struct policy *policy, enum policy_part part, const struct doc *value,
                        struct arena *arena, struct warnings *warnings, struct error *error)
{
    const struct doc *code = doc_get(value, "code");
    const struct doc *name = doc_get(value, "name");
    if (!code || code->kind != DOC_TEXT)
        return fail_at(error, value->origin,
                       "%s: give a rule's name, or a Lua script, as in {script: mine.lua}",
                       POLICY_PART_NAMES[part]);
    if (strlen(code->text) > MAX_SCRIPT_SIZE)
        return fail_at(error, code->origin, "the code is too long; a script may have 1 MiB");
    if (name && !doc_expect(name, DOC_TEXT, "name", "mine.lua", error))
        return false;

    struct script script = {.part = part, .name = name ? name->text : "script", .text = code->text};
    script.source = source_of(code, script.name, arena);
    const struct own_rule *rule = script_make_rule(&script, arena, warnings, error);
    if (part == POLICY_ORDER)
        policy->own.order = rule;
    else
        policy->own.placement = rule;
    return rule != NULL;
}
