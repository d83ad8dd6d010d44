// How `stress` follows Jobs on Kubernetes, and what it makes of the control plane's faults.
#include "tests/support/fake_head.h"
#include "tests/support/stress.h"

#define ON_KUBERNETES " --api kubernetes --namespace load --target %s "

static const char *cluster_with(struct kubernetes_config config)
{
    config.is_on = true;
    return fake_start((struct fake_config){.kubernetes = config});
}

static const char *faulty(enum kubernetes_fault fault)
{
    return cluster_with((struct kubernetes_config){.fault = fault});
}

static double figure(const json_t *summary, const char *name)
{
    return json_number_at(summary, name);
}

static void expect_nothing_left(void)
{
    struct kubernetes_facts facts = fake_kubernetes_facts();
    assert_int_equal(facts.jobs, 0);
    assert_int_equal(facts.pods, 0);
    assert_int_equal(facts.unselected_reads, 0);
    assert_true(facts.others_job_is_intact);
    assert_string_equal(journals(), "");
}

// Twenty jobs complete in spite of the fault, and each is seen in every stage.
static json_t *expect_all_followed(enum kubernetes_fault fault, const char *options)
{
    json_t *summary = stress(0, "%s" ON_KUBERNETES "%s", brief_load(20), faulty(fault), options);

    assert_string_equal(findings_of(summary), "");
    assert_int_equal(figure(summary, "jobs.completed"), 20);
    assert_int_equal(figure(summary, "stages.running.time.count"), 20);
    assert_int_equal(figure(summary, "oddities.went_backwards"), 0);
    assert_int_equal(figure(summary, "cleanup.deleted"), 20);
    expect_nothing_left();
    return summary;
}

TEST(jobs_are_followed_by_three_watches)
{
    json_t *summary = expect_all_followed(KUBERNETES_WELL, "--poll 1s --out test");

    assert_string_equal(json_text(summary, "target.name"), "Kubernetes 1.34.3");
    assert_int_equal(fake_kubernetes_facts().watches, 3);
    assert_int_equal(figure(summary, "polling.broken_watches"), 0);
    assert_true(figure(summary, "peak.live") >= 1);
    assert_contains(read_file("test/jobs.csv"),
                    "head_id,pod_created,bound,pod_succeeded,stage_accepted,");
    assert_contains(read_file("test/report.html"), "Jobs that have passed each stage");
}

TEST(a_watch_that_ends_well_goes_on_where_it_stopped)
{
    json_t *summary = expect_all_followed(KUBERNETES_ENDS_WATCHES, "");

    assert_true(fake_kubernetes_facts().watches > 3);
    assert_int_equal(figure(summary, "polling.broken_watches"), 0);
}

TEST(paged_lists_make_up_for_watches_that_break)
{
    json_t *summary = expect_all_followed(KUBERNETES_EXPIRES_WATCHES, "");
    assert_int_equal(figure(summary, "polling.broken_watches"), 2);
    assert_true(fake_kubernetes_facts().later_pages > 0);

    summary = expect_all_followed(KUBERNETES_DROPS_WATCHES, "");
    assert_true(figure(summary, "polling.broken_watches") >= 2);

    summary = expect_all_followed(KUBERNETES_FORBIDS_WATCHES, "");
    assert_int_equal(figure(summary, "polling.watched_changes"), 0);
}

TEST(a_list_whose_page_has_expired_is_begun_again)
{
    json_t *summary = expect_all_followed(KUBERNETES_EXPIRES_A_PAGE, "--follow list --out test");

    assert_int_equal(fake_kubernetes_facts().watches, 0);
    assert_int_equal(figure(summary, "requests.list.errors"), 0);
    assert_contains(read_file("test/requests.csv"), ",expired,410,");
}

TEST(a_job_runs_when_its_last_pod_does)
{
    const char *url = cluster_with((struct kubernetes_config){.max_pods = 2});

    // Each Job has `startTime` at once, but its third pod has to wait for the first to end.
    json_t *summary = stress(0, "%s" ON_KUBERNETES, steady_load(1, "runtime: 1s, tasks: 3"), url);

    assert_true(figure(summary, "time_to_running.max") >= 1);
    assert_string_equal(json_text(summary, "slowest_stage"), "unschedulable");
    assert_string_equal(json_text(parsed(fake_facts().last_submit), "spec.completionMode"),
                        "Indexed");
    expect_nothing_left();
}

TEST(a_slow_job_controller_is_named_and_measured)
{
    const char *url = cluster_with((struct kubernetes_config){.creation_gap = SECOND / 10});

    json_t *summary = stress(0, "%s" ON_KUBERNETES "--out test", brief_load(80), url);

    assert_string_equal(json_text(summary, "slowest_stage"), "pod_created");
    assert_near(strtod(json_text(summary, "head.starts"), NULL), 10, 2.5);
    assert_contains(read_file("test/report.html"), "The Job controller is the part that gives way");
}

TEST(slow_completions_are_measured_apart_from_starts)
{
    const char *url = cluster_with((struct kubernetes_config){.completion_gap = SECOND / 10});

    json_t *summary = stress(0, "%s" ON_KUBERNETES, brief_load(60), url);

    assert_string_equal(json_text(summary, "slowest_stage"), "complete");
    assert_near(strtod(json_text(summary, "head.completions"), NULL), 10, 2.5);
    assert_null(json_find(summary, "head.starts"));
}

TEST(compare_names_the_stage_that_has_become_slower)
{
    const char *url = faulty(KUBERNETES_WELL);
    stress(0, "%s" ON_KUBERNETES "--no-report --out before", brief_load(40), url);
    url = cluster_with((struct kubernetes_config){.completion_gap = SECOND / 10});
    stress(0, "%s" ON_KUBERNETES "--no-report --out after", brief_load(40), url);

    struct said said = shell(1, "headroom compare before after --json");

    const json_t *slower = NULL;
    size_t index;
    const json_t *regression;
    json_array_foreach (json_object_get(parsed(said.out), "regressions"), index, regression)
        if (strcmp(json_text(regression, "figure"), "stages.complete.time.mean") == 0)
            slower = regression;
    assert_non_null(slower);
    assert_null(strstr(said.out, "does not agree"));
}

TEST(a_429_is_throttling_and_no_error)
{
    const char *url = faulty(KUBERNETES_THROTTLES);

    json_t *summary = stress(1, "%s" ON_KUBERNETES "--out test", brief_load(20), url);

    assert_contains(read_file("test/report.html"), "Throttled</th>");
    assert_int_equal(figure(summary, "requests.submit.throttled"), 4);
    assert_int_equal(figure(summary, "requests.submit.errors"), 0);
    assert_int_equal(figure(summary, "jobs.completed"), 16);
    assert_string_equal(findings_of(summary), "");
    expect_nothing_left();

    stress(0, "%s" ON_KUBERNETES "--goal 'requests.submit.throttled<5'", brief_load(5), url);
}

static json_t *run_impatiently(int status, enum kubernetes_fault fault)
{
    json_t *summary =
        stress(status, "%s" ON_KUBERNETES "--patience 1s", brief_load(10), faulty(fault));
    expect_nothing_left();
    return summary;
}

TEST(a_job_that_may_make_no_pods_is_blocked_and_not_stuck)
{
    json_t *summary = run_impatiently(0, KUBERNETES_OVER_QUOTA);
    assert_string_equal(findings_of(summary), "");
    assert_int_equal(figure(summary, "jobs.blocked"), 2);
    assert_string_equal(json_text(summary, "slowest_stage"), "blocked");
    assert_contains(json_text(first_trouble(summary), "sample"), "exceeded quota: team");

    summary = run_impatiently(0, KUBERNETES_SUSPENDS);
    assert_int_equal(figure(summary, "jobs.blocked"), 2);
    assert_contains(json_text(first_trouble(summary), "cause"), "suspended");
}

TEST(a_test_whose_pods_are_all_refused_fails_and_does_not_blame_the_head)
{
    const char *url = faulty(KUBERNETES_REFUSES_PODS);

    struct said said = shell(1, "headroom stress %s" ON_KUBERNETES "--max-time 2s",
                             steady_load(1, "runtime: 1s"), url);

    assert_contains(said.out, "violates PodSecurity");
    assert_contains(said.out, "The cluster's rules kept the load out");
    assert_int_equal(occurrences(said.out, "from making pods"), 1);
    expect_nothing_left();
}

TEST(a_test_that_is_cut_off_says_why_jobs_still_wait)
{
    const char *url = faulty(KUBERNETES_CANNOT_PULL);

    json_t *summary = stress(0, "%s" ON_KUBERNETES "--max-time 2s", brief_load(10), url);

    assert_string_equal(json_text(first_trouble(summary), "topic"), "waiting");
    assert_int_equal(figure(first_trouble(summary), "count"), 2);
    assert_contains(json_text(first_trouble(summary), "sample"), "pulling image");
}

TEST(the_audit_finds_jobs_that_are_lost_failed_or_stuck)
{
    assert_string_equal(findings_of(run_impatiently(1, KUBERNETES_LOSES)), "lost:2");

    json_t *summary = run_impatiently(1, KUBERNETES_FAILS);
    assert_string_equal(findings_of(summary), "failed:2");
    assert_string_equal(json_text(first_trouble(summary), "cause"), "BackoffLimitExceeded");

    summary = run_impatiently(1, KUBERNETES_CANNOT_PULL);
    assert_string_equal(findings_of(summary), "stuck:2");
    assert_contains(json_text(first_trouble(summary), "cause"), "did not start there");
    assert_contains(json_text(first_trouble(summary), "sample"), "pulling image");
}

TEST(a_cancelled_job_is_deleted_and_not_lost)
{
    const char *load = "head-burst --workload '{load: {jobs: [{runtime: 1m, cancel: 200ms}]}}'";

    json_t *summary = stress(0, "%s" ON_KUBERNETES, load, faulty(KUBERNETES_WELL));

    assert_int_equal(figure(summary, "jobs.cancelled"), 1);
    assert_int_equal(figure(summary, "oddities.stopped_by_others"), 0);
    expect_nothing_left();
}

static const json_t *first_step_of_ramp(struct kubernetes_config config, const char *bound)
{
    json_t *summary =
        stress(1, "%s" ON_KUBERNETES "--ramp rate --from 20 --hold 1s --patience 0 --max-jobs 42",
               steady_load(1, "runtime: 1m"), cluster_with(config));
    expect_nothing_left();

    if (strcmp(json_text(summary, "ramp.bound_by"), "generator") != 0)
        assert_string_equal(json_text(summary, "ramp.bound_by"), bound);
    return json_array_get(json_find(summary, "ramp.steps"), 0);
}

TEST(a_ramp_says_in_which_stage_jobs_pile_up)
{
    const json_t *step =
        first_step_of_ramp((struct kubernetes_config){.creation_gap = SECOND}, "head");
    assert_string_equal(json_text(step, "starts.stage"), "pod_created");

    step = first_step_of_ramp((struct kubernetes_config){.max_pods = 2}, "cluster");
    assert_string_equal(json_text(step, "starts.stage"), "unschedulable");
}

TEST(ramps_reach_their_levels_of_live_and_of_stored_jobs)
{
    static const char *const AXES[] = {"live", "stored"};
    for (size_t index = 0; index < LENGTH(AXES); index++) {
        json_t *summary = stress(0,
                                 "%s" ON_KUBERNETES "--ramp %s --from 16 --to 16 --hold 400ms "
                                 "--goal 'requests.list.latency.p99<20s'",
                                 brief_load(1), faulty(KUBERNETES_WELL), AXES[index]);

        const json_t *step = json_array_get(json_find(summary, "ramp.steps"), 0);
        assert_int_equal(figure(step, "reached"), 16);
        assert_true(figure(step, AXES[index]) >= 16);
        expect_nothing_left();
    }
}

TEST(shards_are_merged_with_their_stages)
{
    const char *url = faulty(KUBERNETES_WELL);
    stress(0, "%s" ON_KUBERNETES "--shard 0/2 --no-report --out a", brief_load(10), url);
    stress(0, "%s" ON_KUBERNETES "--shard 1/2 --no-report --out b", brief_load(10), url);

    shell(0, "headroom merge a b --no-report --out whole; test -f whole/summary.json");

    json_t *summary = parsed(read_file("whole/summary.json"));
    assert_int_equal(figure(summary, "stages.complete.time.count"), 10);
}

TEST(a_shard_from_before_there_were_stages_is_still_merged)
{
    const char *url = fake_start((struct fake_config){0});
    stress(0, "%s --target %s --shard 0/1 --no-report --out a", brief_load(3), url);

    json_t *shard = parsed(read_file("a/shard.json"));
    json_t *tally = json_object_get(shard, "tally");
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (tally, next, name, value)
        if (strstr(name, "stages.") || strstr(name, "throttled") || strstr(name, "watch") ||
            strstr(name, "blocked") || strstr(name, "pods"))
            json_object_del(tally, name);
    assert_int_equal(json_dump_file(shard, "a/shard.json", 0), 0);

    shell(0, "headroom merge a --no-report --out whole; test -f whole/summary.json");

    assert_int_equal(figure(parsed(read_file("whole/summary.json")), "jobs.completed"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(jobs_are_followed_by_three_watches),
        FAKED(a_watch_that_ends_well_goes_on_where_it_stopped),
        FAKED(paged_lists_make_up_for_watches_that_break),
        FAKED(a_list_whose_page_has_expired_is_begun_again),
        FAKED(a_job_runs_when_its_last_pod_does),
        FAKED(a_slow_job_controller_is_named_and_measured),
        FAKED(slow_completions_are_measured_apart_from_starts),
        FAKED(compare_names_the_stage_that_has_become_slower),
        FAKED(a_429_is_throttling_and_no_error),
        FAKED(a_job_that_may_make_no_pods_is_blocked_and_not_stuck),
        FAKED(a_test_whose_pods_are_all_refused_fails_and_does_not_blame_the_head),
        FAKED(a_test_that_is_cut_off_says_why_jobs_still_wait),
        FAKED(the_audit_finds_jobs_that_are_lost_failed_or_stuck),
        FAKED(a_cancelled_job_is_deleted_and_not_lost),
        FAKED(a_ramp_says_in_which_stage_jobs_pile_up),
        FAKED(ramps_reach_their_levels_of_live_and_of_stored_jobs),
        FAKED(shards_are_merged_with_their_stages),
        FAKED(a_shard_from_before_there_were_stages_is_still_merged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
