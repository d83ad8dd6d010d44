#include "sim/explain/request_unit.h"

#include "workloads/model/request_source.h"

static int64_t bundle_count(const struct request *request)
{
    int64_t count = 0;
    for (; request; request = request_ext(request)->next_group)
        count += request->tasks;
    return count;
}

struct request_unit request_unit_of(const struct request *request)
{
    const struct request_source *source = request_source(request);
    const struct layout *layout = &request_ext(request)->layout;
    if (source->bundles)
        return (struct request_unit){.name = "bundle", .count = bundle_count(request)};
    if (layout->gpus_are_per_node)
        return (struct request_unit){.name = "node", .count = max_i64(request->nodes, 1)};

    bool is_total_of_gpus = source->sbatch && layout->sizing == SIZING_BY_ALL_GPUS;
    if (is_total_of_gpus && request->tasks > 1)
        return (struct request_unit){.name = "GPU", .count = request->tasks};
    if (is_total_of_gpus || request->max_per_node == 1 || request->nodes == request->tasks)
        return (struct request_unit){.name = "node", .count = request->tasks};
    return (struct request_unit){.name = "task", .count = request->tasks};
}
