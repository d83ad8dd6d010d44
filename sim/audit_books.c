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
    struct account account = {pool->cpus, pool->memory,
                              arena_zeroed(arena, (size_t)pool->gpus, sizeof(int64_t)),
                              arena_zeroed(arena, kinds, sizeof(int64_t))};
    for (int32_t device = 0; device < pool->gpus; device++)
        account.devices[device] = WHOLE;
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
            sound &= (account->devices[share.device] += (int64_t)sign * share.amount) >= 0;
        }
        for (const struct resource *each = request->resources; each && each->name; each++) {
            int64_t *free = balance(books, berth->node, each->name);
            sound &= free && (*free += tasks * each->amount) >= 0;
        }
    }
    return sound;
}

static int64_t gpu_slots(const struct account *account, int32_t devices, int64_t gpus)
{
    int64_t slots = 0;
    for (int32_t device = 0; device < devices; device++)
        slots += most(account->devices[device], 0) / least(gpus, WHOLE);
    return gpus < WHOLE ? slots : slots / (gpus / WHOLE);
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
        slots = least(slots, gpu_slots(account, pool->gpus, request->gpus));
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
