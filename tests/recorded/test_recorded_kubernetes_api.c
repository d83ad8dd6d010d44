// What `stress` makes of the answers of a real Kubernetes API server.
#include "base/io/splitter.h"
#include "loadgen/targets/quote.h"
#include "tests/support/sandbox.h"

static struct target target;

static int enter(void **state)
{
    struct error error;
    require(target_init(&target, "kubernetes", &error), "%s", error.text);
    return sandbox_enter(state);
}

static int leave(void **state)
{
    target_free(&target);
    return sandbox_leave(state);
}

static const json_t *exchange(const char *note)
{
    const char *line =
        strstr(read_file(RECORDED "/kubernetes/exchanges.jsonl"), text_of("{\"note\":\"%s", note));
    require(line, "no exchange has the note %s", note);
    return parsed(text_of("%.*s", (int)strcspn(line, "\n"), line));
}

static struct span span_of(const json_t *tree)
{
    if (json_is_string(tree))
        return span_of_text(json_string_value(tree));

    char *text = json_dump_exact(tree);
    struct span span = span_of_text(text_of("%s", text));
    free(text);
    return span;
}

static struct span body_of(const char *note)
{
    return span_of(json_object_get(exchange(note), "response_body"));
}

static struct call_result result_of(enum call_kind kind, const char *note)
{
    struct http_response response = {
        .status = (int)json_number_at(exchange(note), "status"),
        .body = body_of(note),
    };
    return target_read_response(&target, kind, &response);
}

static const struct span *values_of(struct span object)
{
    static struct span values[SPLITTER_MAX_WANTED];
    skim_members(object, *target.api->record_keys, values);
    return values;
}

static const struct span *first_item_of(const char *note)
{
    return values_of(skim_first(skim_member(body_of(note), "items")));
}

static struct job_status job_in(struct span object)
{
    struct job_status status;
    assert_true(target_read_record(&target, object, &status));
    return status;
}

static struct change change_in(const char *note, size_t index)
{
    const json_t *line = json_array_get(json_object_get(exchange(note), "events"), index);
    return target.api->pods->read_change(span_of(line));
}

TEST(each_status_has_its_meaning)
{
    assert_true(skim_is(result_of(CALL_SUBMIT, "create").value, "\"one\""));
    assert_int_equal(result_of(CALL_DELETE, "delete, Background").code, RESULT_OK);
    assert_int_equal(result_of(CALL_STATUS, "404: get").code, RESULT_NO_SUCH_JOB);
    assert_int_equal(result_of(CALL_LIST, "410: a continue token").code, RESULT_EXPIRED);
    assert_int_equal(result_of(CALL_SUBMIT, "429").code, RESULT_THROTTLED);
    assert_int_equal(result_of(CALL_LIST, "401").blame, BLAME_ACCESS);
    assert_int_equal(result_of(CALL_SUBMIT, "409").blame, BLAME_REQUEST);
    assert_contains(result_of(CALL_SUBMIT, "403 quota").cause.text, "a quota");
}

TEST(a_refusal_that_every_job_would_get_stops_the_test)
{
    struct error error;
    assert_false(target.api->check_submit_answer(&target, body_of("404: no such"), NULL, &error));
    assert_contains(error.text, "--namespace");
    assert_false(target.api->check_submit_answer(&target, body_of("400: unknown"), NULL, &error));
    assert_contains(error.text, "spec.paralelism");
    assert_true(target.api->check_submit_answer(&target, body_of("429"), NULL, &error));
}

TEST(a_job_has_ended_only_with_its_last_condition)
{
    // It is active, then ready, and then has met its success criteria.
    for (size_t index = 0; index < 4; index++)
        assert_int_equal(job_in(change_in("watch Jobs", index).object).state, JOB_PENDING);

    struct job_status complete = job_in(change_in("watch Jobs", 4).object);
    assert_int_equal(complete.state, JOB_COMPLETED);
    assert_int_equal(complete.ended - complete.submitted, 3 * SECOND);

    struct job_status late = job_in(body_of("get: deadline exceeded"));
    assert_int_equal(late.state, JOB_FAILED);
    assert_true(skim_is(late.cause, "\"DeadlineExceeded\""));

    assert_true(job_in(body_of("get: suspended")).is_suspended);
    assert_false(job_in(body_of("get: fits no node")).is_suspended);
}

TEST(a_pod_passes_its_stages)
{
    const struct pod_api *api = target.api->pods;
    struct pod_status pod;
    for (size_t stage = 0; stage < POD_STAGES; stage++) {
        pod = api->read_pod(values_of(change_in("watch pods", stage).object));
        assert_int_equal(pod.stage, stage);
    }
    assert_int_equal(pod.reached[POD_SUCCEEDED] - pod.reached[POD_BOUND], 2 * SECOND);

    assert_int_equal(api->read_pod(first_item_of("its pods: failed")).stage, POD_RUNNING);
    pod = api->read_pod(first_item_of("its pods: unschedulable"));
    assert_int_equal(pod.stage, POD_CREATED);
    assert_int_equal(pod.pending_reason, PENDING_RESOURCES);

    struct pod_refusal refusal = api->read_refusal(first_item_of("quota: only its events"));
    assert_true(refusal.is_by_quota);
    assert_true(skim_is(refusal.tag, "\"over\""));
}

TEST(watches_and_pages_say_how_to_go_on)
{
    assert_int_equal(change_in("watch Jobs", 5).kind, CHANGE_REMOVAL);
    assert_int_equal(change_in("410 inside a 200", 0).kind, CHANGE_ERROR);

    struct change bookmark = change_in("watch with bookmarks", 0);
    assert_int_equal(bookmark.kind, CHANGE_BOOKMARK);
    assert_true(skim_is(bookmark.version, "\"540\""));

    assert_non_null(target.api->pods->read_page(body_of("list: page 1")).next.start);
    struct list_page last = target.api->pods->read_page(body_of("list: page 3"));
    assert_null(last.next.start);
    assert_true(skim_is(last.version, "\"405\""));
}

#define ON_TARGET(test) cmocka_unit_test_setup_teardown(test, enter, leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_TARGET(each_status_has_its_meaning),
        ON_TARGET(a_refusal_that_every_job_would_get_stops_the_test),
        ON_TARGET(a_job_has_ended_only_with_its_last_condition),
        ON_TARGET(a_pod_passes_its_stages),
        ON_TARGET(watches_and_pages_say_how_to_go_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
