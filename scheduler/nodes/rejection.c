#include "scheduler/nodes/rejection.h"

#include "base/util/format.h"

// The most that any node suited to the request has of each thing.
struct largest {
    bool has_model, suits;
    int64_t cpus, memory, gpus, gpu_memory;
};

static struct largest largest_suited(const struct request *request, const struct cluster *cluster)
{
    struct largest largest = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        largest.has_model |= pool->nodes && pool_has_model(pool, request);
        if (!pool->nodes || !pool_suits(pool, request))
            continue;
        largest.suits = true;
        largest.cpus = max_i64(largest.cpus, pool->cpus);
        largest.memory = max_i64(largest.memory, pool->memory);
        int64_t devices = 0;
        for (int32_t device = 0; device < pool_devices(pool); device++) {
            int64_t memory = pool_device_memory(pool, device);
            if (pool_device_suits(pool, device, request)) {
                devices++;
                largest.gpu_memory = max_i64(largest.gpu_memory, memory ? memory : INT64_MAX);
            }
        }
        largest.gpus = max_i64(largest.gpus, devices * WHOLE);
    }
    return largest;
}

static bool explain_labels(const struct request *request, struct error *why)
{
    error_write(why, false, "no node%s matches the labels",
                request->gpu_model && request->gpus ? " with that GPU model" : "");
    for (const struct label *label = request->labels; label && label->name; label++)
        error_append(why, " %s=%s", label->name, label->value);
    return false;
}

static int64_t most_of_resource(const struct request *request, const struct cluster *cluster,
                                const char *name)
{
    int64_t amount = 0;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->nodes && pool_suits(pool, request))
            amount = max_i64(amount, resource_amount(pool->resources, name));
    }
    return amount;
}

static bool too_large(struct error *why, const struct request *request, struct phrase needed,
                      struct phrase offered)
{
    return fail(why, "a task needs %s and the most on any %snode is %s", needed.text,
                request->gpu_model || request->labels || request_ext(request)->filter.pools
                    ? "matching "
                    : "",
                offered.text);
}

// No node has room for even one task.
static bool explain_task(const struct shape *shape, const struct request *request,
                         const struct cluster *cluster, struct error *why)
{
    struct largest largest = largest_suited(request, cluster);
    if (cluster->nodes.count == 0)
        return fail(why, "the cluster has no nodes");
    if (!largest.has_model)
        return fail(why, "no node has the GPU model %s", request->gpu_model);
    if (!largest.suits && !request->labels)
        return fail(why,
                    "no node in its partition has the GPU model and the features that it asks for");
    if (!largest.suits)
        return explain_labels(request, why);
    if (request->gpus > largest.gpus)
        return too_large(why, request, human_count(in_wholes(request->gpus), "GPU"),
                         exact_amount(largest.gpus));
    if (request->cpus > largest.cpus)
        return too_large(why, request,
                         phrase_of("%s CPU%s", exact_amount(request->cpus).text,
                                   request->cpus == WHOLE ? "" : "s"),
                         exact_amount(largest.cpus));
    const struct layout *layout = shape_layout(shape);
    double memory = (double)(request->memory + layout->memory) +
                    (double)layout->memory_per_cpu * in_wholes(request->cpus + layout->cpus);
    if (memory > (double)largest.memory)
        return too_large(why, request, phrase_of("%s of memory", human_memory(memory).text),
                         human_memory((double)largest.memory));
    if (shape->gpu_memory > largest.gpu_memory)
        return too_large(
            why, request,
            phrase_of("%.40s on one GPU", human_memory((double)shape->gpu_memory).text),
            human_memory((double)largest.gpu_memory));
    for (const struct resource *wanted = request->resources; wanted && wanted->name; wanted++) {
        int64_t offered = most_of_resource(request, cluster, wanted->name);
        if (wanted->amount > offered)
            return too_large(why, request,
                             phrase_of("%s of %s", exact_amount(wanted->amount).text, wanted->name),
                             exact_amount(offered));
    }
    return fail(why, "no one node has all that a task needs: each lacks something different");
}

// The slots of the `count` nodes that have the most.
static int64_t slots_on_best(const struct shape *shape, const struct cluster *cluster,
                             const struct node_avail *empty, int64_t count)
{
    int64_t total = 0;
    for (int64_t below = INT64_MAX; count > 0 && below > 0;) {
        int64_t best = 0;
        int64_t nodes = 0;
        for (size_t pool = 0; pool < cluster->pools.count; pool++) {
            int64_t slots = avail_slots(&empty[pool], shape);
            if (slots >= below || slots < best)
                continue;
            nodes = (slots == best ? nodes : 0) + cluster->pools.items[pool].nodes;
            best = slots;
        }
        total += best * min_i64(nodes, count);
        count -= nodes;
        below = best;
    }
    return total;
}

bool shape_can_run(const struct shape *shape, const struct request *request,
                   const struct cluster *cluster, const struct node_avail *empty,
                   struct error *why_not)
{
    int64_t nodes = 0;
    int64_t slots = 0;
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        int64_t each = avail_slots(&empty[pool], shape);
        nodes += each ? cluster->pools.items[pool].nodes : 0;
        slots += each * cluster->pools.items[pool].nodes;
    }
    if (shape->nodes > shape->tasks)
        return fail(why_not, "it has %s for %s; each node needs a task",
                    human_count((double)shape->tasks, "task").text,
                    human_count((double)shape->nodes, "node").text);
    if (nodes == 0)
        return explain_task(shape, request, cluster, why_not);
    if (shape->nodes > nodes)
        return fail(why_not, "it needs %s and only %s could hold one of its tasks",
                    human_count((double)shape->nodes, "node").text,
                    human_number((double)nodes).text);
    if (shape->max_nodes)
        slots = slots_on_best(shape, cluster, empty, shape->max_nodes);
    if (slots >= shape->tasks)
        return true;
    struct phrase where = shape->max_nodes ? human_count((double)shape->max_nodes, "node")
                                           : phrase_of(request_ext(request)->filter.pools
                                                           ? "the nodes that it may use"
                                                           : "the whole cluster");
    error_write(why_not, false, "it has %s and only %s would fit on %s",
                human_count((double)shape->tasks, "task").text, human_number((double)slots).text,
                where.text);
    if (request->max_per_node)
        error_append(why_not, " with at most %s on each node",
                     exact_count(request->max_per_node).text);
    return false;
}
