// The checks that go through time: no node is overbooked, and the policy's rules are kept.
#include "sim/audit_devices.h"

#include "base/heap.h"
#include "base/memory.h"
#include "scheduler/scheduler.h"

// In their order at one instant. A job that ends as it starts is checked, but never booked.
// A turn is when the head may start a job again.
enum event_kind { EVENT_TURN, EVENT_END, EVENT_ARRIVAL, EVENT_BLINK, EVENT_START };

struct event {
    int64_t time;
    uint32_t job;
    enum event_kind kind;
};

typedef ARRAY(struct event) event_array;

struct replay {
    struct books *books;
    const struct job *jobs;
    bool shortest_first;
    const char *backfill;
    struct heap waiting; // in queue order
    struct heap running; // by planned end
    int64_t *tried_at;   // by request: one more than the time of the last try
    event_array released;
    int64_t next_start; // the head may start no job before this
};

static int in_order(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;
    return a->time != b->time   ? compare(a->time, b->time)
           : a->kind != b->kind ? compare(a->kind, b->kind)
                                : compare(a->job, b->job);
}

static event_array events_of(const struct books *books)
{
    event_array events = {0};
    for (uint32_t job = 0; job < books->schedule->submitted; job++) {
        int64_t submit = books->served[job];
        struct outcome outcome = books->schedule->outcomes[job];
        if (books->schedule->states[job] == JOB_REJECTED || submit > books->setup->until ||
            (outcome.start == NEVER && outcome.end <= submit))
            continue;
        bool blinks = outcome.start == outcome.end;
        array_push(&events, (struct event){submit, job, EVENT_ARRIVAL});
        if (outcome.start != NEVER)
            array_push(&events,
                       (struct event){outcome.start, job, blinks ? EVENT_BLINK : EVENT_START});
        if (books->head.start_gap && outcome.start != NEVER &&
            outcome.start + books->head.start_gap <= books->setup->until)
            array_push(&events,
                       (struct event){outcome.start + books->head.start_gap, job, EVENT_TURN});
        if (outcome.end != NEVER && !blinks)
            array_push(&events, (struct event){outcome.end, job, EVENT_END});
    }
    if (events.count > 0)
        qsort(events.items, events.count, sizeof *events.items, in_order);
    return events;
}

static int64_t planned_duration(const struct replay *replay, uint32_t job)
{
    return replay->jobs[job].limit == NEVER ? PLANNED_WITHOUT_LIMIT : replay->jobs[job].limit;
}

static int64_t queue_key(const struct replay *replay, uint32_t job)
{
    return replay->shortest_first ? planned_duration(replay, job) : 0;
}

static void apply(struct replay *replay, const struct event *event)
{
    uint32_t job = event->job;
    if (event->kind == EVENT_TURN)
        return;
    if (event->kind == EVENT_ARRIVAL) {
        heap_set(&replay->waiting, job, queue_key(replay, job), job);
        return;
    }
    heap_remove(&replay->waiting, job);
    if (event->kind != EVENT_END && !books_move(replay->books, job, -1))
        books_note(replay->books, job, event->time, "overbooks a node");
    if (event->kind == EVENT_START && audit_overflows(replay->books, job))
        books_note(replay->books, job, event->time, "overflows a GPU's memory, and runs on");
    if (event->kind == EVENT_START) {
        heap_set(&replay->running, job, event->time + planned_duration(replay, job), job);
    } else {
        heap_remove(&replay->running, job);
        audit_work_done(replay->books, job, event->time);
        books_move(replay->books, job, 1);
    }
}

static void check_none_fits(struct replay *replay, int64_t now)
{
    size_t count = strcmp(replay->backfill, "greedy") == 0 ? replay->waiting.entries.count : 1;
    for (size_t index = 0; index < count; index++) {
        uint32_t job = replay->waiting.entries.items[index].item;
        int64_t *tried_at = &replay->tried_at[replay->jobs[job].request];
        if (*tried_at != now + 1 && books_fit(replay->books, books_request(replay->books, job)))
            books_note(replay->books, job, now, "waits although it fits and it is its turn");
        *tried_at = now + 1;
    }
}

static bool passes_head(const struct replay *replay, uint32_t job, int64_t now)
{
    const struct heap_entry *head = heap_top(&replay->waiting);
    int64_t key = queue_key(replay, job);
    return replay->books->schedule->outcomes[job].start == now &&
           (key != head->key ? key > head->key : job > head->item);
}

static void move_passers(struct replay *replay, const struct event *from, const struct event *to,
                         int64_t ending_after, int sign)
{
    for (const struct event *event = from; event < to; event++)
        if (event->kind == EVENT_START && passes_head(replay, event->job, event->time) &&
            event->time + planned_duration(replay, event->job) > ending_after)
            books_move(replay->books, event->job, sign);
}

// Whether the head still fits at the time when it would have, had nobody passed it just now.
static bool promise_holds(struct replay *replay, const struct event *from, const struct event *to)
{
    struct books *books = replay->books;
    const struct request *head = books_request(books, heap_top(&replay->waiting)->item);
    move_passers(replay, from, to, INT64_MIN, 1);
    int64_t promised = from->time;
    while (!books_fit(books, head) && !heap_is_empty(&replay->running)) {
        promised = heap_least_key(&replay->running);
        while (heap_least_key(&replay->running) == promised) {
            uint32_t job = heap_pop(&replay->running).item;
            array_push(&replay->released, (struct event){promised, job, EVENT_END});
            if (!passes_head(replay, job, from->time))
                books_move(books, job, 1);
        }
    }
    move_passers(replay, from, to, promised, -1);
    bool holds = books_fit(books, head);

    move_passers(replay, from, to, promised, 1);
    move_passers(replay, from, to, INT64_MIN, -1);
    while (replay->released.count > 0) {
        struct event end = array_pop(&replay->released);
        heap_set(&replay->running, end.job, end.time, end.job);
        if (!passes_head(replay, end.job, from->time))
            books_move(books, end.job, -1);
    }
    return holds;
}

static void check_instant(struct replay *replay, const struct event *from, const struct event *to)
{
    if (from->time >= replay->next_start)
        check_none_fits(replay, from->time);
    const struct event *passer = NULL;
    bool several_passes = false;
    for (const struct event *event = from; event < to; event++) {
        several_passes |= event->kind == EVENT_BLINK;
        if (event->kind >= EVENT_BLINK && passes_head(replay, event->job, event->time))
            passer = event;
    }
    if (passer && strcmp(replay->backfill, "none") == 0)
        books_note(replay->books, passer->job, from->time, "started out of turn");
    // With several passes the head may have changed in between, and with it the promise.
    if (passer && strcmp(replay->backfill, "easy") == 0 && !several_passes &&
        !promise_holds(replay, from, to))
        books_note(replay->books, heap_top(&replay->waiting)->item, from->time,
                   "is first in line, and is delayed by a job that passed it");
}

static enum failure failure_of(const struct books *books, uint32_t job)
{
    return books->schedule->states[job] == JOB_FAILED ? books->schedule->failures[job]
                                                      : FAILURE_NONE;
}

static void move_blinks(struct books *books, const struct event *from, const struct event *to,
                        int sign)
{
    for (const struct event *event = from; event < to; event++)
        if (event->kind == EVENT_BLINK && !failure_of(books, event->job))
            books_move(books, event->job, sign);
}

// It does not know who came first within an instant, so it counts all who started then.
static void check_overflows(struct books *books, const struct event *from, const struct event *to)
{
    for (const struct event *event = from; event < to; event++) {
        if (event->kind != EVENT_BLINK || failure_of(books, event->job) != FAILURE_GPU_MEMORY)
            continue;
        move_blinks(books, from, to, -1);
        books_move(books, event->job, -1);
        if (!audit_overflows(books, event->job) || policy_respects_gpu_memory(books->setup->policy))
            books_note(books, event->job, event->time, "failed although its GPUs had the memory");
        books_move(books, event->job, 1);
        move_blinks(books, from, to, 1);
    }
}

static void check_head(struct replay *replay, const struct event *from, const struct event *to)
{
    struct books *books = replay->books;
    int64_t running = (int64_t)replay->running.entries.count;
    int64_t peak = running;
    for (const struct event *event = from; event < to; event++)
        peak += event->kind == EVENT_BLINK && books->schedule->states[event->job] != JOB_FAILED;
    for (const struct event *event = from; event < to; event++) {
        if (event->kind < EVENT_BLINK)
            continue;
        if (event->time < replay->next_start)
            books_note(books, event->job, event->time, "started sooner than the head allows");
        replay->next_start = event->time + books->head.start_gap;
        if (running > books->head.most_running)
            books_note(books, event->job, event->time, "overfills the head's memory");
        if (failure_of(books, event->job) == FAILURE_HEAD_MEMORY && peak < books->head.most_running)
            books_note(books, event->job, event->time, "failed although the head had room");
    }
}

void audit_replay(struct books *books)
{
    const struct setup *setup = books->setup;
    struct replay replay = {
        .books = books,
        .jobs = setup->workload->jobs.items,
        .shortest_first = strcmp(policy_rule_name(setup->policy, POLICY_ORDER), "sjf") == 0,
        .backfill = policy_rule_name(setup->policy, POLICY_BACKFILL),
        .tried_at = memory_zeroed(intern_count(&setup->workload->requests), sizeof(int64_t)),
    };
    event_array events = events_of(books);
    int64_t time = 0;
    for (size_t from = 0, to = 0; from < events.count; from = to) {
        audit_work(books, &replay.running, events.items[from].time - time);
        time = events.items[from].time;
        while (to < events.count && events.items[to].time == events.items[from].time)
            apply(&replay, &events.items[to++]);
        check_overflows(books, events.items + from, events.items + to);
        check_head(&replay, events.items + from, events.items + to);
        if (!heap_is_empty(&replay.waiting))
            check_instant(&replay, events.items + from, events.items + to);
    }
    audit_work(books, &replay.running, books->schedule->makespan - time);
    for (size_t index = 0; index < replay.running.entries.count; index++)
        audit_work_done(books, replay.running.entries.items[index].item, books->schedule->makespan);
    array_free(&events);
    array_free(&replay.released);
    heap_free(&replay.waiting);
    heap_free(&replay.running);
    free(replay.tried_at);
}
