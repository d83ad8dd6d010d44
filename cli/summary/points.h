// What the sheets of `sweep` and `plan` share. Both are studies, and their summaries list `points`.
#pragma once

#include "base/metrics/figure.h"
#include "cli/summary/sheet.h"

// A study without goals that varies only how GPUs are shared, or only checkpoints, is about that.
// Any other is about the waits.
enum study_topic study_topic_of(const json_t *study);

// Whether it rejects any job, or loses too much work. A plot crosses such a point.
bool point_loses_jobs(const json_t *point);

// Whether a declared figure is not the same in all of these points.
bool points_differ_in(const json_t *points, const char *figure);

// What the point's cluster costs in 365 days, with the rent that its jobs cause.
double yearly_cost(const json_t *point);
bool points_differ_in_cost(const json_t *points);

// Whether the cluster of a point, or of an option, scales.
bool point_scales(const json_t *point);
bool any_point_scales(const json_t *points);

// The point's place on a sweep's frontier, from 1 for the cheapest; 0 if it is not on it.
size_t frontier_place(const json_t *point);

// Whether the jobs arrive so fast that the cost of a year serves only to rank the points.
bool rent_is_of_burst(const json_t *point);

// "That costs €400,000 a year." if the point scales and has a price; else empty.
const char *rent_sentence(struct sheet *sheet, const json_t *point);

// Says what the yearly cost of a point that scales supposes: as a fact, or for a burst as a
// caution.
void add_rent_assumption(struct sheet *sheet, const json_t *point);

// Cautions if the point that is recommended does much work twice because it loses spot nodes.
void add_spot_caution(struct sheet *sheet, const json_t *point);

// "-53m +/- 32m" or "none", for a member of some `differences`; empty if there is none.
const char *difference_words(struct sheet *sheet, const json_t *difference, const char *figure);

// "8 a100 nodes, policy easy": the point's values of the varied keys. It lives in the sheet.
const char *point_words(struct sheet *sheet, const json_t *point);

// As point_words, with a warning if the figures are flattered by work that is not done.
const char *qualified_point_words(struct sheet *sheet, const json_t *point);

// "met", "missed" or "rejects jobs": how the point did against the goals.
const char *point_verdict_words(const json_t *point);

// Sets the answer to a sentence that has the point's goals between two texts, the first of which
// ends in "keep" or "keeps". Goals that are too long for a headline go in the explanation.
void set_answer_on_goals(struct sheet *sheet, const json_t *point, const char *before,
                         const char *after);

// "12% of the work is rejected, and 3% fails". It lives in the sheet.
const char *lost_work_words(struct sheet *sheet, const json_t *point);

// Adds a table with a row for each point, and the notes that explain its columns. The row of
// `chosen`, which may be NULL, stands out.
void add_points_table(struct sheet *sheet, const json_t *study, const json_t *chosen);
