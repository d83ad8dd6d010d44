// The stand-in head's answers as Ray's Jobs API.
#include "tests/support/fake_head_state.h"

// For so long after a job's end, its supervisor may still write its record.
static const int64_t SUPERVISOR_EXIT_TIME = 3 * SECOND / 10;

static json_t *record_of(const struct fake_head *head, const struct fake_job *job)
{
    static const char *const STATUS_NAMES[] = {
        [FAKE_LIVE] = "RUNNING",
        [FAKE_SUCCEEDED] = "SUCCEEDED",
        [FAKE_FAILED] = "FAILED",
        [FAKE_STOPPED] = "STOPPED",
    };
    enum fake_status status = fake_job_status(job);
    bool is_pending = status == FAKE_LIVE && job->never_starts;
    const char *name = is_pending ? "PENDING" : STATUS_NAMES[status];
    const char *error = status == FAKE_FAILED ? "SUPERVISOR_DIED" : NULL;
    const char *agent = head->config.fault == FAULT_REVIVES ? "an address" : NULL;

    json_t *record = json_object();
    json_object_set_new(record, "submission_id", json_string(job->id));
    json_object_set_new(record, "status", json_string(name));
    // The message would mislead a reader that looked for brackets without minding strings.
    json_object_set_new(record, "message", json_string("a \"tricky\" } ] \\"));
    json_object_set_new(record, "error_type", json_pack("s?", error));
    json_object_set_new(record, "start_time", json_integer(job->start / 1000));
    if (status == FAKE_LIVE)
        json_object_set_new(record, "end_time", json_null());
    else
        json_object_set_new(record, "end_time", json_integer(job->end / 1000));
    json_object_set_new(record, "metadata", json_pack("{ss}", "headroom.mark", job->tag));
    json_object_set_new(record, "driver_agent_http_address", json_pack("s?", agent));
    return record;
}

static const char *header_of(const struct fake_request *request, const char *name)
{
    const char *value = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

// It has all that must not reach a user as it is: several lines, the start of a spreadsheet's
// formula, a terminal's escape, a byte that is not UTF-8, and the request's secrets.
static struct fake_answer refusal(const struct fake_request *request)
{
    char *body = NULL;
    int length = asprintf(&body,
                          "Traceback:\n"
                          "  a line\n"
                          "=Error: \033[31m\xff no, to %s and %s\n",
                          header_of(request, "Authorization"), header_of(request, "X-Key"));
    require(length > 0, "out of memory");
    return (struct fake_answer){.status = 500, .body = body};
}

static struct fake_answer submit(struct fake_head *head, const struct fake_request *request)
{
    enum fault fault = fake_submit_count(head, request->body);
    if (fake_submit_refuse(head, fault))
        return refusal(request);

    const struct fake_job *job = NULL;
    struct fake_answer faulty;
    if (!fake_submit_accept(head, fault, request->body, &job, &faulty))
        return faulty;
    return fake_json_answer(head, 200, json_pack("{ss}", "submission_id", job->id));
}

static struct fake_answer list(struct fake_head *head)
{
    json_t *records = json_array();
    for (size_t index = 0; index < head->jobs.count; index++) {
        const struct fake_job *job = &head->jobs.items[index];
        if (fake_job_status(job) != FAKE_DELETED)
            json_array_append_new(records, record_of(head, job));
    }
    return fake_list_answer(head, records);
}

static struct fake_answer stop_job(const struct fake_head *head, struct fake_job *job)
{
    bool was_live = fake_job_status(job) == FAKE_LIVE;
    fake_job_stop(job);
    return fake_json_answer(head, 200, json_pack("{sb}", "stopped", was_live));
}

static struct fake_answer delete_job(struct fake_head *head, struct fake_job *job)
{
    if (fake_job_status(job) == FAKE_LIVE)
        return fake_text_answer(500, "it is running");

    bool supervisor_may_write = clock_now(CLOCK_REALTIME) < job->end + SUPERVISOR_EXIT_TIME;
    if (head->config.fault == FAULT_REVIVES && supervisor_may_write)
        head->facts.revived++;
    job->ending = FAKE_DELETED;
    return fake_json_answer(head, 200, json_pack("{sb}", "deleted", true));
}

// `path` is "ID", "ID/logs" or "ID/stop".
static struct fake_answer answer_on_job(struct fake_head *head, const char *method,
                                        const char *path)
{
    struct fake_job *job = fake_job_find(head, path);
    if (!job)
        return fake_text_answer(404, "no such job");

    if (strcmp(method, "POST") == 0)
        return stop_job(head, job);
    if (strcmp(method, "DELETE") == 0)
        return delete_job(head, job);
    if (strstr(path, "/logs"))
        return fake_json_answer(head, 200, json_pack("{ss}", "logs", ""));
    return fake_json_answer(head, 200, record_of(head, job));
}

struct fake_answer fake_ray_answer(struct fake_head *head, const struct fake_request *request)
{
    // The version has markup in it, which a report must escape.
    if (strcmp(request->path, "/api/version") == 0)
        return fake_json_answer(head, 200, json_pack("{ss}", "ray_version", "2.0<b>"));

    const char *prefix = "/api/jobs/";
    if (strncmp(request->path, prefix, strlen(prefix)) != 0)
        return fake_text_answer(404, "no such path");

    const char *path = request->path + strlen(prefix);
    if (*path)
        return answer_on_job(head, request->method, path);
    if (strcmp(request->method, "POST") == 0)
        return submit(head, request);
    return list(head);
}
