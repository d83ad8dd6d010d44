// The stand-in head's answers as slurmrestd.
#include "tests/support/fake_head_state.h"

// Numbers that Slurm gives its errors.
enum {
    ERROR_UNSPECIFIED = -1,
    ERROR_AUTHENTICATION = 1007,
    ERROR_ACCESS_DENIED = 2002,
    ERROR_NO_SUCH_NODES = 2014,
    ERROR_NO_SUCH_JOB = 2017,
    ERROR_UNKNOWN_USER = 6010,
    ERROR_NO_DATABASE = 7000,
};

// v0.0.38 has plain numbers and words, where later versions have objects and lists.
static bool is_old_api(const struct fake_head *head)
{
    return head->config.slurm_version == 38;
}

// Takes over `error`.
static struct fake_answer error_answer(const struct fake_head *head, unsigned status, json_t *error)
{
    return fake_json_answer(head, status, json_pack("{s[o]}", "errors", error));
}

static json_t *described_error(int number, const char *words)
{
    return json_pack("{ss si ss}", "description", "It failed", "error_number", number, "error",
                     words);
}

static json_t *time_of(const struct fake_head *head, int64_t time)
{
    json_int_t seconds = time == NEVER ? 0 : time / SECOND;
    if (is_old_api(head))
        return json_integer(seconds);
    return json_pack("{sb sb sI}", "set", true, "infinite", false, "number", seconds);
}

static json_t *id_of(const struct fake_job *job)
{
    return json_integer(strtol(job->id, NULL, 10));
}

static json_t *record_of(const struct fake_head *head, const struct fake_job *job)
{
    static const char *const STATE_NAMES[] = {
        [FAKE_LIVE] = "RUNNING",
        [FAKE_SUCCEEDED] = "COMPLETED",
        [FAKE_FAILED] = "FAILED",
        [FAKE_STOPPED] = "CANCELLED",
    };
    enum fake_status status = fake_job_status(job);
    const char *state = STATE_NAMES[status];
    const char *reason = "None";
    if (status == FAKE_LIVE && job->never_starts) {
        state = "PENDING";
        if (head->config.reason)
            reason = head->config.reason;
    }

    json_t *record = json_object();
    json_object_set_new(record, "job_id", id_of(job));
    json_object_set_new(record, "name", json_string(job->tag));
    json_object_set_new(record, "job_state", json_pack(is_old_api(head) ? "s" : "[s]", state));
    json_object_set_new(record, "state_reason", json_string(reason));
    json_object_set_new(record, "nodes", json_string(job->never_starts ? "" : "n1"));
    json_object_set_new(record, "submit_time", time_of(head, job->start));
    json_object_set_new(record, "start_time", time_of(head, job->start));
    json_object_set_new(record, "end_time", time_of(head, job->end));
    return record;
}

// Takes over `records`. A warning before them would mislead a reader that searched for their key.
static json_t *jobs_document(json_t *records)
{
    json_t *warning = json_pack("{ss}", "description", "\"jobs\": [");
    return json_pack("{s[o] so s[]}", "warnings", warning, "jobs", records, "errors");
}

// Slurm keeps a record of a job that no node could run.
static void keep_refused_job(struct fake_head *head, const char *body)
{
    json_t *tree = json_loads(body, 0, NULL);
    struct fake_job *job = fake_job_add(head, json_text(tree, "job.name"), 0);
    job->ending = FAKE_FAILED;
    job->never_starts = true;
    json_decref(tree);
}

static struct fake_answer submit(struct fake_head *head, const char *body)
{
    enum fault fault = fake_submit_count(head, body);
    if (head->config.trouble == SLURM_UNKNOWN_USER)
        return error_answer(head, 500,
                            described_error(ERROR_UNKNOWN_USER, "Rejecting unknown user"));

    if (fault == FAULT_REFUSES)
        keep_refused_job(head, body);
    if (fake_submit_refuse(head, fault)) {
        json_t *error =
            json_pack("{si ss}", "error_code", ERROR_NO_SUCH_NODES, "error", "No such nodes");
        return error_answer(head, 500, error);
    }

    const struct fake_job *job = NULL;
    struct fake_answer faulty;
    if (!fake_submit_accept(head, fault, body, &job, &faulty))
        return faulty;

    json_t *receipt = json_pack("{s[] so}", "errors", "job_id", id_of(job));
    if (head->config.remarks)
        json_object_update_new(receipt, json_loads(head->config.remarks, 0, NULL));
    return fake_json_answer(head, 200, receipt);
}

static struct fake_answer list(struct fake_head *head)
{
    json_t *records = json_array();
    for (size_t index = 0; index < head->jobs.count; index++) {
        const struct fake_job *job = &head->jobs.items[index];
        if (fake_job_status(job) != FAKE_DELETED)
            json_array_append_new(records, record_of(head, job));
    }
    return fake_list_answer(head, jobs_document(records));
}

// The primary controller is always down, so that a client must look at the backup too.
static struct fake_answer ping(const struct fake_head *head)
{
    enum slurm_trouble trouble = head->config.trouble;
    const char *key = is_old_api(head) ? "ping" : "pinged";
    const char *backup = trouble == SLURM_BAD_TOKEN || trouble == SLURM_DOWN ? "DOWN" : "UP";
    json_t *tree = json_pack("{s[{ss}{ss}] s[]}", "pings", key, "DOWN", key, backup, "errors");
    if (trouble != SLURM_NO_DATABASE)
        return fake_json_answer(head, 200, tree);

    json_t *error = json_pack("{si ss}", "error_number", ERROR_NO_DATABASE, "error",
                              "Unable to connect to database");
    json_array_append_new(json_object_get(tree, "errors"), error);
    return fake_json_answer(head, 500, tree);
}

static struct fake_answer cancel_job(const struct fake_head *head, struct fake_job *job)
{
    // A denial comes with a 200 and no errors, and shows only in the job's own status.
    if (head->config.trouble == SLURM_DENIES_STOPS) {
        json_t *denial = json_pack("{s{si ss}}", "error", "code", ERROR_ACCESS_DENIED, "message",
                                   "Access/permission denied");
        return fake_json_answer(head, 200, json_pack("{s[o] s[]}", "status", denial, "errors"));
    }

    fake_job_stop(job);
    return fake_json_answer(head, 200, json_pack("{s[]}", "errors"));
}

static struct fake_answer answer_on_job(struct fake_head *head, const char *method, const char *id)
{
    struct fake_job *job = fake_job_find(head, id);
    if (!job)
        return error_answer(head, 500, json_pack("{si}", "error_number", ERROR_NO_SUCH_JOB));

    if (strcmp(method, "GET") != 0)
        return cancel_job(head, job);
    json_t *records = json_pack("[o]", record_of(head, job));
    return fake_json_answer(head, 200, jobs_document(records));
}

struct fake_answer fake_slurm_answer(struct fake_head *head, const struct fake_request *request)
{
    char prefix[32];
    snprintf(prefix, sizeof prefix, "/slurm/v0.0.%d/", head->config.slurm_version);
    if (strncmp(request->path, prefix, strlen(prefix)) != 0)
        return fake_text_answer(404, "no such path");

    const char *path = request->path + strlen(prefix);
    if (strcmp(path, "ping") == 0)
        return ping(head);

    if (head->config.trouble == SLURM_BAD_TOKEN) {
        json_t *error = described_error(ERROR_AUTHENTICATION, "Protocol authentication error");
        return error_answer(head, 511, error);
    }
    if (head->config.trouble == SLURM_DOWN)
        return error_answer(head, 500, described_error(ERROR_UNSPECIFIED, "Unspecified error"));

    if (strcmp(path, "job/submit") == 0)
        return submit(head, request->body);
    if (strcmp(path, "jobs") == 0 || strcmp(path, "jobs/") == 0)
        return list(head);
    if (strncmp(path, "job/", strlen("job/")) == 0)
        return answer_on_job(head, request->method, path + strlen("job/"));
    return fake_text_answer(404, "no such path");
}
