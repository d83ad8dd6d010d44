// Reads the Standard Workload Format of the Parallel Workloads Archive. Header lines start with a
// semicolon. Each job is a row of 18 numbers, with -1 for one that is unknown, and becomes one task
// for each of its processors.
//
// A job that was swapped out or checkpointed has a row for each part of its run, and usually also a
// summary row for the whole. The summary is read as any other job. Without one, the parts are added
// up.
#include "base/util/decimal.h"
#include "workloads/traces/swf_header.h"
#include "workloads/traces/swf_row.h"
#include "workloads/traces/trace.h"

// The fields that are used, by their place in a row.
enum swf_column {
    SWF_JOB_NUMBER = 0,
    SWF_SUBMIT_TIME = 1,
    SWF_WAIT_TIME = 2,
    SWF_RUN_TIME = 3,
    SWF_ALLOCATED_PROCESSORS = 4,
    SWF_REQUESTED_PROCESSORS = 7,
    SWF_REQUESTED_TIME = 8,
    SWF_STATUS = 10,
    SWF_USER = 11,
};

_Static_assert((int)SWF_USER < (int)SWF_KEPT_FIELDS, "a row keeps every field that is used");

enum {
    // In bytes, for an estimate of how many jobs a file holds.
    MIN_USUAL_ROW_SIZE = 56,

    // No count or duration of nine digits is out of range. As seconds they are 31 years, which is
    // enough for any log that counts from its start.
    MAX_PLAIN_DIGITS = 9,

    UNKNOWN = -1,
};

// The numbers of a row, each of which may be UNKNOWN.
struct swf_job {
    int64_t id;
    int64_t submit;
    int64_t wait;
    int64_t runtime;
    int64_t processors;
    int64_t limit;
};

// A job that ran in several parts.
struct multipart_job {
    struct swf_row first_part;
    int64_t later_runtime; // the sum over all parts but the first
    bool has_summary;
};

struct multipart_jobs {
    struct intern ids;
    ARRAY(struct multipart_job) jobs; // in the order of `ids`
};

static size_t field_length(const char *field)
{
    return strcspn(field, " \t\n");
}

static bool is_header_row(const struct swf_row *row)
{
    return row->field_count > 0 && row->fields[0][0] == ';';
}

static bool is_job_row(const struct swf_row *row)
{
    return row->field_count > 0 && !is_header_row(row);
}

// The statuses 2, 3 and 4 mark a row as one part of a job.
static bool is_part_row(const struct swf_row *row)
{
    if (row->field_count < SWF_FIELD_COUNT || row->field_count > SWF_MAX_FIELD_COUNT)
        return false;

    const char *status = row->fields[SWF_STATUS];
    bool has_part_status = status[0] >= '2' && status[0] <= '4' && is_blank(status[1]);
    return has_part_status && is_digit(row->fields[SWF_JOB_NUMBER][0]);
}

// Reads a field in any form that a quantity may have. A negative number is UNKNOWN.
static bool read_quantity(const struct swf_row *row, enum swf_column column, enum quantity quantity,
                          int64_t *value, struct error *error)
{
    const char *text = row->fields[column];
    const char *end = text;
    struct decimal number;
    if (decimal_scan(&end, &number) && number.negative && is_blank(*end)) {
        *value = UNKNOWN;
        return true;
    }

    char word[48] = "";
    memcpy(word, text, (size_t)min_i64((int64_t)field_length(text), sizeof word - 1));
    if (quantity_parse(quantity, word, value, error))
        return true;

    error_prefix(error, "field %d: ", (int)column + 1);
    return failed_at(error, row->origin);
}

// Nearly every field is a few digits, or -1.
static inline bool read_field(const struct swf_row *row, enum swf_column column,
                              enum quantity quantity, int64_t *value, struct error *error)
{
    const char *text = row->fields[column];
    const char *end = text;
    uint64_t number = 0;
    for (; is_digit(*end); end++)
        number = 10 * number + (uint64_t)(*end - '0');

    if (is_blank(*end) && end - text <= MAX_PLAIN_DIGITS) {
        int64_t unit = quantity == QUANTITY_DURATION ? SECOND : 1;
        *value = (int64_t)number * unit;
        return true;
    }
    if (text[0] == '-' && text[1] == '1' && is_blank(text[2])) {
        *value = UNKNOWN;
        return true;
    }
    return read_quantity(row, column, quantity, value, error);
}

static bool check_field_count(const struct swf_row *row, struct error *error)
{
    if (row->field_count < SWF_FIELD_COUNT)
        return fail_at(error, row->origin,
                       "this row has %zu fields and SWF has 18; write -1 for each that is unknown",
                       row->field_count);
    if (row->field_count > SWF_MAX_FIELD_COUNT)
        return fail_at(error, row->origin,
                       "this line has the fields of two jobs; put each on its own");
    return true;
}

// The request counts. The allocation stands in for it where the log has none.
static bool read_processors(const struct swf_row *row, int64_t *processors, struct error *error)
{
    if (!read_field(row, SWF_REQUESTED_PROCESSORS, QUANTITY_COUNT, processors, error))
        return false;
    if (*processors > 0)
        return true;
    return read_field(row, SWF_ALLOCATED_PROCESSORS, QUANTITY_COUNT, processors, error);
}

static bool read_numbers(const struct swf_row *row, struct swf_job *job, struct error *error)
{
    if (!read_field(row, SWF_JOB_NUMBER, QUANTITY_COUNT, &job->id, error))
        return false;
    if (!read_field(row, SWF_SUBMIT_TIME, QUANTITY_DURATION, &job->submit, error))
        return false;
    if (!read_field(row, SWF_WAIT_TIME, QUANTITY_DURATION, &job->wait, error))
        return false;
    if (!read_field(row, SWF_RUN_TIME, QUANTITY_DURATION, &job->runtime, error))
        return false;
    if (!read_processors(row, &job->processors, error))
        return false;
    return read_field(row, SWF_REQUESTED_TIME, QUANTITY_DURATION, &job->limit, error);
}

// Returns why the job cannot be simulated, or NULL if it can.
static const char *skip_reason(const struct swf_job *job)
{
    if (job->runtime <= 0)
        return "without a positive run time";
    if (job->processors <= 0)
        return "without a processor count";
    if (job->submit < 0)
        return "without a submit time";
    return NULL;
}

// Copies as much of the field as fits.
static void copy_field(char *buffer, size_t size, const char *field)
{
    size_t length = 0;
    while (length + 1 < size && !is_blank(field[length])) {
        buffer[length] = field[length];
        length++;
    }
    buffer[length] = '\0';
}

static bool add_job(struct trace *trace, const struct swf_row *row, const struct swf_job *job,
                    struct error *error)
{
    struct job_spec spec;
    job_spec_init(&spec, row->origin);
    spec.numeric_id = job->id != UNKNOWN;
    job_spec_set_number(&spec, FIELD_SUBMIT, job->submit);
    job_spec_set_number(&spec, FIELD_RUNTIME, job->runtime);
    job_spec_set_number(&spec, FIELD_TASKS, job->processors);
    if (job->id != UNKNOWN)
        job_spec_set_number(&spec, FIELD_ID, job->id);
    if (job->wait != UNKNOWN)
        job_spec_set_number(&spec, FIELD_RECORDED_WAIT, job->wait);
    if (job->limit > 0)
        job_spec_set_number(&spec, FIELD_LIMIT, job->limit);

    char user[64];
    copy_field(user, sizeof user, row->fields[SWF_USER]);
    if (user[0] != '-')
        job_spec_set_text(&spec, FIELD_USER, user);

    return stream_builder_add(trace->builder, &spec, error);
}

// Adds one more part's run time, which may be UNKNOWN, to a sum.
static int64_t add_runtime(int64_t sum, int64_t runtime)
{
    return min_i64(sum + max_i64(runtime, 0), DURATION_MAX);
}

// Reads a row as a job. `later_runtime` is the run time of its further parts, if it has any.
static bool read_job(struct trace *trace, const struct swf_row *row, int64_t later_runtime,
                     struct error *error)
{
    if (!check_field_count(row, error))
        return false;

    struct swf_job job;
    if (!read_numbers(row, &job, error))
        return false;
    job.runtime = add_runtime(later_runtime, job.runtime);

    const char *reason = skip_reason(&job);
    if (reason) {
        trace_skip(trace, row->origin.line, reason);
        return true;
    }
    return add_job(trace, row, &job, error);
}

static bool add_part(struct multipart_jobs *multipart, const struct swf_row *row,
                     struct error *error)
{
    const char *id = row->fields[SWF_JOB_NUMBER];
    uint32_t index = intern_add(&multipart->ids, id, field_length(id));
    if (index == multipart->jobs.count) {
        array_push(&multipart->jobs, (struct multipart_job){.first_part = *row});
        return true;
    }

    int64_t runtime;
    if (!read_field(row, SWF_RUN_TIME, QUANTITY_DURATION, &runtime, error))
        return false;

    struct multipart_job *job = &multipart->jobs.items[index];
    job->later_runtime = add_runtime(job->later_runtime, runtime);
    return true;
}

// Reads every row that is a whole job, and collects those that are parts.
static bool read_rows(struct trace *trace, struct multipart_jobs *multipart, struct error *error)
{
    struct swf_row row = {.origin = {.source = trace->text->path}};
    const char *line = trace->text->bytes;
    while (*line) {
        line = swf_row_split(line, &row);
        row.origin.line++;
        if (!is_job_row(&row))
            continue;

        if (is_part_row(&row)) {
            if (!add_part(multipart, &row, error))
                return false;
        } else if (!read_job(trace, &row, 0, error)) {
            return false;
        }
    }
    return true;
}

// A summary row may come before or after the parts, so this takes a second pass over the text.
static void find_summaries(const struct text *text, struct multipart_jobs *multipart)
{
    const char *line = text->bytes;
    while (*line) {
        struct swf_row row;
        line = swf_row_split(line, &row);
        if (!is_job_row(&row) || is_part_row(&row))
            continue;

        const char *id = row.fields[SWF_JOB_NUMBER];
        uint32_t index = intern_find(&multipart->ids, id, field_length(id));
        if (index != NO_INDEX)
            multipart->jobs.items[index].has_summary = true;
    }
}

// Reads the jobs that have parts but no summary row.
static bool read_multipart_jobs(struct trace *trace, struct multipart_jobs *multipart,
                                struct error *error)
{
    if (multipart->jobs.count == 0)
        return true;

    find_summaries(trace->text, multipart);
    for (size_t index = 0; index < multipart->jobs.count; index++) {
        const struct multipart_job *job = &multipart->jobs.items[index];
        if (job->has_summary)
            continue;
        if (!read_job(trace, &job->first_part, job->later_runtime, error))
            return false;
    }
    return true;
}

bool swf_read(struct trace *trace, struct error *error)
{
    stream_builder_expect(trace->builder, trace->text->size / MIN_USUAL_ROW_SIZE);
    trace->builder->notes.header_date = swf_header_date(trace->text);

    struct multipart_jobs multipart = {0};
    bool is_read = read_rows(trace, &multipart, error);
    if (is_read)
        is_read = read_multipart_jobs(trace, &multipart, error);

    intern_free(&multipart.ids);
    array_free(&multipart.jobs);
    return is_read;
}

// Returns the amount in a header line such as "; MaxProcs: 100", which prose may follow. Returns 0
// if the line has another key or no positive number.
static int64_t header_amount(const char *line, const char *key)
{
    const char *value = swf_header_value(line, key);
    struct decimal number;
    if (!value || !decimal_scan(&value, &number) || number.negative)
        return 0;
    return min_i64(decimal_scale(number, WHOLE, ROUND_DOWN), AMOUNT_MAX);
}

// Returns the CPUs of the machine that the header describes, or 0. Leaves the first job in `row`,
// if there is one.
static int64_t read_header(const struct text *text, struct swf_row *row)
{
    int64_t processors = 0;
    int64_t nodes = 0;
    *row = (struct swf_row){0};

    const char *line = text->bytes;
    while (*line && !is_job_row(row)) {
        line = swf_row_split(line, row);
        if (is_header_row(row)) {
            processors = max_i64(processors, header_amount(row->fields[0], "MaxProcs"));
            nodes = max_i64(nodes, header_amount(row->fields[0], "MaxNodes"));
        }
    }

    if (processors > 0)
        return processors;
    return nodes;
}

int64_t swf_machine_cpus(const struct text *text)
{
    struct swf_row first_job;
    return read_header(text, &first_job);
}

bool swf_recognise(const struct text *text)
{
    struct swf_row first_job;
    if (read_header(text, &first_job) > 0)
        return true;

    if (!is_job_row(&first_job) || !is_digit(first_job.fields[SWF_JOB_NUMBER][0]))
        return false;
    if (strcasestr(text->path, ".swf"))
        return true;
    return first_job.field_count >= SWF_FIELD_COUNT &&
           is_digit(first_job.fields[SWF_SUBMIT_TIME][0]);
}
