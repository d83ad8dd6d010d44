// Racks and trees of switches, by examples worked by hand and by random sites.
#include <sys/stat.h>

#include "tests/support/random_sites.h"
#include "tests/support/sandbox.h"

static const char *const BACKFILLS[] = {"easy", "conservative"};

// Unless it says otherwise, each task takes a whole node for 100 s.
static struct play *play_on(const char *cluster, const char *policy, const char *jobs)
{
    return play_run("cluster: %s\npolicy: {%s}\n"
                    "workload: {all: {runtime: 100, limit: exact, gpus: 4, jobs: [%s]}}\n",
                    cluster, policy, jobs);
}

// Nine nodes in three racks.
static void expect_on_racks(const char *policy, const char *jobs, const char *wanted)
{
    const char *cluster = "{n: {nodes: 9, cpus: 16, gpus: 4, nodes_per_rack: 3}}";
    expect_transcript(play_on(cluster, policy, jobs), wanted);
}

static void write_site(const char *nodes, const char *topology)
{
    mkdir("site", S_IRWXU);
    write_file("site/topology.conf", topology);
    write_file("site/slurm.conf",
               text_of("SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
                       "GresTypes=gpu\nTopologyPlugin=topology/tree\n"
                       "NodeName=DEFAULT CPUs=16 Gres=gpu:4\n%s\n"
                       "PartitionName=all Nodes=ALL Default=YES\n",
                       nodes));
}

static void write_two_trees(void)
{
    write_site("NodeName=n[0-5]", "SwitchName=a Nodes=n[0-2]\nSwitchName=b Nodes=n[3-5]\n");
}

static void expect_on_site(const char *policy, const char *jobs, const char *wanted)
{
    expect_transcript(play_on("site", policy, jobs), wanted);
}

TEST(a_job_takes_one_rack_if_one_can_hold_it)
{
    expect_on_racks("placement: first-fit", "{tasks: 2}, {tasks: 2}, {tasks: 3}, {tasks: 2}",
                    "0-100 n0 n1, 0-100 n3 n4, 0-100 n6 n7 n8, 0-100 n2 n5");
}

// The racks have one, two and three nodes free. The rest of the job just fits the first.
TEST(a_wider_job_takes_the_largest_rack_and_then_the_smallest_that_will_do)
{
    expect_on_racks("placement: first-fit", "{tasks: 2}, {sbatch: -w n-3 --gres=gpu:4}, {tasks: 4}",
                    "0-100 n0 n1, 0-100 n3, 0-100 n6 n7 n8 n2");
}

TEST(a_job_waits_for_its_racks_until_its_switch_wait_is_over)
{
    const char *others = "{tasks: 2}, {tasks: 2}, {tasks: 2}";
    const char *placed = "0-100 n0 n1, 0-100 n3 n4, 0-100 n6 n7";
    expect_on_racks("", text_of("%s, {tasks: 2, switches: 1}", others),
                    text_of("%s, 100-200 n0 n1", placed));
    expect_on_racks("", text_of("%s, {tasks: 2, switches: 2}", others),
                    text_of("%s, 0-100 n2 n5", placed));
    expect_on_racks("", text_of("%s, {tasks: 2, switches: 1, switch_wait: 30}", others),
                    text_of("%s, 30-130 n2 n5", placed));
}

TEST(a_job_too_wide_for_its_racks_is_rejected_unless_it_gives_up_waiting)
{
    expect_on_racks("preset: fcfs",
                    "{tasks: 4, switches: 1, switch_wait: none}, {tasks: 4, switches: 1, "
                    "switch_wait: 30}, {tasks: 3}",
                    "(rejected), 30-130 n3 n4 n5 n6, 0-100 n0 n1 n2");
}

TEST(a_job_never_spans_two_trees)
{
    write_two_trees();
    const char *jobs = "{tasks: 4}, {tasks: 2}, {tasks: 2, runtime: 200}, {tasks: 2}";
    expect_on_site("", jobs, "(rejected), 0-100 n0 n1, 0-200 n3 n4, 100-200 n0 n1");
}

// At 100 s three nodes will be free, but in two trees. So the plan is for the second tree at 200 s,
// and the long job may have what is free in the first.
TEST(backfill_plans_within_one_tree)
{
    write_two_trees();
    const char *jobs =
        "{runtime: 900}, {}, {tasks: 2, runtime: 200}, "
        "{tasks: 3, submit: 1}, {submit: 2, runtime: 800}, {submit: 3, runtime: 800}";
    for (size_t rule = 0; rule < LENGTH(BACKFILLS); rule++) {
        expect_on_site(text_of("backfill: %s", BACKFILLS[rule]), jobs,
                       "0-900 n0, 0-100 n1, 0-200 n3 n4, 200-300 n3 n4 n5, 2-802 n2, 100-900 n1");
    }
}

// To evict the two jobs that have done the least would free a node in each tree.
TEST(preemption_makes_room_within_one_tree)
{
    write_site("NodeName=n[0-3]", "SwitchName=a Nodes=n[0,2]\nSwitchName=b Nodes=n[1,3]\n");
    const char *jobs = "{}, {submit: 1}, {submit: 20}, {submit: 21}, "
                       "{tasks: 2, submit: 30, priority: 1, runtime: 10}";
    expect_on_site("order: priority, preempt: {min_runtime: 0}, placement: first-fit", jobs,
                   "0-100 n0, 1-30 n1 + 40-140 n1, 20-120 n2, 21-30 n3 + 40-140 n3, 30-40 n1 n3");
}

TEST(bundles_keep_to_one_tree)
{
    write_two_trees();
    const char *group = "{bundles: [{GPU: 4}, {GPU: 3}], strategy: SPREAD}";
    expect_on_site("", text_of("{tasks: 2}, %s", group), "0-100 n0 n1, 0-100 n3 n4");
}

TEST(a_range_of_nodes_grows_only_within_its_tree)
{
    write_two_trees();
    expect_on_site("", "{}, {sbatch: -N2-6 --gres=gpu:4}", "0-100 n0, 0-100 n3 n4 n5");
}

TEST(slurm_takes_the_smallest_rack_that_is_enough)
{
    write_site("NodeName=n[0-8]", "SwitchName=a Nodes=n[0-3]\nSwitchName=b Nodes=n[4-5]\n"
                                  "SwitchName=c Nodes=n[6-8]\nSwitchName=top Switches=a,b,c\n");
    expect_on_site("placement: slurm", "{tasks: 2, nodes: 2}, {}, {tasks: 5, nodes: 5}",
                   "0-100 n4 n5, 0-100 n6, 0-100 n0 n1 n2 n3 n7");
}

TEST(slurm_takes_the_nodes_of_low_weight_and_then_their_racks)
{
    write_site("NodeName=n[0-4] Weight=2\nNodeName=n5 Weight=1",
               "SwitchName=a Nodes=n[0-1]\nSwitchName=b Nodes=n[2-5]\n"
               "SwitchName=top Switches=a,b\n");
    expect_on_site("placement: slurm", "{tasks: 2}", "0-100 n5 n2");
}

TEST(a_rejection_names_the_switches)
{
    write_two_trees();
    write_file("s.yaml",
               "cluster: site\nworkload: {all: {gpus: 4, tasks: 4, runtime: 1, count: 1}}");
    struct said said = shell(0, "headroom run s.yaml 2>&1");
    assert_non_null(strstr(said.out, "no switch connects"));
}

TEST(random_sites_pass_the_audit)
{
    check_random_sites(SITE_SWITCHES, 300);
    check_random_cases_on(SITE_SWITCHES, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_job_takes_one_rack_if_one_can_hold_it),
        SANDBOXED(a_wider_job_takes_the_largest_rack_and_then_the_smallest_that_will_do),
        SANDBOXED(a_job_waits_for_its_racks_until_its_switch_wait_is_over),
        SANDBOXED(a_job_too_wide_for_its_racks_is_rejected_unless_it_gives_up_waiting),
        SANDBOXED(a_job_never_spans_two_trees),
        SANDBOXED(backfill_plans_within_one_tree),
        SANDBOXED(preemption_makes_room_within_one_tree),
        SANDBOXED(bundles_keep_to_one_tree),
        SANDBOXED(a_range_of_nodes_grows_only_within_its_tree),
        SANDBOXED(slurm_takes_the_smallest_rack_that_is_enough),
        SANDBOXED(slurm_takes_the_nodes_of_low_weight_and_then_their_racks),
        SANDBOXED(a_rejection_names_the_switches),
        SANDBOXED(random_sites_pass_the_audit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
