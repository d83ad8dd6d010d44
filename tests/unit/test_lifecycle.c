// The life cycle by itself, on one node of four CPUs. Each test reads as a transcript of what the
// hooks were told. Times are plain microseconds.
#include "tests/support/check.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scheduler/lifecycle/lifecycle.h"

enum { NODE_CPUS = 4, MAX_JOBS = 8 };

struct fixture {
    struct cluster cluster;
    struct lifecycle lifecycle;
    struct lifecycle_job jobs[MAX_JOBS]; // named a, b, c and so on
    size_t job_count;
    int64_t now;
    struct error transcript;
};

// What a test says of a job. A time that is left at 0 is none.
struct test_job {
    int64_t cpus;
    int64_t priority;
    int64_t runtime;
    int64_t limit;
    int64_t cancel;
    struct checkpoint checkpoint;
    struct job_terms terms;
};

static void note(struct fixture *fixture, const struct lifecycle_job *job, const char *what,
                 int64_t time)
{
    const char *separator = *fixture->transcript.text ? ", " : "";
    error_append(&fixture->transcript, "%s%lld %c %s", separator, (long long)time,
                 (char)('a' + job->sequence), what);
}

static void on_started(void *fixture, struct lifecycle_job *job, const struct start *start)
{
    assert_int_equal(job->state, JOB_RUNNING);
    assert_int_equal(job->ticket, start->ticket);
    note(fixture, job, "starts", job->started);
}

static void on_stopping(void *context, struct lifecycle_job *job, struct stop stop)
{
    struct fixture *fixture = context;
    assert_int_equal(job->state, JOB_RUNNING);
    assert_ptr_equal(lifecycle_find(&fixture->lifecycle, job->ticket), job);
    if (stop.interruption == INTERRUPTION_NODE)
        note(fixture, job, "loses its node", fixture->now);
}

static void on_evicted(void *fixture, struct lifecycle_job *job)
{
    assert_int_equal(job->state, JOB_PENDING);
    note(fixture, job, "waits again", job->evicted);
}

static void on_ended(void *fixture, struct lifecycle_job *job, enum job_state previous)
{
    assert_int_equal(previous == JOB_RUNNING, job->started != NEVER);
    note(fixture, job, JOB_STATE_NAMES[job->state], job->ended);
}

static const struct lifecycle_hooks HOOKS = {
    .started = on_started, .stopping = on_stopping, .evicted = on_evicted, .ended = on_ended};

// The queue is in order of priority, with no backfill, and a higher priority evicts at once.
static int set_up(void **state)
{
    struct fixture *fixture = calloc(1, sizeof *fixture);
    require(fixture, "out of memory");
    struct pool pool = {.name = "n", .cpus = NODE_CPUS * WHOLE, .memory = MEMORY_UNLIMITED};
    cluster_add_node(&fixture->cluster, cluster_add_pool(&fixture->cluster, pool), "n0");

    struct policy policy = policy_preset(0);
    policy.rules[POLICY_ORDER] = names_find(policy_rules(POLICY_ORDER), "priority");
    policy.rules[POLICY_BACKFILL] = names_find(policy_rules(POLICY_BACKFILL), "none");
    policy.min_runtime = 0;

    struct scheduler *scheduler = scheduler_create(&fixture->cluster, &policy, 0);
    fixture->lifecycle = lifecycle_create(scheduler, &fixture->cluster, &policy, &HOOKS, fixture);
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    scheduler_destroy(fixture->lifecycle.scheduler);
    lifecycle_free(&fixture->lifecycle);
    cluster_free(&fixture->cluster);
    free(fixture);
    return 0;
}

static uint32_t shape_for(struct fixture *fixture, struct test_job given)
{
    struct request_ext ext = {
        .queue = {.priority = given.priority, .checkpoint = given.checkpoint}};
    struct request request = {.tasks = 1, .cpus = given.cpus * WHOLE, .ext = &ext};
    return scheduler_shape_for(fixture->lifecycle.scheduler, &request);
}

static struct lifecycle_job *admit(struct fixture *fixture, struct test_job given)
{
    struct lifecycle_job *job = &fixture->jobs[fixture->job_count];
    *job = (struct lifecycle_job){.sequence = fixture->job_count,
                                  .submitted = fixture->now,
                                  .runtime = given.runtime,
                                  .limit = given.limit ? given.limit : NEVER,
                                  .cancel = given.cancel ? given.cancel : NEVER,
                                  .checkpoint = given.checkpoint,
                                  .terms = given.terms};
    fixture->job_count++;

    uint32_t shape = shape_for(fixture, given);
    bool is_rejected = lifecycle_rejection(&fixture->lifecycle, job, shape, 1) != NULL;
    lifecycle_admit(&fixture->lifecycle, job, shape, is_rejected, fixture->now);
    return job;
}

static void pass(struct fixture *fixture)
{
    lifecycle_pass(&fixture->lifecycle, fixture->now, SIZE_MAX);
}

// Submits a job, and makes a pass.
static struct lifecycle_job *submit(struct fixture *fixture, struct test_job given)
{
    struct lifecycle_job *job = admit(fixture, given);
    lifecycle_submit(&fixture->lifecycle, job, shape_for(fixture, given), fixture->now);
    pass(fixture);
    return job;
}

// Plays each end up to that time, with a pass after it.
static void advance(struct fixture *fixture, int64_t time)
{
    while (lifecycle_next_end(&fixture->lifecycle) <= time) {
        fixture->now = lifecycle_next_end(&fixture->lifecycle);
        lifecycle_end_next(&fixture->lifecycle);
        pass(fixture);
    }
    fixture->now = time;
}

// Plays all that is left, and compares the whole transcript.
static void expect(struct fixture *fixture, const char *transcript)
{
    advance(fixture, YEAR);
    assert_string_equal(fixture->transcript.text, transcript);
}

TEST(a_job_ends_at_the_first_of_its_work_its_limit_and_its_cancel)
{
    struct fixture *fixture = *state;
    submit(fixture, (struct test_job){.cpus = 1, .runtime = 10, .limit = 50, .cancel = 50});
    submit(fixture, (struct test_job){.cpus = 1, .runtime = 50, .limit = 20, .cancel = 50});
    submit(fixture, (struct test_job){.cpus = 1, .runtime = 50, .limit = 50, .cancel = 30});
    submit(fixture, (struct test_job){.cpus = 4, .runtime = 50, .cancel = 5});
    expect(fixture, "0 a starts, 0 b starts, 0 c starts, "
                    "5 d cancelled, 10 a completed, 20 b timeout, 30 c cancelled");
}

TEST(in_a_tie_completing_wins_over_the_limit_and_the_limit_over_the_cancel)
{
    struct fixture *fixture = *state;
    submit(fixture, (struct test_job){.cpus = 1, .runtime = 10, .limit = 10, .cancel = 10});
    submit(fixture, (struct test_job){.cpus = 1, .runtime = 11, .limit = 10, .cancel = 10});
    expect(fixture, "0 a starts, 0 b starts, 10 a completed, 10 b timeout");
}

TEST(a_job_can_be_rejected_or_cancelled_as_it_is_admitted)
{
    struct fixture *fixture = *state;
    advance(fixture, 7);
    const struct lifecycle_job *huge = admit(fixture, (struct test_job){.cpus = 5, .cancel = 7});
    const struct lifecycle_job *late = admit(fixture, (struct test_job){.cpus = 1, .cancel = 7});
    const struct lifecycle_job *timely = admit(fixture, (struct test_job){.cpus = 1, .cancel = 8});

    assert_int_equal(huge->state, JOB_REJECTED);
    assert_int_equal(late->state, JOB_CANCELLED);
    assert_int_equal(late->ended, 7);
    assert_int_equal(timely->state, JOB_PENDING);

    // None of them was queued or held, so the life cycle has kept nothing.
    expect(fixture, "");
}

// The checkpoints are done at 12 and 24, so 20 of the work are saved. The other 15 have one more.
TEST(an_evicted_job_goes_on_from_its_last_finished_checkpoint)
{
    struct fixture *fixture = *state;
    struct test_job low = {.cpus = 4, .runtime = 35, .checkpoint = {.every = 10, .cost = 2}};
    const struct lifecycle_job *victim = submit(fixture, low);
    advance(fixture, 35);
    submit(fixture, (struct test_job){.cpus = 4, .priority = 1, .runtime = 5});

    assert_int_equal(victim->saved, 20);
    assert_int_equal(lifecycle_job_waiting_since(victim), 35);
    expect(fixture, "0 a starts, 35 a waits again, 35 b starts, 40 b completed, "
                    "40 a starts, 57 a completed");
}

TEST(without_checkpoints_a_job_begins_again_and_so_does_its_limit)
{
    struct fixture *fixture = *state;
    submit(fixture, (struct test_job){.cpus = 4, .runtime = 10, .limit = 10});
    advance(fixture, 9);
    lifecycle_set_node_state(&fixture->lifecycle, 0, NODE_DOWN, fixture->now);

    advance(fixture, 20);
    lifecycle_set_node_state(&fixture->lifecycle, 0, NODE_UP, fixture->now);
    pass(fixture);
    expect(fixture, "0 a starts, 9 a loses its node, 9 a waits again, 20 a starts, 30 a completed");
}

TEST(an_evicted_job_is_still_cancelled_in_time)
{
    struct fixture *fixture = *state;
    submit(fixture, (struct test_job){.cpus = 4, .runtime = 10, .cancel = 15});
    advance(fixture, 5);
    submit(fixture, (struct test_job){.cpus = 4, .priority = 1, .runtime = 20});
    expect(fixture, "0 a starts, 5 a waits again, 5 b starts, 15 a cancelled, 25 b completed");
}

TEST(a_held_job_blocks_nobody_and_joins_the_queue_when_it_is_released)
{
    struct fixture *fixture = *state;
    struct test_job whole_node = {.cpus = 4, .runtime = 10};
    struct lifecycle_job *held =
        submit(fixture, (struct test_job){.cpus = 3, .runtime = 10, .terms.begin_after = 5});
    submit(fixture, whole_node);
    submit(fixture, whole_node);

    assert_int_equal(held->state, JOB_PENDING);
    assert_true(lifecycle_job_is_held(held));

    // Shapes get new numbers, and a held job must not mind.
    advance(fixture, 5);
    lifecycle_compact(&fixture->lifecycle, 5, NULL, NULL);
    assert_int_equal(lifecycle_next_release(&fixture->lifecycle), 5);
    lifecycle_release_next(&fixture->lifecycle);

    assert_false(lifecycle_job_is_held(held));
    assert_int_equal(held->eligible, 5);
    expect(fixture, "0 b starts, 10 b completed, 10 c starts, 20 c completed, "
                    "20 a starts, 30 a completed");
}

TEST(a_held_job_can_be_cancelled)
{
    struct fixture *fixture = *state;
    struct job_terms on_hold = {.is_on_hold = true};
    submit(fixture, (struct test_job){.cpus = 1, .cancel = 9, .terms = on_hold});
    struct lifecycle_job *stopped =
        submit(fixture, (struct test_job){.cpus = 1, .cancel = 20, .terms = on_hold});

    advance(fixture, 3);
    lifecycle_cancel(&fixture->lifecycle, stopped, fixture->now);
    expect(fixture, "3 b cancelled, 9 a cancelled");
}

static bool restore(struct fixture *fixture, struct test_job given, int64_t started, int64_t saved)
{
    struct lifecycle_job *job = admit(fixture, given);
    job->state = JOB_RUNNING;
    job->eligible = job->submitted;
    job->started = started;
    job->saved = saved;

    struct node_alloc alloc = {.node = 0, .tasks = 1};
    struct start start = {.node_alloc_count = 1, .node_allocs = &alloc};
    return lifecycle_restore_running(&fixture->lifecycle, job, shape_for(fixture, given), start);
}

TEST(a_restored_job_keeps_its_room_for_the_time_that_it_has_left)
{
    struct fixture *fixture = *state;
    advance(fixture, 100);
    assert_true(restore(fixture, (struct test_job){.cpus = 2, .runtime = 50}, 90, 20));
    assert_true(restore(fixture, (struct test_job){.cpus = 2, .runtime = 50, .limit = 25}, 80, 0));
    assert_false(restore(fixture, (struct test_job){.cpus = 1, .runtime = 50}, 90, 0));

    submit(fixture, (struct test_job){.cpus = 4, .runtime = 1});
    expect(fixture, "105 b timeout, 120 a completed, 120 d starts, 121 d completed");
}

TEST(a_job_can_start_ahead_of_its_turn_if_it_fits)
{
    struct fixture *fixture = *state;
    submit(fixture, (struct test_job){.cpus = 3, .runtime = 10});
    struct lifecycle_job *large = submit(fixture, (struct test_job){.cpus = 4, .runtime = 1});
    struct lifecycle_job *small = submit(fixture, (struct test_job){.cpus = 1, .runtime = 2});

    lifecycle_start_now(&fixture->lifecycle, large, fixture->now);
    lifecycle_start_now(&fixture->lifecycle, small, fixture->now);
    expect(fixture, "0 a starts, 0 c starts, 2 c completed, 10 a completed, "
                    "10 b starts, 11 b completed");
}

TEST(a_slowdown_delays_the_checkpoints_and_the_end_but_not_the_limit)
{
    struct fixture *fixture = *state;
    struct test_job given = {.cpus = 1, .runtime = 40, .limit = 60, .checkpoint = {.every = 10}};
    struct lifecycle_job *job = submit(fixture, given);
    advance(fixture, 10);
    lifecycle_set_slowdown(&fixture->lifecycle, job, 2, fixture->now);
    assert_int_equal(lifecycle_job_prospect(job).state, JOB_TIMEOUT);

    advance(fixture, 40);
    assert_int_equal(lifecycle_job_progress(job, fixture->now), 25);
    assert_int_equal(lifecycle_job_checkpoints(job, fixture->now), 2);
    lifecycle_set_slowdown(&fixture->lifecycle, job, 1, fixture->now);
    expect(fixture, "0 a starts, 55 a completed");
}

TEST(a_failing_attempt_keeps_its_room_until_its_end_is_played)
{
    struct fixture *fixture = *state;
    struct lifecycle_job *failing = submit(fixture, (struct test_job){.cpus = 4, .runtime = 10});
    lifecycle_fail_attempt(&fixture->lifecycle, failing, fixture->now);
    submit(fixture, (struct test_job){.cpus = 4, .runtime = 10});

    struct lifecycle_job *given_up = submit(fixture, (struct test_job){.cpus = 4, .runtime = 10});
    lifecycle_fail(&fixture->lifecycle, given_up, fixture->now);
    expect(fixture, "0 a starts, 0 c failed, 0 a failed, 0 b starts, 10 b completed");
}

TEST(an_illegal_transition_ends_the_process)
{
    struct fixture *fixture = *state;
    struct lifecycle_job *job = submit(fixture, (struct test_job){.cpus = 1, .runtime = 10});
    expect(fixture, "0 a starts, 10 a completed");

    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGABRT, SIG_DFL);
        close(STDERR_FILENO);
        lifecycle_cancel(&fixture->lifecycle, job, fixture->now);
        _exit(0);
    }

    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_not_equal(status, 0);
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_job_ends_at_the_first_of_its_work_its_limit_and_its_cancel),
        WITH_FIXTURE(in_a_tie_completing_wins_over_the_limit_and_the_limit_over_the_cancel),
        WITH_FIXTURE(a_job_can_be_rejected_or_cancelled_as_it_is_admitted),
        WITH_FIXTURE(an_evicted_job_goes_on_from_its_last_finished_checkpoint),
        WITH_FIXTURE(without_checkpoints_a_job_begins_again_and_so_does_its_limit),
        WITH_FIXTURE(an_evicted_job_is_still_cancelled_in_time),
        WITH_FIXTURE(a_held_job_blocks_nobody_and_joins_the_queue_when_it_is_released),
        WITH_FIXTURE(a_held_job_can_be_cancelled),
        WITH_FIXTURE(a_restored_job_keeps_its_room_for_the_time_that_it_has_left),
        WITH_FIXTURE(a_job_can_start_ahead_of_its_turn_if_it_fits),
        WITH_FIXTURE(a_slowdown_delays_the_checkpoints_and_the_end_but_not_the_limit),
        WITH_FIXTURE(a_failing_attempt_keeps_its_room_until_its_end_is_played),
        WITH_FIXTURE(an_illegal_transition_ends_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
