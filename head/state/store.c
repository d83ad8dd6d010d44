// Rows are keyed by sequence, so a submit appends. An index on ids would be written at random
// places; the roster finds ids in memory instead.
#include "head/state/store.h"

#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include "base/util/array.h"
#include "base/util/memory.h"
#include "base/util/names.h"
#include "base/util/units.h"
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
};

enum { SCHEMA_VERSION = LENGTH(MIGRATIONS) };

// Of the table `jobs`.
enum column {
    SEQUENCE,
    STATE,
    STARTED,
    ENDED,
    ALLOCATION,
    SUBMITTED,
    RUNTIME,
    LIMIT,
    CANCEL,
    ID,
    ECHO,
    REASON,
    REQUEST,
    CHECKPOINT_PERIOD,
    SAVED,
    EVICTED,
};

enum user_column { USER_NAME, USER_AS_OF, USER_MEAN };

enum statement {
    INSERT,
    UPDATE,
    REMOVE,
    LOAD,
    PUT_USER,
    REMOVE_USER,
    REMOVE_ALL_USERS,
    LOAD_USERS,
    SET_USE_UNIT,
    STATEMENTS,
};

// A parameter's number is that of its column, plus one.
static const char *const SQL[STATEMENTS] = {
    [INSERT] = "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [UPDATE] = ("UPDATE jobs SET state = ?2, started = ?3, ended = ?4, allocation = ?5, "
                "saved = ?15, evicted = ?16 WHERE sequence = ?1"),
    [REMOVE] = "DELETE FROM jobs WHERE sequence = ?",
    [LOAD] = "SELECT * FROM jobs ORDER BY sequence",
    [PUT_USER] = "INSERT OR REPLACE INTO users VALUES (?, ?, ?)",
    [REMOVE_USER] = "DELETE FROM users WHERE name = ?",
    [REMOVE_ALL_USERS] = "DELETE FROM users",
    [LOAD_USERS] = "SELECT * FROM users ORDER BY name",
    [SET_USE_UNIT] = "UPDATE use_unit SET name = ?",
};

struct store {
    char *path;
    int lock;
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENTS];
    bool has_unsynced_commits;

    // Of the transaction that is open.
    enum durability durability;
    bool has_failed;
    struct error failure;
};

static bool blame(const struct store *store, struct error *error)
{
    int code = sqlite3_errcode(store->database);
    error_write(error, code != SQLITE_NOTADB && code != SQLITE_CORRUPT, "%s: %s", store->path,
                sqlite3_errmsg(store->database));
    return false;
}

static bool execute(const struct store *store, const char *sql, struct error *error)
{
    return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK || blame(store, error);
}

static bool ask_number(const struct store *store, const char *sql, int64_t *number,
                       struct error *error)
{
    sqlite3_stmt *statement = NULL;
    bool answered = (sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL) == SQLITE_OK &&
                     sqlite3_step(statement) == SQLITE_ROW) ||
                    blame(store, error);
    *number = answered ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return answered;
}

// The version is 0 for a new state.
static bool read_version(const struct store *store, int64_t *version, struct error *error)
{
    int64_t tables, application;
    // Exclusive locking also spares the shared-memory file, which a full disk would turn into a
    // crash.
    if (!execute(store, "PRAGMA locking_mode = EXCLUSIVE", error) ||
        !ask_number(store, "SELECT count(*) FROM sqlite_master", &tables, error) ||
        !ask_number(store, "PRAGMA application_id", &application, error) ||
        !ask_number(store, "PRAGMA user_version", version, error))
        return false;

    if (tables == 0)
        *version = 0;
    else if (application != APPLICATION_ID || *version < 1)
        return fail(error, "%s is not a state of Headroom's; name another folder", store->path);
    if (*version > SCHEMA_VERSION)
        return fail(error, "%s has version %lld, and this Headroom reads up to %d; upgrade it",
                    store->path, (long long)*version, SCHEMA_VERSION);
    return true;
}

// The transaction stays open until the head has taken up the state. So a state that the head then
// refuses, say for a job that has no place, can still be opened by the release that wrote it.
static bool migrate(struct store *store, int64_t version, struct error *error)
{
    // Whatever a crashed head left unsynced is synced along with this, before a client sees it.
    store_begin(store, DURABILITY_WRITTEN);
    if (store->has_failed) {
        *error = store->failure;
        return false;
    }
    if (version == SCHEMA_VERSION)
        return true;

    for (; version < SCHEMA_VERSION; version++)
        if (!execute(store, MIGRATIONS[version], error))
            return false;

    char *marks = memory_format("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                APPLICATION_ID, SCHEMA_VERSION);
    bool is_marked = execute(store, marks, error);
    free(marks);
    return is_marked;
}

static bool connect_to(struct store *store, const char *folder, struct error *error)
{
    store->lock = state_folder_open(folder, error);
    if (store->lock < 0)
        return false;
    if (sqlite3_open_v2(store->path, &store->database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return blame(store, error);

    // Nothing is changed until the file is known to be a state.
    int64_t version = 0;
    if (!read_version(store, &version, error) ||
        !state_folder_make_private(store->lock, folder, error) ||
        !execute(store, "PRAGMA journal_mode = WAL", error) || !migrate(store, version, error))
        return false;

    for (size_t index = 0; index < STATEMENTS; index++)
        if (sqlite3_prepare_v2(store->database, SQL[index], -1, &store->statements[index], NULL) !=
            SQLITE_OK)
            return blame(store, error);
    return true;
}

struct store *store_open(const char *folder, struct error *error)
{
    struct store *store = memory_zeroed(1, sizeof *store);
    // SQLite takes a name that starts with "file:" for a URI.
    store->path = memory_format("%s%s/" STATE_FILE,
                                strncmp(folder, "file:", strlen("file:")) == 0 ? "./" : "", folder);
    if (connect_to(store, folder, error))
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (size_t index = 0; index < STATEMENTS; index++)
        sqlite3_finalize(store->statements[index]);
    sqlite3_close(store->database);
    if (store->lock >= 0)
        close(store->lock);
    free(store->path);
    free(store);
}

static int64_t time_in(sqlite3_stmt *row, enum column column)
{
    return sqlite3_column_type(row, (int)column) == SQLITE_NULL
               ? NEVER
               : sqlite3_column_int64(row, (int)column);
}

static const char *text_in(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

static char *copy_or_null(const char *text)
{
    return *text ? memory_text(text) : NULL;
}

bool store_load(struct store *store, stored_job_function *function, void *context,
                struct error *error)
{
    sqlite3_stmt *row = store->statements[LOAD];
    int code;
    while ((code = sqlite3_step(row)) == SQLITE_ROW) {
        uint32_t state = names_find(NAMES(LIVE_STATE_NAMES), text_in(row, STATE));
        if (state == NO_INDEX)
            return fail(error, "%s is damaged: a job has the state '%.40s'", store->path,
                        text_in(row, STATE));
        struct live_job *job = memory_zeroed(1, sizeof *job);
        *job = (struct live_job){
            .id = memory_text(text_in(row, ID)),
            .sequence = (uint64_t)sqlite3_column_int64(row, SEQUENCE),
            .submitted = time_in(row, SUBMITTED),
            .started = time_in(row, STARTED),
            .ended = time_in(row, ENDED),
            .runtime = time_in(row, RUNTIME),
            .limit = time_in(row, LIMIT),
            .cancel = time_in(row, CANCEL),
            .evicted = time_in(row, EVICTED),
            .checkpoint_period = sqlite3_column_int64(row, CHECKPOINT_PERIOD),
            .saved = sqlite3_column_int64(row, SAVED),
            .state = state,
            .request_bytes = strlen(text_in(row, REQUEST)),
            .echo = memory_text(text_in(row, ECHO)),
            .allocation = copy_or_null(text_in(row, ALLOCATION)),
            .reason = copy_or_null(text_in(row, REASON)),
        };
        if (!function(context, job, text_in(row, REQUEST), error))
            return failed_at(error, ((struct origin){store->path, 0}));
    }
    bool loaded = code == SQLITE_DONE || blame(store, error);
    sqlite3_reset(row);
    return loaded;
}

bool store_has_use_in(struct store *store, const char *unit, bool *has_use, struct error *error)
{
    char *sql = memory_checked(sqlite3_mprintf("SELECT name = %Q FROM use_unit", unit));
    int64_t matches = 0;
    bool is_answered = ask_number(store, sql, &matches, error);
    sqlite3_free(sql);

    *has_use = matches != 0;
    return is_answered;
}

bool store_load_users(struct store *store, stored_user_function *function, void *context,
                      struct error *error)
{
    sqlite3_stmt *row = store->statements[LOAD_USERS];
    int code = sqlite3_step(row);
    for (; code == SQLITE_ROW; code = sqlite3_step(row)) {
        struct past_use use = {.user = text_in(row, USER_NAME),
                               .as_of = sqlite3_column_int64(row, USER_AS_OF),
                               .mean = sqlite3_column_double(row, USER_MEAN)};
        function(context, &use);
    }

    bool loaded = code == SQLITE_DONE || blame(store, error);
    sqlite3_reset(row);
    return loaded;
}

bool store_highest_deleted(struct store *store, int64_t *sequence, struct error *error)
{
    return ask_number(store, "SELECT highest FROM deleted", sequence, error);
}

static void bind_time(sqlite3_stmt *statement, enum column column, int64_t time)
{
    if (time == NEVER)
        sqlite3_bind_null(statement, (int)column + 1);
    else
        sqlite3_bind_int64(statement, (int)column + 1, time);
}

static void bind_text(sqlite3_stmt *statement, int column, const char *text)
{
    sqlite3_bind_text(statement, column + 1, text, -1, SQLITE_STATIC);
}

static void bind_progress(sqlite3_stmt *statement, const struct live_job *job)
{
    sqlite3_bind_int64(statement, SEQUENCE + 1, (int64_t)job->sequence);
    bind_text(statement, STATE, LIVE_STATE_NAMES[job->state].own);
    bind_time(statement, STARTED, job->started);
    bind_time(statement, ENDED, job->ended);
    bind_text(statement, ALLOCATION, job->allocation);
    bind_time(statement, SAVED, job->saved);
    bind_time(statement, EVICTED, job->evicted);
}

void store_begin(struct store *store, enum durability durability)
{
    store->durability = durability;
    store->has_failed = !execute(store, DURABILITY_SQL[durability], &store->failure) ||
                        !execute(store, "BEGIN", &store->failure);
}

static void perform(struct store *store, sqlite3_stmt *statement)
{
    if (!store->has_failed && sqlite3_step(statement) != SQLITE_DONE)
        store->has_failed = !blame(store, &store->failure);
    sqlite3_reset(statement);
}

void store_insert(struct store *store, const struct live_job *job, const char *request)
{
    sqlite3_stmt *statement = store->statements[INSERT];
    bind_progress(statement, job);
    bind_time(statement, SUBMITTED, job->submitted);
    bind_time(statement, RUNTIME, job->runtime);
    bind_time(statement, LIMIT, job->limit);
    bind_time(statement, CANCEL, job->cancel);
    bind_text(statement, ID, job->id);
    bind_text(statement, ECHO, job->echo);
    bind_text(statement, REASON, job->reason);
    bind_text(statement, REQUEST, request);
    bind_time(statement, CHECKPOINT_PERIOD, job->checkpoint_period);
    perform(store, statement);
}

void store_update(struct store *store, const struct live_job *job)
{
    sqlite3_stmt *statement = store->statements[UPDATE];
    bind_progress(statement, job);
    perform(store, statement);
}

void store_remove(struct store *store, uint64_t sequence)
{
    sqlite3_stmt *statement = store->statements[REMOVE];
    sqlite3_bind_int64(statement, SEQUENCE + 1, (int64_t)sequence);
    perform(store, statement);
}

void store_put_user(struct store *store, const struct past_use *use)
{
    sqlite3_stmt *statement = store->statements[PUT_USER];
    bind_text(statement, USER_NAME, use->user);
    sqlite3_bind_int64(statement, USER_AS_OF + 1, use->as_of);
    sqlite3_bind_double(statement, USER_MEAN + 1, use->mean);
    perform(store, statement);
}

void store_remove_user(struct store *store, const char *user)
{
    sqlite3_stmt *statement = store->statements[REMOVE_USER];
    bind_text(statement, USER_NAME, user);
    perform(store, statement);
}

void store_reset_users(struct store *store, const char *unit)
{
    perform(store, store->statements[REMOVE_ALL_USERS]);

    sqlite3_stmt *statement = store->statements[SET_USE_UNIT];
    bind_text(statement, 0, unit);
    perform(store, statement);
}

bool store_commit(struct store *store, struct error *error)
{
    if (!store->has_failed && execute(store, "COMMIT", &store->failure)) {
        store->has_unsynced_commits = store->durability == DURABILITY_WRITTEN;
        return true;
    }

    *error = store->failure;
    sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    // If this empties the log, its room can be used again, even on a full disk.
    sqlite3_wal_checkpoint(store->database, NULL);
    return false;
}

void store_sync(struct store *store)
{
    if (!store || !store->has_unsynced_commits)
        return;

    sqlite3_file *log = NULL;
    sqlite3_file_control(store->database, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    if (log && log->pMethods && log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) == SQLITE_OK)
        store->has_unsynced_commits = false;
}
