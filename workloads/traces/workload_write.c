#include "workloads/traces/workload_write.h"

#include "base/io/csv_write.h"
#include "base/util/format.h"
#include "workloads/requests/job_spec_write.h"

// Users' scripts may count on the places of these columns, which come after id,stream,user. Any
// other field that a workload keeps follows them, in the order of `enum field`.
static const enum field FIXED_COLUMNS[] = {
    FIELD_SUBMIT,          FIELD_RUNTIME,    FIELD_LIMIT,
    FIELD_CANCEL,          FIELD_TASKS,      FIELD_CPUS,
    FIELD_MEMORY,          FIELD_GPUS,       FIELD_NODES,
    FIELD_MAX_PER_NODE,    FIELD_GPU_BUSY,   FIELD_GPU_MEMORY,
    FIELD_GPU_MODEL,       FIELD_RESOURCES,  FIELD_LABELS,
    FIELD_PRIORITY,        FIELD_CHECKPOINT, FIELD_CHECKPOINT_COST,
    FIELD_PARTITION,       FIELD_THROTTLE,   FIELD_SBATCH,
    FIELD_BUNDLES,         FIELD_STRATEGY,   FIELD_RECORDED_WAIT,
    FIELD_CONSTRAINT,      FIELD_SHARDS,     FIELD_MPS,
    FIELD_ALREADY_RUNNING,
};

struct field_columns {
    enum field fields[FIELD_COUNT];
    size_t count;
};

void write_time(int64_t time, FILE *file, char after)
{
    if (time == NEVER)
        csv_put_plain(file, "", after);
    else
        csv_put_plain(file, exact_seconds(time).text, after);
}

void csv_put_job_owner(const struct workload *workload, const struct job_ids *ids, size_t job,
                       FILE *file)
{
    csv_put_text(file, job_id(ids, job), ',');
    csv_put_text(file, intern_at(&workload->streams, workload->jobs.items[job].stream), ',');
    csv_put_text(file, intern_at(&workload->users, workload->jobs.items[job].user), ',');
}

void csv_put_job_size(const struct request *request, FILE *file)
{
    csv_put_plain(file, exact_count(request->tasks).text, ',');
    csv_put_plain(file, exact_amount(request->cpus).text, ',');
    csv_put_plain(file, exact_mebibytes(request->memory).text, ',');
    csv_put_plain(file, exact_amount(request->gpus).text, ',');
}

// The columns after id,stream,user.
static struct field_columns list_columns(void)
{
    struct field_columns columns = {.count = LENGTH(FIXED_COLUMNS)};
    memcpy(columns.fields, FIXED_COLUMNS, sizeof FIXED_COLUMNS);

    field_set listed = field_bit(FIELD_ID) | field_bit(FIELD_USER);
    for (size_t index = 0; index < LENGTH(FIXED_COLUMNS); index++)
        listed |= field_bit(FIXED_COLUMNS[index]);

    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (field_set_has(listed, field) || FIELDS[field].home == FIELD_HOME_NONE)
            continue;
        columns.fields[columns.count] = field;
        columns.count++;
    }
    return columns;
}

static char separator_after(const struct field_columns *columns, size_t index)
{
    return index + 1 < columns->count ? ',' : '\n';
}

static void write_header(const struct field_columns *columns, FILE *file)
{
    fputs("id,stream,user,", file);
    for (size_t index = 0; index < columns->count; index++) {
        enum field field = columns->fields[index];
        const char *title = field == FIELD_MEMORY ? "memory_mib" : FIELDS[field].name;
        csv_put_plain(file, title, separator_after(columns, index));
    }
}

// `buffer` is only to work in.
static void write_cell(const struct job_spec *spec, enum field field, byte_array *buffer,
                       FILE *file, char after)
{
    if (!job_spec_has(spec, field)) {
        csv_put_plain(file, "", after);
        return;
    }

    // Memory goes without its unit, so that a spreadsheet can add it up.
    if (field == FIELD_MEMORY) {
        csv_put_plain(file, exact_mebibytes(spec->values[field].number).text, after);
        return;
    }

    buffer->count = 0;
    job_spec_append_text(buffer, spec, field);
    if (FIELDS[field].kind == FIELD_KIND_NUMBER)
        csv_put_plain(file, buffer->items, after);
    else
        csv_put_text(file, buffer->items, after);
}

void workload_write(const struct workload *workload, const struct job_ids *ids, FILE *file)
{
    struct field_columns columns = list_columns();
    write_header(&columns, file);

    byte_array buffer = {0};
    for (size_t job = 0; job < workload->jobs.count; job++) {
        struct job_spec spec;
        job_spec_of_job(&spec, workload, &workload->jobs.items[job]);

        csv_put_job_owner(workload, ids, job, file);
        for (size_t index = 0; index < columns.count; index++)
            write_cell(&spec, columns.fields[index], &buffer, file,
                       separator_after(&columns, index));
    }
    array_free(&buffer);
}
