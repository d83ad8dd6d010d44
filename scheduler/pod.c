#include "scheduler/pod.h"

#include "scheduler/selector.h"
#include "scheduler/taints.h"

// What Kubernetes scores for a container without a request.
#define MISSING_CPUS (WHOLE / 10)
#define MISSING_MEMORY (200 * MIB)

const struct pod *request_pod(const struct request *request)
{
    static const struct pod NONE = {0};
    const struct pod *pod = request_ext(request)->pod;
    return pod ? pod : &NONE;
}

struct pod_amounts request_scored_amounts(const struct request *request)
{
    const struct pod *pod = request_pod(request);
    struct pod_amounts scored = pod->scored;
    if (!pod->states_scored_cpus)
        scored.cpus = request->cpus > 0 ? request->cpus : MISSING_CPUS;
    if (!pod->states_scored_memory)
        scored.memory = request->memory > 0 ? request->memory : MISSING_MEMORY;
    return scored;
}

bool pod_allows_node(const struct pod *pod, const struct pool *pool, const char *name)
{
    if (pod->exempt_nodes && (!name || list_has(pod->exempt_nodes, name)))
        return true;
    if (taints_untolerated(pool->taints, pod->tolerations).barring > 0)
        return false;

    struct selectable node = {.labels = pool->labels, .node_name = name};
    return selector_holds(pod->affinity, node);
}

bool pod_names_nodes(const struct pod *pod)
{
    return pod->exempt_nodes || selector_names_nodes(pod->affinity);
}
