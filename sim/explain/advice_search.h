// Tries one change to a job, and records it as advice. advice.c says which changes are tried.
#pragma once

#include "base/io/json.h"
#include "base/util/format.h"
#include "sim/explain/trials.h"
#include "workloads/requests/request_builder.h"

struct advice_search {
    struct replication *run;
    size_t job;
    struct trials *trials;
    struct request_builder *builder;
    struct arena *arena; // for texts that last until the search is over
    struct changed_job original;
    int64_t deadline; // a change is worth advising if the job starts by then
    json_t *changes;  // the advice so far
};

// When the changed job starts; NEVER unless that is by the deadline.
int64_t advice_start_by_deadline(const struct advice_search *search,
                                 const struct changed_job *changed);

// A job that starts sooner or elsewhere may share its GPU with other jobs, or get a slower one. It
// can then be slowed past its limit, long after the deadline.
bool advice_ends_well(const struct advice_search *search, const struct changed_job *changed,
                      int64_t start);

// Whether the job is better off with this request. If so, `start` gets its new start.
bool advice_request_helps(const struct advice_search *search, struct request request,
                          int64_t *start);

// The job as if it had been submitted with this value of a text field, such as `sbatch`.
struct changed_job advice_job_with(const struct advice_search *search, enum field field,
                                   const char *text);

// An amount that may be lowered. Only multiples of `step` are tried, so the advice is round.
struct lowering {
    int64_t original;
    int64_t min_value;
    int64_t step;
    struct changed_job (*change)(const struct advice_search *search, const void *what,
                                 int64_t value);
    const void *what; // for `change`
};

// Bisects for the highest value that starts the job by the deadline. That assumes that asking for
// less never makes a job start later. Returns false if none helps.
bool advice_lower(const struct advice_search *search, struct lowering lowering, int64_t *value,
                  int64_t *start);

// A round amount by which to lower so much memory.
int64_t advice_memory_step(int64_t memory);

// `words` begin the sentence of advice. `fields` has the job fields that change, and is taken over.
void advice_add_change(const struct advice_search *search, int64_t start, struct phrase words,
                       json_t *fields);
