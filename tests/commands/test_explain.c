// `explain`: why a job waited, which jobs were in its way, what would have helped, and how many
// copies of a request fit.
#include "tests/support/cases.h"
#include "tests/support/sandbox.h"

// Writes s.yaml, with one pool. The jobs are a YAML list, and run for 100 s unless they say
// otherwise.
static void write_scenario(const char *pool, const char *policy, const char *jobs)
{
    write_file("s.yaml", text_of("cluster: {n: {%s}}\n"
                                 "policy: %s\n"
                                 "workload:\n"
                                 "  all:\n"
                                 "    runtime: 100\n"
                                 "    limit: exact\n"
                                 "    jobs: [%s]\n",
                                 pool, policy, jobs));
}

static json_t *explain(const char *options)
{
    return parsed(shell(0, "headroom explain s.yaml --json %s", options).out);
}

static json_t *run(const char *options)
{
    return parsed(shell(0, "headroom run s.yaml --json %s", options).out);
}

// Runs the jobs on two nodes. The one named j must wait 100 s for `cause`, held up by `blocker`.
static void expect_wait(const char *jobs, const char *cause, const char *blocker)
{
    write_scenario("nodes: 2, cpus: 8, memory: 8G, gpus: 4", "fcfs", jobs);

    json_t *summary = explain("--job j");

    assert_near(json_number_at(summary, "wait"), 100, 0);
    assert_near(json_number_at(json_object_get(summary, "causes"), cause), 100, 0);
    const json_t *first_blocker = json_array_get(json_object_get(summary, "blockers"), 0);
    assert_true(json_is_string(first_blocker));
    assert_string_equal(json_string_value(first_blocker), blocker);
}

TEST(a_job_waits_because_every_gpu_is_taken)
{
    expect_wait("{id: a, tasks: 2, gpus: 4}, {id: j, gpus: 1}", "full", "a");
}

TEST(a_job_waits_because_the_free_gpus_are_on_different_nodes)
{
    expect_wait("{id: a, tasks: 2, gpus: 2, nodes: 2}, {id: j, gpus: 4}", "fragmented", "a");
}

TEST(a_job_waits_for_cpus)
{
    expect_wait("{id: a, tasks: 2, cpus: 8}, {id: j, gpus: 1}", "cpu", "a");
}

TEST(a_job_waits_for_memory)
{
    expect_wait("{id: a, tasks: 2, memory: 8G}, {id: j, gpus: 1, memory: 1G}", "memory", "a");
}

TEST(a_job_that_fits_waits_behind_one_that_does_not)
{
    expect_wait("{gpus: 1}, {id: b, tasks: 2, gpus: 4, runtime: 0}, {id: j, gpus: 1}", "queue",
                "b");
}

// The options that make a suggested change to the second job of the scenario.
static const char *options_to_apply(const json_t *change)
{
    const char *options = "";
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(change, "set"), key, value) {
        if (!json_is_number(value))
            continue;
        double number = json_number_value(value);
        options = text_of("%s --set workload.all.jobs.1.%s=%g", options, key, number);
    }
    return options;
}

TEST(advice_holds_when_it_is_followed)
{
    write_scenario("nodes: 2, cpus: 8, gpus: 4", "easy",
                   "{tasks: 2, gpus: 2, nodes: 2}, {id: j, gpus: 4, cpus: 4}");

    json_t *changes = json_object_get(explain("--job j"), "changes");

    assert_contains(json_text(json_array_get(changes, 0), "text"),
                    "as 2 tasks of 2 GPUs it would have started at once");
    size_t index;
    json_t *change;
    json_array_foreach (changes, index, change) {
        json_t *changed_run = run(options_to_apply(change));
        assert_near(json_number_at(changed_run, "wait.max"), json_number_at(change, "wait"), 0);
    }
}

TEST(idle_hours_take_the_cause_of_the_job_that_could_use_them)
{
    write_scenario("nodes: 2, cpus: 8, gpus: 4", "fcfs",
                   "{tasks: 2, gpus: 2, nodes: 2}, {gpus: 4}");

    json_t *summary = explain("");

    // Four GPUs are idle for the 100 s that the second job waits, and four for the 100 s it runs.
    assert_near(json_number_at(summary, "gpu_hours.idle.fragmented") * 3600, 400, 1e-6);
    assert_near(json_number_at(summary, "gpu_hours.idle.no_demand") * 3600, 400, 1e-6);
}

enum { RANDOM_SCENARIOS = 40 };

// In every other scenario, jobs share GPUs and slow each other.
static void write_random_scenario(uint64_t number)
{
    unsigned flavours = 0;
    if (number % 2 == 1)
        flavours = CASE_DEVICES | CASE_SLOWING;

    char *yaml = random_case(number, flavours);
    write_file("s.yaml", yaml);
    free(yaml);
}

TEST(allocated_and_idle_hours_add_up_to_the_capacity)
{
    for (uint64_t number = 0; number < RANDOM_SCENARIOS; number++) {
        write_random_scenario(number);

        json_t *summary = explain("");

        double hours = json_number_at(summary, "gpu_hours.allocated");
        const char *cause;
        json_t *idle_hours;
        json_object_foreach (json_find(summary, "gpu_hours.idle"), cause, idle_hours)
            hours += json_number_value(idle_hours);
        assert_near(hours, json_number_at(summary, "gpu_hours.capacity"), 1e-9);
    }
}

TEST(explaining_does_not_change_the_waits)
{
    for (uint64_t number = 0; number < RANDOM_SCENARIOS; number++) {
        write_random_scenario(number);

        json_t *explained_waits = json_object_get(explain(""), "wait");
        json_t *plain_waits = json_object_get(run(""), "wait");

        require(json_equal(explained_waits, plain_waits), "the waits differ in: %s",
                read_file("s.yaml"));
    }
}

// The node is empty unless the options stop the clock while its one job runs.
static void expect_copies(const char *options, double copies, const char *limited_by)
{
    write_scenario("cpus: 16, memory: 8G, gpus: 2", "easy", "{gpus: 0.5}");

    json_t *summary = explain(options);

    assert_near(json_number_at(summary, "copies"), copies, 0);
    assert_string_equal(json_text(summary, "limited_by"), limited_by);
}

TEST(copies_are_limited_by_the_resource_that_runs_out_first)
{
    expect_copies("--request '{gpus: 0.3}'", 6, "gpu");
    expect_copies("--request '{gpus: 0.1, cpus: 3}'", 5, "cpu");
    expect_copies("--request '{memory: 3G}'", 2, "memory");
}

TEST(copies_fit_beside_the_jobs_that_run_when_the_clock_stops)
{
    expect_copies("--request '{gpus: 1}' --until 50", 1, "gpu");
}

TEST(a_request_that_is_too_large_has_no_copies)
{
    expect_copies("--request '{gpus: 3}'", 0, "gpu");
}

TEST(an_unknown_job_is_an_error)
{
    write_scenario("cpus: 16, memory: 8G, gpus: 2", "easy", "{gpus: 0.5}");

    struct said said = shell(2, "headroom explain s.yaml --job nobody");

    assert_contains(said.err, "there is no job 'nobody'");
}

// Explains the job j, on one node with four GPUs and with these further keys of the scenario.
static json_t *explain_held_job(const char *keys, const char *jobs)
{
    write_file("s.yaml",
               text_of("cluster: {n: {cpus: 8, gpus: 4}}\n%s\n"
                       "workload: {all: {runtime: 100, limit: 200, gpus: 1, jobs: [%s]}}\n",
                       keys, jobs));
    return explain("--job j");
}

static const char *first_text_in(const json_t *summary, const char *list)
{
    return json_string_value(json_array_get(json_object_get(summary, list), 0));
}

TEST(the_limit_that_held_a_job_is_named_with_the_jobs_that_filled_it)
{
    json_t *summary = explain_held_job(
        "policy: {qos: {normal: {max_per_user: {gpus: 2}}}}",
        "{id: other, user: bob}, {id: own, user: ann, gpus: 2}, {id: j, user: ann}");

    assert_near(json_number_at(summary, "causes.limit"), 100, 0);
    assert_string_equal(json_text(summary, "examples.limit.obstacle"),
                        "the limit of 2 GPUs for each user in the QOS normal (ann has 2 GPUs)");
    assert_int_equal(json_array_size(json_object_get(summary, "blockers")), 1);
    assert_string_equal(first_text_in(summary, "blockers"), "own");
}

TEST(a_job_kept_out_by_maintenance_is_advised_a_shorter_limit)
{
    json_t *summary = explain_held_job(
        "policy: fcfs\nreservations: {work: {nodes: all, at: 150, for: 50}}", "{id: j}");

    assert_near(json_number_at(summary, "causes.reservation"), 200, 0);
    assert_string_equal(json_text(summary, "examples.reservation.obstacle"),
                        "the reservation 'work'");
    assert_string_equal(first_text_in(summary, "advice"),
                        "with a limit of 2m30s it would have started at once");
}

TEST(a_licence_and_a_dependency_are_named)
{
    json_t *summary = explain_held_job(
        "licences: {x: 1}", "{id: a, licences: {x: 1}, runtime: 150}, {id: b, fails: true}, "
                            "{id: j, licences: {x: 1}, after: \"afterany:b\"}");

    assert_near(json_number_at(summary, "causes.dependency"), 100, 0);
    assert_near(json_number_at(summary, "causes.licence"), 50, 0);
    assert_string_equal(json_text(summary, "examples.dependency.obstacle"),
                        "the dependency afterany:b");
    assert_non_null(strstr(json_text(summary, "examples.licence.obstacle"), "1 x licence"));
}

TEST(a_preemptor_is_explained_through_its_victims_grace_time)
{
    json_t *summary = explain_held_job("policy: {order: priority, preempt: {grace: 30}}",
                                       "{id: low, gpus: 4}, {id: j, priority: 1, submit: 10}");

    assert_near(json_number_at(summary, "causes.full"), 30, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_job_waits_because_every_gpu_is_taken),
        SANDBOXED(a_job_waits_because_the_free_gpus_are_on_different_nodes),
        SANDBOXED(a_job_waits_for_cpus),
        SANDBOXED(a_job_waits_for_memory),
        SANDBOXED(a_job_that_fits_waits_behind_one_that_does_not),
        SANDBOXED(advice_holds_when_it_is_followed),
        SANDBOXED(idle_hours_take_the_cause_of_the_job_that_could_use_them),
        SANDBOXED(allocated_and_idle_hours_add_up_to_the_capacity),
        SANDBOXED(explaining_does_not_change_the_waits),
        SANDBOXED(copies_are_limited_by_the_resource_that_runs_out_first),
        SANDBOXED(copies_fit_beside_the_jobs_that_run_when_the_clock_stops),
        SANDBOXED(a_request_that_is_too_large_has_no_copies),
        SANDBOXED(an_unknown_job_is_an_error),
        SANDBOXED(the_limit_that_held_a_job_is_named_with_the_jobs_that_filled_it),
        SANDBOXED(a_job_kept_out_by_maintenance_is_advised_a_shorter_limit),
        SANDBOXED(a_licence_and_a_dependency_are_named),
        SANDBOXED(a_preemptor_is_explained_through_its_victims_grace_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
