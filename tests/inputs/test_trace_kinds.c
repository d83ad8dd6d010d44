// Files and cells that look like something that they are not.
#include "tests/support/sandbox.h"

static double shown(const char *text, const char *options, const char *figure)
{
    write_file("trace", text);
    return json_number_at(parsed(shell(0, "headroom show trace --json %s", options).out), figure);
}

TEST(a_file_that_is_not_read_is_named)
{
    const char *const files[][2] = {
        {"{\"id\": 1, \"runtime\": 5}\n{\"id\": 2, \"runtime\": 5}\n", "JSON Lines"},
        {"03/01/2026 10:00:00;E;17.server;user=ann resources_used.walltime=00:10:00\n", "PBS"},
        {"Job Id: 17.server\n    Job_Name = train\n", "qstat"},
        {"\"JOB_FINISH\" \"10.1\" 1772442000 17 1001\n", "LSF"},
        {"JOBID   USER    STAT  QUEUE      FROM_HOST\n17 ann RUN normal login\n", "bjobs"},
        {"  JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n  17 gpu a ann R 1:00 1 g1\n",
         "squeue"},
        {"{\"meta\": {}, \"jobs\": [{\"job_id\": 17, \"job_state\": [\"RUNNING\"]}]}\n", "squeue"},
        {"PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\ngpu* up infinite 2 idle g[1-2]\n",
         "sinfo"},
        {"JobId=17 JobName=train\n   UserId=ann(1001)\n", "scontrol show job"},
        {"NodeName=g1 CoresPerSocket=1\n   CPUAlloc=0 CPUTot=96\n", "scontrol show node"},
    };
    for (size_t index = 0; index < sizeof files / sizeof *files; index++) {
        write_file("file.txt", files[index][0]);
        assert_contains(shell(2, "headroom show file.txt").err, files[index][1]);
        assert_contains(shell(2, "headroom show burst --workload file.txt").err, files[index][1]);
        assert_contains(shell(2, "headroom show burst --cluster file.txt").err, files[index][1]);
    }
}

TEST(a_trace_without_a_job_is_an_error)
{
    write_file("log.swf", "; MaxProcs: 8\n1 0 0 -1 4 -1 -1 4 600 -1 1 1 1 -1 1 -1 -1 -1\n");
    assert_contains(shell(2, "headroom run log.swf").err,
                    "no job, only 1 row without a positive run time");
}

TEST(the_parts_of_an_swf_job_count_once)
{
    const char *summary = "1 0 0 50 2 -1 -1 2 600 -1 1 1 1 -1 1 -1 -1 -1\n";
    const char *parts = "1 0 0 20 2 -1 -1 2 600 -1 2 1 1 -1 1 -1 -1 -1\n"
                        "1 -1 9 30 2 -1 -1 2 600 -1 3 1 1 -1 1 -1 -1 -1\n";
    assert_near(shown(text_of("%s%s", summary, parts), "", "workload.cpu_seconds"), 100, 0);
    assert_near(shown(parts, "", "workload.cpu_seconds"), 100, 0);
    assert_near(shown(parts, "", "workload.jobs"), 1, 0);
}

TEST(a_mark_for_no_value_is_no_number)
{
    const char *text = "id,runtime,gpus\na,10,4294967294\nb,10,2\n";
    assert_near(shown(text, "", "workload.gpu_seconds"), 20, 0);
}

TEST(numbers_that_may_be_dates_must_be_settled)
{
    const char *const texts[] = {"submit,runtime\n46112.5,1\n46113.5,1\n",
                                 "submit,runtime\n20260331,1\n20260401,1\n"};
    for (size_t index = 0; index < 2; index++) {
        assert_near(shown(texts[index], "--set workload.trace.dates=numbers", "arrival_period"),
                    86400, 0);
        assert_contains(shell(2, "headroom show trace").err, "dates: numbers");
    }
    assert_near(shown(texts[0], "--set workload.trace.dates=none", "arrival_period"), 1, 0);
    assert_near(shown("submit,runtime\n46112,1\n10,1\n", "", "arrival_period"), 46102, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_file_that_is_not_read_is_named),
        SANDBOXED(a_trace_without_a_job_is_an_error),
        SANDBOXED(the_parts_of_an_swf_job_count_once),
        SANDBOXED(a_mark_for_no_value_is_no_number),
        SANDBOXED(numbers_that_may_be_dates_must_be_settled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
