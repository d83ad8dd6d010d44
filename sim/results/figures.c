#include "sim/results/figures.h"

#include "base/util/date.h"
#include "base/util/version.h"
#include "sim/results/delays.h"
#include "sim/results/inventory.h"
#include "sim/results/lost_work.h"
#include "workloads/model/request_source.h"

static void add_resources(json_t *figures, const char *key, const double shares[LOAD_RESOURCES])
{
    json_t *object = json_put(figures, key, json_object());
    json_put_number(object, "cpu", shares[LOAD_CPU]);
    json_put_number(object, "memory", shares[LOAD_MEMORY]);
    json_put_number(object, "gpu", shares[LOAD_GPU]);
}

static void add_load(json_t *figures, const struct load *load)
{
    add_resources(figures, "offered_load", load->offered);
    json_put_number(figures, "arrival_period", load->period);
    json_put_number(figures, "overloaded", load->is_overloaded);
}

static void add_calendar(json_t *figures, const struct workload *workload)
{
    if (workload->epoch)
        json_put(figures, "start", json_string(date_phrase(workload->epoch, workload->zone).text));
    if (!workload->period_end)
        return;
    size_t already_running = 0;
    for (size_t index = 0; index < workload->jobs.count; index++)
        already_running += workload->jobs.items[index].already_running;
    json_t *period = json_put(figures, "period", json_object());
    json_put_number(period, "length", in_seconds(workload->period_end));
    json_put_number(period, "already_running", (double)already_running);
    if (workload->epoch)
        json_put(
            period, "end",
            json_string(date_phrase(workload->epoch + workload->period_end, workload->zone).text));
}

json_t *figures_of_cluster(const struct cluster *cluster)
{
    json_t *figures = json_object();
    struct capacity capacity = cluster_capacity(cluster);
    json_t *object = json_put(figures, "cluster", json_object());
    json_put_number(object, "nodes", (double)cluster->nodes.count);
    json_put_number(object, "cpus", in_wholes(capacity.cpus));
    json_put_number(object, "memory_mib", capacity.memory / MIB);
    json_put_number(object, "gpus", in_wholes(capacity.gpus));
    json_put_number(object, "bookable_gpus", in_wholes(capacity.bookable));
    json_put_number(object, "devices", in_wholes(capacity.devices));
    json_put_number(object, "price_per_hour", capacity.price_per_hour);
    return figures;
}

json_t *figures_of_request(const struct request *request)
{
    json_t *figures = json_pack("{sI sI sI ss?}", "tasks", (json_int_t)request->tasks, "nodes",
                                (json_int_t)request->nodes, "max_per_node",
                                (json_int_t)request->max_per_node, "gpu_model", request->gpu_model);
    json_put_number(figures, "cpus", in_wholes(request->cpus));
    json_put_number(figures, "memory_mib", (double)request->memory / MIB);
    json_put_number(figures, "gpus", in_wholes(request->gpus));
    json_put_number(figures, "gpu_memory_mib", (double)request->gpu_memory / MIB);
    json_t *resources = json_put(figures, "resources", json_object());
    for (const struct resource *each = request->resources; each && each->name; each++)
        json_put_number(resources, each->name, in_wholes(each->amount));
    json_t *labels = json_put(figures, "labels", json_object());
    for (const struct label *each = request->labels; each && each->name; each++)
        json_put(labels, each->name, json_string(each->value));
    json_put(figures, "sbatch",
             request_source(request)->sbatch ? json_of_words(request_source(request)->sbatch)
                                             : NULL);
    json_put(figures, "bundles",
             request_source(request)->bundles ? json_of_words(request_source(request)->bundles)
                                              : NULL);
    return figures;
}

static void add_counts(json_t *figures, const struct schedule *schedule, size_t first)
{
    size_t counts[JOB_STATES] = {0};
    for (size_t job = first; job < schedule->submitted; job++)
        counts[schedule->states[job]]++;
    json_t *object = json_put(figures, "jobs", json_object());
    json_put_number(object, "submitted", (double)(schedule->submitted - first));
    for (enum job_state state = 0; state < JOB_STATES; state++)
        json_put_number(object, JOB_STATE_NAMES[state], (double)counts[state]);
}

static void add_use(json_t *figures, const struct replication *run)
{
    const struct usage *usage = &run->schedule.usage;
    struct capacity capacity = cluster_capacity(run->config.cluster);
    int64_t span = sim_config_measured_time(&run->config, 0,
                                            sim_config_measured_end(&run->config, &run->schedule));
    double gpu_capacity = (double)((wide_int)capacity.gpus * span);
    const double shares[LOAD_RESOURCES] = {
        [LOAD_CPU] = ratio((double)usage->cpus, (double)((wide_int)capacity.cpus * span)),
        [LOAD_MEMORY] = ratio(usage->memory, capacity.memory * (double)span),
        [LOAD_GPU] = ratio(usage->allocated, gpu_capacity),
    };
    json_put_number(figures, "makespan", in_seconds(run->schedule.makespan));
    add_resources(figures, "utilization", shares);
    json_t *hours = json_put(figures, "gpu_hours", json_object());
    json_put_number(hours, "capacity", gpu_capacity / (WHOLE * HOUR));
    json_put_number(hours, "allocated", usage->allocated / (WHOLE * HOUR));
    json_put_number(hours, "booked", usage->booked / (WHOLE * HOUR));
    json_put_number(hours, "busy", usage->busy / (WHOLE * HOUR));
    json_put_number(hours, "lost", usage->lost / (WHOLE * HOUR));
    json_put_number(hours, "checkpoints", usage->checkpoints / (WHOLE * HOUR));
    json_put_number(hours, "wasted", (usage->lost + usage->checkpoints) / (WHOLE * HOUR));
    json_put_number(hours, "down", usage->down / (WHOLE * HOUR));
    json_t *interruptions = json_put(figures, "interruptions", json_object());
    json_put_number(interruptions, "evictions",
                    (double)usage->interruptions[INTERRUPTION_EVICTION]);
    json_put_number(interruptions, "by_nodes", (double)usage->interruptions[INTERRUPTION_NODE]);
    json_put_number(interruptions, "nodes_down", (double)usage->node_failures);
    json_put_number(figures, "cost", capacity.price_per_hour * (double)span / HOUR);
}

static bool is_cut_short(enum job_state state)
{
    return state == JOB_FAILED || state == JOB_TIMEOUT;
}

// Means over the jobs that are neither rejected nor cut short by sharing: an early death is no
// gain.
static void add_sharing(json_t *figures, const struct replication *run, size_t first)
{
    const struct schedule *schedule = &run->schedule;
    const struct schedule *unshared = run->unshared.outcomes ? &run->unshared : schedule;
    double jobs = 0, saved = 0, added = 0, slowed = 0, cut_short = 0;
    for (size_t job = first; schedule->added && job < schedule->submitted; job++) {
        bool is_harmed = is_cut_short(schedule_prospect(schedule, job)) &&
                         !is_cut_short(schedule_prospect(unshared, job));
        slowed += schedule->added[job] > 0;
        cut_short += is_harmed;
        if (is_harmed || schedule->states[job] == JOB_REJECTED ||
            unshared->states[job] == JOB_REJECTED)
            continue;
        jobs++;
        saved += (double)(schedule_wait_end(unshared, job) - schedule_wait_end(schedule, job));
        added += schedule->added[job] - (unshared == schedule ? 0 : schedule_added(unshared, job));
    }
    json_t *sharing = json_put(figures, "sharing", json_object());
    json_put_number(sharing, "wait_saved", ratio(saved, jobs) / SECOND);
    json_put_number(sharing, "run_time_added", ratio(added, jobs) / SECOND);
    json_put_number(sharing, "net_saved", ratio(saved - added, jobs) / SECOND);
    json_put_number(sharing, "slowed", slowed);
    json_put_number(sharing, "cut_short", cut_short);
}

json_t *figures_of(const struct replication *run)
{
    const struct job *jobs = run->workload.jobs.items;
    size_t first = 0;
    while (first < run->schedule.submitted && jobs[first].submit < run->config.warmup)
        first++;
    json_t *figures = figures_of_cluster(run->config.cluster);
    add_calendar(figures, &run->workload);
    add_load(figures, &run->load);
    add_counts(figures, &run->schedule, first);
    add_use(figures, run);
    delays_add(figures, run, first);
    add_sharing(figures, run, first);
    lost_work_add(figures, run, first);
    return figures;
}

json_t *figures_of_inputs(const struct replication *run)
{
    json_t *figures = figures_of_cluster(run->config.cluster);
    json_t *workload = json_put(figures, "workload", json_object());
    json_put_number(workload, "jobs", (double)run->workload.jobs.count);
    json_put_number(workload, "skipped", (double)run->workload.skipped);
    json_put_number(workload, "never_fitting", (double)run->load.never_fitting);
    json_put_number(workload, "cpu_seconds", run->load.cpu_seconds);
    json_put_number(workload, "gpu_seconds", run->load.gpu_seconds);
    add_calendar(figures, &run->workload);
    add_load(figures, &run->load);
    json_put(figures, "pools", inventory_of_pools(run->config.cluster));
    json_put(figures, "streams", inventory_of_streams(&run->workload));
    return figures;
}

json_t *summary_heading(const char *command, const struct scenario *scenario)
{
    json_t *summary = json_object();
    json_put(summary, "version", json_string(HEADROOM_VERSION));
    json_put_number(summary, "format", RESULT_FORMAT);
    json_put(summary, "command", json_string(command));
    json_put_number(summary, "seed", (double)scenario->seed);
    json_put_number(summary, "replications", scenario->replications);
    json_put_number(summary, "warmup", in_seconds(scenario->warmup));
    json_put(summary, "until",
             scenario->until == NEVER ? json_null() : json_of_number(in_seconds(scenario->until)));
    json_put(summary, "random", json_boolean(scenario_is_random(scenario)));
    json_put(summary, "foresight", json_boolean(policy_has_foresight(&scenario->policy)));
    json_put(summary, "shares_gpus",
             json_boolean(cluster_has_sharing(&scenario->cluster_config.cluster)));
    json_t *policy = json_put(summary, "policy", json_object());
    for (enum policy_part part = 0; part < POLICY_PARTS; part++)
        json_put(policy, POLICY_PART_NAMES[part],
                 json_string(policy_rule_name(&scenario->policy, part)));
    json_put(policy, "preempts", json_boolean(scenario->policy.min_runtime != NEVER));
    json_put(policy, "has_quotas", json_boolean(scenario->policy.quota_count > 0));
    return summary;
}
