// `pack`, and the placement rules that learn.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static json_t *pack(const char *options)
{
    return parsed(shell(0, "headroom pack s.yaml --json %s", options).out);
}

// Whatever the rule, each of the ten GPUs holds one job, and has 0.4 left over.
static const char ONE_SHAPE[] = "cluster: {n: {nodes: 5, cpus: 64, gpus: 2}}\n"
                                "workload: {all: {count: 3, gpus: 0.6}}\n";

TEST(what_no_job_fits_is_fragmented)
{
    write_file("s.yaml", ONE_SHAPE);

    json_t *summary = pack("");

    assert_near(json_number_at(summary, "allocated"), 0.6, 1e-9);
    assert_near(json_number_at(summary, "fragmented"), 0.4, 1e-9);
    assert_near(json_number_at(summary, "jobs.offered"), 21, 0);
}

TEST(packing_stops_at_the_load_that_was_asked_for)
{
    write_file("s.yaml", ONE_SHAPE);

    assert_near(json_number_at(pack("--to 30%"), "allocated"), 0.3, 1e-9);
}

TEST(a_workload_without_gpus_is_refused)
{
    write_file("s.yaml", ONE_SHAPE);

    struct said said = shell(2, "headroom pack s.yaml --set workload.all.gpus=0");

    assert_contains(said.err, "no job asks for any");
}

static double allocated_by(const char *rule)
{
    json_t *summary = pack(text_of("--replications 5 --set policy.placement=%s", rule));
    return json_number_at(summary, "allocated");
}

TEST(the_rules_that_learn_pack_tighter)
{
    write_file("s.yaml", "cluster: {n: {nodes: 100, cpus: 64, gpus: 8}}\n"
                         "workload:\n"
                         "  parts:\n"
                         "    count: 400\n"
                         "    gpus: {choice: {0.81: 3, 0.47: 3, 0.32: 2, 0.65: 2, 0.15: 1}}\n"
                         "    cpus: {choice: {2: 1, 6: 1}}\n"
                         "  whole:\n"
                         "    count: 300\n"
                         "    gpus: {choice: {1: 90, 2: 6, 8: 4}}\n"
                         "    cpus: {choice: {4: 2, 16: 1}}\n");

    double fgd = allocated_by("fgd");

    assert_true(fgd > allocated_by("random") + 0.02);
    assert_true(allocated_by("least-waste") > fgd);
}

static double longest_wait(const char *rule)
{
    struct play *play =
        play_run("cluster:\n"
                 "  a: {cpus: 8, gpus: 2}\n"
                 "  b: {cpus: 64, gpus: 2}\n"
                 "policy: {placement: %s}\n"
                 "workload:\n"
                 "  all: {runtime: 100, gpus: 1, cpus: 4, jobs: [{cpus: 8}, {}, {}, {}]}\n",
                 rule);
    double wait = play_figure(play, "wait.max");
    play_destroy(play);
    return wait;
}

// Best-fit gives the first job all the CPUs of node a, and so strands that node's other GPU.
TEST(rules_are_ranked_on_the_same_jobs)
{
    write_file("s.yaml", "cluster: {n: {nodes: 20, cpus: 64, gpus: 4}}\n"
                         "workload: {all: {count: 50, gpus: {choice: {1: 3, 4: 1}}}}\n");

    json_t *summary = pack("--replications 5 --vary policy.placement=spread,best-fit --out o");

    const json_t *values = json_find(summary, "ranking.values");
    double lead = allocated_by("best-fit") - allocated_by("spread");
    assert_true(lead > 0);
    assert_string_equal(json_text(json_array_get(values, 0), "value"), "best-fit");
    assert_near(json_number_at(json_array_get(values, 1), "behind"), lead, 1e-9);
    assert_near(json_number_at(summary, "allocated"), allocated_by("best-fit"), 1e-9);
    assert_contains(read_file("o/report.html"), "points more than with spread");
}

TEST(rules_that_pack_alike_cannot_be_told_apart)
{
    write_file("s.yaml", ONE_SHAPE);

    struct said said = shell(0, "headroom pack s.yaml --vary policy.placement=spread,fgd");

    assert_contains(said.out, "cannot be told apart");
}

TEST(a_gpu_is_not_left_without_cpus)
{
    assert_near(longest_wait("best-fit"), 100, 0);
    assert_near(longest_wait("fgd"), 0, 0);
    assert_near(longest_wait("least-waste"), 0, 0);
}

TEST(the_output_says_when_a_rule_knew_the_jobs_in_advance)
{
    struct said run = shell(0, "headroom run burst --set policy.placement=fgd");
    struct said sweep =
        shell(0, "headroom sweep burst --vary policy.placement=best-fit,least-waste");
    struct said as_it_goes =
        shell(0, "headroom run burst --audit --policy '{placement: fgd, learning: as-it-goes}'");

    assert_contains(run.out, "in advance");
    assert_contains(sweep.out, "in advance");
    assert_lacks(as_it_goes.out, "in advance");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(what_no_job_fits_is_fragmented),
        SANDBOXED(packing_stops_at_the_load_that_was_asked_for),
        SANDBOXED(a_workload_without_gpus_is_refused),
        SANDBOXED(the_rules_that_learn_pack_tighter),
        SANDBOXED(rules_are_ranked_on_the_same_jobs),
        SANDBOXED(rules_that_pack_alike_cannot_be_told_apart),
        SANDBOXED(a_gpu_is_not_left_without_cpus),
        SANDBOXED(the_output_says_when_a_rule_knew_the_jobs_in_advance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
