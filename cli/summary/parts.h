// The views of the commands, and the parts that they share.
#pragma once

#include "base/util/names.h"
#include "cli/summary/view.h"
#include "cli/summary/words.h"

#define INTERVAL_NOTE "+/- gives the 95% confidence interval of the figure before it."

#define NO_JOBS_ANSWER                                                                             \
    "No wait was measured: every job was rejected, or came outside the time measured."

void view_run(struct sheet *sheet, const json_t *summary);
void view_show(struct sheet *sheet, const json_t *summary);
void view_sweep(struct sheet *sheet, const json_t *summary);
void view_explain(struct sheet *sheet, const json_t *summary);
void view_wait(struct sheet *sheet, const json_t *summary);
void view_pack(struct sheet *sheet, const json_t *summary);
void view_stress(struct sheet *sheet, const json_t *summary);
void view_plan(struct sheet *sheet, const json_t *summary);

// "4 nodes with 32 GPUs and 256 CPUs".
const char *cluster_words(struct sheet *sheet, const json_t *summary);

// What can be booked is counted in these: "GPU", "GPU slice" or "GPU booking".
const char *booking_noun(const json_t *summary);

// "2 tasks of 8 GPUs, 64 CPUs, 512 GiB".
const char *request_words(struct sheet *sheet, const json_t *request);

// "GPUs 87%, CPUs 40%", from the shares under `key`.
const char *shares_words(struct sheet *sheet, const json_t *summary, const char *key);

// "it is 21m +/- 2m", for an item of a summary's goals.
const char *verdict_words(struct sheet *sheet, const json_t *summary, const json_t *goal);

// "fgd, which saw all the jobs in advance".
const char *placement_words(struct sheet *sheet, const json_t *summary);

// "saves a job 1h of waiting, and adds 10m of run time, on average".
const char *sharing_words(struct sheet *sheet, const json_t *summary);

// Whether a study without goals varies how GPUs are shared, and nothing else.
bool study_is_of_sharing(const json_t *study);

void fact_policy(struct sheet *sheet, const json_t *summary);
const char *load_words(struct sheet *sheet, const json_t *summary);

// The same, with advice where the load is too low for waits to say much.
void fact_load(struct sheet *sheet, const json_t *summary);

// "12% of the work is rejected, and 3% fails".
const char *lost_work_words(struct sheet *sheet, const json_t *point);

// A row for each point of a sweep or a plan, and the notes that explain its columns.
void table_of_points(struct sheet *sheet, const json_t *summary);

// "400 submitted: all completed".
const char *states_words(struct sheet *sheet, const json_t *summary);
void facts_of_verdicts(struct sheet *sheet, const json_t *summary);

// "3 submit calls failed; 1 job was lost", for a stress test or a step; empty if it held.
const char *shortfalls_words(struct arena *arena, const json_t *figures);

// "16 submits a second", or "64 live jobs".
struct phrase level_words(const json_t *ramp, double level);

// Adds the table of steps, and sets the answer.
void view_ramp(struct sheet *sheet, const json_t *summary);
