// What a comparison takes as given: the cluster, the jobs, each option's hardware, and the prices.
#include "cli/summary/compare.h"

#include <math.h>
#include <string.h>

#include "cli/summary/facts.h"
#include "cli/summary/hardware_words.h"
#include "cli/summary/points.h"
#include "cli/summary/words.h"

// The page has room for so many.
enum { MAX_OPTION_FACTS = 5 };

// "8 GPUs", or "8 h100 GPUs" if the pool's name does not say so.
static const char *gpus_words(struct sheet *sheet, const json_t *pool)
{
    const char *model = json_text(pool, "gpu_model");
    const char *noun = "GPU";
    if (*model && strcasecmp(model, json_text(pool, "pool")) != 0)
        noun = sheet_format(sheet, "%s GPU", model);
    return sheet_format(sheet, "%s", human_count(hardware_figure(pool, "gpus"), noun).text);
}

static const char *added_nodes_words(struct sheet *sheet, const json_t *pool)
{
    struct arena *arena = &sheet->arena;
    const char *noun = sheet_format(sheet, "%s node", json_text(pool, "pool"));
    const char *words =
        sheet_format(sheet, "%s %s", pool_scales(pool) ? "may launch a further" : "adds",
                     human_count(hardware_figure(pool, "added"), noun).text);
    if (hardware_figure(pool, "gpus") > 0)
        words = sheet_format(sheet, "%s of %s", words, gpus_words(sheet, pool));

    const json_t *partitions = json_object_get(pool, "partitions");
    if (json_array_size(partitions) > 0)
        words =
            sheet_format(sheet, "%s in the partition%s %s", words,
                         json_array_size(partitions) > 1 ? "s" : "", list_words(sheet, partitions));

    const char *accepted = list_words(sheet, json_object_get(pool, "accepts"));
    if (*accepted)
        words = sheet_format(sheet, "%s, open to %s jobs", words, accepted);

    words = words_join(arena, words, "; ", node_speed_words(sheet, pool));
    return words_join(arena, words, "; ", node_price_words(sheet, pool));
}

// Whether the words on a pool that gains or loses nodes have covered the key.
static bool is_key_of_nodes(struct sheet *sheet, const json_t *option, const char *key)
{
    static const char *const COVERED[] = {"nodes",          "gpus",     "gpu_model",
                                          "partitions",     "accepts",  "speed",
                                          "purchase_price", "lifetime", "price_per_hour"};

    size_t index;
    const json_t *pool;
    json_array_foreach (json_object_get(option, "hardware"), index, pool) {
        if (hardware_figure(pool, "added") + hardware_figure(pool, "removed") == 0)
            continue;

        const char *pool_key = sheet_format(sheet, "cluster.%s", json_text(pool, "pool"));
        if (strcmp(key, pool_key) == 0)
            return true;
        for (size_t covered = 0; covered < LENGTH(COVERED); covered++)
            if (strcmp(key, sheet_format(sheet, "%s.%s", pool_key, COVERED[covered])) == 0)
                return true;
    }
    return false;
}

static const char *changes_words(struct sheet *sheet, const json_t *option)
{
    struct arena *arena = &sheet->arena;
    const char *words = "";
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(option, "hardware"), index, item) {
        const char *noun = sheet_format(sheet, "%s node", json_text(item, "pool"));
        double removed = hardware_figure(item, "removed");
        if (removed > 0)
            words = words_join(arena, words, "; ",
                               sheet_format(sheet, "%s %s",
                                            pool_scales(item) ? "no longer launches" : "removes",
                                            human_count(removed, noun).text));
        if (hardware_figure(item, "added") > 0)
            words = words_join(arena, words, "; ", added_nodes_words(sheet, item));
    }

    const char *key;
    json_object_foreach (json_object_get(option, "changes"), key, item) {
        if (is_key_of_nodes(sheet, option, key))
            continue;
        const char *change = sheet_format(sheet, "changes %s", key);
        if (json_is_string(item))
            change = sheet_format(sheet, "sets %s to %s", key, json_string_value(item));
        words = words_join(arena, words, "; ", change);
    }
    return words;
}

static void add_option_facts(struct sheet *sheet, const json_t *comparison)
{
    enum sheet_section section = sheet->section;
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (is_as_is(name))
            continue;
        bool is_on_page = option_is_among_first(comparison, name, MAX_OPTION_FACTS);
        sheet_section(sheet, is_on_page ? section : SECTION_DETAILS);
        sheet_fact(
            sheet, "Option",
            sheet_format(sheet, "%s %s", option_words(sheet, name), changes_words(sheet, option)));
    }
    sheet_section(sheet, section);
}

static const char *jobs_words(struct sheet *sheet, const json_t *comparison)
{
    const json_t *as_is = option_as_is(comparison);
    const char *words =
        sheet_format(sheet, "%s; offered load: %s",
                     count_text(sheet, as_is, "jobs.submitted", "job"), load_words(sheet, as_is));
    if (isnan(figure_get(as_is, "lasts")))
        return words;

    words = sheet_format(sheet, "%s. They grow by %s a year, as more jobs of the same kinds", words,
                         human_percent(figure_get(comparison, "growth_per_year")).text);
    const char *month = month_words(sheet, json_text(comparison, "growth_from"));
    if (*month)
        return sheet_format(sheet, "%s, from %s", words, month);
    return words;
}

void add_compare_assumptions(struct sheet *sheet, const json_t *comparison)
{
    const json_t *as_is = option_as_is(comparison);
    sheet_fact(sheet, "As it is", cluster_words(sheet, as_is));
    add_policy_fact(sheet, as_is);
    sheet_fact(sheet, "Jobs", jobs_words(sheet, comparison));
    add_option_facts(sheet, comparison);

    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (point_scales(option)) {
            add_rent_assumption(sheet, option);
            break;
        }
    }
    if (comparison_states_goals(comparison) && !any_option_has(comparison, "cost_per_year"))
        sheet_fact(sheet, "Prices", "none are given, so the smaller cluster counts as the cheaper");
}
