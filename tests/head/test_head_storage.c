// When a head's state reaches the disk, who may read it, and what becomes of an older format.
#include "tests/support/clocked_head.h"

#include <errno.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DATABASE "state/jobs.sqlite"

static struct {
    int syncs;
    bool fails;
} disk;

static int sync_file(int file)
{
    if (disk.fails) {
        errno = EIO;
        return -1;
    }
    disk.syncs++;
    return (int)syscall(SYS_fsync, file);
}

// These two stand in for the C library's, also where SQLite calls them.
int fsync(int file) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    return sync_file(file);
}

int fdatasync(int file) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    return sync_file(file);
}

static struct play *scenario_with(int gpus)
{
    return play_prepare(
        text_of("cluster: {n: {cpus: 8, gpus: %d}}\npolicy: {order: fair-share}", gpus));
}

TEST(changes_share_one_sync_and_progress_is_synced_when_shown)
{
    struct play *play = scenario_with(2);
    struct head head;
    clocked_open(&head, play, "state", 0);

    disk.syncs = 0;
    clocked_propose(&head, "a", "{'gpus': 1}");
    clocked_propose(&head, "b", "{'gpus': 1, 'runtime': 5}");
    clocked_commit(&head);
    assert_int_equal(disk.syncs, 1);
    clocked_change(&head, CHANGE_STOP, "a");
    assert_int_equal(disk.syncs, 2);
    clocked_change(&head, CHANGE_DELETE, "a");
    assert_int_equal(disk.syncs, 3);
    store_sync(head.store);
    assert_int_equal(disk.syncs, 3);

    head_advance(&head, MINUTE);
    assert_string_equal(clocked_state(&head, "b"), "completed");
    store_sync(head.store);
    store_sync(head.store);
    assert_int_equal(disk.syncs, 4);

    head_close(&head);
    play_destroy(play);
}

TEST(a_change_that_cannot_be_synced_is_refused)
{
    struct play *play = scenario_with(2);
    struct head head;
    clocked_open(&head, play, "state", 0);

    struct error error;
    disk.fails = true;
    clocked_propose(&head, "refused", "{}");
    bool is_committed = head_commit(&head, &error);
    disk.fails = false;
    assert_false(is_committed);
    assert_string_equal(clocked_state(&head, "refused"), "gone");

    clocked_submit(&head, "taken", "{}");
    clocked_restart(&head, play, "state");
    assert_string_equal(clocked_state(&head, "refused"), "gone");
    assert_string_equal(clocked_state(&head, "taken"), "running");
    head_close(&head);
    play_destroy(play);
}

static unsigned mode_of(const char *path)
{
    struct stat status;
    require(stat(path, &status) == 0, "there is no %s", path);
    return status.st_mode & ALLPERMS;
}

static void expect_private_files(unsigned folder_mode)
{
    struct play *play = scenario_with(2);
    struct head head;
    clocked_open(&head, play, "state", 0);
    clocked_submit(&head, "a", "{}");

    assert_int_equal(mode_of("state"), folder_mode);
    assert_int_equal(mode_of(DATABASE), 0600);
    assert_int_equal(mode_of(DATABASE "-wal"), 0600);
    head_close(&head);
    play_destroy(play);
}

TEST(a_new_state_is_private_whatever_the_umask)
{
    mode_t usual = umask(0);
    expect_private_files(0700);
    umask(usual);
}

TEST(a_folder_that_holds_other_files_keeps_its_mode)
{
    shell(0, "mkdir -m 755 state && touch state/notes && chmod 644 state/notes");
    expect_private_files(0755);
    assert_int_equal(mode_of("state/notes"), 0644);
}

// Version 1 has the jobs done, runs, first, second and big, and a sixth was deleted. As after a
// crash, they are still in the log.
static void write_state(int version)
{
    shell(0, "mkdir -m 755 state");
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open(DATABASE, &database), SQLITE_OK);
    sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    const char *sql = read_file(text_of(STORED "/head-state-%d.sql", version));
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    shell(0, "chmod 644 state/*");
}

static int stored_version(void)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *statement = NULL;
    assert_int_equal(sqlite3_open(DATABASE, &database), SQLITE_OK);
    sqlite3_prepare_v2(database, "PRAGMA user_version", -1, &statement, NULL);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);

    int version = sqlite3_column_int(statement, 0);
    sqlite3_finalize(statement);
    sqlite3_close(database);
    return version;
}

TEST(a_state_of_version_1_is_made_private)
{
    write_state(1);
    expect_private_files(0700);
}

TEST(a_state_of_version_1_opens_whole_and_then_keeps_its_past_use)
{
    write_state(1);
    struct play *play = scenario_with(2);
    struct head head;
    clocked_open(&head, play, "state", 0);
    assert_string_equal(clocked_state(&head, "done"), "completed");
    assert_string_equal(clocked_state(&head, "runs"), "running");
    assert_string_equal(clocked_state(&head, "big"), "rejected");
    assert_contains(head_find(&head, "big")->reason, "needs 3 GPUs");

    // The user of `first` ran `done`, and must still yield when that job is gone.
    clocked_change(&head, CHANGE_DELETE, "done");
    clocked_restart(&head, play, "state");
    clocked_change(&head, CHANGE_STOP, "runs");
    assert_string_equal(clocked_state(&head, "first"), "pending");
    assert_string_equal(clocked_state(&head, "second"), "running");

    clocked_submit(&head, "new", "{}");
    assert_int_equal(head_find(&head, "new")->life.sequence, 7);
    head_close(&head);
    play_destroy(play);
    assert_int_equal(stored_version(), 4);
}

// The job `evicted` lost its GPUs to `urgent`, and `later` came after it.
TEST(a_state_of_version_2_opens_whole_and_its_jobs_can_be_depended_on)
{
    write_state(2);
    struct play *play = play_prepare("cluster: {n: {cpus: 8, gpus: 2}}\npolicy: {order: priority}");
    struct head head;
    clocked_open(&head, play, "state", 0);
    clocked_submit(&head, "after_done", "{'after': 'done'}");
    clocked_submit(&head, "after_urgent", "{'after': 'afterany:urgent', 'priority': 9}");
    assert_false(lifecycle_job_is_held(&head_find(&head, "after_done")->life));
    assert_string_equal(clocked_state(&head, "after_urgent"), "pending");

    clocked_restart(&head, play, "state");
    clocked_change(&head, CHANGE_STOP, "urgent");
    assert_string_equal(clocked_state(&head, "after_urgent"), "running");
    assert_string_equal(clocked_state(&head, "evicted"), "running");
    assert_string_equal(clocked_state(&head, "later"), "pending");
    head_close(&head);
    play_destroy(play);
    assert_int_equal(stored_version(), 4);
}

// The job `runs` has an hour of work, and five checkpoints of a minute. Its pool was then fixed.
TEST(a_state_of_version_3_opens_whole_on_a_pool_that_now_scales)
{
    write_state(3);
    struct play *play =
        play_prepare("cluster: {n: {cpus: 8, gpus: 2, autoscale: {max: 3, boot: 100}}}");
    struct head head;
    clocked_open(&head, play, "state", 0);
    assert_string_equal(clocked_state(&head, "stopped"), "cancelled");
    assert_string_equal(clocked_state(&head, "runs"), "running");

    clocked_restart(&head, play, "state");
    int64_t start = head_find(&head, "runs")->life.started;
    head_advance(&head, start + DAY);
    assert_int_equal(head_find(&head, "runs")->life.ended - start, 3900 * SECOND);
    assert_int_equal(head_find(&head, "waits")->life.started - start, 4000 * SECOND);
    head_close(&head);
    play_destroy(play);
    assert_int_equal(stored_version(), 4);
}

TEST(a_state_that_is_refused_keeps_its_version)
{
    write_state(1);
    const char *refusal = shell(2, "timeout 60 headroom serve burst --cluster '{n: {cpus: 8}}' "
                                   "--state state --listen 127.0.0.1:0")
                              .err;
    assert_contains(refusal, "'runs' has no place");
    assert_int_equal(stored_version(), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(changes_share_one_sync_and_progress_is_synced_when_shown),
        SANDBOXED(a_change_that_cannot_be_synced_is_refused),
        SANDBOXED(a_new_state_is_private_whatever_the_umask),
        SANDBOXED(a_folder_that_holds_other_files_keeps_its_mode),
        SANDBOXED(a_state_of_version_1_is_made_private),
        SANDBOXED(a_state_of_version_1_opens_whole_and_then_keeps_its_past_use),
        SANDBOXED(a_state_of_version_2_opens_whole_and_its_jobs_can_be_depended_on),
        SANDBOXED(a_state_of_version_3_opens_whole_on_a_pool_that_now_scales),
        SANDBOXED(a_state_that_is_refused_keeps_its_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
