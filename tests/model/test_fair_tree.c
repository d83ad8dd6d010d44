// Slurm's priority, and fair share over a tree of accounts.
#include "scheduler/policies/fair_tree.h"
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

// The factors, against those that sshare showed in our recordings.

struct ranked_site {
    struct play *play;
    struct share_tree tree;
    struct fair_tree ranking;
};

static void rank_site(struct ranked_site *site, const char *accounts, bool is_classic)
{
    *site = (struct ranked_site){0};
    site->play = play_prepare(text_of("cluster: {n: {cpus: 1}}\n"
                                      "policy: {accounts: {%s}}\n"
                                      "workload: {all: {runtime: 1, count: 1}}\n",
                                      accounts));
    site->play->scenario.policy.slurm.lacks_fair_tree = is_classic;
    share_tree_init(&site->tree, &site->play->scenario.policy, 7 * DAY, true);
    fair_tree_rank(&site->ranking, &site->tree, 0);
}

static uint32_t leaf_of(struct ranked_site *site, const char *account, const char *user)
{
    const struct accounts *accounts = &site->play->scenario.policy.accounts;
    uint32_t association = accounts_association_for(accounts, account, user, NULL);
    return share_tree_leaf(&site->tree, association, user);
}

static double factor_of(struct ranked_site *site, const char *account, const char *user)
{
    uint32_t leaf = leaf_of(site, account, user);
    return fair_tree_factor(&site->ranking, &site->tree, leaf);
}

static void free_site(struct ranked_site *site)
{
    fair_tree_free(&site->ranking);
    share_tree_free(&site->tree);
    play_destroy(site->play);
}

#define expect_factor(site, account, user, wanted)                                                 \
    assert_near(factor_of(site, account, user), wanted, 1e-6)

TEST(tied_users_share_a_rank_and_use_up_places)
{
    struct ranked_site site;
    rank_site(&site,
              "root: {users: {root: {usage: 5759}}}, art: {users: {u8: {usage: 15}}}, "
              "bio: {users: {u4: {}, u5: {shares: 10}}}, ml: {users: {u6: {}, u7: {}}}, "
              "physics: {users: {u1: {usage: 111}, u2: {}, u3: {}}}",
              false);

    expect_factor(&site, "bio", "u5", 1);
    expect_factor(&site, "ml", "u7", 1);
    expect_factor(&site, "art", "u8", 5.0 / 9);
    expect_factor(&site, "physics", "u2", 4.0 / 9);
    expect_factor(&site, "physics", "u3", 4.0 / 9);
    expect_factor(&site, "physics", "u1", 2.0 / 9);
    expect_factor(&site, "root", "root", 1.0 / 9);

    // A newcomer leads their account until the next ranking.
    expect_factor(&site, "physics", "new", 4.0 / 9);
    free_site(&site);
}

TEST(parent_shares_and_no_shares)
{
    struct ranked_site site;
    rank_site(
        &site,
        "root: {users: {root: {usage: 5375}}}, eng: {}, science: {}, "
        "ml: {parent: eng, users: {u4: {shares: parent, usage: 95}, "
        "                          u5: {shares: parent, usage: 29}}}, "
        "bio: {parent: science, users: {u1: {shares: 0, usage: 14}, u3: {usage: 47}}}, "
        "physics: {parent: science, shares: parent, users: {u1: {usage: 299}, u2: {usage: 7}}}",
        false);

    expect_factor(&site, "ml", "u4", 1);
    expect_factor(&site, "ml", "u5", 1);
    expect_factor(&site, "physics", "u2", 5.0 / 7);
    expect_factor(&site, "bio", "u3", 4.0 / 7);
    expect_factor(&site, "bio", "u1", 3.0 / 7);
    expect_factor(&site, "physics", "u1", 2.0 / 7);
    free_site(&site);
}

// The example in Slurm's manual, where `idle` stands for the usage that it leaves unexplained.
TEST(the_classic_factor)
{
    struct ranked_site site;
    rank_site(&site,
              "root: {users: {idle: {shares: 0, usage: 300}}}, a: {shares: 40}, d: {shares: 60}, "
              "b: {parent: a, shares: 30, users: {u1: {usage: 200}}}, "
              "c: {parent: a, shares: 10, users: {u2: {usage: 250}, u3: {}}}, "
              "e: {parent: d, shares: 25, users: {u4: {usage: 250}}}, "
              "f: {parent: d, shares: 35, users: {u5: {}}}",
              true);

    expect_factor(&site, "b", "u1", exp2(-0.3875 / 0.3));
    expect_factor(&site, "c", "u2", exp2(-0.275 / 0.05));
    expect_factor(&site, "c", "u3", exp2(-0.15 / 0.05));
    expect_factor(&site, "e", "u4", 0.5);
    expect_factor(&site, "f", "u5", exp2(-0.25 / 0.6));
    free_site(&site);
}

// The users come in the reverse of their order, which is too far for sorting by insertion.
TEST(many_siblings_are_ranked_by_their_use)
{
    enum { USERS = 300 };
    struct ranked_site site;
    rank_site(&site, "a: {}", false);
    for (int user = 0; user < USERS; user++)
        share_tree_add_use(&site.tree, leaf_of(&site, "a", text_of("u%d", user)), USERS - user, 0);

    fair_tree_rank(&site.ranking, &site.tree, HOUR);
    for (int user = 0; user < USERS; user++)
        expect_factor(&site, "a", text_of("u%d", user), (user + 1.0) / (USERS + 1));
    free_site(&site);
}

TEST(past_use_that_is_put_back_counts_for_the_accounts_too)
{
    const char *accounts = "a: {users: {ann: {usage: 9000000}}}, b: {}, sub: {parent: b}";
    struct ranked_site before;
    rank_site(&before, accounts, false);
    share_tree_add_use(&before.tree, leaf_of(&before, "a", "ann"), WHOLE, 0);
    share_tree_add_use(&before.tree, leaf_of(&before, "sub", "b|b"), 3 * WHOLE, HOUR);

    // As a head does after a restart: first the running jobs, and then the stored means.
    struct ranked_site after;
    rank_site(&after, accounts, false);
    share_tree_add_use(&after.tree, leaf_of(&after, "a", "ann"), WHOLE, DAY);
    share_tree_add_use(&after.tree, leaf_of(&after, "sub", "b|b"), 3 * WHOLE, DAY);
    for (uint32_t node = 0; node < before.tree.nodes.count; node++) {
        const char *name = before.tree.nodes.items[node].name;
        if (name)
            share_tree_set_past_use(&after.tree, name, 2 * DAY,
                                    share_tree_past_use(&before.tree, node, 2 * DAY));
    }
    share_tree_set_past_use(&after.tree, "gone|ann|", 2 * DAY, 1e9);

    struct share_tree compacted;
    share_tree_init(&compacted, before.tree.policy, 7 * DAY, true);
    share_tree_carry_over(&compacted, &before.tree, 2 * DAY, NULL, NULL);

    for (uint32_t node = SHARE_ROOT + 1; node < before.tree.nodes.count; node++) {
        double wanted = share_tree_past_use(&before.tree, node, 9 * DAY);
        assert_true(wanted > 1);
        assert_near(share_tree_past_use(&after.tree, node, 9 * DAY) / wanted, 1, 1e-9);
        assert_true(compacted.nodes.items[node].past_use == before.tree.nodes.items[node].past_use);
    }
    share_tree_free(&compacted);
    free_site(&before);
    free_site(&after);
}

// The order of the queue. One job runs at a time, for 100 s, and the first of the list blocks the
// others until 1000 s.

static void expect_order(const char *cluster, const char *policy, const char *jobs,
                         const char *wanted)
{
    struct play *play =
        play_run("cluster: %s\n"
                 "policy: {%s}\n"
                 "workload: {all: {runtime: 100, limit: exact, gpus: 1, submit: 1,\n"
                 "                 jobs: [%s]}}\n",
                 cluster, policy, jobs);
    const struct schedule *schedule = &play->run.schedule;
    const char *order = "";
    for (size_t index = 1; index < schedule->history.attempts.count; index++)
        order = text_of("%s%u", order, schedule->history.attempts.items[index].job);

    assert_string_equal(order, wanted);
    play_destroy(play);
}

#define ONE_GPU "{n: {cpus: 64, gpus: 1}}"
#define BLOCKER "{submit: 0, runtime: 1000, user: root}, "

static const char *write_site(const char *lines)
{
    write_file("slurm.conf", text_of("SelectType=select/cons_tres\n"
                                     "GresTypes=gpu\n"
                                     "AccountingStorageType=accounting_storage/slurmdbd\n"
                                     "AccountingStorageTRES=gres/gpu\n"
                                     "PriorityType=priority/multifactor\n"
                                     "NodeName=n1 CPUs=64 RealMemory=64000 Gres=gpu:1\n"
                                     "%s\n",
                                     lines));
    return "slurm.conf";
}

#define PARTITION "PartitionName=p Nodes=ALL Default=YES DefMemPerCPU=10 "

TEST(use_is_counted_for_each_account_of_a_user)
{
    const char *policy = "preset: slurm, fair_share_weight: 1000, accounts: {a: {}, b: {}}";
    expect_order(ONE_GPU, policy,
                 "{submit: 0, runtime: 1000, user: ann, account: a}, "
                 "{user: ann, account: a}, {user: bob, account: a}, {user: ann, account: b}",
                 "321");
}

TEST(use_is_billed_by_weights_and_by_the_usage_factor)
{
    const char *jobs = "{submit: 0, runtime: 500, user: ann, cpus: 1, partition: p, qos: %s}, "
                       "{submit: 0, runtime: 1000, user: bob, cpus: 8, gpus: 0}, "
                       "{submit: 600, user: ann, cpus: 64}, {submit: 601, user: bob, cpus: 64}";
    const char *policy = "preset: slurm, fair_share_weight: 1000, "
                         "qos: {normal: {}, dear: {usage_factor: 100}}";
    const char *plain = replaced(jobs, "%s", "normal");

    expect_order(write_site(PARTITION), policy, plain, "123");
    expect_order(write_site(PARTITION), policy, replaced(jobs, "%s", "dear"), "132");
    expect_order(write_site(PARTITION "TRESBillingWeights=CPU=1,GRES/gpu=100"), policy, plain,
                 "132");
}

TEST(qos_and_account_factors_are_measured_against_the_largest)
{
    const char *rest = "qos: {normal: {}, high: {priority: 5}}, "
                       "accounts: {a: {priority: 1000}, b: {}, sub: {parent: a}}";
    const char *jobs = BLOCKER "{account: b}, {account: sub}, {account: b, qos: high}";
    expect_order(ONE_GPU, text_of("preset: slurm, qos_weight: 11, account_weight: 10, %s", rest),
                 jobs, "321");
    expect_order(write_site(PARTITION "\nPriorityFlags=NO_NORMAL_ALL"),
                 text_of("preset: slurm, qos_weight: 11, account_weight: 10, %s", rest), jobs,
                 "231");
    expect_order(ONE_GPU, text_of("order: priority, %s", rest), jobs, "231");
}

TEST(size_and_tres_factors)
{
    const char *jobs = BLOCKER "{cpus: 8, limit: 10m}, {cpus: 32, limit: 5m, memory: 1GiB}, "
                               "{cpus: 16, limit: 1h, memory: 8GiB}";
    const char *size = PARTITION "\nPriorityWeightJobSize=1000\n";
    expect_order(write_site(size), "preset: slurm", jobs, "231");
    expect_order(write_site(text_of("%sPriorityFavorSmall=YES", size)), "preset: slurm", jobs,
                 "132");
    expect_order(write_site(text_of("%sPriorityFlags=SMALL_RELATIVE_TO_TIME", size)),
                 "preset: slurm", jobs, "213");
    expect_order(write_site(PARTITION "\nPriorityWeightTRES=Mem=1000"), "preset: slurm", jobs,
                 "321");
}

TEST(priorities_within_one_point_are_tied)
{
    const char *jobs = BLOCKER "{cpus: 1}, {cpus: 2}, {cpus: 64}";
    expect_order(ONE_GPU, "preset: slurm, size_weight: 10", jobs, "312");
}

TEST(a_job_in_two_partitions_waits_at_the_better_place)
{
    const char *site = write_site(PARTITION "PriorityJobFactor=1\n"
                                            "PartitionName=mid Nodes=ALL PriorityJobFactor=5\n"
                                            "PartitionName=top Nodes=ALL PriorityJobFactor=9\n"
                                            "PriorityWeightPartition=1000");
    expect_order(site, "preset: slurm", BLOCKER "{}, {partition: mid}, {partition: \"p,top\"}",
                 "321");
}

// `other` is nearest to `high` in priority, so it is ranked with that, by the job's own priority.
TEST(a_job_comes_before_those_that_it_could_preempt)
{
    const char *qos = "preset: slurm, qos: {normal: {}, low: {priority: 1}, other: {priority: 9}, "
                      "high: {priority: 10, preempts: [low]}}";
    const char *jobs = BLOCKER "{qos: low, priority: 9}, {qos: high}, {qos: other, priority: 5}";
    expect_order(ONE_GPU, qos, jobs, "132");
    expect_order(ONE_GPU, text_of("%s, preempt: {by: qos, min_runtime: 1h}", qos), jobs, "321");
}

TEST(a_right_to_preempt_moves_nobody_while_no_victim_waits)
{
    const char *policy = "preset: slurm, preempt: {by: qos, min_runtime: 1h}, qos: {low: {}, "
                         "normal: {}, high: {priority: 100, preempts: [normal]}}";
    expect_order(ONE_GPU, policy, BLOCKER "{qos: low}, {qos: high}", "12");
}

// A node is down, so ann's first job runs in her second partition, where it costs little.
TEST(a_job_is_billed_as_the_partition_that_it_runs_in_says)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\n"
                             "AccountingStorageType=accounting_storage/slurmdbd\n"
                             "PriorityType=priority/multifactor\n"
                             "PriorityWeightFairshare=1000\n"
                             "NodeName=n[0-1] CPUs=8\n"
                             "PartitionName=dear Nodes=n0 TRESBillingWeights=CPU=100\n"
                             "PartitionName=cheap Nodes=n1 Default=YES\n");
    const char *cluster = "slurm.conf\n"
                          "node_events: [{node: n0, at: 0, for: 9h}]\n"
                          "reservations: {m: {at: 0, for: 9h, nodes: n0}}";
    expect_order(cluster, "preset: slurm",
                 "{user: ann, gpus: 0, cpus: 4, partition: \"dear,cheap\"}, "
                 "{user: bob, gpus: 0, cpus: 4, runtime: 1000}, "
                 "{user: bob, gpus: 0, cpus: 8, submit: 400}, "
                 "{user: ann, gpus: 0, cpus: 8, submit: 401}",
                 "132");
}

TEST(a_job_with_a_reservation_comes_first)
{
    const char *cluster = ONE_GPU "\nreservations: {r: {at: 1d, for: 1h, nodes: all, users: [all], "
                                  "magnetic: true}}";
    struct play *play = play_run("cluster: %s\n"
                                 "policy: slurm\n"
                                 "until: 2d\n"
                                 "workload: {all: {runtime: 100, limit: exact, gpus: 1, jobs: [\n"
                                 "  {submit: 86000, runtime: 400}, {submit: 86001, priority: 9},\n"
                                 "  {submit: 86002, reservation: r}]}}\n",
                                 cluster);
    const struct outcome *outcomes = play->run.schedule.outcomes;
    assert_true(outcomes[2].start < outcomes[1].start);
    play_destroy(play);
}

// Under `order: fair-share`, an account's many users do not add to its share.
TEST(fair_share_divides_among_accounts_and_then_among_their_users)
{
    const char *jobs = "{user: a1, account: a}, {user: a1, account: a}, {user: a2, account: a}, "
                       "{user: a3, account: a}, {user: b, account: b}, {user: b, account: b}, "
                       "{user: b, account: b}, {user: b, account: b}";
    const char *scenario = "cluster: {n: {cpus: 64, gpus: 6}}\n"
                           "policy: {order: fair-share, accounts: {a: {}, b: {shares: 2}}}\n"
                           "workload: {all: {runtime: 100, gpus: 1, jobs: [JOBS]}}\n";
    expect_transcript(play_run("%s", replaced(scenario, "JOBS", jobs)),
                      "0-100 n0, 100-200 n0, 0-100 n0, 100-200 n0, "
                      "0-100 n0, 0-100 n0, 0-100 n0, 0-100 n0");
}

TEST(jobs_that_differ_only_in_memory_are_ranked_by_it)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\n"
                             "PriorityType=priority/multifactor\n"
                             "PriorityWeightTRES=Mem=100000\n"
                             "NodeName=n0 CPUs=1 RealMemory=64000\n"
                             "PartitionName=all Nodes=n0 Default=YES\n");
    struct play *play = play_run("cluster: slurm.conf\n"
                                 "policy: slurm\n"
                                 "workload: {all: {runtime: 100, jobs: [{memory: 1GiB}, "
                                 "{submit: 10, memory: 1GiB}, {submit: 20, memory: 30GiB}]}}\n");
    expect_transcript(play, "0-100 n0, 200-300 n0, 100-200 n0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(tied_users_share_a_rank_and_use_up_places),
        SANDBOXED(parent_shares_and_no_shares),
        SANDBOXED(the_classic_factor),
        SANDBOXED(many_siblings_are_ranked_by_their_use),
        SANDBOXED(past_use_that_is_put_back_counts_for_the_accounts_too),
        SANDBOXED(use_is_counted_for_each_account_of_a_user),
        SANDBOXED(use_is_billed_by_weights_and_by_the_usage_factor),
        SANDBOXED(qos_and_account_factors_are_measured_against_the_largest),
        SANDBOXED(size_and_tres_factors),
        SANDBOXED(priorities_within_one_point_are_tied),
        SANDBOXED(a_job_in_two_partitions_waits_at_the_better_place),
        SANDBOXED(a_job_comes_before_those_that_it_could_preempt),
        SANDBOXED(a_right_to_preempt_moves_nobody_while_no_victim_waits),
        SANDBOXED(a_job_is_billed_as_the_partition_that_it_runs_in_says),
        SANDBOXED(a_job_with_a_reservation_comes_first),
        SANDBOXED(fair_share_divides_among_accounts_and_then_among_their_users),
        SANDBOXED(jobs_that_differ_only_in_memory_are_ranked_by_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
