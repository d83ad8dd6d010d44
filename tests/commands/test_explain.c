// `explain`: causes, the jobs in the way, advice, and copies.
#include "tests/support/cases.h"
#include "tests/support/sandbox.h"

#include "base/io/json.h"

static json_t *explained(const char *pool, const char *policy, const char *jobs,
                         const char *options)
{
    write_file("s.yaml", text_of("{cluster: {n: {%s}}, policy: %s, workload: {all: {runtime: 100, "
                                 "limit: exact, jobs: [%s]}}}",
                                 pool, policy, jobs));
    return parsed(shell(0, "headroom explain s.yaml --json %s", options).out);
}

TEST(each_cause_of_a_wait)
{
    const char *const CASES[][3] = {
        {"full", "{id: a, tasks: 2, gpus: 4}, {id: j, gpus: 1}", "a"},
        {"fragmented", "{id: a, tasks: 2, gpus: 2, nodes: 2}, {id: j, gpus: 4}", "a"},
        {"cpu", "{id: a, tasks: 2, cpus: 8}, {id: j, gpus: 1}", "a"},
        {"memory", "{id: a, tasks: 2, memory: 8G}, {id: j, gpus: 1, memory: 1G}", "a"},
        {"queue", "{gpus: 1}, {id: b, tasks: 2, gpus: 4, runtime: 0}, {id: j, gpus: 1}", "b"}};
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        json_t *summary =
            explained("nodes: 2, cpus: 8, memory: 8G, gpus: 4", "fcfs", CASES[index][1], "--job j");
        assert_near(json_number_at(summary, "wait"), 100, 0);
        assert_near(json_number_at(json_object_get(summary, "causes"), CASES[index][0]), 100, 0);
        assert_string_equal(
            json_string_value(json_array_get(json_object_get(summary, "blockers"), 0)),
            CASES[index][2]);
    }
}

TEST(advice_holds_when_it_is_followed)
{
    json_t *summary =
        explained("nodes: 2, cpus: 8, gpus: 4", "easy",
                  "{tasks: 2, gpus: 2, nodes: 2}, {id: j, gpus: 4, cpus: 4}", "--job j");
    json_t *changes = json_object_get(summary, "changes");
    assert_contains(json_text(json_array_get(changes, 0), "text"),
                    "as 2 tasks of 2 GPUs it would have started at once");
    size_t index;
    json_t *change;
    json_array_foreach (changes, index, change) {
        const char *options = "";
        const char *key;
        json_t *value;
        json_object_foreach (json_object_get(change, "set"), key, value)
            if (json_is_number(value))
                options = text_of("%s --set workload.all.jobs.1.%s=%g", options, key,
                                  json_number_value(value));
        assert_near(json_number_at(parsed(shell(0, "headroom run s.yaml --json %s", options).out),
                                   "wait.max"),
                    json_number_at(change, "wait"), 0);
    }
}

TEST(idle_hours_take_the_cause_of_the_job_that_could_use_them)
{
    json_t *summary = explained("nodes: 2, cpus: 8, gpus: 4", "fcfs",
                                "{tasks: 2, gpus: 2, nodes: 2}, {gpus: 4}", "");
    assert_near(json_number_at(summary, "gpu_hours.idle.fragmented") * 3600, 400, 1e-6);
    assert_near(json_number_at(summary, "gpu_hours.idle.no_demand") * 3600, 400, 1e-6);
}

TEST(causes_add_up_and_explaining_changes_nothing)
{
    for (uint64_t number = 0; number < 40; number++) {
        char *yaml = random_case(number, number % 2 ? CASE_DEVICES | CASE_SLOWING : 0);
        write_file("s.yaml", yaml);
        free(yaml);
        json_t *summary = parsed(shell(0, "headroom explain s.yaml --json").out);
        double hours = json_number_at(summary, "gpu_hours.allocated");
        const char *key;
        json_t *value;
        json_object_foreach (json_find(summary, "gpu_hours.idle"), key, value)
            hours += json_number_value(value);
        assert_near(hours, json_number_at(summary, "gpu_hours.capacity"), 1e-9);
        assert_true(json_equal(
            json_object_get(summary, "wait"),
            json_object_get(parsed(shell(0, "headroom run s.yaml --json").out), "wait")));
    }
}

TEST(copies_and_their_limit)
{
    const struct {
        const char *options, *limit;
        double copies;
    } CASES[] = {{"--request '{gpus: 0.3}'", "gpu", 6},
                 {"--request '{gpus: 0.1, cpus: 3}'", "cpu", 5},
                 {"--request '{memory: 3G}'", "memory", 2},
                 {"--request '{gpus: 1}' --until 50", "gpu", 1},
                 {"--request '{gpus: 3}'", "gpu", 0}};
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        json_t *summary =
            explained("cpus: 16, memory: 8G, gpus: 2", "easy", "{gpus: 0.5}", CASES[index].options);
        assert_near(json_number_at(summary, "copies"), CASES[index].copies, 0);
        assert_string_equal(json_text(summary, "limited_by"), CASES[index].limit);
    }
    assert_contains(shell(2, "headroom explain s.yaml --job nobody").err,
                    "there is no job 'nobody'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(each_cause_of_a_wait),
        SANDBOXED(advice_holds_when_it_is_followed),
        SANDBOXED(idle_hours_take_the_cause_of_the_job_that_could_use_them),
        SANDBOXED(causes_add_up_and_explaining_changes_nothing),
        SANDBOXED(copies_and_their_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
