#include "sim/packing.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#include "base/format.h"
#include "base/memory.h"
#include "files/json.h"
#include "sim/figures.h"
#include "sim/shapes.h"
#include "workloads/dice.h"

enum { CURVE_POINTS = 130 };

struct attempt {
    const struct packing *packing;
    struct workload workload;
    struct cluster cluster; // with its nodes shuffled, for ties go to the first
    double capacity;
    ARRAY(uint32_t) offers; // requests
    struct shapes shapes;
    double offered, allocated, placed, never_fitting;
};

static double gpus_of(const struct attempt *attempt, uint32_t index)
{
    const struct request *request = workload_request(&attempt->workload, index);
    return (double)request->tasks * (double)request->gpus;
}

static bool draw_offers(struct attempt *attempt, gsl_rng *generator, struct error *error)
{
    const struct workload *workload = &attempt->workload;
    double target = attempt->packing->to * attempt->capacity;
    double asked = 0;
    for (size_t job = 0; job < workload->jobs.count; job++) {
        array_push(&attempt->offers, workload->jobs.items[job].request);
        asked += gpus_of(attempt, array_last(&attempt->offers));
    }
    if (asked == 0 || attempt->capacity == 0)
        return fail(error, "`pack` fills GPUs, and %s",
                    asked ? "the cluster has none" : "no job asks for any");
    if ((double)workload->jobs.count * target / asked > WORKLOAD_MAX_JOBS)
        return fail(error, "it would take over %s to ask for that much; lower --to",
                    human_count(WORKLOAD_MAX_JOBS, "job").text);
    gsl_ran_shuffle(generator, attempt->offers.items, attempt->offers.count,
                    sizeof *attempt->offers.items);
    if (asked > target) {
        while (asked > target)
            asked -= gpus_of(attempt, array_pop(&attempt->offers));
        return true;
    }
    for (;;) {
        uint32_t request =
            workload->jobs.items[gsl_rng_uniform_int(generator, workload->jobs.count)].request;
        if ((asked += gpus_of(attempt, request)) > target)
            return true;
        array_push(&attempt->offers, request);
    }
}

static struct packing_point point_of(struct attempt *attempt)
{
    return (struct packing_point){
        attempt->offered / attempt->capacity, attempt->allocated / attempt->capacity,
        outlook_fragmented(attempt->shapes.scheduler, attempt->shapes.jobs) / attempt->capacity};
}

static void offer_all(struct attempt *attempt, packing_curve *curve)
{
    double step = attempt->packing->to * attempt->capacity / CURVE_POINTS;
    double next_point = 0;
    for (size_t index = 0; index < attempt->offers.count; index++) {
        if (curve && attempt->offered >= next_point) {
            array_push(curve, point_of(attempt));
            next_point = (floor(attempt->offered / step) + 1) * step;
        }
        uint32_t request = attempt->offers.items[index];
        uint32_t shape = attempt->shapes.of_request[request];
        bool is_placed = scheduler_place(attempt->shapes.scheduler, shape);
        attempt->offered += gpus_of(attempt, request);
        attempt->allocated += is_placed ? gpus_of(attempt, request) : 0;
        attempt->placed += is_placed;
        attempt->never_fitting += scheduler_rejection(attempt->shapes.scheduler, shape) != NULL;
    }
    if (curve)
        array_push(curve, point_of(attempt));
}

static json_t *figures_of_attempt(struct attempt *attempt)
{
    struct packing_point end = point_of(attempt);
    struct capacity capacity = cluster_capacity(&attempt->cluster);
    struct leftover left = outlook_leftover(attempt->shapes.scheduler);
    json_t *figures = figures_of_cluster(&attempt->cluster);
    json_put_number(figures, "offered", end.offered);
    json_put_number(figures, "allocated", end.allocated);
    json_put_number(figures, "fragmented", end.fragmented);
    json_t *use = json_put(figures, "utilization", json_object());
    json_put_number(use, "cpu", ratio((double)(capacity.cpus - left.cpus), (double)capacity.cpus));
    json_put_number(use, "memory", ratio(capacity.memory - left.memory, capacity.memory));
    json_put_number(use, "gpu", end.allocated);
    json_t *jobs = json_put(figures, "jobs", json_object());
    json_put_number(jobs, "offered", (double)attempt->offers.count);
    json_put_number(jobs, "placed", attempt->placed);
    json_put_number(jobs, "never_fitting", attempt->never_fitting);
    return figures;
}

json_t *packing_perform(const struct packing *packing, uint32_t replication, packing_curve *curve,
                        struct warnings *warnings, struct error *error)
{
    const struct scenario *scenario = packing->scenario;
    struct attempt attempt = {packing, .cluster = {.pools = scenario->cluster.pools},
                              .capacity = (double)cluster_capacity(&scenario->cluster).bookable};
    struct dice dice = dice_of(scenario->seed, replication, "pack");
    json_t *figures = NULL;
    if (mix_build(&scenario->mix, (struct draw){scenario->seed, replication, 1, true},
                  packing->shelf, &attempt.workload, warnings, error) &&
        draw_offers(&attempt, dice_for(&dice, "jobs"), error)) {
        for (size_t node = 0; node < scenario->cluster.nodes.count; node++)
            array_push(&attempt.cluster.nodes, scenario->cluster.nodes.items[node]);
        gsl_ran_shuffle(dice_for(&dice, "nodes"), attempt.cluster.nodes.items,
                        attempt.cluster.nodes.count, sizeof(struct node));
        attempt.shapes = shapes_open(
            &(struct setup){&attempt.cluster, &scenario->policy, .workload = &attempt.workload,
                            .seed = scenario_scheduler_seed(scenario, replication)},
            true);
        offer_all(&attempt, curve);
        figures = figures_of_attempt(&attempt);
        shapes_close(&attempt.shapes);
    }
    dice_free(&dice);
    array_free(&attempt.cluster.nodes);
    array_free(&attempt.offers);
    workload_free(&attempt.workload);
    return figures;
}
