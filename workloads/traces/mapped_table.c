// Others' CSV files: the published GPU traces, and any that a `columns` map describes.
#include <string.h>

#include "base/io/cells.h"
#include "base/util/decimal.h"
#include "workloads/traces/trace.h"

#define UNKNOWN INT64_MIN

struct known_layout {
    const char *marks[2]; // titles that it is told by
    struct column_map map;
    bool needs_gpus, runtime_has_wait;
};

#define HELIOS_TITLES                                                                              \
    [COLUMN_ID] = "job_id", [COLUMN_USER] = "user", [COLUMN_SUBMIT] = "submit_time",               \
    [COLUMN_START] = "start_time", [COLUMN_END] = "end_time", [COLUMN_RUNTIME] = "duration",       \
    [COLUMN_WAIT] = "queue", [COLUMN_CPUS] = "cpu_num", [COLUMN_GPUS] = "gpu_num",                 \
    [COLUMN_NODES] = "node_num"

static const struct known_layout LAYOUTS[] = {
    // Acme's Kalos; then its Seren, and Helios.
    {{"gpu_num", "mem_per_pod_gb"}, {.titles = {HELIOS_TITLES}}, .runtime_has_wait = true},
    {{"gpu_num", "submit_time"}, .map = {.titles = {HELIOS_TITLES}}},
    // Tiresias, and Philly as Chronus has it.
    {{"num_gpu", "submit_time"},
     {.titles = {[COLUMN_ID] = "job_id",
                 [COLUMN_USER] = "user",
                 [COLUMN_SUBMIT] = "submit_time",
                 [COLUMN_RUNTIME] = "duration",
                 [COLUMN_GPUS] = "num_gpu"}},
     .needs_gpus = true},
    // Helios as fleetsim has it.
    {{"num_chips", "duration_s"},
     .map = {.titles = {[COLUMN_ID] = "job_id",
                        [COLUMN_USER] = "user",
                        [COLUMN_SUBMIT] = "submit_time",
                        [COLUMN_RUNTIME] = "duration_s",
                        [COLUMN_LIMIT] = "walltime_limit_s",
                        [COLUMN_GPUS] = "num_chips",
                        [COLUMN_NODES] = "num_nodes"},
             .units = {[COLUMN_SUBMIT] = 1}}},
    // NREL's Eagle.
    {{"wallclock_req", "processors_req"},
     .map = {.titles = {[COLUMN_ID] = "job_id",
                        [COLUMN_USER] = "user",
                        [COLUMN_SUBMIT] = "submit_time",
                        [COLUMN_START] = "start_time",
                        [COLUMN_END] = "end_time",
                        [COLUMN_RUNTIME] = "run_time",
                        [COLUMN_LIMIT] = "wallclock_req",
                        [COLUMN_CPUS] = "processors_req",
                        [COLUMN_GPUS] = "gpus_req",
                        [COLUMN_NODES] = "nodes_req"}}},
};

struct reader {
    struct trace *trace;
    struct known_layout layout;
    const char *titles[COLUMN_KINDS];
    size_t firsts[COLUMN_KINDS]; // two may name one column, and the table knows it by the first
    struct table table;
    struct cells cells;
    int64_t numbers[COLUMN_KINDS];
};

static const struct known_layout *layout_of(const struct text *text)
{
    for (const struct known_layout *layout = LAYOUTS; layout < LAYOUTS + LENGTH(LAYOUTS);
         layout++) {
        struct table table;
        table_open(&table, text, NAMES(layout->marks));
        bool is_this = table_has(&table, 0) && table_has(&table, 1);
        table_close(&table);
        if (is_this)
            return layout;
    }
    return NULL;
}

bool mapped_table_recognise(const struct text *text)
{
    return layout_of(text);
}

static enum quantity quantity_of(enum column column)
{
    return column <= COLUMN_LIMIT    ? QUANTITY_DURATION
           : column == COLUMN_MEMORY ? QUANTITY_MEMORY
           : column == COLUMN_CPUS   ? QUANTITY_AMOUNT
           : column == COLUMN_GPUS   ? QUANTITY_GPUS
                                     : QUANTITY_COUNT;
}

// As in tables that were made from sacct's output.
static bool names_no_value(const char *cell)
{
    static const char *const WORDS[] = {"none", "unknown", "unlimited", "infinite",
                                        "partition_limit"};
    for (size_t index = 0; !is_digit(*cell) && index < LENGTH(WORDS); index++)
        if (strcasecmp(cell, WORDS[index]) == 0)
            return true;
    return false;
}

static bool read_number(struct reader *reader, enum column column, struct error *error)
{
    size_t name = reader->firsts[column];
    const char *cell = table_cell(&reader->table, name);
    int64_t *number = &reader->numbers[column];
    *number = UNKNOWN;
    // A negative number is how many traces say that they do not know.
    if (cell_has_no_value(cell) || names_no_value(cell) ||
        (*cell == '-' && column != COLUMN_PRIORITY))
        return true;
    // Beside dates, 0 stands for a start or an end that has not come.
    bool follows_date = reader->cells.date_like_times > 0 && reader->cells.other_times == 0;
    if (column > COLUMN_SUBMIT && column <= COLUMN_END && follows_date && strcmp(cell, "0") == 0)
        return true;
    int64_t unit = reader->layout.map.units[column];
    bool is_date = false;
    reader->cells.other_times += column <= COLUMN_END && unit;
    if (column <= COLUMN_END && !cells_date(&reader->cells, name, &is_date, number, error))
        return false;
    reader->trace->builder->notes.dated |= is_date;
    if (is_date || !(cell = cells_number(&reader->cells, name, error)))
        return is_date;
    const char *end = cell;
    struct decimal digits;
    struct value_type type = {.quantity = quantity_of(column),
                              .is_signed = column == COLUMN_PRIORITY};
    union value value = {0};
    bool read = true;
    if (!unit || !decimal_scan(&end, &digits) || *end)
        read = value_parse(&type, cell, &value, error);
    else if ((value.number = decimal_scale(digits, unit, ROUND_NEAREST)) >
                 quantity_max(type.quantity) ||
             (column == COLUMN_GPUS && value.number > WHOLE && value.number % WHOLE))
        read = fail(error, "'%.80s' is out of range in this unit", cell);
    if (!read && !unit && column <= COLUMN_MEMORY)
        error_append(error, "; or give the column a `unit` under `columns`");
    *number = value.number;
    return read || cells_blame(&reader->cells, name, error);
}

// Returns why the row cannot be used, or NULL.
static const char *set_times(const struct reader *reader, struct job_spec *spec)
{
    const int64_t *numbers = reader->numbers;
    int64_t submit = numbers[COLUMN_SUBMIT], start = numbers[COLUMN_START],
            wait = numbers[COLUMN_WAIT];
    int64_t runtime = numbers[COLUMN_RUNTIME];
    if (submit == UNKNOWN && reader->layout.map.titles[COLUMN_SUBMIT])
        return "without a submit time";
    if (start == 0 && submit > 0)
        return "for jobs that never started";
    if (start != UNKNOWN && submit != UNKNOWN)
        wait = start - submit;
    if (submit == UNKNOWN && start != UNKNOWN &&
        !stream_builder_supplies(reader->trace->builder, FIELD_SUBMIT)) {
        warn(reader->trace->warnings,
             "%s: no column gives the submit, so jobs arrive at their start, less any `wait`",
             reader->trace->text->path);
        submit = max_i64(start - max_i64(wait, 0), 0);
    }
    if (start != UNKNOWN && numbers[COLUMN_END] != UNKNOWN &&
        (runtime == UNKNOWN || reader->layout.runtime_has_wait))
        runtime = numbers[COLUMN_END] - start;
    else if (reader->layout.runtime_has_wait && runtime != UNKNOWN)
        runtime = wait == UNKNOWN ? UNKNOWN : runtime - wait;
    if (runtime < 0 && !stream_builder_supplies(reader->trace->builder, FIELD_RUNTIME))
        return "without a run time";
    if (runtime >= 0)
        job_spec_set_number(spec, FIELD_RUNTIME, runtime);
    if (submit != UNKNOWN)
        job_spec_set_number(spec, FIELD_SUBMIT, submit);
    if (wait >= 0)
        job_spec_set_number(spec, FIELD_RECORDED_WAIT, wait);
    return NULL;
}

static bool read_row(struct reader *reader, struct error *error)
{
    static const enum field FIELD_OF[COLUMN_KINDS] = {
        FIELD_ID,      FIELD_USER, FIELD_GPU_MODEL, FIELD_PARTITION, [COLUMN_LIMIT] = FIELD_LIMIT,
        FIELD_MEMORY,  FIELD_CPUS, FIELD_GPUS,      FIELD_TASKS,     FIELD_NODES,
        FIELD_PRIORITY};
    struct job_spec spec = {.is_foreign = true, .origin = reader->table.rows.origin};
    for (enum column column = 0; column < COLUMN_KINDS; column++) {
        const char *cell = table_cell(&reader->table, reader->firsts[column]);
        if (column < COLUMN_SUBMIT && !cell_is_missing(cell))
            job_spec_set_text(&spec, FIELD_OF[column], cell);
        if (column >= COLUMN_SUBMIT && !read_number(reader, column, error))
            return false;
        if (column >= COLUMN_LIMIT && reader->numbers[column] != UNKNOWN &&
            (reader->numbers[column] || !FIELDS[FIELD_OF[column]].positive))
            job_spec_set_number(&spec, FIELD_OF[column], reader->numbers[column]);
    }
    for (enum column column = COLUMN_SUBMIT;
         reader->trace->builder->notes.dated && column <= COLUMN_END; column++)
        if (reader->numbers[column] > 0 && reader->numbers[column] < DAY) {
            error_write(error, false,
                        "this is a small number among dates; write it like 2026-03-31 14:05");
            return cells_blame(&reader->cells, reader->firsts[column], error);
        }
    const char *flaw = reader->layout.needs_gpus && reader->numbers[COLUMN_GPUS] <= 0
                           ? "without GPUs"
                           : set_times(reader, &spec);
    if (flaw)
        trace_skip(reader->trace, spec.origin.line, flaw);
    return flaw || stream_builder_add(reader->trace->builder, &spec, error);
}

static bool check_columns(const struct reader *reader, bool is_users, struct error *error)
{
    const struct table *table = &reader->table;
    const char *const *titles = reader->layout.map.titles;
    for (enum column column = 0; is_users && column < COLUMN_KINDS; column++)
        if (titles[column] && !table_has(table, reader->firsts[column]))
            return fail_at(error, table->header,
                           "`columns` names '%.80s', and no column has that title", titles[column]);
    if (!table_has(table, reader->firsts[COLUMN_RUNTIME]) &&
        !(table_has(table, reader->firsts[COLUMN_START]) &&
          table_has(table, reader->firsts[COLUMN_END])) &&
        !stream_builder_supplies(reader->trace->builder, FIELD_RUNTIME))
        return fail_at(error, table->header,
                       "no column gives the run time; name one under `columns`, as `runtime`, or "
                       "as `start` and `end`");
    return table_check_header(table, error);
}

bool mapped_table_read(struct trace *trace, struct error *error)
{
    const struct stream *stream = trace->builder->stream;
    const struct known_layout *known = stream->columns ? NULL : layout_of(trace->text);
    if (!known && !stream->columns)
        return fail_at(
            error, ((struct origin){trace->text->path, 1}),
            "this is no published layout that Headroom knows; put a `columns` map beside `trace`");
    struct reader reader = {
        trace, .layout = known ? *known : (struct known_layout){.map = *stream->columns}};
    for (enum column column = 0; column < COLUMN_KINDS; column++)
        reader.titles[column] =
            reader.layout.map.titles[column] ? reader.layout.map.titles[column] : "\n";
    for (enum column column = 0; column < COLUMN_KINDS; column++)
        reader.firsts[column] = names_find(NAMES(reader.titles), reader.titles[column]);
    table_open(&reader.table, trace->text, NAMES(reader.titles));
    struct notation notation = stream->notation;
    if (known && notation.plain_times == PLAIN_TIMES_UNSAID)
        notation.plain_times = PLAIN_TIMES_ARE_SECONDS;
    reader.cells = cells_of(&reader.table, ~UINT64_C(0) << COLUMN_SUBMIT, notation);
    enum row_result result = check_columns(&reader, !known, error) ? ROW_READ : ROW_BAD;
    while (result == ROW_READ && (result = table_next(&reader.table, error)) == ROW_READ)
        result = read_row(&reader, error) ? ROW_READ : ROW_BAD;
    if (result == ROW_END && !cells_check_times(&reader.cells, error))
        result = ROW_BAD;
    trace_skip_totals(trace, &reader.table);
    table_close(&reader.table);
    return result == ROW_END;
}
