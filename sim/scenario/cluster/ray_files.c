#include "sim/scenario/cluster/ray_files.h"

#include <math.h>
#include <string.h>

#include "base/util/numbers.h"
#include "sim/scenario/cluster/pool_scaling.h"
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

bool ray_read_resources(const struct doc *map, struct pool *pool, struct arena *arena,
                        struct error *error)
{
    static const char *const BUILT_IN[] = {"CPU", "GPU", "memory", "object_store_memory"};
    if (!map || map->kind != DOC_MAP)
        return true;

    if (!kube_read_amount(doc_get(map, "CPU"), &pool->cpus, error))
        return false;
    if (!kube_read_gpus(doc_get(map, "GPU"), &pool->gpus, error))
        return false;
    if (!kube_read_memory(doc_get(map, "memory"), &pool->memory, error))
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

void ray_set_range(const struct cluster_source *source, struct pool *pool, int64_t min, int64_t max,
                   int64_t idle)
{
    source->config->scaling.rule = "ray";
    if (min >= max)
        return;

    pool->autoscale = autoscale_with_min((uint32_t)min_i64(min, CLUSTER_MAX_NODES));
    pool->autoscale.idle = idle;
}

bool ray_read_timeout(const struct doc *map, const char *key, int64_t unit, int64_t *timeout,
                      struct error *error)
{
    const struct doc *value = doc_get(map, key);
    if (!value)
        return true;

    double units;
    if (!number_read(value, key, false, &units, error))
        return false;

    // People write a huge number to keep their nodes.
    double length = units * (double)unit;
    *timeout = length > (double)DURATION_MAX ? NEVER : llround(length);
    return true;
}
