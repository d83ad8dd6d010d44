#include "loadgen/tracking/ledger.h"

#include <string.h>

// A job that so many lists in a row have lacked is lost, even if no status call has said so.
enum { MISSES_TO_LOSE = 3, REASONS_KEPT = 10000 };

void ledger_init(struct ledger *ledger, const struct target *target, const char *run)
{
    *ledger = (struct ledger){.target = target,
                              .run = phrase_of("%.64s", run),
                              .clock = {target->api->tick, ANY_TIME},
                              .census = {.asked = INT64_MIN}};
}

void ledger_free(struct ledger *ledger)
{
    array_free(&ledger->bookings);
    array_free(&ledger->records);
    array_free(&ledger->scratch);
    intern_free(&ledger->ids);
    intern_free(&ledger->texts);
}

void ledger_book(struct ledger *ledger, struct booking booking)
{
    booking.state = JOB_PENDING;
    booking.sent = booking.answered = booking.stopped = booking.closed = NEVER;
    booking.start = booking.end = (struct window){0, NEVER};
    booking.record = NO_INDEX;
    array_push(&ledger->bookings, booking);
}

struct phrase ledger_mark(const struct ledger *ledger, size_t booking)
{
    struct phrase mark = ledger->run;
    stpcpy(stpcpy(strchr(mark.text, '\0'), "-"), exact_count((int64_t)booking).text);
    return mark;
}

int64_t ledger_live(const struct ledger *ledger)
{
    return ledger->census.others_live + ledger->present[PRESENCE_WAITING] +
           ledger->present[PRESENCE_RUNNING];
}

int64_t ledger_stored(const struct ledger *ledger)
{
    return ledger->census.others_stored + ledger->present[PRESENCE_WAITING] +
           ledger->present[PRESENCE_RUNNING] + ledger->present[PRESENCE_ENDED];
}

// Keeps the ledger's counts in step with a booking that may have changed.
static void recount(struct ledger *ledger, struct booking *booking)
{
    bool is_open = booking->record != NO_INDEX && booking->closed == NEVER && !booking->is_lost &&
                   !job_state_is_final(booking->state);
    bool is_waiting = is_open && (booking->state == JOB_PENDING || booking->start.high == NEVER);
    ledger->open += is_open - booking->is_open;
    ledger->waiting += is_waiting - booking->is_waiting;
    booking->is_open = is_open;
    booking->is_waiting = is_waiting;
}

static void set_presence(struct ledger *ledger, struct record *record, enum presence presence,
                         int64_t now)
{
    if (record->presence == presence)
        return;
    ledger->present[record->presence]--;
    ledger->present[presence]++;
    record->presence = presence;
    record->changed = now;
}

// The booking's record under the id in `scratch`. A head that has lost its state may give one id to
// several bookings in turn.
static uint32_t record_of(struct ledger *ledger, size_t index)
{
    byte_array *key = &ledger->scratch;
    bytes_append(key, "", 1);
    bytes_append(key, (const char *)&index, sizeof index);
    uint32_t number = intern_add(&ledger->ids, key->items, key->count);
    if (number < ledger->records.count)
        return number;
    array_push(&ledger->records, (struct record){.booking = (uint32_t)index,
                                                 .next = NO_INDEX,
                                                 .asked = INT64_MIN,
                                                 .stop_sent = NEVER});
    ledger->present[PRESENCE_UNSURE]++;
    uint32_t *link = &ledger->bookings.items[index].record;
    if (*link != NO_INDEX)
        link = &ledger->records.items[*link].next;
    ledger->records.items[number].next = *link;
    *link = number;
    return number;
}

static void follow(struct ledger *ledger, struct booking *booking, uint32_t number)
{
    struct record *records = ledger->records.items;
    uint32_t *link = &booking->record;
    while (*link != number)
        link = &records[*link].next;
    *link = records[number].next;
    records[number].next = booking->record;
    booking->record = number;
}

static const char *kept(struct ledger *ledger, const char *text)
{
    bool has_room = intern_count(&ledger->texts) < REASONS_KEPT ||
                    intern_find(&ledger->texts, text, strlen(text)) != NO_INDEX;
    return *text && has_room ? intern_text(&ledger->texts, text) : NULL;
}

void ledger_sent(struct ledger *ledger, size_t index, int64_t now)
{
    struct booking *booking = &ledger->bookings.items[index];
    booking->receipt = RECEIPT_AWAITED;
    booking->sent = booking->start.low = booking->end.low = ledger->changed = now;
}

void ledger_answered(struct ledger *ledger, size_t index, const struct ruling *ruling, int64_t now)
{
    struct booking *booking = &ledger->bookings.items[index];
    booking->answered = ledger->changed = now;
    booking->receipt = ruling->result == RESULT_FINE        ? RECEIPT_ACKNOWLEDGED
                       : ruling->result == RESULT_ABANDONED ? RECEIPT_ABANDONED
                                                            : RECEIPT_DENIED;
    booking->is_refused = booking->receipt == RECEIPT_DENIED && ruling->blame == BLAME_REQUEST;
    if (booking->receipt == RECEIPT_DENIED && booking->record == NO_INDEX) {
        booking->cause = kept(ledger, ruling->cause.text);
        booking->reason = kept(ledger, target_quote_error(ledger->target, ruling).text);
    }
    if (booking->receipt != RECEIPT_ACKNOWLEDGED)
        return;
    skim_text(ruling->value, &ledger->scratch);
    uint32_t number = record_of(ledger, index);
    struct record *record = &ledger->records.items[number];
    if (record->presence == PRESENCE_UNSURE) {
        set_presence(ledger, record, PRESENCE_WAITING, now);
        record->asked = booking->sent;
        follow(ledger, booking, number);
    }
    recount(ledger, booking);
}

void ledger_stop_failed(struct ledger *ledger, uint32_t record, const struct ruling *ruling)
{
    struct booking *booking = &ledger->bookings.items[ledger->records.items[record].booking];
    booking->stop_error = kept(ledger, target_quote_error(ledger->target, ruling).text);
}

void ledger_suspect(struct ledger *ledger, size_t booking)
{
    ledger->scratch.count = 0;
    bytes_put(&ledger->scratch, ledger_mark(ledger, booking).text);
    record_of(ledger, booking);
}

static void narrow_times(struct ledger *ledger, struct booking *booking,
                         const struct sighting *sighting, struct window call)
{
    bool is_hidden = target_hides_start(ledger->target, booking->request);
    struct window before = {INT64_MIN, call.high};
    struct window after = {call.low, NEVER};
    bool has_ended = job_state_is_final(sighting->state);
    window_narrow(&booking->end, has_ended ? before : after);
    if (has_ended)
        window_narrow(&booking->end, head_clock_read(&ledger->clock, sighting->ended));
    if (sighting->state == JOB_PENDING)
        window_narrow(&booking->start, after);
    else if (sighting->started != NEVER || (sighting->state == JOB_RUNNING && !is_hidden))
        window_narrow(&booking->start, before);
    window_narrow(&booking->start, head_clock_read(&ledger->clock, sighting->started));
    if (sighting->state != JOB_COMPLETED)
        return;
    booking->ended_early =
        booking->end.high - booking->sent < booking->runtime * 9 / 10 - SECOND / 10;
    window_narrow(&booking->start,
                  (struct window){is_hidden ? booking->end.low - booking->runtime - DRIVER_EXIT_TIME
                                            : INT64_MIN,
                                  booking->end.high - booking->runtime});
}

static void update_booking(struct ledger *ledger, struct booking *booking,
                           const struct sighting *sighting, struct window call, bool is_first)
{
    // A job that only sleeps can reach no limit that is longer than its sleep.
    enum job_state state = sighting->state == JOB_TIMEOUT && booking->runtime < booking->limit
                               ? JOB_FAILED
                               : sighting->state;
    bool is_news = state != booking->state || booking->is_lost || is_first;
    if (is_news)
        ledger->changed = call.high;
    if (is_news || !job_state_is_final(state))
        narrow_times(ledger, booking, sighting, call);
    if (is_news)
        booking->cause = booking->reason = NULL;
    bool needs_reason = state == JOB_FAILED || state == JOB_REJECTED ||
                        (state == JOB_PENDING && call.low - booking->sent > SECOND);
    if (needs_reason && !booking->cause && !booking->reason) {
        booking->cause = kept(ledger, target_quote(ledger->target, sighting->cause).text);
        booking->reason = kept(ledger, target_quote(ledger->target, sighting->message).text);
    }
    if (sighting->obstacle == OBSTACLE_LIMIT && booking->obstacle != OBSTACLE_LIMIT)
        booking->limit_words = kept(ledger, target_quote(ledger->target, sighting->message).text);
    if (sighting->obstacle != OBSTACLE_UNTOLD)
        booking->obstacle = sighting->obstacle;
    booking->state = state;
    booking->is_lost = false;
    if (booking->stopped != NEVER)
        booking->ignored_stop |=
            !job_state_is_final(state)
                ? call.low - booking->stopped > ledger->target->access.timeout
                : state == JOB_COMPLETED && booking->end.low - booking->stopped > SECOND;
}

static void see(struct ledger *ledger, uint32_t number, const struct sighting *sighting,
                struct window call)
{
    struct record *record = &ledger->records.items[number];
    struct booking *booking = &ledger->bookings.items[record->booking];
    enum presence presence = sighting->state == JOB_PENDING   ? PRESENCE_WAITING
                             : sighting->state == JOB_RUNNING ? PRESENCE_RUNNING
                                                              : PRESENCE_ENDED;
    bool is_earlier = presence < record->presence;
    if (is_earlier && call.low <= record->changed) // a later answer has overtaken this one
        return;
    if (ledger->records.items[booking->record].presence == PRESENCE_GONE)
        follow(ledger, booking, number);
    bool is_followed = booking->record == number;
    bool is_first = !record->is_sighted;
    if (is_followed && is_first && sighting->submitted != NEVER && booking->sent != NEVER)
        head_clock_learn(&ledger->clock, sighting->submitted,
                         (struct window){booking->sent, booking->receipt == RECEIPT_ACKNOWLEDGED
                                                            ? booking->answered
                                                            : call.high});
    booking->went_backwards |= is_earlier && !record->delete_sent;
    record->is_sighted = true;
    record->afterglow = min_i64(sighting->afterglow, ledger->target->access.timeout / 2);
    record->asked = max_i64(record->asked, call.low);
    set_presence(ledger, record, presence, call.high);
    if (is_followed && booking->closed == NEVER)
        update_booking(ledger, booking, sighting, call, is_first);
    recount(ledger, booking);
}

static void miss(struct ledger *ledger, uint32_t number, int64_t now)
{
    struct record *record = &ledger->records.items[number];
    struct booking *booking = &ledger->bookings.items[record->booking];
    bool is_expected = record->delete_sent || record->presence == PRESENCE_UNSURE ||
                       record->presence == PRESENCE_GONE ||
                       (ledger->target->api->forgets_finished &&
                        (record->presence == PRESENCE_ENDED || record->stop_sent != NEVER));
    set_presence(ledger, record, PRESENCE_GONE, now);
    record->misses = 0;
    if (is_expected || booking->record != number)
        return;
    ledger->changed = now;
    uint32_t other = record->next;
    while (other != NO_INDEX && ledger->records.items[other].presence == PRESENCE_GONE)
        other = ledger->records.items[other].next;
    if (other != NO_INDEX) // the head has it under another id
        follow(ledger, booking, other);
    booking->is_lost = other == NO_INDEX;
    recount(ledger, booking);
}

// The booking whose mark this is, or NO_INDEX.
static uint32_t booking_marked(struct ledger *ledger, struct span mark)
{
    size_t length = strlen(ledger->run.text);
    if (mark.end - mark.start < (ptrdiff_t)(length + strlen("\"-0\"")) ||
        memcmp(mark.start + 1, ledger->run.text, length) != 0 || mark.start[1 + length] != '-')
        return NO_INDEX;
    int64_t number = skim_number((struct span){mark.start + length + 2, mark.end - 1}, NO_INDEX);
    if (number < (int64_t)ledger->bookings.count)
        return ledger->bookings.items[number].receipt == RECEIPT_UNSENT ? NO_INDEX
                                                                        : (uint32_t)number;
    // All the strays share the first booking.
    return ledger->adopts && number != NO_INDEX ? 0 : NO_INDEX;
}

void ledger_told(struct ledger *ledger, uint32_t number, const struct sighting *sighting,
                 struct window call)
{
    struct record *record = &ledger->records.items[number];
    // A head that has lost its state may give the id to somebody else's job.
    if (sighting && booking_marked(ledger, sighting->mark) == record->booking) {
        ledger->lists_omit |= record->misses > 0;
        record->misses = 0;
        see(ledger, number, sighting, call);
    } else if (call.low >= record->changed) {
        miss(ledger, number, call.high);
    }
}

void ledger_deleted(struct ledger *ledger, uint32_t record, int64_t now)
{
    set_presence(ledger, &ledger->records.items[record], PRESENCE_GONE, now);
}

struct census ledger_begin_census(struct ledger *ledger, int64_t now)
{
    return (struct census){.number = ++ledger->lists, .asked = now};
}

void ledger_listed(struct ledger *ledger, struct census *census, const struct sighting *sighting,
                   int64_t now)
{
    uint32_t booking = booking_marked(ledger, sighting->mark);
    bool is_live = sighting->state == JOB_PENDING || sighting->state == JOB_RUNNING;
    census->stored++;
    census->live += is_live;
    if (booking == NO_INDEX || !*skim_text(sighting->id, &ledger->scratch)) {
        census->others_stored++;
        census->others_live += is_live;
        return;
    }
    uint32_t number = record_of(ledger, booking);
    struct record *record = &ledger->records.items[number];
    record->is_doubled |= record->last_list == census->number;
    record->last_list = census->number;
    record->misses = 0;
    see(ledger, number, sighting, (struct window){census->asked, now});
}

void ledger_end_census(struct ledger *ledger, const struct census *census, int64_t now)
{
    ledger->census = *census;
    for (uint32_t number = 0; number < ledger->records.count; number++) {
        struct record *record = &ledger->records.items[number];
        if (record->last_list == census->number || record->presence == PRESENCE_GONE ||
            record->changed >= census->asked || ledger->lists_omit)
            continue;
        bool is_expected =
            record->presence == PRESENCE_ENDED && ledger->target->api->forgets_finished;
        if (++record->misses >= MISSES_TO_LOSE || is_expected)
            miss(ledger, number, now);
    }
}

void ledger_conclude(struct ledger *ledger, int64_t now)
{
    for (uint32_t number = 0; number < ledger->records.count && !ledger->lists_omit; number++)
        if (ledger->records.items[number].misses > 0)
            miss(ledger, number, now);
}

void ledger_close(struct ledger *ledger, size_t index, int64_t now)
{
    struct booking *booking = &ledger->bookings.items[index];
    booking->closed = min_i64(booking->closed, now);
    booking->is_doomed = true;
    recount(ledger, booking);
}
