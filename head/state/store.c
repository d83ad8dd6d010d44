// Rows are keyed by sequence, so a submit appends. An index on ids would be written at random
// places; the roster finds ids in memory instead. A time that is NEVER is stored as NULL.
#include "head/state/store.h"

#include <string.h>

#include "base/util/memory.h"
#include "base/util/names.h"
#include "head/state/dependencies.h"

// The columns of the table `jobs`, in order.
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
    ELIGIBLE,
    REQUEUED,
    DEADLINE,
    ENDING,
    VERDICTS,
    CHECKPOINT_COST,
    HAS_LOST_NODE,
};

// The columns of the table `users`, in order.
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
    [INSERT] = ("INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                "?, ?, ?, ?, ?, ?, ?)"),
    [UPDATE] = ("UPDATE jobs SET state = ?2, started = ?3, ended = ?4, allocation = ?5, "
                "saved = ?15, evicted = ?16, eligible = ?17, requeued = ?18, deadline = ?19, "
                "ending = ?20, verdicts = ?21, has_lost_node = ?23 WHERE sequence = ?1"),
    [REMOVE] = "DELETE FROM jobs WHERE sequence = ?",
    [LOAD] = "SELECT * FROM jobs ORDER BY sequence",
    [PUT_USER] = "INSERT OR REPLACE INTO users VALUES (?, ?, ?)",
    [REMOVE_USER] = "DELETE FROM users WHERE name = ?",
    [REMOVE_ALL_USERS] = "DELETE FROM users",
    [LOAD_USERS] = "SELECT * FROM users ORDER BY name",
    [SET_USE_UNIT] = "UPDATE use_unit SET name = ?",
};

struct store {
    struct database database;
    sqlite3_stmt *statements[STATEMENTS];

    // The first failure in the transaction that is open. Later writes are skipped.
    bool has_failed;
    struct error failure;
};

static bool prepare_statements(struct store *store, struct error *error)
{
    sqlite3 *connection = store->database.connection;
    for (size_t index = 0; index < STATEMENTS; index++) {
        int code = sqlite3_prepare_v2(connection, SQL[index], -1, &store->statements[index], NULL);
        if (code != SQLITE_OK)
            return database_fail(&store->database, error);
    }
    return true;
}

struct store *store_open(const char *folder, struct error *error)
{
    struct store *store = memory_zeroed(1, sizeof *store);
    if (!database_open(&store->database, folder, error) || !prepare_statements(store, error)) {
        store_close(store);
        return NULL;
    }
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;

    for (size_t index = 0; index < STATEMENTS; index++)
        sqlite3_finalize(store->statements[index]);
    database_close(&store->database);
    free(store);
}

const char *store_path(const struct store *store)
{
    return store->database.path;
}

static int64_t time_in(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return NEVER;
    return sqlite3_column_int64(row, column);
}

// Empty for NULL. The text lasts until the next row.
static const char *text_in(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static char *copy_unless_empty(const char *text)
{
    if (*text == '\0')
        return NULL;
    return memory_text(text);
}

// It only chooses the words of a message, so one that is not known does no harm.
static enum ending ending_in(sqlite3_stmt *row)
{
    uint32_t ending = names_find(NAMES(JOB_ENDING_NAMES), text_in(row, ENDING));
    if (ending == NO_INDEX)
        return ENDING_USUAL;
    return (enum ending)ending;
}

static struct live_job *read_job(sqlite3_stmt *row, enum job_state state)
{
    struct live_job *job = live_job_create();
    job->life = (struct lifecycle_job){
        .sequence = (uint64_t)sqlite3_column_int64(row, SEQUENCE),
        .submitted = time_in(row, SUBMITTED),
        .runtime = time_in(row, RUNTIME),
        .limit = time_in(row, LIMIT),
        .cancel = time_in(row, CANCEL),
        .checkpoint = {.every = max_i64(sqlite3_column_int64(row, CHECKPOINT_PERIOD), 0),
                       .cost = max_i64(sqlite3_column_int64(row, CHECKPOINT_COST), 0)},
        .state = state,
        .ending = ending_in(row),
        .eligible = time_in(row, ELIGIBLE),
        .started = time_in(row, STARTED),
        .deadline = time_in(row, DEADLINE),
        .evicted = time_in(row, EVICTED),
        .requeued = time_in(row, REQUEUED),
        .ended = time_in(row, ENDED),
        .saved = sqlite3_column_int64(row, SAVED),
        .ticket = NO_INDEX,
    };

    job->id = memory_text(text_in(row, ID));
    job->echo = memory_text(text_in(row, ECHO));
    job->allocation = copy_unless_empty(text_in(row, ALLOCATION));
    job->reason = copy_unless_empty(text_in(row, REASON));
    job->request_bytes = strlen(text_in(row, REQUEST));
    job->has_lost_node = sqlite3_column_int64(row, HAS_LOST_NODE) != 0;
    return job;
}

// Ends a query, whose last step gave this code.
static bool end_query(const struct store *store, sqlite3_stmt *query, int code, struct error *error)
{
    if (code != SQLITE_DONE)
        database_fail(&store->database, error);
    sqlite3_reset(query);
    return code == SQLITE_DONE;
}

bool store_load(struct store *store, stored_job_function *function, void *context,
                struct error *error)
{
    struct origin origin = {.source = store->database.path};
    sqlite3_stmt *row = store->statements[LOAD];
    int code = sqlite3_step(row);
    for (; code == SQLITE_ROW; code = sqlite3_step(row)) {
        uint32_t state = names_find(NAMES(JOB_STATE_NAMES), text_in(row, STATE));
        if (state == NO_INDEX)
            return fail(error, "%s is damaged: a job has the state '%.40s'", origin.source,
                        text_in(row, STATE));

        struct live_job *job = read_job(row, (enum job_state)state);
        struct stored_texts texts = {.request = text_in(row, REQUEST),
                                     .verdicts = text_in(row, VERDICTS)};
        if (!function(context, job, texts, error))
            return failed_at(error, origin);
    }
    return end_query(store, row, code, error);
}

bool store_origin(struct store *store, int64_t *origin, struct error *error)
{
    char *sql =
        memory_format("UPDATE clock SET origin = %lld WHERE origin IS NULL", (long long)*origin);
    bool is_set = database_execute(&store->database, sql, error);
    free(sql);
    return is_set &&
           database_query_number(&store->database, "SELECT origin FROM clock", origin, error);
}

bool store_has_use_in(struct store *store, const char *unit, bool *has_use, struct error *error)
{
    char *sql = memory_checked(sqlite3_mprintf("SELECT name = %Q FROM use_unit", unit));
    int64_t matches = 0;
    bool is_answered = database_query_number(&store->database, sql, &matches, error);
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
    return end_query(store, row, code, error);
}

bool store_highest_deleted(struct store *store, int64_t *sequence, struct error *error)
{
    return database_query_number(&store->database, "SELECT highest FROM deleted", sequence, error);
}

static void bind_number(sqlite3_stmt *statement, int column, int64_t number)
{
    sqlite3_bind_int64(statement, column + 1, number);
}

static void bind_time(sqlite3_stmt *statement, int column, int64_t time)
{
    if (time == NEVER)
        sqlite3_bind_null(statement, column + 1);
    else
        bind_number(statement, column, time);
}

// The text may be NULL. It is not copied, and must last until the statement has run.
static void bind_text(sqlite3_stmt *statement, int column, const char *text)
{
    sqlite3_bind_text(statement, column + 1, text, -1, SQLITE_STATIC);
}

// Binds the row's key, and the columns that change in a job's life.
static void bind_progress(sqlite3_stmt *statement, const struct live_job *job)
{
    bind_number(statement, SEQUENCE, (int64_t)job->life.sequence);
    bind_text(statement, STATE, JOB_STATE_NAMES[job->life.state]);
    bind_time(statement, STARTED, job->life.started);
    bind_time(statement, ENDED, job->life.ended);
    bind_text(statement, ALLOCATION, job->allocation);
    bind_number(statement, SAVED, job->life.saved);
    bind_time(statement, EVICTED, job->life.evicted);
    bind_time(statement, ELIGIBLE, job->life.eligible);
    bind_time(statement, REQUEUED, job->life.requeued);
    bind_time(statement, DEADLINE, job->life.deadline);
    bind_text(statement, ENDING, JOB_ENDING_NAMES[job->life.ending]);
    bind_number(statement, HAS_LOST_NODE, job->has_lost_node);
    sqlite3_bind_text(statement, VERDICTS + 1, dependencies_write_verdicts(job), -1, free);
}

void store_begin(struct store *store, enum durability durability)
{
    store->has_failed = !database_begin(&store->database, durability, &store->failure);
}

static void run_statement(struct store *store, sqlite3_stmt *statement)
{
    if (store->has_failed)
        return;

    if (sqlite3_step(statement) != SQLITE_DONE) {
        database_fail(&store->database, &store->failure);
        store->has_failed = true;
    }
    sqlite3_reset(statement);
}

void store_insert(struct store *store, const struct live_job *job, const char *request)
{
    sqlite3_stmt *statement = store->statements[INSERT];
    bind_progress(statement, job);
    bind_time(statement, SUBMITTED, job->life.submitted);
    bind_time(statement, RUNTIME, job->life.runtime);
    bind_time(statement, LIMIT, job->life.limit);
    bind_time(statement, CANCEL, job->life.cancel);
    bind_text(statement, ID, job->id);
    bind_text(statement, ECHO, job->echo);
    bind_text(statement, REASON, job->reason);
    bind_text(statement, REQUEST, request);
    bind_number(statement, CHECKPOINT_PERIOD, job->life.checkpoint.every);
    bind_number(statement, CHECKPOINT_COST, job->life.checkpoint.cost);
    run_statement(store, statement);
}

void store_update(struct store *store, const struct live_job *job)
{
    sqlite3_stmt *statement = store->statements[UPDATE];
    bind_progress(statement, job);
    run_statement(store, statement);
}

void store_remove(struct store *store, uint64_t sequence)
{
    sqlite3_stmt *statement = store->statements[REMOVE];
    bind_number(statement, SEQUENCE, (int64_t)sequence);
    run_statement(store, statement);
}

void store_put_user(struct store *store, const struct past_use *use)
{
    sqlite3_stmt *statement = store->statements[PUT_USER];
    bind_text(statement, USER_NAME, use->user);
    bind_number(statement, USER_AS_OF, use->as_of);
    sqlite3_bind_double(statement, USER_MEAN + 1, use->mean);
    run_statement(store, statement);
}

void store_remove_user(struct store *store, const char *user)
{
    sqlite3_stmt *statement = store->statements[REMOVE_USER];
    bind_text(statement, USER_NAME, user);
    run_statement(store, statement);
}

void store_reset_users(struct store *store, const char *unit)
{
    run_statement(store, store->statements[REMOVE_ALL_USERS]);

    sqlite3_stmt *statement = store->statements[SET_USE_UNIT];
    bind_text(statement, 0, unit);
    run_statement(store, statement);
}

bool store_commit(struct store *store, struct error *error)
{
    if (!store->has_failed)
        store->has_failed = !database_commit(&store->database, &store->failure);
    if (!store->has_failed)
        return true;

    *error = store->failure;
    database_roll_back(&store->database);
    return false;
}

void store_sync(struct store *store)
{
    if (store)
        database_sync(&store->database);
}
