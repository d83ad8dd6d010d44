// The nodes of a pool are alike, so nearly all of this looks at pools rather than at nodes.
#include "scheduler/nodes/rejection.h"

#include <string.h>

#include "base/util/format.h"
#include "scheduler/nodes/largest_nodes.h"
#include "scheduler/nodes/scaling_limits.h"
#include "scheduler/pod.h"

// The most of each thing on any node that suits a request. They may be on different nodes.
struct largest_offer {
    bool has_model; // some node has the GPU model
    bool has_match; // some node also has the labels, and is in the partition
    int64_t cpus;
    int64_t memory;
    int64_t gpus;
    int64_t gpu_memory;
};

static void add_devices(struct largest_offer *largest, const struct pool *pool,
                        const struct request *request)
{
    int64_t gpus = 0;
    for (int32_t device = 0; device < pool_devices(pool); device++) {
        if (!pool_device_suits(pool, device, request))
            continue;
        gpus += WHOLE;

        // A device that states no memory takes any job.
        int64_t memory = pool_device_memory(pool, device);
        if (memory == 0)
            memory = INT64_MAX;
        largest->gpu_memory = max_i64(largest->gpu_memory, memory);
    }
    largest->gpus = max_i64(largest->gpus, gpus);
}

static struct largest_offer find_largest_offer(const struct request *request,
                                               const struct cluster *cluster)
{
    struct largest_offer largest = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->nodes == 0 || !pool_has_model(pool, request))
            continue;
        largest.has_model = true;

        if (!pool_suits(pool, request))
            continue;
        largest.has_match = true;
        largest.cpus = max_i64(largest.cpus, pool->cpus);
        largest.memory = max_i64(largest.memory, pool->memory);
        add_devices(&largest, pool, request);
    }
    return largest;
}

static int64_t largest_resource(const struct request *request, const struct cluster *cluster,
                                const char *name)
{
    int64_t amount = 0;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->nodes > 0 && pool_suits(pool, request))
            amount = max_i64(amount, resource_amount(pool->resources, name));
    }
    return amount;
}

// Like `fail`, each of the functions that explain a rejection returns false.

static bool fail_for_labels(const struct request *request, struct error *why)
{
    bool wants_model = request->gpu_model && request->gpus;
    error_write(why, false, "no node%s matches the labels",
                wants_model ? " with that GPU model" : "");

    for (const struct label *label = request->labels; label->name; label++)
        error_append(why, " %s=%s", label->name, label->value);
    return false;
}

static bool fail_for_affinity(const struct request *request, struct error *why)
{
    return fail(why, "no node that could take it matches %sits affinity, %.200s",
                request->labels ? "both its labels and " : "", request_pod(request)->affinity);
}

static bool pool_has_room(const struct pool *pool, const struct request *request)
{
    return request->cpus <= pool->cpus && request->memory <= pool->memory &&
           request->gpus <= pool_bookable(pool);
}

// The first pool that would suit the request but for its taints; or NULL.
static const struct pool *first_barred_by_taints(const struct request *request,
                                                 const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        struct pool untainted = *pool;
        untainted.taints = NULL;
        bool is_barred = pool->nodes > 0 && !pool_suits(pool, request);
        if (is_barred && pool_suits(&untainted, request) && pool_has_room(pool, request))
            return pool;
    }
    return NULL;
}

// What one task stands for to whoever wrote the request. `sbatch -N4` makes a task of each node.
static const char *noun_of_task(const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    if (ext->strategy != STRATEGY_NONE)
        return "bundle";
    if (request->max_per_node == 1)
        return "node";
    if (ext->layout.sizing == SIZING_BY_ALL_GPUS)
        return request->tasks > 1 ? "GPU" : "node";
    return "task";
}

static bool fail_too_large(const struct request *request, struct phrase needed,
                           struct phrase offered, struct error *why)
{
    bool is_selective = request->gpu_model || request->labels ||
                        request_ext(request)->filter.pools || request_pod(request)->affinity;
    const char *noun = noun_of_task(request);
    if (strcmp(noun, "node") == 0 || request_ext(request)->layout.gpus_are_per_node)
        error_write(why, false, "it needs %s on a node", needed.text);
    else
        error_write(why, false, "a %s needs %s", noun, needed.text);

    error_append(why, " and the most on any %snode is %s", is_selective ? "matching " : "",
                 offered.text);
    return false;
}

// Names the first amount of which a task needs more than any suitable node has.
static bool fail_for_amounts(const struct shape *shape, const struct request *request,
                             const struct cluster *cluster, const struct largest_offer *largest,
                             struct error *why)
{
    if (request->gpus > largest->gpus) {
        struct phrase needed = human_count(in_wholes(request->gpus), "GPU");
        return fail_too_large(request, needed, exact_amount(largest->gpus), why);
    }

    if (request->cpus > largest->cpus) {
        const char *unit = request->cpus == WHOLE ? "CPU" : "CPUs";
        struct phrase needed = phrase_of("%s %s", exact_amount(request->cpus).text, unit);
        return fail_too_large(request, needed, exact_amount(largest->cpus), why);
    }

    const struct layout *layout = shape_layout(shape);
    double memory = (double)(request->memory + layout->memory) +
                    (double)layout->memory_per_cpu * in_wholes(request->cpus + layout->cpus);
    if (memory > (double)largest->memory) {
        struct phrase needed = phrase_of("%s of memory", human_memory(memory).text);
        return fail_too_large(request, needed, human_memory((double)largest->memory), why);
    }

    if (shape->gpu_memory > largest->gpu_memory) {
        struct phrase amount = human_memory((double)shape->gpu_memory);
        struct phrase needed = phrase_of("%.40s on one GPU", amount.text);
        return fail_too_large(request, needed, human_memory((double)largest->gpu_memory), why);
    }

    for (const struct resource *wanted = request->resources; wanted && wanted->name; wanted++) {
        int64_t offered = largest_resource(request, cluster, wanted->name);
        if (wanted->amount > offered) {
            struct phrase amount = exact_amount(wanted->amount);
            struct phrase needed = phrase_of("%s of %s", amount.text, wanted->name);
            return fail_too_large(request, needed, exact_amount(offered), why);
        }
    }

    return fail(why, "no one node has all that it needs there: each lacks something different");
}

// Explains why no node has a slot for even one task.
static bool fail_for_one_task(const struct shape *shape, const struct request *request,
                              const struct cluster *cluster, struct error *why)
{
    if (cluster->nodes.count == 0)
        return fail(why, "the cluster has no nodes");

    struct largest_offer largest = find_largest_offer(request, cluster);
    if (!largest.has_model)
        return fail(why, "no node has the GPU model %s", request->gpu_model);

    const struct pool *tainted = first_barred_by_taints(request, cluster);
    if (tainted)
        return fail(why, "it would fit the pool %.80s, but does not tolerate its taints, %.200s",
                    tainted->name, tainted->taints);
    if (largest.has_match)
        return fail_for_amounts(shape, request, cluster, &largest, why);
    if (request_pod(request)->affinity)
        return fail_for_affinity(request, why);
    if (request->labels)
        return fail_for_labels(request, why);
    return fail(why,
                "no node in its partition has the GPU model and the features that it asks for");
}

static bool fail_for_all_tasks(const struct shape *shape, const struct request *request,
                               int64_t slots, struct error *why)
{
    struct phrase where = phrase_of("the whole cluster");
    if (shape->max_nodes)
        where = human_count((double)shape->max_nodes, "node");
    else if (request_ext(request)->filter.pools)
        where = phrase_of("the nodes that it may use");

    const char *noun = noun_of_task(request);
    if (strcmp(noun, "node") == 0)
        return fail(why, "it needs %s and only %s would suit it",
                    human_count((double)shape->tasks, "node").text,
                    human_number((double)slots).text);

    error_write(why, false, "it has %s and only %s would fit on %s",
                human_count((double)shape->tasks, noun).text, human_number((double)slots).text,
                where.text);
    if (request->max_per_node)
        error_append(why, " with at most %s on each node", exact_count(request->max_per_node).text);
    return false;
}

static int64_t all_nodes(const struct pool *pool)
{
    return pool->nodes;
}

// The slots of the `count` empty nodes that have the most.
static int64_t slots_on_largest_nodes(const struct nodes *nodes, const struct shape *shape,
                                      int64_t count)
{
    struct suited_nodes largest = {0};
    suited_nodes_add_largest(&largest, nodes, shape, count, all_nodes);
    return largest.slots;
}

// The shape must neither name nor exclude nodes.
static bool fits_empty_pools(const struct nodes *nodes, const struct shape *shape,
                             const struct request *request, struct error *why_not)
{
    if (shape->min_nodes > shape->tasks)
        return fail(why_not, "it has %s for %s; each node needs a task",
                    human_count((double)shape->tasks, "task").text,
                    human_count((double)shape->min_nodes, "node").text);

    const struct cluster *cluster = nodes->catalog->cluster;
    int64_t usable_nodes = 0;
    int64_t slots = 0;
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        int64_t slots_each = avail_slots(&nodes->empty_by_pool[pool], shape);
        if (slots_each > 0) {
            usable_nodes += cluster->pools.items[pool].nodes;
            slots += slots_each * cluster->pools.items[pool].nodes;
        }
    }

    if (usable_nodes == 0)
        return fail_for_one_task(shape, request, cluster, why_not);
    if (shape->min_nodes > usable_nodes)
        return fail(why_not, "it needs %s and only %s would suit it",
                    human_count((double)shape->min_nodes, "node").text,
                    human_number((double)usable_nodes).text);

    if (shape->max_nodes)
        slots = slots_on_largest_nodes(nodes, shape, shape->max_nodes);
    if (slots < shape->tasks)
        return fail_for_all_tasks(shape, request, slots, why_not);
    return true;
}

// `alone` is a copy of one part, which fits the empty cluster but for the switches.
static bool fits_switches(struct fitter *fitter, struct nodes *nodes, struct shape alone,
                          struct error *why_not)
{
    const struct avail_view *empty = nodes_empty_view(nodes);
    if (fit_scan(fitter, &alone, empty))
        return true;

    int32_t max_switches = shape_layout(&alone)->max_switches;
    if (max_switches > 0) {
        struct node_constraints on_any_racks = *alone.constraints;
        on_any_racks.layout.max_switches = 0;
        alone.constraints = &on_any_racks;
        if (fit_scan(fitter, &alone, empty))
            return fail(why_not, "it does not fit on %s, and waits for that without end",
                        human_count(max_switches, "rack").text);
    }
    return fail(why_not, "it fits only on nodes that no switch connects");
}

static bool fits_allowed_nodes(struct fitter *fitter, struct nodes *nodes, struct shape alone,
                               struct error *why_not)
{
    alone.network = NULL;
    if (fit_scan(fitter, &alone, nodes_empty_view(nodes)))
        return true;
    if (request_pod(alone.request)->affinity)
        return fail_for_affinity(alone.request, why_not);
    if (shape_names_hosts(&alone))
        return fail(why_not, "the nodes that it names are too small, or not in its partition");
    return fail(why_not, "it does not fit without the nodes that it excludes");
}

static bool fits_empty_cluster(struct fitter *fitter, struct nodes *nodes,
                               const struct shape *shape, const struct request *request,
                               struct error *why_not)
{
    struct node_constraints storage;
    struct shape anywhere = shape_on_any_node(shape, &storage);
    if (!fits_empty_pools(nodes, &anywhere, request, why_not))
        return scaling_limits_name_maximum(nodes, &anywhere, why_not);
    if (!scaling_limits_allow(nodes, &anywhere, why_not))
        return false;

    struct shape alone = shape_copy_part(shape);
    if (shape_allowed_nodes(shape) && !fits_allowed_nodes(fitter, nodes, alone, why_not))
        return false;
    return !shape->network || fits_switches(fitter, nodes, alone, why_not);
}

bool part_can_ever_run(struct fitter *fitter, struct nodes *nodes, const struct shape *shape,
                       const struct request *request, struct error *why_not)
{
    const char *refusal = request_ext(request)->refusal;
    if (refusal)
        return fail(why_not, "%s", refusal);

    if (request_pod(request)->uses_quota_at_submit)
        return true;
    if (fits_empty_cluster(fitter, nodes, shape, request, why_not))
        return true;
    if (!shape_binds_sockets(shape))
        return false;

    struct node_constraints storage;
    struct shape unbound = shape_with_binding(shape, false, &storage);
    if (!fits_empty_cluster(fitter, nodes, &unbound, request, why_not))
        return false;
    return fail(why_not, "it needs more CPUs than the sockets of its GPUs have; ask for fewer CPUs "
                         "or more GPUs, or leave out enforce-binding");
}

bool parts_can_run_together(struct fitter *fitter, struct nodes *nodes, const struct shape *shape,
                            struct error *why_not)
{
    if (shape->fit_method != FIT_BUNDLES || fit_scan(fitter, shape, nodes_empty_view(nodes)))
        return true;
    return fail(why_not, "its bundles do not fit the empty cluster together, under its strategy%s",
                shape->network ? " and on the switches that it may use" : "");
}
