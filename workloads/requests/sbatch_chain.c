// Makes sbatch's options into a request: an alternative for each of the job's partitions, each way
// to meet its constraint, and each size of shard.
#include <math.h>
#include <string.h>

#include "base/util/format.h"
#include "workloads/requests/partitions.h"
#include "workloads/sbatch/constraint.h"
#include "workloads/sbatch/sbatch_size.h"

enum { USUAL_MPS = 100 };

// A job on its way into one partition.
struct application {
    struct request_builder *builder;
    const struct sbatch *job;
    const struct partition *partition;
    struct link link;
};

static bool is_open(const uint8_t *pools, const struct pool *pool)
{
    return pool->nodes > 0 && (!pools || pools[pool->number]);
}

// What it holds in all on the first pool that suits it, if its tasks were packed. Returns the
// number of nodes that it would take.
static int64_t set_total(const struct cluster *cluster, struct link *link)
{
    const struct request *request = &link->request;
    const struct layout *layout = &link->ext.layout;
    const struct pool *pool = cluster->pools.items;
    while (pool < cluster->pools.items + cluster->pools.count &&
           !(is_open(link->ext.filter.pools, pool) && pool_has_model(pool, request) &&
             pool_devices(pool) * WHOLE >= request->gpus &&
             pool->cpus >= request->cpus + layout->cpus))
        pool++;
    bool is_known = pool < cluster->pools.items + cluster->pools.count;
    int64_t each =
        request->max_per_node ? min_i64(request->max_per_node, request->tasks) : request->tasks;
    if (is_known && request->cpus)
        each = min_i64(each, pool->cpus / request->cpus);
    if (is_known && request->gpus && !layout->gpus_are_per_node)
        each = min_i64(each, pool_devices(pool) * WHOLE / request->gpus);
    int64_t nodes = max_i64((request->tasks + each - 1) / each, request->nodes);
    struct request_totals total = request_total(request);
    total.cpus += (double)nodes * (double)layout->cpus;
    total.gpus = layout->gpus_are_per_node ? (double)nodes * (double)request->gpus : total.gpus;
    if (is_known && layout->takes_node)
        total = (struct request_totals){(double)nodes * (double)pool->cpus, total.memory,
                                        (double)(nodes * pool_devices(pool) * WHOLE)};
    total.memory += (double)nodes * (double)layout->memory +
                    total.cpus / WHOLE * (double)layout->memory_per_cpu;
    if (is_known && layout->takes_memory && pool->memory != MEMORY_UNLIMITED)
        total.memory = (double)nodes * (double)pool->memory;
    link->ext.total = total;
    return nodes;
}

// --gres gives an amount for each node, and the scheduler books custom resources by task.
static void share_out_resources(struct request_builder *builder, struct request *request,
                                int64_t nodes)
{
    int64_t tasks_per_node = (request->tasks + nodes - 1) / nodes;
    size_t count = 0;
    while (request->resources && request->resources[count].name)
        count++;
    struct resource *shares = arena_zeroed(&builder->scratch, count + 1, sizeof *shares);
    for (size_t index = 0; index < count; index++) {
        shares[index] = request->resources[index];
        shares[index].amount = max_i64(shares[index].amount / tasks_per_node, 1);
    }
    request->resources = request_builder_keep_resources(builder, shares);
}

// Drops from the layout what makes no difference on these nodes, as plain requests are quicker.
static void simplify(const struct application *application, struct link *link)
{
    const struct submit_context *submit_context = &application->builder->submit_context;
    struct layout *layout = &link->ext.layout;
    bool has_threads = false;
    for (size_t pool = 0; pool < submit_context->cluster->pools.count; pool++)
        has_threads |=
            is_open(link->ext.filter.pools, &submit_context->cluster->pools.items[pool]) &&
            submit_context->cluster->pools.items[pool].threads > 1;
    layout->takes_cores = has_threads || link->request.cpus % WHOLE != 0;
    layout->skips_threads &= has_threads;
    bool follows_cores =
        has_threads && !layout->skips_threads &&
        !(submit_context->slurm_config && submit_context->slurm_config->bills_threads);
    if (!follows_cores && !layout->takes_node) {
        link->request.memory += (int64_t)fmin(
            (double)layout->memory_per_cpu * in_wholes(link->request.cpus), (double)MEMORY_MAX);
        layout->memory += (int64_t)fmin((double)layout->memory_per_cpu * in_wholes(layout->cpus),
                                        (double)MEMORY_MAX);
        layout->memory_per_cpu = 0;
    }
    if (submit_context->slurm_config && !submit_context->slurm_config->counts_memory)
        link->request.memory = layout->memory = layout->memory_per_cpu = layout->takes_memory =
            false;
    layout->takes_memory &=
        submit_context->slurm_config || application->job->memory_kind != MEMORY_UNSAID;
}

static void add_link(const struct application *application, struct link link, const uint8_t *pools)
{
    link.ext.filter.pools = request_builder_keep_pools(application->builder, pools);
    simplify(application, &link);
    int64_t nodes = set_total(application->builder->submit_context.cluster, &link);
    if (application->job->others.count > 0)
        share_out_resources(application->builder, &link.request, nodes);
    if (application->builder->chain.count < MAX_ALTERNATIVES)
        array_push(&application->builder->chain, link);
}

static int64_t parts_each(const struct application *application, const struct pool *pool)
{
    return strcmp(application->job->part.name, "shard") == 0   ? pool->shards
           : application->builder->submit_context.slurm_config ? pool->mps
                                                               : USUAL_MPS;
}

// `left` has the pools that are open to it, and is used up.
static void add_parts(const struct application *application, uint8_t *left)
{
    struct request_builder *builder = application->builder;
    const struct cluster *cluster = builder->submit_context.cluster;
    struct gres part = application->job->part;
    uint8_t *pools = arena_zeroed(&builder->scratch, cluster->pools.count + 1, 1);
    size_t before = builder->chain.count;
    for (size_t first = 0; first < cluster->pools.count; first++) {
        int64_t each = parts_each(application, &cluster->pools.items[first]);
        if (!left[first] || each < part.count)
            continue;
        for (size_t pool = 0; pool < cluster->pools.count; pool++) {
            pools[pool] =
                left[pool] && parts_each(application, &cluster->pools.items[pool]) == each;
            left[pool] &= !pools[pool];
        }
        struct link link = application->link;
        link.request.gpus = max_i64(WHOLE * part.count / each, 1);
        link.ext.layout.uses_mps = strcmp(part.name, "mps") == 0;
        add_link(application, link, pools);
    }
    if (builder->chain.count == before)
        chain_add_refusal(
            builder, application->link,
            phrase_of("no one GPU has %lld of %s", (long long)part.count, part.name).text);
}

static const char *flaw_in_limits(const struct application *application, int64_t limit)
{
    const struct partition *partition = application->partition;
    const struct request *request = &application->link.request;
    struct arena *arena = &application->builder->scratch;
    int64_t nodes = request->max_per_node == 1 ? request->tasks : request->nodes;
    if (partition->is_closed)
        return arena_format(arena, "the partition %s is not up", partition->name);
    if (limit > partition->max_time)
        return arena_format(arena, "its time limit is beyond the %s of the partition %s",
                            human_duration(in_seconds(partition->max_time)).text, partition->name);
    if (partition->max_nodes && nodes > partition->max_nodes)
        return arena_format(arena, "it needs more than the %s that the partition %s allows",
                            human_count((double)partition->max_nodes, "node").text,
                            partition->name);
    if (max_i64(nodes, 1) < partition->defaults.min_nodes)
        return arena_format(arena, "it asks for fewer than the %s that the partition %s requires",
                            human_count((double)partition->defaults.min_nodes, "node").text,
                            partition->name);
    return NULL;
}

static void apply(struct application application, int64_t limit)
{
    struct request_builder *builder = application.builder;
    const struct cluster *cluster = builder->submit_context.cluster;
    const struct partition *partition = application.partition;
    const struct sbatch *job = application.job;
    struct link *link = &application.link;
    struct layout *layout = &link->ext.layout;
    partition_enter(builder, link, partition);
    const char *flaw = sbatch_size(*job, &partition->defaults,
                                   cluster_max_devices_per_node(cluster), &link->request, layout);
    if (flaw || (flaw = flaw_in_limits(&application, limit))) {
        chain_add_refusal(builder, *link, flaw);
        return;
    }
    bool is_unbounded = !link->request.nodes && link->request.max_per_node != 1;
    if (partition->max_nodes &&
        (layout->max_nodes || (is_unbounded && link->request.tasks > partition->max_nodes)))
        layout->max_nodes =
            min_i64(layout->max_nodes ? layout->max_nodes : COUNT_MAX, partition->max_nodes);
    layout->takes_node |= job->is_exclusive;
    layout->cpu_sharers = layout->takes_node    ? 0
                          : job->oversubscribes ? partition->cpu_sharers
                                                : layout->cpu_sharers;
    if (partition->defaults.max_memory_per_cpu &&
        (layout->takes_memory || job->memory_kind == MEMORY_PER_GPU))
        warn(builder->warnings,
             "sbatch: with --mem-per-gpu, or all of a node's memory, MaxMemPerCPU "
             "adds no CPUs here, as it would in Slurm");
    if (job->constraint && constraint_ways(job->constraint) > MAX_ALTERNATIVES)
        warn(builder->warnings, "sbatch: only the first 64 ways to meet a --constraint are tried");
    for (size_t way = 0;
         way < (job->constraint ? constraint_ways(job->constraint) : 1) && way < MAX_ALTERNATIVES;
         way++) {
        uint8_t *pools = arena_zeroed(&builder->scratch, cluster->pools.count + 1, 1);
        for (size_t pool = 0; pool < cluster->pools.count; pool++)
            pools[pool] = is_open(partition->attrs.pools, &cluster->pools.items[pool]) &&
                          (!job->constraint ||
                           constraint_holds(job->constraint, way, &cluster->pools.items[pool]));
        if (job->constraint && cluster->pools.count > 0 && !memchr(pools, 1, cluster->pools.count))
            chain_add_refusal(builder, *link,
                              arena_format(&builder->scratch,
                                           "no node that it may use has the features %.200s",
                                           job->constraint));
        else if (job->part.count && cluster->pools.count > 0)
            add_parts(&application, pools);
        else
            add_link(&application, *link, memchr(pools, 0, cluster->pools.count) ? pools : NULL);
    }
}

// A job may exclude a node that the site has and the cluster leaves out.
static bool is_known_node(struct request_builder *builder, const char *name, bool is_needed)
{
    const struct slurm_config *slurm_config = builder->submit_context.slurm_config;
    if (builder->submit_context.cluster->nodes.count == 0 ||
        request_builder_find_node(builder, name) != NO_INDEX)
        return true;
    return !is_needed && slurm_config &&
           names_find(NAMES_OF(slurm_config->node_names, slurm_config->node_count), name) !=
               NO_INDEX;
}

// Returns why the list will not do, or NULL.
static const char *keep_hosts(struct request_builder *builder, const char *list, bool are_needed,
                              const char *const **kept, int64_t *count)
{
    name_array names = {0};
    struct error error;
    const char *flaw = list && !hostlist_expand(list, &names, &builder->scratch, &error)
                           ? arena_text(&builder->scratch, error.text)
                           : NULL;
    struct intern distinct = {0};
    for (size_t index = 0; index < names.count; index++) {
        const char *name = intern_text(builder->parts, names.items[index]);
        names.items[intern_name(&distinct, name)] = name;
        if (!flaw && !is_known_node(builder, name, are_needed))
            flaw =
                arena_format(&builder->scratch, "there is no node '%.80s' that takes jobs", name);
    }
    names.count = intern_count(&distinct);
    intern_free(&distinct);
    *count = (int64_t)names.count;
    array_push(&names, NULL);
    *kept =
        *count ? intern_copy(builder->parts, names.items, names.count * sizeof *names.items) : NULL;
    array_free(&names);
    return flaw;
}

// Of more hosts than the job may have nodes, it takes some. Otherwise it takes them all.
static const char *read_hosts(struct request_builder *builder, struct sbatch *job,
                              struct request_ext *ext)
{
    int64_t hosts, excluded_hosts;
    const char *flaw = keep_hosts(builder, job->excluded_hosts, false, &ext->filter.excluded_hosts,
                                  &excluded_hosts);
    if (flaw || (flaw = keep_hosts(builder, job->hosts, false, &ext->filter.hosts, &hosts)) ||
        hosts == 0)
        return flaw;
    if (job->max_nodes && job->max_nodes < hosts)
        return NULL;
    if ((flaw = keep_hosts(builder, job->hosts, true, &ext->filter.hosts, &hosts)))
        return flaw;
    if (job->min_nodes > hosts) {
        warn(builder->warnings, "sbatch: a --nodelist of fewer nodes than --nodes is not modelled");
        ext->filter.hosts = NULL;
        return NULL;
    }
    job->min_nodes = job->max_nodes = hosts;
    job->node_counts.count = 0;
    return NULL;
}

// Slurm tells types of GPU apart by letter case. A cluster that is not Slurm's has no such rule.
static const char *read_gpu_type(struct request_builder *builder, const char *type,
                                 struct request *request)
{
    const char *spelt = request_builder_spell_models(builder, type);
    bool differs = spelt && !list_has(spelt, type);
    request->gpu_model = intern_text(
        builder->parts, differs && !builder->submit_context.slurm_config ? spelt : type);
    if (differs && builder->submit_context.slurm_config)
        return arena_format(
            &builder->scratch,
            "no node has the GPU type %.80s, as Slurm minds letter case; write %.80s", type, spelt);
    return NULL;
}

// Whatever is the same in every partition. Returns why Slurm would refuse the job, or NULL.
static const char *read_common(struct request_builder *builder, struct sbatch *job,
                               struct link *link)
{
    struct resource *others =
        arena_zeroed(&builder->scratch, job->others.count + 1, sizeof *others);
    for (size_t index = 0; index < job->others.count; index++)
        others[index] = (struct resource){job->others.items[index].name,
                                          job->others.items[index].count * WHOLE};
    link->request = (struct request){
        .tasks = 1,
        .labels = link->request.labels,
        .resources = job->others.count ? request_builder_keep_resources(builder, others)
                                       : link->request.resources};
    link->source.sbatch = intern_text(builder->parts, job->text);
    // A workload that was written out has its --nice as a `priority` too.
    if (link->ext.queue.priority == 0 || link->ext.queue.priority == -job->nice) {
        link->ext.queue.priority = -job->nice;
        link->ext.queue.nice = job->nice;
    }
    const char *flaw = read_hosts(builder, job, &link->ext);
    if (!flaw && job->gpu_type)
        flaw = read_gpu_type(builder, job->gpu_type, &link->request);
    if (job->partitions && !builder->submit_context.slurm_config &&
        builder->submit_context.cluster->pools.count > 0)
        warn(builder->warnings,
             "sbatch: --partition is ignored, as only a cluster from a slurm.conf has partitions");
    if (job->constraint && strchr(job->constraint, '*'))
        warn(builder->warnings,
             "sbatch: counts in --constraint are not modelled; every node needs the feature");
    for (size_t index = 0; index < job->indices.count; index++)
        if (job->indices.items[index] >= (builder->submit_context.slurm_config
                                              ? builder->submit_context.slurm_config->array_size
                                              : USUAL_ARRAY_SIZE))
            flaw = "an index of its array is beyond MaxArraySize";
    return job->refusal ? job->refusal : flaw;
}

// Of the sizes that --nodes lists, the job takes the largest that has room.
static void apply_each_size(struct application application, int64_t limit)
{
    const struct request_builder *builder = application.builder;
    struct sbatch sized = *application.job;
    const number_array *counts = &sized.node_counts;
    application.job = &sized;
    if (counts->count == 0)
        apply(application, limit);
    for (size_t index = counts->count; index-- > 0;) {
        bool is_worth_trying =
            counts->items[index] <= (int64_t)builder->submit_context.cluster->nodes.count &&
            builder->chain.count < MAX_ALTERNATIVES / 2;
        sized.min_nodes = sized.max_nodes = counts->items[index];
        if (index == 0 || is_worth_trying)
            apply(application, limit);
    }
}

void chain_of_sbatch(struct request_builder *builder, const char *options, bool has_limit,
                     struct built_request *built)
{
    struct sbatch job;
    struct link link = array_pop(&builder->chain);
    partition_list found = {0};
    sbatch_read(&job, options, &builder->scratch, builder->warnings);
    const char *flaw = read_common(builder, &job, &link);
    if (flaw || (flaw = partitions_find(builder, job.partitions, &found))) {
        link.source.sbatch = intern_text(builder->parts, options);
        chain_add_refusal(builder, link, flaw);
    } else {
        built->limit = job.limit && !has_limit ? job.limit : built->limit;
        bool is_given = job.limit || built->limit != NEVER;
        built->limit = is_given ? built->limit : found.items[0]->default_time;
        if (job.at_once) {
            link.ext.queue.max_running = job.at_once;
            link.ext.queue.names[QUEUE_NAME_THROTTLE] = intern_text(
                builder->parts, arena_format(&builder->scratch, "%s-array-%zu%%%lld", builder->name,
                                             builder->arrays++, (long long)job.at_once));
        }
        for (size_t index = 0; index < found.count; index++)
            apply_each_size((struct application){builder, &job, found.items[index], link},
                            built->limit);
        built->index_count = job.indices.count;
        built->indices = job.indices.count
                             ? arena_copy(&builder->scratch, job.indices.items,
                                          job.indices.count * sizeof *job.indices.items)
                             : NULL;
    }
    array_free(&found);
    sbatch_free(&job);
}
