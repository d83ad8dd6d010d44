// Pods and Jobs as a workload, with each answer worked by hand.
#include "tests/support/kube_files.h"

#define SHOWN "shown/workload.csv"
#define PLAYED "played/jobs.csv"
#define ONE_CONTAINER "containers: [{name: a}]"

// Returns the warnings.
static const char *show(const char *pods)
{
    write_one_node();
    write_file("pods.yaml", pods);
    return shell(0, "headroom show pods.yaml --cluster nodes.yaml --set workload.trace.runtime=1h "
                    "--out shown")
        .err;
}

static const char *play(const char *pods)
{
    write_one_node();
    write_file("pods.yaml", pods);
    return shell(0, "headroom run pods.yaml --cluster nodes.yaml --audit --out played --no-report")
        .err;
}

static const char *container(const char *resources)
{
    return text_of("containers: [{resources: {%s}}]", resources);
}

TEST(quantities_are_read_as_kubernetes_does)
{
    static const struct {
        const char *cpu, *memory;
        double cpus, mebibytes;
    } CASES[] = {
        {"500m", "1Gi", 0.5, 1024},
        {"0.0001", "1.5Mi", 0.001, 1.5},
        {"'2'", "1048576", 2, 1},
        {"1e1", "1048576000m", 10, 1},
        {"250000u", "1073741824e0", 0.25, 1024},
        {"+.5", "128974848", 0.5, 123},
    };
    for (size_t index = 0; index < sizeof CASES / sizeof *CASES; index++) {
        show(kube_pod("p", container(text_of("requests: {cpu: %s, memory: %s}", CASES[index].cpu,
                                             CASES[index].memory))));
        assert_near(number_of(SHOWN, "p", "cpus"), CASES[index].cpus, 0);
        assert_near(number_of(SHOWN, "p", "memory_mib"), CASES[index].mebibytes, 0);
    }
}

TEST(a_request_has_its_sidecars_its_init_containers_and_its_overhead)
{
    // CPUs: the init container and the sidecar before it need 9 + 1. Memory: all that runs, 2 + 4
    // + 8.
    show(kube_pod("p",
                  "overhead: {cpu: 250m}, initContainers: ["
                  "{restartPolicy: Always, resources: {requests: {cpu: 1, memory: 2Mi}}},"
                  "{resources: {requests: {cpu: 9, memory: 1Mi}}},"
                  "{restartPolicy: Always, resources: {requests: {cpu: 2, memory: 4Mi}}}],"
                  "containers: [{resources: {limits: {cpu: 3, memory: 8Mi, nvidia.com/gpu: 2}}}]"));
    assert_cell(SHOWN, "p", "cpus", "10.25");
    assert_cell(SHOWN, "p", "memory_mib", "14");
    assert_cell(SHOWN, "p", "gpus", "2");

    show(kube_pod(
        "p", "resources: {requests: {cpu: 6}}, containers: [{resources: {requests: {cpu: 1}}}]"));
    assert_cell(SHOWN, "p", "cpus", "6");

    show(kube_pod("p", ONE_CONTAINER));
    assert_cell(SHOWN, "p", "cpus", "0");
}

TEST(a_pod_that_the_api_would_refuse_is_rejected)
{
    static const char *const CASES[][2] = {
        {"containers: [{resources: {limits: {nvidia.com/gpu: 0.5}}}]", "not a whole number"},
        {"containers: [{resources: {requests: {nvidia.com/gpu: 1}}}]", "no equal limit"},
        {"containers: [{resources: {requests: {cpu: 4}, limits: {cpu: 2}}}]", "above its limit"},
        {"containers: [{resources: {requests: {cpu: -1}}}]", "negative"},
        {"containers: [{resources: {limits: {gpu: 1}}}]", "no resource gpu"},
        {ONE_CONTAINER ", tolerations: [{key: a, operator: Exists, value: b}]", "toleration"},
        {ONE_CONTAINER ", nodeSelector: {a: 'b, c'}", "cannot be a label"},
    };
    for (size_t index = 0; index < sizeof CASES / sizeof *CASES; index++) {
        const char *said = show(kube_pod("p", CASES[index][0]));
        assert_contains(said, "1 job rejected");
        assert_contains(said, CASES[index][1]);
    }
}

TEST(where_a_pod_may_run_becomes_its_fields)
{
    show(kube_pod("p", ONE_CONTAINER
                  ", nodeSelector: {kubernetes.io/hostname: n0}, tolerations: [{operator: Exists}, "
                  "{key: a, value: b, effect: NoSchedule}], affinity: {nodeAffinity: {"
                  "requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ["
                  "{matchExpressions: [{key: z, operator: NotIn, values: [a, b]}]}, {},"
                  "{matchExpressions: [{key: n, operator: Gt, values: ['2']}]}]},"
                  "preferredDuringSchedulingIgnoredDuringExecution: [{weight: 9, preference: "
                  "{matchExpressions: [{key: s, operator: DoesNotExist}]}}]}}"));
    assert_cell(SHOWN, "p", "tolerations", "*, a=b:NoSchedule");
    assert_cell(SHOWN, "p", "affinity",
                "z notin (a,b), kubernetes.io/hostname=n0 | n>2, kubernetes.io/hostname=n0");
    assert_cell(SHOWN, "p", "preferred_affinity", "9: !s");
}

TEST(a_bad_manifest_is_refused_at_its_line)
{
    static const char *const CASES[][2] = {
        {"containers: [{resources: {requests: {memory: 16GB}}}]", "no quantity"},
        {"containers: {name: a}", "must be a list"},
        {"containers: [{resource: {limits: {cpu: 1}}}]", "did you mean 'resources'"},
        {"containers: [{resources: {limit: {cpu: 1}}}]", "did you mean 'limits'"},
        {"containers: [{limits: {cpu: 1}}]", "under `resources`"},
        {ONE_CONTAINER ", nodeselector: {a: b}", "did you mean 'nodeSelector'"},
        {ONE_CONTAINER ", priority: high", "not a whole number"},
        {ONE_CONTAINER ", tolerations: [{key: a, effect: NoSchedul}]", "did you mean"},
    };
    write_one_node();
    for (size_t index = 0; index < sizeof CASES / sizeof *CASES; index++) {
        write_file("pods.yaml", kube_pod("p", CASES[index][0]));
        const char *said = shell(2, "headroom run pods.yaml --cluster nodes.yaml").err;
        assert_contains(said, "pods.yaml:5: ");
        assert_contains(said, CASES[index][1]);
    }

    write_file("pods.yaml", replaced(kube_pod("p", ONE_CONTAINER), "Pod", "pod"));
    assert_contains(shell(2, "headroom run pods.yaml --cluster nodes.yaml").err,
                    "pods.yaml:2: 'pod' is no kind");

    write_file("pods.yaml", kube_pod("p", ONE_CONTAINER));
    assert_contains(shell(2, "headroom run pods.yaml --cluster nodes.yaml").err,
                    "--set workload.trace.runtime=1h");
    write_file("pods.yaml", text_of("%s%s", read_file("pods.yaml"), read_file("pods.yaml")));
    assert_contains(shell(2, "headroom run pods.yaml --cluster nodes.yaml").err,
                    "pods.yaml:7: there is already a Pod called p");
}

// A pod of a dump, which was created at 10:00 and bound at 10:01.
static const char *dumped_pod(const char *metadata, const char *phase, const char *status)
{
    return text_of(
        "---\napiVersion: v1\nkind: Pod\n"
        "metadata: {creationTimestamp: '2026-03-01T10:00:00Z', %s}\n"
        "spec: {nodeName: n0, containers: [{resources: {requests: {cpu: 1}}}]}\n"
        "status: {phase: %s, startTime: '2026-03-01T10:02:00Z', conditions: [{type: "
        "PodScheduled, status: 'True', lastTransitionTime: '2026-03-01T10:01:00Z'}], %s}\n",
        metadata, phase, status);
}

#define ENDED_AT(time)                                                                             \
    "containerStatuses: [{state: {terminated: {finishedAt: '2026-03-01T" time ":00Z'}}}]"

TEST(times_come_from_the_status)
{
    const char *said =
        play(text_of("%s%s%s", dumped_pod("name: done", "Succeeded", ENDED_AT("10:11")),
                     dumped_pod("name: broke", "Failed", ENDED_AT("10:31")),
                     dumped_pod("name: runs", "Running", "")));
    assert_cell(PLAYED, "done", "recorded_wait", "60");
    assert_cell(PLAYED, "done", "end", "600");
    assert_cell(PLAYED, "broke", "state", "failed");
    assert_cell(PLAYED, "runs", "end", "1800");
    assert_contains(said, "still running is taken to run as long as it had");

    // The stream's run time is only for the pod that has not ended.
    show(read_file("pods.yaml"));
    assert_cell(SHOWN, "done", "runtime", "600");
    assert_cell(SHOWN, "runs", "runtime", "3600");
}

TEST(a_pod_in_two_dumps_counts_once_and_a_name_in_two_namespaces_twice)
{
    play(text_of("%s%s%s", dumped_pod("name: p", "Succeeded", ENDED_AT("10:11")),
                 dumped_pod("name: p", "Running", ""),
                 dumped_pod("name: p, namespace: b", "Succeeded", ENDED_AT("10:21"))));
    assert_int_equal(occurrences(read_file(PLAYED), "\n"), 1 + 2);
    assert_cell(PLAYED, "default/p", "end", "600");
    assert_cell(PLAYED, "b/p", "end", "1200");
}

TEST(an_old_daemon_set_pod_takes_room_and_does_not_lengthen_the_period)
{
    const char *daemon =
        dumped_pod("name: agent, ownerReferences: [{kind: DaemonSet, name: a}]", "Running", "");
    daemon = replaced(replaced(daemon, "2026-03", "2025-03"), "cpu: 1", "cpu: 63500m");
    const char *said =
        play(text_of("%s%s", dumped_pod("name: p", "Succeeded", ENDED_AT("10:11")), daemon));
    assert_contains(said, "taken to begin at 2026-03-01T10:00:00,");

    assert_cell(PLAYED, "agent", "start", "0");
    assert_near(number_of(PLAYED, "agent", "end"), 660, 1);
    assert_near(number_of(PLAYED, "p", "wait"), 660, 1);

    // It neither moves to another node nor counts as rejected.
    shell(0, "headroom run pods.yaml --cluster '{other: {nodes: 1, cpus: 64}}' --out played "
             "--no-report");
    assert_lacks(read_file(PLAYED), "agent");
    assert_cell(PLAYED, "p", "wait", "0");
}

TEST(a_job_runs_its_completions_a_few_at_a_time)
{
    play(text_of("%s%s", kube_job("name: sweep", "parallelism: 2, completions: 5", 1),
                 kube_job("name: held", "suspend: true", 1)));
    assert_cell(PLAYED, "sweep_1", "start", "0");
    assert_cell(PLAYED, "sweep_2", "start", "600");
    assert_cell(PLAYED, "sweep_4", "end", "1800");
    assert_cell(PLAYED, "held", "state", "pending");

    write_file("pods.yaml", kube_job("name: huge", "completions: 2000000000", 1));
    assert_contains(shell(2, "headroom run pods.yaml --cluster nodes.yaml").err, "more than");
}

TEST(a_job_adds_to_its_pods_only_those_still_to_come)
{
    const char *job = kube_job("name: j", "parallelism: 1, completions: 3", 0);
    const char *owner = "ownerReferences: [{kind: Job, name: j}]";
    play(text_of("%sstatus: {active: 1, succeeded: 1}\n%s%s", job,
                 dumped_pod(text_of("name: j-a, %s", owner), "Succeeded", ENDED_AT("10:11")),
                 dumped_pod(text_of("name: j-b, %s", owner), "Running", "")));
    assert_int_equal(occurrences(read_file(PLAYED), "\n"), 1 + 3);
    assert_cell(PLAYED, "j_2", "start", "1200");
}

TEST(under_kueue_a_job_starts_whole)
{
    const char *said = play(text_of("%s%s", kube_job("name: first", "parallelism: 1", 4),
                                    kube_job("name: gang, labels: {kueue.x-k8s.io/queue-name: q}",
                                             "suspend: true, parallelism: 2, completions: 4", 4)));
    assert_contains(said, "no ClusterQueue (1 job)");
    assert_cell(PLAYED, "gang", "tasks", "2");
    assert_cell(PLAYED, "gang", "account", "q");
    assert_cell(PLAYED, "gang", "start", "600");
    assert_cell(PLAYED, "gang", "end", "1800");
}

TEST(each_setting_that_is_not_modelled_is_named_once)
{
    const char *spec = ONE_CONTAINER ", schedulerName: volcano, resourceClaims: [{name: g}], "
                                     "topologySpreadConstraints: [{maxSkew: 1}], "
                                     "affinity: {podAntiAffinity: {a: b}}";
    const char *said = show(text_of("%s%s---\n{apiVersion: apps/v1, kind: Deployment}\n",
                                    kube_pod("a", spec), kube_pod("b", spec)));
    assert_int_equal(occurrences(said, "(2 Pods)"), 4);
    assert_contains(said, "the scheduler volcano");
    assert_contains(said, "a Deployment makes no pods here");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(quantities_are_read_as_kubernetes_does),
        SANDBOXED(a_request_has_its_sidecars_its_init_containers_and_its_overhead),
        SANDBOXED(a_pod_that_the_api_would_refuse_is_rejected),
        SANDBOXED(where_a_pod_may_run_becomes_its_fields),
        SANDBOXED(a_bad_manifest_is_refused_at_its_line),
        SANDBOXED(times_come_from_the_status),
        SANDBOXED(a_pod_in_two_dumps_counts_once_and_a_name_in_two_namespaces_twice),
        SANDBOXED(an_old_daemon_set_pod_takes_room_and_does_not_lengthen_the_period),
        SANDBOXED(a_job_runs_its_completions_a_few_at_a_time),
        SANDBOXED(a_job_adds_to_its_pods_only_those_still_to_come),
        SANDBOXED(under_kueue_a_job_starts_whole),
        SANDBOXED(each_setting_that_is_not_modelled_is_named_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
