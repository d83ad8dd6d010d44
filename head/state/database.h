// The SQLite database of a head's state: opening it, its schema and migrations, and transactions.
// store.h has the rows.
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/util/error.h"

enum durability {
    DURABILITY_WRITTEN, // the commit outlasts the process
    DURABILITY_SYNCED,  // it outlasts a power cut, as do all commits before it
};

struct database {
    char *path;
    int lock; // the folder's descriptor; -1 if it could not be locked
    sqlite3 *connection;
    enum durability durability; // of the transaction that is open
    bool has_unsynced_commits;
};

// Makes the folder if need be, locks it, and brings an older format up to date, in a transaction
// that it leaves open. The caller closes the database, even after a failure.
bool database_open(struct database *database, const char *folder, struct error *error);
void database_close(struct database *database);

// Fills in the error from SQLite's last failure, and returns false.
bool database_fail(const struct database *database, struct error *error);

bool database_execute(const struct database *database, const char *sql, struct error *error);

// Runs a query whose answer is one number.
bool database_query_number(const struct database *database, const char *sql, int64_t *number,
                           struct error *error);

// After a failure of either, or of a statement between them, the caller rolls back.
bool database_begin(struct database *database, enum durability durability, struct error *error);
bool database_commit(struct database *database, struct error *error);
void database_roll_back(struct database *database);

// Syncs the commits that were only written, if the disk allows.
void database_sync(struct database *database);
