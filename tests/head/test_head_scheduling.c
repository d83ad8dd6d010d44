// How `serve` schedules on the wall clock, and what it tells of the jobs that wait.
#include "tests/support/live.h"

#include "base/util/array.h"

static void expect_message(const char *id, const char *part)
{
    const char *message = json_text(live_record(id), "message");
    assert_contains(message, part);
}

// The job `a` leaves one GPU free on each node, and `whole` holds up the rest of the queue.
static void start_with_a_blocked_queue(void)
{
    live_start(TWO_NODES "--policy fcfs");
    live_submit("a", "inf", "{'tasks': 2, 'nodes': 2, 'gpus': 1}");
    live_submit("whole", "1", "{'gpus': 2}");
    live_submit("wide", "1", "{'tasks': 3, 'gpus': 1}");
    live_submit("small", "inf", "{'gpus': 1}");
    live_submit("never", "1", "{'gpus': 3}");
}

TEST(jobs_that_do_not_run_say_why)
{
    start_with_a_blocked_queue();

    expect_message("whole", "scattered");
    expect_message("wide", "needs 3 GPUs, and the cluster has 2 free");
    expect_message("small", "its turn");
    expect_message("never", "3 GPUs");
}

TEST(a_waiting_job_never_runs_once_it_is_stopped)
{
    start_with_a_blocked_queue();

    live_expect(200, "POST /api/jobs/wide/stop", "");
    live_expect(200, "POST /api/jobs/whole/stop", "");
    live_expect(200, "POST /api/jobs/a/stop", "");

    assert_string_equal(live_statuses(""),
                        "a:STOPPED whole:STOPPED wide:STOPPED small:RUNNING never:FAILED");
    assert_true(json_is_null(json_object_get(live_record("wide"), "run_start_time")));
}

TEST(the_message_names_what_the_nodes_lack)
{
    static const struct {
        const char *fields;
        const char *message;
    } CASES[] = {
        {"{'memory': '4G'}", "Waiting for memory"},
        {"{'resources': {'key': 1}}", "custom resources"},
        {"{'gpus': 1, 'cpus': 4}", "too few CPUs"},
        {"{'cpus': 4}", "CPUs together"},
        {"{'gpus': 1, 'cpus': 7}", "too few CPUs left"},
    };

    // This leaves each node its GPUs, 3 CPUs, 3G of memory and no `key`.
    live_start(TWO_NODES);
    live_submit("a", "inf",
                "{'tasks': 2, 'nodes': 2, 'cpus': 5, 'memory': '5G', 'resources': {'key': 1}}");

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const char *id = text_of("%zu", index);
        live_submit(id, "1", CASES[index].fields);
        expect_message(id, CASES[index].message);
    }
}

static const struct {
    const char *fields;
    const char *final_status;
} MIXED_JOBS[] = {
    {"'tasks': 3, 'gpus': 1, 'runtime': 1000, 'limit': 2000", "SUCCEEDED"},
    {"'tasks': 2, 'gpus': 2, 'runtime': 300, 'limit': 200", "FAILED"},
    {"'gpus': 1, 'runtime': 130, 'limit': 5000", "SUCCEEDED"},
    {"'gpus': 0.5, 'runtime': 170, 'limit': 190", "SUCCEEDED"},
    {"'gpus': 2, 'runtime': 90, 'limit': 110", "SUCCEEDED"},
    {"'tasks': 8, 'gpus': 0.5, 'runtime': 50, 'limit': 9000", "SUCCEEDED"},
};

// Simulates MIXED_JOBS with these submit times, and gives the time at which each ends.
static void simulate_ends(const double *submits, double *ends)
{
    const char *jobs = "";
    for (size_t index = 0; index < LENGTH(MIXED_JOBS); index++)
        jobs = text_of("%s{submit: %.0f, %s},", jobs, submits[index], MIXED_JOBS[index].fields);
    shell(0, "headroom run " TWO_NODES "--workload \"{w: {jobs: [%s]}}\" --out out --no-report",
          jobs);

    // The sixth column has the ends.
    const char *column = shell(0, "tail -n +2 out/jobs.csv | cut -d, -f6").out;
    for (size_t index = 0; index < LENGTH(MIXED_JOBS); index++) {
        char *rest;
        ends[index] = strtod(column, &rest);
        column = rest;
    }
}

// At a speed of 1000, a millisecond of the head's is a second of the simulator's.
TEST(it_schedules_as_the_simulator_does)
{
    live_start(TWO_NODES "--speed 1000");
    for (size_t index = 0; index < LENGTH(MIXED_JOBS); index++)
        live_submit(text_of("%zu", index), "1", text_of("{%s}", MIXED_JOBS[index].fields));

    // Ray's start_time is the time of the submit.
    double origin = json_number_at(live_record("0"), "start_time");
    double submits[LENGTH(MIXED_JOBS)];
    double live_ends[LENGTH(MIXED_JOBS)];
    for (size_t index = 0; index < LENGTH(MIXED_JOBS); index++) {
        json_t *record = live_await(text_of("%zu", index), MIXED_JOBS[index].final_status);
        submits[index] = json_number_at(record, "start_time") - origin;
        live_ends[index] = json_number_at(record, "end_time") - origin;
    }

    double simulated_ends[LENGTH(MIXED_JOBS)];
    simulate_ends(submits, simulated_ends);
    for (size_t index = 0; index < LENGTH(MIXED_JOBS); index++)
        assert_near(live_ends[index], simulated_ends[index], 0);
}

TEST(a_higher_priority_evicts_and_a_quota_holds_back)
{
    live_start(TWO_NODES "--policy '{order: priority, preempt: {}, quotas: {b: {jobs: 1}}}'");
    live_submit("low", "1000", "{'tasks': 2, 'gpus': 2, 'user': 'a'}");
    live_await("low", "RUNNING");

    live_submit("high", "1000", "{'gpus': 1, 'user': 'b', 'priority': 1}");
    live_await("high", "RUNNING");

    // User b's second job waits for the quota, and a later job of another user passes it.
    live_submit("held", "1000", "{'gpus': 1, 'user': 'b', 'priority': 1}");
    live_submit("group", "1000",
                "{'bundles': [{'CPU': 1}, {'CPU': 2}], 'user': 'c', 'priority': 1}");
    live_await("group", "RUNNING");
    assert_string_equal(live_statuses(""), "low:PENDING high:RUNNING held:PENDING group:RUNNING");

    live_expect(200, "POST /api/jobs/held/stop", "");
    live_expect(200, "POST /api/jobs/high/stop", "");
    live_await("low", "RUNNING");
    live_stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE(jobs_that_do_not_run_say_why),
        LIVE(a_waiting_job_never_runs_once_it_is_stopped),
        LIVE(the_message_names_what_the_nodes_lack),
        LIVE(it_schedules_as_the_simulator_does),
        LIVE(a_higher_priority_evicts_and_a_quota_holds_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
