#include "sim/engine/shapes.h"

#include "base/util/memory.h"

static void count_jobs(struct shapes *shapes, const struct workload *workload)
{
    shapes->jobs = memory_zeroed(shapes->count, sizeof *shapes->jobs);
    for (size_t job = 0; job < workload->jobs.count; job++)
        shapes->jobs[shapes->of_request[workload->jobs.items[job].request]]++;
    for (uint32_t shape = 0; shape < shapes->count; shape++)
        if (scheduler_rejection(shapes->scheduler, shape))
            shapes->jobs[shape] = 0;
}

struct shapes shapes_open(const struct sim_config *config, bool counts_jobs)
{
    size_t requests = intern_count(&config->workload->requests);
    struct shapes shapes = {scheduler_create(config->cluster, config->policy, config->seed),
                            .of_request = memory_zeroed(requests, sizeof *shapes.of_request)};
    for (size_t index = 0; index < requests; index++) {
        uint32_t shape =
            scheduler_shape_for(shapes.scheduler, workload_request(config->workload, index));
        shapes.of_request[index] = shape;
        if (shape == shapes.count)
            shapes.count++;
    }
    bool has_foresight = policy_has_foresight(config->policy);
    if (counts_jobs || has_foresight)
        count_jobs(&shapes, config->workload);
    for (uint32_t shape = 0; has_foresight && shape < shapes.count; shape++)
        if (shapes.jobs[shape] > 0)
            scheduler_expect_jobs(shapes.scheduler, shape, shapes.jobs[shape]);
    return shapes;
}

void shapes_close(struct shapes *shapes)
{
    scheduler_destroy(shapes->scheduler);
    free(shapes->of_request);
    free(shapes->jobs);
}
