// The zone of a machine whose /etc/localtime is a copy, and not a link.
#include "sim/capture/login_node.h"
#include "tests/support/check.h"

TEST(a_zone_is_known_by_the_contents_of_its_file)
{
    struct arena arena = {0};

    assert_string_equal(login_node_zone_of_copy("/usr/share/zoneinfo/America/Chicago", &arena),
                        "America/Chicago");
    assert_null(login_node_zone_of_copy("/dev/null", &arena));
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zone_is_known_by_the_contents_of_its_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
