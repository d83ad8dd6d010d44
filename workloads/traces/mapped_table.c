// Reads other programs' CSV files: the published GPU traces, and any that a `columns` map
// describes.
#include <string.h>

#include "base/io/cells.h"
#include "base/util/decimal.h"
#include "base/util/names.h"
#include "workloads/traces/published_layouts.h"
#include "workloads/traces/trace.h"

// In place of a number that the row does not give.
#define UNKNOWN INT64_MIN

// No title has a line end, so the table finds no column under this name.
#define NO_TITLE "\n"

_Static_assert(COLUMN_KINDS <= 64, "struct cells has a bit for each known column");

// The columns that hold points in time. They are read in this order, before any other.
static const size_t TIME_COLUMNS[] = {FIELD_SUBMIT, COLUMN_START, COLUMN_END};

struct mapped_table {
    struct trace *trace;
    struct trace_layout layout;
    bool is_published;
    field_set fields; // those that the layout has a title for, apart from `submit`
    struct table table;
    struct cells cells;
    struct arena row_arena; // for cells that hold lists

    // By column kind.
    const char *titles[COLUMN_KINDS];
    size_t table_names[COLUMN_KINDS]; // the first kind with its title, by which the table knows it
    struct value_type types[COLUMN_KINDS];
    int64_t numbers[COLUMN_KINDS]; // in the current row; or UNKNOWN
};

bool mapped_table_recognise(const struct text *text)
{
    return published_layout_find(text) != NULL;
}

static bool has_column(const struct mapped_table *reader, size_t column)
{
    return table_has(&reader->table, reader->table_names[column]);
}

static const char *cell_of(struct mapped_table *reader, size_t column)
{
    return table_cell(&reader->table, reader->table_names[column]);
}

// Tables that were made from sacct's output have its words for a missing time.
static bool is_sacct_placeholder(const char *cell)
{
    static const char *const WORDS[] = {"none", "unknown", "unlimited", "infinite",
                                        "partition_limit"};
    if (is_digit(*cell))
        return false;

    return names_find_any_case(NAMES(WORDS), cell) != NO_INDEX;
}

static bool is_unknown(struct mapped_table *reader, size_t column)
{
    // A negative number is how many traces say that they do not know.
    const char *cell = cell_of(reader, column);
    if (*cell == '-' && !reader->types[column].is_signed)
        return true;
    return cell_has_no_value(cell) || is_sacct_placeholder(cell);
}

// A plain number is in the column's unit, if it has one. Anything else says its own unit.
static bool parse_in_unit(const struct value_type *type, int64_t unit, const char *text,
                          int64_t *number, struct error *error)
{
    const char *end = text;
    struct decimal digits;
    if (!unit || !decimal_scan(&end, &digits) || *end) {
        union value value = {0};
        bool is_parsed = value_parse(type, text, &value, error);
        *number = value.number;
        return is_parsed;
    }

    *number = decimal_scale(digits, unit, ROUND_NEAREST);
    bool splits_gpus = type->quantity == QUANTITY_GPUS && *number > WHOLE && *number % WHOLE != 0;
    if (*number > quantity_max(type->quantity) || splits_gpus)
        return fail(error, "'%.80s' is out of range in this unit", text);
    return true;
}

// For a cell that is not unknown.
static bool read_number(struct mapped_table *reader, size_t column, struct error *error)
{
    size_t name = reader->table_names[column];
    const char *text = cells_number(&reader->cells, name, error);
    if (!text)
        return false;

    const struct value_type *type = &reader->types[column];
    int64_t unit = reader->layout.map.units[column];
    if (parse_in_unit(type, unit, text, &reader->numbers[column], error))
        return true;

    if (!unit && (type->quantity == QUANTITY_DURATION || type->quantity == QUANTITY_MEMORY))
        error_append(error, "; or give the column a `unit` under `columns`");
    return cells_failed_at(&reader->cells, name, error);
}

// Reads a point in time, which is a date or a number.
static bool read_time(struct mapped_table *reader, size_t column, struct error *error)
{
    struct cells *cells = &reader->cells;
    reader->numbers[column] = UNKNOWN;
    if (is_unknown(reader, column))
        return true;

    // Beside numbers that look like dates, 0 stands for a start or an end that has not come.
    bool follows_dates = cells->date_like_times > 0 && cells->other_times == 0;
    if (column != FIELD_SUBMIT && follows_dates && strcmp(cell_of(reader, column), "0") == 0)
        return true;

    // A number that has a unit is no date.
    if (reader->layout.map.units[column])
        cells->other_times++;

    bool is_date = false;
    if (!cells_date(cells, reader->table_names[column], &is_date, &reader->numbers[column], error))
        return false;
    if (!is_date)
        return read_number(reader, column, error);
    reader->trace->builder->notes.dated = true;
    return true;
}

// Whether the cell is written as Headroom's own files would have it: licences, a list of ids, or a
// word for yes or no.
static bool is_in_own_form(enum field field, const char *cell)
{
    if (field == FIELD_LICENCES)
        return !cell_is_missing(cell);
    if (field == FIELD_AFTER)
        return cell[0] == '[';

    bool is_yes_or_no = strcasecmp(cell, "true") == 0 || strcasecmp(cell, "false") == 0;
    return is_yes_or_no && FIELDS[field].keywords;
}

static bool read_field(struct mapped_table *reader, enum field field, struct job_spec *spec,
                       struct error *error)
{
    if (is_in_own_form(field, cell_of(reader, field)))
        return job_spec_read_yaml(spec, field, cell_of(reader, field), &reader->row_arena, error);
    if (reader->types[field].is_text) {
        const char *cell = cell_of(reader, field);
        if (!cell_is_missing(cell))
            job_spec_set_text(spec, field, cell);
        return true;
    }

    reader->numbers[field] = UNKNOWN;
    if (is_unknown(reader, field))
        return true;
    if (!read_number(reader, field, error))
        return false;

    // The run time and the wait are weighed against the start and the end later. In a field that
    // must be positive, 0 means that there is none.
    int64_t number = reader->numbers[field];
    bool is_set_later = field == FIELD_RUNTIME || field == FIELD_RECORDED_WAIT;
    bool means_none = number == 0 && FIELDS[field].positive;
    if (!is_set_later && !means_none)
        job_spec_set_number(spec, field, number);
    return true;
}

static bool check_no_small_times(const struct mapped_table *reader, struct error *error)
{
    for (size_t index = 0; index < LENGTH(TIME_COLUMNS); index++) {
        size_t column = TIME_COLUMNS[index];
        if (reader->numbers[column] > 0 && reader->numbers[column] < DAY) {
            error_write(error, false,
                        "this is a small number among dates; write it like 2026-03-31 14:05");
            return cells_failed_at(&reader->cells, reader->table_names[column], error);
        }
    }
    return true;
}

// Here and below, the result is negative if the row does not tell.
static int64_t wait_of(const struct mapped_table *reader)
{
    int64_t submit = reader->numbers[FIELD_SUBMIT];
    int64_t start = reader->numbers[COLUMN_START];
    if (submit != UNKNOWN && start != UNKNOWN)
        return start - submit;
    return reader->numbers[FIELD_RECORDED_WAIT];
}

static int64_t runtime_of(const struct mapped_table *reader)
{
    int64_t runtime = reader->numbers[FIELD_RUNTIME];
    if (runtime != UNKNOWN && !reader->layout.runtime_has_wait)
        return runtime;

    int64_t start = reader->numbers[COLUMN_START];
    int64_t end = reader->numbers[COLUMN_END];
    if (start != UNKNOWN && end != UNKNOWN)
        return end - start;

    int64_t wait = wait_of(reader);
    if (runtime == UNKNOWN || wait == UNKNOWN)
        return UNKNOWN;
    return runtime - wait;
}

// UNKNOWN if the stream is to give the job its submit time.
static int64_t submit_of(const struct mapped_table *reader)
{
    const struct trace *trace = reader->trace;
    int64_t submit = reader->numbers[FIELD_SUBMIT];
    int64_t start = reader->numbers[COLUMN_START];
    if (submit != UNKNOWN || start == UNKNOWN ||
        stream_builder_supplies(trace->builder, FIELD_SUBMIT))
        return submit;

    warn(trace->warnings,
         "%s: no column gives the submit, so jobs arrive at their start, less any `wait`",
         trace->text->path);
    return max_i64(start - max_i64(wait_of(reader), 0), 0);
}

// Gives the spec its times. Returns why the row is to be skipped instead, or NULL.
static const char *set_times(const struct mapped_table *reader, struct job_spec *spec)
{
    const int64_t *numbers = reader->numbers;
    if (numbers[FIELD_SUBMIT] == UNKNOWN && reader->layout.map.titles[FIELD_SUBMIT])
        return "without a submit time";
    if (numbers[COLUMN_START] == 0 && numbers[FIELD_SUBMIT] > 0)
        return "for jobs that never started";

    int64_t submit = submit_of(reader);
    if (submit != UNKNOWN)
        job_spec_set_number(spec, FIELD_SUBMIT, submit);

    int64_t runtime = runtime_of(reader);
    if (runtime >= 0)
        job_spec_set_number(spec, FIELD_RUNTIME, runtime);
    else if (!stream_builder_supplies(reader->trace->builder, FIELD_RUNTIME))
        return "without a run time";

    int64_t wait = wait_of(reader);
    if (wait >= 0)
        job_spec_set_number(spec, FIELD_RECORDED_WAIT, wait);
    return NULL;
}

static bool read_row(struct mapped_table *reader, struct error *error)
{
    struct trace *trace = reader->trace;
    struct job_spec spec = {.is_foreign = true, .origin = reader->table.rows.origin};
    arena_free(&reader->row_arena);
    for (size_t index = 0; index < LENGTH(TIME_COLUMNS); index++)
        if (!read_time(reader, TIME_COLUMNS[index], error))
            return false;
    for (field_set rest = reader->fields; rest; rest = field_set_rest(rest))
        if (!read_field(reader, field_set_first(rest), &spec, error))
            return false;
    if (trace->builder->notes.dated && !check_no_small_times(reader, error))
        return false;

    const char *skip_reason;
    if (reader->layout.needs_gpus && reader->numbers[FIELD_GPUS] <= 0)
        skip_reason = "without GPUs";
    else
        skip_reason = set_times(reader, &spec);
    if (skip_reason) {
        trace_skip(trace, spec.origin.line, skip_reason);
        return true;
    }
    return stream_builder_add(trace->builder, &spec, error);
}

// A published trace may lack some of its usual columns, but a user's map must be right.
static bool check_mapped_titles(const struct mapped_table *reader, struct error *error)
{
    for (size_t column = 0; column < COLUMN_KINDS; column++) {
        const char *title = reader->layout.map.titles[column];
        if (title && !has_column(reader, column))
            return fail_at(error, reader->table.header,
                           "`columns` names '%.80s', and no column has that title", title);
    }
    return true;
}

static bool check_columns(const struct mapped_table *reader, struct error *error)
{
    if (!reader->is_published && !check_mapped_titles(reader, error))
        return false;

    bool has_start_and_end = has_column(reader, COLUMN_START) && has_column(reader, COLUMN_END);
    if (!has_column(reader, FIELD_RUNTIME) && !has_start_and_end &&
        !stream_builder_supplies(reader->trace->builder, FIELD_RUNTIME))
        return fail_at(error, reader->table.header,
                       "no column gives the run time; name one under `columns`, as `runtime`, or "
                       "as `start` and `end`");
    return table_check_header(&reader->table, error);
}

static bool read_rows(struct mapped_table *reader, struct error *error)
{
    if (!check_columns(reader, error))
        return false;

    for (;;) {
        enum row_result result = table_next(&reader->table, error);
        if (result == ROW_END)
            return cells_check_times(&reader->cells, error);
        if (result == ROW_BAD || !read_row(reader, error))
            return false;
    }
}

// Opens the table for the reader's layout.
static void open_table(struct mapped_table *reader)
{
    uint64_t numeric = 0;
    for (size_t column = 0; column < COLUMN_KINDS; column++) {
        const char *title = reader->layout.map.titles[column];
        reader->titles[column] = title ? title : NO_TITLE;
        reader->table_names[column] =
            names_find(NAMES_OF(reader->titles, column + 1), reader->titles[column]);
        reader->types[column] = column_type(column);
        reader->numbers[column] = UNKNOWN;

        if (!reader->types[column].is_text && column != FIELD_LICENCES)
            numeric |= UINT64_C(1) << column;
        if (title && column < FIELD_COUNT && column != FIELD_SUBMIT)
            reader->fields |= field_bit((enum field)column);
    }
    table_open(&reader->table, reader->trace->text, NAMES(reader->titles));

    // None of the published traces writes its dates as plain numbers.
    struct notation notation = reader->trace->builder->stream->notation;
    if (reader->is_published && notation.plain_times == PLAIN_TIMES_UNSPECIFIED)
        notation.plain_times = PLAIN_TIMES_ARE_SECONDS;
    reader->cells = cells_init(&reader->table, numeric, notation);
}

static bool choose_layout(struct mapped_table *reader, struct error *error)
{
    const struct column_map *map = reader->trace->builder->stream->columns;
    if (map) {
        reader->layout.map = *map;
        return true;
    }

    const struct trace_layout *published = published_layout_find(reader->trace->text);
    if (!published) {
        struct origin top = {.source = reader->trace->text->path, .line = 1};
        return fail_at(
            error, top,
            "this is no published layout that Headroom knows; put a `columns` map beside `trace`");
    }
    reader->layout = *published;
    reader->is_published = true;
    return true;
}

bool mapped_table_read(struct trace *trace, struct error *error)
{
    struct mapped_table reader = {.trace = trace};
    if (!choose_layout(&reader, error))
        return false;

    open_table(&reader);
    bool is_read = read_rows(&reader, error);
    trace_skip_totals(trace, &reader.table);
    arena_free(&reader.row_arena);
    table_close(&reader.table);
    return is_read;
}
