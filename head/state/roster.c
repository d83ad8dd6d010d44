#include "head/state/roster.h"

#include <search.h>
#include <string.h>

#include "base/util/memory.h"

static int by_id(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void roster_add(struct roster *roster, struct live_job *job)
{
    memory_checked(tsearch(job, &roster->by_id, by_id));
    array_push(&roster->slots, (struct roster_slot){job->sequence, job});
    roster->count++;
    roster->bytes += strlen(job->echo) + job->request_bytes;
}

static void close_gaps(struct roster *roster)
{
    size_t kept = 0;
    for (size_t slot = 0; slot < roster->slots.count; slot++)
        if (roster->slots.items[slot].job)
            roster->slots.items[kept++] = roster->slots.items[slot];
    roster->slots.count = kept;
}

void roster_remove(struct roster *roster, struct live_job *job)
{
    tdelete(job, &roster->by_id, by_id);
    roster->slots.items[roster_seek(roster, job->sequence)].job = NULL;
    roster->count--;
    roster->bytes -= strlen(job->echo) + job->request_bytes;
    live_job_destroy(job);
    if (roster->slots.count > 2 * roster->count)
        close_gaps(roster);
}

static void destroy(void *job)
{
    live_job_destroy(job);
}

void roster_free(struct roster *roster)
{
    tdestroy(roster->by_id, destroy);
    array_free(&roster->slots);
}

struct live_job *roster_find(const struct roster *roster, const char *id)
{
    struct live_job **found = tfind(&id, &roster->by_id, by_id);
    return found ? *found : NULL;
}

size_t roster_seek(const struct roster *roster, uint64_t sequence)
{
    size_t low = 0;
    for (size_t high = roster->slots.count; low < high;) {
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
    bool is_there = slot < roster->slots.count && roster->slots.items[slot].sequence == sequence;
    return is_there ? roster->slots.items[slot].job : NULL;
}
