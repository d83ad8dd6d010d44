#include "head/http/metrics.h"

#include <inttypes.h>

#include "base/util/memory.h"
#include "head/http/reply.h"
#include "scheduler/query.h"

#define CONTENT_PROMETHEUS "text/plain; version=0.0.4; charset=utf-8"

static void write_description(FILE *file, const char *name, const char *type, const char *help)
{
    fprintf(file, "# HELP headroom_%s %s\n", name, help);
    fprintf(file, "# TYPE headroom_%s %s\n", name, type);
}

static void write_gauge(FILE *file, const char *name, const char *help, double value)
{
    write_description(file, name, "gauge", help);
    fprintf(file, "headroom_%s %.15g\n", name, value);
}

static void write_counter(FILE *file, const char *name, const char *help, double value)
{
    write_description(file, name, "counter", help);
    fprintf(file, "headroom_%s %.15g\n", name, value);
}

static void write_jobs_by_state(FILE *file, const struct head *head)
{
    write_description(file, "jobs", "gauge", "Jobs that the head holds, by state.");
    for (enum job_state state = 0; state < JOB_STATES; state++) {
        fprintf(file, "headroom_jobs{state=\"%s\"} %zu\n", JOB_STATE_NAMES[state],
                head->counts[state]);
    }
}

static void write_resources(FILE *file, const struct head *head)
{
    struct capacity capacity = cluster_capacity(&head->cluster);
    struct leftover unallocated = query_leftover(head->lifecycle.scheduler);
    double gpus_allocated = in_wholes(capacity.bookable - unallocated.gpus);
    double cpus_allocated = in_wholes(capacity.cpus - unallocated.cpus);

    write_gauge(file, "gpus", "GPUs that can be booked.", in_wholes(capacity.bookable));
    write_gauge(file, "gpus_allocated", "GPUs held by running jobs.", gpus_allocated);
    write_gauge(file, "cpus", "CPUs in the cluster.", in_wholes(capacity.cpus));
    write_gauge(file, "cpus_allocated", "CPUs held by running jobs.", cpus_allocated);
}

static void write_totals(FILE *file, const struct head *head)
{
    write_counter(file, "jobs_submitted_total", "Jobs accepted.", (double)head->submits);
    write_counter(file, "jobs_started_total", "Jobs started.", (double)head->starts);
    write_counter(file, "evictions_total", "Jobs evicted by a higher priority.",
                  (double)head->evictions);
    write_counter(file, "wait_seconds_total", "The waits of the jobs started.",
                  head->seconds_waited);
    write_counter(file, "commits_total", "Transactions written to the state.",
                  (double)head->commits);
    write_counter(file, "commit_failures_total", "Transactions that could not be written.",
                  (double)head->failed_commits);
}

static void write_responses_by_status(FILE *file, const struct server *server)
{
    write_description(file, "http_responses_total", "counter", "Answers, by status.");
    for (size_t status = 0; status < HTTP_STATUS_COUNT; status++) {
        uint64_t count = server->response_counts[status];
        if (count > 0)
            fprintf(file, "headroom_http_responses_total{code=\"%zu\"} %" PRIu64 "\n", status,
                    count);
    }
}

void metrics_get(struct exchange *exchange)
{
    const struct server *server = exchange->server;
    char *body = NULL;
    size_t size = 0;
    FILE *file = memory_checked(open_memstream(&body, &size));

    write_jobs_by_state(file, &server->head);
    write_resources(file, &server->head);
    write_gauge(file, "connections", "Open connections.", (double)server->connections);
    write_totals(file, &server->head);
    write_responses_by_status(file, server);

    fclose(file);
    reply_ok(exchange, CONTENT_PROMETHEUS, body);
}
