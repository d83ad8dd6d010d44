// What `stress` sends to Kubernetes, what it refuses to, and what it leaves there.
#include "tests/support/fake_head.h"
#include "tests/support/stress.h"

#define KUBERNETES " --api kubernetes --target %s "
#define IN_NAMESPACE KUBERNETES "--namespace load "

static const char *start_cluster(enum kubernetes_fault fault)
{
    return fake_start((struct fake_config){.kubernetes = {.is_on = true, .fault = fault}});
}

// The Job that a dry run shows.
static json_t *job_for(const char *keys, const char *options)
{
    const char *url = start_cluster(KUBERNETES_WELL);
    json_t *summary = stress(0, "%s" IN_NAMESPACE "--dry-run %s",
                             steady_load(1, text_of("runtime: 2s, %s", keys)), url, options);
    assert_int_equal(fake_facts().requests, 0);
    return parsed(json_text(summary, "first_submit.body"));
}

static void expect_json(const json_t *tree, const char *path, const char *wanted)
{
    require(json_equal(json_find(tree, path), parsed(wanted)), "%s is not %s", path, wanted);
}

static void expect_refusal(const char *options, const char *words)
{
    const char *url = start_cluster(KUBERNETES_WELL);
    assert_contains(shell(2, "headroom stress %s" KUBERNETES "%s", brief_load(1), url, options).err,
                    words);
    assert_int_equal(fake_facts().requests, 0);
}

TEST(there_is_no_default_cluster_or_namespace)
{
    expect_refusal("", "no default namespace");
    expect_refusal("--namespace a/../b", "--namespace: ");
    expect_refusal("--namespace load --follow status", "use watch or list");
    expect_refusal("--namespace load --kubeconfig lab", "does not go with --kubeconfig");

    struct said said =
        shell(2, "KUBECONFIG=lab headroom stress head-burst --api kubernetes --namespace load");
    assert_contains(said.err, "no default cluster");
}

TEST(a_job_has_labels_a_deadline_and_a_time_to_live)
{
    json_t *job = job_for("cpus: 0.5, gpus: 2, memory: 1MiB", "--max-time 10m --image mine:1");

    assert_int_equal(json_number_at(job, "spec.activeDeadlineSeconds"), 900);
    assert_int_equal(json_number_at(job, "spec.ttlSecondsAfterFinished"), 900);
    assert_string_equal(json_text(job, "spec.template.metadata.labels.headroom.mark"),
                        json_text(job, "metadata.name"));

    const json_t *container = json_array_get(json_find(job, "spec.template.spec.containers"), 0);
    assert_string_equal(json_text(container, "image"), "mine:1");
    expect_json(container, "command", "[\"sleep\", \"2\"]");
    expect_json(container, "resources.limits",
                "{\"cpu\": \"500m\", \"memory\": \"1048576\", \"nvidia.com/gpu\": \"2\"}");
}

TEST(labels_and_layouts_become_affinity)
{
    json_t *job = job_for("tasks: 4, max_per_node: 1, labels: {zone: \"!in(a,b)\"}", "");

    assert_int_equal(json_number_at(job, "spec.parallelism"), 4);
    assert_non_null(json_find(job, "spec.template.spec.affinity.podAntiAffinity"));
    expect_json(job,
                "spec.template.spec.affinity.nodeAffinity."
                "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms",
                "[{\"matchExpressions\": [{\"key\": \"zone\", \"operator\": \"NotIn\", "
                "\"values\": [\"a\", \"b\"]}]}]");
}

TEST(fields_are_merged_into_the_job)
{
    json_t *job = job_for("cpus: 1", "--field metadata.labels.kueue.x-k8s.io/queue-name=7 "
                                     "--field 'metadata={\"labels\": {\"team\": \"a\"}}' "
                                     "--field 'pod.tolerations=[{\"operator\": \"Exists\"}]' "
                                     "--field container.securityContext.runAsUser=null");

    const json_t *labels = json_find(job, "metadata.labels");
    assert_int_equal(json_object_size(labels), 4);
    assert_string_equal(json_string_value(json_object_get(labels, "kueue.x-k8s.io/queue-name")),
                        "7");
    expect_json(job, "spec.template.spec.tolerations", "[{\"operator\": \"Exists\"}]");

    const json_t *container = json_array_get(json_find(job, "spec.template.spec.containers"), 0);
    assert_null(json_find(container, "securityContext.runAsUser"));
    assert_non_null(json_find(container, "securityContext.runAsNonRoot"));
}

TEST(no_field_takes_away_what_safety_needs)
{
    static const char *const FIELDS[] = {
        "metadata.labels=null",
        "metadata.labels.headroom.run=other",
        "metadata.namespace=other",
        "spec.template.metadata=null",
        "spec.activeDeadlineSeconds=null",
        "spec.ttlSecondsAfterFinished=0",
        "spec=1",
        "container.command=[]",
        "pod.containers=[]",
    };
    for (size_t index = 0; index < LENGTH(FIELDS); index++)
        expect_refusal(text_of("--namespace load --field '%s'", FIELDS[index]), "for itself");
    expect_refusal("--namespace load --field tolerations=[]", "pod.tolerations");
}

TEST(a_misspelt_field_stops_the_test)
{
    struct said said = shell(2, "headroom stress %s" IN_NAMESPACE "--field spec.paralelism=2",
                             brief_load(3), start_cluster(KUBERNETES_WELL));

    assert_contains(said.err, "unknown field \"spec.paralelism\"");
}

TEST(nothing_is_sent_that_could_not_be_removed)
{
    const char *url = start_cluster(KUBERNETES_FORBIDS_DELETES);
    assert_contains(shell(3, "headroom stress %s" IN_NAMESPACE, brief_load(3), url).err,
                    "may not delete");
    assert_contains(
        shell(3, "headroom stress %s" KUBERNETES "--namespace other", brief_load(3), url).err,
        "forbidden");
    assert_int_equal(fake_facts().submits, 0);
}

TEST(events_that_cannot_be_read_get_a_warning)
{
    stress(0, "%s" IN_NAMESPACE "2>err", brief_load(3), start_cluster(KUBERNETES_HIDES_EVENTS));

    assert_contains(read_file("err"), "events cannot be read");
    assert_int_equal(fake_kubernetes_facts().watches, 2);
}

TEST(a_redirect_is_not_followed_and_shows_no_token)
{
    write_file("token", "k8s-canary-token");

    json_t *summary = stress(1, "%s" IN_NAMESPACE "--token-file token --out test 2>err",
                             brief_load(10), start_cluster(KUBERNETES_REDIRECTS));

    assert_contains(json_text(first_trouble(summary), "cause"), "a redirect");
    assert_string_equal(json_text(first_trouble(summary), "sample"), "Bearer *");
    assert_int_equal(fake_kubernetes_facts().followed_redirects, 0);
    shell(1, "grep -r k8s-canary test err state");
}

TEST(pods_that_outlive_their_jobs_are_reported)
{
    json_t *summary = stress(0, "%s" IN_NAMESPACE "--timeout 2s", brief_load(3),
                             start_cluster(KUBERNETES_KEEPS_PODS));

    assert_int_equal(json_number_at(summary, "cleanup.pods_left"), 3);
    assert_contains(journals(), "headroom-");
}

TEST(an_earlier_run_is_cleaned_in_its_own_namespace_only)
{
    const char *url = start_cluster(KUBERNETES_WELL);
    stress(0, "%s" IN_NAMESPACE "--keep --until 300ms", steady_load(10, "runtime: 1h"), url);
    assert_int_equal(fake_kubernetes_facts().pods, 10);

    shell(0, "headroom stress --clean all" KUBERNETES "--namespace other", url);
    assert_contains(journals(), "headroom-");

    struct said said = shell(0, "headroom stress --clean all" IN_NAMESPACE, url);
    assert_contains(said.out, "stopped 10 jobs, and deleted 10; none is left");
    assert_int_equal(fake_kubernetes_facts().pods, 0);
    assert_true(fake_kubernetes_facts().others_job_is_intact);
    assert_string_equal(journals(), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(there_is_no_default_cluster_or_namespace),
        FAKED(a_job_has_labels_a_deadline_and_a_time_to_live),
        FAKED(labels_and_layouts_become_affinity),
        FAKED(fields_are_merged_into_the_job),
        FAKED(no_field_takes_away_what_safety_needs),
        FAKED(a_misspelt_field_stops_the_test),
        FAKED(nothing_is_sent_that_could_not_be_removed),
        FAKED(events_that_cannot_be_read_get_a_warning),
        FAKED(a_redirect_is_not_followed_and_shows_no_token),
        FAKED(pods_that_outlive_their_jobs_are_reported),
        FAKED(an_earlier_run_is_cleaned_in_its_own_namespace_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
