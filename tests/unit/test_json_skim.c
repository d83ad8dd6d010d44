// Picking values out of JSON, and splitting a list that arrives in pieces.
#include "tests/support/check.h"

#include "base/io/skim.h"
#include "base/io/splitter.h"

static struct span span_of(const char *text)
{
    return (struct span){.start = text, .end = text + strlen(text)};
}

TEST(members_are_found_as_they_are_written)
{
    static const char *const KEYS[] = {"text", "number", "nested", "flag", "nothing", "absent"};
    struct span values[LENGTH(KEYS)];
    skim_members(span_of(" {\"nested\" : {\"absent\": [1]}, \"text\": \"a\\\"}\", \"flag\":true,"
                         "\"nothing\":\n null , \"number\": 12.5}"),
                 NAMES(KEYS), values);

    assert_true(skim_is(values[0], "\"a\\\"}\""));
    assert_int_equal(skim_number(values[1], -1), 12);
    assert_true(skim_is(values[2], "{\"absent\": [1]}"));
    assert_true(skim_is(values[3], "true"));
    assert_true(skim_is(values[4], "null"));
    assert_null(values[5].start);
}

TEST(broken_json_gives_only_the_members_before_the_fault)
{
    struct span broken = span_of("{\"a\": 1, \"b\": [2, }, \"c\": 3}");
    assert_true(skim_is(skim_member(broken, "a"), "1"));
    assert_null(skim_member(broken, "b").start);
    assert_null(skim_member(broken, "c").start);
    assert_null(skim_member(span_of("<html>"), "a").start);
    assert_null(skim_member((struct span){0}, "a").start);
}

TEST(the_first_item_may_be_any_value)
{
    assert_true(skim_is(skim_first(span_of("[ {\"a\": [1]}, 2]")), "{\"a\": [1]}"));
    assert_true(skim_is(skim_first(span_of("[7]")), "7"));
    assert_true(skim_is(skim_first(span_of("\"bare\"")), "\"bare\""));
    assert_null(skim_first(span_of("[ ]")).start);
}

static const char *const WANTED[] = {"b", "name"};

// Writes an item as (B;NAME).
static void append_item(void *items, const struct span *values)
{
    for (size_t index = 0; index < LENGTH(WANTED); index++) {
        bytes_put(items, index == 0 ? "(" : ";");
        bytes_append(items, values[index].start, (size_t)(values[index].end - values[index].start));
    }
    bytes_put(items, ")");
}

TEST(a_list_is_split_from_its_envelope)
{
    const struct {
        const char *text;
        const char *items;
        const char *envelope;
        bool is_whole;
    } CASES[] = {
        {"{\"a\":[{}],\"jobs\":[ {\"b\":[{}]} , {} ],\"z\":1}", "([{}];)(;)",
         "{\"a\":[{}],\"jobs\":[],\"z\":1}", true},
        {"{\"jobs\":[{\"name\":\"caf\xe9\"}]}", "(;\"caf\xe9\")", "{\"jobs\":[]}", true},
        {"{\"jobs\":[{\"b\" : 125 ,\"c\":{\"name\":1}},{\"name\":null,\"b\":{\"b\":2}},{\"b\":7}]}",
         "(125;)({\"b\":2};null)(7;)", "{\"jobs\":[]}", true},
        {"{\"a\":{\"jobs\":[{}]}}", "", "{\"a\":{\"jobs\":[{}]}}", false},
        {"{\"jobs\":[{},1,{}]}", "(;)", "{\"jobs\":[", false},
        {"{\"jobs\":[{},{\"b\"}]}", "(;)", "{\"jobs\":[", false},
        {"{\"jobs\":[]} and more", "", "{\"jobs\":[]} and more", false},
        {"<html>Bad Gateway</html>", "", "<html>Bad Gateway</html>", false},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const char *text = CASES[index].text;
        for (size_t cut = 0; cut <= strlen(text); cut++) {
            byte_array items = {0};
            bytes_put(&items, "");
            struct splitter splitter = {
                .key = "\"jobs\"", .wanted = NAMES(WANTED), .take = append_item, .context = &items};
            splitter_feed(&splitter, text, cut);
            splitter_feed(&splitter, text + cut, strlen(text) - cut);

            assert_string_equal(items.items, CASES[index].items);
            assert_string_equal(splitter.envelope.items, CASES[index].envelope);
            assert_int_equal(splitter_is_whole(&splitter), CASES[index].is_whole);
            splitter_free(&splitter);
            array_free(&items);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_are_found_as_they_are_written),
        cmocka_unit_test(broken_json_gives_only_the_members_before_the_fault),
        cmocka_unit_test(the_first_item_may_be_any_value),
        cmocka_unit_test(a_list_is_split_from_its_envelope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
