#include "head/http/server_state.h"

#include "base/util/memory.h"
#include "base/util/version.h"
#include "head/http/record.h"

// Ray's client reads this as a version of Ray, and offers features by it.
#define RAY_VERSION "2.54.0+headroom." HEADROOM_VERSION
#define STORED_MAX (4096 * MIB)

enum { PACKAGES_REMEMBERED = 10000, LONGEST_NAME = 512 };

struct live_job *route_job(struct exchange *exchange)
{
    struct live_job *job = head_find(&exchange->server->head, exchange->name);
    if (job && !job->is_leaving)
        return job;
    reply_error(exchange, MHD_HTTP_NOT_FOUND, "there is no job '%s'", exchange->name);
    return NULL;
}

static void answer_version(struct exchange *exchange)
{
    reply_owned(exchange, JSON_TYPE,
                memory_format("{\"version\":\"4\",\"ray_version\":\"" RAY_VERSION
                              "\",\"ray_commit\":\"headroom\",\"session_name\":\"headroom\","
                              "\"pass_interval_ms\":%lld}",
                              (long long)(exchange->server->head.pass_interval / (SECOND / 1000))));
}

static void answer_health(struct exchange *exchange)
{
    reply_owned(exchange, TEXT_TYPE, memory_text("success"));
}

static void answer_authentication(struct exchange *exchange)
{
    reply_json(exchange, json_pack("{ss}", "authentication_mode",
                                   exchange->server->setup->token ? "token" : "disabled"));
}

static bool admits(struct exchange *exchange, const struct live_job *job)
{
    const struct head *head = &exchange->server->head;
    int64_t max_jobs = exchange->server->setup->limits.jobs;
    if (roster_find(&head->roster, job->id))
        reply_error(
            exchange, MHD_HTTP_CONFLICT,
            "a job with the submission_id '%s' already exists; delete it, or choose another",
            job->id);
    else if (head->counts[JOB_PENDING] + head->counts[JOB_RUNNING] + head->proposed_submits >=
             (size_t)max_jobs)
        reply_error(
            exchange, MHD_HTTP_TOO_MANY_REQUESTS,
            "the head has its limit of %s waiting or running; try again when some have ended",
            human_count((double)max_jobs, "job").text);
    else if (head->roster.bytes >= (size_t)STORED_MAX)
        reply_error(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
                    "the head holds its limit of %s of job records; delete finished jobs",
                    human_memory((double)STORED_MAX).text);
    return !exchange->response;
}

static void answer_submit(struct exchange *exchange)
{
    struct error error;
    struct job_request request;
    struct live_job *job = submission_read(exchange->body.items, exchange->body.count,
                                           &exchange->server->setup->submit, &request, &error);
    if (!job) {
        reply_error(exchange, MHD_HTTP_BAD_REQUEST, "%s", error.text);
    } else if (admits(exchange, job)) {
        reply_json(exchange, json_pack("{ss ss}", "job_id", job->id, "submission_id", job->id));
        head_propose_submit(&exchange->server->head, job, &request);
    } else {
        live_job_destroy(job);
    }
    job_request_free(&request);
}

static void answer_job(struct exchange *exchange)
{
    const struct live_job *job = route_job(exchange);
    if (!job)
        return;
    char *text = NULL;
    size_t size = 0;
    FILE *file = memory_checked(open_memstream(&text, &size));
    record_write(&exchange->server->head, job, file);
    fclose(file);
    reply_owned(exchange, JSON_TYPE, text);
}

static void answer_stop(struct exchange *exchange)
{
    struct live_job *job = route_job(exchange);
    if (job)
        reply_json(exchange, json_pack("{sb}", "stopped", !live_job_is_finished(job)));
    if (job && !live_job_is_finished(job))
        head_propose(&exchange->server->head, CHANGE_STOP, job);
}

static void answer_delete(struct exchange *exchange)
{
    struct live_job *job = route_job(exchange);
    if (job && !live_job_is_finished(job)) {
        reply_error(exchange, MHD_HTTP_CONFLICT, "the job '%s' is %s; stop it first", job->id,
                    RAY_STATUS_NAMES[job->life.state]);
    } else if (job) {
        reply_json(exchange, json_pack("{sb}", "deleted", true));
        head_propose(&exchange->server->head, CHANGE_DELETE, job);
    }
}

static void answer_logs(struct exchange *exchange)
{
    const struct live_job *job = route_job(exchange);
    if (!job)
        return;
    char *log = record_log(job);
    reply_json(exchange, json_pack("{ss}", "logs", log));
    free(log);
}

static void answer_has_package(struct exchange *exchange)
{
    if (intern_find(&exchange->server->packages, exchange->name, strlen(exchange->name)) ==
        NO_INDEX)
        reply_error(exchange, MHD_HTTP_NOT_FOUND, "there is no package '%s'", exchange->name);
    else
        reply_owned(exchange, TEXT_TYPE, memory_text(""));
}

// Nothing is ever run, so only the name is kept. One that is forgotten is merely sent again.
static void answer_put_package(struct exchange *exchange)
{
    struct intern *packages = &exchange->server->packages;
    if (intern_count(packages) == PACKAGES_REMEMBERED)
        intern_free(packages);
    intern_name(packages, exchange->name);
    reply_owned(exchange, TEXT_TYPE, memory_text(""));
}

static const struct route ROUTES[] = {
    {"GET", "/api/version", NULL, answer_version, BODY_IGNORED},
    {"POST", "/api/jobs/", NULL, answer_submit, BODY_KEPT},
    {"GET", "/api/jobs/", NULL, answer_list, BODY_IGNORED},
    {"GET", "/api/jobs/", "", answer_job, BODY_IGNORED},
    {"DELETE", "/api/jobs/", "", answer_delete, BODY_IGNORED},
    {"POST", "/api/jobs/", "/stop", answer_stop, BODY_IGNORED},
    {"GET", "/api/jobs/", "/logs", answer_logs, BODY_IGNORED},
    {"GET", "/api/jobs/", "/logs/tail", answer_tail, BODY_IGNORED},
    {"GET", "/api/packages/gcs/", "", answer_has_package, BODY_IGNORED},
    {"PUT", "/api/packages/gcs/", "", answer_put_package, BODY_PACKAGE},
    {"GET", "/api/authentication_mode", NULL, answer_authentication, BODY_IGNORED},
    {"GET", "/api/gcs_healthz", NULL, answer_health, BODY_IGNORED},
    {"GET", "/metrics", NULL, answer_metrics, BODY_IGNORED},
};

static bool has_path(const struct route *route, const char *path, size_t *name_length)
{
    if (strncmp(path, route->before, strlen(route->before)) != 0)
        return false;
    path += strlen(route->before);
    *name_length = strcspn(path, "/");
    if (!route->after)
        return !*path;
    return *name_length > 0 && *name_length <= LONGEST_NAME &&
           strcmp(path + *name_length, route->after) == 0;
}

void routes_match(struct exchange *exchange, const char *method, const char *path)
{
    struct phrase allowed = {""};
    method = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (const struct route *route = ROUTES; route < ROUTES + LENGTH(ROUTES); route++) {
        size_t length = 0;
        if (!has_path(route, path, &length))
            continue;
        if (strcmp(method, route->method) == 0) {
            exchange->route = route;
            exchange->name =
                route->after ? memory_checked(strndup(path + strlen(route->before), length)) : NULL;
            return;
        }
        allowed = phrase_of("%.40s%s%s", allowed.text, *allowed.text ? ", " : "", route->method);
    }
    if (!*allowed.text) {
        reply_error(exchange, MHD_HTTP_NOT_FOUND,
                    "no such route; jobs are under /api/jobs/, with that last slash");
        return;
    }
    reply_error(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this route takes %s", allowed.text);
    MHD_add_response_header(exchange->response, MHD_HTTP_HEADER_ALLOW, allowed.text);
}
