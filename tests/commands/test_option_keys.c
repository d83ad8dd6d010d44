// The keys `title`, `currency`, `growth` and `options`, and options that change a site's folder.
#include "tests/support/sandbox.h"

static const char PLAIN[] = "cluster: {n: {cpus: 1, gpus: 1, gpu_model: a100}}\n"
                            "workload: {w: {count: 4, runtime: 1h, limit: exact, gpus: 1}}\n";

// The error for the plain scenario with more lines.
static const char *error_for(const char *lines)
{
    write_file("s.yaml", text_of("%s%s", PLAIN, lines));
    return shell(2, "headroom compare s.yaml").err;
}

static json_t *compare(const char *options)
{
    return parsed(shell(0, "headroom compare s.yaml --json %s", options).out);
}

TEST(bad_keys_are_refused_with_their_line)
{
    assert_contains(error_for(""), "there are no `options`");
    assert_contains(error_for("growth: 30%\n"), "s.yaml:3: growth: '30%' is not a percentage with");
    assert_contains(error_for("growth: 0.3\n"), "write it like 30%/y");
    assert_contains(error_for("growth: -5%/y\n"), "give from 0%/y");
    assert_contains(error_for("currency: 100\n"), "s.yaml:3: currency");
    assert_contains(error_for("title: \"a\\nb\"\n"), "s.yaml:3: title: give one line");
    assert_contains(error_for("options: [a]\n"), "s.yaml:3: ");
    assert_contains(error_for("options: {a: 4}\n"), "must map the keys that it changes");
    assert_contains(error_for("options: {As is: {policy: fcfs}}\n"), "another name");
    assert_contains(error_for("options: {a: {seed: 2}}\n"), "which all options must share");
}

TEST(a_mistake_in_an_option_names_the_option)
{
    const char *error = error_for("options:\n  more:\n    cluster.n.nodez: 2\n");
    assert_contains(error, "s.yaml:5: unknown pool key 'nodez'");
    assert_contains(error, "in the option 'more'");
}

TEST(a_change_without_a_value_is_not_silently_dropped)
{
    assert_contains(error_for("options:\n  a:\n    policy: fcfs\n    cluster.n: null\n"),
                    "s.yaml:6: the option 'a' gives `cluster.n` no value");
    assert_contains(error_for("options:\n  a: null\n  b: {policy: fcfs}\n"),
                    "s.yaml:4: the option 'a' changes nothing");
}

TEST(set_reaches_into_an_option)
{
    write_file("s.yaml", text_of("%soptions: {more: {cluster.n.nodes: 2}}\n", PLAIN));

    json_t *summary = compare("--set options.more.cluster.n.nodes=4");
    assert_near(json_number_at(summary, "options.more.makespan"), 3600, 0);

    // A key that the option lacks is added beside the others, and replaces no part of the cluster.
    summary = compare("--set options.more.cluster.n.speed=2");
    assert_near(json_number_at(summary, "options.more.makespan"), 3600, 0);
    assert_near(json_number_at(summary, "options.as is.makespan"), 4 * 3600, 0);
}

TEST(every_result_has_the_title_and_the_currency)
{
    static const char *const COMMANDS[] = {"run", "show", "sweep --vary cluster.n.nodes=1,2"};

    write_file("s.yaml", text_of("%stitle: Ours\ncurrency: CHF\n", PLAIN));
    for (size_t index = 0; index < sizeof COMMANDS / sizeof *COMMANDS; index++) {
        json_t *summary = parsed(shell(0, "headroom %s s.yaml --json", COMMANDS[index]).out);
        assert_string_equal(json_text(summary, "title"), "Ours");
        assert_string_equal(json_text(summary, "currency"), "CHF");
    }
}

TEST(a_saved_scenario_finds_the_files_of_its_options)
{
    shell(0, "mkdir mine");
    write_file("mine/slurm.conf", "NodeName=n[1-4] CPUs=1 Gres=gpu:1\n"
                                  "PartitionName=p Nodes=n[1-4] Default=YES\n");
    write_file("mine/s.yaml", text_of("%soptions: {other: {cluster: slurm.conf}}\n", PLAIN));

    shell(0, "headroom compare mine/s.yaml --out out --no-report");
    json_t *again = parsed(shell(0, "headroom compare out/scenario.yaml --json").out);
    assert_near(json_number_at(again, "options.other.cluster.gpus"), 4, 0);
}

TEST(a_model_that_nothing_has_gets_a_warning)
{
    write_file("s.yaml", PLAIN);
    assert_contains(
        shell(0, "headroom show s.yaml --set 'cluster.m={cpus: 1, gpus: 1, accepts: a10}'").err,
        "accepts 'a10', which is no pool's GPU model; did you mean 'a100'");
    assert_contains(shell(0, "headroom show s.yaml --set workload.w.speed.h100=2").err,
                    "has a `speed` for 'h100', which is no pool's GPU model");

    write_file("s.yaml", text_of("%soptions: {new: {cluster.n.gpu_model: H100}}\n", PLAIN));
    assert_lacks(shell(0, "headroom show s.yaml --set workload.w.speed.h100=2").err, "GPU model");
}

#define SACCT_TITLES                                                                               \
    "JobID|User|Partition|State|Submit|Start|End|Timelimit|NNodes|NodeList|ReqTRES|AllocTRES\n"
#define FOUR_A100 "cpu=4,gres/gpu=4,gres/gpu:a100=4,node=1"

// The default partition has no GPUs. Two jobs of an hour each need the whole of the one GPU node.
static void write_site(const char *options)
{
    shell(0, "mkdir site");
    write_file("site/slurm.conf", "SelectType=select/cons_tres\n"
                                  "GresTypes=gpu\n"
                                  "AccountingStorageTRES=gres/gpu,gres/gpu:a100\n"
                                  "NodeName=c1 CPUs=8 RealMemory=1000\n"
                                  "NodeName=g1 CPUs=8 RealMemory=1000 Gres=gpu:a100:4\n"
                                  "PartitionName=cpu Nodes=c1 Default=YES\n"
                                  "PartitionName=gpu Nodes=g1\n");
    write_file("site/sacct.txt", SACCT_TITLES
               "1|ann|gpu|COMPLETED|2026-03-02T09:00:00|2026-03-02T09:00:00|2026-03-02T10:00:00|"
               "04:00:00|1|g1|" FOUR_A100 "|" FOUR_A100 "\n"
               "2|bob|gpu|COMPLETED|2026-03-02T09:00:00|2026-03-02T10:00:00|2026-03-02T11:00:00|"
               "04:00:00|1|g1|" FOUR_A100 "|" FOUR_A100 "\n");
    write_file("s.yaml", text_of("cluster: site\nworkload: site\npolicy: slurm\n%s", options));
}

TEST(new_nodes_join_the_partitions_of_the_jobs_that_they_accept)
{
    write_site("options:\n"
               "  new:\n"
               "    cluster.h100: {cpus: 8, gpus: 4, gpu_model: h100, accepts: a100, speed: 2}\n");
    json_t *summary = compare("--goal 'wait.max<5m'");

    assert_string_equal(json_text(summary, "best"), "new");
    assert_near(json_number_at(summary, "options.new.pools.h100.gpu_hours.allocated"), 2, 0.01);
    assert_string_equal(json_text(summary, "recorded.agreement"), "good");

    struct said said = shell(0, "headroom compare s.yaml");
    assert_contains(said.out, "in the partition gpu, open to a100 jobs");
    assert_lacks(said.err, "joins only the default partition");
}

TEST(new_nodes_that_get_no_job_are_named)
{
    write_site("options: {new: {cluster.h100: {cpus: 8, gpus: 4, gpu_model: h100}}}\n");
    assert_contains(shell(0, "headroom compare s.yaml").out, "new nodes stand idle with \"new\"");
}

// By itself, a cluster of small nodes would get each job as two tasks, which no user asked for.
TEST(an_option_does_not_split_a_job_that_ran_on_one_node)
{
    write_site("options:\n"
               "  small:\n"
               "    cluster.g.nodes: 0\n"
               "    cluster.l40s: {nodes: 4, cpus: 8, gpus: 2, gpu_model: l40s, accepts: a100}\n");
    json_t *summary = compare("");

    assert_near(json_number_at(summary, "options.small.jobs.rejected"), 2, 0);
    assert_string_equal(json_text(summary, "best"), "as is");
}

// A job that ran on two nodes keeps them, and does not wait for the one large node.
TEST(an_option_does_not_join_the_tasks_of_a_job)
{
    write_file("jobs.txt", "JobID|State|Submit|Start|End|Timelimit|AllocTRES\n"
                           "1|COMPLETED|2026-03-02T09:00:00|2026-03-02T09:00:00|"
                           "2026-03-02T10:00:00|04:00:00|cpu=2,gres/gpu=8\n"
                           "2|COMPLETED|2026-03-02T09:00:00|2026-03-02T10:00:00|"
                           "2026-03-02T11:00:00|04:00:00|cpu=2,gres/gpu=8\n");
    write_file("s.yaml", "cluster: {n: {nodes: 2, cpus: 8, gpus: 4}}\n"
                         "workload: jobs.txt\n"
                         "options: {more: {cluster.n.nodes: 4, cluster.m: {cpus: 8, gpus: 8}}}\n");
    assert_near(json_number_at(compare(""), "options.more.wait.max"), 0, 0);
}

// The recorded hour was at the old speed, so nodes of twice that speed take half an hour.
TEST(an_option_may_speed_up_the_nodes_on_which_a_trace_ran)
{
    write_site("options: {tuned: {cluster.g.speed: 2}}\n");
    assert_near(json_number_at(compare(""), "options.tuned.makespan"), 3600, 60);
    assert_contains(shell(0, "headroom compare s.yaml").out, "sets cluster.g.speed to 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(bad_keys_are_refused_with_their_line),
        SANDBOXED(a_mistake_in_an_option_names_the_option),
        SANDBOXED(a_change_without_a_value_is_not_silently_dropped),
        SANDBOXED(set_reaches_into_an_option),
        SANDBOXED(every_result_has_the_title_and_the_currency),
        SANDBOXED(a_saved_scenario_finds_the_files_of_its_options),
        SANDBOXED(a_model_that_nothing_has_gets_a_warning),
        SANDBOXED(new_nodes_join_the_partitions_of_the_jobs_that_they_accept),
        SANDBOXED(new_nodes_that_get_no_job_are_named),
        SANDBOXED(an_option_does_not_split_a_job_that_ran_on_one_node),
        SANDBOXED(an_option_does_not_join_the_tasks_of_a_job),
        SANDBOXED(an_option_may_speed_up_the_nodes_on_which_a_trace_ran),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
