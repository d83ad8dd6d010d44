// Preemption by QOS and by partition, grace time, and reclaiming, by examples worked by hand.
#include "sim/audit/audit.h"
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#define QOS                                                                                        \
    "qos: {low: {priority: 1}, normal: {priority: 10, preempts: [low]}, "                          \
    "high: {priority: 100, preempts: [low, normal]}}"
#define BY_QOS "preempt: {by: qos, mode: cancel}, " QOS
#define TWO_TEAMS                                                                                  \
    "accounts: {a: {guarantee: {gpus: 8}, reclaim: true}, b: {guarantee: {gpus: 8}, reclaim: "     \
    "true}}"

// Unless it says otherwise, a job takes one GPU for 100 s, and its limit is its run time.
static struct play *play_on(const char *cluster, const char *policy, const char *jobs)
{
    struct play *play =
        play_prepare(text_of("cluster: %s\n"
                             "policy: {%s}\n"
                             "workload: {all: {runtime: 100, limit: exact, gpus: 1, jobs: [%s]}}\n",
                             cluster, policy, jobs));
    play->scenario.policy.checks_caches = true;
    play->run.config.keeps_history = true;

    struct error error;
    require(replication_run(&play->run, &error), "%s", error.text);
    return play;
}

static void expect(int nodes, const char *policy, const char *jobs, const char *wanted)
{
    const char *cluster = text_of("{n: {nodes: %d, cpus: 64, gpus: 8}}", nodes);
    expect_transcript(play_on(cluster, policy, jobs), wanted);
}

// Preemption.

TEST(only_the_list_of_its_qos_lets_a_job_preempt)
{
    const char *policy = "preempt: {by: qos, mode: cancel}, "
                         "qos: {low: {}, normal: {preempts: [low]}, high: {preempts: [normal]}}";
    expect(1, policy, "{qos: low, gpus: 8}, {qos: high, submit: 10}", "0-100 n0, 100-200 n0");
    expect(1, policy, "{qos: low, gpus: 8}, {qos: normal, submit: 10}",
           "0-10 n0(cancelled), 10-110 n0");
}

TEST(the_victim_gives_the_mode)
{
    const char *policy = "preempt: {by: qos, mode: requeue, requeue_delay: 200}, "
                         "qos: {normal: {}, low: {preempt_mode: MODE}, "
                         "high: {preempts: [low, normal]}}";
    const char *jobs = "{qos: low, gpus: 8}, {qos: high, submit: 10}";
    expect(1, replaced(policy, "MODE", "resume"), jobs, "0-10 n0 + 110-210 n0, 10-110 n0");
    expect(1, replaced(policy, "MODE", "off"), jobs, "0-100 n0, 100-200 n0");

    policy = replaced(policy, "MODE", "cancel");
    expect(1, policy, jobs, "0-10 n0(cancelled), 10-110 n0");
    expect(1, policy, replaced(jobs, "low", "normal"), "0-10 n0 + 210-310 n0, 10-110 n0");
    expect(1, policy, "{sbatch: --no-requeue --gpus=8}, {qos: high, submit: 10}",
           "0-10 n0(cancelled), 10-110 n0");
}

TEST(a_job_is_preempted_as_soon_as_its_exempt_time_is_over)
{
    const char *policy =
        "preempt: {by: qos, mode: cancel, min_runtime: 30}, "
        "qos: {normal: {}, low: {min_runtime: 60}, high: {preempts: [low, normal]}}";
    expect(1, policy, "{gpus: 8}, {qos: high, submit: 10}", "0-30 n0(cancelled), 30-130 n0");
    expect(1, policy, "{qos: low, gpus: 8}, {qos: high, submit: 10}",
           "0-60 n0(cancelled), 60-160 n0");
}

TEST(the_lowest_qos_goes_first_and_then_the_narrowest_job)
{
    expect(2, BY_QOS, "{qos: normal, gpus: 8}, {qos: low, gpus: 8}, {qos: high, submit: 10}",
           "0-100 n0, 0-10 n1(cancelled), 10-110 n1");
    expect(3, BY_QOS, "{qos: low, gpus: 8, tasks: 2}, {qos: low, gpus: 8}, {qos: high, submit: 10}",
           "0-100 n0 n1, 0-10 n2(cancelled), 10-110 n2");
}

TEST(jobs_that_were_removed_to_no_purpose_are_spared)
{
    const char *jobs =
        "{qos: low}, {qos: low}, {qos: low, gpus: 6}, {qos: high, gpus: 6, submit: 10}";
    expect(1, BY_QOS, jobs, "0-100 n0, 0-100 n0, 0-10 n0(cancelled), 10-110 n0");
}

TEST(nobody_is_preempted_for_a_job_that_still_could_not_start)
{
    expect(1, BY_QOS, "{qos: high}, {qos: low, gpus: 7}, {qos: normal, gpus: 8, submit: 10}",
           "0-100 n0, 0-100 n0, 100-200 n0");

    const char *limited = replaced(BY_QOS, "priority: 100", "max_per_user: {gpus: 4}");
    expect(1, limited, "{qos: high, gpus: 4}, {qos: low, gpus: 4}, {qos: high, submit: 10}",
           "0-100 n0, 0-100 n0, 100-200 n0");
}

TEST(a_job_passes_one_that_it_could_preempt_under_any_order)
{
    const char *jobs = "{qos: low, gpus: 6}, {qos: low, gpus: 8}, "
                       "{qos: high, submit: 10, runtime: 200}, {qos: high, gpus: 4, submit: 20}";
    expect(1, "preset: fcfs, " BY_QOS, jobs,
           "0-20 n0(cancelled), 210-310 n0, 10-210 n0, 20-120 n0");
}

// The wide job has both nodes reserved from 1000 s, and backfill runs every 30 s.
TEST(slurms_backfill_preempts_if_that_delays_no_reservation)
{
    const char *jobs = "{qos: high, gpus: 8, runtime: 1000}, {qos: low, gpus: 8, runtime: 900}, "
                       "{qos: high, gpus: 8, tasks: 2, submit: 10}, "
                       "{qos: high, submit: 20, runtime: RUNTIME}";
    expect(2, "preset: slurm, " BY_QOS, replaced(jobs, "RUNTIME", "100"),
           "0-1000 n0, 0-30 n1(cancelled), 1000-1100 n0 n1, 30-130 n1");
    expect(2, "preset: slurm, " BY_QOS, replaced(jobs, "RUNTIME", "2000"),
           "0-1000 n0, 0-900 n1, 1000-1100 n0 n1, 1100-3100 n0");
}

TEST(a_higher_tier_preempts_a_lower_on_that_partitions_terms)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\n"
                             "PreemptType=preempt/partition_prio\n"
                             "PreemptMode=CANCEL\n"
                             "NodeName=n[1-2] CPUs=8\n"
                             "PartitionName=spare Nodes=ALL PriorityTier=1 GraceTime=20\n"
                             "PartitionName=safe Nodes=ALL PriorityTier=1 PreemptMode=OFF\n"
                             "PartitionName=own Nodes=ALL PriorityTier=2 Default=YES\n");
    const char *jobs = "{partition: safe, cpus: 8, gpus: 0}, {partition: spare, cpus: 8, gpus: 0}, "
                       "{partition: \"spare,own\", gpus: 0, submit: 10}";
    expect_transcript(play_on("slurm.conf", "preset: slurm", jobs),
                      "0-100 n0, 0-30 n1(cancelled), 30-130 n1");
}

TEST(a_job_preempts_in_its_higher_tier_before_it_takes_room_in_the_lower)
{
    write_file("slurm.conf", "PreemptType=preempt/partition_prio\n"
                             "PreemptMode=CANCEL\n"
                             "NodeName=n[1-2] CPUs=8\n"
                             "PartitionName=main Nodes=ALL PriorityTier=1 Default=YES\n"
                             "PartitionName=fast Nodes=n1 PriorityTier=2\n");
    const char *jobs = "{partition: main, cpus: 8, gpus: 0}, "
                       "{partition: \"main,fast\", cpus: 8, gpus: 0, submit: 10}";
    expect_transcript(play_on("slurm.conf", "preset: slurm, cycle: instant", jobs),
                      "0-10 n0(cancelled), 10-110 n0");
}

// Grace time.

#define WITH_GRACE "backfill: greedy, preempt: {by: qos, mode: cancel, grace: 30}, " QOS

TEST(the_room_is_kept_for_the_preemptor)
{
    const char *jobs = "{qos: low, gpus: 4, runtime: 20}, {qos: low, gpus: 2}, "
                       "{qos: high, gpus: 8, submit: 10}, {qos: low, submit: 11}";
    expect(1, WITH_GRACE, jobs, "0-20 n0, 0-40 n0(cancelled), 40-140 n0, 140-240 n0");
}

TEST(the_preemptor_starts_as_soon_as_its_victim_ends)
{
    expect(1, WITH_GRACE, "{qos: low, gpus: 8, runtime: 25}, {qos: high, submit: 10}",
           "0-25 n0, 25-125 n0");
}

TEST(preemptors_share_a_victim_and_choose_no_more_than_they_need)
{
    const char *jobs = "{qos: low, gpus: 8}, {qos: low, gpus: 8}, {qos: low, gpus: 8}, "
                       "{qos: high, gpus: 4, submit: 10}, {qos: high, gpus: 4, submit: 15}, "
                       "{qos: high, gpus: 4, submit: 20}";
    expect(3, WITH_GRACE, jobs,
           "0-40 n0(cancelled), 0-50 n1(cancelled), 0-100 n2, 40-140 n0, 40-140 n0, 50-150 n1");
}

TEST(a_preemptor_counts_in_its_limits_while_it_waits)
{
    const char *policy = replaced(WITH_GRACE, "priority: 100", "max_per_user: {jobs: 1}");
    const char *jobs = "{qos: low, gpus: 8}, {qos: low, gpus: 8}, "
                       "{qos: high, gpus: 8, submit: 10}, {qos: high, gpus: 8, submit: 10}";
    expect(2, policy, jobs, "0-40 n0(cancelled), 0-100 n1, 40-140 n0, 140-240 n0");
}

TEST(the_room_is_let_go_when_the_preemptor_is_cancelled)
{
    const char *jobs = "{qos: low, gpus: 4}, {qos: high, gpus: 8, submit: 10, cancel: 20}, "
                       "{qos: low, submit: 11}";
    expect(1, WITH_GRACE, jobs, "0-40 n0(cancelled), (cancelled), 20-120 n0");
}

TEST(a_preemptor_tries_again_when_its_node_fails)
{
    const char *jobs = "{qos: low, gpus: 8}, {qos: low, gpus: 8}, {qos: high, submit: 10}";
    const char *cluster = "{n: {nodes: 2, cpus: 64, gpus: 8}}\n"
                          "node_events: [{node: n-0, at: 20, for: 1000, state: draining}]";
    expect_transcript(play_on(cluster, WITH_GRACE, jobs),
                      "0-40 n0(cancelled), 0-70 n1(cancelled), 70-170 n1");
    expect_transcript(play_on(replaced(cluster, "draining", "down"), WITH_GRACE, jobs),
                      "0-20 n0 + 150-250 n1, 0-50 n1(cancelled), 50-150 n1");
}

TEST(the_preemptor_takes_room_that_another_job_leaves_sooner)
{
    const char *jobs = "{qos: low, gpus: 4}, {qos: low, gpus: 4, runtime: 20}, "
                       "{qos: high, gpus: 4, submit: 10}";
    expect(1, WITH_GRACE, jobs, "0-40 n0(cancelled), 0-20 n0, 20-120 n0");
}

TEST(no_victim_goes_for_a_job_that_maintenance_would_then_keep_out)
{
    const char *cluster = "{n: {cpus: 64, gpus: 8, maintenance: [{at: 120, for: 10}]}}";
    expect_transcript(play_on(cluster, WITH_GRACE, "{qos: low, gpus: 8}, {qos: high, submit: 10}"),
                      "0-100 n0, 130-230 n0");
}

static uint32_t submit_in_qos(struct scheduler *scheduler, const char *qos, int gpus, int64_t now)
{
    struct request_ext ext = {.queue.names[QUEUE_NAME_QOS] = qos};
    struct request request = {.tasks = 1, .gpus = gpus * WHOLE, .ext = &ext};
    struct submission job = {
        .shape = scheduler_shape_for(scheduler, &request), .limit = HOUR, .time = now};
    return scheduler_submit(scheduler, &job);
}

TEST(a_grace_time_outlasts_compaction)
{
    struct play *play = play_on("{n: {cpus: 64, gpus: 8}}", WITH_GRACE, "{qos: low}");
    struct scheduler *scheduler =
        scheduler_create(play->run.config.cluster, play->run.config.policy, 1);
    uint32_t victim = submit_in_qos(scheduler, "low", 4, 0);
    assert_int_equal(scheduler_pass(scheduler, 0, SIZE_MAX)->starts.count, 1);
    uint32_t preemptor = submit_in_qos(scheduler, "high", 8, SECOND);
    assert_int_equal(scheduler_pass(scheduler, SECOND, SIZE_MAX)->next_pass, 31 * SECOND);

    scheduler = scheduler_compact(scheduler, SECOND, NULL, NULL, NULL, 0);
    submit_in_qos(scheduler, "low", 1, 2 * SECOND);
    const struct decisions *decisions = scheduler_pass(scheduler, 2 * SECOND, SIZE_MAX);
    assert_int_equal(decisions->starts.count, 0);
    assert_int_equal(decisions->next_pass, 31 * SECOND);

    decisions = scheduler_pass(scheduler, 31 * SECOND, SIZE_MAX);
    assert_int_equal(decisions->evictions.count, 1);
    assert_int_equal(decisions->evictions.items[0].ticket, victim);
    assert_int_equal(decisions->starts.count, 1);
    assert_int_equal(decisions->starts.items[0].ticket, preemptor);
    scheduler_destroy(scheduler);
    play_destroy(play);
}

// On oversubscribed GPUs there is room beside the victim, but not for a job that takes the whole
// node.
TEST(an_exclusive_preemptor_waits_until_its_node_is_empty)
{
    const char *jobs = "{qos: low, gpus: 0.5, cpus: 0}, "
                       "{sbatch: --qos=high --exclusive --gpus=1, submit: 10}";
    expect_transcript(
        play_on("{n: {cpus: 8, gpus: 4, sharing: {oversubscribe: 2}}}", WITH_GRACE, jobs),
        "0-40 n0(cancelled), 40-140 n0");
}

// Reclaiming.

TEST(a_job_within_its_guarantee_evicts_borrowers_wherever_it_stands)
{
    const char *jobs = "{account: a, gpus: 8}, {account: a, gpus: 8, submit: 1}, "
                       "{account: a, gpus: 8, submit: 2}, {account: b, gpus: 8, submit: 10}";
    const char *rules[] = {"preset: fcfs", "preset: easy", "order: sjf, backfill: conservative",
                           "order: fair-share"};
    for (size_t index = 0; index < LENGTH(rules); index++)
        expect(2, text_of("%s, " TWO_TEAMS, rules[index]), jobs,
               "0-100 n0, 1-10 n1 + 100-200 n0, 110-210 n1, 10-110 n1");
}

TEST(a_job_beyond_its_guarantee_evicts_nobody)
{
    const char *jobs = "{account: b, gpus: 4}, {account: a, gpus: 4, tasks: 3}, "
                       "{account: b, gpus: 8, submit: 10}";
    expect(2, TWO_TEAMS, jobs, "0-100 n0, 0-100 n0 n1, 100-200 n0");
}

// The two cheapest jobs would do, but are both of a, which has borrowed only one GPU's worth of
// them.
TEST(an_account_keeps_its_own_guarantee_if_another_can_give_way)
{
    const char *policy = "accounts: {a: {guarantee: {gpus: 2}}, b: {guarantee: {gpus: 4}, "
                         "reclaim: true}, c: {}}";
    const char *jobs = "{account: c, gpus: 2}, {account: c, gpus: 2, submit: 1}, "
                       "{account: a, gpus: 2, submit: 8}, {account: a, gpus: 2, submit: 9}, "
                       "{account: b, gpus: 4, submit: 10}";
    expect(1, policy, jobs,
           "0-100 n0, 1-10 n0 + 100-200 n0, 8-108 n0, 9-10 n0 + 108-208 n0, 10-110 n0");
}

TEST(a_job_that_only_partly_borrows_goes_if_nothing_else_will_do)
{
    const char *jobs = "{account: a, gpus: 8, tasks: 2}, {account: b, submit: 10}";
    expect(2, TWO_TEAMS, jobs, "0-10 n0 n1 + 110-210 n0 n1, 10-110 n0");
}

TEST(a_guarantee_protects_against_outsiders_but_not_within_the_account)
{
    const char *policy = "accounts: {lab: {guarantee: {gpus: 8}}, guest: {parent: lab}, "
                         "own: {parent: lab, guarantee: {gpus: 4}, reclaim: true}, "
                         "other: {guarantee: {gpus: 4}, reclaim: true}}";
    expect(1, policy, "{account: guest, gpus: 8}, {account: other, submit: 10}",
           "0-100 n0, 100-200 n0");
    expect(1, policy, "{account: guest, gpus: 8}, {account: own, submit: 10}",
           "0-10 n0 + 110-210 n0, 10-110 n0");
}

TEST(preemption_leaves_an_account_that_reclaims_its_guarantee)
{
    const char *jobs =
        "{account: a, qos: low, gpus: 8}, {account: a, qos: low, gpus: 8, submit: 1}, "
        "{qos: high, gpus: 8, submit: 10}, {qos: high, gpus: 8, submit: 10}";
    expect(2, BY_QOS ", " TWO_TEAMS, jobs, "0-100 n0, 1-10 n1(cancelled), 10-110 n1, 100-200 n0");
}

TEST(within_an_account_only_a_job_that_the_guarantee_bears_on_takes_anothers_place)
{
    const char *jobs =
        "{account: a, qos: low, cpus: 64}, {account: a, qos: high, submit: 10, gpus: N}";
    expect(1, BY_QOS ", " TWO_TEAMS, replaced(jobs, "N", "1"), "0-10 n0(cancelled), 10-110 n0");
    expect(1, BY_QOS ", " TWO_TEAMS, replaced(jobs, "N", "0, cpus: 1"), "0-100 n0, 100-200 n0");
}

// Everything at once.

static const char *const MIXED_SITE =
    "seed: %d\n"
    "cluster: {n: {nodes: 4, cpus: 16, memory: 64GiB, gpus: 4, nodes_per_rack: 2, %s}}\n"
    "policy: {%s, preempt: {%s},\n"
    "  qos: {low: {grace: %d, preempt_mode: requeue}, normal: {preempts: [low], min_runtime: 20},\n"
    "        high: {preempts: [low, normal], max_per_user: {gpus: 10}}},\n"
    "  accounts: {lab: {guarantee: {gpus: 8}, reclaim: %s}, c: {guarantee: {gpus: 4, cpus: 8}},\n"
    "             a: {parent: lab, guarantee: {gpus: 5}, reclaim: %s}, b: {parent: lab}}}\n"
    "workload: {all: {count: 120, arrivals: {poisson: 120/h}, runtime: {uniform: {min: 10, max: "
    "400}},\n"
    "  limit: 400, gpus: {choice: {0: 1, 1: 2, 2: 1, 4: 1}}, tasks: {choice: {1: 3, 2: 1, 3: 1}},\n"
    "  cpus: {choice: {1: 1, 4: 1, 8: 1}}, memory: {choice: {1GiB: 1, 16GiB: 1, 30GiB: 1}},\n"
    "  priority: {choice: {0: 1, 1: 1, 2: 1}}, qos: {choice: {low: 1, normal: 1, high: 1}},\n"
    "  account: {choice: {a: 1, b: 1, c: 1}}, user: {choice: {ann: 1, bob: 1}}}}\n";

static const char *mixed_site(int seed)
{
    const char *rules[] = {"preset: slurm, fair_share_weight: 100", "order: priority",
                           "preset: greedy, order: priority, ageing: 100",
                           "order: priority, backfill: conservative",
                           "preset: fcfs, order: priority"};
    const char *preemptions[] = {"by: qos", "by: qos, grace: 15", "by: priority, min_runtime: 5"};
    const char *pools[] = {"", "sockets: 2", "maintenance: [{at: 1000, for: 100}]",
                           "failures: {per_1000_node_days: 20000, repair: 100}"};
    const char *reclaims = mix64((uint64_t)seed) % 2 ? "true" : "false";

    return text_of(MIXED_SITE, seed, pools[seed % LENGTH(pools)], rules[seed % LENGTH(rules)],
                   preemptions[seed % LENGTH(preemptions)], seed % 7 < 3 ? 40 : 0, reclaims,
                   reclaims);
}

// The scheduler checks its caches and its book-keeping all the while.
TEST(mixed_sites_pass_the_audit_and_never_evict_in_a_loop)
{
    const char *wanted = getenv("PREEMPTION_CASES");
    int cases = wanted ? (int)strtol(wanted, NULL, 10) : 60;
    for (int seed = 0; seed < cases; seed++) {
        const char *yaml = mixed_site(seed);
        struct play *play = play_prepare(yaml);
        play->scenario.policy.checks_caches = true;
        play->run.config.keeps_history = true;

        struct error error;
        require(replication_run(&play->run, &error), "%s", error.text);
        const struct schedule *schedule = &play->run.schedule;
        size_t attempts = schedule->history.attempts.count;
        require(attempts > 100 && attempts < 600, "%zu attempts in %s", attempts, yaml);
        require(schedule->stranded == 0, "stranded jobs in %s", yaml);
        require(audit(&play->run.config, schedule).count == 0, "faults in %s", yaml);
        play_destroy(play);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(only_the_list_of_its_qos_lets_a_job_preempt),
        SANDBOXED(the_victim_gives_the_mode),
        SANDBOXED(a_job_is_preempted_as_soon_as_its_exempt_time_is_over),
        SANDBOXED(the_lowest_qos_goes_first_and_then_the_narrowest_job),
        SANDBOXED(jobs_that_were_removed_to_no_purpose_are_spared),
        SANDBOXED(nobody_is_preempted_for_a_job_that_still_could_not_start),
        SANDBOXED(a_job_passes_one_that_it_could_preempt_under_any_order),
        SANDBOXED(slurms_backfill_preempts_if_that_delays_no_reservation),
        SANDBOXED(a_higher_tier_preempts_a_lower_on_that_partitions_terms),
        SANDBOXED(a_job_preempts_in_its_higher_tier_before_it_takes_room_in_the_lower),
        SANDBOXED(the_room_is_kept_for_the_preemptor),
        SANDBOXED(the_preemptor_starts_as_soon_as_its_victim_ends),
        SANDBOXED(preemptors_share_a_victim_and_choose_no_more_than_they_need),
        SANDBOXED(a_preemptor_counts_in_its_limits_while_it_waits),
        SANDBOXED(the_room_is_let_go_when_the_preemptor_is_cancelled),
        SANDBOXED(a_preemptor_tries_again_when_its_node_fails),
        SANDBOXED(the_preemptor_takes_room_that_another_job_leaves_sooner),
        SANDBOXED(no_victim_goes_for_a_job_that_maintenance_would_then_keep_out),
        SANDBOXED(a_grace_time_outlasts_compaction),
        SANDBOXED(an_exclusive_preemptor_waits_until_its_node_is_empty),
        SANDBOXED(a_job_within_its_guarantee_evicts_borrowers_wherever_it_stands),
        SANDBOXED(a_job_beyond_its_guarantee_evicts_nobody),
        SANDBOXED(an_account_keeps_its_own_guarantee_if_another_can_give_way),
        SANDBOXED(a_job_that_only_partly_borrows_goes_if_nothing_else_will_do),
        SANDBOXED(a_guarantee_protects_against_outsiders_but_not_within_the_account),
        SANDBOXED(preemption_leaves_an_account_that_reclaims_its_guarantee),
        SANDBOXED(within_an_account_only_a_job_that_the_guarantee_bears_on_takes_anothers_place),
        SANDBOXED(mixed_sites_pass_the_audit_and_never_evict_in_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
