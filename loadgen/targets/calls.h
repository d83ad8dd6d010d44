// The calls that a stress test makes on a head node and what comes back from them, in a form that
// is the same for every API.
#pragma once

#include "base/util/format.h"
#include "loadgen/http/client.h"
#include "scheduler/job_state.h"
#include "scheduler/request.h"

enum call_kind {
    CALL_SUBMIT,
    CALL_STATUS,
    CALL_LIST,
    CALL_STOP,
    CALL_LOGS,
    CALL_DELETE,
    CALL_KINDS,
};

// The kinds before CALL_DELETE can be part of the load, and have figures. Only clean-up deletes.
enum { MEASURED_CALLS = CALL_DELETE };

// As options and results spell them.
extern const char *const CALL_NAMES[CALL_KINDS];

// A job as it is submitted: it asks for resources, and then only sleeps.
struct sleep_job {
    // The text by which the job is known to be ours, whatever id the head gives it. Result files
    // and the user's guide call it the job's "mark".
    const char *tag;
    const char *user; // or NULL
    const struct request *request;

    // Durations on the wall clock.
    int64_t runtime;
    int64_t limit; // or NEVER
};

// What a list is of. Most APIs have only jobs.
enum collection {
    COLLECTION_JOBS,
    COLLECTION_PODS,
    COLLECTION_EVENTS, // only those which say that a job's pod was refused
    COLLECTIONS,
};

// What a call is about.
struct call_args {
    enum call_kind kind;
    const struct sleep_job *job; // for a submit
    const char *id;              // the head's id of the job, for a call about one job
    const char *run;             // its name; for a submit and a list

    // For a list.
    enum collection collection;
    const char *page; // as the page before named it; NULL for the first
};

// The HTTP request for a call. Its buffers can be used for one call after another.
struct call_request {
    const char *method;
    byte_array path;
    byte_array body; // JSON; empty if the call has none
};

enum result_code {
    RESULT_OK,
    RESULT_NO_SUCH_JOB,
    RESULT_ERROR,
    RESULT_TIMEOUT,
    RESULT_THROTTLED, // the head's flow control turned it away, and did nothing
    RESULT_EXPIRED,   // the list that the page belongs to is too old, and must be begun again
    RESULT_ABANDONED, // we stopped waiting, which says nothing of the head
    RESULT_CODES,
};

// What an error points to. Only an error of the head itself can be a sign of overload.
enum error_blame {
    BLAME_HEAD,
    BLAME_REQUEST,
    BLAME_ACCESS,
    BLAME_GENERATOR,
    BLAME_LIMIT, // a rule of the site holds jobs back
    BLAMES,
};

// What a response means. Its spans point into the response, and are valid only as long as that is.
struct call_result {
    enum result_code code;
    enum http_delivery delivery;

    // On success: the new job's id for a submit, and the job's record for a status call.
    struct span value;

    // On failure.
    enum error_blame blame;
    struct phrase cause; // a few words, which are the same for errors of one kind
    struct span message; // the head's own words, as plain text or as a JSON string
    struct span detail;  // a further explanation, where the head gives one
};

static inline bool call_has_failed(const struct call_result *result)
{
    return result->code == RESULT_ERROR || result->code == RESULT_TIMEOUT ||
           result->code == RESULT_THROTTLED;
}

// What the head says that a pending job waits for.
enum pending_reason {
    PENDING_UNEXPLAINED,
    PENDING_RESOURCES, // the cluster has no room for it, or for a job ahead of it
    PENDING_LIMIT,     // a quota, a hold or another rule of the site
    PENDING_REASONS,
};

// What the head says of one job, in a list or in the answer to a status call. The spans are JSON
// values within that answer.
struct job_status {
    struct span id;
    struct span tag;
    enum job_state state;
    struct span cause;   // a short code for why it is in that state
    struct span message; // the same in words
    enum pending_reason pending_reason;
    bool is_suspended; // it may have no pods for now

    // Times on the head's clock. Each is NEVER where the head does not give it.
    int64_t submitted;
    int64_t started;
    int64_t ended;

    // For how long after the job's end the head may still write to its record. A delete must wait
    // that long, or the record may come back.
    int64_t delete_grace;
};
