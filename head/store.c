// Rows are keyed by sequence, so a submit appends. An index on ids would be written at random
// places; the roster finds ids in memory instead.
#include "head/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/names.h"
#include "base/units.h"
#include "files/folder.h"

enum { SCHEMA_VERSION = 1, APPLICATION_ID = 0x4864726d }; // "Hdrm"

// With the log written at each commit, no crash of the process loses anything. Waiting for the
// disk as well would guard against a power cut, at many times the cost.
static const char SETTINGS[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;";

static const char SCHEMA[] =
    "BEGIN; CREATE TABLE jobs (sequence INTEGER PRIMARY KEY, state TEXT NOT NULL, started INTEGER, "
    "ended INTEGER, allocation TEXT, submitted INTEGER NOT NULL, runtime INTEGER NOT NULL, "
    "time_limit INTEGER, cancel INTEGER, id TEXT NOT NULL, echo TEXT NOT NULL, reason TEXT, "
    "request TEXT NOT NULL); "
    // Clients page by sequence, so that of a deleted job must never be given again.
    "CREATE TABLE deleted (highest INTEGER NOT NULL); INSERT INTO deleted VALUES (0); "
    "CREATE TRIGGER on_delete AFTER DELETE ON jobs BEGIN "
    "UPDATE deleted SET highest = old.sequence WHERE highest < old.sequence; END; "
    "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT;";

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
    REQUEST
};
enum statement { INSERT, UPDATE, REMOVE, LOAD, STATEMENTS };

static const char *const SQL[STATEMENTS] = {
    "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    "UPDATE jobs SET state = ?2, started = ?3, ended = ?4, allocation = ?5 WHERE sequence = ?1",
    "DELETE FROM jobs WHERE sequence = ?",
    "SELECT * FROM jobs ORDER BY sequence",
};

struct store {
    char *path;
    int lock;
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENTS];
    bool is_open_transaction, has_failed;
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

static bool prepare_schema(const struct store *store, struct error *error)
{
    int64_t tables, application, version;
    // Exclusive locking also spares the shared-memory file, which a full disk would turn into a
    // crash.
    if (!execute(store, "PRAGMA locking_mode = EXCLUSIVE", error) ||
        !ask_number(store, "SELECT count(*) FROM sqlite_master", &tables, error) ||
        !ask_number(store, "PRAGMA application_id", &application, error) ||
        !ask_number(store, "PRAGMA user_version", &version, error))
        return false;
    if (tables > 0 && application != APPLICATION_ID)
        return fail(error, "%s is not a state of Headroom's; name another folder", store->path);
    if (version > SCHEMA_VERSION)
        return fail(error, "%s has version %lld, and this Headroom reads up to %d; upgrade it",
                    store->path, (long long)version, SCHEMA_VERSION);
    char *schema = sqlite3_mprintf(SCHEMA, APPLICATION_ID, SCHEMA_VERSION);
    bool ready = execute(store, SETTINGS, error) && (tables > 0 || execute(store, schema, error));
    sqlite3_free(schema);
    return ready;
}

static bool connect_to(struct store *store, const char *folder, struct error *error)
{
    folder_make(folder);
    store->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock < 0) {
        error_write(error, errno != ENOTDIR, "--state %s: %s", folder, strerror(errno));
        return false;
    }
    if (flock(store->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(error, "another server is using %s; stop it, or name another folder", folder);
    if (sqlite3_open_v2(store->path, &store->database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return blame(store, error);
    if (!prepare_schema(store, error))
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
    store->path = memory_format("%s%s/jobs.sqlite",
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

static const char *text_in(sqlite3_stmt *row, enum column column)
{
    const unsigned char *text = sqlite3_column_text(row, (int)column);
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
            .state = state,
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

static void bind_text(sqlite3_stmt *statement, enum column column, const char *text)
{
    sqlite3_bind_text(statement, (int)column + 1, text, -1, SQLITE_STATIC);
}

static void bind_progress(sqlite3_stmt *statement, const struct live_job *job)
{
    bind_text(statement, STATE, LIVE_STATE_NAMES[job->state].own);
    bind_time(statement, STARTED, job->started);
    bind_time(statement, ENDED, job->ended);
    bind_text(statement, ALLOCATION, job->allocation);
}

static void perform(struct store *store, enum statement which, uint64_t sequence)
{
    sqlite3_stmt *statement = store->statements[which];
    sqlite3_bind_int64(statement, SEQUENCE + 1, (int64_t)sequence);
    if (!store->is_open_transaction)
        store->has_failed = !execute(store, "BEGIN", &store->failure);
    store->is_open_transaction = true;
    if (!store->has_failed && sqlite3_step(statement) != SQLITE_DONE)
        store->has_failed = !blame(store, &store->failure);
    sqlite3_reset(statement);
}

void store_insert(struct store *store, const struct live_job *job, const char *request)
{
    if (!store)
        return;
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
    perform(store, INSERT, job->sequence);
}

void store_update(struct store *store, const struct live_job *job)
{
    if (!store)
        return;
    bind_progress(store->statements[UPDATE], job);
    perform(store, UPDATE, job->sequence);
}

void store_remove(struct store *store, uint64_t sequence)
{
    if (store)
        perform(store, REMOVE, sequence);
}

bool store_commit(struct store *store, struct error *error)
{
    if (!store || !store->is_open_transaction)
        return true;
    store->is_open_transaction = false;
    if (!store->has_failed && execute(store, "COMMIT", &store->failure))
        return true;
    *error = store->failure;
    sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    // If this empties the log, its room can be used again, even on a full disk.
    sqlite3_wal_checkpoint(store->database, NULL);
    return false;
}
