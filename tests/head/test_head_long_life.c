// What a head keeps, and what it lets go, as jobs come and are deleted.
#include "tests/support/clocked_head.h"

#include "base/util/format.h"
#include "scheduler/core/state.h"

#define ONE_NODE "cluster: {n: {cpus: 8, gpus: 2}}\n"

enum { BATCH = 500 };

// Submits jobs that each have a request and a user of their own, and deletes them once they end.
static void churn(struct head *head, int count)
{
    for (int first = 0; first < count; first += BATCH) {
        for (int number = first; number < first + BATCH; number++)
            clocked_propose(head, phrase_of("%d", number).text,
                            phrase_of("{'cpus': 0, 'runtime': 0, 'user': 'u%d', "
                                      "'throttle': 't%d%%1'}",
                                      number, number)
                                .text);
        clocked_commit(head);
        head_advance(head, head->now + SECOND);

        for (int number = first; number < first + BATCH; number++) {
            struct live_job *job = head_find(head, phrase_of("%d", number).text);
            assert_true(live_job_is_finished(job));
            head_propose(head, CHANGE_DELETE, job);
        }
        clocked_commit(head);
    }
}

static size_t remembered_users(const struct head *head)
{
    return intern_count(&head->lifecycle.scheduler->users.shares.names);
}

TEST(requests_and_users_that_are_gone_are_freed_but_the_heaviest_users_stay)
{
    struct play *play = play_prepare(ONE_NODE "policy: {order: fair-share, backfill: greedy}");
    struct head head;
    clocked_open(&head, play, "state", 0);
    clocked_submit(&head, "old", "{'gpus': 2, 'runtime': '1h', 'user': 'heavy'}");
    head_advance(&head, 2 * HOUR);
    clocked_change(&head, CHANGE_DELETE, "old");
    clocked_submit(&head, "stays", "{'gpus': 2, 'user': 'other'}");

    churn(&head, 20000);
    assert_in_range(head.lifecycle.scheduler->queue.shapes.count, 1, 5000);
    assert_in_range(remembered_users(&head), 10000, 15000);
    assert_in_range(head.roster.slots.count, 1, 2);
    clocked_restart(&head, play, "state");
    assert_in_range(remembered_users(&head), 10000, 15000);

    clocked_submit(&head, "first", "{'gpus': 2, 'user': 'heavy'}");
    clocked_submit(&head, "second", "{'gpus': 2, 'user': 'new'}");
    clocked_change(&head, CHANGE_STOP, "stays");
    assert_string_equal(clocked_state(&head, "first"), "pending");
    assert_string_equal(clocked_state(&head, "second"), "running");
    head_close(&head);
    play_destroy(play);
}

TEST(deleted_jobs_do_not_wait_for_their_expiry)
{
    struct play *play = play_prepare(ONE_NODE);
    struct head head;
    clocked_open(&head, play, NULL, 0);
    head.retention = DAY;
    clocked_submit(&head, "kept", "{'runtime': 0}");

    churn(&head, 10000);
    assert_in_range(head.expiries.count, 1, 6000);
    assert_string_equal(clocked_state(&head, "kept"), "completed");
    head_advance(&head, DAY + SECOND);
    assert_string_equal(clocked_state(&head, "kept"), "gone");
    head_close(&head);
    play_destroy(play);
}

TEST(a_placement_rule_goes_on_knowing_the_commonest_jobs)
{
    struct play *play = play_prepare(ONE_NODE "policy: {placement: fgd}");
    struct head head;
    clocked_open(&head, play, NULL, 0);
    for (int count = 0; count < 3; count++) {
        clocked_submit(&head, "common", "{'gpus': 0.5}");
        clocked_change(&head, CHANGE_STOP, "common");
        clocked_change(&head, CHANGE_DELETE, "common");
    }

    churn(&head, 5000);
    head_advance(&head, head.now);
    assert_in_range(head.lifecycle.scheduler->queue.shapes.count, 1, 2000);
    clocked_submit(&head, "common", "{'gpus': 0.5}");
    uint32_t ticket = head_find(&head, "common")->life.ticket;
    assert_int_equal(queue_shape_of(&head.lifecycle.scheduler->queue, ticket)->jobs_learned, 4);
    head_close(&head);
    play_destroy(play);
}

static double past_use_of(const struct head *head, const char *user)
{
    double mean = 0;
    assert_true(scheduler_past_use(head->lifecycle.scheduler, user, head->now, &mean));
    return mean;
}

// The whole cluster for one half-life gives half of the greatest mean, and each idle one halves it.
TEST(past_use_outlasts_deletes_and_fades_while_the_head_is_down)
{
    struct play *play = play_prepare(ONE_NODE "policy: {order: fair-share, half_life: 1h}");
    struct head head;
    clocked_open(&head, play, "state", 0);
    clocked_submit(&head, "stopped", "{'gpus': 2, 'user': 'a'}");
    clocked_submit(&head, "unwatched", "{'gpus': 2, 'runtime': '1h', 'user': 'b'}");
    head_advance(&head, HOUR);
    double half = past_use_of(&head, "a");
    assert_true(half > 0);
    clocked_change(&head, CHANGE_STOP, "stopped");
    clocked_change(&head, CHANGE_DELETE, "stopped");
    head_close(&head);

    clocked_open(&head, play, "state", 3 * HOUR);
    assert_near(past_use_of(&head, "a") / half, 0.25, 1e-9);
    assert_near(past_use_of(&head, "b") / half, 0.5, 1e-9);
    head_close(&head);
    play_destroy(play);
}

TEST(a_throttle_counts_jobs_that_ask_the_same_however_they_write_it)
{
    struct play *play = play_prepare(ONE_NODE);
    struct head head;
    clocked_open(&head, play, "state", 0);
    clocked_submit(&head, "a", "{'gpus': 0.5, 'memory': '1GiB', 'throttle': 'few%1'}");
    clocked_submit(&head, "b",
                   "{'gpus': '0.5', 'memory': '1024MiB', 'tasks': 1, 'user': 'b', "
                   "'gpu_busy': 0.1, 'limit': '1h', 'throttle': 'few%1'}");
    clocked_submit(&head, "c", "{'gpus': 0.5, 'memory': '1GiB', 'throttle': 'other%1'}");
    clocked_restart(&head, play, "state");
    clocked_commit(&head);
    assert_string_equal(clocked_state(&head, "b"), "pending");
    assert_string_equal(clocked_state(&head, "c"), "running");

    clocked_change(&head, CHANGE_STOP, "a");
    assert_string_equal(clocked_state(&head, "b"), "running");
    head_close(&head);
    play_destroy(play);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(requests_and_users_that_are_gone_are_freed_but_the_heaviest_users_stay),
        cmocka_unit_test(deleted_jobs_do_not_wait_for_their_expiry),
        cmocka_unit_test(a_placement_rule_goes_on_knowing_the_commonest_jobs),
        SANDBOXED(past_use_outlasts_deletes_and_fades_while_the_head_is_down),
        SANDBOXED(a_throttle_counts_jobs_that_ask_the_same_however_they_write_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
