// The head's jobs on disk, in SQLite. A NULL store takes every write and keeps nothing.
#pragma once

#include "base/error.h"
#include "head/job.h"

struct store;

// Makes the folder if need be, and locks it. NULL with an error.
struct store *store_open(const char *folder, struct error *error);
void store_close(struct store *store);

// Hands over each stored job in order of submission, with the JSON of its request.
typedef bool stored_job_function(void *context, struct live_job *job, const char *request,
                                 struct error *error);
bool store_load(struct store *store, stored_job_function *function, void *context,
                struct error *error);

bool store_highest_deleted(struct store *store, int64_t *sequence, struct error *error);

// These gather into one transaction. A failure shows at the commit.
void store_insert(struct store *store, const struct live_job *job, const char *request);
void store_update(struct store *store, const struct live_job *job);
void store_remove(struct store *store, uint64_t sequence);

// On failure, none of it was written.
bool store_commit(struct store *store, struct error *error);
