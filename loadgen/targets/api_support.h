// What the files that implement an API have in common. Only this folder includes it.
#pragma once

#include "loadgen/targets/target.h"
#include "workloads/requests/job_fields.h"

extern const struct target_api RAY_API;
extern const struct target_api SLURM_API;
extern const struct target_api KUBERNETES_API;

enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_GONE = 410,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_INTERNAL_ERROR = 500,
};

static inline int64_t divide_rounding_up(int64_t amount, int64_t unit)
{
    return (amount + unit - 1) / unit;
}

// How a job's tasks must lie on nodes, as far as most APIs can say that.
enum task_layout { LAYOUT_ANY, LAYOUT_ONE_NODE, LAYOUT_ONE_TO_A_NODE, LAYOUT_OTHER };

enum task_layout task_layout_of(const struct request *request);

// Where a kind of call goes.
struct api_route {
    const char *method;
    const char *path;     // for a call about one job, the part before the job's id
    const char *after_id; // NULL unless the call is about one job
};

void api_append_percent_encoded(byte_array *path, const char *text);

// Sets the request's method, and appends the route's path with the id percent-encoded.
void api_write_route(const struct api_route *route, const char *id, struct call_request *request);

// Adds a header to every request.
void api_add_header(struct target *target, const char *name, const char *value);

// Fails if the user's extra fields include one of these, which the API needs for itself.
bool api_check_extra_fields(const struct target *target, struct names reserved,
                            struct error *error);

// Makes one GET request, waits for it, and overwrites `body`. Returns the HTTP status. If there is
// no answer, or the head refuses access, it fills in the error and returns 0.
int api_get(const struct target *target, struct http_client *client, const char *path,
            byte_array *body, struct error *error);

// The same for a POST of this JSON.
int api_post(const struct target *target, struct http_client *client, const char *path,
             const char *json, byte_array *body, struct error *error);

// Warns of each field that says how the job is to be treated, such as its priority, unless the
// API's own submit carries it: those are in `sent`. A new job field is thus never dropped without a
// word. `advice` ends the warning.
void warn_of_unsent_attrs(const char *api_title, const struct request *request, field_set sent,
                          const char *advice, struct warnings *warnings);
