// `recorded.fit_share`: by hand on small schedules, and against a count of every minute on random
// ones.
#include "base/util/array.h"
#include "base/util/numbers.h"
#include "tests/support/sandbox.h"

enum { JOBS = 60, MAX_NODES = 4, NODE_CPUS = 8, NODE_GPUS = 4, SEEDS = 6 };

#define TWO_NODES "cluster: {n: {nodes: 2, cpus: 8, gpus: 2, memory: 8GiB}}\n"

static double fit_share_of(const char *scenario, const char *rows)
{
    write_file("jobs.csv", rows);
    write_file("s.yaml", text_of("%sworkload: jobs.csv\n", scenario));
    return json_number_at(parsed(shell(0, "headroom run s.yaml --json").out), "recorded.fit_share");
}

// A job of two GPUs waits for an hour, while two jobs of one run on these nodes.
static double beside_small_jobs(const char *first_node, const char *second_node)
{
    return fit_share_of(TWO_NODES, text_of("submit,recorded_wait,runtime,gpus,recorded_nodes\n"
                                           "0,0,1h,1,%s\n0,0,1h,1,%s\n0,1h,1h,2,%s\n",
                                           first_node, second_node, first_node));
}

TEST(room_is_by_node_where_the_trace_names_nodes)
{
    assert_near(beside_small_jobs("n-0", "n-1"), 0, 0);
    assert_near(beside_small_jobs("n-0", "n-0"), 1, 0);
}

TEST(room_is_by_pool_where_the_trace_names_no_nodes_of_the_cluster)
{
    assert_near(beside_small_jobs("", ""), 1, 0);
    assert_near(beside_small_jobs("gone1", "gone2"), 1, 0);
}

TEST(free_gpus_of_another_model_are_no_room)
{
    double share = fit_share_of("cluster: {a: {nodes: 1, cpus: 8, gpus: 1, gpu_model: a100},\n"
                                "          h: {nodes: 1, cpus: 8, gpus: 1, gpu_model: h100}}\n",
                                "submit,recorded_wait,runtime,gpus,gpu_model\n"
                                "0,0,3h,1,h100\n0,4h,1h,1,h100\n");

    assert_near(share, 0.25, 0);
}

TEST(free_cpus_without_memory_are_no_room)
{
    double share = fit_share_of(TWO_NODES, "submit,recorded_wait,runtime,tasks,memory\n"
                                           "0,0,1h,2,8GiB\n0,2h,1h,1,1GiB\n");

    assert_near(share, 0.5, 0);
}

TEST(a_node_that_is_down_has_no_room)
{
    double share =
        fit_share_of("cluster: {n: {nodes: 1, cpus: 8, outages: [{node: 0, at: 1h, for: 3h}]}}\n",
                     "submit,recorded_wait,runtime\n0,4h,1h\n");

    assert_near(share, 0.25, 0);
}

TEST(a_job_that_ran_from_the_start_takes_room_until_it_is_cancelled)
{
    double share = fit_share_of("cluster: {n: {nodes: 1, cpus: 1}}\n",
                                "submit,recorded_wait,runtime,already_running,cancel\n"
                                "0,,9h,true,1h\n0,4h,1h,,\n");

    assert_near(share, 0.75, 0);
}

// Times are minutes. The job has its CPUs and GPUs on each of `nodes` nodes, from `first_node` on.
struct recorded_job {
    int submit;
    int start;
    int end;
    int cpus;
    int gpus;
    int first_node;
    int nodes;
};

static int draw_below(uint64_t *state, int bound)
{
    *state = mix64(*state);
    return (int)(*state % (uint64_t)bound);
}

// The jobs may have more of a node than it has, as in real logs.
static void draw_jobs(struct recorded_job jobs[JOBS], int node_count, uint64_t seed)
{
    for (size_t index = 0; index < JOBS; index++) {
        struct recorded_job *job = &jobs[index];
        job->submit = draw_below(&seed, 400);
        job->start = job->submit + draw_below(&seed, 3) * draw_below(&seed, 30);
        job->end = job->start + draw_below(&seed, 20);
        job->cpus = 1 + draw_below(&seed, NODE_CPUS);
        job->gpus = node_count > 1 ? draw_below(&seed, NODE_GPUS + 1) : 0;
        job->first_node = draw_below(&seed, node_count);
        job->nodes = 1 + draw_below(&seed, node_count - job->first_node);
    }
}

static bool node_has_room(const struct recorded_job jobs[JOBS], const struct recorded_job *waiting,
                          int node, int minute)
{
    int cpus = NODE_CPUS;
    int gpus = NODE_GPUS;
    for (const struct recorded_job *job = jobs; job < jobs + JOBS; job++) {
        bool is_there = node >= job->first_node && node < job->first_node + job->nodes;
        if (is_there && minute >= job->start && minute < job->end) {
            cpus -= job->cpus;
            gpus -= job->gpus;
        }
    }
    return cpus >= waiting->cpus && (waiting->gpus == 0 || gpus >= waiting->gpus);
}

static double count_every_minute(const struct recorded_job jobs[JOBS], int node_count)
{
    double waited = 0;
    double had_room = 0;
    for (const struct recorded_job *job = jobs; job < jobs + JOBS; job++) {
        for (int minute = job->submit; minute < job->start; minute++) {
            int nodes = 0;
            for (int node = 0; node < node_count; node++)
                nodes += node_has_room(jobs, job, node, minute);
            waited++;
            had_room += nodes >= job->nodes;
        }
    }
    return had_room / waited;
}

static const char *rows_of(const struct recorded_job jobs[JOBS])
{
    const char *rows = "submit,recorded_wait,runtime,cpus,gpus,tasks,max_per_node,recorded_nodes\n";
    for (const struct recorded_job *job = jobs; job < jobs + JOBS; job++)
        rows = text_of("%s%dm,%dm,%dm,%d,%d,%d,1,n-[%d-%d]\n", rows, job->submit,
                       job->start - job->submit, job->end - job->start, job->cpus, job->gpus,
                       job->nodes, job->first_node, job->first_node + job->nodes - 1);
    return rows;
}

static void expect_as_counted(int node_count)
{
    const char *cluster = text_of("cluster: {n: {nodes: %d, cpus: %d, gpus: %d}}\n", node_count,
                                  NODE_CPUS, NODE_GPUS);
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct recorded_job jobs[JOBS];
        draw_jobs(jobs, node_count, seed);

        assert_near(fit_share_of(cluster, rows_of(jobs)), count_every_minute(jobs, node_count),
                    1e-9);
    }
}

TEST(one_machine_agrees_with_a_count_of_every_minute)
{
    expect_as_counted(1);
}

TEST(several_nodes_agree_with_a_count_of_every_minute)
{
    expect_as_counted(MAX_NODES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(room_is_by_node_where_the_trace_names_nodes),
        SANDBOXED(room_is_by_pool_where_the_trace_names_no_nodes_of_the_cluster),
        SANDBOXED(free_gpus_of_another_model_are_no_room),
        SANDBOXED(free_cpus_without_memory_are_no_room),
        SANDBOXED(a_node_that_is_down_has_no_room),
        SANDBOXED(a_job_that_ran_from_the_start_takes_room_until_it_is_cancelled),
        SANDBOXED(one_machine_agrees_with_a_count_of_every_minute),
        SANDBOXED(several_nodes_agree_with_a_count_of_every_minute),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
