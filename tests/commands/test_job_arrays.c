// `sweep --slurm`, against stand-ins for Slurm's commands that run the array's tasks at once.
#include "tests/support/sandbox.h"

// Six points, with the stand-ins first on the path.
#define SWEEP "PATH=$PWD/bin:$PATH headroom sweep burst --vary cluster.a100.nodes=2..7 --no-report "

// It writes its arguments to the file `asked`, and always answers with job 77. The task named in
// the file `broken` fails. If the file `queued` exists, no task runs at all.
static const char SBATCH[] = "#!/bin/sh\n"
                             "printf '%s\\n' \"$@\" > asked\n"
                             "while [ \"${1#-}\" != \"$1\" ]; do\n"
                             "    case $1 in\n"
                             "    --array=*) ranges=${1#*=} ;;\n"
                             "    --output=*) log=${1#*=} ;;\n"
                             "    --bad) echo no >&2; exit 1 ;;\n"
                             "    esac\n"
                             "    shift\n"
                             "done\n"
                             "[ -e queued ] && ranges=\n"
                             "for range in $(echo \"${ranges%\\%*}\" | tr , ' '); do\n"
                             "    for task in $(seq \"${range%-*}\" \"${range#*-}\"); do\n"
                             "        if [ \"$task\" = \"$(cat broken 2>/dev/null)\" ]; then\n"
                             "            echo TIME LIMIT > \"${log%\\%a.log}$task.log\"\n"
                             "        else\n"
                             "            SLURM_ARRAY_TASK_ID=$task sh \"$@\" 2>/dev/null\n"
                             "        fi\n"
                             "    done\n"
                             "done\n"
                             "echo '77;lab'\n";

// While the file `queued` exists, it lists the array, and runs that file. A test puts there what
// is to happen while Headroom, which is $PPID, waits.
static const char SQUEUE[] = "#!/bin/sh\n"
                             "if [ -e queued ]; then\n"
                             "    echo 77_0\n"
                             "    . ./queued\n"
                             "fi\n";

static const char SCANCEL[] = "#!/bin/sh\n"
                              "echo \"$@\" > cancelled\n";

static void install_stand_ins(void)
{
    shell(0, "mkdir bin");
    write_file("bin/sbatch", SBATCH);
    write_file("bin/squeue", SQUEUE);
    write_file("bin/scancel", SCANCEL);
    shell(0, "chmod +x bin/*");
}

// The stream, the folder and sbatch's options all have names that a shell would take apart.
TEST(an_array_gives_the_result_of_one_machine)
{
    install_stand_ins();
    const char *options =
        "--seed 5 --set 'workload.`touch made`; $(touch made)={count: 2, runtime: 1, limit: 1}'";
    const char *folder = "\"there's \\$(touch made)\"";

    shell(0, SWEEP "%s --out here", options);
    shell(0, SWEEP "%s --out %s --slurm \"-C'a|b c' --array=0-3%%2\"", options, folder);

    shell(0, "diff -r here %s >&2", folder);
    assert_contains(read_file("asked"), "\n-Ca|b c\n");
    assert_contains(read_file("asked"), "\n--array=0-3%2\n");
    assert_false(file_exists("made"));
}

TEST(only_unfinished_shards_are_submitted_again)
{
    install_stand_ins();
    write_file("broken", "2");

    struct said said = shell(3, SWEEP "--slurm '' --out out");
    assert_contains(said.err, "1 of 6 shards unfinished");
    assert_contains(said.err, "TIME LIMIT");

    shell(0, "rm broken");
    shell(0, SWEEP "--slurm '' --out out");
    assert_contains(read_file("asked"), "\n--array=2-2\n");

    shell(0, SWEEP "--out here");
    shell(0, "diff -r here out >&2");
}

TEST(an_interruption_cancels_the_array)
{
    install_stand_ins();
    write_file("queued", "kill -TERM $PPID\n");

    struct said said = shell(3, SWEEP "--slurm '' --out out");

    assert_contains(said.err, "cancelled job array 77");
    assert_string_equal(read_file("cancelled"), "77\n");
}

TEST(a_running_array_is_found_again)
{
    // The first sweep is killed, so it cannot cancel its array.
    install_stand_ins();
    write_file("queued", "kill -KILL $PPID\n");
    shell(0, "! " SWEEP "--slurm '' --out out");
    shell(0, "rm asked");

    write_file("queued", "");
    struct said other = shell(2, SWEEP "--seed 2 --slurm '' --out out");
    assert_contains(other.err, "running another sweep");

    // The same sweep waits for the array, and is interrupted when it asks for the second time.
    write_file("queued", "[ ! -e joined ] || kill -TERM $PPID\n"
                         "touch joined\n");
    struct said same = shell(3, SWEEP "--slurm '' --out out");
    assert_contains(same.err, "Waiting for job array 77");
    assert_false(file_exists("asked"));
}

TEST(sbatchs_refusal_is_passed_on)
{
    install_stand_ins();

    struct said said = shell(3, SWEEP "--slurm --bad --out out");

    assert_contains(said.err, "did not take the job array: no");
}

TEST(an_array_must_be_one_range)
{
    install_stand_ins();

    struct said said = shell(2, SWEEP "--slurm --array=1,5 --out out");

    assert_contains(said.err, "--array=0-99");
}

TEST(a_missing_sbatch_is_named)
{
    struct said said =
        shell(3, "PATH=/nowhere " PROGRAM " sweep burst --vary seed=1 --slurm '' --out out");

    assert_contains(said.err, "no sbatch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(an_array_gives_the_result_of_one_machine),
        SANDBOXED(only_unfinished_shards_are_submitted_again),
        SANDBOXED(an_interruption_cancels_the_array),
        SANDBOXED(a_running_array_is_found_again),
        SANDBOXED(sbatchs_refusal_is_passed_on),
        SANDBOXED(an_array_must_be_one_range),
        SANDBOXED(a_missing_sbatch_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
