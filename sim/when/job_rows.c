#include "sim/when/job_rows.h"

#include <string.h>

#include "base/io/json.h"
#include "base/util/strings.h"
#include "sim/results/job_groups.h"
#include "sim/when/summary_values.h"
#include "sim/when/waits.h"

static const struct request *request_of(const struct workload *workload, const struct job *job)
{
    return workload_request(workload, job->request);
}

// Where a job may run in several partitions, this is the first, until its start is known.
static void add_request(json_t *row, const struct workload *workload, const struct job *job)
{
    const struct request *request = request_of(workload, job);
    const struct request_ext *ext = request_ext(request);
    json_put(row, "user", json_of_text(intern_at(&workload->users, job->user)));
    json_put(row, "account", when_text_of(ext->queue.names[QUEUE_NAME_ACCOUNT]));
    json_put(row, "partition", when_text_of(ext->partition.name));
    json_put_number(row, "gpus", request_total(request).gpus / WHOLE);

    int64_t limit = job->limit;
    if (limit != NEVER)
        limit += request_source(request)->prior_runtime;
    json_put(row, "limit", when_limit_of(limit));
}

static void add_wait(json_t *row, const struct replication *run, const struct engine *engine,
                     size_t index)
{
    struct job_wait wait;
    job_wait_now(&wait, run, engine, index);
    if (run->workload.jobs.items[index].already_running)
        wait = (struct job_wait){0};
    else if (!wait.reason)
        wait.reason = "queue"; // it starts with the very next pass

    json_put(row, "reason", when_text_of(wait.reason));
    json_put(row, "obstacle", when_text_of(wait.obstacle.text));
}

json_t *job_rows_create(const struct replication *run, const struct engine *engine,
                        const struct job_ids *ids, size_t count)
{
    json_t *rows = json_array();
    for (size_t index = 0; index < count; index++) {
        const struct job *job = &run->workload.jobs.items[index];
        json_t *row = json_object();
        json_put(row, "id", json_of_text(job_id(ids, index)));
        json_put(row, "state", json_string(job->already_running ? "running" : "pending"));
        add_request(row, &run->workload, job);
        add_wait(row, run, engine, index);
        json_array_append_new(rows, row);
    }
    return rows;
}

void job_rows_add_starts(json_t *rows, const struct replication *run, const struct engine *engine)
{
    const struct workload *workload = &run->workload;
    bool lacks_limits = jobs_run_without_limit(run);

    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        const struct job *job = &workload->jobs.items[index];
        int64_t start = run->schedule.outcomes[index].start;
        if (job->already_running)
            start = -request_source(request_of(workload, job))->prior_runtime;
        when_put_time(row, "start", start, workload);
        if (start != NEVER) {
            when_put_time(row, "end", run->schedule.outcomes[index].end, workload);
            json_put(row, "partition", when_text_of(job_partition_name(run, index)));
            continue;
        }

        struct error words;
        job_wait_describe_endless(&words, run, engine, index, lacks_limits);
        json_put(row, "no_start", json_of_text(words.text));
        if (job_needs_down_nodes(run, engine, index, lacks_limits))
            json_put(row, "reason", json_string("down"));
    }
}

// The tasks whose ids begin with `array` and an underscore: the first that waits, or else the
// first.
static bool find_in_array(const struct workload *workload, const struct job_ids *ids, size_t count,
                          const char *array, size_t length, size_t *found)
{
    bool has_task = false;
    for (size_t job = 0; job < count; job++) {
        const char *id = job_id(ids, job);
        if (strncmp(id, array, length) != 0 || id[length] != '_')
            continue;

        bool waits = !workload->jobs.items[job].already_running;
        if (waits || !has_task)
            *found = job;
        if (waits)
            return true;
        has_task = true;
    }
    return has_task;
}

static bool find_exactly(const struct job_ids *ids, size_t count, const char *id, size_t *found)
{
    for (*found = 0; *found < count; (*found)++) {
        if (strcmp(job_id(ids, *found), id) == 0)
            return true;
    }
    return false;
}

bool job_find_by_id(const struct workload *workload, const struct job_ids *ids, size_t count,
                    const char *id, size_t *found, struct error *error)
{
    if (find_exactly(ids, count, id, found))
        return true;

    int length = (int)strcspn(id, "_");
    const char *tasks = id + length;
    bool is_list = starts_with(tasks, "_[");
    if (is_list) {
        struct phrase first = phrase_of("%.*s_%ld", length, id, strtol(tasks + 2, NULL, 10));
        if (find_exactly(ids, count, first.text, found))
            return true;
    }

    bool is_array = is_list || !*tasks;
    if (is_array && find_in_array(workload, ids, count, id, (size_t)length, found))
        return true;

    return fail(error,
                "--job: no job '%.200s' waits or runs in the snapshot; give an id as squeue prints "
                "it, or capture the site again if the job is newer",
                id);
}
