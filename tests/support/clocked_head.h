// A head within the test's own process, with no HTTP, on a clock that the test sets.
#pragma once

#include "tests/support/play.h"

#include "head/state/head.h"
#include "tests/support/sandbox.h"

// Opens a head for the play's scenario, which must outlive it. `state_folder` may be NULL.
void clocked_open(struct head *head, const struct play *play, const char *state_folder,
                  int64_t now);

// The same for a clock that runs faster by `speed`, in millionths.
void clocked_open_at_speed(struct head *head, const struct play *play, const char *state_folder,
                           int64_t now, int64_t speed);

// Closes the head, and opens it again from its state at the same time.
void clocked_restart(struct head *head, const struct play *play, const char *state_folder);

// Proposes a job with this JSON of job fields, in which ' stands for ".
void clocked_propose(struct head *head, const char *id, const char *fields);
void clocked_commit(struct head *head);

// Each is a proposal and its commit.
void clocked_submit(struct head *head, const char *id, const char *fields);
void clocked_change(struct head *head, enum change_kind kind, const char *id);

// "pending", "running" and so on; "gone" if there is no such job.
const char *clocked_state(const struct head *head, const char *id);
