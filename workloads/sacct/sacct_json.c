// The output of sacct --json, from Slurm 21.08 on.
#include <math.h>
#include <string.h>

#include "base/io/json.h"
#include "base/io/json_items.h"
#include "base/util/format.h"
#include "workloads/sacct/sacct_tres.h"

bool sacct_json_recognise(const struct text *text)
{
    return text->bytes[strspn(text->bytes, " \t\n")] == '{' && strstr(text->bytes, "\"jobs\"") &&
           (strstr(text->bytes, "\"tres\"") || strstr(text->bytes, "\"meta\"")) &&
           !strstr(text->bytes, "\"workload\":");
}

// From 23.02 on a number may be {set, infinite, number}. -1 where there is none.
static int64_t number_at(const json_t *tree, const char *name, int64_t unit, int64_t max)
{
    const json_t *value = json_find(tree, name);
    if (json_is_object(value))
        value =
            json_is_true(json_object_get(value, "set")) ? json_object_get(value, "number") : NULL;
    double number = json_is_number(value) ? json_number_value(value) * (double)unit : -1;
    return number >= 0 && number <= (double)max ? llround(number / (double)unit) * unit : -1;
}

static int64_t date_at(const json_t *job, const char *name)
{
    int64_t time = number_at(job, name, SECOND, UINT32_MAX / 10 * 9 * SECOND);
    return time > 0 ? time : -1;
}

static struct tres tres_at(struct sacct *sacct, const json_t *job, const char *key)
{
    struct tres_sum sum = tres_sum_begin(sacct);
    size_t index;
    const json_t *tres;
    json_array_foreach (json_find(job, key), index, tres) {
        const char *type = json_text(tres, "type");
        const char *name = json_text(tres, "name");
        if (strcmp(type, "mem") == 0)
            tres_sum_add(&sum, type, number_at(tres, "count", MIB, MEMORY_MAX));
        else
            tres_sum_add(&sum, *name ? phrase_of("%.20s/%.70s", type, name).text : type,
                         number_at(tres, "count", 1, COUNT_MAX));
    }
    return tres_sum_end(&sum);
}

// An array's waiting tasks are a list such as 1-8, or a mask with a bit for each index.
static void put_tasks(byte_array *id, const char *tasks)
{
    if (strncmp(tasks, "0x", 2) != 0) {
        bytes_put(id, tasks);
        return;
    }
    size_t digits = strlen(tasks) - 2;
    const char *separator = "";
    for (size_t bit = 0; bit < 4 * digits; bit++) {
        char digit[] = {tasks[2 + digits - 1 - bit / 4], '\0'};
        if (strtoul(digit, NULL, 16) >> bit % 4 & 1) {
            bytes_put(id, phrase_of("%s%zu", separator, bit).text);
            separator = ",";
        }
    }
}

// As sacct's text has it: 7, 7+1, 24_3 or 24_[4-8%2].
static const char *id_of(struct sacct *sacct, const json_t *job)
{
    long long array = number_at(job, "array.job_id", 1, UINT32_MAX);
    long long task = number_at(job, "array.task_id", 1, COUNT_MAX);
    long long group = number_at(job, "het.job_id", 1, UINT32_MAX - 2);
    long long part = number_at(job, "het.job_offset", 1, COUNT_MAX);
    const char *tasks = json_text(job, "array.task");
    if (array > 0 && task >= 0)
        return sacct_keep(sacct, phrase_of("%lld_%lld", array, task).text);
    if (group > 0 && part >= 0)
        return sacct_keep(sacct, phrase_of("%lld+%lld", group, part).text);
    if (array <= 0 || !*tasks) {
        long long number = number_at(job, "job_id", 1, UINT32_MAX);
        return number < 0 ? NULL : sacct_keep(sacct, phrase_of("%lld", number).text);
    }

    byte_array id = {0};
    long long at_once = number_at(job, "array.limits.max.running.tasks", 1, COUNT_MAX);
    bytes_put(&id, phrase_of("%lld_[", array).text);
    put_tasks(&id, tasks);
    if (at_once > 0 && !strchr(tasks, '%'))
        bytes_put(&id, phrase_of("%%%lld", at_once).text);
    bytes_put(&id, "]");
    const char *kept = sacct_keep(sacct, id.items);
    array_free(&id);
    return kept;
}

// From 23.11 on, the state is a list.
static bool has_timed_out(const json_t *job)
{
    const json_t *state = json_find(job, "state.current");
    const char *name = json_string_value(json_is_array(state) ? json_array_get(state, 0) : state);
    return !name || strcmp(name, "TIMEOUT") == 0;
}

static bool read_job(void *context, const json_t *job, size_t line, struct error *error)
{
    struct sacct *sacct = context;
    struct sacct_record record = sacct_blank(sacct, line);
    record.id = id_of(sacct, job);
    record.cluster = sacct_keep(sacct, json_text(job, "cluster"));
    record.user = sacct_keep(sacct, json_text(job, "user"));
    record.name = sacct_keep(sacct, json_text(job, "name"));
    record.partition = sacct_keep(sacct, json_text(job, "partition"));
    record.constraint = sacct_keep(sacct, json_text(job, "constraints"));

    bool has_started = json_array_size(json_find(job, "tres.allocated")) > 0;
    struct tres requested = tres_at(sacct, job, "tres.requested");
    record.tres = has_started ? tres_at(sacct, job, "tres.allocated") : requested;
    // It was given some type of GPU whether it asked for one or not.
    record.tres.gpu_model = requested.gpu_model;
    if (has_started)
        record.node_list = sacct_keep(sacct, json_text(job, "nodes"));

    record.submit = date_at(job, "time.submission");
    record.eligible = date_at(job, "time.eligible");
    record.was_never_eligible = json_find(job, "time.eligible") && record.eligible < 0;
    record.start = has_started ? date_at(job, "time.start") : -1;
    record.end = date_at(job, "time.end");
    record.elapsed = number_at(job, "time.elapsed", SECOND, DURATION_MAX);
    record.suspended = number_at(job, "time.suspended", SECOND, DURATION_MAX);
    record.limit = number_at(job, "time.limit", MINUTE, DURATION_MAX);
    record.timed_out = has_timed_out(job);
    if (record.start >= 0 || record.elapsed > 0)
        record.progress = record.end >= 0 ? SACCT_ENDED : SACCT_RUNNING;
    else
        record.progress = record.end >= 0 ? SACCT_LEFT_QUEUE : SACCT_PENDING;
    return sacct_add(sacct, &record, error);
}

static void begin_dump(void *context)
{
    struct sacct *sacct = context;
    sacct->dump++;
}

bool sacct_json_read(struct trace *trace, struct error *error)
{
    struct sacct sacct = {.trace = trace, .has_tres = true};
    struct json_visitor visitor = {.begin_list = begin_dump, .visit = read_job, .context = &sacct};
    bool read = json_visit_items(trace->text, "jobs", visitor, error);
    if (read && sacct.dump == 0)
        read =
            fail(error, "%s: there is no list `jobs`, as sacct --json writes", trace->text->path);
    read = read && sacct_finish(&sacct, error);
    sacct_free(&sacct);
    return read;
}
