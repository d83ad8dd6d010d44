// /metrics, in Prometheus's text format.
#include "head/http/server_state.h"

#include "base/util/memory.h"
#include "scheduler/query.h"

static void describe(FILE *file, const char *name, const char *type, const char *help)
{
    fprintf(file, "# HELP headroom_%s %s\n# TYPE headroom_%s %s\n", name, help, name, type);
}

static void put_plain(FILE *file, const struct server *server)
{
    const struct head *head = &server->head;
    struct capacity capacity = cluster_capacity(head->cluster);
    struct leftover free = query_leftover(head->lifecycle.scheduler);
    const struct {
        const char *name, *help;
        double value;
    } rows[] = {
        {"gpus", "GPUs that can be booked.", in_wholes(capacity.bookable)},
        {"gpus_allocated", "GPUs held by running jobs.", in_wholes(capacity.bookable - free.gpus)},
        {"cpus", "CPUs in the cluster.", in_wholes(capacity.cpus)},
        {"cpus_allocated", "CPUs held by running jobs.", in_wholes(capacity.cpus - free.cpus)},
        {"connections", "Open connections.", (double)server->connections},
        {"jobs_submitted_total", "Jobs accepted.", (double)head->submits},
        {"jobs_started_total", "Jobs started.", (double)head->starts},
        {"evictions_total", "Jobs evicted by a higher priority.", (double)head->evictions},
        {"wait_seconds_total", "The waits of the jobs started.", head->seconds_waited},
        {"commits_total", "Transactions written to the state.", (double)head->commits},
        {"commit_failures_total", "Transactions that could not be written.",
         (double)head->failed_commits},
    };
    for (size_t index = 0; index < LENGTH(rows); index++) {
        describe(file, rows[index].name, strstr(rows[index].name, "_total") ? "counter" : "gauge",
                 rows[index].help);
        fprintf(file, "headroom_%s %.15g\n", rows[index].name, rows[index].value);
    }
}

void answer_metrics(struct exchange *exchange)
{
    const struct server *server = exchange->server;
    char *text = NULL;
    size_t size = 0;
    FILE *file = memory_checked(open_memstream(&text, &size));
    describe(file, "jobs", "gauge", "Jobs that the head holds, by state.");
    for (size_t index = 0; index < LIVE_STATE_COUNT; index++) {
        enum job_state state = LIVE_STATES[index];
        fprintf(file, "headroom_jobs{state=\"%s\"} %zu\n", JOB_STATE_NAMES[state],
                server->head.counts[state]);
    }
    put_plain(file, server);
    describe(file, "http_responses_total", "counter", "Answers, by status.");
    for (size_t code = 0; code < STATUS_CODES; code++)
        if (server->responses[code])
            fprintf(file, "headroom_http_responses_total{code=\"%zu\"} %.0f\n", code,
                    (double)server->responses[code]);
    fclose(file);
    reply_owned(exchange, "text/plain; version=0.0.4; charset=utf-8", text);
}
