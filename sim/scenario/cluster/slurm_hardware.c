// Reads what a NodeName line says of its nodes' hardware: CPUs, memory, weight and features.
#include "sim/scenario/cluster/pools.h"
#include "sim/scenario/cluster/slurm_reader.h"
#include "workloads/sbatch/slurm_syntax.h"

// A node's processors, as its line gives them. Each member is 0 if its key is left out.
struct cpu_topology {
    int64_t cpus;
    int64_t boards;
    int64_t sockets;
    int64_t sockets_per_board;
    int64_t cores_per_socket;
    int64_t threads_per_core;
    int64_t reserved_cores; // for the system, by CoreSpecCount
    int64_t reserved_cpus;  // for the system, by CpuSpecList
};

// CpuSpecList names the CPUs that no job gets, as in 0-3,64.
static bool count_reserved_cpus(struct conf_line line, int64_t *count, struct error *error)
{
    const struct conf_pair *list = conf_find(line, "CpuSpecList");
    if (!list || !*list->value)
        return true;

    // In brackets, it is a list of hosts whose names are only numbers.
    struct arena arena = {0};
    name_array ids = {0};
    bool ok = hostlist_expand(arena_format(&arena, "[%s]", list->value), &ids, &arena, error);
    *count = (int64_t)ids.count;
    array_free(&ids);
    arena_free(&arena);

    if (!ok)
        return fail_at(error, list->origin, "CpuSpecList=%.80s: write CPUs' numbers, as in 0-3,64",
                       list->value);
    return true;
}

static bool read_topology(struct conf_line line, struct cpu_topology *topology, struct error *error)
{
    *topology = (struct cpu_topology){0};
    const struct conf_target targets[] = {
        {"Procs", .read = conf_count, .number = &topology->cpus}, // the old name of CPUs
        {"CPUs", .read = conf_count, .number = &topology->cpus},
        {"Boards", .read = conf_count, .number = &topology->boards},
        {"Sockets", .read = conf_count, .number = &topology->sockets},
        {"SocketsPerBoard", .read = conf_count, .number = &topology->sockets_per_board},
        {"CoresPerSocket", .read = conf_count, .number = &topology->cores_per_socket},
        {"ThreadsPerCore", .read = conf_count, .number = &topology->threads_per_core},
        {"CoreSpecCount", .read = conf_count, .number = &topology->reserved_cores},
    };
    if (!conf_read_targets(line, targets, LENGTH(targets), error))
        return false;
    return count_reserved_cpus(line, &topology->reserved_cpus, error);
}

// A count that is left out is 1, and Slurm keeps each in 16 bits.
static int64_t clamp_count(int64_t count)
{
    return min_i64(max_i64(count, 1), UINT16_MAX);
}

static int64_t count_sockets(const struct cpu_topology *topology, int64_t cpus_per_socket)
{
    int64_t boards = clamp_count(topology->boards);
    if (topology->sockets_per_board > 0)
        return clamp_count(boards * clamp_count(topology->sockets_per_board));
    if (topology->sockets > 0)
        return clamp_count(topology->sockets);
    return max_i64(topology->cpus / cpus_per_socket, boards);
}

// Sets the CPUs that jobs can have, the threads of a core, and the sockets.
static void set_cpus(const struct slurm_reader *reader, struct conf_line line,
                     const struct cpu_topology *topology, struct slurm_node_spec *spec)
{
    int64_t threads = clamp_count(topology->threads_per_core);
    int64_t cpus_per_socket = clamp_count(topology->cores_per_socket) * threads;
    int64_t sockets = count_sockets(topology, cpus_per_socket);
    int64_t cpus = sockets * cpus_per_socket;

    // CPUs= may count the threads, the cores or the sockets. Slurm resets any other number.
    if (topology->cpus > 0 && topology->cpus != cpus) {
        int64_t cores = cpus / threads;
        if (topology->cpus == sockets || topology->cpus == cores) {
            cpus = topology->cpus;
            threads = 1;
        } else {
            warn(reader->warnings,
                 "%s: the CPUs of %s match neither its sockets, cores nor threads; like Slurm, "
                 "Headroom takes %lld",
                 reader->source->path, conf_text(line, "NodeName", ""), (long long)cpus);
        }
    }

    // Reserved CPUs are rounded up to whole cores.
    int64_t cores_of_reserved_cpus = (topology->reserved_cpus + threads - 1) / threads;
    int64_t reserved_cores = max_i64(topology->reserved_cores, cores_of_reserved_cpus);
    int64_t usable = max_i64(cpus - reserved_cores * threads, 0);

    spec->cpus = min_i64(usable, AMOUNT_MAX / WHOLE) * WHOLE;
    spec->threads = (int32_t)threads;

    // Sockets tell nodes apart only where they matter.
    if (reader->binds_gpus && *spec->gres) {
        spec->sockets = (int32_t)min_i64(sockets, UINT16_MAX);
        spec->cores_per_socket = (int32_t)clamp_count(topology->cores_per_socket);
    }
}

// Returns the features joined by '|', or NULL if the line has none.
static const char *intern_features(struct slurm_reader *reader, struct conf_line line)
{
    const char *written = slurm_line_features(line);
    if (!written)
        return NULL;

    char *features = arena_text(reader->source->arena, written);
    for (char *letter = features; *letter; letter++)
        if (*letter == ',')
            *letter = '|';
    return intern_text(&reader->texts, features);
}

bool slurm_read_hardware(struct slurm_reader *reader, struct conf_line line,
                         struct slurm_node_spec *spec, struct error *error)
{
    static const char *const UNMODELLED[] = {"GresConf", "RestrictedCoresPerGPU", "Topology"};
    const char *path = reader->source->path;
    *spec = (struct slurm_node_spec){
        .weight = SLURM_DEFAULT_WEIGHT,
        .features = intern_features(reader, line),
        .gres = intern_text(&reader->texts, conf_text(line, "Gres", "")),
    };

    struct cpu_topology topology;
    if (!read_topology(line, &topology, error))
        return false;
    int64_t real_memory = MIB;
    int64_t reserved_memory = 0;
    const struct conf_target targets[] = {
        {"RealMemory", .read = conf_memory, .number = &real_memory},
        {"MemSpecLimit", .read = conf_memory, .number = &reserved_memory},
        {"Weight", .read = conf_count, .number = &spec->weight},
    };
    if (!conf_read_targets(line, targets, LENGTH(targets), error))
        return false;

    set_cpus(reader, line, &topology, spec);

    spec->memory = MEMORY_UNLIMITED;
    if (reader->slurm->counts_memory) {
        spec->memory = max_i64(real_memory - reserved_memory, 0);
        if (!conf_find(line, "RealMemory"))
            warn(reader->warnings, "%s: a node without RealMemory has 1 MiB, as in Slurm", path);
    }

    slurm_warn_unmodelled(reader, line, NAMES(UNMODELLED));
    return true;
}
