// The checks that go through time: nothing is overbooked, and every interruption has its cause.
#include "sim/audit/audit_replay.h"

#include "base/util/memory.h"
#include "sim/audit/audit_devices.h"

static bool is_on(const struct books *books, size_t attempt, uint32_t node)
{
    const struct attempt_node *attempt_node = NULL;
    while ((attempt_node = books_next_attempt_node(books, attempt, attempt_node)) &&
           attempt_node->node != node)
        continue;
    return attempt_node;
}

static void change_node(struct replay *replay, struct downtime change)
{
    struct books *books = replay->books;
    books->accounts[change.node].is_down = books->blanks[change.node].is_down = change.is_down;
    replay->nodes_down += change.is_down ? 1 : (size_t)-1;
    for (size_t index = 0;
         books->accounts[change.node].node_allocs > 0 && index < replay->running.entries.count;
         index++)
        if (is_on(books, replay->running.entries.items[index].item, change.node))
            books_note(books, books_attempt(books, replay->running.entries.items[index].item)->job,
                       change.time, "runs on a node that is down");
}

static void start(struct replay *replay, const struct event *event)
{
    struct books *books = replay->books;
    if (!books_move(books, event->index, -1))
        books_note(books, event->job, event->time, "overbooks a node");
    if (!books_allow(books, event->job, 0))
        books_note(books, event->job, event->time, "is over its quota");
    for (const struct attempt_node *attempt_node = NULL;
         (attempt_node = books_next_attempt_node(books, event->index, attempt_node));)
        if (books->accounts[attempt_node->node].is_down)
            books_note(books, event->job, event->time, "runs on a node that is down");
    if (event->kind == EVENT_START && audit_overflows(books, event->index))
        books_note(books, event->job, event->time, "overflows a GPU's memory, and runs on");
    heap_set(&replay->running, (uint32_t)event->index,
             event->time + replay_planned(replay, event->job), event->index);
}

static void apply(struct replay *replay, const struct event *event)
{
    if (event->kind == EVENT_NODE)
        change_node(replay, replay->books->schedule->history.downtimes.items[event->index]);
    if (event->kind == EVENT_ARRIVAL)
        heap_set(&replay->waiting, event->job, replay_key(replay, event->job), event->job);
    if (event->kind >= EVENT_LEAVE)
        heap_remove(&replay->waiting, event->job);
    if (event->kind >= EVENT_BLINK)
        start(replay, event);
    if (event->kind == EVENT_END || event->kind == EVENT_BLINK) {
        heap_remove(&replay->running, (uint32_t)event->index);
        audit_work_done(replay->books, event->index, event->time);
        books_move(replay->books, event->index, 1);
    }
}

// The line is sorted again after every start, so each start is judged against the line before it.
static void apply_under_fair_share(struct replay *replay, const struct event *event)
{
    uint32_t passed = event->kind >= EVENT_BLINK ? audit_before_start(replay, event) : NO_INDEX;
    apply(replay, event);
    shares_apply(replay, event);
    if (passed != NO_INDEX)
        audit_after_passing(replay, event, passed);
}

// Whether `other`, at the same instant, gives the interruption its reason.
static bool is_reason(const struct books *books, const struct event *end, const struct event *other)
{
    const struct attempt *attempt = books_attempt(books, end->index);
    if (attempt->interruption == INTERRUPTION_EVICTION)
        return other->kind >= EVENT_BLINK &&
               attempt->end - attempt->start >= books->config->policy->min_runtime &&
               request_ext(books_request(books, other->job))->queue.priority >
                   request_ext(books_request(books, end->job))->queue.priority;
    const struct downtime *change =
        other->kind == EVENT_NODE ? &books->schedule->history.downtimes.items[other->index] : NULL;
    return change && change->is_down && is_on(books, end->index, change->node);
}

static void check_interruptions(struct books *books, struct instant instant)
{
    for (const struct event *event = instant.from; event < instant.to; event++) {
        if (event->kind != EVENT_END || !books_attempt(books, event->index)->interruption)
            continue;
        const struct event *other = instant.from;
        while (other < instant.to && !is_reason(books, event, other))
            other++;
        if (other == instant.to)
            books_note(books, event->job, event->time,
                       "was interrupted without a cause that the policy allows");
    }
}

static enum failure failure_of(const struct books *books, const struct event *event)
{
    return event->kind == EVENT_BLINK && books->schedule->states[event->job] == JOB_FAILED
               ? books->schedule->failures[event->job]
               : FAILURE_NONE;
}

static void move_blinks(struct books *books, struct instant instant, int sign)
{
    for (const struct event *event = instant.from; event < instant.to; event++)
        if (event->kind == EVENT_BLINK && !failure_of(books, event))
            books_move(books, event->index, sign);
}

// It does not know who came first within an instant, so it counts all who ran then.
static void check_overflows(struct books *books, struct instant instant)
{
    for (const struct event *event = instant.from; event < instant.to; event++) {
        if (failure_of(books, event) != FAILURE_GPU_MEMORY)
            continue;
        move_blinks(books, instant, -1);
        books_move(books, event->index, -1);
        if (!audit_overflows(books, event->index) ||
            policy_respects_gpu_memory(books->config->policy))
            books_note(books, event->job, event->time, "failed although its GPUs had the memory");
        books_move(books, event->index, 1);
        move_blinks(books, instant, 1);
    }
}

static void check_head(struct replay *replay, struct instant instant)
{
    struct books *books = replay->books;
    int64_t running = (int64_t)replay->running.entries.count;
    int64_t peak = running;
    for (const struct event *event = instant.from; event < instant.to; event++)
        peak += event->kind == EVENT_BLINK && !failure_of(books, event);
    for (const struct event *event = instant.from; event < instant.to; event++) {
        if (event->kind < EVENT_BLINK)
            continue;
        if (event->time < replay->next_start)
            books_note(books, event->job, event->time, "started sooner than the head allows");
        replay->next_start = event->time + books->head.start_gap;
        if (running > books->head.max_running)
            books_note(books, event->job, event->time, "overfills the head's memory");
        if (failure_of(books, event) == FAILURE_HEAD_MEMORY && peak < books->head.max_running)
            books_note(books, event->job, event->time, "failed although the head had room");
    }
}

void audit_replay(struct books *books)
{
    const struct workload *workload = books->config->workload;
    struct replay replay = {books, workload->jobs.items, replay_rules(books->config->policy),
                            .tried_at =
                                memory_zeroed(intern_count(&workload->requests), sizeof(int64_t)),
                            .unsure_at = -1};
    replay.shares = replay.rules.is_fair ? shares_open(books) : NULL;
    event_array events = audit_events(books);
    int64_t time = 0;
    for (size_t from = 0, to = 0; from < events.count; from = to) {
        audit_work(books, &replay.running, events.items[from].time - time);
        time = events.items[from].time;
        for (; to < events.count && events.items[to].time == time; to++)
            if (replay.rules.is_fair)
                apply_under_fair_share(&replay, &events.items[to]);
            else
                apply(&replay, &events.items[to]);
        struct instant instant = {events.items + from, events.items + to};
        check_interruptions(books, instant);
        check_overflows(books, instant);
        check_head(&replay, instant);
        audit_order(&replay, instant);
    }
    audit_work(books, &replay.running, books->schedule->makespan - time);
    for (size_t index = 0; index < replay.running.entries.count; index++)
        audit_work_done(books, replay.running.entries.items[index].item, books->schedule->makespan);
    array_free(&events);
    array_free(&replay.released);
    heap_free(&replay.waiting);
    heap_free(&replay.running);
    free(replay.tried_at);
    if (replay.shares)
        shares_close(replay.shares);
}
