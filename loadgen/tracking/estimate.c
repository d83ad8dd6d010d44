#include "loadgen/tracking/estimate.h"

#include "base/io/json.h"

enum { MIN_SAMPLE = 5 };

// The time for which any submit was under way, over the number that got through. That is what one
// takes a head that serves them one at a time, whatever the queue before it.
static int64_t time_per_submit(const struct booking *first, const struct booking *end)
{
    int64_t busy = 0;
    int64_t busy_until = INT64_MIN;
    int64_t served = 0;
    for (const struct booking *booking = first; booking < end; booking++) {
        if (booking->receipt != RECEIPT_ACKNOWLEDGED)
            continue;
        busy += max_i64(booking->answered - max_i64(booking->sent, busy_until), 0);
        busy_until = max_i64(busy_until, booking->answered);
        served++;
    }
    return served >= MIN_SAMPLE ? max_i64(busy / served, 1) : 0;
}

// Only starts before the first end count, for later ones may have waited for room. They tell the
// head's pace only if they queued for it: a delay that every start has is no queue, nor is the wait
// for a scheduler's next pass, nor what polling blurs.
static int64_t time_per_start(const struct booking *first, const struct booking *end,
                              int64_t pass_interval)
{
    int64_t first_end = NEVER;
    for (const struct booking *booking = first; booking < end; booking++)
        first_end =
            min_i64(first_end, booking->start.high == NEVER ? NEVER : window_middle(booking->end));
    int64_t busy = 0, busy_until = INT64_MIN, starts = 0, waited = 0, shortest = NEVER, blur = 0;
    for (const struct booking *booking = first; booking < end; booking++) {
        int64_t start = window_middle(booking->start);
        if (start >= first_end || booking->receipt != RECEIPT_ACKNOWLEDGED ||
            booking->obstacle != OBSTACLE_UNTOLD)
            continue;
        busy += max_i64(start - max_i64(booking->answered, busy_until), 0);
        busy_until = max_i64(busy_until, start);
        waited += start - booking->answered;
        shortest = min_i64(shortest, start - booking->answered);
        blur += window_error(booking->start);
        starts++;
    }
    if (starts < MIN_SAMPLE)
        return 0;
    int64_t queued = waited - starts * (max_i64(shortest, 0) + pass_interval);
    return waited > 2 * busy && queued > busy && queued > 3 * blur ? busy / starts : 0;
}

static int64_t quicker(int64_t known, int64_t found)
{
    return known && found ? min_i64(known, found) : known + found;
}

void estimate_head(const struct ledger *ledger, size_t first, struct head_estimate *estimate)
{
    const struct booking *end = ledger->bookings.items + ledger->bookings.count;
    estimate->submit_time =
        quicker(estimate->submit_time, time_per_submit(ledger->bookings.items + first, end));
    estimate->start_gap =
        quicker(estimate->start_gap,
                time_per_start(ledger->bookings.items + first, end, ledger->target->pass_interval));
}

static json_t *rounded(double number, const char *unit)
{
    return json_sprintf(number < 100 ? "%.3g%s" : "%.0f%s", number, unit);
}

json_t *estimate_as_keys(struct head_estimate estimate, int64_t timeout)
{
    json_t *keys = json_object();
    if (estimate.submit_time)
        json_put(keys, "submit_time", rounded(1000 * in_seconds(estimate.submit_time), "ms"));
    if (estimate.start_gap)
        json_put(keys, "starts", rounded(1 / in_seconds(estimate.start_gap), "/s"));
    if (json_object_size(keys) > 0)
        json_put(keys, "timeout", json_sprintf("%ss", exact_seconds(timeout).text));
    return keys;
}
