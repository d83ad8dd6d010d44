// Each step rounds just as Kubernetes' does, since a score is a whole number and ties matter.
#include "scheduler/placement/pod_scores.h"

#include <math.h>

#include "scheduler/selector.h"
#include "scheduler/taints.h"

// One resource of a node. It is left out of a score if `allocatable` is 0.
struct usage {
    int64_t allocatable;
    int64_t used;  // before the new tasks
    int64_t asked; // by each of those
};

static struct usage custom_usage(const struct scored_node *node, const char *name)
{
    uint32_t index = intern_find(&node->catalog->resource_names, name, strlen(name));
    if (index == NO_INDEX || !node->shape->resources)
        return (struct usage){0};

    int64_t allocatable = resource_amount(node->avail->spec->resources, name);
    return (struct usage){.allocatable = allocatable,
                          .used = allocatable - node->avail->resources[index],
                          .asked = node->shape->resources[index]};
}

static struct usage usage_of(const struct scored_node *node, struct tres tres)
{
    const struct node_avail *avail = node->avail;
    const struct pool *pool = avail->spec;
    if (tres.kind == TRES_CPUS)
        return (struct usage){pool->cpus, pool->cpus - avail->cpus, node->shape->cpus};
    if (tres.kind == TRES_MEMORY && pool->memory == MEMORY_UNLIMITED)
        return (struct usage){0};
    if (tres.kind == TRES_MEMORY)
        return (struct usage){pool->memory, pool->memory - avail->memory, node->shape->memory};

    // Any other resource counts only for a pod that asks for it.
    struct usage usage = {.allocatable = pool_bookable(pool), .asked = node->shape->gpus};
    if (tres.kind == TRES_GPUS)
        usage.used = usage.allocatable - avail_free_gpus(avail);
    else
        usage = custom_usage(node, tres.name);
    return usage.asked > 0 ? usage : (struct usage){0};
}

// With the new tasks, and no more than the node has.
static int64_t total_use(struct usage usage, int64_t tasks)
{
    wide_int total = usage.used + (wide_int)usage.asked * tasks;
    return total < usage.allocatable ? (int64_t)total : usage.allocatable;
}

static struct usage usage_for_fit(const struct scored_node *node, struct tres tres)
{
    struct usage usage = usage_of(node, tres);
    struct pod_amounts scored = request_scored_amounts(node->shape->request);
    if (tres.kind == TRES_CPUS) {
        usage.used += node->surplus.cpus;
        usage.asked = scored.cpus;
    } else if (tres.kind == TRES_MEMORY) {
        usage.used += node->surplus.memory;
        usage.asked = scored.memory;
    }
    return usage;
}

static int64_t score_on_shape(const struct scoring *scoring, int64_t utilisation)
{
    const struct shape_point *points = scoring->points;
    if (utilisation <= points[0].utilisation)
        return points[0].score;

    for (size_t index = 1; index < scoring->point_count; index++) {
        struct shape_point from = points[index - 1];
        struct shape_point to = points[index];
        if (utilisation <= to.utilisation)
            return from.score + (to.score - from.score) * (utilisation - from.utilisation) /
                                    (to.utilisation - from.utilisation);
    }
    return points[scoring->point_count - 1].score;
}

static int64_t score_one_resource(const struct scoring *scoring, int64_t used, int64_t allocatable)
{
    if (scoring->strategy == SCORING_LEAST_ALLOCATED)
        return (allocatable - used) * MAX_SCORE / allocatable;

    int64_t utilisation = used * MAX_SCORE / allocatable;
    if (scoring->strategy == SCORING_MOST_ALLOCATED)
        return utilisation;
    return score_on_shape(scoring, utilisation);
}

static int64_t fit_score(const struct scoring *scoring, const struct scored_node *node)
{
    bool is_by_shape = scoring->strategy == SCORING_BY_SHAPE;
    int64_t sum = 0;
    int64_t weights = 0;
    for (size_t index = 0; index < scoring->fit.count; index++) {
        struct scored_resource resource = scoring->fit.items[index];
        struct usage usage = usage_for_fit(node, resource.tres);
        if (usage.allocatable == 0)
            continue;

        // A shape leaves out the resources that score 0.
        int64_t used = total_use(usage, node->tasks);
        int64_t score = score_one_resource(scoring, used, usage.allocatable);
        if (score == 0 && is_by_shape)
            continue;
        sum += resource.weight * score;
        weights += resource.weight;
    }

    if (weights == 0)
        return 0;
    if (is_by_shape)
        return llround((double)sum / (double)weights);
    return sum / weights;
}

static double standard_deviation(const double *fractions, size_t count)
{
    if (count < 2)
        return 0;
    if (count == 2)
        return fabs((fractions[0] - fractions[1]) / 2);

    double mean = 0;
    for (size_t index = 0; index < count; index++)
        mean += fractions[index];
    mean /= (double)count;

    double squares = 0;
    for (size_t index = 0; index < count; index++)
        squares += (fractions[index] - mean) * (fractions[index] - mean);
    return sqrt(squares / (double)count);
}

static int64_t balanced_score(const struct scoring *scoring, const struct scored_node *node)
{
    double fractions[MAX_SCORED_RESOURCES];
    size_t count = 0;
    bool asks_for_any = false;
    for (size_t index = 0; index < scoring->balanced.count; index++) {
        struct usage usage = usage_of(node, scoring->balanced.items[index].tres);
        if (usage.allocatable == 0)
            continue;

        fractions[count] = (double)total_use(usage, node->tasks) / (double)usage.allocatable;
        count++;
        if (usage.asked > 0)
            asks_for_any = true;
    }

    if (!asks_for_any)
        return 0;
    return (int64_t)((1 - standard_deviation(fractions, count)) * MAX_SCORE);
}

int64_t pod_resource_score(const struct scoring *scoring, const struct scored_node *node)
{
    return scoring->weights[SCORE_FIT] * fit_score(scoring, node) +
           scoring->weights[SCORE_BALANCED] * balanced_score(scoring, node);
}

struct node_preference pod_preference(const struct pod *pod, const struct pool *pool,
                                      const char *node_name)
{
    struct selectable node = {.labels = pool->labels, .node_name = node_name};
    return (struct node_preference){
        .avoided_taints = (int32_t)taints_untolerated(pool->taints, pod->tolerations).avoided,
        .affinity = (int32_t)preferences_weight(pod->preferences, node),
    };
}

static int64_t part_of_most(int64_t amount, int64_t most)
{
    return most > 0 ? MAX_SCORE * amount / most : 0;
}

int64_t pod_preference_score(const struct scoring *scoring, struct node_preference node,
                             struct node_preference most)
{
    int64_t taints = MAX_SCORE - part_of_most(node.avoided_taints, most.avoided_taints);
    int64_t affinity = part_of_most(node.affinity, most.affinity);
    return scoring->weights[SCORE_TAINTS] * taints + scoring->weights[SCORE_AFFINITY] * affinity;
}
