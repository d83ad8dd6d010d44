// Removes the ledger's closed jobs from the head, and touches no others.
#pragma once

#include "loadgen/run/dispatcher.h"

struct cleanup_report {
    // What all of the run's clean-ups have done so far.
    int64_t stopped;
    int64_t deleted;

    // What is still on the head.
    int64_t live;
    int64_t undeleted;
    int64_t pods;   // of jobs that are gone
    int64_t unsure; // it may be there: the head did not say, or may yet act on a submit

    bool has_complete_list;  // the last look at the head included one
    struct quote stop_error; // why the head refused to stop one of the live jobs; or empty
};

// Stops each job, waits for it to end, deletes it, and looks again. It gives up once it has made no
// progress for as long as the target's timeout, or when the user does.
struct cleanup_report cleanup_run(struct dispatcher *dispatcher);

// Whether any job is, or may be, still on the head.
static inline bool cleanup_is_incomplete(const struct cleanup_report *report)
{
    return report->live > 0 || report->undeleted > 0 || report->pods > 0 || report->unsure > 0;
}
