#include "sim/audit/forecast.h"

#include "base/util/heap.h"
#include "base/util/memory.h"
#include "base/util/sort.h"

// A time before every planned end, at which the nodes are as they are now.
#define PRESENT HEAP_KEY_MIN

// How far a record has read the nodes' changes, before it has looked at the nodes at all.
#define UNREAD SIZE_MAX

// So many forms keep their forecasts. Few jobs take turns at being first in the queue.
enum { KEPT_FORECASTS = 32 };

typedef ARRAY(uint32_t) node_list;

// The nodes that have a slot for one form now, whether or not its jobs may use them.
struct candidates {
    node_list nodes;
    size_t changes_read;
    uint32_t failed_job; // the last that was found not to fit, or NO_INDEX
    uint64_t openings;   // how many there had been by then
};

// The nodes by when each first has a slot for one form.
struct form_forecast {
    uint32_t form;
    struct heap nodes;
    size_t changes_read;
    uint64_t last_used;
};

struct audit_forecasts {
    const struct auditor *auditor;
    struct candidates *candidates; // by form
    struct form_forecast kept[KEPT_FORECASTS];
    uint64_t openings;

    // Scratch space for one question.
    uint64_t question;
    uint64_t *last_question; // by node: the last that looked at it
    bool *is_left_out;       // by attempt
    node_list nodes;
    ARRAY(struct heap_entry) popped;
    ARRAY(int64_t) times;
};

struct audit_forecasts *audit_forecasts_create(const struct auditor *auditor)
{
    struct audit_forecasts *forecasts = memory_zeroed(1, sizeof *forecasts);
    forecasts->auditor = auditor;
    forecasts->candidates = memory_zeroed(audit_form_count(auditor), sizeof(struct candidates));
    forecasts->last_question =
        memory_zeroed(auditor->config->cluster->nodes.count, sizeof(uint64_t));
    forecasts->is_left_out = memory_zeroed(auditor->schedule->history.attempts.count, sizeof(bool));

    for (size_t form = 0; form < audit_form_count(auditor); form++)
        forecasts->candidates[form] =
            (struct candidates){.changes_read = UNREAD, .failed_job = NO_INDEX};
    for (size_t index = 0; index < KEPT_FORECASTS; index++)
        forecasts->kept[index].form = NO_INDEX;
    return forecasts;
}

void audit_forecasts_destroy(struct audit_forecasts *forecasts)
{
    for (size_t form = 0; form < audit_form_count(forecasts->auditor); form++)
        array_free(&forecasts->candidates[form].nodes);
    for (size_t index = 0; index < KEPT_FORECASTS; index++)
        heap_free(&forecasts->kept[index].nodes);

    free(forecasts->candidates);
    free(forecasts->last_question);
    free(forecasts->is_left_out);
    array_free(&forecasts->nodes);
    array_free(&forecasts->popped);
    array_free(&forecasts->times);
    free(forecasts);
}

void audit_forecasts_note_opening(struct audit_forecasts *forecasts)
{
    forecasts->openings++;
}

// Empties the scratch list of nodes.
static void begin_question(struct audit_forecasts *forecasts)
{
    forecasts->question++;
    forecasts->nodes.count = 0;
}

// Adds a node to the scratch list, unless this question has done so already.
static void list_node(struct audit_forecasts *forecasts, uint32_t node)
{
    if (forecasts->last_question[node] != forecasts->question)
        array_push(&forecasts->nodes, node);
    forecasts->last_question[node] = forecasts->question;
}

// Begins a question with the nodes that may have changed since a record last read the changes.
static void list_changed_nodes(struct audit_forecasts *forecasts, size_t *changes_read)
{
    const struct audit_nodes *nodes = forecasts->auditor->nodes;
    size_t node_count = forecasts->auditor->config->cluster->nodes.count;
    begin_question(forecasts);

    if (*changes_read == UNREAD || nodes->changes.count - *changes_read > 2 * node_count) {
        for (uint32_t node = 0; node < node_count; node++)
            list_node(forecasts, node);
    } else {
        for (size_t index = *changes_read; index < nodes->changes.count; index++)
            list_node(forecasts, nodes->changes.items[index]);
    }
    *changes_read = nodes->changes.count;
}

static bool is_open(const struct audit_view *view, uint32_t node)
{
    const struct audit_node *record = auditor_node(view->auditor, node);
    return !record->is_down && record->drain_count == 0 && audit_access_allows(view->access, node);
}

static const struct audit_room *empty_room(const struct audit_view *view, uint32_t node)
{
    return is_open(view, node) ? audit_empty_room(view->auditor, node) : NULL;
}

static const struct audit_room *present_room(const struct audit_view *view, uint32_t node)
{
    const struct audit_node *record = auditor_node(view->auditor, node);
    return is_open(view, node) && !record->needs_boot ? &record->room : NULL;
}

bool audit_could_fit(const struct auditor *auditor, uint32_t job, int64_t now)
{
    struct audit_view view = audit_view_of_all(auditor, empty_room);
    view.access = audit_access_of(auditor, job, now);
    return !view.access->is_shut && audit_fits(&view, auditor_request(auditor, job));
}

// Returns whether some node that has changed is a candidate.
static bool update_candidates(struct audit_forecasts *forecasts, struct candidates *candidates,
                              const struct request *request)
{
    const struct auditor *auditor = forecasts->auditor;
    if (candidates->changes_read == auditor->nodes->changes.count)
        return false;
    list_changed_nodes(forecasts, &candidates->changes_read);

    size_t unchanged = 0;
    for (size_t index = 0; index < candidates->nodes.count; index++) {
        uint32_t node = candidates->nodes.items[index];
        if (forecasts->last_question[node] != forecasts->question) {
            candidates->nodes.items[unchanged] = node;
            unchanged++;
        }
    }
    candidates->nodes.count = unchanged;

    for (size_t index = 0; index < forecasts->nodes.count; index++) {
        uint32_t node = forecasts->nodes.items[index];
        const struct audit_node *record = auditor_node(auditor, node);
        if (!record->needs_boot && audit_has_slot(auditor, request, node, &record->room))
            array_push(&candidates->nodes, node);
    }
    return candidates->nodes.count > unchanged;
}

bool audit_fits_now(struct audit_forecasts *forecasts, uint32_t job, int64_t now)
{
    const struct auditor *auditor = forecasts->auditor;
    const struct request *request = auditor_request(auditor, job);
    struct candidates *candidates = &forecasts->candidates[audit_form_of(auditor, job)];

    bool may_have_gained = update_candidates(forecasts, candidates, request);
    bool has_failed = candidates->failed_job == job && candidates->openings == forecasts->openings;
    if (has_failed && !may_have_gained)
        return false;

    struct audit_view view = {.auditor = auditor,
                              .nodes = candidates->nodes.items,
                              .node_count = candidates->nodes.count,
                              .room_of = present_room,
                              .access = audit_access_of(auditor, job, now)};
    bool fits = audit_fits(&view, request);
    candidates->failed_job = fits ? NO_INDEX : job;
    candidates->openings = forecasts->openings;
    return fits;
}

// When the node first has a slot for the request; NEVER if it has none even when it is empty. This
// goes back in time from the empty node, since a job that waits tends to need much of one.
static int64_t first_slot_at(const struct auditor *auditor, const struct request *request,
                             uint32_t node, const bool *is_left_out)
{
    if (!audit_has_slot(auditor, request, node, audit_empty_room(auditor, node)))
        return NEVER;

    const struct audit_node *record = auditor_node(auditor, node);
    const struct audit_room *room = audit_room_at(auditor, node, NEVER, NULL);
    for (size_t index = 0; index < record->holdings.count; index++) {
        const struct audit_holding *holding = &record->holdings.items[index];
        if (is_left_out && is_left_out[holding->attempt])
            continue;

        audit_room_take(auditor, holding);
        if (!audit_has_slot(auditor, request, node, room))
            return holding->planned_end;
    }
    return PRESENT;
}

// The form's own forecast, or else the one that has gone unused for longest.
static struct form_forecast *find_forecast(struct audit_forecasts *forecasts, uint32_t form)
{
    struct form_forecast *oldest = forecasts->kept;
    for (size_t index = 0; index < KEPT_FORECASTS; index++) {
        struct form_forecast *forecast = &forecasts->kept[index];
        if (forecast->form == form)
            return forecast;
        if (forecast->last_used < oldest->last_used)
            oldest = forecast;
    }

    oldest->form = form;
    oldest->changes_read = UNREAD;
    heap_clear(&oldest->nodes);
    return oldest;
}

static struct form_forecast *updated_forecast(struct audit_forecasts *forecasts, uint32_t job)
{
    const struct auditor *auditor = forecasts->auditor;
    struct form_forecast *forecast = find_forecast(forecasts, audit_form_of(auditor, job));
    list_changed_nodes(forecasts, &forecast->changes_read);
    forecast->last_used = forecasts->question;

    for (size_t index = 0; index < forecasts->nodes.count; index++) {
        uint32_t node = forecasts->nodes.items[index];
        int64_t time = first_slot_at(auditor, auditor_request(auditor, job), node, NULL);
        if (time != NEVER)
            heap_set(&forecast->nodes, node, time, node);
    }
    return forecast;
}

// The nodes of the scratch list at some time, with or without the attempts under suspicion.
struct future_view {
    struct audit_view view;
    const struct request *request;
    int64_t time;
    const bool *is_left_out;
};

static const struct audit_room *future_room(const struct audit_view *view, uint32_t node)
{
    const struct future_view *future = (const struct future_view *)view;
    if (!is_open(view, node))
        return NULL;
    return audit_room_at(view->auditor, node, future->time, future->is_left_out);
}

static bool fits_at(const struct audit_forecasts *forecasts, struct future_view future,
                    int64_t time, const bool *is_left_out)
{
    future.view.nodes = forecasts->nodes.items;
    future.view.node_count = forecasts->nodes.count;
    future.time = time;
    future.is_left_out = is_left_out;
    return audit_fits(&future.view, future.request);
}

// Lists further nodes in the order in which they have a slot, until the job fits those that are
// listed. Returns a time, at most `horizon`, before which no other node has a slot.
static int64_t list_earliest_nodes(struct audit_forecasts *forecasts, struct future_view future,
                                   struct heap *nodes, int64_t horizon)
{
    forecasts->popped.count = 0;
    size_t next_try = 1;
    while (heap_min_key(nodes) < horizon) {
        struct heap_entry entry = heap_pop(nodes);
        array_push(&forecasts->popped, entry);
        list_node(forecasts, entry.item);
        if (forecasts->popped.count < next_try || heap_min_key(nodes) == entry.key)
            continue;

        next_try = 2 * forecasts->popped.count;
        if (fits_at(forecasts, future, entry.key, NULL))
            horizon = entry.key;
    }

    for (size_t index = 0; index < forecasts->popped.count; index++) {
        struct heap_entry entry = forecasts->popped.items[index];
        heap_set(nodes, entry.item, entry.key, entry.tie);
    }
    return horizon;
}

// Lists, in order, the times before the horizon at which a node of the scratch list changes.
static void list_times(struct audit_forecasts *forecasts, int64_t horizon)
{
    forecasts->times.count = 0;
    if (horizon > PRESENT)
        array_push(&forecasts->times, PRESENT);

    for (size_t index = 0; index < forecasts->nodes.count; index++) {
        const struct audit_node *node =
            auditor_node(forecasts->auditor, forecasts->nodes.items[index]);
        for (size_t place = 0; place < node->holdings.count; place++) {
            if (node->holdings.items[place].planned_end < horizon)
                array_push(&forecasts->times, node->holdings.items[place].planned_end);
        }
    }
    if (forecasts->times.count > 1)
        sort_i64(forecasts->times.items, forecasts->times.count);
}

// Whether at some listed time the job fits only without the attempts. Once it fits, it always does.
static bool fits_sooner_without(const struct audit_forecasts *forecasts, struct future_view future)
{
    size_t low = 0;
    size_t high = forecasts->times.count;
    for (size_t tried = high - 1; low < high; tried = (low + high) / 2) {
        int64_t time = forecasts->times.items[tried];
        if (!fits_at(forecasts, future, time, forecasts->is_left_out))
            low = tried + 1;
        else if (fits_at(forecasts, future, time, NULL))
            high = tried;
        else
            return true;
    }
    return false;
}

// Whether the job could have had a slot on one of the attempt's nodes, before the attempt ends.
static bool may_be_in_the_way(const struct audit_forecasts *forecasts, struct future_view future,
                              const struct attempt *attempt)
{
    const struct auditor *auditor = forecasts->auditor;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        uint32_t node = auditor_node_alloc(auditor, attempt, index)->node;
        int64_t time = first_slot_at(auditor, future.request, node, forecasts->is_left_out);
        if (time < auditor_planned_end(auditor, attempt))
            return true;
    }
    return false;
}

static bool is_delayed(struct audit_forecasts *forecasts, struct future_view future, uint32_t job,
                       const uint32_t *attempts, size_t attempt_count)
{
    const struct auditor *auditor = forecasts->auditor;
    int64_t horizon = PRESENT;
    for (size_t index = 0; index < attempt_count; index++) {
        const struct attempt *attempt = auditor_attempt(auditor, attempts[index]);
        if (may_be_in_the_way(forecasts, future, attempt))
            horizon = max_i64(horizon, auditor_planned_end(auditor, attempt));
    }
    if (horizon == PRESENT)
        return false;

    struct form_forecast *forecast = updated_forecast(forecasts, job);
    begin_question(forecasts);
    for (size_t index = 0; index < attempt_count; index++) {
        const struct attempt *attempt = auditor_attempt(auditor, attempts[index]);
        for (size_t place = 0; place < attempt->attempt_node_count; place++)
            list_node(forecasts, auditor_node_alloc(auditor, attempt, place)->node);
    }

    horizon = list_earliest_nodes(forecasts, future, &forecast->nodes, horizon);
    list_times(forecasts, horizon);
    return fits_sooner_without(forecasts, future);
}

bool audit_is_delayed_by(struct audit_forecasts *forecasts, uint32_t job, int64_t now,
                         const uint32_t *attempts, size_t attempt_count)
{
    const struct auditor *auditor = forecasts->auditor;
    struct future_view future = {
        .view = {.auditor = auditor,
                 .room_of = future_room,
                 .access = audit_access_of(auditor, job, now)},
        .request = auditor_request(auditor, job),
    };

    for (size_t index = 0; index < attempt_count; index++)
        forecasts->is_left_out[attempts[index]] = true;
    bool result = is_delayed(forecasts, future, job, attempts, attempt_count);
    for (size_t index = 0; index < attempt_count; index++)
        forecasts->is_left_out[attempts[index]] = false;
    return result;
}
