// The record is written as text, and not built as a tree. A job keeps its largest parts as JSON
// already, and a list may hold a million records.
#include "head/http/job_record.h"

#include "base/io/json.h"
#include "base/util/format.h"
#include "head/http/job_message.h"
#include "head/http/server_state.h"

// These are JSON values, by state. A state that is missing has null.
static const char *const RAY_ERROR_TYPES[JOB_STATES] = {
    [JOB_TIMEOUT] = "\"JOB_ENTRYPOINT_COMMAND_ERROR\"",
    [JOB_FAILED] = "\"JOB_ENTRYPOINT_COMMAND_ERROR\"",
    [JOB_REJECTED] = "\"JOB_SUPERVISOR_ACTOR_UNSCHEDULABLE\"",
};
static const char *const RAY_EXIT_CODES[JOB_STATES] = {
    [JOB_COMPLETED] = "0",
    [JOB_FAILED] = "1",
    [JOB_TIMEOUT] = "-9", // as if killed by SIGKILL
};

// Writes a member that follows another. Its value is JSON already, or NULL for null.
static void write_member(FILE *file, const char *key, const char *json)
{
    fprintf(file, ",\"%s\":%s", key, json ? json : "null");
}

// Ray's times are milliseconds since 1970.
static void write_time(FILE *file, const char *key, int64_t time)
{
    if (time == NEVER)
        write_member(file, key, NULL);
    else
        write_member(file, key, exact_count(time / MICROSECONDS_PER_MILLISECOND).text);
}

static void write_message(FILE *file, struct head *head, const struct live_job *job)
{
    struct error message;
    job_message_write(head, job, &message);

    json_t *string = json_of_text(message.text);
    fputs(",\"message\":", file);
    json_dumpf(string, file, JSON_ENCODE_ANY);
    json_decref(string);
}

void job_record_write(struct head *head, const struct live_job *job, FILE *file)
{
    enum job_state state = job->life.state;
    fprintf(file, "{\"type\":\"SUBMISSION\",\"job_id\":null,%s", job->echo);
    write_member(file, "driver_info", NULL);
    fprintf(file, ",\"status\":\"%s\"", RAY_STATUS_NAMES[state]);
    write_message(file, head, job);
    write_member(file, "error_type", RAY_ERROR_TYPES[state]);
    write_time(file, "start_time", job->life.submitted); // Ray's start is the submit
    write_time(file, "end_time", job->life.ended);
    write_member(file, "driver_agent_http_address", NULL);
    write_member(file, "driver_node_id", NULL);
    write_member(file, "driver_exit_code", RAY_EXIT_CODES[state]);

    // The rest is Headroom's own.
    write_time(file, "run_start_time", job->life.started);
    fprintf(file, ",\"state\":\"%s\"", JOB_STATE_NAMES[state]);
    write_member(file, "sequence", exact_count((int64_t)job->life.sequence).text);
    write_member(file, "allocation", job->allocation);
    fputc('}', file);
}
