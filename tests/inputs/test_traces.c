// Traces and node lists, however they were saved, and what is said of broken ones.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

static const char CLEAN[] = "id,submit,runtime,gpus,memory_mib\n"
                            "Zoë,0,90.5,0.25,1024\n"
                            "b,3600,1200,2,2048\n";

// The jobs as Headroom understood them, without the empty cells at the end of each.
static const char *understood(const char *path)
{
    shell(0, "headroom show %s --out shown --no-report", path);
    return shell(0, "sed '1d; s/,*$//' shown/workload.csv").out;
}

static const char *understood_text(const char *text)
{
    write_file("jobs.csv", text);
    return understood("jobs.csv");
}

TEST(untidy_tables_give_the_clean_jobs)
{
    const char *clean = understood_text(CLEAN);
    assert_string_equal(clean, "Zoë,trace,trace,0,90.5,,,1,1,1024,0.25\n"
                               "b,trace,trace,3600,1200,,,1,1,2048,2\n");
    const char *const forms[] = {
        replaced(CLEAN, ",", "\t"),
        replaced(CLEAN, "\n", "\r"),
        text_of("\xef\xbb\xbf%s",
                replaced(replaced(replaced(CLEAN, ",", ";"), ".", ","), "\n", "\r\n")),
        text_of("Jobs of March, by GPUs\n\n%s\n,,,,\n", replaced(CLEAN, "\nb", "\n\nb")),
        replaced(CLEAN, "id,submit,runtime,gpus,memory_mib",
                 "ID, Submit, Run Time, GPUs, Memory MiB"),
        replaced(replaced(CLEAN, ",0,", ",2026-03-31 23:30:00,"), ",3600,",
                 ",2026-04-01T00:30:00,"),
        replaced(replaced(CLEAN, ",0,", ",3/31/2026 11:30 PM,"), ",3600,", ",4/1/2026 12:30 AM,"),
        text_of("%sTotal,,1290.5,2.25,3072\n", CLEAN),
        text_of("%s,,1290.5,2.25,3072\n", CLEAN),
        text_of("%s,Total,1290.5,2.25,3072\n,Average,645.25,1.125,1536\n", CLEAN),
        replaced(CLEAN, "\nb", "\n\xef\xbb\xbfid,submit,runtime,gpus,memory_mib\nb"),
        replaced(CLEAN, "1200", "\"1,200\""),
        "note,memory,gpus,runtime,submit,id\n\"x,\ny\",2G,2,20m,1h,b\n,1G,.25,1m30.5s,0,Zoë",
    };
    for (size_t index = 0; index < LENGTH(forms); index++)
        assert_string_equal(understood_text(forms[index]), clean);
    write_file("jobs.csv", CLEAN);
    shell(0, "iconv -f UTF-8 -t UTF-16 jobs.csv | gzip > wide.gz");
    assert_string_equal(understood("wide.gz"), clean);
}

TEST(broken_tables_name_the_line_and_the_cause)
{
    const char *const CASES[][3] = {
        {"id,runtime\na,10\nb,soon\n", "jobs.csv:3: ", "soon"},
        {"id,runtime\na,10\na,20\n", "jobs.csv:3: ", "line 2"},
        {"id,submit\na,10\n", "jobs.csv:1: ", "runtime"},
        {"id,runtime,runtime\na,1,2\n", "jobs.csv:1: ", "runtime"},
        {"id,runtime\na,1,5\n", "jobs.csv:2: ", "cells"},
        {"id,runtime\n\"a,1\nb,2\n", "jobs.csv:2: ", "quote"},
        {"id,runtime,memory\na,1,64\n", "jobs.csv:2: ", "memory_mib"},
        {"submit,runtime\n01/02/2026,1\n01/03/2026,1\n", "jobs.csv:2: ", "dates"},
        {"submit,runtime\n2026-02-01,1\n30,1\n", "jobs.csv:3: ", "earlier row has a date"},
        {"submit,runtime\n1772442960,1\n,2\n1772442961,5\n", "jobs.csv:3: ", "Unix time"},
        {"id,runtime\na,1\nid,runtime,gpus\nb,1,1\n", "jobs.csv:4: ", "cells"},
        {"id\truntime\na\t1,200\n", "jobs.csv:2: ", "decimal"},
        {"", "jobs.csv:1: ", "empty"},
        {"PK\x03\x04", "jobs.csv", "CSV"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        write_file("jobs.csv", CASES[index][0]);
        const char *said = shell(2, "headroom show jobs.csv").err;
        assert_contains(said, CASES[index][1]);
        assert_contains(said, CASES[index][2]);
    }
    write_file("jobs.csv", CLEAN);
    assert_contains(shell(2, "gzip -c jobs.csv | head -c 50 > cut.gz; headroom show cut.gz").err,
                    "cut short");
}

TEST(a_stream_settles_what_the_file_leaves_open)
{
    write_file("jobs.csv", "submit;runtime;gpus\n01/02/2026;1,200;\n02/02/2026;1,200;4\n");
    assert_string_equal(
        understood("jobs.csv --set workload.dates=day-first --set workload.decimal=comma"
                   " --set workload.gpus=1 --set workload.trace.compress=24"),
        "trace-0,trace,trace,0,1.2,,,1,1,0,1\n"
        "trace-1,trace,trace,3600,1.2,,,1,1,0,4\n");
}

TEST(a_time_zone_may_put_a_trace_before_unix_time)
{
    write_file("jobs.csv", "submit,runtime\n1970-01-01T00:00:00+05:00,1h\n"
                           "1970-01-01T01:00:00+05:00,1h\n");
    const char *said = shell(0, "headroom run jobs.csv --cluster '{g: {cpus: 1}}' --json").out;
    assert_near(json_number_at(parsed(said), "offered_load.cpu"), 2, 0);
}

TEST(only_unix_times_get_a_warning)
{
    write_file("jobs.csv", "submit,runtime\n1772442960,1\n");
    assert_contains(shell(0, "headroom show jobs.csv").err, "Unix time");
    write_file("jobs.csv", "submit,runtime\n46082,1\n0,1\n");
    assert_string_equal(shell(0, "headroom show jobs.csv").err, "");
}

TEST(swf_brings_its_machine_and_skips_unusable_rows)
{
    write_file("log", "; MaxNodes: 2\n; MaxProcs: 8\n"
                      "  7 123456789 5 100 4 -1 -1 6 200 -1 1 3 -1 -1 -1 -1 -1 -1\n"
                      "  8 123456790 5 -1 4 -1 -1 6 200 -1 1 3 -1 -1 -1 -1 -1 -1\n"
                      "  9 123456791 5 1.5 4 -1 -1 -1 -1 -1 1 -1 -1 -1 -1 -1 -1 -1\n");
    assert_string_equal(understood("log"),
                        "7,trace,3,123456789,100,200,,6,1,0,0,,,,,,,,,,,,,,,,5\n"
                        "9,trace,trace,123456791,1.5,,,4,1,0,0,,,,,,,,,,,,,,,,5\n");
    struct said said = shell(0, "cat log | headroom run /dev/stdin --json --replications 3");
    assert_contains(said.err, "skipped 1 row without a positive run time (line 4)");
    assert_near(json_number_at(parsed(said.out), "wait.max"), 98, 0);
    said = shell(0, "headroom run log --json --set cluster.machine.nodes=2");
    assert_near(json_number_at(parsed(said.out), "cluster.cpus"), 16, 0);
    assert_contains(
        shell(2, "(head -2 log; tail -2 log | tr -d '\\n') > joined; headroom run joined").err,
        "joined:3: this line has the fields of two");
    assert_contains(shell(2, "echo 10 11 12 >> log; headroom run log").err,
                    "log:6: this row has 3 fields");
}

TEST(pods_run_on_a_node_list)
{
    write_file("nodes.csv", "sn,cpu_milli,memory_mib,gpu,model\n"
                            "left,8000,4096,2,T4\nright,8500,4096,1,V100\nplain,4000,1024,0,\n");
    write_file("pods.csv", "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,"
                           "creation_time,deletion_time,scheduled_time\n"
                           "p,1500,512,1,460,T4|A10,LS,Running,10,130,30\n"
                           "q,1000,512,1,1000,,LS,Pending,20,99,\n");
    shell(0, "headroom run pods.csv --cluster nodes.csv --audit --out out --no-report");
    assert_contains(read_file("out/allocations.csv"), "\np,left,10,110,1,1.5,512,0:0.46\n");
    json_t *shown = parsed(shell(0, "headroom show nodes.csv --json").out);
    assert_near(json_number_at(shown, "cluster.cpus"), 20.5, 0);
    assert_near(json_number_at(shown, "cluster.gpus"), 3, 0);
    assert_contains(shell(2, "echo left,1,1,1,T4 >> nodes.csv; headroom show nodes.csv").err,
                    "nodes.csv:5: the node 'left' is listed twice");
}

// Replications build their jobs from a recording of the first reading.
TEST(a_shown_workload_replays_to_the_same_result)
{
    write_file(
        "mix.yaml",
        "cluster: {n: {nodes: 2, cpus: 8, gpus: 2, gpu_model: a, resources: {x: 2}, labels: {z: "
        "e}}}\n"
        "workload:\n"
        "  '=odd, \"name\"': {count: 60, arrivals: {poisson: 2/m}, gpus: 0.3, memory: 1.3G,\n"
        "    runtime: {exponential: {mean: 9m}}, limit: {factor: 2}, resources: {x: 0.5}}\n"
        "  b: {count: 9, runtime: 5m, tasks: 2, nodes: 2, gpus: 1, gpu_model: a|b, cancel: 20m,\n"
        "    user: '-me', labels: {z: 'in(e,w)'}}\n");
    shell(0, "headroom show mix.yaml --out shown && headroom run mix.yaml --out first --no-report");
    struct said said = shell(0, "headroom run mix.yaml --workload shown/workload.csv --out again "
                                "--no-report --replications 3 --json");
    assert_string_equal(read_file("first/jobs.csv"), read_file("again/jobs.csv"));
    assert_string_equal(read_file("first/allocations.csv"), read_file("again/allocations.csv"));
    double wait = json_number_at(parsed(read_file("first/summary.json")), "streams.b.wait.mean");
    assert_true(wait > 0);
    assert_near(json_number_at(parsed(said.out), "streams.b.wait.mean"), wait, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(untidy_tables_give_the_clean_jobs),
        SANDBOXED(broken_tables_name_the_line_and_the_cause),
        SANDBOXED(a_stream_settles_what_the_file_leaves_open),
        SANDBOXED(a_time_zone_may_put_a_trace_before_unix_time),
        SANDBOXED(only_unix_times_get_a_warning),
        SANDBOXED(swf_brings_its_machine_and_skips_unusable_rows),
        SANDBOXED(pods_run_on_a_node_list),
        SANDBOXED(a_shown_workload_replays_to_the_same_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
