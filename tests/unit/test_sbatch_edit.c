// Changes to a line of sbatch's options keep the rest of it, and can be pasted into a shell.
#include "tests/support/sandbox.h"
#include "workloads/sbatch/sbatch_edit.h"
#include "workloads/sbatch/sbatch_gpus.h"

static struct arena arena;

static int free_arena(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

TEST(an_option_is_replaced_in_place_however_it_was_spelled)
{
    assert_string_equal(sbatch_with_limit("-vt 5 -N2 --time 9", 26 * HOUR + SECOND, &arena),
                        "-v --time=1-02:01:00 -N2");
    assert_string_equal(sbatch_with("--part a -N2", "partition", "b", &arena), "--partition=b -N2");
    assert_string_equal(sbatch_with("-N2", "partition", "b", &arena), "-N2 --partition=b");
}

TEST(a_shell_takes_the_same_words_from_a_line_as_sbatch_does)
{
    const char *line =
        sbatch_quoted("-C a|b -w n[1-2] -J \"it's $HOME; `x`\" --comment ''", &arena);

    assert_string_equal(shell(0, "printf '<%%s>' %s", line).out,
                        "<-C><a|b><-w><n[1-2]><-J><it's $HOME; `x`><--comment><>");
    assert_string_equal(sbatch_value_of(line, "job-name", &arena), "it's $HOME; `x`");
}

TEST(a_type_of_gpu_is_changed_in_every_option_and_other_resources_stay)
{
    assert_string_equal(sbatch_with_gpu_type("--gres=nvme:1,gpu:a100:2 -G a100:4", "v100", &arena),
                        "--gres=gpu:v100:2,nvme:1 --gpus=v100:4");
    assert_string_equal(sbatch_with_gpu_type("--gres=gpu:a100", NULL, &arena), "--gres=gpu:1");
    assert_null(sbatch_with_gpu_type("-n4", "v100", &arena));
}

TEST(a_script_ends_the_options_of_a_command_line)
{
    const char *script;

    assert_string_equal(sbatch_before_script("-t 5 --exclusive a.sh -N9", &script, &arena),
                        "-t 5 --exclusive");
    assert_string_equal(script, "a.sh");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(an_option_is_replaced_in_place_however_it_was_spelled),
        SANDBOXED(a_shell_takes_the_same_words_from_a_line_as_sbatch_does),
        SANDBOXED(a_type_of_gpu_is_changed_in_every_option_and_other_resources_stay),
        SANDBOXED(a_script_ends_the_options_of_a_command_line),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
