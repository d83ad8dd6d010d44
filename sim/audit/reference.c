#include "sim/audit/reference.h"

#include <string.h>

#include "base/util/strings.h"
#include "sim/audit/pods.h"

// Where a core has one thread, a task may have part of a CPU, in hundredths. That happens when a
// job's CPUs are shared out among its GPUs.
#define CPU_STEP (WHOLE / 100)

static wide_int round_up(wide_int amount, int64_t step)
{
    return (amount + step - 1) / step * step;
}

static wide_int cpus_asked(const struct request *request, const struct pool *pool, int64_t tasks)
{
    const struct layout *layout = &request_ext(request)->layout;
    bool has_threads = pool->threads > 1;

    wide_int cpus = layout->cpus + (wide_int)tasks * request->cpus;
    if (layout->skips_threads && has_threads)
        cpus *= pool->threads;
    if (layout->takes_cores && has_threads)
        return round_up(cpus, pool->threads * WHOLE);
    if (layout->takes_cores)
        return round_up(cpus, CPU_STEP);
    return cpus;
}

// The memory of so many tasks, if they are given so many CPUs in all.
static wide_int memory_asked(const struct request *request, int64_t tasks, int64_t cpus)
{
    const struct layout *layout = &request_ext(request)->layout;
    wide_int memory = layout->memory + (wide_int)tasks * request->memory;
    if (layout->memory_per_cpu)
        memory += (wide_int)cpus * layout->memory_per_cpu / WHOLE;
    return memory;
}

struct reference_need reference_need(const struct request *request, const struct pool *pool,
                                     int64_t tasks)
{
    const struct layout *layout = &request_ext(request)->layout;
    wide_int asked = cpus_asked(request, pool, tasks);
    if (asked > pool->cpus)
        return (struct reference_need){.exceeds_node = true};

    int64_t cpus = (int64_t)asked;
    wide_int memory = memory_asked(request, tasks, cpus);

    // An exclusive job is given every CPU, and with them as much of their memory as the node has.
    if (layout->takes_node) {
        cpus = pool->cpus;
        if (memory <= pool->memory) {
            memory = memory_asked(request, tasks, cpus);
            if (memory > pool->memory)
                memory = pool->memory;
        }
    }

    if (layout->takes_memory && pool->memory != MEMORY_UNLIMITED)
        memory = pool->memory;
    if (layout->jobs_per_cpu > 1)
        cpus /= layout->jobs_per_cpu;
    return (struct reference_need){.booked_cpus = cpus, .memory = memory};
}

struct request_totals reference_total(const struct request *request)
{
    struct request_totals stated = request_ext(request)->total;
    if (stated.cpus > 0 || stated.memory > 0 || stated.gpus > 0)
        return stated;

    double tasks = (double)request->tasks;
    return (struct request_totals){
        .cpus = tasks * (double)request->cpus,
        .memory = tasks * (double)request->memory,
        .gpus = tasks * (double)request->gpus,
    };
}

int64_t reference_gpus_per_device(const struct request *request)
{
    return min_i64(request->gpus, WHOLE);
}

bool reference_is_bundled(const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    return ext->next_group || ext->strategy == STRATEGY_SPREAD;
}

// Whether the first `length` characters of `item` are `word`, but for blanks around it.
static bool item_is(const char *item, size_t length, const char *word)
{
    while (length > 0 && item[length - 1] == ' ')
        length--;
    while (length > 0 && item[0] == ' ') {
        item++;
        length--;
    }
    return substring_is(item, length, word);
}

// Whether `word` is one of the items in the first `length` characters of `list`.
static bool list_contains(const char *list, size_t length, char separator, const char *word)
{
    size_t item_start = 0;
    for (size_t at = 0; at <= length; at++) {
        if (at < length && list[at] != separator)
            continue;
        if (item_is(list + item_start, at - item_start, word))
            return true;
        item_start = at + 1;
    }
    return false;
}

// Returns NULL if the pool lacks the label.
static const char *label_value(const struct pool *pool, const char *name)
{
    for (const struct label *label = pool->labels; label && label->name; label++)
        if (strcmp(label->name, name) == 0)
            return label->value;
    return NULL;
}

// A selector is "a" or "in(a,b)". A "!" before either turns it round, and then it also matches a
// node without the label.
static bool selector_matches(const char *selector, const char *value)
{
    bool is_negated = selector[0] == '!';
    if (!value)
        return is_negated;
    if (is_negated)
        selector++;

    size_t length = strlen(selector);
    size_t opening = strlen("in(");
    bool is_list = strncmp(selector, "in(", opening) == 0 && selector[length - 1] == ')';

    bool is_named = strcmp(selector, value) == 0;
    if (is_list)
        is_named = list_contains(selector + opening, length - opening - 1, ',', value);
    return is_named != is_negated;
}

bool reference_accepts(const struct pool *pool, const char *models)
{
    if (!pool->accepts || !models)
        return false;

    // With a bar at both ends of each, a name is found only as a whole.
    struct arena arena = {0};
    const char *accepted = arena_format(&arena, "|%s|", pool->accepts);
    bool accepts = false;
    for (char *rest = arena_text(&arena, models); rest && !accepts;)
        accepts = strcasestr(accepted, arena_format(&arena, "|%s|", strsep(&rest, "|"))) != NULL;
    arena_free(&arena);
    return accepts;
}

// `kind` is NULL where the pool's devices are all alike.
static bool model_suits(const struct pool *pool, const struct device_kind *kind,
                        const struct request *request)
{
    if (!request->gpu_model || request->gpus == 0)
        return true;

    bool is_whole_gpu = !kind || kind->part >= 1;
    if (is_whole_gpu && reference_accepts(pool, request->gpu_model))
        return true;

    const char *model = kind ? kind->name : pool->gpu_model;
    return model && list_contains(request->gpu_model, strlen(request->gpu_model), '|', model);
}

static bool kind_suits(const struct pool *pool, const struct device_kind *kind,
                       const struct request *request)
{
    if (request_ext(request)->layout.uses_mps && kind->lacks_mps)
        return false;
    return model_suits(pool, kind, request);
}

bool reference_device_suits(const struct pool *pool, int32_t device, const struct request *request)
{
    if (!pool->kinds)
        return model_suits(pool, NULL, request);
    return kind_suits(pool, pool_kind(pool, device), request);
}

static bool some_model_suits(const struct pool *pool, const struct request *request)
{
    if (!pool->kinds)
        return model_suits(pool, NULL, request);

    for (int32_t kind = 0; kind < pool->kind_count; kind++)
        if (kind_suits(pool, &pool->kinds[kind], request))
            return true;
    return false;
}

// `hosts` ends with NULL.
static bool hosts_contain(const char *const *hosts, const char *name)
{
    for (; *hosts; hosts++)
        if (strcmp(*hosts, name) == 0)
            return true;
    return false;
}

bool reference_node_suits(const struct cluster *cluster, size_t node, const struct request *request)
{
    const struct node_filter *filter = &request_ext(request)->filter;
    const struct pool *pool = cluster_pool_of(cluster, node);
    const char *name = cluster->nodes.items[node].name;

    if (filter->pools && !filter->pools[pool->number])
        return false;
    if (filter->hosts && !hosts_contain(filter->hosts, name))
        return false;
    if (filter->excluded_hosts && hosts_contain(filter->excluded_hosts, name))
        return false;

    for (const struct label *wanted = request->labels; wanted && wanted->name; wanted++)
        if (!selector_matches(wanted->value, label_value(pool, wanted->name)))
            return false;
    return reference_pod_suits(request, pool, name) && some_model_suits(pool, request);
}

int64_t reference_device_capacity(const struct pool *pool)
{
    if (pool->sharing.mode == SHARING_NONE)
        return WHOLE;
    return pool->sharing.bookable;
}

int64_t reference_device_memory(const struct pool *pool, int32_t device)
{
    const struct device_kind *kind = pool_kind(pool, device);
    if (kind && kind->memory)
        return kind->memory;
    return pool->gpu_memory;
}

struct quota reference_quota(const struct policy *policy, const char *user)
{
    struct quota by_default = NO_QUOTA;
    for (size_t row = 0; row < policy->quota_count; row++) {
        const struct user_quota *entry = &policy->quotas[row];
        if (!entry->user)
            by_default = entry->quota;
        else if (user && strcmp(entry->user, user) == 0)
            return entry->quota;
    }
    return by_default;
}

double reference_share(const struct policy *policy, const char *user)
{
    double by_default = 1;
    for (size_t row = 0; row < policy->share_count; row++) {
        const struct user_share *entry = &policy->shares[row];
        if (!entry->user)
            by_default = entry->share;
        else if (user && strcmp(entry->user, user) == 0)
            return entry->share;
    }
    return by_default;
}

int64_t reference_max_nodes(const struct request *request)
{
    int64_t max_nodes = request_ext(request)->layout.max_nodes;
    if (max_nodes == 0)
        max_nodes = request->nodes;
    if (max_nodes == 0)
        max_nodes = request->tasks;
    if (request_ext(request)->next_group)
        max_nodes += reference_max_nodes(request_ext(request)->next_group);
    return max_nodes;
}

int64_t reference_amount(const struct resource *list, const char *name)
{
    for (; list && list->name; list++)
        if (strcmp(list->name, name) == 0)
            return list->amount;
    return 0;
}

bool reference_is_listed(const char *list, const char *name)
{
    return list && name && list_contains(list, strlen(list), '|', name);
}

bool reference_device_is(const struct pool *pool, int32_t device, const char *model)
{
    const char *own = pool->kinds ? pool_kind(pool, device)->name : pool->gpu_model;
    return own && strcmp(own, model) == 0;
}

double reference_tres(const struct request *part, const struct partition_terms *partition,
                      struct tres tres)
{
    static const struct billing BY_CPUS = {0};
    if (tres.kind == TRES_BILLING)
        return request_billing(part, partition ? &partition->billing : &BY_CPUS);
    return request_tres(part, tres);
}

wide_int reference_tres_on_node(const struct request *part, int64_t tasks, struct tres tres)
{
    const struct layout *layout = &request_ext(part)->layout;
    if (tres.kind == TRES_CPUS)
        return (wide_int)tasks * part->cpus;
    if (tres.kind == TRES_MEMORY)
        return (wide_int)tasks * part->memory + layout->memory;
    if (tres.kind == TRES_RESOURCE)
        return (wide_int)tasks * reference_amount(part->resources, tres.name);
    if (tres.kind != TRES_GPUS || request_tres(part, tres) == 0)
        return 0;
    return layout->gpus_are_per_node ? part->gpus : (wide_int)tasks * part->gpus;
}

const struct reservation *reference_reservation(const struct cluster *cluster, const char *name)
{
    for (size_t index = 0; name && index < cluster->reservation_count; index++)
        if (strcmp(cluster->reservations[index].name, name) == 0)
            return &cluster->reservations[index];
    return NULL;
}

int64_t reference_switch_wait(const struct policy *policy, const struct request *request)
{
    int64_t wait = request_ext(request)->queue.switch_wait;
    if (request_ext(request)->layout.max_switches == 0)
        return 0;
    if (wait == 0)
        return policy->slurm.max_switch_wait;
    if (wait != NEVER && policy_models_slurm(policy))
        return min_i64(wait, policy->slurm.max_switch_wait);
    return wait;
}

bool reference_takes_all(const struct request *part, struct tres tres)
{
    const struct layout *layout = &request_ext(part)->layout;
    if (tres.kind == TRES_MEMORY)
        return layout->takes_memory || (layout->takes_node && layout->memory_per_cpu > 0);
    return layout->takes_node && (tres.kind == TRES_CPUS || (tres.kind == TRES_GPUS && !tres.name));
}

bool reference_grows_with_nodes(const struct request *part, struct tres tres)
{
    struct tres_by_nodes amount = request_tres_by_nodes(part, tres);
    double most = amount.of_tasks + (double)reference_max_nodes(part) * amount.per_node;
    return amount.per_node > 0 && most > request_tres(part, tres);
}
