// Ramps, against heads whose limits are known.
//
// On a busy machine the generator may fall behind in any step, which is then void and sends the
// search another way. So each step is held to what is true at its level, and the answer to the
// steps.
#include "tests/support/fake_head.h"
#include "tests/support/live.h"
#include "tests/support/stress.h"

#define BRIEFLY "--hold 200ms --poll 50ms --patience 200ms --goal 'requests.submit.latency.max<1m' "
#define RAMP "head-burst " BRIEFLY "--ramp "

// One step of five jobs.
#define ONE_STEP RAMP "rate --from 25 --to 25 --max-jobs 12 "

static bool is_set(const json_t *tree, const char *name)
{
    return json_is_true(json_find(tree, name));
}

static const json_t *first_step(const json_t *summary)
{
    return json_array_get(json_find(summary, "ramp.steps"), 0);
}

// The figures that kept a step from holding, with blanks between them.
static const char *gave_way(const json_t *step)
{
    const char *names = "";
    size_t index;
    const json_t *name;
    json_array_foreach (json_object_get(step, "gave_way"), index, name)
        names = text_of("%s%s%s", names, *names ? " " : "", json_string_value(name));
    return names;
}

// `shortfall` is what must have given way, or "" if the step must hold unless it is void.
static void expect_step(const json_t *step, const char *shortfall)
{
    bool is_void = is_set(step, "void");
    assert_string_equal(gave_way(step), shortfall);
    assert_true(!is_void || json_number_at(step, "generator.lag.p99") > 0.1);
    assert_int_equal(is_set(step, "held"), !is_void && !*shortfall);
}

static void expect_refusals(const json_t *step, bool is_refusing)
{
    assert_int_equal(json_number_at(step, "requests.submit.errors") > 0, is_refusing);
    if (is_refusing)
        assert_false(is_set(step, "held"));
    else
        expect_step(step, "");
}

// The head refuses submits at any level above `limit`; and from then on, if it `stays_broken`.
static void expect_ramp(const json_t *summary, double limit, bool stays_broken)
{
    double highest_held = 0;
    double lowest_failed = INFINITY;
    bool has_refused = false;
    bool has_recovered = false;
    size_t index;
    const json_t *step;
    json_array_foreach (json_find(summary, "ramp.steps"), index, step) {
        double level = json_number_at(step, "level");
        bool is_refusing = level > limit || (has_refused && stays_broken);
        expect_refusals(step, is_refusing);
        if (is_refusing)
            has_refused = true;

        if (strcmp(json_text(step, "phase"), "again") == 0)
            has_recovered = is_set(step, "held");
        else if (is_set(step, "held"))
            highest_held = fmax(highest_held, level);
        else
            lowest_failed = fmin(lowest_failed, level);
    }

    // The limit is null if no step held, and that reads as 0 here.
    assert_near(json_number_value(json_find(summary, "ramp.limit")), highest_held, 0);
    assert_near(json_number_at(summary, "ramp.failed_at"), lowest_failed, 0);
    assert_int_equal(is_set(summary, "ramp.recovered"), has_recovered);

    // The search narrows the gap to one job or a tenth.
    if (highest_held > 0)
        assert_true(lowest_failed - highest_held <= fmax(1, lowest_failed / 10));

    assert_int_equal(fake_facts().jobs, 0);
    assert_true(fake_facts().others_job_is_intact);
}

TEST(a_ramp_finds_a_known_limit_on_live_jobs)
{
    const char *url = fake_start((struct fake_config){.max_live = 7});

    json_t *summary = stress(0, RAMP "live --from 2 --mix submit=5/s --out out --target %s", url);

    // A probe needs one of the seven places.
    expect_ramp(summary, 6, false);
    const char *heading =
        text_of("<h1>The head held %.0f live job", json_number_at(summary, "ramp.limit"));
    assert_contains(read_file("out/report.html"), heading);
    assert_true(file_exists("out/plots/ramp.svg"));
    bool had_errors = json_number_at(summary, "requests.submit.errors") > 0;
    assert_int_equal(file_exists("out/plots/errors.svg"), had_errors);
}

TEST(a_ramp_finds_a_known_limit_on_the_rate)
{
    const char *url = fake_start((struct fake_config){.max_live = 10});

    json_t *summary = stress(0, RAMP "rate --from 25 --target %s", url);

    // The jobs outlast a hold of 200 ms, so up to 52 a second make ten.
    expect_ramp(summary, 52, false);
}

// The other tests excuse a void step, so they would pass if every step were void. A busy machine
// delays a send by 100 ms now and then, but not in each of so many steps.
TEST(some_step_is_not_void)
{
    enum { MAX_TRIES = 30 };

    const char *url = fake_start((struct fake_config){0});
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        json_t *summary = stress(0, ONE_STEP "--target %s", url);
        expect_step(first_step(summary), "");
        if (is_set(first_step(summary), "void"))
            continue;

        assert_near(json_number_at(summary, "ramp.limit"), 25, 0);
        assert_string_equal(json_text(summary, "ramp.bound_by"), "to");
        assert_false(is_set(summary, "generator.saturated"));
        return;
    }
    require(false, "all of %d steps were void", MAX_TRIES);
}

TEST(a_ramp_notices_a_head_that_stays_down)
{
    const char *url = fake_start((struct fake_config){.max_live = 7, .stays_broken = true});

    json_t *summary = stress(1, RAMP "live --from 4 --target %s", url);

    expect_ramp(summary, 6, true);
}

TEST(a_ramp_keeps_to_its_caps)
{
    const char *url = fake_start((struct fake_config){0});

    json_t *summary = stress(0, RAMP "stored --max-jobs 100 --target %s", url);

    assert_in_range(fake_facts().submits, 8, 100);
    assert_int_equal(fake_facts().jobs, 0);

    double top = 0;
    bool was_void = false;
    size_t index;
    const json_t *step;
    json_array_foreach (json_find(summary, "ramp.steps"), index, step) {
        expect_step(step, "");
        top = fmax(top, json_number_at(step, "level"));
        if (is_set(step, "void"))
            was_void = true;
    }

    // Beside the top level, the head stores the probes and one job of somebody else's.
    assert_near(json_number_at(summary, "peak.stored"), top + 4 + 1, 0);
    assert_string_equal(json_text(summary, "ramp.bound_by"), was_void ? "generator" : "max_jobs");
    if (!was_void)
        assert_near(top, 64, 0);
}

// Of the five jobs of ONE_STEP, so many started and the rest piled up.
static void expect_pile_up(const json_t *summary, double started, const char *cause)
{
    const json_t *step = first_step(summary);
    expect_step(step, "starts.piled_up");
    assert_near(json_number_at(step, "starts.started"), started, 0);
    assert_near(json_number_at(step, "starts.piled_up"), 5 - started, 0);
    assert_string_equal(json_text(step, "starts.cause"), cause);
}

TEST(a_head_that_starts_nothing_does_not_hold)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_NEVER_STARTS});

    json_t *summary = stress(1, ONE_STEP "--out out --target %s", url);

    expect_pile_up(summary, 0, "head");
    assert_true(json_is_null(json_find(summary, "ramp.limit")));
    assert_contains(read_file("out/report.html"), "0/5");
    assert_contains(read_file("out/plots/ramp.svg"), "time to running");
    assert_int_equal(fake_facts().jobs, 0);
}

TEST(an_empty_job_tells_a_full_ray_cluster_from_its_head)
{
    const char *url = fake_start((struct fake_config){.cpus = 2});

    json_t *summary = stress(1, ONE_STEP "--set workload.script.cpus=1 --out out --target %s", url);

    expect_pile_up(summary, 2, "cluster");
    const char *report = read_file("out/report.html");
    if (is_set(first_step(summary), "void"))
        assert_contains(report, "the load generator fell behind");
    else
        assert_contains(report, "2 of 5 jobs started in time, and 3 piled up because the cluster "
                                "was full. The head may take more");
    assert_int_equal(fake_facts().jobs, 0);
}

static json_t *on_slurm_with_reason(const char *reason)
{
    const char *url =
        fake_start((struct fake_config){.slurm_version = 42, .cpus = 2, .reason = reason});
    return stress(1, ONE_STEP "--api slurm --target %s", url);
}

TEST(slurms_reasons_give_the_cause)
{
    expect_pile_up(on_slurm_with_reason("None"), 2, "head");
    expect_pile_up(on_slurm_with_reason("Resources"), 2, "cluster");

    json_t *summary = on_slurm_with_reason("QOSMaxJobsPerUserLimit");
    expect_pile_up(summary, 2, "limit");
    assert_string_equal(json_text(first_step(summary), "starts.limit"), "QOSMaxJobsPerUserLimit");
}

TEST(our_own_head_says_that_it_is_full)
{
    live_start(TWO_NODES);
    const char *options = text_of(
        ONE_STEP "--workload '{all: {count: 5, gpus: 1, runtime: 1h}}' --target %s", live_url());

    json_t *summary = stress(1, "%s", options);

    expect_pile_up(summary, 4, "cluster");

    json_t *with_goal = stress(0, "%s --goal 'starts.piled_up<=1'", options);

    expect_step(first_step(with_goal), "");
}

TEST(a_job_that_waits_for_the_next_pass_is_no_sign_of_a_full_cluster)
{
    write_file("slurm.conf", "NodeName=n1 CPUs=64 RealMemory=999\n"
                             "PartitionName=p Nodes=ALL Default=YES\n"
                             "SchedulerType=sched/builtin\n"
                             "SchedulerParameters=batch_sched_delay=600\n");
    live_start("slurm.conf --policy slurm");
    live_submit("first", "1000", "{}");
    live_await("first", "RUNNING");

    live_submit("second", "1000", "{}");

    assert_contains(json_text(live_get("/api/jobs/second"), "message"), "next pass");
    assert_near(json_number_at(live_get("/api/version"), "pass_interval_ms"), 601000, 0);
}

TEST(rejected_jobs_keep_a_step_from_holding_unless_a_goal_allows_them)
{
    live_start(TWO_NODES);
    const char *jobs = "--workload '{all: {runtime: 1ms, jobs: [{gpus: 1}, {gpus: 9}]}}'";
    const char *options = text_of(ONE_STEP "%s --target %s", jobs, live_url());

    json_t *summary = stress(1, "%s", options);

    expect_step(first_step(summary), "jobs.rejected");

    json_t *with_goal = stress(0, "%s --goal 'jobs.rejected<5'", options);

    expect_step(first_step(with_goal), "");
}

TEST(rejected_jobs_are_no_load)
{
    live_start(TWO_NODES);
    const char *load = steady_load(3, "runtime: 1, gpus: 9");

    json_t *summary = stress(1, "%s --poll 50ms --target %s", load, live_url());

    assert_true(json_is_false(json_find(summary, "held")));
}

TEST(a_goal_on_starts_is_not_met_by_default)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_NEVER_STARTS});

    json_t *summary = stress(1, ONE_STEP "--goal 'time_to_running.p50<2s' --target %s", url);

    expect_step(first_step(summary), "starts.piled_up time_to_running.p50");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(a_ramp_finds_a_known_limit_on_live_jobs),
        FAKED(a_ramp_finds_a_known_limit_on_the_rate),
        FAKED(some_step_is_not_void),
        FAKED(a_ramp_notices_a_head_that_stays_down),
        FAKED(a_ramp_keeps_to_its_caps),
        FAKED(a_head_that_starts_nothing_does_not_hold),
        FAKED(an_empty_job_tells_a_full_ray_cluster_from_its_head),
        FAKED(slurms_reasons_give_the_cause),
        LIVE(our_own_head_says_that_it_is_full),
        LIVE(a_job_that_waits_for_the_next_pass_is_no_sign_of_a_full_cluster),
        LIVE(rejected_jobs_keep_a_step_from_holding_unless_a_goal_allows_them),
        LIVE(rejected_jobs_are_no_load),
        FAKED(a_goal_on_starts_is_not_met_by_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
