// Seeded random cases through the program, each with features added that the cases themselves lack.
// The audit must pass, the saved scenario must give the same jobs, and `explain` must answer.
#include "tests/support/sandbox.h"

#include "base/util/numbers.h"
#include "tests/support/cases.h"

enum { CASES = 40 };

static const char SCRIPT[] =
    "function priority(job, now) return (now - job.submit) / (1 + job.limit) - job.user_gpus end\n"
    "function score(node, job) return node.price - node.free_cpus end\n";

// Each is added to half of the cases.
static const char *further_features(uint64_t number, const char *pool)
{
    const char *const overrides[] = {
        text_of("cluster.%s.speed=1.6", pool),
        text_of("cluster.%s.pods=2", pool),
        "head={submit_time: 0.5, timeout: 2, starts: 2/s}",
        "workload.all.peers=p%2",
        "warmup=3",
        "policy.order={script: own.lua}",
        "policy.placement={script: own.lua}",
    };

    const char *options = "";
    for (size_t index = 0; index < LENGTH(overrides); index++) {
        if ((mix64(number) >> index) & 1)
            options = text_of("%s --set '%s'", options, overrides[index]);
    }
    return options;
}

static void try_cases(unsigned flavours, const char *pool)
{
    write_file("own.lua", SCRIPT);
    for (uint64_t number = 0; number < CASES; number++) {
        char *yaml = random_case(number, flavours | CASE_SCALING);
        const char *path = text_of("case-%d.yaml", (int)number);
        write_file(path, yaml);
        free(yaml);

        const char *options = further_features(number, pool);
        shell(0, "headroom run %s%s --audit --out first --no-report", path, options);
        shell(0, "headroom run first/scenario.yaml --out again --no-report");
        assert_string_equal(read_file("first/jobs.csv"), read_file("again/jobs.csv"));
        shell(0, "headroom explain %s%s", path, options);
    }
}

TEST(with_sharing_and_the_requests_of_slurm_and_ray)
{
    try_cases(CASE_FOREIGN | CASE_DEVICES | CASE_SLOWING, "pool0");
}

TEST(with_the_rules_of_a_site)
{
    try_cases(CASE_SITE | CASE_FOREIGN, "a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(with_sharing_and_the_requests_of_slurm_and_ray),
        SANDBOXED(with_the_rules_of_a_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
