// A file is read in the encoding that is declared for it, and in no other.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

#define CLUSTER "--cluster '{n: {cpus: 1}}'"

static const char JOBS[] = "id,runtime\r\na,10\r\nZoë,20\r\n";

// Writes JOBS to jobs.csv in the encoding, after the bytes of `mark`, which are as printf takes
// them.
static void write_jobs(const char *encoding, const char *mark)
{
    write_file("utf8.csv", JOBS);
    shell(0, "(printf '%s'; iconv -f UTF-8 -t %s utf8.csv) > jobs.csv", mark, encoding);
}

// The jobs' ids, as Headroom understood them.
static const char *ids_of(const char *arguments)
{
    shell(0, "headroom show %s --out shown --no-report", arguments);
    return shell(0, "sed 1d shown/workload.csv | cut -d, -f1").out;
}

TEST(a_byte_order_mark_declares_the_encoding)
{
    const char *const CASES[][2] = {
        {"UTF-8", "\\357\\273\\277"},     {"UTF-16LE", "\\377\\376"},
        {"UTF-16BE", "\\376\\377"},       {"UTF-32LE", "\\377\\376\\0\\0"},
        {"UTF-32BE", "\\0\\0\\376\\377"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        write_jobs(CASES[index][0], CASES[index][1]);
        assert_string_equal(ids_of("jobs.csv"), "a\nZoë\n");
        assert_string_equal(ids_of("jobs.csv --set workload.encoding=koi8-r"), "a\nZoë\n");
    }
}

TEST(the_key_declares_it_for_a_trace_without_a_mark)
{
    write_jobs("CP1252", "");
    assert_string_equal(ids_of("jobs.csv --set workload.trace.encoding=windows-1252"), "a\nZoë\n");
    assert_string_equal(ids_of("jobs.csv --set workload.trace.encoding=windows-1251"), "a\nZoл\n");
    shell(0, "cat jobs.csv | headroom show /dev/stdin --set workload.trace.encoding=latin1");

    // The key also wins where the bytes would pass for UTF-8.
    assert_string_equal(ids_of("utf8.csv --set workload.trace.encoding=latin1"), "a\nZoÃ«\n");

    write_jobs("UTF-16LE", "");
    write_file("wide.yaml", "workload: {s: {trace: jobs.csv, encoding: utf-16le}}");
    assert_string_equal(ids_of("wide.yaml"), "a\nZoë\n");
}

TEST(bad_bytes_name_their_line_and_the_remedy)
{
    write_jobs("CP1252", "");
    const char *said = shell(2, "headroom show jobs.csv").err;
    assert_contains(said, "jobs.csv:3: ");
    assert_contains(said, "--set workload.trace.encoding=");

    said = shell(2, "headroom show jobs.csv --set workload.trace.encoding=ascii").err;
    assert_contains(said, "jobs.csv:3: ");
    assert_contains(said, "correct the `encoding`");

    write_jobs("UTF-16LE", "");
    write_file("wide.yaml", "workload: {s: {trace: jobs.csv}}");
    assert_contains(shell(2, "headroom show wide.yaml").err, "zero bytes");
    assert_contains(shell(2, "headroom show jobs.csv").err, "zero bytes");
}

TEST(other_files_must_be_utf8)
{
    write_file("slurm.conf", "NodeName=a CPUs=4\n# Zo\xeb's node\n");
    const char *said = shell(2, "headroom show slurm.conf").err;
    assert_contains(said, "slurm.conf:2: ");
    assert_contains(said, "save the file as UTF-8");
    assert_lacks(said, "`encoding`");

    write_file("s.yaml", "cluster: {n: {cpus: 1}}\n# Zo\xeb's jobs\nworkload: {}\n");
    assert_contains(shell(2, "headroom show s.yaml").err, "s.yaml:2: ");
}

TEST(the_key_needs_a_known_name_and_a_trace)
{
    write_file("jobs.csv", JOBS);
    const char *const NAMES[] = {"klingon", "utf-8//IGNORE"};
    for (size_t index = 0; index < LENGTH(NAMES); index++) {
        const char *said =
            shell(2, "headroom show jobs.csv --set workload.trace.encoding=%s", NAMES[index]).err;
        assert_contains(said, text_of("no encoding '%s'", NAMES[index]));
    }

    write_file("s.yaml", "workload: {s: {count: 1, runtime: 1, encoding: latin1}}");
    assert_contains(shell(2, "headroom show s.yaml").err, "`encoding` needs `trace`");
}

TEST(one_file_in_two_encodings_is_two_traces)
{
    write_jobs("CP1252", "");
    write_file("s.yaml", "replications: 2\n"
                         "workload:\n"
                         "  west: {trace: jobs.csv, encoding: windows-1252}\n"
                         "  east: {trace: jobs.csv, encoding: windows-1251}\n");
    shell(0, "headroom run s.yaml " CLUSTER " --out result --no-report");
    assert_contains(read_file("result/jobs.csv"), "Zoë,west");
    assert_contains(read_file("result/jobs.csv"), "Zoл,east");
}

TEST(a_saved_scenario_keeps_the_encoding)
{
    write_jobs("CP1252", "");
    shell(0, "headroom run jobs.csv " CLUSTER
             " --set workload.trace.encoding=windows-1252 --out result --no-report");
    assert_string_equal(ids_of("result/scenario.yaml"), "a\nZoë\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_byte_order_mark_declares_the_encoding),
        SANDBOXED(the_key_declares_it_for_a_trace_without_a_mark),
        SANDBOXED(bad_bytes_name_their_line_and_the_remedy),
        SANDBOXED(other_files_must_be_utf8),
        SANDBOXED(the_key_needs_a_known_name_and_a_trace),
        SANDBOXED(one_file_in_two_encodings_is_two_traces),
        SANDBOXED(a_saved_scenario_keeps_the_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
