// Turns `sacctmgr show qos` into the keys of policy.qos.
#include "base/util/format.h"
#include "sim/scenario/site/limit_columns.h"
#include "sim/scenario/site/tres_names.h"

// A word of Slurm's, and what a scenario writes for it. That is NULL if it changes nothing here.
struct translation {
    const char *word;
    const char *text;
};

static const struct translation FLAGS[] = {
    {"OverPartQOS", "over_partition"},
    {"PartitionTimeLimit", "over_partition_time"},
    {"DenyOnLimit", NULL},     // a job that alone exceeds a limit is always rejected
    {"NoDecay", NULL},         // it bears only on budgets
    {"UsageFactorSafe", NULL}, // it bears only on budgets
    {"PartQOS", NULL},         // it only says that a partition has this QOS
};

static const struct translation MODES[] = {
    {"cluster", NULL},
    {"requeue", "requeue"},
    {"cancel", "cancel"},
    {"off", "off"},
};

// NULL if the table lacks the word.
static const struct translation *find_word(const struct translation *table, size_t count,
                                           const char *word)
{
    for (size_t index = 0; index < count; index++)
        if (strcasecmp(table[index].word, word) == 0)
            return &table[index];
    return NULL;
}

// Each of the next two tells the user of a word that it does not know.

static void put_flags(const struct site_reader *site, const struct doc **qos, const struct doc *row)
{
    struct tres_item item;
    const char *flags = row_text(row, "flags");
    while (flags && slurm_tres_next(&flags, &item, site->arena)) {
        const struct translation *flag = find_word(FLAGS, LENGTH(FLAGS), item.name);
        if (!flag)
            site_not_modelled(site, row, phrase_of("the flag %.60s of a QOS", item.name).text);
        else if (flag->text)
            site_put(site, qos, flag->text, "true", row);
    }
}

static void put_mode(const struct site_reader *site, const struct doc **qos, const struct doc *row)
{
    struct tres_item item;
    const char *modes = row_text(row, "preemptmode");
    while (modes && slurm_tres_next(&modes, &item, site->arena)) {
        const struct translation *mode = find_word(MODES, LENGTH(MODES), item.name);
        if (mode)
            site_put(site, qos, "preempt_mode", mode->text, row);
        else
            site_not_modelled(site, row, phrase_of("PreemptMode=%.60s of a QOS", item.name).text);
    }
}

static bool read_qos(const struct site_reader *site, const struct doc **qos, const struct doc *row,
                     struct error *error)
{
    *qos = site_empty_map(site, row);
    if (!site_put_number(site, qos, "priority", row, "priority", EXPORT_QOS, error))
        return false;
    if (!site_put_number(site, qos, "usage_factor", row, "usagefactor", EXPORT_QOS, error))
        return false;

    site_put(site, qos, "preempts", row_text(row, "preempt"), row);
    put_flags(site, qos, row);
    put_mode(site, qos, row);

    const struct doc *grace = doc_get(row, "gracetime");
    const struct doc *exempt = doc_get(row, "preemptexempttime");
    if (!duration_column_put(site, qos, "grace", grace, EXPORT_QOS, error))
        return false;
    if (!duration_column_put(site, qos, "min_runtime", exempt, EXPORT_QOS, error))
        return false;

    // Its limits are then percentages, and would be far off if they were taken for amounts.
    if (list_has_word(row_text(row, "flags"), "Relative")) {
        site_not_modelled(site, row, "any limit of a QOS with the flag Relative");
        return true;
    }
    return limit_columns_put(site, qos, row, EXPORT_QOS, error);
}

bool site_read_qos(const struct site_reader *site, struct site_rules *rules, struct error *error)
{
    static const char *const TITLES[] = {"name",        "priority",   "gracetime",
                                         "preempt",     "flags",      "preemptexempttime",
                                         "preemptmode", "usagefactor"};
    static const char *const USUAL[] = {"Priority", "Preempt",   "GrpTRES",   "MaxTRES",
                                        "MaxWall",  "MaxTRESPU", "MaxJobsPU", "MaxSubmitPU"};

    if (!site_folder_find(site->folder, EXPORT_QOS))
        return true;
    struct table_layout layout = {
        .kind = EXPORT_QOS, .titles = NAMES(TITLES), .required = 1, .usual = NAMES(USUAL)};
    const struct doc *rows = limit_table_read(site, layout, error);
    if (!rows)
        return false;

    for (size_t index = 0; index < rows->count; index++) {
        const struct doc *row = rows->items[index].value;
        const char *name = row_text(row, "name");
        const struct doc *qos;
        if (!name)
            return fail_in_export(error, EXPORT_QOS, row->origin, "this QOS has no name");
        if (!read_qos(site, &qos, row, error))
            return false;

        const struct doc *earlier = doc_get(rules->qos, name);
        if (earlier && doc_digest(earlier) != doc_digest(qos))
            return fail_in_export(error, EXPORT_QOS, row->origin,
                                  "the QOS %.80s is also on line %zu, and differs", name,
                                  earlier->origin.line);
        rules->qos = doc_with(site->arena, rules->qos, name, qos);
    }
    return true;
}
