#include "sim/explain/explain.h"

#include "base/io/json.h"
#include "sim/results/figures.h"

// Each takes a few hundred bytes.
enum { MOST_SINGLY = 1000000 };

struct filler {
    struct observer observer;
    const struct request *request;
    json_t *summary;
};

// Copies whose tasks may go anywhere fit just as one job with all their tasks does.
static int64_t place_copies(struct scheduler *scheduler, uint32_t shape, struct request request,
                            bool *has_more)
{
    if (request.tasks == 1 && !request.terms)
        request.nodes = request.max_per_node = 0;
    int64_t copies = 0;
    if (request.terms || request.nodes ||
        (request.max_per_node && request.max_per_node < request.tasks)) {
        while (copies < MOST_SINGLY && scheduler_place(scheduler, shape))
            copies++;
        *has_more = copies == MOST_SINGLY;
        return copies;
    }
    request.max_per_node = 0;
    int64_t slots = outlook_vacancy(scheduler, scheduler_add_shape(scheduler, &request)).slots;
    *has_more = slots >= COUNT_MAX;
    copies = least(slots, COUNT_MAX) / request.tasks;
    request.tasks *= copies;
    if (copies > 0 && !*has_more)
        scheduler_place(scheduler, scheduler_add_shape(scheduler, &request));
    return copies;
}

// The custom resource without which the request would fit, or else its first.
static const char *scarce_resource(struct scheduler *scheduler, struct request request)
{
    const struct resource *all = request.resources;
    for (const struct resource *each = all; each->name; each++) {
        const struct resource alone[] = {*each, {0}};
        request.resources = alone;
        if (outlook_cause(scheduler, scheduler_add_shape(scheduler, &request)) != CAUSE_QUEUE)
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
        outlook_cause(scheduler, scheduler_add_shape(scheduler, &plain)) == CAUSE_QUEUE)
        return scarce_resource(scheduler, *request);
    plain = *request;
    plain.nodes = plain.max_per_node = 0;
    if (scheduler_rejection(scheduler, scheduler_add_shape(scheduler, request)) &&
        !scheduler_rejection(scheduler, scheduler_add_shape(scheduler, &plain)))
        return "nodes";
    if (cause == CAUSE_FULL || cause == CAUSE_FRAGMENTED)
        return request->gpus ? "gpu" : request->cpus ? "cpu" : "nodes";
    return CAUSE_NAMES[cause];
}

static void fill(struct observer *observer, const struct engine *engine)
{
    struct filler *filler = (struct filler *)observer;
    struct scheduler *scheduler = engine_scheduler(engine);
    uint32_t shape = scheduler_add_shape(scheduler, filler->request);
    const char *rejection = scheduler_rejection(scheduler, shape);
    bool has_more = false;
    int64_t copies = rejection ? 0 : place_copies(scheduler, shape, *filler->request, &has_more);
    enum cause cause = outlook_cause(scheduler, shape);
    json_t *summary = filler->summary;
    json_put_number(summary, "copies", (double)copies);
    json_put(summary, "limited_by",
             has_more ? NULL : json_string(limit_of(scheduler, filler->request, cause)));
    json_put(summary, "fragmented",
             json_boolean(!has_more && !rejection && cause == CAUSE_FRAGMENTED));
    json_put(summary, "rejection", rejection ? json_of_words(rejection) : NULL);
    struct leftover left = outlook_leftover(scheduler);
    json_put(summary, "left",
             has_more ? NULL
                      : json_pack("{so so so}", "cpus", json_of_number(in_wholes(left.cpus)),
                                  "memory_mib", json_of_number(left.memory / MIB), "gpus",
                                  json_of_number(in_wholes(left.gpus))));
}

bool explain_request(struct trial *trial, const struct request *request, json_t *summary,
                     struct error *error)
{
    struct filler filler = {{.see_last = fill}, request, summary};
    struct setup setup = setup_bare(&trial->setup);
    struct workload none = {0};
    setup.observer = &filler.observer;
    setup.workload = setup.until == NEVER ? &none : setup.workload;

    // A copy that overflowed a GPU's memory would fail, and so does not fit.
    struct policy respecting = policy_respecting_gpu_memory(setup.policy);
    if (request->gpu_memory)
        setup.policy = &respecting;
    json_object_update_new(summary, figures_of_cluster(setup.cluster));
    return engine_run(&setup, &trial->schedule, error);
}
