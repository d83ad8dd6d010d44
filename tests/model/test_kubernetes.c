// The preset `kubernetes`, from a scenario's own keys. Every schedule here also passes the auditor.
// tests/recorded has the cases of the real scheduler.
#include "tests/support/planted_faults.h"
#include "tests/support/sandbox.h"

#include "base/util/numbers.h"

// Each job is a map without its braces. They arrive a second apart, and run for 100 seconds.
static const char *scenario_of(const char *cluster, const char *keys, const char *const *jobs)
{
    const char *list = "";
    for (size_t index = 0; jobs[index]; index++)
        list = text_of("%s{submit: %zu, %s}, ", list, index, jobs[index]);
    return text_of("cluster: %s\npolicy: {preset: kubernetes, %s}\n"
                   "workload: {team: {runtime: 100, jobs: [%s]}}\n",
                   cluster, keys, list);
}

#define SCENARIO(cluster, keys, ...) scenario_of(cluster, keys, (const char *[]){__VA_ARGS__, NULL})
#define RUN(cluster, keys, ...) play_run("%s", SCENARIO(cluster, keys, __VA_ARGS__))

// Filters.

// The node that one job gets, where the nodes further on are smaller and so score less; or -1.
static int node_for(const char *cluster, const char *job)
{
    struct play *play = RUN(cluster, "", job);
    const struct history *history = history_of(play);
    int node = history->attempts.count > 0 ? (int)history->attempt_nodes.items[0].node : -1;
    assert_int_equal(audit(&play->run.config, schedule_of(play)).count, 0);
    play_destroy(play);
    return node;
}

TEST(every_barring_taint_needs_a_toleration)
{
    static const char CLUSTER[] =
        "{a: {cpus: 16, taints: 'gpu=yes:NoSchedule, team=red:NoExecute'},"
        " b: {cpus: 4, taints: 'gpu:NoSchedule'}}";
    assert_int_equal(node_for(CLUSTER, "cpus: 1"), -1);
    assert_int_equal(node_for(CLUSTER, "tolerations: gpu"), 1);
    assert_int_equal(node_for(CLUSTER, "tolerations: 'gpu, team=red'"), 0);
    assert_int_equal(node_for(CLUSTER, "tolerations: 'gpu, team=blue'"), 1);
    assert_int_equal(node_for(CLUSTER, "tolerations: 'gpu, team:NoSchedule'"), 1);
    assert_int_equal(node_for(CLUSTER, "tolerations: 'gpu=, team'"), 1);
    assert_int_equal(node_for(CLUSTER, "tolerations: gpu=yes"), -1);
    assert_int_equal(node_for(CLUSTER, "tolerations: '*'"), 0);
    assert_int_equal(node_for(CLUSTER, "tolerations: '*:NoSchedule'"), 1);
}

TEST(affinity_has_all_the_operators)
{
    static const char CLUSTER[] = "{a: {cpus: 16, labels: {model: a100, cores: 80}},"
                                  " b: {cpus: 8, labels: {model: h100, cores: 132, spot: yes}},"
                                  " c: {nodes: 2, cpus: 4}}";
    static const struct {
        const char *affinity;
        int node;
    } CASES[] = {
        {"model=h100", 1},
        {"model == h100", 1},
        {"model in (l4, h100)", 1},
        {"model!=a100", 1},
        {"model notin (a100,h100), metadata.name!=c-0", 3},
        {"spot", 1},
        {"!model, kubernetes.io/hostname=c-0", 2},
        {"cores>80", 1},
        {"cores<132", 0},
        {"cores<80", -1},
        {"model>1", -1},
        {"model=a100, spot", -1},
        {"model=a100, spot | cores>100", 1},
        {"metadata.name in (c-2)", -1},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        int node = node_for(CLUSTER, text_of("affinity: '%s'", CASES[index].affinity));
        require(node == CASES[index].node, "'%s' gives node %d", CASES[index].affinity, node);
    }
}

TEST(every_task_takes_a_pod_slot)
{
    expect_transcript(
        RUN("{a: {cpus: 64, pods: 3}}", "", "tasks: 2", "tasks: 2", "cpus: 0", "tasks: 4"),
        "0-100 n0, 100-200 n0, 2-102 n0, (rejected)");
    expect_transcript(RUN("{a: {cpus: 64, pods: 1}, b: {cpus: 8}}", "", "tasks: 5"), "0-100 n0 n1");
}

TEST(a_running_pod_stays_on_a_cordoned_node_that_takes_no_other)
{
    expect_transcript(
        RUN("{a: {nodes: 2, cpus: 8, taints: 'node.kubernetes.io/unschedulable:NoSchedule'}}", "",
            "already_running: true, running_on: a-1", "cpus: 1"),
        "0-100 n1, (rejected)");
}

// Scores.

#define TWO_GPU_NODES "{a: {cpus: 32, gpus: 4}, b: {cpus: 30, gpus: 4}}"
#define SMALL_POD "cpus: 4, gpus: 1"

TEST(the_default_spreads_pods_and_most_allocated_packs_them)
{
    expect_transcript(RUN(TWO_GPU_NODES, "", SMALL_POD, SMALL_POD, "gpus: 4"),
                      "0-100 n0, 1-101 n1, 100-200 n0");
    expect_transcript(
        RUN(TWO_GPU_NODES, "scoring: {strategy: MostAllocated}", SMALL_POD, SMALL_POD, "gpus: 4"),
        "0-100 n1, 1-101 n1, 2-102 n0");
}

TEST(the_pods_of_a_job_are_scored_one_after_another)
{
    expect_transcript(RUN(TWO_GPU_NODES, "", "tasks: 2, " SMALL_POD), "0-100 n0 n1");
    expect_transcript(RUN(TWO_GPU_NODES, "", "tasks: 2, nodes: 1, " SMALL_POD), "0-100 n0");
}

// A node that is half full scores best.
TEST(a_shape_scores_by_its_broken_line)
{
    expect_transcript(
        RUN("{a: {cpus: 5}, b: {cpus: 8}, c: {cpus: 40}}",
            "scoring: {strategy: RequestedToCapacityRatio, shape: [[0, 0], [50, 10], [100, 0]]}",
            "cpus: 4", "cpus: 3"),
        "0-100 n1, 1-101 n0");
}

TEST(a_missing_request_is_scored_and_a_request_of_zero_is_not)
{
    static const char CLUSTER[] = "{a: {cpus: 1}, b: {cpus: 0.9}}";
    static const char ZERO[] = "cpus: 0, pod: {scored_cpus: 0}";
    expect_transcript(RUN(CLUSTER, "", "cpus: 0", "cpus: 0"), "0-100 n0, 1-101 n1");
    expect_transcript(RUN(CLUSTER, "", text_of("%s, affinity: metadata.name=a-0", ZERO), "cpus: 0"),
                      "0-100 n0, 1-101 n0");
}

TEST(preferences_count_by_their_weights)
{
    static const char CLUSTER[] =
        "{a: {cpus: 16, taints: 'spot:PreferNoSchedule', labels: {zone: a}},"
        " b: {cpus: 8}, c: {nodes: 2, cpus: 4}}";
    static const char PREFERS_A[] = "preferred_affinity: '5: zone=a'";
    assert_int_equal(node_for(CLUSTER, PREFERS_A), 1);
    assert_int_equal(node_for(CLUSTER, "tolerations: spot"), 0);
    assert_int_equal(node_for(CLUSTER, "preferred_affinity: '1: !zone | 2: metadata.name=c-1'"), 3);
    expect_transcript(RUN(CLUSTER, "scoring: {weights: {taints: 1}}", PREFERS_A), "0-100 n0");
}

// With the first node in their place, pods that ask only for GPUs would seem to pack well.
TEST(ties_fall_at_random)
{
    struct play *play = play_run("cluster: {a: {nodes: 4, cpus: 96, gpus: 8}}\npolicy: kubernetes\n"
                                 "workload: {a: {count: 400, arrivals: {every: 10}, runtime: 5}}");
    int64_t starts[4] = {0};
    for (size_t index = 0; index < 400; index++)
        starts[history_of(play)->attempt_nodes.items[index].node]++;
    for (size_t node = 0; node < LENGTH(starts); node++)
        assert_in_range(starts[node], 70, 130);
    play_destroy(play);
}

// Of 1,000 nodes, 420 are scored for each pod. The best is the last.
TEST(on_a_large_cluster_each_pod_sees_the_next_few_nodes)
{
    static const char CLUSTER[] = "{a: {nodes: 999, cpus: 4}, b: {cpus: 64}}";
    struct play *play = RUN(CLUSTER, "", "cpus: 1", "cpus: 1", "cpus: 1");
    const struct attempt_node *nodes = history_of(play)->attempt_nodes.items;
    assert_in_range(nodes[0].node, 0, 419);
    assert_in_range(nodes[1].node, 420, 839);
    assert_int_equal(nodes[2].node, 999);
    play_destroy(play);

    expect_transcript(RUN(CLUSTER, "scoring: {percentage_of_nodes: 100}", "cpus: 1"), "0-100 n999");
}

// Priorities and preemption.

#define CLASSES                                                                                    \
    "priority_classes: {low: {value: 1, default: true}, high: {value: 9}, polite: {value: 20, "    \
    "preempts: false}}"
#define ONE_GPU "{a: {cpus: 8, gpus: 1}}"

TEST(a_victim_starts_again_only_if_it_has_a_controller)
{
    expect_transcript(RUN(ONE_GPU, CLASSES, "gpus: 1", "gpus: 1, priority_class: high"),
                      "0-1 n0 + 101-201 n0, 1-101 n0");
    expect_transcript(
        RUN(ONE_GPU, CLASSES, "gpus: 1, pod: {bare: true}", "gpus: 1, priority_class: high"),
        "0-1 n0(failed), 1-101 n0");
    expect_transcript(RUN(ONE_GPU, CLASSES ", preempt: {ends_as: cancelled}",
                          "gpus: 1, requeue: false", "gpus: 1, priority_class: high"),
                      "0-1 n0(cancelled), 1-101 n0");
}

TEST(a_pod_that_never_preempts_still_goes_first)
{
    expect_transcript(RUN(ONE_GPU, CLASSES, "gpus: 1", "gpus: 1", "gpus: 1, priority_class: polite",
                          "gpus: 1, priority: 5, preempts: false"),
                      "0-100 n0, 300-400 n0, 100-200 n0, 200-300 n0");
}

TEST(a_class_must_be_known_unless_the_job_gives_its_priority)
{
    expect_transcript(RUN(ONE_GPU, CLASSES, "gpus: 1, priority: 0", "priority_class: absent",
                          "gpus: 1", "priority_class: absent, priority: 1"),
                      "0-2 n0 + 102-202 n0, (rejected), 2-102 n0, 3-103 n0");
}

TEST(without_an_order_by_priority_the_preset_does_not_preempt)
{
    expect_transcript(RUN(ONE_GPU, "order: fifo", "gpus: 1", "gpus: 1, priority: 5"),
                      "0-100 n0, 100-200 n0");
}

#define ON_A "gpus: 1, affinity: metadata.name=a-0, pod: {bare: true}"
#define ON_B(priority)                                                                             \
    ("gpus: 2, affinity: metadata.name=a-1, pod: {bare: true}, priority: " #priority)

TEST(the_lowest_priorities_go_whatever_work_that_loses)
{
    static const char CLUSTER[] = "{a: {nodes: 2, cpus: 8, gpus: 2}}";
    expect_transcript(RUN(CLUSTER, "", ON_A, ON_A, ON_B(1), "gpus: 2, priority: 5"),
                      "0-3 n0(failed), 1-3 n0(failed), 2-102 n1, 3-103 n0");
    expect_transcript(
        RUN(CLUSTER, "preempt: {victims: least-work}", ON_A, ON_A, ON_B(1), "gpus: 2, priority: 5"),
        "0-100 n0, 1-101 n0, 2-3 n1(failed), 3-103 n1");
}

TEST(a_job_of_several_pods_evicts_for_each_or_not_at_all)
{
    static const char CLUSTER[] = "{a: {nodes: 2, cpus: 8, gpus: 2}}";
    expect_transcript(RUN(CLUSTER, "", ON_A, ON_A, ON_B(1), "tasks: 2, gpus: 1, priority: 5"),
                      "0-3 n0(failed), 1-3 n0(failed), 2-102 n1, 3-103 n0");
    expect_transcript(RUN(CLUSTER, "", ON_A, ON_A, ON_B(9), "tasks: 3, gpus: 1, priority: 5"),
                      "0-100 n0, 1-101 n0, 2-102 n1, 102-202 n0 n1");
}

// The search starts at some node, and must go on round the cluster to the only one that will do.
TEST(on_a_large_cluster_preemption_still_finds_the_one_node)
{
    struct play *play = RUN("{a: {nodes: 300, cpus: 2}}", "", "tasks: 299, cpus: 2, priority: 9",
                            "cpus: 2", "cpus: 2, priority: 5");
    assert_int_equal(first_attempt(play, 2)->start, 2 * SECOND);
    assert_int_equal(first_attempt(play, 1)->end, 2 * SECOND);
    play_destroy(play);
}

// Resource quotas.

#define FOUR_GPUS "{a: {cpus: 8, gpus: 4}}"
#define QUOTA(keys) "resource_quotas: {team: {compute: {" keys "}}}"
#define BARE ", pod: {bare: true}"

TEST(a_quota_refuses_a_bare_pod_and_holds_a_job)
{
    expect_transcript(RUN(FOUR_GPUS, QUOTA("gpus: 3"), "gpus: 2", "gpus: 2" BARE, "gpus: 2",
                          "gpus: 1" BARE, "gpus: 1, user: other", "gpus: 4"),
                      "0-100 n0, (rejected), 100-200 n0, 3-103 n0, 4-104 n0, (rejected)");
}

TEST(a_pending_bare_pod_uses_quota_until_it_is_cancelled)
{
    expect_transcript(RUN(FOUR_GPUS, QUOTA("gpus: 4"), "gpus: 1, user: other",
                          "gpus: 4, cancel: 50" BARE, "gpus: 1" BARE, "gpus: 1"),
                      "0-100 n0, (cancelled), (rejected), 50-150 n0");
}

TEST(a_bare_pod_that_no_node_could_take_waits_in_its_quota_and_blocks_nobody)
{
    static const char *const BACKFILLS[] = {"greedy", "none", "easy", "conservative"};
    for (size_t index = 0; index < LENGTH(BACKFILLS); index++) {
        const char *keys = text_of("backfill: %s, " QUOTA("gpus: 6"), BACKFILLS[index]);
        expect_transcript(RUN(FOUR_GPUS, keys, "gpus: 5" BARE, "gpus: 2" BARE, "gpus: 1" BARE,
                              "gpus: 5, user: other" BARE),
                          "(pending), (rejected), 2-102 n0, (rejected)");
    }
}

TEST(a_quota_counts_pods_limits_and_custom_resources)
{
    expect_transcript(RUN(FOUR_GPUS, QUOTA("pods: 3"), "tasks: 2", "tasks: 2"),
                      "0-100 n0, 100-200 n0");
    expect_transcript(RUN(FOUR_GPUS, QUOTA("cpu_limits: 6"), "pod: {cpu_limit: 4}",
                          "pod: {cpu_limit: 4}", "cpus: 1"),
                      "0-100 n0, 100-200 n0, (rejected)");
    expect_transcript(RUN(FOUR_GPUS, QUOTA("cpus: 6"), "pod: {omits: memory}", "pod: {omits: cpu}"),
                      "0-100 n0, (rejected)");
    expect_transcript(RUN("{a: {cpus: 8, resources: {tpu: 4}}}", QUOTA("'resource:tpu': 1"),
                          "resources: {tpu: 1}", "resources: {tpu: 1}"),
                      "0-100 n0, 100-200 n0");
}

TEST(a_scoped_quota_counts_only_its_own_pods)
{
    expect_transcript(RUN(FOUR_GPUS,
                          CLASSES ", " QUOTA("pods: 1, scope: 'priority_class in (low)'"),
                          "cpus: 1", "priority_class: high", "priority_class: low"),
                      "0-100 n0, 1-101 n0, 100-200 n0");
    expect_transcript(RUN(FOUR_GPUS, QUOTA("pods: 0, scope: 'best_effort, !deadline'"), "cpus: 1",
                          "cpus: 0", "cpus: 0, pod: {deadline: true}"),
                      "0-100 n0, (rejected), 2-102 n0");
}

// The auditor.

static struct quota_bound *first_bound(struct play *play)
{
    return (struct quota_bound *)play->scenario.policy.pod_rules.quotas[0].bounds;
}

TEST(the_auditor_finds_a_pod_where_it_may_not_be)
{
    const char *scenario =
        SCENARIO("{a: {cpus: 16, labels: {zone: a}}, b: {cpus: 4, labels: {zone: a}}}", "",
                 "affinity: zone", "affinity: zone");
    struct play *play = sound_run(scenario, "");
    first_pool(play)->taints = "gpu:NoSchedule";
    expect_fault(play, AUDIT_WRONG_NODE);

    play = sound_run(scenario, "");
    first_pool(play)->labels = NULL;
    expect_fault(play, AUDIT_WRONG_NODE);

    play = sound_run(scenario, "");
    first_pool(play)->pods = 1;
    expect_fault(play, AUDIT_OVERBOOKED);
}

TEST(the_auditor_finds_a_quota_exceeded_or_feigned)
{
    struct play *play =
        sound_run(SCENARIO(FOUR_GPUS, QUOTA("gpus: 2"), "gpus: 1", "gpus: 1" BARE), "");
    first_bound(play)->limit.amount = WHOLE;
    expect_fault(play, AUDIT_OVER_SUBMIT_LIMIT);

    play = sound_run(
        SCENARIO(FOUR_GPUS, QUOTA("gpus: 5"), "gpus: 1, user: other", "gpus: 4" BARE, "gpus: 1"),
        "");
    first_bound(play)->limit.amount = 4 * WHOLE;
    expect_fault(play, AUDIT_OVER_LIMIT);

    play = sound_run(SCENARIO(FOUR_GPUS, QUOTA("gpus: 1"), "gpus: 1", "gpus: 1" BARE), "");
    first_bound(play)->limit.amount = 2 * WHOLE;
    expect_fault(play, AUDIT_REJECTED_BUT_FITS);

    play = sound_run(SCENARIO(FOUR_GPUS, QUOTA("gpus: 1"), "gpus: 1", "gpus: 1"), "");
    first_bound(play)->limit.amount = 2 * WHOLE;
    expect_fault(play, AUDIT_WAITS_BUT_FITS);
}

TEST(the_auditor_finds_an_eviction_by_a_pod_that_never_preempts)
{
    struct play *play = sound_run(SCENARIO(ONE_GPU, "", "gpus: 1", "gpus: 1, priority: 5"), "");
    const struct workload *workload = &play->run.workload;
    const struct request *request = workload_request(workload, workload->jobs.items[1].request);
    ((struct request_ext *)request->ext)->queue.never_preempts = true;
    expect_fault(play, AUDIT_INTERRUPTED_WITHOUT_CAUSE);
}

// Random cases.

static const char *draw(uint64_t *state, const char *const *choices, size_t count)
{
    *state = mix64(*state + 1);
    return choices[*state % count];
}

#define DRAW(state, ...)                                                                           \
    draw(state, (const char *const[]){__VA_ARGS__}, LENGTH(((const char *const[]){__VA_ARGS__})))

static const char *random_stream(uint64_t *state)
{
    const char *size = DRAW(
        state, "gpus: {choice: {1: 3, 2: 2, 4: 1}}, memory: {uniform: {min: 1GiB, max: 30GiB}}",
        "cpus: 0", "gpus: 1, tasks: {uniform: {min: 1, max: 6}}, cpus: 2",
        "gpus: 2, tasks: 3, nodes: 2", "gpus: 0.5, cpus: 3", "bundles: [{GPU: 1}, {CPU: 2}]");
    const char *filter = DRAW(
        state, "tolerations: '*'", "tolerations: gpu, affinity: 'zone in (a,b) | !zone'",
        "affinity: metadata.name!=a-0", "preferred_affinity: '5: zone=b | 1: metadata.name=a-1'");
    const char *pod = DRAW(state, "bare: true", "bare: false", "scored_cpus: 5, cpu_limit: 6");
    const char *more = DRAW(state, "requeue: false", "cancel: 300", "checkpoint: 20", "limit: 50");
    return text_of("{count: 25, arrivals: {poisson: 4/m}, runtime: {uniform: {min: 0, max: 200}}, "
                   "%s, %s, pod: {%s}, %s, "
                   "user: {choice: {team: 2, other: 1}}, priority_class: {choice: {low: 3, high: "
                   "2, polite: 1}}}",
                   size, filter, pod, more);
}

static const char *random_scenario(uint64_t seed)
{
    uint64_t state = seed;
    const char *nodes = DRAW(&state, "2", "3", "4", "140");
    const char *failures = DRAW(&state, "none", "none", "[{node: 0, at: 100, for: 50}]");
    const char *scoring = DRAW(&state, "{}", "{strategy: MostAllocated, resources: {gpus: 3}}",
                               "{balanced_resources: {gpus: 1}}");
    const char *quota =
        DRAW(&state, "", "gpus: 8", "pods: 6, cpus: 20", "gpus: 4, scope: priority_class=low");
    const char *more = DRAW(&state, "", "", "preempt: {grace: 10}", "backfill: easy",
                            "backfill: conservative", "preempt: {min_runtime: 30}");
    const char *streams = "";
    for (int stream = 0; stream < 3; stream++)
        streams = text_of("%s  s%d: %s\n", streams, stream, random_stream(&state));

    return text_of("seed: %llu\ncluster:\n"
                   "  a: {nodes: 2, cpus: 16, memory: 64GiB, gpus: 4, pods: 5, labels: {zone: a}, "
                   "outages: %s}\n"
                   "  b: {nodes: %s, cpus: 8, memory: 32GiB, gpus: 2, labels: {zone: b},"
                   " taints: 'gpu:NoSchedule, spot:PreferNoSchedule'}\n"
                   "policy: {preset: kubernetes, scoring: %s, " CLASSES
                   ", " QUOTA("%s") ", %s}\nworkload:\n%s",
                   (unsigned long long)seed, failures, nodes, scoring, quota, more, streams);
}

TEST(random_cases_pass_the_auditor_and_the_check_of_the_caches)
{
    size_t evictions = 0;
    for (uint64_t seed = 1; seed <= 120; seed++) {
        struct play *play = play_prepare(random_scenario(seed));
        play->scenario.policy.checks_caches = true;
        play->run.config.keeps_history = true;

        struct error error;
        require(replication_run(&play->run, &error), "%s", error.text);
        struct findings findings = audit(&play->run.config, schedule_of(play));
        require(findings.count == 0, "with seed %llu, job %zu %s", (unsigned long long)seed,
                findings.first[0].job, findings.first[0].fault);

        const struct history *history = history_of(play);
        for (size_t index = 0; index < history->attempts.count; index++)
            evictions += history->attempts.items[index].interruption == INTERRUPTION_EVICTION;
        play_destroy(play);
    }
    assert_true(evictions > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_barring_taint_needs_a_toleration),
        SANDBOXED(affinity_has_all_the_operators),
        SANDBOXED(every_task_takes_a_pod_slot),
        SANDBOXED(a_running_pod_stays_on_a_cordoned_node_that_takes_no_other),
        SANDBOXED(the_default_spreads_pods_and_most_allocated_packs_them),
        SANDBOXED(the_pods_of_a_job_are_scored_one_after_another),
        SANDBOXED(a_shape_scores_by_its_broken_line),
        SANDBOXED(a_missing_request_is_scored_and_a_request_of_zero_is_not),
        SANDBOXED(preferences_count_by_their_weights),
        SANDBOXED(ties_fall_at_random),
        SANDBOXED(on_a_large_cluster_each_pod_sees_the_next_few_nodes),
        SANDBOXED(a_victim_starts_again_only_if_it_has_a_controller),
        SANDBOXED(a_pod_that_never_preempts_still_goes_first),
        SANDBOXED(a_class_must_be_known_unless_the_job_gives_its_priority),
        SANDBOXED(without_an_order_by_priority_the_preset_does_not_preempt),
        SANDBOXED(the_lowest_priorities_go_whatever_work_that_loses),
        SANDBOXED(a_job_of_several_pods_evicts_for_each_or_not_at_all),
        SANDBOXED(on_a_large_cluster_preemption_still_finds_the_one_node),
        SANDBOXED(a_quota_refuses_a_bare_pod_and_holds_a_job),
        SANDBOXED(a_pending_bare_pod_uses_quota_until_it_is_cancelled),
        SANDBOXED(a_bare_pod_that_no_node_could_take_waits_in_its_quota_and_blocks_nobody),
        SANDBOXED(a_quota_counts_pods_limits_and_custom_resources),
        SANDBOXED(a_scoped_quota_counts_only_its_own_pods),
        SANDBOXED(the_auditor_finds_a_pod_where_it_may_not_be),
        SANDBOXED(the_auditor_finds_a_quota_exceeded_or_feigned),
        SANDBOXED(the_auditor_finds_an_eviction_by_a_pod_that_never_preempts),
        SANDBOXED(random_cases_pass_the_auditor_and_the_check_of_the_caches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
