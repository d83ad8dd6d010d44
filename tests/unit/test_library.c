// The installed interface of the scheduler.
#include "tests/support/check.h"

#include "scheduler/lib/headroom.h"

static const struct headroom_pool POOL = {.nodes = 2, .cpus = 8, .gpus = 2, .gpu_model = "a100"};

TEST(jobs_are_placed_evicted_and_placed_again)
{
    struct headroom *scheduler =
        headroom_create(&POOL, 1, &(struct headroom_policy){.order = "priority", .preempts = 1});
    assert_null(headroom_error(scheduler));
    int64_t gang = headroom_submit(scheduler, &(struct headroom_job){.tasks = 2, .gpus = 2}, 0);
    const struct headroom_decisions *decisions = headroom_pass(scheduler, 0);
    assert_int_equal(decisions->count, 1);
    assert_int_equal(decisions->items->places[1].node, 1);
    int64_t urgent =
        headroom_submit(scheduler, &(struct headroom_job){.gpus = 0.57, .priority = 1}, 5);
    decisions = headroom_pass(scheduler, 5);
    assert_int_equal(decisions->count, 2);
    assert_true(decisions->items[0].ticket == gang && decisions->items[0].place_count == 0);
    assert_near(decisions->items[1].places->devices->share, 0.57, 1e-12);
    assert_int_equal(headroom_set_down(scheduler, 0, 1, 6)->items->ticket, urgent);
    assert_int_equal(headroom_set_down(scheduler, 0, 1, 6)->wake, 6);
    assert_int_equal(headroom_pass(scheduler, 6)->items->places->node, 1);
    headroom_destroy(scheduler);
}

// Under `sjf` the shorter limit goes first, whoever asks.
TEST(users_change_nothing_under_a_policy_that_does_not_tell_them_apart)
{
    struct headroom_policy policy = {.order = "sjf"};
    struct headroom *scheduler = headroom_create(&POOL, 1, &policy);
    const struct headroom_job jobs[] = {{.gpus = 2, .limit = 30, .user = "red"},
                                        {.gpus = 2, .limit = 20, .user = "blue"},
                                        {.gpus = 2, .limit = 10, .user = "red"}};
    int64_t tickets[3];
    for (size_t index = 0; index < 3; index++)
        tickets[index] = headroom_submit(scheduler, &jobs[index], 0);

    const struct headroom_decisions *decisions = headroom_pass(scheduler, 0);
    assert_int_equal(decisions->count, 2);
    assert_int_equal(decisions->items[0].ticket, tickets[2]);
    assert_int_equal(decisions->items[1].ticket, tickets[1]);
    headroom_destroy(scheduler);
}

// The caller keeps each job's deadline by its ticket.
static double by_deadline(void *deadlines, const struct headroom_waiting_job *job, int64_t now)
{
    return (double)now - ((const double *)deadlines)[job->ticket];
}

static double last_node_first(void *context, const struct headroom_free_node *node,
                              const struct headroom_waiting_job *job)
{
    (void)context;
    assert_true(node->free_gpus == 2 && job->submit == 7 && job->limit == 30);
    return node->node;
}

TEST(a_caller_has_rules_of_its_own)
{
    double deadlines[] = {NAN, 20, 10};
    struct headroom_rules rules = {
        .priority = by_deadline, .score = last_node_first, .context = deadlines};
    struct headroom *scheduler = headroom_create_with_rules(&POOL, 1, NULL, &rules);
    for (int64_t job = 0; job < 3; job++)
        assert_int_equal(
            headroom_submit(scheduler, &(struct headroom_job){.gpus = 2, .limit = 30}, 7), job);

    const struct headroom_decisions *decisions = headroom_pass(scheduler, 7);
    assert_int_equal(decisions->count, 2);
    assert_true(decisions->items[0].ticket == 2 && decisions->items[0].places->node == 1);
    assert_true(decisions->items[1].ticket == 1 && decisions->items[1].places->node == 0);
    headroom_destroy(scheduler);
}

static double latest_first(void *context, const struct headroom_waiting_job *job, int64_t now)
{
    (void)context;
    (void)now;
    return (double)job->submit;
}

// So many shapes come and go that the scheduler is compacted.
TEST(an_own_order_outlasts_compaction)
{
    struct headroom_rules rules = {.priority = latest_first};
    struct headroom *scheduler = headroom_create_with_rules(&POOL, 1, NULL, &rules);
    const struct headroom_job whole = {.tasks = 2, .gpus = 2};
    int64_t running = headroom_submit(scheduler, &whole, 0);
    headroom_pass(scheduler, 0);
    headroom_submit(scheduler, &whole, 1);
    int64_t latest = headroom_submit(scheduler, &whole, 2);

    for (int64_t memory = 1; memory < 6000; memory++) {
        struct headroom_job passing = {.gpus = 1, .memory = memory};
        headroom_remove(scheduler, headroom_submit(scheduler, &passing, 3), 3);
    }
    headroom_remove(scheduler, running, 4);
    assert_int_equal(headroom_pass(scheduler, 4)->items->ticket, latest);
    headroom_destroy(scheduler);
}

TEST(mistakes_are_errors)
{
    struct headroom *scheduler =
        headroom_create(&POOL, 1, &(struct headroom_policy){.preset = "eazy"});
    assert_null(headroom_pass(scheduler, 0));
    assert_contains(headroom_error(scheduler), "'easy'");
    headroom_destroy(scheduler);
    scheduler = headroom_create(&POOL, 1, NULL);
    const struct headroom_job jobs[] = {
        {.gpus = 3}, {.gpus = 1.5}, {.cpus = NAN}, {.tasks = -1}, {.gpus = 1, .gpu_model = "t4"}};
    const char *const causes[] = {"needs 3 GPUs", "whole number", "cpus must", "tasks must",
                                  "model t4"};
    for (size_t index = 0; index < sizeof jobs / sizeof *jobs; index++) {
        assert_true(headroom_submit(scheduler, &jobs[index], 9) == -1);
        assert_contains(headroom_error(scheduler), causes[index]);
    }
    assert_true(headroom_remove(scheduler, 0, 9) == -1);
    assert_true(headroom_remove(scheduler, -1, 9) == -1);
    assert_null(headroom_set_down(scheduler, 2, 1, 9));
    assert_null(headroom_pass(scheduler, 8));
    assert_non_null(headroom_pass(scheduler, 9));
    assert_null(headroom_error(scheduler));
    headroom_destroy(scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_are_placed_evicted_and_placed_again),
        cmocka_unit_test(users_change_nothing_under_a_policy_that_does_not_tell_them_apart),
        cmocka_unit_test(a_caller_has_rules_of_its_own),
        cmocka_unit_test(an_own_order_outlasts_compaction),
        cmocka_unit_test(mistakes_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
