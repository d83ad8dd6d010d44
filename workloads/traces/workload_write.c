#include "workloads/traces/workload_write.h"

#include "base/io/csv_write.h"
#include "base/io/doc_write.h"
#include "base/util/format.h"
#include "workloads/model/request_source.h"
#include "workloads/requests/bundles.h"

void write_time(int64_t time, FILE *file, char after)
{
    csv_put_plain(file, time == NEVER ? "" : exact_seconds(time).text, after);
}

void write_job_owner(const struct workload *workload, const struct job_ids *ids, size_t job,
                     FILE *file)
{
    csv_put_text(file, job_id(ids, job), ',');
    csv_put_text(file, intern_at(&workload->streams, workload->jobs.items[job].stream), ',');
    csv_put_text(file, intern_at(&workload->users, workload->jobs.items[job].user), ',');
}

void write_job_size(const struct request *request, FILE *file)
{
    csv_put_plain(file, exact_count(request->tasks).text, ',');
    csv_put_plain(file, exact_amount(request->cpus).text, ',');
    csv_put_plain(file, exact_mebibytes(request->memory).text, ',');
    csv_put_plain(file, exact_amount(request->gpus).text, ',');
}

static void write_map(const struct doc *map, FILE *file, char after)
{
    struct error error; // none can come: the map was read as YAML
    char *yaml = map ? doc_yaml(map, 0, &error) : NULL;
    csv_put_text(file, yaml ? yaml : "", after);
    free(yaml);
}

static void write_maps(const struct request *request, FILE *file)
{
    struct arena arena = {0};
    struct origin nowhere = {0};
    const struct doc *resources = NULL;
    const struct doc *labels = NULL;
    for (const struct resource *each = request->resources; each && each->name; each++) {
        if (each->amount > AMOUNT_MAX) // only `sbatch` can ask for that, and it is written too
            continue;
        const char *amount = arena_text(&arena, exact_amount(each->amount).text);
        resources = doc_with(&arena, resources, each->name, doc_text(&arena, amount, nowhere));
    }
    for (const struct label *each = request->labels; each && each->name; each++)
        labels = doc_with(&arena, labels, each->name, doc_text(&arena, each->value, nowhere));
    write_map(resources, file, ',');
    write_map(labels, file, ',');
    arena_free(&arena);
}

static void write_text(const char *text, FILE *file, char after)
{
    csv_put_text(file, text ? text : "", after);
}

static void write_request(struct request request, FILE *file)
{
    const struct request_ext *ext = request_ext(&request);
    if (request_source(&request)->sbatch || request_source(&request)->bundles) {
        fputs(",,,,,,", file);
    } else {
        write_job_size(&request, file);
        csv_put_plain(file, request.nodes ? exact_count(request.nodes).text : "", ',');
        csv_put_plain(file, request.max_per_node ? exact_count(request.max_per_node).text : "",
                      ',');
    }
    csv_put_plain(file,
                  request.gpu_busy == request_piece(&request) ? ""
                                                              : exact_amount(request.gpu_busy).text,
                  ',');
    csv_put_plain(file,
                  request.gpu_memory
                      ? phrase_of("%.80sMiB", exact_mebibytes(request.gpu_memory).text).text
                      : "",
                  ',');
    write_text(request_source(&request)->sbatch ? NULL : request.gpu_model, file, ',');
    request.resources = request_source(&request)->bundles ? NULL : request.resources;
    write_maps(&request, file);
    csv_put_plain(file,
                  ext->queue.priority ? phrase_of("%lld", (long long)ext->queue.priority).text : "",
                  ',');
    write_time(ext->queue.checkpoint.every ? ext->queue.checkpoint.every : NEVER, file, ',');
    write_time(ext->queue.checkpoint.every ? ext->queue.checkpoint.cost : NEVER, file, ',');
    write_text(request_source(&request)->partition_name, file, ',');
    write_text(ext->queue.names[QUEUE_NAME_THROTTLE], file, ',');
    write_text(request_source(&request)->sbatch, file, ',');
    write_text(request_source(&request)->bundles, file, ',');
    csv_put_plain(file, STRATEGY_NAMES[ext->strategy], ',');
}

void workload_write(const struct workload *workload, const struct job_ids *ids, FILE *file)
{
    fputs("id,stream,user,submit,runtime,limit,cancel,tasks,cpus,memory_mib,gpus,nodes,"
          "max_per_node,gpu_busy,gpu_memory,gpu_model,resources,labels,priority,checkpoint,"
          "checkpoint_cost,partition,throttle,sbatch,bundles,strategy,recorded_wait,"
          "constraint,shards,mps,already_running\n",
          file);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        write_job_owner(workload, ids, index, file);
        write_time(job->submit, file, ',');
        write_time(job->runtime, file, ',');
        write_time(job->limit, file, ',');
        write_time(job->cancel, file, ',');
        write_request(*workload_request(workload, job->request), file);
        write_time(job->recorded_wait, file, ',');
        const struct request *request = workload_request(workload, job->request);
        write_text(request_source(request)->constraint, file, ',');
        csv_put_plain(file,
                      request_source(request)->shards
                          ? exact_count(request_source(request)->shards).text
                          : "",
                      ',');
        csv_put_plain(file,
                      request_source(request)->mps ? exact_count(request_source(request)->mps).text
                                                   : "",
                      ',');
        csv_put_plain(file, job->already_running ? "true" : "", '\n');
    }
}
