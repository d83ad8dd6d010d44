#include "head/http/job_routes.h"

#include "base/util/memory.h"
#include "head/http/job_log.h"
#include "head/http/job_record.h"
#include "head/http/reply.h"

// Finished jobs do not count against the limit on jobs, so this bounds the memory that they take.
#define MAX_ROSTER_BYTES (4096 * MIB)

struct live_job *job_routes_find(struct exchange *exchange)
{
    const char *id = exchange->path_parameter;
    struct live_job *job = head_find(&exchange->server->head, id);
    if (!job || job->is_leaving) {
        reply_error(exchange, MHD_HTTP_NOT_FOUND, "there is no job '%s'", id);
        return NULL;
    }
    return job;
}

// Returns whether the head can take the job. If not, it has set the refusal as the reply.
static bool check_admission(struct exchange *exchange, const struct live_job *job)
{
    // The roster also has the jobs whose submit or delete is not yet committed.
    const struct head *head = &exchange->server->head;
    if (roster_find(&head->roster, job->id)) {
        reply_error(
            exchange, MHD_HTTP_CONFLICT,
            "a job with the submission_id '%s' already exists; delete it, or choose another",
            job->id);
        return false;
    }

    int64_t max_jobs = exchange->server->config->limits.jobs;
    size_t active = head->counts[JOB_PENDING] + head->counts[JOB_RUNNING] + head->proposed_submits;
    if (active >= (size_t)max_jobs) {
        reply_error(
            exchange, MHD_HTTP_TOO_MANY_REQUESTS,
            "the head has its limit of %s waiting or running; try again when some have ended",
            human_count((double)max_jobs, "job").text);
        return false;
    }

    if (head->roster.bytes >= (size_t)MAX_ROSTER_BYTES) {
        reply_error(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
                    "the head holds its limit of %s of job records; delete finished jobs",
                    human_memory((double)MAX_ROSTER_BYTES).text);
        return false;
    }
    return true;
}

// Takes over the job.
static void propose_submit(struct exchange *exchange, struct live_job *job,
                           const struct job_request *request)
{
    if (!check_admission(exchange, job)) {
        live_job_destroy(job);
        return;
    }

    reply_json(exchange, json_pack("{ss ss}", "job_id", job->id, "submission_id", job->id));
    head_propose_submit(&exchange->server->head, job, request);
}

void job_routes_submit(struct exchange *exchange)
{
    struct error error;
    struct job_request request;
    struct live_job *job = submission_read(exchange->body.items, exchange->body.count,
                                           &exchange->server->config->submit, &request, &error);
    if (job)
        propose_submit(exchange, job, &request);
    else
        reply_error(exchange, MHD_HTTP_BAD_REQUEST, "%s", error.text);
    job_request_free(&request);
}

void job_routes_get(struct exchange *exchange)
{
    const struct live_job *job = job_routes_find(exchange);
    if (!job)
        return;

    char *body = NULL;
    size_t size = 0;
    FILE *file = memory_checked(open_memstream(&body, &size));
    job_record_write(&exchange->server->head, job, file);
    fclose(file);
    reply_ok(exchange, CONTENT_JSON, body);
}

void job_routes_get_log(struct exchange *exchange)
{
    const struct live_job *job = job_routes_find(exchange);
    if (!job)
        return;

    char *log = job_log_format(job);
    reply_json(exchange, json_pack("{ss}", "logs", log));
    free(log);
}

void job_routes_stop(struct exchange *exchange)
{
    struct live_job *job = job_routes_find(exchange);
    if (!job)
        return;

    bool will_stop = !live_job_is_finished(job);
    reply_json(exchange, json_pack("{sb}", "stopped", will_stop));
    if (will_stop)
        head_propose(&exchange->server->head, CHANGE_STOP, job);
}

void job_routes_delete(struct exchange *exchange)
{
    struct live_job *job = job_routes_find(exchange);
    if (!job)
        return;

    if (!live_job_is_finished(job)) {
        reply_error(exchange, MHD_HTTP_CONFLICT, "the job '%s' is %s; stop it first", job->id,
                    RAY_STATUS_NAMES[job->life.state]);
        return;
    }

    reply_json(exchange, json_pack("{sb}", "deleted", true));
    head_propose(&exchange->server->head, CHANGE_DELETE, job);
}
