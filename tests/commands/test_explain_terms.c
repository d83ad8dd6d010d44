// `explain` speaks of a job as it was written: of nodes and options for sbatch, of bundles for Ray,
// and of job fields for the rest. Its advice can be followed to the letter.
#include "tests/support/sandbox.h"

// Four nodes of four GPUs. For 100 s another job holds `taken`; the job j comes after it.
static void write_scenario(const char *taken, const char *job)
{
    write_file("s.yaml", text_of("cluster: {n: {nodes: 4, cpus: 16, memory: 64G, gpus: 4}}\n"
                                 "policy: fcfs\n"
                                 "workload: {all: {runtime: 100, jobs: [{%s}, {id: j, %s}]}}\n",
                                 taken, job));
}

static json_t *explain(const char *taken, const char *job)
{
    write_scenario(taken, job);
    return parsed(shell(0, "headroom explain s.yaml --job j --json").out);
}

static json_t *change_that_says(const json_t *summary, const char *words)
{
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(summary, "changes"), index, change) {
        if (strstr(json_text(change, "text"), words))
            return change;
    }
    give_up("no advice says '%s'", words);
}

static double wait_with(const char *taken, const char *job)
{
    return json_number_at(explain(taken, job), "wait");
}

TEST(fewer_nodes_are_advised_as_the_option_of_sbatch)
{
    json_t *summary = explain("gpus: 4", "sbatch: -N4 --gres=gpu:4 --mem=1G");

    json_t *change = change_that_says(summary, "with 3 nodes (`--nodes=3`)");
    const char *options = json_text(change, "set.sbatch");
    assert_string_equal(options, "--nodes=3 --gres=gpu:4 --mem=1G");
    assert_near(wait_with("gpus: 4", text_of("sbatch: %s", options)), 0, 0);
}

TEST(fewer_nodes_take_their_tasks_with_them)
{
    json_t *summary = explain("gpus: 4", "sbatch: -N4 -n16 --gpus-per-task=1 --mem=1G");

    assert_string_equal(json_text(change_that_says(summary, "with 3 nodes"), "set.sbatch"),
                        "--nodes=3 --ntasks=12 --gpus-per-task=1 --mem=1G");
}

TEST(the_advice_names_every_total_that_goes_down_with_the_nodes)
{
    json_t *summary = explain("gpus: 4", "sbatch: -N4 -n16 --gpus=16 --mem=1G");

    json_t *change = change_that_says(summary, "with 3 nodes (`--nodes=3 --ntasks=12 --gpus=12`)");
    assert_near(wait_with("gpus: 4", text_of("sbatch: %s", json_text(change, "set.sbatch"))), 0, 0);
}

TEST(no_smaller_request_is_said_to_get_past_a_throttle)
{
    const char *task = "throttle: t%1, cpus: 4, gpus: 2";
    json_t *summary = explain(task, task);

    assert_near(json_number_at(summary, "wait"), 100, 0);
    assert_int_equal(json_array_size(json_object_get(summary, "changes")), 0);
}

TEST(the_same_gpus_are_advised_on_any_nodes_with_their_cpus_and_memory)
{
    const char *taken = "tasks: 4, nodes: 4, gpus: 2";
    json_t *summary = explain(taken, "sbatch: -N2 --gres=gpu:4 -c8 --mem=8G");

    const char *options = json_text(change_that_says(summary, "on any nodes"), "set.sbatch");
    assert_string_equal(options, "--gpus=8 --cpus-per-gpu=2 --mem-per-gpu=2048M");
    change_that_says(summary, "with 2 GPUs on each node (`--gres=gpu:2`)");
    assert_near(wait_with(taken, text_of("sbatch: %s", options)), 0, 0);
}

TEST(a_wait_for_nodes_is_described_without_tasks)
{
    write_scenario("tasks: 3, nodes: 3, gpus: 1", "sbatch: -N2 --gres=gpu:4 --mem=1G");

    const char *out = shell(0, "headroom explain s.yaml --job j | tr -s ' \\n' ' '").out;

    assert_contains(out, "but fewer than 2 nodes had 4 GPUs each");
    assert_lacks(out, "task needs");
}

TEST(one_task_to_a_node_is_advised_as_nodes)
{
    json_t *summary = explain("gpus: 4", "tasks: 4, max_per_node: 1, gpus: 4");

    assert_near(json_number_at(change_that_says(summary, "with 3 nodes"), "set.tasks"), 3, 0);
}

TEST(a_job_that_names_its_nodes_is_advised_fewer_of_them)
{
    json_t *change = change_that_says(explain("gpus: 4", "tasks: 8, nodes: 4, gpus: 2"), "3 nodes");

    assert_near(json_number_at(change, "set.nodes"), 3, 0);
    assert_near(json_number_at(change, "set.tasks"), 6, 0);
}

TEST(a_placement_group_is_advised_in_bundles_and_strategies)
{
    json_t *summary = explain("tasks: 4, nodes: 4, gpus: 2",
                              "strategy: STRICT_PACK, bundles: [{GPU: 1}, {GPU: 1}, {GPU: 1}]");

    assert_string_equal(json_text(change_that_says(summary, "strategy PACK"), "set.strategy"),
                        "PACK");
    json_t *fewer = change_that_says(summary, "only its first 2 bundles");
    assert_int_equal(json_array_size(json_find(fewer, "set.bundles")), 2);
}

TEST(a_request_is_said_to_ignore_the_queue)
{
    write_scenario("gpus: 1", "gpus: 1");

    const char *out = shell(0, "headroom explain s.yaml --request=--gpus=1 | tr -s ' \\n' ' '").out;

    assert_contains(out, "Queue ignored");
    assert_contains(out, "headroom when");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(fewer_nodes_are_advised_as_the_option_of_sbatch),
        SANDBOXED(fewer_nodes_take_their_tasks_with_them),
        SANDBOXED(the_advice_names_every_total_that_goes_down_with_the_nodes),
        SANDBOXED(no_smaller_request_is_said_to_get_past_a_throttle),
        SANDBOXED(the_same_gpus_are_advised_on_any_nodes_with_their_cpus_and_memory),
        SANDBOXED(a_wait_for_nodes_is_described_without_tasks),
        SANDBOXED(one_task_to_a_node_is_advised_as_nodes),
        SANDBOXED(a_job_that_names_its_nodes_is_advised_fewer_of_them),
        SANDBOXED(a_placement_group_is_advised_in_bundles_and_strategies),
        SANDBOXED(a_request_is_said_to_ignore_the_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
