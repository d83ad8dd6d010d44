// When a history shows that its nodes began to drain.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#include "workloads/recorded_drains.h"

// The minute at which an event of this node, from that minute on, is taken to begin.
static double beginning(const char *node, enum node_state node_state, int minute)
{
    write_file("jobs.txt", "JobID|State|Submit|Start|End|NodeList|NCPUS\n"
                           "1|COMPLETED|2026-01-05T09:00:00|2026-01-05T09:00:00|"
                           "2026-01-05T09:30:00|g[1-2]|2\n"
                           "2|COMPLETED|2026-01-05T09:05:00|2026-01-05T09:10:00|"
                           "2026-01-05T09:20:00|g2|1\n"
                           "3|COMPLETED|2026-01-05T09:06:00|2026-01-05T09:50:00|"
                           "2026-01-05T09:55:00|g2|1\n");
    struct play *play = play_prepare("cluster: {n: {nodes: 2, cpus: 4}}\n"
                                     "start: 2026-01-05 09:00\n"
                                     "workload: {w: {trace: jobs.txt, from: 2026-01-05 09:00}}\n");

    struct node_event event = {
        .node = node, .state = node_state, .from = minute * MINUTE, .to = NEVER};
    struct error error;
    require(recorded_drains_extend(&play->scenario.mix, &play->file_cache, &event, 1, &error), "%s",
            error.text);
    play_destroy(play);
    return in_seconds(event.from) / 60;
}

TEST(a_node_that_is_drained_as_its_last_job_ends_drained_since_the_last_start)
{
    assert_near(beginning("g1", NODE_DRAINING, 30), 0, 0.02);
    assert_near(beginning("g2", NODE_DRAINING, 30), 10, 0.02);
}

TEST(any_other_event_begins_as_it_was_recorded)
{
    assert_near(beginning("g2", NODE_DRAINING, 20), 20, 0); // a job ran on
    assert_near(beginning("g2", NODE_DRAINING, 40), 40, 0); // it had been idle
    assert_near(beginning("g3", NODE_DRAINING, 30), 30, 0);
    assert_near(beginning("g2", NODE_DOWN, 30), 30, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_node_that_is_drained_as_its_last_job_ends_drained_since_the_last_start),
        SANDBOXED(any_other_event_begins_as_it_was_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
