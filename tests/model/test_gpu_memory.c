// A GPU's memory bounds bundles, copies of a request and packing.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

// One job with two GPU bundles, each of which needs `bundle_gib` of a GPU's 16 GiB.
static struct play *play_bundles(int gpus, const char *rule, const char *strategy, int bundle_gib)
{
    return play_run("cluster: {n: {cpus: 8, gpus: %d, gpu_memory: 16G}}\n"
                    "policy: {gpu_memory: %s}\n"
                    "workload:\n"
                    "  w:\n"
                    "    count: 1\n"
                    "    runtime: 9\n"
                    "    gpu_memory: %dG\n"
                    "    strategy: %s\n"
                    "    bundles: [{CPU: 2}, {GPU: 0.5}, {GPU: 0.25}]\n",
                    gpus, rule, bundle_gib, strategy);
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

// Each GPU could be booked by four of these jobs, but has the memory for only two.
static const char QUARTERS[] =
    "cluster: {n: {cpus: 64, gpus: 2, gpu_memory: 16G}}\n"
    "workload: {w: {count: 8, runtime: 1, gpus: 0.25, gpu_memory: 7G}}\n";

TEST(copies_that_would_overflow_do_not_fit)
{
    write_file("s.yaml", QUARTERS);

    struct said said =
        shell(0, "headroom explain s.yaml --json --request '{gpus: 0.25, gpu_memory: 7G}'");

    json_t *fit = parsed(said.out);
    assert_near(json_number_at(fit, "copies"), 4, 0);
    assert_string_equal(json_text(fit, "limited_by"), "gpu_memory");
}

TEST(jobs_that_would_overflow_are_not_packed)
{
    write_file("s.yaml", QUARTERS);

    json_t *summary = parsed(shell(0, "headroom pack s.yaml --json").out);

    assert_near(json_number_at(summary, "allocated"), 0.5, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_bundles_of_one_job_count_together),
        SANDBOXED(copies_that_would_overflow_do_not_fit),
        SANDBOXED(jobs_that_would_overflow_are_not_packed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
