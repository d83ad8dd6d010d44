// The room meter of one machine with many CPUs, as an SWF log has. It adds up the time for which
// each number of CPUs was free, in a Fenwick tree. The time in which a job had room is then one sum
// over that tree, so each event costs O(log CPUs), however many jobs wait.
#include "sim/results/recorded_meter.h"

#include "base/util/memory.h"

// Beyond this, the tree would take more memory than it saves time.
enum { MAX_CPUS = 4000000 };

struct cpu_meter {
    struct room_meter meter;
    const struct job *jobs;
    int64_t *sizes; // by request, in whole CPUs
    int64_t cpus;
    int64_t used; // a log may have more in use than the machine has
    size_t waiting;

    int64_t *tree; // of the time with so many CPUs in use, plus one; only while some job waited
    int64_t as_of;
};

static struct cpu_meter *advance(struct room_meter *base, int64_t now)
{
    struct cpu_meter *meter = (struct cpu_meter *)base;
    int64_t passed = now - meter->as_of;
    meter->as_of = now;
    if (meter->waiting == 0 || passed == 0)
        return meter;

    for (int64_t place = meter->used + 1; place <= meter->cpus + 1; place += place & -place)
        meter->tree[place] += passed;
    return meter;
}

static int64_t size_of(const struct cpu_meter *meter, uint32_t job)
{
    return meter->sizes[meter->jobs[job].request];
}

static int64_t time_with_room(const struct cpu_meter *meter, uint32_t job)
{
    int64_t time = 0;
    for (int64_t place = meter->cpus - size_of(meter, job) + 1; place > 0; place -= place & -place)
        time += meter->tree[place];
    return time;
}

static int64_t begin_wait(struct room_meter *base, uint32_t job, int64_t now)
{
    struct cpu_meter *meter = advance(base, now);
    meter->waiting++;
    return time_with_room(meter, job);
}

static int64_t end_wait(struct room_meter *base, uint32_t job, int64_t now)
{
    struct cpu_meter *meter = advance(base, now);
    meter->waiting--;
    return time_with_room(meter, job);
}

static void start_job(struct room_meter *base, uint32_t job, int64_t now)
{
    struct cpu_meter *meter = advance(base, now);
    meter->used += size_of(meter, job);
}

static void end_job(struct room_meter *base, uint32_t job, int64_t now)
{
    struct cpu_meter *meter = advance(base, now);
    meter->used -= size_of(meter, job);
}

static void destroy(struct room_meter *base)
{
    struct cpu_meter *meter = (struct cpu_meter *)base;
    free(meter->sizes);
    free(meter->tree);
    free(meter);
}

static bool needs_only_whole_cpus(const struct request *request, const struct pool *pool)
{
    bool counts_memory = request->memory > 0 && pool->memory != MEMORY_UNLIMITED;
    if (counts_memory || request->gpus > 0 || request->cpus % WHOLE != 0)
        return false;
    return !request_has_layout(request) && !request_next_part(request) && pool_suits(pool, request);
}

struct room_meter *cpu_meter_create(const struct cluster *cluster, const struct workload *workload)
{
    if (cluster->nodes.count != 1)
        return NULL;
    const struct pool *pool = cluster_pool_of(cluster, 0);
    int64_t cpus = pool->cpus / WHOLE;
    if (cpus > MAX_CPUS)
        return NULL;

    size_t request_count = intern_count(&workload->requests);
    int64_t *sizes = memory_zeroed(request_count, sizeof *sizes);
    for (size_t index = 0; index < request_count; index++) {
        const struct request *request = workload_request(workload, index);
        if (!needs_only_whole_cpus(request, pool)) {
            free(sizes);
            return NULL;
        }
        sizes[index] = min_i64(request->tasks * (request->cpus / WHOLE), cpus + 1);
    }

    struct cpu_meter *meter = memory_zeroed(1, sizeof *meter);
    *meter = (struct cpu_meter){
        .meter = {.begin_wait = begin_wait,
                  .end_wait = end_wait,
                  .start_job = start_job,
                  .end_job = end_job,
                  .destroy = destroy},
        .jobs = workload->jobs.items,
        .sizes = sizes,
        .cpus = cpus,
        .tree = memory_zeroed((size_t)cpus + 2, sizeof *meter->tree),
    };
    return &meter->meter;
}
