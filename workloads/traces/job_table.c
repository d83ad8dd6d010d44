// Headroom's own CSV: a row for each job, a column for any of the job fields.
#include "base/io/csv_write.h"
#include "base/io/doc_read.h"
#include "base/util/format.h"
#include "workloads/sbatch/sbatch.h"
#include "workloads/traces/trace.h"

// The job fields come first.
enum { MEMORY_MIB = FIELD_COUNT, STREAM, COLUMN_COUNT };

enum clock { CLOCK_UNKNOWN, CLOCK_SECONDS, CLOCK_UNIX, CLOCK_DATES };

struct reader {
    const char *names[COLUMN_COUNT];
    struct table table;
    struct cells cells;
    enum clock clock;
    bool has_middling_times;
    wide_int runtimes; // of the rows so far
    size_t rows;
    struct arena row_arena; // for cells that hold maps
};

static void reader_open(struct reader *reader, const struct text *text)
{
    *reader = (struct reader){.names = {[MEMORY_MIB] = "memory_mib", [STREAM] = "stream"}};
    for (size_t field = 0; field < FIELD_COUNT; field++)
        reader->names[field] = FIELDS[field].name;
    table_open(&reader->table, text, NAMES(reader->names));
}

bool job_table_recognise(const struct text *text)
{
    struct reader reader;
    reader_open(&reader, text);
    bool recognised = reader.table.titles.count > 0;
    table_close(&reader.table);
    return recognised;
}

// The field that the file lacks and that this ignored column was probably meant for; or NULL.
static const char *meant_field(const struct reader *reader, size_t column)
{
    const struct table *table = &reader->table;
    if (table_knows(table, column) || !*table->titles.items[column])
        return NULL;
    const char *nearest = names_nearest(NAMES(reader->names), table->titles.items[column]);
    if (!nearest)
        return NULL;
    uint32_t name = names_find(NAMES(reader->names), nearest);
    bool is_memory = name == FIELD_MEMORY || name == MEMORY_MIB;
    bool present = is_memory ? table_has(table, FIELD_MEMORY) || table_has(table, MEMORY_MIB)
                             : table_has(table, name);
    return present ? NULL : nearest;
}

static void warn_of_ignored(const struct reader *reader, struct warnings *warnings)
{
    const struct table *table = &reader->table;
    struct error list = {0};
    size_t count = 0;
    for (size_t column = 0; column < table->titles.count; column++) {
        const char *title = table->titles.items[column];
        const char *meant = meant_field(reader, column);
        if (meant)
            warn(warnings, "%s: the column '%.80s' is ignored; if it is `%s`, rename it",
                 table->text->path, title, meant);
        else if (*title && !table_knows(table, column))
            error_append(&list, "%s%.80s", count++ ? ", " : "", title);
    }
    if (count > 0)
        warn(warnings, "%s: ignored %s: %s", table->text->path,
             human_count((double)count, "column").text, list.text);
}

static bool check_columns(const struct reader *reader, const struct stream_builder *builder,
                          struct error *error)
{
    const struct table *table = &reader->table;
    if (table_has(table, FIELD_MEMORY) && table_has(table, MEMORY_MIB))
        return fail_at(error, table->header, "there is both `memory` and `memory_mib`; keep one");
    if (table->titles.count == 0)
        return fail_at(error, table->header, "no header; start with one such as id,submit,runtime");
    if (table_has(table, FIELD_RUNTIME) || stream_builder_supplies(builder, FIELD_RUNTIME))
        return table_check_header(table, error);
    return fail_at(error, table->header,
                   "no column is named `runtime`; give that name to the one with the run times, or "
                   "put `runtime`, or a `columns` map, beside `trace` in a scenario");
}

static bool read_map(struct reader *reader, enum field field, struct job_spec *spec,
                     struct error *error)
{
    const char *cell = table_cell(&reader->table, field);
    const struct doc *doc = NULL;
    return doc_read(cell, spec->origin, &reader->row_arena, &doc, error) &&
           (!doc || job_spec_read_field(spec, field, doc, &reader->row_arena, error));
}

// A 0 among Unix times is a missing value, and would start the run in 1970.
static bool keep_to_one_clock(struct reader *reader, enum field field, bool is_date, int64_t time,
                              struct error *error)
{
    static const char *const KINDS[] = {[CLOCK_SECONDS] = "a time from the start",
                                        [CLOCK_UNIX] = "Unix time",
                                        [CLOCK_DATES] = "a date"};
    enum clock clock = is_date ? CLOCK_DATES : time >= UNIX_TIME_FROM ? CLOCK_UNIX : CLOCK_SECONDS;
    // Only a trace that has run for years by now may go on to what looks like Unix time.
    bool goes_on = !is_date && reader->clock != CLOCK_DATES && reader->has_middling_times;
    reader->has_middling_times |= clock == CLOCK_SECONDS && time >= UNIX_TIME_FROM / 10;
    if (reader->clock == CLOCK_UNKNOWN)
        reader->clock = clock;
    if (reader->clock == clock || goes_on)
        return true;
    error_write(error, false, "'%.80s' is %s, but an earlier row has %s; write all in one way",
                table_cell(&reader->table, field),
                *table_cell(&reader->table, field) ? KINDS[clock] : "empty", KINDS[reader->clock]);
    return cells_blame(&reader->cells, field, error);
}

static bool read_number(struct reader *reader, enum field field, struct job_spec *spec,
                        struct error *error)
{
    union value *value = &spec->values[field];
    bool is_time = field == FIELD_SUBMIT || field == FIELD_CANCEL;
    bool is_date = false;
    spec->given |= field_bit(field);
    if (is_time && !cells_date(&reader->cells, field, &is_date, &value->number, error))
        return false;
    if (!is_date) {
        const char *text = cells_number(&reader->cells, field, error);
        if (!text)
            return false;
        if (!value_parse(&FIELDS[field], text, value, error)) {
            if (is_time)
                error_append(error, ", or a date such as 2026-03-31 14:05:00");
            if (field == FIELD_MEMORY)
                error_append(error, ", or name the column `memory_mib`");
            return cells_blame(&reader->cells, field, error);
        }
    }
    return !is_time || value->number == NEVER ||
           keep_to_one_clock(reader, field, is_date, value->number, error);
}

static bool read_field(struct reader *reader, enum field field, struct job_spec *spec,
                       struct error *error)
{
    const char *cell = table_cell(&reader->table, field);
    bool is_name = field == FIELD_ID || field == FIELD_USER; // somebody may be called NA
    bool is_empty = FIELDS[field].is_text ? cell_is_missing(cell) : cell_has_no_value(cell);
    if (is_name ? !*cell : is_empty)
        return true;
    if (field == FIELD_SBATCH && sbatch_is_path(csv_unguard(cell))) {
        const char *path =
            doc_path(doc_text(&reader->row_arena, cell, spec->origin), &reader->row_arena);
        job_spec_set_text(spec, field,
                          sbatch_of_script(path, spec->origin, &reader->row_arena, error));
        return spec->values[field].text;
    }
    if (FIELDS[field].is_text && field != FIELD_BUNDLES) {
        job_spec_set(spec, field, (union value){.text = csv_unguard(cell)});
        return true;
    }
    bool is_map = field == FIELD_RESOURCES || field == FIELD_LABELS || field == FIELD_BUNDLES ||
                  cell[0] == '{';
    return (is_map ? read_map : read_number)(reader, field, spec, error);
}

// A last row that lacks the id or the submit time, and has the run time of all before it.
static bool is_unlabelled_sum(struct reader *reader)
{
    struct table *table = &reader->table;
    bool lacks_label = (table_has(table, FIELD_ID) && !*table_cell(table, FIELD_ID)) ||
                       (table_has(table, FIELD_SUBMIT) && !*table_cell(table, FIELD_SUBMIT));
    if (!lacks_label || reader->rows < 2 || table->rows.next[strspn(table->rows.next, " \t\n,;|")])
        return false;
    struct job_spec spec = {0};
    struct error ignored; // reading it as a job will come to that
    return read_field(reader, FIELD_RUNTIME, &spec, &ignored) && reader->runtimes > 0 &&
           spec.values[FIELD_RUNTIME].number == reader->runtimes;
}

static bool read_job(struct reader *reader, struct trace *trace, struct error *error)
{
    struct table *table = &reader->table;
    struct job_spec spec = {.origin = table->rows.origin};
    if (is_unlabelled_sum(reader)) {
        trace_skip(trace, spec.origin.line, "of totals");
        return true;
    }
    arena_free(&reader->row_arena);
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (table_has(table, field) && !read_field(reader, field, &spec, error))
            return false;
    trace->builder->notes.dated = reader->clock == CLOCK_DATES;
    if (table_has(table, MEMORY_MIB) && !cell_has_no_value(table_cell(table, MEMORY_MIB))) {
        spec.given |= field_bit(FIELD_MEMORY);
        if (!cells_quantity(&reader->cells, MEMORY_MIB, QUANTITY_MEBIBYTES,
                            &spec.values[FIELD_MEMORY].number, error))
            return false;
    }
    if (*table_cell(table, STREAM))
        spec.stream = csv_unguard(table_cell(table, STREAM));
    reader->runtimes += spec.values[FIELD_RUNTIME].number;
    reader->rows++;
    if (!(spec.given & field_bit(FIELD_SUBMIT)) &&
        !keep_to_one_clock(reader, FIELD_SUBMIT, false, 0, error))
        return false;
    return fields_agree(spec.given, spec.origin, error) &&
           stream_builder_add(trace->builder, &spec, error);
}

bool job_table_read(struct trace *trace, struct error *error)
{
    uint64_t numeric = UINT64_C(1) << MEMORY_MIB;
    for (enum field field = FIELD_SUBMIT; field <= FIELD_GPU_MEMORY; field++)
        numeric |= field_bit(field);
    struct reader reader;
    reader_open(&reader, trace->text);
    struct notation notation = trace->builder->stream->notation;
    bool is_written_by_us = table_has(&reader.table, STREAM) &&
                            table_has(&reader.table, MEMORY_MIB) &&
                            table_has(&reader.table, FIELD_MAX_PER_NODE);
    if (is_written_by_us && notation.plain_times == PLAIN_TIMES_UNSAID)
        notation.plain_times = PLAIN_TIMES_ARE_SECONDS;
    reader.cells = cells_of(&reader.table, numeric, notation);
    enum row_result result = check_columns(&reader, trace->builder, error) ? ROW_READ : ROW_BAD;
    while (result == ROW_READ && (result = table_next(&reader.table, error)) == ROW_READ)
        result = read_job(&reader, trace, error) ? ROW_READ : ROW_BAD;
    if (result == ROW_END && !cells_check_times(&reader.cells, error))
        result = ROW_BAD;
    trace_skip_totals(trace, &reader.table);
    warn_of_ignored(&reader, trace->warnings);
    arena_free(&reader.row_arena);
    table_close(&reader.table);
    return result == ROW_END;
}
