// The occupancy of one machine with many CPUs, as an SWF log has. It adds up the time for which
// each number of CPUs was free, in a Fenwick tree. The time in which a job had room is then one sum
// over that tree, so each event costs O(log CPUs), however many jobs wait.
#include "sim/results/recorded_occupancy.h"

#include "base/util/memory.h"

// Beyond this, the tree would take more memory than it saves time.
enum { MAX_CPUS = 4000000 };

struct cpu_occupancy {
    struct occupancy base;
    const struct job *jobs;
    int64_t *sizes; // by request, in whole CPUs
    int64_t cpus;
    int64_t used; // a log may have more in use than the machine has
    size_t waiting;

    int64_t *tree; // of the time with so many CPUs in use, plus one; only while some job waited
    int64_t as_of;
};

static struct cpu_occupancy *advance(struct occupancy *base, int64_t now)
{
    struct cpu_occupancy *occupancy = (struct cpu_occupancy *)base;
    int64_t passed = now - occupancy->as_of;
    occupancy->as_of = now;
    if (occupancy->waiting == 0 || passed == 0)
        return occupancy;

    for (int64_t place = occupancy->used + 1; place <= occupancy->cpus + 1; place += place & -place)
        occupancy->tree[place] += passed;
    return occupancy;
}

static int64_t size_of(const struct cpu_occupancy *occupancy, uint32_t job)
{
    return occupancy->sizes[occupancy->jobs[job].request];
}

static int64_t time_with_room(const struct cpu_occupancy *occupancy, uint32_t job)
{
    int64_t time = 0;
    for (int64_t place = occupancy->cpus - size_of(occupancy, job) + 1; place > 0;
         place -= place & -place)
        time += occupancy->tree[place];
    return time;
}

static int64_t begin_wait(struct occupancy *base, uint32_t job, int64_t now)
{
    struct cpu_occupancy *occupancy = advance(base, now);
    occupancy->waiting++;
    return time_with_room(occupancy, job);
}

static int64_t end_wait(struct occupancy *base, uint32_t job, int64_t now)
{
    struct cpu_occupancy *occupancy = advance(base, now);
    occupancy->waiting--;
    return time_with_room(occupancy, job);
}

static void start_job(struct occupancy *base, uint32_t job, int64_t now)
{
    struct cpu_occupancy *occupancy = advance(base, now);
    occupancy->used += size_of(occupancy, job);
}

static void end_job(struct occupancy *base, uint32_t job, int64_t now)
{
    struct cpu_occupancy *occupancy = advance(base, now);
    occupancy->used -= size_of(occupancy, job);
}

static void destroy(struct occupancy *base)
{
    struct cpu_occupancy *occupancy = (struct cpu_occupancy *)base;
    free(occupancy->sizes);
    free(occupancy->tree);
    free(occupancy);
}

static bool needs_only_whole_cpus(const struct request *request, const struct pool *pool)
{
    bool counts_memory = request->memory > 0 && pool->memory != MEMORY_UNLIMITED;
    if (counts_memory || request->gpus > 0 || request->cpus % WHOLE != 0)
        return false;
    return !request_has_layout(request) && !request_next_part(request) && pool_suits(pool, request);
}

struct occupancy *cpu_occupancy_create(const struct cluster *cluster,
                                       const struct workload *workload)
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

    struct cpu_occupancy *occupancy = memory_zeroed(1, sizeof *occupancy);
    *occupancy = (struct cpu_occupancy){
        .base = {.begin_wait = begin_wait,
                 .end_wait = end_wait,
                 .start_job = start_job,
                 .end_job = end_job,
                 .destroy = destroy},
        .jobs = workload->jobs.items,
        .sizes = sizes,
        .cpus = cpus,
        .tree = memory_zeroed((size_t)cpus + 2, sizeof *occupancy->tree),
    };
    return &occupancy->base;
}
