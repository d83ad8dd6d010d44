// The auditor's reference versions of what the scheduler works out from a request, a pool or a
// policy. They follow docs/policy/policies.md, docs/site/slurm.md and docs/simulate/gpus.md, and
// keep no state.
//
// The duplication is deliberate. If both sides shared this code, the audit could not see its bugs.
#pragma once

#include "scheduler/cluster.h"
#include "scheduler/policy.h"

// The CPUs and memory that some tasks of a job take on one node.
struct reference_need {
    bool exceeds_node;   // they need more CPUs than the node has; the rest is then not set
    int64_t booked_cpus; // fewer than the job is given, where jobs share CPUs
    wide_int memory;
};

struct reference_need reference_need(const struct request *request, const struct pool *pool,
                                     int64_t tasks);

// What the whole job asks for, as quotas and fair share count it.
struct request_totals reference_total(const struct request *request);

// What a task books on each of its devices: a whole one, or its fraction.
int64_t reference_gpus_per_device(const struct request *request);

// Whether the request is a Ray placement group whose bundles are placed one by one.
bool reference_is_bundled(const struct request *request);

// Whether the request allows the node: by its name, partition, labels, taints and GPU models.
bool reference_node_suits(const struct cluster *cluster, size_t node,
                          const struct request *request);

// Whether the request allows the model of one of a node's devices.
bool reference_device_suits(const struct pool *pool, int32_t device, const struct request *request);

// Whether the pool takes the jobs of one of these models, which are joined by '|', in any case.
bool reference_accepts(const struct pool *pool, const char *models);

// How much can be booked on each of the pool's devices.
int64_t reference_device_capacity(const struct pool *pool);

// The memory of one device, or 0 if it is never the limit.
int64_t reference_device_memory(const struct pool *pool, int32_t device);

// The user's own quota, or else the default one, or else NO_QUOTA.
struct quota reference_quota(const struct policy *policy, const char *user);

// The user's own fair-share weight, or else the default one, or else 1.
double reference_share(const struct policy *policy, const char *user);

// The most nodes that the request could be spread over.
int64_t reference_max_nodes(const struct request *request);

// 0 if the list lacks the name.
int64_t reference_amount(const struct resource *list, const char *name);

// Whether the name is among those of a list that are joined by '|'. Either may be NULL.
bool reference_is_listed(const char *list, const char *name);

// Whether one of a node's devices is of this model.
bool reference_device_is(const struct pool *pool, int32_t device, const char *model);

// What a part of a request counts for in a limit. `partition` may be NULL.
double reference_tres(const struct request *part, const struct partition_terms *partition,
                      struct tres tres);

// What so many of its tasks ask of one node, before any rounding.
wide_int reference_tres_on_node(const struct request *part, int64_t tasks, struct tres tres);

// NULL for an unknown name, or for NULL.
const struct reservation *reference_reservation(const struct cluster *cluster, const char *name);

// How long the job keeps to its --switches: 0 if it has none, and NEVER if it always does.
int64_t reference_switch_wait(const struct policy *policy, const struct request *request);

// Whether the job's amount of this depends on the nodes that it gets, since it takes all they have.
bool reference_takes_all(const struct request *part, struct tres tres);

// Whether it would hold more of the TRES than it asks for, if it were given further nodes.
bool reference_grows_with_nodes(const struct request *part, struct tres tres);
