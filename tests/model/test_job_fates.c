// What becomes of jobs that are preempted, refused, on nodes that drain or go down, or across
// racks; and how a run ends in which some can never start. The examples are worked by hand.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

// `site` has the keys of the scenario but its workload. Unless it says otherwise, a job takes one
// GPU for 100 s, and its limit is its run time.
static struct play *play_jobs(const char *site, const char *jobs)
{
    return play_run("%s\nworkload: {all: {runtime: 100, limit: exact, gpus: 1, jobs: [%s]}}\n",
                    site, jobs);
}

#define ONE_GPU "cluster: {n: {cpus: 8, gpus: 1}}\n"

static const char *preempting(const char *settings)
{
    return text_of(ONE_GPU "policy: {order: priority, preempt: {min_runtime: 0, %s}}", settings);
}

TEST(a_victim_resumes_in_its_place_or_is_requeued_or_cancelled)
{
    const char *jobs = "{}, {submit: 1}, {submit: 10, priority: 1, runtime: 5}";
    expect_transcript(play_jobs(preempting("mode: resume"), jobs),
                      "0-10 n0 + 15-115 n0, 115-215 n0, 10-15 n0");
    expect_transcript(play_jobs(preempting("mode: requeue, requeue_delay: 0"), jobs),
                      "0-10 n0 + 115-215 n0, 15-115 n0, 10-15 n0");
    expect_transcript(play_jobs(preempting("mode: requeue, requeue_delay: 200"), jobs),
                      "0-10 n0 + 210-310 n0, 15-115 n0, 10-15 n0");

    struct play *play = play_jobs(preempting("mode: cancel"), jobs);
    assert_true(play_figure(play, "interruptions.cancelled") == 1);
    assert_float_equal(play_figure(play, "gpu_hours.lost") * 3600, 10, 1e-4);
    expect_transcript(play, "0-10 n0(cancelled), 15-115 n0, 10-15 n0");
}

TEST(only_a_victim_that_is_cancelled_has_ended_for_those_who_depend_on_it)
{
    const char *jobs = "{id: a}, {after: 'afterany:a'}, {submit: 10, priority: 1, runtime: 5}";
    expect_transcript(play_jobs(preempting("mode: requeue, requeue_delay: 20"), jobs),
                      "0-10 n0 + 30-130 n0, 130-230 n0, 10-15 n0");
    expect_transcript(play_jobs(preempting("mode: cancel"), jobs),
                      "0-10 n0(cancelled), 15-115 n0, 10-15 n0");
}

static struct play *play_events(const char *events, const char *jobs)
{
    return play_jobs(text_of(ONE_GPU "node_events: [%s]", events), jobs);
}

TEST(a_draining_node_keeps_its_job_and_one_that_goes_down_does_not)
{
    expect_transcript(play_events("{node: n-0, at: 10, for: 200, state: draining}", "{}, {}"),
                      "0-100 n0, 210-310 n0");
    expect_transcript(play_events("{node: n-0, at: 10, for: 200, state: down}", "{}"),
                      "0-10 n0 + 210-310 n0");
    expect_transcript(play_events("{node: n-0, at: 10, for: 200, state: down}", "{requeue: false}"),
                      "0-10 n0(failed)");
}

TEST(a_node_is_up_only_when_all_its_events_are_over)
{
    struct play *play = play_events("{node: n-0, at: 10, for: 200, state: draining}, "
                                    "{node: n-0, at: 50, for: 36, state: down}, "
                                    "{node: n-0, at: 200, for: 50, state: draining}",
                                    "{}");
    assert_true(play_figure(play, "gpu_hours.down") == 0.01);
    expect_transcript(play, "0-50 n0 + 250-350 n0");
}

TEST(an_event_may_have_begun_or_ended_before_the_run)
{
    const char *site = ONE_GPU "start: 2025-03-01T00:00:00\nnode_events:\n"
                               "- {node: n-0, at: 2025-02-28T23:00:00, for: 61m, state: down}\n"
                               "- {node: n-0, at: 2025-02-27T00:00:00, for: 1h, state: down}";
    expect_transcript(play_jobs(site, "{}"), "60-160 n0");
}

TEST(a_job_is_killed_when_its_reservation_ends)
{
    struct play *play =
        play_jobs(ONE_GPU "reservations: {r: {at: 50, for: 70, nodes: all, users: [ann]}}",
                  "{user: ann, reservation: r}");
    assert_int_equal(schedule_ending(&play->run.schedule, 0), ENDING_DEADLINE);
    assert_true(play_figure(play, "lost_work.total") == 0);
    expect_transcript(play, "50-120 n0(timeout)");
}

TEST(a_submit_limit_counts_held_jobs_and_refuses_an_array_whole)
{
    const char *site = "cluster: {n: {cpus: 8, gpus: 8}}\n"
                       "policy: {accounts: {lab: {max: {submitted: 2}}}}";
    struct play *play =
        play_jobs(site, "{account: lab, begin_after: 10}, "
                        "{account: lab, id: a, sbatch: '--array=0-1'}, "
                        "{account: lab}, {account: lab}, {account: lab, submit: 100}");
    assert_contains(schedule_reason(&play->run.schedule, 2), "lab");
    assert_true(play_figure(play, "lost_work.rejected") == 0.5);
    expect_transcript(play, "10-110 n0, (rejected), (rejected), 0-100 n0, (rejected), 100-200 n0");
}

TEST(a_job_that_spans_racks_runs_longer)
{
    const char *site = "cluster: {n: {nodes: 4, cpus: 8, gpus: 1, nodes_per_rack: 2}}\n"
                       "policy: fcfs";
    struct play *play = play_jobs(site, "{tasks: 2, across_racks: 1.5, limit: 1h}, "
                                        "{tasks: 4, across_racks: 1.9, limit: 1h}, {tasks: 4}");
    assert_true(play_figure(play, "racks.spanning_jobs") == 2);
    assert_float_equal(play_figure(play, "racks.run_time_added"), 45, 1e-4);
    assert_float_equal(play_figure(play, "racks.gpu_hours_added"), 0.1, 1e-6);
    assert_true(play_figure(play, "sharing.slowed") == 0);
    expect_transcript(play, "0-100 n0 n1, 100-290 n0 n1 n2 n3, 290-390 n0 n1 n2 n3");
}

// Two jobs keep each GPU busy, so that each runs at half speed; and both span racks.
TEST(racks_and_sharing_multiply)
{
    const char *site = "cluster: {n: {nodes: 2, cpus: 8, gpus: 1, nodes_per_rack: 1, "
                       "sharing: {oversubscribe: 2}}}\npolicy: fcfs";
    const char *job = "{tasks: 2, max_per_node: 1, across_racks: 1.5, limit: 1h}";
    struct play *plain = play_jobs(site, replaced(text_of("%s, %s", job, job), "1.5", "1"));
    struct play *play = play_jobs(site, text_of("%s, %s", job, job));

    assert_true(play_figure(plain, "makespan") >= 200);
    assert_float_equal(play_figure(play, "makespan"), 1.5 * play_figure(plain, "makespan"), 1e-3);
    assert_float_equal(play_figure(play, "racks.run_time_added"), 50, 1e-3);
    play_destroy(plain);
    play_destroy(play);
}

// Events that would keep the clock going for ever.
#define RESTLESS_NODES                                                                             \
    "cluster:\n"                                                                                   \
    "  n: {cpus: 8, gpus: 1, maintenance: [{at: 1d, for: 1h, every: 7d}]}\n"                       \
    "  other: {cpus: 1, failures: {per_1000_node_days: 100, repair: 1h}}\n"

static void expect_stranded(const char *site, const char *job, const char *awaited)
{
    struct play *play = play_jobs(site, text_of("{}, {id: stuck, submit: 500, %s}", job));
    const struct schedule *schedule = &play->run.schedule;
    assert_int_equal(schedule->stranded, 1);
    assert_contains(schedule_reason(schedule, 1), awaited);
    assert_true(play_figure(play, "makespan") == 100);
    assert_true(play_figure(play, "wait.max") == 0);
    assert_in_range(array_last(&schedule->history.moments).time, 500 * SECOND, 700 * SECOND);
    expect_transcript(play, "0-100 n0, (pending)");
}

TEST(a_run_ends_when_nothing_can_happen_any_more)
{
    expect_stranded(RESTLESS_NODES, "hold: true", "hold");
    expect_stranded(RESTLESS_NODES, "after: stuck", "the dependency afterok:stuck");
    expect_stranded(RESTLESS_NODES "node_events: [{node: n-0, at: 200, state: down}]", "gpus: 1",
                    "nodes that do not come back");
    expect_stranded(RESTLESS_NODES
                    "reservations: {r: {at: 200, for: 400, nodes: n-0, users: [ann]}}",
                    "user: ann, reservation: r, begin_after: 200", "reservation");
}

TEST(a_job_waits_however_long_for_what_is_sure_to_come)
{
    const char *site =
        RESTLESS_NODES "reservations: {r: {at: 10001d, for: 1h, nodes: all, users: [ann]}}\n"
                       "node_events: [{node: n-0, at: 0, for: 5001d, state: draining}]";
    struct play *play = play_jobs(site, "{user: ann, reservation: r}, {}");
    assert_int_equal(play->run.schedule.outcomes[0].start, 10001 * DAY);
    assert_int_equal(play->run.schedule.outcomes[1].start, 5001 * DAY);
    play_destroy(play);
}

TEST(jobs_that_would_wait_for_ever_are_reported)
{
    write_file("s.yaml", ONE_GPU "node_events: [{node: n-0, at: 2h, state: draining}]\n"
                                 "workload: {all: {runtime: 1h, limit: exact, gpus: 1, jobs: [\n"
                                 "  {id: a}, {id: b, after: 'afternotok:a'}, {submit: 9d}]}}\n");
    struct said said = shell(0, "headroom run s.yaml --out out --no-report --json "
                                "--goal 'makespan<=1h'");
    assert_contains(said.err, "1 job would wait for ever for the dependency afternotok:a, which "
                              "can never be met");
    assert_contains(read_file("out/jobs.csv"), "waits for ever for nodes that do not come back");
    assert_true(json_number_at(parsed(said.out), "jobs.stranded") == 2);
    assert_float_equal(json_number_at(parsed(said.out), "lost_work.rejected"), 1.0 / 3, 1e-6);
}

TEST(a_job_is_listed_with_the_partition_that_it_ran_in)
{
    write_file("slurm.conf", "SelectType=select/cons_tres\nNodeName=n[0-1] CPUs=1\n"
                             "PartitionName=a Nodes=n0 Default=YES\nPartitionName=b Nodes=n1\n");
    write_file("s.yaml", "cluster: slurm.conf\npolicy: slurm\nuntil: 1m\n"
                         "workload: {all: {runtime: 1h, limit: exact, jobs: [{sbatch: '-p a'},\n"
                         "  {sbatch: '-p a,b -A lab --qos high'}, {sbatch: '-p a,b'}]}}\n");
    shell(0, "headroom run s.yaml --out out --no-report");
    assert_contains(read_file("out/jobs.csv"), ",lab,high,b,,0\n");
    assert_contains(read_file("out/jobs.csv"), ",\"a,b\",1,0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_victim_resumes_in_its_place_or_is_requeued_or_cancelled),
        SANDBOXED(only_a_victim_that_is_cancelled_has_ended_for_those_who_depend_on_it),
        SANDBOXED(a_draining_node_keeps_its_job_and_one_that_goes_down_does_not),
        SANDBOXED(a_node_is_up_only_when_all_its_events_are_over),
        SANDBOXED(an_event_may_have_begun_or_ended_before_the_run),
        SANDBOXED(a_job_is_killed_when_its_reservation_ends),
        SANDBOXED(a_submit_limit_counts_held_jobs_and_refuses_an_array_whole),
        SANDBOXED(a_job_that_spans_racks_runs_longer),
        SANDBOXED(racks_and_sharing_multiply),
        SANDBOXED(a_run_ends_when_nothing_can_happen_any_more),
        SANDBOXED(a_job_waits_however_long_for_what_is_sure_to_come),
        SANDBOXED(jobs_that_would_wait_for_ever_are_reported),
        SANDBOXED(a_job_is_listed_with_the_partition_that_it_ran_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
