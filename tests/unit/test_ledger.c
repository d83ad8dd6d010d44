// The load generator's parts, without a network: reading lists in pieces, histograms, and the
// ledger under answers that overlap.
#include "tests/support/sandbox.h"

#include "base/metrics/stats.h"
#include "base/util/memory.h"
#include "loadgen/tracking/audit.h"
#include "loadgen/tracking/estimate.h"

static uint64_t roll(uint64_t *dice, uint64_t sides)
{
    return (*dice = mix64(*dice)) % sides;
}

static json_t *random_value(uint64_t *dice, int depth)
{
    static const char *const TEXTS[] = {"",  "\\",         "\\\\\"",     "a\"}",
                                        "]", "\"jobs\":[", "\xc3\xa9\n", "{[,:"};
    uint64_t kind = roll(dice, depth < 3 ? 6 : 3);
    if (kind < 3)
        return kind == 0   ? json_string(TEXTS[roll(dice, LENGTH(TEXTS))])
               : kind == 1 ? json_integer((json_int_t)roll(dice, 1000))
                           : json_null();
    json_t *value = kind == 3 ? json_array() : json_object();
    for (uint64_t left = roll(dice, 4); left > 0; left--) {
        if (kind == 3)
            json_array_append_new(value, random_value(dice, depth + 1));
        else
            json_object_set_new(value, TEXTS[roll(dice, LENGTH(TEXTS))],
                                random_value(dice, depth + 1));
    }
    return value;
}

static void take_item(void *items, struct span item)
{
    json_t *tree = json_loadb(item.start, (size_t)(item.end - item.start), 0, NULL);
    struct span member = skim_member(item, "wanted");
    json_t *value =
        json_loadb(member.start, (size_t)(member.end - member.start), JSON_DECODE_ANY, NULL);
    require(json_equal(value, json_object_get(tree, "wanted")), "%.*s",
            (int)(item.end - item.start), item.start);
    byte_array text = {0};
    if (json_is_string(value))
        assert_string_equal(skim_text(member, &text), json_string_value(value));
    array_free(&text);
    json_decref(value);
    json_array_append_new(items, tree);
}

static bool split(const char *text, size_t size, const char *key, uint64_t *dice, json_t *items)
{
    struct splitter splitter = {key, take_item, .context = items};
    for (size_t at = 0, piece; at < size; at += piece) {
        piece = (size_t)min_i64((int64_t)roll(dice, 9) + 1, (int64_t)(size - at));
        char *copy =
            memcpy(memory_zeroed(piece, 1), text + at, piece); // so that a sanitizer sees overruns
        splitter_feed(&splitter, copy, piece);
        free(copy);
    }
    bool is_whole = splitter_is_whole(&splitter);
    splitter_free(&splitter);
    return is_whole;
}

TEST(a_list_in_any_pieces_reads_as_jansson_reads_it)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        uint64_t dice = seed;
        json_t *list = json_array();
        for (uint64_t left = roll(&dice, 4); left > 0; left--)
            json_array_append_new(list,
                                  json_pack("{so so so}", "wante", random_value(&dice, 0), "wanted",
                                            random_value(&dice, 0), "z", random_value(&dice, 0)));
        json_t *whole = seed % 2 ? json_incref(list)
                                 : json_pack("{so sO so}", "a", random_value(&dice, 0), "jobs",
                                             list, "z", random_value(&dice, 0));
        char *text = json_dumps(whole, seed % 3 ? JSON_COMPACT : JSON_INDENT(1));
        const char *key = seed % 2 ? NULL : "\"jobs\"";
        json_t *items = json_array();
        require(split(text, strlen(text), key, &dice, items) && json_equal(items, list), "%s",
                text);
        require(!split(text, roll(&dice, strlen(text)), key, &dice, items),
                "a part passed for all of %s", text);
        free(text);
        json_decref(items);
        json_decref(whole);
        json_decref(list);
    }
}

TEST(a_histogram_is_within_a_hundredth_of_the_sample)
{
    static double values[5000];
    static struct histogram halves[2];
    for (uint64_t seed = 0; seed < 50; seed++) {
        uint64_t dice = seed;
        size_t count = 1 + roll(&dice, seed % 2 ? 5 : LENGTH(values));
        memset(halves, 0, sizeof halves);
        for (size_t index = 0; index < count; index++) {
            int64_t duration = (int64_t)roll(&dice, UINT64_C(2) << roll(&dice, 36));
            values[index] = in_seconds(duration);
            histogram_add(&halves[roll(&dice, 2)], duration);
        }
        histogram_join(&halves[0], &halves[1]);
        struct stats exact = stats_of(values, count);
        assert_near(histogram_mean(halves), exact.mean, 1e-9 * exact.mean);
        assert_near(histogram_quantile(halves, 0.5), exact.p50, 0.008 * exact.p50);
        assert_near(histogram_quantile(halves, 0.99), exact.p99, 0.008 * exact.p99);
        assert_near(histogram_quantile(halves, 1), exact.max, 0);
    }
}

#define HEAD_AHEAD (1000 * YEAR / 20)

static struct target target = {.api = &RAY_API, .access = {.timeout = MINUTE}};
static struct ledger ledger;

static struct span span_of(const char *text)
{
    return (struct span){text, strchr(text, '\0')};
}

static int64_t at(double seconds)
{
    return llround(seconds * SECOND);
}

static void submit(double sent, double answered)
{
    size_t index = ledger.bookings.count;
    ledger_book(&ledger,
                (struct booking){.planned = at(sent), .runtime = 10 * SECOND, .limit = NEVER});
    ledger_sent(&ledger, index, at(sent));
    ledger_answered(&ledger, index,
                    &(struct ruling){.value = span_of(text_of("\"run-%zu\"", index))},
                    at(answered));
}

static struct sighting sighting_of(size_t index, enum job_state state)
{
    struct span mark = span_of(text_of("\"run-%zu\"", index));
    return (struct sighting){mark, mark, state, NEVER, NEVER, .ended = NEVER};
}

// With the first job in this state; JOB_STATES leaves it out.
static void list(double asked, double heard, enum job_state state)
{
    struct census census = ledger_begin_census(&ledger, at(asked));
    struct sighting sighting = sighting_of(0, state);
    if (state != JOB_STATES)
        ledger_listed(&ledger, &census, &sighting, at(heard));
    ledger_end_census(&ledger, &census, at(heard));
}

static void tell(size_t index, struct sighting sighting, double asked, double heard)
{
    ledger_told(&ledger, (uint32_t)index, &sighting, (struct window){at(asked), at(heard)});
}

static int open_ledger(void **state)
{
    ledger_init(&ledger, &target, "run");
    return sandbox_enter(state);
}

static int close_ledger(void **state)
{
    ledger_free(&ledger);
    return sandbox_leave(state);
}

#define FIRST (&ledger.bookings.items[0])

TEST(a_list_from_before_the_answer_loses_nothing)
{
    submit(1, 3);
    for (int turn = 0; turn < 5; turn++)
        list(2, 4 + turn, JOB_STATES);
    ledger_conclude(&ledger, at(9));
    assert_false(FIRST->is_lost);
    list(10, 11, JOB_STATES);
    assert_false(FIRST->is_lost);
    ledger_conclude(&ledger, at(11));
    assert_int_equal(audit_findings(&ledger, FIRST), 1 << AUDIT_LOST);
    list(12, 13, JOB_RUNNING);
    assert_int_equal(audit_findings(&ledger, FIRST), 0);
    assert_int_equal(ledger.open, 1);
}

TEST(a_job_that_only_the_list_lacks_is_not_lost)
{
    submit(1, 2);
    list(3, 4, JOB_STATES);
    tell(0, sighting_of(0, JOB_RUNNING), 5, 6);
    for (int turn = 0; turn < 5; turn++)
        list(7 + turn, 8 + turn, JOB_STATES);
    ledger_conclude(&ledger, at(20));
    assert_false(FIRST->is_lost);
}

TEST(an_overtaken_answer_is_not_a_step_backwards)
{
    submit(1, 2);
    tell(0, sighting_of(0, JOB_COMPLETED), 14, 15);
    list(12, 16, JOB_RUNNING);
    assert_true(FIRST->state == JOB_COMPLETED && !FIRST->went_backwards);
    list(17, 18, JOB_RUNNING);
    assert_true(FIRST->state == JOB_RUNNING && FIRST->went_backwards);
}

TEST(an_id_that_passes_to_another_job_is_no_longer_ours)
{
    submit(1, 2);
    struct sighting others = sighting_of(0, JOB_RUNNING);
    others.mark = span_of("\"training\"");
    tell(0, others, 3, 4);
    assert_true(FIRST->is_lost);
    assert_int_equal(ledger.records.items[0].presence, PRESENCE_GONE);
}

TEST(a_start_lies_between_two_polls)
{
    submit(1, 2);
    list(4, 5, JOB_PENDING);
    list(8, 9, JOB_RUNNING);
    assert_true(FIRST->start.low == at(4) && FIRST->start.high == at(9));
    list(15, 16, JOB_COMPLETED);
    assert_int_equal(FIRST->start.high, at(6));
}

TEST(the_heads_stamps_serve_whatever_its_clock_says)
{
    submit(1, 3);
    submit(5, 5.01);
    struct sighting quick = sighting_of(1, JOB_PENDING);
    struct sighting slow = sighting_of(0, JOB_RUNNING);
    quick.submitted = HEAD_AHEAD + at(5.004);
    slow.submitted = HEAD_AHEAD + at(2.9);
    slow.started = HEAD_AHEAD + at(7);
    tell(1, quick, 20, 21);
    tell(0, slow, 20, 21);
    assert_in_range(at(7), FIRST->start.low, FIRST->start.high);
    assert_true(window_error(FIRST->start) < at(0.01));
}

TEST(the_values_of_a_head_model_are_recovered)
{
    for (int job = 0; job < 50; job++) {
        submit(0, 0.02 * (job + 1));
        ledger.bookings.items[job].start =
            (struct window){at(2 * (job + 1) - 0.5), at(2 * (job + 1) + 0.5)};
    }
    struct head_estimate estimate = {0};
    estimate_head(&ledger, 0, &estimate);
    assert_int_equal(estimate.submit_time, at(0.02));
    assert_near(estimate.start_gap, at(2), at(0.01));
    // Starts after the first end may have waited for room.
    FIRST->end = (struct window){at(3), at(3)};
    estimate = (struct head_estimate){0};
    estimate_head(&ledger, 0, &estimate);
    assert_int_equal(estimate.start_gap, 0);
}

#define LEDGER(test) cmocka_unit_test_setup_teardown(test, open_ledger, close_ledger)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_in_any_pieces_reads_as_jansson_reads_it),
        cmocka_unit_test(a_histogram_is_within_a_hundredth_of_the_sample),
        LEDGER(a_list_from_before_the_answer_loses_nothing),
        LEDGER(a_job_that_only_the_list_lacks_is_not_lost),
        LEDGER(an_overtaken_answer_is_not_a_step_backwards),
        LEDGER(an_id_that_passes_to_another_job_is_no_longer_ours),
        LEDGER(a_start_lies_between_two_polls),
        LEDGER(the_heads_stamps_serve_whatever_its_clock_says),
        LEDGER(the_values_of_a_head_model_are_recovered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
