// Traces and node lists, however they were saved, and what is said of broken ones.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

#define CLEAN_HEADER "id,submit,runtime,gpus,memory_mib\n"
#define FIRST_ROW "Zoë,0,90.5,0.25,1024\n"
#define SECOND_ROW "b,3600,1200,2,2048\n"
#define CLEAN_TABLE CLEAN_HEADER FIRST_ROW SECOND_ROW

// The columns are id, stream, user, submit, runtime, limit, cancel, tasks, cpus, memory_mib, gpus.
static const char CLEAN_JOBS[] = "Zoë,trace,trace,0,90.5,,,1,1,1024,0.25\n"
                                 "b,trace,trace,3600,1200,,,1,1,2048,2\n";

// The jobs as `show` understands them: the rows of its workload.csv, without the empty cells at the
// end of each.
static const char *shown_jobs(const char *arguments)
{
    shell(0, "headroom show %s --out shown --no-report", arguments);
    return shell(0, "sed '1d; s/,*$//' shown/workload.csv").out;
}

static void expect_clean_jobs(const char *table)
{
    write_file("jobs.csv", table);
    const char *jobs = shown_jobs("jobs.csv");
    require(strcmp(jobs, CLEAN_JOBS) == 0, "the table\n%s\ngave the jobs\n%s", table, jobs);
}

TEST(a_clean_table_is_read)
{
    expect_clean_jobs(CLEAN_TABLE);
}

TEST(a_table_may_have_other_separators_and_line_ends)
{
    expect_clean_jobs(replaced(CLEAN_TABLE, ",", "\t"));
    expect_clean_jobs(replaced(CLEAN_TABLE, "\n", "\r"));

    // As a spreadsheet saves it where the comma is decimal.
    expect_clean_jobs(BYTE_ORDER_MARK "id;submit;runtime;gpus;memory_mib\r\n"
                                      "Zoë;0;90,5;0,25;1024\r\n"
                                      "b;3600;1200;2;2048\r\n");
}

TEST(a_title_and_blank_rows_are_passed_over)
{
    expect_clean_jobs("Jobs of March, by GPUs\n"
                      "\n"
                      "id,submit,runtime,gpus,memory_mib\n"
                      "Zoë,0,90.5,0.25,1024\n"
                      "\n"
                      "b,3600,1200,2,2048\n"
                      "\n"
                      ",,,,\n");
}

TEST(a_header_may_have_any_letter_case_and_spacing)
{
    expect_clean_jobs("ID, Submit, Run Time, GPUs, Memory MiB\n" FIRST_ROW SECOND_ROW);
}

TEST(the_header_of_a_joined_file_is_passed_over)
{
    expect_clean_jobs(CLEAN_HEADER FIRST_ROW BYTE_ORDER_MARK CLEAN_HEADER SECOND_ROW);
}

TEST(submit_times_may_be_dates)
{
    expect_clean_jobs(CLEAN_HEADER "Zoë,2026-03-31 23:30:00,90.5,0.25,1024\n"
                                   "b,2026-04-01T00:30:00,1200,2,2048\n");
    expect_clean_jobs(CLEAN_HEADER "Zoë,3/31/2026 11:30 PM,90.5,0.25,1024\n"
                                   "b,4/1/2026 12:30 AM,1200,2,2048\n");
}

TEST(totals_at_the_end_are_passed_over)
{
    expect_clean_jobs(CLEAN_TABLE "Total,,1290.5,2.25,3072\n");
    expect_clean_jobs(CLEAN_TABLE ",,1290.5,2.25,3072\n");
    expect_clean_jobs(CLEAN_TABLE ",Total,1290.5,2.25,3072\n"
                                  ",Average,645.25,1.125,1536\n");
}

TEST(thousands_may_be_grouped)
{
    expect_clean_jobs(CLEAN_HEADER FIRST_ROW "b,3600,\"1,200\",2,2048\n");
}

TEST(rows_and_columns_may_come_in_any_order_and_with_units)
{
    // The note of the first row spans two lines, and the last line has no end.
    expect_clean_jobs("note,memory,gpus,runtime,submit,id\n"
                      "\"x,\n"
                      "y\",2G,2,20m,1h,b\n"
                      ",1G,.25,1m30.5s,0,Zoë");
}

TEST(a_table_may_be_gzipped_utf16)
{
    write_file("jobs.csv", CLEAN_TABLE);
    shell(0, "iconv -f UTF-8 -t UTF-16 jobs.csv > wide");
    shell(0, "gzip wide");

    assert_string_equal(shown_jobs("wide.gz"), CLEAN_JOBS);
}

TEST(broken_tables_name_the_line_and_the_cause)
{
    const struct {
        const char *table;
        const char *place;
        const char *cause;
    } CASES[] = {
        {.table = "id,runtime\n"
                  "a,10\n"
                  "b,soon\n",
         .place = "jobs.csv:3: ",
         .cause = "soon"},
        {.table = "id,runtime\n"
                  "a,10\n"
                  "a,20\n",
         .place = "jobs.csv:3: ",
         .cause = "line 2"},
        {.table = "id,submit\n"
                  "a,10\n",
         .place = "jobs.csv:1: ",
         .cause = "runtime"},
        {.table = "id,runtime,runtime\n"
                  "a,1,2\n",
         .place = "jobs.csv:1: ",
         .cause = "runtime"},
        {.table = "id,runtime\n"
                  "a,1,5\n",
         .place = "jobs.csv:2: ",
         .cause = "cells"},
        {.table = "id,runtime\n"
                  "\"a,1\n"
                  "b,2\n",
         .place = "jobs.csv:2: ",
         .cause = "quote"},
        {.table = "id,runtime,memory\n"
                  "a,1,64\n",
         .place = "jobs.csv:2: ",
         .cause = "memory_mib"},
        {.table = "submit,runtime\n"
                  "01/02/2026,1\n"
                  "01/03/2026,1\n",
         .place = "jobs.csv:2: ",
         .cause = "dates"},
        {.table = "submit,runtime\n"
                  "2026-02-01,1\n"
                  "30,1\n",
         .place = "jobs.csv:3: ",
         .cause = "earlier row has a date"},
        {.table = "submit,runtime\n"
                  "1772442960,1\n"
                  ",2\n"
                  "1772442961,5\n",
         .place = "jobs.csv:3: ",
         .cause = "Unix time"},
        {.table = "id,runtime\n"
                  "a,1\n"
                  "id,runtime,gpus\n"
                  "b,1,1\n",
         .place = "jobs.csv:4: ",
         .cause = "cells"},
        {.table = "id\truntime\n"
                  "a\t1,200\n",
         .place = "jobs.csv:2: ",
         .cause = "decimal"},
        {.table = "", .place = "jobs.csv:1: ", .cause = "empty"},
        // A ZIP archive, such as an Excel workbook, begins with these bytes.
        {.table = "PK\x03\x04", .place = "jobs.csv", .cause = "CSV"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        write_file("jobs.csv", CASES[index].table);

        const char *message = shell(2, "headroom show jobs.csv").err;

        assert_contains(message, CASES[index].place);
        assert_contains(message, CASES[index].cause);
    }
}

TEST(a_truncated_gzip_file_is_refused)
{
    write_file("jobs.csv", CLEAN_TABLE);
    shell(0, "gzip jobs.csv");
    shell(0, "head -c 50 jobs.csv.gz > cut.gz");

    assert_contains(shell(2, "headroom show cut.gz").err, "cut short");
}

TEST(a_stream_decides_what_the_file_leaves_open)
{
    write_file("jobs.csv", "submit;runtime;gpus\n"
                           "01/02/2026;1,200;\n"
                           "02/02/2026;1,200;4\n");

    const char *jobs = shown_jobs("jobs.csv --set workload.dates=day-first "
                                  "--set workload.decimal=comma --set workload.gpus=1 "
                                  "--set workload.trace.compress=24");

    // The submits are a day apart, which is compressed to an hour.
    assert_string_equal(jobs, "trace-0,trace,trace,0,1.2,,,1,1,0,1\n"
                              "trace-1,trace,trace,3600,1.2,,,1,1,0,4\n");
}

TEST(a_time_zone_may_put_a_trace_before_unix_time)
{
    write_file("jobs.csv", "submit,runtime\n"
                           "1970-01-01T00:00:00+05:00,1h\n"
                           "1970-01-01T01:00:00+05:00,1h\n");

    struct said said = shell(0, "headroom run jobs.csv --cluster '{g: {cpus: 1}}' --json");

    // Two hours of work arrive within one hour.
    assert_near(json_number_at(parsed(said.out), "offered_load.cpu"), 2, 0);
}

TEST(only_unix_times_get_a_warning)
{
    write_file("unix.csv", "submit,runtime\n"
                           "1772442960,1\n");
    write_file("seconds.csv", "submit,runtime\n"
                              "46082,1\n"
                              "0,1\n");

    assert_contains(shell(0, "headroom show unix.csv").err, "Unix time");
    assert_string_equal(shell(0, "headroom show seconds.csv").err, "");
}

// A row begins with the job's number, submit time, wait, run time and allocated processors. Fields
// 8, 9 and 12 are the processors requested, the limit and the user. -1 means unknown.
#define SWF_HEADER                                                                                 \
    "; MaxNodes: 2\n"                                                                              \
    "; MaxProcs: 8\n"
#define SWF_JOB_7 "  7 123456789 5 100 4 -1 -1 6 200 -1 1 3 -1 -1 -1 -1 -1 -1\n"
#define SWF_JOB_8 "  8 123456790 5 -1 4 -1 -1 6 200 -1 1 3 -1 -1 -1 -1 -1 -1\n"
#define SWF_JOB_9 "  9 123456791 5 1.5 4 -1 -1 -1 -1 -1 1 -1 -1 -1 -1 -1 -1 -1\n"
#define SWF_LOG SWF_HEADER SWF_JOB_7 SWF_JOB_8 SWF_JOB_9

TEST(swf_rows_become_jobs)
{
    write_file("log", SWF_LOG);

    // Job 8 has no run time. The last cell is the recorded wait.
    assert_string_equal(shown_jobs("log"),
                        "7,trace,3,123456789,100,200,,6,1,0,0,,,,,,,,,,,,,,,,5\n"
                        "9,trace,trace,123456791,1.5,,,4,1,0,0,,,,,,,,,,,,,,,,5\n");
}

TEST(swf_brings_its_machine_and_skips_unusable_rows)
{
    write_file("log", SWF_LOG);

    // A pipe can be read only once, however many replications there are.
    struct said said = shell(0, "cat log | headroom run /dev/stdin --json --replications 3");

    assert_contains(said.err, "skipped 1 row without a positive run time (line 4)");

    // Job 7 holds 6 of the 8 CPUs for 100 seconds. Job 9 needs 4, and comes 2 seconds after it.
    assert_near(json_number_at(parsed(said.out), "wait.max"), 98, 0);
}

TEST(the_machine_of_an_swf_log_can_be_resized)
{
    write_file("log", SWF_LOG);

    struct said said = shell(0, "headroom run log --json --set cluster.machine.nodes=2");

    assert_near(json_number_at(parsed(said.out), "cluster.cpus"), 16, 0);
}

TEST(two_swf_rows_on_one_line_are_refused)
{
    const char *one_line = replaced(SWF_JOB_8 SWF_JOB_9, "\n", "");
    write_file("joined", text_of(SWF_HEADER "%s", one_line));

    assert_contains(shell(2, "headroom run joined").err,
                    "joined:3: this line has the fields of two");
}

TEST(a_short_swf_row_is_refused)
{
    write_file("log", SWF_LOG "10 11 12\n");

    assert_contains(shell(2, "headroom run log").err, "log:6: this row has 3 fields");
}

#define NODE_LIST                                                                                  \
    "sn,cpu_milli,memory_mib,gpu,model\n"                                                          \
    "left,8000,4096,2,T4\n"                                                                        \
    "right,8500,4096,1,V100\n"                                                                     \
    "plain,4000,1024,0,\n"

TEST(a_node_list_is_a_cluster)
{
    write_file("nodes.csv", NODE_LIST);

    json_t *shown = parsed(shell(0, "headroom show nodes.csv --json").out);

    assert_near(json_number_at(shown, "cluster.cpus"), 20.5, 0);
    assert_near(json_number_at(shown, "cluster.gpus"), 3, 0);
}

TEST(a_node_that_is_listed_twice_is_refused)
{
    write_file("nodes.csv", NODE_LIST "left,1,1,1,T4\n");

    assert_contains(shell(2, "headroom show nodes.csv").err,
                    "nodes.csv:5: the node 'left' is listed twice");
}

TEST(pods_run_on_a_node_list)
{
    write_file("nodes.csv", NODE_LIST);
    write_file("pods.csv", "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,"
                           "creation_time,deletion_time,scheduled_time\n"
                           "p,1500,512,1,460,T4|A10,LS,Running,10,130,30\n"
                           "q,1000,512,1,1000,,LS,Pending,20,99,\n");

    shell(0, "headroom run pods.csv --cluster nodes.csv --audit --out out --no-report");

    // p starts at 10 on the node with T4s, and runs for 130 - 30 seconds on 0.46 of device 0.
    assert_contains(read_file("out/allocations.csv"), "\np,left,10,110,1,1.5,512,0:0.46\n");
}

TEST(a_shown_workload_replays_to_the_same_result)
{
    // The first stream's name and the second's user need escaping in a CSV file.
    write_file("mix.yaml", "cluster:\n"
                           "  n: {nodes: 2, cpus: 8, gpus: 2, gpu_model: a,\n"
                           "      resources: {x: 2}, labels: {z: e}}\n"
                           "workload:\n"
                           "  '=odd, \"name\"':\n"
                           "    {count: 60, arrivals: {poisson: 2/m}, gpus: 0.3, memory: 1.3G,\n"
                           "     runtime: {exponential: {mean: 9m}}, limit: {factor: 2},\n"
                           "     resources: {x: 0.5}}\n"
                           "  b:\n"
                           "    {count: 9, runtime: 5m, tasks: 2, nodes: 2, gpus: 1,\n"
                           "     gpu_model: a|b, cancel: 20m, user: '-me',\n"
                           "     labels: {z: 'in(e,w)'}}\n");
    shell(0, "headroom show mix.yaml --out shown");

    shell(0, "headroom run mix.yaml --out first --no-report");
    struct said again = shell(0, "headroom run mix.yaml --workload shown/workload.csv --out again "
                                 "--no-report --replications 3 --json");

    assert_string_equal(read_file("first/jobs.csv"), read_file("again/jobs.csv"));
    assert_string_equal(read_file("first/allocations.csv"), read_file("again/allocations.csv"));

    // Later replications build their jobs from the parsed trace, and must give the same waits.
    json_t *first_summary = parsed(read_file("first/summary.json"));
    double wait = json_number_at(first_summary, "streams.b.wait.mean");
    assert_true(wait > 0);
    assert_near(json_number_at(parsed(again.out), "streams.b.wait.mean"), wait, 1e-9);
}

TEST(dates_of_one_day_are_not_guessed_at)
{
    write_file("ambiguous.csv", "submit,runtime\n"
                                "3/2/2026 10:00,1h\n"
                                "3/2/2026 11:00,1h\n");
    write_file("plain.csv", "submit,runtime\n"
                            "3/3/2026 10:00,1h\n"
                            "3/3/2026 11:00,1h\n");

    assert_contains(shell(2, "headroom show ambiguous.csv").err, "day-first");
    shell(0, "headroom show plain.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_clean_table_is_read),
        SANDBOXED(a_table_may_have_other_separators_and_line_ends),
        SANDBOXED(a_title_and_blank_rows_are_passed_over),
        SANDBOXED(a_header_may_have_any_letter_case_and_spacing),
        SANDBOXED(the_header_of_a_joined_file_is_passed_over),
        SANDBOXED(submit_times_may_be_dates),
        SANDBOXED(totals_at_the_end_are_passed_over),
        SANDBOXED(thousands_may_be_grouped),
        SANDBOXED(rows_and_columns_may_come_in_any_order_and_with_units),
        SANDBOXED(a_table_may_be_gzipped_utf16),
        SANDBOXED(broken_tables_name_the_line_and_the_cause),
        SANDBOXED(a_truncated_gzip_file_is_refused),
        SANDBOXED(a_stream_decides_what_the_file_leaves_open),
        SANDBOXED(a_time_zone_may_put_a_trace_before_unix_time),
        SANDBOXED(only_unix_times_get_a_warning),
        SANDBOXED(swf_rows_become_jobs),
        SANDBOXED(swf_brings_its_machine_and_skips_unusable_rows),
        SANDBOXED(the_machine_of_an_swf_log_can_be_resized),
        SANDBOXED(two_swf_rows_on_one_line_are_refused),
        SANDBOXED(a_short_swf_row_is_refused),
        SANDBOXED(a_node_list_is_a_cluster),
        SANDBOXED(a_node_that_is_listed_twice_is_refused),
        SANDBOXED(pods_run_on_a_node_list),
        SANDBOXED(a_shown_workload_replays_to_the_same_result),
        SANDBOXED(dates_of_one_day_are_not_guessed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
