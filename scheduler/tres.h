// What limits, billing and priorities count of a job. Slurm calls these trackable resources (TRES).
// Limits on the number of jobs and on time work in just the same way, so they are kinds here too.
#pragma once

#include "scheduler/cluster.h"

// Amounts are in the units of base/util/units.h. Jobs and nodes are ten-thousandths too.
enum tres_kind {
    TRES_JOBS,      // that run
    TRES_SUBMITTED, // jobs that run or wait
    TRES_TIME,      // a job's limit
    TRES_CPUS,
    TRES_MEMORY,
    TRES_NODES,
    TRES_BILLING,
    TRES_GPUS,     // with a name, only those of that model
    TRES_RESOURCE, // the custom resource of that name
    TRES_LICENCE,  // the licence of that name
    TRES_KINDS,
};

struct tres {
    enum tres_kind kind;
    const char *name; // or NULL
};

// As a scenario writes them: "jobs", "cpus" and so on. One with a name is written "gpus:a100".
extern const char *const TRES_NAMES[TRES_KINDS];

bool tres_equal(struct tres a, struct tres b);

// The weight is for one whole CPU, GPU, node or licence, or for one MiB of memory.
struct tres_weight {
    struct tres tres;
    double weight;
};

struct tres_weights {
    const struct tres_weight *items;
    size_t count;
};

// How a job's resources are made into one figure, in which its use is charged.
struct billing {
    struct tres_weights weights; // without any, a job is billed for its CPUs
    bool takes_largest;          // the largest term counts in place of their sum, as with MAX_TRES
};

// What one part of a request asks for in all. It is not for TRES_TIME or TRES_BILLING. GPUs count
// for a model only if the request allows no other.
double request_tres(const struct request *request, struct tres tres);

// The same, in two parts, for a job whose number of nodes is open. It does not hold for what a job
// takes of whole nodes.
struct tres_by_nodes {
    double of_tasks;
    double per_node; // what each of its nodes adds, as with --gres and --mem
};

struct tres_by_nodes request_tres_by_nodes(const struct request *request, struct tres tres);

// An amount of TRES_BILLING.
double request_billing(const struct request *request, const struct billing *billing);

// An amount in the unit that a weight is for.
double tres_in_wholes(struct tres tres, double amount);
