#include "loadgen/run/poller.h"

// A scan may look at every record, so it must not run too often.
#define MIN_SCAN_INTERVAL (SECOND / 20)

enum {
    MAX_POLLS_IN_FLIGHT = 8,

    // While the watches are sound, a list is made only once in so many polling intervals, to find
    // what they have failed to report.
    INTERVALS_PER_CHECK_OF_WATCH = 30,
};

static bool is_overdue(const struct dispatcher *dispatcher, uint32_t index, int64_t now)
{
    // A status call decides whether a record that a list has lacked is really gone.
    const struct head_record *record = &dispatcher->ledger.records.items[index];
    if (record->listing.misses > 0)
        return true;

    const struct tracked_job *job = &dispatcher->ledger.jobs.items[record->job];
    if (!record_is_live(record) || !tracked_job_is_active(job) || job->record != index)
        return false;

    // A job's record does not tell what its pods do.
    if (target_has_pods(dispatcher->target))
        return false;

    // Where lists are polled, they get two chances first. Otherwise, each scan is to find the job.
    const struct load_config *config = dispatcher->config;
    int64_t max_age = 2 * config->poll_interval;
    if (config->follow == FOLLOW_STATUS)
        max_age = config->poll_interval / 2;
    return now - record->last_found >= max_age;
}

// Collects as many overdue records as can be asked about before the next scan.
static void scan_for_overdue(struct poller *poller, const struct dispatcher *dispatcher,
                             int64_t now)
{
    int64_t interval = max_i64(dispatcher->config->poll_interval, MIN_SCAN_INTERVAL);
    size_t wanted = (size_t)(interval / dispatcher->config->min_status_gap) + 1;

    // It goes backwards, so that the oldest of those found are asked about first.
    size_t count = dispatcher->ledger.records.count;
    for (size_t scanned = 0; scanned < count && poller->overdue.count < wanted; scanned++) {
        poller->cursor = (poller->cursor + count - 1) % count;
        if (is_overdue(dispatcher, (uint32_t)poller->cursor, now))
            array_push(&poller->overdue, (uint32_t)poller->cursor);
    }
    poller->next_scan = now + interval;
}

static int64_t send_due_status(struct poller *poller, struct dispatcher *dispatcher, int64_t now)
{
    if (poller->overdue.count == 0 && now >= poller->next_scan)
        scan_for_overdue(poller, dispatcher, now);

    // A list may have told of a record since the scan.
    while (poller->overdue.count > 0 && !is_overdue(dispatcher, array_last(&poller->overdue), now))
        poller->overdue.count--;
    if (poller->overdue.count == 0)
        return poller->next_scan;
    if (dispatcher->in_flight[PURPOSE_POLL] >= MAX_POLLS_IN_FLIGHT)
        return NEVER;

    if (now >= poller->next_status) {
        uint32_t record = array_pop(&poller->overdue);
        dispatcher_call_record(dispatcher, CALL_STATUS, PURPOSE_POLL, record);
        poller->next_status = now + dispatcher->config->min_status_gap;
    }
    return poller->next_status;
}

static int64_t send_due_list(struct dispatcher *dispatcher, int64_t now)
{
    if (dispatcher->config->follow == FOLLOW_STATUS || dispatcher->lists.is_in_flight)
        return NEVER;

    int64_t due = dispatcher->lists.next_poll;
    if (watcher_is_following(&dispatcher->watcher)) {
        int64_t gap = INTERVALS_PER_CHECK_OF_WATCH * dispatcher->config->poll_interval;
        due = max_i64(due, max_i64(dispatcher->ledger.last_list.sent, 0) + gap);
    }
    if (now < due)
        return due;

    dispatcher_send_list(dispatcher, PURPOSE_POLL);
    return NEVER;
}

int64_t poller_send_due(struct poller *poller, struct dispatcher *dispatcher, int64_t now)
{
    int64_t next_watch =
        watcher_open_due(&dispatcher->watcher, now, dispatcher->config->poll_interval);
    if (now < dispatcher->throttled_until)
        return min_i64(next_watch, dispatcher->throttled_until);

    int64_t next_list = send_due_list(dispatcher, now);
    int64_t next_status = send_due_status(poller, dispatcher, now);
    return min_i64(next_watch, min_i64(next_list, next_status));
}

void poller_free(struct poller *poller)
{
    array_free(&poller->overdue);
}
