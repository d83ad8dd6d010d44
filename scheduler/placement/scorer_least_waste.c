// A node's waste is the part of its free GPUs that is likely to stay free once later jobs have
// filled it: holes that nothing fits, GPUs without the CPUs or memory to go with them, and idle
// GPUs that form no group. docs/fragmentation.md gives the rule and what its constants rest on.
#include "scheduler/placement/scorer.h"

#include <math.h>

#include "scheduler/rules.h"

// The chance that a hole gets no more offers, at each fraction that is offered to it.
#define LAST_OFFER 0.02

// Each of these takes a node to be filled with one kind of task alone, which overstates the waste:
// the rule itself will mix the kinds.
#define STRANDED_WEIGHT 0.5
#define UNGROUPED_WEIGHT 0.05

// What a free GPU is worth for each unit of pressure on its pool.
#define PRESSURE_WEIGHT 0.1

enum { STEPS = 1000, STEP = WHOLE / STEPS, MAX_TYPICALS = 64, BITS_KEPT = 4 };

struct lesson {
    double leftovers[STEPS + 1];    // that a device will end with, by what is free on it now
    const struct typical *typicals; // weighted by the GPUs that they ask for
    size_t count;
    double *pressures; // by pool
};

static int64_t rounded_down(int64_t amount)
{
    int shift = (int)max_i64(64 - __builtin_clzll((uint64_t)amount | 1) - BITS_KEPT, 0);
    return amount >> shift << shift;
}

static void round_off(struct shape *task)
{
    task->cpus = rounded_down(task->cpus);
    task->memory = rounded_down(task->memory);
}

// Fractions are offered as often as they occur, and a hole takes those that do it good.
static double leftover_of(const double *leftovers, const double *offers, double giving_up, int free)
{
    for (double expected = free * STEP;;) {
        double sum = giving_up * free * STEP;
        double weight = giving_up;
        for (int size = 1; size <= free; size++) {
            bool is_taken = offers[size] > 0 && leftovers[free - size] < expected;
            sum += is_taken ? offers[size] * leftovers[free - size] : 0;
            weight += is_taken ? offers[size] : 0;
        }
        if (!(sum < expected * weight) || sum / weight >= expected)
            return expected;
        expected = sum / weight;
    }
}

static void learn_leftovers(struct lesson *lesson, const typical_array *typicals)
{
    double pieces[STEPS + 1] = {0}; // by size
    double all = 0;
    for (size_t index = 0; index < typicals->count; index++) {
        const struct typical *typical = &typicals->items[index];
        double count = typical->weight * ceil(in_wholes(typical->task.gpus));
        pieces[max_i64(shape_piece(&typical->task) / STEP, 1)] += count;
        all += count;
    }
    for (int free = 1; free < STEPS; free++)
        lesson->leftovers[free] =
            leftover_of(lesson->leftovers, pieces, LAST_OFFER * (all - pieces[STEPS]), free);
    // An idle device has no choice: it goes to whichever task comes.
    for (int size = 1; size <= STEPS; size++)
        lesson->leftovers[STEPS] += ratio(pieces[size], all) * lesson->leftovers[STEPS - size];
}

// The demand for each of a pool's GPUs, if every task spread evenly over those that suit it. It is
// 1 everywhere unless some tasks are choosy.
static void learn_pressures(struct lesson *lesson, const typical_array *typicals,
                            const struct cluster *cluster)
{
    double all = (double)cluster_capacity(cluster).bookable;
    for (size_t index = 0; index < typicals->count; index++) {
        const uint8_t *suits = typicals->items[index].task.suits_pool;
        double open = 0;
        for (size_t pool = 0; pool < cluster->pools.count; pool++)
            open += suits[pool] ? (double)(cluster->pools.items[pool].nodes *
                                           pool_bookable(&cluster->pools.items[pool]))
                                : 0;
        for (size_t pool = 0; pool < cluster->pools.count; pool++)
            lesson->pressures[pool] +=
                suits[pool] ? typicals->items[index].weight * ratio(all, open) : 0;
    }
}

static void weigh_by_gpus(typical_array *typicals)
{
    double all = 0;
    for (size_t index = 0; index < typicals->count; index++)
        all += typicals->items[index].weight *= (double)typicals->items[index].task.gpus;
    for (size_t index = 0; index < typicals->count; index++)
        typicals->items[index].weight = ratio(typicals->items[index].weight, all);
    typicals_sort(typicals);
}

static const void *learn(const kind_array *kinds, const struct catalog *catalog,
                         struct arena *arena)
{
    struct lesson *lesson = arena_zeroed(arena, 1, sizeof *lesson);
    lesson->pressures =
        arena_zeroed(arena, catalog->cluster->pools.count, sizeof *lesson->pressures);
    typical_array typicals = typicals_of(kinds, round_off);
    learn_leftovers(lesson, &typicals);
    weigh_by_gpus(&typicals);
    learn_pressures(lesson, &typicals, catalog->cluster);
    while (lesson->count < typicals.count && lesson->count < MAX_TYPICALS &&
           typicals.items[lesson->count].weight > 0)
        lesson->count++;
    lesson->typicals =
        lesson->count ? arena_copy(arena, typicals.items, lesson->count * sizeof *typicals.items)
                      : NULL;
    array_free(&typicals);
    return lesson;
}

// The GPUs that the node's CPUs and memory would serve, in tasks like this one. Parts of a task
// count, so that the rule sees a shortage coming.
static double servable(const struct node_avail *room, const struct shape *task)
{
    double tasks = task->cpus ? (double)room->cpus / (double)task->cpus : INFINITY;
    return (task->memory ? fmin(tasks, (double)room->memory / (double)task->memory) : tasks) *
           (double)task->gpus;
}

static double waste(const void *learnt, const struct node_avail *room)
{
    const struct lesson *lesson = learnt;
    double free = 0;
    double in_holes = 0;
    for (int32_t device = 0; device < room->gpu_count; device++) {
        int32_t wholes = room->shares[device] / WHOLE;
        free += room->shares[device];
        in_holes += wholes * lesson->leftovers[STEPS] +
                    lesson->leftovers[room->shares[device] % WHOLE / STEP];
    }
    double stranded = 0, small_weight = 0, ungrouped = 0;
    for (size_t index = 0; free > 0 && index < lesson->count; index++) {
        const struct typical *typical = &lesson->typicals[index];
        const struct shape *task = &typical->task;
        if (!task->suits_pool[room->pool])
            continue;
        if (task->gpus > WHOLE) {
            ungrouped += typical->weight *
                         (double)(room->idle_gpus * WHOLE - avail_slots(room, task) * task->gpus);
        } else {
            stranded += typical->weight * fmax(free - in_holes - servable(room, task), 0);
            small_weight += typical->weight;
        }
    }
    return in_holes + STRANDED_WEIGHT * ratio(stranded, small_weight) +
           UNGROUPED_WEIGHT * ungrouped - PRESSURE_WEIGHT * lesson->pressures[room->pool] * free;
}

static int64_t rank(double added)
{
    return llround(added);
}

const struct scorer LEAST_WASTE = {learn, waste, rank};
