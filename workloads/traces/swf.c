// The Standard Workload Format of the Parallel Workloads Archive: ';' header lines, then 18 numbers
// for each job, -1 where unknown. A job becomes one task for each processor.
#include "base/io/words.h"
#include "base/util/decimal.h"
#include "workloads/traces/trace.h"

enum {
    JOB,
    SUBMIT,
    WAIT,
    RUN,
    ALLOCATED,
    REQUESTED = 7,
    LIMIT,
    STATUS = 10,
    USER,
    SWF_FIELDS = 18
};

// Some logs add a few fields of their own. So many more can only be a row whose line end was lost.
enum { TWO_ROWS = 2 * SWF_FIELDS - 1 };
enum { SHORTEST_USUAL_ROW = 56 };

struct row {
    const char *fields[USER + 1];
    size_t count;
    struct origin origin;
};

// Finds the fields of the line at `text`, and returns the next line.
static const char *split(const char *text, struct row *row)
{
    const char *end = strchr(text, '\n');
    row->count = words_split(text, end, row->fields, LENGTH(row->fields));
    return end + 1;
}

static int field_length(const char *field)
{
    return (int)strcspn(field, " \t\n");
}

// The field times `unit`; -1 if it is negative.
static bool read_field(const struct row *row, size_t field, enum quantity quantity, int64_t *value,
                       struct error *error)
{
    const char *text = row->fields[field];
    char word[48] = "";
    struct decimal number;
    if (decimal_scan(&text, &number) && number.negative && is_blank(*text)) {
        *value = -1;
        return true;
    }
    text = row->fields[field];
    memcpy(word, text, (size_t)min_i64(field_length(text), sizeof word - 1));
    if (quantity_parse(quantity, word, value, error))
        return true;
    error_prefix(error, "field %zu: ", field + 1);
    return failed_at(error, row->origin);
}

// Nearly every field is -1 or a few digits, and needs none of the above.
static inline bool read_number(const struct row *row, size_t field, enum quantity quantity,
                               int64_t *value, struct error *error)
{
    const char *start = row->fields[field];
    const char *text = start + (*start == '-');
    uint64_t number;
    unsigned digits = digits_read(text, &number);
    // Nine digits of seconds are 31 years: enough for any log that counts from its start.
    if (digits == 8 && is_digit(text[digits]))
        number = number * 10 + (uint64_t)(text[digits++] - '0');
    if (digits == 0 || !is_blank(text[digits]))
        return read_field(row, field, quantity, value, error);
    *value = *start == '-' ? -1 : (int64_t)number * (quantity == QUANTITY_DURATION ? SECOND : 1);
    return true;
}

static void copy_word(char *word, size_t size, const char *field)
{
    size_t length = 0;
    for (; !is_blank(field[length]) && length + 1 < size; length++)
        word[length] = field[length];
    word[length] = '\0';
}

// `more_runtime` is that of the later parts of a job that ran in several.
static bool read_job(struct trace *trace, const struct row *row, int64_t more_runtime,
                     struct error *error)
{
    if (row->count < SWF_FIELDS)
        return fail_at(error, row->origin,
                       "this row has %zu fields and SWF has 18; write -1 for each that is unknown",
                       row->count);
    if (row->count >= TWO_ROWS)
        return fail_at(error, row->origin,
                       "this line has the fields of two jobs; put each on its own");
    int64_t id, submit, wait, runtime, size, limit;
    if (!read_number(row, JOB, QUANTITY_COUNT, &id, error) ||
        !read_number(row, SUBMIT, QUANTITY_DURATION, &submit, error) ||
        !read_number(row, WAIT, QUANTITY_DURATION, &wait, error) ||
        !read_number(row, RUN, QUANTITY_DURATION, &runtime, error) ||
        !read_number(row, REQUESTED, QUANTITY_COUNT, &size, error) ||
        (size <= 0 && !read_number(row, ALLOCATED, QUANTITY_COUNT, &size, error)) ||
        !read_number(row, LIMIT, QUANTITY_DURATION, &limit, error))
        return false;
    runtime = min_i64(max_i64(runtime, 0) + more_runtime, DURATION_MAX);
    const char *flaw = runtime <= 0 ? "without a positive run time"
                       : size <= 0  ? "without a processor count"
                       : submit < 0 ? "without a submit time"
                                    : NULL;
    if (flaw) {
        trace_skip(trace, row->origin.line, flaw);
        return true;
    }
    struct job_spec spec;
    spec.given = 0;
    spec.numeric_id = id >= 0;
    spec.is_foreign = false;
    spec.never_started = false;
    spec.stream = NULL;
    spec.origin = row->origin;
    job_spec_set_number(&spec, FIELD_SUBMIT, submit);
    job_spec_set_number(&spec, FIELD_RUNTIME, runtime);
    job_spec_set_number(&spec, FIELD_TASKS, size);
    if (id >= 0)
        job_spec_set_number(&spec, FIELD_ID, id);
    if (wait >= 0)
        job_spec_set_number(&spec, FIELD_RECORDED_WAIT, wait);
    if (limit > 0)
        job_spec_set_number(&spec, FIELD_LIMIT, limit);
    char user[64];
    copy_word(user, sizeof user, row->fields[USER]);
    if (user[0] != '-')
        job_spec_set(&spec, FIELD_USER, (union value){.text = user});
    return stream_builder_add(trace->builder, &spec, error);
}

// The positive number after `key` in a header line, or 0. Prose may follow it.
static int64_t header_number(const char *line, const char *key)
{
    line += strspn(line, "; \t");
    if (strncasecmp(line, key, strlen(key)) != 0)
        return 0;
    line += strlen(key);
    line += strspn(line, ": \t");
    struct decimal number;
    if (!decimal_scan(&line, &number) || number.negative)
        return 0;
    return min_i64(decimal_scale(number, WHOLE, ROUND_DOWN), AMOUNT_MAX);
}

// Returns the processors that the header gives, and leaves `row` at the first job, or empty.
static int64_t read_header(const struct text *text, struct row *row)
{
    int64_t processors = 0;
    int64_t nodes = 0;
    row->count = 0;
    for (const char *line = text->bytes; *line && row->count == 0;) {
        line = split(line, row);
        if (row->count > 0 && row->fields[0][0] == ';') {
            processors = max_i64(processors, header_number(row->fields[0], "MaxProcs"));
            nodes = max_i64(nodes, header_number(row->fields[0], "MaxNodes"));
            row->count = 0;
        }
    }
    return processors ? processors : nodes;
}

int64_t swf_machine_cpus(const struct text *text)
{
    struct row row;
    return read_header(text, &row);
}

// A job that was swapped out or checkpointed has a row with the status 2, 3 or 4 for each part.
static bool is_part(const struct row *row)
{
    if (row->count < SWF_FIELDS || row->count >= TWO_ROWS)
        return false;
    const char *status = row->fields[STATUS];
    return *status >= '2' && *status <= '4' && is_blank(status[1]) && is_digit(*row->fields[JOB]);
}

static bool is_job(const struct row *row)
{
    return row->count > 0 && row->fields[0][0] != ';';
}

struct parted_job {
    struct row first;
    int64_t later_runtime;
    bool has_summary;
};

struct parted_jobs {
    struct intern ids;
    ARRAY(struct parted_job) jobs; // by id
};

static bool add_part(struct parted_jobs *parted, const struct row *row, struct error *error)
{
    const char *id = row->fields[JOB];
    uint32_t number = intern_add(&parted->ids, id, (size_t)field_length(id));
    if (number == parted->jobs.count) {
        array_push(&parted->jobs, (struct parted_job){.first = *row});
        return true;
    }
    int64_t runtime;
    if (!read_number(row, RUN, QUANTITY_DURATION, &runtime, error))
        return false;
    int64_t *sum = &parted->jobs.items[number].later_runtime;
    *sum = min_i64(*sum + max_i64(runtime, 0), DURATION_MAX);
    return true;
}

// Most such jobs also have a row that sums their parts up, and that was read already.
static bool read_parted_jobs(struct trace *trace, struct parted_jobs *parted, struct error *error)
{
    struct row row;
    for (const char *line = trace->text->bytes; *line;) {
        line = split(line, &row);
        if (!is_job(&row) || is_part(&row))
            continue;
        uint32_t number =
            intern_find(&parted->ids, row.fields[JOB], (size_t)field_length(row.fields[JOB]));
        if (number != NO_INDEX)
            parted->jobs.items[number].has_summary = true;
    }
    for (size_t index = 0; index < parted->jobs.count; index++) {
        const struct parted_job *job = &parted->jobs.items[index];
        if (!job->has_summary && !read_job(trace, &job->first, job->later_runtime, error))
            return false;
    }
    return true;
}

bool swf_read(struct trace *trace, struct error *error)
{
    struct row row = {.origin = {trace->text->path, 0}};
    struct parted_jobs parted = {0};
    bool read = true;
    stream_builder_expect(trace->builder, trace->text->size / SHORTEST_USUAL_ROW);
    for (const char *line = trace->text->bytes; read && *line;) {
        line = split(line, &row);
        row.origin.line++;
        if (is_job(&row))
            read = is_part(&row) ? add_part(&parted, &row, error) : read_job(trace, &row, 0, error);
    }
    if (read && parted.jobs.count > 0)
        read = read_parted_jobs(trace, &parted, error);
    intern_free(&parted.ids);
    array_free(&parted.jobs);
    return read;
}

bool swf_recognise(const struct text *text)
{
    struct row row;
    if (read_header(text, &row))
        return true;
    return row.count > 0 && is_digit(row.fields[0][0]) &&
           (strcasestr(text->path, ".swf") ||
            (row.count >= SWF_FIELDS && is_digit(row.fields[SUBMIT][0])));
}
