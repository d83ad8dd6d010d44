// Counts the copies of a request that fit. When the run is over, an observer places copies on its
// scheduler until one does not fit, and then asks the scheduler what that one lacks. The
// pools that scale are then given all the nodes that they may have, and the count goes on.
#include "sim/explain/explain.h"

#include "base/io/json.h"
#include "scheduler/lifecycle/provider.h"
#include "sim/results/figures.h"

// Each copy that is placed by itself takes a few hundred bytes.
enum { MAX_SEPARATE_COPIES = 1000000 };

struct copy_counter {
    struct observer observer; // first, so that its function can find the counter
    const struct cluster *cluster;
    const struct request *request;
    json_t *summary;
};

struct copy_count {
    int64_t copies;
    bool is_lower_bound; // the counting stopped at a limit of its own, and more may fit
};

static enum cause cause_for(struct scheduler *scheduler, const struct request *request)
{
    return query_cause(scheduler, scheduler_shape_for(scheduler, request));
}

static bool fits_now(struct scheduler *scheduler, const struct request *request)
{
    return cause_for(scheduler, request) == CAUSE_QUEUE;
}

static bool can_ever_fit(struct scheduler *scheduler, const struct request *request)
{
    return !scheduler_rejection(scheduler, scheduler_shape_for(scheduler, request));
}

static struct request without_node_constraints(struct request request)
{
    request.nodes = 0;
    request.max_per_node = 0;
    return request;
}

// Whether each task may go wherever it fits, no matter where the others are.
static bool has_independent_tasks(const struct request *request)
{
    if (request->ext)
        return false;
    if (request->tasks == 1)
        return true;

    bool must_spread = request->max_per_node && request->max_per_node < request->tasks;
    return !request->nodes && !must_spread;
}

static struct copy_count place_separately(struct scheduler *scheduler, uint32_t shape)
{
    int64_t copies = 0;
    while (copies < MAX_SEPARATE_COPIES) {
        if (!scheduler_place(scheduler, shape))
            return (struct copy_count){.copies = copies};
        copies++;
    }
    return (struct copy_count){.copies = copies, .is_lower_bound = true};
}

// Copies with independent tasks fit just as one job with all their tasks does. So it takes one
// query to count them, and one placement to leave the cluster full.
static struct copy_count place_together(struct scheduler *scheduler, const struct request *request)
{
    struct request combined = without_node_constraints(*request);
    int64_t slots = query_vacancy(scheduler, scheduler_shape_for(scheduler, &combined)).slots;
    if (slots >= COUNT_MAX)
        return (struct copy_count){.copies = COUNT_MAX / request->tasks, .is_lower_bound = true};

    int64_t copies = slots / request->tasks;
    if (copies > 0) {
        combined.tasks *= copies;
        scheduler_place(scheduler, scheduler_shape_for(scheduler, &combined));
    }
    return (struct copy_count){.copies = copies};
}

static struct copy_count place_copies(struct scheduler *scheduler, const struct request *request)
{
    if (!can_ever_fit(scheduler, request))
        return (struct copy_count){.copies = 0};
    if (has_independent_tasks(request))
        return place_together(scheduler, request);
    return place_separately(scheduler, scheduler_shape_for(scheduler, request));
}

// The pool that may still grow, and whose nodes hold the most tasks; or NO_INDEX.
static uint32_t roomiest_pool(const struct copy_counter *counter, const struct engine *engine)
{
    struct scheduler *scheduler = engine_scheduler(engine);
    uint32_t shape = scheduler_shape_for(scheduler, counter->request);
    uint32_t roomiest = NO_INDEX;
    int64_t most_slots = -1;
    for (uint32_t pool = 0; pool < counter->cluster->pools.count; pool++) {
        int64_t slots = query_slots_on_empty_node(scheduler, shape, pool);
        if (slots > most_slots && provider_next_absent(engine_provider(engine), pool) != NO_INDEX) {
            roomiest = pool;
            most_slots = slots;
        }
    }
    return roomiest;
}

// The order matters where the pools have a maximum together.
static void bring_up_all_nodes(const struct copy_counter *counter, const struct engine *engine)
{
    struct provider *provider = engine_provider(engine);
    provider_finish_boots(provider, engine_now(engine));

    for (uint32_t pool; (pool = roomiest_pool(counter, engine)) != NO_INDEX;)
        for (uint32_t node; (node = provider_next_absent(provider, pool)) != NO_INDEX;)
            provider_adopt(provider, node, engine_now(engine));
}

// Places copies on the nodes that are up, notes how many, and then goes on with all others.
static struct copy_count place_copies_at_max(const struct copy_counter *counter,
                                             const struct engine *engine)
{
    struct copy_count count = place_copies(engine_scheduler(engine), counter->request);
    if (!engine_provider(engine) || count.is_lower_bound)
        return count;
    json_put_number(counter->summary, "copies_without_boot", (double)count.copies);

    bring_up_all_nodes(counter, engine);
    struct copy_count more = place_copies(engine_scheduler(engine), counter->request);
    more.copies += count.copies;
    return more;
}

// The first custom resource that keeps the request from fitting all by itself, or else the first
// that it has.
static const char *scarce_resource(struct scheduler *scheduler, const struct request *request)
{
    for (const struct resource *resource = request->resources; resource->name; resource++) {
        const struct resource alone[] = {*resource, {0}};
        struct request with_one = *request;
        with_one.resources = alone;
        if (!fits_now(scheduler, &with_one))
            return resource->name;
    }
    return request->resources[0].name;
}

// What a further copy lacks, in the words of `limited_by`. `cause` is why it does not fit.
static const char *limiting_resource(struct scheduler *scheduler, const struct request *request,
                                     enum cause cause)
{
    // A pool without enough of a custom resource does not suit at all, which would read as `full`.
    if (request->resources) {
        struct request without_resources = *request;
        without_resources.resources = NULL;
        if (fits_now(scheduler, &without_resources))
            return scarce_resource(scheduler, request);
    }

    struct request unconstrained = without_node_constraints(*request);
    if (!can_ever_fit(scheduler, request) && can_ever_fit(scheduler, &unconstrained))
        return "nodes";

    if (cause != CAUSE_FULL && cause != CAUSE_FRAGMENTED)
        return CAUSE_NAMES[cause];
    if (request->gpus)
        return "gpu";
    if (request->cpus)
        return "cpu";
    return "nodes";
}

static json_t *describe_leftover(const struct scheduler *scheduler)
{
    struct leftover left = query_leftover(scheduler);
    json_t *figures = json_object();
    json_put_number(figures, "cpus", in_wholes(left.cpus));
    json_put_number(figures, "memory_mib", left.memory / MIB);
    json_put_number(figures, "gpus", in_wholes(left.gpus));
    return figures;
}

// A new text that names the limit, or whatever else a further copy would wait for; or NULL.
static json_t *describe_obstacle(struct scheduler *scheduler, const struct request *request)
{
    struct error words;
    if (!query_obstacle(scheduler, scheduler_shape_for(scheduler, request), &words))
        return NULL;
    return json_of_text(words.text);
}

static void count_copies(struct observer *observer, const struct engine *engine)
{
    const struct copy_counter *counter = (const struct copy_counter *)observer;
    const struct request *request = counter->request;
    struct scheduler *scheduler = engine_scheduler(engine);
    const char *rejection = scheduler_rejection(scheduler, scheduler_shape_for(scheduler, request));
    struct copy_count count = place_copies_at_max(counter, engine);

    // If more copies may fit, nothing can be said of what limits them or of what is left.
    json_t *limited_by = NULL;
    json_t *left = NULL;
    json_t *obstacle = NULL;
    bool is_fragmented = false;
    if (!count.is_lower_bound) {
        // Nodes are still absent only if a maximum keeps them so.
        enum cause cause = cause_for(scheduler, request);
        if (cause == CAUSE_BOOT)
            cause = query_cause_on_up_nodes(scheduler, scheduler_shape_for(scheduler, request));
        limited_by = json_string(limiting_resource(scheduler, request, cause));
        left = describe_leftover(scheduler);
        is_fragmented = !rejection && cause == CAUSE_FRAGMENTED;
        if (!rejection)
            obstacle = describe_obstacle(scheduler, request);
    }

    json_t *summary = counter->summary;
    json_put_number(summary, "copies", (double)count.copies);
    json_put(summary, "limited_by", limited_by);
    json_put(summary, "obstacle", obstacle);
    json_put(summary, "fragmented", json_boolean(is_fragmented));
    json_put(summary, "rejection", rejection ? json_of_text(rejection) : NULL);
    json_put(summary, "left", left);
}

bool explain_request(struct replication *run, const struct request *request, json_t *summary,
                     struct error *error)
{
    struct copy_counter counter = {
        .observer.after_run = count_copies,
        .cluster = run->config.cluster,
        .request = request,
        .summary = summary,
    };
    struct sim_config config = sim_config_unobserved(&run->config);
    config.observer = &counter.observer;

    // Without `until` the question is about the empty cluster, so no job needs to run.
    struct workload no_jobs = {0};
    if (config.until == NEVER)
        config.workload = &no_jobs;

    // A copy that overflowed a GPU's memory would fail, and so does not fit.
    struct policy strict_policy = policy_respecting_gpu_memory(config.policy);
    if (request->gpu_memory)
        config.policy = &strict_policy;

    json_object_update_new(summary, figures_of_cluster(config.cluster));
    return engine_run(&config, &run->schedule, error);
}
