#include "sim/audit/fitting.h"

#include "sim/audit/pods.h"
#include "sim/audit/reference.h"

struct node_slots {
    uint32_t tree;
    int64_t slots;
};

struct audit_fitting {
    bool counts_gpu_memory;
    bool has_sockets;
    struct node_slots *found; // scratch space, with a place for each node

    uint32_t *form_of;   // by request
    struct intern forms; // of struct request
    struct intern parts; // what the forms point to
};

// One request, tried on one node.
struct node_fit {
    const struct request *request;
    const struct pool *pool;
    const struct audit_room *room;
    bool counts_gpu_memory;
};

// How many tasks could each book their part of this device.
static int64_t device_slots(const struct node_fit *fit, int32_t number)
{
    const struct request *request = fit->request;
    const struct audit_device *device = &fit->room->devices[number];
    int64_t per_task = reference_gpus_per_device(request);
    if (device->free < per_task || !reference_device_suits(fit->pool, number, request))
        return 0;

    int64_t slots = device->free / per_task;
    int64_t memory = reference_device_memory(fit->pool, number);
    if (!fit->counts_gpu_memory || memory == 0 || request->gpu_memory == 0)
        return slots;

    wide_int free_memory = memory - device->used_memory;
    if (free_memory < 0)
        return 0;
    return min_i64(slots, (int64_t)(free_memory / request->gpu_memory));
}

static bool has_gpus(const struct node_fit *fit, int64_t tasks)
{
    const struct request *request = fit->request;
    if (request->gpus == 0)
        return true;
    if (request_ext(request)->layout.gpus_are_per_node)
        tasks = 1;
    if (fit->room->gpus / tasks < request->gpus)
        return false;

    // A task's devices are distinct, so a device serves each task at most once.
    int64_t devices_per_task = request->gpus / reference_gpus_per_device(request);
    int64_t lacking = tasks * devices_per_task;
    for (int32_t device = 0; device < pool_devices(fit->pool); device++) {
        lacking -= min_i64(device_slots(fit, device), tasks);
        if (lacking <= 0)
            return true;
    }
    return false;
}

static bool has_resources(const struct node_fit *fit, int64_t tasks)
{
    for (const struct resource *wanted = fit->request->resources; wanted && wanted->name;
         wanted++) {
        const int64_t *available = audit_room_resource(fit->room, fit->pool, wanted->name);
        if (!available || *available / wanted->amount < tasks)
            return false;
    }
    return true;
}

static bool all_devices_are_idle(const struct node_fit *fit)
{
    for (int32_t device = 0; device < pool_devices(fit->pool); device++)
        if (fit->room->devices[device].job_count != 0)
            return false;
    return true;
}

static bool has_room(const struct node_fit *fit, int64_t tasks)
{
    if (tasks > fit->room->pods || !has_gpus(fit, tasks))
        return false;

    struct reference_need need = reference_need(fit->request, fit->pool, tasks);
    if (need.exceeds_node || need.booked_cpus > fit->room->cpus)
        return false;
    if (need.memory > fit->room->memory)
        return false;

    if (request_ext(fit->request)->layout.takes_node && !all_devices_are_idle(fit))
        return false;
    return has_resources(fit, tasks);
}

// How many of the job's tasks the node has room for, or 0 if that is less than `min_slots`.
static int64_t node_slots(const struct node_fit *fit, int64_t min_slots)
{
    int64_t max_slots = fit->request->tasks;
    if (fit->request->max_per_node)
        max_slots = min_i64(max_slots, fit->request->max_per_node);
    if (min_slots > max_slots || !has_room(fit, min_slots))
        return 0;

    // Bisect. The node has room for `min_slots` throughout, and not for more than `max_slots`.
    while (min_slots < max_slots) {
        int64_t middle = (min_slots + max_slots + 1) / 2;
        if (has_room(fit, middle))
            min_slots = middle;
        else
            max_slots = middle - 1;
    }
    return min_slots;
}

static struct node_fit node_fit_of(const struct auditor *auditor, const struct request *part,
                                   uint32_t node, const struct audit_room *room)
{
    return (struct node_fit){
        .request = part,
        .pool = auditor_pool(auditor, node),
        .room = room,
        .counts_gpu_memory = auditor->fitting->counts_gpu_memory,
    };
}

bool audit_has_slot(const struct auditor *auditor, const struct request *request, uint32_t node,
                    const struct audit_room *room)
{
    for (const struct request *part = request; part; part = request_ext(part)->alternative) {
        struct node_fit fit = node_fit_of(auditor, part, node, room);
        if (reference_node_suits(auditor->config->cluster, node, part) && has_room(&fit, 1))
            return true;
    }
    return false;
}

static int by_tree_then_most_slots(const void *left, const void *right)
{
    const struct node_slots *a = left;
    const struct node_slots *b = right;
    if (a->tree != b->tree)
        return compare_i64(a->tree, b->tree);
    return compare_i64(b->slots, a->slots);
}

// Whether the nodes of some one tree among these hold the request.
static bool are_enough(struct node_slots *found, size_t count, const struct request *request)
{
    if ((int64_t)count < request->nodes)
        return false;

    // A job that may use only so many nodes is best served by those with the most slots.
    qsort(found, count, sizeof *found, by_tree_then_most_slots);
    int64_t max_nodes = request_ext(request)->layout.max_nodes;
    if (max_nodes == 0)
        max_nodes = request->nodes;

    int64_t nodes = 0;
    int64_t slots = 0;
    for (size_t index = 0; index < count; index++) {
        if (index > 0 && found[index].tree != found[index - 1].tree) {
            nodes = 0;
            slots = 0;
        }

        nodes++;
        if (max_nodes == 0 || nodes <= max_nodes)
            slots += found[index].slots;
        if (nodes >= request->nodes && slots >= request->tasks)
            return true;
    }
    return false;
}

// Whether the request fits as it is, without turning to its alternatives.
static bool part_fits(const struct audit_view *view, const struct request *part)
{
    const struct auditor *auditor = view->auditor;

    // Each of the nodes that the job insists on must get at least one task.
    if (request_ext(part)->refusal || part->nodes > part->tasks)
        return false;

    struct node_slots *found = auditor->fitting->found;
    size_t count = 0;
    size_t next_try = 1;
    int64_t all_slots = 0;
    for (size_t index = 0; index < view->node_count; index++) {
        uint32_t node = view->nodes[index];
        if (!reference_node_suits(auditor->config->cluster, node, part))
            continue;
        struct node_fit fit = node_fit_of(auditor, part, node, view->room_of(view, node));
        if (!fit.room)
            continue;

        // If only the last node is left, it must hold the whole job. That spares a bisection at
        // every question on an SWF machine, which is one node with very many CPUs.
        bool must_hold_all = count == 0 && index + 1 == view->node_count;
        int64_t slots = node_slots(&fit, must_hold_all ? part->tasks : 1);
        if (slots == 0)
            continue;
        found[count] = (struct node_slots){auditor_node(auditor, node)->tree, slots};
        count++;
        all_slots += slots;

        // A job that fits seldom needs all the nodes to be looked at.
        if (count >= next_try && all_slots >= part->tasks) {
            if (are_enough(found, count, part))
                return true;
            next_try = 2 * count;
        }
    }
    return all_slots >= part->tasks && are_enough(found, count, part);
}

bool audit_fits(const struct audit_view *view, const struct request *request)
{
    for (const struct request *part = request; part; part = request_ext(part)->alternative)
        if (part_fits(view, part))
            return true;
    return false;
}

bool audit_fit_is_exact(const struct auditor *auditor, const struct request *request)
{
    bool is_bound = request_ext(request)->layout.binds_sockets && auditor->fitting->has_sockets;
    return !is_bound && !reference_is_bundled(request);
}

static const struct audit_room *empty_room_of(const struct audit_view *view, uint32_t node)
{
    return audit_empty_room(view->auditor, node);
}

struct audit_view audit_view_of_all(const struct auditor *auditor, audit_room_function *room_of)
{
    return (struct audit_view){
        .auditor = auditor,
        .nodes = auditor->nodes->numbers,
        .node_count = auditor->config->cluster->nodes.count,
        .room_of = room_of,
    };
}

bool audit_fits_empty_cluster(const struct auditor *auditor, const struct request *request)
{
    struct audit_view view = audit_view_of_all(auditor, empty_room_of);
    return reference_may_stay_pending(request) || audit_fits(&view, request);
}

// Returns a copy of the request without what has no bearing on where it fits, in any of its parts.
static struct request form_of(struct audit_fitting *fitting, const struct request *request)
{
    struct request_ext ext = *request_ext(request);
    ext.queue = (struct queue_attrs){0};
    ext.next_group = NULL;
    if (ext.alternative) {
        struct request alternative = form_of(fitting, ext.alternative);
        ext.alternative = intern_copy(&fitting->parts, &alternative, sizeof alternative);
    }

    struct request form = *request;
    form.ext = intern_copy(&fitting->parts, &ext, sizeof ext);
    form.source = NULL;
    form.gpu_busy = 0;
    return form;
}

struct audit_fitting *audit_fitting_create(struct auditor *auditor)
{
    const struct sim_config *config = auditor->config;
    struct arena *arena = &auditor->arena;
    size_t request_count = intern_count(&config->workload->requests);

    struct audit_fitting *fitting = arena_zeroed(arena, 1, sizeof *fitting);
    fitting->counts_gpu_memory = policy_respects_gpu_memory(config->policy);
    fitting->found = arena_zeroed(arena, config->cluster->nodes.count, sizeof *fitting->found);
    fitting->form_of = arena_zeroed(arena, request_count, sizeof *fitting->form_of);

    for (size_t pool = 0; pool < config->cluster->pools.count; pool++)
        fitting->has_sockets |= config->cluster->pools.items[pool].sockets > 1;
    for (size_t index = 0; index < request_count; index++) {
        struct request form = form_of(fitting, workload_request(config->workload, index));
        fitting->form_of[index] = intern_add(&fitting->forms, &form, sizeof form);
    }
    return fitting;
}

void audit_fitting_free(struct audit_fitting *fitting)
{
    intern_free(&fitting->forms);
    intern_free(&fitting->parts);
}

size_t audit_form_count(const struct auditor *auditor)
{
    return intern_count(&auditor->fitting->forms);
}

uint32_t audit_form_of(const struct auditor *auditor, size_t job)
{
    return auditor->fitting->form_of[auditor_job(auditor, job)->request];
}
