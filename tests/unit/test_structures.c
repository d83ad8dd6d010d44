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

static size_t random_below(uint64_t *rng, size_t count)
{
    *rng = mix64(*rng);
    return *rng % count;
}

static bool one_in(uint64_t *rng, size_t count)
{
    return random_below(rng, count) == 0;
}

enum { HEAP_ITEMS = 200 };

struct plain_heap {
    bool is_present[HEAP_ITEMS];
    int64_t keys[HEAP_ITEMS];
};

// The item with the lowest key, or NO_INDEX. Of equals, the highest item comes first.
static uint32_t plain_heap_top(const struct plain_heap *plain)
{
    uint32_t top = NO_INDEX;
    for (uint32_t item = 0; item < HEAP_ITEMS; item++) {
        if (!plain->is_present[item])
            continue;
        if (top == NO_INDEX || plain->keys[item] <= plain->keys[top])
            top = item;
    }
    return top;
}

// One of only 20 keys, so that ties are common. The two extremes are among them.
static int64_t random_heap_key(uint64_t *rng)
{
    int64_t key = (int64_t)random_below(rng, 20) - 10;
    if (key == -10)
        return HEAP_KEY_MIN;
    if (key == 9)
        return INT64_MAX;
    return key;
}

TEST(the_top_of_a_heap_has_the_lowest_key)
{
    enum { POP, REMOVE }; // any higher action sets a key
    struct heap heap = {0};
    struct plain_heap plain = {0};
    uint64_t rng = 1;

    for (int step = 0; step < 50000; step++) {
        // The heap shrinks and grows by turns, as a third or three quarters of the actions set.
        bool is_growing = step / 1000 % 2 == 1;
        uint32_t item = random_below(&rng, HEAP_ITEMS);
        size_t action = random_below(&rng, is_growing ? 8 : 3);

        if (action == POP && !heap_is_empty(&heap)) {
            struct heap_entry popped = heap_pop(&heap);
            plain.is_present[popped.item] = false;
        } else if (action == POP || action == REMOVE) {
            heap_remove(&heap, item);
            plain.is_present[item] = false;
        } else {
            int64_t key = random_heap_key(&rng);
            heap_set(&heap, item, key, UINT64_MAX - item);
            plain.is_present[item] = true;
            plain.keys[item] = key;
        }

        uint32_t top = heap_is_empty(&heap) ? NO_INDEX : heap_top(&heap)->item;
        assert_int_equal(top, plain_heap_top(&plain));
    }
    heap_free(&heap);
}

// Just too many for two layers of 64-bit words, so that the bitset has three.
enum { BITSET_SIZE = 64 * 64 + 5 };

static size_t plain_next(const bool *is_member, size_t from)
{
    for (size_t number = from; number < BITSET_SIZE; number++) {
        if (is_member[number])
            return number;
    }
    return BITSET_NONE;
}

static size_t plain_previous(const bool *is_member, size_t from)
{
    for (size_t end = from + 1; end > 0; end--) {
        if (is_member[end - 1])
            return end - 1;
    }
    return BITSET_NONE;
}

TEST(a_bitset_finds_the_nearest_member_on_each_side)
{
    static bool is_member[BITSET_SIZE];
    struct bitset set;
    bitset_init(&set, BITSET_SIZE);
    uint64_t rng = 2;

    for (int step = 0; step < 20000; step++) {
        // Only 40 numbers are used, evenly spaced from the first to the last. That keeps the set
        // sparse, so searches must climb the layers.
        size_t number = random_below(&rng, 40) * (BITSET_SIZE - 1) / 39;
        is_member[number] = one_in(&rng, 8);
        if (is_member[number])
            bitset_add(&set, number);
        else
            bitset_remove(&set, number);

        size_t from = random_below(&rng, BITSET_SIZE);
        assert_int_equal(bitset_next(&set, from), plain_next(is_member, from));
        assert_int_equal(bitset_previous(&set, from), plain_previous(is_member, from));
    }
    bitset_free(&set);
}

TEST(interning_numbers_each_text_once)
{
    struct intern table = {0};

    // The first round adds each text, and the second finds it again.
    for (int round = 0; round < 2; round++) {
        for (int number = 0; number < 5000; number++)
            assert_int_equal(intern_add_text(&table, phrase_of("name %d", number).text), number);
    }

    assert_string_equal(intern_at(&table, 77), "name 77");
    intern_free(&table);
}

enum { MAX_SAMPLE = 700 };

// Fills in a sample, and returns its size. The round chooses how long it may be, how many distinct
// values it has, how skewed they are, and their unit. About a third of the values are zero.
static size_t random_sample(uint64_t *rng, int round, double values[MAX_SAMPLE])
{
    // The units range from tiny to vast. Some are exact in binary, and others are not.
    static const double UNITS[] = {1e-8, 1, 0x1p-23, 1e-3, 1e9};
    double unit = UNITS[round % LENGTH(UNITS)];
    int power = round % 7;
    size_t count = 1 + random_below(rng, round % 2 == 0 ? 5 : MAX_SAMPLE);
    size_t distinct = 1 + random_below(rng, round % 3 == 0 ? 40 : 1000);

    for (size_t index = 0; index < count; index++) {
        if (one_in(rng, 3))
            values[index] = 0;
        else
            values[index] = pow((double)random_below(rng, distinct), power) * unit;
    }
    return count;
}

static void expect_quantile(double found, const double *sorted, size_t count, double fraction)
{
    double wanted = gsl_stats_quantile_from_sorted_data(sorted, 1, count, fraction);
    assert_near(found, wanted, 1e-9 * wanted);
}

// Checks the statistics against GSL's. Sorts the values.
static void expect_stats(struct stats stats, double *values, size_t count)
{
    if (count == 0) {
        assert_true(stats.mean == 0 && stats.p50 == 0 && stats.max == 0);
        return;
    }

    gsl_sort(values, 1, count);
    assert_near(stats.mean, gsl_stats_mean(values, 1, count), 1e-12 * values[count - 1]);
    expect_quantile(stats.p50, values, count, 0.5);
    expect_quantile(stats.p95, values, count, 0.95);
    expect_quantile(stats.p99, values, count, 0.99);
    expect_quantile(stats.max, values, count, 1);
}

TEST(the_statistics_of_a_sample_match_a_sort)
{
    uint64_t rng = 4;
    for (int round = 0; round < 1400; round++) {
        double values[MAX_SAMPLE];
        size_t count = random_sample(&rng, round, values);
        double reordered[MAX_SAMPLE];
        memcpy(reordered, values, count * sizeof *values);

        struct stats stats = stats_of(reordered, count);

        expect_stats(stats, values, count);
    }
}

TEST(the_statistics_of_groups_match_a_sort)
{
    enum { GROUPS = 3 };
    uint64_t rng = 4;
    for (int round = 0; round < 1400; round++) {
        double values[MAX_SAMPLE];
        size_t count = random_sample(&rng, round, values);
        double reordered[MAX_SAMPLE];
        memcpy(reordered, values, count * sizeof *values);

        // Any of the groups may be empty.
        size_t second_cut = random_below(&rng, count + 1);
        size_t first_cut = random_below(&rng, second_cut + 1);
        const size_t bounds[GROUPS + 1] = {0, first_cut, second_cut, count};

        struct stats each[GROUPS];
        struct stats all;
        stats_of_groups(reordered, bounds, GROUPS, each, &all);

        for (size_t group = 0; group < GROUPS; group++)
            expect_stats(each[group], values + bounds[group], bounds[group + 1] - bounds[group]);
        expect_stats(all, values, count);
    }
}

enum { RELEASE_JOBS = 400 };

// How the planned end of each new entry compares with those before it.
enum end_pattern { ENDS_FALLING, ENDS_EQUAL, ENDS_RISING, ENDS_RANDOM };

// What a release list should hold, by job.
struct plain_releases {
    struct node_alloc allocs[RELEASE_JOBS]; // only their addresses matter
    bool is_present[RELEASE_JOBS];
    int64_t ends[RELEASE_JOBS];
    int64_t added_at[RELEASE_JOBS];
    size_t count;
};

static int64_t next_planned_end(enum end_pattern pattern, int64_t step, uint64_t *rng)
{
    if (pattern == ENDS_FALLING)
        return -step;
    if (pattern == ENDS_EQUAL)
        return 0;
    if (pattern == ENDS_RISING)
        return step;
    return (int64_t)random_below(rng, 100);
}

static struct release release_of(const struct plain_releases *plain, size_t job)
{
    return (struct release){.planned_end = plain->ends[job], .alloc = &plain->allocs[job]};
}

// The sooner end comes first. Of equal ends, the one that was added later does.
static bool release_precedes(const struct plain_releases *plain, size_t a, size_t b)
{
    if (plain->ends[a] != plain->ends[b])
        return plain->ends[a] < plain->ends[b];
    return plain->added_at[a] > plain->added_at[b];
}

static void expect_releases(const struct release_list *list, const struct plain_releases *plain)
{
    assert_int_equal(list->count, plain->count);

    size_t previous_job = 0;
    for (size_t index = 0; index < list->count; index++) {
        size_t job = (size_t)(list->items[index].alloc - plain->allocs);
        assert_true(plain->is_present[job]);
        assert_int_equal(list->items[index].planned_end, plain->ends[job]);
        if (index > 0)
            assert_true(release_precedes(plain, previous_job, job));
        previous_job = job;
    }
}

// Adds and removes random jobs, and checks the list after each step.
static void exercise_release_list(enum end_pattern pattern, uint64_t *rng)
{
    struct release_list list = {0};
    struct plain_releases plain = {0};

    for (int64_t step = 1; step < 20000; step++) {
        // The list grows and shrinks by turns.
        bool is_growing = step / 2500 % 2 == 0;
        size_t job = random_below(rng, RELEASE_JOBS);

        if (plain.is_present[job]) {
            if (!is_growing || one_in(rng, 4)) {
                release_list_remove(&list, release_of(&plain, job));
                plain.is_present[job] = false;
                plain.count--;
            }
        } else if (is_growing || one_in(rng, 30)) {
            plain.is_present[job] = true;
            plain.ends[job] = next_planned_end(pattern, step, rng);
            plain.added_at[job] = step;
            plain.count++;
            release_list_add(&list, release_of(&plain, job));
        }

        expect_releases(&list, &plain);
    }
    release_list_free(&list);
}

TEST(a_release_list_stays_in_order_of_end)
{
    uint64_t rng = 5;
    exercise_release_list(ENDS_FALLING, &rng);
    exercise_release_list(ENDS_EQUAL, &rng);
    exercise_release_list(ENDS_RISING, &rng);
    exercise_release_list(ENDS_RANDOM, &rng);
}

// Checks the order and the minima throughout a subtree, and returns how many entries it has.
static size_t expect_subtree(const struct queue_entry *entries, uint32_t root)
{
    if (root == NO_INDEX)
        return 0;

    const struct queue_entry *entry = &entries[root];
    int64_t min_limit = entry->limit;
    int64_t min_size = entry->size;
    if (entry->left != NO_INDEX) {
        const struct queue_entry *left = &entries[entry->left];
        assert_false(entry_precedes(entry, left));
        min_limit = min_i64(min_limit, left->min_limit);
        min_size = min_i64(min_size, left->min_size);
    }
    if (entry->right != NO_INDEX) {
        const struct queue_entry *right = &entries[entry->right];
        assert_true(entry_precedes(entry, right));
        min_limit = min_i64(min_limit, right->min_limit);
        min_size = min_i64(min_size, right->min_size);
    }
    assert_int_equal(entry->min_limit, min_limit);
    assert_int_equal(entry->min_size, min_size);

    return 1 + expect_subtree(entries, entry->left) + expect_subtree(entries, entry->right);
}

TEST(a_job_tree_knows_the_minima_of_each_subtree)
{
    enum { JOBS = 150 };
    struct queue_entry entries[JOBS];
    bool is_present[JOBS] = {0};
    uint32_t root = NO_INDEX;
    size_t count = 0;
    uint64_t rng = 6;

    for (uint64_t step = 0; step < 30000; step++) {
        // The number of distinct limits and memory sizes rises from 1 in each period of 6,000
        // steps, and to more in each than in the one before.
        size_t period = step / 6000;
        size_t distinct = 1 + period * (step / 1000 % 6);
        uint32_t job = random_below(&rng, JOBS);

        if (is_present[job]) {
            root = job_tree_remove(entries, root, job);
            count--;
        } else {
            entries[job] = (struct queue_entry){.sequence = step};
            entries[job].key = (int64_t)random_below(&rng, 5);
            entries[job].limit = (int64_t)random_below(&rng, distinct);
            entries[job].size = (int64_t)random_below(&rng, distinct);
            root = job_tree_insert(entries, root, job);
            count++;
        }
        is_present[job] = !is_present[job];

        assert_int_equal(expect_subtree(entries, root), count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_top_of_a_heap_has_the_lowest_key),
        cmocka_unit_test(a_bitset_finds_the_nearest_member_on_each_side),
        cmocka_unit_test(interning_numbers_each_text_once),
        cmocka_unit_test(the_statistics_of_a_sample_match_a_sort),
        cmocka_unit_test(the_statistics_of_groups_match_a_sort),
        cmocka_unit_test(a_release_list_stays_in_order_of_end),
        cmocka_unit_test(a_job_tree_knows_the_minima_of_each_subtree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
