// scheduler.h, called directly: equal requests, nodes' states, compaction, the traits of policies,
// and the debug mode that checks the caches.
#include "tests/support/check.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scheduler/core/state.h"
#include "scheduler/policy_keys.h"
#include "scheduler/query.h"
#include "scheduler/scaling/autoscaler_rule.h"

// Two nodes, each with 4 CPUs and 2 GPUs.
static struct cluster cluster;

static int make_cluster(void **state)
{
    (void)state;
    struct pool pool = {.name = "n", .cpus = 4 * WHOLE, .memory = MEMORY_UNLIMITED, .gpus = 2};
    uint32_t number = cluster_add_pool(&cluster, pool);
    cluster_add_node(&cluster, number, "n0");
    cluster_add_node(&cluster, number, "n1");
    return 0;
}

static int free_cluster(void **state)
{
    (void)state;
    cluster_free(&cluster);
    return 0;
}

static struct policy preset(const char *name)
{
    struct policy policy = policy_preset(names_find(policy_presets(), name));
    policy.checks_caches = true;
    return policy;
}

static struct scheduler *create(const char *preset_name)
{
    struct policy policy = preset(preset_name);
    return scheduler_create(&cluster, &policy, 1);
}

static uint32_t shape_for(struct scheduler *scheduler, int64_t tasks, int64_t cpus)
{
    struct request request = {.tasks = tasks, .cpus = cpus * WHOLE};
    return scheduler_shape_for(scheduler, &request);
}

static uint32_t submit(struct scheduler *scheduler, uint32_t shape, int64_t limit, int64_t now)
{
    struct submission job = {.shape = shape, .limit = limit, .time = now};
    return scheduler_submit(scheduler, &job);
}

static size_t count_starts(struct scheduler *scheduler, int64_t now)
{
    return scheduler_pass(scheduler, now, SIZE_MAX)->starts.count;
}

TEST(requests_are_equal_by_what_they_ask_the_scheduler_for)
{
    struct scheduler *scheduler = create("easy");
    char name[] = "few%2";
    struct request_ext ext = {.queue = {.names[QUEUE_NAME_THROTTLE] = "few%2", .max_running = 2}};
    struct request request = {.tasks = 1, .gpus = WHOLE, .ext = &ext};
    uint32_t shape = scheduler_shape_for(scheduler, &request);

    // The same text at another address, and what the scheduler never reads under this policy.
    ext.queue.names[QUEUE_NAME_THROTTLE] = name;
    request.gpu_busy = WHOLE / 2;
    request.gpu_memory = MIB;
    assert_int_equal(scheduler_shape_for(scheduler, &request), shape);

    name[0] = 'n';
    assert_int_equal(scheduler_shape_for(scheduler, &request), shape + 1);
    scheduler_destroy(scheduler);
}

TEST(a_draining_node_keeps_its_jobs_and_takes_no_more)
{
    struct scheduler *scheduler = create("easy");
    uint32_t half_node = shape_for(scheduler, 1, 2);
    uint32_t first = submit(scheduler, half_node, HOUR, 0);
    assert_int_equal(scheduler_pass(scheduler, 0, SIZE_MAX)->starts.items->node_allocs->node, 0);

    assert_int_equal(scheduler_set_node_state(scheduler, 0, NODE_DRAINING, 1)->evictions.count, 0);
    for (int job = 0; job < 3; job++)
        submit(scheduler, half_node, HOUR, 1);
    assert_int_equal(count_starts(scheduler, 1), 2);
    assert_int_equal(query_cause(scheduler, half_node), CAUSE_DOWN);

    // Nor does it take any once it is empty.
    scheduler_remove(scheduler, first, 2);
    assert_int_equal(count_starts(scheduler, 2), 0);
    assert_int_equal(query_leftover(scheduler).cpus, 0);

    scheduler_set_node_state(scheduler, 0, NODE_UP, 3);
    assert_int_equal(count_starts(scheduler, 3), 1);
    scheduler_destroy(scheduler);
}

TEST(a_job_that_needs_a_draining_node_blocks_nobody)
{
    struct scheduler *scheduler = create("fcfs");
    scheduler_set_node_state(scheduler, 1, NODE_DRAINING, 0);
    submit(scheduler, shape_for(scheduler, 2, 4), HOUR, 0);
    uint32_t small = submit(scheduler, shape_for(scheduler, 1, 1), HOUR, 0);

    const struct decisions *decisions = scheduler_pass(scheduler, 0, SIZE_MAX);
    assert_int_equal(decisions->starts.count, 1);
    assert_int_equal(decisions->starts.items[0].ticket, small);
    scheduler_destroy(scheduler);
}

TEST(a_draining_node_that_goes_down_evicts_its_jobs_also_after_compaction)
{
    struct scheduler *scheduler = create("easy");
    uint32_t job = submit(scheduler, shape_for(scheduler, 1, 1), HOUR, 0);
    assert_int_equal(count_starts(scheduler, 0), 1);
    scheduler_set_node_state(scheduler, 0, NODE_DRAINING, 1);
    scheduler = scheduler_compact(scheduler, 1, NULL, NULL, NULL, 0);
    assert_int_equal(query_leftover(scheduler).cpus, 4 * WHOLE);

    const struct decisions *decisions = scheduler_set_node_state(scheduler, 0, NODE_DOWN, 2);
    assert_int_equal(decisions->evictions.count, 1);
    assert_int_equal(decisions->evictions.items[0].ticket, job);
    assert_int_equal(scheduler_pass(scheduler, 2, SIZE_MAX)->starts.items->node_allocs->node, 1);
    scheduler_destroy(scheduler);
}

static uint32_t whole_cluster_for(struct scheduler *scheduler, const char *user)
{
    struct request_ext ext = {.queue.names[QUEUE_NAME_USER] = user};
    struct request request = {.tasks = 2, .cpus = 4 * WHOLE, .ext = &ext};
    return scheduler_shape_for(scheduler, &request);
}

// Slurm ranks users every five minutes. At 0 neither has used anything, so until the next ranking
// the older job goes first, although its user has been running all the while.
TEST(compaction_does_not_bring_slurms_ranking_of_users_forward)
{
    struct policy policy = preset("slurm");
    policy.slurm.share_weight = 1000;
    struct scheduler *scheduler = scheduler_create(&cluster, &policy, 1);
    uint32_t running = submit(scheduler, whole_cluster_for(scheduler, "busy"), HOUR, 0);
    uint32_t older = submit(scheduler, whole_cluster_for(scheduler, "busy"), HOUR, 0);
    submit(scheduler, whole_cluster_for(scheduler, "idle"), HOUR, 0);
    assert_int_equal(count_starts(scheduler, 0), 1);

    scheduler_remove(scheduler, running, MINUTE);
    scheduler = scheduler_compact(scheduler, MINUTE, NULL, NULL, NULL, 0);

    const struct decisions *decisions = scheduler_pass(scheduler, MINUTE, SIZE_MAX);
    assert_int_equal(decisions->starts.count, 1);
    assert_int_equal(decisions->starts.items[0].ticket, older);
    scheduler_destroy(scheduler);
}

static void mark_listed_keys(const char *const keys[MAX_RULE_KEYS], bool *is_listed)
{
    for (size_t index = 0; index < MAX_RULE_KEYS && keys[index]; index++) {
        uint32_t row = names_find(NAMES_OF(POLICY_KEYS, POLICY_KEY_COUNT), keys[index]);
        require(row != NO_INDEX, "a rule lists the unknown key %s", keys[index]);
        is_listed[row] = true;
    }
}

TEST(the_rules_and_the_table_of_policy_keys_agree)
{
    bool *is_listed = test_calloc(POLICY_KEY_COUNT, sizeof *is_listed);
    struct policy policy = policy_preset(0);
    for (uint32_t row = 0; row < policy_rules(POLICY_ORDER).count; row++) {
        policy.rules[POLICY_ORDER] = row;
        mark_listed_keys(rules_of(&policy).order->keys, is_listed);
    }
    for (uint32_t row = 0; row < policy_rules(POLICY_BACKFILL).count; row++) {
        policy.rules[POLICY_BACKFILL] = row;
        mark_listed_keys(rules_of(&policy).backfill->keys, is_listed);
    }
    for (uint32_t row = 0; row < policy_rules(POLICY_AUTOSCALER).count; row++) {
        policy.rules[POLICY_AUTOSCALER] = row;
        mark_listed_keys(rules_of(&policy).autoscaler->keys, is_listed);
    }

    for (size_t row = 0; row < POLICY_KEY_COUNT; row++)
        require((is_listed[row] || POLICY_KEYS[row].is_for_scoring) ==
                    (POLICY_KEYS[row].needs != NULL),
                "%s must have `needs` just if some rule lists it", POLICY_KEYS[row].name);
    test_free(is_listed);
}

TEST(a_faster_clock_scales_durations_and_nothing_else)
{
    struct policy policy = preset("slurm");
    policy.slurm.resolution = 1;
    struct policy scaled = policy_scale_time(&policy, 10 * MILLION);

    assert_int_equal(scaled.half_life, policy.half_life / 10);
    assert_int_equal(scaled.slurm.backfill_interval, 3 * SECOND);
    assert_int_equal(scaled.slurm.resolution, 1);
    assert_int_equal(scaled.ageing, 0);
    assert_int_equal(scaled.min_runtime, NEVER);
    assert_int_equal(scaled.depth, policy.depth);
}

// Each of these damages one cache of a scheduler in which a job of shape 0 runs on node 0, and one
// of shape 1 waits for both nodes.
typedef void damage(struct scheduler *scheduler);

static void damage_nothing(struct scheduler *scheduler)
{
    (void)scheduler;
}

static void damage_free_cpus(struct scheduler *scheduler)
{
    scheduler->nodes.avail[0].cpus--;
}

static void damage_totals(struct scheduler *scheduler)
{
    scheduler->nodes.free_by_pool[0].gpus--;
}

static void damage_index(struct scheduler *scheduler)
{
    bitset_add(&scheduler->nodes.index, 0);
}

static void damage_release_list(struct scheduler *scheduler)
{
    scheduler->nodes.releases[0].count = 0;
}

static void damage_job_tree(struct scheduler *scheduler)
{
    scheduler->queue.entries.items[1].min_limit++;
}

static void damage_running_count(struct scheduler *scheduler)
{
    scheduler_shape_at(scheduler, 0)->running_jobs++;
}

// The shape now believes that no node has a slot.
static void damage_candidates(struct scheduler *scheduler)
{
    struct shape_cache *cache = &scheduler_shape_at(scheduler, 0)->cache;
    cache->candidates.count = 0;
    cache->candidates_as_of = scheduler->nodes.log_end;
    submit(scheduler, 0, MINUTE, 1);
}

static void damage_cause(struct scheduler *scheduler)
{
    query_cause(scheduler, 1);
    scheduler_shape_at(scheduler, 1)->cache.cause = CAUSE_MEMORY;
    query_cause(scheduler, 1);
}

// It runs in a child process, since a broken invariant aborts.
static bool is_noticed(damage *apply)
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        close(STDERR_FILENO);

        struct scheduler *scheduler = create("easy");
        submit(scheduler, shape_for(scheduler, 1, 1), HOUR, 0);
        submit(scheduler, shape_for(scheduler, 2, 4), HOUR, 0);
        count_starts(scheduler, 0);
        apply(scheduler);
        count_starts(scheduler, 1);
        _exit(0);
    }

    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

TEST(the_debug_mode_notices_damaged_caches)
{
    assert_false(is_noticed(damage_nothing));

    assert_true(is_noticed(damage_free_cpus));
    assert_true(is_noticed(damage_totals));
    assert_true(is_noticed(damage_index));
    assert_true(is_noticed(damage_release_list));
    assert_true(is_noticed(damage_job_tree));
    assert_true(is_noticed(damage_running_count));
    assert_true(is_noticed(damage_candidates));
    assert_true(is_noticed(damage_cause));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_are_equal_by_what_they_ask_the_scheduler_for),
        cmocka_unit_test(a_draining_node_keeps_its_jobs_and_takes_no_more),
        cmocka_unit_test(a_job_that_needs_a_draining_node_blocks_nobody),
        cmocka_unit_test(a_draining_node_that_goes_down_evicts_its_jobs_also_after_compaction),
        cmocka_unit_test(compaction_does_not_bring_slurms_ranking_of_users_forward),
        cmocka_unit_test(the_rules_and_the_table_of_policy_keys_agree),
        cmocka_unit_test(a_faster_clock_scales_durations_and_nothing_else),
        cmocka_unit_test(the_debug_mode_notices_damaged_caches),
    };
    return cmocka_run_group_tests(tests, make_cluster, free_cluster);
}
