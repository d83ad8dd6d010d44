// What a job asks for: identical tasks that start together. Units are those of base/util/units.h.
// A request borrows all that it points to.
#pragma once

#include <stdbool.h>

#include "base/util/units.h"
#include "scheduler/request_ext.h"

struct request_source;

BEGIN_COMPARED_AS_BYTES

// A custom resource. A list of these, or of labels, ends with a NULL name. A NULL list is empty.
struct resource {
    const char *name;
    int64_t amount;
};

struct label {
    const char *name;
    const char *value; // on a request: "a", "in(a,b)", or either of those after "!"
};

struct request {
    int64_t tasks;
    int64_t nodes;        // exactly this many; 0 for any
    int64_t max_per_node; // of its tasks; 0 for any

    // For each task.
    int64_t cpus;
    int64_t memory;
    int64_t gpus;          // whole devices, or a fraction of one
    int64_t gpu_busy;      // the part of each device's time; the scheduler never reads it
    int64_t gpu_memory;    // on each device
    const char *gpu_model; // names joined by '|'; NULL for any
    const struct resource *resources;
    const struct label *labels;

    const struct request_ext *ext; // or NULL

    // For the caller: what the request was made from. The scheduler never reads it.
    const struct request_source *source;
};

END_COMPARED_AS_BYTES

// Never NULL.
static inline const struct request_ext *request_ext(const struct request *request)
{
    if (!request->ext)
        return &NO_REQUEST_EXT;
    return request->ext;
}

// Its next alternative, or its next group of bundles; NULL if it is the last part.
static inline const struct request *request_next_part(const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    if (ext->alternative)
        return ext->alternative;
    return ext->next_group;
}

// The part with this number, which must exist. The request itself is part 0.
static inline const struct request *request_part(const struct request *request, uint32_t part)
{
    for (uint32_t passed = 0; passed < part; passed++)
        request = request_next_part(request);
    return request;
}

// What the whole job asks for.
struct request_totals request_total(const struct request *request);

bool request_has_layout(const struct request *request);

// Whether its bundles must be placed one by one. Equal bundles that are packed, or strictly spread,
// are simply identical tasks.
static inline bool request_is_bundled(const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    return ext->strategy == STRATEGY_SPREAD || ext->next_group;
}

// Whether its own members say what it asks for, but for a site's rounding and defaults.
bool request_is_plain(const struct request *request);

// What a task takes of each of its devices: all of it, or its fraction.
static inline int64_t request_gpu_per_device(const struct request *request)
{
    return min_i64(request->gpus, WHOLE);
}

// Whether a device of this model suits the request. The model may be NULL.
bool request_allows_model(const struct request *request, const char *model);

// Whether a node with these labels meets one label of a request.
bool label_matches(const struct label *wanted, const struct label *labels);

// 0 if the list lacks the name.
int64_t resource_amount(const struct resource *resources, const char *name);

// Whether `word` is among the names in `list`, which are joined by '|'. The list may be NULL.
bool list_has(const char *list, const char *word);

// Whether two such lists have a name in common, whatever its letter case. Either may be NULL.
bool lists_meet_in_any_case(const char *list, const char *other);
