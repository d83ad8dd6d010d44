// Folders of Kubernetes as a site really has them: with dumps of several days, with Kueue, and with
// Jobs that are half placed.
#include "tests/support/kube_files.h"

#define PLAYED "out/jobs.csv"
#define IN_QUEUE "labels: {kueue.x-k8s.io/queue-name: main}"

// An item of a list: a pod of 4 GPUs that was created at this time of day.
static const char *listed_pod(const char *metadata, const char *time, const char *node,
                              const char *status)
{
    return text_of("- kind: Pod\n  metadata: {%s, creationTimestamp: '2026-03-02T%s:00Z'}\n"
                   "  spec: {nodeName: '%s', containers: [{resources: {limits: {nvidia.com/gpu: "
                   "4}}}]}\n  status: {%s}\n",
                   metadata, time, node, status);
}

static const char *running(const char *metadata, const char *time)
{
    return listed_pod(metadata, time, "n0", "phase: Running");
}

static const char *pending(const char *metadata, const char *time)
{
    return listed_pod(metadata, time, "", "phase: Pending");
}

static const char *listed_node(const char *name, const char *time)
{
    return text_of("- kind: Node\n  metadata: {name: %s, creationTimestamp: '2026-03-02T%s:00Z'}\n"
                   "  status: {allocatable: {cpu: 64, nvidia.com/gpu: 8}}\n",
                   name, time);
}

static void write_list(const char *name, const char *first, const char *second, const char *third)
{
    shell(0, "mkdir -p site");
    write_file(text_of("site/%s", name),
               text_of("apiVersion: v1\nkind: List\nitems:\n%s%s%s", first, second, third));
}

static void write_nodes(void)
{
    write_list("nodes.yaml", listed_node("n0", "00:00"), "", "");
}

static void write_queue(void)
{
    write_file(
        "site/kueue.yaml",
        "apiVersion: kueue.x-k8s.io/v1beta1\nkind: ResourceFlavor\nmetadata: {name: f}\n---\n"
        "apiVersion: kueue.x-k8s.io/v1beta1\nkind: ClusterQueue\nmetadata: {name: main}\n"
        "spec: {namespaceSelector: {}, resourceGroups: [{coveredResources: [nvidia.com/gpu], "
        "flavors: [{name: f, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]}]}\n");
}

TEST(a_pod_that_a_later_dump_lacks_holds_no_node)
{
    // The files' names are not in the order of their dates.
    write_nodes();
    write_list("b.yaml", running("name: old", "08:00"), running("name: kept", "08:00"),
               pending("name: lost", "09:00"));
    write_list("a.yaml", running("name: kept", "08:00"), pending("name: new", "12:00"), "");

    const char *said = shell(0, "headroom when site 2>&1").out;
    assert_contains(said, "1 job running and 1 waiting");
    assert_contains(said, "job new starts at once");
    assert_contains(said, "a later dump lacks, is left out (1 pod)");

    shell(0, "headroom run site --audit --out out");
    assert_cell(PLAYED, "old", "end", "3600");
    assert_cell(PLAYED, "new", "wait", "0");
}

TEST(a_list_of_other_pods_deletes_none)
{
    write_nodes();
    write_list("all.yaml", running("name: a, namespace: x", "08:00"),
               running("name: b, namespace: y", "08:00"), "");
    write_list("x.yaml", running("name: a, namespace: x", "08:00"),
               pending("name: c, namespace: x", "09:00"), "");
    write_list("pending.yaml", pending("name: d, namespace: y", "12:00"), "", "");
    assert_contains(shell(0, "headroom when site").out, "2 jobs running and 2 waiting");
}

TEST(a_node_that_was_replaced_counts_once)
{
    write_list("b.yaml", listed_node("n0", "00:00"), listed_node("old", "01:00"), "");
    write_list("a.yaml", listed_node("n0", "00:00"), listed_node("new", "09:00"), "");
    write_file("site/job.yaml", kube_job("name: j", "parallelism: 1", 1));

    const char *said = shell(0, "headroom show site 2>&1").out;
    assert_contains(said, "2 nodes with 16 GPUs");
    assert_contains(said, "a later dump lacks is left out (1 node)");
}

// A pod of the PyTorchJob `job`.
static const char *rank(const char *job, int number, const char *labels)
{
    return text_of("name: %s%d, ownerReferences: [{kind: PyTorchJob, name: %s}], %s", job, number,
                   job, labels);
}

TEST(ranks_that_kueue_admitted_start_together)
{
    write_nodes();
    write_queue();
    write_list("1.yaml", pending(rank("a", 0, IN_QUEUE), "08:00"),
               pending(rank("b", 0, IN_QUEUE), "08:00"), "");
    write_list("2.yaml", pending(rank("a", 1, IN_QUEUE), "08:00"),
               pending(rank("b", 1, IN_QUEUE), "08:00"), "");

    shell(0, "headroom run site --set workload.trace.runtime=1h --audit --out out");
    assert_cell(PLAYED, "a", "tasks", "2");
    assert_cell(PLAYED, "a", "end", "3600");
    assert_cell(PLAYED, "b", "end", "7200");

    write_list("3.yaml", running(rank("a", 2, IN_QUEUE), "08:00"), "", "");
    assert_contains(shell(0, "headroom run site").err, "their Job is in the files (3 pods)");
}

TEST(when_names_a_deadlock)
{
    write_nodes();
    write_list("1.yaml", running(rank("a", 0, "labels: {}"), "08:00"),
               running(rank("b", 0, "labels: {}"), "08:00"), "");
    write_list("2.yaml", pending(rank("a", 1, "labels: {}"), "08:00"),
               pending(rank("b", 1, "labels: {}"), "08:00"), "");

    assert_contains(shell(0, "headroom when site --json").out, "deadlock, with 2 running jobs");
    assert_lacks(shell(0, "headroom when site").out, "artition");
}

TEST(a_lack_of_queues_is_named_only_if_there_are_none)
{
    write_nodes();
    write_file("site/job.yaml",
               kube_job("name: j, creationTimestamp: '2026-03-02T08:00:00Z', " IN_QUEUE,
                        "parallelism: 1", 1));
    write_file("site/kueue.yaml", "");
    assert_contains(shell(0, "headroom when site").err, "no ClusterQueue");
    assert_contains(shell(0, "headroom run site").err, "no ClusterQueue");

    write_queue();
    assert_lacks(shell(0, "headroom when site").err, "no ClusterQueue");
}

TEST(kueue_ends_a_job_at_its_longest_time)
{
    write_nodes();
    write_queue();
    write_file("site/job.yaml", kube_job("name: j, labels: {kueue.x-k8s.io/queue-name: main, "
                                         "kueue.x-k8s.io/max-exec-time-seconds: '90'}",
                                         "parallelism: 1", 1));
    shell(0, "headroom run site --out out");
    assert_cell(PLAYED, "j", "end", "90");
}

TEST(what_an_answer_leaves_out_is_named)
{
    write_nodes();
    write_list("pods.yaml", running("name: p", "08:00"), "", "");
    write_file("site/agent.yaml", "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: d}\n");
    assert_contains(shell(0, "headroom run site").err, "a DaemonSet makes no pods here");

    write_file("job.yaml", kube_job("name: j", "parallelism: 20, managedBy: other.io/x", 1));
    const char *said = shell(0, "headroom when site --request job.yaml 2>&1 || true").out;
    assert_contains(said, "the answer is for all 20 pods at once");
    assert_contains(said, "managedBy");
}

TEST(a_slip_in_a_job_is_refused_at_its_line)
{
    static const char *const SLIPS[] = {"nodeSelector: {a: b}", "priorityClassName: high",
                                        "suspnd: true", "completionMode: indexed"};
    write_nodes();
    for (size_t index = 0; index < sizeof SLIPS / sizeof *SLIPS; index++) {
        write_file("site/job.yaml", kube_job("name: j", SLIPS[index], 1));
        assert_contains(shell(2, "headroom run site").err, "site/job.yaml:5: ");
    }

    write_file("site/job.yaml", kube_pod("p", "containers: [{tolerations: [{key: gpu}]}]"));
    assert_contains(shell(2, "headroom run site").err, "job.yaml:5: `tolerations` belongs in");
    write_file("site/job.yaml",
               kube_pod("p", "containers: [{}], initContainers: [{restartPolicy: always}]"));
    assert_contains(shell(2, "headroom run site").err, "job.yaml:5: unknown restartPolicy");
    write_file("site/job.yaml", kube_pod("p", "containers: [{command: [sleep, '1']}], resources: "
                                              "{limits: {nvidia.com/gpu: 1}}"));
    assert_contains(shell(0, "headroom run site").err, "only a container may ask for");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_pod_that_a_later_dump_lacks_holds_no_node),
        SANDBOXED(a_list_of_other_pods_deletes_none),
        SANDBOXED(a_node_that_was_replaced_counts_once),
        SANDBOXED(ranks_that_kueue_admitted_start_together),
        SANDBOXED(when_names_a_deadlock),
        SANDBOXED(a_lack_of_queues_is_named_only_if_there_are_none),
        SANDBOXED(kueue_ends_a_job_at_its_longest_time),
        SANDBOXED(what_an_answer_leaves_out_is_named),
        SANDBOXED(a_slip_in_a_job_is_refused_at_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
