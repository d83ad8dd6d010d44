// What the cells of sacct's text mean.
#include <string.h>

#include "base/date.h"
#include "base/decimal.h"
#include "base/format.h"
#include "workloads/sacct.h"
#include "workloads/slurm_words.h"

const char *const SACCT_TITLES[SACCT_COLUMNS] = {
    "jobid",    "jobidraw",  "alloctres",    "reqtres",    "alloccpus",  "ncpus",
    "nnodes",   "timelimit", "timelimitraw", "reqcpus",    "allocnodes", "reqnodes",
    "reqmem",   "allocgres", "reqgres",      "submit",     "eligible",   "start",
    "end",      "elapsed",   "elapsedraw",   "user",       "partition",  "state",
    "exitcode", "jobname",   "constraints",  "submitline", "comment",    "admincomment",
    "workdir"};

static bool is_unknown(const char *cell)
{
    static const char *const WORDS[] = {"",          "Unknown",         "None",
                                        "UNLIMITED", "Partition_Limit", "INVALID"};
    return !cell || (!is_digit(*cell) && names_find(NAMES(WORDS), cell) != NO_INDEX);
}

// Such as 4, or 1.50K. `end` may be NULL if nothing is to follow.
static int64_t count_of(const char *text, const char **end)
{
    struct decimal number;
    if (!text || !is_digit(*text) || !decimal_scan(&text, &number))
        return -1;
    int64_t count = decimal_scale(number, *text == 'K' ? 1024 : 1, ROUND_NEAREST);
    text += *text == 'K';
    if (end)
        *end = text;
    return end || !*text ? least(count, 10 * COUNT_MAX) : -1;
}

// -1 if the cell is none of its column's, or says that it is unknown.
static int64_t number_of(enum sacct_column column, const char *cell)
{
    int64_t number = -1;
    if (is_unknown(cell))
        return -1;
    if (column == SACCT_LIMIT || column == SACCT_ELAPSED)
        return slurm_duration(cell, &number) && number != NEVER ? number : -1;
    bool is_date = column >= SACCT_SUBMIT && column <= SACCT_END;
    if ((number = count_of(cell, NULL)) < 0)
        return is_date && date_parse(cell, DATE_ORDER_UNKNOWN, &number) == DATE_READ ? number : -1;
    if (is_date && number * SECOND < UNIX_TIME_FROM) // perhaps a spreadsheet's count of days
        return -1;
    return is_date || column == SACCT_RAW_ELAPSED ? number * SECOND
           : column == SACCT_RAW_LIMIT            ? least(number * MINUTE, DURATION_MAX)
                                                  : least(number, COUNT_MAX);
}

bool sacct_cell_fits(enum sacct_column column, const char *cell)
{
    switch (column) {
    case SACCT_ID:
    case SACCT_RAW_ID:
    case SACCT_EXIT_CODE:
    case SACCT_REQ_MEMORY:
        return !*cell || is_digit(*cell);
    case SACCT_ALLOC_TRES:
    case SACCT_REQ_TRES:
        return !*cell || (strchr(cell, '=') && !strchr(cell, '+'));
    case SACCT_STATE:
        return strspn(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") >= 6 || !*cell;
    case SACCT_ALLOC_GRES:
    case SACCT_REQ_GRES:
        return true;
    default:
        return column >= SACCT_USER || is_unknown(cell) || number_of(column, cell) >= 0;
    }
}

// The value after `name` in a list like cpu=4,mem=16G; or NULL.
static const char *tres_value(const char *list, const char *name)
{
    for (; list && *list; list += strcspn(list, ","), list += *list == ',')
        if (strncmp(list, name, strlen(name)) == 0)
            return list + strlen(name);
    return NULL;
}

// gres/gpu:a100=1,gres/gpu=1 is one GPU.
static int64_t gpus_of(const char *tres)
{
    const char *end;
    int64_t gpus = count_of(tres_value(tres, "gres/gpu="), &end);
    for (const char *typed = tres;
         !tres_value(tres, "gres/gpu=") && (typed = tres_value(typed, "gres/gpu:"));)
        gpus = most(gpus, 0) +
               most(count_of(strchrnul(typed, '=') + (strchr(typed, '=') != NULL), &end), 0);
    return least(gpus, COUNT_MAX);
}

static int64_t first_number(const char *const *cells, enum sacct_column a, enum sacct_column b,
                            enum sacct_column c)
{
    const enum sacct_column columns[] = {a, b, c};
    int64_t number = -1;
    for (size_t index = 0; index < LENGTH(columns) && number < 0; index++)
        number = number_of(columns[index], cells[columns[index]]);
    return number;
}

// ReqMem ends with c if it is for each CPU, and with n if for each node.
static int64_t memory_of(const char *text, const struct sacct_record *record)
{
    const char *end;
    int64_t bytes;
    if (!text || !slurm_memory(text, &end, &bytes))
        return -1;
    wide_int total = (wide_int)bytes * most(*end == 'c'   ? record->cpus
                                            : *end == 'n' ? record->nodes
                                                          : 1,
                                            1);
    return total > MEMORY_MAX ? MEMORY_MAX : (int64_t)total;
}

static void read_size(const char *const *cells, struct sacct_record *record, struct arena *arena)
{
    const char *tres =
        is_unknown(cells[SACCT_ALLOC_TRES]) ? cells[SACCT_REQ_TRES] : cells[SACCT_ALLOC_TRES];
    const char *end;
    if ((record->cpus = least(count_of(tres_value(tres, "cpu="), &end), COUNT_MAX)) < 0)
        record->cpus = first_number(cells, SACCT_ALLOC_CPUS, SACCT_CPUS, SACCT_REQ_CPUS);
    if ((record->nodes = least(count_of(tres_value(tres, "node="), &end), COUNT_MAX)) < 0)
        record->nodes = first_number(cells, SACCT_ALLOC_NODES, SACCT_NODES, SACCT_REQ_NODES);
    record->memory = memory_of(
        tres_value(tres, "mem=") ? tres_value(tres, "mem=") : cells[SACCT_REQ_MEMORY], record);
    record->gpus = gpus_of(tres);
    record->has_shards = tres_value(tres, "gres/shard") || tres_value(tres, "gres/mps");
    const char *model = tres_value(cells[SACCT_REQ_TRES], "gres/gpu:");
    record->gpu_model = model ? arena_copy(arena, model, strcspn(model, "=")) : NULL;
    // Older versions give what was allocated in all, and what was asked for each node.
    bool is_total = tres_value(cells[SACCT_ALLOC_GRES], "gpu");
    const char *old = is_total ? cells[SACCT_ALLOC_GRES] : cells[SACCT_REQ_GRES];
    for (struct gres gres; record->gpus < 0 && old && *old && gres_next(&old, &gres, arena);)
        if (strcmp(gres.name, "gpu") == 0)
            record->gpus = least(gres.count * (is_total ? 1 : most(record->nodes, 1)), COUNT_MAX);
}

bool sacct_check_columns(const struct sacct *sacct, const char *const *cells, size_t line,
                         struct error *error)
{
    const struct builder *builder = sacct->trace->builder;
    struct origin origin = {sacct->trace->text->path, line};
    bool has_tres = cells[SACCT_ALLOC_TRES] || cells[SACCT_REQ_TRES];
    const char *lack = !cells[SACCT_SUBMIT] && !cells[SACCT_START] ? "no submit times"
                       : !cells[SACCT_ELAPSED] && !cells[SACCT_RAW_ELAPSED] &&
                               !(cells[SACCT_START] && cells[SACCT_END])
                           ? "no run times"
                       : !has_tres && !cells[SACCT_ALLOC_CPUS] && !cells[SACCT_CPUS] &&
                               !cells[SACCT_REQ_CPUS] && !builder_supplies(builder, FIELD_CPUS) &&
                               !builder_supplies(builder, FIELD_GPUS)
                           ? "nothing of the jobs' sizes"
                           : NULL;
    if (lack)
        return fail_at(error, origin, "this output of sacct has %s; get it with: " SACCT_COMMAND,
                       lack);
    const char *harm = !cells[SACCT_SUBMIT] ? "Submit, so each job arrives when it really started"
                       : !has_tres && !cells[SACCT_ALLOC_GRES] && !cells[SACCT_REQ_GRES]
                           ? "AllocTRES, so no job has GPUs"
                           : NULL;
    if (harm)
        warn(sacct->trace->warnings, "%s lacks %s; better is: " SACCT_COMMAND, origin.source, harm);
    return true;
}

static bool is_step(const char *const *cells)
{
    const char *id = cells[SACCT_ID] ? cells[SACCT_ID] : cells[SACCT_RAW_ID];
    const char *of_jobs_only = cells[SACCT_USER]        ? cells[SACCT_USER]
                               : cells[SACCT_PARTITION] ? cells[SACCT_PARTITION]
                                                        : cells[SACCT_LIMIT];
    return id ? strchr(id, '.') != NULL : of_jobs_only && !*of_jobs_only;
}

bool sacct_add_row(struct sacct *sacct, const char *const *cells, size_t line, struct error *error)
{
    if (is_step(cells))
        return true;
    for (enum sacct_column column = SACCT_ALLOC_TRES; column < SACCT_USER; column++)
        if (cells[column] && !sacct_cell_fits(column, cells[column]))
            return fail_at(error, ((struct origin){sacct->trace->text->path, line}),
                           "%s: '%.80s' %s; get the file with: " SACCT_COMMAND,
                           SACCT_TITLES[column], cells[column],
                           strchr(cells[column], '+') ? "is cut short"
                                                      : "is not as sacct writes it");
    struct sacct_record record = sacct_blank(line);
    struct arena arena = {0};
    record.id = cells[SACCT_ID] ? cells[SACCT_ID] : cells[SACCT_RAW_ID];
    record.user = cells[SACCT_USER];
    record.partition = cells[SACCT_PARTITION];
    record.submit = number_of(SACCT_SUBMIT, cells[SACCT_SUBMIT]);
    record.eligible = number_of(SACCT_ELIGIBLE, cells[SACCT_ELIGIBLE]);
    // Older versions give a job that was cancelled while it waited a start, but nothing allocated.
    bool has_nothing = cells[SACCT_ALLOC_TRES] && !*cells[SACCT_ALLOC_TRES] && cells[SACCT_START] &&
                       cells[SACCT_END] && strcmp(cells[SACCT_START], cells[SACCT_END]) == 0;
    record.start = has_nothing ? -1 : number_of(SACCT_START, cells[SACCT_START]);
    record.end = number_of(SACCT_END, cells[SACCT_END]);
    record.elapsed = first_number(cells, SACCT_RAW_ELAPSED, SACCT_ELAPSED, SACCT_ELAPSED);
    record.limit = first_number(cells, SACCT_RAW_LIMIT, SACCT_LIMIT, SACCT_LIMIT);
    record.is_running = cells[SACCT_STATE] ? strcmp(cells[SACCT_STATE], "RUNNING") == 0
                                           : cells[SACCT_END] && record.end < 0;
    read_size(cells, &record, &arena);
    bool added = sacct_add(sacct, &record, error);
    arena_free(&arena);
    return added;
}
