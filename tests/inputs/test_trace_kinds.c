// Files and cells that look like something that they are not.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

// A figure of what `show` says of a trace with this text.
static double shown_figure(const char *text, const char *options, const char *figure)
{
    write_file("trace", text);
    json_t *shown = parsed(shell(0, "headroom show trace --json %s", options).out);
    return json_number_at(shown, figure);
}

TEST(a_format_that_is_not_read_is_named)
{
    const struct {
        const char *format;
        const char *text;
    } CASES[] = {
        {"JSON Lines", "{\"id\": 1, \"runtime\": 5}\n"
                       "{\"id\": 2, \"runtime\": 5}\n"},
        {"PBS", "03/01/2026 10:00:00;E;17.server;user=ann resources_used.walltime=00:10:00\n"},
        {"qstat", "Job Id: 17.server\n"
                  "    Job_Name = train\n"},
        {"LSF", "\"JOB_FINISH\" \"10.1\" 1772442000 17 1001\n"},
        {"bjobs", "JOBID   USER    STAT  QUEUE      FROM_HOST\n"
                  "17 ann RUN normal login\n"},
        {"squeue", "  JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n"
                   "  17 gpu a ann R 1:00 1 g1\n"},
        {"sinfo", "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\n"
                  "gpu* up infinite 2 idle g[1-2]\n"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const char *format = CASES[index].format;
        write_file("file.txt", CASES[index].text);

        assert_contains(shell(2, "headroom show file.txt").err, format);
        assert_contains(shell(2, "headroom show burst --workload file.txt").err, format);
        assert_contains(shell(2, "headroom show burst --cluster file.txt").err, format);
    }

    write_file("nodes.txt", "NodeName=g1 CoresPerSocket=1\n"
                            "   CPUAlloc=0 CPUTot=96\n");
    assert_contains(shell(2, "headroom show burst --workload nodes.txt").err, "it holds no jobs");
}

TEST(a_trace_without_a_job_is_an_error)
{
    // The fourth field is the run time, and -1 means that it is unknown.
    write_file("log.swf", "; MaxProcs: 8\n"
                          "1 0 0 -1 4 -1 -1 4 600 -1 1 1 1 -1 1 -1 -1 -1\n");

    assert_contains(shell(2, "headroom run log.swf").err,
                    "no job, only 1 row without a positive run time");
}

TEST(the_parts_of_an_swf_job_count_once)
{
    // A job of 2 CPUs ran for 20 and then 30 seconds. The status in field 11 marks the parts.
    const char *summary_row = "1 0 0 50 2 -1 -1 2 600 -1 1 1 1 -1 1 -1 -1 -1\n";
    const char *parts = "1 0 0 20 2 -1 -1 2 600 -1 2 1 1 -1 1 -1 -1 -1\n"
                        "1 -1 9 30 2 -1 -1 2 600 -1 3 1 1 -1 1 -1 -1 -1\n";
    const char *both = text_of("%s%s", summary_row, parts);

    assert_near(shown_figure(both, "", "workload.cpu_seconds"), 100, 0);
    assert_near(shown_figure(parts, "", "workload.cpu_seconds"), 100, 0);
    assert_near(shown_figure(parts, "", "workload.jobs"), 1, 0);
}

TEST(a_mark_for_no_value_is_no_number)
{
    // 4294967294 is Slurm's NO_VAL, so only b has GPUs.
    const char *table = "id,runtime,gpus\n"
                        "a,10,4294967294\n"
                        "b,10,2\n";

    assert_near(shown_figure(table, "", "workload.gpu_seconds"), 20, 0);
}

// As dates, the two submits of each table are a day apart. A spreadsheet counts days from 1900.
static const char SPREADSHEET_DATES[] = "submit,runtime\n"
                                        "46112.5,1\n"
                                        "46113.5,1\n";
static const char COMPACT_DATES[] = "submit,runtime\n"
                                    "20260331,1\n"
                                    "20260401,1\n";

TEST(numbers_that_may_be_dates_are_not_guessed)
{
    write_file("spreadsheet.csv", SPREADSHEET_DATES);
    write_file("compact.csv", COMPACT_DATES);

    assert_contains(shell(2, "headroom show spreadsheet.csv").err, "dates: numbers");
    assert_contains(shell(2, "headroom show compact.csv").err, "dates: numbers");
}

TEST(a_stream_says_whether_numbers_are_dates)
{
    const char *as_dates = "--set workload.trace.dates=numbers";
    const char *as_seconds = "--set workload.trace.dates=none";

    assert_near(shown_figure(SPREADSHEET_DATES, as_dates, "arrival_period"), 86400, 0);
    assert_near(shown_figure(COMPACT_DATES, as_dates, "arrival_period"), 86400, 0);
    assert_near(shown_figure(SPREADSHEET_DATES, as_seconds, "arrival_period"), 1, 0);
}

TEST(one_number_that_is_no_date_makes_them_all_seconds)
{
    const char *table = "submit,runtime\n"
                        "46112,1\n"
                        "10,1\n";

    assert_near(shown_figure(table, "", "arrival_period"), 46112 - 10, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_format_that_is_not_read_is_named),
        SANDBOXED(a_trace_without_a_job_is_an_error),
        SANDBOXED(the_parts_of_an_swf_job_count_once),
        SANDBOXED(a_mark_for_no_value_is_no_number),
        SANDBOXED(numbers_that_may_be_dates_are_not_guessed),
        SANDBOXED(a_stream_says_whether_numbers_are_dates),
        SANDBOXED(one_number_that_is_no_date_makes_them_all_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
