// How far to trust an answer that rests on a trace with recorded waits. The site is replayed as it
// is, and the replay is held against what was recorded.
//
// Where the two agree poorly, the answer is worked out a second time, with the unexplained waits
// kept: each job is held for as long as it really waited although it had room. That second answer
// stands beside the first, under the name `unexplained_kept`. Nothing is fitted.
#pragma once

#include "base/metrics/goal.h"
#include "sim/engine/replication.h"
#include "sim/study/site_as_is.h"

#define TRUST_KEPT "unexplained_kept"

// Zeroed, it stands for a workload without recorded waits.
struct trust {
    json_t *recorded; // for the summary; or NULL
    bool has_range;   // the answer is to be given with the unexplained waits kept, too
    struct job_holds holds;
    uint64_t holds_digest;
};

// Replays the site as it is. If that is not valid by itself, `scenario` stands in for it.
bool trust_replay(struct trust *trust, const struct site_source *source,
                  const struct scenario *scenario, struct error *error);

// For a command that has itself simulated the site as it is. It sets `has_range` only if it is
// asked to, as that costs some time.
void trust_judge(struct trust *trust, const struct scenario *scenario,
                 const struct replication *replay, const json_t *figures, bool wants_range);

void trust_free(struct trust *trust);

// Adds the figures that a verdict will have to those of a run that has yet to be simulated, so that
// goals can name them.
void trust_add_outline(json_t *figures, const struct replication *run);

// Adds the verdict to the figures of a run, or to a summary. Their own `recorded` stays as it is,
// as far as it goes.
void trust_add_verdict(const struct trust *trust, json_t *figures);

// Returns a shallow copy of the scenario in which the unexplained waits are kept. It borrows from
// both, and must not be freed.
struct scenario trust_keep_waits(const struct trust *trust, const struct scenario *scenario);

// Returns a new object with the mean waits of runs in which the unexplained waits were kept, and
// with the verdicts on the goals.
json_t *trust_summarise_kept(const json_t *runs, struct goals goals);

// Each run may have a second tree of figures under TRUST_KEPT. This takes those out of the runs,
// and puts their summary in `summary`.
void trust_move_kept_runs(json_t *runs, struct goals goals, json_t *summary);

// Adds the answer of a second plan or comparison, in which the unexplained waits were kept, to the
// summary of the first.
void trust_put_kept(json_t *summary, const json_t *kept);
