// A site's KubeSchedulerConfiguration, PriorityClasses and ResourceQuotas, and the scenario's own
// keys for them, as a user meets them.
#include "tests/support/sandbox.h"

static const char NODES[] =
    "apiVersion: v1\nkind: Node\nmetadata: {name: n0}\n"
    "status: {allocatable: {cpu: 8, memory: 32Gi, pods: 110, nvidia.com/gpu: 2}}\n";

#define SCHEDULER "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
#define QUOTA "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: compute, namespace: team}\n"
#define CLASS "apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: high}\n"

// The second job could preempt the first.
static void write_site(const char *rules)
{
    shell(0, "mkdir -p site");
    write_file("site/nodes.yaml", NODES);
    write_file("site/rules.yaml", rules);
    write_file("s.yaml", "cluster: site\nworkload: {team: {runtime: 100, gpus: 2, jobs: "
                         "[{submit: 0}, {submit: 10, priority: 5}]}}");
}

static double figure(const char *options, const char *name)
{
    return json_number_at(parsed(shell(0, "headroom run s.yaml --json %s", options).out), name);
}

static void expect_text(const char *text, const char *part)
{
    require(strstr(text, part), "'%s' is not in: %s", part, text);
}

TEST(a_scenario_changes_single_values_of_the_site)
{
    write_site(QUOTA "spec: {hard: {requests.nvidia.com/gpu: 1}}\n");
    assert_true(figure("", "jobs.rejected") == 2);
    assert_true(figure("--set policy.resource_quotas.team.compute.gpus=2", "jobs.rejected") == 0);
    assert_true(figure("--set policy.resource_quotas=none", "jobs.rejected") == 0);
}

TEST(a_site_may_turn_preemption_off_and_a_scenario_turn_it_on)
{
    write_site(SCHEDULER "profiles: [{plugins: {postFilter: {disabled: [{name: '*'}]}}}]\n");
    assert_true(figure("", "makespan") == 200);
    assert_true(figure("--set policy.preempt.min_runtime=0", "makespan") == 210);
}

TEST(a_saved_scenario_keeps_the_preemption_of_its_preset_and_no_other)
{
    static const struct {
        const char *options;
        double makespan;
    } CASES[] = {{"--cluster '{a: {cpus: 8, gpus: 2}}' --policy kubernetes", 210},
                 {"--policy '{preset: easy, order: priority}'", 200}};
    write_site(CLASS "value: 5\n");
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        shell(0, "rm -rf out && headroom run s.yaml %s --out out --no-report",
              CASES[index].options);
        json_t *again = parsed(shell(0, "headroom run out/scenario.yaml --json").out);
        assert_true(json_number_at(again, "makespan") == CASES[index].makespan);
    }
}

TEST(what_is_not_modelled_is_named)
{
    write_site(SCHEDULER "extenders: [{urlPrefix: x}]\n"
                         "profiles:\n"
                         "- plugins: {multiPoint: {enabled: [{name: Coscheduling}], disabled: "
                         "[{name: ImageLocality}]}}\n"
                         "  pluginConfig: [{name: NodeAffinity, args: {addedAffinity: {}}}]\n"
                         "- schedulerName: other\n"
                         "---\n" QUOTA
                         "spec: {hard: {count/jobs.batch: 4, requests.storage: 1Ti, pods: 4}}\n");
    const char *warnings = shell(0, "headroom run s.yaml").err;
    expect_text(warnings, "rules.yaml:3: an extender is not modelled");
    expect_text(warnings, "rules.yaml:5: enabling the plugin Coscheduling");
    expect_text(warnings, "rules.yaml:6: addedAffinity of the plugin NodeAffinity");
    expect_text(warnings, "rules.yaml:7: the further profile other");
    expect_text(warnings, "a quota on count/jobs.batch");
    expect_text(warnings, "a quota on requests.storage");
    assert_null(strstr(warnings, "ImageLocality"));
}

TEST(a_bad_file_is_refused_at_its_line)
{
    static const char *const CASES[][2] = {
        {CLASS "value: high\n", "rules.yaml:4: value:"},
        {CLASS "value: 1\npreemptionPolicy: never\n", "rules.yaml:5: unknown preemptionPolicy"},
        {QUOTA "spec: {hard: {cpu: lots}}\n", "rules.yaml:4: "},
        {QUOTA "spec: {hard: {cpu: 1}, scopes: [Ending]}\n", "rules.yaml:4: unknown scope"},
        {SCHEDULER "profiles: {schedulerName: a}\n", "rules.yaml:3: `profiles` must be a list"},
        {SCHEDULER "profiles:\n- pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: "
                   "{type: Most}}}]\n",
         "rules.yaml:4: unknown scoring strategy"},
        {SCHEDULER "---\n" SCHEDULER, "rules.yaml:4: this is a second"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        write_site(CASES[index][0]);
        expect_text(shell(2, "headroom run s.yaml").err, CASES[index][1]);
    }
}

TEST(a_bad_key_is_refused_with_its_remedy)
{
    static const char *const CASES[][2] = {
        {"cluster.h100.taints=gpu", "KEY=VALUE:EFFECT"},
        {"workload.training.tolerations=gpu:Never", "is no list of tolerations"},
        {"'workload.training.affinity=model in a100'", "is no selector"},
        {"workload.training.preferred_affinity=zone=a", "a weight from 1 to 100"},
        {"workload.training.pod.bar=true", "did you mean"},
        {"policy.scoring.strategy=RequestedToCapacityRatio", "needs a `shape`"},
        {"policy.scoring.resources.gpu=5", "did you mean"},
        {"policy.resource_quotas.team.gpus=4", "has a name within its namespace"},
        {"policy.resource_quotas.team.compute.scope=class=a", "unknown key 'class'"},
        {"'policy={scoring: {}}'", "it needs placement: kubernetes"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++)
        expect_text(shell(2, "headroom run kubernetes --set %s", CASES[index][0]).err,
                    CASES[index][1]);
}

TEST(in_the_built_in_scenario_most_allocated_shortens_the_waits_of_large_pods)
{
    shell(0, "headroom scenarios kubernetes > s.yaml");
    static const char WAIT[] = "streams.training.wait.mean";
    double by_default = figure("--replications 1", WAIT);
    double packed = figure("--replications 1 --set policy.scoring.strategy=MostAllocated "
                           "--set policy.scoring.resources.gpus=5",
                           WAIT);
    assert_true(by_default > 5 * packed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_scenario_changes_single_values_of_the_site),
        SANDBOXED(a_site_may_turn_preemption_off_and_a_scenario_turn_it_on),
        SANDBOXED(a_saved_scenario_keeps_the_preemption_of_its_preset_and_no_other),
        SANDBOXED(what_is_not_modelled_is_named),
        SANDBOXED(a_bad_file_is_refused_at_its_line),
        SANDBOXED(a_bad_key_is_refused_with_its_remedy),
        SANDBOXED(in_the_built_in_scenario_most_allocated_shortens_the_waits_of_large_pods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
