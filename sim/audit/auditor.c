#include "sim/audit/auditor.h"

#include <string.h>

#include "base/util/memory.h"
#include "sim/audit/reference.h"

static struct audit_node empty_node(const struct pool *pool, struct arena *arena)
{
    struct audit_node node = {.free_cpus = pool->cpus, .free_memory = pool->memory};

    node.devices = arena_zeroed(arena, (size_t)pool_devices(pool), sizeof *node.devices);
    for (int32_t device = 0; device < pool_devices(pool); device++) {
        node.devices[device].free = reference_device_capacity(pool);
        node.free_gpus += node.devices[device].free;
    }

    size_t resource_count = 0;
    while (pool->resources && pool->resources[resource_count].name)
        resource_count++;
    node.free_resources = arena_zeroed(arena, resource_count, sizeof *node.free_resources);
    for (size_t index = 0; index < resource_count; index++)
        node.free_resources[index] = pool->resources[index].amount;
    return node;
}

static void init_nodes(struct auditor *auditor)
{
    struct arena *arena = &auditor->arena;
    size_t node_count = auditor->config->cluster->nodes.count;
    auditor->nodes = arena_zeroed(arena, node_count, sizeof *auditor->nodes);
    auditor->empty_nodes = arena_zeroed(arena, node_count, sizeof *auditor->empty_nodes);
    auditor->slots = arena_zeroed(arena, node_count, sizeof *auditor->slots);

    for (size_t node = 0; node < node_count; node++) {
        auditor->nodes[node] = empty_node(auditor_pool(auditor, node), arena);
        auditor->empty_nodes[node] = empty_node(auditor_pool(auditor, node), arena);
    }
}

// Returns a copy of the request without what the scheduler does not see, in any of its parts. Equal
// copies have one address. `copies` owns them.
static const struct request *request_as_seen(const struct policy *policy,
                                             const struct request *request, struct intern *copies)
{
    if (!request)
        return NULL;

    struct request_ext ext = *request_ext(request);
    ext.alternative = request_as_seen(policy, ext.alternative, copies);
    ext.next_group = request_as_seen(policy, ext.next_group, copies);

    struct request seen = *request;
    seen.ext = intern_copy(copies, &ext, sizeof ext);
    seen.source = NULL;
    seen.gpu_busy = 0;
    if (!policy_respects_gpu_memory(policy))
        seen.gpu_memory = 0;
    return intern_copy(copies, &seen, sizeof seen);
}

// Jobs share a throttle if their requests differ only in what the scheduler does not see.
static void init_throttles(struct auditor *auditor)
{
    const struct sim_config *config = auditor->config;
    struct arena *arena = &auditor->arena;
    size_t request_count = intern_count(&config->workload->requests);
    auditor->throttle_of = arena_zeroed(arena, request_count, sizeof *auditor->throttle_of);

    struct intern copies = {0};
    struct intern throttles = {0};
    for (size_t index = 0; index < request_count; index++) {
        const struct request *request = workload_request(config->workload, index);
        if (request_ext(request)->queue.max_running == 0)
            continue;

        const struct request *seen = request_as_seen(config->policy, request, &copies);
        auditor->throttle_of[index] = 1 + intern_add(&throttles, seen, sizeof *seen);
    }

    size_t throttle_count = 1 + intern_count(&throttles);
    auditor->throttle_use = arena_zeroed(arena, throttle_count, sizeof *auditor->throttle_use);
    intern_free(&throttles);
    intern_free(&copies);
}

// The head serves submits one at a time, in order.
static void init_submit_times(struct auditor *auditor)
{
    size_t job_count = auditor->schedule->submitted;
    auditor->submit_served_at = arena_zeroed(&auditor->arena, job_count, sizeof(int64_t));

    int64_t busy_until = 0;
    for (size_t job = 0; job < job_count; job++) {
        int64_t begin = max_i64(busy_until, auditor_job(auditor, job)->submit);
        busy_until = begin + auditor->head.submit_time;
        auditor->submit_served_at[job] = busy_until;
    }
}

static bool can_slow_jobs(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->kinds || pool->sharing.mode != SHARING_NONE)
            return true;
    }
    return false;
}

void auditor_init(struct auditor *auditor, const struct sim_config *config,
                  const struct schedule *schedule)
{
    *auditor = (struct auditor){
        .config = config,
        .schedule = schedule,
        .head = sim_config_head(config),
        .jobs_can_slow = can_slow_jobs(config->cluster),
    };
    init_nodes(auditor);
    init_throttles(auditor);
    init_submit_times(auditor);

    struct arena *arena = &auditor->arena;
    size_t user_count = intern_count(&config->workload->users);
    auditor->quota_use = arena_zeroed(arena, user_count, sizeof *auditor->quota_use);
    if (auditor->jobs_can_slow)
        auditor->work_done = arena_zeroed(arena, schedule->history.attempts.count, sizeof(double));
}

void auditor_free(struct auditor *auditor)
{
    arena_free(&auditor->arena);
}

void auditor_report(struct auditor *auditor, size_t job, int64_t time, enum audit_fault fault)
{
    INVARIANT(fault != AUDIT_OK);

    struct findings *findings = &auditor->findings;
    if (findings->count < FINDINGS_KEPT) {
        findings->first[findings->count] = (struct finding){
            .job = job,
            .time = time,
            .kind = fault,
            .fault = AUDIT_FAULT_TEXTS[fault],
        };
    }
    findings->count++;
}

int64_t *audit_node_resource(const struct audit_node *node, const struct pool *pool,
                             const char *name)
{
    for (size_t index = 0; pool->resources && pool->resources[index].name; index++)
        if (strcmp(pool->resources[index].name, name) == 0)
            return &node->free_resources[index];
    return NULL;
}

// The functions named add_* add `copies` of something to what is in use: 1 to acquire it, and -1 to
// release it. Each returns false if it leaves anything overbooked.

static bool add_devices(struct auditor *auditor, const struct attempt_node *alloc,
                        const struct request *request, int64_t copies)
{
    struct audit_node *node = &auditor->nodes[alloc->node];
    int64_t per_task = reference_gpus_per_device(request);
    if (request_ext(request)->layout.takes_node)
        per_task = WHOLE;

    bool fits = true;
    for (size_t index = 0; index < alloc->device_count; index++) {
        struct device_alloc held = auditor_device_alloc(auditor, alloc, index);
        struct audit_device *device = &node->devices[held.device];
        int64_t tasks = held.amount / per_task;

        node->free_gpus -= copies * held.amount;
        device->free -= copies * held.amount;
        device->busy += copies * tasks * request->gpu_busy;
        device->used_memory += (wide_int)copies * tasks * request->gpu_memory;
        if (device->free < 0)
            fits = false;

        // A job may have several bundles on one device, and counts once.
        if (device->last_change != auditor->change_count)
            device->job_count += copies;
        device->last_change = auditor->change_count;
    }
    return fits;
}

static bool add_resources(struct auditor *auditor, const struct attempt_node *alloc,
                          const struct request *request, int64_t copies)
{
    const struct audit_node *node = &auditor->nodes[alloc->node];
    const struct pool *pool = auditor_pool(auditor, alloc->node);

    bool fits = true;
    for (const struct resource *wanted = request->resources; wanted && wanted->name; wanted++) {
        int64_t *available = audit_node_resource(node, pool, wanted->name);
        if (available)
            *available -= copies * alloc->tasks * wanted->amount;
        if (!available || *available < 0)
            fits = false;
    }
    return fits;
}

static bool add_node_alloc(struct auditor *auditor, const struct attempt_node *alloc,
                           const struct request *request, int64_t copies)
{
    const struct pool *pool = auditor_pool(auditor, alloc->node);
    struct reference_need need = reference_need(request, pool, alloc->tasks);
    if (need.exceeds_node)
        return false;

    struct audit_node *node = &auditor->nodes[alloc->node];
    node->allocation_count += copies;
    node->free_cpus -= copies * need.booked_cpus;
    node->free_memory -= copies * need.memory;
    bool devices_fit = add_devices(auditor, alloc, request, copies);
    bool resources_fit = add_resources(auditor, alloc, request, copies);

    return node->free_cpus >= 0 && node->free_memory >= 0 && devices_fit && resources_fit;
}

static bool add_attempt(struct auditor *auditor, const struct attempt *attempt, int64_t copies)
{
    const struct job *job = auditor_job(auditor, attempt->job);
    const struct request *request = auditor_request(auditor, attempt->job);
    auditor->change_count++;

    uint32_t throttle = auditor->throttle_of[job->request];
    auditor->throttle_use[throttle] += copies;
    if (auditor->config->policy->quota_count > 0) {
        struct request_totals total = reference_total(request);
        struct quota *use = &auditor->quota_use[job->user];
        use->jobs += copies;
        use->cpus += copies * (int64_t)total.cpus;
        use->gpus += copies * (int64_t)total.gpus;
    }

    bool fits = true;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, attempt, index);
        if (!add_node_alloc(auditor, alloc, request_part(request, alloc->part), copies))
            fits = false;
    }
    return fits;
}

bool auditor_acquire(struct auditor *auditor, size_t attempt)
{
    return add_attempt(auditor, auditor_attempt(auditor, attempt), 1);
}

void auditor_release(struct auditor *auditor, size_t attempt)
{
    add_attempt(auditor, auditor_attempt(auditor, attempt), -1);
}

// Whether the job's throttle and its user's quota would hold with `extra` more jobs like it.
static bool is_within_limits(const struct auditor *auditor, size_t index, int64_t extra)
{
    const struct sim_config *config = auditor->config;
    const struct job *job = auditor_job(auditor, index);
    const struct request *request = auditor_request(auditor, index);

    int64_t max_running = request_ext(request)->queue.max_running;
    uint32_t throttle = auditor->throttle_of[job->request];
    if (max_running && auditor->throttle_use[throttle] + extra > max_running)
        return false;
    if (config->policy->quota_count == 0)
        return true;

    const char *user = intern_at(&config->workload->users, job->user);
    struct quota quota = reference_quota(config->policy, user);
    struct quota use = auditor->quota_use[job->user];
    struct request_totals total = reference_total(request);
    double cpus = (double)use.cpus + (double)extra * total.cpus;
    double gpus = (double)use.gpus + (double)extra * total.gpus;
    return use.jobs + extra <= quota.jobs && cpus <= (double)quota.cpus &&
           gpus <= (double)quota.gpus;
}

bool auditor_limits_are_kept(const struct auditor *auditor, size_t job)
{
    return is_within_limits(auditor, job, 0);
}

bool auditor_limits_allow_start(const struct auditor *auditor, size_t job)
{
    return is_within_limits(auditor, job, 1);
}
