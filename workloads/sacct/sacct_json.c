// Reads the output of sacct --json, from Slurm 21.08 on. The jobs are parsed one at a time, because
// a tree of the whole file would take many times its size.
#include <math.h>
#include <string.h>

#include "base/io/json.h"
#include "base/io/json_items.h"
#include "base/util/bytes.h"
#include "base/util/format.h"
#include "base/util/strings.h"
#include "workloads/sacct/sacct_columns.h"
#include "workloads/sacct/sacct_tres.h"

// Slurm writes "no value" and "infinite" as the two largest 32-bit numbers. These bounds are below
// them, so that such a number reads as unknown.
#define MAX_HET_JOB_ID (UINT32_MAX - 2)
#define MAX_DATE (UINT32_MAX / 10 * 9 * SECOND)

enum { BITS_PER_HEX_DIGIT = 4 };

bool sacct_json_recognise(const struct text *text)
{
    const char *bytes = text->bytes;
    if (bytes[strspn(bytes, " \t\n")] != '{' || !strstr(bytes, "\"jobs\""))
        return false;
    if (!strstr(bytes, "\"tres\"") && !strstr(bytes, "\"meta\""))
        return false;

    // A scenario that is written as JSON may have those keys too.
    return !strstr(bytes, "\"workload\":");
}

// The whole number at `path`, times `unit`. It is unknown if missing, or above `max`.
static int64_t number_at(const json_t *tree, const char *path, int64_t unit, int64_t max)
{
    const json_t *value = json_find(tree, path);

    // From Slurm 23.02 on, a number may be an object with the keys set, infinite and number.
    if (json_is_true(json_object_get(value, "set")))
        value = json_object_get(value, "number");
    if (!json_is_number(value))
        return SACCT_UNKNOWN;

    double scaled = json_number_value(value) * (double)unit;
    if (scaled < 0 || scaled > (double)max)
        return SACCT_UNKNOWN;
    return llround(scaled / (double)unit) * unit;
}

static long long count_at(const json_t *tree, const char *path, int64_t max)
{
    return number_at(tree, path, 1, max);
}

// A time that has not come is 0.
static int64_t date_at(const json_t *job, const char *path)
{
    int64_t time = number_at(job, path, SECOND, MAX_DATE);
    return time > 0 ? time : SACCT_UNKNOWN;
}

// An item is an object such as {"type": "gres", "name": "gpu", "count": 2}.
static void add_tres_item(struct tres_sum *sum, const json_t *item)
{
    const char *type = json_text(item, "type");
    if (strcmp(type, "mem") == 0) {
        tres_sum_add(sum, type, number_at(item, "count", MIB, MEMORY_MAX));
        return;
    }

    const char *name = json_text(item, "name");
    int64_t count = count_at(item, "count", COUNT_MAX);
    if (*name)
        tres_sum_add(sum, phrase_of("%.20s/%.70s", type, name).text, count);
    else
        tres_sum_add(sum, type, count);
}

static struct sacct_tres tres_of(struct sacct *sacct, const json_t *list)
{
    struct tres_sum sum = tres_sum_begin(sacct);
    for (size_t index = 0; index < json_array_size(list); index++)
        add_tres_item(&sum, json_array_get(list, index));
    return tres_sum_end(&sum);
}

// Appends the numbers of the bits that are set in a hexadecimal mask, separated by commas.
static void append_set_bits(byte_array *text, const char *hex_digits)
{
    size_t digit_count = strlen(hex_digits);
    const char *separator = "";
    for (size_t bit = 0; bit < BITS_PER_HEX_DIGIT * digit_count; bit++) {
        const char digit[] = {hex_digits[digit_count - 1 - bit / BITS_PER_HEX_DIGIT], '\0'};
        unsigned long bit_in_digit = 1UL << (bit % BITS_PER_HEX_DIGIT);
        if (strtoul(digit, NULL, 16) & bit_in_digit) {
            bytes_put(text, phrase_of("%s%zu", separator, bit).text);
            separator = ",";
        }
    }
}

// An id such as 24_[4-8%2]. `tasks` is a list such as 4-8, or a mask with a bit for each index.
static const char *id_of_waiting_tasks(struct sacct *sacct, const json_t *job, long long array_id,
                                       const char *tasks)
{
    byte_array id = {0};
    bytes_put(&id, phrase_of("%lld_[", array_id).text);
    if (starts_with(tasks, "0x"))
        append_set_bits(&id, tasks + strlen("0x"));
    else
        bytes_put(&id, tasks);

    long long max_running = count_at(job, "array.limits.max.running.tasks", COUNT_MAX);
    if (max_running > 0 && !strchr(tasks, '%'))
        bytes_put(&id, phrase_of("%%%lld", max_running).text);
    bytes_put(&id, "]");

    const char *interned = sacct_intern(sacct, id.items);
    array_free(&id);
    return interned;
}

// The id as sacct's text would have it, or NULL: 24_3 for a task of an array, 7+1 for a component
// of a heterogeneous job, 24_[4-8%2] for an array's waiting tasks, or else a plain 7.
static const char *id_of(struct sacct *sacct, const json_t *job)
{
    long long array_id = count_at(job, "array.job_id", UINT32_MAX);
    long long task_id = count_at(job, "array.task_id", COUNT_MAX);
    if (array_id > 0 && task_id >= 0)
        return sacct_intern(sacct, phrase_of("%lld_%lld", array_id, task_id).text);

    long long het_id = count_at(job, "het.job_id", MAX_HET_JOB_ID);
    long long het_offset = count_at(job, "het.job_offset", COUNT_MAX);
    if (het_id > 0 && het_offset >= 0)
        return sacct_intern(sacct, phrase_of("%lld+%lld", het_id, het_offset).text);

    const char *tasks = json_text(job, "array.task");
    if (array_id > 0 && *tasks)
        return id_of_waiting_tasks(sacct, job, array_id, tasks);

    long long job_id = count_at(job, "job_id", UINT32_MAX);
    if (job_id < 0)
        return NULL;
    return sacct_intern(sacct, phrase_of("%lld", job_id).text);
}

static void read_stored_columns(struct sacct *sacct, const json_t *job, struct sacct_record *record)
{
    for (size_t index = 0; index < SACCT_COLUMN_COUNT; index++) {
        const struct sacct_column_info *column = &SACCT_COLUMNS[index];
        if (sacct_column_stores_date(column))
            *sacct_record_date(record, column) = date_at(job, column->json_key);
        else if (sacct_column_stores_text(column))
            *sacct_record_text(record, column) =
                sacct_intern(sacct, json_text(job, column->json_key));
    }
}

static void read_allocation(struct sacct *sacct, const json_t *job, struct sacct_record *record)
{
    struct sacct_tres requested = tres_of(sacct, json_find(job, "tres.requested"));
    const json_t *allocated = json_find(job, "tres.allocated");

    // A job that was allocated nothing never started, whatever its start and its nodes say.
    if (json_array_size(allocated) == 0) {
        record->tres = requested;
        record->start = SACCT_UNKNOWN;
        record->node_list = NULL;
        return;
    }

    // The allocation names a GPU model even if the job would have taken any.
    record->tres = tres_of(sacct, allocated);
    record->tres.given_gpu_model = record->tres.gpu_model;
    record->tres.gpu_model = requested.gpu_model;
}

// NULL if it is not given.
static const char *state_of(const json_t *job)
{
    // From Slurm 23.11 on, the state is a list.
    const json_t *state = json_find(job, "state.current");
    if (json_is_array(state))
        state = json_array_get(state, 0);
    return json_string_value(state);
}

static enum sacct_progress progress_of(const struct sacct_record *record)
{
    bool has_started = record->start >= 0 || record->elapsed > 0;
    bool is_over = record->end >= 0;
    if (has_started)
        return is_over ? SACCT_ENDED : SACCT_RUNNING;
    return is_over ? SACCT_LEFT_QUEUE : SACCT_PENDING;
}

static bool read_job(void *context, const json_t *job, size_t line, struct error *error)
{
    struct sacct *sacct = context;
    struct sacct_record record = sacct_record_blank(sacct, line);
    record.id = id_of(sacct, job);
    read_stored_columns(sacct, job, &record);
    read_allocation(sacct, job, &record);

    record.elapsed = number_at(job, "time.elapsed", SECOND, DURATION_MAX);
    record.suspended = number_at(job, "time.suspended", SECOND, DURATION_MAX);
    record.limit = number_at(job, "time.limit", MINUTE, DURATION_MAX);

    record.was_never_eligible = json_find(job, "time.eligible") && record.eligible < 0;
    sacct_record_set_ending(&record, state_of(job));
    record.progress = progress_of(&record);
    return sacct_add(sacct, &record, error);
}

static void begin_export(void *context)
{
    struct sacct *sacct = context;
    sacct->export_count++;
}

static bool read_exports(struct sacct *sacct, struct error *error)
{
    const struct text *text = sacct->trace->text;
    struct json_visitor visitor = {.begin_list = begin_export, .visit = read_job, .context = sacct};
    if (!json_visit_items(text, "jobs", visitor, error))
        return false;
    if (sacct->export_count == 0)
        return fail(error, "%s: there is no list `jobs`, as sacct --json writes", text->path);
    return sacct_finish(sacct, error);
}

bool sacct_json_read(struct trace *trace, struct error *error)
{
    struct sacct sacct = {.trace = trace, .has_tres = true};
    bool is_read = read_exports(&sacct, error);
    sacct_free(&sacct);
    return is_read;
}
