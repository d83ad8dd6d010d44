// The auditor must be able to find every fault that it can report. Each case simulates a scenario,
// checks that its schedule is sound, and plants one fault: in the schedule, or in the inputs that
// the auditor holds it against. The last case fails if some fault was never planted.
#include "tests/support/planted_faults.h"

// clang-format off

// Under EASY: `running` starts at 0, `short` at 2, `blocked` at 100 and `long` at 200. `wide` is
// rejected.
static const char BACKFILL[] =
    "cluster:\n"
    "  gpu: {cpus: 16, memory: 16G, gpus: 4, gpu_model: a, resources: {licence: 2}}\n"
    "  other: {cpus: 1}\n"
    "workload:\n"
    "  all:\n"
    "    limit: exact\n"
    "    memory: 4G\n"
    "    resources: {licence: 1}\n"
    "    jobs:\n"
    "      - {id: running, runtime: 100, tasks: 1, gpus: 2, gpu_model: a, max_per_node: 1}\n"
    "      - {id: blocked, submit: 1, runtime: 100, gpus: 4}\n"
    "      - {id: long, submit: 1, runtime: 500, gpus: 1}\n"
    "      - {id: short, submit: 2, runtime: 50, gpus: 1}\n"
    "      - {id: wide, submit: 3, runtime: 1, gpus: 5}\n";

enum { RUNNING, BLOCKED, LONG, SHORT, WIDE };

// One job has two tasks on each of the two nodes.
static const char GANG[] =
    "cluster:\n"
    "  n: {nodes: 2, cpus: 2}\n"
    "workload:\n"
    "  all: {count: 1, runtime: 100, tasks: 4, nodes: 2}\n";

// At 1000, user a has used more, but user b more lately.
static const char TWO_USERS[] =
    "cluster:\n"
    "  n: {cpus: 1}\n"
    "workload:\n"
    "  all:\n"
    "    runtime: 100\n"
    "    jobs:\n"
    "      - {user: a, runtime: 500}\n"
    "      - {user: b, submit: 850}\n"
    "      - {user: b, submit: 1000}\n"
    "      - {user: a, submit: 1000}\n";

// Two jobs slow each other on one GPU, and the third overflows its memory.
static const char SHARED_GPU[] =
    "cluster:\n"
    "  n: {cpus: 8, gpus: 1, gpu_memory: 16G, sharing: {oversubscribe: 3}}\n"
    "workload:\n"
    "  all: {count: 3, runtime: 100, gpus: 1, gpu_memory: 6G}\n";

enum { SLOWED = 0, OVERFLOWING = 2 };

// `low` is evicted at 50 with 30 seconds saved, starts again at 60, and loses its node at 80.
static const char INTERRUPTED[] =
    "cluster:\n"
    "  n: {cpus: 2, outages: [{node: 0, at: 80, for: 5}]}\n"
    "policy:\n"
    "  order: priority\n"
    "  preempt: {min_runtime: 20}\n"
    "  quotas: {default: {cpus: 2}}\n"
    "workload:\n"
    "  all:\n"
    "    jobs:\n"
    "      - {id: low, user: a, runtime: 100, cpus: 2, checkpoint: {every: 30, cost: 1}}\n"
    "      - {id: high, user: b, submit: 50, runtime: 10, priority: 1}\n"
    "      - {id: higher, user: b, submit: 50, runtime: 10, priority: 2}\n";

enum { LOW };

// The job loses its node at 80, and is allowed no second attempt.
static const char GIVEN_UP[] =
    "cluster:\n"
    "  n: {cpus: 2, outages: [{node: 0, at: 80, for: 5}]}\n"
    "policy: {max_attempts: 1}\n"
    "workload:\n"
    "  all: {count: 1, runtime: 100}\n";

// The cluster has room for all three at once.
static const char THREE_JOBS[] =
    "cluster:\n"
    "  n: {cpus: 8}\n"
    "workload:\n"
    "  all: {count: 3, runtime: 100}\n";

// A start changes the scores in the middle of a pass, which keeps the order that it found.
static const char SCORES_CHANGE_IN_A_PASS[] =
    "cluster:\n"
    "  n: {nodes: 2, cpus: 8}\n"
    "policy: {order: fair-share, backfill: whole-node}\n"
    "workload:\n"
    "  all:\n"
    "    runtime: 10\n"
    "    jobs:\n"
    "      - {user: x, cpus: 2}\n"
    "      - {user: y}\n"
    "      - {user: y}\n"
    "      - {user: a, cpus: 3, tasks: 4}\n"
    "      - {user: a}\n"
    "      - {user: a}\n";

// The jobs differ only in what the scheduler does not see, so they share their throttle.
static const char THROTTLE_OVER_GPU_BUSY[] =
    "cluster:\n"
    "  n: {cpus: 8, gpus: 4}\n"
    "workload:\n"
    "  all:\n"
    "    runtime: 50\n"
    "    gpus: 1\n"
    "    throttle: few%1\n"
    "    jobs:\n"
    "      - {gpu_busy: 0.1}\n"
    "      - {}\n";

// The jobs ask for the same in different words, so they share their throttle.
static const char THROTTLE_OVER_SPELLINGS[] =
    "cluster:\n"
    "  n: {cpus: 8}\n"
    "workload:\n"
    "  all:\n"
    "    runtime: 50\n"
    "    throttle: few%1\n"
    "    jobs:\n"
    "      - {sbatch: -c2}\n"
    "      - {sbatch: --cpus-per-task=2}\n";

// The jobs differ only in what the scheduler does not see, in each of their alternatives.
static const char THROTTLE_OVER_ALTERNATIVES[] =
    "cluster:\n"
    "  n: {nodes: 8, cpus: 8, gpus: 8}\n"
    "workload:\n"
    "  all:\n"
    "    runtime: 50\n"
    "    throttle: few%1\n"
    "    sbatch: -N 1,2,4 --gres=gpu:1\n"
    "    jobs:\n"
    "      - {gpu_busy: 0.1}\n"
    "      - {gpu_busy: 0.2}\n";

// clang-format on

// Has the auditor judge the schedule by another policy than the one that made it.
static void claim_preset(struct play *play, const char *preset)
{
    play->scenario.policy = policy_preset(names_find(policy_presets(), preset));
}

static void claim_rule(struct play *play, enum policy_part part, const char *rule)
{
    play->scenario.policy.rules[part] = names_find(policy_rules(part), rule);
}

// A job's times and state.

TEST(a_job_is_left_out)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    schedule_of(play)->submitted--;
    expect_fault(play, AUDIT_MISSING_JOB);
}

TEST(a_job_that_fits_is_rejected)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    schedule_of(play)->states[RUNNING] = JOB_REJECTED;
    expect_fault(play, AUDIT_REJECTED_BUT_FITS);
}

TEST(a_job_that_cannot_fit_is_left_waiting)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    schedule_of(play)->states[WIDE] = JOB_PENDING;
    expect_fault(play, AUDIT_NOT_REJECTED);
}

TEST(a_rejected_job_has_an_end)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    schedule_of(play)->outcomes[WIDE].end = 3 * SECOND;
    expect_fault(play, AUDIT_REJECTED_WITH_TIMES);
}

TEST(a_job_starts_before_its_submit)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    move_job(play, SHORT, -SECOND);
    expect_fault(play, AUDIT_STARTED_BEFORE_SUBMIT);
}

TEST(a_cancelled_job_starts)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    play->run.workload.jobs.items[BLOCKED].cancel = 50 * SECOND;
    expect_fault(play, AUDIT_STARTED_TOO_LATE);
}

TEST(a_start_differs_from_the_first_attempt)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    schedule_of(play)->outcomes[RUNNING].start++;
    expect_fault(play, AUDIT_WRONG_START);
}

TEST(an_end_is_a_microsecond_late)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    schedule_of(play)->outcomes[RUNNING].end++;
    expect_fault(play, AUDIT_WRONG_END);
}

TEST(a_job_fails_some_time_after_its_start)
{
    struct play *play = sound_run(SHARED_GPU, "");
    move_end(play, OVERFLOWING, SECOND);
    expect_fault(play, AUDIT_WRONG_END);
}

TEST(a_completed_job_is_said_to_time_out)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    schedule_of(play)->states[RUNNING] = JOB_TIMEOUT;
    expect_fault(play, AUDIT_WRONG_STATE);
}

// Interruptions and retries.

TEST(a_job_restarts_without_an_interruption)
{
    struct play *play = sound_run(INTERRUPTED, "");
    first_attempt(play, LOW)->interruption = INTERRUPTION_NONE;
    expect_fault(play, AUDIT_RESTARTED_UNINTERRUPTED);
}

TEST(a_restart_skips_some_work)
{
    struct play *play = sound_run(INTERRUPTED, "");
    struct attempt *restart = &history_of(play)->attempts.items[3];
    assert_int_equal(restart->job, LOW);
    restart->length -= SECOND;
    expect_fault(play, AUDIT_WRONG_WORK_LEFT);
}

TEST(a_job_is_evicted_after_its_limit)
{
    struct play *play = sound_run(INTERRUPTED, "");
    play->run.workload.jobs.items[LOW].limit = 40 * SECOND;
    expect_fault(play, AUDIT_INTERRUPTED_TOO_LATE);
}

TEST(a_job_loses_a_node_that_is_up)
{
    struct play *play = sound_run(INTERRUPTED, "");
    first_attempt(play, LOW)->interruption = INTERRUPTION_NODE;
    expect_fault(play, AUDIT_INTERRUPTED_WITHOUT_CAUSE);
}

TEST(a_job_is_evicted_before_min_runtime)
{
    struct play *play = sound_run(INTERRUPTED, "");
    play->scenario.policy.min_runtime = 51 * SECOND;
    expect_fault(play, AUDIT_INTERRUPTED_WITHOUT_CAUSE);
}

TEST(a_job_is_retried_too_often)
{
    struct play *play = sound_run(INTERRUPTED, "");
    play->run.config.max_attempts = 1;
    expect_fault(play, AUDIT_NOT_GIVEN_UP);
}

TEST(a_job_is_given_up_too_soon)
{
    struct play *play = sound_run(GIVEN_UP, "");
    play->run.config.max_attempts = 2;
    expect_fault(play, AUDIT_GIVEN_UP_AT_WRONG_ATTEMPT);
}

TEST(a_failure_is_blamed_on_nodes_that_never_fail)
{
    struct play *play = sound_run(SHARED_GPU, "");
    schedule_of(play)->failures[OVERFLOWING] = FAILURE_NODES_DOWN;
    expect_fault(play, AUDIT_FAILED_WITH_NODES_UP);
}

// What an attempt holds.

TEST(an_allocation_has_no_tasks)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    history_of(play)->attempt_nodes.items[0].tasks = 0;
    expect_fault(play, AUDIT_EMPTY_OR_REPEATED_NODE);
}

TEST(a_node_is_listed_twice)
{
    struct play *play = sound_run(GANG, "");
    struct attempt_node *allocs = history_of(play)->attempt_nodes.items;
    allocs[1].node = allocs[0].node;
    expect_fault(play, AUDIT_EMPTY_OR_REPEATED_NODE);
}

TEST(a_node_lacks_the_gpu_model)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    history_of(play)->attempt_nodes.items[0].node = 1;
    expect_fault(play, AUDIT_WRONG_NODE);
}

TEST(a_node_has_too_many_tasks)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    history_of(play)->attempt_nodes.items[0].tasks = 2;
    expect_fault(play, AUDIT_OVER_MAX_PER_NODE);
}

TEST(a_task_holds_half_of_a_whole_gpu)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    history_of(play)->devices.items[0].amount = WHOLE / 2;
    expect_fault(play, AUDIT_WRONG_GPUS);
}

TEST(a_task_is_not_placed)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    first_attempt(play, RUNNING)->attempt_node_count--;
    expect_fault(play, AUDIT_WRONG_TASK_COUNT);
}

TEST(a_job_for_two_nodes_runs_on_one)
{
    struct play *play = sound_run(GANG, "");
    first_attempt(play, 0)->attempt_node_count = 1;
    history_of(play)->attempt_nodes.items[0].tasks = 4;
    expect_fault(play, AUDIT_WRONG_NODE_COUNT);
}

TEST(a_job_starts_before_its_gpus_are_free)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    move_job(play, BLOCKED, -SECOND);
    expect_fault(play, AUDIT_OVERBOOKED);
}

TEST(two_jobs_hold_one_gpu)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    history_of(play)->devices.items[2].device = 0;
    expect_fault(play, AUDIT_OVERBOOKED);
}

TEST(cpus_are_overbooked)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    first_pool(play)->cpus = WHOLE;
    expect_fault(play, AUDIT_OVERBOOKED);
}

TEST(memory_is_overbooked)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    first_pool(play)->memory = 5000 * MIB;
    expect_fault(play, AUDIT_OVERBOOKED);
}

TEST(a_custom_resource_is_overbooked)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    const struct resource one_licence[] = {{.name = "licence", .amount = WHOLE}, {0}};
    first_pool(play)->resources = one_licence;
    expect_fault(play, AUDIT_OVERBOOKED);
}

TEST(a_job_starts_before_its_node_is_back)
{
    struct play *play = sound_run(INTERRUPTED, "");
    history_of(play)->downtimes.items[1].time += SECOND;
    expect_fault(play, AUDIT_ON_DOWN_NODE);
}

TEST(a_job_runs_on_as_its_node_goes_down)
{
    struct play *play = sound_run(INTERRUPTED, "");
    history_of(play)->downtimes.items[0].time -= SECOND;
    expect_fault(play, AUDIT_ON_DOWN_NODE);
}

// The policy's guarantees.

TEST(a_user_runs_too_many_jobs)
{
    struct play *play = sound_run(INTERRUPTED, "");
    struct user_quota one_job = {.quota = NO_QUOTA};
    one_job.quota.jobs = 1;
    play->scenario.policy.quotas = &one_job;
    expect_fault(play, AUDIT_OVER_QUOTA);
}

TEST(the_first_job_starts_late)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    move_job(play, LONG, SECOND);
    expect_fault(play, AUDIT_WAITS_BUT_FITS);
}

TEST(fcfs_backfills)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    claim_preset(play, "fcfs");
    expect_fault(play, AUDIT_OUT_OF_TURN);
}

TEST(greedy_leaves_a_job_that_fits)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    claim_preset(play, "greedy");
    expect_fault(play, AUDIT_WAITS_BUT_FITS);
}

TEST(easy_delays_the_first_job)
{
    struct play *play = sound_run(BACKFILL, "policy: greedy");
    claim_preset(play, "easy");
    expect_fault(play, AUDIT_FIRST_JOB_DELAYED);
}

// The same under fair share, which the auditor checks start by start.

TEST(fair_share_has_the_wrong_half_life)
{
    struct play *play = sound_run(TWO_USERS, "policy: {order: fair-share}");
    play->scenario.policy.half_life = 100 * SECOND;
    expect_fault(play, AUDIT_OUT_OF_TURN);
}

TEST(fair_share_has_the_wrong_shares)
{
    struct play *play = sound_run(TWO_USERS, "policy: {order: fair-share, shares: {a: 9}}");
    play->scenario.policy.share_count = 0;
    expect_fault(play, AUDIT_OUT_OF_TURN);
}

TEST(fair_share_goes_by_submit_time)
{
    struct play *play = sound_run(TWO_USERS, "policy: {order: fifo}");
    claim_rule(play, POLICY_ORDER, "fair-share");
    play->scenario.policy.half_life = 100 * SECOND;
    expect_fault(play, AUDIT_OUT_OF_TURN);
}

TEST(fair_share_backfills_without_a_backfill_rule)
{
    struct play *play = sound_run(BACKFILL, "policy: {order: fair-share, backfill: easy}");
    claim_rule(play, POLICY_BACKFILL, "none");
    expect_fault(play, AUDIT_OUT_OF_TURN);
}

TEST(fair_share_with_easy_delays_the_first_job)
{
    struct play *play = sound_run(BACKFILL, "policy: {order: fair-share, backfill: greedy}");
    claim_rule(play, POLICY_BACKFILL, "easy");
    expect_fault(play, AUDIT_FIRST_JOB_DELAYED);
}

TEST(fair_share_with_conservative_delays_the_first_job)
{
    struct play *play = sound_run(BACKFILL, "policy: {order: fair-share, backfill: greedy}");
    claim_rule(play, POLICY_BACKFILL, "conservative");
    expect_fault(play, AUDIT_FIRST_JOB_DELAYED);
}

TEST(fair_share_starts_the_first_job_late)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    move_job(play, LONG, SECOND);
    claim_rule(play, POLICY_ORDER, "fair-share");
    expect_fault(play, AUDIT_WAITS_BUT_FITS);
}

// Shared GPUs.

TEST(a_slowed_job_ends_late)
{
    struct play *play = sound_run(SHARED_GPU, "");
    move_end(play, SLOWED, SECOND);
    expect_fault(play, AUDIT_RAN_TOO_LONG);
}

TEST(a_slowed_job_ends_early)
{
    struct play *play = sound_run(SHARED_GPU, "");
    move_end(play, SLOWED, -SECOND);
    expect_fault(play, AUDIT_COMPLETED_TOO_SOON);
}

TEST(a_job_survives_an_overflow)
{
    struct play *play = sound_run(SHARED_GPU, "");
    first_pool(play)->gpu_memory = 8192 * MIB;
    expect_fault(play, AUDIT_GPU_MEMORY_OVERFULL);
}

TEST(a_job_fails_without_an_overflow)
{
    struct play *play = sound_run(SHARED_GPU, "");
    first_pool(play)->gpu_memory = 32768 * MIB;
    expect_fault(play, AUDIT_FAILED_WITH_GPU_MEMORY_FREE);
}

// The model of the head node.

TEST(a_job_runs_after_its_submit_timed_out)
{
    struct play *play = sound_run(THREE_JOBS, "head: {submit_time: 2}");
    play->scenario.head.timeout = SECOND;
    expect_fault(play, AUDIT_SUBMIT_NOT_ANSWERED);
}

TEST(the_head_starts_jobs_too_fast)
{
    struct play *play = sound_run(THREE_JOBS, "head: {starts: 1/s}");
    play->scenario.head.start_gap = 2 * SECOND;
    expect_fault(play, AUDIT_STARTS_TOO_CLOSE);
}

TEST(the_head_runs_too_many_jobs)
{
    struct play *play = sound_run(THREE_JOBS, "head: {memory: 2G, memory_per_job: 1G}");
    play->scenario.head.max_running = 1;
    expect_fault(play, AUDIT_HEAD_MEMORY_OVERFULL);
}

TEST(the_head_fails_a_job_that_it_has_room_for)
{
    struct play *play = sound_run(THREE_JOBS, "head: {memory: 2G, memory_per_job: 1G}");
    play->scenario.head.max_running = 3;
    expect_fault(play, AUDIT_FAILED_WITH_HEAD_MEMORY_FREE);
}

// Sound schedules that look wrong.

TEST(a_pass_may_keep_its_order)
{
    struct play *play = sound_run(SCORES_CHANGE_IN_A_PASS, "");
    play_destroy(play);
}

TEST(a_throttle_ignores_gpu_busy)
{
    struct play *play = sound_run(THROTTLE_OVER_GPU_BUSY, "");
    play_destroy(play);
}

TEST(a_throttle_ignores_spelling)
{
    struct play *play = sound_run(THROTTLE_OVER_SPELLINGS, "");
    play_destroy(play);
}

TEST(a_throttle_ignores_gpu_busy_in_alternatives)
{
    struct play *play = sound_run(THROTTLE_OVER_ALTERNATIVES, "");
    play_destroy(play);
}

TEST(an_unstated_order_is_not_checked)
{
    struct play *play = sound_run(BACKFILL, "policy: easy");
    move_job(play, LONG, SECOND);
    claim_rule(play, POLICY_ORDER, "slurm");

    struct findings findings = audit(&play->run.config, &play->run.schedule);
    assert_int_equal(findings.count, 0);
    assert_false(findings.order_is_checked);
    play_destroy(play);
}

// This must run last.
TEST(every_fault_was_planted)
{
    expect_all_planted(AUDIT_OK + 1, AUDIT_FIRST_SITE_FAULT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_is_left_out),
        cmocka_unit_test(a_job_that_fits_is_rejected),
        cmocka_unit_test(a_job_that_cannot_fit_is_left_waiting),
        cmocka_unit_test(a_rejected_job_has_an_end),
        cmocka_unit_test(a_job_starts_before_its_submit),
        cmocka_unit_test(a_cancelled_job_starts),
        cmocka_unit_test(a_start_differs_from_the_first_attempt),
        cmocka_unit_test(an_end_is_a_microsecond_late),
        cmocka_unit_test(a_job_fails_some_time_after_its_start),
        cmocka_unit_test(a_completed_job_is_said_to_time_out),
        cmocka_unit_test(a_job_restarts_without_an_interruption),
        cmocka_unit_test(a_restart_skips_some_work),
        cmocka_unit_test(a_job_is_evicted_after_its_limit),
        cmocka_unit_test(a_job_loses_a_node_that_is_up),
        cmocka_unit_test(a_job_is_evicted_before_min_runtime),
        cmocka_unit_test(a_job_is_retried_too_often),
        cmocka_unit_test(a_job_is_given_up_too_soon),
        cmocka_unit_test(a_failure_is_blamed_on_nodes_that_never_fail),
        cmocka_unit_test(an_allocation_has_no_tasks),
        cmocka_unit_test(a_node_is_listed_twice),
        cmocka_unit_test(a_node_lacks_the_gpu_model),
        cmocka_unit_test(a_node_has_too_many_tasks),
        cmocka_unit_test(a_task_holds_half_of_a_whole_gpu),
        cmocka_unit_test(a_task_is_not_placed),
        cmocka_unit_test(a_job_for_two_nodes_runs_on_one),
        cmocka_unit_test(a_job_starts_before_its_gpus_are_free),
        cmocka_unit_test(two_jobs_hold_one_gpu),
        cmocka_unit_test(cpus_are_overbooked),
        cmocka_unit_test(memory_is_overbooked),
        cmocka_unit_test(a_custom_resource_is_overbooked),
        cmocka_unit_test(a_job_starts_before_its_node_is_back),
        cmocka_unit_test(a_job_runs_on_as_its_node_goes_down),
        cmocka_unit_test(a_user_runs_too_many_jobs),
        cmocka_unit_test(the_first_job_starts_late),
        cmocka_unit_test(fcfs_backfills),
        cmocka_unit_test(greedy_leaves_a_job_that_fits),
        cmocka_unit_test(easy_delays_the_first_job),
        cmocka_unit_test(fair_share_has_the_wrong_half_life),
        cmocka_unit_test(fair_share_has_the_wrong_shares),
        cmocka_unit_test(fair_share_goes_by_submit_time),
        cmocka_unit_test(fair_share_backfills_without_a_backfill_rule),
        cmocka_unit_test(fair_share_with_easy_delays_the_first_job),
        cmocka_unit_test(fair_share_with_conservative_delays_the_first_job),
        cmocka_unit_test(fair_share_starts_the_first_job_late),
        cmocka_unit_test(a_slowed_job_ends_late),
        cmocka_unit_test(a_slowed_job_ends_early),
        cmocka_unit_test(a_job_survives_an_overflow),
        cmocka_unit_test(a_job_fails_without_an_overflow),
        cmocka_unit_test(a_job_runs_after_its_submit_timed_out),
        cmocka_unit_test(the_head_starts_jobs_too_fast),
        cmocka_unit_test(the_head_runs_too_many_jobs),
        cmocka_unit_test(the_head_fails_a_job_that_it_has_room_for),
        cmocka_unit_test(a_pass_may_keep_its_order),
        cmocka_unit_test(a_throttle_ignores_gpu_busy),
        cmocka_unit_test(a_throttle_ignores_spelling),
        cmocka_unit_test(a_throttle_ignores_gpu_busy_in_alternatives),
        cmocka_unit_test(an_unstated_order_is_not_checked),
        cmocka_unit_test(every_fault_was_planted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
