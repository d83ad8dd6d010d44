// Slurm's names for trackable resources (TRES), and its lists of them, such as cpu=16,gres/gpu=8.
#pragma once

#include "base/util/arena.h"
#include "base/util/names.h"
#include "scheduler/tres.h"
#include "workloads/model/value.h"

// Reads a name such as CPU, Mem, GRES/gpu, gres/gpu:a100 or license/matlab, in any case. The TRES
// borrows from `name`. Returns false for one that is not modelled, such as energy or fs/disk.
bool slurm_tres_named(const char *name, struct tres *tres);

struct tres_item {
    const char *name;
    const char *value; // NULL if the item has no '='
};

// Reads the item of a list at `cursor`, and moves `cursor` past the item's comma. Returns false at
// the end of the list. The item's texts live in `arena`.
bool slurm_tres_next(const char **cursor, struct tres_item *item, struct arena *arena);

// The names in a list of licences or of custom resources, which may be NULL.
static inline struct names resource_names(const struct resource *resources)
{
    return NAMES_OF(resources, resources_count(resources));
}

static inline bool resources_include(const struct resource *resources, const char *name)
{
    return names_find(resource_names(resources), name) != NO_INDEX;
}
