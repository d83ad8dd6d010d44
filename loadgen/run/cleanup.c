#include "loadgen/run/cleanup.h"

#define LONGEST_PAUSE (SECOND / 2)

enum { CALLS_AT_ONCE = 32, STOPS_PER_TIMEOUT = 3 };

// Clean-up goes in rounds: find out what is there, then act on each.
struct round {
    struct driver *driver;
    int64_t timeout;
    int64_t asked, began; // when the round, and its present batch of calls, began
    bool is_listed;
};

static bool is_to_go(const struct driver *driver, const struct record *record)
{
    return driver->ledger.bookings.items[record->booking].is_doomed &&
           record->presence != PRESENCE_GONE &&
           (record->presence != PRESENCE_ENDED || driver->target->api->routes[CALL_DELETE].method);
}

// False if the head has stopped answering, or the user has given up.
static bool call(const struct round *round, enum call_kind kind, size_t record)
{
    struct driver *driver = round->driver;
    for (;;) {
        int64_t deadline = max_i64(driver->last_success, round->began) + round->timeout;
        if (driver_has_given_up(driver) || driver_now(driver) >= deadline)
            return false;
        if (driver->in_flight[PURPOSE_CLEANUP] < CALLS_AT_ONCE)
            break;
        driver_wait(driver, deadline);
    }
    driver_call(driver, kind, PURPOSE_CLEANUP, record, 0);
    return true;
}

// An overloaded head's list is the first thing to fail, so whatever it leaves open is asked singly.
static void survey(struct round *round)
{
    struct driver *driver = round->driver;
    struct ledger *ledger = &driver->ledger;
    round->asked = driver_now(driver);
    round->is_listed = driver_list(driver, PURPOSE_CLEANUP);
    round->began = driver_now(driver);
    for (size_t index = 0;
         !round->is_listed && driver->target->api->ids_are_marks && index < ledger->bookings.count;
         index++) {
        const struct booking *booking = &ledger->bookings.items[index];
        if (booking->is_doomed && booking->may_exist && booking->record == NO_INDEX)
            ledger_suspect(ledger, index);
    }
    for (size_t number = 0; number < ledger->records.count; number++) {
        const struct record *record = &ledger->records.items[number];
        if (is_to_go(driver, record) && record->asked < round->asked &&
            !call(round, CALL_STATUS, number))
            break;
    }
    driver_drain(driver);
}

// When the record is next to be stopped, or deleted.
static int64_t turn_of(const struct round *round, const struct record *record)
{
    if (record->presence == PRESENCE_ENDED)
        return record->changed + record->afterglow;
    return record->stop_sent == NEVER ? INT64_MIN
                                      : record->stop_sent + round->timeout / STOPS_PER_TIMEOUT;
}

// Only a record that has just been seen with our mark is touched.
static void act(struct round *round)
{
    struct driver *driver = round->driver;
    round->began = driver_now(driver);
    for (size_t number = 0; number < driver->ledger.records.count; number++) {
        const struct record *record = &driver->ledger.records.items[number];
        if (is_to_go(driver, record) && record->asked >= round->asked &&
            turn_of(round, record) <= round->began &&
            !call(round, presence_is_live(record->presence) ? CALL_STOP : CALL_DELETE, number))
            break;
    }
    driver_drain(driver);
}

struct backlog {
    int64_t steps;   // that the records still have before them
    bool must_wait;  // for anything but a first delete
    int64_t settles; // until then, a deleted record may come back
};

static struct backlog backlog_of(const struct round *round)
{
    const struct driver *driver = round->driver;
    struct backlog backlog = {.settles = INT64_MIN};
    for (size_t number = 0; number < driver->ledger.records.count; number++) {
        const struct record *record = &driver->ledger.records.items[number];
        if (record->presence == PRESENCE_GONE && record->delete_sent)
            backlog.settles = max_i64(backlog.settles, record->changed + record->afterglow);
        if (!is_to_go(driver, record))
            continue;
        backlog.steps += PRESENCE_GONE - record->presence +
                         (record->presence < PRESENCE_ENDED && record->stop_sent == NEVER);
        backlog.must_wait |=
            record->presence != PRESENCE_ENDED || record->delete_sent || record->afterglow > 0;
    }
    return backlog;
}

static void pause_until(struct driver *driver, int64_t time)
{
    while (driver_now(driver) < time && !driver_has_given_up(driver))
        driver_wait(driver, time);
}

static struct remains take_stock(struct driver *driver, bool is_listed)
{
    struct ledger *ledger = &driver->ledger;
    struct remains remains = {.is_listed = is_listed};
    for (size_t index = 0; index < ledger->bookings.count; index++) {
        struct booking *booking = &ledger->bookings.items[index];
        remains.unsure += booking->is_doomed && booking->record == NO_INDEX &&
                          (booking->may_come || (booking->may_exist && !is_listed));
        booking->is_left_behind = false;
    }
    for (size_t number = 0; number < ledger->records.count; number++) {
        const struct record *record = &ledger->records.items[number];
        remains.stopped += record->stop_sent != NEVER && record->presence >= PRESENCE_ENDED;
        remains.deleted += record->delete_sent && record->presence == PRESENCE_GONE;
        if (!is_to_go(driver, record))
            continue;
        struct booking *booking = &ledger->bookings.items[record->booking];
        booking->is_left_behind |= presence_is_live(record->presence);
        if (booking->is_left_behind && booking->stop_error)
            snprintf(remains.stop_error.text, sizeof remains.stop_error.text, "%s",
                     booking->stop_error);
        remains.live += presence_is_live(record->presence);
        remains.ended += record->presence == PRESENCE_ENDED;
        remains.unsure += record->presence == PRESENCE_UNSURE;
    }
    return remains;
}

struct remains cleanup_perform(struct driver *driver)
{
    struct round round = {.driver = driver, .timeout = driver->target->access.timeout};
    int64_t began = driver_now(driver);
    int64_t least_work = INT64_MAX;
    int64_t moved = began;
    driver->is_cleaning = true;
    for (;;) {
        survey(&round);
        int64_t now = driver_now(driver);
        struct backlog backlog = backlog_of(&round);
        moved = backlog.steps < least_work ? now : moved;
        least_work = min_i64(least_work, backlog.steps);
        if ((backlog.steps == 0 && round.asked >= backlog.settles) ||
            now - moved >= round.timeout ||
            now - max_i64(driver->last_success, began) >= round.timeout ||
            driver_has_given_up(driver))
            break;
        act(&round);
        int64_t pause = !round.is_listed    ? LONGEST_PAUSE
                        : backlog.must_wait ? min_i64(driver->conduct->poll, LONGEST_PAUSE)
                                            : 0;
        pause = pause ? max_i64(pause, now - round.asked) : 0;
        pause_until(driver,
                    backlog.steps ? min_i64(now + pause, moved + round.timeout) : backlog.settles);
    }
    driver->is_cleaning = false;
    tally_peak(&driver->tally, PEAK_CLEANUP_TIME, driver_now(driver) - began);
    return take_stock(driver, round.is_listed);
}
