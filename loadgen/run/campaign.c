#include "loadgen/run/campaign.h"

#include "base/util/clock.h"
#include "base/util/memory.h"

const char *const ENDING_NAMES[ENDINGS] = {"finished", "patience", "until", "max_time",
                                           "interrupted"};

bool campaign_connect(struct campaign *campaign, struct error *error)
{
    struct target *target = &campaign->target;
    if (!(campaign->client = client_create(&target->access, error)) ||
        !target->api->greet(target, campaign->client, error))
        return false;
    int64_t capacity = client_capacity(campaign->client);
    if (capacity < min_i64(campaign->conduct.max_in_flight, 1000))
        warn(campaign->warnings, "`ulimit -Hn` allows only %lld requests in flight",
             (long long)capacity);
    campaign->conduct.max_in_flight = min_i64(campaign->conduct.max_in_flight, capacity);
    return true;
}

struct booking campaign_booking(const struct campaign *campaign, size_t index)
{
    const struct workload *workload = campaign->source.workload;
    const struct job *job = &workload->jobs.items[index];
    return (struct booking){.request = workload_request(workload, job->request),
                            .user = intern_at(&workload->users, job->user),
                            .source = (uint32_t)index,
                            .planned = job->submit,
                            .cancel = job->cancel,
                            .runtime = job->runtime,
                            .limit = job->limit};
}

bool campaign_vet(const struct campaign *campaign, struct error *error)
{
    const struct workload *workload = campaign->source.workload;
    size_t count = (size_t)min_i64((int64_t)workload->jobs.count,
                                   campaign->conduct.max_jobs * (int64_t)campaign->shards);
    for (size_t index = 0; index < count && workload->jobs.items[index].submit <= campaign->until;
         index++) {
        struct booking booking = campaign_booking(campaign, index);
        struct order order = booking_order(&booking, "");
        if (campaign->target.api->vet(&campaign->target, &order, campaign->warnings, error))
            continue;
        error_prefix(
            error, "a job of %.200s has %s: ",
            (const char *)intern_at(&workload->streams, workload->jobs.items[index].stream),
            human_count((double)booking.request->tasks, "task").text);
        return false;
    }
    return true;
}

bool campaign_begin(struct campaign *campaign, FILE *rows, struct error *error)
{
    campaign->total = memory_zeroed(1, sizeof *campaign->total);
    campaign->total->counts[COUNT_CPU_TIME] = -clock_of(CLOCK_PROCESS_CPUTIME_ID);
    campaign->driver = driver_create(&campaign->target, &campaign->conduct, campaign->client,
                                     campaign->run.text, rows);
    campaign->driver->warnings = campaign->warnings;
    return run_journal_create(&campaign->journal, campaign->run.text, &campaign->target, error);
}

bool campaign_replay(struct campaign *campaign, struct error *error)
{
    struct driver *driver = campaign->driver;
    const struct workload *workload = campaign->source.workload;
    for (size_t index = campaign->shard;
         index < workload->jobs.count && workload->jobs.items[index].submit <= campaign->until;
         index += campaign->shards)
        ledger_book(&driver->ledger, campaign_booking(campaign, index));
    if (!run_journal_extend(&campaign->journal, &driver->ledger, error))
        return false;
    int64_t date = clock_of(CLOCK_REALTIME);
    campaign->start_at = campaign->start_at ? campaign->start_at : date;
    driver->zero = clock_of(CLOCK_MONOTONIC) + campaign->start_at - date;
    campaign->ending = pacer_play(
        driver, (struct leg){PURPOSE_LOAD, AIM_ENDED, campaign->until, campaign->conduct.patience});
    estimate_head(&driver->ledger, 0, &campaign->estimate);
    return true;
}

// Waiting in vain for a last look is no part of the test.
static int64_t end_of_test(const struct driver *driver)
{
    bool was_in_vain = driver->last_success < driver->load_ended;
    return max_i64(was_in_vain ? driver->load_ended : driver_now(driver), 0);
}

static struct remains close_and_clean(struct driver *driver, bool keeps)
{
    int64_t now = end_of_test(driver);
    bool any_sent = false;
    for (size_t index = 0; index < driver->ledger.bookings.count; index++) {
        ledger_close(&driver->ledger, index, now);
        any_sent |= driver->ledger.bookings.items[index].receipt != RECEIPT_UNSENT;
    }
    return keeps || !any_sent ? (struct remains){0} : cleanup_perform(driver);
}

bool campaign_end(struct campaign *campaign, struct error *error)
{
    struct driver *driver = campaign->driver;
    if (driver->is_aborted) {
        campaign->keeps = false;
        *error = driver->abort_error;
    }
    struct tally *total = campaign->total;
    tally_peak(total, PEAK_DURATION, end_of_test(driver));
    if (driver->last_failure > max_i64(driver->last_success, driver->load_ended))
        tally_peak(total, PEAK_SILENCE, end_of_test(driver) - driver->last_success);
    struct remains remains = campaign->remains = close_and_clean(driver, campaign->keeps);
    run_journal_close(&campaign->journal, !campaign->keeps && !remains_any(remains));
    tally_join(total, &driver->tally);
    audit_count(&driver->ledger, campaign->source, INT64_MIN, NEVER, total);
    total->counts[COUNT_STOPPED] = remains.stopped;
    total->counts[COUNT_DELETED] = remains.deleted;
    total->counts[COUNT_UNDELETED] = remains.ended;
    total->counts[COUNT_UNSURE] = remains.unsure;
    total->counts[COUNT_CPU_TIME] += clock_of(CLOCK_PROCESS_CPUTIME_ID);
    campaign->interruptions = client_interruptions(campaign->client);
    client_destroy(campaign->client);
    campaign->client = NULL;
    return !driver->is_aborted;
}

bool campaign_clean(struct campaign *campaign, const char *run, struct error *error)
{
    if (!run_journal_reopen(&campaign->journal, run, &campaign->target, error))
        return false;
    struct driver *driver =
        driver_create(&campaign->target, &campaign->conduct, campaign->client, run, NULL);
    driver->ledger.adopts = true;
    for (size_t index = 0; index < campaign->journal.marks || index == 0; index++)
        ledger_book(&driver->ledger,
                    (struct booking){.receipt = RECEIPT_ABANDONED, .may_exist = true});
    campaign->remains = close_and_clean(driver, false);
    campaign->remains.unsure += !campaign->journal.file && !campaign->remains.is_listed;
    campaign->interruptions = client_interruptions(campaign->client);
    run_journal_close(&campaign->journal, !remains_any(campaign->remains));
    driver_destroy(driver);
    return true;
}

void campaign_free(struct campaign *campaign)
{
    client_destroy(campaign->client);
    run_journal_close(&campaign->journal, campaign->driver && campaign->driver->next == 0);
    driver_destroy(campaign->driver);
    if (campaign->total)
        tally_clear(campaign->total);
    free(campaign->total);
    target_free(&campaign->target);
}
