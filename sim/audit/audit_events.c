// Turns a schedule into the events that the auditor replays, in their order.
#include "sim/audit/audit_replay.h"

// Arrivals and starts mostly come in order, so they are listed apart and spared the sorting.
enum { ARRIVALS, STARTS, OTHERS, LISTS };

static int in_order(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;
    return a->time != b->time   ? compare_i64(a->time, b->time)
           : a->kind != b->kind ? compare_i64(a->kind, b->kind)
                                : compare_i64((int64_t)a->index, (int64_t)b->index);
}

static void add_job(const struct books *books, uint32_t job, event_array lists[LISTS])
{
    int64_t submit = books->served[job];
    struct outcome outcome = books->schedule->outcomes[job];
    if (books->schedule->states[job] == JOB_REJECTED || submit > books->config->until ||
        (outcome.start == NEVER && outcome.end <= submit))
        return;
    array_push(&lists[ARRIVALS], (struct event){submit, EVENT_ARRIVAL, job, job});
    if (outcome.end != NEVER && books->schedule->states[job] != JOB_COMPLETED)
        array_push(&lists[OTHERS], (struct event){outcome.end, EVENT_LEAVE, job, job});
}

static void add_attempt(const struct books *books, size_t index, event_array lists[LISTS])
{
    const struct attempt *attempt = books_attempt(books, index);
    event_array *others = &lists[OTHERS];
    bool blinks = attempt->start == attempt->end;
    if (blinks)
        array_push(others, (struct event){attempt->start, EVENT_BLINK, attempt->job, index});
    else
        array_push(&lists[STARTS],
                   (struct event){attempt->start, EVENT_START, attempt->job, index});
    if (books->head.start_gap && attempt->start + books->head.start_gap <= books->config->until)
        array_push(others, (struct event){attempt->start + books->head.start_gap, EVENT_TURN,
                                          attempt->job, index});
    if (attempt->end != NEVER && !blinks)
        array_push(others, (struct event){attempt->end, EVENT_END, attempt->job, index});
    if (attempt->interruption)
        array_push(others, (struct event){attempt->end, EVENT_ARRIVAL, attempt->job, attempt->job});
}

static void sort(event_array *list)
{
    size_t sorted = 1;
    while (sorted < list->count && in_order(&list->items[sorted - 1], &list->items[sorted]) <= 0)
        sorted++;
    if (sorted < list->count)
        qsort(list->items, list->count, sizeof *list->items, in_order);
}

// Both are in order. It works from the back, so that it needs no third list.
static void merge_into(event_array *whole, const event_array *part)
{
    size_t own = whole->count;
    whole->count += part->count;
    array_reserve(whole, whole->count);
    for (size_t added = part->count; added > 0;) {
        struct event *last = &whole->items[own + added - 1];
        *last = own > 0 && in_order(&whole->items[own - 1], &part->items[added - 1]) > 0
                    ? whole->items[--own]
                    : part->items[--added];
    }
}

event_array audit_events(const struct books *books)
{
    const struct history *history = &books->schedule->history;
    event_array lists[LISTS] = {{0}};
    // Room for the usual run, in which each job arrives, starts and ends. The first list gets all.
    for (size_t list = 0; list < LISTS; list++)
        array_reserve(&lists[list], (list == ARRIVALS ? 4 : 2) * books->schedule->submitted);
    for (uint32_t job = 0; job < books->schedule->submitted; job++)
        add_job(books, job, lists);
    for (size_t index = 0; index < history->attempts.count; index++)
        add_attempt(books, index, lists);
    for (size_t index = 0; index < history->downtimes.count; index++)
        array_push(&lists[OTHERS], (struct event){history->downtimes.items[index].time, EVENT_NODE,
                                                  NO_INDEX, index});
    sort(lists);
    for (event_array *list = lists + 1; list < lists + LISTS; list++) {
        sort(list);
        merge_into(lists, list);
        array_free(list);
    }
    return lists[0];
}
