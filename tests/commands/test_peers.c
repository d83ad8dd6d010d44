// Jobs that start one by one but work together, and `when` on the pods of Kubernetes.
#include "tests/support/kube_files.h"

#define PLAYED "out/jobs.csv"
#define INDEXED(pods) "completionMode: Indexed, parallelism: " #pods ", completions: " #pods

// Plays a table of jobs on one node of 8 GPUs, and returns what is printed.
static struct said play_rows(const char *rows, const char *options)
{
    write_one_node();
    write_file("jobs.csv", text_of("id,submit,runtime,gpus,peers,priority,limit\n%s", rows));
    return shell(
        0, "headroom run jobs.csv --cluster nodes.yaml --audit --out out --no-report --json %s",
        options);
}

TEST(a_job_makes_no_progress_until_its_peers_run)
{
    struct said said = play_rows("first,0,1h,4,,,\na,0,10m,4,t%2,,\nb,0,10m,4,t%2,,\n", "");
    assert_cell(PLAYED, "a", "start", "0");
    assert_cell(PLAYED, "a", "end", "4200");
    assert_cell(PLAYED, "b", "end", "4200");
    assert_contains(said.err, "held 4 GPU-hours without making progress");

    play_rows("first,0,1h,4,,,\na,0,10m,4,t%2,,\nb,0,10m,4,t%2,,\n",
              "--set workload.trace.override.peers=none");
    assert_cell(PLAYED, "a", "end", "600");
}

#define TWO_HALF_PLACED(limit)                                                                     \
    "a0,0,10m,4,a%2,," limit "\nb0,1,10m,4,b%2,,\nb1,2,10m,4,b%2,,\na1,3,10m,4,a%2,,\n"

TEST(two_half_placed_groups_are_a_deadlock)
{
    struct said said = play_rows(TWO_HALF_PLACED(""), "");
    assert_contains(said.err, "deadlock: 2 jobs that started would hold 8 GPUs for ever");
    assert_near(json_number_at(parsed(said.out), "jobs.stranded"), 4, 0);
    assert_contains(cell_of(PLAYED, "a0", "reason"), "deadlocked");
    assert_contains(cell_of(PLAYED, "a1", "reason"), "room that deadlocked jobs hold");

    // It is one whether or not the clock is to be stopped.
    assert_contains(play_rows(TWO_HALF_PLACED(""), "--until 2h").err, "deadlock: 2 jobs");
}

TEST(a_limit_ends_a_deadlock)
{
    struct said said = play_rows(TWO_HALF_PLACED("1h"), "");
    assert_contains(said.err, "1 job timed out half placed");
    assert_cell(PLAYED, "a0", "state", "timeout");
    assert_cell(PLAYED, "b0", "end", "4200");
}

TEST(the_others_pause_while_a_peer_is_preempted)
{
    play_rows("a,0,1h,4,t%2,1,\nb,0,1h,4,t%2,0,\nurgent,10m,20m,4,,9,\n", "");
    assert_cell(PLAYED, "a", "end", "4800");
    assert_cell(PLAYED, "b", "end", "5400");
}

TEST(a_stream_makes_groups_of_its_jobs_in_turn)
{
    shell(0, "headroom run burst --cluster '{n: {nodes: 3, cpus: 1}}' --set policy=null --audit "
             "--out out "
             "--no-report --workload '{s: {count: 5, runtime: 100, peers: t%%2}}'");
    assert_cell(PLAYED, "s-1", "end", "100");
    assert_cell(PLAYED, "s-2", "end", "200");
    assert_cell(PLAYED, "s-4", "end", "200");
}

TEST(only_the_pods_of_an_indexed_job_work_together)
{
    write_one_node();
    write_file("job.yaml", kube_job("name: j", INDEXED(3), 4));
    assert_contains(shell(0, "headroom run job.yaml --cluster nodes.yaml --audit").err,
                    "the first is of default/Job/j");

    write_file("job.yaml", kube_job("name: j", "parallelism: 3, completions: 3", 4));
    assert_lacks(shell(0, "headroom run job.yaml --cluster nodes.yaml --audit").err, "deadlock");
}

static double start_of_request(const char *request)
{
    const char *said = shell(0, "headroom when site --json --request '%s'", request).out;
    return json_number_at(parsed(said), "request.start");
}

// A Job that has run for 4 of its 10 minutes has half of the GPUs.
TEST(when_takes_a_manifest_or_job_fields)
{
    write_one_node();
    shell(0, "mkdir site && mv nodes.yaml site && echo 2026-03-01T10:04:00+00:00 >site/date");
    write_file("site/jobs", text_of("%sstatus: {ready: 1, startTime: '2026-03-01T10:00:00Z'}\n",
                                    kube_job("name: j", "parallelism: 1", 4)));
    assert_near(start_of_request("{gpus: 4}"), 0, 0.001);
    assert_near(start_of_request("{gpus: 5}"), 360, 0);

    write_file("new.yaml", kube_job("name: new, namespace: vision", INDEXED(2), 4));
    assert_near(start_of_request("new.yaml"), 360, 0);
    assert_contains(shell(0, "headroom when site --request new.yaml").out, "vision");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_job_makes_no_progress_until_its_peers_run),
        SANDBOXED(two_half_placed_groups_are_a_deadlock),
        SANDBOXED(a_limit_ends_a_deadlock),
        SANDBOXED(the_others_pause_while_a_peer_is_preempted),
        SANDBOXED(a_stream_makes_groups_of_its_jobs_in_turn),
        SANDBOXED(only_the_pods_of_an_indexed_job_work_together),
        SANDBOXED(when_takes_a_manifest_or_job_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
