#include "head/state/database.h"

#include <unistd.h>

#include "base/util/array.h"
#include "base/util/memory.h"
#include "base/util/strings.h"
#include "head/state/state_folder.h"

enum { APPLICATION_ID = 0x4864726d }; // "Hdrm"

// With a write-ahead log, both leave the state whole after a power cut. Only FULL syncs the log at
// each commit.
static const char *const DURABILITY_SQL[] = {
    [DURABILITY_WRITTEN] = "PRAGMA synchronous = NORMAL",
    [DURABILITY_SYNCED] = "PRAGMA synchronous = FULL",
};

// Each takes the state from one version to the next, and a new state goes through all of them.
// One that has been released must not change.
static const char *const MIGRATIONS[] = {
    // To version 1.
    "CREATE TABLE jobs (sequence INTEGER PRIMARY KEY, state TEXT NOT NULL, started INTEGER, "
    "ended INTEGER, allocation TEXT, submitted INTEGER NOT NULL, runtime INTEGER NOT NULL, "
    "time_limit INTEGER, cancel INTEGER, id TEXT NOT NULL, echo TEXT NOT NULL, reason TEXT, "
    "request TEXT NOT NULL); "
    // Clients page by sequence, so that of a deleted job must never be given again.
    "CREATE TABLE deleted (highest INTEGER NOT NULL); INSERT INTO deleted VALUES (0); "
    "CREATE TRIGGER on_delete AFTER DELETE ON jobs BEGIN "
    "UPDATE deleted SET highest = old.sequence WHERE highest < old.sequence; END;",

    // To version 2. As no policy has the empty unit, past use is first worked out from the jobs.
    "ALTER TABLE jobs ADD COLUMN checkpoint_period INTEGER NOT NULL DEFAULT 0; "
    "ALTER TABLE jobs ADD COLUMN saved INTEGER NOT NULL DEFAULT 0; "
    "ALTER TABLE jobs ADD COLUMN evicted INTEGER; "
    "CREATE TABLE users (name TEXT PRIMARY KEY, as_of INTEGER NOT NULL, mean_use REAL NOT NULL) "
    "WITHOUT ROWID; "
    "CREATE TABLE use_unit (name TEXT NOT NULL); INSERT INTO use_unit VALUES ('');",

    // To version 3. No job was ever held before it.
    "ALTER TABLE jobs ADD COLUMN eligible INTEGER; UPDATE jobs SET eligible = submitted; "
    "ALTER TABLE jobs ADD COLUMN requeued INTEGER; "
    "ALTER TABLE jobs ADD COLUMN deadline INTEGER; "
    "ALTER TABLE jobs ADD COLUMN ending TEXT; "
    "ALTER TABLE jobs ADD COLUMN verdicts TEXT; "
    "CREATE TABLE clock (origin INTEGER); INSERT INTO clock VALUES (NULL);",

    // To version 4. Before it, a checkpoint's cost was stored as part of the run time and the
    // period.
    ("ALTER TABLE jobs ADD COLUMN checkpoint_cost INTEGER NOT NULL DEFAULT 0; "
     "ALTER TABLE jobs ADD COLUMN has_lost_node INTEGER NOT NULL DEFAULT 0;"),
};

enum { SCHEMA_VERSION = LENGTH(MIGRATIONS) };

bool database_fail(const struct database *database, struct error *error)
{
    int code = sqlite3_errcode(database->connection);
    const char *message = sqlite3_errmsg(database->connection);

    // A file that is no database, or a damaged one, is bad input. All else is the machine's fault.
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
        return fail(error, "%s: %s", database->path, message);
    return fail_environment(error, "%s: %s", database->path, message);
}

bool database_execute(const struct database *database, const char *sql, struct error *error)
{
    if (sqlite3_exec(database->connection, sql, NULL, NULL, NULL) != SQLITE_OK)
        return database_fail(database, error);
    return true;
}

bool database_query_number(const struct database *database, const char *sql, int64_t *number,
                           struct error *error)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL) != SQLITE_OK)
        return database_fail(database, error);

    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW)
        *number = sqlite3_column_int64(statement, 0);
    else
        database_fail(database, error);

    sqlite3_finalize(statement);
    return code == SQLITE_ROW;
}

bool database_begin(struct database *database, enum durability durability, struct error *error)
{
    database->durability = durability;
    if (!database_execute(database, DURABILITY_SQL[durability], error))
        return false;
    return database_execute(database, "BEGIN", error);
}

bool database_commit(struct database *database, struct error *error)
{
    if (!database_execute(database, "COMMIT", error))
        return false;
    database->has_unsynced_commits = database->durability == DURABILITY_WRITTEN;
    return true;
}

void database_roll_back(struct database *database)
{
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);

    // If this empties the log, its room can be used again, even on a full disk.
    sqlite3_wal_checkpoint(database->connection, NULL);
}

// SQLite has no statement that only syncs its log, so this asks for the log's file.
void database_sync(struct database *database)
{
    if (!database->has_unsynced_commits)
        return;

    sqlite3_file *log = NULL;
    sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    if (!log || !log->pMethods)
        return;

    int code = log->pMethods->xSync(log, SQLITE_SYNC_NORMAL);
    if (code == SQLITE_OK)
        database->has_unsynced_commits = false;
}

// Checks that the file is a state which this release can read. A new state has version 0.
static bool read_version(const struct database *database, int64_t *version, struct error *error)
{
    int64_t tables = 0;
    if (!database_query_number(database, "SELECT count(*) FROM sqlite_master", &tables, error))
        return false;
    if (tables == 0) {
        *version = 0;
        return true;
    }

    int64_t application = 0;
    if (!database_query_number(database, "PRAGMA application_id", &application, error))
        return false;
    if (!database_query_number(database, "PRAGMA user_version", version, error))
        return false;

    if (application != APPLICATION_ID || *version < 1)
        return fail(error, "%s is not a state of Headroom's; name another folder", database->path);
    if (*version > SCHEMA_VERSION)
        return fail(error, "%s has version %lld, and this Headroom reads up to %d; upgrade it",
                    database->path, (long long)*version, SCHEMA_VERSION);
    return true;
}

static bool migrate(const struct database *database, int64_t version, struct error *error)
{
    if (version == SCHEMA_VERSION)
        return true;

    for (; version < SCHEMA_VERSION; version++)
        if (!database_execute(database, MIGRATIONS[version], error))
            return false;

    char *sql = memory_format("PRAGMA application_id = %d; PRAGMA user_version = %d",
                              APPLICATION_ID, SCHEMA_VERSION);
    bool is_marked = database_execute(database, sql, error);
    free(sql);
    return is_marked;
}

static bool open_connection(struct database *database, const char *folder, struct error *error)
{
    // SQLite takes a name that starts with "file:" for a URI.
    bool looks_like_uri = starts_with(folder, "file:");
    *database = (struct database){
        .path = memory_format("%s%s/" STATE_FILE, looks_like_uri ? "./" : "", folder)};

    database->lock = state_folder_open(folder, error);
    if (database->lock < 0)
        return false;

    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(database->path, &database->connection, flags, NULL) != SQLITE_OK)
        return database_fail(database, error);

    // Exclusive locking also spares the shared-memory file, which a full disk would turn into a
    // crash.
    return database_execute(database, "PRAGMA locking_mode = EXCLUSIVE", error);
}

bool database_open(struct database *database, const char *folder, struct error *error)
{
    if (!open_connection(database, folder, error))
        return false;

    // Nothing is changed until the file is known to be a state.
    int64_t version = 0;
    if (!read_version(database, &version, error))
        return false;
    if (!state_folder_make_private(database->lock, folder, error))
        return false;
    if (!database_execute(database, "PRAGMA journal_mode = WAL", error))
        return false;

    // The transaction stays open until the head has taken up the state. So a state that the head
    // then refuses, say for a job that has no place, can still be opened by the release that wrote
    // it. Its commit counts as unsynced, so whatever a crashed head left unsynced is synced before
    // a client sees it.
    if (!database_begin(database, DURABILITY_WRITTEN, error))
        return false;
    return migrate(database, version, error);
}

void database_close(struct database *database)
{
    sqlite3_close(database->connection);
    if (database->lock >= 0)
        close(database->lock);
    free(database->path);
}
