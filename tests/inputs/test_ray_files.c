// What KubeRay and the cluster launcher make of their files.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "base/util/array.h"

#define HEAD "headGroupSpec: {rayStartParams: {num-cpus: '0'}}"

// Writes a RayCluster with one worker group, which has these keys and container resources.
static void write_group(const char *keys, const char *resources)
{
    write_file("ray.yaml", text_of("kind: RayCluster\n"
                                   "spec:\n"
                                   "  " HEAD "\n"
                                   "  workerGroupSpecs:\n"
                                   "  - {groupName: w,\n"
                                   "     template: {spec: {containers: [{resources: {%s}}]}},\n"
                                   "     %s}\n",
                                   resources, keys));
}

// The cluster in ray.yaml as "NODES CPUS GPUS GIB". The head is one of the nodes.
static const char *sizes(const char *options)
{
    json_t *shown = parsed(shell(0, "headroom show ray.yaml --json %s", options).out);
    return text_of("%g %g %g %g", json_number_at(shown, "cluster.nodes"),
                   json_number_at(shown, "cluster.cpus"), json_number_at(shown, "cluster.gpus"),
                   json_number_at(shown, "cluster.memory_mib") / 1024);
}

TEST(the_sizes_of_a_worker_group)
{
    const char *large = "limits: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 4}";
    const struct {
        const char *keys;
        const char *resources;
        const char *sizes;
    } cases[] = {
        {"replicas: 1, resources: {cpu: '8', nvidia.com/gpu: '2', Memory: 32Gi}", large,
         "2 8 2 32"},
        {"replicas: 1, resources: {CPU: 500m, gpu: '0'}, rayStartParams: {num-cpus: '3'}", large,
         "2 1 0 64"},
        {"maxReplicas: 5", large, "1 0 0 0"},
        {"minReplicas: 2", large, "3 32 8 128"},
        {"replicas: 1", "limits: {cpu: .5, memory: 1.5Gi, nvidia.com/a100-gpu: 2}", "2 1 2 1.5"},
        {"replicas: 1",
         "limits: {cpu: 1, nvidia.com/mig-3g.40gb: 1, nvidia.com/mig-1g.10gb: 2, amd.com/gpu: 0}",
         "2 1 2 0"},
        {"replicas: 1", "limits: {cpu: 1}, requests: {nvidia.com/gpu: 2}", "2 1 2 0"},
        {"replicas: 1", "limits: {cpu: 1, nvidia.com/hostdev: 1, rdma/ib: 1, nvidia.com/t4: 0}",
         "2 1 0 0"},
        {"replicas: 1", "requests: {cpu: 2, memory: 1Gi}", "2 2 0 0"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_group(cases[index].keys, cases[index].resources);
        assert_string_equal(sizes(""), cases[index].sizes);
    }
}

TEST(accelerators_custom_resources_and_labels_reach_jobs)
{
    write_group("replicas: 1, resources: {disk: 2k}, rayStartParams: {labels: 'zone=east,spot=no'}",
                "limits: {cpu: 9, google.com/tpu: 4}");

    struct play *play = play_run("cluster: ray.yaml\n"
                                 "policy: ray\n"
                                 "workload:\n"
                                 "  w:\n"
                                 "    runtime: 9\n"
                                 "    jobs:\n"
                                 "    - {resources: {TPU: 4, disk: 2000}}\n"
                                 "    - {resources: {TPU: 1}}\n"
                                 "    - {labels: {spot: 'no'}}\n");

    expect_transcript(play, "0-9 n1, 9-18 n1, 0-9 n1");
}

TEST(gpus_that_kuberay_does_not_count_are_asked_for)
{
    const char *const ways[] = {
        "limits: {cpu: 1, nvidia.com/gpu.shared: 1}",
        "limits: {cpu: 1, nvidia.com/a100: 2}",
        "limits: {cpu: 1, nvidia.com/TU104GL: 2}",
        "limits: {cpu: 1}, requests: {example.org/h100: 2}",
        "limits: {cpu: 1}}, env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}], other: {",
        "limits: {cpu: 1}, claims: [{name: gpu}]",
    };

    for (size_t index = 0; index < LENGTH(ways); index++) {
        write_group("replicas: 2", ways[index]);
        assert_contains(shell(2, "headroom show ray.yaml").err, "--set cluster.w.gpus=");
        assert_string_equal(sizes("--set cluster.w.gpus=3"), "3 2 6 0");
    }
}

TEST(a_cluster_within_other_objects)
{
    write_file("ray.yaml", "kind: List\n"
                           "items:\n"
                           "- {kind: Service}\n"
                           "- spec: {" HEAD "}\n");
    assert_string_equal(sizes(""), "1 0 0 0");

    write_file("ray.yaml", "kind: RayCronJob\n"
                           "spec: {jobTemplate: {rayClusterSpec: {" HEAD "}}}\n");
    assert_string_equal(sizes(""), "1 0 0 0");
}

TEST(a_second_cluster_in_one_file_is_refused)
{
    write_file("ray.yaml", "kind: List\n"
                           "items:\n"
                           "- spec: {" HEAD "}\n"
                           "- spec: {" HEAD "}\n");
    assert_contains(shell(2, "headroom show ray.yaml").err,
                    "ray.yaml:4: this is a second Ray cluster");
}

TEST(helm_values_bring_the_command_that_renders_them)
{
    write_file("ray.yaml", "image: {tag: x}\n"
                           "head: {}\n"
                           "worker: {replicas: 2}\n");
    assert_contains(shell(2, "headroom show ray.yaml").err, "helm template");
}

static void write_node_type(const char *machine)
{
    write_file("ray.yaml", text_of("head_node_type: h\n"
                                   "available_node_types:\n"
                                   "  h: {resources: {CPU: 4}, node_config: {%s}}\n",
                                   machine));
}

TEST(a_launcher_file_must_count_the_gpus_of_machines_that_may_have_some)
{
    const char *const machines[] = {
        "InstanceType: g5.12xlarge",
        "InstanceType: p4d.24xlarge",
        "machineType: a2-highgpu-1g",
        "machineType: n1-standard-8, guestAccelerators: [{acceleratorCount: 1}]",
        "azure_arm_parameters: {vmSize: Standard_NC6s_v3}",
        "flavor: large",
    };

    for (size_t index = 0; index < LENGTH(machines); index++) {
        write_node_type(machines[index]);
        assert_contains(shell(2, "headroom show ray.yaml").err, "how many GPUs");
    }
    assert_string_equal(sizes("--set cluster.h.gpus=2"), "1 4 2 0");
}

TEST(machines_that_are_known_to_have_no_gpus_need_no_count)
{
    const char *const machines[] = {
        "InstanceType: m6g.large",
        "machineType: n1-standard-8",
        "azure_arm_parameters: {vmSize: Standard_D2s_v3}",
    };

    for (size_t index = 0; index < LENGTH(machines); index++) {
        write_node_type(machines[index]);
        assert_string_equal(sizes(""), "1 4 0 0");
    }
}

// A launcher file with a limit on all workers, up to four GPU workers, and CPU workers.
static void write_two_types(int max_workers, const char *cpu_limits)
{
    write_file("ray.yaml", text_of("max_workers: %d\n"
                                   "head_node_type: h\n"
                                   "available_node_types:\n"
                                   "  cpu: {%s, resources: {CPU: 1}}\n"
                                   "  gpu: {max_workers: 4, resources: {CPU: 0, GPU: 1}}\n"
                                   "  h: {resources: {CPU: 0}}\n",
                                   max_workers, cpu_limits));
}

TEST(node_types_that_compete_for_max_workers_have_no_one_largest_size)
{
    write_two_types(6, "max_workers: 6");
    assert_contains(shell(2, "headroom show ray.yaml --set autoscale=none").err,
                    "--set cluster.cpu.nodes=3 --set cluster.gpu.nodes=3");
    assert_string_equal(sizes("--set cluster.cpu.nodes=2 --set cluster.gpu.nodes=4"), "7 2 4 0");
}

TEST(each_node_type_may_grow_as_far_as_max_workers_leaves_room)
{
    // Both types fit in full.
    write_two_types(10, "max_workers: 6");
    assert_string_equal(sizes(""), "11 6 4 0");

    // The CPU workers are a fixed three, so the GPU workers take the rest.
    write_two_types(6, "min_workers: 3, max_workers: 3");
    assert_string_equal(sizes(""), "7 3 3 0");

    // The minimum of CPU workers leaves nothing.
    write_two_types(6, "min_workers: 6, max_workers: 9");
    assert_string_equal(sizes(""), "7 6 0 0");
}

TEST(the_heads_node_type_must_exist)
{
    write_file("ray.yaml", "head_node_type: H\n"
                           "available_node_types: {h: {resources: {CPU: 1}}}\n");
    assert_contains(shell(2, "headroom show ray.yaml").err, "ray.yaml:1: head_node_type");
}

TEST(a_launcher_file_of_local_machines)
{
    write_file("ray.yaml", "provider: {type: local, head_ip: a, worker_ips: [b, c, d]}\n"
                           "docker: {image: x}\n"
                           "file_mounts: {head: h, worker: w}\n");
    assert_contains(shell(2, "headroom show ray.yaml").err, "--set 'cluster.workers={cpus:");
    assert_string_equal(
        sizes("--set 'cluster.head={cpus: 1, gpus: 0}' --set 'cluster.workers={cpus: 8, gpus: 2}'"),
        "4 25 6 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_sizes_of_a_worker_group),
        SANDBOXED(accelerators_custom_resources_and_labels_reach_jobs),
        SANDBOXED(gpus_that_kuberay_does_not_count_are_asked_for),
        SANDBOXED(a_cluster_within_other_objects),
        SANDBOXED(a_second_cluster_in_one_file_is_refused),
        SANDBOXED(helm_values_bring_the_command_that_renders_them),
        SANDBOXED(a_launcher_file_must_count_the_gpus_of_machines_that_may_have_some),
        SANDBOXED(machines_that_are_known_to_have_no_gpus_need_no_count),
        SANDBOXED(node_types_that_compete_for_max_workers_have_no_one_largest_size),
        SANDBOXED(each_node_type_may_grow_as_far_as_max_workers_leaves_room),
        SANDBOXED(the_heads_node_type_must_exist),
        SANDBOXED(a_launcher_file_of_local_machines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
