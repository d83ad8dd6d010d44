#include "sim/audit_books.h"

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
        pool->cpus, pool->memory,
        arena_zeroed(arena, (size_t)pool_devices(pool), sizeof(struct device_account)),
        arena_zeroed(arena, kinds, sizeof(int64_t))};
    for (int32_t device = 0; device < pool_devices(pool); device++)
        account.devices[device].free = pool_bookable_each(pool);
    for (size_t kind = 0; kind < kinds; kind++)
        account.resources[kind] = pool->resources[kind].amount;
    return account;
}

void books_open(struct books *books, const struct setup *setup, const struct schedule *schedule)
{
    *books = (struct books){.setup = setup, .schedule = schedule, .head = setup_head(setup)};
    books->served = arena_zeroed(&books->arena, schedule->submitted, sizeof *books->served);
    for (size_t job = 0; job < schedule->submitted; job++)
        books->served[job] =
            books->head.submit_time +
            most(job ? books->served[job - 1] : 0, setup->workload->jobs.items[job].submit);
    size_t nodes = setup->cluster->nodes.count;
    books->slots = arena_zeroed(&books->arena, nodes, sizeof *books->slots);
    books->accounts = arena_zeroed(&books->arena, nodes, sizeof *books->accounts);
    for (size_t node = 0; node < nodes; node++)
        books->accounts[node] = account_of(cluster_pool_of(setup->cluster, node), &books->arena);
    size_t berths = schedule->history.berths.count;
    books->first_berths = arena_zeroed(&books->arena, schedule->submitted, sizeof(size_t));
    for (size_t job = 0; job < schedule->submitted; job++)
        books->first_berths[job] = berths;
    while (berths-- > 0)
        books->first_berths[schedule->history.berths.items[berths].job] = berths;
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
    const struct workload *workload = books->setup->workload;
    return workload_request(workload, workload->jobs.items[job].request);
}

const struct berth *books_next_berth(const struct books *books, size_t job,
                                     const struct berth *berth)
{
    const struct history *history = &books->schedule->history;
    size_t index = berth ? (size_t)(berth - history->berths.items) + 1 : books->first_berths[job];
    bool is_own = index < history->berths.count && history->berths.items[index].job == job;
    return is_own ? &history->berths.items[index] : NULL;
}

// What is free of a custom resource; NULL if the node has none.
static int64_t *balance(const struct books *books, size_t node, const char *name)
{
    const struct resource *stock = cluster_pool_of(books->setup->cluster, node)->resources;
    for (size_t kind = 0; stock && stock[kind].name; kind++)
        if (strcmp(stock[kind].name, name) == 0)
            return &books->accounts[node].resources[kind];
    return NULL;
}

bool books_move(struct books *books, size_t job, int sign)
{
    const struct request *request = books_request(books, job);
    bool sound = true;
    for (const struct berth *berth = NULL; (berth = books_next_berth(books, job, berth));) {
        struct account *account = &books->accounts[berth->node];
        int64_t tasks = sign * (int64_t)berth->tasks;
        sound &= (account->cpus += tasks * request->cpus) >= 0;
        sound &= (account->memory += (wide_int)tasks * request->memory) >= 0;
        for (size_t index = 0; index < berth->share_count; index++) {
            struct share share = books->schedule->history.shares.items[berth->first_share + index];
            struct device_account *device = &account->devices[share.device];
            int64_t pieces = (int64_t)sign * share.amount / request_piece(request);
            sound &= (device->free += (int64_t)sign * share.amount) >= 0;
            device->busy -= pieces * request->gpu_busy;
            device->memory -= (wide_int)pieces * request->gpu_memory;
            device->jobs -= sign;
        }
        for (const struct resource *each = request->resources; each && each->name; each++) {
            int64_t *free = balance(books, berth->node, each->name);
            sound &= free && (*free += tasks * each->amount) >= 0;
        }
    }
    return sound;
}

static int64_t pieces_on(const struct books *books, size_t node, int32_t device,
                         const struct request *request)
{
    const struct pool *pool = cluster_pool_of(books->setup->cluster, node);
    const struct device_account *account = &books->accounts[node].devices[device];
    int64_t size = pool_device_memory(pool, device);
    int64_t pieces = pool->slices && !pool_device_suits(pool, device, request)
                         ? 0
                         : most(account->free, 0) / request_piece(request);
    if (size && request->gpu_memory && policy_respects_gpu_memory(books->setup->policy))
        pieces = least(pieces, most((int64_t)((size - account->memory) / request->gpu_memory), 0));
    return pieces;
}

// The most tasks, up to `limit`, that can each have distinct devices.
static int64_t gpu_slots(const struct books *books, size_t node, const struct request *request,
                         int64_t limit)
{
    int64_t enough = 0;
    while (enough < limit) {
        int64_t tasks = (enough + limit + 1) / 2;
        int64_t pieces = 0;
        for (int32_t device = 0;
             device < pool_devices(cluster_pool_of(books->setup->cluster, node)); device++)
            pieces += least(pieces_on(books, node, device, request), tasks);
        if (pieces / (request->gpus / request_piece(request)) >= tasks)
            enough = tasks;
        else
            limit = tasks - 1;
    }
    return enough;
}

static int64_t slots_on(const struct books *books, size_t node, const struct request *request)
{
    const struct pool *pool = cluster_pool_of(books->setup->cluster, node);
    const struct account *account = &books->accounts[node];
    int64_t slots = request->max_per_node ? request->max_per_node : request->tasks;
    if (request->cpus)
        slots = least(slots, account->cpus / request->cpus);
    if (request->memory)
        slots = least(slots, (int64_t)(account->memory / request->memory));
    if (request->gpus && slots > 0)
        slots = gpu_slots(books, node, request, least(slots, request->tasks));
    for (const struct resource *each = request->resources; each && each->name; each++) {
        const int64_t *free = balance(books, node, each->name);
        slots = least(slots, free ? *free / each->amount : 0);
    }
    return slots > 0 && pool_suits(pool, request) ? slots : 0;
}

static int largest_first(const void *a, const void *b)
{
    return compare(*(const int64_t *)b, *(const int64_t *)a);
}

bool books_fit(struct books *books, const struct request *request)
{
    size_t roomy = 0;
    for (size_t node = 0; node < books->setup->cluster->nodes.count; node++) {
        books->slots[roomy] = slots_on(books, node, request);
        roomy += books->slots[roomy] > 0;
    }
    if (request->nodes) {
        if (request->nodes > least((int64_t)roomy, request->tasks))
            return false;
        qsort(books->slots, roomy, sizeof *books->slots, largest_first);
        roomy = (size_t)request->nodes;
    }
    int64_t slots = 0;
    while (roomy > 0)
        slots += books->slots[--roomy];
    return slots >= request->tasks;
}
