// This file applies the options that are the same in every partition. sbatch_partition.c does the
// rest.
#include "workloads/requests/sbatch_request.h"

#include <string.h>

#include "workloads/requests/admission.h"
#include "workloads/requests/foreign_names.h"
#include "workloads/requests/partitions.h"
#include "workloads/requests/sbatch_partition.h"

// Where the nodes of a host list must be found.
enum host_scope {
    HOSTS_IN_CLUSTER,
    HOSTS_AT_SITE, // also those that the slurm.conf defines and the cluster leaves out
};

struct host_list {
    const char *const *names; // interned, each once, and ending with NULL; NULL if there are none
    int64_t count;
    const char *refusal; // why Slurm would refuse the list; or NULL
};

static bool is_known_node(struct request_builder *builder, const char *name, enum host_scope scope)
{
    if (request_builder_cluster(builder)->nodes.count == 0)
        return true;
    if (foreign_find_node(builder, name) != NO_INDEX)
        return true;

    const struct slurm_config *config = builder->submit_context.slurm_config;
    if (scope == HOSTS_IN_CLUSTER || !config)
        return false;
    return names_find(NAMES_OF(config->node_names, config->node_count), name) != NO_INDEX;
}

// `text` is in Slurm's hostlist notation, or is NULL.
static struct host_list read_host_list(struct request_builder *builder, const char *text,
                                       enum host_scope scope)
{
    struct host_list list = {0};
    if (!text)
        return list;

    name_array names = {0};
    struct error error;
    if (!hostlist_expand(text, &names, &builder->scratch, &error))
        list.refusal = arena_text(&builder->scratch, error.text);

    // Each name moves to the place of its first mention, which packs the distinct ones in front.
    struct intern distinct = {0};
    for (size_t index = 0; index < names.count; index++) {
        const char *name = intern_text(builder->parts, names.items[index]);
        uint32_t place = intern_add_text(&distinct, name);
        names.items[place] = name;
        if (!list.refusal && !is_known_node(builder, name, scope))
            list.refusal =
                arena_format(&builder->scratch, "there is no node '%.80s' that takes jobs", name);
    }
    names.count = intern_count(&distinct);
    intern_free(&distinct);

    list.count = (int64_t)names.count;
    if (list.count > 0) {
        array_push(&names, NULL);
        list.names = intern_copy(builder->parts, names.items, names.count * sizeof *names.items);
    }
    array_free(&names);
    return list;
}

// Applies --exclude and --nodelist. Returns why Slurm would refuse them, or NULL.
static const char *apply_hosts(struct request_builder *builder, struct sbatch *job,
                               struct node_filter *filter)
{
    struct host_list excluded = read_host_list(builder, job->excluded_hosts, HOSTS_AT_SITE);
    filter->excluded_hosts = excluded.names;
    if (excluded.refusal)
        return excluded.refusal;

    struct host_list hosts = read_host_list(builder, job->hosts, HOSTS_AT_SITE);
    filter->hosts = hosts.names;
    if (hosts.refusal || hosts.count == 0)
        return hosts.refusal;

    // If the list has more hosts than the job may have nodes, the job takes some of them.
    if (job->max_nodes && job->max_nodes < hosts.count)
        return NULL;

    // Otherwise it takes them all, so the cluster must have each.
    hosts = read_host_list(builder, job->hosts, HOSTS_IN_CLUSTER);
    if (hosts.refusal)
        return hosts.refusal;
    if (job->min_nodes > hosts.count) {
        warn(builder->warnings, "sbatch: a --nodelist of fewer nodes than --nodes is not modelled");
        filter->hosts = NULL;
        return NULL;
    }

    job->min_nodes = hosts.count;
    job->max_nodes = hosts.count;
    job->node_counts.count = 0;
    return NULL;
}

// Returns why Slurm would refuse the type, or NULL.
static const char *apply_gpu_type(struct request_builder *builder, const char *type,
                                  struct request *request)
{
    request->gpu_model = intern_text(builder->parts, type);
    const char *spelling = foreign_find_models(builder, type);
    if (!spelling || list_has(spelling, type))
        return NULL;

    // Slurm tells types of GPU apart by letter case. A cluster that is not Slurm's does not.
    if (builder->submit_context.slurm_config)
        return arena_format(
            &builder->scratch,
            "no node has the GPU type %.80s, as Slurm minds letter case; write %.80s", type,
            spelling);
    request->gpu_model = intern_text(builder->parts, spelling);
    return NULL;
}

// What --gres asks for beside GPUs takes the place of the field `resources`.
static void apply_other_gres(struct request_builder *builder, const struct sbatch *job,
                             struct request *request)
{
    if (job->others.count == 0)
        return;

    struct resource *resources =
        arena_zeroed(&builder->scratch, job->others.count + 1, sizeof *resources);
    for (size_t index = 0; index < job->others.count; index++) {
        resources[index].name = job->others.items[index].name;
        resources[index].amount = job->others.items[index].count * WHOLE;
    }
    request->resources = request_builder_intern_resources(builder, resources);
}

// The field `priority` wins over --nice. But a workload that was written out has its --nice as a
// `priority` too, and must read back the same.
static void apply_nice(const struct sbatch *job, struct queue_attrs *attrs)
{
    bool has_other_priority = attrs->priority != 0 && attrs->priority != -job->nice;
    if (job->nice == 0 || has_other_priority)
        return;

    attrs->priority = -job->nice;
    attrs->nice = job->nice;
}

static void warn_of_unmodelled(const struct request_builder *builder, const struct sbatch *job)
{
    bool has_cluster = request_builder_pool_count(builder) > 0;
    if (job->partitions && has_cluster && !builder->submit_context.slurm_config)
        warn(builder->warnings,
             "sbatch: --partition is ignored, as only a cluster from a slurm.conf has partitions");
    if (job->constraint && strchr(job->constraint, '*'))
        warn(builder->warnings,
             "sbatch: counts in --constraint are not modelled; every node needs the feature");
}

static bool exceeds_array_size(const struct request_builder *builder, const struct sbatch *job)
{
    const struct slurm_config *config = builder->submit_context.slurm_config;
    int64_t array_size = config ? config->array_size : DEFAULT_MAX_ARRAY_SIZE;
    for (size_t index = 0; index < job->indices.count; index++)
        if (job->indices.items[index] >= array_size)
            return true;
    return false;
}

// Applies what is the same in every partition. Returns why Slurm would refuse the job, or NULL.
static const char *apply_common_options(struct request_builder *builder, struct sbatch *job,
                                        struct request_part *part)
{
    request_clear_size(&part->request);
    part->request.gpu_model = NULL;
    part->source.sbatch = intern_text(builder->parts, job->text);
    apply_other_gres(builder, job, &part->request);
    apply_nice(job, &part->ext.queue);

    const char *refusal = apply_hosts(builder, job, &part->ext.filter);
    if (!refusal && job->gpu_type)
        refusal = apply_gpu_type(builder, job->gpu_type, &part->request);
    warn_of_unmodelled(builder, job);

    if (job->refusal)
        return job->refusal;
    if (exceeds_array_size(builder, job))
        return "an index of its array is beyond MaxArraySize";
    return refusal;
}

// The limit of a job that gives none. As in Slurm, MaxWall comes after DefaultTime, and before
// MaxTime even if it is longer.
static int64_t default_limit(struct request_builder *builder, const struct queue_attrs *attrs,
                             const struct partition *partition)
{
    if (partition->has_default_time)
        return partition->default_time;

    struct job_accounting accounting = admission_accounting(builder, attrs, partition->name);
    int64_t max_time = admission_max_time(builder, &accounting);
    return max_time != NEVER ? max_time : partition->default_time;
}

// The %N of --array becomes a throttle that only this array has.
static void apply_array(struct request_builder *builder, const struct sbatch *job,
                        struct queue_attrs *attrs, struct built_request *built)
{
    if (job->max_running) {
        const char *throttle = arena_format(&builder->scratch, "%s-array-%zu%%%lld", builder->name,
                                            builder->throttled_arrays, (long long)job->max_running);
        builder->throttled_arrays++;
        attrs->names[QUEUE_NAME_THROTTLE] = intern_text(builder->parts, throttle);
        attrs->max_running = job->max_running;
    }

    if (job->indices.count > 0) {
        size_t size = job->indices.count * sizeof *job->indices.items;
        built->indices = arena_copy(&builder->scratch, job->indices.items, size);
        built->index_count = job->indices.count;
    }
}

void alternatives_of_sbatch(struct request_builder *builder, struct sbatch *job,
                            const char *options, bool keeps_limit, struct built_request *built)
{
    struct request_part base = array_pop(&builder->alternatives);
    partition_array partitions = {0};
    const char *refusal = apply_common_options(builder, job, &base);
    if (!refusal)
        refusal = partitions_find_for(builder, &base.source, job->partitions, &partitions);

    if (refusal) {
        // The job keeps all of its options, so that it is refused again when it is read back.
        base.source.sbatch = intern_text(builder->parts, options);
        alternatives_add_refusal(builder, base, refusal);
    } else {
        if (job->limit && !keeps_limit)
            built->limit = job->limit;
        else if (!job->limit && built->limit == NEVER)
            built->limit = default_limit(builder, &base.ext.queue, partitions.items[0]);

        apply_array(builder, job, &base.ext.queue, built);
        for (size_t index = 0; index < partitions.count; index++)
            alternatives_add_sbatch(builder, job, partitions.items[index], &base, built->limit);
    }
    array_free(&partitions);
}
