// A capture keeps what says which nodes Slurm powers down, also under other names.
#include "tests/support/scaling_text.h"
#include "tests/support/slurm_stand_ins.h"

// The recorded nodes are curie-n[1-2], which are named after an account, and n[1-2].
static void install_power_saving(void)
{
    install_slurm("24.11");
    shell(0, "sed -i -E 's,^((Suspend|Resume)Program *=).*,\\1 /home/ops/nap,; "
             "s/^(SuspendTime *=).*/\\1 300 sec/; s/^(ResumeTimeout *=).*/\\1 90 sec/; "
             "s/^(SuspendExcNodes *=).*/\\1 curie-n[1-2]/' slurm/config");
}

TEST(a_capture_keeps_the_settings_of_power_saving)
{
    install_power_saving();
    capture_day("site", "");
    assert_string_equal(scaling_of("site"), "curie-n 2, n 0-2 boot 90 idle 300");
}

TEST(anonymized_nodes_are_still_excluded)
{
    install_power_saving();
    capture_day("site", "--anonymize");
    shell(1, "grep -E 'curie|ops' site/* >&2");
    assert_contains(scaling_of("site"), "n 0-2 boot 90 idle 300");
    assert_int_equal(occurrences(scaling_of("site"), "boot"), 1);
}

TEST(a_capture_that_lacks_the_timeout_gets_a_warning)
{
    install_power_saving();
    capture_day("site", "");
    shell(0, "sed -i -E '/^(SuspendTime|Resume)/d' site/config.txt");
    assert_contains(shell(0, "headroom show site").err, "its settings lack SuspendTime");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_capture_keeps_the_settings_of_power_saving),
        SANDBOXED(anonymized_nodes_are_still_excluded),
        SANDBOXED(a_capture_that_lacks_the_timeout_gets_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
