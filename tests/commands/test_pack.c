// `pack`, and the placement rules that learn.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static const char MIXED[] =
    "cluster: {n: {nodes: 100, cpus: 64, gpus: 8}}\n"
    "workload:\n"
    "  parts: {count: 400, gpus: {choice: {0.81: 3, 0.47: 3, 0.32: 2, 0.65: 2, 0.15: 1}}, cpus: "
    "{choice: {2: 1, 6: 1}}}\n"
    "  whole: {count: 300, gpus: {choice: {1: 90, 2: 6, 8: 4}}, cpus: {choice: {4: 2, 16: 1}}}\n";

static double allocated_by(const char *rule)
{
    return json_figure(
        parsed(
            shell(0, "headroom pack s.yaml --replications 5 --json --set policy.placement=%s", rule)
                .out),
        "allocated");
}

TEST(what_no_rule_can_change)
{
    write_file(
        "s.yaml",
        "{cluster: {n: {nodes: 5, cpus: 64, gpus: 2}}, workload: {all: {count: 3, gpus: 0.6}}}");
    json_t *summary = parsed(shell(0, "headroom pack s.yaml --json").out);
    assert_near(json_figure(summary, "allocated"), 0.6, 1e-9);
    assert_near(json_figure(summary, "fragmented"), 0.4, 1e-9);
    assert_near(json_figure(summary, "jobs.offered"), 21, 0);
    assert_near(
        json_figure(parsed(shell(0, "headroom pack s.yaml --json --to 30%%").out), "allocated"),
        0.3, 1e-9);
    assert_contains(shell(2, "headroom pack s.yaml --set workload.all.gpus=0").err,
                    "no job asks for any");
}

TEST(the_rules_that_learn_pack_tighter)
{
    write_file("s.yaml", MIXED);
    double fgd = allocated_by("fgd");
    assert_true(fgd > allocated_by("random") + 0.02);
    assert_true(allocated_by("least-waste") > fgd);
}

// Best-fit would put the small job beside the first, and strand that node's last GPU.
TEST(a_gpu_is_not_left_without_cpus)
{
    const char *const RULES[] = {"best-fit", "fgd", "least-waste"};
    for (size_t rule = 0; rule < LENGTH(RULES); rule++) {
        struct play *play =
            play_run("{cluster: {a: {cpus: 8, gpus: 2}, b: {cpus: 64, gpus: 2}}, policy: "
                     "{placement: %s}, workload: {all: "
                     "{runtime: 100, gpus: 1, cpus: 4, jobs: [{cpus: 8}, {}, {}, {}]}}}",
                     RULES[rule]);
        assert_near(play_figure(play, "wait.max"), rule ? 0 : 100, 0);
        play_destroy(play);
    }
}

TEST(foresight_is_owned_up_to)
{
    assert_contains(shell(0, "headroom run burst --set policy.placement=fgd").out, "in advance");
    assert_contains(
        shell(0, "headroom sweep burst --vary policy.placement=best-fit,least-waste").out,
        "in advance");
    assert_lacks(
        shell(0, "headroom run burst --audit --policy '{placement: fgd, learning: as-it-goes}'")
            .out,
        "in advance");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(what_no_rule_can_change),
        SANDBOXED(the_rules_that_learn_pack_tighter),
        SANDBOXED(a_gpu_is_not_left_without_cpus),
        SANDBOXED(foresight_is_owned_up_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
