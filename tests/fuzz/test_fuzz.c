// The fuzzers' seeds, and all that they have found. A failure is a crash, a sanitizer's report, or
// a schedule that the auditor faults.
#include "tests/support/sandbox.h"

#include <glob.h>
#include <sys/stat.h>

#include "tests/fuzz/targets.h"

TEST(no_kept_input_does_harm)
{
    for (size_t target = 0; target < fuzz_targets().count; target++) {
        const char *name = names_at(fuzz_targets(), target);
        glob_t found;
        assert_int_equal(glob(text_of(CORPUS "/%s/*", name), 0, NULL, &found), 0);
        for (size_t index = 0; index < found.gl_pathc; index++) {
            struct stat status;
            assert_int_equal(stat(found.gl_pathv[index], &status), 0);
            print_message("%s\n", found.gl_pathv[index]);
            fuzz_try(name, read_file(found.gl_pathv[index]), (size_t)status.st_size);
        }
        globfree(&found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOXED(no_kept_input_does_harm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
