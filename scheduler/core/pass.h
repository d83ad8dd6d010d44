// A scheduling pass, as cycle and backfill rules see it. They can read the nodes and the queue, and
// ask whether a job fits. They change something only through the functions below.
#pragma once

#include "scheduler/core/rules.h"
#include "scheduler/limits/reservations.h"
#include "scheduler/nodes/fit.h"
#include "scheduler/queue/queue.h"

struct pass {
    const struct policy *policy;
    const struct rules *rules; // for the traits of the other rules
    const struct nodes *nodes;
    const struct queue *queue;
    struct fitter *fitter;
    int64_t now;
    bool starts_reorder;
    struct scheduler *scheduler; // not for rules
};

// Whether the shape fits in what is free now.
static inline bool pass_fits_now(struct pass *pass, struct shape *shape)
{
    return shape_fits(pass->fitter, shape, &pass->nodes->free);
}

// Whether one more job of the shape would be within its quota, its throttle and its limits.
bool pass_may_start_job(const struct pass *pass, struct shape *shape);

// Whether a limit of an account or a QOS holds the shape's jobs. A lack of licences does not count.
bool pass_is_over_limit(const struct pass *pass, const struct shape *shape);

// Whether any job has limits or licences, so that one start can hold other jobs.
bool pass_has_limits(const struct pass *pass);

const struct reservation_table *pass_reservations(const struct pass *pass);

// The caller of a pass may cap its starts. Once that is reached, a rule must start no more.
bool pass_may_start_more(const struct pass *pass);
size_t pass_start_count(const struct pass *pass);

// Starts a waiting job within `view`, which it must fit. The result lasts while the job runs.
const struct allocation *pass_start(struct pass *pass, uint32_t ticket,
                                    const struct avail_view *view);

// If the policy preempts, and evicting jobs would make this one fit, does so and starts it. Else it
// evicts nobody and returns false. Either way it may bring the time of the next pass forward.
bool pass_preempt(struct pass *pass, uint32_t ticket);

// Calls the backfill rule's `start_jobs`, and returns what that does.
bool pass_backfill(struct pass *pass);

// Whether the backfill rule lets jobs preempt, as Slurm's does by QOS and by partition.
bool pass_backfill_preempts(const struct pass *pass);

// Lets the order rule prepare. A cycle calls it before it begins to serve the queue.
void pass_prepare_order(struct pass *pass);

// Brings the order of the queue up to date, and holds the classes that are over a limit or need a
// node that is not up. Starts and evictions can change both.
void pass_refresh_queue(struct pass *pass);

// Whether a start can change the order of the other jobs, as it does under fair share.
static inline bool pass_starts_reorder(const struct pass *pass)
{
    return pass->starts_reorder;
}

// A cycle calls this when it stops serving the queue. `tried_all` says that nothing more could
// start, by backfill either.
void pass_end_serving(struct pass *pass, bool tried_all);

// Whether all is as the last serving left it: it tried all, and the nodes and the first job's shape
// are the same. Then a job can start only if its class is in the queue's `changed`.
bool pass_is_as_last_left(const struct pass *pass);

// When the caller is to ask for the next pass, even if nothing happens meanwhile; NEVER for no
// time. Preemption sets it to when another job will be old enough to evict.
int64_t pass_next_time(const struct pass *pass);
void pass_set_next_time(struct pass *pass, int64_t time);
