// sacct in its forms, the published GPU traces, and `columns`.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

// id, user, submit, runtime, limit, tasks, cpus, memory_mib, gpus, recorded_wait
static const char *understood(const char *text, const char *options)
{
    write_file("trace.csv", text);
    shell(0,
          "headroom show trace.csv --cluster '{n: {nodes: 32, cpus: 64, gpus: 8}}' --out "
          "shown --no-report %s",
          options);
    return shell(0, "sed 1d shown/workload.csv | cut -d, -f1,3-6,8-11,27").out;
}

#define DAY_ONE "2026-03-02T"

TEST(every_form_of_sacct_gives_the_same_jobs)
{
    const char *bars = "JobID|JobName|User|Submit|Start|End|Timelimit|AllocTRES\n"
                       "7_1|a|ann|" DAY_ONE "09:00:00|" DAY_ONE "09:01:00|" DAY_ONE
                       "10:01:00|1-00:00:00|cpu=32,gres/gpu=16,mem=64G,node=2\n"
                       "7_1.0|a||" DAY_ONE "09:01:00|" DAY_ONE "09:01:00|" DAY_ONE
                       "10:01:00||cpu=32,mem=64G,node=2\n"
                       "8|b|bo|" DAY_ONE "09:00:10|Unknown|Unknown|10:00|\n"
                       "9|c|bo|" DAY_ONE "09:00:20|" DAY_ONE "09:00:20|" DAY_ONE
                       "09:00:50|UNLIMITED|cpu=1,mem=500M,node=1\n";
    const char *wanted =
        "7_1,ann,0,3600,86400,2,16,32768,8,60\n8,bo,10,30,600,1,1,0,0,\n9,bo,20,30,,1,1,500,0,0\n";
    assert_string_equal(understood(bars, ""), wanted);
    assert_string_equal(understood(replaced(bars, "\n", "|\n"), ""), wanted);
    assert_string_equal(understood(replaced(bars, "|c|", "|c | tee|x|"), ""), wanted);
    assert_string_equal(understood(replaced(bars, "|", "\t"), ""), wanted);
    assert_string_equal(understood(replaced(bars, "|", " | "), ""), wanted);
    write_file("saved", replaced(bars, DAY_ONE "09:00:20", "yesterday"));
    assert_contains(shell(2, "headroom show saved").err, "'yesterday'");
    assert_string_equal(understood(replaced(bars, DAY_ONE "09:00:20", "46083.3752315"), ""),
                        wanted);
    assert_string_equal(understood(replaced(bars, "|", "|#"), ""), wanted);
    assert_string_equal(understood(replaced(bars, "|", ","), ""), wanted);
    assert_string_equal(understood("JobID  User              Submit               Start    Elapsed "
                                   " Timelimit NCPUS NNodes ReqMem\n"
                                   "----- ----- ------------------- ------------------- ---------- "
                                   "---------- ----- ------ ------\n"
                                   "9        bo " DAY_ONE "09:00:20 " DAY_ONE
                                   "09:00:25   00:00:30      10:00     2      1  500Mc\n",
                                   "--set workload.trace.gpus=0"),
                        "9,bo,0,30,600,1,2,1000,0,5\n");
    assert_string_equal(
        understood("{\"meta\": {}, \"jobs\": [{\"job_id\": 12, \"user\": \"ann\", \"array\": "
                   "{\"job_id\": 7, \"task_id\": "
                   "{\"set\": true, \"number\": 1}}, \"time\": {\"submission\": 1772442000, "
                   "\"start\": 1772442060, "
                   "\"end\": 1772445660, \"elapsed\": 3600, \"limit\": 1440}, \"tres\": "
                   "{\"allocated\": [{\"type\": \"cpu\", \"count\": 32}, "
                   "{\"type\": \"mem\", \"count\": 65536}, {\"type\": \"node\", \"count\": 2}, "
                   "{\"type\": \"gres\", \"name\": \"gpu\", \"count\": 16}]}}]}",
                   ""),
        "7_1,ann,0,3600,86400,2,16,32768,8,60\n");
}

TEST(missing_columns_bring_the_command_that_would_do)
{
    write_file("trace", "JobID|JobName|AllocCPUS|State|ExitCode\n1|a|2|COMPLETED|0:0\n");
    assert_contains(shell(2, "headroom show trace").err, "sacct -a -X");
}

TEST(published_layouts_split_totals_into_tasks)
{
    assert_string_equal(
        understood(
            "job_id,user,gpu_num,cpu_num,node_num,submit_time,start_time,end_time,duration,queue\n"
            "1,u,128,256,16,2026-03-02 09:00:00,2026-03-02 09:00:07,2026-03-02 09:01:07,60,7\n",
            ""),
        "1,u,0,60,,16,16,0,8,7\n");
    assert_string_equal(understood("job_id,num_gpu,submit_time,duration\n1,32,5,60\n", ""),
                        "1,trace,5,60,,4,1,0,8,\n");
    assert_string_equal(understood("[{\"jobid\": \"a\", \"user\": \"u\", \"submitted_time\": "
                                   "\"2026-03-02 09:00:00\", \"attempts\": "
                                   "[{\"start_time\": \"2026-03-02 09:00:03\", \"end_time\": "
                                   "\"2026-03-02 09:00:13\", \"detail\": "
                                   "[{\"gpus\": [\"0\", \"1\"]}, {\"gpus\": [\"0\", \"1\"]}]}]}]",
                                   ""),
                        "a,u,0,10,,2,1,0,2,3\n");
}

TEST(a_columns_map_has_units)
{
    const char *text = "Name,In (ms),Hours,Cards,RAM\nx,1500,0.5,16,64\n";
    const char *map =
        "--set 'workload.trace.columns={id: Name, submit: {column: In (ms), unit: ms}, "
        "runtime: {column: Hours, unit: h}, gpus: Cards, memory: {column: RAM, unit: GiB}}'";
    assert_string_equal(understood(text, map), "x,trace,1.5,1800,,2,1,32768,8,\n");
    assert_contains(shell(2, "headroom show trace.csv %s", replaced(map, "Cards", "GPUs")).err,
                    "no column has that title");
}

TEST(simulated_waits_stand_beside_recorded_ones)
{
    write_file("jobs.csv", "runtime,recorded_wait\n100,10\n100,130\n");
    json_t *run = parsed(shell(0, "headroom run jobs.csv --cluster '{n: {cpus: 1}}' --json").out);
    assert_near(json_figure(run, "recorded.wait.mean"), 70, 0);
    assert_near(json_figure(run, "recorded.simulated_wait.mean"), 50, 0);
}

// A pattern is tried only on a file that has its keyword, so a wrong keyword would turn it off.
TEST(unsupported_files_are_found_by_their_keywords)
{
    const struct {
        const char *text;
        const char *name;
    } CASES[] = {
        {"PartitionName=gpu\n   State=UP TotalCPUs=96\n", "scontrol show partition"},
        {"Configuration data as of 2026-03-01T10:00:00\n", "scontrol show config"},
        {"JOBID|USER|TIME_LEFT\n17|ann|1:00\n", "squeue"},
        {"NODELIST   NODES PARTITION STATE\ng1 1 gpu idle\n", "sinfo"},
        {"{\"sinfo\": []}\n", "sinfo"},
        {"Job ID    Name   User   Time Use S Queue\n", "qstat"},
        {"{\"pbs_version\": \"2022.1\"}\n", "qstat"},
        {"; a remark\n03/01/2026 10:00:00;L;license;\n", "log of PBS"},
        {"Job <17[2]>, User <ann>\n", "bjobs"},
        {"qsub_time    Sun Mar  1 10:00:00 2026\n", "qacct"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        write_file("file.txt", CASES[index].text);
        assert_contains(shell(2, "headroom show burst --workload file.txt").err, CASES[index].name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_form_of_sacct_gives_the_same_jobs),
        SANDBOXED(missing_columns_bring_the_command_that_would_do),
        SANDBOXED(published_layouts_split_totals_into_tasks),
        SANDBOXED(a_columns_map_has_units),
        SANDBOXED(simulated_waits_stand_beside_recorded_ones),
        SANDBOXED(unsupported_files_are_found_by_their_keywords),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
