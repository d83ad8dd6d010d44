// Each check of the auditor must be able to fail: faults are planted in a sound schedule.
#include "tests/support/play.h"

#include "base/util/format.h"
#include "sim/audit/audit.h"

// Under EASY: a at 0, head at 100, short at 2, long at 200; wide is rejected.
static const char SCENARIO[] =
    "cluster: {gpu: {cpus: 16, memory: 16G, gpus: 4, gpu_model: a, resources: {licence: 2}},\n"
    "          other: {cpus: 1}}\n"
    "policy: %s\n"
    "workload: {all: {limit: exact, memory: 4G, resources: {licence: 1}, jobs: [\n"
    "  {id: a, runtime: 100, tasks: 1, gpus: 2, gpu_model: a, max_per_node: 1},\n"
    "  {id: head, submit: 1, runtime: 100, gpus: 4},\n"
    "  {id: long, submit: 1, runtime: 500, gpus: 1},\n"
    "  {id: short, submit: 2, runtime: 50, gpus: 1},\n"
    "  {id: wide, submit: 3, runtime: 1, gpus: 5}]}}";

enum { A, HEAD, LONG, SHORT, WIDE };

static void expect_fault(struct play *play, const char *fault)
{
    struct findings findings = audit(&play->trial.config, &play->trial.schedule);
    require(findings.count > 0, "no fault found, where one %s", fault);
    assert_contains(findings.first[0].fault, fault);
    play_destroy(play);
}

static struct play *found_sound(struct play *play)
{
    struct findings findings = audit(&play->trial.config, &play->trial.schedule);
    require(findings.count == 0, "job %zu %s", findings.first[0].job, findings.first[0].fault);
    return play;
}

static struct play *sound(const char *policy)
{
    return found_sound(play_run(SCENARIO, policy));
}

static struct attempt *first_attempt(struct play *play, size_t job)
{
    struct attempt *attempt = play->trial.schedule.history.attempts.items;
    while (attempt->job != job)
        attempt++;
    return attempt;
}

static struct play *with_end_moved(struct play *play, size_t job, int64_t seconds)
{
    play->trial.schedule.outcomes[job].end += seconds * SECOND;
    first_attempt(play, job)->end += seconds * SECOND;
    return play;
}

static struct play *moved(size_t job, int64_t seconds)
{
    struct play *play = sound("easy");
    play->trial.schedule.outcomes[job].start += seconds * SECOND;
    first_attempt(play, job)->start += seconds * SECOND;
    return with_end_moved(play, job, seconds);
}

static struct play *judged_as(const char *played, const char *claimed)
{
    struct play *play = sound(played);
    play->scenario.policy = policy_preset(names_find(policy_presets(), claimed));
    return play;
}

TEST(wrong_times_and_states)
{
    expect_fault(moved(SHORT, -1), "before it was submitted");
    struct play *play = sound("easy");
    play->trial.schedule.outcomes[A].end++;
    expect_fault(play, "wrong time");
    (play = sound("easy"))->trial.schedule.states[A] = JOB_TIMEOUT;
    expect_fault(play, "wrong state");
    (play = sound("easy"))->trial.schedule.states[A] = JOB_REJECTED;
    expect_fault(play, "fits the empty cluster");
    (play = sound("easy"))->trial.schedule.states[WIDE] = JOB_PENDING;
    expect_fault(play, "can never fit");
    (play = sound("easy"))->trial.schedule.submitted--;
    expect_fault(play, "missing");
    (play = sound("easy"))->trial.workload.jobs.items[HEAD].cancel = 50 * SECOND;
    expect_fault(play, "after it was cancelled");
}

TEST(wrong_holdings)
{
    struct play *play = sound("easy");
    play->trial.schedule.history.attempt_nodes.items[0].node = 1;
    expect_fault(play, "wrong GPU model");
    (play = sound("easy"))->trial.schedule.history.attempt_nodes.items[0].tasks = 2;
    expect_fault(play, "max_per_node");
    (play = sound("easy"))->trial.schedule.history.shares.items[0].amount = WHOLE / 2;
    expect_fault(play, "wrong GPUs");
    first_attempt(play = sound("easy"), A)->attempt_node_count--;
    expect_fault(play, "wrong number of tasks");
}

TEST(overbooking)
{
    expect_fault(moved(HEAD, -1), "overbooks");
    struct play *play = sound("easy");
    play->trial.schedule.history.shares.items[2].device = 0;
    expect_fault(play, "overbooks");
    (play = sound("easy"))->scenario.cluster_config.cluster.pools.items[0].cpus = WHOLE;
    expect_fault(play, "overbooks");
    (play = sound("easy"))->scenario.cluster_config.cluster.pools.items[0].memory = 5000 * MIB;
    expect_fault(play, "overbooks");
    (play = sound("easy"))->scenario.cluster_config.cluster.pools.items[0].resources =
        (const struct resource[]){{"licence", WHOLE}, {0}};
    expect_fault(play, "overbooks");
}

TEST(broken_rules)
{
    expect_fault(moved(LONG, 1), "waits although it fits");
    expect_fault(judged_as("easy", "fcfs"), "out of turn");
    expect_fault(judged_as("easy", "greedy"), "waits although it fits");
    expect_fault(judged_as("greedy", "easy"), "delayed by a job that passed it");
}

static struct play *fair(const char *backfill)
{
    return sound(phrase_of("{order: fair-share, backfill: %s}", backfill).text);
}

static struct play *claiming(struct play *play, enum policy_part part, const char *rule)
{
    play->scenario.policy.rules[part] = names_find(policy_rules(part), rule);
    return play;
}

// At 1000, a has used more, but b more lately.
static struct play *two_users(const char *policy)
{
    return found_sound(
        play_run("{cluster: {n: {cpus: 1}}, policy: {%s}, workload: {all: {runtime: 100, jobs: ["
                 "{user: a, runtime: 500}, {user: b, submit: 850}, {user: b, submit: 1000}, "
                 "{user: a, submit: 1000}]}}}",
                 policy));
}

TEST(broken_rules_of_fair_share)
{
    struct play *play = two_users("order: fair-share");
    play->scenario.policy.half_life = 100 * SECOND;
    expect_fault(play, "out of turn");
    (play = two_users("order: fair-share, shares: {a: 9}"))->scenario.policy.share_count = 0;
    expect_fault(play, "out of turn");
    (play = two_users("order: fifo"))->scenario.policy.half_life = 100 * SECOND;
    expect_fault(claiming(play, POLICY_ORDER, "fair-share"), "out of turn");
    expect_fault(claiming(fair("easy"), POLICY_BACKFILL, "none"), "out of turn");
    expect_fault(claiming(fair("greedy"), POLICY_BACKFILL, "easy"), "delayed by a job");
    expect_fault(claiming(fair("greedy"), POLICY_BACKFILL, "conservative"), "delayed by a job");
    expect_fault(claiming(moved(LONG, 1), POLICY_ORDER, "fair-share"), "waits although it fits");
}

TEST(sound_schedules_that_look_wrong)
{
    // The pass keeps its order, though a start has changed the scores.
    play_destroy(found_sound(
        play_run("{cluster: {n: {nodes: 2, cpus: 8}}, policy: {order: fair-share, backfill: "
                 "whole-node}, workload: {all: {runtime: 10, jobs: [{user: x, cpus: 2}, {user: y}, "
                 "{user: y}, {user: a, cpus: 3, tasks: 4}, {user: a}, {user: a}]}}}")));
    play_destroy(found_sound(
        play_run("{cluster: {n: {cpus: 8, gpus: 4}}, workload: {all: {runtime: 50, gpus: 1, "
                 "throttle: few%%1, jobs: [{gpu_busy: 0.1}, {}]}}}")));
}

static struct play *sharing_a_card(void)
{
    return found_sound(
        play_run("{cluster: {n: {cpus: 8, gpus: 1, gpu_memory: 16G, sharing: {oversubscribe: 3}}}, "
                 "workload: {all: {count: 3, runtime: 100, gpus: 1, gpu_memory: 6G}}}"));
}

TEST(wrong_paces_and_overflows)
{
    expect_fault(with_end_moved(sharing_a_card(), 0, -1), "sooner than its devices allow");
    expect_fault(with_end_moved(sharing_a_card(), 0, 1), "ran on after its work was done");
    struct play *play;
    (play = sharing_a_card())->scenario.cluster_config.cluster.pools.items[0].gpu_memory =
        8192 * MIB;
    expect_fault(play, "overflows");
    (play = sharing_a_card())->scenario.cluster_config.cluster.pools.items[0].gpu_memory =
        32768 * MIB;
    expect_fault(play, "had the memory");
}

// `low` is evicted at 50 with 30 seconds saved, and loses its node at 80.
static struct play *interrupted(void)
{
    struct play *play = play_run(
        "{cluster: {n: {cpus: 2, outages: [{node: 0, at: 80, for: 5}]}}, policy: {order: priority, "
        "preempt: {min_runtime: 20}, quotas: {default: {cpus: 2}}}, workload: {all: {jobs: ["
        "{id: low, user: a, runtime: 100, cpus: 2, checkpoint: {every: 30, cost: 1}}, "
        "{id: high, user: b, submit: 50, runtime: 10, priority: 1}, "
        "{id: higher, user: b, submit: 50, runtime: 10, priority: 2}]}}}");
    assert_int_equal(audit(&play->trial.config, &play->trial.schedule).count, 0);
    assert_int_equal(play->trial.schedule.history.attempts.count, 5);
    return play;
}

TEST(wrong_interruptions_and_quotas)
{
    struct play *play = interrupted();
    play->trial.schedule.history.attempts.items[3].length -= SECOND;
    expect_fault(play, "wrong work left");
    first_attempt(play = interrupted(), 0)->interruption = INTERRUPTION_NONE;
    expect_fault(play, "was not interrupted");
    first_attempt(play = interrupted(), 0)->interruption = INTERRUPTION_NODE;
    expect_fault(play, "without a cause");
    (play = interrupted())->scenario.policy.min_runtime = 51 * SECOND;
    expect_fault(play, "without a cause");
    (play = interrupted())->trial.config.max_attempts = 1;
    expect_fault(play, "max_attempts");
    (play = interrupted())->scenario.policy.quotas =
        &(const struct user_quota){NULL, {INT64_MAX, INT64_MAX, 1}};
    expect_fault(play, "quota");
    (play = interrupted())->trial.schedule.history.downtimes.items[1].time += SECOND;
    expect_fault(play, "down");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_times_and_states),
        cmocka_unit_test(wrong_holdings),
        cmocka_unit_test(overbooking),
        cmocka_unit_test(broken_rules),
        cmocka_unit_test(broken_rules_of_fair_share),
        cmocka_unit_test(sound_schedules_that_look_wrong),
        cmocka_unit_test(wrong_paces_and_overflows),
        cmocka_unit_test(wrong_interruptions_and_quotas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
