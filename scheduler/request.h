// What a job asks for: identical tasks that start together. Units are those of base/util/units.h.
#pragma once

#include <stdbool.h>

#include "base/util/units.h"
#include "scheduler/request_ext.h"

struct request_source;

BEGIN_COMPARED_AS_BYTES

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
    const struct request_ext *ext; // or NULL

    // For the caller: what the request was made from. The scheduler never reads it.
    const struct request_source *source;
};

END_COMPARED_AS_BYTES

static inline const struct request_ext *request_ext(const struct request *request)
{
    return request->ext ? request->ext : &NO_REQUEST_EXT;
}

// Its next alternative, or its next group of bundles; NULL if it is the last part.
static inline const struct request *request_next_part(const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    if (ext->alternative)
        return ext->alternative;
    return ext->next_group;
}

// Its alternative, or its group of bundles, with this number. The request itself is 0.
static inline const struct request *request_part(const struct request *request, uint32_t part)
{
    while (part-- > 0)
        request = request_next_part(request);
    return request;
}

struct request_totals request_total(const struct request *request);
bool request_has_layout(const struct request *request);

// Whether its bundles must be placed one by one.
static inline bool request_is_bundled(const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    return ext->strategy == STRATEGY_SPREAD || ext->next_group;
}

// Whether its own fields say what it asks for, but for a site's rounding and defaults.
bool request_is_plain(const struct request *request);

// Whether `word` is among the names in `list`, which are joined by '|' and may be NULL.
bool list_has(const char *list, const char *word);

// What a task books on each of its devices.
static inline int64_t request_piece(const struct request *request)
{
    return min_i64(request->gpus, WHOLE);
}

// 0 when the list lacks the name.
int64_t resource_amount(const struct resource *resources, const char *name);

// Whether a node with this GPU model (or NULL), or these labels, suits the request.
bool request_allows_model(const struct request *request, const char *model);
bool label_matches(const struct label *wanted, const struct label *labels);
