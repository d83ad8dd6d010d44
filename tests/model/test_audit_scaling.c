// Plants each fault of nodes that come and go in a sound schedule, and expects the auditor to find
// it. The older checks must go on finding theirs on such a cluster.
#include "tests/support/planted_faults.h"
#include "tests/support/sandbox.h"

#include "sim/results/figures.h"

// The instances are: node 0 from 0 to 800, and again from 2000; node 1 from 2000.
static const char CLOUD[] = "cluster: {n: {cpus: 8, price_per_hour: 36, autoscale: {min: 0, max: "
                            "2, boot: 100, idle: 200}}}\n"
                            "workload: {all: {cpus: 8, runtime: 500, limit: exact, jobs: [{}, "
                            "{submit: 2000, tasks: 2}]}}\n";

// Its only node is taken away several times while the job runs.
static const char SPOT[] =
    "cluster: {n: {cpus: 8, autoscale: {min: 1, max: 1, boot: 10}, spot: {mean_lifetime: 1h, "
    "notice: 60}}}\n"
    "workload: {all: {runtime: 20h, checkpoint: {every: 30m, cost: 20}, jobs: [{}]}}\n";

static struct instance *instance_of(struct play *play, size_t number)
{
    assert_true(number < schedule_of(play)->instances.count);
    return &schedule_of(play)->instances.items[number];
}

TEST(a_job_runs_only_on_nodes_that_are_up)
{
    struct play *play = sound_run(CLOUD, "");
    move_job(play, 0, -1);
    expect_fault(play, AUDIT_ON_ABSENT_NODE);

    play = sound_run(CLOUD, "");
    instance_of(play, 0)->removed = 599 * SECOND;
    expect_fault(play, AUDIT_ON_ABSENT_NODE);

    play = sound_run(SPOT, "");
    instance_of(play, 0)->noticed = 0;
    expect_fault(play, AUDIT_STARTED_AFTER_NOTICE);
}

TEST(boots_and_timeouts_take_their_time)
{
    struct play *play = sound_run(CLOUD, "");
    instance_of(play, 0)->up--;
    expect_fault(play, AUDIT_WRONG_BOOT);

    play = sound_run(CLOUD, "");
    instance_of(play, 0)->removed--;
    expect_fault(play, AUDIT_REMOVED_TOO_SOON);

    play = sound_run(CLOUD, "");
    first_pool(play)->autoscale.idle = NEVER;
    expect_fault(play, AUDIT_REMOVED_TOO_SOON);

    for (enum removal cause = REMOVAL_DRAINED; cause < REMOVALS; cause++) {
        play = sound_run(CLOUD, "");
        instance_of(play, 0)->removal = cause;
        expect_fault(play, AUDIT_REMOVED_WITHOUT_CAUSE);
    }
}

TEST(a_notice_is_as_long_as_it_should_be_and_saves_work)
{
    struct play *play = sound_run(SPOT, "");
    first_pool(play)->spot.notice++;
    expect_fault(play, AUDIT_WRONG_NOTICE);

    play = sound_run(SPOT, "");
    first_attempt(play, 0)->notice = 0;
    expect_fault(play, AUDIT_WRONG_NOTICE_TO_JOB);

    play = sound_run(SPOT, "");
    history_of(play)->attempts.items[1].length++;
    expect_fault(play, AUDIT_WRONG_WORK_LEFT);
}

TEST(pools_keep_to_their_range)
{
    struct play *play = sound_run(CLOUD, "");
    instance_of(play, 0)->removed = 2001 * SECOND;
    expect_fault(play, AUDIT_OVER_MAX_NODES);

    play = sound_run(CLOUD, "");
    play->scenario.cluster_config.cluster.max_scaled_nodes = 1;
    expect_fault(play, AUDIT_OVER_MAX_NODES);

    play = sound_run(CLOUD, "");
    first_pool(play)->autoscale.min = 1;
    expect_fault(play, AUDIT_UNDER_MIN_NODES);

    // A lost node is replaced late.
    play = sound_run(SPOT, "");
    first_pool(play)->autoscale.boot -= SECOND;
    for (size_t number = 1; number < schedule_of(play)->instances.count; number++)
        instance_of(play, number)->launched += SECOND;
    expect_fault(play, AUDIT_UNDER_MIN_NODES);
}

// `group` is NULL for a figure at the top of the summary.
static void expect_fault_in_figure(const char *group, const char *name, enum audit_fault fault)
{
    struct play *play = sound_run(CLOUD, "");
    json_t *figures = figures_of(&play->run);
    assert_int_equal(audit_with_figures(&play->run.config, schedule_of(play), figures).count, 0);

    json_t *object = group ? json_object_get(json_object_get(figures, "scaling"), group) : figures;
    json_put_number(object, name, json_number_value(json_object_get(object, name)) + 0.001);
    expect_first_finding(audit_with_figures(&play->run.config, schedule_of(play), figures), fault);
    json_decref(figures);
    play_destroy(play);
}

TEST(the_bill_is_the_time_of_the_nodes)
{
    expect_fault_in_figure(NULL, "cost", AUDIT_WRONG_BILL);
    expect_fault_in_figure("paid_hours", "booting", AUDIT_WRONG_PAID_HOURS);
    expect_fault_in_figure("paid_hours", "busy", AUDIT_WRONG_PAID_HOURS);
    expect_fault_in_figure("paid_hours", "idle", AUDIT_WRONG_PAID_HOURS);
}

TEST(a_job_does_not_wait_once_its_nodes_have_booted)
{
    struct play *play = sound_run(CLOUD, "");
    move_job(play, 1, SECOND);
    expect_fault(play, AUDIT_WAITS_BUT_FITS);
}

// The first job needs the node that is there, and one more. The second may not take the first node.
TEST(a_job_that_waits_for_a_boot_is_protected)
{
    struct play *play = sound_run(
        "cluster: {n: {cpus: 8, autoscale: {min: 1, max: 2, boot: 100}}}\n"
        "policy: {backfill: easy}\n"
        "workload: {all: {cpus: 8, runtime: 50, limit: 500, jobs: [{tasks: 2}, {submit: 10}]}}\n",
        "");
    assert_int_equal(schedule_of(play)->outcomes[1].start, 150 * SECOND);

    move_job(play, 1, -140 * SECOND);
    history_of(play)->attempt_nodes.items[first_attempt(play, 1)->first_attempt_node].node = 0;
    expect_fault(play, AUDIT_FIRST_JOB_DELAYED);
}

// At 24 s a job starts on the node of pool `small`, which the autoscaler drains at once.
TEST(a_node_may_be_drained_as_a_job_starts_on_it)
{
    struct play *play = sound_run(
        "cluster:\n"
        "  small: {autoscale: {max: 1, boot: 0, idle: 3}, cpus: 2, resources: {licence: 1.5}}\n"
        "  large: {autoscale: {max: 4, boot: 2}, cpus: 4, resources: {licence: 2}}\n"
        "policy: {preset: ray, autoscaler: kubernetes, scan_interval: 2, delay_after_add: 3}\n"
        "workload: {all: {runtime: 8, jobs: [{runtime: 0},\n"
        "  {submit: 13, runtime: 2, tasks: 4, resources: {licence: 1}}, {submit: 20, cpus: 3},\n"
        "  {submit: 20}, {submit: 22, runtime: 3}, {submit: 24, runtime: 1, cpus: 2},\n"
        "  {submit: 24, tasks: 4, cpus: 0}, {submit: 26, runtime: 5, cpus: 2},\n"
        "  {submit: 28, runtime: 5}, {submit: 28, runtime: 2, cpus: 3}]}}\n",
        "seed: 835\n");
    const struct attempt *attempt = first_attempt(play, 6);
    assert_int_equal(attempt->interruption, INTERRUPTION_NODE);
    assert_int_equal(attempt->end, attempt->start);
    play_destroy(play);
}

TEST(every_fault_has_been_planted)
{
    expect_all_planted(AUDIT_FIRST_SCALING_FAULT, AUDIT_FAULT_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_job_runs_only_on_nodes_that_are_up),
        SANDBOXED(boots_and_timeouts_take_their_time),
        SANDBOXED(a_notice_is_as_long_as_it_should_be_and_saves_work),
        SANDBOXED(pools_keep_to_their_range),
        SANDBOXED(the_bill_is_the_time_of_the_nodes),
        SANDBOXED(a_job_does_not_wait_once_its_nodes_have_booted),
        SANDBOXED(a_job_that_waits_for_a_boot_is_protected),
        SANDBOXED(a_node_may_be_drained_as_a_job_starts_on_it),
        SANDBOXED(every_fault_has_been_planted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
