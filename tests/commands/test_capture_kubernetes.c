// `capture --context`: what it asks kubectl, what it saves, and what it does when kubectl fails.
// Every secret here has CANARY in it, and every name that identifies somebody has curie.
#include "base/util/array.h"
#include "tests/support/sandbox.h"

// Only the stand-in is on the PATH, so a real kubectl can never run.
#define CAPTURE "own=$(command -v headroom); PATH=$PWD/bin $own capture "

// It answers from api/RESOURCE, or api/RESOURCE.2 for a later page. If there is an
// api/FILE.error, it fails with that instead.
static const char KUBECTL[] =
    "#!/bin/sh\n"
    "PATH=/usr/bin:/bin\n"
    "echo \"$*\" >> calls\n"
    "[ -e said ] && [ ! -e listed ] && cp said listed\n"
    "for path; do :; done\n"
    "name=${path%%\\?*}; file=api/${name##*/}\n"
    "case $path in *continue=*) file=$file.2;; esac\n"
    "[ -e $file.error ] && { cat $file.error >&2; exit 1; }\n"
    "[ -e $file ] || { echo 'Error from server (NotFound): no such thing' >&2; exit 1; }\n"
    "cat $file\n";

#define SECRETS                                                                                    \
    "'labels': {'token': 'CANARY', 'kueue.x-k8s.io/queue-name': 'curie-local'}, "                  \
    "'annotations': {'kubectl.kubernetes.io/last-applied-configuration': 'CANARY\\u0000'}, "       \
    "'managedFields': [{'manager': 'CANARY'}]"

#define CREATED "'creationTimestamp': '2026-03-01T10:00:00Z'"

// In this JSON, ' stands for ".
static void serve_page(const char *file, const char *next, const char *items)
{
    const char *page = text_of("{'metadata': {'continue': '%s'}, 'items': [%s]}", next, items);
    write_file(text_of("api/%s", file), replaced(page, "'", "\""));
}

static const char *node(const char *name, const char *team)
{
    return text_of("{'metadata': {'name': '%s', 'annotations': {'a': 'CANARY'}, 'labels': "
                   "{'kubernetes.io/hostname': '%s', 'curie.org/team': '%s', 'rack': '7'}}, "
                   "'spec': {'providerID': 'CANARY', 'taints': [{'key': 'curie.org/team', "
                   "'value': '%s', 'effect': 'NoSchedule'}]}, "
                   "'status': {'addresses': [{'address': 'CANARY'}], 'allocatable': "
                   "{'cpu': '8', 'memory': '64Gi', 'nvidia.com/gpu': '4', 'pods': '110'}}}",
                   name, name, team, team);
}

static const char *pod_spec(const char *command, const char *more)
{
    return text_of("{%s 'containers': [{'name': 'CANARY', 'image': 'CANARY', %s, "
                   "'env': [{'name': 'KEY', 'value': 'CANARY'}], "
                   "'resources': {'limits': {'cpu': '1', 'nvidia.com/gpu': '4'}}}], "
                   "'volumes': [{'name': 'CANARY'}], 'priorityClassName': 'curie-high', "
                   "'nodeSelector': {'curie.org/team': 'curie-a'}, 'tolerations': "
                   "[{'key': 'curie.org/team', 'value': 'curie-a', 'effect': 'NoSchedule'}]}",
                   more, command);
}

static const char *pod(const char *name, const char *command)
{
    return text_of("{'metadata': {'name': '%s', 'namespace': 'curie', " CREATED "}, 'spec': %s, "
                   "'status': {'phase': 'Pending', 'message': 'CANARY'}}",
                   name, pod_spec(command, "'activeDeadlineSeconds': 900,"));
}

static void install_cluster(void)
{
    shell(0, "mkdir bin api");
    write_file("bin/kubectl", KUBECTL);
    shell(0, "chmod +x bin/kubectl");

    serve_page("nodes", "",
               text_of("%s, %s", node("curie-1", "curie-b"), node("curie-2", "curie-a")));
    serve_page("priorityclasses", "",
               "{'metadata': {'name': 'curie-high'}, 'value': 1000000, 'description': 'CANARY'}");
    serve_page("resourcequotas", "",
               "{'metadata': {'name': 'curie-quota', 'namespace': 'curie'}, "
               "'spec': {'hard': {'requests.nvidia.com/gpu': '16'}}}");
    serve_page("jobs", "",
               text_of("{'metadata': {'name': 'curie-job', 'namespace': 'curie', " CREATED
                       ", " SECRETS "}, 'spec': {'template': {'spec': %s}}}",
                       pod_spec("'command': ['sh', '-c'], 'args': ['sleep 300']", "")));
    serve_page("pods", "a+/=", pod("curie-z", "'command': ['sleep', '600']"));
    serve_page("pods.2", "", pod("curie-a", "'command': ['sh', '-c', 'sleep 5; login CANARY']"));
}

static void install_kueue(void)
{
    write_file("api/kueue.x-k8s.io", "{\"preferredVersion\": {\"version\": \"v1beta1\"}}");
    serve_page("clusterqueues", "",
               "{'metadata': {'name': 'curie-queue'}, 'spec': {'cohort': 'curie-all', "
               "'namespaceSelector': {}, 'resourceGroups': [{'coveredResources': "
               "['cpu', 'nvidia.com/gpu'], 'flavors': [{'name': 'curie-flavor', 'resources': ["
               "{'name': 'cpu', 'nominalQuota': 8}, "
               "{'name': 'nvidia.com/gpu', 'nominalQuota': '4'}]}]}]}}");
    serve_page("localqueues", "",
               "{'metadata': {'name': 'curie-local', 'namespace': 'curie'}, "
               "'spec': {'clusterQueue': 'curie-queue'}}");
    serve_page("resourceflavors", "", "{'metadata': {'name': 'curie-flavor'}, 'spec': {}}");
}

static void refuse(const char *resource)
{
    write_file(text_of("api/%s.error", resource), "Error from server (Forbidden): not for you\n");
}

static const json_t *item_of(const char *path, size_t index)
{
    return json_array_get(json_object_get(parsed(read_file(path)), "items"), index);
}

TEST(only_announced_reads_of_the_named_context_run)
{
    install_cluster();
    install_kueue();

    shell(0, CAPTURE "site --context lab --kubeconfig conf 2> said");

    shell(1, "grep -v '^--kubeconfig=conf --context=lab get --raw /' calls");
    assert_contains(read_file("listed"), "kubectl --kubeconfig=conf --context=lab get --raw PATH");
    shell(0, "grep -v continue= calls | sed 's/.* /  /; s/v1beta1/VERSION/' > ran; "
             "grep '^  /' listed | diff - ran >&2");
    assert_contains(read_file("calls"), "/api/v1/pods?limit=2000&continue=%61%2B%2F%3D\n");
    assert_string_equal(json_text(item_of("site/clusterqueues.json", 0), "apiVersion"),
                        "kueue.x-k8s.io/v1beta1");
}

TEST(no_secret_is_saved)
{
    install_cluster();

    struct said said = shell(0, CAPTURE "site --context lab --json");

    shell(1, "grep -r CANARY site");
    assert_lacks(said.err, "warning");
    assert_int_equal(json_number_at(parsed(said.out), "files.pods.json"), 2);
    assert_contains(read_file("site/pods.json"), "\"command\":[\"sleep\",\"600\"]");
    assert_contains(read_file("site/jobs.json"), "\"args\":[\"sleep 300\"]");
    assert_contains(read_file("site/priorityclasses.json"), "\"value\":1000000}");
    assert_false(file_exists("site/clusterqueues.json"));
    assert_string_equal(shell(0, "stat -c %%a site/pods.json").out, "600\n");
}

TEST(pseudonyms_keep_the_references)
{
    install_cluster();
    install_kueue();

    shell(0, CAPTURE "site --context curie --anonymize");

    shell(1, "grep -r -e curie -e CANARY site");
    const json_t *second = item_of("site/nodes.json", 1);
    assert_string_equal(json_text(second, "metadata.labels.kubernetes.io/hostname"), "node2");
    assert_string_equal(json_text(second, "metadata.labels.label2"), "7");
    assert_string_equal(json_text(second, "metadata.labels.label1"),
                        json_text(item_of("site/pods.json", 0), "spec.nodeSelector.label1"));
    assert_string_equal(
        json_text(item_of("site/jobs.json", 0), "metadata.labels.kueue.x-k8s.io/queue-name"),
        json_text(item_of("site/localqueues.json", 0), "metadata.name"));
}

// What `when` and `run` say of a folder, as of a fixed moment.
static const char *answers_for(const char *folder)
{
    write_file(text_of("%s/date.txt", folder), "2026-03-01T10:01:00Z\n");
    return shell(0, "cd %s && headroom when . 2>&1 && headroom run . 2>&1", folder).out;
}

TEST(a_capture_gives_the_results_of_the_whole_objects)
{
    install_cluster();
    serve_page("pods", "",
               text_of("%s, %s", pod("curie-z", "'command': ['sleep', '600']"),
                       pod("curie-a", "'command': ['login', 'CANARY']")));
    shell(0, CAPTURE "plain --context lab; " CAPTURE "anonymous --context lab --anonymize");
    shell(0, "mkdir whole; for file in plain/*.json; do name=$(basename $file .json); "
             "{ head -n 1 $file | sed 's/\"items.*//'; tail -c +2 api/$name; } > whole/$name.json; "
             "done");

    const char *plain = answers_for("plain");
    assert_contains(plain, "3 waiting");
    assert_string_equal(answers_for("whole"), plain);

    // Only the names differ, and the widths of their columns.
    write_file("plain.txt", plain);
    write_file("anonymous.txt", answers_for("anonymous"));
    shell(0, "sed -E -i 's/curie[-a-z]*|(job|namespace)[0-9]+/NAME/g' *.txt; diff -b plain.txt "
             "anonymous.txt >&2");
}

TEST(a_refused_kind_is_named_with_its_cost)
{
    install_cluster();
    install_kueue();
    refuse("priorityclasses");
    refuse("clusterqueues");

    struct said said = shell(0, CAPTURE "site --context lab --namespace curie");

    assert_contains(said.err, "so only pods that exist have their priorities");
    assert_contains(said.err, "so its quotas cannot be applied");
    assert_contains(read_file("site/capture.txt"), "Hidden=namespaces,priorityclasses,kueue\n");
    assert_contains(read_file("calls"), " /api/v1/namespaces/curie/pods?");
    assert_false(file_exists("site/localqueues.json"));
    assert_contains(shell(0, "headroom when site").err, "lacks all namespaces but one");
}

TEST(a_list_is_saved_whole_or_nothing_is)
{
    const struct {
        const char *breakage;
        const char *message;
    } cases[] = {
        {"printf 'CANARY\\nerror: lost\\nCANARY' > api/pods.2.error", "\"error: lost\""},
        {"echo 'Error from server (Expired): old' > api/pods.2.error", "dropped the list"},
        {"echo 'Error from server (Forbidden)' > api/pods.2.error", "refused a later page"},
        {"truncate -s -9 api/pods.2", "not the next page"},
        {"cp api/pods api/pods.2", "not the next page"},
        {"echo 'Error from server (Forbidden)' > api/pods.error", "the earlier capture in site"},
        {"rm bin/kubectl", "not on the PATH"},
        {"printf '#!/bin/sh\\nexec /bin/sleep 60' > bin/kubectl", "gave no answer in 3s"},
    };
    for (size_t index = 0; index < LENGTH(cases); index++) {
        install_cluster();
        shell(0, CAPTURE "site --context lab; cp -r site before; %s", cases[index].breakage);

        struct said said = shell(3, CAPTURE "site --context lab --anonymize --timeout 3s");

        assert_contains(said.err, cases[index].message);
        assert_lacks(said.err, "CANARY");
        shell(0, "diff -r before site >&2 && rm -r bin api site before");
    }
}

TEST(nothing_runs_without_a_context)
{
    static const char *const OPTIONS[] = {
        "--kubeconfig conf",           "--namespace a",           "--context ''",
        "--context a --namespace a/b", "--context a --since 30d", "--context a --kubeconfig ''",
    };
    install_cluster();
    for (size_t index = 0; index < LENGTH(OPTIONS); index++)
        shell(2, CAPTURE "site %s", OPTIONS[index]);

    assert_contains(shell(3, CAPTURE "site").err, "for Kubernetes, give --context");
    assert_false(file_exists("calls"));
    assert_false(file_exists("site"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(only_announced_reads_of_the_named_context_run),
        SANDBOXED(no_secret_is_saved),
        SANDBOXED(pseudonyms_keep_the_references),
        SANDBOXED(a_capture_gives_the_results_of_the_whole_objects),
        SANDBOXED(a_refused_kind_is_named_with_its_cost),
        SANDBOXED(a_list_is_saved_whole_or_nothing_is),
        SANDBOXED(nothing_runs_without_a_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
