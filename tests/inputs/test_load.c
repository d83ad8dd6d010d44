// A stream's `load` and `resample`.
#include "base/util/array.h"
#include "tests/support/sandbox.h"

enum { HOUR_SECONDS = 3600, DAY_SECONDS = 86400, WEEK_SECONDS = 7 * DAY_SECONDS };

#define CLUSTER "cluster: {n: {nodes: 4, cpus: 8, gpus: 8}}\n"

// Writes s.yaml, with a trace that has a job of one CPU every 5 hours for so many days, and one
// with a GPU after each tenth of them. The job jN arrives at hour N, and so does gN.
static void write_trace(int days)
{
    const char *rows = "id,user,submit,runtime,gpus\n";
    for (int hour = 0; hour < days * 24; hour += 5) {
        int submit = hour * HOUR_SECONDS;
        rows = text_of("%sj%d,u%d,%d,%d,0\n", rows, hour, hour % 7, submit, 600 + hour % 11 * 600);
        if (hour % 50 == 0)
            rows = text_of("%sg%d,ann,%d,600,1\n", rows, hour, submit);
    }
    write_file("jobs.csv", rows);
    write_file("s.yaml", CLUSTER "workload: {w: {trace: jobs.csv}}\n");
}

static void write_list(const char *keys, const char *jobs)
{
    write_file("s.yaml",
               text_of(CLUSTER "workload: {w: {runtime: 1h, %s, jobs: [%s]}}\n", keys, jobs));
}

static json_t *shown(const char *options)
{
    return parsed(shell(0, "headroom show s.yaml --json %s", options).out);
}

// Runs s.yaml, and returns these fields of jobs.csv, without its header. The first are id, stream,
// user, submit, start, end and state.
static const char *job_fields(const char *fields, const char *options)
{
    struct said said = shell(0, "headroom run s.yaml --audit --out out %s", options);
    assert_lacks(said.err, "suffix");
    assert_lacks(said.err, "dependency");
    return shell(0, "tail -n +2 out/jobs.csv | cut -d, -f%s", fields).out;
}

static void expect_ratio(const json_t *grown, const json_t *plain, const char *figure,
                         double wanted)
{
    double got = json_number_at(grown, figure) / json_number_at(plain, figure);
    require(fabs(got - wanted) < 0.03, "%s grew by %g, not by %g", figure, got, wanted);
}

// Expects each job of write_trace to have moved by whole seasons. Returns how many did move.
static size_t expect_moved_by_seasons(const char *ids_and_submits, long season)
{
    size_t moved = 0;
    for (const char *line = ids_and_submits; *line; line = strchr(line, '\n') + 1) {
        const char *comma = strchr(line, ',');
        const char *number = comma;
        while (number[-1] != 'j' && number[-1] != 'g')
            number--;

        long shift = strtol(comma + 1, NULL, 10) - strtol(number, NULL, 10) * HOUR_SECONDS;
        require(shift % season == 0, "a job moved by %ld s: %.30s", shift, line);
        if (shift != 0)
            moved++;
    }
    return moved;
}

TEST(a_load_scales_the_work_of_cpu_jobs_and_of_gpu_jobs_in_the_same_period)
{
    static const double LOADS[] = {0.4, 1.3, 2, 2.75};
    write_trace(60);
    json_t *plain = shown("");

    for (size_t index = 0; index < LENGTH(LOADS); index++) {
        json_t *grown = shown(text_of("--set workload.w.load=%g", LOADS[index]));

        expect_ratio(grown, plain, "workload.cpu_seconds", LOADS[index]);
        expect_ratio(grown, plain, "workload.gpu_seconds", LOADS[index]);
        expect_ratio(grown, plain, "arrival_period", 1);
    }
}

TEST(a_higher_load_has_all_the_jobs_of_a_lower_one)
{
    static const char *const LOADS[] = {"0.3", "0.9", "1", "1.2", "1.21", "2.5"};
    write_trace(30);

    write_file("lower", "");
    for (size_t index = 0; index < LENGTH(LOADS); index++) {
        write_file("higher", job_fields("1,4", text_of("--set workload.w.load=%s", LOADS[index])));

        assert_string_equal(shell(0, "grep -vxFf higher lower; mv higher lower").out, "");
    }
}

TEST(added_jobs_keep_their_weekday_and_hour)
{
    write_trace(31);

    const char *jobs = job_fields("1,4", "--set workload.w.load=3");

    assert_int_equal(3 * expect_moved_by_seasons(jobs, WEEK_SECONDS), 2 * occurrences(jobs, "\n"));
}

TEST(added_jobs_do_not_fill_the_time_before_the_first_job)
{
    write_list("load: 4", "{submit: 100d}, {submit: 110d}, {submit: 121d}");

    assert_near(json_number_at(shown(""), "arrival_period"), 21 * DAY_SECONDS, 0);
}

TEST(a_generated_stream_brings_more_jobs_in_the_same_time)
{
    static const char *const ARRIVALS[] = {
        "for: 10h, arrivals: {every: 1m}",
        "count: 600, arrivals: {every: 1m}",
        "count: 600",
        "for: 10h, arrivals: {burst: {size: 1, every: 1m}}",
    };

    for (size_t index = 0; index < LENGTH(ARRIVALS); index++) {
        write_file("s.yaml", text_of(CLUSTER "workload: {w: {runtime: 1m, %s}}", ARRIVALS[index]));

        assert_near(json_number_at(shown("--set workload.w.load=1.5"), "workload.jobs"), 900, 0);
        assert_near(json_number_at(shown("--set workload.w.load=0.25"), "workload.jobs"), 150, 0);
    }
}

TEST(the_copy_of_a_workflow_waits_only_for_itself)
{
    write_list("load: 2", "{id: a}, {id: b, after: a}, {id: c, after: 'after:b+10'}, "
                          "{id: z, submit: 14d}");

    const char *jobs = job_fields("1,5", "");

    assert_contains(jobs, "a,0\nb,3600\nc,4200\n");
    assert_contains(jobs, "copy1~a,604800\ncopy1~b,608400\ncopy1~c,609000\n");
}

TEST(a_lower_load_leaves_out_whole_workflows)
{
    write_list("load: 0.5", "{id: a1}, {id: b1}, {id: a2, after: a1}, {id: b2, after: b1}");

    assert_string_equal(job_fields("1,5", ""), "a1,0\na2,3600\n");
}

TEST(the_copy_of_an_array_has_its_own_throttle_and_its_own_dependents)
{
    write_list("load: 2", "{id: x, sbatch: '--array=1-2%1'}, {id: y, after: x}");

    assert_string_equal(job_fields("1,5", ""), "x_1,0\nx_2,3600\ny,7200\n"
                                               "copy1~x_1,0\ncopy1~x_2,3600\ncopy1~y,7200\n");
}

TEST(a_cancel_moves_with_its_job)
{
    write_list("load: 2", "{id: a, cancel: 10m}, {id: z, submit: 14d}");

    assert_contains(job_fields("1,6,7", ""), "copy1~a,605400,cancelled\n");
}

TEST(jobs_from_before_the_period_are_neither_copied_nor_left_out)
{
    write_file("jobs.csv", "id,submit,recorded_wait,runtime\n"
                           "ran,0,0,2d\n"
                           "waited,0,2d,1h\n"
                           "new,3d,0,1h\n");
    write_file("s.yaml", CLUSTER "workload: {w: {trace: jobs.csv, from: 1d, to: 9d}}\n");

    assert_string_equal(job_fields("1", "--set workload.w.load=2"),
                        "ran\nwaited\nnew\ncopy1~new\n");
    assert_string_equal(job_fields("1", "--set workload.w.load=0.1"), "ran\nwaited\n");
}

TEST(a_workload_that_was_saved_with_copies_can_grow_again)
{
    write_list("load: 2", "{id: a}, {id: b, after: a}");
    shell(0, "headroom show s.yaml --out saved");
    write_file("s.yaml", CLUSTER "workload: {w: {trace: saved/workload.csv, load: 2}}\n");

    assert_int_equal(occurrences(job_fields("5", ""), "3600\n"), 4);
}

TEST(a_load_must_be_positive_and_within_the_limit_on_jobs)
{
    write_trace(30);

    assert_contains(shell(2, "headroom show s.yaml --set workload.w.load=0").err, "load");
    assert_contains(shell(2, "headroom show s.yaml --set workload.w.load=900000").err, "at most");
}

TEST(a_resample_moves_whole_blocks_by_whole_weeks)
{
    write_trace(120);

    const char *jobs = job_fields("1,4", "--set workload.w.resample=true");

    assert_true(expect_moved_by_seasons(jobs, WEEK_SECONDS) > 0);

    // There are five blocks, and each has up to three pieces. Four weeks have 134 or 135 such jobs.
    assert_contains(jobs, "draw5~");
    assert_lacks(jobs, "draw16~");
    size_t longest = 0;
    for (int piece = 1; piece < 16; piece++) {
        size_t count = occurrences(jobs, text_of("draw%d~j", piece));
        longest = count > longest ? count : longest;
    }
    assert_near(longest, 134.5, 0.5);
}

TEST(the_first_and_the_last_days_are_drawn_as_often_as_any)
{
    write_list("resample: true", "{submit: 0}, {submit: 20d}");

    json_t *summary = parsed(shell(0, "headroom run s.yaml --replications 300 --json").out);

    assert_near(json_number_at(summary, "jobs.submitted"), 2, 0.2);
}

TEST(a_shorter_trace_gets_shorter_blocks)
{
    static const struct {
        int days;
        const char *block;
        long season;
    } CASES[] = {
        {120, "28d", WEEK_SECONDS}, {60, "14d", WEEK_SECONDS}, {30, "7d", WEEK_SECONDS},
        {20, "24h", WEEK_SECONDS},  {10, "24h", DAY_SECONDS},  {3, "6h", DAY_SECONDS},
    };

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        write_trace(CASES[index].days);

        struct said said = shell(0, "headroom show s.yaml --set workload.w.resample=true");
        const char *jobs = job_fields("1,4", "--set workload.w.resample=true");

        assert_contains(said.err, text_of("blocks of %s,", CASES[index].block));
        assert_contains(said.err, "cannot show");
        assert_true(expect_moved_by_seasons(jobs, CASES[index].season) > 0);
    }
}

TEST(resamples_differ_and_have_the_traces_load_on_average)
{
    write_trace(45);
    json_t *plain = shown("");

    json_t *summary = parsed(
        shell(0, "headroom run s.yaml --set workload.w.resample=true --replications 30 --json")
            .out);

    expect_ratio(summary, plain, "offered_load.cpu", 1);
    const json_t *interval = json_find(summary, "ci95.offered_load.cpu");
    assert_true(json_number_value(json_array_get(interval, 0)) <
                json_number_value(json_array_get(interval, 1)));
    assert_true(json_is_true(json_object_get(summary, "random")));
}

TEST(only_given_jobs_that_arrive_over_time_can_be_resampled)
{
    write_file("s.yaml", CLUSTER "workload: {w: {count: 9, runtime: 1m, resample: true}}\n");
    assert_contains(shell(2, "headroom show s.yaml").err, "s.yaml:2: `resample` is for a `trace`");

    write_list("resample: true", "{id: a}, {id: b}");
    assert_contains(shell(2, "headroom show s.yaml").err, "all its jobs arrive at once");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_load_scales_the_work_of_cpu_jobs_and_of_gpu_jobs_in_the_same_period),
        SANDBOXED(a_higher_load_has_all_the_jobs_of_a_lower_one),
        SANDBOXED(added_jobs_keep_their_weekday_and_hour),
        SANDBOXED(added_jobs_do_not_fill_the_time_before_the_first_job),
        SANDBOXED(a_generated_stream_brings_more_jobs_in_the_same_time),
        SANDBOXED(the_copy_of_a_workflow_waits_only_for_itself),
        SANDBOXED(a_lower_load_leaves_out_whole_workflows),
        SANDBOXED(the_copy_of_an_array_has_its_own_throttle_and_its_own_dependents),
        SANDBOXED(a_cancel_moves_with_its_job),
        SANDBOXED(jobs_from_before_the_period_are_neither_copied_nor_left_out),
        SANDBOXED(a_workload_that_was_saved_with_copies_can_grow_again),
        SANDBOXED(a_load_must_be_positive_and_within_the_limit_on_jobs),
        SANDBOXED(a_resample_moves_whole_blocks_by_whole_weeks),
        SANDBOXED(the_first_and_the_last_days_are_drawn_as_often_as_any),
        SANDBOXED(a_shorter_trace_gets_shorter_blocks),
        SANDBOXED(resamples_differ_and_have_the_traces_load_on_average),
        SANDBOXED(only_given_jobs_that_arrive_over_time_can_be_resampled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
