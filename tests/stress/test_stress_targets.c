// What `stress` sends to each kind of head, and its shards.
#include "tests/support/fake_head.h"
#include "tests/support/live.h"
#include "tests/support/stress.h"

#define ONE_JOB "head-burst --poll 50ms --workload \"{it: {jobs: [{"

static json_t *sent_to_ray(const char *fields, const char *options)
{
    stress(0, ONE_JOB "%s}]}}\" --target %s %s", fields, fake_start((struct fake_setup){0}),
           options);
    return parsed(fake_facts().last_submit);
}

TEST(a_task_is_a_sleep_with_its_resources)
{
    json_t *body = sent_to_ray("runtime: 6, limit: 1m, gpus: 0.5, memory: 1G, resources: {key: 2}, "
                               "labels: {zone: 'a\\\"b'}",
                               "--speed 60 --field 'runtime_env={\"env_vars\": {\"A\": \"b\"}}'");
    assert_string_equal(json_text(body, "entrypoint"), "sleep 0.1");
    assert_near(json_figure(body, "entrypoint_num_gpus"), 0.5, 0);
    assert_near(json_figure(body, "entrypoint_memory"), 1 << 30, 0);
    assert_near(json_figure(body, "entrypoint_resources.key"), 2, 0);
    assert_string_equal(json_text(body, "entrypoint_label_selector.zone"), "a\"b");
    assert_string_equal(json_text(body, "runtime_env.env_vars.A"), "b");
    json_t *fields = parsed(json_text(body, "metadata.headroom.job"));
    assert_near(json_figure(fields, "limit"), 1, 0);
    assert_string_equal(json_text(fields, "labels.zone"), "a\"b");
}

TEST(a_gang_on_ray_is_a_placement_group_or_is_refused)
{
    json_t *body = sent_to_ray(
        "runtime: 0, tasks: 4, gpus: 2, max_per_node: 1, resources: {'a''; touch owned; ''': 1}",
        "");
    assert_null(json_object_get(body, "entrypoint_num_gpus"));
    write_file("command", json_text(body, "entrypoint"));
    write_file("python3", "#!/bin/sh\nprintf %s \"$3\"\n");
    json_t *group =
        parsed(shell(0, "touch ray; chmod +x ray python3; PATH=$PWD:$PATH sh command").out);
    assert_string_equal(json_text(group, "strategy"), "STRICT_SPREAD");
    assert_near(json_figure(group, "tasks") * json_figure(group, "bundles.GPU"), 8, 0);
    assert_near(json_figure(group, "bundles.a'; touch owned; '"), 1, 0);
    const char *url = fake_start((struct fake_setup){0});
    assert_contains(
        shell(2, "headroom stress " ONE_JOB "runtime: 0, tasks: 4, nodes: 2}]}}\" --target %s", url)
            .err,
        "no placement group");
    assert_int_equal(fake_facts().submits, 0);
}

static json_t *sent_to_slurm(int version)
{
    const char *url = fake_start((struct fake_setup){
        .slurm_version = version, .header = "X-SLURM-USER-TOKEN", .value = "abc.def"});
    write_file("token", "SLURM_JWT=abc.def\n");
    json_t *summary = stress(
        0,
        ONE_JOB
        "runtime: 0.1, limit: 61, tasks: 4, nodes: 2, cpus: 2, memory: 1G, gpus: 0.5, gpu_model: "
        "a100}]}}\" "
        "--target %s --api slurm --token-file token --field partition=debug --out out --no-report",
        url);
    assert_contains(json_text(summary, "target.name"), text_of("v0.0.%d", version));
    assert_near(json_figure(summary, "jobs.completed"), 1, 0);
    assert_contains(read_file("out/warnings.txt"), "rounded up");
    return parsed(fake_facts().last_submit);
}

TEST(slurm_is_spoken_in_the_version_that_it_offers)
{
    json_t *old = sent_to_slurm(38);
    assert_string_equal(json_text(old, "script"), "#!/bin/sh\nsleep 0.1\n");
    assert_string_equal(json_text(old, "job.gpus_per_task"), "a100:1");
    assert_string_equal(json_text(old, "job.nodes"), "2");
    assert_string_equal(json_text(old, "job.partition"), "debug");
    assert_near(json_figure(old, "job.time_limit"), 2, 0);
    assert_near(json_figure(old, "job.memory_per_cpu"), 512, 0);
    json_t *new = sent_to_slurm(42);
    assert_string_equal(json_text(new, "job.script"), "#!/bin/sh\nsleep 0.1\n");
    assert_string_equal(json_text(new, "job.tres_per_task"), "gres/gpu:a100:1");
    assert_near(json_figure(new, "job.time_limit.number"), 2, 0);
    assert_int_equal(occurrences(read_file("out/warnings.txt"), "\n"), 1);
    sent_to_slurm(46);
    assert_contains(read_file("out/warnings.txt"), "is spoken as v0.0.44 is");
}

TEST(slurms_500s_are_told_apart)
{
    const char *options = BRIEF(10) "--api slurm --target";
    json_t *summary = stress(1, "%s %s", options,
                             fake_start((struct fake_setup){FAULT_REFUSES, .slurm_version = 38}));
    assert_string_equal(
        json_text(json_array_get(json_object_get(summary, "troubles"), 0), "points_to"), "request");
    summary = stress(1, "%s %s", options,
                     fake_start((struct fake_setup){FAULT_LOSES, .slurm_version = 38}));
    assert_string_equal(findings_of(summary), "lost:2");
    assert_near(json_figure(summary, "requests.status.errors"), 0, 0);
}

TEST(our_own_head_agrees_with_the_simulation)
{
    live_start(TWO_NODES);
    json_t *summary = stress(0,
                             TWO_NODES "--target %s --poll 100ms --speed 100 --out out --workload "
                                       "'{all: {gpus: 2, limit: 10m, jobs: ["
                                       "{tasks: 2, runtime: 100}, {submit: 30, runtime: 50, limit: "
                                       "10}, {submit: 40, runtime: 1, gpus: 3}]}}'",
                             live_url());
    assert_near(json_figure(summary, "jobs.timeout") + json_figure(summary, "jobs.rejected"), 2, 0);
    assert_near(json_figure(summary, "simulated.wait.max"), 0.7, 1e-6);
    double slack = json_figure(summary, "requests.submit.latency.max") +
                   json_figure(summary, "polling.error.max");
    assert_near(json_figure(summary, "time_to_running.max"), 0.7, slack + 0.01);
    assert_string_equal(live_statuses(""), "");
    assert_contains(read_file("out/plots/starts.svg"), "Simulated");
    assert_false(file_exists("out/warnings.txt"));
}

// JSON has such a small number with an exponent.
TEST(our_own_head_takes_a_run_time_of_microseconds)
{
    live_start(TWO_NODES);
    json_t *summary = stress(0, ONE_JOB "runtime: 0.00005}]}}\" --target %s", live_url());
    assert_near(json_figure(summary, "jobs.completed"), 1, 0);
}

TEST(shards_start_together_and_merge)
{
    const char *url = fake_start((struct fake_setup){.fault = FAULT_LOSES});
    shell(0,
          "start=$(($(date +%%s) + 3)); for i in 0 1 2; do headroom stress " BRIEF(
              20) "--target %s --shard $i/3 --start-at $start "
                  "--no-report --out part$i & done; wait",
          url);
    json_t *whole = parsed(
        shell(0, "headroom merge part2 part0 part1 --out whole --json; [ $(($? | 2)) = 3 ]").out);
    assert_string_equal(findings_of(whole), "lost:4");
    assert_near(json_figure(whole, "requests.submit.latency.count"), 20, 0);
    assert_string_equal(shell(0, "cut -d, -f1 whole/jobs.csv | sort -u | wc -l").out, "21\n");
    assert_near(
        json_figure(whole, "requests.submit.latency.max"),
        strtod(shell(0, "grep ,submit, whole/requests.csv | cut -d, -f3 | sort -g | tail -1").out,
               NULL),
        1e-9);
    assert_contains(read_file("whole/report.html"), "from 3 shards");
    assert_contains(shell(2, "headroom merge part0 part1 --out x").err, "shard 2/3 is missing");
    assert_contains(shell(2, "headroom merge part0 part1 part1 --out x").err, "both hold");
    shell(0,
          "headroom stress " BRIEF(
              20) "--target %s --shard 2/3 --seed 2 --no-report --out other; true",
          url);
    assert_contains(shell(2, "headroom merge part0 part1 other --out x").err, "not of one test");
    assert_contains(
        shell(2, "echo '{}' >part1/shard.json; headroom merge part0 part1 part2 --out x").err,
        "damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(a_task_is_a_sleep_with_its_resources),
        FAKED(a_gang_on_ray_is_a_placement_group_or_is_refused),
        FAKED(slurm_is_spoken_in_the_version_that_it_offers),
        FAKED(slurms_500s_are_told_apart),
        LIVE(our_own_head_agrees_with_the_simulation),
        LIVE(our_own_head_takes_a_run_time_of_microseconds),
        FAKED(shards_start_together_and_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
