// Each fast structure against a plain one, on seeded random input.
#include "tests/support/check.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

#include "base/bitset.h"
#include "base/format.h"
#include "base/heap.h"
#include "base/intern.h"
#include "base/numbers.h"
#include "files/words.h"
#include "sim/stats.h"

static size_t below(uint64_t *state, size_t count)
{
    return (*state = scramble(*state)) % count;
}

TEST(the_heap_gives_the_least)
{
    enum { ITEMS = 200 };
    int64_t keys[ITEMS];
    bool present[ITEMS] = {0};
    struct heap heap = {0};
    uint64_t dice = 1;
    for (int step = 0; step < 50000; step++) {
        uint32_t item = below(&dice, ITEMS);
        size_t action = below(&dice, step / 1000 % 2 ? 8 : 3);
        if (action == 0 && !heap_is_empty(&heap)) {
            present[heap_pop(&heap).item] = false;
        } else if ((present[item] = action > 1)) {
            keys[item] = (int64_t)below(&dice, 20) - 10;
            heap_set(&heap, item, keys[item], UINT64_MAX - item);
        } else {
            heap_remove(&heap, item);
        }
        uint32_t best = NO_INDEX;
        for (item = 0; item < ITEMS; item++)
            if (present[item] && (best == NO_INDEX || keys[item] <= keys[best]))
                best = item;
        assert_int_equal(heap_is_empty(&heap) ? NO_INDEX : heap_top(&heap)->item, best);
    }
    heap_free(&heap);
}

TEST(the_bitset_finds_neighbours)
{
    enum { SIZE = 64 * 64 + 5 };
    static bool present[SIZE];
    struct bitset set;
    bitset_init(&set, SIZE);
    uint64_t dice = 2;
    for (int step = 0; step < 20000; step++) {
        size_t number = below(&dice, 40) * (SIZE - 1) / 39;
        ((present[number] = below(&dice, 8) == 0) ? bitset_add : bitset_remove)(&set, number);
        size_t from = below(&dice, SIZE);
        size_t next = from;
        size_t previous = from;
        while (next < SIZE && !present[next])
            next++;
        while (previous < SIZE && !present[previous])
            previous--;
        assert_int_equal(bitset_next(&set, from), next < SIZE ? next : BITSET_NONE);
        assert_int_equal(bitset_previous(&set, from), previous);
    }
    bitset_free(&set);
}

TEST(interning_numbers_each_text_once)
{
    struct intern table = {0};
    for (int round = 0; round < 2; round++)
        for (int number = 0; number < 5000; number++)
            assert_int_equal(intern_name(&table, phrase_of("name %d", number).text), number);
    assert_string_equal(intern_at(&table, 77), "name 77");
    intern_free(&table);
}

TEST(words_and_digits_match_a_byte_loop)
{
    uint64_t dice = 3;
    for (int round = 0; round < 5000; round++) {
        char line[300] = "";
        size_t length = below(&dice, 200);
        for (size_t index = 0; index < length + 20; index++)
            line[index] = "  \t0123456789/:-\xc3\xb0"[below(&dice, 18)];
        const char *words[200];
        size_t count = words_split(line, line + length, words, 200);
        size_t found = 0;
        for (const char *letter = line; letter < line + length; letter++) {
            if (!is_blank(*letter) && (letter == line || is_blank(letter[-1]))) {
                assert_true(found < count && words[found] == letter);
                found++;
            }
        }
        assert_int_equal(count, found);
        uint64_t number;
        int digits = (int)least((int64_t)strspn(line, "0123456789"), 8);
        assert_int_equal(digits_read(line, &number), digits);
        assert_int_equal(number, strtoull(phrase_of("%.*s", digits, line).text, NULL, 10));
    }
}

TEST(statistics_match_a_sort)
{
    uint64_t dice = 4;
    for (int round = 0; round < 500; round++) {
        double values[700];
        size_t count = 1 + below(&dice, round % 2 ? 700 : 5);
        size_t kinds = 1 + below(&dice, 1000);
        for (size_t index = 0; index < count; index++)
            values[index] = below(&dice, 3) ? pow((double)below(&dice, kinds), round % 7) / 1e8 : 0;
        struct stats stats = stats_of(values, count);
        gsl_sort(values, 1, count);
        double tolerance = 1e-12 * values[count - 1];
        assert_near(stats.mean, gsl_stats_mean(values, 1, count), tolerance);
        assert_near(stats.p50, gsl_stats_quantile_from_sorted_data(values, 1, count, 0.5),
                    tolerance);
        assert_near(stats.p95, gsl_stats_quantile_from_sorted_data(values, 1, count, 0.95),
                    tolerance);
        assert_near(stats.p99, gsl_stats_quantile_from_sorted_data(values, 1, count, 0.99),
                    tolerance);
        assert_near(stats.max, values[count - 1], 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heap_gives_the_least),
        cmocka_unit_test(the_bitset_finds_neighbours),
        cmocka_unit_test(interning_numbers_each_text_once),
        cmocka_unit_test(words_and_digits_match_a_byte_loop),
        cmocka_unit_test(statistics_match_a_sort),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
