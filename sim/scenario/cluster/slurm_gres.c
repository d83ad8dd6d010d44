// Works out a node's generic resources (GRES). The counts come from Gres= in slurm.conf. gres.conf
// may add the GPUs' types, and may list a device file more than once, by which older sites
// oversubscribe a GPU.
#include <math.h>

#include "sim/scenario/cluster/pool_keys.h"
#include "sim/scenario/cluster/slurm_reader.h"
#include "workloads/sbatch/slurm_syntax.h"

// One kind of device is kept free, for the GPU that runs MPS.
enum { MAX_GPU_TYPES = CLUSTER_MAX_KINDS - 1 };

// The amount of a `no_consume` resource, which jobs can ask for but never use up.
#define INEXHAUSTIBLE (INT64_MAX / 4)

struct gpu_type {
    const char *name; // empty for GPUs without a type
    int64_t count;
};

// A node's GPUs by type, according to one of the two files.
struct gpu_tally {
    struct gpu_type types[MAX_GPU_TYPES];
    size_t type_count;
    int64_t total;
    bool has_too_many_types;
};

// What slurm.conf says of a node.
struct declared_gres {
    struct gpu_tally gpus;
    int64_t shards; // of all its GPUs together
    int64_t mps;    // of all its GPUs together
};

// What gres.conf says of a node.
struct listed_gres {
    struct gpu_tally gpus;
    int64_t devices;     // the GPUs, counting each device file only once
    bool is_all_sharing; // Flags=all_sharing lets MPS use every GPU
    bool names_node;     // some line of GPUs names the node, and does not just apply to all nodes
    ARRAY(struct listed_gpus) lines;
};

// `type` may be NULL.
static void tally_gpus(struct gpu_tally *tally, const char *type, int64_t count)
{
    const char *name = type ? type : "";
    size_t index = 0;
    while (index < tally->type_count && strcmp(tally->types[index].name, name) != 0)
        index++;

    if (index == MAX_GPU_TYPES) {
        tally->has_too_many_types = true;
        return;
    }
    if (count == 0)
        return;

    if (index == tally->type_count) {
        tally->types[index] = (struct gpu_type){.name = name};
        tally->type_count++;
    }
    tally->types[index].count += count;
    tally->total += count;
}

static bool is_in_gres_types(const struct slurm_reader *reader, const char *name)
{
    // Slurm has already dropped the others from what scontrol prints.
    if (reader->has_printed_nodes)
        return true;

    const char *types = conf_text(reader->settings, "GresTypes", "gpu,shard,mps");
    char *rest = arena_text(reader->source->arena, types);
    while (rest) {
        const char *type = strsep(&rest, ",");
        if (strcmp(type, name) == 0)
            return true;
    }
    return false;
}

static struct resource custom_resource(struct gres gres)
{
    if (gres.type && strstr(gres.type, "no_consume"))
        return (struct resource){.name = gres.name, .amount = INEXHAUSTIBLE};
    return (struct resource){.name = gres.name, .amount = gres.count * WHOLE};
}

// Reads the value of Gres=. Whatever is not about GPUs becomes a custom resource of the pool. The
// error does not say where.
static bool read_declared(const struct slurm_reader *reader, const char *text,
                          struct declared_gres *declared, struct pool *pool, struct error *error)
{
    // The list cannot have more items than characters, and a zeroed item ends it.
    struct arena *arena = reader->source->arena;
    struct resource *custom = arena_zeroed(arena, strlen(text) + 1, sizeof *custom);
    size_t custom_count = 0;

    const char *cursor = text;
    while (*cursor) {
        struct gres gres;
        if (!gres_next(&cursor, &gres, arena))
            return fail(error, "Gres=%.200s: write each as name:type:count, such as gpu:a100:8",
                        text);

        if (!is_in_gres_types(reader, gres.name)) {
            warn(reader->warnings,
                 "%s: the generic resource '%.80s' is not in GresTypes, so like Slurm, Headroom "
                 "drops it",
                 reader->source->path, gres.name);
        } else if (strcmp(gres.name, "gpu") == 0) {
            tally_gpus(&declared->gpus, gres.type, gres.count);
        } else if (strcmp(gres.name, "shard") == 0) {
            declared->shards += gres.count;
        } else if (strcmp(gres.name, "mps") == 0) {
            declared->mps += gres.count;
        } else {
            custom[custom_count] = custom_resource(gres);
            custom_count++;
        }
    }

    if (declared->gpus.total > CLUSTER_MAX_GPUS_PER_NODE || declared->gpus.has_too_many_types)
        return fail(error, "a node may have at most 4,096 GPUs, of 7 types");
    if (custom_count > 0)
        pool->resources = custom;
    return true;
}

static void add_listed_gpus(struct listed_gres *listed, struct conf_line line, int64_t count)
{
    struct listed_gpus gpus = {
        .type = conf_text(line, "Type", NULL),
        .count = count,
        .cores = conf_find(line, "Cores"),
    };

    // CPUs is the older name of that key.
    if (!gpus.cores)
        gpus.cores = conf_find(line, "CPUs");
    tally_gpus(&listed->gpus, gpus.type, count);
    array_push(&listed->lines, gpus);
}

// Adds one line of gres.conf to the listing, and its device files to `files`.
static bool read_listed_line(const struct slurm_reader *reader, struct conf_line line,
                             struct listed_gres *listed, struct intern *files, struct error *error)
{
    if (strcasestr(conf_text(line, "Flags", ""), "all_sharing"))
        listed->is_all_sharing = true;
    if (strcasecmp(conf_text(line, "Name", ""), "gpu") != 0)
        return true;
    if (conf_find(line, "NodeName"))
        listed->names_node = true;

    int64_t count = 1;
    if (!conf_count(line, "Count", &count, error))
        return false;
    const struct conf_pair *file_list = conf_find(line, "File");
    if (!file_list) {
        add_listed_gpus(listed, line, count);
        listed->devices += count;
        return true;
    }

    // Device files are written like hosts: /dev/nvidia[0-3].
    name_array paths = {0};
    if (!hostlist_expand(file_list->value, &paths, reader->source->arena, error)) {
        array_free(&paths);
        return failed_at(error, file_list->origin);
    }
    for (size_t index = 0; index < paths.count; index++)
        intern_add_text(files, paths.items[index]);
    add_listed_gpus(listed, line, (int64_t)paths.count);
    array_free(&paths);
    return true;
}

// Reads the lines of gres.conf in the list that ends at `last_link`, in the file's order.
static bool read_listed(const struct slurm_reader *reader, uint32_t last_link,
                        struct listed_gres *listed, struct error *error)
{
    ARRAY(uint32_t) stack = {0};
    uint32_t next = last_link;
    while (next != NO_INDEX) {
        const struct gres_link *link = intern_at(&reader->gres_links, next);
        array_push(&stack, link->line);
        next = link->previous;
    }

    struct intern files = {0};
    bool ok = true;
    while (ok && stack.count > 0) {
        uint32_t number = array_pop(&stack);
        ok = read_listed_line(reader, reader->gres_conf.lines.items[number], listed, &files, error);
    }
    listed->devices += (int64_t)intern_count(&files);

    intern_free(&files);
    array_free(&stack);
    return ok;
}

// A device file that is listed more than once is time-sliced among that many jobs.
static void oversubscribe_repeated_files(const struct slurm_reader *reader, const char *node,
                                         const struct listed_gres *listed, struct gpu_tally *gpus,
                                         struct pool *pool)
{
    int64_t bookable = min_i64(gpus->total, listed->gpus.total);
    warn(reader->warnings,
         "%s: gres.conf lists a File more than once. That is read as oversubscription, up to "
         "the count in slurm.conf: %lld at once on the %lld of %s. Today's Slurm refuses it, "
         "and offers `shard` instead",
         reader->source->path, (long long)bookable, (long long)listed->devices, node);
    if (bookable <= listed->devices)
        return;

    pool->sharing = (struct sharing){
        .mode = SHARING_TIME_SLICE,
        .bookable = (int32_t)(WHOLE * bookable / listed->devices),
        .overhead = TIME_SLICE_OVERHEAD,
    };
    gpus->total = listed->devices;
    gpus->types[0].count = listed->devices;
    gpus->type_count = 1;
}

static bool uses_autodetect(const struct slurm_reader *reader)
{
    for (size_t index = 0; index < reader->gres_conf.lines.count; index++) {
        struct conf_line line = reader->gres_conf.lines.items[index];
        if (strcasecmp(conf_text(line, "AutoDetect", "off"), "off") != 0)
            return true;
    }
    return false;
}

// Fails if gres.conf certainly lists too few of a node's GPUs.
static bool check_enough_are_listed(const struct slurm_reader *reader, const char *node,
                                    const struct listed_gres *listed, int64_t declared_gpus,
                                    struct error *error)
{
    const char *path = reader->source->path;
    int64_t listed_gpus = listed->gpus.total;
    if (listed_gpus == 0 || listed_gpus >= declared_gpus)
        return true;

    if (listed->names_node && !uses_autodetect(reader))
        return fail(error,
                    "%s: it gives %s %lld GPUs and gres.conf lists %lld, so Slurm would drain "
                    "that node; make the two agree",
                    path, node, (long long)declared_gpus, (long long)listed_gpus);

    // The node may have a gres.conf of its own, or may find more GPUs by itself.
    warn(reader->warnings,
         "%s: gres.conf lists fewer GPUs than %s has in slurm.conf, whose count is taken", path,
         node);
    return true;
}

// GPUs that have no type in slurm.conf take their types from gres.conf. Several types are taken
// only if the totals agree.
static void adopt_listed_types(struct gpu_tally *gpus, const struct gpu_tally *listed)
{
    bool is_untyped = gpus->type_count == 1 && gpus->types[0].name[0] == '\0';
    if (!is_untyped)
        return;

    if (listed->type_count == 1)
        gpus->types[0].name = listed->types[0].name;
    else if (listed->total == gpus->total)
        *gpus = *listed;
}

// Returns the compute slices of a MIG profile such as 1g.10gb or a100_3g.40gb; 0 for other types.
static int mig_compute_slices(const char *type)
{
    const char *mark = strstr(type, "g.");
    if (!mark || mark == type || !strstr(mark, "gb"))
        return 0;

    char digit = mark[-1];
    if (!strchr("12347", digit))
        return 0;
    return digit - '0';
}

// Gives the pool a kind of device for each type. A MIG slice is a device, and the slices are taken
// to lie on as few physical GPUs as can hold them. Slurm lets MPS use one GPU of a node at a time;
// with `has_one_mps_gpu`, that is always the last one here.
static void set_device_kinds(struct pool *pool, const struct gpu_tally *gpus, bool has_one_mps_gpu,
                             struct arena *arena)
{
    double all_slices = 0;
    int64_t whole_gpus = 0;
    for (size_t index = 0; index < gpus->type_count; index++) {
        const struct gpu_type *type = &gpus->types[index];
        int slices = mig_compute_slices(type->name);
        if (slices > 0)
            all_slices += (double)(slices * type->count);
        else
            whole_gpus += type->count;
    }
    double sliced_gpus = ceil(all_slices / MIG_COMPUTE_SLICES);
    pool->gpus = (int32_t)whole_gpus + (int32_t)sliced_gpus;

    struct device_kind *kinds = arena_zeroed(arena, CLUSTER_MAX_KINDS, sizeof *kinds);
    uint8_t *kind_of = arena_zeroed(arena, (size_t)gpus->total, sizeof *kind_of);
    for (size_t kind = 0; kind < gpus->type_count; kind++) {
        const struct gpu_type *type = &gpus->types[kind];
        kinds[kind] = (struct device_kind){
            .name = type->name,
            .part = 1,
            .speed = 1,
            .lacks_mps = has_one_mps_gpu,
        };
        int slices = mig_compute_slices(type->name);
        if (slices > 0)
            kinds[kind].part = slices * sliced_gpus / all_slices;

        memset(kind_of + pool->device_count, (int)kind, (size_t)type->count);
        pool->device_count += (int32_t)type->count;
    }
    pool->kinds = kinds;
    pool->kind_of = kind_of;
    pool->kind_count = (int32_t)gpus->type_count;

    if (has_one_mps_gpu) {
        size_t mps_kind = gpus->type_count;
        kinds[mps_kind] = kinds[mps_kind - 1];
        kinds[mps_kind].lacks_mps = false;
        kind_of[pool->device_count - 1] = (uint8_t)mps_kind;
        pool->kind_count++;
    }
}

// The node must have a GPU.
static void set_gpus(struct pool *pool, const struct declared_gres *declared, bool is_all_sharing,
                     struct arena *arena)
{
    const struct gpu_tally *gpus = &declared->gpus;
    const char *first_type = gpus->types[0].name;
    pool->gpus = (int32_t)gpus->total;
    pool->shards = declared->shards / gpus->total;
    pool->mps = declared->mps / gpus->total;
    if (gpus->type_count == 1 && *first_type)
        pool->gpu_model = first_type;

    bool has_one_mps_gpu = declared->mps > 0 && gpus->total > 1 && !is_all_sharing;
    if (gpus->type_count > 1 || has_one_mps_gpu || mig_compute_slices(first_type) > 0)
        set_device_kinds(pool, gpus, has_one_mps_gpu, arena);
}

// Gives the pool the GPUs on which the two files agree.
static bool combine(const struct slurm_reader *reader, const char *node,
                    struct declared_gres *declared, const struct listed_gres *listed,
                    struct pool *pool, struct error *error)
{
    if (declared->gpus.total == 0) {
        if (listed->gpus.total > 0 && listed->names_node)
            warn(reader->warnings,
                 "%s: %s has GPUs only in gres.conf; without Gres= in slurm.conf, Slurm gives "
                 "them to no job",
                 reader->source->path, node);
        return true;
    }

    if (listed->devices < listed->gpus.total)
        oversubscribe_repeated_files(reader, node, listed, &declared->gpus, pool);
    else if (!check_enough_are_listed(reader, node, listed, declared->gpus.total, error))
        return false;

    adopt_listed_types(&declared->gpus, &listed->gpus);
    set_gpus(pool, declared, listed->is_all_sharing, reader->source->arena);
    return true;
}

bool slurm_read_gres(const struct slurm_reader *reader, const struct slurm_node_spec *spec,
                     const struct slurm_node *first_node, struct pool *pool, struct error *error)
{
    const char *node = first_node->name;
    struct declared_gres declared = {0};
    if (!read_declared(reader, spec->gres, &declared, pool, error)) {
        struct conf_line line = reader->node_lines.items[first_node->line];
        return failed_at(error, conf_find(line, "Gres")->origin);
    }

    struct listed_gres listed = {0};
    bool ok = read_listed(reader, spec->gres_lines, &listed, error);
    if (ok)
        ok = combine(reader, node, &declared, &listed, pool, error);
    if (ok && pool->gpus > 0)
        ok = slurm_bind_gpus(reader, spec, listed.lines.items, listed.lines.count, node, pool,
                             error);
    array_free(&listed.lines);
    return ok;
}
