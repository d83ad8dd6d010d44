#include "head/http/record.h"

#include <time.h>

#include "base/io/json.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "scheduler/query.h"

enum { NODES_LOGGED = 8 };

// Under Slurm's timers, even the first in line may have room and wait.
static bool waits_for_a_pass(struct head *head)
{
    return query_cause(head->lifecycle.scheduler, query_first(head->lifecycle.scheduler).shape) ==
           CAUSE_QUEUE;
}

static void say_obstacle(struct head *head, const struct live_job *job, struct error *words)
{
    static const char *const PLAIN[SCHEDULER_CAUSES] = {
        [CAUSE_QUOTA] = "other jobs to end: they fill its owner's quota, or its throttle",
        [CAUSE_CPU] = "CPUs: its GPUs are free, but their nodes have too few CPUs left",
        [CAUSE_MEMORY] = "memory, which the nodes with room lack",
        [CAUSE_GPU_MEMORY] = "GPU memory, which the devices with room lack",
        [CAUSE_RESOURCES] = "its custom resources, which are in use on the nodes that have room",
        [CAUSE_QUEUE] = "its turn: there is room, but the policy keeps it for a job ahead"};
    uint32_t shape = scheduler_shape_of(head->lifecycle.scheduler, job->life.ticket);
    enum cause cause = query_cause(head->lifecycle.scheduler, shape);
    if (cause == CAUSE_QUEUE && waits_for_a_pass(head)) {
        error_write(words, false, "Waiting for the scheduler's next pass: there is room.");
        return;
    }
    if (PLAIN[cause]) {
        error_write(words, false, "Waiting for %s.", PLAIN[cause]);
        return;
    }
    struct supply supply = query_supply(head->lifecycle.scheduler, shape);
    const char *noun = supply.is_of_gpus ? "GPU" : "CPU";
    error_write(words, false,
                "Waiting for %ss%s: it needs %s, and the cluster has %s free that it can use%s.",
                noun, cause == CAUSE_FULL ? "" : " together",
                human_count(in_wholes(supply.needed), noun).text,
                human_number(in_wholes(supply.free)).text,
                cause == CAUSE_FULL ? "" : ", but they are scattered");
}

static void say_ending(const struct live_job *job, struct error *words)
{
    if (job->life.state == JOB_COMPLETED)
        error_write(words, false, "Finished, after its run time of %s.",
                    human_duration(in_seconds(job->life.runtime)).text);
    else if (job->life.state == JOB_TIMEOUT)
        error_write(words, false, "Killed at its limit of %s.",
                    human_duration(in_seconds(job->life.limit)).text);
    else if (job->life.state == JOB_CANCELLED && job->life.started != NEVER)
        error_write(words, false, "Stopped while it was running.");
    else if (job->life.state == JOB_CANCELLED && job->life.evicted != NEVER)
        error_write(words, false, "Stopped while it was waiting to run again.");
    else if (job->life.state == JOB_CANCELLED)
        error_write(words, false, "Stopped while it was waiting; it never ran.");
    else
        error_write(words, false, "It can never run on this cluster: %s.",
                    job->reason ? job->reason : "");
}

static void put_string(FILE *file, const char *text)
{
    json_t *string = json_of_words(text);
    json_dumpf(string, file, JSON_ENCODE_ANY);
    json_decref(string);
}

static struct phrase milliseconds(int64_t time)
{
    return time == NEVER ? phrase_of("null") : exact_count(time / 1000);
}

void record_write(struct head *head, const struct live_job *job, FILE *file)
{
    static const char *const ERROR_TYPES[JOB_STATES] = {
        [JOB_TIMEOUT] = "\"JOB_ENTRYPOINT_COMMAND_ERROR\"",
        [JOB_REJECTED] = "\"JOB_SUPERVISOR_ACTOR_UNSCHEDULABLE\""};
    static const char *const EXIT_CODES[JOB_STATES] = {[JOB_COMPLETED] = "0", [JOB_TIMEOUT] = "-9"};
    struct error message;
    if (job->life.state == JOB_PENDING)
        say_obstacle(head, job, &message);
    else if (job->life.state == JOB_RUNNING)
        error_write(&message, false, "Holding its resources; Headroom runs no command.");
    else
        say_ending(job, &message);
    fprintf(file,
            "{\"type\":\"SUBMISSION\",\"job_id\":null,%s,\"driver_info\":null,\"status\":\"%s\","
            "\"message\":",
            job->echo, RAY_STATUS_NAMES[job->life.state]);
    put_string(file, message.text);
    fprintf(
        file,
        ",\"error_type\":%s,\"start_time\":%s,\"end_time\":%s,\"driver_agent_http_address\":null,"
        "\"driver_node_id\":null,\"driver_exit_code\":%s,\"run_start_time\":%s,\"state\":\"%s\","
        "\"sequence\":%s,\"allocation\":%s}",
        ERROR_TYPES[job->life.state] ? ERROR_TYPES[job->life.state] : "null",
        milliseconds(job->life.submitted).text, milliseconds(job->life.ended).text,
        EXIT_CODES[job->life.state] ? EXIT_CODES[job->life.state] : "null",
        milliseconds(job->life.started).text, JOB_STATE_NAMES[job->life.state],
        exact_count((int64_t)job->life.sequence).text, job->allocation ? job->allocation : "null");
}

static void start_line(FILE *file, int64_t time)
{
    struct tm parts = {0};
    char text[32] = "";
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&(time_t){time / SECOND}, &parts) ? &parts : &(struct tm){0});
    fprintf(file, "%s.%03dZ ", text, (int)(time % SECOND / 1000));
}

static void log_start(FILE *file, const struct live_job *job)
{
    json_t *parts = json_loads(job->allocation ? job->allocation : "", 0, NULL);
    start_line(file, job->life.started);
    fprintf(file, "Started after a wait of %s, on",
            human_duration(in_seconds(job->life.started - lifecycle_job_waiting_since(&job->life)))
                .text);
    for (size_t index = 0; index < json_array_size(parts) && index < NODES_LOGGED; index++)
        fprintf(file, "%s %s", index ? "," : "", json_text(json_array_get(parts, index), "node"));
    if (json_array_size(parts) > NODES_LOGGED)
        fprintf(file, " and %zu more", json_array_size(parts) - NODES_LOGGED);
    fputs(".\n", file);
    json_decref(parts);
}

static void log_eviction(FILE *file, const struct live_job *job)
{
    start_line(file, job->life.evicted);
    fprintf(file, "Evicted by a higher priority, with %s left to run.\n",
            human_duration(in_seconds(job->life.runtime - job->life.saved)).text);
}

char *record_log(const struct live_job *job)
{
    char *log = NULL;
    size_t size = 0;
    FILE *file = memory_checked(open_memstream(&log, &size));
    start_line(file, job->life.submitted);
    fprintf(file,
            "Submitted to Headroom, which books resources for the job's run time of %s and runs no "
            "command.\n",
            human_duration(in_seconds(job->life.runtime)).text);
    if (job->life.evicted != NEVER)
        log_eviction(file, job);
    if (job->life.started != NEVER)
        log_start(file, job);
    if (live_job_is_finished(job)) {
        struct error ending;
        say_ending(job, &ending);
        start_line(file, job->life.ended);
        fprintf(file, "%s\n", ending.text);
    }
    fclose(file);
    return log;
}
