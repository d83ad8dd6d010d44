#include "sim/audit/queue.h"

#include "base/util/heap.h"
#include "base/util/memory.h"
#include "sim/audit/forecast.h"
#include "sim/audit/limits.h"
#include "sim/audit/pods.h"
#include "sim/audit/rights.h"

// The most that a priority counts for, either way, so that a key cannot overflow.
#define MAX_PRIORITY_CREDIT (INT64_MAX / 8)

typedef ARRAY(uint32_t) number_array;

// A heap wants small numbers, so its members are numbered as they first come.
struct numbered_heap {
    struct heap heap;
    number_array members; // by their numbers in the heap
};

struct entry {
    int64_t key; // a lower key comes first, and of equal keys the lower sequence
    uint64_t sequence;
    int64_t joined_at;
    uint32_t group;
    uint32_t number; // in the group's heap
    bool has_joined;
    bool is_waiting;
    bool is_in_doubt;
};

// A group is in its subqueue's heap exactly while it is not held and its own heap is not empty.
struct group {
    struct numbered_heap jobs;
    uint32_t subqueue;
    uint32_t number;                    // in the subqueue's heap
    const struct audit_charge *held_by; // or NULL
};

struct subqueue {
    struct numbered_heap groups; // by their first jobs

    // The last job that was found not to lack nodes.
    uint32_t job_with_nodes;
    int64_t checked_at;
    int64_t has_nodes_until;
};

struct audit_queue {
    const struct auditor *auditor;
    struct policy_guarantees guarantees;
    struct entry *entries; // by job
    size_t waiting_count;
    uint64_t next_sequence;

    struct intern group_keys; // numbered as `groups`
    ARRAY(struct group) groups;
    ARRAY(struct subqueue) subqueues;
    number_array busy_subqueues;
    bool *is_busy; // by subqueue: whether it is in that list

    number_array *held_groups;  // by counter
    struct heap eased_counters; // used as a set: those that may have room for a held group
    number_array jobs_lacking_nodes;
    number_array scratch;
};

struct audit_queue *audit_queue_create(const struct auditor *auditor)
{
    struct audit_queue *queue = memory_zeroed(1, sizeof *queue);
    queue->auditor = auditor;
    queue->guarantees = policy_guarantees(auditor->config->policy);
    queue->entries = memory_zeroed(auditor->schedule->submitted, sizeof *queue->entries);
    queue->held_groups = memory_zeroed(audit_counter_count(auditor), sizeof *queue->held_groups);

    size_t subqueue_count = 1;
    if (queue->guarantees.order == QUEUE_ORDER_FAIR_SHARE)
        subqueue_count += intern_count(&auditor->config->workload->users);
    queue->is_busy = memory_zeroed(subqueue_count, sizeof *queue->is_busy);
    for (size_t subqueue = 0; subqueue < subqueue_count; subqueue++)
        array_push(&queue->subqueues, (struct subqueue){.job_with_nodes = NO_INDEX});
    return queue;
}

static void numbered_heap_free(struct numbered_heap *numbered)
{
    heap_free(&numbered->heap);
    array_free(&numbered->members);
}

void audit_queue_destroy(struct audit_queue *queue)
{
    for (size_t index = 0; index < queue->groups.count; index++)
        numbered_heap_free(&queue->groups.items[index].jobs);
    for (size_t index = 0; index < queue->subqueues.count; index++)
        numbered_heap_free(&queue->subqueues.items[index].groups);
    for (size_t counter = 0; counter < audit_counter_count(queue->auditor); counter++)
        array_free(&queue->held_groups[counter]);

    free(queue->entries);
    intern_free(&queue->group_keys);
    array_free(&queue->groups);
    array_free(&queue->subqueues);
    array_free(&queue->busy_subqueues);
    free(queue->is_busy);
    free(queue->held_groups);
    heap_free(&queue->eased_counters);
    array_free(&queue->jobs_lacking_nodes);
    array_free(&queue->scratch);
    free(queue);
}

// NO_INDEX if the heap is empty.
static uint32_t numbered_heap_first(const struct numbered_heap *numbered)
{
    if (heap_is_empty(&numbered->heap))
        return NO_INDEX;
    return numbered->members.items[heap_top(&numbered->heap)->item];
}

// With ageing, each level of priority counts as having been submitted so much earlier.
static int64_t priority_key(const struct auditor *auditor, uint32_t job, int64_t submit)
{
    int64_t ageing = auditor->config->policy->ageing;
    int64_t priority = audit_priority(auditor, auditor_request(auditor, job));

    wide_int credit = (wide_int)priority * max_i64(ageing, 1);
    if (credit > MAX_PRIORITY_CREDIT)
        credit = MAX_PRIORITY_CREDIT;
    if (credit < -MAX_PRIORITY_CREDIT)
        credit = -MAX_PRIORITY_CREDIT;

    if (ageing == 0)
        return -(int64_t)credit;
    return submit - (int64_t)credit;
}

static uint32_t find_group(struct audit_queue *queue, uint32_t job)
{
    const struct auditor *auditor = queue->auditor;
    const struct job *input = auditor_job(auditor, job);
    struct {
        int64_t claim, subqueue, limit, form;
    } key = {.claim = audit_claim_number(auditor, job)};

    bool must_fit_alike = queue->guarantees.starts_all_that_fit;
    bool has_reservations = auditor->config->cluster->reservation_count > 0;
    if (queue->guarantees.order == QUEUE_ORDER_FAIR_SHARE)
        key.subqueue = input->user;
    if (audit_claim_of(auditor, job)->depends_on_time_limit || (must_fit_alike && has_reservations))
        key.limit = input->limit;
    if (must_fit_alike)
        key.form = has_reservations ? input->request : audit_form_of(auditor, job);

    uint32_t group = intern_add(&queue->group_keys, &key, sizeof key);
    if (group == queue->groups.count) {
        number_array *of_subqueue = &queue->subqueues.items[key.subqueue].groups.members;
        array_push(&queue->groups, (struct group){.subqueue = (uint32_t)key.subqueue,
                                                  .number = (uint32_t)of_subqueue->count});
        array_push(of_subqueue, group);
    }
    return group;
}

// Puts the group where it belongs in its subqueue, or takes it out.
static void place_group(struct audit_queue *queue, const struct group *group)
{
    struct heap *subqueue = &queue->subqueues.items[group->subqueue].groups.heap;
    if (group->held_by || heap_is_empty(&group->jobs.heap)) {
        heap_remove(subqueue, group->number);
        return;
    }

    const struct heap_entry *first = heap_top(&group->jobs.heap);
    heap_set(subqueue, group->number, first->key, first->tie);
    if (!queue->is_busy[group->subqueue])
        array_push(&queue->busy_subqueues, group->subqueue);
    queue->is_busy[group->subqueue] = true;
}

static void insert_job(struct audit_queue *queue, uint32_t job)
{
    const struct entry *entry = &queue->entries[job];
    struct group *group = &queue->groups.items[entry->group];
    heap_set(&group->jobs.heap, entry->number, entry->key, entry->sequence);
    place_group(queue, group);
}

static void remove_job(struct audit_queue *queue, uint32_t job)
{
    struct group *group = &queue->groups.items[queue->entries[job].group];
    heap_remove(&group->jobs.heap, queue->entries[job].number);
    place_group(queue, group);
}

void audit_queue_join(struct audit_queue *queue, uint32_t job, int64_t time, bool is_in_doubt)
{
    struct entry *entry = &queue->entries[job];
    int64_t ages_from = time;
    if (!entry->has_joined) {
        ages_from -= request_source(auditor_request(queue->auditor, job))->prior_age;
        entry->has_joined = true;
        entry->group = find_group(queue, job);
        number_array *members = &queue->groups.items[entry->group].jobs.members;
        entry->number = (uint32_t)members->count;
        array_push(members, job);
    }

    entry->joined_at = time;
    entry->is_in_doubt = is_in_doubt;
    entry->sequence = queue->next_sequence;
    queue->next_sequence++;
    if (queue->guarantees.order == QUEUE_ORDER_PRIORITY)
        entry->key = priority_key(queue->auditor, job, ages_from);
    if (queue->guarantees.order == QUEUE_ORDER_LIMIT)
        entry->key = auditor_planned_runtime(queue->auditor, job);
    audit_queue_resume(queue, job);
}

void audit_queue_resume(struct audit_queue *queue, uint32_t job)
{
    if (!queue->entries[job].is_waiting)
        queue->waiting_count++;
    queue->entries[job].is_waiting = true;
    insert_job(queue, job);
}

void audit_queue_leave(struct audit_queue *queue, uint32_t job)
{
    if (!queue->entries[job].is_waiting)
        return;

    queue->entries[job].is_waiting = false;
    queue->waiting_count--;
    remove_job(queue, job);
}

bool audit_queue_is_empty(const struct audit_queue *queue)
{
    return queue->waiting_count == 0;
}

void audit_queue_note_end(struct audit_queue *queue, const struct attempt *attempt)
{
    const struct audit_terms *terms = audit_terms_of_attempt(queue->auditor, attempt);
    for (size_t index = 0; index < terms->charge_count; index++) {
        uint32_t counter = terms->charges[index].counter;
        if (queue->held_groups[counter].count > 0)
            heap_set(&queue->eased_counters, counter, 0, counter);
    }
}

void audit_queue_note_opening(struct audit_queue *queue)
{
    while (queue->jobs_lacking_nodes.count > 0) {
        uint32_t job = array_pop(&queue->jobs_lacking_nodes);
        if (queue->entries[job].is_waiting)
            insert_job(queue, job);
    }
}

// Returns whether a group is left that time alone may release.
static bool release_groups(struct audit_queue *queue, number_array *held, int64_t now)
{
    bool depends_on_time = false;
    size_t kept = 0;
    for (size_t index = 0; index < held->count; index++) {
        struct group *group = &queue->groups.items[held->items[index]];
        uint32_t job = numbered_heap_first(&group->jobs);
        if (job != NO_INDEX && audit_charge_holds(queue->auditor, group->held_by, job, now)) {
            depends_on_time |= group->held_by->measure == MEASURE_MINUTES;
            held->items[kept] = held->items[index];
            kept++;
        } else {
            group->held_by = NULL;
            place_group(queue, group);
        }
    }
    held->count = kept;
    return depends_on_time;
}

void audit_queue_refresh(struct audit_queue *queue, int64_t now)
{
    while (!heap_is_empty(&queue->eased_counters)) {
        uint32_t counter = heap_pop(&queue->eased_counters).item;
        if (release_groups(queue, &queue->held_groups[counter], now))
            array_push(&queue->scratch, counter);
    }
    while (queue->scratch.count > 0) {
        uint32_t counter = array_pop(&queue->scratch);
        heap_set(&queue->eased_counters, counter, 0, counter);
    }

    size_t kept = 0;
    for (size_t index = 0; index < queue->busy_subqueues.count; index++) {
        uint32_t subqueue = queue->busy_subqueues.items[index];
        queue->is_busy[subqueue] = !heap_is_empty(&queue->subqueues.items[subqueue].groups.heap);
        if (queue->is_busy[subqueue]) {
            queue->busy_subqueues.items[kept] = subqueue;
            kept++;
        }
    }
    queue->busy_subqueues.count = kept;
}

size_t audit_queue_subqueue_count(const struct audit_queue *queue)
{
    return queue->busy_subqueues.count;
}

uint32_t audit_queue_subqueue_at(const struct audit_queue *queue, size_t index)
{
    return queue->busy_subqueues.items[index];
}

static bool lacks_nodes(struct audit_queue *queue, struct subqueue *subqueue, uint32_t job,
                        int64_t now)
{
    const struct auditor *auditor = queue->auditor;
    bool are_all_open =
        auditor->config->cluster->reservation_count == 0 && auditor->nodes->closure_count == 0;
    if (are_all_open && !reference_may_stay_pending(auditor_request(auditor, job)))
        return false;

    bool is_known = subqueue->job_with_nodes == job && now < subqueue->has_nodes_until &&
                    subqueue->checked_at > auditor->nodes->last_closed_at;
    if (is_known)
        return false;
    if (!audit_could_fit(auditor, job, now))
        return true;

    subqueue->job_with_nodes = job;
    subqueue->checked_at = now;
    subqueue->has_nodes_until = audit_access_of(auditor, job, now)->until;
    return false;
}

// If the group or its first job is held, this sets that aside and gives no job.
static struct audit_turn first_of_group(struct audit_queue *queue, uint32_t number, int64_t now)
{
    struct group *group = &queue->groups.items[number];
    uint32_t job = numbered_heap_first(&group->jobs);
    struct audit_hold hold = audit_hold_of(queue->auditor, job, now);
    if (hold.charge) {
        uint32_t counter = hold.charge->counter;
        group->held_by = hold.charge;
        place_group(queue, group);
        array_push(&queue->held_groups[counter], number);
        if (hold.charge->measure == MEASURE_MINUTES)
            heap_set(&queue->eased_counters, counter, 0, counter);
        return (struct audit_turn){.job = NO_INDEX};
    }

    if (lacks_nodes(queue, &queue->subqueues.items[group->subqueue], job, now)) {
        remove_job(queue, job);
        array_push(&queue->jobs_lacking_nodes, job);
        return (struct audit_turn){.job = NO_INDEX};
    }

    bool order_matters =
        !queue->guarantees.starts_all_that_fit || queue->guarantees.order == QUEUE_ORDER_FAIR_SHARE;
    bool is_in_doubt = hold.is_possible || (order_matters && queue->entries[job].is_in_doubt);
    return (struct audit_turn){.job = job, .is_in_doubt = is_in_doubt};
}

struct audit_turn audit_queue_first(struct audit_queue *queue, uint32_t subqueue, int64_t now)
{
    const struct numbered_heap *groups = &queue->subqueues.items[subqueue].groups;
    struct audit_turn turn = {.job = NO_INDEX};
    while (turn.job == NO_INDEX && numbered_heap_first(groups) != NO_INDEX)
        turn = first_of_group(queue, numbered_heap_first(groups), now);
    return turn;
}

void audit_queue_visit_groups(struct audit_queue *queue, int64_t now,
                              void (*visit)(void *context, uint32_t job, int64_t now),
                              void *context)
{
    // The groups are listed first, since setting one aside reorders its subqueue.
    for (size_t index = 0; index < queue->busy_subqueues.count; index++) {
        const struct numbered_heap *groups =
            &queue->subqueues.items[queue->busy_subqueues.items[index]].groups;
        for (size_t place = 0; place < groups->heap.entries.count; place++)
            array_push(&queue->scratch,
                       groups->members.items[groups->heap.entries.items[place].item]);
    }

    while (queue->scratch.count > 0) {
        struct audit_turn turn = first_of_group(queue, array_pop(&queue->scratch), now);
        if (turn.job != NO_INDEX && !turn.is_in_doubt)
            visit(context, turn.job, now);
    }
}

bool audit_queue_precedes(const struct audit_queue *queue, uint32_t job, uint32_t other)
{
    const struct entry *a = &queue->entries[job];
    const struct entry *b = &queue->entries[other];
    if (a->key != b->key)
        return a->key < b->key;
    return a->sequence < b->sequence;
}

bool audit_queue_is_held_ahead(const struct audit_queue *queue, uint32_t job,
                               const struct attempt *attempt)
{
    const struct audit_terms *terms = audit_terms_of_attempt(queue->auditor, attempt);
    for (size_t index = 0; index < terms->charge_count; index++) {
        const number_array *held = &queue->held_groups[terms->charges[index].counter];
        for (size_t place = 0; place < held->count; place++) {
            uint32_t first = numbered_heap_first(&queue->groups.items[held->items[place]].jobs);
            if (first != NO_INDEX && audit_queue_precedes(queue, first, job))
                return true;
        }
    }
    return false;
}

int64_t audit_queue_joined_at(const struct audit_queue *queue, uint32_t job)
{
    return queue->entries[job].joined_at;
}
