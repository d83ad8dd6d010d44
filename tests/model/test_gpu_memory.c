// A GPU's memory bounds bundles, copies of a request and packing.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static struct play *play_bundles(int gpus, const char *rule, const char *strategy, int gibibytes)
{
    return play_run("{cluster: {n: {cpus: 8, gpus: %d, gpu_memory: 16G}}, policy: {gpu_memory: "
                    "%s}, workload: {w: {count: 1, runtime: 9, gpu_memory: %dG, strategy: %s, "
                    "bundles: [{CPU: 2}, {GPU: 0.5}, {GPU: 0.25}]}}}",
                    gpus, rule, gibibytes, strategy);
}

TEST(the_bundles_of_one_job_count_together)
{
    const char *const STRATEGIES[] = {"PACK", "SPREAD", "STRICT_PACK"};
    for (size_t index = 0; index < LENGTH(STRATEGIES); index++) {
        const char *strategy = STRATEGIES[index];
        expect_transcript(play_bundles(1, "ignore", strategy, 8), "0-9 n0 n0 n0");
        expect_transcript(play_bundles(1, "ignore", strategy, 9), "0-0 n0 n0 n0(failed)");
        expect_transcript(play_bundles(1, "respect", strategy, 9), "(rejected)");
        expect_transcript(play_bundles(2, "respect", strategy, 9), "0-9 n0 n0 n0");
    }
}

static const char QUARTERS[] = "{cluster: {n: {cpus: 64, gpus: 2, gpu_memory: 16G}}, workload: "
                               "{w: {count: 8, runtime: 1, gpus: 0.25, gpu_memory: 7G}}}";

TEST(copies_that_would_overflow_do_not_fit)
{
    write_file("s.yaml", QUARTERS);
    json_t *summary = parsed(
        shell(0, "headroom explain s.yaml --json --request '{gpus: 0.25, gpu_memory: 7G}'").out);
    assert_near(json_figure(summary, "copies"), 4, 0);
    assert_string_equal(json_text(summary, "limited_by"), "gpu_memory");
}

TEST(nor_do_they_fill_a_cluster)
{
    write_file("s.yaml", QUARTERS);
    assert_near(json_figure(parsed(shell(0, "headroom pack s.yaml --json").out), "allocated"), 0.5,
                0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_bundles_of_one_job_count_together),
        SANDBOXED(copies_that_would_overflow_do_not_fit),
        SANDBOXED(nor_do_they_fill_a_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
