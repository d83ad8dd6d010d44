#include "sim/study/packing.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

#include "base/io/json.h"
#include "base/util/format.h"
#include "scheduler/largest_size.h"
#include "sim/engine/shapes.h"
#include "sim/results/figures.h"
#include "workloads/synthetic/rng_streams.h"

enum { CURVE_POINTS = 130 };

// One replication of the experiment. GPUs are counted in ten-thousandths.
struct packing_run {
    const struct scenario *scenario;
    uint32_t replication;
    double bookable_gpus;
    double target_gpus; // the most that the offers may ask for in all

    struct workload workload;
    ARRAY(uint32_t) offers; // the request of each job to offer, in order
    struct cluster
        cluster; // owns its lists of pools and nodes, and borrows the rest from the scenario
    struct shapes shapes;

    double offered_gpus;
    double allocated_gpus;
    size_t placed_jobs;
    size_t never_fitting_jobs;
    size_t kept_out_jobs[SCHEDULER_CAUSES]; // those for which there was room
};

static double request_gpus(const struct packing_run *run, uint32_t request)
{
    return request_total(workload_request(&run->workload, request)).gpus;
}

// Drops offers from the end until they ask for no more than the target.
static void trim_offers(struct packing_run *run, double asked_gpus)
{
    while (asked_gpus > run->target_gpus) {
        uint32_t request = array_pop(&run->offers);
        asked_gpus -= request_gpus(run, request);
    }
}

// Offers jobs again, drawn with replacement, until the next one would exceed the target.
static void extend_offers(struct packing_run *run, double asked_gpus, gsl_rng *rng)
{
    for (;;) {
        size_t job = gsl_rng_uniform_int(rng, run->workload.jobs.count);
        uint32_t request = run->workload.jobs.items[job].request;
        asked_gpus += request_gpus(run, request);
        if (asked_gpus > run->target_gpus)
            return;
        array_push(&run->offers, request);
    }
}

// Shuffles the workload's jobs, and then takes fewer or more of them to come up to the target.
static bool draw_offers(struct packing_run *run, gsl_rng *rng, struct error *error)
{
    size_t job_count = run->workload.jobs.count;
    double asked_gpus = 0;
    for (size_t job = 0; job < job_count; job++) {
        uint32_t request = run->workload.jobs.items[job].request;
        array_push(&run->offers, request);
        asked_gpus += request_gpus(run, request);
    }

    if (asked_gpus == 0)
        return fail(error, "`pack` fills GPUs, and no job asks for any");
    if (run->bookable_gpus == 0)
        return fail(error, "`pack` fills GPUs, and the cluster has none");
    double expected_offers = (double)job_count * run->target_gpus / asked_gpus;
    if (expected_offers > WORKLOAD_MAX_JOBS)
        return fail(error, "it would take over %s to ask for that much; lower --to",
                    human_count(WORKLOAD_MAX_JOBS, "job").text);

    gsl_ran_shuffle(rng, run->offers.items, run->offers.count, sizeof *run->offers.items);
    if (asked_gpus > run->target_gpus)
        trim_offers(run, asked_gpus);
    else
        extend_offers(run, asked_gpus, rng);
    return true;
}

// Where the pools that scale have a maximum together, it keeps the nodes that give the most GPUs.
static struct cluster copy_at_largest_size(const struct cluster *original)
{
    struct cluster copy = *original;
    memset(&copy.pools, 0, sizeof copy.pools);
    memset(&copy.nodes, 0, sizeof copy.nodes);
    for (size_t pool = 0; pool < original->pools.count; pool++)
        cluster_add_pool(&copy, original->pools.items[pool]);

    uint32_t *sizes = largest_sizes_for_gpus(original);
    for (size_t index = 0; index < original->nodes.count; index++) {
        struct node node = original->nodes.items[index];
        struct pool *pool = &copy.pools.items[node.pool];
        if (pool->nodes < sizes[node.pool]) {
            array_push(&copy.nodes, node);
            pool->nodes++;
        }
    }
    free(sizes);
    return copy;
}

// Ties in placement go to the first node, so each replication gets its own order of nodes.
static void shuffle_nodes(struct cluster *cluster, gsl_rng *rng)
{
    gsl_ran_shuffle(rng, cluster->nodes.items, cluster->nodes.count, sizeof *cluster->nodes.items);
}

static struct packing_point current_point(const struct packing_run *run)
{
    double fragmented_gpus = query_fragmented(run->shapes.scheduler, run->shapes.jobs);
    return (struct packing_point){
        .offered = run->offered_gpus / run->bookable_gpus,
        .allocated = run->allocated_gpus / run->bookable_gpus,
        .fragmented = fragmented_gpus / run->bookable_gpus,
    };
}

static void offer_job(struct packing_run *run, uint32_t request)
{
    struct scheduler *scheduler = run->shapes.scheduler;
    uint32_t shape = run->shapes.of_request[request];
    double gpus = request_gpus(run, request);
    run->offered_gpus += gpus;

    if (scheduler_place(scheduler, shape)) {
        run->allocated_gpus += gpus;
        run->placed_jobs++;
    } else if (scheduler_rejection(scheduler, shape)) {
        run->never_fitting_jobs++;
    } else if (query_is_held_despite_room(scheduler, shape)) {
        run->kept_out_jobs[query_cause(scheduler, shape)]++;
    }
}

static void offer_all_jobs(struct packing_run *run, packing_curve *curve)
{
    double gpus_per_point = run->target_gpus / CURVE_POINTS;
    double next_point_at = 0;
    for (size_t index = 0; index < run->offers.count; index++) {
        if (curve && run->offered_gpus >= next_point_at) {
            array_push(curve, current_point(run));
            next_point_at = (floor(run->offered_gpus / gpus_per_point) + 1) * gpus_per_point;
        }
        offer_job(run, run->offers.items[index]);
    }

    if (curve)
        array_push(curve, current_point(run));
}

static json_t *final_figures(const struct packing_run *run)
{
    struct packing_point end = current_point(run);
    json_t *figures = figures_of_cluster(&run->cluster);
    json_put_number(figures, "offered", end.offered);
    json_put_number(figures, "allocated", end.allocated);
    json_put_number(figures, "fragmented", end.fragmented);

    struct capacity capacity = cluster_capacity(&run->cluster);
    struct leftover left = query_leftover(run->shapes.scheduler);
    double used_cpus = (double)(capacity.cpus - left.cpus);
    double used_memory = capacity.memory - left.memory;
    json_t *utilization = json_put(figures, "utilization", json_object());
    json_put_number(utilization, "cpu", ratio(used_cpus, (double)capacity.cpus));
    json_put_number(utilization, "memory", ratio(used_memory, capacity.memory));
    json_put_number(utilization, "gpu", end.allocated);

    json_t *jobs = json_put(figures, "jobs", json_object());
    json_put_number(jobs, "offered", (double)run->offers.count);
    json_put_number(jobs, "placed", (double)run->placed_jobs);
    json_put_number(jobs, "never_fitting", (double)run->never_fitting_jobs);

    json_t *kept_out = json_put(jobs, "kept_out", json_object());
    for (enum cause cause = CAUSE_QUOTA; cause <= CAUSE_LICENCE; cause++)
        json_put_number(kept_out, CAUSE_NAMES[cause], (double)run->kept_out_jobs[cause]);
    return figures;
}

// Offers the jobs to a new scheduler, and returns the figures; NULL with an error.
static json_t *pack_offers(struct packing_run *run, packing_curve *curve, struct error *error)
{
    // A job that overflowed a GPU's memory would fail, and so fill nothing.
    struct policy policy = policy_respecting_gpu_memory(&run->scenario->policy);
    struct sim_config config = {
        .cluster = &run->cluster,
        .policy = &policy,
        .workload = &run->workload,
        .seed = scenario_scheduler_seed(run->scenario, run->replication),
    };

    run->shapes = shapes_open(&config, true);
    offer_all_jobs(run, curve);
    json_t *figures = NULL;
    if (scheduler_check_own_rules(run->shapes.scheduler, error))
        figures = final_figures(run);
    shapes_close(&run->shapes);
    return figures;
}

// Draws all that is random: the workload, the offers and the order of the nodes.
static bool draw_inputs(struct packing_run *run, struct file_cache *file_cache,
                        struct warnings *warnings, struct error *error)
{
    const struct scenario *scenario = run->scenario;
    struct mix_options draw = {
        .seed = scenario->seed,
        .replication = run->replication,
        .growth = 1,
        .submit_context = scenario_submit_context(scenario),
        .is_timeless = true,
    };
    if (!mix_build(&scenario->mix, draw, file_cache, &run->workload, warnings, error))
        return false;

    struct rng_streams rngs = rng_streams_init(scenario->seed, run->replication, "pack");
    bool succeeded = draw_offers(run, rng_streams_open(&rngs, "jobs"), error);
    if (succeeded)
        shuffle_nodes(&run->cluster, rng_streams_open(&rngs, "nodes"));
    rng_streams_free(&rngs);
    return succeeded;
}

json_t *packing_run_replication(const struct packing *packing, uint32_t replication,
                                packing_curve *curve, struct warnings *warnings,
                                struct error *error)
{
    struct cluster cluster = copy_at_largest_size(&packing->scenario->cluster_config.cluster);
    double bookable_gpus = (double)cluster_capacity(&cluster).bookable;
    struct packing_run run = {
        .scenario = packing->scenario,
        .replication = replication,
        .cluster = cluster,
        .bookable_gpus = bookable_gpus,
        .target_gpus = packing->to * bookable_gpus,
    };

    json_t *figures = NULL;
    if (draw_inputs(&run, packing->file_cache, warnings, error))
        figures = pack_offers(&run, curve, error);

    cluster_free(&run.cluster);
    array_free(&run.offers);
    workload_free(&run.workload);
    return figures;
}
