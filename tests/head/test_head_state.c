// What `serve --state` keeps through a crash and a full disk.
#include "tests/support/live.h"

#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <unistd.h>

#define WITH_STATE TWO_NODES "--state deep/state"
#define DATABASE "deep/state/jobs.sqlite"

// The store's times are microseconds. These are for SQL.
#define ONE_HOUR "3600000000"
#define THREE_HOURS "10800000000"
#define ONE_DAY "86400000000"

static void alter_state(const char *sql)
{
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open(DATABASE, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}

static const char *all_records(void)
{
    return live_expect(200, "GET /api/jobs/", "");
}

TEST(records_queue_and_devices_outlast_a_kill)
{
    live_start(WITH_STATE " --policy fcfs");
    live_submit("gone", "inf", "{'gpus': 1}");
    live_submit("odd", "inf", "{'gpus': 0.3, 'resources': {'key': 1}}");
    live_submit("gang", "inf", "{'tasks': 2, 'gpus': 1, 'memory': '1G'}");
    live_submit("never", "1", "{'gpus': 3}");
    live_submit("z", "inf", "{'gpus': 2}");
    live_submit("y", "inf", "{'gpus': 2}");
    live_expect(200, "POST /api/jobs/gone/stop", "");
    live_expect(200, "DELETE /api/jobs/gone", "");

    // `odd` has device 1. If it were placed afresh, it would get device 0.
    const char *before = all_records();
    assert_contains(before, "{\"1\":0.3}");

    live_kill();
    live_start(WITH_STATE " --policy fcfs");
    assert_string_equal(all_records(), before);

    // The queue has kept its order, so `z` gets the node that is freed.
    live_expect(200, "POST /api/jobs/gang/stop", "");
    assert_string_equal(live_statuses(""),
                        "odd:RUNNING gang:STOPPED never:FAILED z:RUNNING y:PENDING");
}

TEST(a_sequence_is_never_given_twice)
{
    // This job has the sequence 1. It is rejected, so it can be deleted at once.
    live_start(WITH_STATE);
    live_submit("a", "1", "{'gpus': 3}");
    live_expect(200, "DELETE /api/jobs/a", "");

    live_kill();
    live_start(WITH_STATE);
    live_submit("b", "inf", "{}");

    assert_string_equal(live_statuses("?after=1"), "b:RUNNING");
}

TEST(running_jobs_go_on_while_the_head_is_down)
{
    live_start(WITH_STATE);
    live_submit("a", "1h", ALL_GPUS);
    live_submit("b", "1h", ALL_GPUS);
    live_submit("c", "1h", "{'tasks': 4, 'gpus': 1, 'cancel': '2h'}");
    live_stop();

    // It is as if the head had been down for a day.
    alter_state("UPDATE jobs SET submitted = submitted - " ONE_DAY);
    alter_state("UPDATE jobs SET started = started - " ONE_DAY);
    alter_state("UPDATE jobs SET cancel = cancel - " ONE_DAY);
    live_start(WITH_STATE);

    assert_string_equal(live_statuses(""), "a:SUCCEEDED b:RUNNING c:STOPPED");
    json_t *record = live_record("a");
    double run_ms = json_number_at(record, "end_time") - json_number_at(record, "run_start_time");
    assert_near(run_ms, 3600000, 0);
}

// Makes the head work out past use from the stored jobs, as it does after a change of policy.
static void discard_past_use(void)
{
    alter_state("UPDATE use_unit SET name = 'none'");
}

// Frees the cluster for the jobs `first`, of the user heavy, and `second`, of the user light.
static void expect_light_user_to_go_first(void)
{
    live_expect(200, "POST /api/jobs/all/stop", "");
    const char *statuses = live_statuses("");
    assert_contains(statuses, "first:PENDING second:RUNNING");
}

TEST(past_use_is_worked_out_from_the_jobs_if_none_is_stored)
{
    const char *options = WITH_STATE " --policy '{order: fair-share}'";
    live_start(options);
    live_submit("short", "0", "{'gpus': 2, 'user': 'light'}");
    live_submit("blink", "0", "{'gpus': 2, 'user': 'heavy'}");
    live_submit("long", "0", "{'gpus': 2, 'user': 'heavy'}");
    live_await("long", "SUCCEEDED");

    live_submit("all", "inf", "{'tasks': 2, 'gpus': 2, 'user': 'other'}");
    live_submit("first", "inf", "{'tasks': 2, 'gpus': 2, 'user': 'heavy'}");
    live_submit("second", "inf", "{'tasks': 2, 'gpus': 2, 'user': 'light'}");
    live_stop();

    // `short` is made to have run for an hour, and `long` for two. `long` is read after `blink`,
    // although it ended an hour earlier.
    discard_past_use();
    alter_state("UPDATE jobs SET started = started - " ONE_HOUR " WHERE sequence = 1");
    alter_state("UPDATE jobs SET started = started - " THREE_HOURS " WHERE sequence = 3");
    alter_state("UPDATE jobs SET ended = ended - " ONE_HOUR " WHERE sequence = 3");
    live_start(options);

    expect_light_user_to_go_first();
}

TEST(past_use_is_of_the_partition_that_could_run_the_job)
{
    write_file("slurm.conf", "NodeName=a CPUs=8 RealMemory=8000\n"
                             "NodeName=b CPUs=8 RealMemory=8000 Gres=gpu:8\n"
                             "PartitionName=cpu Nodes=a DefCpuPerGPU=8\n"
                             "PartitionName=gpu Nodes=a,b Default=YES\n");
    const char *options =
        "burst --cluster slurm.conf --state deep/state --policy '{order: fair-share}'";
    live_start(options);

    // In the partition cpu, which has no GPU for it, `one` would take 8 CPUs and outweigh `two`.
    live_submit("one", "0", "{'sbatch': '-p cpu,gpu --gres=gpu:1 --mem=1G', 'user': 'light'}");
    live_submit("two", "0", "{'sbatch': '-n 4 --mem=1G', 'user': 'heavy'}");
    live_await("two", "SUCCEEDED");

    live_submit("all", "inf", "{'tasks': 16, 'cpus': 1, 'user': 'other'}");
    live_submit("first", "inf", "{'tasks': 16, 'cpus': 1, 'user': 'heavy'}");
    live_submit("second", "inf", "{'tasks': 16, 'cpus': 1, 'user': 'light'}");
    live_stop();

    discard_past_use();
    alter_state("UPDATE jobs SET started = started - " ONE_HOUR " WHERE sequence <= 2");
    live_start(options);

    expect_light_user_to_go_first();
}

TEST(requests_in_flight_share_a_commit)
{
    enum { CLIENTS = 32 }; // more than libmicrohttpd takes up in one run
    pid_t server = live_start(WITH_STATE);

    // The server is paused, so that it finds all the submits together. Each id is sent twice.
    kill(server, SIGSTOP);
    int sockets[CLIENTS];
    for (int client = 0; client < CLIENTS; client++) {
        const char *body =
            text_of("{\"entrypoint\": \"sleep 1h\", \"submission_id\": \"%d\"}", client / 2);
        sockets[client] = live_connect();
        live_send(sockets[client], request_of("POST /api/jobs/", "", body));
    }
    kill(server, SIGCONT);

    int accepted = 0;
    for (int client = 0; client < CLIENTS; client++) {
        if (live_receive(sockets[client]).status == 200)
            accepted++;
    }
    assert_int_equal(accepted, CLIENTS / 2);

    // One commit sets up the state, one has the submits, and one the starts.
    const char *metrics = live_expect(200, "GET /metrics", "");
    assert_contains(metrics, "\nheadroom_commits_total 3\n");
}

// With a limit of 0, every write fails, as on a full disk.
static void limit_file_size(pid_t server, rlim_t bytes)
{
    struct rlimit limit;
    assert_int_equal(prlimit(server, RLIMIT_FSIZE, NULL, &limit), 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    assert_int_equal(prlimit(server, RLIMIT_FSIZE, &limit, NULL), 0);
}

TEST(a_full_disk_refuses_changes_and_loses_nothing)
{
    pid_t server = live_start(WITH_STATE);
    live_submit("done", "0", "{}");
    live_submit("a", "0.3", ALL_GPUS);
    live_submit("b", "inf", "{'gpus': 1}");

    limit_file_size(server, 0);
    struct reply refusal =
        live_call("POST /api/jobs/", "", "{\"entrypoint\": \"x\", \"submission_id\": \"c\"}");
    assert_int_equal(refusal.status, 503);
    assert_contains(refusal.headers, "Retry-After");
    live_expect(503, "POST /api/jobs/b/stop", "");
    live_expect(503, "DELETE /api/jobs/done", "");

    // Jobs still end and start.
    live_await("b", "RUNNING");
    assert_string_equal(live_statuses(""), "done:SUCCEEDED a:SUCCEEDED b:RUNNING");

    // The first commit that works saves that progress too.
    limit_file_size(server, RLIM_INFINITY);
    live_submit("c", "inf", "{}");
    const char *before = all_records();
    live_kill();
    live_start(WITH_STATE);
    assert_string_equal(all_records(), before);
}

// The timeout ends a server that starts although it should not.
static void expect_no_start(const char *options, const char *cause)
{
    struct said said =
        shell(2, "timeout 60 headroom serve " WITH_STATE " --listen 127.0.0.1:0 %s", options);
    assert_contains(said.err, cause);
}

static void start_with_a_running_job(void)
{
    live_start(WITH_STATE);
    live_submit("a", "inf", ALL_GPUS);
}

static void expect_job_intact(const char *options)
{
    live_start(text_of(WITH_STATE " %s", options));
    assert_string_equal(live_statuses(""), "a:RUNNING");
    live_stop();
}

TEST(a_state_that_another_server_has_is_left_alone)
{
    start_with_a_running_job();

    expect_no_start("", "another server");

    live_stop();
    expect_job_intact("");
}

TEST(a_state_whose_running_jobs_do_not_fit_is_left_alone)
{
    start_with_a_running_job();
    live_stop();

    expect_no_start("--set cluster.n.nodes=1", "'a' has no place");
    expect_no_start("--set cluster.n.nodes=4 --set cluster.n.gpus=1", "'a' has no place");

    expect_job_intact("--set cluster.n.nodes=3");
}

TEST(a_database_of_a_later_version_or_of_another_program_is_refused)
{
    start_with_a_running_job();
    live_stop();

    alter_state("PRAGMA user_version = 5");
    expect_no_start("", "version 5");

    alter_state("PRAGMA application_id = 0");
    expect_no_start("", "not a state of Headroom's");
}

TEST(a_file_that_is_no_database_is_left_alone)
{
    start_with_a_running_job();
    live_stop();
    write_file(DATABASE, "a thesis, in fact");

    expect_no_start("", "not a database");

    assert_string_equal(read_file(DATABASE), "a thesis, in fact");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE(records_queue_and_devices_outlast_a_kill),
        LIVE(a_sequence_is_never_given_twice),
        LIVE(running_jobs_go_on_while_the_head_is_down),
        LIVE(past_use_is_worked_out_from_the_jobs_if_none_is_stored),
        LIVE(past_use_is_of_the_partition_that_could_run_the_job),
        LIVE(requests_in_flight_share_a_commit),
        LIVE(a_full_disk_refuses_changes_and_loses_nothing),
        LIVE(a_state_that_another_server_has_is_left_alone),
        LIVE(a_state_whose_running_jobs_do_not_fit_is_left_alone),
        LIVE(a_database_of_a_later_version_or_of_another_program_is_refused),
        LIVE(a_file_that_is_no_database_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
