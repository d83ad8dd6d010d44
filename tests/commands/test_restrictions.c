// What the commands say when it is not a lack of nodes that holds jobs back.
#include "tests/support/sandbox.h"

static const char LIMITED[] = "cluster: {n: {nodes: 2, cpus: 8, gpus: 8}}\n"
                              "licences: {spare: 99}\n"
                              "policy: {accounts: {lab: {max: {gpus: 2}}}}\n"
                              "workload:\n"
                              "  w: {account: lab, count: 4, gpus: 1, runtime: 1h,\n"
                              "      licences: {spare: 1}}\n";

static const char PLAN[] = "headroom plan s.yaml --vary cluster.n.nodes=2..16 --goal 'wait.max<1m'";

// Expects a plan of the scenario to have no answer, and to blame just these restrictions.
static void expect_blamed(const char *scenario, const char *names)
{
    write_file("s.yaml", scenario);

    json_t *summary = parsed(shell(1, "%s --json", PLAN).out);

    const json_t *trial = json_find(summary, "no_answer.restrictions");
    assert_true(json_is_true(json_object_get(trial, "are_to_blame")));
    assert_true(json_equal(json_object_get(trial, "lifted"), parsed(names)));
}

static const char *with_jobs(const char *keys, const char *jobs)
{
    return text_of("cluster: {n: {nodes: 2, cpus: 8, gpus: 8}}\n%s\n"
                   "workload: {w: {gpus: 1, runtime: 1h, limit: 1h, %s}}\n",
                   keys, jobs);
}

TEST(a_plan_blames_only_the_restrictions_that_matter)
{
    expect_blamed(LIMITED, "[\"limits\"]");
    expect_blamed(replaced(LIMITED, "spare: 99", "spare: 2"), "[\"limits\", \"licences\"]");
    expect_blamed(with_jobs("policy: {quotas: {w: {jobs: 1}}}", "count: 2"), "[\"quotas\"]");
    expect_blamed(with_jobs("reservations: {work: {at: 30m, for: 1h, nodes: all}}", "count: 1"),
                  "[\"reservations\"]");
    expect_blamed(with_jobs("", "jobs: [{id: a}, {id: b, after: [a]}]"), "[\"dependencies\"]");
}

TEST(a_plan_points_to_the_command_that_names_the_limit)
{
    write_file("s.yaml", LIMITED);

    const char *plan = shell(1, "%s", PLAN).out;
    const char *wait =
        shell(0, "headroom explain s.yaml --set cluster.n.nodes=16 --job longest").out;

    assert_contains(plan, "The limits hold the jobs back");
    assert_contains(plan, "without them, the longest wait would be 0s instead of 1h");
    assert_contains(plan, "`explain --set cluster.n.nodes=16 --job ID`");
    assert_int_equal(occurrences(plan, "iden the range"), 0);
    assert_contains(wait, "would have exceeded the limit of 2 GPUs in the account lab");
}

TEST(a_plan_does_not_blame_a_limit_for_a_lack_of_nodes)
{
    write_file("s.yaml", with_jobs("policy: {accounts: {lab: {max: {gpus: 999}}}}",
                                   "account: lab, count: 200"));

    assert_contains(shell(1, "%s", replaced(PLAN, "wait.max", "wait.mean")).out, "Widen the range");
}

TEST(a_plan_says_when_more_nodes_change_nothing)
{
    write_file("s.yaml", "cluster: {n: {cpus: 1}, g: {cpus: 1, gpus: 1}}\n"
                         "workload: {w: {gpus: 1, runtime: 1h, count: 2}}\n");

    assert_contains(shell(1, "%s", PLAN).out,
                    "The result is the same with 2 nodes in pool n as with more");
}

TEST(a_plan_blames_a_limit_that_rejects_the_work)
{
    write_file("s.yaml", with_jobs("policy: {accounts: {lab: {max_per_job: {gpus: 2}}}}",
                                   "account: lab, jobs: [{gpus: 1}, {gpus: 4}]"));

    assert_contains(shell(1, "%s", PLAN).out, "The limits are the reason");
}

TEST(a_plan_says_when_a_limit_ends_the_room_to_grow)
{
    write_file("s.yaml", with_jobs("policy: {accounts: {lab: {max: {jobs: 1}}}}",
                                   "account: lab, jobs: [{submit: 0}, {submit: 90m}]"));

    assert_contains(shell(0, "%s", PLAN).out, "the limits set that bound");
}

TEST(growth_does_not_part_jobs_from_their_reservation)
{
    write_file("s.yaml",
               with_jobs("reservations: {course: {at: 1d, for: 2h, nodes: all, users: [w]}}",
                         "jobs: [{submit: 0}, {submit: 1d, reservation: course}]"));

    json_t *summary = parsed(shell(0, "%s --json", PLAN).out);

    assert_near(json_number_at(summary, "answer.growth"), 3, 0);
}

TEST(the_limit_on_copies_is_named)
{
    write_file("s.yaml", LIMITED);

    struct said said = shell(0, "headroom explain s.yaml --request '{gpus: 1, account: lab}'");

    assert_contains(said.out, "Another would exceed the limit of 2 GPUs in the account lab");
}

TEST(a_packing_counts_the_jobs_that_had_room)
{
    write_file("limit.yaml", LIMITED);
    write_file("licence.yaml", replaced(LIMITED, "spare: 99", "spare: 1"));
    write_file("room.yaml", replaced(LIMITED, "gpus: 2", "gpus: 16"));

    assert_contains(shell(0, "headroom pack limit.yaml").out, "18 jobs by a limit");
    assert_contains(shell(0, "headroom pack licence.yaml").out, "19 jobs by a lack of licences");
    assert_int_equal(occurrences(shell(0, "headroom pack room.yaml").out, "Kept out"), 0);
}

// From 10m on, one node is free in each of two racks.
static const char RACKS[] = "cluster: {n: {nodes: 4, cpus: 8, gpus: 8, nodes_per_rack: 2}}\n"
                            "workload:\n"
                            "  w:\n"
                            "    limit: 1d\n"
                            "    jobs:\n"
                            "      - {gpus: 8, runtime: 1h}\n"
                            "      - {gpus: 8, runtime: 10m}\n"
                            "      - {gpus: 8, runtime: 2h}\n"
                            "      - {id: t, submit: 20m, runtime: 1h, REQUEST}\n";

static json_t *expect_obstacle(const char *scenario, const char *obstacle)
{
    write_file("s.yaml", scenario);
    json_t *summary = parsed(shell(0, "headroom explain s.yaml --job t --json").out);
    assert_string_equal(json_text(summary, "examples.fragmented.obstacle"), obstacle);
    return summary;
}

static const char *first_advice(const json_t *summary)
{
    return json_string_value(json_array_get(json_object_get(summary, "advice"), 0));
}

TEST(a_wait_for_one_switch_is_named_and_advised_against)
{
    static const char *const REQUESTS[] = {
        "gpus: 8, tasks: 2, switches: 1",
        "gpus: 8, tasks: 2, switches: 1, switch_wait: 30m",
        "sbatch: '-N2 --gres=gpu:8 --switches=1@30'",
    };
    for (size_t index = 0; index < LENGTH(REQUESTS); index++) {
        const char *scenario = replaced(RACKS, "REQUEST", REQUESTS[index]);

        json_t *summary = expect_obstacle(scenario, "nodes under one switch");

        assert_contains(first_advice(summary), "switches` it would have started at once");
    }
}

TEST(a_reservation_elsewhere_is_not_blamed_for_a_wait_for_one_switch)
{
    const char *racks =
        replaced(RACKS, "REQUEST", "gpus: 8, tasks: 2, switches: 1, switch_wait: 1h");
    const char *reservation = "reservations: {work: {at: 24h10m, for: 1h, nodes: n-2}}\n";

    expect_obstacle(text_of("%s%s", racks, reservation), "nodes under one switch");
}

TEST(a_wait_for_connected_switches_is_named)
{
    write_file("slurm.conf", "TopologyPlugin=topology/tree\n"
                             "NodeName=n[1-4] CPUs=8 Gres=gpu:8\n"
                             "PartitionName=p Nodes=ALL Default=YES\n");
    write_file("topology.conf", "SwitchName=s1 Nodes=n[1-2]\nSwitchName=s2 Nodes=n[3-4]\n");
    const char *scenario = replaced(RACKS, "{n: {nodes: 4, cpus: 8, gpus: 8, nodes_per_rack: 2}}",
                                    "{file: slurm.conf}");

    expect_obstacle(replaced(scenario, "REQUEST", "gpus: 8, tasks: 2"),
                    "nodes whose switches are connected");
}

TEST(a_wait_for_cores_on_a_socket_is_named_and_advised_against)
{
    // The first two jobs leave a GPU and three cores free on one socket, and a core on the other.
    const char *scenario =
        "cluster: {n: {cpus: 8, gpus: 4, sockets: 2}}\n"
        "workload:\n"
        "  w:\n"
        "    runtime: 1h\n"
        "    jobs:\n"
        "      - {sbatch: '-c1 --gres=gpu:1 --gres-flags=enforce-binding'}\n"
        "      - {sbatch: '-c3 --gres=gpu:2 --gres-flags=enforce-binding'}\n"
        "      - {id: t, submit: 1m, sbatch: '-c4 --gres=gpu:1 --gres-flags=enforce-binding'}\n";

    json_t *summary = expect_obstacle(scenario, "free cores on the same sockets as its GPUs");

    assert_contains(first_advice(summary), "--gres-flags=disable-binding");
}

TEST(the_node_map_shows_why_a_node_was_not_used)
{
    write_file("s.yaml", "cluster: {n: {nodes: 4, gpus: 1, cpus: 1}}\n"
                         "reservations: {work: {at: 20, for: 10, every: 100, nodes: n-1}}\n"
                         "node_events:\n"
                         "  - {node: n-2, at: 40, for: 20, state: draining}\n"
                         "  - {node: n-3, at: 60, for: 30, state: down}\n"
                         "workload: {w: {count: 1, gpus: 1, runtime: 200}}\n");

    shell(0, "headroom run s.yaml --out out");

    const char *map = read_file("out/plots/nodes.dat");
    assert_contains(map, "\n1 20 30 0 1\n1 30 120 0 0\n1 120 130 0 1\n");
    assert_contains(map, "\n2 40 60 0 2\n");
    assert_contains(map, "\n3 60 90 0 3\n");
    assert_string_equal(read_file("out/outages.csv"), "time,node,state\n60,n-3,down\n90,n-3,up\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_plan_blames_only_the_restrictions_that_matter),
        SANDBOXED(a_plan_points_to_the_command_that_names_the_limit),
        SANDBOXED(a_plan_does_not_blame_a_limit_for_a_lack_of_nodes),
        SANDBOXED(a_plan_says_when_more_nodes_change_nothing),
        SANDBOXED(a_plan_blames_a_limit_that_rejects_the_work),
        SANDBOXED(a_plan_says_when_a_limit_ends_the_room_to_grow),
        SANDBOXED(growth_does_not_part_jobs_from_their_reservation),
        SANDBOXED(the_limit_on_copies_is_named),
        SANDBOXED(a_packing_counts_the_jobs_that_had_room),
        SANDBOXED(a_wait_for_one_switch_is_named_and_advised_against),
        SANDBOXED(a_reservation_elsewhere_is_not_blamed_for_a_wait_for_one_switch),
        SANDBOXED(a_wait_for_connected_switches_is_named),
        SANDBOXED(a_wait_for_cores_on_a_socket_is_named_and_advised_against),
        SANDBOXED(the_node_map_shows_why_a_node_was_not_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
