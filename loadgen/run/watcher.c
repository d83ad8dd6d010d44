#include "loadgen/run/watcher.h"

#include "base/io/splitter.h"
#include "base/util/clock.h"
#include "loadgen/targets/quote.h"
#include "loadgen/tracking/pod_ledger.h"

// A connection that dies without a word is noticed after this time and the timeout.
#define WATCH_DURATION (30 * SECOND)

enum { HTTP_OK = 200, MAX_LINE_SIZE = 16 << 20 };

void watcher_start(struct watcher *watcher)
{
    for (enum collection collection = 0; collection < COLLECTIONS; collection++) {
        const char *version = watcher->ledger->target->first_versions[collection];
        struct watch *watch = &watcher->watches[collection];
        *watch = (struct watch){
            .watcher = watcher,
            .collection = collection,
            .is_wanted = version != NULL,
            .opened = -YEAR,
        };
        if (version)
            bytes_put(&watch->version, version);
    }
}

void watcher_free(struct watcher *watcher)
{
    for (size_t collection = 0; collection < COLLECTIONS; collection++) {
        array_free(&watcher->watches[collection].version);
        array_free(&watcher->watches[collection].line);
    }
}

static void apply_to_job(struct watcher *watcher, const struct span *values, bool is_removal,
                         struct call_times call)
{
    struct ledger *ledger = watcher->ledger;
    struct job_status status;
    if (!ledger->target->api->read_status(values, &status))
        return;

    ledger_record_changed(ledger, &status, is_removal, call);
    tally_raise_peak(watcher->tally, PEAK_LIVE, ledger_live_on_head(ledger));
    tally_raise_peak(watcher->tally, PEAK_STORED, ledger_stored_on_head(ledger));
}

static void apply_change(const struct watch *watch, const struct change *change, int64_t now)
{
    struct ledger *ledger = watch->watcher->ledger;
    const struct target_api *api = ledger->target->api;
    struct span values[SPLITTER_MAX_WANTED];
    skim_members(change->object, *api->record_keys, values);

    bool is_removal = change->kind == CHANGE_REMOVAL;
    struct call_times call = {.sent = watch->list_sent, .answered = now, .is_watched = true};
    if (watch->collection == COLLECTION_JOBS) {
        apply_to_job(watch->watcher, values, is_removal, call);
    } else if (watch->collection == COLLECTION_PODS) {
        struct pod_status pod = api->pods->read_pod(values);
        pod_ledger_found(ledger, &pod, NULL, call);
        if (is_removal)
            pod_ledger_removed(ledger, &pod);
    } else if (!is_removal) {
        struct pod_refusal refusal = api->pods->read_refusal(values);
        pod_ledger_refused(ledger, &refusal);
    }
}

static void read_line(struct watch *watch, int64_t now)
{
    const struct pod_api *pods = watch->watcher->ledger->target->api->pods;
    struct change change = pods->read_change(span_of_bytes(&watch->line));
    if (change.kind == CHANGE_ERROR) {
        watch->has_failed = true;
        return;
    }

    if (change.kind != CHANGE_BOOKMARK) {
        apply_change(watch, &change, now);
        watch->watcher->tally->counts[COUNT_WATCHED_CHANGES]++;
    }
    skim_text(change.version, &watch->version);
}

static void on_chunk(void *context, const char *bytes, size_t size)
{
    struct watch *watch = context;
    int64_t now = clock_now(CLOCK_MONOTONIC) - *watch->watcher->start;
    const char *end = bytes + size;

    while (bytes < end && !watch->has_failed) {
        const char *line_end = memchr(bytes, '\n', (size_t)(end - bytes));
        if (!line_end) {
            bytes_append(&watch->line, bytes, (size_t)(end - bytes));
            watch->has_failed = watch->line.count > MAX_LINE_SIZE;
            break;
        }

        bytes_append(&watch->line, bytes, (size_t)(line_end - bytes));
        if (watch->line.count > 0)
            read_line(watch, now);
        watch->line.count = 0;
        bytes = line_end + 1;
    }

    // Lists take over at once, in case the head keeps the answer open.
    if (watch->has_failed)
        watch->version.count = 0;
}

static void on_done(void *context, const struct http_response *response)
{
    struct watch *watch = context;
    watch->is_open = false;

    bool has_ended_well = response->status == HTTP_OK && !watch->has_failed && !watch->line.count;
    if (has_ended_well || response->delivery == DELIVERY_ABANDONED)
        return;
    watch->version.count = 0;
    watch->watcher->tally->counts[COUNT_BROKEN_WATCHES]++;
}

static void open_watch(struct watch *watch, int64_t now)
{
    const struct ledger *ledger = watch->watcher->ledger;
    struct watch_args args = {
        .run = ledger->run.text,
        .collection = watch->collection,
        .version = watch->version.items,
        .duration = WATCH_DURATION,
    };
    byte_array path = {0};
    ledger->target->api->pods->write_watch(ledger->target, &args, &path);

    watch->is_open = true;
    watch->opened = now;
    watch->line.count = 0;
    watch->has_failed = false;

    struct http_request request = {
        .method = "GET",
        .path = path.items,
        .stream_time = WATCH_DURATION,
        .on_chunk = on_chunk,
        .on_done = on_done,
        .context = watch,
    };
    http_client_send(watch->watcher->client, &request);
    array_free(&path);
}

int64_t watcher_open_due(struct watcher *watcher, int64_t now, int64_t min_gap)
{
    int64_t next = NEVER;
    for (size_t collection = 0; collection < COLLECTIONS; collection++) {
        struct watch *watch = &watcher->watches[collection];
        if (watch->is_open || watch->version.count == 0)
            continue;

        if (now >= watch->opened + min_gap)
            open_watch(watch, now);
        else
            next = min_i64(next, watch->opened + min_gap);
    }
    return next;
}

bool watcher_is_following(const struct watcher *watcher)
{
    for (size_t collection = 0; collection < COLLECTIONS; collection++) {
        const struct watch *watch = &watcher->watches[collection];
        if (watch->is_wanted && watch->version.count == 0)
            return false;
    }
    return watcher->watches[COLLECTION_JOBS].is_wanted;
}

void watcher_take_versions(struct watcher *watcher, const struct list_walk *walk, int64_t sent)
{
    for (size_t collection = 0; collection < COLLECTIONS; collection++) {
        struct watch *watch = &watcher->watches[collection];
        const byte_array *version = &walk->versions[collection];
        if (!watch->is_wanted || watch->is_open || version->count == 0)
            continue;

        watch->version.count = 0;
        bytes_put(&watch->version, version->items);
        watch->list_sent = sent;
    }
}
