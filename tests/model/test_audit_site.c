// The auditor must find each breach of a site's rules. Each case simulates a scenario, checks that
// its schedule is sound, and then has the auditor judge that schedule by a scenario that differs in
// one rule. The last case fails if some fault of a site was never planted.
#include "tests/support/planted_faults.h"
#include "tests/support/sandbox.h"

// clang-format off

// All three run at once, each on a node of its own. No limit is reached.
static const char LIMITS[] =
    "cluster:\n"
    "  n: {nodes: 3, cpus: 4, gpus: 2, gpu_model: a}\n"
    "licences: {sim: 3}\n"
    "policy:\n"
    "  accounts:\n"
    "    lab: {shares: 2}\n"
    "    vision: {parent: lab, shares: 3}\n"
    "    speech: {parent: lab}\n"
    "  qos:\n"
    "    normal: {priority: 1}\n"
    "workload:\n"
    "  all:\n"
    "    runtime: 100\n"
    "    limit: 2m\n"
    "    gpus: 2\n"
    "    qos: normal\n"
    "    licences: {sim: 1}\n"
    "    jobs:\n"
    "      - {user: ann, account: vision}\n"
    "      - {user: ann, account: vision}\n"
    "      - {user: bob, account: speech}\n";

// The job has two tasks on each of the first two nodes, which are in different racks.
static const char WIDE[] =
    "cluster:\n"
    "  n: {nodes: 4, cpus: 2, nodes_per_rack: 1}\n"
    "policy:\n"
    "  qos: {normal: {priority: 1}}\n"
    "workload:\n"
    "  all: {count: 1, runtime: 100, tasks: 4, qos: normal, across_racks: 1.5}\n";

// `inside` runs from 100 until it is killed at 200. `outside` runs beside it from 0 to 50, and `late`
// waits from 60 until 200.
static const char RESERVED[] =
    "cluster:\n"
    "  n: {cpus: 4}\n"
    "licences: {sim: 2}\n"
    "reservations:\n"
    "  course: {at: 100, for: 100, nodes: all, users: [ann]}\n"
    "workload:\n"
    "  all:\n"
    "    jobs:\n"
    "      - {id: inside, user: ann, runtime: 500, reservation: course}\n"
    "      - {id: outside, user: bob, runtime: 50, limit: 100, licences: {sim: 2}}\n"
    "      - {id: late, user: bob, submit: 60, runtime: 10, limit: 50}\n";

// `second` runs from 100 to 200.
static const char CHAIN[] =
    "cluster:\n"
    "  n: {cpus: 4}\n"
    "workload:\n"
    "  all:\n"
    "    runtime: 100\n"
    "    jobs:\n"
    "      - {id: first}\n"
    "      - {id: second, after: 'afterok:first'}\n"
    "      - {id: third, submit: 1}\n";

// The first job is evicted at 50, and starts again at 80.
static const char PREEMPTION[] =
    "cluster:\n"
    "  n: {cpus: 1}\n"
    "policy:\n"
    "  preempt: {by: qos, min_runtime: 10, mode: requeue, requeue_delay: 30}\n"
    "  qos:\n"
    "    low: {priority: 1}\n"
    "    high: {preempts: [low]}\n"
    "workload:\n"
    "  all:\n"
    "    jobs:\n"
    "      - {qos: low, runtime: 100}\n"
    "      - {qos: high, submit: 50, runtime: 10}\n";

// At 50, `b` takes back one of the three GPUs that `a` holds.
static const char RECLAIMING[] =
    "cluster:\n"
    "  n: {cpus: 4, gpus: 3}\n"
    "policy:\n"
    "  accounts:\n"
    "    a: {guarantee: {gpus: 2}}\n"
    "    b: {guarantee: {gpus: 1}, reclaim: true}\n"
    "workload:\n"
    "  all:\n"
    "    runtime: 100\n"
    "    gpus: 1\n"
    "    jobs:\n"
    "      - {account: a}\n"
    "      - {account: a}\n"
    "      - {account: a}\n"
    "      - {account: b, submit: 50}\n";

// clang-format on

// A play with the scenario's schedule, but with inputs in which `old` is replaced by `new`.
static struct play *judged_with(const char *scenario, const char *old, const char *new)
{
    struct play *sound = sound_run(scenario, "");
    struct play *changed = play_prepare(replaced(scenario, old, new));
    changed->run.schedule = sound->run.schedule;
    sound->run.schedule = (struct schedule){0};
    play_destroy(sound);
    return changed;
}

static void expect_no_fault(struct play *play)
{
    struct findings findings = audit(&play->run.config, &play->run.schedule);
    require(findings.count == 0, "job %zu %s", findings.first[0].job, findings.first[0].fault);
    play_destroy(play);
}

TEST(a_limit_of_a_parent_account_is_exceeded)
{
    expect_no_fault(judged_with(LIMITS, "shares: 2", "max: {gpus: 6}"));
    expect_fault(judged_with(LIMITS, "shares: 2", "max: {gpus: 5}"), AUDIT_OVER_LIMIT);
    expect_fault(judged_with(LIMITS, "shares: 2", "max: {nodes: 2}"), AUDIT_OVER_LIMIT);
    expect_fault(judged_with(LIMITS, "shares: 2", "max_per_user: {jobs: 1}"), AUDIT_OVER_LIMIT);
}

TEST(a_limit_of_a_qos_is_exceeded)
{
    expect_fault(judged_with(LIMITS, "priority: 1", "max_per_user: {gpus: 3}"), AUDIT_OVER_LIMIT);
    expect_fault(judged_with(LIMITS, "priority: 1", "max_per_account: {jobs: 1}"),
                 AUDIT_OVER_LIMIT);
    expect_no_fault(judged_with(LIMITS, "priority: 1", "max_minutes: {gpus: 12}"));
    expect_fault(judged_with(LIMITS, "priority: 1", "max_minutes: {gpus: 11}"), AUDIT_OVER_LIMIT);
}

TEST(the_first_limit_that_is_set_decides)
{
    const char *loose_qos = replaced(LIMITS, "priority: 1", "max: {gpus: 8}");
    expect_no_fault(judged_with(loose_qos, "shares: 2", "max: {gpus: 2}"));
    expect_fault(judged_with(loose_qos, "shares: 2", "max: {cpus: 2}"), AUDIT_OVER_LIMIT);

    const char *loose_child =
        replaced(LIMITS, "shares: 3", "max_per_user: {jobs: 2}, max: {jobs: 9}");
    expect_no_fault(judged_with(loose_child, "shares: 2", "max_per_user: {jobs: 1}"));
    expect_fault(judged_with(loose_child, "shares: 2", "max: {jobs: 2}"), AUDIT_OVER_LIMIT);
}

TEST(a_job_that_is_over_a_limit_by_itself_is_taken)
{
    expect_fault(judged_with(LIMITS, "shares: 3", "max_per_job: {gpus: 1}"), AUDIT_NOT_REJECTED);
    expect_fault(judged_with(LIMITS, "shares: 3", "max_per_job: {time: 1m}"), AUDIT_NOT_REJECTED);
    expect_fault(judged_with(LIMITS, "priority: 1", "min_per_job: {gpus: 3}"), AUDIT_NOT_REJECTED);
}

TEST(a_job_is_placed_against_its_limits)
{
    expect_fault(judged_with(WIDE, "priority: 1", "max_per_job: {nodes: 1}"), AUDIT_OVER_LIMIT);
    expect_fault(judged_with(WIDE, "priority: 1", "max_per_node: {cpus: 1}"), AUDIT_OVER_LIMIT);
}

TEST(a_job_is_held_by_a_limit_that_has_room)
{
    const char *limited = replaced(LIMITS, "shares: 2", "max: {gpus: 4}");
    expect_fault(judged_with(limited, "{gpus: 4}", "{gpus: 6}"), AUDIT_WAITS_BUT_FITS);
}

TEST(submits_are_counted_wrongly)
{
    const char *limit = "max_per_user: {submitted: 1}";
    expect_fault(judged_with(LIMITS, "priority: 1", limit), AUDIT_OVER_SUBMIT_LIMIT);

    const char *limited = replaced(LIMITS, "priority: 1", limit);
    expect_fault(judged_with(limited, "submitted: 1", "submitted: 2"), AUDIT_REJECTED_BUT_FITS);
}

TEST(too_many_licences_are_used)
{
    expect_fault(judged_with(LIMITS, "{sim: 3}", "{sim: 2}"), AUDIT_OVER_LICENCES);

    const char *reserved =
        "reservations:\n  demo: {at: 99, for: 1, licences: {sim: 1}, users: [cy]}";
    expect_fault(judged_with(RESERVED, "reservations:", reserved), AUDIT_OVER_LICENCES);
}

TEST(a_job_runs_into_a_reservation_by_its_limit)
{
    expect_fault(judged_with(RESERVED, "limit: 100", "limit: 101"), AUDIT_AGAINST_RESERVATION);

    const char *maintenance = "gpu_model: a, maintenance: [{at: 110, for: 1}]";
    expect_fault(judged_with(LIMITS, "gpu_model: a", maintenance), AUDIT_AGAINST_RESERVATION);
}

TEST(a_job_runs_outside_its_reservation)
{
    expect_fault(judged_with(RESERVED, "at: 100, for: 100", "at: 100, for: 99"), AUDIT_WRONG_END);
    expect_fault(judged_with(RESERVED, "[ann]", "[cy]"), AUDIT_NOT_REJECTED);

    const char *short_job = replaced(RESERVED, "runtime: 500", "runtime: 5");
    expect_fault(judged_with(short_job, "at: 100, for: 100", "at: 101, for: 99"),
                 AUDIT_AGAINST_RESERVATION);
}

TEST(a_job_waits_on_after_a_reservation_is_over)
{
    const char *short_job = replaced(RESERVED, "runtime: 500", "runtime: 5");
    expect_fault(judged_with(short_job, "for: 100", "for: 90"), AUDIT_WAITS_BUT_FITS);
}

TEST(a_job_starts_on_a_draining_node)
{
    const char *drain = "node_events: [{node: n-0, at: 50, for: 60, state: draining}]\nworkload:";
    expect_fault(judged_with(CHAIN, "workload:", drain), AUDIT_ON_DRAINING_NODE);
}

TEST(a_job_starts_while_it_is_held)
{
    const char *const holds[] = {"after: [first]", "after: singleton", "after: 'after:first+1'",
                                 "begin_after: 1", "hold: true"};
    for (size_t index = 0; index < LENGTH(holds); index++) {
        const char *held = text_of("third, %s", holds[index]);
        expect_fault(judged_with(CHAIN, "third", held), AUDIT_STARTED_WHILE_HELD);
    }
    expect_fault(judged_with(CHAIN, "afterok", "afternotok"), AUDIT_STARTED_WHILE_HELD);
}

TEST(a_job_waits_on_after_its_dependency_is_met)
{
    expect_fault(judged_with(CHAIN, "afterok:first", "after:first+1"), AUDIT_WAITS_BUT_FITS);
}

TEST(a_job_is_left_waiting_under_an_order_that_is_not_checked)
{
    const char *stranded = text_of("policy: slurm\n%s", replaced(CHAIN, "afterok", "afternotok"));
    expect_fault(judged_with(stranded, "afternotok", "afterany"), AUDIT_LEFT_WAITING);
}

TEST(a_job_that_fails_is_said_to_complete)
{
    expect_fault(judged_with(CHAIN, "third", "third, fails: true"), AUDIT_WRONG_STATE);
}

TEST(a_job_is_preempted_without_the_right)
{
    expect_fault(judged_with(PREEMPTION, "preempts: [low]", "priority: 9"),
                 AUDIT_INTERRUPTED_WITHOUT_CAUSE);

    const char *const shields[] = {"preempt_mode: 'off'", "min_runtime: 51", "grace: 1"};
    for (size_t index = 0; index < LENGTH(shields); index++)
        expect_fault(judged_with(PREEMPTION, "priority: 1", shields[index]),
                     AUDIT_INTERRUPTED_WITHOUT_CAUSE);
}

TEST(a_victim_is_treated_against_its_terms)
{
    expect_fault(judged_with(PREEMPTION, "priority: 1", "preempt_mode: cancel"),
                 AUDIT_WRONG_PREEMPT_MODE);
    expect_fault(judged_with(PREEMPTION, "delay: 30", "delay: 31"), AUDIT_STARTED_WHILE_HELD);
}

TEST(an_account_reclaims_what_is_not_its_due)
{
    const enum audit_fault fault = AUDIT_INTERRUPTED_WITHOUT_CAUSE;
    expect_fault(judged_with(RECLAIMING, "{gpus: 2}", "{gpus: 3}"), fault);
    expect_fault(judged_with(RECLAIMING, "{gpus: 1}", "{gpus: 0.5}"), fault);
    expect_fault(judged_with(RECLAIMING, "reclaim: true", "reclaim: false"), fault);
}

TEST(a_job_spans_racks_against_the_rules)
{
    expect_fault(judged_with(WIDE, "tasks: 4", "tasks: 4, switches: 1, switch_wait: 1h"),
                 AUDIT_OVER_MAX_SWITCHES);
    expect_fault(judged_with(WIDE, "racks: 1.5", "racks: 1.6"), AUDIT_COMPLETED_TOO_SOON);
    expect_fault(judged_with(WIDE, "racks: 1.5", "racks: 1.4"), AUDIT_RAN_TOO_LONG);

    struct play *play = sound_run(WIDE, "");
    play->scenario.cluster_config.cluster.nodes.items[0].leaf = NO_INDEX;
    expect_fault(play, AUDIT_ON_UNCONNECTED_NODES);
}

// This must run last.
TEST(every_fault_of_a_site_was_planted)
{
    expect_all_planted(AUDIT_FIRST_SITE_FAULT, AUDIT_FIRST_SCALING_FAULT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_limit_of_a_parent_account_is_exceeded),
        SANDBOXED(a_limit_of_a_qos_is_exceeded),
        SANDBOXED(the_first_limit_that_is_set_decides),
        SANDBOXED(a_job_that_is_over_a_limit_by_itself_is_taken),
        SANDBOXED(a_job_is_placed_against_its_limits),
        SANDBOXED(a_job_is_held_by_a_limit_that_has_room),
        SANDBOXED(submits_are_counted_wrongly),
        SANDBOXED(too_many_licences_are_used),
        SANDBOXED(a_job_runs_into_a_reservation_by_its_limit),
        SANDBOXED(a_job_runs_outside_its_reservation),
        SANDBOXED(a_job_waits_on_after_a_reservation_is_over),
        SANDBOXED(a_job_starts_on_a_draining_node),
        SANDBOXED(a_job_starts_while_it_is_held),
        SANDBOXED(a_job_waits_on_after_its_dependency_is_met),
        SANDBOXED(a_job_is_left_waiting_under_an_order_that_is_not_checked),
        SANDBOXED(a_job_that_fails_is_said_to_complete),
        SANDBOXED(a_job_is_preempted_without_the_right),
        SANDBOXED(a_victim_is_treated_against_its_terms),
        SANDBOXED(an_account_reclaims_what_is_not_its_due),
        SANDBOXED(a_job_spans_racks_against_the_rules),
        SANDBOXED(every_fault_of_a_site_was_planted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
