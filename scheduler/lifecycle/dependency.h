// What one job waits for of others, as with sbatch's --dependency. A dependency is a list of
// conditions, of which all must be met (joined by ',' or ':') or any one (joined by '?'):
//
//   after:ID+MINUTES   so long after ID has first started, or has ended without starting
//   afterany:ID        once ID has ended
//   afterok:ID         once ID has completed; impossible if it has ended in any other way
//   afternotok:ID      the other way round
//   aftercorr:ID       as afterok, of the task of the array ID that has this job's own index
//   singleton          once all earlier jobs of this user and name have ended; see namesakes.h
//
// A job that is rejected has ended without completing. An array has started, or ended, when all its
// tasks have, and has completed if all of them did. A condition on an unknown id is met.
//
// Each condition is listed with the job that it waits for, and is looked at once more, when that
// job starts or ends. So the whole cost is linear in the number of conditions.
#pragma once

#include <sys/queue.h>

#include "base/util/error.h"
#include "base/util/units.h"

enum condition_kind {
    CONDITION_AFTER,
    CONDITION_AFTER_ANY,
    CONDITION_AFTER_OK,
    CONDITION_AFTER_NOT_OK,
    CONDITION_AFTER_CORRESPONDING,
    CONDITION_SINGLETON,
    CONDITION_KINDS,
};

// A condition is open until it is met or has become impossible.
struct condition {
    enum condition_kind kind;
    const char *id; // NULL for a singleton
    int64_t minutes;
    int64_t delay; // those minutes on the driver's clock, which may run faster

    // The driver finds this by the id. It stays NULL if the id is unknown.
    struct prerequisite *prerequisite;

    // A driver writes these only to bring back a job that it has stored.
    int64_t met_at; // NEVER until that is known; with a delay, it may be yet to come
    bool is_impossible;

    struct dependency *dependency; // that it is part of
    bool is_listed;
    LIST_ENTRY(condition) link;
};

LIST_HEAD(condition_list, condition);

// A job or an array, as those who depend on it see it. The driver owns it, and sets the two counts.
// It must not move, or be freed, while it has unended jobs.
struct prerequisite {
    uint32_t unstarted;
    uint32_t unended;
    int64_t last_start;
    bool has_failure; // one of its jobs has ended without completing
    bool has_loss;    // the driver may note here that the cluster is to blame for one of its jobs

    struct condition_list awaiting_start;
    struct condition_list awaiting_end;
};

struct dependency {
    struct lifecycle_job *job; // that has it
    char *text;                // holds the conditions' ids
    bool needs_all;

    size_t met_count;
    size_t impossible_count;
    int64_t met_at; // of the conditions that are met: the last if it needs all, else the first

    size_t count;
    struct condition conditions[];
};

// The text must be in the form above. The caller owns the result.
struct dependency *dependency_parse(const char *text);
void dependency_destroy(struct dependency *dependency); // it may be NULL

// Decides the conditions that can be decided already, and lists the others with their
// prerequisites. `has_turn` is whether a singleton would be met.
void dependency_begin(struct dependency *dependency, struct lifecycle_job *job, bool has_turn);

// The last earlier job of this user and name has ended.
void dependency_meet_singleton(struct dependency *dependency, int64_t now);

// When the whole dependency is met; NEVER while that is not known.
int64_t dependency_met_at(const struct dependency *dependency);

bool dependency_is_unsatisfiable(const struct dependency *dependency);

// Names a condition that keeps it from being met at `now`: "the dependency afterok:a".
void dependency_describe(const struct dependency *dependency, int64_t now, struct error *words);

// Each counts one job of the prerequisite. A job that never ran is noted as started when it ends.
void prerequisite_note_start(struct prerequisite *prerequisite, int64_t now);
void prerequisite_note_end(struct prerequisite *prerequisite, bool has_completed);

// Decides one more of the conditions that were waiting for what has been noted. Returns the job
// that has that condition; NULL if none is left.
struct lifecycle_job *prerequisite_decide_next(struct prerequisite *prerequisite, int64_t now);

static inline bool condition_is_open(const struct condition *condition)
{
    return condition->met_at == NEVER && !condition->is_impossible;
}
