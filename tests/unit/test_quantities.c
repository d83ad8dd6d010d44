// Reading and writing quantities and dates.
#include "tests/support/check.h"

#include "base/util/array.h"
#include "base/util/date.h"
#include "base/util/format.h"
#include "base/util/numbers.h"
#include "base/util/quantity.h"
#include "base/util/utf8.h"

static int64_t value_of(enum quantity quantity, const char *text)
{
    int64_t value = 0;
    struct error error;
    bool is_read = quantity_parse(quantity, text, &value, &error);
    require(is_read, "%s", error.text);
    return value;
}

static bool is_refused(enum quantity quantity, const char *text)
{
    int64_t value;
    struct error error;
    return !quantity_parse(quantity, text, &value, &error);
}

TEST(durations_are_read_exactly)
{
    assert_int_equal(value_of(QUANTITY_DURATION, "90"), 90 * SECOND);
    assert_int_equal(value_of(QUANTITY_DURATION, "500ms"), SECOND / 2);
    assert_int_equal(value_of(QUANTITY_DURATION, "1.5h"), 90 * MINUTE);
    assert_int_equal(value_of(QUANTITY_DURATION, "1h30m"), 90 * MINUTE);
    assert_int_equal(value_of(QUANTITY_DURATION, "01:30:00"), 90 * MINUTE);
    assert_int_equal(value_of(QUANTITY_DURATION, "2-01:00:01"), 49 * HOUR + SECOND);
    assert_int_equal(value_of(QUANTITY_DURATION, "0.000001"), 1);
    assert_int_equal(value_of(QUANTITY_DURATION, "1e3"), 1000 * SECOND);
}

TEST(units_of_memory_are_always_binary)
{
    assert_int_equal(value_of(QUANTITY_MEMORY, "64G"), 65536 * MIB);
    assert_int_equal(value_of(QUANTITY_MEMORY, "64GB"), 65536 * MIB);
    assert_int_equal(value_of(QUANTITY_MEMORY, "1.5 GiB"), 1536 * MIB);
    assert_int_equal(value_of(QUANTITY_MEMORY, "0"), 0);
}

TEST(amounts_are_read_in_ten_thousandths)
{
    assert_int_equal(value_of(QUANTITY_AMOUNT, "0.57"), 5700);
    assert_int_equal(value_of(QUANTITY_GPUS, "0.33339"), 3333);
    assert_int_equal(value_of(QUANTITY_GPUS, "2.0"), 2 * WHOLE);
}

TEST(a_rate_is_read_in_millionths_a_day)
{
    assert_int_equal(value_of(QUANTITY_RATE, "30/h"), 720 * MILLION);
}

TEST(doubtful_quantities_are_refused)
{
    assert_true(is_refused(QUANTITY_DURATION, "-1"));
    assert_true(is_refused(QUANTITY_DURATION, "10 parsecs"));
    assert_true(is_refused(QUANTITY_DURATION, "10:30")); // hours or minutes first?
    assert_true(is_refused(QUANTITY_DURATION, "1e99"));
    assert_true(is_refused(QUANTITY_DURATION, "nan"));
    assert_true(is_refused(QUANTITY_DURATION, ""));
    assert_true(is_refused(QUANTITY_MEMORY, "64"));    // no unit
    assert_true(is_refused(QUANTITY_GPUS, "1.5"));     // neither whole GPUs nor a part of one
    assert_true(is_refused(QUANTITY_GPUS, "0.00001")); // would become none
    assert_true(is_refused(QUANTITY_COUNT, "2.5"));
    assert_true(is_refused(QUANTITY_RATE, "30")); // no unit
}

TEST(what_is_written_exactly_reads_back)
{
    for (uint64_t round = 0; round < 20000; round++) {
        // A random value of up to 39 bits. Small ones are as common as large ones.
        uint64_t bits = 39 - round % 39;
        int64_t value = (int64_t)(mix64(round) >> (64 - bits));

        assert_int_equal(value_of(QUANTITY_DURATION, exact_seconds(value).text), value);
        assert_int_equal(value_of(QUANTITY_AMOUNT, exact_amount(value).text), value);
        assert_int_equal(value_of(QUANTITY_MEBIBYTES, exact_mebibytes(value).text), value);
    }
}

TEST(human_units_round_without_misleading)
{
    assert_string_equal(human_duration(0.45).text, "450ms");
    assert_string_equal(human_duration(59.9).text, "1m");
    assert_string_equal(human_duration(3599.9).text, "1h");
    assert_string_equal(human_duration(3900).text, "1h05m");
    assert_string_equal(human_duration(183600).text, "2d03h");
    assert_string_equal(human_number(28481).text, "28,481");
    assert_string_equal(human_percent(0.999).text, "99.9%");
    assert_string_equal(human_percent(1e-7).text, "<0.01%");
}

TEST(dates_are_read_in_any_usual_form)
{
    const int64_t UNIX_TIME = 1709211900;
    const char *const FORMS[] = {
        "2024-02-29 13:05:00", "2024-02-29T13:05:00Z", "2024-02-29T15:05:00+02:00",
        "2024/02/29 13:05",    "29.02.2024 13:05:00",  "29/02/2024 1:05 PM",
    };
    for (size_t index = 0; index < LENGTH(FORMS); index++) {
        int64_t time = 0;
        assert_int_equal(date_parse(FORMS[index], DATE_DAY_FIRST, &time), DATE_READ);
        assert_int_equal(time, UNIX_TIME * SECOND);
    }
}

TEST(a_date_that_is_not_read_says_why)
{
    int64_t time = 0;
    assert_int_equal(date_parse("2023-02-29", DATE_ORDER_UNKNOWN, &time), DATE_INVALID);
    assert_int_equal(date_parse("01/02/2024", DATE_ORDER_UNKNOWN, &time), DATE_NEEDS_ORDER);
    assert_int_equal(date_parse("1-12:00:00", DATE_ORDER_UNKNOWN, &time), DATE_UNRECOGNISED);
}

// Characters of 1, 2, 3 and 4 bytes.
static const char EACH_WIDTH[] = "aé€😀";

TEST(text_is_cut_between_characters)
{
    const size_t BYTES_KEPT[] = {0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 10};
    for (size_t max_size = 0; max_size < LENGTH(BYTES_KEPT); max_size++)
        assert_int_equal(utf8_cut(EACH_WIDTH, max_size), BYTES_KEPT[max_size]);
}

TEST(a_full_phrase_or_error_ends_with_a_whole_character)
{
    // After so many spaces, only a part of the euro sign's three bytes would fit.
    assert_int_equal(strlen(phrase_of("%94s€", "").text), 94);

    struct error error;
    error_write(&error, false, "%2045s€", "");
    assert_int_equal(strlen(error.text), 2045);
}

TEST(valid_text_is_left_as_it_is)
{
    assert_true(utf8_is_valid(EACH_WIDTH));
    assert_string_equal(phrase_of("%s", EACH_WIDTH).text, EACH_WIDTH);
}

TEST(only_invalid_bytes_are_repaired)
{
    const struct {
        const char *text;
        const char *repaired;
    } CASES[] = {
        {"caf\xe9 é", "caf? é"},      // Latin-1
        {"\xe2\x82'", "?\?'"},        // cut short
        {"\xc0\xaf", "??"},           // not the shortest encoding
        {"\xed\xa0\x80", "???"},      // a surrogate
        {"\xf4\x90\x80\x80", "????"}, // beyond Unicode
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        assert_false(utf8_is_valid(CASES[index].text));
        assert_string_equal(phrase_of("%s", CASES[index].text).text, CASES[index].repaired);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_are_read_exactly),
        cmocka_unit_test(units_of_memory_are_always_binary),
        cmocka_unit_test(amounts_are_read_in_ten_thousandths),
        cmocka_unit_test(a_rate_is_read_in_millionths_a_day),
        cmocka_unit_test(doubtful_quantities_are_refused),
        cmocka_unit_test(what_is_written_exactly_reads_back),
        cmocka_unit_test(human_units_round_without_misleading),
        cmocka_unit_test(dates_are_read_in_any_usual_form),
        cmocka_unit_test(a_date_that_is_not_read_says_why),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(a_full_phrase_or_error_ends_with_a_whole_character),
        cmocka_unit_test(valid_text_is_left_as_it_is),
        cmocka_unit_test(only_invalid_bytes_are_repaired),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
