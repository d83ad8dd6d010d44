#include "head/http/job_log.h"

#include <time.h>

#include "base/io/json.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "head/http/job_message.h"
#include "head/http/server_state.h"

enum { MAX_NODES_NAMED = 8 };

// Each line begins with its time in UTC, such as 2025-01-31T12:00:00.250Z.
static void write_timestamp(FILE *file, int64_t time)
{
    time_t seconds = time / SECOND;
    struct tm utc;
    if (!gmtime_r(&seconds, &utc))
        utc = (struct tm){0};

    char text[32] = "";
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &utc);
    int milliseconds = (int)(time % SECOND / MICROSECONDS_PER_MILLISECOND);
    fprintf(file, "%s.%03dZ ", text, milliseconds);
}

static void log_submit(FILE *file, const struct live_job *job)
{
    write_timestamp(file, job->life.submitted);
    fprintf(file,
            "Submitted to Headroom, which books resources for the job's run time of %s and runs no "
            "command.\n",
            human_duration(in_seconds(live_job_length(job, 0))).text);
}

static void log_eviction(FILE *file, const struct live_job *job)
{
    int64_t remaining = live_job_length(job, job->life.saved);
    const char *cause = job->has_lost_node ? "the removal of its node" : "a higher priority";
    write_timestamp(file, job->life.evicted);
    fprintf(file, "Evicted by %s, with %s left to run.\n", cause,
            human_duration(in_seconds(remaining)).text);
}

static void write_node_names(FILE *file, const struct live_job *job)
{
    json_t *nodes = json_loads(job->allocation ? job->allocation : "", 0, NULL);
    size_t count = json_array_size(nodes);
    for (size_t index = 0; index < count && index < MAX_NODES_NAMED; index++) {
        if (index > 0)
            fputc(',', file);
        fprintf(file, " %s", json_text(json_array_get(nodes, index), "node"));
    }

    if (count > MAX_NODES_NAMED)
        fprintf(file, " and %zu more", count - MAX_NODES_NAMED);
    json_decref(nodes);
}

static void log_start(FILE *file, const struct live_job *job)
{
    int64_t wait = job->life.started - lifecycle_job_waiting_since(&job->life);
    write_timestamp(file, job->life.started);
    fprintf(file, "Started after a wait of %s, on", human_duration(in_seconds(wait)).text);
    write_node_names(file, job);
    fputs(".\n", file);
}

static void log_end(FILE *file, const struct live_job *job)
{
    struct error message;
    job_message_write_ending(job, &message);
    write_timestamp(file, job->life.ended);
    fprintf(file, "%s\n", message.text);
}

char *job_log_format(const struct live_job *job)
{
    char *log = NULL;
    size_t size = 0;
    FILE *file = memory_checked(open_memstream(&log, &size));

    log_submit(file, job);
    if (job->life.evicted != NEVER)
        log_eviction(file, job);
    if (job->life.started != NEVER)
        log_start(file, job);
    if (live_job_is_finished(job))
        log_end(file, job);

    fclose(file);
    return log;
}
