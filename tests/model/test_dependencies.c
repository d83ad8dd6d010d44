// Dependencies and holds, by examples worked by hand.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

#define SLURM_CONF                                                                                 \
    "SelectType=select/cons_tres\n"                                                                \
    "NodeName=n0 CPUs=4\n"                                                                         \
    "PartitionName=all Nodes=n0 Default=YES\n"

// Unless it says otherwise, a job takes one of the node's four CPUs for 100 s.
static struct play *play_on(const char *cluster, const char *policy, const char *jobs)
{
    return play_run("cluster: %s\npolicy: %s\n"
                    "workload: {all: {runtime: 100, limit: 1d, jobs: [%s]}}\n",
                    cluster, policy, jobs);
}

static struct play *play_jobs(const char *jobs)
{
    return play_on("{n: {cpus: 4}}", "fcfs", jobs);
}

static void expect(const char *jobs, const char *wanted)
{
    expect_transcript(play_jobs(jobs), wanted);
}

TEST(each_kind_of_dependency_waits_for_its_own_event)
{
    const char *dependents = "{after: 'after:a'}, {after: 'after:a+1'}, {after: 'afterany:a'}, "
                             "{after: 'afterok:a'}, {after: 'afternotok:a'}";
    expect(text_of("{id: a, runtime: 200}, %s", dependents),
           "0-200 n0, 0-100 n0, 60-160 n0, 200-300 n0, 200-300 n0, (pending)");
    expect(text_of("{id: a, runtime: 200, fails: true}, %s", dependents),
           "0-200 n0(failed), 0-100 n0, 60-160 n0, 200-300 n0, (pending), 200-300 n0");
}

TEST(a_job_that_never_ran_has_ended_without_completing)
{
    const char *dependents = "{after: 'after:a'}, {after: a}, {after: 'afternotok:a'}";
    expect(text_of("{id: a, cpus: 5}, %s", dependents),
           "(rejected), 0-100 n0, (pending), 0-100 n0");
    expect(text_of("{id: a, hold: true, cancel: 30}, %s", dependents),
           "(cancelled), 30-130 n0, (pending), 30-130 n0");
}

TEST(a_comma_wants_all_and_a_question_mark_any)
{
    expect("{id: a}, {id: b, runtime: 200, fails: true}, "
           "{after: 'afterok:a,afterany:b'}, {after: 'afterany:b?afterok:a'}, "
           "{after: 'afternotok:a?afterany:b'}, {after: 'afternotok:a?afterok:b'}, "
           "{after: 'after:b+10?afterok:a'}",
           "0-100 n0, 0-200 n0(failed), 200-300 n0, 100-200 n0, 200-300 n0, (pending), 100-200 n0");
}

TEST(a_job_may_wait_for_one_that_is_submitted_later_but_not_for_an_unknown_one)
{
    struct play *play = play_jobs("{after: late}, {after: nobody}, {id: late, submit: 50}");
    assert_string_equal(play->run.schedule.unknown_dependency, "nobody");
    expect_transcript(play, "150-250 n0, 0-100 n0, 50-150 n0");
}

TEST(a_held_job_blocks_nobody_and_joins_the_end_of_the_queue)
{
    expect("{id: a}, {after: a, cpus: 4}, {submit: 1, cpus: 3}, {submit: 2, cpus: 4}",
           "0-100 n0, 201-301 n0, 1-101 n0, 101-201 n0");
}

TEST(an_id_is_looked_for_in_the_own_stream_first)
{
    expect_transcript(play_run("cluster: {n: {cpus: 8}}\npolicy: fcfs\nworkload:\n"
                               "  x: {jobs: [{id: a, runtime: 10}, {id: only_x, runtime: 30}]}\n"
                               "  y: {runtime: 20, jobs: [{id: a}, {after: a}, {after: only_x}]}"),
                      "0-10 n0, 0-30 n0, 0-20 n0, 20-40 n0, 30-50 n0");
}

TEST(an_array_is_waited_for_whole_or_task_by_task)
{
    const char *array = "{id: a, sbatch: '--array=0-1 -c 3'}";
    expect(text_of("%s, {after: a}, {after: 'after:a'}, {after: a_0}", array),
           "0-100 n0, 100-200 n0, 200-300 n0, 200-300 n0, 100-200 n0");
    expect(text_of("%s, {id: b, sbatch: '--array=0-2 -d aftercorr:a'}", array),
           "0-100 n0, 100-200 n0, 100-200 n0, 200-300 n0, 200-300 n0");
}

TEST(a_job_is_not_taken_for_a_task_of_the_job_that_it_is_named_after)
{
    expect("{id: train}, {id: train_2, after: train}", "0-100 n0, 100-200 n0");
}

TEST(a_singleton_waits_for_the_earlier_jobs_of_its_user_and_name)
{
    expect("{user: u, name: x, runtime: 200}, {user: u, name: x}, "
           "{user: u, name: x, after: singleton}, {user: u, name: x, after: singleton}, "
           "{user: v, name: x, after: singleton}, {user: u, name: y, after: singleton}",
           "0-200 n0, 0-100 n0, 200-300 n0, 300-400 n0, 0-100 n0, 0-100 n0");
    expect("{name: x}, {id: a, sbatch: '--array=0-1 -J x -d singleton'}, "
           "{name: x, after: singleton}",
           "0-100 n0, 100-200 n0, 100-200 n0, 200-300 n0");
}

TEST(a_begin_time_and_a_dependency_must_both_have_come)
{
    expect("{id: a}, {after: a, begin_after: 30}, {after: a, submit: 10, begin_after: 130}",
           "0-100 n0, 100-200 n0, 140-240 n0");
}

TEST(an_unsatisfiable_job_is_cancelled_if_it_or_the_site_says_so)
{
    write_file("slurm.conf", SLURM_CONF "DependencyParameters=kill_invalid_depend\n");
    struct play *play =
        play_on("slurm.conf", "slurm",
                "{id: a, fails: true}, {id: b, after: a}, {after: b}, {after: 'afterany:b'}, "
                "{sbatch: '-d afterok:a --kill-on-invalid-dep=no'}");
    assert_int_equal(schedule_ending(&play->run.schedule, 2), ENDING_UNSATISFIABLE);
    assert_int_equal(play->run.schedule.outcomes[2].end, 100 * SECOND);
    expect_transcript(play, "0-100 n0(failed), (cancelled), (cancelled), 100-200 n0, (pending)");

    expect("{id: a, fails: true}, {sbatch: '-d afterok:a --kill-on-invalid-dep=yes'}",
           "0-100 n0(failed), (cancelled)");
}

// The second job is submitted before the third, but is eligible only after it.
TEST(under_slurm_a_job_ages_once_it_is_eligible_and_equals_go_by_submit)
{
    const char *jobs = "{cpus: 4, runtime: 1000}, {cpus: 4, begin_after: 500}, "
                       "{cpus: 4, submit: 100}";
    const char *by_age = SLURM_CONF "PriorityType=priority/multifactor\nPriorityWeightAge=1000000\n"
                                    "AccountingStorageType=accounting_storage/slurmdbd\n";

    write_file("slurm.conf", by_age);
    expect_transcript(play_on("slurm.conf", "slurm", jobs),
                      "0-1000 n0, 1100-1200 n0, 1000-1100 n0");
    write_file("slurm.conf", text_of("%sPriorityFlags=ACCRUE_ALWAYS\n", by_age));
    expect_transcript(play_on("slurm.conf", "slurm", jobs),
                      "0-1000 n0, 1000-1100 n0, 1100-1200 n0");
    write_file("slurm.conf", SLURM_CONF "PriorityType=priority/basic\n");
    expect_transcript(play_on("slurm.conf", "slurm", jobs),
                      "0-1000 n0, 1000-1100 n0, 1100-1200 n0");
}

TEST(the_wait_includes_the_time_held_and_the_eligible_wait_does_not)
{
    struct play *play = play_jobs("{id: a}, {cpus: 3, runtime: 130}, {after: a, cpus: 4}, "
                                  "{hold: true}, {fails: true, submit: 300}");
    assert_true(play_figure(play, "wait.max") == 130);
    assert_true(play_figure(play, "eligible_wait.max") == 30);
    assert_true(play_figure(play, "streams.all.jobs") == 4);
    assert_true(play_figure(play, "lost_work.total") == 0);
    play_destroy(play);
}

// A quarter of the work is a's, which is rejected, or else fails by itself.
TEST(jobs_that_depend_on_a_lost_job_are_lost_with_it)
{
    const char *chain = "{id: b, sbatch: '-d afterok:a --kill-on-invalid-dep=%s'}, {after: b}, "
                        "{after: 'afternotok:a'}";
    for (int kills = 0; kills <= 1; kills++) {
        const char *dependents = replaced(chain, "%s", kills ? "yes" : "no");
        struct play *rejected = play_jobs(text_of("{id: a, resources: {x: 1}}, %s", dependents));
        struct play *failed = play_jobs(text_of("{id: a, fails: true}, %s", dependents));
        assert_true(play_figure(rejected, "lost_work.rejected") == 0.75);
        assert_true(play_figure(failed, "lost_work.total") == 0);
        play_destroy(rejected);
        play_destroy(failed);
    }
}

TEST(a_long_chain_is_cancelled_without_recursion)
{
    shell(0,
          "(echo id,runtime,fails,sbatch; echo 0,5,true,; seq 30000 | "
          "awk '{print $1 \",5,,-d afterok:\" $1 - 1 \" --kill-on-invalid-dep=yes\"}') >jobs.csv");
    json_t *summary = parsed(
        shell(0, "ulimit -s 512; headroom run jobs.csv --cluster '{n: {cpus: 1}}' --json").out);
    assert_true(json_number_at(summary, "jobs.cancelled") == 30000);
    assert_true(json_number_at(summary, "makespan") == 5);
}

TEST(results_say_what_held_jobs_wait_for_and_what_that_leaves_idle)
{
    write_file("s.yaml", "cluster: {n: {cpus: 8, gpus: 4}}\npolicy: fcfs\n"
                         "workload: {all: {runtime: 1h, gpus: 1, jobs: [\n"
                         "  {id: a}, {id: b, after: a, gpus: 2}, {id: c, gpus: 4, submit: 1800},\n"
                         "  {id: d, gpus: 4, submit: 1800}]}}\n");
    shell(0, "headroom run s.yaml --until 45m --out out --no-report");
    const char *jobs = read_file("out/jobs.csv");
    assert_contains(jobs, "b,all,all,0,,,pending,waits for the dependency afterok:a,2700,");
    assert_contains(jobs, ",1,1800\nd,");
    assert_contains(jobs, ",2,1800\n");

    json_t *idle = parsed(shell(0, "headroom explain s.yaml --until 45m --json").out);
    assert_true(json_number_at(idle, "gpu_hours.idle.dependency") == 1);
    json_t *wait = parsed(shell(0, "headroom explain s.yaml --job b --json").out);
    assert_true(json_number_at(wait, "causes.dependency") == 3600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(each_kind_of_dependency_waits_for_its_own_event),
        SANDBOXED(a_job_that_never_ran_has_ended_without_completing),
        SANDBOXED(a_comma_wants_all_and_a_question_mark_any),
        SANDBOXED(a_job_may_wait_for_one_that_is_submitted_later_but_not_for_an_unknown_one),
        SANDBOXED(a_held_job_blocks_nobody_and_joins_the_end_of_the_queue),
        SANDBOXED(an_id_is_looked_for_in_the_own_stream_first),
        SANDBOXED(an_array_is_waited_for_whole_or_task_by_task),
        SANDBOXED(a_job_is_not_taken_for_a_task_of_the_job_that_it_is_named_after),
        SANDBOXED(a_singleton_waits_for_the_earlier_jobs_of_its_user_and_name),
        SANDBOXED(a_begin_time_and_a_dependency_must_both_have_come),
        SANDBOXED(an_unsatisfiable_job_is_cancelled_if_it_or_the_site_says_so),
        SANDBOXED(under_slurm_a_job_ages_once_it_is_eligible_and_equals_go_by_submit),
        SANDBOXED(the_wait_includes_the_time_held_and_the_eligible_wait_does_not),
        SANDBOXED(jobs_that_depend_on_a_lost_job_are_lost_with_it),
        SANDBOXED(a_long_chain_is_cancelled_without_recursion),
        SANDBOXED(results_say_what_held_jobs_wait_for_and_what_that_leaves_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
