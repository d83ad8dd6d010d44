// Placement groups, the preset `ray`, and Ray's files as clusters.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static void expect(const char *cluster, const char *jobs, const char *wanted)
{
    expect_transcript(
        play_run("{cluster: {%s}, policy: ray, workload: {w: {runtime: 9, jobs: [%s]}}}", cluster,
                 jobs),
        wanted);
}

TEST(tasks_fill_a_node_to_half_and_keep_off_gpus)
{
    expect("n: {nodes: 2, cpus: 4}", "{}, {}, {}, {}, {}",
           "0-9 n0, 0-9 n0, 0-9 n1, 0-9 n1, 0-9 n0");
    expect("g: {cpus: 4, gpus: 1}, c: {cpus: 1}", "{}, {}", "0-9 n1, 0-9 n0");
    expect("n: {cpus: 4}", "{cpus: 3}, {cpus: 4}, {runtime: 99}", "0-9 n0, 99-108 n0, 0-99 n0");
}

TEST(the_four_strategies_with_unequal_bundles)
{
    const char *const cases[][2] = {{"PACK", "0-9 n1 n1"},
                                    {"STRICT_PACK", "0-9 n1 n1"},
                                    {"SPREAD", "0-9 n1 n0 n1"},
                                    {"STRICT_SPREAD", "(rejected)"}};
    for (size_t index = 0; index < LENGTH(cases); index++)
        expect("a: {cpus: 2}, b: {cpus: 8}",
               text_of("{bundles: [{CPU: 1}, {CPU: 3}, {CPU: 1}], strategy: %s}", cases[index][0]),
               cases[index][1]);
    expect("n: {nodes: 2, cpus: 4}", "{bundles: [{CPU: 3}, {CPU: 2}]}", "0-9 n0 n1");
    expect("n: {nodes: 2, cpus: 4}", "{bundles: [{CPU: 3}, {CPU: 2}], strategy: STRICT_PACK}",
           "(rejected)");
}

TEST(what_is_reserved_is_not_offered)
{
    expect("n: {cpus: 4, memory: 8G, reserved: {cpus: 1, memory: 2G}}",
           "{cpus: 4}, {memory: 7G}, {cpus: 3, memory: 6G}", "(rejected), (rejected), 0-9 n0");
}

static double shown(const char *arguments, const char *figure)
{
    return json_figure(parsed(shell(0, "headroom show --json %s", arguments).out), figure);
}

TEST(a_kuberay_manifest)
{
    write_file(
        "ray.yaml",
        "kind: ConfigMap\n---\nkind: RayCluster\nspec:\n  headGroupSpec:\n"
        "    rayStartParams: {num-cpus: '0'}\n"
        "    template: {spec: {containers: [{resources: {limits: {cpu: 2, memory: 1Gi}}}]}}\n"
        "  workerGroupSpecs:\n  - groupName: gpu\n    replicas: 3\n    maxReplicas: 9\n"
        "    template: {spec: {containers: [{resources: {limits: {cpu: 3500m, memory: 2Gi, "
        "nvidia.com/gpu: 2, nvidia.com/gpumem: 3000}}}]}}\n");
    assert_near(shown("ray.yaml", "cluster.cpus"), 12, 0);
    assert_near(shown("ray.yaml", "cluster.memory_mib"), 7 * 1024, 0);
    assert_near(shown("ray.yaml --set cluster.gpu.nodes=5", "cluster.gpus"), 10, 0);
    write_file("ray.yaml", text_of("%s  enableInTreeAutoscaling: true\n", read_file("ray.yaml")));
    assert_near(shown("ray.yaml", "cluster.nodes"), 10, 0);
}

TEST(a_launcher_file_asks_for_the_sizes_that_it_lacks)
{
    write_file("ray.yaml",
               "max_workers: 4\nhead_node_type: boss\navailable_node_types:\n"
               "  ray.big: {max_workers: 6, node_config: {InstanceType: x}}\n  boss: {resources: "
               "{CPU: 2}}\n  small: {min_workers: 1, max_workers: 1, resources: {CPU: 1}}\n");
    assert_contains(shell(2, "headroom show ray.yaml").err, "--set 'cluster.ray-big={cpus:");
    assert_near(shown("ray.yaml --set 'cluster.ray-big={cpus: 10}'", "cluster.cpus"), 33, 0);
}

TEST(trials_are_limited_by_their_bundles)
{
    json_t *fit = parsed(shell(0, "headroom explain ray-trials --json --request "
                                  "'{bundles: [{CPU: 1, GPU: 0.25}, {CPU: 1}]}'")
                             .out);
    assert_near(json_figure(fit, "copies"), 4, 0);
    assert_string_equal(json_text(fit, "limited_by"), "gpu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(tasks_fill_a_node_to_half_and_keep_off_gpus),
        SANDBOXED(the_four_strategies_with_unequal_bundles),
        SANDBOXED(what_is_reserved_is_not_offered),
        SANDBOXED(a_kuberay_manifest),
        SANDBOXED(a_launcher_file_asks_for_the_sizes_that_it_lacks),
        SANDBOXED(trials_are_limited_by_their_bundles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
