// The list of Ray's Jobs API as a trace: real Ray's, and that of Headroom's own head.
#include "base/util/array.h"
#include "tests/support/live.h"

#define CLUSTER " --cluster '{n: {nodes: 1, cpus: 8, gpus: 4}}' "

// Times are seconds after 2026-01-01. In `more`, ' stands for ".
static const char *record(const char *id, const char *status, int submit, int end, const char *more)
{
    const long long day = 1767225600;
    const char *end_time = end < 0 ? "null" : text_of("%lld000", day + end);
    return text_of("{'type': 'SUBMISSION', 'job_id': null, 'submission_id': '%s', 'status': '%s', "
                   "'entrypoint': 'python a.py', 'message': 'a\\u0000b', 'start_time': %lld000, "
                   "'end_time': %s%s}",
                   id, status, day + submit, end_time, more);
}

static void write_list(const char *const *records, size_t count)
{
    const char *list = records[0];
    for (size_t index = 1; index < count; index++)
        list = text_of("%s,\n%s", list, records[index]);
    write_file("list", replaced(text_of("[%s]", list), "'", "\""));
}

// These columns of the run's jobs.csv, without the header.
static const char *columns(const char *names)
{
    return shell(0,
                 "awk -F, -v names=%s 'NR == 1 {for (i = 1; i <= NF; i++) at[$i] = i; next} "
                 "{n = split(names, w); for (i = 1; i <= n; i++) "
                 "printf \"%%s%%s\", $at[w[i]], i < n ? \" \" : \"\\n\"}' out/jobs.csv",
                 names)
        .out;
}

TEST(a_job_of_real_ray_runs_from_its_submit_to_its_end)
{
    const char *records[] = {
        record("late", "FAILED", 50, 60, ", 'error_type': 'JOB_ENTRYPOINT_COMMAND_ERROR'"),
        record("early", "SUCCEEDED", 0, 100, ", 'metadata': {'user': 'vision'}"),
        record("live", "RUNNING", 5, -1, ""),
        record("huge", "FAILED", 9, 909, ", 'error_type': 'JOB_SUPERVISOR_ACTOR_START_TIMEOUT'"),
        replaced(record("", "SUCCEEDED", 70, 75, ""), "null, 'submission_id': ''", "'02000000'"),
    };
    write_list(records, LENGTH(records));

    struct said said = shell(0, "headroom run list" CLUSTER "--out out");

    assert_string_equal(columns("id,user,start,end,state"), "early vision 0 100 completed\n"
                                                            "late trace 50 60 failed\n"
                                                            "02000000 trace 70 75 completed\n");
    assert_contains(said.err, "the run time of 3 jobs is from submit to end");
    assert_contains(said.err, "one CPU and no GPU is assumed for 3 jobs");
    assert_contains(said.err, "1 row for jobs that had not ended (line 3)");
    assert_contains(said.err, "1 row for jobs that never started (line 4)");

    said = shell(0, "headroom run list" CLUSTER "--out out --set workload.trace.gpus=4");
    assert_string_equal(columns("start"), "0\n100\n110\n");
    assert_lacks(said.err, "is assumed");
}

TEST(a_job_that_states_its_fields_needs_no_assumption)
{
    const char *fields = ", 'metadata': {'headroom.job': '{\\'gpus\\': 4, \\'runtime\\': 30}'}";
    const char *records[] = {record("a", "SUCCEEDED", 0, 32, fields),
                             record("b", "SUCCEEDED", 1, 64, fields)};
    write_list(records, LENGTH(records));

    assert_lacks(shell(0, "headroom run list" CLUSTER "--out out").err, "Ray does not");

    assert_string_equal(columns("start,end"), "0 30\n30 60\n");
}

// `start` is what follows 17672256 in the time, or NULL.
static const char *own(const char *state, const char *start, const char *more)
{
    return text_of(", 'state': '%s', 'sequence': 1, 'run_start_time': %s%s", state,
                   start ? text_of("17672256%s000", start) : "null", more);
}

TEST(our_own_head_adds_starts_gpus_and_states)
{
    const char *gpus = ", 'allocation': [{'node': 'n', 'tasks': 1, 'devices': {'0': 1, '1': 1, "
                       "'2': 0.5, '3': 0.5}}]";
    const char *sped_up =
        ", 'metadata': {'headroom.job': '{\\'runtime\\': 600, \\'limit\\': 1200}'}";
    const char *records[] = {
        record("a", "SUCCEEDED", 0, 20, own("completed", "00", gpus)),
        record("b", "FAILED", 1, 50, own("timeout", "20", gpus)),
        record("c", "STOPPED", 2, 9,
               own("cancelled", NULL,
                   ", 'metadata': {'headroom.job': '{\\'gpus\\': 4, \\'runtime\\': 5}'}")),
        record("d", "FAILED", 3, 3, own("rejected", NULL, "")),
        record("e", "SUCCEEDED", 60, 70, own("completed", "60", sped_up)),
    };
    write_list(records, LENGTH(records));

    struct said said = shell(0, "headroom run list" CLUSTER "--out out");

    assert_string_equal(columns("id,start,end,state"), "a 0 20 completed\n"
                                                       "b 20 50 timeout\n"
                                                       "c  9 cancelled\n"
                                                       "e 60 70 completed\n");
    assert_contains(said.err, "the list has the GPUs of 2 jobs, but not their CPUs");
    assert_lacks(said.err, "from submit to end");
    shell(0, "headroom show list" CLUSTER "--out shown");
    assert_contains(read_file("shown/workload.csv"), ",20.000001,");
}

TEST(the_list_of_a_live_head_replays_its_schedule)
{
    live_start(TWO_NODES);
    live_submit("first", "0.5", ALL_GPUS);
    live_submit("second", "0.25", ALL_GPUS);
    json_t *second = live_await("second", "SUCCEEDED");
    write_file("jobs.json", live_expect(200, "GET /api/jobs/", ""));

    json_t *summary = parsed(
        shell(0, "headroom run jobs.json --cluster '{n: {nodes: 2, cpus: 8, gpus: 2}}' --json")
            .out);

    double waited = json_number_at(second, "run_start_time") - json_number_at(second, "start_time");
    assert_int_equal(json_number_at(summary, "jobs.completed"), 2);
    assert_near(json_number_at(summary, "wait.max"), waited / 1000, 0.005);
}

TEST(a_bad_list_is_refused_at_its_line)
{
    const char *good = record("a", "SUCCEEDED", 0, 1, "");
    const struct {
        const char *record;
        const char *message;
    } cases[] = {
        {replaced(good, "1767225600000", "'noon'"), "list:2: start_time must be milliseconds"},
        {replaced(good, "1767225601000", "1e300"), "list:2: end_time must be milliseconds"},
        {replaced(good, "1767225600000", "1767225600"), "list:2: start_time must be milliseconds"},
        {record("b", "SUCCEEDED", 0, 1, ", 'allocation': [{'tasks': 'n/a'}]"),
         "list:2: allocation"},
        {"7", "list:2: this is not a job's record"},
        {"{'status': ", "list:2: "},
        {record("b", "SUCCEEDED", 0, 1, ", 'metadata': {'headroom.job': '{gpu: 1}'}"), "list:2: "},
    };
    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_list((const char *[]){good, cases[index].record}, 2);
        assert_contains(shell(2, "headroom run list" CLUSTER).err, cases[index].message);
    }

    write_file("list", "[]\n");
    assert_contains(shell(2, "headroom run list" CLUSTER).err, "this trace has no job");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIVE(a_job_of_real_ray_runs_from_its_submit_to_its_end),
        LIVE(a_job_that_states_its_fields_needs_no_assumption),
        LIVE(our_own_head_adds_starts_gpus_and_states),
        LIVE(the_list_of_a_live_head_replays_its_schedule),
        LIVE(a_bad_list_is_refused_at_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
