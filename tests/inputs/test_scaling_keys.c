// The keys `autoscale` and `spot`, as they are read, overridden, saved and refused.
#include "tests/support/scaling_text.h"

#include "base/util/array.h"

static void write_pool(const char *keys)
{
    write_file("s.yaml", text_of("workload: {w: {count: 1, runtime: 1m, limit: 1m}}\n"
                                 "cluster:\n"
                                 "  p:\n"
                                 "    cpus: 8\n"
                                 "    %s\n",
                                 keys));
}

TEST(the_keys_and_their_defaults)
{
    const struct {
        const char *keys;
        const char *pools;
    } cases[] = {
        {"autoscale: {min: 1, max: 4, boot: 90s, idle: 5m}", "p 1-4 boot 90 idle 300"},
        {"autoscale: {max: 4}", "p 0-4 boot 180 idle default"},
        {"autoscale: {max: 4, boot: 0, idle: never}", "p 0-4 boot 0 idle never"},
        {"autoscale: {max: 4, boot: {uniform: {min: 1m, max: 3m}}, idle: 0}",
         "p 0-4 boot 120 idle 0"},
        {"nodes: 3\n    spot: {mean_lifetime: 1h, notice: 2m}",
         "p 3-3 boot 180 idle default spot 3600/120"},
        {"nodes: 3\n    autoscale: none\n    spot: none", "p 3"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_pool(cases[index].keys);
        assert_string_equal(scaling_of("s.yaml"), cases[index].pools);
    }
}

TEST(mistakes_are_refused_with_their_line_and_a_remedy)
{
    const struct {
        const char *keys;
        const char *message;
    } cases[] = {
        {"autoscale: {min: 5, max: 4}", "s.yaml:5: the pool p has a `min` of 5, which is above"},
        {"autoscale: {min: 1}", "s.yaml:5: `autoscale` needs `max`"},
        {"autoscale: {max: 4}\n    nodes: 4", "s.yaml:6: the pool p scales, so it has no `nodes`"},
        {"autoscale: {max: 4, boots: 1m}", "boot"},
        {"autoscale: {max: 4, boot: never}", "s.yaml:5: boot"},
        {"autoscale: {max: -1}", "s.yaml:5: max"},
        {"autoscale: {max: 2000000}", "at most 1,000,000 nodes"},
        {"autoscale: true", "{min: 0, max: 20, boot: 3m, idle: 5m}"},
        {"autoscale: {max: 4}\n    purchase_price: 9000",
         "s.yaml:6: a pool with `autoscale` rents"},
        {"spot: {mean_lifetime: 1h}\n    purchase_price: 9000", "s.yaml:6: a pool with `spot`"},
        {"spot: {notice: 2m}", "s.yaml:5: `spot` needs `mean_lifetime`"},
        {"spot: {mean_lifetime: 0}", "s.yaml:5: mean_lifetime"},
        {"spot: {mean_lifetime: 12, notice: 2m}", "shorter than the `mean_lifetime` of 12s"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_pool(cases[index].keys);
        assert_contains(shell(2, "headroom show s.yaml").err, cases[index].message);
    }
}

TEST(an_assumed_boot_is_named_until_one_is_given)
{
    write_pool("autoscale: {max: 4}");
    assert_contains(shell(0, "headroom show s.yaml").err, "assumed to take 3m");
    assert_string_equal(shell(0, "headroom show s.yaml --set autoscale.boot=1m").err, "");
    assert_string_equal(shell(0, "headroom show s.yaml --set cluster.p.autoscale.boot=0").err, "");
}

TEST(a_lifetime_without_its_unit_gets_a_warning)
{
    write_pool("spot: {mean_lifetime: 12}");
    assert_contains(shell(0, "headroom show s.yaml").err, "last 12s on average");
}

TEST(a_pool_keeps_its_size_when_an_option_turns_its_autoscaler_on_or_off)
{
    write_pool("nodes: 6");
    assert_string_equal(scaling_of("s.yaml --set cluster.p.autoscale.idle=1m"),
                        "p 0-6 boot 180 idle 60");
    assert_string_equal(scaling_of("s.yaml --set 'cluster.p.autoscale={min: 1, max: 9}'"),
                        "p 1-9 boot 180 idle default");

    write_pool("autoscale: {min: 2, max: 5}");
    assert_string_equal(scaling_of("s.yaml --set cluster.p.autoscale=none"), "p 5");
    assert_string_equal(scaling_of("s.yaml --set cluster.p.autoscale=null"), "p 5");
    assert_string_equal(scaling_of("s.yaml --set autoscale=none"), "p 5");
    assert_string_equal(scaling_of("s.yaml --set cluster.p.autoscale=none --set cluster.p.nodes=3"),
                        "p 3");
    assert_string_equal(scaling_of("s.yaml --set 'cluster.p={cpus: 2}'"), "p 1");
    assert_contains(shell(2, "headroom show s.yaml --set cluster.p.autoscale.max=1").err,
                    "--set cluster.p.autoscale.max");
}

TEST(the_scenarios_own_key_holds_where_a_pool_is_silent)
{
    write_file("s.yaml", "autoscale: {max: 5, boot: 1m, idle: 2m}\n"
                         "cluster:\n"
                         "  own: {nodes: 9, cpus: 1}\n"
                         "  a: {cpus: 1, autoscale: {min: 2, max: 4, boot: 7}}\n"
                         "  b: {cpus: 1, autoscale: {min: 1, max: 4, idle: 8}}\n");
    assert_string_equal(scaling_of("s.yaml"),
                        "own 9, a 2-4 boot 7 idle 120, b 1-4 boot 60 idle 8, together 5");
    assert_contains(shell(2, "headroom show s.yaml --set autoscale.max=2").err,
                    "their minimums add up to 3");
    assert_contains(shell(2, "headroom show s.yaml --set autoscale.min=2").err,
                    "`min` belongs to a pool");
    assert_contains(shell(0, "headroom show burst --set autoscale.idle=1m").err, "no pool scales");
}

TEST(a_saved_scenario_reads_back_the_same)
{
    write_pool("nodes: 6\n    spot: {mean_lifetime: 2h, notice: 30s}");
    const char *options = "--set 'cluster.p.autoscale={min: 1, idle: never}' "
                          "--set 'autoscale={max: 3, boot: {uniform: {min: 1m, max: 3m}}}'";
    shell(0, "headroom show s.yaml %s --out saved", options);
    assert_string_equal(scaling_of("saved/scenario.yaml"),
                        "p 1-6 boot 120 idle never spot 7200/30, together 3");
}

TEST(the_autoscaler_is_named_only_where_a_pool_scales)
{
    write_pool("autoscale: {max: 4}");
    assert_contains(shell(0, "headroom run s.yaml --out scaling").out, "autoscaler simple");
    assert_contains(read_file("scaling/scenario.yaml"), "autoscaler: simple");

    write_pool("nodes: 4");
    assert_int_equal(occurrences(shell(0, "headroom run s.yaml --out fixed").out, "autoscaler"), 0);
    shell(1, "grep autoscaler fixed/scenario.yaml fixed/summary.json >&2");
}

TEST(show_has_a_table_of_the_pools_that_scale)
{
    write_pool("autoscale: {min: 1, max: 4, boot: 90s, idle: never}");
    const char *out = shell(0, "headroom show s.yaml | tr -s ' '").out;
    assert_contains(out, "Scales min max boot idle timeout");
    assert_contains(out, "p 1 4 1m30s never");
    assert_int_equal(occurrences(shell(0, "headroom show burst").out, "Scales"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_keys_and_their_defaults),
        SANDBOXED(mistakes_are_refused_with_their_line_and_a_remedy),
        SANDBOXED(an_assumed_boot_is_named_until_one_is_given),
        SANDBOXED(a_lifetime_without_its_unit_gets_a_warning),
        SANDBOXED(a_pool_keeps_its_size_when_an_option_turns_its_autoscaler_on_or_off),
        SANDBOXED(the_scenarios_own_key_holds_where_a_pool_is_silent),
        SANDBOXED(a_saved_scenario_reads_back_the_same),
        SANDBOXED(the_autoscaler_is_named_only_where_a_pool_scales),
        SANDBOXED(show_has_a_table_of_the_pools_that_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
