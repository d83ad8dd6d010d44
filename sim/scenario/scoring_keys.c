#include "sim/scenario/scoring_keys.h"

#include <string.h>

#include "base/util/strings.h"
#include "workloads/model/value.h"

#define RESOURCE_PREFIX "resource:"

// Kubernetes' bounds. It writes the scores of a shape from 0 to 10.
enum { MAX_RESOURCE_WEIGHT = 100, MAX_SHAPE_SCORE = 10 };

// It keeps the sum of a node's scores within 32 bits.
enum { MAX_PLUGIN_WEIGHT = 1000000 };

static bool read_up_to(const struct doc *doc, const char *name, int64_t most, int64_t *number,
                       struct error *error)
{
    struct value_type type = {name, .example = "1", .quantity = QUANTITY_COUNT};
    union value value;
    if (!doc)
        return true;
    if (!value_read(&type, doc, &value, error))
        return false;
    if (value.number > most)
        return fail_at(error, doc->origin, "%.80s: it must be from 0 to %lld", name,
                       (long long)most);

    *number = value.number;
    return true;
}

static bool read_tres(const char *name, struct origin origin, struct tres *tres,
                      struct error *error)
{
    static const struct {
        const char *name;
        enum tres_kind kind;
    } KINDS[] = {{"cpus", TRES_CPUS},
                 {"memory", TRES_MEMORY},
                 {"gpus", TRES_GPUS},
                 {RESOURCE_PREFIX "NAME", TRES_RESOURCE}};

    if (starts_with(name, RESOURCE_PREFIX)) {
        *tres = (struct tres){.kind = TRES_RESOURCE, .name = name + strlen(RESOURCE_PREFIX)};
        return true;
    }

    uint32_t row = names_choose(NAMES(KINDS), name, "resource to score", error);
    if (row == NO_INDEX)
        return failed_at(error, origin);
    *tres = (struct tres){.kind = KINDS[row].kind};
    return true;
}

// CPUs and memory keep their weight of 1 unless the map gives another, so that one `--set` adds
// GPUs.
static bool read_resources(struct scored_resources *resources, const struct doc *keys,
                           const char *key, struct arena *arena, struct error *error)
{
    const struct doc *map = doc_get(keys, key);
    if (!map)
        return true;
    if (!doc_expect(map, DOC_MAP, key, "{cpus: 1, memory: 1, gpus: 5}", error))
        return false;

    const struct doc *one = doc_text(arena, "1", map->origin);
    const struct doc *usual = doc_with(arena, doc_with(arena, NULL, "cpus", one), "memory", one);
    const struct doc *all = doc_merge(arena, usual, map);
    if (all->count > MAX_SCORED_RESOURCES)
        return fail_at(error, map->origin, "at most %d resources can be scored",
                       MAX_SCORED_RESOURCES);

    struct scored_resource *items = arena_zeroed(arena, all->count, sizeof *items);
    *resources = (struct scored_resources){.items = items};
    for (size_t index = 0; index < all->count; index++) {
        const struct doc_item *item = &all->items[index];
        struct scored_resource *next = &items[resources->count];
        if (!read_tres(item->key, item->origin, &next->tres, error) ||
            !read_up_to(item->value, item->key, MAX_RESOURCE_WEIGHT, &next->weight, error))
            return false;
        if (next->weight > 0)
            resources->count++;
    }
    return true;
}

static bool read_point(struct shape_point *point, const struct doc *pair, struct error *error)
{
    if (pair->kind != DOC_LIST || pair->count != 2)
        return fail_at(error, pair->origin,
                       "a point of `shape` is a utilisation and a score, as in [100, 10]");
    if (!read_up_to(pair->items[0].value, "utilisation", MAX_SCORE, &point->utilisation, error) ||
        !read_up_to(pair->items[1].value, "score", MAX_SHAPE_SCORE, &point->score, error))
        return false;

    point->score *= MAX_SCORE / MAX_SHAPE_SCORE;
    return true;
}

static bool read_shape(struct scoring *scoring, const struct doc *list, struct arena *arena,
                       struct error *error)
{
    if (!list)
        return true;
    if (!doc_expect(list, DOC_LIST, "shape", "[[0, 0], [100, 10]]", error))
        return false;

    struct shape_point *points = arena_zeroed(arena, list->count, sizeof *points);
    for (size_t index = 0; index < list->count; index++) {
        const struct doc *pair = list->items[index].value;
        if (!read_point(&points[index], pair, error))
            return false;
        if (index > 0 && points[index].utilisation <= points[index - 1].utilisation)
            return fail_at(error, pair->origin, "list the points of `shape` by rising utilisation");
    }

    scoring->points = points;
    scoring->point_count = list->count;
    return true;
}

static bool read_strategy(struct scoring *scoring, const struct doc *name, struct error *error)
{
    if (!name)
        return true;

    uint32_t strategy = doc_choose(name, NAMES(SCORING_STRATEGY_NAMES), "scoring strategy", error);
    if (strategy == NO_INDEX)
        return false;
    if (strategy == SCORING_BY_SHAPE && scoring->point_count == 0)
        return fail_at(error, name->origin,
                       "RequestedToCapacityRatio needs a `shape`, such as [[0, 0], [100, 10]]");

    scoring->strategy = strategy;
    return true;
}

static bool read_weights(struct scoring *scoring, const struct doc *map, struct error *error)
{
    static const char *const PARTS[SCORE_PARTS] = {[SCORE_FIT] = "fit",
                                                   [SCORE_BALANCED] = "balanced",
                                                   [SCORE_TAINTS] = "taints",
                                                   [SCORE_AFFINITY] = "affinity"};
    if (!map)
        return true;
    if (!doc_expect(map, DOC_MAP, "weights", "{fit: 2, balanced: 0}", error))
        return false;
    if (!doc_check_keys(map, NAMES(PARTS), "score", error))
        return false;

    for (enum score_part part = 0; part < SCORE_PARTS; part++) {
        const struct doc *weight = doc_get(map, PARTS[part]);
        if (!read_up_to(weight, PARTS[part], MAX_PLUGIN_WEIGHT, &scoring->weights[part], error))
            return false;
    }
    return true;
}

bool scoring_keys_read(struct scoring *scoring, const struct doc *map, struct arena *arena,
                       struct error *error)
{
    static const char *const KEYS[] = {"strategy",           "resources", "shape",
                                       "balanced_resources", "weights",   "percentage_of_nodes"};
    if (!map || doc_is_none(map))
        return true;
    if (!doc_expect(map, DOC_MAP, "scoring", "{strategy: MostAllocated}", error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "key of `scoring`", error))
        return false;

    return read_shape(scoring, doc_get(map, "shape"), arena, error) &&
           read_strategy(scoring, doc_get(map, "strategy"), error) &&
           read_resources(&scoring->fit, map, "resources", arena, error) &&
           read_resources(&scoring->balanced, map, "balanced_resources", arena, error) &&
           read_weights(scoring, doc_get(map, "weights"), error) &&
           read_up_to(doc_get(map, "percentage_of_nodes"), "percentage_of_nodes", 100,
                      &scoring->percentage_of_nodes, error);
}
