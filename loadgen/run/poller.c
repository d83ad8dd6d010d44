#include "loadgen/run/poller.h"

// A search looks at every record.
#define MIN_SEARCH_GAP (SECOND / 20)

enum { POLLS_AT_ONCE = 8 };

static bool is_overdue(const struct driver *driver, uint32_t number, int64_t now)
{
    const struct record *record = &driver->ledger.records.items[number];
    const struct conduct *conduct = driver->conduct;
    if (!presence_is_live(record->presence) || record->misses > 0)
        return record->misses > 0;
    const struct booking *booking = &driver->ledger.bookings.items[record->booking];
    return booking->is_open && booking->record == number &&
           now - record->asked >=
               (conduct->follows_by_status ? conduct->poll / 2 : 2 * conduct->poll);
}

static void search(struct poller *poller, const struct driver *driver, int64_t now)
{
    size_t count = driver->ledger.records.count;
    int64_t period = max_i64(driver->conduct->poll, MIN_SEARCH_GAP);
    size_t wanted = (size_t)(period / driver->conduct->status_gap) + 1;
    for (size_t looked = 0; looked < count && poller->overdue.count < wanted; looked++) {
        poller->cursor = (poller->cursor + count - 1) % count;
        if (is_overdue(driver, (uint32_t)poller->cursor, now))
            array_push(&poller->overdue, (uint32_t)poller->cursor);
    }
    poller->next_search = now + period;
}

static int64_t tend_statuses(struct poller *poller, struct driver *driver, int64_t now)
{
    if (poller->overdue.count == 0 && now >= poller->next_search)
        search(poller, driver, now);
    while (poller->overdue.count > 0 && !is_overdue(driver, array_last(&poller->overdue), now))
        poller->overdue.count--;
    if (poller->overdue.count == 0)
        return poller->next_search;
    if (driver->in_flight[PURPOSE_POLL] >= POLLS_AT_ONCE)
        return NEVER;
    if (now >= poller->next_status) {
        driver_call(driver, CALL_STATUS, PURPOSE_POLL, array_pop(&poller->overdue), now);
        poller->next_status = now + driver->conduct->status_gap;
    }
    return poller->next_status;
}

int64_t poller_tend(struct poller *poller, struct driver *driver, int64_t now)
{
    bool wants_list = !driver->conduct->follows_by_status && !driver->is_listing;
    if (wants_list && now >= driver->next_list)
        driver_call(driver, CALL_LIST, PURPOSE_POLL, 0, now);
    return min_i64(tend_statuses(poller, driver, now),
                   wants_list && !driver->is_listing ? driver->next_list : NEVER);
}

void poller_free(struct poller *poller)
{
    array_free(&poller->overdue);
}
