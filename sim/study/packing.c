#include "sim/study/packing.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/io/json.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "sim/engine/shapes.h"
#include "sim/results/figures.h"
#include "workloads/synthetic/rng_streams.h"

enum { CURVE_POINTS = 130 };

struct filling {
    const struct packing *packing;
    struct workload workload;
    struct cluster cluster; // with its nodes shuffled, for ties go to the first
    double capacity;
    ARRAY(uint32_t) offers; // requests
    struct shapes shapes;
    double offered, allocated, placed, never_fitting;
};

static double gpus_of(const struct filling *filling, uint32_t index)
{
    return request_total(workload_request(&filling->workload, index)).gpus;
}

static bool draw_offers(struct filling *filling, gsl_rng *generator, struct error *error)
{
    const struct workload *workload = &filling->workload;
    double target = filling->packing->to * filling->capacity;
    double asked = 0;
    for (size_t job = 0; job < workload->jobs.count; job++) {
        array_push(&filling->offers, workload->jobs.items[job].request);
        asked += gpus_of(filling, array_last(&filling->offers));
    }
    if (asked == 0 || filling->capacity == 0)
        return fail(error, "`pack` fills GPUs, and %s",
                    asked > 0 ? "the cluster has none" : "no job asks for any");
    if ((double)workload->jobs.count * target / asked > WORKLOAD_MAX_JOBS)
        return fail(error, "it would take over %s to ask for that much; lower --to",
                    human_count(WORKLOAD_MAX_JOBS, "job").text);
    gsl_ran_shuffle(generator, filling->offers.items, filling->offers.count,
                    sizeof *filling->offers.items);
    if (asked > target) {
        while (asked > target)
            asked -= gpus_of(filling, array_pop(&filling->offers));
        return true;
    }
    for (;;) {
        uint32_t request =
            workload->jobs.items[gsl_rng_uniform_int(generator, workload->jobs.count)].request;
        if ((asked += gpus_of(filling, request)) > target)
            return true;
        array_push(&filling->offers, request);
    }
}

static struct packing_point point_of(struct filling *filling)
{
    return (struct packing_point){
        filling->offered / filling->capacity, filling->allocated / filling->capacity,
        query_fragmented(filling->shapes.scheduler, filling->shapes.jobs) / filling->capacity};
}

static void offer_all(struct filling *filling, packing_curve *curve)
{
    double step = filling->packing->to * filling->capacity / CURVE_POINTS;
    double next_point = 0;
    for (size_t index = 0; index < filling->offers.count; index++) {
        if (curve && filling->offered >= next_point) {
            array_push(curve, point_of(filling));
            next_point = (floor(filling->offered / step) + 1) * step;
        }
        uint32_t request = filling->offers.items[index];
        uint32_t shape = filling->shapes.of_request[request];
        bool is_placed = scheduler_place(filling->shapes.scheduler, shape);
        filling->offered += gpus_of(filling, request);
        filling->allocated += is_placed ? gpus_of(filling, request) : 0;
        filling->placed += is_placed;
        filling->never_fitting += scheduler_rejection(filling->shapes.scheduler, shape) != NULL;
    }
    if (curve)
        array_push(curve, point_of(filling));
}

static json_t *figures_of_filling(struct filling *filling)
{
    struct packing_point end = point_of(filling);
    struct capacity capacity = cluster_capacity(&filling->cluster);
    struct leftover left = query_leftover(filling->shapes.scheduler);
    json_t *figures = figures_of_cluster(&filling->cluster);
    json_put_number(figures, "offered", end.offered);
    json_put_number(figures, "allocated", end.allocated);
    json_put_number(figures, "fragmented", end.fragmented);
    json_t *use = json_put(figures, "utilization", json_object());
    json_put_number(use, "cpu", ratio((double)(capacity.cpus - left.cpus), (double)capacity.cpus));
    json_put_number(use, "memory", ratio(capacity.memory - left.memory, capacity.memory));
    json_put_number(use, "gpu", end.allocated);
    json_t *jobs = json_put(figures, "jobs", json_object());
    json_put_number(jobs, "offered", (double)filling->offers.count);
    json_put_number(jobs, "placed", filling->placed);
    json_put_number(jobs, "never_fitting", filling->never_fitting);
    return figures;
}

json_t *packing_perform(const struct packing *packing, uint32_t replication, packing_curve *curve,
                        struct warnings *warnings, struct error *error)
{
    const struct scenario *scenario = packing->scenario;
    struct filling filling = {
        packing, .cluster = {.pools = scenario->cluster_config.cluster.pools},
        .capacity = (double)cluster_capacity(&scenario->cluster_config.cluster).bookable};
    struct rng_streams rngs = rng_streams_init(scenario->seed, replication, "pack");

    // A job that overflowed a GPU's memory would fail, and so fill nothing.
    struct policy policy = policy_respecting_gpu_memory(&scenario->policy);
    json_t *figures = NULL;
    if (mix_build(&scenario->mix,
                  (struct draw){.seed = scenario->seed,
                                .replication = replication,
                                .growth = 1,
                                .submit_context = scenario_submit_context(scenario),
                                .is_timeless = true},
                  packing->file_cache, &filling.workload, warnings, error) &&
        draw_offers(&filling, rng_streams_open(&rngs, "jobs"), error)) {
        for (size_t node = 0; node < scenario->cluster_config.cluster.nodes.count; node++)
            array_push(&filling.cluster.nodes, scenario->cluster_config.cluster.nodes.items[node]);
        gsl_ran_shuffle(rng_streams_open(&rngs, "nodes"), filling.cluster.nodes.items,
                        filling.cluster.nodes.count, sizeof(struct node));
        filling.shapes = shapes_open(
            &(struct sim_config){&filling.cluster, &policy, .workload = &filling.workload,
                                 .seed = scenario_scheduler_seed(scenario, replication)},
            true);
        offer_all(&filling, curve);
        figures = figures_of_filling(&filling);
        shapes_close(&filling.shapes);
    }
    rng_streams_free(&rngs);
    array_free(&filling.cluster.nodes);
    array_free(&filling.offers);
    workload_free(&filling.workload);
    return figures;
}
