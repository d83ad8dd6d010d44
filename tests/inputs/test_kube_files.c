// The forms of Kubernetes' files, Nodes as a cluster, and a folder as a site.
#include "tests/support/kube_files.h"

#define GPU_NODE "cpu: 63750m, memory: 500Gi, nvidia.com/gpu: 8"
#define JSON_NODE(kind, name)                                                                      \
    "{" kind "\"metadata\": {\"name\": \"" name "\"},\n\"status\": {\"allocatable\": {\"cpu\": "   \
    "4}}}"
#define ITS_KIND "\"apiVersion\": \"v1\", \"kind\": \"Node\", "
#define YAML_NODE(name) "metadata: {name: " name "}, status: {allocatable: {cpu: 4}}"

static const json_t *shown(const char *arguments)
{
    return parsed(shell(0, "headroom show %s --json", arguments).out);
}

// Such as "a100*2 cpu*1 ".
static const char *pools_of(const char *nodes)
{
    write_file("nodes.yaml", nodes);
    const char *pools = "";
    size_t index;
    const json_t *pool;
    const json_t *list = json_object_get(shown("nodes.yaml"), "pools");
    json_array_foreach (list, index, pool)
        pools = text_of("%s%s*%g ", pools, json_string_value(json_object_get(pool, "name")),
                        json_number_at(pool, "nodes"));
    return pools;
}

TEST(every_form_of_file_gives_the_same_nodes)
{
    static const char *const FORMS[] = {
        "{\"apiVersion\": \"v1\", \"items\": [" JSON_NODE(ITS_KIND, "a") "," JSON_NODE(
            ITS_KIND, "b") "], \"kind\": \"List\"}",
        "{\"kind\": \"NodeList\", \"apiVersion\": \"v1\", \"items\": [" JSON_NODE(
            "", "a") "," JSON_NODE("", "b") "]}",
        "[" JSON_NODE(ITS_KIND, "a") ", null, " JSON_NODE(ITS_KIND, "b") "]",
        JSON_NODE(ITS_KIND, "a") "\n" JSON_NODE(ITS_KIND, "b"),
        "\xef\xbb\xbf" JSON_NODE(ITS_KIND, "a") "\r\n---\r\n{kind: Node, " YAML_NODE("b") "}\r\n",
        "apiVersion: v1\nitems:\n- {" YAML_NODE("a") "}\n- {" YAML_NODE("b") "}\nkind: NodeList\n",
        "apiVersion: v1\nkind: List\nitems:\n- &first {kind: Node, " YAML_NODE(
            "a") "}\n"
                 "- {kind: Service}\n- {<<: *first, metadata: {name: b}}\n",
        "# Source: a chart\n---\n---\n{apiVersion: v1, kind: Node, " YAML_NODE(
            "a") "}\n---\n"
                 "{apiVersion: v1, kind: Node, " YAML_NODE("b") "}\n---\n",
    };
    for (size_t index = 0; index < sizeof FORMS / sizeof *FORMS; index++)
        assert_string_equal(pools_of(FORMS[index]), "cpu*2 ");
}

TEST(broken_json_is_refused_at_its_line)
{
    const char *whole = "{\"apiVersion\": \"v1\", \"items\": [\n" JSON_NODE(ITS_KIND, "a") "\n]}";
    write_file("nodes.json", replaced(whole, "4}", "4,}"));
    assert_contains(shell(2, "headroom show nodes.json").err, "nodes.json:3: the JSON is broken");
    write_file("nodes.json", replaced(whole, "\n]}", ""));
    assert_contains(shell(2, "headroom show nodes.json").err,
                    "nodes.json:3: the JSON ends too soon");
    write_file("nodes.json", replaced(whole, "4}", "\"four\"}"));
    assert_contains(shell(2, "headroom show nodes.json").err, "nodes.json:3: this is no quantity");
}

TEST(pools_are_named_for_what_their_nodes_are)
{
    const char *model = "nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3";
    const char *nodes = text_of(
        "%s%s%s%s%s%s", kube_node("a", text_of("%s, zone: a", model), GPU_NODE, ""),
        kube_node("b", text_of("%s, zone: b", model), replaced(GPU_NODE, "500Gi", "499Gi"), ""),
        kube_node("c", model, GPU_NODE, "unschedulable: true"),
        replaced(kube_node("d", model, GPU_NODE, ""), "status: {",
                 "status: {conditions: [{type: Ready, status: Unknown}], "),
        kube_node("e", "eks.amazonaws.com/nodegroup: web.large", "cpu: 4", ""),
        kube_node("f", model, replaced(GPU_NODE, "gpu: 8", "gpu: 7"), ""));
    assert_string_equal(pools_of(nodes),
                        "h100*2 h100-cordoned*1 h100-not-ready*1 web-large*1 h100-7gpu*1 ");

    // Only the nodes in service take pods, and a label still tells those of one pool apart.
    shell(0, "headroom run nodes.yaml --out out --no-report --workload '{all: {count: 3, gpus: 8, "
             "runtime: 1h}, zoned: {count: 2, labels: {zone: b}, cpus: 40, runtime: 1h}}'");
    assert_cell("out/jobs.csv", "all-1", "wait", "0");
    assert_cell("out/jobs.csv", "all-2", "wait", "3600");
    assert_cell("out/jobs.csv", "zoned-1", "wait", "3600");
}

TEST(labels_that_differ_on_every_node_make_no_pools)
{
    const char *nodes = "";
    for (int number = 0; number < 40; number++) {
        const char *labels = text_of("kubernetes.io/hostname: n%d, serial: s%d", number, number);
        nodes = text_of("%s%s", nodes, kube_node(text_of("n%d", number), labels, GPU_NODE, ""));
    }
    assert_string_equal(pools_of(nodes), "gpu*40 ");

    write_file("pod.yaml", kube_pod("p", "nodeSelector: {kubernetes.io/hostname: n7}, "
                                         "containers: [{command: [sh, -c, sleep 1m]}]"));
    const char *said =
        shell(0, "headroom run pod.yaml --cluster nodes.yaml --out out --no-report").err;
    assert_contains(said, "the label serial differs on every node");
    assert_contains(read_file("out/allocations.csv"), "n7");
    assert_cell("out/jobs.csv", "p", "end", "60");
}

TEST(slices_and_other_resources_are_counted_by_their_names)
{
    write_file("nodes.yaml",
               kube_node("n", "", "cpu: 8, nvidia.com/mig-1g.10gb: 2, hugepages-2Mi: 6Mi", ""));
    const char *job = kube_job("name: j", "parallelism: 3", 1);
    write_file("jobs.yaml",
               text_of("%s%s", replaced(job, "nvidia.com/gpu", "nvidia.com/mig-1g.10gb"),
                       replaced(replaced(job, "name: j", "name: h"), "nvidia.com/gpu: 1",
                                "hugepages-2Mi: 2Mi")));

    const char *said =
        shell(0, "headroom run jobs.yaml --cluster nodes.yaml --out out --no-report").err;
    assert_contains(said, "is in no figure of GPUs");
    assert_cell("out/jobs.csv", "j_1", "start", "0");
    assert_cell("out/jobs.csv", "j_2", "start", "600");
    assert_cell("out/jobs.csv", "h_2", "start", "0");
}

static void write_site(void)
{
    write_one_node();
    shell(0, "mkdir site && mv nodes.yaml site/a && echo hello >site/notes");
    write_file("site/b",
               "{\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"p\", "
               "\"ownerReferences\": [{\"kind\": \"Node\", \"name\": \"n0\"}]},\n"
               "\"spec\": {\"containers\": [{\"command\": [\"sleep\", \"9\"]}]}}");
    write_file("site/c", kube_job("name: j", "parallelism: 2", 8));
    write_file("site/d", "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: "
                         "high}, value: 9}");
    write_file("site/e", "{apiVersion: v1, kind: Service}");
    write_file("site/f", "apiVersion: v1\nkind: ConfigMap\ndata:\n  config.yaml: |\n"
                         "    apiVersion: kubescheduler.config.k8s.io/v1\n"
                         "    kind: KubeSchedulerConfiguration\n");
}

TEST(a_folder_says_what_each_file_was_taken_for)
{
    write_site();
    const char *said = shell(0, "headroom show site | tr -s ' '").out;
    assert_contains(said, "placement kubernetes");
    assert_contains(said, "Workload 3 jobs");
    assert_contains(
        said, "\na 1 Node\nb Pods\nc Jobs\nd 1 PriorityClass\nf 1 KubeSchedulerConfiguration\n");
    assert_contains(said, "\ne it has no kind of object that is read\n");

    // Its rules stay on another cluster.
    assert_lacks(shell(0, "headroom run site --cluster '{big: {nodes: 1, cpus: 8, gpus: 16}}' "
                          "--workload '{mine: {count: 1, runtime: 1h, priority_class: high}}'")
                     .err,
                 "rejected");
}

TEST(a_fault_in_a_folder_names_its_own_file_and_line)
{
    write_site();
    write_file("site/c", kube_job("name: j", "parallelism: many", 8));
    assert_contains(shell(2, "headroom run site").err, "site/c:5: spec.parallelism");

    shell(0, "rm site/a");
    assert_contains(shell(2, "headroom run site").err, "there is no Node");
}

TEST(one_file_may_have_the_nodes_and_the_pods)
{
    write_one_node();
    write_file("all.yaml",
               text_of("%s%s", kube_job("name: j", "parallelism: 2", 8), read_file("nodes.yaml")));
    assert_near(json_number_at(parsed(shell(0, "headroom run all.yaml --json").out), "makespan"),
                1200, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_form_of_file_gives_the_same_nodes),
        SANDBOXED(broken_json_is_refused_at_its_line),
        SANDBOXED(pools_are_named_for_what_their_nodes_are),
        SANDBOXED(labels_that_differ_on_every_node_make_no_pools),
        SANDBOXED(slices_and_other_resources_are_counted_by_their_names),
        SANDBOXED(a_folder_says_what_each_file_was_taken_for),
        SANDBOXED(a_fault_in_a_folder_names_its_own_file_and_line),
        SANDBOXED(one_file_may_have_the_nodes_and_the_pods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
