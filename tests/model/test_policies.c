// The rules of docs/policy/policies.md as transcripts: "start-end nodes" for each job, in order.
#include "tests/support/play.h"

#include "base/util/format.h"
#include "base/util/memory.h"

// Unless it says otherwise, a job runs for 100 s, and its limit is its run time.
static struct play *play_jobs(const char *pool, const char *policy, const char *jobs)
{
    return play_run("cluster: {n: {cpus: 64, %s}}\n"
                    "policy: %s\n"
                    "workload: {all: {runtime: 100, limit: exact, jobs: [%s]}}\n",
                    pool, policy, jobs);
}

static void expect(const char *pool, const char *policy, const char *jobs, const char *wanted)
{
    expect_transcript(play_jobs(pool, policy, jobs), wanted);
}

// The second job is blocked. The third would delay it, and the fourth would not.
TEST(the_backfill_rule_decides_who_passes_a_blocked_job)
{
    const char *jobs = "{gpus: 6}, {gpus: 8}, {gpus: 1, runtime: 500}, {gpus: 1}";
    expect("gpus: 8", "fcfs", jobs, "0-100 n0, 100-200 n0, 200-700 n0, 200-300 n0");
    expect("gpus: 8", "easy", jobs, "0-100 n0, 100-200 n0, 200-700 n0, 0-100 n0");
    expect("gpus: 8", "greedy", jobs, "0-100 n0, 500-600 n0, 0-500 n0, 0-100 n0");
}

// Best-fit would put the last job on n0, but that is reserved for the third.
TEST(a_reservation_is_pinned_to_nodes)
{
    const char *jobs = "{gpus: 7}, {gpus: 5, runtime: 900}, {gpus: 8}, {gpus: 1, runtime: 900}";
    expect("nodes: 2, gpus: 8", "easy", jobs, "0-100 n0, 0-900 n1, 100-200 n0, 0-900 n1");
}

// The last job would fit best beside the second, but that device is reserved for the third.
TEST(a_reservation_is_pinned_to_devices)
{
    const char *jobs = "{gpus: 0.5, runtime: 900}, "
                       "{gpus: 0.75}, "
                       "{gpus: 1}, "
                       "{gpus: 0.25, runtime: 900}";
    expect("gpus: 2", "easy", jobs, "0-900 n0, 0-100 n0, 100-200 n0, 0-900 n0");
}

// A crowd is too many jobs for the twin.
enum { CROWD = 400, CROWD_END_TIMES = CROWD / 4 };

// Jobs that fill a node, in a scrambled order of limits. Every other one ends before 100 s. Of the
// rest, two end at 110 s, two at 120 s, and so on. The caller frees the text.
static char *crowd_of_jobs(void)
{
    char *jobs = NULL;
    size_t size = 0;
    FILE *text = memory_checked(open_memstream(&jobs, &size));
    for (int job = 0; job < CROWD; job++) {
        int limit = 110 + job / 2 * 37 % CROWD_END_TIMES * 10;
        int early_end = 1 + job * 13 % 90;
        int runtime = job % 2 ? early_end : limit;
        fprintf(text, "      - {runtime: %d, limit: %d}\n", runtime, limit);
    }
    fclose(text);
    return jobs;
}

TEST(a_reservation_is_exact_on_a_crowded_node)
{
    char *crowd = crowd_of_jobs();
    for (int ends = 1; ends < CROWD_END_TIMES; ends += 7) {
        // At 100 s half the node is free, and a wide job must wait for so many more end times.
        // Behind it come a job that is a second too long to be backfilled, and one that is not.
        int wide_cpus = CROWD / 2 + 2 * ends;
        int wait = 10 * ends;
        struct play *play = play_run("cluster: {n: {cpus: %d}}\n"
                                     "workload:\n"
                                     "  all:\n"
                                     "    cpus: 1\n"
                                     "    limit: exact\n"
                                     "    jobs:\n"
                                     "%s"
                                     "      - {submit: 100, runtime: 1, cpus: %d}\n"
                                     "      - {submit: 100, runtime: %d}\n"
                                     "      - {submit: 100, runtime: %d}\n",
                                     CROWD, crowd, wide_cpus, wait + 1, wait);

        const struct outcome *outcomes = play->run.schedule.outcomes;
        struct outcome wide = outcomes[CROWD];
        struct outcome too_long = outcomes[CROWD + 1];
        struct outcome short_enough = outcomes[CROWD + 2];
        assert_int_equal(wide.start, (100 + wait) * SECOND);
        assert_true(too_long.start > wide.start);
        assert_int_equal(short_enough.start, 100 * SECOND);
        play_destroy(play);
    }
    free(crowd);
}

TEST(backfill_sees_limits_and_not_run_times)
{
    expect("gpus: 2", "easy", "{gpus: 1}, {gpus: 2}, {gpus: 1, runtime: 1, limit: 101}",
           "0-100 n0, 100-200 n0, 200-201 n0");
}

TEST(shortest_first_sees_limits_and_not_run_times)
{
    expect("gpus: 1", "{order: sjf}", "{gpus: 1, runtime: 1, limit: none}, {gpus: 1}",
           "100-101 n0, 0-100 n0");
}

TEST(the_placement_rule_decides_among_nodes_that_fit)
{
    const char *pool = "nodes: 3, gpus: 8";
    const char *jobs = "{gpus: 4}, {gpus: 6}, {gpus: 2}";
    expect(pool, "{placement: first-fit}", jobs, "0-100 n0, 0-100 n1, 0-100 n0");
    expect(pool, "{placement: best-fit}", jobs, "0-100 n0, 0-100 n1, 0-100 n1");
    expect(pool, "{placement: spread}", jobs, "0-100 n0, 0-100 n1, 0-100 n2");
}

TEST(gangs_start_whole)
{
    expect("nodes: 3, gpus: 4", "fcfs", "{tasks: 5, gpus: 1}, {tasks: 2, gpus: 4}",
           "0-100 n0 n1, 100-200 n0 n1");
}

TEST(nodes_and_max_per_node_spread_a_gang)
{
    const char *jobs = "{tasks: 3, gpus: 1, nodes: 3}, {tasks: 4, max_per_node: 2}";
    expect("nodes: 3, gpus: 4", "fcfs", jobs, "0-100 n0 n1 n2, 0-100 n0 n1");
}

TEST(a_fraction_stays_on_one_device)
{
    expect("gpus: 2", "fcfs", "{gpus: 0.6}, {gpus: 0.6}, {gpus: 0.6}",
           "0-100 n0, 0-100 n0, 100-200 n0");
}

TEST(fractions_add_up_exactly)
{
    expect("gpus: 1", "fcfs", "{gpus: 0.57}, {gpus: 0.43}, {gpus: 0.0001}",
           "0-100 n0, 0-100 n0, 100-200 n0");
}

// The second job is cancelled just as it could start, and the last just as it completes.
TEST(limits_and_cancels_end_jobs)
{
    const char *jobs = "{gpus: 1, limit: 30}, "
                       "{gpus: 1, cancel: 30}, "
                       "{gpus: 1, cancel: 40}, "
                       "{gpus: 1, cancel: 140}";
    expect("gpus: 1", "fcfs", jobs,
           "0-30 n0(timeout), (cancelled), 30-40 n0(cancelled), 40-140 n0");
}

TEST(jobs_of_no_length_delay_nobody)
{
    expect("gpus: 1", "fcfs", "{gpus: 1, runtime: 0}, {gpus: 1, runtime: 0}, {gpus: 1}",
           "0-0 n0, 0-0 n0, 0-100 n0");
}

TEST(a_rejection_names_its_cause_and_blocks_nobody)
{
    const struct {
        const char *job;
        const char *cause;
    } CASES[] = {
        {"{gpus: 9}", "9 GPUs"},
        {"{cpus: 65}", "65 CPUs"},
        {"{memory: 2T}", "2 TiB"},
        {"{tasks: 17, gpus: 1}", "17"},
        {"{gpus: 1, gpu_model: h900}", "h900"},
        {"{resources: {licence: 1}}", "licence"},
        {"{labels: {zone: east}}", "zone"},
        {"{tasks: 3, nodes: 3}", "3 nodes"},
    };

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        struct play *play = play_jobs("nodes: 2, gpus: 8, memory: 1T", "fcfs",
                                      phrase_of("%s, {}", CASES[index].job).text);

        const struct schedule *schedule = &play->run.schedule;
        assert_int_equal(schedule->states[0], JOB_REJECTED);
        assert_contains(schedule->rejections[0], CASES[index].cause);
        assert_int_equal(schedule->outcomes[1].start, 0);
        play_destroy(play);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_backfill_rule_decides_who_passes_a_blocked_job),
        cmocka_unit_test(a_reservation_is_pinned_to_nodes),
        cmocka_unit_test(a_reservation_is_pinned_to_devices),
        cmocka_unit_test(a_reservation_is_exact_on_a_crowded_node),
        cmocka_unit_test(backfill_sees_limits_and_not_run_times),
        cmocka_unit_test(shortest_first_sees_limits_and_not_run_times),
        cmocka_unit_test(the_placement_rule_decides_among_nodes_that_fit),
        cmocka_unit_test(gangs_start_whole),
        cmocka_unit_test(nodes_and_max_per_node_spread_a_gang),
        cmocka_unit_test(a_fraction_stays_on_one_device),
        cmocka_unit_test(fractions_add_up_exactly),
        cmocka_unit_test(limits_and_cancels_end_jobs),
        cmocka_unit_test(jobs_of_no_length_delay_nobody),
        cmocka_unit_test(a_rejection_names_its_cause_and_blocks_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
