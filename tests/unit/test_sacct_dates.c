// Dates in the form that sacct writes are read apart from the others, and must agree with them.
#include "tests/support/check.h"

#include "base/util/array.h"
#include "base/util/date.h"
#include "base/util/format.h"

static void expect_same_reading(int year, int month, int day, const char *clock)
{
    struct phrase with_letter = phrase_of("%04d-%02d-%02dT%.8s", year, month, day, clock);
    struct phrase with_space = phrase_of("%04d-%02d-%02d %.8s", year, month, day, clock);

    int64_t time = 0;
    int64_t wanted = 0;
    assert_int_equal(date_parse(with_letter.text, DATE_ORDER_UNKNOWN, &time),
                     date_parse(with_space.text, DATE_ORDER_UNKNOWN, &wanted));
    assert_int_equal(time, wanted);
}

TEST(every_day_is_read_as_with_a_space_before_its_time)
{
    static const int YEARS[] = {1969, 1970, 1972, 2000, 2024, 2026, 2100, 2400, 2900, 2901};
    for (size_t index = 0; index < LENGTH(YEARS); index++)
        for (int month = 0; month <= 13; month++)
            for (int day = 0; day <= 32; day++)
                expect_same_reading(YEARS[index], month, day, "14:05:09");
}

TEST(so_is_every_time_of_day)
{
    static const char *const CLOCKS[] = {"00:00:00", "23:59:59", "23:59:60",
                                         "24:00:00", "12:60:00", "12:00:61"};
    for (size_t index = 0; index < LENGTH(CLOCKS); index++)
        expect_same_reading(2026, 3, 31, CLOCKS[index]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_day_is_read_as_with_a_space_before_its_time),
        cmocka_unit_test(so_is_every_time_of_day),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
