#include "workloads/requests/foreign_names.h"

#include <string.h>

#include "base/util/strings.h"
#include "scheduler/node_names.h"
#include "workloads/sbatch/slurm_syntax.h"

uint32_t foreign_find_node(struct request_builder *builder, const char *name)
{
    return node_names_find(&builder->node_names, request_builder_cluster(builder), name);
}

struct recorded_nodes foreign_find_recorded_nodes(struct request_builder *builder,
                                                  const struct job_spec *spec)
{
    const struct cluster *cluster = request_builder_cluster(builder);
    int64_t *by_pool = arena_zeroed(&builder->scratch, cluster->pools.count + 1, sizeof *by_pool);
    struct recorded_nodes found = {.by_pool = by_pool};
    const char *list = job_spec_text(spec, FIELD_RECORDED_NODES);
    if (!list)
        return found;

    // An export may have cut the list short, and then it tells nothing.
    name_array names = {0};
    struct error ignored;
    if (!hostlist_expand(list, &names, &builder->scratch, &ignored))
        names.count = 0;

    for (size_t index = 0; index < names.count; index++) {
        uint32_t node = foreign_find_node(builder, names.items[index]);
        if (node == NO_INDEX)
            continue;
        by_pool[cluster->nodes.items[node].pool]++;
        found.count++;
    }
    array_free(&names);
    return found;
}

// The name among `names` that differs from `wanted` at most in letter case; or NULL. The names are
// joined by '|', and may be NULL.
static const char *find_in_any_case(struct request_builder *builder, const char *names,
                                    const char *wanted)
{
    const char *name = names;
    while (name && *name) {
        size_t length = strcspn(name, "|");
        if (substring_is_any_case(name, length, wanted))
            return arena_copy(&builder->scratch, name, length);

        name += length;
        if (*name == '|')
            name++;
    }
    return NULL;
}

// Returns `found`, with the spelling that `names` has for `wanted` added, if that is new.
static const char *add_spelling(struct request_builder *builder, const char *found,
                                const char *names, const char *wanted)
{
    const char *name = find_in_any_case(builder, names, wanted);
    if (!name || list_has(found, name))
        return found;
    if (!found)
        return name;
    return arena_format(&builder->scratch, "%s|%s", found, name);
}

static bool some_pool_accepts(const struct cluster *cluster, const char *model)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (pool_accepts(&cluster->pools.items[pool], NULL, model))
            return true;
    return false;
}

const char *foreign_find_models(struct request_builder *builder, const char *models)
{
    const struct cluster *cluster = request_builder_cluster(builder);
    const char *found = NULL;

    char *rest = arena_text(&builder->scratch, models);
    while (rest) {
        const char *wanted = strsep(&rest, "|");
        for (size_t index = 0; index < cluster->pools.count; index++) {
            const struct pool *pool = &cluster->pools.items[index];
            found = add_spelling(builder, found, pool->gpu_model, wanted);
            if (!pool->kinds)
                continue;
            for (int32_t kind = 0; kind < pool->kind_count; kind++)
                found = add_spelling(builder, found, pool->kinds[kind].name, wanted);
        }

        // `accepts` minds no letter case, so it adds no spelling of a model that the cluster has.
        if (!lists_meet_in_any_case(found, wanted) && some_pool_accepts(cluster, wanted))
            found = add_spelling(builder, found, wanted, wanted);
    }
    return found;
}

// While there is no cluster yet, every resource counts.
static bool counts_resource(const struct cluster *cluster, const char *name)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (resource_amount(cluster->pools.items[pool].resources, name) > 0)
            return true;
    return cluster->pools.count == 0;
}

static void warn_of_uncounted(const struct request_builder *builder, const char *name)
{
    warn(builder->warnings,
         "the cluster does not count '%.80s', so the trace's jobs never wait for it", name);
}

const struct resource *foreign_divide_resources(struct request_builder *builder,
                                                const struct resource *totals, int64_t divisor)
{
    size_t count = resources_count(totals);
    struct resource *divided = arena_zeroed(&builder->scratch, count + 1, sizeof *divided);

    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        struct resource total = totals[index];
        if (!counts_resource(request_builder_cluster(builder), total.name)) {
            warn_of_uncounted(builder, total.name);
            continue;
        }
        divided[kept] = (struct resource){.name = total.name, .amount = total.amount / divisor};
        kept++;
    }
    return divided;
}

// The licence of the cluster that a resource such as license/matlab stands for; or NULL. Slurm's
// accounting may have changed the case of its letters.
static const char *licence_of(const struct cluster *cluster, const char *resource)
{
    static const char PREFIX[] = "license/";
    if (!starts_with(resource, PREFIX))
        return NULL;

    for (const struct resource *licence = cluster->licences; licence->name; licence++)
        if (strcasecmp(licence->name, resource + strlen(PREFIX)) == 0)
            return licence->name;
    return NULL;
}

void foreign_separate_licences(struct request_builder *builder, struct job_spec *spec)
{
    const struct cluster *cluster = request_builder_cluster(builder);
    if (!cluster->licences || !job_spec_has(spec, FIELD_RESOURCES))
        return;

    const struct resource *all = spec->values[FIELD_RESOURCES].resources;
    size_t count = resources_count(all);
    struct resource *licences = arena_zeroed(&builder->scratch, count + 1, sizeof *licences);
    struct resource *others = arena_zeroed(&builder->scratch, count + 1, sizeof *others);

    size_t licence_count = 0;
    for (size_t index = 0; index < count; index++) {
        const char *name = licence_of(cluster, all[index].name);
        if (name) {
            licences[licence_count] = (struct resource){.name = name, .amount = all[index].amount};
            licence_count++;
        } else {
            others[index - licence_count] = all[index];
        }
    }

    spec->values[FIELD_RESOURCES].resources = others;
    if (licence_count > 0 && !job_spec_has(spec, FIELD_LICENCES))
        job_spec_set(spec, FIELD_LICENCES, (union value){.resources = licences});
}

const struct resource *foreign_counted_licences(struct request_builder *builder,
                                                const struct resource *licences)
{
    const struct cluster *cluster = request_builder_cluster(builder);
    if (cluster->pools.count == 0)
        return licences;

    size_t count = resources_count(licences);
    struct resource *counted = arena_zeroed(&builder->scratch, count + 1, sizeof *counted);
    for (size_t index = 0; index < count; index++) {
        counted[index].name = licences[index].name;
        if (resource_amount(cluster->licences, licences[index].name) > 0)
            counted[index].amount = licences[index].amount;
        else
            warn_of_uncounted(builder, licences[index].name);
    }
    return request_builder_intern_resources(builder, counted);
}

static bool names_any_model(const struct cluster *cluster)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].gpu_model)
            return true;
    return false;
}

static bool match_gpu_model(struct request_builder *builder, const struct job_spec *spec,
                            struct request *request, struct error *error)
{
    const struct cluster *cluster = request_builder_cluster(builder);
    if (!request->gpu_model || cluster->pools.count == 0)
        return true;

    const char *models = foreign_find_models(builder, request->gpu_model);
    if (models) {
        request->gpu_model = intern_text(builder->parts, models);
        return true;
    }

    if (names_any_model(cluster))
        return fail_at(error, spec->origin,
                       "this job asked for the GPU model '%.80s', which the cluster lacks; add it "
                       "to the cluster or to a pool's `accepts`, or put "
                       "`override: {gpu_model: any}` beside `trace`",
                       request->gpu_model);
    warn(builder->warnings, "the cluster names no GPU model, so its GPUs count as any that the "
                            "trace's jobs ask for");
    request->gpu_model = NULL;
    return true;
}

bool foreign_match_cluster(struct request_builder *builder, const struct job_spec *spec,
                           field_set own, struct request *request, struct error *error)
{
    // Resources that the stream adds are the user's own choice, and stay as they are.
    if (field_set_has(own, FIELD_RESOURCES)) {
        const struct resource *counted =
            foreign_divide_resources(builder, spec->values[FIELD_RESOURCES].resources, 1);
        request->resources = request_builder_intern_resources(builder, counted);
    }
    return match_gpu_model(builder, spec, request, error);
}
