// A head whose pools scale. test_head_replay.c holds its schedules to those of the simulator.
#include "tests/support/clocked_head.h"

#include "head/http/job_log.h"
#include "head/http/job_message.h"
#include "head/state/scaling.h"
#include "tests/support/live.h"

#define CLOUD(more) "cluster: {cloud: {cpus: 8, gpus: 2, autoscale: {max: 3, boot: 100" more "}}}\n"

// Plays all that is due up to this time, and at it.
static void play_until(struct head *head, double seconds)
{
    head_advance(head, llround(seconds * SECOND));
    clocked_commit(head);
}

static void expect_nodes(const struct head *head, uint32_t up, uint32_t booting)
{
    assert_int_equal(scaling_pool_size(head, 0).up, up);
    assert_int_equal(scaling_pool_size(head, 0).booting, booting);
}

static double start_of(const struct head *head, const char *id)
{
    return in_seconds(head_find(head, id)->life.started);
}

static void expect_message(struct head *head, const char *id, const char *wanted)
{
    struct error message;
    job_message_write(head, head_find(head, id), &message);
    assert_string_equal(message.text, wanted);
}

TEST(a_job_waits_for_a_boot_and_its_node_goes_once_idle)
{
    struct play *play = play_prepare(CLOUD(", idle: 200"));
    struct head head;
    clocked_open(&head, play, NULL, 0);
    clocked_submit(&head, "cold", "{'gpus': 2, 'runtime': 50}");
    expect_nodes(&head, 0, 1);
    expect_message(&head, "cold", "Waiting for a node to be launched and to boot.");
    assert_int_equal(head_next_event(&head), 100 * SECOND);

    play_until(&head, 349);
    assert_near(start_of(&head, "cold"), 100, 0);
    expect_nodes(&head, 1, 0);

    play_until(&head, 350);
    expect_nodes(&head, 0, 0);
    assert_int_equal(head_next_event(&head), NEVER);
    head_close(&head);
    play_destroy(play);
}

// At a speed of 1, the nodes are launched at 30 s and go at 810 s under `kubernetes`. Under `ray`
// they are launched at 0 s and 5 s, and go at 480 s.
TEST(a_speed_divides_boots_timeouts_and_the_rules_timers)
{
    static const struct {
        const char *rule;
        double start;
        double removal;
    } CASES[] = {{"simple", 10, 47}, {"ray", 10.5, 48}, {"kubernetes", 13, 81}};

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        struct play *play =
            play_prepare(text_of(CLOUD("") "policy: {autoscaler: %s}", CASES[index].rule));
        struct head head;
        clocked_open_at_speed(&head, play, NULL, 0, 10 * MILLION);
        clocked_submit(&head, "job", "{'tasks': 2, 'gpus': 2, 'runtime': 70}");

        play_until(&head, CASES[index].removal - 0.001);
        assert_near(start_of(&head, "job"), CASES[index].start, 0);
        expect_nodes(&head, 2, 0);
        play_until(&head, CASES[index].removal);
        expect_nodes(&head, 0, 0);
        head_close(&head);
        play_destroy(play);
    }
}

TEST(a_restart_keeps_the_nodes_that_have_jobs_and_boots_others_anew)
{
    struct play *play = play_prepare(CLOUD(", idle: 20"));
    struct head head;
    clocked_open(&head, play, "state", 0);
    clocked_submit(&head, "short", "{'gpus': 2, 'runtime': 10}");
    clocked_submit(&head, "long", "{'gpus': 2, 'runtime': 900}");
    play_until(&head, 150);
    clocked_submit(&head, "waits", "{'gpus': 2, 'runtime': 10}");
    play_until(&head, 200);

    clocked_restart(&head, play, "state");
    clocked_commit(&head);
    expect_nodes(&head, 1, 1);
    assert_contains(head_find(&head, "long")->allocation, "cloud-1");

    play_until(&head, 2000);
    assert_near(start_of(&head, "waits"), 300, 0);
    assert_int_equal(head_find(&head, "long")->life.ended, 1000 * SECOND);
    expect_nodes(&head, 0, 0);
    head_close(&head);
    play_destroy(play);
}

TEST(a_node_whose_job_ended_while_the_head_was_down_has_been_idle_since)
{
    struct play *play = play_prepare(CLOUD(", idle: 200"));
    struct head head;
    clocked_open(&head, play, "state", 0);
    clocked_submit(&head, "job", "{'gpus': 2, 'runtime': 50}");
    play_until(&head, 120);
    head_close(&head);

    clocked_open(&head, play, "state", 300 * SECOND);
    play_until(&head, 349);
    expect_nodes(&head, 1, 0);
    play_until(&head, 350);
    expect_nodes(&head, 0, 0);
    head_close(&head);
    play_destroy(play);
}

TEST(a_job_that_loses_its_spot_node_is_told_so_also_after_a_restart)
{
    struct play *play = play_prepare("cluster: {cloud: {cpus: 8, spot: {mean_lifetime: 1h}, "
                                     "autoscale: {max: 1, boot: 100}}}");
    struct head head;
    clocked_open(&head, play, "state", 0);
    clocked_submit(&head, "again", "{}");
    clocked_submit(&head, "once", "{'requeue': false}");
    while (head.spot_losses == 0)
        play_until(&head, in_seconds(head_next_event(&head)));

    clocked_restart(&head, play, "state");
    expect_message(&head, "once", "Its node was removed, and it may not be requeued.");
    char *log = job_log_format(head_find(&head, "again"));
    assert_contains(log, "Evicted by the removal of its node");
    free(log);
    head_close(&head);
    play_destroy(play);
}

TEST(the_metrics_count_the_nodes_that_are_up_and_booting)
{
    live_start("burst --cluster '{own: {nodes: 1, cpus: 8, gpus: 2}, "
               "cloud: {cpus: 4, gpus: 4, autoscale: {min: 1, max: 9, boot: 1h}}}'");
    live_submit("runs", "inf", "{'gpus': 3}");
    live_submit("waits", "inf", "{'tasks': 2, 'gpus': 4}");

    const char *metrics = live_expect(200, "GET /metrics", "");
    assert_contains(metrics, "\nheadroom_nodes{pool=\"own\",state=\"up\"} 1\n");
    assert_contains(metrics, "\nheadroom_nodes{pool=\"cloud\",state=\"up\"} 1\n");
    assert_contains(metrics, "\nheadroom_nodes{pool=\"cloud\",state=\"booting\"} 2\n");
    assert_contains(metrics, "\nheadroom_node_launches_total 2\n");
    assert_contains(metrics, "\nheadroom_gpus 6\n");
    assert_contains(metrics, "\nheadroom_gpus_allocated 3\n");
    assert_contains(metrics, "\nheadroom_cpus 12\n");
}

TEST(a_live_head_starts_a_job_once_its_node_has_booted)
{
    live_start("burst --cluster '{cloud: {cpus: 4, autoscale: {max: 1, boot: 60}}}' --speed 600");
    live_submit("cold", "1", "{}");

    const json_t *record = live_await("cold", "SUCCEEDED");
    assert_near(json_number_at(record, "run_start_time") - json_number_at(record, "start_time"),
                100, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_job_waits_for_a_boot_and_its_node_goes_once_idle),
        SANDBOXED(a_speed_divides_boots_timeouts_and_the_rules_timers),
        SANDBOXED(a_restart_keeps_the_nodes_that_have_jobs_and_boots_others_anew),
        SANDBOXED(a_node_whose_job_ended_while_the_head_was_down_has_been_idle_since),
        SANDBOXED(a_job_that_loses_its_spot_node_is_told_so_also_after_a_restart),
        LIVE(the_metrics_count_the_nodes_that_are_up_and_booting),
        LIVE(a_live_head_starts_a_job_once_its_node_has_booted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
