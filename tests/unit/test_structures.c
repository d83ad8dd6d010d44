// Each fast structure against a plain one, on seeded random input.
#include "tests/support/check.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

#include "base/metrics/stats.h"
#include "base/util/bitset.h"
#include "base/util/format.h"
#include "base/util/heap.h"
#include "base/util/intern.h"
#include "base/util/numbers.h"
#include "scheduler/nodes/release_list.h"
#include "scheduler/queue/job_tree.h"

static size_t below(uint64_t *state, size_t count)
{
    return (*state = mix64(*state)) % count;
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
            int64_t key = (int64_t)below(&dice, 20) - 10;
            keys[item] = key == -10 ? HEAP_KEY_MIN : key == 9 ? INT64_MAX : key;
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
            assert_int_equal(intern_add_text(&table, phrase_of("name %d", number).text), number);
    assert_string_equal(intern_at(&table, 77), "name 77");
    intern_free(&table);
}

static void expect_stats(struct stats stats, double *values, size_t count)
{
    if (count == 0) {
        assert_true(stats.mean == 0 && stats.p50 == 0 && stats.max == 0);
        return;
    }
    gsl_sort(values, 1, count);
    assert_near(stats.mean, gsl_stats_mean(values, 1, count), 1e-12 * values[count - 1]);
    const double found[] = {stats.p50, stats.p95, stats.p99, stats.max};
    const double fractions[] = {0.5, 0.95, 0.99, 1};
    for (size_t index = 0; index < LENGTH(found); index++) {
        double due = gsl_stats_quantile_from_sorted_data(values, 1, count, fractions[index]);
        assert_near(found[index], due, 1e-9 * due);
    }
}

// Round values, such as whole numbers, have buckets of their own; the tiny and the vast share one.
TEST(statistics_match_a_sort)
{
    static const double UNITS[] = {1e-8, 1, 0x1p-23, 1e-3, 1e9};
    uint64_t dice = 4;
    for (int round = 0; round < 1400; round++) {
        double values[700];
        size_t count = 1 + below(&dice, round % 2 ? 700 : 5);
        size_t kinds = 1 + below(&dice, round % 3 ? 1000 : 40);
        for (size_t index = 0; index < count; index++)
            values[index] = below(&dice, 3)
                                ? pow((double)below(&dice, kinds), round % 7) * UNITS[round % 5]
                                : 0;
        size_t cut = below(&dice, count + 1);
        const size_t bounds[] = {0, below(&dice, cut + 1), cut, count};
        struct stats each[3], all, alone = stats_of(values, count);
        double reordered[700];
        memcpy(reordered, values, count * sizeof *values);
        stats_of_groups(reordered, bounds, 3, each, &all);
        for (size_t group = 0; group < 3; group++)
            expect_stats(each[group], values + bounds[group], bounds[group + 1] - bounds[group]);
        expect_stats(all, values, count);
        expect_stats(alone, values, count);
    }
}

// The list swells and shrinks, with ends that are random, all alike, rising or falling.
TEST(a_release_list_stays_in_order_of_end)
{
    enum { JOBS = 400 };
    static struct node_alloc allocs[JOBS];
    uint64_t dice = 5;
    for (int64_t drift = -1; drift <= 2; drift++) {
        struct release_list list = {0};
        int64_t ends[JOBS], added_at[JOBS] = {0};
        size_t count = 0;
        for (int64_t step = 1; step < 20000; step++) {
            size_t job = below(&dice, JOBS);
            bool swells = step / 2500 % 2 == 0;
            if (added_at[job] && (!swells || below(&dice, 4) == 0)) {
                release_list_remove(&list, (struct release){ends[job], &allocs[job]});
                added_at[job] = 0;
                count--;
            } else if (!added_at[job] && (swells || below(&dice, 30) == 0)) {
                ends[job] = drift == 2 ? (int64_t)below(&dice, 100) : drift * step;
                release_list_add(&list, (struct release){ends[job], &allocs[job]});
                added_at[job] = step;
                count++;
            }
            assert_int_equal(list.count, count);
            for (size_t index = 0, last = 0; index < count; index++, last = job) {
                job = (size_t)(list.items[index].alloc - allocs);
                assert_true(added_at[job] && list.items[index].planned_end == ends[job]);
                assert_true(index == 0 || ends[last] < ends[job] ||
                            (ends[last] == ends[job] && added_at[last] > added_at[job]));
            }
        }
        release_list_free(&list);
    }
}

// Returns how many entries there are.
static size_t expect_minima(const struct queue_entry *entries, uint32_t root)
{
    const struct queue_entry *entry = &entries[root];
    const uint32_t children[] = {entry->left, entry->right};
    int64_t limit = entry->limit, memory = entry->memory;
    size_t count = 1;
    for (size_t side = 0; side < 2; side++) {
        if (children[side] == NO_INDEX)
            continue;
        assert_int_equal(entry_precedes(entry, &entries[children[side]]), side);
        count += expect_minima(entries, children[side]);
        limit = min_i64(limit, entries[children[side]].min_limit);
        memory = min_i64(memory, entries[children[side]].min_memory);
    }
    assert_true(entry->min_limit == limit && entry->min_memory == memory);
    return count;
}

TEST(a_job_tree_knows_the_minima_of_each_subtree)
{
    enum { JOBS = 150 };
    struct queue_entry entries[JOBS];
    bool present[JOBS] = {0};
    uint32_t root = NO_INDEX;
    size_t count = 0;
    uint64_t dice = 6;
    for (uint64_t step = 0; step < 30000; step++) {
        uint32_t job = below(&dice, JOBS);
        size_t kinds = 1 + step / 1000 % 6 * (step / 6000);
        if (present[job]) {
            root = job_tree_remove(entries, root, job);
            count--;
        } else {
            entries[job] = (struct queue_entry){.sequence = step};
            entries[job].key = (int64_t)below(&dice, 5);
            entries[job].limit = (int64_t)below(&dice, kinds);
            entries[job].memory = (int64_t)below(&dice, kinds);
            root = job_tree_insert(entries, root, job);
            count++;
        }
        present[job] = !present[job];

        assert_int_equal(root == NO_INDEX ? 0 : expect_minima(entries, root), count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heap_gives_the_least),
        cmocka_unit_test(the_bitset_finds_neighbours),
        cmocka_unit_test(interning_numbers_each_text_once),
        cmocka_unit_test(statistics_match_a_sort),
        cmocka_unit_test(a_release_list_stays_in_order_of_end),
        cmocka_unit_test(a_job_tree_knows_the_minima_of_each_subtree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
