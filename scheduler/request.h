// What a job asks for: identical tasks that start together. Units are those of base/units.h.
#pragma once

#include <stdbool.h>

#include "base/units.h"

// Lists of these end with a NULL name. A NULL list is empty.
struct resource {
    const char *name;
    int64_t amount;
};

struct label {
    const char *name;
    const char *value; // on a request: "a", "in(a,b)", or either after "!"
};

struct request {
    int64_t tasks;
    int64_t nodes;        // exactly this many; 0 for any
    int64_t max_per_node; // 0 for any

    // For each task.
    int64_t cpus;
    int64_t memory;
    int64_t gpus;          // whole devices, or a fraction of one
    int64_t gpu_busy;      // the part of each device's time; the scheduler never looks at it
    int64_t gpu_memory;    // on each device
    const char *gpu_model; // names joined by '|'; NULL for any
    const struct resource *resources;
    const struct label *labels;
};

// What a task books on each of its devices.
static inline int64_t request_piece(const struct request *request)
{
    return least(request->gpus, WHOLE);
}

// 0 when the list lacks the name.
int64_t resource_amount(const struct resource *resources, const char *name);

// Whether a node with this GPU model (or NULL), or these labels, suits the request.
bool request_allows_model(const struct request *request, const char *model);
bool label_matches(const struct label *wanted, const struct label *labels);
