#include "sim/scenario/cluster/ray_files.h"

#include <string.h>

#include "base/util/decimal.h"
#include "base/util/format.h"
#include "workloads/model/value.h"

// In YAML of either style, or in JSON.
static bool line_has_key(const char *line, const char *key)
{
    const char *end = line + strcspn(line, "#\n");
    size_t length = strlen(key);
    for (const char *next = line; (next = memmem(next, (size_t)(end - next), key, length));
         next += length) {
        const char *after = next + length;
        after += strspn(after, "\"' ");
        if (*after == ':' && (next == line || strchr(" \"'{,", next[-1])))
            return true;
    }
    return false;
}

bool ray_has_key(const struct text *text, const char *key)
{
    if (!memmem(text->bytes, (size_t)min_i64((int64_t)text->size, RECOGNISED_WITHIN), key,
                strlen(key)))
        return false;
    for (const char *line = text->bytes; *line && line < text->bytes + RECOGNISED_WITHIN;
         line = strchr(line, '\n') + 1)
        if (line_has_key(line, key))
            return true;
    return false;
}

const struct doc *ray_doc_at(const struct doc *doc, const char *path)
{
    while (doc && *path) {
        int length = (int)strcspn(path, " ");
        struct phrase key = phrase_of("%.*s", length, path);
        if (doc->kind == DOC_LIST && doc->count > 0 && strcmp(key.text, "0") == 0)
            doc = doc->items->value;
        else
            doc = doc_get(doc, key.text);
        path += length + (path[length] == ' ');
    }
    return doc;
}

const char *ray_text_at(const struct doc *doc, const char *path)
{
    doc = ray_doc_at(doc, path);
    return doc && doc->kind == DOC_TEXT ? doc->text : "";
}

bool ray_read_quantity(const struct doc *doc, int64_t unit, int64_t max, int64_t *value,
                       struct error *error)
{
    static const char PREFIXES[] = "kMGTP";
    if (!doc)
        return true;
    const char *text = doc->kind == DOC_TEXT ? doc->text : "";
    struct decimal number = {0};
    text += *text == '+';
    bool is_number = (is_digit(*text) || *text == '.') && decimal_scan(&text, &number);
    const char *prefix = *text ? strchr(PREFIXES, *text == 'K' ? 'k' : *text) : NULL;
    bool is_binary = prefix && text[1] == 'i';
    wide_int scale = unit;
    for (const char *step = PREFIXES; prefix && step <= prefix; step++)
        scale *= is_binary ? 1024 : 1000;
    number.exponent -= *text == 'm' ? 3 : 0;
    text += (prefix || *text == 'm') + is_binary;
    *value = scale > max ? INT64_MAX : decimal_scale(number, (int64_t)scale, ROUND_NEAREST);
    return (is_number && !*text && *value <= max) ||
           fail_at(error, doc->origin,
                   "this is no quantity within range; write one like 4, 500m or 16Gi");
}

bool ray_read_resources(const struct doc *map, struct pool *pool, struct arena *arena,
                        struct error *error)
{
    int64_t gpus = pool->gpus;
    if (!map || map->kind != DOC_MAP)
        return true;
    if (!ray_read_quantity(doc_get(map, "CPU"), WHOLE, AMOUNT_MAX, &pool->cpus, error) ||
        !ray_read_quantity(doc_get(map, "GPU"), 1, CLUSTER_MAX_GPUS_PER_NODE, &gpus, error) ||
        !ray_read_quantity(doc_get(map, "memory"), 1, MEMORY_MAX, &pool->memory, error))
        return false;
    pool->gpus = (int32_t)gpus;
    static const char *const OWN[] = {"CPU", "GPU", "memory", "object_store_memory"};
    for (size_t index = 0; index < LENGTH(OWN); index++)
        map = doc_with(arena, map, OWN[index], NULL);
    return resources_read(map, arena, &pool->resources, error);
}

struct pool ray_blank_pool(const struct cluster_source *source, const char *name)
{
    return (struct pool){cluster_config_pool_name(source, name), .cpus = CPUS_UNKNOWN,
                         .memory = MEMORY_UNLIMITED};
}
