// Tries one change to a job, and records it as advice. advice.c says which changes are tried.
#pragma once

#include "base/io/json.h"
#include "base/util/format.h"
#include "sim/explain/trials.h"

struct advice_search {
    struct replication *run;
    size_t job;
    struct trials *trials;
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

// `words` begin the sentence of advice. `fields` has the job fields that change, and is taken over.
void advice_add_change(const struct advice_search *search, int64_t start, struct phrase words,
                       json_t *fields);
