// sacct in its forms, the published GPU traces, and `columns`.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

// The jobs that a trace becomes, one to a line, with these columns:
//   id, user, submit, runtime, limit, tasks, cpus, memory_mib, gpus, recorded_wait
static const char *jobs_of(const char *trace, const char *options)
{
    const char *cluster = "{n: {nodes: 32, cpus: 64, gpus: 8}}";
    write_file("trace.csv", trace);
    shell(0, "headroom show trace.csv --cluster '%s' --out shown --no-report %s", cluster, options);
    return shell(0, "sed 1d shown/workload.csv | cut -d, -f1,3-6,8-11,27").out;
}

// An array task, a step of it, a job that still waits, and a job without a limit.
static const char PARSABLE[] =
    "JobID|JobName|User|Submit|Start|End|Timelimit|AllocTRES\n"
    "7_1|a|ann|2026-03-02T09:00:00|2026-03-02T09:01:00|2026-03-02T10:01:00|"
    "1-00:00:00|cpu=32,gres/gpu=16,mem=64G,node=2\n"
    "7_1.0|a||2026-03-02T09:01:00|2026-03-02T09:01:00|2026-03-02T10:01:00|"
    "|cpu=32,mem=64G,node=2\n"
    "8|b|bo|2026-03-02T09:00:10|Unknown|Unknown|10:00|\n"
    "9|c|bo|2026-03-02T09:00:20|2026-03-02T09:00:20|2026-03-02T09:00:50|"
    "UNLIMITED|cpu=1,mem=500M,node=1\n";

TEST(every_delimited_form_of_sacct_gives_the_same_jobs)
{
    const char *wanted = "7_1,ann,0,3600,86400,2,16,32768,8,60\n"
                         "8,bo,10,30,600,1,1,0,0,\n"
                         "9,bo,20,30,,1,1,500,0,0\n";
    const char *const forms[] = {
        PARSABLE,
        replaced(PARSABLE, "\n", "|\n"),          // a delimiter ends each line
        replaced(PARSABLE, "|c|", "|c | tee|x|"), // a name has delimiters in it
        replaced(PARSABLE, "|", "\t"),
        replaced(PARSABLE, "|", " | "),
        replaced(PARSABLE, "|", "|#"),
        replaced(PARSABLE, "|", ","),
        replaced(PARSABLE, "2026-03-02T09:00:20", "46083.3752315"), // a spreadsheet's date
    };

    for (size_t index = 0; index < LENGTH(forms); index++)
        assert_string_equal(jobs_of(forms[index], ""), wanted);
}

TEST(a_date_that_cannot_be_read_is_quoted)
{
    write_file("saved", replaced(PARSABLE, "2026-03-02T09:00:20", "yesterday"));
    assert_contains(shell(2, "headroom show saved").err, "'yesterday'");
}

TEST(sacct_in_fixed_columns_is_read)
{
    const char *export =
        "JobID  User              Submit               Start    Elapsed  Timelimit "
        "NCPUS NNodes ReqMem\n"
        "----- ----- ------------------- ------------------- ---------- ---------- "
        "----- ------ ------\n"
        "9        bo 2026-03-02T09:00:20 2026-03-02T09:00:25   00:00:30      10:00 "
        "    2      1  500Mc\n";

    assert_string_equal(jobs_of(export, "--set workload.trace.gpus=0"),
                        "9,bo,0,30,600,1,2,1000,0,5\n");
}

TEST(sacct_in_json_is_read)
{
    const char *export = "{\"meta\": {}, \"jobs\": [{\"job_id\": 12, \"user\": \"ann\", "
                         "\"array\": {\"job_id\": 7, \"task_id\": {\"set\": true, \"number\": 1}}, "
                         "\"time\": {\"submission\": 1772442000, \"start\": 1772442060, "
                         "\"end\": 1772445660, \"elapsed\": 3600, \"limit\": 1440}, "
                         "\"tres\": {\"allocated\": ["
                         "{\"type\": \"cpu\", \"count\": 32}, "
                         "{\"type\": \"mem\", \"count\": 65536}, "
                         "{\"type\": \"node\", \"count\": 2}, "
                         "{\"type\": \"gres\", \"name\": \"gpu\", \"count\": 16}]}}]}";

    assert_string_equal(jobs_of(export, ""), "7_1,ann,0,3600,86400,2,16,32768,8,60\n");
}

TEST(missing_columns_bring_the_command_that_would_do)
{
    write_file("trace", "JobID|JobName|AllocCPUS|State|ExitCode\n"
                        "1|a|2|COMPLETED|0:0\n");
    assert_contains(shell(2, "headroom show trace").err, "sacct -a -X");
}

TEST(published_totals_are_split_into_a_task_for_each_node)
{
    const char *trace =
        "job_id,user,gpu_num,cpu_num,node_num,submit_time,start_time,end_time,duration,queue\n"
        "1,u,128,256,16,2026-03-02 09:00:00,2026-03-02 09:00:07,2026-03-02 09:01:07,60,7\n";
    assert_string_equal(jobs_of(trace, ""), "1,u,0,60,,16,16,0,8,7\n");
}

TEST(a_published_total_without_nodes_is_split_into_tasks_that_fit)
{
    const char *trace = "job_id,num_gpu,submit_time,duration\n"
                        "1,32,5,60\n";
    assert_string_equal(jobs_of(trace, ""), "1,trace,5,60,,4,1,0,8,\n");
}

TEST(a_published_attempt_has_a_task_for_each_server)
{
    const char *trace =
        "[{\"jobid\": \"a\", \"user\": \"u\", \"submitted_time\": \"2026-03-02 09:00:00\", "
        "\"attempts\": [{"
        "\"start_time\": \"2026-03-02 09:00:03\", \"end_time\": \"2026-03-02 09:00:13\", "
        "\"detail\": [{\"gpus\": [\"0\", \"1\"]}, {\"gpus\": [\"0\", \"1\"]}]}]}]";
    assert_string_equal(jobs_of(trace, ""), "a,u,0,10,,2,1,0,2,3\n");
}

static const char OWN_TITLES[] = "Name,In (ms),Hours,Cards,RAM\n"
                                 "x,1500,0.5,16,64\n";
static const char COLUMNS_OPTION[] = "--set 'workload.trace.columns={"
                                     "id: Name, "
                                     "submit: {column: In (ms), unit: ms}, "
                                     "runtime: {column: Hours, unit: h}, "
                                     "gpus: Cards, "
                                     "memory: {column: RAM, unit: GiB}}'";

TEST(a_columns_map_has_units)
{
    assert_string_equal(jobs_of(OWN_TITLES, COLUMNS_OPTION), "x,trace,1.5,1800,,2,1,32768,8,\n");
}

TEST(a_columns_map_must_name_titles_that_the_file_has)
{
    write_file("trace.csv", OWN_TITLES);
    const char *option = replaced(COLUMNS_OPTION, "Cards", "GPUs");
    assert_contains(shell(2, "headroom show trace.csv %s", option).err, "no column has that title");
}

TEST(simulated_waits_stand_beside_recorded_ones)
{
    write_file("jobs.csv", "runtime,recorded_wait\n"
                           "100,10\n"
                           "100,130\n");

    json_t *run = parsed(shell(0, "headroom run jobs.csv --cluster '{n: {cpus: 1}}' --json").out);

    // On one CPU, the jobs wait for 0 s and 100 s.
    assert_near(json_number_at(run, "recorded.wait.mean"), 70, 0);
    assert_near(json_number_at(run, "recorded.simulated_wait.mean"), 50, 0);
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
        SANDBOXED(every_delimited_form_of_sacct_gives_the_same_jobs),
        SANDBOXED(a_date_that_cannot_be_read_is_quoted),
        SANDBOXED(sacct_in_fixed_columns_is_read),
        SANDBOXED(sacct_in_json_is_read),
        SANDBOXED(missing_columns_bring_the_command_that_would_do),
        SANDBOXED(published_totals_are_split_into_a_task_for_each_node),
        SANDBOXED(a_published_total_without_nodes_is_split_into_tasks_that_fit),
        SANDBOXED(a_published_attempt_has_a_task_for_each_server),
        SANDBOXED(a_columns_map_has_units),
        SANDBOXED(a_columns_map_must_name_titles_that_the_file_has),
        SANDBOXED(simulated_waits_stand_beside_recorded_ones),
        SANDBOXED(unsupported_files_are_found_by_their_keywords),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
