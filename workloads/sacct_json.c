// The output of sacct --json, from Slurm 21.08 on.
#include <math.h>
#include <string.h>

#include "base/format.h"
#include "files/json.h"
#include "workloads/sacct.h"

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

static void read_tres(const json_t *job, struct sacct_record *record)
{
    int64_t typed = -1;
    size_t index;
    const json_t *tres;
    json_array_foreach (json_find(job, "tres.allocated"), index, tres) {
        const char *type = json_text(tres, "type");
        const char *name = json_text(tres, "name");
        int64_t count = number_at(tres, "count", 1, COUNT_MAX);
        record->cpus = strcmp(type, "cpu") == 0 ? count : record->cpus;
        record->nodes = strcmp(type, "node") == 0 ? count : record->nodes;
        record->memory =
            strcmp(type, "mem") == 0 ? number_at(tres, "count", MIB, MEMORY_MAX) : record->memory;
        record->gpus = strcmp(name, "gpu") == 0 ? count : record->gpus;
        typed = strncmp(name, "gpu:", strlen("gpu:")) == 0 ? most(typed, 0) + count : typed;
        record->has_shards |= strcmp(name, "shard") == 0 || strcmp(name, "mps") == 0;
    }
    record->gpus = record->gpus < 0 ? typed : record->gpus;
    json_array_foreach (json_find(job, "tres.requested"), index, tres)
        if (strncmp(json_text(tres, "name"), "gpu:", strlen("gpu:")) == 0)
            record->gpu_model = json_text(tres, "name") + strlen("gpu:");
}

static bool read_job(struct sacct *sacct, const json_t *job, struct error *error)
{
    struct sacct_record record = sacct_blank(0);
    long long array = number_at(job, "array.job_id", 1, UINT32_MAX);
    long long task = number_at(job, "array.task_id", 1, COUNT_MAX);
    struct phrase id = array > 0 && task >= 0
                           ? phrase_of("%lld_%lld", array, task)
                           : phrase_of("%lld", (long long)number_at(job, "job_id", 1, UINT32_MAX));
    record.id = id.text;
    record.user = json_text(job, "user");
    record.partition = json_text(job, "partition");
    record.submit = date_at(job, "time.submission");
    record.eligible = date_at(job, "time.eligible");
    record.start =
        json_array_size(json_find(job, "tres.allocated")) > 0 ? date_at(job, "time.start") : -1;
    record.end = date_at(job, "time.end");
    record.elapsed = number_at(job, "time.elapsed", SECOND, DURATION_MAX);
    record.limit = number_at(job, "time.limit", MINUTE, DURATION_MAX);
    record.is_running = record.end < 0;
    read_tres(job, &record);
    return sacct_add(sacct, &record, error);
}

bool sacct_json_read(struct trace *trace, struct error *error)
{
    struct sacct sacct = {.trace = trace};
    json_t *root = trace_json(trace, error);
    const json_t *jobs = json_object_get(root, "jobs");
    bool read = root && (json_is_array(jobs) ||
                         fail(error, "%s: there is no list `jobs`, as sacct --json writes",
                              trace->text->path));
    for (size_t index = 0; read && index < json_array_size(jobs); index++)
        read = read_job(&sacct, json_array_get(jobs, index), error);
    sacct_finish(&sacct);
    json_decref(root);
    return read;
}
