#include "sim/results/kept_alive.h"

#include "base/io/csv_write.h"
#include "base/util/format.h"
#include "sim/engine/instance_use.h"
#include "workloads/traces/workload_write.h"

enum { MAX_JOBS_LISTED = 5 };

struct costliest {
    size_t jobs[MAX_JOBS_LISTED + 1];
    size_t count;
};

// Where nodes have no price, the time decides.
static bool costs_more(struct kept_alive one, struct kept_alive other)
{
    if (one.cost > other.cost || one.cost < other.cost)
        return one.cost > other.cost;
    return one.time > other.time;
}

static void consider(struct costliest *list, const struct kept_alive *by_job, size_t job)
{
    size_t place = list->count;
    for (; place > 0 && costs_more(by_job[job], by_job[list->jobs[place - 1]]); place--)
        list->jobs[place] = list->jobs[place - 1];
    list->jobs[place] = job;
    if (list->count < MAX_JOBS_LISTED)
        list->count++;
}

static json_t *figures_of_job(const struct replication *run, size_t job, struct kept_alive kept)
{
    byte_array id = {0};
    job_put_wanted_id(&id, &run->workload, &run->workload.jobs.items[job]);
    array_push(&id, '\0');

    json_t *figures = json_object();
    json_put(figures, "id", json_of_text((const char *)id.items));
    json_put_number(figures, "node_hours", (double)kept.time / HOUR);
    json_put_number(figures, "cost", kept.cost);
    array_free(&id);
    return figures;
}

json_t *kept_alive_costliest(const struct replication *run)
{
    json_t *jobs = json_array();
    const struct instance_usage *usage = run->schedule.usage.of_instances;
    if (!usage)
        return jobs;

    struct costliest list = {0};
    for (size_t job = 0; job < run->schedule.submitted; job++)
        if (usage->by_job[job].time > 0)
            consider(&list, usage->by_job, job);

    for (size_t index = 0; index < list.count; index++) {
        size_t job = list.jobs[index];
        json_array_append_new(jobs, figures_of_job(run, job, usage->by_job[job]));
    }
    return jobs;
}

void kept_alive_write(const struct replication *run, const struct job_ids *ids, FILE *file)
{
    fputs("job,node_seconds,cost\n", file);
    for (size_t job = 0; job < run->schedule.submitted; job++) {
        struct kept_alive kept = run->schedule.usage.of_instances->by_job[job];
        if (kept.time == 0)
            continue;

        csv_put_text(file, job_id(ids, job), ',');
        write_time(kept.time, file, ',');
        csv_put_plain(file, phrase_of("%.4f", kept.cost).text, '\n');
    }
}
