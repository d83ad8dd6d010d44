// What the ledger learns from lists and watches.
#include "loadgen/tracking/ledger_records.h"
#include "loadgen/tracking/pod_ledger.h"

// A record that so many lists in a row have lacked is gone, even if no status call has said so.
enum { MAX_MISSES = 3 };

struct list_summary ledger_list_begin(struct ledger *ledger, int64_t now)
{
    ledger->lists_begun++;
    return (struct list_summary){.number = ledger->lists_begun, .sent = now};
}

// The record that an item of a list stands for; NO_INDEX if it is not ours, or has no id.
static uint32_t record_of_item(struct ledger *ledger, const struct job_status *status)
{
    uint32_t job_index = ledger_job_with_tag(ledger, status->tag);
    if (job_index == NO_INDEX)
        return NO_INDEX;

    const char *id = skim_text(status->id, &ledger->scratch);
    if (!*id)
        return NO_INDEX;
    return ledger_find_or_add_record(ledger, job_index, &ledger->scratch);
}

void ledger_record_changed(struct ledger *ledger, const struct job_status *status, bool is_removal,
                           struct call_times call)
{
    uint32_t index = record_of_item(ledger, status);
    if (index == NO_INDEX)
        return;

    ledger_note_seen(ledger, index, status, call);
    if (is_removal)
        ledger_note_gone(ledger, index, call.answered);
}

void ledger_list_item(struct ledger *ledger, struct list_summary *list,
                      const struct job_status *status, int64_t now)
{
    bool is_live = !job_state_is_final(status->state);
    list->stored++;
    if (is_live)
        list->live++;

    uint32_t index = record_of_item(ledger, status);
    if (index == NO_INDEX) {
        list->foreign_stored++;
        if (is_live)
            list->foreign_live++;
        return;
    }

    struct record_listing *listing = &ledger->records.items[index].listing;
    if (listing->last_list == list->number)
        listing->was_repeated = true;
    listing->last_list = list->number;
    listing->misses = 0;
    ledger_note_seen(ledger, index, status,
                     (struct call_times){.sent = list->sent, .answered = now});
}

// Whether the list lacks a record that it should have had.
static bool is_missing_from(const struct list_summary *list, const struct head_record *record)
{
    bool is_stale = list->sent <= record->state_learnt;
    return record->listing.last_list != list->number && record->state != RECORD_GONE && !is_stale;
}

void ledger_list_end(struct ledger *ledger, const struct list_summary *list, int64_t now)
{
    ledger->last_list = *list;
    pod_ledger_list_end(ledger, list);
    if (ledger->lists_omit_jobs)
        return;

    for (uint32_t index = 0; index < ledger->records.count; index++) {
        struct head_record *record = &ledger->records.items[index];
        if (!is_missing_from(list, record))
            continue;

        if (record->listing.misses == 0)
            record->listing.missed_at = now;
        record->listing.misses++;
        bool is_purged = record->state == RECORD_FINISHED && ledger->target->api->purges_finished;
        if (is_purged || record->listing.misses >= MAX_MISSES)
            ledger_note_gone(ledger, index, now);
    }
}

void ledger_conclude(struct ledger *ledger, int64_t now)
{
    if (ledger->lists_omit_jobs)
        return;

    for (uint32_t index = 0; index < ledger->records.count; index++)
        if (ledger->records.items[index].listing.misses > 0)
            ledger_note_gone(ledger, index, now);
}
