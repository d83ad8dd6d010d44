// The pod lists of Alibaba's 2023 GPU cluster trace. A pod is a job of one task.
#include "workloads/traces/trace.h"

enum { NAME, GPU_SPEC, CPU_MILLI, MEMORY_MIB, NUM_GPU, GPU_MILLI, CREATED, DELETED, SCHEDULED };
static const char *const COLUMNS[] = {"name",          "gpu_spec",      "cpu_milli",
                                      "memory_mib",    "num_gpu",       "gpu_milli",
                                      "creation_time", "deletion_time", "scheduled_time"};

bool alibaba_recognise(const struct text *text)
{
    struct table table;
    table_open(&table, text, NAMES(COLUMNS));
    bool recognised = table_has(&table, CPU_MILLI) && table_has(&table, NUM_GPU);
    table_close(&table);
    return recognised;
}

static bool read_request(struct cells *cells, struct job_spec *spec, struct error *error)
{
    int64_t cpu_milli, memory, devices, gpu_milli = 1000;
    if (!cells_quantity(cells, CPU_MILLI, QUANTITY_COUNT, &cpu_milli, error) ||
        !cells_quantity(cells, MEMORY_MIB, QUANTITY_MEBIBYTES, &memory, error) ||
        !cells_quantity(cells, NUM_GPU, QUANTITY_COUNT, &devices, error) ||
        (devices > 0 && !cells_quantity(cells, GPU_MILLI, QUANTITY_COUNT, &gpu_milli, error)))
        return false;
    if (gpu_milli > 1000 || (devices > 1 && gpu_milli < 1000) || devices > AMOUNT_MAX / WHOLE)
        return fail_at(error, spec->origin,
                       "num_gpu and gpu_milli must make whole GPUs (gpu_milli 1000) or a part of "
                       "one (num_gpu 1)");
    job_spec_set_number(spec, FIELD_CPUS, cpu_milli * WHOLE / 1000);
    job_spec_set_number(spec, FIELD_MEMORY, memory);
    job_spec_set_number(spec, FIELD_GPUS, devices * gpu_milli * WHOLE / 1000);
    return true;
}

static bool read_times(struct cells *cells, struct job_spec *spec, struct error *error)
{
    int64_t created, scheduled, deleted;
    if (!cells_quantity(cells, CREATED, QUANTITY_DURATION, &created, error) ||
        !cells_quantity(cells, SCHEDULED, QUANTITY_DURATION, &scheduled, error) ||
        !cells_quantity(cells, DELETED, QUANTITY_DURATION, &deleted, error))
        return false;
    job_spec_set_number(spec, FIELD_SUBMIT, created);
    job_spec_set_number(spec, FIELD_RUNTIME, deleted - scheduled);
    return deleted >= scheduled ||
           fail_at(error, spec->origin, "deletion_time is before scheduled_time; mend the row");
}

static bool read_pod(struct trace *trace, struct cells *cells, struct error *error)
{
    struct table *table = cells->table;
    struct job_spec spec = {.origin = table->rows.origin};
    bool timed = table_has(table, SCHEDULED) && !trace->builder->is_timeless;
    if (timed && cell_is_missing(table_cell(table, SCHEDULED))) {
        trace_skip(trace, spec.origin.line, "for pods that were never scheduled");
        return true;
    }
    if (timed && cell_is_missing(table_cell(table, DELETED))) {
        trace_skip(trace, spec.origin.line, "for pods that had not ended");
        return true;
    }
    if (*table_cell(table, NAME))
        job_spec_set(&spec, FIELD_ID, (union value){.text = table_cell(table, NAME)});
    if (!cell_is_missing(table_cell(table, GPU_SPEC)))
        job_spec_set(&spec, FIELD_GPU_MODEL, (union value){.text = table_cell(table, GPU_SPEC)});
    return read_request(cells, &spec, error) && (!timed || read_times(cells, &spec, error)) &&
           stream_builder_add(trace->builder, &spec, error);
}

static bool check_columns(const struct trace *trace, const struct table *table, struct error *error)
{
    bool timed =
        table_has(table, CREATED) || table_has(table, DELETED) || table_has(table, SCHEDULED);
    for (size_t column = CPU_MILLI; column <= (timed ? SCHEDULED : GPU_MILLI); column++)
        if (!table_has(table, column))
            return fail_at(error, table->header, "a pod list needs the column `%s`",
                           COLUMNS[column]);
    if (!timed && !stream_builder_supplies(trace->builder, FIELD_RUNTIME))
        return fail_at(error, table->header,
                       "this pod list has no times; put `runtime`, and `arrivals` if you like, "
                       "beside `trace` in a scenario");
    return table_check_header(table, error);
}

bool alibaba_read(struct trace *trace, struct error *error)
{
    struct table table;
    table_open(&table, trace->text, NAMES(COLUMNS));
    struct cells cells =
        cells_of(&table, ~UINT64_C(0) << CPU_MILLI, trace->builder->stream->notation);
    enum row_result result = check_columns(trace, &table, error) ? ROW_READ : ROW_BAD;
    while (result == ROW_READ && (result = table_next(&table, error)) == ROW_READ)
        result = read_pod(trace, &cells, error) ? ROW_READ : ROW_BAD;
    trace_skip_totals(trace, &table);
    table_close(&table);
    return result == ROW_END;
}
