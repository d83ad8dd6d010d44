#include "cli/summary/shortages.h"

#include <math.h>
#include <string.h>

#include "base/util/format.h"

enum { MAX_NAMED = 3, MAX_POOLS_LISTED = 8 };

// Beside the worst, a smaller shortage than this is no reason to buy.
#define MIN_SHARE_NAMED 0.1

// Of a pool, or of a partition or a kind of device in one.
struct shortage {
    const char *name;
    const json_t *figures;
    double gpu_hours;
};

// Those that were short at all, the worst first. Returns how many it has kept.
static size_t list_worst(json_t *by_name, struct shortage *worst, size_t max_kept)
{
    size_t count = 0;
    const char *name;
    const json_t *figures;
    json_object_foreach (by_name, name, figures) {
        struct shortage own = {name, figures, json_figure(figures, "gpu_hours")};
        size_t place = count;
        while (place > 0 && worst[place - 1].gpu_hours < own.gpu_hours)
            place--;
        if (!(own.gpu_hours > 0) || place == max_kept)
            continue;
        count += count < max_kept;
        memmove(&worst[place + 1], &worst[place], (count - 1 - place) * sizeof *worst);
        worst[place] = own;
    }
    return count;
}

// The same, of those that are worth naming.
static size_t list_named(json_t *by_name, struct shortage named[MAX_NAMED])
{
    size_t count = list_worst(by_name, named, MAX_NAMED);
    while (count > 1 && named[count - 1].gpu_hours < MIN_SHARE_NAMED * named[0].gpu_hours)
        count--;
    return count;
}

// So it is where there are none, or one, and when every job could run on any.
static bool are_equally_short(json_t *by_name)
{
    double lowest = INFINITY;
    double highest = 0;
    const char *name;
    const json_t *figures;
    json_object_foreach (by_name, name, figures) {
        lowest = fmin(lowest, json_figure(figures, "gpu_hours"));
        highest = fmax(highest, json_figure(figures, "gpu_hours"));
    }
    return lowest >= highest;
}

// Whether a further GPU would help as much whatever its pool, partition and kind.
static bool any_gpu_would_do(json_t *pools)
{
    const char *name;
    const json_t *pool;
    json_object_foreach (pools, name, pool)
        if (!are_equally_short(json_object_get(pool, "devices")) ||
            !are_equally_short(json_object_get(pool, "partitions")))
            return false;
    return are_equally_short(pools);
}

// "3g.40gb slices or a100 GPUs"
static const char *devices_words(struct sheet *sheet, json_t *devices)
{
    struct shortage named[MAX_NAMED];
    size_t count = list_named(devices, named);
    const char *text = "";
    for (size_t index = 0; index < count; index++) {
        bool is_slice = json_is_true(json_object_get(named[index].figures, "is_slice"));
        text = say(sheet, "%s%s%s %s", text, *text ? " or " : "", named[index].name,
                   is_slice ? "slices" : "GPUs");
    }
    return text;
}

// "partition own or main"
static const char *partitions_words(struct sheet *sheet, json_t *partitions)
{
    struct shortage named[MAX_NAMED];
    size_t count = list_named(partitions, named);
    const char *text = "";
    for (size_t index = 0; index < count; index++)
        text = say(sheet, "%s%s%s", text, *text ? " or " : "partition ", named[index].name);
    return text;
}

static const char *hardware_words(struct sheet *sheet, struct shortage pool)
{
    json_t *devices = json_object_get(pool.figures, "devices");
    if (!are_equally_short(devices))
        return say(sheet, "%s (pool %s)", devices_words(sheet, devices), pool.name);

    const char *model = json_text(pool.figures, "gpu_model");
    if (!*model)
        return say(sheet, "GPUs in pool %s", pool.name);
    if (strcmp(model, pool.name) == 0)
        return say(sheet, "%s GPUs", model);
    return say(sheet, "%s GPUs (pool %s)", model, pool.name);
}

static const char *gpus_words(struct sheet *sheet, struct shortage pool)
{
    json_t *partitions = json_object_get(pool.figures, "partitions");
    if (are_equally_short(partitions))
        return hardware_words(sheet, pool);
    return say(sheet, "%s in %s", hardware_words(sheet, pool), partitions_words(sheet, partitions));
}

const char *shortage_words(struct sheet *sheet, const json_t *summary)
{
    json_t *pools = json_object_get(summary, "shortages");
    struct shortage worst[MAX_NAMED];
    size_t count = list_named(pools, worst);
    if (count == 0)
        return "";
    if (any_gpu_would_do(pools))
        return " More GPUs would help.";

    const char *others = "";
    for (size_t index = 1; index < count; index++)
        others = say(sheet, "%s%s%s", others, *others ? ", or " : "; so would more ",
                     gpus_words(sheet, worst[index]));
    return say(sheet, " More %s would help%s.", gpus_words(sheet, worst[0]), others);
}

void facts_of_shortages(struct sheet *sheet, const json_t *summary)
{
    json_t *pools = json_object_get(summary, "shortages");
    struct shortage worst[MAX_POOLS_LISTED];
    size_t count = list_worst(pools, worst, MAX_POOLS_LISTED);
    if (count == 0 || any_gpu_would_do(pools))
        return;

    sheet_gap(sheet);
    for (size_t index = 0; index < count; index++)
        sheet_fact(sheet, index == 0 ? "Shortage" : "",
                   say(sheet, "jobs waited %s GPU-hours for %s",
                       human_number(worst[index].gpu_hours).text, gpus_words(sheet, worst[index])));
}
