#include "workloads/sacct/sacct_tres.h"

#include "base/util/format.h"
#include "base/util/strings.h"

static const char GRES_PREFIX[] = "gres/";

const struct sacct_tres UNKNOWN_TRES = {
    .cpus = SACCT_UNKNOWN,
    .memory = SACCT_UNKNOWN,
    .gpus = SACCT_UNKNOWN,
    .nodes = SACCT_UNKNOWN,
    .shards = SACCT_UNKNOWN,
    .mps = SACCT_UNKNOWN,
};

struct tres_sum tres_sum_begin(struct sacct *sacct)
{
    return (struct tres_sum){.sacct = sacct, .tres = UNKNOWN_TRES};
}

// Whether the name is that of this generic resource, with or without a type after it.
static bool names_gres(const char *name, const char *gres)
{
    if (!starts_with(name, gres))
        return false;
    char after = name[strlen(gres)];
    return after == '\0' || after == ':';
}

static void add_gpu_model(struct tres_sum *sum, const char *model)
{
    const char *earlier = sum->tres.gpu_model;
    if (earlier)
        sum->tres.gpu_model =
            sacct_intern(sum->sacct, phrase_of("%.46s|%.46s", earlier, model).text);
    else
        sum->tres.gpu_model = sacct_intern(sum->sacct, model);
}

// Adds an item of GPUs, shards or MPS. The type of each of these is a model of GPU.
static void add_gpu_gres(struct tres_sum *sum, struct gres_count *counted, const char *name,
                         int64_t count)
{
    const char *colon = strchr(name, ':');
    if (!colon) {
        counted->total = count;
        return;
    }
    counted->of_types = min_i64(counted->of_types + count, COUNT_MAX);
    add_gpu_model(sum, colon + 1);
}

// Whether a job holds this resource while it runs, as it does a licence, and unlike billing.
static bool is_held_by_job(const char *name)
{
    if (starts_with(name, "license/"))
        return true;

    // Slurm also lists what it measured of a GPU as if that were a resource.
    bool is_measurement = strcmp(name, "gres/gpumem") == 0 || strcmp(name, "gres/gpuutil") == 0;
    bool has_type = strchr(name, ':') != NULL;
    return starts_with(name, GRES_PREFIX) && !has_type && !is_measurement;
}

static void add_other(struct tres_sum *sum, const char *name, int64_t count)
{
    bool needs_escapes = strpbrk(name, "\"\\") != NULL;
    if (!is_held_by_job(name) || needs_escapes || sum->other_count == MAX_OTHER_TRES)
        return;

    if (starts_with(name, GRES_PREFIX))
        name += strlen(GRES_PREFIX);
    if (!*name)
        return;

    sum->others[sum->other_count] = (struct resource){
        .name = sacct_intern(sum->sacct, name),
        .amount = min_i64(count * WHOLE, AMOUNT_MAX),
    };
    sum->other_count++;
}

void tres_sum_add(struct tres_sum *sum, const char *name, int64_t count)
{
    if (count < 0)
        return;
    if (strcmp(name, "mem") == 0) {
        sum->tres.memory = count;
        return;
    }

    count = min_i64(count, COUNT_MAX);
    if (strcmp(name, "cpu") == 0)
        sum->tres.cpus = count;
    else if (strcmp(name, "node") == 0)
        sum->tres.nodes = count;
    else if (names_gres(name, "gres/gpu"))
        add_gpu_gres(sum, &sum->gpus, name, count);
    else if (names_gres(name, "gres/shard"))
        add_gpu_gres(sum, &sum->shards, name, count);
    else if (names_gres(name, "gres/mps"))
        add_gpu_gres(sum, &sum->mps, name, count);
    else
        add_other(sum, name, count);
}

static int64_t gres_total(struct gres_count count)
{
    if (count.total > 0)
        return count.total;
    if (count.of_types > 0)
        return count.of_types;
    return SACCT_UNKNOWN;
}

struct sacct_tres tres_sum_end(const struct tres_sum *sum)
{
    struct sacct_tres tres = sum->tres;
    tres.gpus = gres_total(sum->gpus);
    tres.shards = gres_total(sum->shards);
    tres.mps = gres_total(sum->mps);

    if (sum->other_count > 0) {
        size_t size = (sum->other_count + 1) * sizeof *sum->others;
        tres.others = intern_copy(&sum->sacct->texts, sum->others, size);
    }
    return tres;
}
