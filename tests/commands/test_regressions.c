// `compare` of saved results. Stress tests are made up from seeded numbers, so no clock is
// involved.
#include "tests/support/sandbox.h"

#include <sys/stat.h>

#include "base/metrics/stats.h"
#include "base/util/numbers.h"

enum { SUBMITS = 200 };

// A made-up stress test.
struct night {
    uint64_t seed;
    double latency; // each submit takes from half of this to one and a half times this
    double stall;   // added to five submits in a row
    double growth;  // added for each submit before
    double lag;
    int errors;
    int lost;
};

static void write_night(const char *folder, struct night night)
{
    mkdir(folder, 0700);
    FILE *file = fopen(text_of("%s/requests.csv", folder), "w");
    require(file, "cannot write in %s", folder);
    fputs("latency,kind,purpose,result\n", file);

    double latencies[SUBMITS];
    for (size_t index = 0; index < SUBMITS; index++) {
        double draw = (double)(mix64(night.seed * SUBMITS + index + 1) % 1000) / 1000;
        latencies[index] = night.latency * (0.5 + draw) + night.growth * (double)index;
        if (index >= 50 && index < 55)
            latencies[index] += night.stall;
        fprintf(file, "%f,submit,load,ok\n", latencies[index]);
    }
    fclose(file);

    struct stats stats = stats_of(latencies, SUBMITS);
    write_file(text_of("%s/summary.json", folder),
               text_of("{\"command\": \"stress\", \"format\": 1, \"jobs\": {\"submitted\": %d},"
                       " \"generator\": {\"lag\": {\"count\": 1, \"p95\": 0, \"p99\": %f}},"
                       " \"audit\": {\"lost\": %d}, \"requests\": {\"submit\": {\"errors\": %d,"
                       " \"latency\": {\"count\": %d, \"p50\": %f, \"p95\": %f, \"p99\": %f}}}}",
                       SUBMITS, night.lag, night.lost, night.errors, SUBMITS, stats.p50, stats.p95,
                       stats.p99));
}

static void write_ramp(const char *folder, const char *answer)
{
    mkdir(folder, 0700);
    write_file(text_of("%s/summary.json", folder),
               text_of("{\"command\": \"stress\", \"jobs\": {\"submitted\": 9},"
                       " \"ramp\": {\"axis\": \"rate\", %s}}",
                       answer));
}

// The regressions as "RESULT:FIGURE ...". The exit status must be 1 exactly if there are any.
static const char *regressions_of(const char *arguments)
{
    struct said said = shell(0, "headroom compare %s --json; echo $? > status", arguments);
    const char *text = "";
    size_t index;
    const json_t *regression;
    json_array_foreach (json_object_get(parsed(said.out), "regressions"), index, regression)
        text = text_of("%s%s%s:%s", text, index > 0 ? " " : "", json_text(regression, "result"),
                       json_text(regression, "figure"));

    assert_string_equal(read_file("status"), *text ? "1\n" : "0\n");
    return text;
}

static void write_stage(const char *folder, double mean, double polling_error)
{
    mkdir(folder, 0700);
    write_file(text_of("%s/summary.json", folder),
               text_of("{\"command\": \"stress\", \"jobs\": {\"submitted\": 50},"
                       " \"polling\": {\"error\": {\"count\": 50, \"p95\": %f}},"
                       " \"stages\": {\"bound\": {\"time\":"
                       " {\"count\": 50, \"mean\": %f, \"p50\": %f, \"p95\": %f}}}}",
                       polling_error, mean, mean, mean));
}

TEST(a_stage_must_change_by_the_error_of_polling_at_both_its_ends)
{
    write_stage("watched", 1, 0);
    write_stage("slower", 1.8, 0);
    write_stage("polled", 1.8, 0.5);

    assert_string_equal(regressions_of("watched slower"), "slower:stages.bound.time.mean");
    assert_string_equal(regressions_of("watched polled"), "");
}

// Against a night of 100 ms for each submit.
static const char *regressions_in(struct night night)
{
    write_night("a", (struct night){.seed = 1, .latency = 0.1, .growth = night.growth / 2});
    write_night("b", night);
    return regressions_of("a b");
}

#define SUBMIT_P50 "b:requests.submit.latency.p50"

TEST(a_slower_head_is_a_regression_and_a_faster_one_is_not)
{
    assert_contains(regressions_in((struct night){.latency = 0.15}), SUBMIT_P50);
    assert_string_equal(regressions_of("b a"), "");
    assert_string_equal(regressions_of("a b --tolerance 80%"), "");
    assert_contains(regressions_of("a b a"), SUBMIT_P50);
}

TEST(a_trend_that_both_tests_share_is_not_noise)
{
    assert_contains(regressions_in((struct night){.latency = 0.2, .growth = 0.05}), SUBMIT_P50);
}

TEST(one_stall_is_noise)
{
    assert_string_equal(regressions_in((struct night){.latency = 0.1, .stall = 5}), "");

    assert_contains(shell(0, "headroom compare a b").out, "Within noise  b: the 99th-percentile");
}

TEST(a_generator_that_lags_is_noise)
{
    assert_string_equal(regressions_in((struct night){.latency = 0.2, .lag = 0.2}), "");
}

// Adds members to a night's summary, before those that it has.
static void add_members(const char *folder, const char *members)
{
    const char *path = text_of("%s/summary.json", folder);
    write_file(path, text_of("{%s, %s", members, read_file(path) + 1));
}

TEST(an_interrupted_test_cannot_pass_but_may_be_a_baseline)
{
    assert_string_equal(regressions_in((struct night){.latency = 0.1}), "");
    add_members("b", "\"ending\": \"interrupted\"");

    assert_contains(shell(1, "headroom compare a b --junit j.xml").out, "b was interrupted");
    assert_contains(read_file("j.xml"), "failures=\"1\"");
    shell(0, "headroom compare b a");
}

static void write_void_night(const char *folder, struct night night)
{
    write_night(folder, night);
    shell(0, "sed -i 's/\"generator\": {/&\"saturated\": true, /' %s/summary.json", folder);
}

TEST(a_void_test_cannot_pass_and_is_no_baseline)
{
    write_night("a", (struct night){.latency = 0.1});
    write_void_night("b", (struct night){.latency = 0.1});
    add_members("b", "\"held\": false");

    assert_null(strstr(shell(3, "headroom compare a b").out, "b failed"));
    assert_contains(shell(0, "headroom compare a b a --latest").out, "without 1 void test");
    assert_contains(shell(3, "headroom compare a b --junit j.xml").out, "not keep up in b");
    assert_contains(read_file("j.xml"), "failures=\"0\" errors=\"1\"");
    assert_contains(shell(3, "headroom compare b a").out, "not keep up in b");
    assert_true(
        json_is_false(json_find(parsed(shell(3, "headroom compare a b --json").out), "passed")));
}

TEST(void_nights_hide_no_regression)
{
    write_night("a", (struct night){.latency = 0.1});
    write_void_night("b", (struct night){.latency = 1, .lag = 1});
    write_void_night("c", (struct night){.latency = 1, .lag = 1});
    write_night("slow", (struct night){.latency = 0.5});
    write_void_night("lossy", (struct night){.latency = 0.1, .lost = 1});

    assert_string_equal(regressions_of("b c a a --latest"), "");
    assert_contains(regressions_of("a b c slow --latest"), "slow:requests.submit.latency.p50");
    assert_string_equal(regressions_of("a lossy"), "lossy:audit.lost");
}

// Its generator stalled for a second.
static void write_stalled_night(const char *folder, struct night night)
{
    night.stall = 1;
    night.lag = 1;
    write_night(folder, night);
    shell(0, "sed -i 's/\"lag\": {/\"pace\": \"stalled\", &\"p50\": 0, /' %s/summary.json", folder);
}

TEST(a_stall_of_the_generator_hides_no_change_in_the_median)
{
    write_night("a", (struct night){.seed = 1, .latency = 0.02});
    write_night("slow", (struct night){.seed = 2, .latency = 0.2});
    write_stalled_night("stalled", (struct night){.seed = 3, .latency = 0.02});
    write_stalled_night("both", (struct night){.seed = 4, .latency = 0.2});

    assert_string_equal(regressions_of("a stalled"), "");
    assert_contains(regressions_of("a both"), "both:requests.submit.latency.p50");
    assert_string_equal(regressions_of("stalled slow"), "slow:requests.submit.latency.p50");
    assert_contains(shell(0, "headroom compare a stalled").err, "generator stalled");
}

// Its jobs wait for two seconds.
static void write_sent_over(const char *folder, double seconds, struct night night)
{
    write_night(folder, night);
    add_members(
        folder,
        text_of("\"sending_time\": %f, \"time_to_running\": {\"p50\": 2, \"p95\": 3}", seconds));
}

TEST(a_burst_shows_only_a_gross_change_unless_it_has_peers)
{
    write_sent_over("steady", 60, (struct night){.latency = 0.1});
    write_sent_over("a", 1, (struct night){.latency = 0.1});
    write_sent_over("slow", 1, (struct night){.latency = 0.5});
    write_sent_over("stuck", 1, (struct night){.latency = 2});

    assert_string_equal(regressions_of("a slow"), "");
    assert_contains(regressions_of("a stuck"), "stuck:requests.submit.latency.p50");
    assert_contains(regressions_of("steady slow"), "slow:requests.submit.latency.p50");
    assert_contains(regressions_of("a a a slow --latest"), "slow:requests.submit.latency.p50");
}

TEST(a_few_milliseconds_are_no_regression)
{
    write_night("a", (struct night){.latency = 0.001});
    write_night("b", (struct night){.latency = 0.004});

    assert_string_equal(regressions_of("a b"), "");
}

TEST(errors_count_beyond_chance_and_a_lost_job_always)
{
    assert_string_equal(regressions_in((struct night){.latency = 0.1, .errors = 1}), "");
    assert_string_equal(regressions_in((struct night){.latency = 0.1, .errors = 10}),
                        "b:requests.submit.errors");
    assert_string_equal(regressions_in((struct night){.latency = 0.1, .lost = 1}), "b:audit.lost");
}

TEST(the_spread_of_the_baselines_is_noise)
{
    const double latencies[] = {0.1, 0.14, 0.09, 0.13, 0.11, 0.15, 0.1, 0.12};
    for (size_t index = 0; index < 8; index++)
        write_night(text_of("n%zu", index), (struct night){index, .latency = latencies[index]});
    write_night("noisy", (struct night){.latency = 0.2});
    write_night("slow", (struct night){.latency = 0.6});

    assert_contains(regressions_of("n0 noisy"), "noisy:");
    assert_string_equal(regressions_of("n? noisy --latest"), "");
    assert_string_equal(regressions_of("n? noisy"), "");
    assert_contains(regressions_of("n? slow --latest"), "slow:");
}

TEST(neither_a_bad_baseline_nor_a_lasting_change_passes_for_noise)
{
    for (uint64_t index = 0; index < 4; index++) {
        write_night(text_of("n%d", (int)index), (struct night){index, .latency = 0.1});
        write_night(text_of("s%d", (int)index), (struct night){index + 4, .latency = 0.2});
    }
    write_night("wild", (struct night){.latency = 3});

    assert_contains(regressions_of("n0 n1 wild n2 n3 n0 s0 --latest"), "s0:");
    assert_string_equal(regressions_of("n0 n1 wild n2 n3 --latest"), "");
    assert_contains(regressions_of("n? s?"), "s3:");
}

TEST(a_test_without_its_requests_is_judged_by_its_percentiles)
{
    write_night("a", (struct night){.latency = 0.1});
    write_night("b", (struct night){.latency = 0.5});
    shell(0, "cp a/requests.csv b");

    assert_contains(regressions_of("a b"), SUBMIT_P50);
    assert_contains(shell(1, "headroom compare a b").err, "does not agree with its summary.json");
}

TEST(a_ramp_regresses_if_it_fails_where_the_baseline_held)
{
    write_ramp("a", "\"limit\": 100, \"failed_at\": 110, \"recovered\": true");
    write_ramp("lower", "\"limit\": 60, \"failed_at\": 64");
    write_ramp("none", "\"limit\": null, \"failed_at\": 1");
    write_ramp("coarse", "\"limit\": 64, \"failed_at\": 128");
    write_ramp("cut", "\"limit\": 32, \"failed_at\": null");
    write_ramp("void", "\"limit\": 32, \"failed_at\": 35, \"bound_by\": \"generator\"");
    write_ramp("broken", "\"limit\": 100, \"failed_at\": 110, \"recovered\": false");

    assert_string_equal(regressions_of("a lower none broken"),
                        "lower:ramp.limit none:ramp.limit broken:ramp.recovered");
    assert_string_equal(regressions_of("lower a"), "");
    assert_string_equal(regressions_of("a coarse cut"), "");
    shell(3, "headroom compare a void");
    assert_contains(shell(0, "headroom compare a cut").out, "1 figure could not be judged");
}

static void save_queue(const char *folder, const char *options)
{
    write_file("s.yaml", "cluster: {n: {cpus: 10, price_per_hour: 1}}\n"
                         "workload: {w: {count: 2000, arrivals: {poisson: 8/h}, limit: exact,\n"
                         "               runtime: {exponential: {mean: 1h}}}}\n");
    shell(0, "headroom run s.yaml --no-report --out %s %s", folder, options);
}

TEST(other_seeds_are_noise_and_a_smaller_cluster_is_not)
{
    for (int replications = 1; replications <= 5; replications += 4) {
        for (int seed = 1; seed <= 5; seed++)
            save_queue(text_of("s%d", seed),
                       text_of("--seed %d --replications %d", seed, replications));
        save_queue("small",
                   text_of("--seed 9 --replications %d --set cluster.n.cpus=7", replications));

        assert_string_equal(regressions_of("s? --tolerance 0"), "");
        assert_contains(regressions_of("s1 small"), "small:wait.mean");
    }
}

TEST(runs_of_the_same_jobs_have_no_noise)
{
    save_queue("a", "");
    save_queue("b", "--set cluster.n.cpus=9");

    assert_contains(regressions_of("a b"), "b:wait.mean");
    assert_string_equal(regressions_of("a a --tolerance 0"), "");
}

TEST(cost_is_judged_only_under_a_goal)
{
    save_queue("a", "");
    save_queue("b", "--set cluster.n.nodes=2");

    assert_string_equal(regressions_of("a b"), "");
    assert_string_equal(regressions_of("a b --goal 'cost<1e9'"), "b:cost");
    assert_contains(shell(1, "headroom compare a a --goal 'cost<1'").out, "a misses its goal");
}

TEST(a_group_can_regress_while_all_jobs_do_not)
{
    write_file("s.yaml", "cluster: {c: {cpus: 1}, g: {cpus: 0, gpus: 2}}\nworkload:\n"
                         "  c: {count: 100, runtime: 1h, limit: 1h}\n"
                         "  g: {count: 2, runtime: 1h, limit: 1h, gpus: 1, cpus: 0}\n");
    shell(0, "headroom run s.yaml --no-report --out a");
    shell(0, "headroom run s.yaml --no-report --out b --set cluster.g.gpus=1");

    assert_string_equal(regressions_of("a b"), "b:gpu_jobs.wait.mean");
}

TEST(results_of_the_first_release_can_be_compared)
{
    shell(0, "cp -r " STORED "/result-1-run run && cp -r " STORED "/result-1-stress stress");
    const char *same = "headroom run burst --set workload.search.count=40 --no-report";
    shell(0, "%s --out same && %s --out small --set cluster.a100.nodes=1", same, same);

    assert_string_equal(regressions_of("run same"), "");
    assert_contains(regressions_of("run small"), "small:wait.mean");
    assert_string_equal(shell(0, "headroom compare stress stress").err, "");
}

TEST(the_page_has_the_verdict_and_the_trends)
{
    regressions_in((struct night){.latency = 0.5});

    shell(1, "headroom compare a b --out out --junit j.xml");

    assert_contains(read_file("out/report.html"), "Regression in b: the median submit latency");
    assert_contains(read_file("out/plots/trend-1.svg"), "regression");
    assert_contains(read_file("j.xml"),
                    "classname=\"b\" name=\"requests.submit.latency.p50\">\n      <failure");
    shell(0, "headroom report out");
}

static void expect_refusal(const char *arguments, const char *words)
{
    assert_contains(shell(2, "headroom compare %s", arguments).err, words);
}

TEST(what_cannot_be_compared_is_refused)
{
    save_queue("run", "");
    write_night("night", (struct night){.latency = 1});
    write_ramp("ramp", "\"limit\": 1");
    shell(
        0,
        "headroom show burst --no-report --out shown && mkdir cut && echo '{' > cut/summary.json");

    expect_refusal("run", "at least one more result");
    expect_refusal("run night", "run is of a simulation, but night is of a stress test");
    expect_refusal("night ramp", "ramp is of a ramp");
    expect_refusal("run shown", "is a result of `show`");
    expect_refusal("run missing", "missing has no summary.json");
    expect_refusal("run cut", "cut/summary.json:2:");
    expect_refusal("run run --tolerance 20", "such as 20%");
    expect_refusal("run run --seed 2", "--seed does not go with saved results");
    expect_refusal("run run --out run", "run is an input");
}

TEST(results_of_other_workloads_get_a_warning)
{
    save_queue("a", "");
    save_queue("b", "--set workload.w.count=20");

    assert_contains(shell(0, "headroom compare a b || true").err,
                    "seem to be of different workloads");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_stage_must_change_by_the_error_of_polling_at_both_its_ends),
        SANDBOXED(a_slower_head_is_a_regression_and_a_faster_one_is_not),
        SANDBOXED(a_trend_that_both_tests_share_is_not_noise),
        SANDBOXED(one_stall_is_noise),
        SANDBOXED(a_generator_that_lags_is_noise),
        SANDBOXED(an_interrupted_test_cannot_pass_but_may_be_a_baseline),
        SANDBOXED(a_void_test_cannot_pass_and_is_no_baseline),
        SANDBOXED(a_burst_shows_only_a_gross_change_unless_it_has_peers),
        SANDBOXED(void_nights_hide_no_regression),
        SANDBOXED(a_stall_of_the_generator_hides_no_change_in_the_median),
        SANDBOXED(a_few_milliseconds_are_no_regression),
        SANDBOXED(errors_count_beyond_chance_and_a_lost_job_always),
        SANDBOXED(the_spread_of_the_baselines_is_noise),
        SANDBOXED(neither_a_bad_baseline_nor_a_lasting_change_passes_for_noise),
        SANDBOXED(a_test_without_its_requests_is_judged_by_its_percentiles),
        SANDBOXED(a_ramp_regresses_if_it_fails_where_the_baseline_held),
        SANDBOXED(other_seeds_are_noise_and_a_smaller_cluster_is_not),
        SANDBOXED(runs_of_the_same_jobs_have_no_noise),
        SANDBOXED(cost_is_judged_only_under_a_goal),
        SANDBOXED(a_group_can_regress_while_all_jobs_do_not),
        SANDBOXED(results_of_the_first_release_can_be_compared),
        SANDBOXED(the_page_has_the_verdict_and_the_trends),
        SANDBOXED(what_cannot_be_compared_is_refused),
        SANDBOXED(results_of_other_workloads_get_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
