// The sheet of `when`: the whole queue, one job of it, or a new job.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

void sheet_add_when(struct sheet *sheet, const json_t *summary);

// Its three forms.
void sheet_add_when_queue(struct sheet *sheet, const json_t *summary);
void sheet_add_when_job(struct sheet *sheet, const json_t *summary);
void sheet_add_when_request(struct sheet *sheet, const json_t *summary);

// What they share. A `row` is one of the summary's `jobs`, its `request`, or an alternative.

// "Tue 29 Dec 17:48", for a date of the summary; "-" for an empty one.
const char *clock_words(struct sheet *sheet, const char *date);

// NAN if the row has no start.
double start_of(const json_t *row);

// Whether the row starts within the time that Slurm takes to look at a new job.
bool starts_at_once(const json_t *row);

// "at once", or "on Tue 29 Dec 17:48, in 7h20m". The row must have a start.
const char *start_words(struct sheet *sheet, const json_t *row);

// "Tue 29 Dec 12:05 to 17:48"; empty if the row has no likely range.
const char *likely_words(struct sheet *sheet, const json_t *row);

// "its turn", or "free GPUs": what a reason stands for, as the object of "waits for".
const char *reason_words(const char *reason, bool wants_gpus);

// The same for a row's job, with the limit, the dependency or the like that `obstacle` may name.
const char *awaited_words(struct sheet *sheet, const char *reason, const char *obstacle,
                          const json_t *row);

// Adds what the row's job waits for at the snapshot's moment.
void add_awaited_fact(struct sheet *sheet, const json_t *row);

// Adds the row's likely range, if it has one, as a fact and to the answer.
void add_likely_start(struct sheet *sheet, const json_t *summary, const json_t *row);
