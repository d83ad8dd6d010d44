#include "sim/scenario/site/limit_columns.h"

#include <math.h>

#include "base/util/format.h"
#include "base/util/quantity.h"
#include "scheduler/accounts.h"
#include "sim/scenario/site/tres_names.h"
#include "workloads/sbatch/slurm_syntax.h"

#define TRES_LIST TRES_KINDS

struct limit_column {
    const char *title;
    enum limit_scope scope;
    enum tres_kind kind; // of its one number; or TRES_LIST
};

static const struct limit_column LIMIT_COLUMNS[] = {
    {"grptres", LIMIT_GROUP, TRES_LIST},
    {"grpjobs", LIMIT_GROUP, TRES_JOBS},
    {"grpsubmit", LIMIT_GROUP, TRES_SUBMITTED},
    {"grptresrunmins", LIMIT_GROUP_MINUTES, TRES_LIST},
    {"maxtresmins", LIMIT_JOB_MINUTES, TRES_LIST},
    {"maxtres", LIMIT_PER_JOB, TRES_LIST},
    {"maxwall", LIMIT_PER_JOB, TRES_TIME},
    {"maxtrespernode", LIMIT_PER_NODE, TRES_LIST},
    {"mintres", LIMIT_MINIMUM, TRES_LIST},
    {"maxtrespa", LIMIT_PER_ACCOUNT, TRES_LIST},
    {"maxjobspa", LIMIT_PER_ACCOUNT, TRES_JOBS},
    {"maxsubmitpa", LIMIT_PER_ACCOUNT, TRES_SUBMITTED},
    {"maxtrespu", LIMIT_PER_USER, TRES_LIST},
    {"maxjobspu", LIMIT_PER_USER, TRES_JOBS},
    {"maxsubmitpu", LIMIT_PER_USER, TRES_SUBMITTED},
    {"maxjobs", LIMIT_PER_USER, TRES_JOBS},
    {"maxsubmit", LIMIT_PER_USER, TRES_SUBMITTED},
    {"maxtresrunminspa", LIMIT_ACCOUNT_MINUTES, TRES_LIST},
    {"maxtresrunminspu", LIMIT_USER_MINUTES, TRES_LIST},

    // Each of these shows one amount from a list above.
    {"grpcpus", LIMIT_GROUP, TRES_CPUS},
    {"grpmem", LIMIT_GROUP, TRES_MEMORY},
    {"grpnodes", LIMIT_GROUP, TRES_NODES},
    {"grpcpurunmins", LIMIT_GROUP_MINUTES, TRES_CPUS},
    {"maxcpumins", LIMIT_JOB_MINUTES, TRES_CPUS},
    {"maxcpus", LIMIT_PER_JOB, TRES_CPUS},
    {"maxnodes", LIMIT_PER_JOB, TRES_NODES},
    {"mincpus", LIMIT_MINIMUM, TRES_CPUS},
    {"maxcpuspu", LIMIT_PER_USER, TRES_CPUS},
    {"maxnodespu", LIMIT_PER_USER, TRES_NODES},
};

static const struct {
    const char *title;
    const char *meaning;
} UNMODELLED_COLUMNS[] = {
    {"grptresmins", "the budget GrpTRESMins"}, {"grpcpumins", "the budget GrpCPUMins"},
    {"grpwall", "the budget GrpWall"},         {"grpjobsaccrue", "GrpJobsAccrue"},
    {"maxjobsaccrue", "MaxJobsAccrue"},        {"maxjobsaccruepa", "MaxJobsAccruePA"},
    {"maxjobsaccruepu", "MaxJobsAccruePU"},    {"minpriothres", "MinPrioThreshold"},
    {"usagethres", "UsageThreshold"},          {"limitfactor", "LimitFactor"},
};

const struct doc *limit_table_read(const struct site_reader *site, struct table_layout layout,
                                   struct error *error)
{
    struct names lists[] = {layout.titles, NAMES(LIMIT_COLUMNS), NAMES(UNMODELLED_COLUMNS)};
    ARRAY(const char *) all = {0};
    for (size_t list = 0; list < LENGTH(lists); list++)
        for (size_t index = 0; index < lists[list].count; index++)
            array_push(&all, names_at(lists[list], index));

    layout.titles = NAMES_OF(all.items, all.count);
    const struct doc *rows =
        export_table_read(site, site_folder_find(site->folder, layout.kind), &layout, error);
    array_free(&all);
    return rows;
}

// Each of these returns an amount as a scenario writes it, or NULL if the text is none.

static const char *duration_text(const char *text, struct arena *arena)
{
    int64_t duration;
    if (!slurm_duration(text, &duration))
        return NULL;
    if (duration == NEVER)
        return "none";
    return arena_text(arena, exact_seconds(duration).text);
}

// sacctmgr shortens a large number with a unit that stands for a power of 1024, as in 62.50G or 2K.
// Memory is in MiB without one.
static const char *amount_text(const char *text, enum tres_kind kind, enum limit_scope scope,
                               struct arena *arena)
{
    static const char UNITS[] = "KMGTP";

    if (list_has_word("-1,UNLIMITED,INFINITE", text))
        return "none";

    size_t digits = strspn(text, "0123456789.");
    const char *unit = text[digits] ? strchr(UNITS, text[digits]) : NULL;
    double amount;
    struct error ignored;
    if (text[digits + (unit != NULL)] != '\0')
        return NULL;
    if (!number_parse(arena_copy(arena, text, digits), &amount, &ignored))
        return NULL;

    if (unit)
        amount *= pow(1024, (double)(unit - UNITS + 1));
    if (unit && kind == TRES_MEMORY)
        amount /= (double)MIB;

    // A limit that no cluster could reach is a way to write none.
    bool is_plain_memory = kind == TRES_MEMORY && !limit_scope_counts_minutes(scope);
    double most = is_plain_memory ? (double)MEMORY_MAX / (double)MIB : in_wholes(AMOUNT_MAX);
    if (amount > most && !limit_scope_counts_minutes(scope))
        return "none";
    return arena_format(arena, "%.0f%s", amount, is_plain_memory ? "MiB" : "");
}

static bool fail_at_cell(const struct doc *cell, const char *expected, enum export_kind kind,
                         struct error *error)
{
    return fail_in_export(error, kind, cell->origin, "'%.80s' is not %s", cell->text, expected);
}

bool duration_column_put(const struct site_reader *site, const struct doc **map, const char *key,
                         const struct doc *cell, enum export_kind kind, struct error *error)
{
    if (!cell)
        return true;

    const char *text = duration_text(cell->text, site->arena);
    if (!text)
        return fail_at_cell(cell, "a time like 2-00:00:00", kind, error);
    site_put(site, map, key, text, cell);
    return true;
}

static bool put_tres_list(const struct site_reader *site, const struct doc **limits,
                          const struct doc *cell, enum limit_scope scope)
{
    struct arena *arena = site->arena;
    struct tres_item item;
    for (const char *cursor = cell->text; slurm_tres_next(&cursor, &item, arena);) {
        struct tres tres;
        if (!item.value)
            return false;
        if (!slurm_tres_named(item.name, &tres)) {
            site_not_modelled(site, cell, phrase_of("a limit on %.60s", item.name).text);
            continue;
        }

        const char *amount = amount_text(item.value, tres.kind, scope, arena);
        if (!amount)
            return false;

        const char *key = TRES_NAMES[tres.kind];
        if (tres.name)
            key = arena_format(arena, "%s:%s", key, tres.name);
        site_put(site, limits, key, amount, cell);
    }
    return true;
}

static bool put_cell(const struct site_reader *site, const struct doc **limits,
                     const struct limit_column *column, const struct doc *cell,
                     enum export_kind kind, struct error *error)
{
    if (column->kind == TRES_TIME)
        return duration_column_put(site, limits, TRES_NAMES[TRES_TIME], cell, kind, error);
    if (column->kind == TRES_LIST)
        return put_tres_list(site, limits, cell, column->scope) ||
               fail_at_cell(cell, "a list like cpu=16,gres/gpu=8", kind, error);

    const char *count = amount_text(cell->text, column->kind, column->scope, site->arena);
    if (!count)
        return fail_at_cell(cell, "a number", kind, error);
    site_put(site, limits, TRES_NAMES[column->kind], count, cell);
    return true;
}

bool limit_columns_put(const struct site_reader *site, const struct doc **map,
                       const struct doc *row, enum export_kind kind, struct error *error)
{
    for (size_t index = 0; index < LENGTH(UNMODELLED_COLUMNS); index++)
        if (doc_get(row, UNMODELLED_COLUMNS[index].title))
            site_not_modelled(site, row, UNMODELLED_COLUMNS[index].meaning);

    for (size_t index = 0; index < LENGTH(LIMIT_COLUMNS); index++) {
        const struct limit_column *column = &LIMIT_COLUMNS[index];
        const struct doc *cell = doc_get(row, column->title);
        if (!cell)
            continue;

        const char *key = LIMIT_SCOPE_NAMES[column->scope];
        const struct doc *limits = doc_get(*map, key);
        if (!put_cell(site, &limits, column, cell, kind, error))
            return false;
        *map = doc_with(site->arena, *map, key, limits);
    }
    return true;
}
