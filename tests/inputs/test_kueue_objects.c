// Kueue's objects in a folder, as the scenario's own keys.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static const char NODES[] =
    "apiVersion: v1\nkind: Node\nmetadata: {name: n0, labels: {model: h100}}\n"
    "status: {allocatable: {cpu: 64, memory: 1Ti, nvidia.com/gpu: 8}}\n"
    "---\napiVersion: v1\nkind: Node\nmetadata: {name: n1, labels: {model: spot}}\n"
    "spec: {taints: [{key: spot, value: 'true', effect: NoSchedule}]}\n"
    "status: {allocatable: {cpu: 64, memory: 1Ti, nvidia.com/gpu: 8}}\n";

static const char KUEUE[] =
    "apiVersion: kueue.x-k8s.io/v1beta2\n"
    "kind: ClusterQueue\n"
    "metadata: {name: vision}\n"
    "spec:\n"
    "  namespaceSelector: {}\n"
    "  cohortName: lab\n"
    "  queueingStrategy: BestEffortFIFO\n"
    "  flavorFungibility: {whenCanBorrow: MayStopSearch}\n"
    "  preemption:\n"
    "    withinClusterQueue: LowerPriority\n"
    "    reclaimWithinCohort: Any\n"
    "    borrowWithinCohort: {policy: LowerPriority, maxPriorityThreshold: -5}\n"
    "  resourceGroups:\n"
    "  - coveredResources: [cpu, memory, nvidia.com/gpu]\n"
    "    flavors:\n"
    "    - name: h100\n"
    "      resources:\n"
    "      - {name: cpu, nominalQuota: 8500m, borrowingLimit: 2}\n"
    "      - {name: memory, nominalQuota: 64Gi, lendingLimit: 1G}\n"
    "      - {name: nvidia.com/gpu, nominalQuota: 4}\n"
    "    - name: spot\n"
    "      resources:\n"
    "      - {name: cpu, nominalQuota: 1G}\n"
    "      - {name: memory, nominalQuota: 100P}\n"
    "      - {name: nvidia.com/gpu, nominalQuota: 2}\n"
    "---\n"
    "apiVersion: kueue.x-k8s.io/v1beta2\n"
    "kind: ResourceFlavor\n"
    "metadata: {name: h100}\n"
    "spec: {nodeLabels: {model: h100}}\n"
    "---\n"
    "apiVersion: kueue.x-k8s.io/v1beta2\n"
    "kind: ResourceFlavor\n"
    "metadata: {name: spot}\n"
    "spec:\n"
    "  nodeLabels: {model: spot}\n"
    "  nodeTaints: [{key: spot, value: 'true', effect: NoSchedule}]\n"
    "  tolerations: [{key: spot, operator: Exists}]\n"
    "---\n"
    "apiVersion: kueue.x-k8s.io/v1beta2\n"
    "kind: LocalQueue\n"
    "metadata: {name: main, namespace: red}\n"
    "spec: {clusterQueue: vision}\n"
    "---\n"
    "apiVersion: kueue.x-k8s.io/v1beta2\n"
    "kind: WorkloadPriorityClass\n"
    "metadata: {name: urgent}\n"
    "value: 1000\n";

static void write_site(const char *kueue)
{
    shell(0, "mkdir -p site");
    write_file("site/nodes.yaml", NODES);
    write_file("site/kueue.yaml", kueue);
}

static struct play *play_site(const char *kueue, const char *policy, const char *jobs)
{
    write_site(kueue);
    return play_run("cluster: site\npolicy: {preset: kubernetes, %s}\n"
                    "workload: {all: {runtime: 100, user: red, account: main, jobs: [%s]}}\n",
                    policy, jobs);
}

static const struct association *account_of(const struct play *play, const char *name)
{
    const struct accounts *accounts = &play->scenario.policy.accounts;
    uint32_t number = accounts_find(accounts, name, NULL, NULL);
    require(number != NO_INDEX, "there is no account %s", name);
    return &accounts->associations[number];
}

static const char *parent_of(const struct play *play, const char *name)
{
    return play->scenario.policy.accounts.associations[account_of(play, name)->parent].account;
}

static const char *said_of(int status, const char *kueue)
{
    write_site(kueue);
    return shell(status, "headroom show site").err;
}

static const char *with_object(const char *kind, const char *name, const char *rest)
{
    return text_of(
        "%s---\napiVersion: kueue.x-k8s.io/v1beta2\nkind: %s\nmetadata: {name: %s}\n%s\n", KUEUE,
        kind, name, rest);
}

TEST(both_versions_give_the_same_account)
{
    const char *older = replaced(replaced(KUEUE, "v1beta2", "v1beta1"), "cohortName", "cohort");
    const char *const versions[] = {KUEUE, replaced(older, "MayStopSearch", "Borrow")};
    for (size_t index = 0; index < LENGTH(versions); index++) {
        struct play *play = play_site(versions[index], "", "{}");
        const struct cohort_terms *terms = &account_of(play, "vision")->cohort;
        assert_string_equal(parent_of(play, "vision"), "lab");
        assert_true(terms->over_own == EVICTS_LOWER && terms->over_borrowers == EVICTS_ANY);
        assert_true(terms->evicts_to_borrow && terms->max_victim_priority == -5);
        assert_false(terms->is_strict || terms->avoids_borrowing || terms->evicts_at_once);

        const struct nominal_quota *quotas = terms->quotas;
        assert_int_equal(terms->quota_count, 6);
        assert_true(quotas[0].amount == 85000 && quotas[0].max_borrowed == 2 * WHOLE);
        assert_true(quotas[1].amount == 64 * 1024 * MIB && quotas[1].max_lent == 1000000000);
        assert_true(quotas[2].amount == 4 * WHOLE && quotas[2].max_borrowed == UNLIMITED);
        assert_true(quotas[3].amount == UNLIMITED && quotas[4].amount == UNLIMITED);
        play_destroy(play);
    }
}

TEST(the_scenarios_keys_are_laid_over_the_objects)
{
    const char *jobs = "{gpus: 4}, {gpus: 2}, {gpus: 2}";
    expect_transcript(play_site(KUEUE, "", jobs), "0-100 n0, 0-100 n1, 100-200 n0");
    expect_transcript(
        play_site(KUEUE, "accounts: {vision: {flavors: {h100: {nominal: {gpus: 6}}}}}", jobs),
        "0-100 n0, 0-100 n0, 0-100 n1");
    expect_transcript(play_site(KUEUE, "accounts: {vision: {flavors: {h100: none}}}", jobs),
                      "(rejected), 0-100 n1, 100-200 n1");
}

static const char *job_of(const char *name, int second, const char *label)
{
    return text_of("---\napiVersion: batch/v1\nkind: Job\n"
                   "metadata:\n  name: %s\n  namespace: red\n"
                   "  creationTimestamp: '2026-03-01T10:00:%02dZ'\n"
                   "  labels: {kueue.x-k8s.io/queue-name: main, %s}\n"
                   "spec:\n  suspend: true\n  parallelism: 2\n  completions: 2\n"
                   "  template: {spec: {containers: [{name: c, resources: "
                   "{limits: {nvidia.com/gpu: 2}}}]}}\n",
                   name, second, label);
}

TEST(a_job_is_admitted_whole_through_its_local_queue_and_by_its_class)
{
    write_site(KUEUE);
    write_file("jobs.yaml",
               text_of("%s%s", job_of("plain", 0, ""),
                       job_of("pressing", 10, "kueue.x-k8s.io/priority-class: urgent")));
    expect_transcript(play_run("cluster: site\npolicy: kubernetes\n"
                               "workload: {all: {trace: jobs.yaml, runtime: 100}}\n"),
                      "0-10 n0 + 110-210 n0, 10-110 n0");
}

TEST(a_job_whose_queue_does_not_exist_never_runs)
{
    write_site(KUEUE);
    write_file("jobs.yaml", replaced(job_of("lost", 0, ""), "main", "gone"));
    expect_transcript(play_run("cluster: site\npolicy: kubernetes\n"
                               "workload: {all: {trace: jobs.yaml, runtime: 100}}\n"),
                      "(rejected)");
}

TEST(cohorts_make_a_tree_whatever_their_names)
{
    struct play *play = play_site(
        replaced(
            with_object("Cohort", "lab",
                        "spec: {parentName: root, resourceGroups: [{coveredResources: [cpu], "
                        "flavors: [{name: h100, resources: [{name: cpu, nominalQuota: 3}]}]}]}"),
            "lab", "vision"),
        "", "{}");
    assert_string_equal(parent_of(play, "vision"), "vision_cohort");
    assert_string_equal(parent_of(play, "vision_cohort"), "root_cohort");
    assert_int_equal(account_of(play, "vision_cohort")->cohort.quotas[0].amount, 3 * WHOLE);
    play_destroy(play);
}

TEST(a_resource_without_quota_is_refused_unless_the_configuration_excludes_some)
{
    const char *kueue = replaced(KUEUE, "memory", "pods");
    kueue = replaced(replaced(kueue, "64Gi", "9"), ", lendingLimit: 1G", "");
    expect_transcript(play_site(kueue, "", "{memory: 1GiB}"), "(rejected)");

    kueue = text_of("%s---\napiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\n"
                    "resources: {excludeResourcePrefixes: [memory]}\n",
                    kueue);
    expect_transcript(play_site(kueue, "", "{memory: 1GiB}"), "0-100 n0");
}

TEST(a_queue_that_admits_nothing_says_so)
{
    static const struct {
        const char *old, *new, *warning;
    } CASES[] = {
        {"cohortName: lab", "stopPolicy: Hold", "kueue.yaml:6: the ClusterQueue vision is stopped"},
        {"- name: spot", "- name: gone", "names a flavor that does not exist"},
        {"clusterQueue: vision", "clusterQueue: gone", "names a ClusterQueue that does not exist"},
        {"  namespaceSelector: {}\n", "", "which selects no namespace"},
        {"Selector: {}", "Selector: {matchLabels: {kubernetes.io/metadata.name: blue}}",
         "red/main is in a namespace that its ClusterQueue does not select"},
        {"Selector: {}",
         "Selector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, "
         "values: [red]}]}",
         "does not select"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const char *kueue = replaced(KUEUE, CASES[index].old, CASES[index].new);
        assert_contains(said_of(0, kueue), CASES[index].warning);
        expect_transcript(play_site(kueue, "", "{}"), "(rejected)");
    }
}

TEST(what_is_not_modelled_is_named)
{
    static const struct {
        const char *old, *new, *warning;
    } CASES[] = {
        {"cohortName: lab", "fairSharing: {weight: 2}", "kueue.yaml:6: Kueue's fair sharing"},
        {"cohortName: lab", "admissionChecks: [boot]", "admission checks"},
        {"cohortName: lab", "somethingNew: 1", "`somethingNew`"},
        {"whenCanBorrow: MayStopSearch", "preference: PreemptionOverBorrowing", "`preference`"},
        {"{nodeLabels: {model: h100}}", "{topologyName: racks}", "topology-aware scheduling"},
        {"Selector: {}", "Selector: {matchLabels: {team: red}}", "labels other than the name"},
        {"name: main", "name: default", "the LocalQueue `default`"},
    };
    assert_lacks(said_of(0, KUEUE), "not modelled");
    for (size_t index = 0; index < LENGTH(CASES); index++)
        assert_contains(said_of(0, replaced(KUEUE, CASES[index].old, CASES[index].new)),
                        CASES[index].warning);
    assert_contains(said_of(0, with_object("AdmissionCheck", "boot", "")),
                    "Kueue's AdmissionCheck is not modelled");
}

TEST(bad_objects_are_refused_at_their_line)
{
    static const struct {
        const char *old, *new, *error;
    } CASES[] = {
        {"BestEffortFIFO", "FIFO", "kueue.yaml:7: "},
        {"cohortName", "cohortname", "kueue.yaml:6: "},
        {"reclaimWithinCohort: Any", "reclaimWithinCohort: All", "kueue.yaml:11: "},
        {"Threshold: -5", "Threshold: low", "kueue.yaml:12: "},
        {"8500m", "8 cores", "kueue.yaml:18: "},
        {"nominalQuota: 4", "nominalQuota: -4", "kueue.yaml:20: "},
        {", nominalQuota: 4", "", "kueue.yaml:20: a flavor's resource needs"},
        {"[cpu, memory,", "[cpu,", "kueue.yaml:16: the flavor h100 must list"},
        {"- name: spot", "- name: h100", "kueue.yaml:21: the flavor h100 is listed twice"},
        {"{name: spot}", "{name: h100}", "kueue.yaml:32: the ResourceFlavor h100 is also at"},
        {"effect: NoSchedule", "effect: Never", "kueue.yaml:37: "},
        {"kind: ResourceFlavor", "kind: Other", "kueue.yaml:16: there is no ResourceFlavor h100"},
        {"value: 1000", "", "kueue.yaml:45: a WorkloadPriorityClass needs a `value`"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++)
        assert_contains(said_of(2, replaced(KUEUE, CASES[index].old, CASES[index].new)),
                        CASES[index].error);
    assert_contains(said_of(2, with_object("Cohort", "lab", "spec: {parentName: lab}")),
                    "kueue.yaml:53: lab is its own ancestor");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(both_versions_give_the_same_account),
        SANDBOXED(the_scenarios_keys_are_laid_over_the_objects),
        SANDBOXED(a_job_is_admitted_whole_through_its_local_queue_and_by_its_class),
        SANDBOXED(a_job_whose_queue_does_not_exist_never_runs),
        SANDBOXED(cohorts_make_a_tree_whatever_their_names),
        SANDBOXED(a_resource_without_quota_is_refused_unless_the_configuration_excludes_some),
        SANDBOXED(a_queue_that_admits_nothing_says_so),
        SANDBOXED(what_is_not_modelled_is_named),
        SANDBOXED(bad_objects_are_refused_at_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
