// The views of the commands, and the parts that they share.
#pragma once

#include "views/view.h"
#include "views/words.h"

#define INTERVAL_NOTE "+/- gives the 95% confidence interval of the figure before it."

#define NO_JOBS_ANSWER                                                                             \
    "No wait was measured: every job was rejected, or came outside the time measured."

void view_run(struct sheet *sheet, const json_t *summary);
void view_show(struct sheet *sheet, const json_t *summary);
void view_sweep(struct sheet *sheet, const json_t *summary);
void view_plan(struct sheet *sheet, const json_t *summary);

// "4 nodes with 32 GPUs and 256 CPUs".
const char *cluster_words(struct sheet *sheet, const json_t *summary);

// "GPUs 87%, CPUs 40%", from the shares under `key`.
const char *shares_words(struct sheet *sheet, const json_t *summary, const char *key);

// "it is 21m +/- 2m", for an item of a summary's goals.
const char *verdict_words(struct sheet *sheet, const json_t *summary, const json_t *goal);

void fact_policy(struct sheet *sheet, const json_t *summary);
void fact_load(struct sheet *sheet, const json_t *summary);

// A row for each point of a sweep or a plan, and the notes that explain its columns.
void table_of_points(struct sheet *sheet, const json_t *summary);
