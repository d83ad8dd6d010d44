// Works out the socket of each GPU: from Cores= in gres.conf, or else from what scontrol prints,
// such as gpu:4(S:0-1), which is the only record of what AutoDetect has found.
//
// Here a GPU has one socket, but in Slurm it may have several. So neighbouring sockets are taken
// together as one, in the smallest equal groups that keep each GPU within a group.
#include <stdlib.h>

#include "base/util/memory.h"
#include "base/util/strings.h"
#include "sim/scenario/cluster/slurm_reader.h"
#include "workloads/sbatch/slurm_syntax.h"

// The first and the last of some sockets, or of some cores.
struct span {
    int64_t first;
    int64_t last;
};

struct bound_gpu {
    const char *type; // empty for none
    struct span sockets;
    bool is_taken; // by a device of the pool
};

typedef ARRAY(struct bound_gpu) bound_gpu_array;
typedef ARRAY(int64_t) number_array;

// Appends the numbers of a list such as 0-3,8, which may be in brackets.
static bool expand_numbers(const char *list, size_t length, number_array *numbers)
{
    struct arena arena = {0};
    const char *hosts = arena_copy(&arena, list, length);
    if (*hosts != '[')
        hosts = arena_format(&arena, "[%s]", hosts);

    name_array names = {0};
    struct error unused;
    bool ok = hostlist_expand(hosts, &names, &arena, &unused);
    for (size_t index = 0; ok && index < names.count; index++) {
        int64_t number = 0;
        ok = slurm_count(names.items[index], &number);
        array_push(numbers, number);
    }

    array_free(&names);
    arena_free(&arena);
    return ok && numbers->count > 0;
}

static struct span span_of(const int64_t *numbers, size_t count)
{
    struct span span = {.first = numbers[0], .last = numbers[0]};
    for (size_t index = 1; index < count; index++) {
        span.first = min_i64(span.first, numbers[index]);
        span.last = max_i64(span.last, numbers[index]);
    }
    return span;
}

static struct span all_sockets(const struct slurm_node_spec *spec)
{
    return (struct span){.first = 0, .last = spec->sockets - 1};
}

static bool read_cores(const struct conf_pair *cores, const struct slurm_node_spec *spec,
                       struct span *sockets, struct error *error)
{
    number_array numbers = {0};
    bool ok = expand_numbers(cores->value, strlen(cores->value), &numbers);
    if (ok) {
        struct span span = span_of(numbers.items, numbers.count);
        sockets->first = span.first / spec->cores_per_socket;
        sockets->last = span.last / spec->cores_per_socket;
    }
    array_free(&numbers);

    if (!ok)
        return fail_at(error, cores->origin, "%s=%.80s: write cores' numbers, as in 0-15",
                       cores->key, cores->value);
    return true;
}

// Appends the GPUs of gres.conf, unless none of them has Cores.
static bool add_listed(bound_gpu_array *gpus, const struct slurm_node_spec *spec,
                       const struct listed_gpus *lines, size_t line_count, struct error *error)
{
    bool has_cores = false;
    for (size_t index = 0; index < line_count; index++) {
        const struct listed_gpus *line = &lines[index];
        struct bound_gpu gpu = {.type = line->type ? line->type : "", .sockets = all_sockets(spec)};
        if (line->cores && *line->cores->value) {
            if (!read_cores(line->cores, spec, &gpu.sockets, error))
                return false;
            has_cores = true;
        }

        for (int64_t left = min_i64(line->count, CLUSTER_MAX_GPUS_PER_NODE); left > 0; left--)
            array_push(gpus, gpu);
    }

    if (!has_cores)
        gpus->count = 0;
    return true;
}

// scontrol does not tell which GPU has which socket, so they are divided evenly.
static void add_spread(bound_gpu_array *gpus, struct gres gres, const number_array *sockets)
{
    size_t count = (size_t)min_i64(gres.count, CLUSTER_MAX_GPUS_PER_NODE);
    for (size_t index = 0; index < count; index++) {
        size_t first = index * sockets->count / count;
        size_t end = (index + 1) * sockets->count / count;
        struct bound_gpu gpu = {
            .type = gres.type ? gres.type : "",
            .sockets = span_of(sockets->items + first, end > first ? end - first : 1),
        };
        array_push(gpus, gpu);
    }
}

// Appends the GPUs of a text such as gpu:a100:4(S:0,2),shard:8(S:0,2).
static void add_printed(bound_gpu_array *gpus, const char *text, struct arena *arena)
{
    static const char MARK[] = "(S:";
    while (*text) {
        size_t length = strcspn(text, "(,");
        const char *item = arena_copy(arena, text, length);
        text += length;

        number_array sockets = {0};
        struct gres gres;
        if (starts_with(text, MARK)) {
            const char *list = text + strlen(MARK);
            bool is_gpu = gres_next(&item, &gres, arena) && strcmp(gres.name, "gpu") == 0;
            if (is_gpu && expand_numbers(list, strcspn(list, ")"), &sockets))
                add_spread(gpus, gres, &sockets);
        }
        array_free(&sockets);

        if (*text == '(')
            text += strcspn(text, ")");
        text += strspn(text, "),");
    }
}

// Takes the first free GPU of the device's type. AutoDetect gives a GPU a longer type than
// slurm.conf need do.
static struct span take_gpu(bound_gpu_array *gpus, const struct pool *pool, int32_t device,
                            const struct slurm_node_spec *spec)
{
    const char *type = pool->kinds ? pool_kind(pool, device)->name : pool->gpu_model;
    for (size_t index = 0; index < gpus->count; index++) {
        struct bound_gpu *gpu = &gpus->items[index];
        bool matches = !type || !*gpu->type || strcasestr(gpu->type, type);
        if (matches && !gpu->is_taken) {
            gpu->is_taken = true;
            return gpu->sockets;
        }
    }
    return all_sockets(spec);
}

static bool fit_in_groups(const struct span *spans, int32_t count, int64_t group_size)
{
    for (int32_t device = 0; device < count; device++)
        if (spans[device].first / group_size != spans[device].last / group_size)
            return false;
    return true;
}

// All the sockets as one group always do.
static int64_t choose_group_size(const struct span *spans, int32_t count, int64_t sockets)
{
    for (int64_t groups = min_i64(sockets, CLUSTER_MAX_SOCKETS); groups > 1; groups--)
        if (sockets % groups == 0 && fit_in_groups(spans, count, sockets / groups))
            return sockets / groups;
    return sockets;
}

// `spans` is by device.
static void bind_devices(const struct slurm_reader *reader, const struct span *spans,
                         int64_t sockets, const char *node, struct pool *pool)
{
    int32_t devices = pool_devices(pool);
    for (int32_t device = 0; device < devices; device++) {
        if (spans[device].last < sockets)
            continue;
        warn(reader->warnings,
             "%s: a GPU of %s is bound to cores that the node lacks, so none is bound here; Cores= "
             "counts cores from 0, and not threads",
             reader->source->path, node);
        return;
    }

    int64_t group_size = choose_group_size(spans, devices, sockets);
    uint8_t *socket_of = arena_zeroed(reader->source->arena, (size_t)devices, sizeof *socket_of);
    bool is_exact = true;
    for (int32_t device = 0; device < devices; device++) {
        socket_of[device] = (uint8_t)(spans[device].first / group_size);
        if (spans[device].last - spans[device].first + 1 < group_size)
            is_exact = false;
    }
    if (!is_exact)
        warn(reader->warnings,
             "%s: the GPUs of %s do not each have an equal group of sockets, so some are bound to "
             "more cores here than in Slurm",
             reader->source->path, node);

    if (group_size < sockets) {
        pool->sockets = (int32_t)(sockets / group_size);
        pool->socket_of = socket_of;
    }
}

bool slurm_bind_gpus(const struct slurm_reader *reader, const struct slurm_node_spec *spec,
                     const struct listed_gpus *lines, size_t line_count, const char *node,
                     struct pool *pool, struct error *error)
{
    if (spec->sockets <= 1)
        return true;

    bound_gpu_array gpus = {0};
    bool ok = add_listed(&gpus, spec, lines, line_count, error);
    if (ok && gpus.count == 0 && spec->bound_gres)
        add_printed(&gpus, spec->bound_gres, reader->source->arena);

    if (ok && gpus.count > 0) {
        struct span *spans = memory_zeroed((size_t)pool_devices(pool), sizeof *spans);
        for (int32_t device = 0; device < pool_devices(pool); device++)
            spans[device] = take_gpu(&gpus, pool, device, spec);
        bind_devices(reader, spans, spec->sockets, node, pool);
        free(spans);
    }
    array_free(&gpus);
    return ok;
}
