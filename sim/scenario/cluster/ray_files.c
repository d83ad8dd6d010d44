#include "sim/scenario/cluster/ray_files.h"

#include <string.h>

#include "base/util/decimal.h"
#include "base/util/format.h"
#include "workloads/model/value.h"

// It finds the key in YAML's block style, in its flow style, and in JSON.
static bool line_has_key(const char *line, const char *key)
{
    const char *end = line + strcspn(line, "#\n");
    size_t length = strlen(key);
    const char *match = memmem(line, (size_t)(end - line), key, length);
    while (match) {
        const char *after = match + length;
        bool starts_word = match == line || strchr(" \"'{,", match[-1]);
        bool has_colon = after[strspn(after, "\"' ")] == ':';
        if (starts_word && has_colon)
            return true;
        match = memmem(after, (size_t)(end - after), key, length);
    }
    return false;
}

bool ray_text_has_key(const struct text *text, const char *key)
{
    // Every input file is asked this, and a JSON trace can be a single line of any length. So the
    // lines are only searched if the word is there at all.
    size_t size = (size_t)min_i64((int64_t)text->size, MAX_BYTES_RECOGNISED);
    if (!memmem(text->bytes, size, key, strlen(key)))
        return false;

    for (const char *line = text->bytes; line < text->bytes + size; line = strchr(line, '\n') + 1)
        if (line_has_key(line, key))
            return true;
    return false;
}

size_t ray_count_items(const struct doc *doc, enum doc_kind kind)
{
    if (!doc || doc->kind != kind)
        return 0;
    return doc->count;
}

const struct doc *ray_doc_at(const struct doc *doc, const char *path)
{
    while (doc && *path) {
        int length = (int)strcspn(path, ".");
        struct phrase key = phrase_of("%.*s", length, path);
        if (strcmp(key.text, "0") == 0 && ray_count_items(doc, DOC_LIST) > 0)
            doc = doc->items[0].value;
        else
            doc = doc_get(doc, key.text);

        path += length;
        if (*path == '.')
            path++;
    }
    return doc;
}

const char *ray_text_at(const struct doc *doc, const char *path)
{
    const struct doc *found = ray_doc_at(doc, path);
    if (!found || found->kind != DOC_TEXT)
        return "";
    return found->text;
}

// Returns the factor of a suffix such as k, M or Gi; 1 for an empty one; and 0 for any other text.
static int64_t suffix_factor(const char *suffix)
{
    static const char PREFIXES[] = "kMGTP";
    if (suffix[0] == '\0')
        return 1;

    // Kubernetes writes a thousand as k, but 1,024 as Ki.
    int letter = suffix[0] == 'K' ? 'k' : suffix[0];
    const char *prefix = strchr(PREFIXES, letter);
    bool is_binary = strcmp(suffix + 1, "i") == 0;
    bool is_decimal = suffix[1] == '\0';
    if (!prefix || !(is_binary || is_decimal))
        return 0;

    int64_t base = is_binary ? 1024 : 1000;
    int64_t factor = base;
    for (ptrdiff_t power = prefix - PREFIXES; power > 0; power--)
        factor *= base;
    return factor;
}

// `unit` is what the quantity 1 comes out as.
static bool parse_quantity(const char *text, int64_t unit, int64_t max, int64_t *value)
{
    if (*text == '+')
        text++;
    struct decimal number = {0};
    bool starts_number = is_digit(*text) || *text == '.';
    if (!starts_number || !decimal_scan(&text, &number))
        return false;

    wide_int scale = unit;
    if (strcmp(text, "m") == 0)
        number.exponent -= 3; // thousandths
    else
        scale *= suffix_factor(text);
    if (scale == 0 || scale > max)
        return false;

    *value = decimal_scale(number, (int64_t)scale, ROUND_NEAREST);
    return *value <= max;
}

static bool read_quantity(const struct doc *doc, int64_t unit, int64_t max, int64_t *value,
                          struct error *error)
{
    if (!doc)
        return true;
    if (doc->kind != DOC_TEXT || !parse_quantity(doc->text, unit, max, value))
        return fail_at(error, doc->origin,
                       "this is no quantity within range; write one like 4, 500m or 16Gi");
    return true;
}

bool ray_read_count(const struct doc *doc, int64_t max, int64_t *count, struct error *error)
{
    return read_quantity(doc, 1, max, count, error);
}

bool ray_read_amount(const struct doc *doc, int64_t *amount, struct error *error)
{
    return read_quantity(doc, WHOLE, AMOUNT_MAX, amount, error);
}

bool ray_read_memory(const struct doc *doc, int64_t *bytes, struct error *error)
{
    return read_quantity(doc, 1, MEMORY_MAX, bytes, error);
}

bool ray_read_gpus(const struct doc *doc, int32_t *gpus, struct error *error)
{
    int64_t count = *gpus;
    if (!ray_read_count(doc, CLUSTER_MAX_GPUS_PER_NODE, &count, error))
        return false;

    *gpus = (int32_t)count;
    return true;
}

bool ray_read_resources(const struct doc *map, struct pool *pool, struct arena *arena,
                        struct error *error)
{
    static const char *const BUILT_IN[] = {"CPU", "GPU", "memory", "object_store_memory"};
    if (!map || map->kind != DOC_MAP)
        return true;

    if (!ray_read_amount(doc_get(map, "CPU"), &pool->cpus, error))
        return false;
    if (!ray_read_gpus(doc_get(map, "GPU"), &pool->gpus, error))
        return false;
    if (!ray_read_memory(doc_get(map, "memory"), &pool->memory, error))
        return false;

    const struct doc *custom = map;
    for (size_t index = 0; index < LENGTH(BUILT_IN); index++)
        custom = doc_with(arena, custom, BUILT_IN[index], NULL);
    return resources_read(custom, arena, &pool->resources, error);
}

struct pool ray_new_pool(const struct cluster_source *source, const char *name)
{
    return (struct pool){
        .name = cluster_source_new_pool_name(source, name),
        .cpus = CPUS_UNKNOWN,
        .memory = MEMORY_UNLIMITED,
    };
}
