// A shortage is measured in the GPU-hours that jobs waited for. The summary has one for each pool,
// and within a pool for each partition and each kind of device. Below, `by_name` is an object of
// shortages at any of these levels.
#include "cli/summary/shortages.h"

#include <math.h>
#include <string.h>

#include "cli/summary/words.h"

enum { MAX_NAMED_IN_SENTENCE = 3, MAX_RANKED = 8 };

// A shortage that is less than this fraction of the worst is no reason to buy.
#define MIN_FRACTION_NAMED 0.1

struct named_shortage {
    const char *name;
    const json_t *figures;
    double gpu_hours;
};

// The worst shortages, starting with the worst of all.
struct shortage_ranking {
    struct named_shortage items[MAX_RANKED];
    size_t count;
};

static double gpu_hours_of(const json_t *shortage)
{
    return figure_in(shortage, "shortages.*", "gpu_hours");
}

// If the ranking is full, the mildest shortage drops out.
static void ranking_insert(struct shortage_ranking *ranking, struct named_shortage shortage)
{
    size_t place = ranking->count;
    while (place > 0 && ranking->items[place - 1].gpu_hours < shortage.gpu_hours)
        place--;
    if (place == MAX_RANKED)
        return;

    if (ranking->count < MAX_RANKED)
        ranking->count++;
    for (size_t index = ranking->count - 1; index > place; index--)
        ranking->items[index] = ranking->items[index - 1];
    ranking->items[place] = shortage;
}

static struct shortage_ranking rank_shortages(json_t *by_name)
{
    struct shortage_ranking ranking = {0};
    const char *name;
    const json_t *figures;
    json_object_foreach (by_name, name, figures) {
        struct named_shortage shortage = {
            .name = name, .figures = figures, .gpu_hours = gpu_hours_of(figures)};
        if (shortage.gpu_hours > 0)
            ranking_insert(&ranking, shortage);
    }
    return ranking;
}

// Only the shortages that are worth naming in a sentence.
static struct shortage_ranking rank_worth_naming(json_t *by_name)
{
    struct shortage_ranking ranking = rank_shortages(by_name);
    if (ranking.count > MAX_NAMED_IN_SENTENCE)
        ranking.count = MAX_NAMED_IN_SENTENCE;

    double min_gpu_hours = MIN_FRACTION_NAMED * ranking.items[0].gpu_hours;
    while (ranking.count > 1 && ranking.items[ranking.count - 1].gpu_hours < min_gpu_hours)
        ranking.count--;
    return ranking;
}

// This holds if there are fewer than two, and also if every job could run on any of them.
static bool are_equally_short(json_t *by_name)
{
    double lowest = INFINITY;
    double highest = 0;
    const char *name;
    const json_t *figures;
    json_object_foreach (by_name, name, figures) {
        lowest = fmin(lowest, gpu_hours_of(figures));
        highest = fmax(highest, gpu_hours_of(figures));
    }
    return lowest >= highest;
}

// Whether a further GPU would help as much whatever its pool, partition and kind.
static bool any_gpu_would_do(json_t *pools)
{
    const char *name;
    const json_t *pool;
    json_object_foreach (pools, name, pool) {
        if (!are_equally_short(json_object_get(pool, "devices")))
            return false;
        if (!are_equally_short(json_object_get(pool, "partitions")))
            return false;
    }
    return are_equally_short(pools);
}

// "3g.40gb slices or a100 GPUs".
static const char *devices_words(struct sheet *sheet, json_t *devices)
{
    struct shortage_ranking ranking = rank_worth_naming(devices);
    const char *text = "";
    for (size_t index = 0; index < ranking.count; index++) {
        const struct named_shortage *kind = &ranking.items[index];
        const char *noun = flag_is_set(kind->figures, "is_slice") ? "slices" : "GPUs";
        text =
            words_join(&sheet->arena, text, " or ", sheet_format(sheet, "%s %s", kind->name, noun));
    }
    return text;
}

// "partition own or main".
static const char *partitions_words(struct sheet *sheet, json_t *partitions)
{
    struct shortage_ranking ranking = rank_worth_naming(partitions);
    const char *names = "";
    for (size_t index = 0; index < ranking.count; index++)
        names = words_join(&sheet->arena, names, " or ", ranking.items[index].name);
    return sheet_format(sheet, "partition %s", names);
}

// "a100 GPUs (pool a)".
static const char *hardware_words(struct sheet *sheet, const struct named_shortage *pool)
{
    json_t *devices = json_object_get(pool->figures, "devices");
    if (!are_equally_short(devices))
        return sheet_format(sheet, "%s (pool %s)", devices_words(sheet, devices), pool->name);

    const char *model = json_text(pool->figures, "gpu_model");
    if (!*model)
        return sheet_format(sheet, "GPUs in pool %s", pool->name);
    if (strcmp(model, pool->name) == 0)
        return sheet_format(sheet, "%s GPUs", model);
    return sheet_format(sheet, "%s GPUs (pool %s)", model, pool->name);
}

// "a100 GPUs (pool a) in partition main".
static const char *gpus_words(struct sheet *sheet, const struct named_shortage *pool)
{
    json_t *partitions = json_object_get(pool->figures, "partitions");
    if (are_equally_short(partitions))
        return hardware_words(sheet, pool);
    return sheet_format(sheet, "%s in %s", hardware_words(sheet, pool),
                        partitions_words(sheet, partitions));
}

const char *shortage_words(struct sheet *sheet, const json_t *summary)
{
    json_t *pools = json_object_get(summary, "shortages");
    struct shortage_ranking ranking = rank_worth_naming(pools);
    if (ranking.count == 0)
        return "";
    if (any_gpu_would_do(pools))
        return "More GPUs would help.";

    const char *worst = gpus_words(sheet, &ranking.items[0]);
    if (ranking.count == 1)
        return sheet_format(sheet, "More %s would help.", worst);

    const char *others = "";
    for (size_t index = 1; index < ranking.count; index++)
        others =
            words_join(&sheet->arena, others, ", or ", gpus_words(sheet, &ranking.items[index]));
    return sheet_format(sheet, "More %s would help; so would more %s.", worst, others);
}

void add_shortage_facts(struct sheet *sheet, const json_t *summary)
{
    json_t *pools = json_object_get(summary, "shortages");
    struct shortage_ranking ranking = rank_shortages(pools);
    if (ranking.count == 0 || any_gpu_would_do(pools))
        return;

    sheet_gap(sheet);
    for (size_t index = 0; index < ranking.count; index++) {
        const struct named_shortage *pool = &ranking.items[index];
        const char *text =
            sheet_format(sheet, "jobs waited %s GPU-hours for %s",
                         human_number(pool->gpu_hours).text, gpus_words(sheet, pool));
        sheet_fact(sheet, index == 0 ? "Shortage" : "", text);
    }
}
