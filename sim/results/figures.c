#include "sim/results/figures.h"

#include <math.h>

#include "base/util/date.h"
#include "base/util/version.h"
#include "scheduler/largest_size.h"
#include "sim/results/completions.h"
#include "sim/results/delays.h"
#include "sim/results/inventory.h"
#include "sim/results/lost_work.h"
#include "sim/results/node_supply.h"
#include "sim/results/pool_figures.h"
#include "sim/results/sharing_effect.h"
#include "workloads/model/request_source.h"

static void add_range(json_t *totals, const struct cluster *cluster)
{
    double min_nodes = 0;
    double fixed_nodes = 0;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        min_nodes += pool->autoscale.is_on ? pool->autoscale.min : pool->nodes;
        fixed_nodes += pool->autoscale.is_on ? 0 : pool->nodes;
    }

    double max_nodes = (double)cluster->nodes.count;
    if (cluster->max_scaled_nodes > 0)
        max_nodes = fmin(max_nodes, fixed_nodes + cluster->max_scaled_nodes);
    json_put_number(totals, "min_nodes", min_nodes);
    json_put_number(totals, "max_nodes", max_nodes);
}

json_t *figures_of_cluster(const struct cluster *cluster)
{
    struct capacity capacity = largest_capacity(cluster);
    json_t *figures = json_object();
    json_t *totals = json_put(figures, "cluster", json_object());
    json_put_number(totals, "nodes", (double)cluster->nodes.count);
    if (cluster_scales(cluster))
        add_range(totals, cluster);
    json_put_number(totals, "cpus", in_wholes(capacity.cpus));
    json_put_number(totals, "memory_mib", capacity.memory / MIB);
    json_put_number(totals, "gpus", in_wholes(capacity.gpus));
    json_put_number(totals, "bookable_gpus", in_wholes(capacity.bookable));
    json_put_number(totals, "devices", in_wholes(capacity.devices));
    json_put_number(totals, "price_per_hour", capacity.price_per_hour);
    return figures;
}

static json_t *text_or_null(const char *text)
{
    if (!text)
        return json_null();
    return json_of_text(text);
}

json_t *figures_of_request(const struct request *request)
{
    json_t *figures = json_object();
    json_put_number(figures, "tasks", (double)request->tasks);
    json_put_number(figures, "nodes", (double)request->nodes);
    json_put_number(figures, "max_per_node", (double)request->max_per_node);
    json_put(figures, "gpu_model", text_or_null(request->gpu_model));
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

    json_put(figures, "sbatch", text_or_null(request_source(request)->sbatch));
    json_put(figures, "bundles", text_or_null(request_source(request)->bundles));
    return figures;
}

json_t *json_of_date(const struct workload *workload, int64_t time)
{
    return json_string(date_phrase(workload->epoch + time, workload->zone).text);
}

// Adds `start` if the workload has dates, and `period` if it covers one.
static void add_calendar(json_t *figures, const struct workload *workload)
{
    bool has_dates = workload->epoch != 0;
    if (has_dates)
        json_put(figures, "start", json_of_date(workload, 0));
    if (workload->period_end == 0)
        return;

    size_t already_running = 0;
    for (size_t index = 0; index < workload->jobs.count; index++)
        if (workload->jobs.items[index].already_running)
            already_running++;

    json_t *period = json_put(figures, "period", json_object());
    json_put_number(period, "length", in_seconds(workload->period_end));
    json_put_number(period, "already_running", (double)already_running);
    if (has_dates)
        json_put(period, "end", json_of_date(workload, workload->period_end));
}

static void add_by_resource(json_t *figures, const char *key, const double ratios[LOAD_RESOURCES])
{
    json_t *object = json_put(figures, key, json_object());
    json_put_number(object, "cpu", ratios[LOAD_CPU]);
    json_put_number(object, "memory", ratios[LOAD_MEMORY]);
    json_put_number(object, "gpu", ratios[LOAD_GPU]);
}

static void add_offered_load(json_t *figures, const struct load *load)
{
    add_by_resource(figures, "offered_load", load->offered);
    json_put_number(figures, "arrival_period", load->period);

    // It is a number, so that its mean tells how many of the replications were overloaded.
    json_put_number(figures, "overloaded", load->is_overloaded ? 1 : 0);
}

// The load that is known before a run takes the cluster at its largest.
static void follow_capacity_with_load(json_t *figures, const struct replication *run)
{
    const struct workload *workload = &run->workload;
    int64_t from = 0;
    if (workload->period_end == 0 && workload->jobs.count > 0)
        from = workload->jobs.items[0].submit;
    int64_t to = from + (int64_t)(run->load.period * SECOND);

    struct mean_capacity mean = node_supply_capacity(run, from, to);
    struct capacity most = largest_capacity(run->config.cluster);
    const double *at_max = run->load.offered;
    const double offered[LOAD_RESOURCES] = {
        [LOAD_CPU] = ratio(at_max[LOAD_CPU] * (double)most.cpus, mean.cpus),
        [LOAD_MEMORY] = ratio(at_max[LOAD_MEMORY] * most.memory, mean.memory),
        [LOAD_GPU] = ratio(at_max[LOAD_GPU] * (double)most.bookable, mean.bookable),
    };
    add_by_resource(figures, "offered_load", offered);
    add_by_resource(figures, "offered_load_at_max", at_max);
}

static void add_job_counts(json_t *figures, const struct schedule *schedule, size_t first)
{
    size_t counts[JOB_STATES] = {0};
    for (size_t job = first; job < schedule->submitted; job++)
        counts[schedule->states[job]]++;

    json_t *jobs = json_put(figures, "jobs", json_object());
    json_put_number(jobs, "submitted", (double)(schedule->submitted - first));
    for (enum job_state state = 0; state < JOB_STATES; state++)
        json_put_number(jobs, JOB_STATE_NAMES[state], (double)counts[state]);

    size_t stranded = schedule->stranded ? counts[JOB_PENDING] : 0;
    if (schedule->peer_waits.deadlocked > 0)
        stranded += counts[JOB_RUNNING];
    json_put_number(jobs, "stranded", (double)stranded);
}

// GPU time is counted in ten-thousandths of a GPU times microseconds.
static double in_gpu_hours(double gpu_time)
{
    return gpu_time / (WHOLE * HOUR);
}

static void add_gpu_hours(json_t *figures, const struct usage *usage, double available_gpu_time)
{
    json_t *hours = json_put(figures, "gpu_hours", json_object());
    json_put_number(hours, "capacity", in_gpu_hours(available_gpu_time));
    json_put_number(hours, "allocated", in_gpu_hours(usage->allocated));
    json_put_number(hours, "booked", in_gpu_hours(usage->booked));
    json_put_number(hours, "busy", in_gpu_hours(usage->busy));
    json_put_number(hours, "lost", in_gpu_hours(usage->lost));
    json_put_number(hours, "checkpoints", in_gpu_hours(usage->checkpoints));
    json_put_number(hours, "wasted", in_gpu_hours(usage->lost + usage->checkpoints));
    json_put_number(hours, "down", in_gpu_hours(usage->down));
}

static void add_interruptions(json_t *figures, const struct usage *usage)
{
    json_t *counts = json_put(figures, "interruptions", json_object());
    json_put_number(counts, "evictions", (double)usage->interruptions[INTERRUPTION_EVICTION]);
    json_put_number(counts, "cancelled", (double)usage->cancelled_victims);
    json_put_number(counts, "by_nodes", (double)usage->interruptions[INTERRUPTION_NODE]);
    json_put_number(counts, "nodes_down", (double)usage->node_failures);
}

static void add_racks(json_t *figures, const struct schedule *schedule, size_t first)
{
    double added = 0;
    for (size_t job = first; schedule->rack_added && job < schedule->submitted; job++)
        added += schedule->rack_added[job];

    double spanning_jobs = (double)schedule->usage.spanning_jobs;
    json_t *racks = json_put(figures, "racks", json_object());
    json_put_number(racks, "spanning_jobs", spanning_jobs);
    json_put_number(racks, "run_time_added", ratio(added, spanning_jobs) / SECOND);
    json_put_number(racks, "gpu_hours_added", in_gpu_hours(schedule->usage.across_racks));
}

// Adds the figures that cover the measured time, which leaves out the warm-up.
static void add_usage(json_t *figures, const struct replication *run)
{
    const struct usage *usage = &run->schedule.usage;
    struct mean_capacity capacity = node_supply_capacity(run, run->config.warmup, NEVER);
    int64_t measured_time = node_supply_time(run);

    double available_cpu_time = capacity.cpus * (double)measured_time;
    double available_gpu_time = capacity.gpus * (double)measured_time;
    const double utilization[LOAD_RESOURCES] = {
        [LOAD_CPU] = ratio((double)usage->cpus, available_cpu_time),
        [LOAD_MEMORY] = ratio(usage->memory, capacity.memory * (double)measured_time),
        [LOAD_GPU] = ratio(usage->allocated, available_gpu_time),
    };

    add_by_resource(figures, "utilization", utilization);
    add_gpu_hours(figures, usage, available_gpu_time);
    add_interruptions(figures, usage);
    json_put_number(figures, "measured_time", in_seconds(measured_time));
}

// Jobs are numbered in order of submit, so those of the warm-up come first.
static size_t first_job_after_warmup(const struct replication *run)
{
    const struct job *jobs = run->workload.jobs.items;
    size_t first = 0;
    while (first < run->schedule.submitted && jobs[first].submit < run->config.warmup)
        first++;
    return first;
}

json_t *figures_of(const struct replication *run)
{
    json_t *figures = figures_of_cluster(run->config.cluster);
    add_calendar(figures, &run->workload);
    add_offered_load(figures, &run->load);
    if (cluster_scales(run->config.cluster))
        follow_capacity_with_load(figures, run);

    size_t first = first_job_after_warmup(run);
    add_job_counts(figures, &run->schedule, first);
    json_put_number(figures, "makespan", in_seconds(run->schedule.makespan));
    add_usage(figures, run);
    size_t measured_jobs = delays_add(figures, run, first);
    pool_figures_add(figures, run, measured_jobs);
    sharing_effect_add(figures, run, first);
    add_racks(figures, &run->schedule, first);
    lost_work_add(figures, run, first);
    completions_add(figures, run);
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
    add_offered_load(figures, &run->load);
    json_put(figures, "pools", inventory_of_pools(run->config.cluster));
    json_put(figures, "streams", inventory_of_streams(&run->workload));
    return figures;
}

// A sweep saves only the scenario that it began with, so this is where it keeps a varied script.
static void put_script(json_t *policy, const char *key, const struct own_rule *rule)
{
    if (rule)
        json_put(policy, key, json_of_text(rule->text));
}

static json_t *policy_as_json(const struct policy *policy, const struct cluster *cluster)
{
    json_t *object = json_object();
    for (enum policy_part part = 0; part < POLICY_PARTS; part++)
        if (part != POLICY_AUTOSCALER || cluster_scales(cluster))
            json_put(object, POLICY_PART_NAMES[part], json_string(policy_rule_name(policy, part)));
    put_script(object, "order_script", policy->own.order);
    put_script(object, "placement_script", policy->own.placement);
    json_put(object, "preempts", json_boolean(policy->min_runtime != NEVER));
    json_put(object, "has_quotas",
             json_boolean(policy->quota_count + policy->pod_rules.quota_count > 0));
    if (policy_scores_nodes(policy))
        json_put(object, "scoring",
                 json_string(SCORING_STRATEGY_NAMES[policy->pod_rules.scoring.strategy]));
    return object;
}

json_t *summary_heading(const char *command, const struct scenario *scenario)
{
    json_t *summary = json_object();
    json_put(summary, "version", json_string(HEADROOM_VERSION));
    json_put_number(summary, "format", RESULT_FORMAT);
    json_put(summary, "command", json_string(command));
    if (scenario->title)
        json_put(summary, "title", json_of_text(scenario->title));
    if (scenario->currency)
        json_put(summary, "currency", json_of_text(scenario->currency));

    json_put_number(summary, "seed", (double)scenario->seed);
    json_put_number(summary, "replications", scenario->replications);
    json_put_number(summary, "warmup", in_seconds(scenario->warmup));
    if (scenario->until == NEVER)
        json_put(summary, "until", json_null());
    else
        json_put_number(summary, "until", in_seconds(scenario->until));

    bool shares_gpus = cluster_has_sharing(&scenario->cluster_config.cluster);
    json_put(summary, "random", json_boolean(scenario_is_random(scenario)));
    json_put(summary, "foresight", json_boolean(policy_learns_in_advance(&scenario->policy)));
    json_put(summary, "shares_gpus", json_boolean(shares_gpus));
    json_put(summary, "policy",
             policy_as_json(&scenario->policy, &scenario->cluster_config.cluster));
    return summary;
}
