#include "views/shortages.h"

#include <math.h>
#include <string.h>

#include "base/format.h"

enum { MOST_POOLS_NAMED = 3, MOST_POOLS_LISTED = 8 };

// Beside the worst pool's, a smaller shortage than this is no reason to buy.
#define LEAST_SHARE_NAMED 0.1

struct shortage {
    const char *pool, *gpu_model;
    double gpu_hours;
};

// The pools that were short at all, the worst first. Returns how many it has kept.
static size_t list_worst(const json_t *summary, struct shortage *worst, size_t most_kept)
{
    size_t count = 0;
    const char *pool;
    const json_t *figures;
    json_object_foreach (json_object_get(summary, "shortages"), pool, figures) {
        struct shortage own = {pool, json_text(figures, "gpu_model"),
                               json_figure(figures, "gpu_hours")};
        size_t place = count;
        while (place > 0 && worst[place - 1].gpu_hours < own.gpu_hours)
            place--;
        if (!(own.gpu_hours > 0) || place == most_kept)
            continue;
        count += count < most_kept;
        memmove(&worst[place + 1], &worst[place], (count - 1 - place) * sizeof *worst);
        worst[place] = own;
    }
    return count;
}

// So it is with one pool, and when every job could run on any.
static bool all_are_as_short(const json_t *summary)
{
    double lowest = INFINITY;
    double highest = 0;
    const char *pool;
    const json_t *figures;
    json_object_foreach (json_object_get(summary, "shortages"), pool, figures) {
        lowest = fmin(lowest, json_figure(figures, "gpu_hours"));
        highest = fmax(highest, json_figure(figures, "gpu_hours"));
    }
    return lowest >= highest;
}

static const char *gpus_words(struct sheet *sheet, struct shortage shortage)
{
    if (!*shortage.gpu_model)
        return say(sheet, "GPUs in pool %s", shortage.pool);
    if (strcmp(shortage.gpu_model, shortage.pool) == 0)
        return say(sheet, "%s GPUs", shortage.gpu_model);
    return say(sheet, "%s GPUs (pool %s)", shortage.gpu_model, shortage.pool);
}

const char *shortage_words(struct sheet *sheet, const json_t *summary)
{
    struct shortage worst[MOST_POOLS_NAMED];
    size_t count = list_worst(summary, worst, MOST_POOLS_NAMED);
    if (count == 0)
        return "";
    if (all_are_as_short(summary))
        return " More GPUs would help.";

    const char *others = "";
    for (size_t index = 1; index < count; index++)
        if (worst[index].gpu_hours >= LEAST_SHARE_NAMED * worst[0].gpu_hours)
            others = say(sheet, "%s%s%s", others, *others ? ", or " : "; so would more ",
                         gpus_words(sheet, worst[index]));
    return say(sheet, " More %s would help%s.", gpus_words(sheet, worst[0]), others);
}

void facts_of_shortages(struct sheet *sheet, const json_t *summary)
{
    struct shortage worst[MOST_POOLS_LISTED];
    size_t count = list_worst(summary, worst, MOST_POOLS_LISTED);
    if (count == 0 || all_are_as_short(summary))
        return;

    sheet_gap(sheet);
    for (size_t index = 0; index < count; index++)
        sheet_fact(sheet, index == 0 ? "Shortage" : "",
                   say(sheet, "jobs waited %s GPU-hours for %s",
                       human_number(worst[index].gpu_hours).text, gpus_words(sheet, worst[index])));
}
