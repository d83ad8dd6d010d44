// What `stress` sends to each kind of head, and its shards.
#include <time.h>

#include "tests/support/fake_head.h"
#include "tests/support/live.h"
#include "tests/support/stress.h"

// The arguments for one job with these fields, which the shell reads between double quotes.
static const char *one_job(const char *fields)
{
    return text_of("head-burst --poll 50ms --workload \"{it: {jobs: [{%s}]}}\"", fields);
}

// The body of that job's submit.
static json_t *sent_to_ray(const char *fields, const char *options)
{
    const char *url = fake_start((struct fake_config){0});
    stress(0, "%s --target %s %s", one_job(fields), url, options);
    return parsed(fake_facts().last_submit);
}

TEST(a_task_is_a_sleep_with_its_resources)
{
    json_t *body = sent_to_ray("runtime: 6, limit: 1m, gpus: 0.5, memory: 1G, resources: {key: 2}, "
                               "labels: {zone: 'a\\\"b'}",
                               "--speed 60 --field 'runtime_env={\"env_vars\": {\"A\": \"b\"}}'");

    assert_string_equal(json_text(body, "entrypoint"), "sleep 0.1");
    assert_near(json_number_at(body, "entrypoint_num_gpus"), 0.5, 0);
    assert_near(json_number_at(body, "entrypoint_memory"), 1 << 30, 0);
    assert_near(json_number_at(body, "entrypoint_resources.key"), 2, 0);
    assert_string_equal(json_text(body, "entrypoint_label_selector.zone"), "a\"b");
    assert_string_equal(json_text(body, "runtime_env.env_vars.A"), "b");

    json_t *fields = parsed(json_text(body, "metadata.headroom.job"));
    assert_near(json_number_at(fields, "limit"), 1, 0);
    assert_string_equal(json_text(fields, "labels.zone"), "a\"b");
}

// Runs a gang's entrypoint with a python3 that only prints its argument: the placement group.
static json_t *placement_group_of(const json_t *body)
{
    write_file("command", json_text(body, "entrypoint"));
    write_file("python3", "#!/bin/sh\n"
                          "printf %s \"$3\"\n");
    write_file("ray", "");
    shell(0, "chmod +x ray python3");
    return parsed(shell(0, "PATH=$PWD:$PATH sh command").out);
}

TEST(a_gang_on_ray_is_a_placement_group)
{
    // The resource's name would be run as a command if the entrypoint did not quote it.
    json_t *body = sent_to_ray(
        "runtime: 0, tasks: 4, gpus: 2, max_per_node: 1, resources: {'a''; touch owned; ''': 1}",
        "");

    assert_null(json_object_get(body, "entrypoint_num_gpus"));
    json_t *group = placement_group_of(body);
    assert_string_equal(json_text(group, "strategy"), "STRICT_SPREAD");
    assert_near(json_number_at(group, "tasks") * json_number_at(group, "bundles.GPU"), 8, 0);
    assert_near(json_number_at(group, "bundles.a'; touch owned; '"), 1, 0);
    assert_false(file_exists("owned"));
}

TEST(a_gang_that_no_placement_group_can_express_is_refused)
{
    const char *url = fake_start((struct fake_config){0});
    const char *job = one_job("runtime: 0, tasks: 4, nodes: 2");

    struct said said = shell(2, "headroom stress %s --target %s", job, url);

    assert_contains(said.err, "no placement group");
    assert_int_equal(fake_facts().submits, 0);
}

// The body of the submit of a gang, to a head that offers only this version of the API. Slurm has
// whole GPUs and whole minutes, so its half a GPU becomes one, and its 61 s become two minutes.
static json_t *sent_to_slurm(int version)
{
    const char *url = fake_start((struct fake_config){
        .slurm_version = version, .header = "X-SLURM-USER-TOKEN", .value = "abc.def"});
    write_file("token", "SLURM_JWT=abc.def\n");
    const char *job = one_job("runtime: 0.1, limit: 61, tasks: 4, nodes: 2, "
                              "cpus: 2, memory: 1G, gpus: 0.5, gpu_model: a100");
    const char *options = "--api slurm --token-file token --field partition=debug";

    json_t *summary = stress(0, "%s --target %s %s --out out --no-report", job, url, options);

    assert_contains(json_text(summary, "target.name"), text_of("v0.0.%d", version));
    assert_near(json_number_at(summary, "jobs.completed"), 1, 0);
    assert_contains(read_file("out/warnings.txt"), "rounded up");
    return parsed(fake_facts().last_submit);
}

TEST(an_old_slurm_is_spoken_in_its_own_version)
{
    json_t *body = sent_to_slurm(38);

    assert_string_equal(json_text(body, "script"), "#!/bin/sh\nsleep 0.1\n");
    assert_string_equal(json_text(body, "job.gpus_per_task"), "a100:1");
    assert_string_equal(json_text(body, "job.nodes"), "2");
    assert_string_equal(json_text(body, "job.partition"), "debug");
    assert_near(json_number_at(body, "job.time_limit"), 2, 0);
    assert_near(json_number_at(body, "job.memory_per_cpu"), 512, 0);
}

TEST(a_recent_slurm_is_spoken_in_its_own_version)
{
    json_t *body = sent_to_slurm(42);

    assert_string_equal(json_text(body, "job.script"), "#!/bin/sh\nsleep 0.1\n");
    assert_string_equal(json_text(body, "job.tres_per_task"), "gres/gpu:a100:1");
    assert_near(json_number_at(body, "job.time_limit.number"), 2, 0);
    assert_int_equal(occurrences(read_file("out/warnings.txt"), "\n"), 1);
}

#define SITE_FIELDS                                                                                \
    "runtime: 6, account: vision, qos: high, licences: {matlab: 2, ansys: 1}, begin_after: 6, "    \
    "after: [other], fails: true"
#define WITH_LICENCES "--speed 60 --set 'licences={matlab: 4, ansys: 1}' --out out"

TEST(slurm_is_told_a_jobs_account_qos_and_licences)
{
    const char *url = fake_start((struct fake_config){.slurm_version = 42});
    stress(0, "%s --api slurm --target %s " WITH_LICENCES, one_job(SITE_FIELDS), url);

    json_t *body = parsed(fake_facts().last_submit);
    assert_string_equal(json_text(body, "job.account"), "vision");
    assert_string_equal(json_text(body, "job.qos"), "high");
    assert_string_equal(json_text(body, "job.licenses"), "matlab:2,ansys:1");
    assert_contains(read_file("out/warnings.txt"), "Slurm is not told a job's `begin_after`");
    assert_contains(read_file("out/warnings.txt"), "sends no dependencies");
}

TEST(our_own_head_is_told_all_but_dependencies_and_failures)
{
    json_t *body = sent_to_ray(SITE_FIELDS, WITH_LICENCES);

    json_t *fields = parsed(json_text(body, "metadata.headroom.job"));
    assert_string_equal(json_text(fields, "account"), "vision");
    assert_near(json_number_at(fields, "licences.matlab"), 2, 0);
    assert_near(json_number_at(fields, "begin_after"), 0.1, 1e-9);
    assert_null(json_object_get(fields, "after"));
    assert_null(json_object_get(fields, "fails"));
    assert_contains(read_file("out/warnings.txt"), "Ray is not told a job's `qos`");
}

TEST(an_unknown_version_is_spoken_as_the_newest_known_one)
{
    sent_to_slurm(46);
    assert_contains(read_file("out/warnings.txt"), "is spoken as v0.0.44 is");
}

TEST(slurms_500_for_a_refused_job_points_to_the_request)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_REFUSES, .slurm_version = 38});

    json_t *summary = stress(1, "%s --api slurm --target %s", brief_load(10), url);

    assert_string_equal(json_text(first_trouble(summary), "points_to"), "request");
}

TEST(slurms_500_for_an_unknown_job_is_a_loss_and_no_error)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_LOSES, .slurm_version = 38});

    json_t *summary = stress(1, "%s --api slurm --target %s", brief_load(10), url);

    assert_string_equal(findings_of(summary), "lost:2");
    assert_near(json_number_at(summary, "requests.status.errors"), 0, 0);
}

TEST(our_own_head_agrees_with_the_simulation)
{
    live_start(TWO_NODES);
    const char *workload = "{all: {gpus: 2, limit: 10m, jobs: ["
                           "{tasks: 2, runtime: 100}, "             // fills the cluster
                           "{submit: 30, runtime: 50, limit: 10}, " // waits 70 s, and times out
                           "{submit: 40, runtime: 1, gpus: 3}]}}";  // fits no node

    json_t *summary =
        stress(0, TWO_NODES "--target %s --poll 100ms --speed 100 --out out --workload '%s'",
               live_url(), workload);

    assert_near(json_number_at(summary, "jobs.timeout") + json_number_at(summary, "jobs.rejected"),
                2, 0);
    assert_near(json_number_at(summary, "simulated.wait.max"), 0.7, 1e-6);

    // The measured wait may differ by what a submit and a poll took.
    double slack = json_number_at(summary, "requests.submit.latency.max") +
                   json_number_at(summary, "polling.error.max");
    assert_near(json_number_at(summary, "time_to_running.max"), 0.7, slack + 0.01);

    assert_string_equal(live_statuses(""), "");
    assert_contains(read_file("out/plots/starts.svg"), "Simulated");
    assert_false(file_exists("out/warnings.txt"));
}

// JSON has such a small number with an exponent.
TEST(our_own_head_takes_a_run_time_of_microseconds)
{
    live_start(TWO_NODES);
    json_t *summary = stress(0, "%s --target %s", one_job("runtime: 0.00005"), live_url());

    assert_near(json_number_at(summary, "jobs.completed"), 1, 0);
}

// Runs twenty jobs as three shards at once, into the folders part0, part1 and part2. A shard's exit
// status depends on which jobs the head loses, so it is not checked.
static void run_three_shards(const char *url)
{
    const char *shard = text_of("headroom stress %s --target %s --start-at %ld --no-report",
                                brief_load(20), url, time(NULL) + 3);
    shell(0, "for i in 0 1 2; do %s --shard $i/3 --out part$i & done; wait", shard);
}

TEST(shards_start_together_and_merge)
{
    run_three_shards(fake_start((struct fake_config){.fault = FAULT_LOSES}));

    // It exits 1 for the lost jobs, or 3 if a shard was void.
    struct said merged =
        shell(0, "headroom merge part2 part0 part1 --out whole --json; [ $? = 1 -o $? = 3 ]");

    json_t *whole = parsed(merged.out);
    assert_string_equal(findings_of(whole), "lost:4");
    assert_near(json_number_at(whole, "requests.submit.latency.count"), 20, 0);
    assert_contains(read_file("whole/report.html"), "from 3 shards");

    // There are twenty different ids, and the header.
    assert_string_equal(shell(0, "cut -d, -f1 whole/jobs.csv | sort -u | wc -l").out, "21\n");

    const char *slowest =
        shell(0, "grep ,submit, whole/requests.csv | cut -d, -f3 | sort -g | tail -1").out;
    assert_near(json_number_at(whole, "requests.submit.latency.max"), strtod(slowest, NULL), 1e-9);
}

static const char *merge_refusal(const char *folders)
{
    return shell(2, "headroom merge %s --out x", folders).err;
}

TEST(only_all_the_shards_of_one_test_are_merged)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_LOSES});
    run_three_shards(url);

    assert_contains(merge_refusal("part0 part1"), "shard 2/3 is missing");
    assert_contains(merge_refusal("part0 part1 part1"), "both hold");

    shell(0, "headroom stress %s --target %s --shard 2/3 --seed 2 --no-report --out other; true",
          brief_load(20), url);
    assert_contains(merge_refusal("part0 part1 other"), "not of one test");

    write_file("part1/shard.json", "{}\n");
    assert_contains(merge_refusal("part0 part1 part2"), "damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(a_task_is_a_sleep_with_its_resources),
        FAKED(a_gang_on_ray_is_a_placement_group),
        FAKED(a_gang_that_no_placement_group_can_express_is_refused),
        FAKED(an_old_slurm_is_spoken_in_its_own_version),
        FAKED(a_recent_slurm_is_spoken_in_its_own_version),
        FAKED(slurm_is_told_a_jobs_account_qos_and_licences),
        FAKED(our_own_head_is_told_all_but_dependencies_and_failures),
        FAKED(an_unknown_version_is_spoken_as_the_newest_known_one),
        FAKED(slurms_500_for_a_refused_job_points_to_the_request),
        FAKED(slurms_500_for_an_unknown_job_is_a_loss_and_no_error),
        LIVE(our_own_head_agrees_with_the_simulation),
        LIVE(our_own_head_takes_a_run_time_of_microseconds),
        FAKED(shards_start_together_and_merge),
        FAKED(only_all_the_shards_of_one_test_are_merged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
