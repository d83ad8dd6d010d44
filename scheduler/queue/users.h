// What each user's running jobs hold, for quotas; and what a job adds to its user's use, for fair
// share.
#pragma once

#include "base/util/error.h"
#include "scheduler/nodes/shape.h"
#include "scheduler/queue/share_tree.h"

// The dominant share of a job that holds all the GPUs, or all the CPUs.
#define SHARE_OF_ALL 1e10

// What counts as a user's use.
struct use_measure {
    bool counts_billing; // of their running jobs; if not, those jobs' dominant shares
    int64_t half_life;   // use counts half as much after this long
};

struct user {
    struct quota quota;
    struct quota held; // by their running jobs
};

struct users {
    const struct policy *policy;
    struct use_measure measure;
    struct cpu_gpu_count capacity; // of the cluster
    struct intern names;           // numbered as `list`
    ARRAY(struct user) list;
    struct share_tree shares;
};

// The policy is borrowed.
void users_init(struct users *users, const struct policy *policy, const struct cluster *cluster,
                struct use_measure measure);
void users_free(struct users *users);

// The user's number. It makes the user if need be, which may move the others in memory.
uint32_t users_add(struct users *users, const char *name);

static inline const char *users_name(const struct users *users, uint32_t number)
{
    return intern_at(&users->names, number);
}

// Sets the `user`, `total`, `dominant_share`, `share_node` and `use` of a shape that was made from
// `request`, and has its `accounting`.
void users_adopt_shape(struct users *users, struct shape *shape, const struct request *request);

// Whether one job of the shape is within its user's quota when nothing else runs.
bool users_can_ever_run(const struct users *users, const struct shape *shape,
                        struct error *why_not);

// Whether one more job of the shape may start now, by its user's quota and by its throttle.
bool users_may_start(const struct users *users, const struct shape *shape);

// Counts a job of the shape as starting or stopping. The calls may come in any order of time.
void users_note_start(struct users *users, struct shape *shape, int64_t time);
void users_note_stop(struct users *users, struct shape *shape, int64_t time);

// Counts a job only towards its quota and its throttle if `jobs` is 1, and takes that back if it is
// -1.
void users_count_held(struct users *users, struct shape *shape, int64_t jobs);

// Starts and stops count the use of the shape's first part. This corrects that for a job that runs
// as another. `jobs` is 1 when it starts, and -1 when it stops.
void users_note_part(struct users *users, const struct shape *shape, const struct shape *part,
                     int64_t jobs, int64_t time);

// How one part of a shape is billed.
static inline struct billing shape_billing(const struct shape *part)
{
    if (!part->accounting.partition)
        return (struct billing){0};
    return part->accounting.partition->billing;
}
