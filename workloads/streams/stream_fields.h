// The job fields that a stream gives for all of its jobs. Each may be a distribution, from which
// every job draws its own value. A field fills in what a job lacks, or under `override` replaces
// what it has.
#pragma once

#include "workloads/requests/job_spec.h"
#include "workloads/synthetic/distribution.h"

struct stream_fields {
    field_set given;
    field_set overriding; // those of the given ones that replace a job's own
    bool limit_is_factor; // what is drawn for `limit` is a factor on the run time

    struct distribution distributions[FIELD_COUNT]; // that of `resources` is unused
    struct distribution *resources; // one for each resource, whose name its type has
    size_t resource_count;
};

// Reads the job fields in `map` and in its `override`, and passes over its other keys. What they
// point to lives in `arena` or is borrowed from the tree.
bool stream_fields_read(struct stream_fields *fields, const struct doc *map, struct arena *arena,
                        struct error *error);

static inline bool stream_fields_override(const struct stream_fields *fields, enum field field)
{
    return field_set_has(fields->overriding, field);
}

// Whether `sbatch` or `bundles` replaces the whole size of every job.
static inline bool stream_fields_replace_size(const struct stream_fields *fields)
{
    return stream_fields_override(fields, FIELD_SBATCH) ||
           stream_fields_override(fields, FIELD_BUNDLES);
}
