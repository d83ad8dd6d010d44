// Matches the nodes, GPU models and resources that another's trace names with those of the cluster.
#include <string.h>

#include "workloads/requests/request_builder.h"
#include "workloads/sbatch/slurm_syntax.h"

int64_t request_builder_count_recorded_nodes(struct request_builder *builder,
                                             const struct job_spec *spec, int64_t *counts)
{
    const char *list = job_spec_text(spec, FIELD_RECORDED_NODES);
    name_array names = {0};
    struct error ignored; // a list that was cut short tells nothing
    int64_t found = 0;
    if (list && hostlist_expand(list, &names, &builder->scratch, &ignored))
        for (size_t index = 0; index < names.count; index++) {
            uint32_t node = request_builder_find_node(builder, names.items[index]);
            if (node == NO_INDEX)
                continue;
            counts[builder->submit_context.cluster->nodes.items[node].pool]++;
            found++;
        }
    array_free(&names);
    return found;
}

// The name among `names`, which are joined by '|', that differs from `wanted` at most in case.
static const char *find_in_list(struct request_builder *builder, const char *names,
                                const char *wanted)
{
    size_t length = strlen(wanted);
    while (names && *names) {
        if (strcspn(names, "|") == length && strncasecmp(names, wanted, length) == 0)
            return arena_copy(&builder->scratch, names, length);
        names += strcspn(names, "|");
        names += *names == '|';
    }
    return NULL;
}

static const char *join_names(struct request_builder *builder, const char *names, const char *name)
{
    if (!name || list_has(names, name))
        return names;
    return names ? arena_format(&builder->scratch, "%s|%s", names, name) : name;
}

const char *request_builder_spell_models(struct request_builder *builder, const char *models)
{
    const struct cluster *cluster = builder->submit_context.cluster;
    const char *spelt = NULL;
    char *rest = arena_text(&builder->scratch, models);
    while (rest) {
        const char *wanted = strsep(&rest, "|");
        for (size_t index = 0; index < cluster->pools.count; index++) {
            const struct pool *pool = &cluster->pools.items[index];
            spelt = join_names(builder, spelt, find_in_list(builder, pool->gpu_model, wanted));
            for (int32_t kind = 0; pool->kinds && kind < pool->kind_count; kind++)
                spelt = join_names(builder, spelt,
                                   find_in_list(builder, pool->kinds[kind].name, wanted));
        }
    }
    return spelt;
}

static bool names_models(const struct cluster *cluster)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].gpu_model)
            return true;
    return false;
}

static bool has_resource(const struct cluster *cluster, const char *name)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (resource_amount(cluster->pools.items[pool].resources, name) > 0)
            return true;
    return cluster->pools.count == 0;
}

const struct resource *request_builder_divide_resources(struct request_builder *builder,
                                                        const struct resource *totals,
                                                        int64_t parts)
{
    size_t count = 0;
    while (totals && totals[count].name)
        count++;
    struct resource *divided = arena_zeroed(&builder->scratch, count + 1, sizeof *divided);
    struct resource *next = divided;
    for (size_t index = 0; index < count; index++)
        if (has_resource(builder->submit_context.cluster, totals[index].name))
            *next++ = (struct resource){totals[index].name, totals[index].amount / parts};
        else
            warn(builder->warnings,
                 "the cluster does not count '%.80s', so the trace's jobs never wait for it",
                 totals[index].name);
    return divided;
}

bool request_builder_match_cluster(struct request_builder *builder, const struct job_spec *spec,
                                   field_set own, struct request *request, struct error *error)
{
    const struct cluster *cluster = builder->submit_context.cluster;
    if (request->resources && own & field_bit(FIELD_RESOURCES))
        request->resources = request_builder_divide_resources(builder, request->resources, 1);
    const char *wanted = request->gpu_model;
    if (!wanted || cluster->pools.count == 0)
        return true;

    request->gpu_model = request_builder_spell_models(builder, wanted);
    if (request->gpu_model)
        return true;
    if (names_models(cluster))
        return fail_at(error, spec->origin,
                       "this job asked for the GPU model '%.80s', which the cluster lacks; add it "
                       "to the cluster, or put `override: {gpu_model: any}` beside `trace`",
                       wanted);
    warn(builder->warnings, "the cluster names no GPU model, so its GPUs count as any that the "
                            "trace's jobs ask for");
    return true;
}
