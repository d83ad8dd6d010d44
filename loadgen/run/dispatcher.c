#include "loadgen/run/dispatcher.h"

#include "base/io/splitter.h"
#include "base/util/clock.h"
#include "base/util/memory.h"
#include "loadgen/run/call_in_flight.h"
#include "loadgen/targets/credential.h"

#define PROGRESS_INTERVAL (SECOND / 5)

enum { HTTP_UNAUTHORIZED = 401 };

struct dispatcher *dispatcher_create(struct target *target, const struct load_config *config,
                                     struct http_client *client, const char *run,
                                     FILE *requests_csv)
{
    struct dispatcher *dispatcher = memory_zeroed(1, sizeof *dispatcher);
    dispatcher->target = target;
    dispatcher->config = config;
    dispatcher->client = client;
    dispatcher->requests_csv = requests_csv;
    dispatcher->start = clock_now(CLOCK_MONOTONIC);
    dispatcher->next_progress = LONG_AGO;
    dispatcher->throttled_until = LONG_AGO;
    ledger_init(&dispatcher->ledger, target, run);

    dispatcher->watcher = (struct watcher){
        .ledger = &dispatcher->ledger,
        .tally = &dispatcher->tally,
        .client = client,
        .start = &dispatcher->start,
    };
    if (config->follow == FOLLOW_WATCH)
        watcher_start(&dispatcher->watcher);

    if (requests_csv)
        call_log_write_header(requests_csv);
    return dispatcher;
}

void dispatcher_destroy(struct dispatcher *dispatcher)
{
    if (!dispatcher)
        return;

    watcher_free(&dispatcher->watcher);
    ledger_free(&dispatcher->ledger);
    tally_clear(&dispatcher->tally);
    heap_free(&dispatcher->cancels);
    call_request_free(&dispatcher->request);
    free(dispatcher);
}

int64_t dispatcher_now(const struct dispatcher *dispatcher)
{
    return clock_now(CLOCK_MONOTONIC) - dispatcher->start;
}

// Answers to submits

// A head cannot be tested if it accepts none of this user's jobs, or makes other jobs of them.
static bool check_submit_answer(struct dispatcher *dispatcher, const struct http_response *response,
                                const struct call_result *result, struct error *error)
{
    const struct target *target = dispatcher->target;
    bool is_denied = result->code == RESULT_ERROR && result->blame == BLAME_ACCESS;
    if (is_denied && !dispatcher->has_accepted_job) {
        target_explain_denial(target, result, error);
        error_prefix(error, "no job may be submitted to ");
        return false;
    }

    if (response->delivery != DELIVERY_ANSWERED || !target->api->check_submit_answer)
        return true;
    return target->api->check_submit_answer(target, response->body, dispatcher->warnings, error);
}

// For how long after the end of its call a submit may still be on its way through the head.
static int64_t time_to_land(const struct dispatcher *dispatcher, const struct call_result *result)
{
    if (result->code == RESULT_OK)
        return 0;

    int64_t longest = min_i64(dispatcher->config->patience, dispatcher->target->http.timeout);
    if (result->code == RESULT_TIMEOUT)
        return longest;
    return min_i64(dispatcher->config->poll_interval, longest);
}

static void finish_submit(const struct call_in_flight *call, const struct http_response *response,
                          const struct call_result *result)
{
    struct dispatcher *dispatcher = call->dispatcher;
    int64_t now = call->entry.answered;

    dispatcher->submits_in_flight--;
    if (result->code == RESULT_OK)
        dispatcher->has_accepted_job = true;
    if (!dispatcher->is_aborted)
        dispatcher->is_aborted =
            !check_submit_answer(dispatcher, response, result, &dispatcher->abort_error);

    ledger_submit_answered(&dispatcher->ledger, call->job, result, now);
    dispatcher->lists.complete_from =
        max_i64(dispatcher->lists.complete_from, now + time_to_land(dispatcher, result));

    // If the job's owner wanted to stop it while its submit was in flight, that is due again.
    if (dispatcher->ledger.jobs.items[call->job].stop.is_wanted)
        heap_set(&dispatcher->cancels, (uint32_t)call->job, now, call->job);
}

// Answers about one record

static void send_record_call(struct dispatcher *dispatcher, struct call_entry entry,
                             uint32_t record, bool precedes_stop);

static bool deletes_record(const struct target *target, enum call_kind kind)
{
    return kind == CALL_DELETE || (kind == CALL_STOP && target->api->stop_deletes);
}

static void note_stop_accepted(const struct call_in_flight *call)
{
    struct ledger *ledger = &call->dispatcher->ledger;
    if (call->entry.purpose == PURPOSE_CLEANUP) {
        ledger->records.items[call->record].cleanup.stop_accepted = call->entry.answered;
        return;
    }

    struct job_stop *stop = &ledger->jobs.items[call->job].stop;
    stop->accepted = min_i64(stop->accepted, call->entry.answered);
}

static void finish_record_call(const struct call_in_flight *call, const struct call_result *result,
                               const struct job_status *status)
{
    struct ledger *ledger = &call->dispatcher->ledger;
    enum call_kind kind = call->entry.kind;
    struct call_times times = {.sent = call->entry.sent, .answered = call->entry.answered};

    // A job may have no logs and still exist.
    if (result->code == RESULT_NO_SUCH_JOB && kind != CALL_LOGS)
        ledger_record_not_found(ledger, call->record, times);
    if (call_has_failed(result) && result->delivery == DELIVERY_ANSWERED && kind == CALL_STOP)
        ledger_stop_refused(ledger, call->record, result);
    if (result->code != RESULT_OK)
        return;

    if (kind == CALL_STATUS)
        ledger_record_found(ledger, call->record, status, times);
    else if (kind == CALL_STOP)
        note_stop_accepted(call);
    if (deletes_record(ledger->target, kind))
        ledger_record_deleted(ledger, call->record, times.answered);

    if (call->precedes_stop && record_is_live(&ledger->records.items[call->record])) {
        struct call_entry stop = {
            .kind = CALL_STOP,
            .purpose = PURPOSE_LOAD,
            .planned = times.answered,
        };
        send_record_call(call->dispatcher, stop, call->record, false);
    }
}

// Any answer

// Returns what the response means. For a successful status call, it also sets `status`.
static struct call_result read_response(const struct call_in_flight *call,
                                        struct http_response response, struct job_status *status)
{
    // A list's items have been read already. What was around them may hold errors.
    if (call->splitter.envelope.count > 0)
        response.body = span_of_bytes(&call->splitter.envelope);

    const struct target *target = call->dispatcher->target;
    struct call_result result = target_read_response(target, call->entry.kind, &response);
    if (result.code != RESULT_OK)
        return result;

    bool is_readable = true;
    if (call->entry.kind == CALL_LIST)
        is_readable = splitter_is_whole(&call->splitter);
    else if (call->entry.kind == CALL_STATUS)
        is_readable = target_read_record(target, result.value, status);

    if (!is_readable)
        call_result_set_unreadable(&result, response.body);
    return result;
}

static void note_last_answer(struct last_answers *last, const struct call_result *result,
                             int64_t now)
{
    if (result->code == RESULT_OK || result->code == RESULT_NO_SUCH_JOB)
        last->success = now;
    if (call_has_failed(result))
        last->failure = now;
    if (result->code == RESULT_TIMEOUT)
        last->timeout = now;
}

static void log_call(const struct call_in_flight *call, const struct http_response *response,
                     const struct call_result *result)
{
    struct dispatcher *dispatcher = call->dispatcher;
    call_log_count(&call->entry, response, result, dispatcher->target, &dispatcher->tally);
    if (!dispatcher->requests_csv)
        return;

    struct call_entry row = call->entry;
    bool is_whole_list = list_call_is_for_ledger(call) && !target_has_pods(dispatcher->target);
    if (is_whole_list && result->code == RESULT_OK) {
        row.live = call->list.live;
        row.stored = call->list.stored;
    }

    struct phrase tag = {0};
    if (row.kind != CALL_LIST)
        tag = ledger_job_tag(&dispatcher->ledger, call->job);
    call_log_write_row(&row, response, result, tag.text, dispatcher->requests_csv);
}

static void on_response(void *context, const struct http_response *response)
{
    struct call_in_flight *call = context;
    struct dispatcher *dispatcher = call->dispatcher;
    call->entry.answered = dispatcher_now(dispatcher);
    dispatcher->in_flight[call->entry.purpose]--;

    struct job_status status;
    struct call_result result = read_response(call, *response, &status);
    note_last_answer(&dispatcher->last, &result, call->entry.answered);
    log_call(call, response, &result);
    if (result.code == RESULT_THROTTLED)
        dispatcher->throttled_until = call->entry.answered + response->retry_after;
    if (response->status == HTTP_UNAUTHORIZED)
        dispatcher->target->renewal.is_refused = true;

    if (call->entry.kind == CALL_SUBMIT)
        finish_submit(call, response, &result);
    else if (call->entry.kind != CALL_LIST)
        finish_record_call(call, &result, &status);
    else
        list_call_finish(call, result.code == RESULT_OK);

    splitter_free(&call->splitter);
    free(call);
}

// Sending

struct call_in_flight *dispatcher_prepare_call(struct dispatcher *dispatcher,
                                               struct call_entry entry, struct call_args args)
{
    args.kind = entry.kind;
    args.run = dispatcher->ledger.run.text;
    target_write_request(dispatcher->target, &args, &dispatcher->request);

    entry.sent = dispatcher_now(dispatcher);
    if (entry.purpose != PURPOSE_LOAD)
        entry.planned = entry.sent;
    entry.live = ledger_live_on_head(&dispatcher->ledger);
    entry.stored = ledger_stored_on_head(&dispatcher->ledger);

    struct call_in_flight *call = memory_zeroed(1, sizeof *call);
    call->dispatcher = dispatcher;
    call->entry = entry;
    return call;
}

static void count_lag(struct dispatcher *dispatcher, const struct call_entry *entry)
{
    histogram_add(&dispatcher->tally.timings[TIMING_LAG], entry->sent - entry->planned);

    bool is_stalled = stall_watch_send(&dispatcher->stalls, entry->planned, entry->sent);
    tally_count_if(&dispatcher->tally, COUNT_STALLED_CALLS, is_stalled);
}

void dispatcher_send_call(struct call_in_flight *call)
{
    struct dispatcher *dispatcher = call->dispatcher;
    const struct call_entry *entry = &call->entry;

    dispatcher->in_flight[entry->purpose]++;
    tally_raise_peak(&dispatcher->tally, PEAK_IN_FLIGHT, dispatcher->in_flight[PURPOSE_LOAD]);
    if (entry->purpose == PURPOSE_LOAD)
        count_lag(dispatcher, entry);

    struct http_request request = {
        .method = dispatcher->request.method,
        .path = dispatcher->request.path.items,
        .on_done = on_response,
        .context = call,
    };
    if (dispatcher->request.body.count > 0)
        request.body = dispatcher->request.body.items;
    if (entry->kind == CALL_LIST)
        request.on_chunk = list_call_read_chunk;
    http_client_send(dispatcher->client, &request);
}

void dispatcher_submit(struct dispatcher *dispatcher, size_t job, enum call_purpose purpose)
{
    const struct job_plan *plan = &dispatcher->ledger.jobs.items[job].plan;
    struct phrase tag = ledger_job_tag(&dispatcher->ledger, job);
    struct sleep_job sleep_job = job_plan_to_send(plan, tag.text);

    struct call_entry entry = {.kind = CALL_SUBMIT, .purpose = purpose, .planned = plan->submit};
    struct call_in_flight *call =
        dispatcher_prepare_call(dispatcher, entry, (struct call_args){.job = &sleep_job});
    call->job = job;

    ledger_submit_sent(&dispatcher->ledger, job, call->entry.sent);
    dispatcher->submits_in_flight++;
    dispatcher_send_call(call);
}

static void send_record_call(struct dispatcher *dispatcher, struct call_entry entry,
                             uint32_t record, bool precedes_stop)
{
    struct ledger *ledger = &dispatcher->ledger;
    struct call_args args = {.id = ledger_record_id(ledger, record)};
    struct call_in_flight *call = dispatcher_prepare_call(dispatcher, entry, args);
    call->job = ledger->records.items[record].job;
    call->record = record;
    call->precedes_stop = precedes_stop;

    if (deletes_record(dispatcher->target, entry.kind))
        ledger->records.items[record].cleanup.is_delete_sent = true;
    dispatcher_send_call(call);
}

static bool is_id_our_tag(const struct ledger *ledger, uint32_t record)
{
    struct phrase tag = ledger_job_tag(ledger, ledger->records.items[record].job);
    return strcmp(ledger_record_id(ledger, record), tag.text) == 0;
}

void dispatcher_send_load(struct dispatcher *dispatcher, enum call_kind kind, uint32_t record,
                          int64_t planned)
{
    struct call_entry entry = {.kind = kind, .purpose = PURPOSE_LOAD, .planned = planned};
    if (kind == CALL_LIST) {
        list_call_send(dispatcher, entry);
        return;
    }

    // An id that the head chose may have passed to somebody else's job since we last saw it.
    bool must_look_first = kind == CALL_STOP && !is_id_our_tag(&dispatcher->ledger, record);
    if (must_look_first)
        entry.kind = CALL_STATUS;
    send_record_call(dispatcher, entry, record, must_look_first);
}

void dispatcher_call_record(struct dispatcher *dispatcher, enum call_kind kind,
                            enum call_purpose purpose, uint32_t record)
{
    struct call_entry entry = {.kind = kind, .purpose = purpose};
    send_record_call(dispatcher, entry, record, false);
}

void dispatcher_send_list(struct dispatcher *dispatcher, enum call_purpose purpose)
{
    list_call_send(dispatcher, (struct call_entry){.kind = CALL_LIST, .purpose = purpose});
}

// Waiting

static struct load_progress progress_of(const struct dispatcher *dispatcher, int64_t now)
{
    const struct ledger *ledger = &dispatcher->ledger;
    const struct tally *tally = &dispatcher->tally;
    struct load_progress progress = {
        .activity = dispatcher->is_cleaning ? "cleaning up" : dispatcher->activity.text,
        .is_cleaning = dispatcher->is_cleaning,
        .is_interrupted = dispatcher_is_interrupted(dispatcher),
        .now = now,
        .planned = (int64_t)ledger->jobs.count,
        .sent = (int64_t)dispatcher->next_job,
        .pending = ledger->records_in[RECORD_PENDING],
        .running = ledger->records_in[RECORD_RUNNING],
        .stored = ledger_stored_on_head(ledger) - ledger->last_list.foreign_stored,
        .in_flight = (int64_t)http_client_in_flight(dispatcher->client),
        .submit_p99 = histogram_quantile(&tally->timings[TIMING_LATENCY + CALL_SUBMIT], 0.99),
    };

    for (size_t kind = 0; kind < MEASURED_CALLS; kind++)
        progress.errors += tally->counts[COUNT_ERRORS + kind] +
                           tally->counts[COUNT_TIMEOUTS + kind] +
                           tally->counts[COUNT_THROTTLED + kind];
    return progress;
}

static void show_progress_if_due(struct dispatcher *dispatcher)
{
    int64_t now = dispatcher_now(dispatcher);
    if (now < dispatcher->next_progress)
        return;

    struct load_progress progress = progress_of(dispatcher, now);
    dispatcher->config->show_progress(&progress);
    dispatcher->next_progress = now + PROGRESS_INTERVAL;
}

void dispatcher_wait(struct dispatcher *dispatcher, int64_t until)
{
    int64_t time_to_renewal =
        credential_renew_if_due(dispatcher->target, dispatcher->client, dispatcher->warnings);
    if (time_to_renewal != NEVER)
        until = min_i64(until, dispatcher_now(dispatcher) + time_to_renewal);

    if (dispatcher->config->show_progress) {
        show_progress_if_due(dispatcher);
        until = min_i64(until, dispatcher->next_progress);
    }

    int64_t monotonic_until = until == NEVER ? NEVER : dispatcher->start + until;
    stall_watch_sleep(&dispatcher->stalls, until);
    http_client_wait(dispatcher->client, monotonic_until);
    stall_watch_wake(&dispatcher->stalls, dispatcher_now(dispatcher));
}

void dispatcher_drain(struct dispatcher *dispatcher)
{
    while (http_client_in_flight(dispatcher->client) > 0 && !dispatcher_has_given_up(dispatcher))
        dispatcher_wait(dispatcher, NEVER);
    http_client_abandon(dispatcher->client);
}

bool dispatcher_await_list(struct dispatcher *dispatcher, enum call_purpose purpose)
{
    dispatcher_drain(dispatcher);
    if (dispatcher_has_given_up(dispatcher))
        return false;

    dispatcher_send_list(dispatcher, purpose);
    dispatcher_drain(dispatcher);
    return ledger_is_list_current(&dispatcher->ledger);
}
