#include "head/http/routes.h"

#include <string.h>

#include "base/util/memory.h"
#include "base/util/version.h"
#include "head/http/job_routes.h"
#include "head/http/listing.h"
#include "head/http/metrics.h"
#include "head/http/packages.h"
#include "head/http/reply.h"
#include "head/http/tail.h"

// Ray's client reads this as a version of Ray, and offers features by it.
#define RAY_VERSION "2.54.0+headroom." HEADROOM_VERSION

enum { MAX_PARAMETER_LENGTH = 512 };

static void get_version(struct exchange *exchange)
{
    long long interval_ms = exchange->server->head.pass_interval / MICROSECONDS_PER_MILLISECOND;
    char *body = memory_format("{\"version\":\"4\","
                               "\"ray_version\":\"" RAY_VERSION "\","
                               "\"ray_commit\":\"headroom\","
                               "\"session_name\":\"headroom\","
                               "\"pass_interval_ms\":%lld}",
                               interval_ms);
    reply_ok(exchange, CONTENT_JSON, body);
}

static void get_health(struct exchange *exchange)
{
    reply_ok(exchange, CONTENT_TEXT, memory_text("success"));
}

static void get_authentication_mode(struct exchange *exchange)
{
    const char *mode = exchange->server->config->token ? "token" : "disabled";
    reply_json(exchange, json_pack("{ss}", "authentication_mode", mode));
}

static const struct route ROUTES[] = {
    {"GET", "/api/version", .handler = get_version},
    {"GET", "/api/authentication_mode", .handler = get_authentication_mode},
    {"GET", "/api/gcs_healthz", .handler = get_health},

    {"POST", "/api/jobs/", .handler = job_routes_submit, .body = BODY_KEPT},
    {"GET", "/api/jobs/", .handler = listing_get},
    {"GET", "/api/jobs/*", .handler = job_routes_get},
    {"DELETE", "/api/jobs/*", .handler = job_routes_delete},
    {"POST", "/api/jobs/*/stop", .handler = job_routes_stop},
    {"GET", "/api/jobs/*/logs", .handler = job_routes_get_log},
    {"GET", "/api/jobs/*/logs/tail", .handler = tail_open},

    {"GET", "/api/packages/gcs/*", .handler = packages_get},
    {"PUT", "/api/packages/gcs/*", .handler = packages_put, .body = BODY_PACKAGE},

    {"GET", "/metrics", .handler = metrics_get},
};

// The part of a path that a * stands for.
struct path_segment {
    const char *start; // NULL if the pattern has no *
    size_t length;
};

static bool match_path(const char *pattern, const char *path, struct path_segment *parameter)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return strcmp(path, pattern) == 0;

    size_t prefix_length = (size_t)(star - pattern);
    if (strncmp(path, pattern, prefix_length) != 0)
        return false;

    parameter->start = path + prefix_length;
    parameter->length = strcspn(parameter->start, "/");
    if (parameter->length == 0 || parameter->length > MAX_PARAMETER_LENGTH)
        return false;
    return strcmp(parameter->start + parameter->length, star + 1) == 0;
}

// The methods that have a route for this path, as an Allow header lists them. It may be empty.
static struct phrase allowed_methods(const char *path)
{
    struct phrase methods = {.text = ""};
    const char *separator = "";
    for (size_t index = 0; index < LENGTH(ROUTES); index++) {
        struct path_segment parameter = {0};
        if (!match_path(ROUTES[index].path, path, &parameter))
            continue;
        methods = phrase_of("%s%s%s", methods.text, separator, ROUTES[index].method);
        separator = ", ";
    }
    return methods;
}

static void refuse_unmatched(struct exchange *exchange, const char *path)
{
    struct phrase allowed = allowed_methods(path);
    if (allowed.text[0] == '\0') {
        reply_error(exchange, MHD_HTTP_NOT_FOUND,
                    "no such route; jobs are under /api/jobs/, with that last slash");
        return;
    }

    reply_error(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this route takes %s", allowed.text);
    reply_add_header(exchange, MHD_HTTP_HEADER_ALLOW, allowed.text);
}

void routes_match(struct exchange *exchange, const char *method, const char *path)
{
    // libmicrohttpd leaves the body out of the answer to a HEAD.
    if (strcmp(method, "HEAD") == 0)
        method = "GET";

    for (size_t index = 0; index < LENGTH(ROUTES); index++) {
        const struct route *route = &ROUTES[index];
        struct path_segment parameter = {0};
        if (strcmp(method, route->method) != 0 || !match_path(route->path, path, &parameter))
            continue;

        exchange->route = route;
        if (parameter.start)
            exchange->path_parameter = memory_checked(strndup(parameter.start, parameter.length));
        return;
    }
    refuse_unmatched(exchange, path);
}
