// The splitting of an SWF row, against a plain loop over its bytes.
#include "tests/support/check.h"

#include <string.h>

#include "base/io/text.h"
#include "base/util/ascii.h"
#include "base/util/numbers.h"
#include "workloads/traces/swf_row.h"

enum { MAX_LENGTH = 200, ROUNDS = 20 };

static void expect_plain_split(const char *line, size_t length)
{
    struct swf_row row;
    assert_ptr_equal(swf_row_split(line, &row), line + length + 1);

    size_t count = 0;
    for (size_t index = 0; index < length; index++) {
        if (is_blank(line[index]) || (index > 0 && !is_blank(line[index - 1])))
            continue;
        if (count < SWF_KEPT_FIELDS)
            assert_ptr_equal(row.fields[count], line + index);
        count++;
    }
    assert_int_equal(row.field_count, count);
}

TEST(lines_of_any_length_are_split_at_their_blanks)
{
    static const char BYTES[] = "  \t\x01!7-\x7f\x80\xa0\xff";
    uint64_t draw = 1;
    for (size_t length = 0; length <= MAX_LENGTH; length++) {
        for (int round = 0; round < ROUNDS; round++) {
            // What follows the line's end is filled too, and must not count.
            char text[MAX_LENGTH + 1 + TEXT_PADDING];
            for (size_t index = 0; index < sizeof text; index++) {
                draw = mix64(draw + 1);
                text[index] = BYTES[draw % strlen(BYTES)];
            }
            text[length] = '\n';
            text[sizeof text - 1] = '\0';
            expect_plain_split(text, length);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_of_any_length_are_split_at_their_blanks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
