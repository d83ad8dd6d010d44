// The load generator's parts, without a network: reading lists in pieces, histograms, and the
// ledger under answers that overlap.
#include "tests/support/sandbox.h"

#include "base/io/splitter.h"
#include "base/metrics/stats.h"
#include "base/util/memory.h"
#include "loadgen/tracking/head_estimate.h"
#include "loadgen/tracking/job_audit.h"

static uint64_t roll(uint64_t *rng, uint64_t sides)
{
    return (*rng = mix64(*rng)) % sides;
}

static json_t *random_value(uint64_t *rng, int depth)
{
    static const char *const TEXTS[] = {"",  "\\",         "\\\\\"",     "a\"}",
                                        "]", "\"jobs\":[", "\xc3\xa9\n", "{[,:"};
    uint64_t kind = roll(rng, depth < 3 ? 6 : 3);
    if (kind < 3)
        return kind == 0   ? json_string(TEXTS[roll(rng, LENGTH(TEXTS))])
               : kind == 1 ? json_integer((json_int_t)roll(rng, 1000))
                           : json_null();
    json_t *value = kind == 3 ? json_array() : json_object();
    for (uint64_t left = roll(rng, 4); left > 0; left--) {
        if (kind == 3)
            json_array_append_new(value, random_value(rng, depth + 1));
        else
            json_object_set_new(value, TEXTS[roll(rng, LENGTH(TEXTS))],
                                random_value(rng, depth + 1));
    }
    return value;
}

static const char *const KEYS[] = {"wante", "wanted", "z"};

// Puts the item together again from the values that the splitter found.
static void take_item(void *items, const struct span *values)
{
    json_t *item = json_object();
    for (size_t key = 0; key < LENGTH(KEYS); key++) {
        struct span span = values[key];
        json_t *value =
            json_loadb(span.start, (size_t)(span.end - span.start), JSON_DECODE_ANY, NULL);
        byte_array text = {0};
        if (json_is_string(value))
            assert_string_equal(skim_text(span, &text), json_string_value(value));
        array_free(&text);
        json_object_set_new(item, KEYS[key], value);
    }
    json_array_append_new(items, item);
}

static bool split(const char *text, size_t size, const char *key, uint64_t *rng, json_t *items)
{
    struct splitter splitter = {
        .key = key, .wanted = NAMES(KEYS), .take = take_item, .context = items};
    for (size_t at = 0, piece; at < size; at += piece) {
        piece = (size_t)min_i64((int64_t)roll(rng, 9) + 1, (int64_t)(size - at));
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
        uint64_t rng = seed;
        json_t *list = json_array();
        for (uint64_t left = roll(&rng, 4); left > 0; left--)
            json_array_append_new(list,
                                  json_pack("{so so so}", "wante", random_value(&rng, 0), "wanted",
                                            random_value(&rng, 0), "z", random_value(&rng, 0)));
        json_t *whole = seed % 2 ? json_incref(list)
                                 : json_pack("{so sO so}", "a", random_value(&rng, 0), "jobs", list,
                                             "z", random_value(&rng, 0));
        char *text = json_dumps(whole, seed % 3 ? JSON_COMPACT : JSON_INDENT(1));
        const char *key = seed % 2 ? NULL : "\"jobs\"";
        json_t *items = json_array();
        require(split(text, strlen(text), key, &rng, items) && json_equal(items, list), "%s", text);
        require(!split(text, roll(&rng, strlen(text)), key, &rng, items),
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
        uint64_t rng = seed;
        size_t count = 1 + roll(&rng, seed % 2 ? 5 : LENGTH(values));
        memset(halves, 0, sizeof halves);
        for (size_t index = 0; index < count; index++) {
            int64_t duration = (int64_t)roll(&rng, UINT64_C(2) << roll(&rng, 36));
            values[index] = in_seconds(duration);
            histogram_add(&halves[roll(&rng, 2)], duration);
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

static struct target target;
static struct ledger ledger;

static int64_t at(double seconds)
{
    return llround(seconds * SECOND);
}

static struct span tag_of(size_t job)
{
    return span_of_text(text_of("\"run-%zu\"", job));
}

static void submit_with_result(double sent, double answered, struct call_result result)
{
    size_t job = ledger.jobs.count;
    ledger_add_job(&ledger,
                   (struct job_plan){.submit = at(sent), .runtime = 10 * SECOND, .limit = NEVER});
    ledger_submit_sent(&ledger, job, at(sent));
    ledger_check(&ledger);
    ledger_submit_answered(&ledger, job, &result, at(answered));
    ledger_check(&ledger);
}

// The head acknowledges the job, with its tag for an id.
static void submit(double sent, double answered)
{
    struct call_result result = {.code = RESULT_OK, .value = tag_of(ledger.jobs.count)};
    submit_with_result(sent, answered, result);
}

static struct job_status status_of(size_t job, enum job_state state)
{
    return (struct job_status){
        .id = tag_of(job),
        .tag = tag_of(job),
        .state = state,
        .submitted = NEVER,
        .started = NEVER,
        .ended = NEVER,
    };
}

static void list_items(double sent, double answered, const struct job_status *items, size_t count)
{
    struct list_summary summary = ledger_list_begin(&ledger, at(sent));
    for (size_t index = 0; index < count; index++)
        ledger_list_item(&ledger, &summary, &items[index], at(answered));
    ledger_list_end(&ledger, &summary, at(answered));
    ledger_check(&ledger);
}

// A list that has only the first job, in this state.
static void list(double sent, double answered, enum job_state state)
{
    struct job_status status = status_of(0, state);
    list_items(sent, answered, &status, 1);
}

static void empty_list(double sent, double answered)
{
    list_items(sent, answered, NULL, 0);
}

static void find(uint32_t record, struct job_status status, double sent, double answered)
{
    struct call_times call = {.sent = at(sent), .answered = at(answered)};
    ledger_record_found(&ledger, record, &status, call);
    ledger_check(&ledger);
}

static void fail_to_find(uint32_t record, double sent, double answered)
{
    struct call_times call = {.sent = at(sent), .answered = at(answered)};
    ledger_record_not_found(&ledger, record, call);
    ledger_check(&ledger);
}

static int open_ledger(void **state)
{
    struct error error;
    target_init(&target, "ray", &error);
    target.http.timeout = MINUTE;
    ledger_init(&ledger, &target, "run");
    return sandbox_enter(state);
}

static int close_ledger(void **state)
{
    ledger_check(&ledger);
    ledger_free(&ledger);
    target_free(&target);
    return sandbox_leave(state);
}

#define FIRST (&ledger.jobs.items[0])

// The first job's findings, as in "lost stuck ".
static const char *findings(void)
{
    const char *names = "";
    for (size_t finding = 0; finding < JOB_FINDINGS; finding++)
        if (job_audit_findings(&ledger, FIRST).has[finding])
            names = text_of("%s%s ", names, JOB_FINDING_NAMES[finding]);
    return names;
}

TEST(a_list_from_before_the_answer_loses_nothing)
{
    submit(1, 3);
    for (int turn = 0; turn < 5; turn++)
        empty_list(2, 4 + turn);
    ledger_conclude(&ledger, at(9));
    assert_false(FIRST->problems.is_lost);
    empty_list(10, 11);
    assert_false(FIRST->problems.is_lost);
    ledger_conclude(&ledger, at(11));
    assert_string_equal(findings(), "lost ");
    list(12, 13, JOB_RUNNING);
    assert_string_equal(findings(), "");
    assert_int_equal(ledger_active_jobs(&ledger), 1);
}

TEST(a_job_that_only_the_list_lacks_is_not_lost)
{
    submit(1, 2);
    empty_list(3, 4);
    find(0, status_of(0, JOB_RUNNING), 5, 6);
    for (int turn = 0; turn < 5; turn++)
        empty_list(7 + turn, 8 + turn);
    ledger_conclude(&ledger, at(20));
    assert_false(FIRST->problems.is_lost);
}

TEST(an_overtaken_answer_is_not_a_step_backwards)
{
    submit(1, 2);
    find(0, status_of(0, JOB_COMPLETED), 14, 15);
    list(12, 16, JOB_RUNNING);
    assert_true(FIRST->observed.state == JOB_COMPLETED && !FIRST->problems.went_backwards);
    list(17, 18, JOB_RUNNING);
    assert_true(FIRST->observed.state == JOB_RUNNING && FIRST->problems.went_backwards);
}

TEST(an_id_that_passes_to_another_job_is_no_longer_ours)
{
    submit(1, 2);
    struct job_status others = status_of(0, JOB_RUNNING);
    others.tag = span_of_text("\"training\"");
    find(0, others, 3, 4);
    assert_true(FIRST->problems.is_lost);
    assert_int_equal(ledger.records.items[0].state, RECORD_GONE);
}

TEST(a_denial_from_before_the_answer_loses_nothing)
{
    submit(1, 3);
    fail_to_find(0, 2, 4);
    assert_string_equal(findings(), "");
    fail_to_find(0, 5, 6);
    assert_string_equal(findings(), "lost ");
}

TEST(a_duplicate_takes_over_when_the_primary_record_goes)
{
    submit(1, 2);
    struct job_status both[] = {status_of(0, JOB_RUNNING), status_of(0, JOB_PENDING)};
    both[1].id = span_of_text("\"copy\"");
    list_items(3, 4, both, LENGTH(both));
    assert_int_equal(FIRST->observed.state, JOB_RUNNING);

    fail_to_find(0, 5, 6);
    assert_string_equal(findings(), "duplicated ");
    assert_string_equal(ledger_record_id(&ledger, FIRST->record), "copy");
    fail_to_find(1, 7, 8);
    assert_string_equal(findings(), "lost duplicated ");
}

TEST(a_job_that_exists_after_a_timeout_is_unacknowledged)
{
    struct call_result timeout = {.code = RESULT_TIMEOUT, .delivery = DELIVERY_TIMED_OUT};
    submit_with_result(1, 2, timeout);
    assert_true(submit_may_land_later(FIRST->submit.state));
    assert_string_equal(findings(), "");

    list(3, 4, JOB_RUNNING);
    assert_string_equal(findings(), "unacknowledged ");
    assert_int_equal(ledger_active_jobs(&ledger), 1);
}

TEST(closing_a_job_freezes_it_but_not_its_record)
{
    submit(1, 2);
    list(3, 4, JOB_RUNNING);
    ledger_close_job(&ledger, 0, at(5));
    list(6, 7, JOB_CANCELLED);
    assert_int_equal(FIRST->observed.state, JOB_RUNNING);
    assert_int_equal(ledger.records.items[0].state, RECORD_FINISHED);
    assert_int_equal(ledger_active_jobs(&ledger), 0);
}

TEST(a_quote_is_cut_between_characters_and_repaired)
{
    const char *words = "\xff\xff";
    for (int letter = 0; letter < 200; letter++)
        words = text_of("%s\xc3\xa9", words);

    struct quote quote = quote_of(&target, span_of_text(words));
    assert_memory_equal(quote.text, "??\xc3\xa9", 4);
    assert_string_equal(quote.text + 236, "\xc3\xa9");
}

TEST(a_start_lies_between_two_polls)
{
    submit(1, 2);
    list(4, 5, JOB_PENDING);
    list(8, 9, JOB_RUNNING);
    assert_true(FIRST->observed.start.earliest == at(4) && FIRST->observed.start.latest == at(9));
    list(15, 16, JOB_COMPLETED);
    assert_int_equal(FIRST->observed.start.latest, at(6));
}

TEST(the_heads_stamps_serve_whatever_its_clock_says)
{
    submit(1, 3);
    submit(5, 5.01);
    struct job_status quick = status_of(1, JOB_PENDING);
    struct job_status slow = status_of(0, JOB_RUNNING);
    quick.submitted = HEAD_AHEAD + at(5.004);
    slow.submitted = HEAD_AHEAD + at(2.9);
    slow.started = HEAD_AHEAD + at(7);
    find(1, quick, 20, 21);
    find(0, slow, 20, 21);
    assert_in_range(at(7), FIRST->observed.start.earliest, FIRST->observed.start.latest);
    assert_true(window_error(FIRST->observed.start) < at(0.01));
}

TEST(the_values_of_a_head_model_are_recovered)
{
    for (int job = 0; job < 50; job++) {
        submit(0, 0.02 * (job + 1));
        ledger.jobs.items[job].observed.start =
            (struct time_window){at(2 * (job + 1) - 0.5), at(2 * (job + 1) + 0.5)};
    }
    struct head_estimate estimate = {0};
    head_estimate_update(&estimate, &ledger, 0);
    assert_int_equal(estimate.submit_time, at(0.02));
    assert_near(estimate.start_gap, at(2), at(0.01));
    // Starts after the first end may have waited for room.
    FIRST->observed.end = (struct time_window){at(3), at(3)};
    estimate = (struct head_estimate){0};
    head_estimate_update(&estimate, &ledger, 0);
    assert_int_equal(estimate.start_gap, 0);
}

#define LEDGER(test) cmocka_unit_test_setup_teardown(test, open_ledger, close_ledger)

TEST(a_status_that_a_list_overtook_does_not_discredit_lists)
{
    submit(1, 2);
    empty_list(4, 5);
    find(0, status_of(0, JOB_RUNNING), 3, 6);

    assert_false(ledger.lists_omit_jobs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_in_any_pieces_reads_as_jansson_reads_it),
        cmocka_unit_test(a_histogram_is_within_a_hundredth_of_the_sample),
        LEDGER(a_list_from_before_the_answer_loses_nothing),
        LEDGER(a_job_that_only_the_list_lacks_is_not_lost),
        LEDGER(an_overtaken_answer_is_not_a_step_backwards),
        LEDGER(an_id_that_passes_to_another_job_is_no_longer_ours),
        LEDGER(a_denial_from_before_the_answer_loses_nothing),
        LEDGER(a_duplicate_takes_over_when_the_primary_record_goes),
        LEDGER(a_job_that_exists_after_a_timeout_is_unacknowledged),
        LEDGER(closing_a_job_freezes_it_but_not_its_record),
        LEDGER(a_quote_is_cut_between_characters_and_repaired),
        LEDGER(a_start_lies_between_two_polls),
        LEDGER(the_heads_stamps_serve_whatever_its_clock_says),
        LEDGER(the_values_of_a_head_model_are_recovered),
        cmocka_unit_test_setup_teardown(a_status_that_a_list_overtook_does_not_discredit_lists,
                                        open_ledger, close_ledger),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
