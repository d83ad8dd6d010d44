#include "loadgen/run/driver.h"

#include "base/io/csv_write.h"
#include "base/util/clock.h"
#include "base/util/memory.h"

#define PULSE_GAP (SECOND / 5)

// After a list, so many times its duration pass before the next: polling by list keeps the head
// busy for a quarter of the time at most.
enum { REST_AFTER_LIST = 3 };

// One call in flight.
struct errand {
    struct driver *driver;
    enum call_kind kind;
    enum purpose purpose;
    size_t subject;
    int64_t planned, sent, heard;
    int64_t live, stored; // on the head when it was sent
    bool precedes_stop;
    struct splitter splitter;
    struct census census;
};

struct driver *driver_create(const struct target *target, const struct conduct *conduct,
                             struct client *client, const char *run, FILE *rows)
{
    struct driver *driver = memory_zeroed(1, sizeof *driver);
    driver->target = target;
    driver->conduct = conduct;
    driver->client = client;
    driver->rows = rows;
    driver->zero = clock_of(CLOCK_MONOTONIC);
    driver->next_pulse = INT64_MIN;
    ledger_init(&driver->ledger, target, run);
    if (rows)
        fputs("planned,sent,latency,kind,purpose,result,status,cause,bytes,live,stored,mark\n",
              rows);
    return driver;
}

void driver_destroy(struct driver *driver)
{
    if (!driver)
        return;
    ledger_free(&driver->ledger);
    tally_clear(&driver->tally);
    heap_free(&driver->stops);
    array_free(&driver->path);
    array_free(&driver->body);
    free(driver);
}

int64_t driver_now(const struct driver *driver)
{
    return clock_of(CLOCK_MONOTONIC) - driver->zero;
}

static bool is_census(const struct errand *errand)
{
    return errand->kind == CALL_LIST && errand->purpose != PURPOSE_LOAD;
}

static size_t booking_of(const struct errand *errand)
{
    return errand->kind == CALL_SUBMIT
               ? errand->subject
               : errand->driver->ledger.records.items[errand->subject].booking;
}

static void take_record(void *context, struct span record)
{
    struct errand *errand = context;
    struct sighting sighting;
    if (!is_census(errand))
        return;
    if (!errand->driver->target->api->read_record(record, &sighting))
        sighting = (struct sighting){.state = JOB_COMPLETED}; // nobody's, and not live
    ledger_listed(&errand->driver->ledger, &errand->census, &sighting, errand->heard);
}

static void take_piece(void *context, const char *bytes, size_t size)
{
    struct errand *errand = context;
    errand->heard = driver_now(errand->driver);
    splitter_feed(&errand->splitter, bytes, size);
}

static struct ruling rule_on(const struct errand *errand, struct reply reply,
                             struct sighting *sighting)
{
    const struct target *target = errand->driver->target;
    const byte_array *envelope = &errand->splitter.envelope;
    if (envelope->count > 0)
        reply.body = (struct span){envelope->items, envelope->items + envelope->count};
    struct ruling ruling = target_rule(target, errand->kind, &reply);
    if (ruling.result == RESULT_FINE &&
        (errand->kind == CALL_LIST
             ? !splitter_is_whole(&errand->splitter)
             : errand->kind == CALL_STATUS && !target->api->read_record(ruling.value, sighting)))
        ruling_unreadable(&ruling, reply.body);
    return ruling;
}

static void write_row(const struct errand *errand, const struct reply *reply,
                      const struct ruling *ruling)
{
    static const char *const PURPOSE_NAMES[PURPOSES] = {"load", "fill", "poll", "cleanup"};
    static const char *const RESULT_NAMES[] = {"ok", "no_such_job", "error", "timeout",
                                               "abandoned"};
    FILE *file = errand->driver->rows;
    bool is_counted = is_census(errand) && ruling->result == RESULT_FINE;
    csv_put_plain(file, exact_seconds(max_i64(errand->planned, 0)).text, ',');
    csv_put_plain(file, exact_seconds(max_i64(errand->sent, 0)).text, ',');
    csv_put_plain(file, exact_seconds(errand->heard - errand->planned).text, ',');
    csv_put_plain(file, CALL_NAMES[errand->kind], ',');
    csv_put_plain(file, PURPOSE_NAMES[errand->purpose], ',');
    csv_put_plain(file, RESULT_NAMES[ruling->result], ',');
    csv_put_plain(file, reply->status ? exact_count(reply->status).text : "", ',');
    csv_put_text(file, ruling->result == RESULT_NO_SUCH_JOB ? "" : ruling->cause.text, ',');
    csv_put_plain(file, exact_count(reply->bytes).text, ',');
    csv_put_plain(file, exact_count(is_counted ? errand->census.live : errand->live).text, ',');
    csv_put_plain(file, exact_count(is_counted ? errand->census.stored : errand->stored).text, ',');
    csv_put_plain(file,
                  errand->kind == CALL_LIST
                      ? ""
                      : ledger_mark(&errand->driver->ledger, booking_of(errand)).text,
                  '\n');
}

static void count(const struct errand *errand, const struct reply *reply,
                  const struct ruling *ruling)
{
    struct tally *tally = &errand->driver->tally;
    int64_t latency = errand->heard - errand->planned;
    bool has_failed = ruling->result == RESULT_ERROR || ruling->result == RESULT_TIMEOUT;
    if (errand->purpose == PURPOSE_CLEANUP) {
        tally->counts[COUNT_CLEANUP_CALLS]++;
        tally->counts[COUNT_CLEANUP_RETRIES] += has_failed;
        if (errand->kind == CALL_STOP)
            histogram_add(&tally->timings[TIMING_CLEANUP_STOPS], latency);
        return;
    }
    tally->counts[COUNT_CALLS + errand->kind]++;
    tally->counts[COUNT_BYTES + errand->kind] += reply->bytes;
    tally->counts[COUNT_SHORTAGES] += reply->delivery == DELIVERY_NO_MEANS;
    if (errand->purpose != PURPOSE_FILL)
        histogram_add(&tally->timings[TIMING_LATENCY + errand->kind], latency);
    if (errand->purpose == PURPOSE_POLL)
        histogram_add(&tally->timings[TIMING_POLLS], latency);
    if (errand->purpose == PURPOSE_LOAD && errand->kind == CALL_SUBMIT)
        histogram_add(&tally->timings[TIMING_FROM_SEND], errand->heard - errand->sent);
    if (!has_failed)
        return;
    tally->counts[(ruling->result == RESULT_TIMEOUT ? COUNT_TIMEOUTS : COUNT_ERRORS) +
                  errand->kind]++;
    struct trouble *trouble =
        tally_trouble(tally, CALL_NAMES[errand->kind], ruling->cause.text, ruling->blame);
    if (trouble->count++ == 0)
        trouble->sample = target_quote_error(errand->driver->target, ruling);
}

// A head that takes none of this user's jobs, or takes them for something else, cannot be tested.
static bool check_submit(struct driver *driver, const struct reply *reply,
                         const struct ruling *ruling)
{
    const struct target *target = driver->target;
    driver->has_acknowledgement |= ruling->result == RESULT_FINE;
    if (ruling->result == RESULT_ERROR && ruling->blame == BLAME_ACCESS &&
        !driver->has_acknowledgement) {
        target_explain_refusal(target, ruling, &driver->abort_error);
        error_prefix(&driver->abort_error, "no job may be submitted to ");
        return false;
    }
    if (reply->delivery != DELIVERY_ANSWERED || !target->api->check_submit)
        return true;
    return target->api->check_submit(target, reply->body, driver->warnings, &driver->abort_error);
}

static void submit_ended(const struct errand *errand, const struct reply *reply,
                         const struct ruling *ruling)
{
    struct driver *driver = errand->driver;
    const struct conduct *conduct = driver->conduct;
    driver->submits_in_flight--;
    if (!driver->is_aborted)
        driver->is_aborted = !check_submit(driver, reply, ruling);
    ledger_answered(&driver->ledger, errand->subject, ruling, errand->heard);
    // A submit that failed may still be on its way through the head.
    int64_t longest = min_i64(conduct->patience, driver->target->access.timeout);
    int64_t grace = ruling->result == RESULT_FINE      ? 0
                    : ruling->result == RESULT_TIMEOUT ? longest
                                                       : min_i64(conduct->poll, longest);
    driver->list_needed = max_i64(driver->list_needed, errand->heard + grace);
    struct booking *booking = &driver->ledger.bookings.items[errand->subject];
    booking->may_come =
        reply->delivery == DELIVERY_TIMED_OUT || reply->delivery == DELIVERY_ABANDONED;
    booking->may_exist = booking->may_come || reply->delivery == DELIVERY_BROKEN;
    if (booking->wants_stop)
        heap_set(&driver->stops, (uint32_t)errand->subject, errand->heard, errand->subject);
}

static void census_ended(const struct errand *errand, bool is_whole)
{
    struct driver *driver = errand->driver;
    driver->is_listing = false;
    driver->next_list = max_i64(errand->sent + driver->conduct->poll,
                                errand->heard + REST_AFTER_LIST * (errand->heard - errand->sent));
    driver->tally.counts[COUNT_WHOLE_LISTS] += is_whole;
    if (!is_whole)
        return;
    ledger_end_census(&driver->ledger, &errand->census, errand->heard);
    tally_peak(&driver->tally, PEAK_LIVE, errand->census.live);
    tally_peak(&driver->tally, PEAK_STORED, errand->census.stored);
}

static void call_on_job_ended(const struct errand *errand, const struct ruling *ruling,
                              const struct sighting *sighting)
{
    struct driver *driver = errand->driver;
    struct ledger *ledger = &driver->ledger;
    uint32_t number = (uint32_t)errand->subject;
    struct record *record = &ledger->records.items[number];
    struct booking *booking = &ledger->bookings.items[record->booking];
    struct window call = {errand->sent, errand->heard};
    if (ruling->result == RESULT_ERROR && errand->kind == CALL_STOP)
        ledger_stop_failed(ledger, number, ruling);
    if (ruling->result == RESULT_NO_SUCH_JOB && errand->kind != CALL_LOGS)
        ledger_told(ledger, number, NULL, call);
    if (ruling->result != RESULT_FINE)
        return;
    if (errand->kind == CALL_STATUS) {
        ledger_told(ledger, number, sighting, call);
        if (errand->precedes_stop && presence_is_live(record->presence))
            driver_call(driver, CALL_STOP, PURPOSE_LOAD, number, errand->heard);
    } else if (errand->kind == CALL_DELETE) {
        ledger_deleted(ledger, number, errand->heard);
    } else if (errand->kind == CALL_STOP && errand->purpose == PURPOSE_CLEANUP) {
        record->stop_sent = errand->heard;
    } else if (errand->kind == CALL_STOP) {
        booking->stopped = min_i64(booking->stopped, errand->heard);
    }
}

static void finish(void *context, const struct reply *reply)
{
    struct errand *errand = context;
    struct driver *driver = errand->driver;
    struct sighting sighting;
    errand->heard = driver_now(driver);
    struct ruling ruling = rule_on(errand, *reply, &sighting);
    driver->in_flight[errand->purpose]--;
    if (ruling.result <= RESULT_NO_SUCH_JOB)
        driver->last_success = errand->heard;
    if (ruling.result == RESULT_TIMEOUT)
        driver->last_timeout = errand->heard;
    if (ruling.result == RESULT_TIMEOUT || ruling.result == RESULT_ERROR)
        driver->last_failure = errand->heard;
    if (ruling.result != RESULT_ABANDONED)
        count(errand, reply, &ruling);
    if (driver->rows)
        write_row(errand, reply, &ruling);
    if (errand->kind == CALL_SUBMIT)
        submit_ended(errand, reply, &ruling);
    else if (is_census(errand))
        census_ended(errand, ruling.result == RESULT_FINE);
    else if (errand->kind != CALL_LIST)
        call_on_job_ended(errand, &ruling, &sighting);

    splitter_free(&errand->splitter);
    free(errand);
}

static const char *body_of(struct driver *driver, size_t index)
{
    struct phrase mark = ledger_mark(&driver->ledger, index);
    struct order order = booking_order(&driver->ledger.bookings.items[index], mark.text);
    driver->body.count = 0;
    driver->target->api->write_submit(driver->target, &order, &driver->body);
    return driver->body.items;
}

static struct errand *start(struct driver *driver, enum call_kind kind, enum purpose purpose,
                            size_t subject, int64_t planned)
{
    const struct api *api = driver->target->api;
    struct ledger *ledger = &driver->ledger;
    const char *body = kind == CALL_SUBMIT ? body_of(driver, subject) : NULL;
    struct errand *errand = memory_zeroed(1, sizeof *errand);
    *errand =
        (struct errand){driver,
                        kind,
                        purpose,
                        subject,
                        .sent = driver_now(driver),
                        .live = ledger_live(ledger),
                        .stored = ledger_stored(ledger),
                        .splitter = {.key = api->list_key, .take = take_record, .context = errand}};
    errand->planned = purpose == PURPOSE_LOAD ? planned : errand->sent;
    if (purpose == PURPOSE_LOAD)
        histogram_add(&driver->tally.timings[TIMING_LAG], errand->sent - planned);
    if (kind == CALL_SUBMIT)
        ledger_sent(ledger, subject, errand->sent);
    if (kind == CALL_DELETE)
        ledger->records.items[subject].delete_sent = true;
    if (is_census(errand))
        errand->census = ledger_begin_census(ledger, errand->sent);
    driver->is_listing |= is_census(errand);
    driver->in_flight[purpose]++;
    driver->submits_in_flight += kind == CALL_SUBMIT;
    tally_peak(&driver->tally, PEAK_IN_FLIGHT, driver->in_flight[PURPOSE_LOAD]);
    const char *id = api->routes[kind].after ? ledger_id(ledger, subject) : NULL;
    client_send(driver->client,
                &(struct http_request){api->routes[kind].method,
                                       target_path(driver->target, kind, id, &driver->path), body,
                                       kind == CALL_LIST ? take_piece : NULL, finish, errand});
    return errand;
}

void driver_call(struct driver *driver, enum call_kind kind, enum purpose purpose, size_t subject,
                 int64_t planned)
{
    start(driver, kind, purpose, subject, planned);
}

// An id that the head chose may have passed to somebody else's job since we last saw it.
void driver_stop(struct driver *driver, uint32_t record, int64_t planned)
{
    const struct ledger *ledger = &driver->ledger;
    bool is_mark = strcmp(ledger_id(ledger, record),
                          ledger_mark(ledger, ledger->records.items[record].booking).text) == 0;
    start(driver, is_mark ? CALL_STOP : CALL_STATUS, PURPOSE_LOAD, record, planned)->precedes_stop =
        !is_mark;
}

static void show_pulse(struct driver *driver, int64_t now)
{
    const struct ledger *ledger = &driver->ledger;
    struct pulse pulse = {.stage = driver->is_cleaning ? "cleaning up" : driver->stage.text,
                          .is_cleaning = driver->is_cleaning,
                          .is_interrupted = driver_is_interrupted(driver),
                          .now = now,
                          .sent = (int64_t)driver->next,
                          .planned = (int64_t)ledger->bookings.count,
                          .waiting = ledger->present[PRESENCE_WAITING],
                          .running = ledger->present[PRESENCE_RUNNING],
                          .stored = ledger_stored(ledger) - ledger->census.others_stored,
                          .in_flight = (int64_t)client_in_flight(driver->client),
                          .submit_p99 = histogram_quantile(
                              &driver->tally.timings[TIMING_LATENCY + CALL_SUBMIT], 0.99)};
    for (size_t kind = 0; kind < MEASURED_CALLS; kind++)
        pulse.errors +=
            driver->tally.counts[COUNT_ERRORS + kind] + driver->tally.counts[COUNT_TIMEOUTS + kind];
    driver->conduct->show(&pulse);
    driver->next_pulse = now + PULSE_GAP;
}

void driver_wait(struct driver *driver, int64_t until)
{
    if (driver->conduct->show) {
        int64_t now = driver_now(driver);
        if (now >= driver->next_pulse)
            show_pulse(driver, now);
        until = min_i64(until, driver->next_pulse);
    }
    client_wait(driver->client, until == NEVER ? NEVER : until + driver->zero);
}

void driver_drain(struct driver *driver)
{
    while (client_in_flight(driver->client) > 0 && !driver_has_given_up(driver))
        driver_wait(driver, NEVER);
    client_abandon(driver->client);
}

bool driver_list(struct driver *driver, enum purpose purpose)
{
    driver_drain(driver);
    if (driver_has_given_up(driver))
        return false;
    driver_call(driver, CALL_LIST, purpose, 0, 0);
    driver_drain(driver);
    return driver->ledger.census.number == driver->ledger.lists;
}
