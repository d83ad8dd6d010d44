// The job fields that a request was made from, where the request itself does not show them. They
// are kept so that the job can be written to a file, or sent to a head, as it was given. The
// scheduler never reads them.
#pragma once

#include "scheduler/request.h"

BEGIN_COMPARED_AS_BYTES

// Each is NULL or 0 where the job did not give it.
struct request_source {
    const char *sbatch;
    const char *bundles;
    const char *strategy;
    const char *partition_name;
    const char *constraint;
    int64_t shards;
    int64_t mps;
};

END_COMPARED_AS_BYTES

// Never NULL.
static inline const struct request_source *request_source(const struct request *request)
{
    static const struct request_source NONE = {0};
    if (!request->source)
        return &NONE;
    return request->source;
}
