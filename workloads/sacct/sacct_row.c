// Each site exports its own choice of columns, so most of a record can come from several of them.
// The functions here try the most exact column first.
#include "workloads/sacct/sacct_row.h"

#include <string.h>

#include "base/util/strings.h"
#include "workloads/sbatch/slurm_syntax.h"

static bool has_column(const struct sacct_row *row, enum sacct_column column)
{
    return row->cells[column] != NULL;
}

// Whether the file has the column, and this row has no value in it.
static bool is_blank(const struct sacct_row *row, enum sacct_column column)
{
    return has_column(row, column) && sacct_cell_is_unknown(row->cells[column]);
}

// The header.

// What a file with these columns lacks, in words that follow "has"; or NULL if it has enough.
static const char *missing_from(const struct sacct_row *header,
                                const struct stream_builder *builder)
{
    if (!has_column(header, SACCT_SUBMIT) && !has_column(header, SACCT_START))
        return "no submit times";

    bool has_elapsed = has_column(header, SACCT_ELAPSED) || has_column(header, SACCT_RAW_ELAPSED);
    bool has_start_and_end = has_column(header, SACCT_START) && has_column(header, SACCT_END);
    if (!has_elapsed && !has_start_and_end)
        return "no run times";

    bool has_tres = has_column(header, SACCT_ALLOC_TRES) || has_column(header, SACCT_REQ_TRES);
    bool has_cpus = has_column(header, SACCT_ALLOC_CPUS) || has_column(header, SACCT_CPUS) ||
                    has_column(header, SACCT_REQ_CPUS);
    bool stream_has_size = stream_builder_supplies(builder, FIELD_CPUS) ||
                           stream_builder_supplies(builder, FIELD_GPUS);
    if (!has_tres && !has_cpus && !stream_has_size)
        return "nothing of the jobs' sizes";
    return NULL;
}

static bool could_show_gpus(const struct sacct_row *header)
{
    return has_column(header, SACCT_ALLOC_TRES) || has_column(header, SACCT_REQ_TRES) ||
           has_column(header, SACCT_ALLOC_GRES) || has_column(header, SACCT_REQ_GRES);
}

bool sacct_begin_export(struct sacct *sacct, const struct sacct_row *header, struct error *error)
{
    struct origin origin = sacct_origin(sacct, header->line);
    const char *missing = missing_from(header, sacct->trace->builder);
    if (missing)
        return fail_at(error, origin, "this output of sacct has %s; get it with: %s", missing,
                       SACCT_COMMAND);

    bool has_tres = could_show_gpus(header);
    if (sacct->export_count > 0 && has_tres != sacct->has_tres)
        return fail_at(error, origin,
                       "only some of the joined outputs have AllocTRES, so the others' GPUs are "
                       "unknown; get them all with: %s",
                       SACCT_COMMAND);
    sacct->has_tres = has_tres;
    sacct->export_count++;
    if (!has_column(header, SACCT_ELIGIBLE))
        sacct->lacks_eligible = true;

    if (!has_column(header, SACCT_SUBMIT))
        warn(sacct->trace->warnings,
             "%s lacks Submit, so each job arrives when it really started; better is: %s",
             origin.source, SACCT_COMMAND);
    else if (!has_tres)
        warn(sacct->trace->warnings, "%s lacks AllocTRES, so no job has GPUs; better is: %s",
             origin.source, SACCT_COMMAND);
    return true;
}

// Jobs and their steps.

// JobIDRaw stands in for a JobID that is missing or truncated, but not for a list of waiting tasks.
static const char *id_of(const struct sacct_row *row)
{
    const char *id = row->cells[SACCT_ID];
    const char *raw_id = row->cells[SACCT_RAW_ID];
    if (!id)
        return raw_id;
    if (raw_id && sacct_cell_is_truncated(id) && !strchr(id, '['))
        return raw_id;
    return id;
}

enum sacct_row_kind { ROW_OF_JOB, ROW_OF_STEP, ROW_OF_EITHER };

// Tells a job from a step by the cells other than the id.
static enum sacct_row_kind kind_by_other_cells(const struct sacct_row *row)
{
    // sacct leaves these empty for a step.
    static const enum sacct_column OF_JOBS_ONLY[] = {SACCT_USER, SACCT_PARTITION, SACCT_LIMIT,
                                                     SACCT_RAW_LIMIT};
    for (size_t index = 0; index < LENGTH(OF_JOBS_ONLY); index++) {
        const char *cell = row->cells[OF_JOBS_ONLY[index]];
        if (cell)
            return *cell ? ROW_OF_JOB : ROW_OF_STEP;
    }

    const char *name = row->cells[SACCT_NAME];
    if (name && (strcmp(name, "batch") == 0 || strcmp(name, "extern") == 0))
        return ROW_OF_STEP;
    return ROW_OF_EITHER;
}

// The id of a step has a dot, as in 24.batch.
static enum sacct_row_kind kind_of(const struct sacct_row *row)
{
    const char *id = id_of(row);
    if (!id)
        return kind_by_other_cells(row) == ROW_OF_STEP ? ROW_OF_STEP : ROW_OF_JOB;

    // A list of waiting tasks may be cut off with dots.
    if (strchr(id, '['))
        return ROW_OF_JOB;
    if (strchr(id, '.'))
        return ROW_OF_STEP;

    // The dot may be in the part that was cut off.
    if (sacct_cell_is_truncated(id))
        return kind_by_other_cells(row);
    return ROW_OF_JOB;
}

// Checking the cells, and storing those that need no interpretation.

// Whether a cell of this type is an error if it is not well formed.
static bool must_be_well_formed(enum sacct_cell_type type)
{
    return type == CELL_COUNT || type == CELL_MEMORY || type == CELL_TRES || type == CELL_GRES ||
           type == CELL_DATE || type == CELL_DURATION;
}

static bool check_cell(const struct sacct *sacct, const struct sacct_row *row,
                       enum sacct_column index, struct error *error)
{
    const struct sacct_column_info *column = &SACCT_COLUMNS[index];
    const char *cell = row->cells[index];
    if (!must_be_well_formed(column->type) || sacct_cell_fits(column->type, cell, &row->notation))
        return true;

    struct origin origin = sacct_origin(sacct, row->line);
    int64_t time;
    if (date_parse(cell, row->notation.dates, &time) == DATE_NEEDS_ORDER)
        return fail_at(error, origin,
                       "%s: '%.80s' may have the day or the month first; put `dates: day-first` "
                       "or `dates: month-first` beside `trace`",
                       column->title, cell);

    const char *problem = strchr(cell, '+') ? "is cut short" : "is not as sacct writes it";
    return fail_at(error, origin, "%s: '%.80s' %s; get the file with: %s", column->title, cell,
                   problem, SACCT_COMMAND);
}

// Checks one cell, and stores it in the record if the table of columns says where.
static bool read_cell(struct sacct *sacct, const struct sacct_row *row, enum sacct_column index,
                      struct sacct_record *record, struct error *error)
{
    const struct sacct_column_info *column = &SACCT_COLUMNS[index];
    const char *cell = row->cells[index];

    if (sacct_column_stores_date(column)) {
        int64_t date = sacct_cell_date(cell, &row->notation);
        *sacct_record_date(record, column) = date;

        // Parsing dates is slow, so one that has been read is not checked as well.
        if (date >= 0)
            return true;
    } else if (sacct_column_stores_text(column)) {
        bool has_no_value = column->may_be_unknown && sacct_cell_is_unknown(cell);
        if (!has_no_value)
            *sacct_record_text(record, column) = sacct_intern(sacct, cell);
    }
    return check_cell(sacct, row, index, error);
}

static bool read_cells(struct sacct *sacct, const struct sacct_row *row,
                       struct sacct_record *record, struct error *error)
{
    for (enum sacct_column column = 0; column < SACCT_COLUMN_COUNT; column++) {
        if (!has_column(row, column))
            continue;
        if (!read_cell(sacct, row, column, record, error))
            return false;
    }

    // Other texts are still of use when they are truncated, but a constraint would match no node.
    const char *constraint = row->cells[SACCT_CONSTRAINTS];
    if (sacct_cell_is_truncated(constraint))
        return fail_at(error, sacct_origin(sacct, row->line),
                       "constraints: '%.80s' is cut short; get the file with: %s", constraint,
                       SACCT_COMMAND);
    return true;
}

// The job's size.

// The first count above 0 in three columns. What was allocated is 0 for a job that never started.
static int64_t first_count(const struct sacct_row *row, enum sacct_column allocated,
                           enum sacct_column either, enum sacct_column requested)
{
    const enum sacct_column columns[] = {allocated, either, requested};
    int64_t count = SACCT_UNKNOWN;
    for (size_t index = 0; index < LENGTH(columns); index++) {
        count = max_i64(count, sacct_cell_count(row->cells[columns[index]]));
        if (count > 0)
            break;
    }
    return min_i64(count, COUNT_MAX);
}

// The GPUs in a list such as gpu:2,nvme:1, times `factor`; or SACCT_UNKNOWN if it has none.
static int64_t count_gres_gpus(const char *list, int64_t factor)
{
    struct arena arena = {0};
    int64_t gpus = 0;
    while (*list) {
        struct gres gres;
        if (!gres_next(&list, &gres, &arena))
            break;
        if (strcmp(gres.name, "gpu") == 0)
            gpus = min_i64(gpus + gres.count * factor, COUNT_MAX);
    }
    arena_free(&arena);
    return gpus > 0 ? gpus : SACCT_UNKNOWN;
}

// Before Slurm 20.11 there are AllocGRES, for the whole job, and ReqGRES, for each node.
static int64_t gpus_in_gres(const struct sacct_row *row, int64_t nodes)
{
    const char *allocated = row->cells[SACCT_ALLOC_GRES];
    if (allocated && strstr(allocated, "gpu"))
        return count_gres_gpus(allocated, 1);

    const char *requested = row->cells[SACCT_REQ_GRES];
    if (requested)
        return count_gres_gpus(requested, max_i64(nodes, 1));
    return SACCT_UNKNOWN;
}

// Takes AllocTRES, or else ReqTRES, and then what that leaves unknown from the other columns.
static struct sacct_tres read_size(struct sacct *sacct, const struct sacct_row *row)
{
    struct sacct_tres requested = sacct_cell_tres(sacct, row->cells[SACCT_REQ_TRES]);
    struct sacct_tres tres = requested;
    if (!sacct_cell_is_unknown(row->cells[SACCT_ALLOC_TRES]))
        tres = sacct_cell_tres(sacct, row->cells[SACCT_ALLOC_TRES]);

    // The allocation names a GPU model even if the job would have taken any.
    tres.given_gpu_model = tres.gpu_model;
    tres.gpu_model = requested.gpu_model;

    if (tres.cpus < 0)
        tres.cpus = first_count(row, SACCT_ALLOC_CPUS, SACCT_CPUS, SACCT_REQ_CPUS);
    if (tres.nodes < 0)
        tres.nodes = first_count(row, SACCT_ALLOC_NODES, SACCT_NODES, SACCT_REQ_NODES);
    if (tres.memory < 0)
        tres.memory = sacct_cell_memory(row->cells[SACCT_REQ_MEMORY], &tres);
    if (tres.gpus < 0)
        tres.gpus = gpus_in_gres(row, tres.nodes);
    return tres;
}

// The job's durations and its progress.

// Reads a duration from its raw cell, which counts `raw_unit`s, or else from its ordinary cell. If
// that is a bare number, it goes to `bare`, and `duration` is left unknown.
static void read_duration(const char *raw_cell, int64_t raw_unit, const char *cell,
                          int64_t *duration, int64_t *bare)
{
    int64_t raw_count = sacct_cell_count(raw_cell);
    if (raw_count >= 0) {
        *duration = min_i64(raw_count * raw_unit, DURATION_MAX);
        return;
    }

    int64_t number = sacct_cell_bare_number(cell);
    if (number > 0)
        *bare = number;
    else if (number == 0)
        *duration = 0; // in any unit
    else
        *duration = sacct_cell_duration(cell);
}

static void read_durations(const struct sacct_row *row, struct sacct_record *record)
{
    const char *const *cells = row->cells;
    read_duration(cells[SACCT_RAW_ELAPSED], SECOND, cells[SACCT_ELAPSED], &record->elapsed,
                  &record->bare_elapsed);
    read_duration(cells[SACCT_RAW_LIMIT], MINUTE, cells[SACCT_LIMIT], &record->limit,
                  &record->bare_limit);

    // Here a bare number is taken as seconds, whose millionths are a duration as they stand.
    record->suspended = sacct_cell_bare_number(cells[SACCT_SUSPENDED]);
    if (record->suspended < 0)
        record->suspended = sacct_cell_duration(cells[SACCT_SUSPENDED]);
}

// A state may go on, as in CANCELLED by 2002.
static bool state_is(const struct sacct_row *row, const char *state)
{
    const char *cell = row->cells[SACCT_STATE];
    return cell && starts_with_any_case(cell, state);
}

// Older versions of Slurm give a job that left the queue a start, equal to its end, but no nodes.
static bool has_false_start(const struct sacct_row *row, const struct sacct_record *record)
{
    if (record->start != record->end)
        return false;
    if (is_blank(row, SACCT_ALLOC_TRES) || is_blank(row, SACCT_NODE_LIST))
        return true;
    return !has_column(row, SACCT_ALLOC_TRES) && state_is(row, "CANCELLED");
}

static bool has_elapsed_time(const struct sacct_record *record)
{
    return record->elapsed > 0 || record->bare_elapsed > 0;
}

static bool has_started(const struct sacct_row *row, const struct sacct_record *record)
{
    if (has_elapsed_time(record))
        return true;
    if (!has_column(row, SACCT_START))
        return state_is(row, "COMPLETED");
    return record->start >= 0 && !has_false_start(row, record);
}

static enum sacct_progress progress_of(const struct sacct_row *row,
                                       const struct sacct_record *record)
{
    if (state_is(row, "PENDING") && !has_elapsed_time(record))
        return SACCT_PENDING;

    bool has_state = has_column(row, SACCT_STATE);
    if (!has_started(row, record)) {
        bool has_left = has_state || record->end >= 0;
        return has_left ? SACCT_LEFT_QUEUE : SACCT_PENDING;
    }

    bool is_running;
    if (has_state)
        is_running = state_is(row, "RUNNING") || state_is(row, "SUSPENDED");
    else
        is_running = has_column(row, SACCT_END) && record->end < 0;
    return is_running ? SACCT_RUNNING : SACCT_ENDED;
}

static void read_progress(const struct sacct_row *row, struct sacct_record *record)
{
    record->progress = progress_of(row, record);
    record->was_never_eligible = has_column(row, SACCT_ELIGIBLE) && record->eligible < 0;
    sacct_record_set_ending(record, row->cells[SACCT_STATE]);

    // A start or an end that the job has not reached is no more than Slurm's forecast.
    if (!sacct_has_started(record))
        record->start = SACCT_UNKNOWN;
    if (record->progress == SACCT_PENDING || record->progress == SACCT_RUNNING)
        record->end = SACCT_UNKNOWN;
}

static bool add_job_row(struct sacct *sacct, const struct sacct_row *row, struct error *error)
{
    struct sacct_record record = sacct_record_blank(sacct, row->line);
    if (!read_cells(sacct, row, &record, error))
        return false;

    bool is_unix_time = sacct_cell_count(row->cells[SACCT_START]) * SECOND == record.start;
    if (record.start >= 0 && !is_unix_time)
        sacct->has_local_times = true;

    record.id = sacct_intern(sacct, id_of(row));
    record.tres = read_size(sacct, row);
    read_durations(row, &record);
    read_progress(row, &record);
    return sacct_add(sacct, &record, error);
}

bool sacct_add_row(struct sacct *sacct, const struct sacct_row *row, struct error *error)
{
    enum sacct_row_kind kind = kind_of(row);
    if (kind == ROW_OF_EITHER)
        return fail_at(error, sacct_origin(sacct, row->line),
                       "JobID: '%.80s' is cut short, so this may be a job or a step of one; get "
                       "the file with: %s",
                       id_of(row), SACCT_COMMAND);

    if (kind == ROW_OF_STEP) {
        sacct->step_count++;
        return true;
    }
    return add_job_row(sacct, row, error);
}
