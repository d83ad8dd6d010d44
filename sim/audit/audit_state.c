#include "sim/audit/audit_state.h"

#include <string.h>

static size_t count_resources(const struct resource *resources)
{
    size_t count = 0;
    while (resources && resources[count].name)
        count++;
    return count;
}

static struct account account_of(const struct pool *pool, struct arena *arena)
{
    size_t kinds = count_resources(pool->resources);
    struct account account = {
        pool->cpus, pool_bookable(pool), pool->memory,
        arena_zeroed(arena, (size_t)pool_devices(pool), sizeof(struct device_account)),
        .resources = arena_zeroed(arena, kinds, sizeof(int64_t))};
    for (int32_t device = 0; device < pool_devices(pool); device++)
        account.devices[device].free = pool_bookable_each(pool);
    for (size_t kind = 0; kind < kinds; kind++)
        account.resources[kind] = pool->resources[kind].amount;
    return account;
}

// Jobs share a throttle if they differ only in what the scheduler does not see.
static void open_throttles(struct books *books)
{
    size_t requests = intern_count(&books->config->workload->requests);
    books->throttle_of = arena_zeroed(&books->arena, requests, sizeof *books->throttle_of);
    struct intern seen = {0};
    for (size_t index = 0; index < requests; index++) {
        struct request request = sim_config_seen_request(books->config, index);
        if (request_ext(&request)->queue.max_running)
            books->throttle_of[index] = 1 + intern_add(&seen, &request, sizeof request);
    }
    books->running = arena_zeroed(&books->arena, 1 + intern_count(&seen), sizeof *books->running);
    intern_free(&seen);
}

void books_open(struct books *books, const struct sim_config *config,
                const struct schedule *schedule)
{
    *books =
        (struct books){.config = config, .schedule = schedule, .head = sim_config_head(config)};
    books->served = arena_zeroed(&books->arena, schedule->submitted, sizeof *books->served);
    for (size_t job = 0; job < schedule->submitted; job++)
        books->served[job] =
            books->head.submit_time +
            max_i64(job ? books->served[job - 1] : 0, config->workload->jobs.items[job].submit);
    size_t nodes = config->cluster->nodes.count;
    books->slots = arena_zeroed(&books->arena, nodes, sizeof *books->slots);
    books->accounts = arena_zeroed(&books->arena, nodes, sizeof *books->accounts);
    books->blanks = arena_zeroed(&books->arena, nodes, sizeof *books->blanks);
    for (size_t node = 0; node < nodes; node++) {
        books->accounts[node] = account_of(cluster_pool_of(config->cluster, node), &books->arena);
        books->blanks[node] = account_of(cluster_pool_of(config->cluster, node), &books->arena);
    }
    books->held =
        arena_zeroed(&books->arena, intern_count(&config->workload->users), sizeof *books->held);
    open_throttles(books);
}

void books_close(struct books *books)
{
    arena_free(&books->arena);
}

void books_note(struct books *books, size_t job, int64_t time, const char *fault)
{
    if (books->findings.count < FINDINGS_KEPT)
        books->findings.first[books->findings.count] = (struct finding){job, time, fault};
    books->findings.count++;
}

const struct request *books_request(const struct books *books, size_t job)
{
    const struct workload *workload = books->config->workload;
    return workload_request(workload, workload->jobs.items[job].request);
}

const struct attempt_node *books_next_attempt_node(const struct books *books, size_t attempt,
                                                   const struct attempt_node *attempt_node)
{
    const struct attempt_node *first = books->schedule->history.attempt_nodes.items +
                                       books_attempt(books, attempt)->first_attempt_node;
    attempt_node = attempt_node ? attempt_node + 1 : first;
    return attempt_node < first + books_attempt(books, attempt)->attempt_node_count ? attempt_node
                                                                                    : NULL;
}

// What is free of a custom resource; NULL if the node has none.
static int64_t *balance(const struct pool *pool, const struct account *account, const char *name)
{
    for (size_t kind = 0; pool->resources && pool->resources[kind].name; kind++)
        if (strcmp(pool->resources[kind].name, name) == 0)
            return &account->resources[kind];
    return NULL;
}

static bool move_attempt_node(struct books *books, const struct attempt_node *attempt_node,
                              const struct request *request, int64_t sign)
{
    const struct pool *pool = cluster_pool_of(books->config->cluster, attempt_node->node);
    struct account *account = &books->accounts[attempt_node->node];
    struct need need = request_need(request, pool, attempt_node->tasks);
    if (need.cpus > pool->cpus)
        return false;
    account->node_allocs -= sign;
    account->cpus += sign * need.booked_cpus;
    account->memory += (wide_int)sign * need.memory;
    bool sound = account->cpus >= 0 && account->memory >= 0;
    for (size_t index = 0; index < attempt_node->share_count; index++) {
        struct device_alloc share =
            books->schedule->history.shares.items[attempt_node->first_share + index];
        struct device_account *device = &account->devices[share.device];
        int64_t pieces = sign * share.amount /
                         (request_ext(request)->layout.takes_node ? WHOLE : request_piece(request));
        sound &= (device->free += sign * share.amount) >= 0;
        account->gpus += sign * share.amount;
        device->busy -= pieces * request->gpu_busy;
        device->memory -= (wide_int)pieces * request->gpu_memory;
        device->jobs -= device->last_move == books->moves ? 0 : sign;
        device->last_move = books->moves;
    }
    for (const struct resource *each = request->resources; each && each->name; each++) {
        int64_t *free = balance(pool, account, each->name);
        sound &= free && (*free += sign * attempt_node->tasks * each->amount) >= 0;
    }
    return sound;
}

bool books_move(struct books *books, size_t attempt, int sign)
{
    const struct job *job =
        &books->config->workload->jobs.items[books_attempt(books, attempt)->job];
    const struct request *request = workload_request(books->config->workload, job->request);
    books->moves++;
    books->running[books->throttle_of[job->request]] -= sign;
    if (books->config->policy->quota_count > 0) {
        books->held[job->user].jobs -= sign;
        books->held[job->user].cpus -= sign * (int64_t)request_total(request).cpus;
        books->held[job->user].gpus -= sign * (int64_t)request_total(request).gpus;
    }
    bool sound = true;
    for (const struct attempt_node *attempt_node = NULL;
         (attempt_node = books_next_attempt_node(books, attempt, attempt_node));)
        sound &=
            move_attempt_node(books, attempt_node, request_part(request, attempt_node->part), sign);
    return sound;
}

bool books_allow(const struct books *books, size_t index, int64_t more)
{
    const struct job *job = &books->config->workload->jobs.items[index];
    const struct request *request = books_request(books, index);
    int64_t max_running = request_ext(request)->queue.max_running;
    if (max_running && books->running[books->throttle_of[job->request]] + more > max_running)
        return false;
    if (books->config->policy->quota_count == 0)
        return true;
    struct quota quota =
        policy_quota(books->config->policy, intern_at(&books->config->workload->users, job->user));
    struct quota held = books->held[job->user];
    struct request_totals total = request_total(request);
    return held.jobs + more <= quota.jobs &&
           (double)held.cpus + (double)more * total.cpus <= (double)quota.cpus &&
           (double)held.gpus + (double)more * total.gpus <= (double)quota.gpus;
}

static int64_t pieces_on(const struct books *books, const struct pool *pool,
                         const struct account *account, int32_t device,
                         const struct request *request)
{
    if (account->devices[device].free < request_piece(request) ||
        !pool_device_suits(pool, device, request))
        return 0;
    int64_t size = pool_device_memory(pool, device);
    int64_t pieces = account->devices[device].free / request_piece(request);
    if (size && request->gpu_memory && policy_respects_gpu_memory(books->config->policy))
        pieces = min_i64(
            pieces,
            max_i64((int64_t)((size - account->devices[device].memory) / request->gpu_memory), 0));
    return pieces;
}

// Each task needs distinct devices.
static bool has_devices(const struct books *books, const struct pool *pool,
                        const struct account *account, const struct request *request, int64_t tasks)
{
    if (account->gpus / tasks < request->gpus)
        return false;
    int64_t lacking = tasks * (request->gpus / request_piece(request));
    for (int32_t device = 0; lacking > 0 && device < pool_devices(pool); device++)
        lacking -= min_i64(pieces_on(books, pool, account, device, request), tasks);
    return lacking <= 0;
}

static bool has_room(const struct books *books, const struct pool *pool,
                     const struct account *account, const struct request *request, int64_t tasks)
{
    const struct layout *layout = &request_ext(request)->layout;
    if (request->gpus &&
        !has_devices(books, pool, account, request, layout->gpus_are_per_node ? 1 : tasks))
        return false;
    struct need need = request_need(request, pool, tasks);
    bool has = need.booked_cpus <= account->cpus && need.memory <= account->memory;
    for (int32_t device = 0; has && layout->takes_node && device < pool_devices(pool); device++)
        has = account->devices[device].jobs == 0;
    for (const struct resource *each = request->resources; has && each && each->name; each++)
        has = balance(pool, account, each->name) &&
              *balance(pool, account, each->name) / each->amount >= tasks;
    return has;
}

static bool is_among(const char *name, const char *const *names)
{
    while (names && *names && strcmp(*names, name) != 0)
        names++;
    return names && *names;
}

bool books_may_use(const struct books *books, size_t node, const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    const char *name = books->config->cluster->nodes.items[node].name;
    return pool_suits(cluster_pool_of(books->config->cluster, node), request) &&
           (!ext->filter.hosts || is_among(name, ext->filter.hosts)) &&
           !is_among(name, ext->filter.excluded_hosts);
}

// How many tasks the node has room for; or 0 if that is less than `enough`.
static int64_t slots_on(const struct books *books, const struct account *accounts, size_t node,
                        const struct request *request, int64_t enough)
{
    const struct pool *pool = cluster_pool_of(books->config->cluster, node);
    int64_t limit =
        request->max_per_node ? min_i64(request->max_per_node, request->tasks) : request->tasks;
    if (accounts[node].is_down || !has_room(books, pool, &accounts[node], request, enough) ||
        !books_may_use(books, node, request) || enough > limit)
        return 0;
    while (enough < limit) {
        int64_t tasks = (enough + limit + 1) / 2;
        if (has_room(books, pool, &accounts[node], request, tasks))
            enough = tasks;
        else
            limit = tasks - 1;
    }
    return enough;
}

static int largest_first(const void *a, const void *b)
{
    return compare_i64(*(const int64_t *)b, *(const int64_t *)a);
}

bool books_fit(struct books *books, const struct account *accounts, const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    size_t nodes = books->config->cluster->nodes.count;
    size_t roomy = 0;
    for (size_t node = 0; !ext->refusal && node < nodes; node++) {
        bool is_last_hope = roomy == 0 && node + 1 == nodes;
        books->slots[roomy] =
            slots_on(books, accounts, node, request, is_last_hope ? request->tasks : 1);
        roomy += books->slots[roomy] > 0;
    }
    int64_t max_nodes = ext->layout.max_nodes ? ext->layout.max_nodes : request->nodes;
    bool has_nodes = request->nodes <= min_i64((int64_t)roomy, request->tasks);
    if (max_nodes) {
        qsort(books->slots, roomy, sizeof *books->slots, largest_first);
        roomy = (size_t)min_i64(max_nodes, (int64_t)roomy);
    }
    int64_t slots = 0;
    while (roomy > 0)
        slots += books->slots[--roomy];
    return (has_nodes && slots >= request->tasks) ||
           (ext->alternative && books_fit(books, accounts, ext->alternative));
}
