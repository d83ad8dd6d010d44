#include "workloads/requests/bundles.h"

#include <string.h>

#include "base/io/doc_read.h"
#include "workloads/requests/partitions.h"

const char *const STRATEGY_NAMES[5] = {"", "PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"};

static bool read_amount(const struct doc_item *item, int64_t *amount, struct error *error)
{
    const char *text = item->value->kind == DOC_TEXT ? item->value->text : "";
    bool is_memory = strcmp(item->key, "memory") == 0;
    double bytes;
    if (is_memory && number_parse(text, &bytes, error) && bytes >= 0 &&
        bytes <= (double)MEMORY_MAX) {
        *amount = (int64_t)bytes;
        return true;
    }
    struct value_type type = {item->key, "1",
                              .quantity = is_memory                       ? QUANTITY_MEMORY
                                          : strcmp(item->key, "GPU") == 0 ? QUANTITY_GPUS
                                                                          : QUANTITY_AMOUNT};
    union value value = {0};
    bool read = value_read(&type, item->value, &value, error);
    *amount = value.number;
    return read;
}

// Its custom resources are put in `customs`, which may be NULL.
static bool read_bundle(const struct doc *map, struct request *request, struct resource *customs,
                        struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "a bundle", "{CPU: 1, GPU: 0.5}", error))
        return false;
    for (const struct doc_item *item = map->items; item < map->items + map->count; item++) {
        int64_t custom;
        int64_t *amount = strcmp(item->key, "CPU") == 0      ? &request->cpus
                          : strcmp(item->key, "GPU") == 0    ? &request->gpus
                          : strcmp(item->key, "memory") == 0 ? &request->memory
                                                             : &custom;
        if (amount == &custom &&
            (strcasecmp(item->key, "cpu") == 0 || strcasecmp(item->key, "gpu") == 0))
            return fail_at(error, item->origin, "in a bundle, Ray writes CPU and GPU in capitals");
        if (!read_amount(item, amount, error))
            return false;
        if (amount == &custom && customs)
            *customs++ = (struct resource){item->key, custom};
    }
    return true;
}

bool bundles_check(const struct doc *list, struct error *error)
{
    if (!doc_expect(list, DOC_LIST, "bundles", FIELDS[FIELD_BUNDLES].example, error))
        return false;
    if (list->count == 0 || list->count > BUNDLES_MAX)
        return fail_at(error, list->origin, "a placement group has from 1 to 10,000 bundles");
    for (size_t index = 0; index < list->count; index++)
        if (!read_bundle(list->items[index].value, &(struct request){0}, NULL, error))
            return false;
    return true;
}

static int64_t customs_of(const struct request *request)
{
    int64_t sum = 0;
    for (const struct resource *each = request->resources; each && each->name; each++)
        sum += each->amount;
    return sum;
}

static bool is_larger(const struct request *a, const struct request *b)
{
    const int64_t sizes[][2] = {{a->gpus, b->gpus},
                                {customs_of(a), customs_of(b)},
                                {a->memory, b->memory},
                                {a->cpus, b->cpus}};
    for (size_t index = 0; index < LENGTH(sizes); index++)
        if (sizes[index][0] != sizes[index][1])
            return sizes[index][0] > sizes[index][1];
    return false;
}

// Into the group of its like, or as a new group, the largest first.
static void add_bundle(struct request_builder *builder, struct link bundle)
{
    const struct request *own = &bundle.request;
    size_t place = 0;
    for (; place < builder->chain.count && !is_larger(own, &builder->chain.items[place].request);
         place++) {
        struct request *group = &builder->chain.items[place].request;
        if (!is_larger(group, own) && group->resources == own->resources &&
            builder->chain.items[place].ext.filter.pools == bundle.ext.filter.pools) {
            group->tasks++;
            return;
        }
    }
    array_push(&builder->chain, bundle);
    memmove(&builder->chain.items[place + 1], &builder->chain.items[place],
            (builder->chain.count - 1 - place) * sizeof bundle);
    builder->chain.items[place] = bundle;
}

static void add_up(struct request_builder *builder)
{
    struct link *first = builder->chain.items;
    for (size_t index = 0; index < builder->chain.count; index++) {
        struct request *group = &first[index].request;
        struct request_totals total = request_total(group);
        if (!(total.cpus + total.gpus + total.memory > 0) && !group->resources)
            first->ext.refusal = "Ray takes no bundle that asks for nothing";
        first->ext.total.cpus += total.cpus;
        first->ext.total.gpus += total.gpus;
        first->ext.total.memory += total.memory;
    }
    if (builder->chain.count == 1) {
        first->request.nodes = first->ext.strategy == STRATEGY_STRICT_PACK;
        first->request.max_per_node = first->ext.strategy == STRATEGY_STRICT_SPREAD;
    }
}

// Bundles are placed one by one. So that none takes a node which another needs, each keeps out of
// the pools that the others were made for.
static const uint8_t *pools_of_bundle(struct request_builder *builder, const uint8_t *open,
                                      size_t count, size_t index)
{
    size_t pools = builder->submit_context.cluster->pools.count;
    uint8_t *allowed = arena_zeroed(&builder->scratch, pools, 1);
    for (size_t pool = 0; pool < pools; pool++)
        allowed[pool] = !open || open[pool];
    for (size_t other = 0; other < count; other++)
        allowed[builder->bundle_pools[other]] = false;
    allowed[builder->bundle_pools[index]] = true;
    return request_builder_keep_pools(builder, allowed);
}

bool chain_of_bundles(struct request_builder *builder, const struct job_spec *spec,
                      struct error *error)
{
    struct link base = array_pop(&builder->chain);
    const char *strategy = job_spec_text(spec, FIELD_STRATEGY);
    uint32_t row = strategy ? names_choose(NAMES_OF(STRATEGY_NAMES + 1, LENGTH(STRATEGY_NAMES) - 1),
                                           strategy, "strategy", error)
                            : 0;
    const struct doc *list = NULL;
    if (row == NO_INDEX)
        return failed_at(error, spec->origin);
    if (!doc_read(spec->values[FIELD_BUNDLES].text, spec->origin, &builder->scratch, &list,
                  error) ||
        !bundles_check(list, error))
        return false;
    base.ext.strategy = row + 1;
    base.source.bundles = intern_text(builder->parts, spec->values[FIELD_BUNDLES].text);
    for (size_t index = 0; index < list->count; index++) {
        const struct doc *map = list->items[index].value;
        struct link bundle = {
            {.tasks = 1, .gpu_model = base.request.gpu_model, .labels = base.request.labels},
            base.ext,
            base.source};
        struct resource *customs = arena_zeroed(&builder->scratch, map->count + 1, sizeof *customs);
        read_bundle(map, &bundle.request, customs, error);
        bundle.request.resources = request_builder_keep_resources(builder, customs);
        if (builder->bundle_pools)
            bundle.ext.filter.pools =
                pools_of_bundle(builder, base.ext.filter.pools, list->count, index);
        add_bundle(builder, bundle);
    }
    add_up(builder);
    return true;
}
