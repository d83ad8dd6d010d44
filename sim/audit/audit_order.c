// Checks that nobody waited, or passed, against the policy. Slurm's order and timers are beyond it.
#include "sim/audit/audit_replay.h"

static const char OUT_OF_TURN[] = "started out of turn";
static const char DELAYED[] = "is first in line, and is delayed by a job that passed it";

struct known_rules replay_rules(const struct policy *policy)
{
    struct policy_guarantees guarantees = policy_guarantees(policy);
    return (struct known_rules){
        .is_sjf = guarantees.order == QUEUE_ORDER_LIMIT,
        .is_by_priority = guarantees.order == QUEUE_ORDER_PRIORITY,
        .is_fair = guarantees.order == QUEUE_ORDER_FAIR_SHARE,
        .has_slurm_order = guarantees.order == QUEUE_ORDER_UNSTATED,
        .is_strict = guarantees.never_backfills,
        .is_greedy = guarantees.starts_all_that_fit,
        .keeps_order = guarantees.backfills_in_order,
        .reserves = guarantees.protects_first_job,
        .is_instant = guarantees.passes_at_each_event,
    };
}

int64_t replay_key(const struct replay *replay, uint32_t job)
{
    if (!replay->rules.is_by_priority)
        return replay->rules.is_sjf ? replay_planned(replay, job) : 0;
    int64_t ageing = replay->books->config->policy->ageing;
    wide_int credit = (wide_int)request_ext(books_request(replay->books, job))->queue.priority *
                      max_i64(ageing, 1);
    credit = credit > INT64_MAX / 8    ? INT64_MAX / 8
             : credit < -INT64_MAX / 8 ? -INT64_MAX / 8
                                       : credit;
    return (ageing ? replay->jobs[job].submit : 0) - (int64_t)credit;
}

static bool precedes(const struct replay *replay, uint32_t a, uint32_t b)
{
    return replay_key(replay, a) != replay_key(replay, b)
               ? replay_key(replay, a) < replay_key(replay, b)
               : a < b;
}

// The first job that is not held, or NO_INDEX.
static uint32_t first_in_line(const struct replay *replay)
{
    uint32_t first = NO_INDEX;
    for (size_t index = 0;
         index < replay->waiting.entries.count && !(index == 1 && first != NO_INDEX); index++) {
        uint32_t job = replay->waiting.entries.items[index].item;
        if ((first == NO_INDEX || precedes(replay, job, first)) && !replay_is_held(replay, job))
            first = job;
    }
    return first;
}

static void check_does_not_fit(struct replay *replay, uint32_t job, int64_t now)
{
    struct books *books = replay->books;
    int64_t *tried_at = &replay->tried_at[replay->jobs[job].request];
    if (*tried_at != now + 1 && books_allow(books, job, 1) &&
        !request_is_bundled(books_request(books, job)) &&
        books_fit(books, books->accounts, books_request(books, job)))
        books_note(books, job, now, "waits although it fits and it is its turn");
    *tried_at = now + 1;
}

// Under fair share, the instant holds just the start that is being judged.
static bool is_passer(const struct replay *replay, size_t attempt, uint32_t head,
                      struct instant instant)
{
    const struct attempt *facts = books_attempt(replay->books, attempt);
    if (replay->jobs[facts->job].already_running)
        return false;
    return replay->rules.is_fair
               ? attempt == instant.from->index
               : facts->start == instant.from->time && precedes(replay, head, facts->job);
}

static void move_passers(struct replay *replay, struct instant instant, uint32_t head,
                         int64_t ending_after, int sign)
{
    for (const struct event *event = instant.from; event < instant.to; event++)
        if (event->kind == EVENT_START && is_passer(replay, event->index, head, instant) &&
            event->time + replay_planned(replay, event->job) > ending_after)
            books_move(replay->books, event->index, sign);
}

// Whether the head still fits at the time when it would have, had nobody passed it just now.
static bool promise_holds(struct replay *replay, struct instant instant, uint32_t head)
{
    struct books *books = replay->books;
    const struct request *request = books_request(books, head);
    move_passers(replay, instant, head, INT64_MIN, 1);
    int64_t promised = instant.from->time;
    while (!books_fit(books, books->accounts, request) && !heap_is_empty(&replay->running)) {
        promised = heap_min_key(&replay->running);
        while (heap_min_key(&replay->running) == promised) {
            uint32_t attempt = heap_pop(&replay->running).item;
            array_push(&replay->released, (struct event){promised, .index = attempt});
            if (!is_passer(replay, attempt, head, instant))
                books_move(books, attempt, 1);
        }
    }
    move_passers(replay, instant, head, promised, -1);
    bool holds = books_fit(books, books->accounts, request);
    move_passers(replay, instant, head, promised, 1);
    move_passers(replay, instant, head, INT64_MIN, -1);
    while (replay->released.count > 0) {
        struct event end = array_pop(&replay->released);
        heap_set(&replay->running, (uint32_t)end.index, end.time, end.index);
        if (!is_passer(replay, end.index, head, instant))
            books_move(books, end.index, -1);
    }
    return holds;
}

static void check_passers(struct replay *replay, struct instant instant, uint32_t head)
{
    struct books *books = replay->books;
    const struct event *passer = NULL;
    bool blinks = false;
    for (const struct event *event = instant.from; event < instant.to; event++) {
        // An evicted job is back in the queue only after others have started.
        if (event->kind == EVENT_END &&
            books_attempt(books, event->index)->interruption == INTERRUPTION_EVICTION)
            return;
        blinks |= event->kind == EVENT_BLINK;
        if (event->kind >= EVENT_BLINK && is_passer(replay, event->index, head, instant))
            passer = event;
    }
    const struct request *request = books_request(books, head);
    bool may_have_been_held = blinks && (books->config->policy->quota_count > 0 ||
                                         request_ext(request)->queue.max_running);
    if (passer && replay->rules.is_strict && !may_have_been_held && !request_is_bundled(request))
        books_note(books, passer->job, passer->time, OUT_OF_TURN);
    // With several passes the head may have changed in between, and with it the promise.
    if (passer && !blinks && head == heap_top(&replay->waiting)->item &&
        !request_is_bundled(request) && replay->rules.reserves &&
        !promise_holds(replay, instant, head))
        books_note(books, head, passer->time, DELAYED);
}

uint32_t audit_before_start(struct replay *replay, const struct event *start)
{
    int64_t now = start->time;
    if (!replay->rules.is_instant || replay->unsure_at == now ||
        replay->jobs[start->job].already_running)
        return NO_INDEX;
    // A job of no length hides where one pass ended and the next began.
    uint32_t head = start->kind == EVENT_BLINK ? NO_INDEX : shares_first_in_line(replay, now);
    if (head == start->job)
        return NO_INDEX;
    if (start->kind == EVENT_BLINK || replay->rules.keeps_order)
        replay->unsure_at = now;
    if (head == NO_INDEX || request_is_bundled(books_request(replay->books, head)))
        return NO_INDEX;
    if (replay->rules.is_strict ||
        books_fit(replay->books, replay->books->accounts, books_request(replay->books, head))) {
        books_note(replay->books, start->job, now, OUT_OF_TURN);
        return NO_INDEX;
    }
    return head;
}

void audit_after_passing(struct replay *replay, const struct event *start, uint32_t head)
{
    if (replay->rules.reserves && !promise_holds(replay, (struct instant){start, start + 1}, head))
        books_note(replay->books, head, start->time, DELAYED);
}

// At the end of an instant; NO_INDEX where that cannot be told.
static uint32_t head_of_queue(const struct replay *replay, int64_t now)
{
    if (!replay->rules.is_fair)
        return replay->rules.has_slurm_order ? NO_INDEX : first_in_line(replay);
    return replay->rules.keeps_order && replay->unsure_at == now
               ? NO_INDEX
               : shares_first_in_line(replay, now);
}

void audit_order(struct replay *replay, struct instant instant)
{
    int64_t now = instant.from->time;
    bool is_greedy = replay->rules.is_greedy;
    if (heap_is_empty(&replay->waiting) || !replay->rules.is_instant)
        return;
    for (size_t index = 0;
         is_greedy && now >= replay->next_start && index < replay->waiting.entries.count; index++)
        check_does_not_fit(replay, replay->waiting.entries.items[index].item, now);
    uint32_t head = is_greedy ? NO_INDEX : head_of_queue(replay, now);
    if (head == NO_INDEX)
        return;
    if (now >= replay->next_start)
        check_does_not_fit(replay, head, now);
    if (!replay->rules.is_fair)
        check_passers(replay, instant, head);
}
