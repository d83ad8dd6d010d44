// The rules of docs/policies.md as transcripts: "start-end node" for each job, in order.
#include "tests/support/play.h"

#include "base/util/format.h"

static struct play *play_jobs(const char *pool, const char *policy, const char *jobs)
{
    return play_run("{cluster: {n: {cpus: 64, %s}}, policy: %s, workload: {all: {runtime: 100, "
                    "limit: exact, jobs: [%s]}}}",
                    pool, policy, jobs);
}

static void expect(const char *pool, const char *policy, const char *jobs, const char *wanted)
{
    struct play *play = play_jobs(pool, policy, jobs);
    expect_transcript(play, wanted);
}

TEST(backfill_rules)
{
    const char *jobs = "{gpus: 6}, {gpus: 8}, {gpus: 1, runtime: 500}, {gpus: 1}";
    expect("gpus: 8", "fcfs", jobs, "0-100 n0, 100-200 n0, 200-700 n0, 200-300 n0");
    expect("gpus: 8", "easy", jobs, "0-100 n0, 100-200 n0, 200-700 n0, 0-100 n0");
    expect("gpus: 8", "greedy", jobs, "0-100 n0, 500-600 n0, 0-500 n0, 0-100 n0");
}

TEST(a_reservation_is_pinned_to_nodes_and_devices)
{
    expect("nodes: 2, gpus: 8", "easy",
           "{gpus: 7}, {gpus: 5, runtime: 900}, {gpus: 8}, {gpus: 1, runtime: 900}",
           "0-100 n0, 0-900 n1, 100-200 n0, 0-900 n1");
    expect("gpus: 2", "easy",
           "{gpus: 0.5, runtime: 900}, {gpus: 0.75}, {gpus: 1}, {gpus: 0.25, runtime: 900}",
           "0-900 n0, 0-100 n0, 100-200 n0, 0-900 n0");
}

// Too many jobs for the twin. Every other one ends early, leaving two to each tenth second.
TEST(a_reservation_is_exact_on_a_crowded_node)
{
    enum { CROWD = 400, ENDS = CROWD / 4 };
    for (int ends = 1; ends < ENDS; ends += 7) {
        char *jobs = NULL;
        size_t size = 0;
        FILE *text = open_memstream(&jobs, &size);
        for (int job = 0; job < CROWD; job++) {
            int limit = 110 + job / 2 * 37 % ENDS * 10;
            fprintf(text, "{runtime: %d, limit: %d}, ", job % 2 ? 1 + job * 13 % 90 : limit, limit);
        }
        fclose(text);
        struct play *play =
            play_run("{cluster: {n: {cpus: %d}}, workload: {all: {cpus: 1, limit: exact, jobs: [%s"
                     "{submit: 100, runtime: 1, cpus: %d}, {submit: 100, runtime: %d}, "
                     "{submit: 100, runtime: %d}]}}}",
                     CROWD, jobs, CROWD / 2 + 2 * ends, 10 * ends + 1, 10 * ends);
        const struct outcome *late = play->trial.schedule.outcomes + CROWD;
        assert_int_equal(late[0].start, (100 + 10 * ends) * SECOND);
        assert_true(late[1].start > late[0].start);
        assert_int_equal(late[2].start, 100 * SECOND);
        play_destroy(play);
        free(jobs);
    }
}

TEST(the_scheduler_sees_limits_only)
{
    expect("gpus: 2", "easy", "{gpus: 1}, {gpus: 2}, {gpus: 1, runtime: 1, limit: 101}",
           "0-100 n0, 100-200 n0, 200-201 n0");
    expect("gpus: 1", "{order: sjf}", "{gpus: 1, runtime: 1, limit: none}, {gpus: 1}",
           "100-101 n0, 0-100 n0");
}

TEST(placement_rules)
{
    const char *jobs = "{gpus: 4}, {gpus: 6}, {gpus: 2}";
    expect("nodes: 3, gpus: 8", "{placement: first-fit}", jobs, "0-100 n0, 0-100 n1, 0-100 n0");
    expect("nodes: 3, gpus: 8", "{placement: best-fit}", jobs, "0-100 n0, 0-100 n1, 0-100 n1");
    expect("nodes: 3, gpus: 8", "{placement: spread}", jobs, "0-100 n0, 0-100 n1, 0-100 n2");
}

TEST(gangs_start_whole)
{
    expect("nodes: 3, gpus: 4", "fcfs", "{tasks: 5, gpus: 1}, {tasks: 2, gpus: 4}",
           "0-100 n0 n1, 100-200 n0 n1");
    expect("nodes: 3, gpus: 4", "fcfs",
           "{tasks: 3, gpus: 1, nodes: 3}, {tasks: 4, max_per_node: 2}",
           "0-100 n0 n1 n2, 0-100 n0 n1");
}

TEST(a_fraction_stays_on_one_device)
{
    expect("gpus: 2", "fcfs", "{gpus: 0.6}, {gpus: 0.6}, {gpus: 0.6}",
           "0-100 n0, 0-100 n0, 100-200 n0");
    expect("gpus: 1", "fcfs", "{gpus: 0.57}, {gpus: 0.43}, {gpus: 0.0001}",
           "0-100 n0, 0-100 n0, 100-200 n0");
}

TEST(limits_and_cancels)
{
    expect("gpus: 1", "fcfs",
           "{gpus: 1, limit: 30}, {gpus: 1, cancel: 30}, {gpus: 1, cancel: 40}, {gpus: 1, cancel: "
           "140}",
           "0-30 n0(timeout), (cancelled), 30-40 n0(cancelled), 40-140 n0");
    expect("gpus: 1", "fcfs", "{gpus: 1, runtime: 0}, {gpus: 1, runtime: 0}, {gpus: 1}",
           "0-0 n0, 0-0 n0, 0-100 n0");
}

TEST(a_rejection_names_its_cause_and_blocks_nobody)
{
    const char *const CASES[][2] = {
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
                                      phrase_of("%s, {}", CASES[index][0]).text);
        assert_int_equal(play->trial.schedule.states[0], JOB_REJECTED);
        assert_contains(play->trial.schedule.rejections[0], CASES[index][1]);
        assert_int_equal(play->trial.schedule.outcomes[1].start, 0);
        play_destroy(play);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backfill_rules),
        cmocka_unit_test(a_reservation_is_pinned_to_nodes_and_devices),
        cmocka_unit_test(a_reservation_is_exact_on_a_crowded_node),
        cmocka_unit_test(the_scheduler_sees_limits_only),
        cmocka_unit_test(placement_rules),
        cmocka_unit_test(gangs_start_whole),
        cmocka_unit_test(a_fraction_stays_on_one_device),
        cmocka_unit_test(limits_and_cancels),
        cmocka_unit_test(a_rejection_names_its_cause_and_blocks_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
