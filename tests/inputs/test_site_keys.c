// The keys by which a scenario gives accounts, QOS, preemption, reservations and node events.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#define CLUSTER "cluster: {gpu: {nodes: 4, cpus: 8, gpus: 8}}\n"

TEST(parents_come_before_their_children_and_hand_down_their_priority)
{
    struct play *play = play_prepare(
        CLUSTER
        "policy: {accounts: {vision: {parent: lab, users: [ann, bob]}, lab: {priority: 7}}}");
    const struct accounts *accounts = &play->scenario.policy.accounts;

    const char *text = "";
    for (size_t index = 0; index < accounts->association_count; index++) {
        const struct association *one = &accounts->associations[index];
        text = text_of("%s%s<%d:%d ", text, one->user ? one->user : one->account, (int)one->parent,
                       (int)one->priority);
    }
    assert_string_equal(text, "root<-1:0 lab<0:7 vision<1:7 ann<2:7 bob<2:7 ");
    assert_int_equal(accounts_find(accounts, "vision", "bob", NULL), 4);
    assert_false(accounts->requires_association || accounts->ignores_limits);
    play_destroy(play);
}

TEST(preemption_by_qos_goes_with_any_order)
{
    struct play *play = play_prepare(
        CLUSTER "policy: {preempt: {by: qos, mode: cancel, grace: 1m, requeue_delay: 2m}}");
    const struct policy *policy = &play->scenario.policy;

    assert_int_equal(policy->min_runtime, 0);
    assert_int_equal(policy->preemption.basis, PREEMPT_BY_QOS);
    assert_int_equal(policy->preemption.mode, PREEMPT_MODE_CANCEL);
    assert_int_equal(policy->preemption.grace, MINUTE);
    assert_int_equal(policy->preemption.requeue_delay, 2 * MINUTE);
    play_destroy(play);
}

TEST(times_may_be_dates_before_the_start)
{
    struct play *play = play_prepare(
        "start: 2026-03-02\n"
        "cluster: {gpu: {cpus: 8, maintenance: [{at: 2026-03-01, for: 1h, every: 7d}]}}\n"
        "reservations: {a: {at: 2026-03-01 23:00, until: 2026-03-02 02:00, pool: gpu}}\n"
        "node_events: [{node: gpu-0, at: 2026-03-03, for: 1h}]\n");
    const struct cluster *cluster = &play->scenario.cluster_config.cluster;

    assert_int_equal(cluster->reservation_count, 2);
    assert_int_equal(cluster->reservations[0].from, -DAY);
    assert_int_equal(cluster->reservations[1].from, -HOUR);
    assert_int_equal(cluster->reservations[1].to, 2 * HOUR);
    assert_int_equal(cluster->node_events[0].from, DAY);
    assert_int_equal(cluster->node_events[0].state, NODE_DOWN);
    play_destroy(play);
}

TEST(a_reservation_admits_its_users_and_outlives_a_smaller_pool)
{
    expect_transcript(
        play_run("cluster: {n: {nodes: 1, cpus: 1}}\n"
                 "reservations: {r: {at: 50, for: 70, nodes: 'n-[0-3]', users: [ann]}}\n"
                 "workload: {w: {runtime: 10, limit: 10, reservation: r, "
                 "jobs: [{user: ann}, {user: bob}]}}"),
        "50-60 n0, (rejected)");
}

TEST(mistakes_get_their_line_and_a_remedy)
{
    static const struct {
        const char *yaml;
        const char *message;
    } MISTAKES[] = {
        {"policy: {accounts: {a: {parent: b}, b: {parent: a}}}", "its own ancestor"},
        {"policy: {accounts: {lab: {}, a: {parent: lob}}}", "did you mean 'lab'"},
        {"policy: {accounts: {root: {parent: a}, a: {}}}", "`root` has no parent"},
        {"policy: {accounts: {a: {qos: [high]}}}", "there is no QOS 'high'"},
        {"policy: {qos: {high: {preempts: [lov]}, low: {}}}", "did you mean 'low'"},
        {"policy: {accounts: {a: {max: {gpus: 4}}, b: {parent: a, guarantee: {gpus: 8}}}}",
         "b is guaranteed more gpus than the `max` of a"},
        {"policy: {accounts: {a: {users: {x: {default: true}}}, b: {users: {x: {default: true}}}}}",
         "x has another default account"},
        {"policy: {accounts: {a: {max: {gpu: 4}}}}", "did you mean 'gpus'"},
        {"policy: {accounts: {a: {max: {time: 1h}}}}", "put it in max_per_job"},
        {"policy: {accounts: {a: {max: {licence: 1}}}}", "needs a name"},
        {"policy: {accounts: {a: {reclaim: maybe}}}", "neither true nor false"},
        {"policy: {qos: {a: {guarantee: {gpus: 1}}}}", "unknown key of a QOS"},
        {"policy: {qos: {a: {priority: 1.5}}}", "a whole number"},
        {"policy: {enforce: [limit]}", "did you mean 'limits'"},
        {"policy: {preempt: {by: priority}}", "has no meaning under order fifo"},
        {"reservations: {a: {at: 1h, for: 1h}}", "holds nothing"},
        {"reservations: {a: {for: 1h, nodes: all}}", "`at` is missing"},
        {"reservations: {a: {at: 0, for: 2h, every: 1h, nodes: all}}", "`every` is shorter"},
        {"reservations: {a: {at: 0, pool: cpu}}", "no pool 'cpu'"},
        {"reservations: {a: {at: 0, licences: {matlab: 1}}}", "no licence 'matlab'"},
        {"reservations: {a: {at: 0, nodes: all, users: [-ann, bob]}}", "a - before each name"},
        {"reservations: {a: {at: 2026-03-01, nodes: all}}", "needs a `start`"},
        {"policy: {qos: {a: {preempts: b}, b: {preempts: a}}}", "the QOS a preempts itself"},
        {"reservations: {a: {at: 0, nodes: gpu1}}",
         "no node 'gpu1'; its nodes have names like gpu-0"},
        {"node_events: [{node: gpu-0, at: 2h, until: 1h}]", "later than `at`"},
        {"node_events: [{node: gpu-0, at: 0, state: drain}]", "draining"},
    };

    for (size_t index = 0; index < LENGTH(MISTAKES); index++) {
        write_file("s.yaml", text_of(CLUSTER "%s\n", MISTAKES[index].yaml));
        const char *said = shell(2, "headroom show s.yaml").err;
        assert_contains(said, "s.yaml:2: ");
        assert_contains(said, MISTAKES[index].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(parents_come_before_their_children_and_hand_down_their_priority),
        SANDBOXED(preemption_by_qos_goes_with_any_order),
        SANDBOXED(times_may_be_dates_before_the_start),
        SANDBOXED(a_reservation_admits_its_users_and_outlives_a_smaller_pool),
        SANDBOXED(mistakes_get_their_line_and_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
