// The limits of accounts and QOS, and licences, by examples worked by hand.
#include "tests/support/random_sites.h"
#include "tests/support/sandbox.h"

// Unless it says otherwise, a job takes one GPU for 100 s, and its limit is its run time. Without
// backfill, a job can pass another only if that one is held.
static struct play *play_on(const char *cluster, const char *rules, const char *jobs)
{
    struct play *play =
        play_prepare(text_of("%s\n"
                             "policy: {preset: fcfs, placement: first-fit, %s}\n"
                             "workload: {all: {runtime: 100, limit: exact, gpus: 1, jobs: [%s]}}\n",
                             cluster, rules, jobs));
    struct error error;
    play->scenario.policy.checks_caches = true;
    play->run.config.keeps_history = true;
    assert_true(replication_run(&play->run, &error));
    return play;
}

static void expect(const char *rules, const char *jobs, const char *wanted)
{
    expect_transcript(play_on("cluster: {n: {nodes: 3, cpus: 64, gpus: 4}}", rules, jobs), wanted);
}

TEST(a_limit_on_a_group_holds_at_every_ancestor)
{
    expect("accounts: {lab: {max: {gpus: 3}}, a: {parent: lab, max: {gpus: 2}}, b: {parent: lab}}",
           "{account: a, gpus: 2}, {account: a}, {account: b}, {account: b}",
           "0-100 n0, 100-200 n0, 0-100 n0, 100-200 n0");
}

TEST(a_limit_for_each_user_is_inherited_and_the_nearest_decides)
{
    expect("accounts: {lab: {max_per_user: {jobs: 1}}, "
           "a: {parent: lab, users: {ann: {max_per_user: {jobs: 2}}}}}",
           "{account: a, user: bob}, {account: a, user: bob}, "
           "{account: a, user: ann}, {account: a, user: ann}, {account: a, user: cy}",
           "0-100 n0, 100-200 n0, 0-100 n0, 0-100 n0, 0-100 n0");
}

TEST(a_qos_replaces_only_the_like_limit_of_an_account)
{
    const char *jobs = "{account: a, qos: q}, {account: a, qos: q}";
    expect("accounts: {a: {max: {gpus: 1}}}, qos: {q: {max: {gpus: 2}}}", jobs,
           "0-100 n0, 0-100 n0");
    expect("accounts: {a: {max: {gpus: 1}}}, qos: {q: {max: {gpus: none}}}", jobs,
           "0-100 n0, 0-100 n0");
    expect("accounts: {a: {max: {gpus: 1}}}, qos: {q: {max_per_user: {gpus: 2}}}", jobs,
           "0-100 n0, 100-200 n0");
}

TEST(a_job_counts_towards_a_limit_that_does_not_hold_it)
{
    expect("accounts: {a: {max: {gpus: 1}}}, qos: {q: {max: {gpus: 2}}, normal: {}}",
           "{account: a, qos: q}, {account: a, qos: normal}", "0-100 n0, 100-200 n0");
}

TEST(a_qos_counts_a_user_across_accounts)
{
    expect("accounts: {a: {}, b: {}}, qos: {q: {max_per_user: {gpus: 1}}}",
           "{account: a, qos: q, user: ann}, {account: b, qos: q, user: ann}, "
           "{account: b, qos: q, user: bob}",
           "0-100 n0, 100-200 n0, 0-100 n0");
}

TEST(a_job_that_is_over_a_limit_by_itself_is_rejected)
{
    expect("qos: {q: {max_per_job: {gpus: 2, time: 100}, min_per_job: {gpus: 1}}}",
           "{qos: q, gpus: 3}, {qos: q, runtime: 101}, {qos: q, gpus: 0}, {qos: q, gpus: 2}",
           "(rejected), (rejected), (rejected), 0-100 n0");
}

TEST(a_limit_for_each_node_spreads_a_job_that_can_spread)
{
    expect("qos: {q: {max_per_node: {gpus: 2}}}",
           "{qos: q, tasks: 4}, {qos: q, gpus: 3}, {qos: q, tasks: 4, nodes: 1}",
           "0-100 n0 n1, (rejected), (rejected)");
}

TEST(a_limit_on_submits_counts_waiting_and_held_jobs)
{
    expect("qos: {q: {max_per_user: {submitted: 2}}}",
           "{qos: q, id: a}, {qos: q, after: [a]}, {qos: q, submit: 50}, {qos: q, submit: 150}",
           "0-100 n0, 100-200 n0, (rejected), 150-250 n0");
}

// The first job has 400 s of GPU time left at 200 s, which with the second's 200 s is 10 minutes.
TEST(minutes_run_out_while_nothing_else_happens)
{
    expect("qos: {q: {max_minutes: {gpus: 10}}}",
           "{qos: q, runtime: 600}, {qos: q, runtime: 200}, {qos: q, runtime: 601}",
           "0-600 n0, 200-400 n0, (rejected)");
}

TEST(a_node_counts_once_however_many_jobs_are_on_it)
{
    expect("qos: {q: {max_per_user: {nodes: 1}}}",
           "{user: bob, gpus: 3, qos: q}, {qos: q, gpus: 2}, {qos: q}, {qos: q, gpus: 2}, "
           "{user: cy, qos: q}",
           "0-100 n0, 0-100 n1, 0-100 n1, 100-200 n0, 0-100 n0");
}

TEST(any_gpu_passes_a_limit_on_a_model_and_then_counts)
{
    const char *cluster = "cluster: {a: {cpus: 64, gpus: 4, gpu_model: a100}}";
    expect_transcript(play_on(cluster, "qos: {q: {max_per_user: {\"gpus:a100\": 1}}}",
                              "{qos: q, gpus: 2}, {qos: q, gpu_model: a100}, {qos: q}"),
                      "0-100 n0, 100-200 n0, 0-100 n0");
}

TEST(an_exclusive_job_counts_with_all_the_gpus_of_its_nodes)
{
    expect("qos: {normal: {max: {gpus: 4}}, small: {max: {gpus: 3}}}",
           "{sbatch: --exclusive}, {}, {sbatch: --exclusive --qos=small}",
           "0-100 n0, 100-200 n0, (rejected)");
}

TEST(bundles_that_could_pass_a_limit_on_nodes_are_rejected)
{
    const char *jobs = "{strategy: SPREAD, bundles: [{CPU: 1}, {CPU: 2}]}, "
                       "{strategy: STRICT_PACK, bundles: [{CPU: 1}, {CPU: 2}]}";
    expect("qos: {normal: {max_per_job: {nodes: 1}}}", jobs, "(rejected), 0-100 n0 n0");
}

TEST(a_job_that_was_running_already_is_not_held_but_counts)
{
    expect("qos: {normal: {max: {jobs: 1}, max_per_job: {time: 100}}}",
           "{already_running: true}, {already_running: true, runtime: 200}, {}",
           "0-100 n0, 0-200 n0, 200-300 n0");
}

TEST(an_exclusive_job_keeps_to_nodes_that_are_small_enough)
{
    const char *cluster = "cluster: {big: {nodes: 2, cpus: 32}, small: {cpus: 16}}";
    const char *jobs = "{sbatch: --exclusive}, {sbatch: --exclusive}";
    expect_transcript(play_on(cluster, "qos: {normal: {max: {cpus: 48}}}", jobs),
                      "0-100 n0, 0-100 n2");
    expect_transcript(play_on(cluster, "qos: {normal: {max_per_job: {cpus: 20}}}", jobs),
                      "0-100 n2, 100-200 n2");
}

// Each node has one CPU free at first, so the four tasks would take a GPU on each of four nodes.
TEST(a_job_with_gpus_on_each_node_spreads_no_further_than_its_limit_on_gpus)
{
    const char *cluster = "cluster: {n: {nodes: 4, cpus: 4, gpus: 2}}";
    const char *jobs = "{sbatch: -N4 -c3}, {sbatch: -n4 --gres=gpu:1}";
    expect_transcript(play_on(cluster, "qos: {normal: {max_per_job: {gpus: 4}}}", jobs),
                      "0-100 n0 n1 n2 n3, 0-100 n0 n1 n2 n3");
    expect_transcript(play_on(cluster, "qos: {normal: {max_per_job: {gpus: 3}}}", jobs),
                      "0-100 n0 n1 n2 n3, 100-200 n0");
    expect_transcript(play_on(cluster, "qos: {normal: {max_per_user: {gpus: 3}}}", jobs),
                      "0-100 n0 n1 n2 n3, 100-200 n0");
}

// The first job leaves one CPU on each node, so the last could start at once only on four nodes.
TEST(further_nodes_do_not_take_a_user_over_a_limit)
{
    const char *cluster = "cluster: {n: {nodes: 5, cpus: 4, gpus: 2, memory: 100G}}";
    const char *others = "{sbatch: -N4 -c3, user: bob}, {sbatch: -c4 --gres=gpu:2 --mem=20G}";
    const char *wanted = "0-100 n0 n1 n2 n3, 0-100 n4, 100-200 n0";

    const char *jobs = text_of("%s, {sbatch: -n4 --gres=gpu:1 --mem=10G}", others);
    expect_transcript(play_on(cluster, "qos: {normal: {max_per_user: {gpus: 5}}}", jobs), wanted);
    expect_transcript(play_on(cluster, "qos: {normal: {max_per_user: {memory: 50G}}}", jobs),
                      wanted);
    expect_transcript(play_on(cluster, "qos: {normal: {max_per_user: {gpus: 6}}}", jobs),
                      "0-100 n0 n1 n2 n3, 0-100 n4, 0-100 n0 n1 n2 n3");
}

TEST(an_exclusive_job_may_take_more_of_the_smaller_nodes)
{
    const char *cluster = "cluster: {big: {cpus: 32}, small: {nodes: 4, cpus: 8}}";
    expect_transcript(play_on(cluster, "qos: {normal: {max_per_job: {cpus: 32}}}",
                              "{sbatch: -n24 --exclusive}, {sbatch: -n24 --exclusive}"),
                      "0-100 n0, 0-100 n1 n2 n3");
}

TEST(a_job_under_a_cap_on_its_nodes_preempts)
{
    const char *cluster = "cluster: {n: {nodes: 2, cpus: 4, gpus: 2}}";
    const char *rules = "order: priority, preempt: {min_runtime: 0}, "
                        "qos: {normal: {max_per_user: {gpus: 2}}}";
    const char *jobs = "{cpus: 2, user: bob, gpus: 0}, {cpus: 1, user: ann}, "
                       "{cpus: 4, user: cy, gpus: 0, runtime: 50}, "
                       "{sbatch: -n3 --gres=gpu:1, user: ann, priority: 1, submit: 10}";
    expect_transcript(play_on(cluster, rules, jobs),
                      "0-10 n0 + 50-150 n1, 0-100 n0, 0-50 n1, 10-110 n0");
}

TEST(random_sites_keep_to_their_limits)
{
    check_random_sites(SITE_LIMITS, 300);
    check_random_sites(SITE_LIMITS | SITE_SWITCHES | SITE_SOCKETS, 100);
}

TEST(a_job_short_of_licences_blocks_nobody)
{
    const char *cluster = "cluster: {n: {cpus: 64, gpus: 8}}\nlicences: {x: 3}";
    expect_transcript(play_on(cluster, "order: fifo",
                              "{licences: {x: 2}, tasks: 2}, {licences: {x: 2}}, "
                              "{licences: {x: 1}}, {licences: {x: 4}}, {licences: {y: 1}}"),
                      "0-100 n0, 100-200 n0, 0-100 n0, (rejected), (rejected)");
}

// The second job is over the limit of `first`, which has room, so it must wait for `second`.
TEST(a_limit_may_rule_out_only_one_of_a_jobs_partitions)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\n"
                             "AccountingStorageEnforce=limits\n"
                             "NodeName=a CPUs=4\n"
                             "NodeName=b CPUs=1\n"
                             "PartitionName=first Nodes=a QOS=one\n"
                             "PartitionName=second Nodes=b\n");
    expect_transcript(play_on("cluster: slurm.conf", "qos: {one: {max: {jobs: 1}}}",
                              "{gpus: 0, partition: first, runtime: 500}, "
                              "{gpus: 0, partition: second}, "
                              "{gpus: 0, partition: \"first,second\"}"),
                      "0-500 n0, 0-100 n1, 100-200 n1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_limit_on_a_group_holds_at_every_ancestor),
        SANDBOXED(a_limit_for_each_user_is_inherited_and_the_nearest_decides),
        SANDBOXED(a_qos_replaces_only_the_like_limit_of_an_account),
        SANDBOXED(a_job_counts_towards_a_limit_that_does_not_hold_it),
        SANDBOXED(a_qos_counts_a_user_across_accounts),
        SANDBOXED(a_job_that_is_over_a_limit_by_itself_is_rejected),
        SANDBOXED(a_limit_for_each_node_spreads_a_job_that_can_spread),
        SANDBOXED(a_limit_on_submits_counts_waiting_and_held_jobs),
        SANDBOXED(minutes_run_out_while_nothing_else_happens),
        SANDBOXED(a_node_counts_once_however_many_jobs_are_on_it),
        SANDBOXED(any_gpu_passes_a_limit_on_a_model_and_then_counts),
        SANDBOXED(an_exclusive_job_counts_with_all_the_gpus_of_its_nodes),
        SANDBOXED(bundles_that_could_pass_a_limit_on_nodes_are_rejected),
        SANDBOXED(a_job_that_was_running_already_is_not_held_but_counts),
        SANDBOXED(an_exclusive_job_keeps_to_nodes_that_are_small_enough),
        SANDBOXED(a_job_with_gpus_on_each_node_spreads_no_further_than_its_limit_on_gpus),
        SANDBOXED(further_nodes_do_not_take_a_user_over_a_limit),
        SANDBOXED(an_exclusive_job_may_take_more_of_the_smaller_nodes),
        SANDBOXED(a_job_under_a_cap_on_its_nodes_preempts),
        SANDBOXED(random_sites_keep_to_their_limits),
        SANDBOXED(a_job_short_of_licences_blocks_nobody),
        SANDBOXED(a_limit_may_rule_out_only_one_of_a_jobs_partitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
