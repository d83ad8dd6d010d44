// Says what keeps a shape from starting, by asking what it would have to do without.
#include "scheduler/state.h"

static bool fits_changed(struct scheduler *scheduler, struct shape changed)
{
    changed.roomy.items = NULL;
    changed.roomy.count = changed.roomy.capacity = 0;
    changed.roomy_as_of = 0;
    bool fits = shape_fits(&scheduler->fitter, &changed, &scheduler->nodes.free);
    array_free(&changed.roomy);
    return fits;
}

static enum obstacle obstacle_of(struct scheduler *scheduler, struct shape *shape)
{
    const struct view *free = &scheduler->nodes.free;
    if (shape->tasks * shape->gpus > free->gpus)
        return OBSTACLE_GPUS;
    if (shape->tasks * shape->cpus > free->cpus)
        return OBSTACLE_CPUS;
    if (shape_fits(&scheduler->fitter, shape, free))
        return OBSTACLE_POLICY;
    struct shape lesser = *shape;
    lesser.resources = NULL;
    if (shape->resources && fits_changed(scheduler, lesser))
        return OBSTACLE_RESOURCES;
    lesser.memory = 0;
    if (shape->memory && fits_changed(scheduler, lesser))
        return OBSTACLE_MEMORY;
    lesser.cpus = 0;
    return shape->gpus && shape->cpus && fits_changed(scheduler, lesser) ? OBSTACLE_CPUS_BESIDE_GPUS
                                                                         : OBSTACLE_SCATTERED;
}

struct outlook scheduler_outlook(struct scheduler *scheduler, uint32_t shape)
{
    struct shape *wanted = scheduler->queue.lanes.items[shape].shape;
    if (wanted->obstacle_as_of != scheduler->nodes.changes)
        wanted->obstacle = (uint8_t)obstacle_of(scheduler, wanted);
    wanted->obstacle_as_of = scheduler->nodes.changes;
    return (struct outlook){wanted->obstacle,
                            {wanted->tasks * wanted->cpus, wanted->tasks * wanted->gpus},
                            wanted->memory};
}

struct totals scheduler_free(const struct scheduler *scheduler)
{
    return (struct totals){scheduler->nodes.free.cpus, scheduler->nodes.free.gpus};
}
