// Reads the pod lists of Alibaba's 2023 GPU cluster trace. A pod is a job of one task. Some of the
// published lists have no times, and then the stream has to supply them.
#include "workloads/traces/trace.h"

// The trace counts CPUs, and the fraction of a GPU, in thousandths.
enum { MILLI_PER_WHOLE = 1000 };

enum pod_column {
    POD_NAME,
    POD_GPU_SPEC,
    POD_CPU_MILLI,
    POD_MEMORY_MIB,
    POD_NUM_GPU,
    POD_GPU_MILLI,
    POD_CREATED,
    POD_DELETED,
    POD_SCHEDULED,
    POD_COLUMN_COUNT,
};

// A list needs all the columns of the size, and either all the times or none.
enum pod_column_role { ROLE_TEXT, ROLE_SIZE, ROLE_TIME };

struct pod_column_info {
    const char *title;
    enum pod_column_role role;
};

static const struct pod_column_info COLUMNS[POD_COLUMN_COUNT] = {
    [POD_NAME] = {"name", .role = ROLE_TEXT},
    [POD_GPU_SPEC] = {"gpu_spec", .role = ROLE_TEXT},
    [POD_CPU_MILLI] = {"cpu_milli", .role = ROLE_SIZE},
    [POD_MEMORY_MIB] = {"memory_mib", .role = ROLE_SIZE},
    [POD_NUM_GPU] = {"num_gpu", .role = ROLE_SIZE},
    [POD_GPU_MILLI] = {"gpu_milli", .role = ROLE_SIZE},
    [POD_CREATED] = {"creation_time", .role = ROLE_TIME},
    [POD_DELETED] = {"deletion_time", .role = ROLE_TIME},
    [POD_SCHEDULED] = {"scheduled_time", .role = ROLE_TIME},
};

bool alibaba_recognise(const struct text *text)
{
    struct table table;
    table_open(&table, text, NAMES(COLUMNS));
    bool is_recognised = table_has(&table, POD_CPU_MILLI) && table_has(&table, POD_NUM_GPU);
    table_close(&table);
    return is_recognised;
}

static bool read_gpus(struct cells *cells, struct job_spec *spec, struct error *error)
{
    int64_t devices;
    if (!cells_quantity(cells, POD_NUM_GPU, QUANTITY_COUNT, &devices, error))
        return false;
    if (devices == 0) {
        job_spec_set_number(spec, FIELD_GPUS, 0);
        return true;
    }

    int64_t milli_per_device;
    if (!cells_quantity(cells, POD_GPU_MILLI, QUANTITY_COUNT, &milli_per_device, error))
        return false;

    bool is_whole_gpus = milli_per_device == MILLI_PER_WHOLE && devices <= AMOUNT_MAX / WHOLE;
    bool is_gpu_fraction = milli_per_device < MILLI_PER_WHOLE && devices == 1;
    if (!is_whole_gpus && !is_gpu_fraction)
        return fail_at(error, spec->origin,
                       "num_gpu and gpu_milli must make whole GPUs (gpu_milli 1000) or a part of "
                       "one (num_gpu 1)");

    job_spec_set_number(spec, FIELD_GPUS, devices * milli_per_device * WHOLE / MILLI_PER_WHOLE);
    return true;
}

static bool read_size(struct cells *cells, struct job_spec *spec, struct error *error)
{
    int64_t cpu_milli;
    if (!cells_quantity(cells, POD_CPU_MILLI, QUANTITY_COUNT, &cpu_milli, error))
        return false;
    job_spec_set_number(spec, FIELD_CPUS, cpu_milli * WHOLE / MILLI_PER_WHOLE);

    int64_t memory;
    if (!cells_quantity(cells, POD_MEMORY_MIB, QUANTITY_MEBIBYTES, &memory, error))
        return false;
    job_spec_set_number(spec, FIELD_MEMORY, memory);

    return read_gpus(cells, spec, error);
}

// The times are seconds since the trace began.
static bool read_times(struct cells *cells, struct job_spec *spec, struct error *error)
{
    int64_t created;
    int64_t scheduled;
    int64_t deleted;
    if (!cells_quantity(cells, POD_CREATED, QUANTITY_DURATION, &created, error))
        return false;
    if (!cells_quantity(cells, POD_SCHEDULED, QUANTITY_DURATION, &scheduled, error))
        return false;
    if (!cells_quantity(cells, POD_DELETED, QUANTITY_DURATION, &deleted, error))
        return false;
    if (deleted < scheduled)
        return fail_at(error, spec->origin, "deletion_time is before scheduled_time; mend the row");

    job_spec_set_number(spec, FIELD_SUBMIT, created);
    job_spec_set_number(spec, FIELD_RUNTIME, deleted - scheduled);
    return true;
}

// Why the current row gives no run time, or NULL if it does give one.
static const char *reason_to_skip(struct table *table)
{
    if (cell_is_missing(table_cell(table, POD_SCHEDULED)))
        return "for pods that were never scheduled";
    if (cell_is_missing(table_cell(table, POD_DELETED)))
        return "for pods that had not ended";
    return NULL;
}

static bool read_pod(struct trace *trace, struct cells *cells, struct error *error)
{
    struct table *table = cells->table;
    struct job_spec spec = {.origin = table->rows.origin};

    // Packing needs no times, and so it keeps the pods that never ran.
    bool uses_times = table_has(table, POD_SCHEDULED) && !trace->builder->is_timeless;
    if (uses_times) {
        const char *reason = reason_to_skip(table);
        if (reason) {
            trace_skip(trace, spec.origin.line, reason);
            return true;
        }
    }

    const char *name = table_cell(table, POD_NAME);
    if (*name)
        job_spec_set_text(&spec, FIELD_ID, name);
    const char *gpu_models = table_cell(table, POD_GPU_SPEC);
    if (!cell_is_missing(gpu_models))
        job_spec_set_text(&spec, FIELD_GPU_MODEL, gpu_models);

    if (!read_size(cells, &spec, error))
        return false;
    if (uses_times && !read_times(cells, &spec, error))
        return false;
    return stream_builder_add(trace->builder, &spec, error);
}

static bool check_columns(const struct trace *trace, const struct table *table, struct error *error)
{
    bool has_times = table_has(table, POD_CREATED) || table_has(table, POD_DELETED) ||
                     table_has(table, POD_SCHEDULED);
    for (size_t column = 0; column < POD_COLUMN_COUNT; column++) {
        enum pod_column_role role = COLUMNS[column].role;
        bool is_needed = role == ROLE_SIZE || (role == ROLE_TIME && has_times);
        if (is_needed && !table_has(table, column))
            return fail_at(error, table->header, "a pod list needs the column `%s`",
                           COLUMNS[column].title);
    }

    if (!has_times && !stream_builder_supplies(trace->builder, FIELD_RUNTIME))
        return fail_at(error, table->header,
                       "this pod list has no times; put `runtime`, and `arrivals` if you like, "
                       "beside `trace` in a scenario");
    return table_check_header(table, error);
}

// The columns of numbers, as cells_init takes them.
static uint64_t numeric_column_mask(void)
{
    _Static_assert(POD_COLUMN_COUNT <= 64, "the mask needs a bit for each column");

    uint64_t mask = 0;
    for (size_t column = 0; column < POD_COLUMN_COUNT; column++)
        if (COLUMNS[column].role != ROLE_TEXT)
            mask |= UINT64_C(1) << column;
    return mask;
}

static bool read_pods(struct trace *trace, struct table *table, struct error *error)
{
    if (!check_columns(trace, table, error))
        return false;

    struct cells cells = cells_init(table, numeric_column_mask(), trace->builder->stream->notation);
    for (;;) {
        enum row_result result = table_next(table, error);
        if (result != ROW_READ)
            return result == ROW_END;
        if (!read_pod(trace, &cells, error))
            return false;
    }
}

bool alibaba_read(struct trace *trace, struct error *error)
{
    struct table table;
    table_open(&table, trace->text, NAMES(COLUMNS));
    bool is_read = read_pods(trace, &table, error);
    trace_skip_totals(trace, &table);
    table_close(&table);
    return is_read;
}
