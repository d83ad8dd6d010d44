#include "head/http/metrics.h"

#include <inttypes.h>
#include <string.h>

#include "base/util/memory.h"
#include "head/http/reply.h"
#include "head/state/scaling.h"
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
    struct cpu_gpu_count up = {0};
    for (uint32_t number = 0; number < head->cluster.pools.count; number++) {
        const struct pool *pool = &head->cluster.pools.items[number];
        int64_t nodes = scaling_pool_size(head, number).up;
        up.cpus += nodes * pool->cpus;
        up.gpus += nodes * pool_bookable(pool);
    }

    struct cpu_gpu_count allocated = query_allocated(head->lifecycle.scheduler);
    write_gauge(file, "gpus", "GPUs that can be booked, on the nodes that are up.",
                in_wholes(up.gpus));
    write_gauge(file, "gpus_allocated", "GPUs held by running jobs.", in_wholes(allocated.gpus));
    write_gauge(file, "cpus", "CPUs on the nodes that are up.", in_wholes(up.cpus));
    write_gauge(file, "cpus_allocated", "CPUs held by running jobs.", in_wholes(allocated.cpus));
}

static void write_node_count(FILE *file, const char *pool, const char *state, uint32_t count)
{
    fputs("headroom_nodes{pool=\"", file);
    for (const char *letter = pool; *letter; letter++) {
        if (strchr("\\\"\n", *letter))
            fputc('\\', file);
        fputc(*letter == '\n' ? 'n' : *letter, file);
    }
    fprintf(file, "\",state=\"%s\"} %" PRIu32 "\n", state, count);
}

// The parts of a pool share its name, and are added up.
static void write_nodes(FILE *file, const struct head *head)
{
    struct intern names = {0};
    struct pool_size *sizes = memory_zeroed(head->cluster.pools.count, sizeof *sizes);
    for (uint32_t number = 0; number < head->cluster.pools.count; number++) {
        uint32_t name = intern_add_text(&names, head->cluster.pools.items[number].name);
        struct pool_size size = scaling_pool_size(head, number);
        sizes[name].up += size.up;
        sizes[name].booting += size.booting;
    }

    write_description(file, "nodes", "gauge", "Nodes of each pool, by state.");
    for (size_t name = 0; name < intern_count(&names); name++) {
        write_node_count(file, intern_at(&names, name), "up", sizes[name].up);
        write_node_count(file, intern_at(&names, name), "booting", sizes[name].booting);
    }
    free(sizes);
    intern_free(&names);
}

static void write_totals(FILE *file, const struct head *head)
{
    write_counter(file, "jobs_submitted_total", "Jobs accepted.", (double)head->submits);
    write_counter(file, "jobs_started_total", "Jobs started.", (double)head->starts);
    write_counter(file, "evictions_total",
                  "Jobs evicted by a higher priority, or with their nodes.",
                  (double)head->evictions);
    write_counter(file, "node_launches_total", "Nodes launched.", (double)head->launches);
    write_counter(file, "spot_losses_total", "Spot nodes taken away.", (double)head->spot_losses);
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
    write_nodes(file, &server->head);
    write_gauge(file, "connections", "Open connections.", (double)server->connections);
    write_totals(file, &server->head);
    write_responses_by_status(file, server);

    fclose(file);
    reply_ok(exchange, CONTENT_PROMETHEUS, body);
}
