#include "head/state/roster.h"

#include <search.h>
#include <string.h>

#include "base/util/memory.h"

static int by_id(const void *left, const void *right)
{
    const struct live_job *a = left;
    const struct live_job *b = right;
    return strcmp(a->id, b->id);
}

static size_t bytes_of(const struct live_job *job)
{
    return strlen(job->echo) + job->request_bytes;
}

void roster_add(struct roster *roster, struct live_job *job)
{
    memory_checked(tsearch(job, &roster->by_id, by_id));
    array_push(&roster->slots, (struct roster_slot){.sequence = job->life.sequence, .job = job});
    roster->count++;
    roster->bytes += bytes_of(job);
}

static void close_gaps(struct roster *roster)
{
    size_t kept = 0;
    for (size_t slot = 0; slot < roster->slots.count; slot++) {
        if (roster->slots.items[slot].job) {
            roster->slots.items[kept] = roster->slots.items[slot];
            kept++;
        }
    }
    roster->slots.count = kept;
}

void roster_remove(struct roster *roster, struct live_job *job)
{
    tdelete(job, &roster->by_id, by_id);
    size_t slot = roster_seek(roster, job->life.sequence);
    roster->slots.items[slot].job = NULL;
    roster->count--;
    roster->bytes -= bytes_of(job);
    live_job_destroy(job);

    if (roster->slots.count > 2 * roster->count)
        close_gaps(roster);
}

static void destroy_job(void *job)
{
    live_job_destroy(job);
}

void roster_free(struct roster *roster)
{
    tdestroy(roster->by_id, destroy_job);
    array_free(&roster->slots);
}

struct live_job *roster_find(const struct roster *roster, const char *id)
{
    struct live_job key = {.id = (char *)id};
    struct live_job **found = tfind(&key, &roster->by_id, by_id);
    if (!found)
        return NULL;
    return *found;
}

size_t roster_seek(const struct roster *roster, uint64_t sequence)
{
    size_t low = 0;
    size_t high = roster->slots.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (roster->slots.items[middle].sequence < sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct live_job *roster_get(const struct roster *roster, uint64_t sequence)
{
    size_t slot = roster_seek(roster, sequence);
    if (slot == roster->slots.count || roster->slots.items[slot].sequence != sequence)
        return NULL;
    return roster->slots.items[slot].job;
}
