// Builds the request for a job spec on the cluster at hand.
//
// Most jobs need only a plain request. One that names a partition, a constraint, shards or sbatch
// options gets a list of alternatives, which the scheduler tries in order, and one with Ray's
// bundles gets a list of groups; see request_parts.h.
//
// Every text and list that a request points to is interned, so requests that ask for the same are
// equal byte for byte.
#pragma once

#include "base/util/warnings.h"
#include "workloads/model/request_source.h"
#include "workloads/model/slurm_config.h"
#include "workloads/requests/job_spec.h"

// One alternative of a request, or one group of its bundles, while it is being built. It holds by
// value what a finished request points to.
struct request_part {
    struct request request;
    struct request_ext ext;
    struct request_source source;
};

typedef ARRAY(struct request_part) request_part_array;

// Who submits the job at hand.
struct submitter {
    const char *user;
    bool is_named; // the user is somebody's name, and does not just stand for the job's stream

    // The fields that are as a log recorded them; none if the job is from no log. The caller may
    // set them, after request_builder_next_job.
    field_set logged;
    int64_t logged_start; // with those, when it really started, on the run's clock; or NEVER
};

// The warnings that name only the first job that they are about.
enum builder_warning {
    WARNED_OF_ADMISSION = 1 << 0,
    WARNED_OF_MAX_TIME = 1 << 1,
    WARNED_OF_RESERVATION = 1 << 2,
    WARNED_OF_PRIORITY_CLASS = 1 << 3,
};

// The caller sets the first group of members, and zeroes the rest.
struct request_builder {
    struct submit_context submit_context;
    struct intern *parts;      // keeps all that the built requests point to
    struct warnings *warnings; // or NULL
    const char *name;          // of the jobs' stream, which is the user of a job that names none
    bool makes_workload;       // false for single jobs, such as the head's
    int64_t speed;             // by which the durations in sbatch's options are divided; or 0

    size_t throttled_arrays;  // how many job arrays were given a throttle, which names the next
    struct intern node_names; // numbered as the cluster's nodes; empty until a job names a node
    struct intern recorded_node_names;    // the same, for the submit context's `recorded_cluster`
    struct intern known_users;            // those whose default account has been looked for
    ARRAY(const char *) default_accounts; // by known user; NULL for none
    unsigned warned;                      // of enum builder_warning
    struct intern split_node_names;       // as `node_names`, for the submit context's `split_for`

    // For the job at hand.
    struct arena scratch;
    struct submitter submitter;
    request_part_array alternatives;
    const char *partition_refusal; // why one of its partitions does not take it; or NULL
    // If job_spec_split_totals made the job's bundles, the pool that each was made for; else NULL.
    const uint32_t *bundle_pools;

    // Buffers for lists that are about to be interned.
    ARRAY(struct resource) resources;
    ARRAY(struct label) labels;
};

struct built_request {
    struct request request;
    int64_t limit;          // NEVER for none
    const int64_t *indices; // of a job array, valid until the next job; NULL for any other job
    size_t index_count;

    // For a workload, the job's name if the request lacks it, valid until the next job; else NULL.
    // Only a singleton's request has its name, or every job might be a request of its own.
    const char *name;
};

// The spec must have its run time. `own` has the fields that the job gave itself, which win over
// its stream's. What a site would refuse is no error here: the request then says why it cannot run.
bool request_builder_build(struct request_builder *builder, const struct job_spec *spec,
                           field_set own, struct built_request *built, struct error *error);

// Frees the builder's own memory. The requests stay valid.
void request_builder_free(struct request_builder *builder);

// Frees what was needed only for the last job.
static inline void request_builder_next_job(struct request_builder *builder)
{
    arena_free(&builder->scratch);
    builder->bundle_pools = NULL;
    builder->submitter.logged = 0;
}
