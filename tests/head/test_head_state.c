// What `serve --state` keeps through a crash and a full disk.
#include "tests/support/live.h"

#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <unistd.h>

#define KEPT TWO_NODES "--state deep/state"

static void alter_state(const char *sql)
{
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open("deep/state/jobs.sqlite", &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}

TEST(records_queue_and_devices_outlast_a_kill)
{
    live_start(KEPT " --policy fcfs");
    live_submit("gone", "inf", "{'gpus': 1}");
    live_submit("odd", "inf", "{'gpus': 0.3, 'resources': {'key': 1}}");
    live_submit("gang", "inf", "{'tasks': 2, 'gpus': 1, 'memory': '1G'}");
    live_submit("never", "1", "{'gpus': 3}");
    live_submit("z", "inf", "{'gpus': 2}");
    live_submit("y", "inf", "{'gpus': 2}");
    live_expect(200, "POST /api/jobs/gone/stop", "");
    live_expect(200, "DELETE /api/jobs/gone", "");
    const char *before = live_expect(200, "GET /api/jobs/", "");
    live_kill();
    // Placed afresh, `odd` would get device 0.
    assert_contains(before, "{\"1\":0.3}");
    live_start(KEPT " --policy fcfs");
    assert_string_equal(live_expect(200, "GET /api/jobs/", ""), before);
    live_expect(200, "POST /api/jobs/gang/stop", "");
    assert_string_equal(live_statuses(""),
                        "odd:RUNNING gang:STOPPED never:FAILED z:RUNNING y:PENDING");
}

TEST(a_sequence_is_never_given_twice)
{
    live_start(KEPT);
    live_submit("a", "1", "{'gpus': 3}");
    live_expect(200, "DELETE /api/jobs/a", "");
    live_kill();
    live_start(KEPT);
    live_submit("b", "inf", "{}");
    assert_string_equal(live_statuses("?after=1"), "b:RUNNING");
}

TEST(running_jobs_go_on_while_the_head_is_down)
{
    live_start(KEPT);
    live_submit("a", "1h", "{'tasks': 4, 'gpus': 1}");
    live_submit("b", "1h", "{'tasks': 4, 'gpus': 1}");
    live_submit("c", "1h", "{'tasks': 4, 'gpus': 1, 'cancel': '2h'}");
    live_stop();
    alter_state("UPDATE jobs SET submitted = submitted - 86400000000, started = started - "
                "86400000000, cancel = cancel - 86400000000");
    live_start(KEPT);
    assert_string_equal(live_statuses(""), "a:SUCCEEDED b:RUNNING c:STOPPED");
    json_t *a = live_get("/api/jobs/a");
    assert_near(json_figure(a, "end_time") - json_figure(a, "run_start_time"), 3600000, 0);
}

// Makes the head work out past use from the stored jobs, as it does after a change of policy.
#define WITHOUT_PAST_USE "UPDATE use_unit SET name = 'none';"

TEST(past_use_is_worked_out_from_the_jobs_if_none_is_stored)
{
    const char *options = KEPT " --policy '{order: fair-share}'";
    live_start(options);
    // The long job is recalled after one of its user's that ended later.
    live_submit("short", "0", "{'gpus': 2, 'user': 'light'}");
    live_submit("blink", "0", "{'gpus': 2, 'user': 'heavy'}");
    live_submit("long", "0", "{'gpus': 2, 'user': 'heavy'}");
    live_await("long", "SUCCEEDED");
    live_submit("all", "inf", "{'tasks': 2, 'gpus': 2, 'user': 'other'}");
    live_submit("first", "inf", "{'tasks': 2, 'gpus': 2, 'user': 'heavy'}");
    live_submit("second", "inf", "{'tasks': 2, 'gpus': 2, 'user': 'light'}");
    live_stop();
    alter_state(WITHOUT_PAST_USE
                "UPDATE jobs SET started = started - 3600000000 WHERE sequence = 1;"
                "UPDATE jobs SET started = started - 10800000000, ended = ended - 3600000000 "
                "WHERE sequence = 3");
    live_start(options);
    live_expect(200, "POST /api/jobs/all/stop", "");
    assert_contains(live_statuses(""), "first:PENDING second:RUNNING");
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
    live_submit("one", "0", "{'sbatch': '-p cpu,gpu --gres=gpu:1 --mem=1G', 'user': 'light'}");
    live_submit("two", "0", "{'sbatch': '-n 4 --mem=1G', 'user': 'heavy'}");
    live_await("two", "SUCCEEDED");
    live_submit("all", "inf", "{'tasks': 16, 'cpus': 1, 'user': 'other'}");
    live_submit("first", "inf", "{'tasks': 16, 'cpus': 1, 'user': 'heavy'}");
    live_submit("second", "inf", "{'tasks': 16, 'cpus': 1, 'user': 'light'}");
    live_stop();
    alter_state(WITHOUT_PAST_USE
                "UPDATE jobs SET started = started - 3600000000 WHERE sequence <= 2");
    live_start(options);
    live_expect(200, "POST /api/jobs/all/stop", "");
    assert_contains(live_statuses(""), "first:PENDING second:RUNNING");
}

TEST(requests_in_flight_share_a_commit)
{
    enum { CLIENTS = 32 }; // more than libmicrohttpd takes up in one run
    pid_t server = live_start(KEPT);
    int sockets[CLIENTS];
    kill(server, SIGSTOP);
    for (int client = 0; client < CLIENTS; client++)
        live_send(sockets[client] = live_connect(),
                  request_of("POST /api/jobs/", "",
                             text_of("{\"entrypoint\": \"sleep 1h\", \"submission_id\": \"%d\"}",
                                     client / 2)));
    kill(server, SIGCONT);
    int accepted = 0;
    for (int client = 0; client < CLIENTS; client++)
        accepted += live_receive(sockets[client]).status == 200;
    assert_int_equal(accepted, CLIENTS / 2);
    // One sets up the state, one has the submits, and one the starts.
    assert_contains(live_expect(200, "GET /metrics", ""), "\nheadroom_commits_total 3\n");
}

static void limit_files(pid_t server, rlim_t bytes)
{
    struct rlimit limit;
    assert_int_equal(prlimit(server, RLIMIT_FSIZE, NULL, &limit), 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    assert_int_equal(prlimit(server, RLIMIT_FSIZE, &limit, NULL), 0);
}

TEST(a_full_disk_refuses_changes_and_loses_nothing)
{
    pid_t server = live_start(KEPT);
    live_submit("done", "0", "{}");
    live_submit("a", "0.3", "{'tasks': 4, 'gpus': 1}");
    live_submit("b", "inf", "{'gpus': 1}");
    limit_files(server, 0);
    struct reply refusal =
        live_call("POST /api/jobs/", "", "{\"entrypoint\": \"x\", \"submission_id\": \"c\"}");
    assert_int_equal(refusal.status, 503);
    assert_contains(refusal.headers, "Retry-After");
    live_expect(503, "POST /api/jobs/b/stop", "");
    live_expect(503, "DELETE /api/jobs/done", "");
    live_await("b", "RUNNING");
    assert_string_equal(live_statuses(""), "done:SUCCEEDED a:SUCCEEDED b:RUNNING");

    limit_files(server, RLIM_INFINITY);
    live_submit("c", "inf", "{}");
    const char *before = live_expect(200, "GET /api/jobs/", "");
    live_kill();
    live_start(KEPT);
    assert_string_equal(live_expect(200, "GET /api/jobs/", ""), before);
}

static const char *refusal_of(const char *options)
{
    return shell(2, "timeout 60 headroom serve " KEPT " --listen 127.0.0.1:0 %s", options).err;
}

TEST(a_state_that_cannot_be_taken_up_is_left_alone)
{
    live_start(KEPT);
    live_submit("a", "inf", "{'tasks': 4, 'gpus': 1}");
    assert_contains(refusal_of(""), "another server");
    live_stop();
    assert_contains(refusal_of("--set cluster.n.nodes=1"), "'a' has no place");
    assert_contains(refusal_of("--set cluster.n.nodes=4 --set cluster.n.gpus=1"),
                    "'a' has no place");
    live_start(KEPT " --set cluster.n.nodes=3");
    assert_string_equal(live_statuses(""), "a:RUNNING");
    live_stop();
    alter_state("PRAGMA user_version = 3");
    assert_contains(refusal_of(""), "version 3");
    alter_state("PRAGMA application_id = 0");
    assert_contains(refusal_of(""), "not a state of Headroom's");
    write_file("deep/state/jobs.sqlite", "a thesis, in fact");
    assert_contains(refusal_of(""), "not a database");
    assert_string_equal(read_file("deep/state/jobs.sqlite"), "a thesis, in fact");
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
        LIVE(a_state_that_cannot_be_taken_up_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
