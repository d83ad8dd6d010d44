// Advance reservations and maintenance, by examples worked by hand.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

// Each of the two nodes has room for one job. Unless it says otherwise, a job runs for 100 s, and
// its limit is its run time.
static void expect_under(const char *backfill, const char *reservations, const char *jobs,
                         const char *wanted)
{
    struct play *play =
        play_run("cluster: {n: {nodes: 2, cpus: 64, gpus: 1}}\n"
                 "licences: {x: 2}\n"
                 "reservations: {%s}\n"
                 "policy: {backfill: %s, placement: first-fit}\n"
                 "workload: {all: {runtime: 100, limit: exact, gpus: 1, jobs: [%s]}}\n",
                 reservations, backfill, jobs);
    expect_transcript(play, wanted);
}

static void expect(const char *reservations, const char *jobs, const char *wanted)
{
    static const char *const RULES[] = {"none", "greedy", "easy", "conservative", "whole-node"};
    for (size_t index = 0; index < LENGTH(RULES); index++)
        expect_under(RULES[index], reservations, jobs, wanted);
}

TEST(a_job_that_would_run_into_maintenance_waits_and_blocks_nobody)
{
    expect("work: {nodes: all, at: 100, for: 50}", "{runtime: 101}, {}", "150-251 n0, 0-100 n0");
}

TEST(only_long_jobs_are_kept_off_the_reserved_nodes)
{
    expect("work: {nodes: n-0, at: 100, for: 50}", "{runtime: 200}, {}", "0-200 n1, 0-100 n0");
}

TEST(a_waiting_job_loses_the_nodes_as_the_reservation_nears)
{
    expect("work: {nodes: all, at: 150, for: 50}",
           "{tasks: 2}, {tasks: 2}, {submit: 60, runtime: 50}",
           "0-100 n0 n1, 200-300 n0 n1, 100-150 n0");
}

TEST(a_job_longer_than_every_gap_is_rejected)
{
    expect("work: {nodes: all, at: 0, for: 50, every: 150}", "{runtime: 101}, {}, {submit: 51}",
           "(rejected), 50-150 n0, 200-300 n0");
    expect("a: {nodes: all, at: 0, for: 10, every: 200}, b: {nodes: all, at: 100, for: 10, every: "
           "200}",
           "{}, {runtime: 90}", "(rejected), 10-100 n0");
}

TEST(a_job_in_a_reservation_waits_for_it_and_ends_with_it)
{
    expect("course: {nodes: n-1, at: 50, for: 150, users: [ann]}",
           "{user: ann, reservation: course}, {user: ann, reservation: course}, "
           "{user: bob, reservation: course}, {user: ann, reservation: course, tasks: 2}, "
           "{user: ann, reservation: course, submit: 200}",
           "50-150 n1, 150-200 n1(timeout), (rejected), (rejected), (rejected)");
}

TEST(a_job_that_ends_with_its_reservation_need_not_mind_later_ones)
{
    expect(
        "course: {nodes: all, at: 0, for: 200, users: [ann]}, work: {nodes: all, at: 300, for: 50}",
        "{user: ann, reservation: course, limit: none}", "0-100 n0");
}

TEST(each_window_of_a_name_has_its_own_users)
{
    expect("course: [{nodes: all, at: 100, for: 100, users: [ann]}, "
           "{nodes: all, at: 500, for: 100, users: [bob]}]",
           "{user: bob, reservation: course}, {user: ann, reservation: course, submit: 300}",
           "500-600 n0, (rejected)");
}

TEST(a_magnetic_reservation_draws_its_users_jobs_in)
{
    expect("team: {nodes: n-1, at: 0, for: 1000, users: [ann], magnetic: true}",
           "{user: ann}, {user: ann}, {user: bob}", "0-100 n1, 0-100 n0, 100-200 n0");
}

TEST(a_flexible_reservation_lets_its_jobs_reach_outside)
{
    expect("team: {nodes: n-1, at: 0, for: 50, users: [ann], flexible: true}",
           "{user: ann, reservation: team, tasks: 2}", "0-100 n0 n1");
}

TEST(reserved_licences_are_withheld_from_others)
{
    expect(
        "lic: {licences: {x: 1}, at: 50, for: 500, users: [ann]}",
        "{licences: {x: 2}}, {licences: {x: 1}}, {user: ann, reservation: lic, licences: {x: 1}}",
        "550-650 n0, 0-100 n0, 50-150 n1");
}

// It is evicted at 50 s, and would by then run into the maintenance.
TEST(an_evicted_job_is_judged_anew)
{
    struct play *play =
        play_run("cluster: {n: {cpus: 64, gpus: 1, maintenance: [{at: 120, for: 80}]}}\n"
                 "policy: {order: priority, preempt: {}}\n"
                 "workload: {all: {limit: exact, gpus: 1, jobs: "
                 "[{runtime: 100}, {submit: 50, runtime: 10, priority: 1}]}}\n");
    expect_transcript(play, "0-50 n0 + 200-300 n0, 50-60 n0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_job_that_would_run_into_maintenance_waits_and_blocks_nobody),
        SANDBOXED(only_long_jobs_are_kept_off_the_reserved_nodes),
        SANDBOXED(a_waiting_job_loses_the_nodes_as_the_reservation_nears),
        SANDBOXED(a_job_longer_than_every_gap_is_rejected),
        SANDBOXED(a_job_in_a_reservation_waits_for_it_and_ends_with_it),
        SANDBOXED(a_job_that_ends_with_its_reservation_need_not_mind_later_ones),
        SANDBOXED(each_window_of_a_name_has_its_own_users),
        SANDBOXED(a_magnetic_reservation_draws_its_users_jobs_in),
        SANDBOXED(a_flexible_reservation_lets_its_jobs_reach_outside),
        SANDBOXED(reserved_licences_are_withheld_from_others),
        SANDBOXED(an_evicted_job_is_judged_anew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
