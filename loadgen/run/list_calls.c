// The dispatcher's calls for lists, which are read while they arrive, page after page.
#include "base/io/splitter.h"
#include "base/util/memory.h"
#include "loadgen/run/call_in_flight.h"
#include "loadgen/tracking/pod_ledger.h"

// After a list, polling rests for so many times as long as the list took. It thus keeps the head
// busy for a quarter of the time at most.
enum { REST_AFTER_LIST = 3 };

bool list_call_is_for_ledger(const struct call_in_flight *call)
{
    return call->entry.kind == CALL_LIST && call->entry.purpose != PURPOSE_LOAD;
}

static void on_list_item(void *context, const struct span *values)
{
    struct call_in_flight *call = context;
    if (!list_call_is_for_ledger(call))
        return;

    struct ledger *ledger = &call->dispatcher->ledger;
    const struct target_api *api = ledger->target->api;
    if (call->walk.collection == COLLECTION_PODS) {
        struct pod_status pod = api->pods->read_pod(values);
        struct call_times times = {.sent = call->list.sent, .answered = call->last_chunk};
        pod_ledger_found(ledger, &pod, &call->list, times);
    } else if (call->walk.collection == COLLECTION_EVENTS) {
        struct pod_refusal refusal = api->pods->read_refusal(values);
        pod_ledger_refused(ledger, &refusal);
    } else {
        // An item that cannot be read counts as a stored job that is not ours.
        struct job_status status;
        if (!api->read_status(values, &status))
            status = (struct job_status){.state = JOB_COMPLETED};
        ledger_list_item(ledger, &call->list, &status, call->last_chunk);
    }
}

void list_call_read_chunk(void *context, const char *bytes, size_t size)
{
    struct call_in_flight *call = context;
    call->last_chunk = dispatcher_now(call->dispatcher);
    splitter_feed(&call->splitter, bytes, size);
}

static void finish_list(const struct call_in_flight *call, bool is_complete)
{
    struct dispatcher *dispatcher = call->dispatcher;
    int64_t sent = call->list.sent;
    int64_t answered = call->entry.answered;

    int64_t rest_end = answered + REST_AFTER_LIST * (answered - sent);
    dispatcher->lists.next_poll = max_i64(sent + dispatcher->config->poll_interval, rest_end);
    dispatcher->lists.is_in_flight = false;
    if (!is_complete)
        return;

    ledger_list_end(&dispatcher->ledger, &call->list, answered);
    watcher_take_versions(&dispatcher->watcher, &call->walk, sent);
    dispatcher->tally.counts[COUNT_COMPLETE_LISTS]++;
    tally_raise_peak(&dispatcher->tally, PEAK_LIVE, call->list.live);
    tally_raise_peak(&dispatcher->tally, PEAK_STORED, call->list.stored);
}

// The call takes over the walk.
static struct call_in_flight *prepare_page(struct dispatcher *dispatcher, struct call_entry entry,
                                           struct list_walk walk)
{
    struct call_args args = {.collection = walk.collection};
    if (walk.page.count > 0)
        args.page = walk.page.items;

    struct call_in_flight *call = dispatcher_prepare_call(dispatcher, entry, args);
    call->walk = walk;
    call->splitter = (struct splitter){
        .key = dispatcher->target->api->list_key,
        .wanted = *dispatcher->target->api->record_keys,
        .take = on_list_item,
        .context = call,
    };
    return call;
}

void list_call_finish(struct call_in_flight *call, bool is_read)
{
    enum walk_step step = WALK_DONE;
    if (is_read)
        step = list_walk_advance(&call->walk, call->dispatcher->target,
                                 span_of_bytes(&call->splitter.envelope));

    if (step == WALK_GOES_ON) {
        struct call_entry entry = call->entry;
        entry.planned = entry.answered;
        struct call_in_flight *next = prepare_page(call->dispatcher, entry, call->walk);
        next->list = call->list;
        dispatcher_send_call(next);
        return;
    }

    if (list_call_is_for_ledger(call))
        finish_list(call, is_read && step == WALK_DONE);
    list_walk_free(&call->walk);
}

void list_call_send(struct dispatcher *dispatcher, struct call_entry entry)
{
    // Events are costly to list, and only say why jobs wait.
    const struct target *target = dispatcher->target;
    bool with_pods = target_has_pods(target) && entry.purpose != PURPOSE_LOAD;
    bool with_events = target->first_versions[COLLECTION_EVENTS] && entry.purpose == PURPOSE_POLL &&
                       !watcher_is_following(&dispatcher->watcher);

    struct call_in_flight *call =
        prepare_page(dispatcher, entry, list_walk_begin(with_pods, with_events));
    if (list_call_is_for_ledger(call)) {
        INVARIANT(!dispatcher->lists.is_in_flight);
        dispatcher->lists.is_in_flight = true;
        call->list = ledger_list_begin(&dispatcher->ledger, call->entry.sent);
    }
    dispatcher_send_call(call);
}
