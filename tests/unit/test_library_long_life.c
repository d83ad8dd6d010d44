// The library over many jobs: what it lets go, what it keeps, and that idle passes change nothing.
#include "tests/support/check.h"

#include "base/util/units.h"
#include "scheduler/lib/headroom.h"

static const struct headroom_pool POOL = {.nodes = 1, .cpus = 8, .gpus = 2};

static int64_t submit_for(struct headroom *scheduler, const char *user, int64_t now)
{
    return headroom_submit(scheduler, &(struct headroom_job){.gpus = 2, .user = user}, now);
}

// Enough different requests for the scheduler to free them several times over.
static void churn(struct headroom *scheduler, int64_t now)
{
    for (int64_t bytes = 1; bytes <= 20000; bytes++) {
        int64_t ticket = headroom_submit(scheduler, &(struct headroom_job){.memory = bytes}, now);
        assert_int_equal(headroom_remove(scheduler, ticket, now), 0);
    }
}

TEST(tickets_and_past_use_outlast_the_freeing_of_old_requests)
{
    struct headroom *scheduler =
        headroom_create(&POOL, 1, &(struct headroom_policy){.order = "fair-share"});
    int64_t old = submit_for(scheduler, "heavy", 0);
    headroom_pass(scheduler, 0);
    headroom_remove(scheduler, old, DAY);
    int64_t running = submit_for(scheduler, "other", DAY);
    headroom_pass(scheduler, DAY);

    churn(scheduler, DAY);
    submit_for(scheduler, "heavy", DAY);
    int64_t light = submit_for(scheduler, "light", DAY);
    churn(scheduler, DAY);
    assert_int_equal(headroom_pass(scheduler, DAY)->count, 0);

    assert_int_equal(headroom_remove(scheduler, running, DAY), 0);
    const struct headroom_decisions *decisions = headroom_pass(scheduler, DAY);
    assert_int_equal(decisions->count, 1);
    assert_int_equal(decisions->items->ticket, light);
    headroom_destroy(scheduler);
}

// Slurm's main scheduler rests for three seconds after it has run. In a simulation it does not run
// while no job waits.
TEST(a_pass_over_an_empty_queue_delays_no_later_job)
{
    struct headroom *scheduler =
        headroom_create(&POOL, 1, &(struct headroom_policy){.preset = "slurm"});
    int64_t first = submit_for(scheduler, NULL, 0);
    assert_int_equal(headroom_pass(scheduler, 0)->count, 1);
    headroom_remove(scheduler, first, 10 * SECOND);
    headroom_pass(scheduler, 10 * SECOND);

    submit_for(scheduler, NULL, 11 * SECOND);
    assert_int_equal(headroom_pass(scheduler, 11 * SECOND)->count, 1);
    headroom_destroy(scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tickets_and_past_use_outlast_the_freeing_of_old_requests),
        cmocka_unit_test(a_pass_over_an_empty_queue_delays_no_later_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
