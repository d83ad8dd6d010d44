// The phrases and facts that the sheets of several commands share. A function whose name ends in
// _words returns a text that lives at least as long as the sheet.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

#define INTERVAL_NOTE "+/- gives the 95% confidence interval of the figure before it."

#define NO_JOBS_ANSWER                                                                             \
    "No wait was measured: every job was rejected, or was submitted outside the measured time."

// Whether some pool of the summary's cluster scales, or has spot nodes.
bool summary_scales(const json_t *summary);

// "4 nodes with 32 GPUs and 256 CPUs", or "0 to 4 nodes with up to 32 GPUs and 256 CPUs".
const char *cluster_words(struct sheet *sheet, const json_t *summary);

// The unit in which the cluster's GPUs are booked: "GPU", "GPU slice" or "GPU booking".
const char *booking_noun(const json_t *summary);

// "2 tasks of 8 GPUs, 64 CPUs, 512 GiB", for a request in the summary of `explain`.
const char *request_words(struct sheet *sheet, const json_t *request);

// "GPUs 87%, CPUs 40%". `key` is `utilization` or `offered_load`.
const char *by_resource_words(struct sheet *sheet, const json_t *summary, const char *key);

// The offered load of the busiest resource, with each pool at its largest.
double peak_offered_load(const json_t *summary);

// Whether the load is above 100% only because the jobs arrive all at once.
bool load_is_burst(const json_t *summary);

// "GPUs 62%, CPUs 20%, over 28d", or how long a burst would fill the cluster.
const char *load_words(struct sheet *sheet, const json_t *summary);

// Adds load_words as a fact, with advice if the load is too low for the waits to say much.
void add_load_fact(struct sheet *sheet, const json_t *summary);

// "fgd, which saw all the jobs in advance".
const char *placement_words(struct sheet *sheet, const json_t *summary);

// Adds the rules of the policy as a fact.
void add_policy_fact(struct sheet *sheet, const json_t *summary);

// "400 submitted: all completed".
const char *states_words(struct sheet *sheet, const json_t *summary);

// "saves a job 1h of waiting, and adds 10m of run time, on average".
const char *sharing_words(struct sheet *sheet, const json_t *summary);

// "wait.p95<30m: it is 21m +/- 2m", for an item of the summary's `goals`.
const char *verdict_words(struct sheet *sheet, const json_t *summary, const json_t *verdict);

// Adds a fact for each of the summary's goals, which says whether it is met.
void add_goal_facts(struct sheet *sheet, const json_t *summary);
