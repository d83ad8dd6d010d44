// The CPUs, memory and features of a NodeName line.
#include "sim/scenario/cluster/slurm.h"
#include "workloads/sbatch/slurm_syntax.h"

struct processors {
    int64_t cpus, boards, sockets, sockets_per_board, cores, threads, spare_cores, spare_cpus;
};

static bool read_processors(struct conf_line line, struct processors *given, struct error *error)
{
    *given = (struct processors){0};
    return conf_count(line, "Procs", &given->cpus, error) &&
           conf_count(line, "CPUs", &given->cpus, error) &&
           conf_count(line, "Boards", &given->boards, error) &&
           conf_count(line, "Sockets", &given->sockets, error) &&
           conf_count(line, "SocketsPerBoard", &given->sockets_per_board, error) &&
           conf_count(line, "CoresPerSocket", &given->cores, error) &&
           conf_count(line, "ThreadsPerCore", &given->threads, error) &&
           conf_count(line, "CoreSpecCount", &given->spare_cores, error);
}

// CpuSpecList names the CPUs that no job gets, as in 0-3,64.
static bool count_spare_cpus(struct conf_line line, int64_t *count, struct error *error)
{
    const struct conf_word *list = conf_find(line, "CpuSpecList");
    if (!list || !*list->value)
        return true;
    struct arena arena = {0};
    name_array ids = {0};
    bool read = hostlist_expand(arena_format(&arena, "[%s]", list->value), &ids, &arena, error);
    *count = (int64_t)ids.count;
    array_free(&ids);
    arena_free(&arena);
    return read || fail_at(error, list->origin,
                           "CpuSpecList=%.80s: write CPUs' numbers, as in 0-3,64", list->value);
}

static int64_t bounded(int64_t count)
{
    return min_i64(max_i64(count, 1), UINT16_MAX);
}

// A count of CPUs may be that of the sockets, the cores or the threads; Slurm resets any other.
static void count_cpus(const struct slurm_reader *reader, struct conf_line line,
                       struct processors given, struct pool *pool)
{
    int64_t threads = bounded(given.threads);
    int64_t per_socket = bounded(given.cores) * threads;
    int64_t sockets = given.sockets_per_board
                          ? bounded(bounded(given.boards) * bounded(given.sockets_per_board))
                      : given.sockets ? bounded(given.sockets)
                                      : max_i64(given.cpus / per_socket, bounded(given.boards));
    int64_t cpus = sockets * per_socket;
    if (given.cpus && given.cpus != cpus &&
        (given.cpus == sockets || given.cpus == cpus / threads)) {
        cpus = given.cpus;
        threads = 1;
    } else if (given.cpus && given.cpus != cpus) {
        warn(reader->warnings,
             "%s: the CPUs of %s match neither its sockets, cores nor threads; like Slurm, "
             "Headroom takes %lld",
             reader->source->path, conf_text(line, "NodeName", ""), (long long)cpus);
    }
    int64_t spare_cores = max_i64(given.spare_cores, (given.spare_cpus + threads - 1) / threads);
    pool->cpus = min_i64(max_i64(cpus - spare_cores * threads, 0), AMOUNT_MAX / WHOLE) * WHOLE;
    pool->threads = (int32_t)threads;
}

bool slurm_read_hardware(const struct slurm_reader *reader, struct conf_line line,
                         struct pool *pool, struct error *error)
{
    static const char *const UNMODELLED[] = {"GresConf", "RestrictedCoresPerGPU", "Topology"};
    struct processors given;
    int64_t spare_memory = 0;
    *pool = (struct pool){.memory = MIB, .weight = 1};
    if (!read_processors(line, &given, error) ||
        !count_spare_cpus(line, &given.spare_cpus, error) ||
        !conf_memory(line, "RealMemory", &pool->memory, error) ||
        !conf_memory(line, "MemSpecLimit", &spare_memory, error) ||
        !conf_count(line, "Weight", &pool->weight, error))
        return false;
    count_cpus(reader, line, given, pool);
    bool counts_memory = reader->source->cluster_config->slurm_config->counts_memory;
    pool->memory = counts_memory ? max_i64(pool->memory - spare_memory, 0) : MEMORY_UNLIMITED;
    if (counts_memory && !conf_find(line, "RealMemory"))
        warn(reader->warnings, "%s: a node without RealMemory has 1 MiB, as in Slurm",
             reader->source->path);
    if (strcasestr(conf_text(line, "State", ""), "CLOUD"))
        warn(reader->warnings, "%s: cloud nodes are taken to be always up", reader->source->path);
    slurm_warn_of(reader, line, NAMES(UNMODELLED));
    const char *features = slurm_features(line);
    char *list = features ? arena_text(reader->source->arena, features) : NULL;
    pool->features = list;
    while (list && (list = strchr(list, ',')))
        *list = '|';
    return true;
}
