// The head's jobs, and its users' past use, on disk in SQLite.
#pragma once

#include "base/util/error.h"
#include "head/state/database.h"
#include "head/state/job.h"

struct store;

// A user's mean use up to some time, as the scheduler counts it for fair share.
struct past_use {
    const char *user;
    int64_t as_of;
    double mean;
};

// Makes the folder if need be, locks it, and brings an older format up to date. The caller reads
// what it holds, and then calls store_commit, which makes the new format last. NULL with an error.
struct store *store_open(const char *folder, struct error *error);
void store_close(struct store *store); // it may be NULL

// The file that errors name.
const char *store_path(const struct store *store);

// Reads when a head first ran on this state. If none has, `*origin` is kept with the next commit.
bool store_origin(struct store *store, int64_t *origin, struct error *error);

// What is stored beside a job. The texts last only for the call that they are given to.
struct stored_texts {
    const char *request;  // as JSON
    const char *verdicts; // as in dependencies.h
};

// Calls the function with each stored job in order of submission. The function owns the job, even
// if it fails.
typedef bool stored_job_function(void *context, struct live_job *job, struct stored_texts texts,
                                 struct error *error);
bool store_load(struct store *store, stored_job_function *function, void *context,
                struct error *error);

// Whether the users' past use has been kept, and in this unit.
bool store_has_use_in(struct store *store, const char *unit, bool *has_use, struct error *error);

// Calls the function with each user's past use, which lasts only for the call.
typedef void stored_user_function(void *context, const struct past_use *use);
bool store_load_users(struct store *store, stored_user_function *function, void *context,
                      struct error *error);

// The highest sequence of any job that has been removed; 0 if none has.
bool store_highest_deleted(struct store *store, int64_t *sequence, struct error *error);

// These make up one transaction. A failure shows at the commit.
void store_begin(struct store *store, enum durability durability);
void store_insert(struct store *store, const struct live_job *job, const char *request);
void store_update(struct store *store, const struct live_job *job);
void store_remove(struct store *store, uint64_t sequence);
void store_put_user(struct store *store, const struct past_use *use);
void store_remove_user(struct store *store, const char *user);

// Removes all users. The past use of those who are put afterwards is in `unit`.
void store_reset_users(struct store *store, const char *unit);

// Ends the transaction. On failure, none of it was written.
bool store_commit(struct store *store, struct error *error);

// Syncs the commits that were only written, if the disk allows. The store may be NULL.
void store_sync(struct store *store);
