// The rule `simple`, and spot nodes, by examples worked by hand. Unless it says otherwise, each
// task takes a whole node for 100 s, a node boots in 100 s, and it is removed after 200 s without a
// job.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#define OWN "own: {cpus: 16, gpus: 4}"

static const char *cloud(const char *name, int max, const char *keys)
{
    return text_of("%s: {cpus: 16, autoscale: {max: %d, boot: 100, idle: 200}, %s}", name, max,
                   keys);
}

static struct play *play_under(const char *policy, const char *pools, const char *jobs)
{
    return play_run("cluster: {%s}\npolicy: %s\n"
                    "workload: {all: {runtime: 100, limit: exact, gpus: 4, jobs: [%s]}}\n",
                    pools, policy, jobs);
}

// Each as "node launch-removal". One that is still there at the end has no removal.
static void expect_instances(const struct play *play, const char *wanted)
{
    const char *text = "";
    for (size_t index = 0; index < play->run.schedule.instances.count; index++) {
        const struct instance *instance = &play->run.schedule.instances.items[index];
        text = text_of("%s%sn%u %g-", text, index > 0 ? ", " : "", instance->node,
                       in_seconds(instance->launched));
        if (instance->removed < play->run.schedule.makespan)
            text = text_of("%s%g", text, in_seconds(instance->removed));
    }
    assert_string_equal(text, wanted);
}

static void expect_under(const char *policy, const char *pools, const char *jobs,
                         const char *transcript, const char *instances)
{
    struct play *play = play_under(policy, pools, jobs);
    expect_instances(play, instances);
    expect_transcript(play, transcript);
}

static void expect_run(const char *pools, const char *jobs, const char *transcript,
                       const char *instances)
{
    expect_under("easy", pools, jobs, transcript, instances);
}

static const char *own_and_cloud(int max)
{
    return text_of(OWN ", %s", cloud("cloud", max, "gpus: 4"));
}

TEST(a_node_boots_for_a_job_and_goes_once_it_has_been_idle)
{
    expect_run(cloud("c", 4, "gpus: 4"), "{}, {submit: 300}, {submit: 1000}",
               "100-200 n0, 300-400 n0, 1100-1200 n0", "n0 0-600, n0 1000-");
}

TEST(a_pool_begins_with_its_minimum_and_keeps_it)
{
    expect_run("c: {cpus: 16, gpus: 4, autoscale: {min: 1, max: 3, boot: 100, idle: 200}}",
               "{runtime: 150}, {}, {submit: 1000}", "0-150 n0, 100-200 n1, 1000-1100 n1",
               "n0 0-350, n1 0-");
}

TEST(jobs_share_a_node_that_is_still_booting)
{
    expect_run(cloud("c", 4, "gpus: 4"), "{gpus: 2}, {gpus: 2, submit: 50}, {gpus: 2, submit: 60}",
               "100-200 n0, 100-200 n0, 160-260 n1", "n0 0-, n1 60-");
}

TEST(a_job_takes_whichever_room_comes_first)
{
    expect_run(own_and_cloud(4), "{runtime: 50}, {submit: 10, runtime: 500}", "0-50 n0, 50-550 n0",
               "n1 10-310");
}

// The pool that scales is listed first, and its node is up and half full.
TEST(a_job_prefers_a_fixed_node_so_that_the_rented_one_can_go)
{
    const char *rules[] = {"first-fit", "best-fit", "spread", "random", "fgd", "least-waste"};
    for (size_t index = 0; index < LENGTH(rules); index++)
        expect_under(text_of("{placement: %s}", rules[index]),
                     text_of("%s, " OWN, cloud("cloud", 1, "gpus: 4")),
                     "{runtime: 150}, {gpus: 2}, {gpus: 2, submit: 160, runtime: 500}",
                     "0-150 n1, 100-200 n0, 160-660 n1", "n0 0-400");
}

TEST(a_gang_takes_only_the_rented_nodes_that_it_needs)
{
    expect_run(text_of("%s, " OWN, cloud("cloud", 2, "gpus: 4")),
               "{tasks: 3}, {tasks: 2, submit: 250, runtime: 500}",
               "100-200 n0 n1 n2, 250-750 n0 n2", "n0 0-, n1 0-400");
}

TEST(the_node_of_a_job_that_has_started_elsewhere_serves_the_next)
{
    expect_run(own_and_cloud(4), "{runtime: 50}, {submit: 10}, {submit: 60}",
               "0-50 n0, 50-150 n0, 110-210 n1", "n1 10-");
}

TEST(a_gang_gets_only_the_nodes_that_it_lacks_and_keeps_the_others_meanwhile)
{
    const char *policies[] = {"easy", "fcfs", "{backfill: conservative}"};
    for (size_t index = 0; index < LENGTH(policies); index++)
        expect_under(policies[index], own_and_cloud(4), "{tasks: 2}, {submit: 50, runtime: 500}",
                     "100-200 n0 n1, 150-650 n2", "n1 0-400, n2 50-");
}

TEST(an_idle_node_stays_for_a_gang_that_waits_for_a_boot)
{
    expect_run(cloud("c", 4, "gpus: 4"), "{}, {tasks: 2, submit: 350}", "100-200 n0, 450-550 n0 n1",
               "n0 0-, n1 350-");
}

TEST(nothing_is_launched_for_a_gang_that_would_go_on_waiting)
{
    expect_run(own_and_cloud(1), "{runtime: 1000}, {tasks: 2, submit: 10}",
               "0-1000 n0, 1100-1200 n0 n1", "n1 1000-");
}

TEST(behind_such_a_gang_nodes_are_launched_as_backfill_would_use_them)
{
    const char *jobs = "{runtime: 1000}, {tasks: 2, submit: 10}, {submit: 20, runtime: %d}";
    expect_run(own_and_cloud(1), replaced(jobs, "%d", "100"),
               "0-1000 n0, 1100-1200 n0 n1, 120-220 n1", "n1 20-420, n1 1000-");
    expect_run(own_and_cloud(1), replaced(jobs, "%d", "900"),
               "0-1000 n0, 1100-1200 n0 n1, 1200-2100 n0", "n1 1000-1400");
    expect_under("fcfs", own_and_cloud(1), replaced(jobs, "%d", "100"),
                 "0-1000 n0, 1100-1200 n0 n1, 1200-1300 n0", "n1 1000-");
    expect_under("greedy", own_and_cloud(1), replaced(jobs, "%d", "900"),
                 "0-1000 n0, 1020-1120 n0 n1, 120-1020 n1", "n1 20-");
}

TEST(a_job_that_goes_ahead_takes_the_nodes_that_were_launched_for_another)
{
    expect_under("{order: priority}", own_and_cloud(2),
                 "{tasks: 2}, {tasks: 3, priority: 1, submit: 50}",
                 "250-350 n0 n1, 150-250 n0 n1 n2", "n1 0-, n2 50-");
}

TEST(a_job_that_is_kept_off_free_room_gets_a_node_that_the_gang_cannot_use)
{
    const char *pools = text_of("own: {nodes: 2, cpus: 16, gpus: 4, gpu_model: a100}, %s",
                                cloud("cloud", 2, "gpus: 4, gpu_model: l4"));
    expect_run(pools,
               "{runtime: 1000}, {tasks: 2, gpu_model: a100, submit: 10}, "
               "{submit: 20, runtime: 2000}",
               "0-1000 n0, 1000-1100 n0 n1, 120-2120 n2", "n2 20-");
}

static int launches_of_large_nodes(const char *jobs, int small_launches)
{
    const char *pools = text_of("%s, %s", cloud("large", 9, "gpus: 8, price_per_hour: 32"),
                                cloud("small", 9, "gpus: 1, price_per_hour: 5"));
    struct play *play = play_run("cluster: {%s}\nworkload: {all: {runtime: 100, %s}}", pools, jobs);
    assert_int_equal(play_figure(play, "pools.small.launches"), small_launches);
    int launches = (int)play_figure(play, "pools.large.launches");
    play_destroy(play);
    return launches;
}

TEST(the_cheapest_nodes_for_all_the_waiting_jobs_are_launched)
{
    assert_int_equal(launches_of_large_nodes("count: 6, gpus: 1", 6), 0);
    assert_int_equal(launches_of_large_nodes("count: 7, gpus: 1", 0), 1);
    assert_int_equal(launches_of_large_nodes("count: 10, gpus: 1", 2), 1);
    assert_int_equal(launches_of_large_nodes("count: 1, tasks: 10, gpus: 1", 2), 1);
    assert_int_equal(launches_of_large_nodes("jobs: [{gpus: 1}, {gpus: 4}, {gpus: 2}]", 0), 1);
}

TEST(without_prices_the_smallest_node_is_the_cheapest)
{
    const char *pools = text_of("%s, %s", cloud("gpu", 1, "gpus: 4"), cloud("cpu", 1, "gpus: 0"));
    expect_run(pools, "{gpus: 0}", "100-200 n1", "n1 0-");
}

TEST(nothing_is_launched_for_jobs_that_a_limit_would_hold)
{
    const char *three = "100-200 n0, 200-300 n0, 300-400 n0";
    const char *pools = cloud("c", 4, "gpus: 4");
    expect_under("{quotas: {ann: {gpus: 4}}}", pools,
                 "{user: ann}, {user: ann}, {user: ann, submit: 50}", three, "n0 0-");
    expect_under("{qos: {q: {max_per_user: {jobs: 1}}}}", pools,
                 "{qos: q}, {qos: q}, {qos: q, submit: 50}", three, "n0 0-");
    expect_run(pools, "{throttle: t%1}, {throttle: t%1}, {throttle: t%1, submit: 50}", three,
               "n0 0-");
}

TEST(bundles_get_a_node_of_each_kind_that_they_need)
{
    const char *pools = text_of("%s, %s", cloud("gpu", 4, "gpus: 4, price_per_hour: 9"),
                                cloud("cpu", 4, "gpus: 0, price_per_hour: 1"));
    struct play *play = play_run("cluster: {%s}\npolicy: ray\nworkload: {all: {jobs: [{runtime: 9,"
                                 " strategy: PACK, bundles: [{CPU: 16}, {CPU: 8, GPU: 4}]}]}}",
                                 pools);
    expect_instances(play, "n0 0-, n4 0-");
    play_destroy(play);
}

static struct play *play_on_spot(const char *notice, const char *job_keys)
{
    return play_run("cluster: {s: {cpus: 16, gpus: 4, autoscale: {max: 2, boot: 100, idle: 200},"
                    " spot: {mean_lifetime: 3h, notice: %s}}}\n"
                    "workload: {all: {jobs: [{gpus: 4, runtime: 2d, %s}]}}",
                    notice, job_keys);
}

TEST(a_job_that_has_checkpoints_saves_its_work_within_the_notice)
{
    struct play *play = play_on_spot("2m", "checkpoint: {every: 1h, cost: 1m}");
    assert_true(play_figure(play, "interruptions.by_nodes") > 5);
    assert_true(play_figure(play, "gpu_hours.lost") < 4 * 0.1);
    play_destroy(play);

    play = play_on_spot("59s", "checkpoint: {every: 1h, cost: 1m}");
    assert_true(play_figure(play, "gpu_hours.lost") > 4 * 2);
    play_destroy(play);
}

TEST(a_lost_node_is_no_longer_paid_for_and_is_replaced_at_once)
{
    struct play *play = play_on_spot("2m", "checkpoint: {every: 1h}");
    const struct instance *instances = play->run.schedule.instances.items;
    assert_true(play->run.schedule.instances.count > 5);
    for (size_t index = 1; index < play->run.schedule.instances.count; index++) {
        const struct instance *lost = &instances[index - 1];
        assert_int_equal(lost->removal, REMOVAL_SPOT);
        assert_int_equal(lost->noticed, max_i64(lost->removed - 2 * MINUTE, lost->up));
        assert_int_equal(instances[index].launched, lost->removed);
    }
    play_destroy(play);
}

TEST(a_gang_whose_nodes_are_never_all_up_is_given_up)
{
    struct play *play =
        play_run("cluster: {s: {cpus: 1, autoscale: {max: 3, boot: {uniform: {min: 1d, max: 9d}}},"
                 " spot: {mean_lifetime: 1}}}\n"
                 "workload: {all: {jobs: [{tasks: 3, cpus: 1, runtime: 1d}]}}");
    assert_int_equal(play->run.schedule.states[0], JOB_FAILED);
    play_destroy(play);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_node_boots_for_a_job_and_goes_once_it_has_been_idle),
        SANDBOXED(a_pool_begins_with_its_minimum_and_keeps_it),
        SANDBOXED(jobs_share_a_node_that_is_still_booting),
        SANDBOXED(a_job_takes_whichever_room_comes_first),
        SANDBOXED(a_job_prefers_a_fixed_node_so_that_the_rented_one_can_go),
        SANDBOXED(a_gang_takes_only_the_rented_nodes_that_it_needs),
        SANDBOXED(the_node_of_a_job_that_has_started_elsewhere_serves_the_next),
        SANDBOXED(a_gang_gets_only_the_nodes_that_it_lacks_and_keeps_the_others_meanwhile),
        SANDBOXED(an_idle_node_stays_for_a_gang_that_waits_for_a_boot),
        SANDBOXED(nothing_is_launched_for_a_gang_that_would_go_on_waiting),
        SANDBOXED(behind_such_a_gang_nodes_are_launched_as_backfill_would_use_them),
        SANDBOXED(a_job_that_goes_ahead_takes_the_nodes_that_were_launched_for_another),
        SANDBOXED(a_job_that_is_kept_off_free_room_gets_a_node_that_the_gang_cannot_use),
        SANDBOXED(the_cheapest_nodes_for_all_the_waiting_jobs_are_launched),
        SANDBOXED(without_prices_the_smallest_node_is_the_cheapest),
        SANDBOXED(nothing_is_launched_for_jobs_that_a_limit_would_hold),
        SANDBOXED(bundles_get_a_node_of_each_kind_that_they_need),
        SANDBOXED(a_job_that_has_checkpoints_saves_its_work_within_the_notice),
        SANDBOXED(a_lost_node_is_no_longer_paid_for_and_is_replaced_at_once),
        SANDBOXED(a_gang_whose_nodes_are_never_all_up_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
