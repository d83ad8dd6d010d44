// Dumps of a real Kubernetes, against the totals that were taken from it at the same moment.
#include "tests/support/kube_files.h"

#define BUSY "'" RECORDED "/kubernetes/busy'"

static const json_t *true_totals(void)
{
    return parsed(read_file(RECORDED "/kubernetes/busy/totals.json"));
}

static double total_of(const json_t *object, const char *group, const char *key)
{
    return json_number_value(json_object_get(json_object_get(object, group), key));
}

TEST(the_nodes_have_their_allocatable_amounts)
{
    const json_t *totals = true_totals();
    const json_t *shown = parsed(shell(0, "headroom show " BUSY "/nodes.json.gz --json").out);
    assert_near(json_number_at(shown, "cluster.nodes"), total_of(totals, "allocatable", "nodes"),
                0);
    assert_near(json_number_at(shown, "cluster.gpus"), total_of(totals, "allocatable", "gpus"), 0);
    assert_near(json_number_at(shown, "cluster.cpus") * 1000,
                total_of(totals, "allocatable", "cpu_m"), 0);
    assert_near(json_number_at(shown, "cluster.memory_mib"),
                total_of(totals, "allocatable", "memory_mib"), 0);

    const json_t *open = parsed(
        shell(0, "headroom show " BUSY "/nodes.json.gz --set cluster.a100-cordoned.nodes=0 --json")
            .out);
    assert_near(json_number_at(open, "cluster.cpus") * 1000,
                total_of(totals, "allocatable_without_cordoned", "cpu_m"), 0);
}

static void check_job(const json_t *job)
{
    const char *name = json_string_value(json_object_get(job, "name"));
    bool has_one_pod = json_number_at(job, "parallelism") == 1;
    const char *id = has_one_pod ? name : text_of("%s_1", name);

    assert_cell("out/workload.csv", id, "user",
                json_string_value(json_object_get(job, "namespace")));
    assert_near(number_of("out/workload.csv", id, "cpus") * 1000,
                total_of(job, "pod_request", "cpu_m"), 0);
    assert_near(number_of("out/workload.csv", id, "memory_mib"),
                total_of(job, "pod_request", "memory_mib"), 0);
    assert_near(number_of("out/workload.csv", id, "gpus"), total_of(job, "pod_request", "gpus"), 0);
    if (strcmp(json_string_value(json_object_get(job, "state")), "failed") != 0)
        assert_near(number_of("out/workload.csv", id, "runtime"), json_number_at(job, "sleep_s"),
                    0);
}

TEST(each_job_has_its_request_and_its_run_time)
{
    shell(0, "headroom show " BUSY "/jobs.yaml.gz --cluster " BUSY "/nodes.json.gz --out out");
    size_t index;
    const json_t *job;
    const json_t *jobs = json_object_get(true_totals(), "jobs");
    json_array_foreach (jobs, index, job)
        check_job(job);
    assert_int_equal(index, 16);
}

TEST(the_pods_are_replayed_with_their_own_times)
{
    const json_t *totals = true_totals();
    const json_t *result = parsed(shell(0, "headroom run " BUSY "/pods.json.gz --cluster " BUSY
                                           "/nodes.json.gz --audit --out out --no-report --json")
                                      .out);
    double ended = total_of(totals, "pods", "Succeeded") + total_of(totals, "pods", "Failed");
    double open = total_of(totals, "pods", "Running") + total_of(totals, "pods", "Pending");
    assert_near(json_number_at(result, "jobs.submitted"), ended + open, 0);
    assert_near(json_number_at(result, "jobs.failed"), total_of(totals, "pods", "Failed"), 0);

    // It really waited for 9 s, until a whole node was free, and then ran for 5.
    assert_cell("out/jobs.csv", "waited-c5slw", "recorded_wait", "9");
    assert_near(number_of("out/jobs.csv", "waited-c5slw", "wait"), 9, 1);
    assert_near(number_of("out/jobs.csv", "waited-c5slw", "end") -
                    number_of("out/jobs.csv", "waited-c5slw", "start"),
                5, 0);
    assert_cell("out/jobs.csv", "too-big-tk47j", "state", "rejected");
}

// The sum of a column of workload.csv over the jobs that run on a node.
static double held_on(const char *node, const char *column, const json_t *jobs)
{
    double sum = 0;
    size_t index;
    const json_t *job;
    json_array_foreach (jobs, index, job) {
        const char *id = json_string_value(json_object_get(job, "id"));
        if (strcmp(cell_of("out/workload.csv", id, "running_on"), node) == 0)
            sum += number_of("out/workload.csv", id, column);
    }
    return sum;
}

TEST(the_snapshot_has_each_node_as_full_as_it_was)
{
    const json_t *answer = parsed(shell(0, "headroom when " BUSY " --json").out);
    assert_contains(json_text(answer, "prediction.basis"), "dump of the pods");
    assert_lacks(json_text(answer, "prediction.basis"), "--since");
    const char *said =
        shell(0, "headroom run " BUSY " --set workload.trace.format=snapshot --until 1m --audit")
            .err;
    assert_lacks(said, "no room");
    shell(0, "headroom show " BUSY " --set workload.trace.format=snapshot --out out");

    const char *node;
    json_t *held;
    const json_t *jobs = json_object_get(answer, "jobs");
    json_t *by_node = json_object_get(true_totals(), "requested_by_node");
    json_object_foreach (by_node, node, held) {
        assert_near(held_on(node, "cpus", jobs) * 1000, json_number_at(held, "cpu_m"), 1e-6);
        assert_near(held_on(node, "memory_mib", jobs), json_number_at(held, "memory_mib"), 0);
        assert_near(held_on(node, "gpus", jobs), json_number_at(held, "gpus"), 0);
    }

    // Those are the running and the pending pods, and the Job that is suspended.
    assert_int_equal(json_array_size(jobs), 19 + 3 + 1);
}

TEST(what_show_writes_gives_the_same_schedule)
{
    shell(0, "headroom show " BUSY " --out shown");
    shell(0, "headroom run " BUSY " --out first --no-report");
    shell(0, "headroom run " BUSY " --workload shown/workload.csv --out second --no-report");
    shell(0, "headroom run first/scenario.yaml --out third --no-report");

    const char *schedule = shell(0, "cut -d, -f1,4-7 first/jobs.csv").out;
    assert_string_equal(shell(0, "cut -d, -f1,4-7 second/jobs.csv").out, schedule);
    assert_string_equal(shell(0, "cut -d, -f1,4-7 third/jobs.csv").out, schedule);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_nodes_have_their_allocatable_amounts),
        SANDBOXED(each_job_has_its_request_and_its_run_time),
        SANDBOXED(the_pods_are_replayed_with_their_own_times),
        SANDBOXED(the_snapshot_has_each_node_as_full_as_it_was),
        SANDBOXED(what_show_writes_gives_the_same_schedule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
