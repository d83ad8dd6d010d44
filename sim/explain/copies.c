#include "sim/explain/explain.h"

#include "base/io/json.h"
#include "sim/results/figures.h"

// Each takes a few hundred bytes.
enum { MAX_SINGLY = 1000000 };

struct filler {
    struct observer observer;
    const struct request *request;
    json_t *summary;
};

// Copies whose tasks may go anywhere fit just as one job with all their tasks does.
static int64_t place_copies(struct scheduler *scheduler, uint32_t shape, struct request request,
                            bool *has_more)
{
    if (request.tasks == 1 && !request.ext)
        request.nodes = request.max_per_node = 0;
    int64_t copies = 0;
    if (request.ext || request.nodes ||
        (request.max_per_node && request.max_per_node < request.tasks)) {
        while (copies < MAX_SINGLY && scheduler_place(scheduler, shape))
            copies++;
        *has_more = copies == MAX_SINGLY;
        return copies;
    }
    request.max_per_node = 0;
    int64_t slots = query_vacancy(scheduler, scheduler_shape_for(scheduler, &request)).slots;
    *has_more = slots >= COUNT_MAX;
    copies = min_i64(slots, COUNT_MAX) / request.tasks;
    request.tasks *= copies;
    if (copies > 0 && !*has_more)
        scheduler_place(scheduler, scheduler_shape_for(scheduler, &request));
    return copies;
}

// The custom resource without which the request would fit, or else its first.
static const char *scarce_resource(struct scheduler *scheduler, struct request request)
{
    const struct resource *all = request.resources;
    for (const struct resource *each = all; each->name; each++) {
        const struct resource alone[] = {*each, {0}};
        request.resources = alone;
        if (query_cause(scheduler, scheduler_shape_for(scheduler, &request)) != CAUSE_QUEUE)
            return each->name;
    }
    return all->name;
}

static const char *limit_of(struct scheduler *scheduler, const struct request *request,
                            enum cause cause)
{
    struct request plain = *request;
    plain.resources = NULL;
    // A pool without enough of a custom resource does not suit at all, which would read as `full`.
    if (request->resources &&
        query_cause(scheduler, scheduler_shape_for(scheduler, &plain)) == CAUSE_QUEUE)
        return scarce_resource(scheduler, *request);
    plain = *request;
    plain.nodes = plain.max_per_node = 0;
    if (scheduler_rejection(scheduler, scheduler_shape_for(scheduler, request)) &&
        !scheduler_rejection(scheduler, scheduler_shape_for(scheduler, &plain)))
        return "nodes";
    if (cause == CAUSE_FULL || cause == CAUSE_FRAGMENTED)
        return request->gpus ? "gpu" : request->cpus ? "cpu" : "nodes";
    return CAUSE_NAMES[cause];
}

static void fill(struct observer *observer, const struct engine *engine)
{
    struct filler *filler = (struct filler *)observer;
    struct scheduler *scheduler = engine_scheduler(engine);
    uint32_t shape = scheduler_shape_for(scheduler, filler->request);
    const char *rejection = scheduler_rejection(scheduler, shape);
    bool has_more = false;
    int64_t copies = rejection ? 0 : place_copies(scheduler, shape, *filler->request, &has_more);
    enum cause cause = query_cause(scheduler, shape);
    json_t *summary = filler->summary;
    json_put_number(summary, "copies", (double)copies);
    json_put(summary, "limited_by",
             has_more ? NULL : json_string(limit_of(scheduler, filler->request, cause)));
    json_put(summary, "fragmented",
             json_boolean(!has_more && !rejection && cause == CAUSE_FRAGMENTED));
    json_put(summary, "rejection", rejection ? json_of_words(rejection) : NULL);
    struct leftover left = query_leftover(scheduler);
    json_put(summary, "left",
             has_more ? NULL
                      : json_pack("{so so so}", "cpus", json_of_number(in_wholes(left.cpus)),
                                  "memory_mib", json_of_number(left.memory / MIB), "gpus",
                                  json_of_number(in_wholes(left.gpus))));
}

bool explain_request(struct replication *run, const struct request *request, json_t *summary,
                     struct error *error)
{
    struct filler filler = {{.see_last = fill}, request, summary};
    struct sim_config config = sim_config_bare(&run->config);
    struct workload none = {0};
    config.observer = &filler.observer;
    config.workload = config.until == NEVER ? &none : config.workload;

    // A copy that overflowed a GPU's memory would fail, and so does not fit.
    struct policy respecting = policy_respecting_gpu_memory(config.policy);
    if (request->gpu_memory)
        config.policy = &respecting;
    json_object_update_new(summary, figures_of_cluster(config.cluster));
    return engine_run(&config, &run->schedule, error);
}
