// Matches the nodes, GPU models and resources that another's trace names with those of the cluster.
#include <string.h>

#include "workloads/requests/request_builder.h"
#include "workloads/sbatch/slurm_syntax.h"

int64_t maker_count_recorded_nodes(struct maker *maker, const struct draft *draft, int64_t *counts)
{
    const char *list = draft_text(draft, FIELD_RECORDED_NODES);
    name_array names = {0};
    struct error ignored; // a list that was cut short tells nothing
    int64_t found = 0;
    if (list && hostlist_expand(list, &names, &maker->scratch, &ignored))
        for (size_t index = 0; index < names.count; index++) {
            uint32_t node = maker_find_node(maker, names.items[index]);
            if (node == NO_INDEX)
                continue;
            counts[maker->venue.cluster->nodes.items[node].pool]++;
            found++;
        }
    array_free(&names);
    return found;
}

// The name among `names`, which are joined by '|', that differs from `wanted` at most in case.
static const char *find_in_list(struct maker *maker, const char *names, const char *wanted)
{
    size_t length = strlen(wanted);
    while (names && *names) {
        if (strcspn(names, "|") == length && strncasecmp(names, wanted, length) == 0)
            return arena_copy(&maker->scratch, names, length);
        names += strcspn(names, "|");
        names += *names == '|';
    }
    return NULL;
}

static const char *join_names(struct maker *maker, const char *names, const char *name)
{
    if (!name || list_has(names, name))
        return names;
    return names ? arena_format(&maker->scratch, "%s|%s", names, name) : name;
}

const char *maker_spell_models(struct maker *maker, const char *models)
{
    const struct cluster *cluster = maker->venue.cluster;
    const char *spelt = NULL;
    char *rest = arena_text(&maker->scratch, models);
    while (rest) {
        const char *wanted = strsep(&rest, "|");
        for (size_t index = 0; index < cluster->pools.count; index++) {
            const struct pool *pool = &cluster->pools.items[index];
            spelt = join_names(maker, spelt, find_in_list(maker, pool->gpu_model, wanted));
            for (int32_t kind = 0; pool->kinds && kind < pool->kind_count; kind++)
                spelt =
                    join_names(maker, spelt, find_in_list(maker, pool->kinds[kind].name, wanted));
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

const struct resource *maker_divide_resources(struct maker *maker, const struct resource *totals,
                                              int64_t parts)
{
    size_t count = 0;
    while (totals && totals[count].name)
        count++;
    struct resource *divided = arena_zeroed(&maker->scratch, count + 1, sizeof *divided);
    struct resource *next = divided;
    for (size_t index = 0; index < count; index++)
        if (has_resource(maker->venue.cluster, totals[index].name))
            *next++ = (struct resource){totals[index].name, totals[index].amount / parts};
        else
            warn(maker->warnings,
                 "the cluster does not count '%.80s', so the trace's jobs never wait for it",
                 totals[index].name);
    return divided;
}

bool maker_match_cluster(struct maker *maker, const struct draft *draft, uint32_t own,
                         struct request *request, struct error *error)
{
    const struct cluster *cluster = maker->venue.cluster;
    if (request->resources && own & field_bit(FIELD_RESOURCES))
        request->resources = maker_divide_resources(maker, request->resources, 1);
    const char *wanted = request->gpu_model;
    if (!wanted || cluster->pools.count == 0)
        return true;

    request->gpu_model = maker_spell_models(maker, wanted);
    if (request->gpu_model)
        return true;
    if (names_models(cluster))
        return fail_at(error, draft->origin,
                       "this job asked for the GPU model '%.80s', which the cluster lacks; add it "
                       "to the cluster, or put `override: {gpu_model: any}` beside `trace`",
                       wanted);
    warn(maker->warnings, "the cluster names no GPU model, so its GPUs count as any that the "
                          "trace's jobs ask for");
    return true;
}
