// A head obeys a site's rules: dependencies, limits, reservations and requeues, also through
// restarts and compactions, and on a clock that runs faster.
#include "tests/support/clocked_head.h"

#include "head/http/job_message.h"

// The head's clock counts from 1970, so the scenario's time 0 is far from its own.
#define ORIGIN (55 * YEAR + 17 * SECOND)

#define CLUSTER "cluster: {n: {cpus: 64, gpus: 2}}\n"

static struct play *play;
static struct head head;

static void open_at_speed(const char *scenario, int64_t speed)
{
    play = play_prepare(scenario);
    clocked_open_at_speed(&head, play, "state", ORIGIN, speed * MILLION);
}

static void close_head(void)
{
    head_close(&head);
    play_destroy(play);
}

// Moves the clock to so many seconds after the origin, on the wall clock.
static void advance(int64_t seconds)
{
    head_advance(&head, ORIGIN + seconds * SECOND);
    clocked_commit(&head);
}

static void upset(void)
{
    clocked_restart(&head, play, "state");
    lifecycle_compact(&head.lifecycle, head.now, NULL, NULL);
    clocked_commit(&head);
}

static void expect_state(const char *id, const char *state)
{
    assert_string_equal(clocked_state(&head, id), state);
}

static void expect_start(const char *id, int64_t seconds)
{
    assert_int_equal(head_find(&head, id)->life.started, ORIGIN + seconds * SECOND);
}

static void expect_message(const char *id, const char *part)
{
    struct error message;
    job_message_write(&head, head_find(&head, id), &message);
    assert_contains(message.text, part);
}

TEST(jobs_wait_for_the_submission_ids_that_they_name)
{
    open_at_speed(CLUSTER, 60);
    clocked_propose(&head, "a", "{'runtime': '10m', 'fails': true}");
    clocked_propose(&head, "any", "{'after': 'afterany:a'}");
    clocked_propose(&head, "ok", "{'after': ['a']}");
    clocked_propose(&head, "soon", "{'after': 'after:a+5'}");
    clocked_propose(&head, "timed", "{'sbatch': '--begin=now+7minutes'}");
    clocked_propose(&head, "free", "{'after': ['free', 'late']}");
    clocked_propose(&head, "late", "{'hold': true}");
    clocked_commit(&head);
    expect_message("any", "Waiting for the dependency afterany:a.");
    expect_message("late", "hold");

    advance(2);
    upset();
    advance(20);
    expect_state("a", "failed");
    expect_start("free", 0);
    expect_start("soon", 5);
    expect_start("timed", 7);
    expect_start("any", 10);
    expect_message("ok", "can never be met");

    clocked_change(&head, CHANGE_STOP, "late");
    upset();
    expect_state("a", "failed");
    expect_state("late", "cancelled");
    close_head();
}

TEST(what_a_deleted_job_decided_outlasts_a_restart)
{
    open_at_speed(CLUSTER, 1);
    clocked_submit(&head, "a", "{'runtime': 10, 'fails': true}");
    clocked_submit(&head, "b", "{}");
    clocked_submit(&head, "never", "{'after': 'afterok:a'}");
    clocked_submit(&head, "either", "{'after': 'afterok:a?afterany:b'}");
    clocked_submit(&head, "delayed", "{'after': 'after:a+1'}");
    advance(20);
    clocked_submit(&head, "too_late", "{'after': 'afterok:a'}");
    clocked_change(&head, CHANGE_DELETE, "a");
    clocked_submit(&head, "a", "{'runtime': 1}");

    upset();
    advance(100);
    expect_state("never", "pending");
    expect_state("too_late", "pending");
    expect_state("either", "pending");
    expect_start("delayed", 60);

    clocked_change(&head, CHANGE_STOP, "b");
    expect_start("either", 100);
    close_head();
}

TEST(singletons_take_turns_and_an_unsatisfiable_job_can_be_cancelled)
{
    open_at_speed(CLUSTER, 1);
    clocked_submit(&head, "first", "{'runtime': 10, 'name': 'x'}");
    clocked_submit(&head, "second", "{'runtime': 10, 'name': 'x', 'after': 'singleton'}");
    clocked_submit(&head, "third", "{'name': 'x', 'after': 'singleton'}");
    clocked_submit(&head, "other", "{'name': 'x', 'after': 'singleton', 'user': 'bob'}");
    clocked_submit(&head, "handler", "{'sbatch': '-d afternotok:first --kill-on-invalid-dep=yes'}");

    advance(15);
    upset();
    advance(30);
    expect_start("other", 0);
    expect_start("second", 10);
    expect_start("third", 20);
    expect_message("handler", "Cancelled, as its dependency can never be met");
    close_head();
}

TEST(a_dependency_is_met_while_the_head_is_down)
{
    open_at_speed(CLUSTER, 1);
    clocked_submit(&head, "a", "{'runtime': 10}");
    clocked_submit(&head, "b", "{'after': 'a'}");
    head_close(&head);

    clocked_open(&head, play, "state", ORIGIN + MINUTE);
    clocked_commit(&head);
    assert_int_equal(head_find(&head, "b")->life.eligible, ORIGIN + 10 * SECOND);
    expect_start("b", 60);
    close_head();
}

TEST(limits_count_held_jobs_and_those_that_are_submitted_together)
{
    open_at_speed(CLUSTER "policy: {accounts: {lab: {max: {submitted: 3, gpus: 1}}}}", 1);
    clocked_propose(&head, "held", "{'account': 'lab', 'hold': true}");
    clocked_propose(&head, "runs", "{'account': 'lab', 'gpus': 1}");
    clocked_propose(&head, "waits", "{'account': 'lab', 'gpus': 1}");
    clocked_propose(&head, "refused", "{'account': 'lab'}");
    clocked_commit(&head);

    upset();
    expect_message("waits", "lab");
    expect_message("refused", "Refused: ");
    clocked_submit(&head, "refused_too", "{'account': 'lab'}");
    expect_state("refused_too", "rejected");

    clocked_change(&head, CHANGE_STOP, "held");
    clocked_submit(&head, "taken", "{'account': 'lab'}");
    expect_state("taken", "running");
    close_head();
}

TEST(limits_on_time_follow_the_speed)
{
    open_at_speed(CLUSTER "policy: {qos: {short: {max_per_job: {time: 1h}}}}", 7);
    clocked_submit(&head, "within", "{'qos': 'short', 'limit': '1h'}");
    clocked_submit(&head, "beyond", "{'qos': 'short', 'limit': '61m'}");
    expect_state("within", "running");
    expect_state("beyond", "rejected");
    close_head();
}

TEST(maintenance_keeps_its_times_through_a_restart)
{
    open_at_speed("cluster: {n: {cpus: 8, maintenance: [{at: 1h, for: 10m, every: 2h}]}}", 60);
    advance(30);
    upset();
    clocked_submit(&head, "long", "{'runtime': '40m', 'limit': '40m'}");
    clocked_submit(&head, "short", "{'runtime': '20m', 'limit': '20m'}");
    expect_message("long", "maintenance");

    advance(170);
    upset();
    clocked_submit(&head, "next", "{'runtime': '20m', 'limit': '20m'}");
    advance(200);
    expect_start("short", 30);
    expect_start("long", 70);
    expect_start("next", 190);
    close_head();
}

TEST(a_job_in_a_reservation_ends_with_it_after_a_restart)
{
    open_at_speed(CLUSTER "reservations: {r: {at: 10, for: 20, nodes: all, users: [ann]}}", 1);
    clocked_submit(&head, "a", "{'user': 'ann', 'reservation': 'r', 'limit': 100}");
    advance(15);
    upset();
    advance(40);
    expect_start("a", 10);
    assert_int_equal(head_find(&head, "a")->life.ended, ORIGIN + 30 * SECOND);
    expect_message("a", "the end of its reservation");
    close_head();
}

static const char *preempting(const char *mode)
{
    return text_of(CLUSTER "policy: {order: priority, "
                           "preempt: {min_runtime: 0, mode: %s, requeue_delay: 10m}}",
                   mode);
}

TEST(a_requeued_job_waits_out_its_delay_and_loses_its_place)
{
    open_at_speed(preempting("requeue"), 60);
    clocked_submit(&head, "victim", "{'gpus': 2}");
    clocked_submit(&head, "next", "{'gpus': 2, 'runtime': '5m'}");
    advance(1);
    clocked_submit(&head, "urgent", "{'gpus': 2, 'priority': 1, 'runtime': '20m'}");

    advance(5);
    upset();
    expect_message("victim", "requeue");
    advance(15);
    upset();
    advance(30);
    assert_int_equal(head_find(&head, "victim")->life.eligible, ORIGIN + 11 * SECOND);
    expect_start("next", 21);
    expect_start("victim", 26);
    close_head();
}

TEST(a_cancelled_victim_is_stored_as_such)
{
    open_at_speed(preempting("cancel"), 1);
    clocked_submit(&head, "victim", "{'gpus': 2}");
    advance(1);
    clocked_submit(&head, "urgent", "{'gpus': 2, 'priority': 1}");

    upset();
    expect_state("urgent", "running");
    expect_message("victim", "Preempted, and cancelled");
    close_head();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(jobs_wait_for_the_submission_ids_that_they_name),
        SANDBOXED(what_a_deleted_job_decided_outlasts_a_restart),
        SANDBOXED(singletons_take_turns_and_an_unsatisfiable_job_can_be_cancelled),
        SANDBOXED(a_dependency_is_met_while_the_head_is_down),
        SANDBOXED(limits_count_held_jobs_and_those_that_are_submitted_together),
        SANDBOXED(limits_on_time_follow_the_speed),
        SANDBOXED(maintenance_keeps_its_times_through_a_restart),
        SANDBOXED(a_job_in_a_reservation_ends_with_it_after_a_restart),
        SANDBOXED(a_requeued_job_waits_out_its_delay_and_loses_its_place),
        SANDBOXED(a_cancelled_victim_is_stored_as_such),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
