#include "sim/engine/causes.h"

const char *const CAUSE_NAMES[CAUSES] = {
    [CAUSE_QUOTA] = "quota",
    [CAUSE_LIMIT] = "limit",
    [CAUSE_LICENCE] = "licence",
    [CAUSE_RESERVATION] = "reservation",
    [CAUSE_DEPENDENCY] = "dependency",
    [CAUSE_DOWN] = "down",
    [CAUSE_BOOT] = "boot",
    [CAUSE_FULL] = "full",
    [CAUSE_FRAGMENTED] = "fragmented",
    [CAUSE_CPU] = "cpu",
    [CAUSE_MEMORY] = "memory",
    [CAUSE_GPU_MEMORY] = "gpu_memory",
    [CAUSE_RESOURCES] = "resources",
    [CAUSE_QUEUE] = "queue",
    [CAUSE_HEAD] = "head",
    [CAUSE_NO_DEMAND] = "no_demand",
};
