// For tests that plant a fault in a sound schedule, and expect the auditor to find it.
#pragma once

#include "tests/support/play.h"

#include "sim/audit/audit.h"

// Simulates a scenario with some more lines of YAML, and checks that the auditor finds no fault.
struct play *sound_run(const char *scenario, const char *more_lines);

// Checks that this is the first fault that the auditor finds, and destroys the play.
void expect_fault(struct play *play, enum audit_fault fault);
void expect_first_finding(struct findings findings, enum audit_fault fault);

// Checks that those have seen each fault from `first` up to just before `end`.
void expect_all_planted(int first, int end);

struct schedule *schedule_of(struct play *play);
struct history *history_of(struct play *play);
struct pool *first_pool(struct play *play);
struct attempt *first_attempt(struct play *play, size_t job);

// Each changes a job's outcome and its first attempt alike.
void move_end(struct play *play, size_t job, int64_t later_by);
void move_job(struct play *play, size_t job, int64_t later_by);
