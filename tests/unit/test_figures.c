// The table of figures is complete and sound, and a name that it lacks cannot be looked up.
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/metrics/average.h"
#include "base/metrics/figure_table.h"
#include "base/metrics/stats.h"
#include "base/metrics/summary.h"
#include "base/util/memory.h"
#include "tests/support/live.h"

static size_t expect_declared(const json_t *tree, const char *name);

// An interval is not a figure of its own, but belongs to the figure of the same name.
static size_t expect_members_declared(const json_t *object, const char *place)
{
    size_t count = 0;
    const char *key;
    const json_t *child;
    json_object_foreach ((json_t *)object, key, child)
        if (strcmp(key, "ci95") != 0)
            count += expect_declared(child, text_of("%s%s", place, key));
    return count;
}

// Each option of a comparison is a summary in its own right.
static size_t expect_options_declared(const json_t *options)
{
    size_t count = 0;
    const char *name;
    const json_t *option;
    json_object_foreach ((json_t *)options, name, option)
        count += expect_members_declared(option, "");
    return count;
}

// Returns how many numbers there are in the tree.
static size_t expect_declared(const json_t *tree, const char *name)
{
    if (json_is_number(tree)) {
        const struct figure *figure = figure_find(name);
        double value = json_number_value(tree);
        require(figure, "'%s' is not in figure_table.c", name);
        require(value >= 0 || figure->range == FIGURE_SIGNED, "'%s' is %g", name, value);
        require(value <= 1 + 1e-9 || figure->range != FIGURE_ZERO_TO_ONE, "'%s' is %g", name,
                value);
        return 1;
    }
    if (strcmp(name, "options") == 0)
        return expect_options_declared(tree);
    if (json_is_object(tree))
        return expect_members_declared(tree, text_of("%s.", name));

    // A point of a study and a step of a ramp are summaries in their own right.
    bool lists_summaries = strcmp(name, "points") == 0 || strcmp(name, "ramp.steps") == 0;
    size_t count = 0;
    for (size_t index = 0; index < json_array_size(tree); index++) {
        if (lists_summaries)
            count += expect_members_declared(json_array_get(tree, index), "");
        else
            count += expect_declared(json_array_get(tree, index), text_of("%s[]", name));
    }
    return count;
}

// A missed goal or a void stress test still gives a summary, so the exit status does not matter.
static void expect_summary_declared(const char *arguments)
{
    struct said said = shell(0, "headroom %s --json || true", arguments);
    require(*said.out, "%s gave no summary: %s", arguments, said.err);
    assert_true(expect_members_declared(parsed(said.out), "") > 5);
}

TEST(every_number_of_a_simulation_is_declared)
{
    static const char *const COMMANDS[] = {
        "run burst --audit --replications 2 --goal 'wait.p95<1h'",
        "run two-teams --replications 1 --until 2d",
        "run failures --replications 1 --until 5d",
        "run oversubscribe --replications 1",
        "run s.yaml",
        "run trace.csv --cluster '{n: {cpus: 1}}'",
        "show s.yaml",
        "show slurm.conf",
        "pack s.yaml --goal 'allocated>50%'",
        "explain s.yaml",
        "explain burst --cluster slurm.conf --policy slurm",
        "explain s.yaml --job longest",
        "explain burst --job longest",
        "explain s.yaml --request '{gpus: 1, resources: {key: 1}}'",
        "sweep burst --vary cluster.a100.nodes=3..4 --replications 2",
        "sweep burst --vary cluster.a100.nodes=3..4 --shard 0/2 --out shard",
        "plan burst --vary cluster.a100.nodes=1..32 --goal 'wait.p95<1h' --replications 2",
        "compare which-gpus --goal 'wait.p95<1h' --budget 1M --replications 2 --until 3d",
        "run burst --no-report --out before --set workload.search.account=lab",
        "run burst --no-report --out after --cluster slurm.conf",
        "compare before after --goal 'wait.p95<1h'",
    };
    write_file("s.yaml", "cluster:\n"
                         "  n: {cpus: 8, gpus: 2, memory: 8G, resources: {key: 2}}\n"
                         "workload:\n"
                         "  a.b: {count: 5, gpus: 1, runtime: 60, resources: {key: 1}}\n");
    write_file("trace.csv", "submit,runtime,recorded_wait\n0,10,5\n0,10,\n");
    write_file("slurm.conf", "NodeName=n[1-2] CPUs=64 RealMemory=500000 Features=fast "
                             "Gres=gpu:a100:4,gpu:v100:4\n"
                             "PartitionName=all Nodes=ALL Default=YES\n");

    for (size_t index = 0; index < LENGTH(COMMANDS); index++)
        expect_summary_declared(COMMANDS[index]);
}

TEST(every_number_of_a_stress_test_is_declared)
{
    live_start(TWO_NODES);
    const char *stress = text_of("stress " TWO_NODES "--target %s --poll 50ms "
                                 "--workload '{all: {count: 3, runtime: 100ms}}'",
                                 live_url());

    expect_summary_declared(text_of("%s --dry-run", stress));
    expect_summary_declared(text_of("%s --goal 'time_to_running.p95<1m'", stress));
    expect_summary_declared(text_of("%s --ramp rate --from 10 --to 10 --hold 300ms", stress));
    expect_summary_declared(text_of("%s --ramp live --from 2 --to 2 --hold 300ms", stress));
}

// The pattern, with each placeholder replaced by one text that it can stand for.
static const char *example_of(const char *pattern)
{
    for (size_t index = 0; index < PLACEHOLDER_COUNT; index++) {
        const struct placeholder *placeholder = &PLACEHOLDERS[index];
        const char *choice = placeholder->choices[0].text;
        if (strstr(pattern, placeholder->name))
            pattern = replaced(pattern, placeholder->name, choice ? choice : "x");
    }
    return pattern;
}

TEST(every_figure_can_be_found_and_has_a_label)
{
    struct arena arena = {0};
    for (size_t row = 0; row < FIGURE_COUNT; row++) {
        const struct figure *figure = &FIGURE_TABLE[row];
        const char *name = example_of(figure->name);
        assert_lacks(name, "<");
        require(figure_find(name) == figure, "an earlier row hides '%s'", figure->name);
        require(figure->label && *figure->label, "'%s' has no label", figure->name);
        assert_lacks(figure_label(&arena, name), "<");
    }
    arena_free(&arena);
}

TEST(a_name_from_a_user_may_look_like_a_figure)
{
    struct arena arena = {0};
    assert_string_equal(figure_label(&arena, "streams.a.wait.p95.<b>.wait.p50"),
                        "median wait of a.wait.p95.<b>");
    assert_string_equal(figure_label(&arena, "from.a.later.version"), "from.a.later.version");
    arena_free(&arena);

    assert_int_equal(figure_unit_of("users.wait.gpu_hours"), FIGURE_NUMBER);
    assert_int_equal(figure_unit_of("users.jobs.wait.max"), FIGURE_SECONDS);
}

TEST(a_sweep_compares_the_first_figure_that_it_shows)
{
    struct names compared = figures_always_compared();
    for (size_t index = 0; index < compared.count; index++)
        assert_non_null(figure_find(names_at(compared, index)));

    for (enum study_topic topic = 0; topic < STUDY_TOPICS; topic++) {
        struct names shown = figures_shown_for(topic);
        assert_int_not_equal(names_find(compared, names_at(shown, 0)), NO_INDEX);
        for (size_t index = 0; index < shown.count; index++)
            assert_non_null(figure_find(names_at(shown, index)));
    }
}

// Looks the name up in a child process, which leaves its complaint in the file `said`.
static bool look_up_aborts(const char *place, const char *name)
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        if (!freopen("said", "w", stderr))
            _exit(1);
        setvbuf(stderr, NULL, _IONBF, 0);

        if (place)
            figure_in(NULL, place, name);
        else
            figure_get(NULL, name);
        _exit(0);
    }

    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

TEST(a_misspelt_name_ends_the_process)
{
    assert_true(look_up_aborts(NULL, "gpu_hours.lsot"));
    assert_contains(read_file("said"), "gpu_hours.lsot");
    assert_true(look_up_aborts(NULL, "wait.p90"));
    assert_true(look_up_aborts(NULL, "requests.sumbit.count"));
    assert_true(look_up_aborts("pools[]", "cpu"));

    assert_false(look_up_aborts(NULL, "gpu_hours.lost"));
    assert_false(look_up_aborts("pools[]", "cpus"));
}

TEST(a_declared_figure_that_is_absent_is_nan)
{
    json_t *summary = parsed("{\"cost\": 2}");
    assert_near(figure_get(summary, "cost"), 2, 0);
    assert_true(isnan(figure_get(summary, "makespan")));
}

static double lower_bound(const json_t *summary, const char *name)
{
    return json_number_value(json_array_get(summary_interval(summary, name), 0));
}

TEST(only_the_interval_of_a_signed_figure_goes_below_zero)
{
    json_t *runs = parsed("[{\"sharing\": {\"net_saved\": 0, \"slowed\": 0}},"
                          " {\"sharing\": {\"net_saved\": 9, \"slowed\": 9}}]");
    json_t *summary = parsed("{}");
    average_into(summary, runs);

    assert_true(lower_bound(summary, "sharing.net_saved") < 0);
    assert_near(lower_bound(summary, "sharing.slowed"), 0, 0);
}

TEST(a_goal_on_a_part_of_a_whole_cannot_exceed_one)
{
    assert_contains(shell(2, "headroom run burst --goal 'utilization.gpu>80'").err, "from 0 to 1");
    assert_contains(shell(2, "headroom pack burst --goal 'allocated>95'").err, "from 0 to 1");
    shell(0, "headroom run burst --goal 'offered_load.gpu<500'");
}

enum sample_order { ALL_EQUAL, RISING, FALLING, RISING_THEN_FALLING, SAMPLE_ORDERS };

static double value_at(enum sample_order order, size_t index, size_t count)
{
    if (order == ALL_EQUAL)
        return 1;
    if (order == RISING || (order == RISING_THEN_FALLING && index < count / 2))
        return (double)index;
    return (double)(count - index);
}

// A quadratic selection would take hours on these, and the test would time out.
TEST(statistics_of_equal_or_ordered_values_are_quick)
{
    enum { COUNT = 1000 * 1000 };
    double *values = memory_zeroed(COUNT, sizeof *values);
    for (enum sample_order order = 0; order < SAMPLE_ORDERS; order++) {
        for (size_t index = 0; index < COUNT; index++)
            values[index] = value_at(order, index, COUNT);
        struct stats stats = stats_of(values, COUNT);

        double max = value_at(order, order == FALLING ? 0 : COUNT / 2, COUNT);
        if (order == RISING)
            max = COUNT - 1;
        assert_near(stats.max, max, 0);
        assert_near(stats.p95, order == ALL_EQUAL ? 1 : 0.95 * max, 1);
    }
    free(values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_number_of_a_simulation_is_declared),
        LIVE(every_number_of_a_stress_test_is_declared),
        SANDBOXED(every_figure_can_be_found_and_has_a_label),
        cmocka_unit_test(a_name_from_a_user_may_look_like_a_figure),
        cmocka_unit_test(a_sweep_compares_the_first_figure_that_it_shows),
        SANDBOXED(a_misspelt_name_ends_the_process),
        SANDBOXED(a_declared_figure_that_is_absent_is_nan),
        SANDBOXED(only_the_interval_of_a_signed_figure_goes_below_zero),
        SANDBOXED(a_goal_on_a_part_of_a_whole_cannot_exceed_one),
        cmocka_unit_test(statistics_of_equal_or_ordered_values_are_quick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
