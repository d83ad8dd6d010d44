#include "workloads/sacct/sacct_row.h"

#include <string.h>

#include "workloads/sbatch/slurm_syntax.h"

static int64_t first_count(const char *const *cells, enum sacct_column a, enum sacct_column b,
                           enum sacct_column c)
{
    // What was allocated is 0 for a job that never started.
    const enum sacct_column columns[] = {a, b, c};
    int64_t count = -1;
    for (size_t index = 0; index < LENGTH(columns) && count <= 0; index++)
        count = max_i64(count, sacct_cell_count(cells[columns[index]]));
    return min_i64(count, COUNT_MAX);
}

// Older versions give what was allocated in all, and what was asked for each node.
static int64_t gpus_in_gres(const char *const *cells, int64_t nodes)
{
    bool is_total = cells[SACCT_ALLOC_GRES] && strstr(cells[SACCT_ALLOC_GRES], "gpu");
    const char *list = is_total ? cells[SACCT_ALLOC_GRES] : cells[SACCT_REQ_GRES];
    struct arena arena = {0};
    int64_t gpus = 0;
    struct gres gres;
    while (list && *list && gres_next(&list, &gres, &arena))
        if (strcmp(gres.name, "gpu") == 0)
            gpus = min_i64(gpus + gres.count * (is_total ? 1 : max_i64(nodes, 1)), COUNT_MAX);
    arena_free(&arena);
    return gpus > 0 ? gpus : -1;
}

static struct tres size_of(struct sacct *sacct, const char *const *cells)
{
    struct tres requested = sacct_cell_tres(sacct, cells[SACCT_REQ_TRES]);
    struct tres tres = sacct_cell_is_unknown(cells[SACCT_ALLOC_TRES])
                           ? requested
                           : sacct_cell_tres(sacct, cells[SACCT_ALLOC_TRES]);
    // It was given some type of GPU whether it asked for one or not.
    tres.gpu_model = requested.gpu_model;
    if (tres.cpus < 0)
        tres.cpus = first_count(cells, SACCT_ALLOC_CPUS, SACCT_CPUS, SACCT_REQ_CPUS);
    if (tres.nodes < 0)
        tres.nodes = first_count(cells, SACCT_ALLOC_NODES, SACCT_NODES, SACCT_REQ_NODES);
    if (tres.memory < 0)
        tres.memory = sacct_cell_memory(cells[SACCT_REQ_MEMORY], &tres);
    if (tres.gpus < 0)
        tres.gpus = gpus_in_gres(cells, tres.nodes);
    return tres;
}

static const char *lack_in(const struct stream_builder *builder, const char *const *cells)
{
    bool has_size = cells[SACCT_ALLOC_TRES] || cells[SACCT_REQ_TRES] || cells[SACCT_ALLOC_CPUS] ||
                    cells[SACCT_CPUS] || cells[SACCT_REQ_CPUS];
    if (!cells[SACCT_SUBMIT] && !cells[SACCT_START])
        return "no submit times";
    if (!cells[SACCT_ELAPSED] && !cells[SACCT_RAW_ELAPSED] &&
        !(cells[SACCT_START] && cells[SACCT_END]))
        return "no run times";
    if (!has_size && !stream_builder_supplies(builder, FIELD_CPUS) &&
        !stream_builder_supplies(builder, FIELD_GPUS))
        return "nothing of the jobs' sizes";
    return NULL;
}

bool sacct_begin_dump(struct sacct *sacct, const struct sacct_row *header, struct error *error)
{
    const char *const *cells = header->cells;
    struct origin origin = sacct_origin(sacct, header->line);
    const char *lack = lack_in(sacct->trace->builder, cells);
    if (lack)
        return fail_at(error, origin, "this output of sacct has %s; get it with: %s", lack,
                       SACCT_COMMAND);

    bool has_tres = cells[SACCT_ALLOC_TRES] || cells[SACCT_REQ_TRES] || cells[SACCT_ALLOC_GRES] ||
                    cells[SACCT_REQ_GRES];
    if (sacct->dump > 0 && has_tres != sacct->has_tres)
        return fail_at(error, origin,
                       "only some of the joined outputs have AllocTRES, so the others' GPUs are "
                       "unknown; get them all with: %s",
                       SACCT_COMMAND);
    sacct->has_tres = has_tres;
    sacct->dump++;
    if (!cells[SACCT_SUBMIT])
        warn(sacct->trace->warnings,
             "%s lacks Submit, so each job arrives when it really started; better is: %s",
             origin.source, SACCT_COMMAND);
    else if (!has_tres)
        warn(sacct->trace->warnings, "%s lacks AllocTRES, so no job has GPUs; better is: %s",
             origin.source, SACCT_COMMAND);
    return true;
}

static const char *id_of(const char *const *cells)
{
    bool prefers_raw = !cells[SACCT_ID] || (sacct_cell_is_cut(cells[SACCT_ID]) &&
                                            !strchr(cells[SACCT_ID], '[') && cells[SACCT_RAW_ID]);
    return prefers_raw ? cells[SACCT_RAW_ID] : cells[SACCT_ID];
}

enum row_kind { ROW_OF_JOB, ROW_OF_STEP, ROW_OF_EITHER };

static enum row_kind kind_of(const char *const *cells)
{
    const char *id = id_of(cells);
    if (id && strchr(id, '['))
        return ROW_OF_JOB;
    if (id && strchr(id, '.'))
        return ROW_OF_STEP;
    if (id && !sacct_cell_is_cut(id))
        return ROW_OF_JOB;
    // The dot may be what was cut off, but sacct leaves these cells of a step empty.
    const enum sacct_column of_jobs_only[] = {SACCT_USER, SACCT_PARTITION, SACCT_LIMIT,
                                              SACCT_RAW_LIMIT};
    for (size_t index = 0; index < LENGTH(of_jobs_only); index++)
        if (cells[of_jobs_only[index]])
            return *cells[of_jobs_only[index]] ? ROW_OF_JOB : ROW_OF_STEP;
    const char *name = cells[SACCT_NAME];
    if (name && (strcmp(name, "batch") == 0 || strcmp(name, "extern") == 0))
        return ROW_OF_STEP;
    return id ? ROW_OF_EITHER : ROW_OF_JOB;
}

// `record` has the row's times. A date that it has need not be read again.
static bool check_cells(const struct sacct *sacct, const struct sacct_row *row,
                        const struct sacct_record *record, struct error *error)
{
    const bool is_read[SACCT_COLUMNS] = {
        [SACCT_SUBMIT] = record->submit >= 0,
        [SACCT_ELIGIBLE] = record->eligible >= 0,
        [SACCT_START] = record->start >= 0,
        [SACCT_END] = record->end >= 0,
    };
    struct origin origin = sacct_origin(sacct, row->line);
    for (enum sacct_column column = SACCT_ALLOC_TRES; column < SACCT_USER; column++) {
        const char *cell = row->cells[column];
        int64_t time;
        if (!cell || is_read[column] || sacct_cell_fits(column, cell, &row->notation))
            continue;
        if (date_parse(cell, row->notation.dates, &time) == DATE_NEEDS_ORDER)
            return fail_at(
                error, origin,
                "%s: '%.80s' may have the day or the month first; put `dates: day-first` "
                "or `dates: month-first` beside `trace`",
                SACCT_TITLES[column], cell);
        return fail_at(error, origin, "%s: '%.80s' %s; get the file with: %s", SACCT_TITLES[column],
                       cell, strchr(cell, '+') ? "is cut short" : "is not as sacct writes it",
                       SACCT_COMMAND);
    }
    const char *constraint = row->cells[SACCT_CONSTRAINTS];
    if (sacct_cell_is_cut(constraint))
        return fail_at(error, origin, "constraints: '%.80s' is cut short; get the file with: %s",
                       constraint, SACCT_COMMAND);
    return true;
}

static void read_times(struct sacct *sacct, const struct sacct_row *row,
                       struct sacct_record *record)
{
    const char *const *cells = row->cells;
    record->submit = sacct_cell_date(cells[SACCT_SUBMIT], &row->notation);
    record->eligible = sacct_cell_date(cells[SACCT_ELIGIBLE], &row->notation);
    record->start = sacct_cell_date(cells[SACCT_START], &row->notation);
    record->end = sacct_cell_date(cells[SACCT_END], &row->notation);
    record->was_never_eligible = cells[SACCT_ELIGIBLE] && record->eligible < 0;
    sacct->has_clock_times |=
        record->start >= 0 && sacct_cell_count(cells[SACCT_START]) * SECOND != record->start;

    int64_t seconds = sacct_cell_count(cells[SACCT_RAW_ELAPSED]);
    int64_t bare = sacct_cell_bare_number(cells[SACCT_ELAPSED]);
    record->has_bare_elapsed = seconds < 0 && bare > 0;
    if (seconds >= 0)
        record->elapsed = min_i64(seconds * SECOND, DURATION_MAX);
    else
        record->elapsed = bare >= 0 ? bare : sacct_cell_duration(cells[SACCT_ELAPSED]);

    int64_t minutes = sacct_cell_count(cells[SACCT_RAW_LIMIT]);
    bare = sacct_cell_bare_number(cells[SACCT_LIMIT]);
    record->has_bare_limit = minutes < 0 && bare > 0;
    if (minutes >= 0)
        record->limit = min_i64(minutes * MINUTE, DURATION_MAX);
    else
        record->limit = bare >= 0 ? bare : sacct_cell_duration(cells[SACCT_LIMIT]);

    // A bare number of seconds, in millionths, is a duration as it stands.
    bare = sacct_cell_bare_number(cells[SACCT_SUSPENDED]);
    record->suspended = bare >= 0 ? bare : sacct_cell_duration(cells[SACCT_SUSPENDED]);
}

static bool state_is(const char *const *cells, const char *state)
{
    return cells[SACCT_STATE] && strncasecmp(cells[SACCT_STATE], state, strlen(state)) == 0;
}

static enum sacct_progress progress_of(const char *const *cells, const struct sacct_record *record)
{
    // Older versions give a job that left the queue a start, but nothing allocated.
    bool had_nothing =
        (cells[SACCT_ALLOC_TRES] && sacct_cell_is_unknown(cells[SACCT_ALLOC_TRES])) ||
        (cells[SACCT_NODE_LIST] && sacct_cell_is_unknown(cells[SACCT_NODE_LIST])) ||
        (!cells[SACCT_ALLOC_TRES] && state_is(cells, "CANCELLED"));
    bool has_started = record->elapsed > 0 ||
                       (record->start >= 0 && !(had_nothing && record->start == record->end)) ||
                       (!cells[SACCT_START] && state_is(cells, "COMPLETED"));
    if (state_is(cells, "PENDING") && record->elapsed <= 0)
        return SACCT_PENDING;
    if (!has_started)
        return record->end >= 0 || cells[SACCT_STATE] ? SACCT_LEFT_QUEUE : SACCT_PENDING;
    if (cells[SACCT_STATE])
        return state_is(cells, "RUNNING") || state_is(cells, "SUSPENDED") ? SACCT_RUNNING
                                                                          : SACCT_ENDED;
    return cells[SACCT_END] && record->end < 0 ? SACCT_RUNNING : SACCT_ENDED;
}

bool sacct_add_row(struct sacct *sacct, const struct sacct_row *row, struct error *error)
{
    const char *const *cells = row->cells;
    enum row_kind kind = kind_of(cells);
    if (kind == ROW_OF_EITHER)
        return fail_at(error, sacct_origin(sacct, row->line),
                       "JobID: '%.80s' is cut short, so this may be a job or a step of one; get "
                       "the file with: %s",
                       id_of(cells), SACCT_COMMAND);
    sacct->steps += kind == ROW_OF_STEP;
    if (kind == ROW_OF_STEP)
        return true;
    struct sacct_record record = sacct_blank(sacct, row->line);
    read_times(sacct, row, &record);
    if (!check_cells(sacct, row, &record, error))
        return false;

    record.id = sacct_keep(sacct, id_of(cells));
    record.cluster = sacct_keep(sacct, cells[SACCT_CLUSTER]);
    record.user = sacct_keep(sacct, cells[SACCT_USER]);
    record.name = sacct_keep(sacct, cells[SACCT_NAME]);
    record.partition = sacct_keep(sacct, cells[SACCT_PARTITION]);
    if (!sacct_cell_is_unknown(cells[SACCT_CONSTRAINTS]))
        record.constraint = sacct_keep(sacct, cells[SACCT_CONSTRAINTS]);
    record.tres = size_of(sacct, cells);
    if (!sacct_cell_is_unknown(cells[SACCT_NODE_LIST]))
        record.node_list = sacct_keep(sacct, cells[SACCT_NODE_LIST]);
    record.progress = progress_of(cells, &record);
    record.timed_out = !cells[SACCT_STATE] || state_is(cells, "TIMEOUT");
    if (!sacct_has_started(&record))
        record.start = -1;
    if (record.progress == SACCT_PENDING || record.progress == SACCT_RUNNING)
        record.end = -1;
    return sacct_add(sacct, &record, error);
}
