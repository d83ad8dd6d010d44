// Reads Headroom's own CSV: a row for each job, and a column for any of the job fields.
#include "base/io/csv_write.h"
#include "base/util/format.h"
#include "workloads/sbatch/sbatch.h"
#include "workloads/traces/trace.h"

// The table knows each job field by its own number, and these two columns after them.
enum { MEMORY_MIB_COLUMN = FIELD_COUNT, STREAM_COLUMN, KNOWN_COLUMNS };
_Static_assert(KNOWN_COLUMNS <= 64, "struct cells has a bit for each known column");

// How a file writes its points in time.
enum time_style { TIMES_UNKNOWN, TIMES_FROM_START, TIMES_UNIX, TIMES_DATES };

// A trace whose times get this far from the start may really run on into those of Unix time.
#define NEARLY_UNIX_TIME (UNIX_TIME_FROM / 10)

struct job_table {
    const char *names[KNOWN_COLUMNS];
    struct table table;
    struct cells cells;
    field_set fields; // those that have a column

    enum time_style time_style; // of the first time in the file
    bool nears_unix_time;

    size_t rows;            // that were read as jobs
    wide_int total_runtime; // of those
    struct arena row_arena; // for cells that hold maps or name scripts
};

static void job_table_open(struct job_table *reader, const struct text *text)
{
    *reader = (struct job_table){0};
    for (enum field field = 0; field < FIELD_COUNT; field++)
        reader->names[field] = FIELDS[field].name;
    reader->names[MEMORY_MIB_COLUMN] = "memory_mib";
    reader->names[STREAM_COLUMN] = "stream";
    table_open(&reader->table, text, NAMES(reader->names));

    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (table_has(&reader->table, field))
            reader->fields |= field_bit(field);
}

static void job_table_close(struct job_table *reader)
{
    arena_free(&reader->row_arena);
    table_close(&reader->table);
}

bool job_table_recognise(const struct text *text)
{
    struct job_table reader;
    job_table_open(&reader, text);
    bool has_header = reader.table.titles.count > 0;
    job_table_close(&reader);
    return has_header;
}

// The name that the file lacks and that this unknown title was probably meant to be; or NULL.
static const char *likely_name(const struct job_table *reader, const char *title)
{
    const char *nearest = names_nearest(NAMES(reader->names), title);
    if (!nearest)
        return NULL;

    const struct table *table = &reader->table;
    uint32_t column = names_find(NAMES(reader->names), nearest);
    bool is_present = table_has(table, column);
    if (column == FIELD_MEMORY || column == MEMORY_MIB_COLUMN)
        is_present = table_has(table, FIELD_MEMORY) || table_has(table, MEMORY_MIB_COLUMN);
    return is_present ? NULL : nearest;
}

static void warn_of_ignored_columns(const struct job_table *reader, struct warnings *warnings)
{
    const struct table *table = &reader->table;
    struct error list = {0};
    size_t listed = 0;
    for (size_t column = 0; column < table->titles.count; column++) {
        const char *title = table->titles.items[column];
        if (!*title || table_knows(table, column))
            continue;

        const char *meant = likely_name(reader, title);
        if (meant) {
            warn(warnings, "%s: the column '%.80s' is ignored; if it is `%s`, rename it",
                 table->text->path, title, meant);
        } else {
            error_append(&list, "%s%.80s", listed > 0 ? ", " : "", title);
            listed++;
        }
    }

    if (listed > 0)
        warn(warnings, "%s: ignored %s: %s", table->text->path,
             human_count((double)listed, "column").text, list.text);
}

static bool check_columns(const struct job_table *reader, const struct stream_builder *builder,
                          struct error *error)
{
    const struct table *table = &reader->table;
    if (table_has(table, FIELD_MEMORY) && table_has(table, MEMORY_MIB_COLUMN))
        return fail_at(error, table->header, "there is both `memory` and `memory_mib`; keep one");
    if (table->titles.count == 0)
        return fail_at(error, table->header, "no header; start with one such as id,submit,runtime");
    if (!table_has(table, FIELD_RUNTIME) && !stream_builder_supplies(builder, FIELD_RUNTIME))
        return fail_at(error, table->header,
                       "no column is named `runtime`; give that name to the one with the run "
                       "times, or put `runtime`, or a `columns` map, beside `trace` in a scenario");
    return table_check_header(table, error);
}

static enum time_style time_style_of(bool is_date, int64_t time)
{
    if (is_date)
        return TIMES_DATES;
    return time >= UNIX_TIME_FROM ? TIMES_UNIX : TIMES_FROM_START;
}

// Fails unless this time is written like the file's first. A 0 among Unix times, for one, is a
// missing value, and would start the run in 1970.
static bool check_time_style(struct job_table *reader, enum field field, bool is_date, int64_t time,
                             struct error *error)
{
    static const char *const STYLE_NAMES[] = {
        [TIMES_FROM_START] = "a time from the start",
        [TIMES_UNIX] = "Unix time",
        [TIMES_DATES] = "a date",
    };

    enum time_style style = time_style_of(is_date, time);
    if (reader->time_style == TIMES_UNKNOWN)
        reader->time_style = style;

    // A trace that has run for years by this row may go on to what looks like Unix time.
    bool may_run_on = reader->nears_unix_time && !is_date && reader->time_style != TIMES_DATES;
    if (style == TIMES_FROM_START && time >= NEARLY_UNIX_TIME)
        reader->nears_unix_time = true;
    if (style == reader->time_style || may_run_on)
        return true;

    const char *cell = table_cell(&reader->table, field);
    error_write(error, false, "'%.80s' is %s, but an earlier row has %s; write all in one way",
                cell, *cell ? STYLE_NAMES[style] : "empty", STYLE_NAMES[reader->time_style]);
    return cells_failed_at(&reader->cells, field, error);
}

static bool read_number(struct job_table *reader, enum field field, struct job_spec *spec,
                        struct error *error)
{
    const char *text = cells_number(&reader->cells, field, error);
    if (!text)
        return false;

    struct value_type type = field_type(field);
    union value value;
    if (value_parse(&type, text, &value, error)) {
        job_spec_set(spec, field, value);
        return true;
    }

    if (field_has_flag(field, FIELD_MAY_BE_DATE))
        error_append(error, ", or a date such as 2026-03-31 14:05:00");
    if (field == FIELD_MEMORY)
        error_append(error, ", or name the column `memory_mib`");
    return cells_failed_at(&reader->cells, field, error);
}

// Reads a point in time, which is a date or a duration from the start.
static bool read_time(struct job_table *reader, enum field field, struct job_spec *spec,
                      struct error *error)
{
    bool is_date = false;
    int64_t date = 0;
    if (!cells_date(&reader->cells, field, &is_date, &date, error))
        return false;

    if (is_date)
        job_spec_set_number(spec, field, date);
    else if (!read_number(reader, field, spec, error))
        return false;

    int64_t time = spec->values[field].number;
    if (time == NEVER)
        return true;
    return check_time_style(reader, field, is_date, time, error);
}

// Reads the options of the job script that a cell names, relative to the trace.
static bool read_script(struct job_table *reader, const char *cell, struct job_spec *spec,
                        struct error *error)
{
    struct arena *arena = &reader->row_arena;
    const char *path = doc_path(doc_text(arena, cell, spec->origin), arena);
    const char *options = sbatch_script_options(path, spec->origin, arena, error);
    if (!options)
        return false;
    job_spec_set_text(spec, FIELD_SBATCH, options);
    return true;
}

static bool lacks_value(enum field field, const char *cell)
{
    if (field_has_flag(field, FIELD_IS_ANY_WORD))
        return !*cell;
    if (FIELDS[field].kind == FIELD_KIND_TEXT)
        return cell_is_missing(cell);
    return cell_has_no_value(cell);
}

static bool read_field(struct job_table *reader, enum field field, struct job_spec *spec,
                       struct error *error)
{
    const char *cell = table_cell(&reader->table, field);
    if (lacks_value(field, cell))
        return true;

    enum field_kind kind = FIELDS[field].kind;
    if (field == FIELD_SBATCH && sbatch_is_path(csv_unguard(cell)))
        return read_script(reader, cell, spec, error);
    bool is_list = field == FIELD_BUNDLES || (field == FIELD_AFTER && cell[0] == '[');
    if (kind == FIELD_KIND_TEXT && !is_list) {
        job_spec_set_text(spec, field, csv_unguard(cell));
        return true;
    }

    // A number may be written as a map too, as in {factor: 2}.
    if (kind != FIELD_KIND_NUMBER || cell[0] == '{')
        return job_spec_read_yaml(spec, field, cell, &reader->row_arena, error);
    if (field_has_flag(field, FIELD_MAY_BE_DATE))
        return read_time(reader, field, spec, error);
    return read_number(reader, field, spec, error);
}

static bool read_memory_mib(struct job_table *reader, struct job_spec *spec, struct error *error)
{
    struct table *table = &reader->table;
    if (!table_has(table, MEMORY_MIB_COLUMN) ||
        cell_has_no_value(table_cell(table, MEMORY_MIB_COLUMN)))
        return true;

    int64_t memory = 0;
    if (!cells_quantity(&reader->cells, MEMORY_MIB_COLUMN, QUANTITY_MEBIBYTES, &memory, error))
        return false;
    job_spec_set_number(spec, FIELD_MEMORY, memory);
    return true;
}

static bool has_empty_cell(struct table *table, enum field field)
{
    return table_has(table, field) && !*table_cell(table, field);
}

// Whether this row is a spreadsheet's sums without a label: the last row, without its id or its
// submit time, and with the run time of all the rows before it.
static bool is_unlabelled_sum(struct job_table *reader)
{
    struct table *table = &reader->table;
    if (!has_empty_cell(table, FIELD_ID) && !has_empty_cell(table, FIELD_SUBMIT))
        return false;

    const char *rest = table->rows.next;
    bool is_last = rest[strspn(rest, " \t\n,;|")] == '\0';
    if (!is_last || reader->rows < 2)
        return false;

    struct job_spec spec = {0};
    struct error ignored; // reading the row as a job will report it
    if (!read_field(reader, FIELD_RUNTIME, &spec, &ignored))
        return false;
    return reader->total_runtime > 0 &&
           job_spec_number(&spec, FIELD_RUNTIME, 0) == reader->total_runtime;
}

static bool read_spec(struct job_table *reader, struct job_spec *spec, struct error *error)
{
    for (field_set rest = reader->fields; rest; rest = field_set_rest(rest))
        if (!read_field(reader, field_set_first(rest), spec, error))
            return false;
    if (!read_memory_mib(reader, spec, error))
        return false;

    const char *stream = table_cell(&reader->table, STREAM_COLUMN);
    if (*stream)
        spec->stream = csv_unguard(stream);

    // A job without a submit time gets one from the start, which does not go with dates.
    if (!job_spec_has(spec, FIELD_SUBMIT) &&
        !check_time_style(reader, FIELD_SUBMIT, false, 0, error))
        return false;
    return fields_agree(spec->given, spec->origin, error);
}

static bool read_row(struct job_table *reader, struct trace *trace, struct error *error)
{
    struct job_spec spec = {.origin = reader->table.rows.origin};
    if (is_unlabelled_sum(reader)) {
        trace_skip(trace, spec.origin.line, "of totals");
        return true;
    }

    arena_free(&reader->row_arena);
    if (!read_spec(reader, &spec, error))
        return false;
    reader->total_runtime += job_spec_number(&spec, FIELD_RUNTIME, 0);
    reader->rows++;

    trace->builder->notes.dated = reader->time_style == TIMES_DATES;
    return stream_builder_add(trace->builder, &spec, error);
}

static bool read_rows(struct job_table *reader, struct trace *trace, struct error *error)
{
    if (!check_columns(reader, trace->builder, error))
        return false;

    for (;;) {
        enum row_result result = table_next(&reader->table, error);
        if (result == ROW_END)
            return cells_check_times(&reader->cells, error);
        if (result == ROW_BAD || !read_row(reader, trace, error))
            return false;
    }
}

static void init_cells(struct job_table *reader, struct notation notation)
{
    uint64_t numeric = UINT64_C(1) << MEMORY_MIB_COLUMN;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (FIELDS[field].kind == FIELD_KIND_NUMBER)
            numeric |= field_bit(field);

    // In a workload.csv that Headroom wrote, a plain number is never a spreadsheet's date.
    struct table *table = &reader->table;
    bool is_workload_csv = table_has(table, STREAM_COLUMN) && table_has(table, MEMORY_MIB_COLUMN) &&
                           table_has(table, FIELD_MAX_PER_NODE);
    if (is_workload_csv && notation.plain_times == PLAIN_TIMES_UNSPECIFIED)
        notation.plain_times = PLAIN_TIMES_ARE_SECONDS;
    reader->cells = cells_init(table, numeric, notation);
}

bool job_table_read(struct trace *trace, struct error *error)
{
    struct job_table reader;
    job_table_open(&reader, trace->text);
    init_cells(&reader, trace->builder->stream->notation);

    bool is_read = read_rows(&reader, trace, error);
    trace_skip_totals(trace, &reader.table);
    warn_of_ignored_columns(&reader, trace->warnings);
    job_table_close(&reader);
    return is_read;
}
