#include "sim/engine/shapes.h"

#include "base/util/memory.h"

void shapes_add_requests(struct shapes *shapes, const struct workload *workload)
{
    size_t requests = intern_count(&workload->requests);
    shapes->of_request = memory_resize(shapes->of_request, requests, sizeof *shapes->of_request);

    for (size_t index = shapes->request_count; index < requests; index++) {
        uint32_t shape = scheduler_shape_for(shapes->scheduler, workload_request(workload, index));
        shapes->of_request[index] = shape;
        if (shape >= shapes->count)
            shapes->count = shape + 1;
    }
    shapes->request_count = requests;
}

static void count_jobs(struct shapes *shapes, const struct workload *workload)
{
    shapes->jobs = memory_zeroed(shapes->count, sizeof *shapes->jobs);
    for (size_t job = 0; job < workload->jobs.count; job++) {
        uint32_t shape = shapes->of_request[workload->jobs.items[job].request];
        shapes->jobs[shape]++;
    }

    for (uint32_t shape = 0; shape < shapes->count; shape++)
        if (scheduler_rejection(shapes->scheduler, shape))
            shapes->jobs[shape] = 0;
}

static void announce_jobs(const struct shapes *shapes)
{
    for (uint32_t shape = 0; shape < shapes->count; shape++)
        if (shapes->jobs[shape] > 0)
            scheduler_expect_jobs(shapes->scheduler, shape, shapes->jobs[shape]);
}

struct shapes shapes_open(const struct sim_config *config, bool counts_jobs)
{
    struct shapes shapes = {.scheduler =
                                scheduler_create(config->cluster, config->policy, config->seed)};
    shapes_add_requests(&shapes, config->workload);

    bool learns_in_advance = policy_learns_in_advance(config->policy);
    if (counts_jobs || learns_in_advance)
        count_jobs(&shapes, config->workload);
    if (learns_in_advance)
        announce_jobs(&shapes);
    return shapes;
}

void shapes_close(struct shapes *shapes)
{
    scheduler_destroy(shapes->scheduler);
    free(shapes->of_request);
    free(shapes->jobs);
}
