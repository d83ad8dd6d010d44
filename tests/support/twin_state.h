// What the twin's files share. Jobs and nodes are known by their index in the workload and in the
// cluster. Headings in quotation marks are those of the pages in docs/policy/.
#pragma once

#include "scheduler/scheduler.h"
#include "tests/support/twin.h"

enum { NO_JOB = -1 };

// What is free on one node.
struct twin_node {
    bool is_down; // or closed to the job in some other way
    int64_t cpus;
    int64_t memory;
    int64_t licences;
    int64_t gpus[TWIN_GPUS]; // what can still be booked on each device
    int64_t gpu_memory[TWIN_GPUS];
};

// What is free on each node, at some time or for some job.
struct twin_view {
    struct twin_node nodes[TWIN_NODES];
};

// Nodes in order of their keys, the lowest first. Equals stay in the order in which they came.
struct twin_ranking {
    int count;
    int nodes[TWIN_NODES];
    int64_t keys[TWIN_NODES];
};

// Jobs in some order.
struct twin_list {
    int count;
    int jobs[TWIN_JOBS];
};

struct twin {
    const struct sim_config *config;
    struct twin_job *jobs;
    int job_count;
    int node_count;
    int64_t now;
    bool is_down[TWIN_NODES]; // or draining

    // Jobs are numbered as they join the queue. The number seeds a job's random placement.
    uint64_t sequence[TWIN_JOBS];
    uint64_t next_sequence;

    bool is_held[TWIN_JOBS];        // it is pending, but outside the queue
    int64_t joined_at[TWIN_JOBS];   // when it last joined the queue as a new job
    int64_t requeued_at[TWIN_JOBS]; // when it was last requeued
    int64_t deadline[TWIN_JOBS];    // of its last attempt

    double mean_use[TWIN_JOBS]; // the fair-share history of each job's user
    int64_t next_evictable;     // when a job that this pass had to spare is old enough to evict
    int blocked_job;            // the first job, once it has failed to evict in this pass
    bool gave_up;               // an eviction needed a rule that the twin does not know
};

static inline const struct job *job_input(const struct twin *twin, int job)
{
    return &twin->config->workload->jobs.items[job];
}

static inline const struct request *job_request(const struct twin *twin, int job)
{
    return workload_request(twin->config->workload, job_input(twin, job)->request);
}

static inline const struct request_ext *job_ext(const struct twin *twin, int job)
{
    return request_ext(job_request(twin, job));
}

static inline bool job_is(const struct twin *twin, int job, enum job_state state)
{
    return twin->jobs[job].submitted && twin->jobs[job].state == state;
}

// How long the scheduler must assume that the job runs.
static inline int64_t planned_duration(const struct twin *twin, int job)
{
    int64_t limit = job_input(twin, job)->limit;
    return limit == NEVER ? PLANNED_WITHOUT_LIMIT : limit;
}

static inline const struct pool *node_pool(const struct twin *twin, int node)
{
    return cluster_pool_of(twin->config->cluster, node);
}

static inline bool has_rule(const struct twin *twin, enum policy_part part, const char *rule)
{
    return strcmp(policy_rule_name(twin->config->policy, part), rule) == 0;
}

// twin_fit.c: what is free, and "Fitting".

// What is free while every running job holds what it has.
struct twin_view twin_free_now(const struct twin *twin);

// What is free once the jobs that are planned to end by `time` have ended.
struct twin_view twin_free_at(const struct twin *twin, int64_t time);

// The cluster with no job on it, and every node up.
struct twin_view twin_empty_cluster(const struct twin *twin);

// The earliest planned end of a running job that is later than `after`, or NEVER.
int64_t twin_next_planned_end(const struct twin *twin, int64_t after);

// Takes what a job holds on the node out of what is free there.
void twin_subtract(struct twin_node *avail, const struct request *request,
                   const struct twin_part *part);

// Lowers each resource of `avail` to what `other` has of it, if that is less.
void twin_keep_min(struct twin_node *avail, const struct twin_node *other);

// How many pieces of the request the device can hold. A piece is what one task takes of one
// device: the task's fraction, or else a whole GPU.
int64_t twin_device_pieces(const struct pool *pool, const struct twin_node *avail, int device,
                           const struct request *request);

// How many of the request's tasks the node can hold.
int64_t twin_slots(const struct twin *twin, const struct twin_view *view, int node,
                   const struct request *request);

// Adds a node to the ranking, behind all whose keys are no higher.
void twin_rank(struct twin_ranking *ranking, int node, int64_t key);

// Divides the tasks among the shortest run of the ranking that can hold them. False if none can.
bool twin_divide_tasks(const struct twin *twin, const struct twin_view *view,
                       const struct twin_ranking *ranking, const struct request *request,
                       int64_t tasks[TWIN_NODES]);

// It leaves out the nodes that reservations close to the job.
bool twin_fits(const struct twin *twin, const struct twin_view *view, int job);

// twin_place.c: "Placement".

// The node's free GPUs as the placement rules compare them. Only the order of the values matters.
int64_t twin_gpu_level(const struct twin *twin, const struct twin_view *now, int node);

// Chooses devices for so many tasks on one node. They must have space in `allowed`, and are
// compared by what is free `now`.
struct twin_part twin_choose_devices(const struct pool *pool, const struct twin_node *allowed,
                                     const struct twin_node *now, const struct request *request,
                                     int64_t tasks);

// Places the job within `offered`, where it must fit, and starts it.
void twin_start(struct twin *twin, int job, const struct twin_view *offered);

// twin_sharing.c: "Booking" in docs/simulate/gpus.md.

// Whether the pool's devices are shared, but only once none is idle.
bool twin_is_idle_first(const struct pool *pool);
bool twin_has_idle_first_pool(const struct twin *twin);
int64_t twin_idle_devices(const struct pool *pool, const struct twin_node *avail);

// What can still be booked on all the node's devices together.
int64_t twin_bookable_gpus(const struct twin_node *avail);

// What the request could have of the view without sharing a device.
struct twin_view twin_without_busy_devices(const struct twin *twin, const struct twin_view *view,
                                           const struct request *request);

// Divides the tasks of a job that fits only by sharing, so that they go to the least booked nodes.
void twin_divide_shared(const struct twin *twin, const struct twin_view *view,
                        const struct request *request, int64_t tasks[TWIN_NODES]);

// twin_backfill.c: "Backfill". Both are for a queue whose first job does not fit, and return
// whether the pass must begin again.

bool twin_backfill_easy(struct twin *twin, const struct twin_list *queue);
bool twin_backfill_conservative(struct twin *twin, const struct twin_list *queue);

// twin_queue.c: "Order" and "Quotas".

// Whether the job is within its user's quota by itself.
bool twin_quota_admits(const struct twin *twin, int job);

// Whether the job is within its quota, its limits and the licences, beside the running jobs.
bool twin_may_start(const struct twin *twin, int job);

// The job's dominant share of the cluster, in parts of 10^10.
int64_t twin_weight(const struct twin *twin, int job);

// Adds the time from now to `until` to each user's fair-share history.
void twin_record_use(struct twin *twin, int64_t until);

// What the queue is sorted by, the lowest first.
int64_t twin_queue_key(const struct twin *twin, int job);

// The waiting jobs in order, without those that a limit or a lack of nodes holds back.
struct twin_list twin_queue(const struct twin *twin);

// twin_preempt.c: "Preemption".

// Ends the job's attempt and makes it pending, with what its checkpoints have saved.
void twin_requeue(struct twin *twin, int job, enum preempt_mode mode);

// Whether a waiting job may evict one that runs.
typedef bool twin_right(const struct twin *twin, int job, int other);

// Each evicts others and starts the job, if that makes it fit. It returns whether the job started.
bool twin_evict_for(struct twin *twin, int job, twin_right *may_evict);
bool twin_preempt_for(struct twin *twin, int job);

// twin_reclaim.c

// Starts the first job that is within its account's guarantee, and fits or can evict borrowers.
// Returns whether there was one.
bool twin_serve_claim(struct twin *twin, const struct twin_list *queue);

// twin_limits.c: accounts, QOS and licences.

enum twin_question {
    MAY_SUBMIT, // is the job within the limits by itself, and beside the jobs that were submitted?
    MAY_START,  // is it within them beside the jobs that run?
};

struct job_accounting twin_accounting(const struct twin *twin, int job);

// Whether the job is in this association or below it.
bool twin_is_in_account(const struct twin *twin, int job, uint32_t account);

// What the job counts for in a limit of this kind.
int64_t twin_amount(const struct twin *twin, int job, enum tres_kind kind);

bool twin_limits_allow(const struct twin *twin, int job, enum twin_question question);
bool twin_licences_allow(const struct twin *twin, int job, enum twin_question question);

// The job's own priority, with those of its QOS and its account.
int64_t twin_priority(const struct twin *twin, int job);

// twin_reservations.c: advance reservations, for a job that would start now.

// The one that the job names, or NULL; and whether it is entitled to that.
const struct reservation *twin_own_reservation(const struct twin *twin, int job);
bool twin_reservation_admits(const struct twin *twin, int job);

bool twin_may_use(const struct twin *twin, int job, int node);

// The view without the nodes that the job may not use; and with only those of its reservations.
struct twin_view twin_open_to(const struct twin *twin, const struct twin_view *view, int job);
struct twin_view twin_preferred_by(const struct twin *twin, const struct twin_view *view, int job);

int64_t twin_licences_withheld(const struct twin *twin, int job);

// When the job would have to end, because its reservation does; or NEVER.
int64_t twin_deadline(const struct twin *twin, int job);

// When any of these answers may next change; or NEVER.
int64_t twin_next_reservation_change(const struct twin *twin, int job);

// Whether a reservation that matters to the job means something else to it at the later time.
bool twin_reservations_differ(const struct twin *twin, const struct twin *later, int job);

// twin_holds.c

// When a held job may join the queue, as far as is known now; else NEVER.
int64_t twin_release_time(const struct twin *twin, int job);
