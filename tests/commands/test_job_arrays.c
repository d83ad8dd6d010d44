// `sweep --slurm`, against stand-ins for Slurm's commands that run the array's tasks at once.
#include "tests/support/sandbox.h"

#define SWEEP "PATH=$PWD/bin:$PATH headroom sweep burst --vary cluster.a100.nodes=2..7 --no-report "

// It skips the task named in the file `broken`, and leaves all undone if the file `queued` exists,
// which squeue then runs.
static const char SBATCH[] =
    "#!/bin/sh\n"
    "printf '%s\\n' \"$@\" > asked\n"
    "while [ \"${1#-}\" != \"$1\" ]; do\n"
    "    case $1 in --array=*) ranges=${1#*=} ;; --output=*) log=${1#*=} ;; --bad) echo no >&2; "
    "exit 1 ;; esac\n"
    "    shift\n"
    "done\n"
    "[ -e queued ] || for range in $(echo \"${ranges%\\%*}\" | tr , ' '); do\n"
    "    for task in $(seq \"${range%-*}\" \"${range#*-}\"); do\n"
    "        if [ \"$task\" = \"$(cat broken 2>/dev/null)\" ]; then echo TIME LIMIT > "
    "\"${log%\\%a.log}$task.log\"\n"
    "        else SLURM_ARRAY_TASK_ID=$task sh \"$@\" 2>/dev/null; fi\n"
    "    done\n"
    "done\n"
    "echo '77;lab'\n";

static void install(void)
{
    shell(0, "mkdir bin");
    write_file("bin/sbatch", SBATCH);
    write_file("bin/squeue", "#!/bin/sh\n[ ! -e queued ] || { echo 77_0; . ./queued; }\n");
    write_file("bin/scancel", "#!/bin/sh\necho \"$@\" > cancelled\n");
    shell(0, "chmod +x bin/*");
}

TEST(an_array_gives_the_result_of_one_machine)
{
    install();
    const char *odd =
        "--set 'workload.`touch made`; $(touch made)={count: 2, runtime: 1, limit: 1}' --seed 5 ";
    shell(0, SWEEP "%s --out here", odd);
    shell(0,
          SWEEP "%s --out \"there's \\$(touch made)\" --slurm \"-C'a|b c' --array=0-3%%2\" && diff "
                "-r here there*",
          odd);
    assert_contains(read_file("asked"), "\n-Ca|b c\n");
    assert_contains(read_file("asked"), "\n--array=0-3%2\n");
    assert_false(file_exists("made"));
}

TEST(only_unfinished_shards_are_submitted_again)
{
    install();
    write_file("broken", "2");
    const char *said = shell(3, SWEEP "--slurm '' --out out").err;
    assert_contains(said, "1 of 6 shards unfinished");
    assert_contains(said, "TIME LIMIT");
    shell(0, "rm broken; " SWEEP "--slurm '' --out out");
    assert_contains(read_file("asked"), "\n--array=2-2\n");
    shell(0, SWEEP "--out here && diff -r here out");
}

TEST(an_interruption_cancels_the_array)
{
    install();
    write_file("queued", "kill -TERM $PPID");
    assert_contains(shell(3, SWEEP "--slurm '' --out out").err, "cancelled job array 77");
    assert_string_equal(read_file("cancelled"), "77\n");
}

TEST(a_running_array_is_found_again)
{
    install();
    write_file("queued", "kill -KILL $PPID");
    shell(0, "! " SWEEP "--slurm '' --out out");
    write_file("queued", "");
    assert_contains(shell(2, "rm asked; " SWEEP "--seed 2 --slurm '' --out out").err,
                    "running another sweep");
    write_file("queued", "[ ! -e joined ] || kill -TERM $PPID; touch joined");
    assert_contains(shell(3, SWEEP "--slurm '' --out out").err, "Waiting for job array 77");
    assert_false(file_exists("asked"));
}

TEST(refusals_are_passed_on)
{
    install();
    assert_contains(shell(3, SWEEP "--slurm --bad --out out").err,
                    "did not take the job array: no");
    assert_contains(shell(2, SWEEP "--slurm --array=1,5 --out out").err, "--array=0-99");
    assert_contains(
        shell(3, "PATH=/nowhere " PROGRAM " sweep burst --vary seed=1 --slurm '' --out out").err,
        "no sbatch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(an_array_gives_the_result_of_one_machine),
        SANDBOXED(only_unfinished_shards_are_submitted_again),
        SANDBOXED(an_interruption_cancels_the_array),
        SANDBOXED(a_running_array_is_found_again),
        SANDBOXED(refusals_are_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
