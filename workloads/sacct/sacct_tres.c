#include "workloads/sacct/sacct_tres.h"

#include "base/util/format.h"

struct tres_sum tres_sum_begin(struct sacct *sacct)
{
    return (struct tres_sum){.sacct = sacct, .tres = sacct_blank(sacct, 0).tres};
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

// False if `name` is that of another resource.
static bool count_gres(struct gres_count *counted, const char *gres, const char *name,
                       int64_t count)
{
    if (!starts_with(name, gres))
        return false;
    char after = name[strlen(gres)];
    if (after == '\0')
        counted->whole = count;
    if (after == ':')
        counted->typed = min_i64(counted->typed + count, COUNT_MAX);
    return after == '\0' || after == ':';
}

static void add_model(struct tres_sum *sum, const char *model)
{
    const char *before = sum->tres.gpu_model;
    sum->tres.gpu_model =
        sacct_keep(sum->sacct, before ? phrase_of("%.46s|%.46s", before, model).text : model);
}

// Slurm also lists what it measured of a GPU as if that were a resource.
static bool is_held_by_job(const char *name)
{
    bool is_measurement = strcmp(name, "gres/gpumem") == 0 || strcmp(name, "gres/gpuutil") == 0;
    return starts_with(name, "license/") ||
           (starts_with(name, "gres/") && !strchr(name, ':') && !is_measurement);
}

static void add_other(struct tres_sum *sum, const char *name, int64_t count)
{
    bool is_plain = !strpbrk(name, "\"\\");
    if (!is_held_by_job(name) || !is_plain || sum->other_count == MAX_OTHER_TRES)
        return;
    const char *kept =
        sacct_keep(sum->sacct, starts_with(name, "gres/") ? name + strlen("gres/") : name);
    if (kept)
        sum->others[sum->other_count++] =
            (struct resource){kept, min_i64(count * WHOLE, AMOUNT_MAX)};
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
    if (starts_with(name, "gres/gpu:") || starts_with(name, "gres/shard:") ||
        starts_with(name, "gres/mps:"))
        add_model(sum, strchr(name, ':') + 1);
    if (strcmp(name, "cpu") == 0)
        sum->tres.cpus = count;
    else if (strcmp(name, "node") == 0)
        sum->tres.nodes = count;
    else if (!count_gres(&sum->gpus, "gres/gpu", name, count) &&
             !count_gres(&sum->shards, "gres/shard", name, count) &&
             !count_gres(&sum->mps, "gres/mps", name, count))
        add_other(sum, name, count);
}

static int64_t total_of(struct gres_count count)
{
    int64_t total = count.whole > 0 ? count.whole : count.typed;
    return total > 0 ? total : -1;
}

struct tres tres_sum_end(struct tres_sum *sum)
{
    sum->tres.gpus = total_of(sum->gpus);
    sum->tres.shards = total_of(sum->shards);
    sum->tres.mps = total_of(sum->mps);
    if (sum->other_count > 0)
        sum->tres.others = intern_copy(&sum->sacct->texts, sum->others,
                                       (sum->other_count + 1) * sizeof *sum->others);
    return sum->tres;
}
