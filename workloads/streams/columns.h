// Which column of another's CSV holds what, and in which unit.
#pragma once

#include "base/io/doc.h"

enum column {
    COLUMN_ID,
    COLUMN_USER,
    COLUMN_GPU_MODEL,
    COLUMN_PARTITION,
    COLUMN_SUBMIT,
    COLUMN_START,
    COLUMN_END,
    COLUMN_RUNTIME,
    COLUMN_WAIT,
    COLUMN_LIMIT,
    COLUMN_MEMORY,
    COLUMN_CPUS,
    COLUMN_GPUS,
    COLUMN_TASKS,
    COLUMN_NODES,
    COLUMN_PRIORITY,
    COLUMN_KINDS,
};

struct column_map {
    const char *titles[COLUMN_KINDS]; // NULL where there is none
    int64_t units[COLUMN_KINDS];      // what 1 stands for; 0 if the cells say, or for the usual
    uint64_t digest;
};

// The map lives in `arena`; NULL with an error.
const struct column_map *column_map_read(const struct doc *map, struct arena *arena,
                                         struct error *error);
