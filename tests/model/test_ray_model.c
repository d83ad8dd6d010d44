// Placement groups, the preset `ray`, and Ray's files as clusters.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

// Unless it says otherwise, a job takes one CPU for 9 s.
static void expect(const char *pools, const char *jobs, const char *wanted)
{
    struct play *play = play_run("cluster: {%s}\n"
                                 "policy: ray\n"
                                 "workload: {w: {runtime: 9, jobs: [%s]}}\n",
                                 pools, jobs);
    expect_transcript(play, wanted);
}

TEST(tasks_fill_a_node_to_half_before_they_take_the_next)
{
    expect("n: {nodes: 2, cpus: 4}", "{}, {}, {}, {}, {}",
           "0-9 n0, 0-9 n0, 0-9 n1, 0-9 n1, 0-9 n0");
}

TEST(cpu_tasks_keep_off_gpu_nodes_while_they_can)
{
    expect("g: {cpus: 4, gpus: 1}, c: {cpus: 1}", "{}, {}", "0-9 n1, 0-9 n0");
}

TEST(a_small_task_may_pass_a_large_one_and_delay_it)
{
    expect("n: {cpus: 4}", "{cpus: 3}, {cpus: 4}, {runtime: 99}", "0-9 n0, 99-108 n0, 0-99 n0");
}

static void expect_unequal_bundles(const char *strategy, const char *wanted)
{
    const char *job = text_of("{bundles: [{CPU: 1}, {CPU: 3}, {CPU: 1}], strategy: %s}", strategy);
    expect("a: {cpus: 2}, b: {cpus: 8}", job, wanted);
}

TEST(the_four_strategies_with_unequal_bundles)
{
    expect_unequal_bundles("PACK", "0-9 n1 n1");
    expect_unequal_bundles("STRICT_PACK", "0-9 n1 n1");
    expect_unequal_bundles("SPREAD", "0-9 n1 n0 n1");
    expect_unequal_bundles("STRICT_SPREAD", "(rejected)");
}

TEST(packing_spills_to_a_second_node_unless_it_is_strict)
{
    const char *pool = "n: {nodes: 2, cpus: 4}";
    expect(pool, "{bundles: [{CPU: 3}, {CPU: 2}]}", "0-9 n0 n1");
    expect(pool, "{bundles: [{CPU: 3}, {CPU: 2}], strategy: STRICT_PACK}", "(rejected)");
}

TEST(what_is_reserved_is_not_offered)
{
    expect("n: {cpus: 4, memory: 8G, reserved: {cpus: 1, memory: 2G}}",
           "{cpus: 4}, {memory: 7G}, {cpus: 3, memory: 6G}", "(rejected), (rejected), 0-9 n0");
}

static double shown(const char *arguments, const char *figure)
{
    json_t *summary = parsed(shell(0, "headroom show --json %s", arguments).out);
    return json_number_at(summary, figure);
}

static const char KUBERAY[] =
    "kind: ConfigMap\n"
    "---\n"
    "kind: RayCluster\n"
    "spec:\n"
    "  headGroupSpec:\n"
    "    rayStartParams: {num-cpus: '0'}\n"
    "    template: {spec: {containers: [{resources: {limits: {cpu: 2, memory: 1Gi}}}]}}\n"
    "  workerGroupSpecs:\n"
    "  - groupName: gpu\n"
    "    replicas: 3\n"
    "    maxReplicas: 9\n"
    "    template:\n"
    "      spec:\n"
    "        containers:\n"
    "        - resources:\n"
    "            limits: {cpu: 3500m, memory: 2Gi, nvidia.com/gpu: 2, nvidia.com/gpumem: 3000}\n";

TEST(a_kuberay_manifest_is_a_cluster)
{
    write_file("ray.yaml", KUBERAY);

    // The head offers no CPUs, and each worker's 3.5 are rounded up.
    assert_near(shown("ray.yaml", "cluster.cpus"), 12, 0);
    assert_near(shown("ray.yaml", "cluster.memory_mib"), 7 * 1024, 0);
    assert_near(shown("ray.yaml --set cluster.gpu.nodes=5", "cluster.gpus"), 10, 0);
}

TEST(an_autoscaling_manifest_counts_at_its_most_replicas)
{
    write_file("ray.yaml", text_of("%s  enableInTreeAutoscaling: true\n", KUBERAY));

    assert_near(shown("ray.yaml", "cluster.nodes"), 10, 0);
}

TEST(a_launcher_file_asks_for_the_sizes_that_it_lacks)
{
    write_file("ray.yaml", "max_workers: 4\n"
                           "head_node_type: boss\n"
                           "available_node_types:\n"
                           "  ray.big: {max_workers: 6, node_config: {InstanceType: x}}\n"
                           "  boss: {resources: {CPU: 2}}\n"
                           "  small: {min_workers: 1, max_workers: 1, resources: {CPU: 1}}\n");

    assert_contains(shell(2, "headroom show ray.yaml").err, "--set 'cluster.ray-big={cpus:");
    // The four workers are one small and three big: 1 + 3 * 10 CPUs, and the head's 2.
    assert_near(shown("ray.yaml --set 'cluster.ray-big={cpus: 10}'", "cluster.cpus"), 33, 0);
}

TEST(trials_are_limited_by_their_bundles)
{
    const char *request = "{bundles: [{CPU: 1, GPU: 0.25}, {CPU: 1}]}";

    json_t *fit =
        parsed(shell(0, "headroom explain ray-trials --json --request '%s'", request).out);

    assert_near(json_number_at(fit, "copies"), 4, 0);
    assert_string_equal(json_text(fit, "limited_by"), "gpu");
}

TEST(unequal_bundles_are_rejected_where_jobs_get_whole_nodes)
{
    write_file("whole.conf", "SelectType=select/cons_tres\n"
                             "GresTypes=gpu\n"
                             "NodeName=n1 CPUs=16 Gres=gpu:4\n"
                             "PartitionName=q Nodes=ALL Default=YES OverSubscribe=EXCLUSIVE\n");

    expect_transcript(play_run("cluster: whole.conf\n"
                               "workload:\n"
                               "  all:\n"
                               "    runtime: 2\n"
                               "    partition: q\n"
                               "    jobs:\n"
                               "      - {bundles: [{CPU: 1}, {CPU: 2, GPU: 1}]}\n"
                               "      - {bundles: [{CPU: 1}, {CPU: 1}], strategy: SPREAD}\n"
                               "      - {bundles: [{CPU: 1}, {CPU: 1}]}\n"),
                      "(rejected), (rejected), 0-2 n0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(tasks_fill_a_node_to_half_before_they_take_the_next),
        SANDBOXED(cpu_tasks_keep_off_gpu_nodes_while_they_can),
        SANDBOXED(a_small_task_may_pass_a_large_one_and_delay_it),
        SANDBOXED(the_four_strategies_with_unequal_bundles),
        SANDBOXED(packing_spills_to_a_second_node_unless_it_is_strict),
        SANDBOXED(what_is_reserved_is_not_offered),
        SANDBOXED(a_kuberay_manifest_is_a_cluster),
        SANDBOXED(an_autoscaling_manifest_counts_at_its_most_replicas),
        SANDBOXED(a_launcher_file_asks_for_the_sizes_that_it_lacks),
        SANDBOXED(trials_are_limited_by_their_bundles),
        SANDBOXED(unequal_bundles_are_rejected_where_jobs_get_whole_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
