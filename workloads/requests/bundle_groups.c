#include "workloads/requests/bundle_groups.h"

#include <string.h>

#include "base/io/doc_read.h"
#include "base/util/memory.h"
#include "workloads/requests/bundles.h"

static int64_t custom_total(const struct request *task)
{
    int64_t sum = 0;
    for (const struct resource *each = task->resources; each && each->name; each++)
        sum += each->amount;
    return sum;
}

// Compares by GPUs, then custom resources, then memory, then CPUs.
static int compare_sizes(const struct request *a, const struct request *b)
{
    if (a->gpus != b->gpus)
        return compare_i64(a->gpus, b->gpus);
    if (custom_total(a) != custom_total(b))
        return compare_i64(custom_total(a), custom_total(b));
    if (a->memory != b->memory)
        return compare_i64(a->memory, b->memory);
    return compare_i64(a->cpus, b->cpus);
}

// Adds the bundle to the group of its equals, or else as a new group, keeping the largest first.
static void add_bundle(request_part_array *groups, const struct request_part *bundle)
{
    size_t place = 0;
    for (; place < groups->count; place++) {
        struct request_part *group = &groups->items[place];
        int order = compare_sizes(&bundle->request, &group->request);
        if (order > 0)
            break;

        // The lists are interned, so equal ones have equal addresses.
        if (order == 0 && group->request.resources == bundle->request.resources &&
            group->ext.filter.pools == bundle->ext.filter.pools) {
            group->request.tasks++;
            return;
        }
    }

    size_t smaller_count = groups->count - place;
    array_push(groups, *bundle);
    memmove(&groups->items[place + 1], &groups->items[place], smaller_count * sizeof *bundle);
    groups->items[place] = *bundle;
}

// The first group speaks for the whole request, so it gets the totals and any refusal.
static void summarize_in_first(request_part_array *groups)
{
    INVARIANT(groups->count > 0);
    struct request_part *first = &groups->items[0];
    for (size_t index = 0; index < groups->count; index++) {
        const struct request *group = &groups->items[index].request;
        struct request_totals total = request_total(group);
        first->ext.total.cpus += total.cpus;
        first->ext.total.gpus += total.gpus;
        first->ext.total.memory += total.memory;

        bool asks_for_something = total.cpus + total.gpus + total.memory > 0 || group->resources;
        if (!asks_for_something)
            first->ext.refusal = "Ray takes no bundle that asks for nothing";
    }

    // Bundles that are placed one by one must be able to share a node.
    bool is_placed_one_by_one = groups->count > 1 || first->ext.strategy == STRATEGY_SPREAD;
    if (is_placed_one_by_one && first->ext.layout.takes_node)
        first->ext.refusal = "its partition gives each job whole nodes, so its bundles must be "
                             "equal, and not SPREAD";

    // For identical bundles, a strict strategy can be said in plain fields.
    if (groups->count == 1 && first->ext.strategy == STRATEGY_STRICT_PACK)
        first->request.nodes = 1;
    if (groups->count == 1 && first->ext.strategy == STRATEGY_STRICT_SPREAD)
        first->request.max_per_node = 1;
}

// For bundles that were each made for a pool. They are placed one by one, so each keeps out of the
// pools that the others were made for, lest it take a node that one of those needs.
static const uint8_t *pools_of_bundle(struct request_builder *builder, const uint8_t *open,
                                      size_t bundle_count, size_t bundle)
{
    uint8_t *allowed = pool_set_create(builder);
    for (size_t pool = 0; pool < request_builder_pool_count(builder); pool++)
        allowed[pool] = pool_set_has(open, pool);

    for (size_t other = 0; other < bundle_count; other++)
        allowed[builder->bundle_pools[other]] = false;
    allowed[builder->bundle_pools[bundle]] = true;
    return request_builder_intern_pools(builder, allowed);
}

static bool read_strategy(const struct job_spec *spec, struct request_part *base,
                          struct error *error)
{
    const char *name = job_spec_text(spec, FIELD_STRATEGY);
    base->ext.strategy = STRATEGY_PACK;
    if (name) {
        // STRATEGY_NONE is not for users to choose.
        struct names choices =
            NAMES_OF(STRATEGY_NAMES + STRATEGY_PACK, LENGTH(STRATEGY_NAMES) - STRATEGY_PACK);
        uint32_t choice = names_choose(choices, name, "strategy", error);
        if (choice == NO_INDEX)
            return failed_at(error, spec->origin);
        base->ext.strategy = STRATEGY_PACK + choice;
    }

    base->source.strategy = STRATEGY_NAMES[base->ext.strategy];
    return true;
}

bool bundle_groups_make(struct request_builder *builder, const struct job_spec *spec,
                        struct request_part base, request_part_array *groups, struct error *error)
{
    if (!read_strategy(spec, &base, error))
        return false;

    const char *yaml = spec->values[FIELD_BUNDLES].text;
    const struct doc *list = NULL;
    if (!doc_read(yaml, spec->origin, &builder->scratch, &list, error))
        return false;
    if (!bundles_check(list, error))
        return false;
    base.source.bundles = intern_text(builder->parts, yaml);
    request_clear_size(&base.request);

    for (size_t index = 0; index < list->count; index++) {
        const struct doc *map = list->items[index].value;
        struct request_part bundle = base;
        struct resource *customs = arena_zeroed(&builder->scratch, map->count + 1, sizeof *customs);
        if (!bundle_read(map, &bundle.request, customs, error))
            return false;

        bundle.request.resources = request_builder_intern_resources(builder, customs);
        if (builder->bundle_pools)
            bundle.ext.filter.pools =
                pools_of_bundle(builder, base.ext.filter.pools, list->count, index);
        add_bundle(groups, &bundle);
    }

    summarize_in_first(groups);
    return true;
}
