// Chooses the jobs to evict: those whose lost work is least. It tries the cheapest candidates
// first. Among a few it is exact. Among many, it takes again and again the node where room comes
// cheapest, and then spares whoever turns out not to be needed.
#include <math.h>

#include "scheduler/core/state.h"

enum { MAX_EXACT = 12, WIDENING = 16 };
#define MORE_THAN_ANY_WORK ((wide_int)1 << 120)

struct victim {
    uint32_t ticket;
    uint64_t sequence;
    wide_int work;
    bool is_chosen;
};

// A victim that has a holding on a node.
struct tenancy {
    uint32_t node, victim;
};

struct hunt {
    struct scheduler *scheduler;
    const struct shape *shape;
    ARRAY(struct victim) victims;    // the least work first, and then the latest
    ARRAY(struct tenancy) tenancies; // by node, and then by victim
    ARRAY(uint32_t) among;           // the victims that a quest chooses from, in their order
};

// Some of the first MAX_EXACT victims of a quest, by their bits; or else its first `count`.
struct selection {
    wide_int work;
    uint32_t count, members;
};

// A search for the cheapest selection that makes the job fit, or gives one node so many slots.
struct quest {
    uint32_t node; // NO_INDEX for the whole job
    int64_t slots;
    struct selection best; // of none while there is none
};

static void choose(struct hunt *hunt, uint32_t index, bool is_chosen)
{
    struct victim *victim = &hunt->victims.items[index];
    const struct allocation *allocation = hunt->scheduler->running.items[victim->ticket];
    for (size_t part = 0; victim->is_chosen != is_chosen && part < allocation->node_allocs.count;
         part++)
        avail_change(
            overlay_room(&hunt->scheduler->overlay, allocation->node_allocs.items[part].node),
            &allocation->node_allocs.items[part], is_chosen ? 1 : -1);
    victim->is_chosen = is_chosen;
}

static void choose_all(struct hunt *hunt, bool is_chosen)
{
    for (uint32_t index = 0; index < hunt->victims.count; index++)
        choose(hunt, index, is_chosen);
}

static void choose_selection(struct hunt *hunt, struct selection selection, bool is_chosen)
{
    for (uint32_t place = 0; place < (selection.members ? MAX_EXACT : selection.count); place++)
        if (!selection.members || selection.members >> place & 1)
            choose(hunt, hunt->among.items[place], is_chosen);
}

static bool fits(const struct hunt *hunt)
{
    return fitter_scan(&hunt->scheduler->fitter, hunt->shape, &hunt->scheduler->overlay.view);
}

static int64_t slots_on(const struct hunt *hunt, uint32_t node)
{
    return avail_slots(view_room(&hunt->scheduler->overlay.view, node), hunt->shape);
}

static bool is_cheaper(struct selection a, struct selection b)
{
    return !b.count || (a.work != b.work     ? a.work < b.work
                        : a.count != b.count ? a.count < b.count
                                             : a.members < b.members);
}

static void pursue(struct hunt *hunt, struct quest *quest, uint32_t from, struct selection so_far)
{
    for (uint32_t place = from; place < hunt->among.count && place < MAX_EXACT; place++) {
        struct selection with = {so_far.work + hunt->victims.items[hunt->among.items[place]].work,
                                 so_far.count + 1, so_far.members | 1U << place};
        if (!is_cheaper(with, quest->best))
            return;
        choose(hunt, hunt->among.items[place], true);
        if (quest->node == NO_INDEX ? fits(hunt) : slots_on(hunt, quest->node) >= quest->slots)
            quest->best = with;
        else
            pursue(hunt, quest, place + 1, with);
        choose(hunt, hunt->among.items[place], false);
    }
}

// The fewest of the first victims that give the node so many slots; or all of them.
static struct selection first_enough(struct hunt *hunt, uint32_t node, int64_t slots,
                                     int64_t *reached)
{
    struct selection first = {0};
    for (; (*reached = slots_on(hunt, node)) < slots && first.count < hunt->among.count;
         first.count++) {
        choose(hunt, hunt->among.items[first.count], true);
        first.work += hunt->victims.items[hunt->among.items[first.count]].work;
    }
    choose_selection(hunt, first, false);
    return first;
}

// Work for each slot, as a heap's key. The logarithm keeps the order, within 64 bits.
static int64_t price_of(wide_int work, int64_t slots)
{
    return llround(1e9 * log1p((double)work / (double)slots));
}

// The cheapest way to more room on the node of this tenancy, and its price; or NEVER.
static int64_t offer_of(struct hunt *hunt, size_t first, int64_t lacking, struct selection *offer)
{
    const struct shape *shape = hunt->shape;
    const struct tenancy *tenancies = hunt->tenancies.items;
    struct quest quest = {.node = tenancies[first].node};
    hunt->among.count = 0;
    for (size_t next = first; next < hunt->tenancies.count && tenancies[next].node == quest.node;
         next++)
        if (!hunt->victims.items[tenancies[next].victim].is_chosen &&
            (hunt->among.count == 0 || array_last(&hunt->among) != tenancies[next].victim))
            array_push(&hunt->among, tenancies[next].victim);
    int64_t now = slots_on(hunt, quest.node);
    int64_t even_share =
        shape->max_nodes ? (shape->tasks + shape->max_nodes - 1) / shape->max_nodes : 0;
    const int64_t aims[] = {max_i64(now + 1, even_share), max_i64(now + lacking, even_share)};
    int64_t lowest = NEVER;
    for (size_t aim = 0; aim < (aims[0] == aims[1] ? 1 : 2); aim++) {
        struct selection enough = first_enough(hunt, quest.node, aims[aim], &quest.slots);
        if (quest.slots == now)
            break;
        quest.slots = min_i64(quest.slots, aims[aim]);
        quest.best = (struct selection){0};
        pursue(hunt, &quest, 0, (struct selection){0});
        quest.best = quest.best.count ? quest.best : enough;
        int64_t price = price_of(quest.best.work, quest.slots - now);
        *offer = price < lowest ? quest.best : *offer;
        lowest = min_i64(lowest, price);
    }
    return lowest;
}

static int by_node(const void *left, const void *right)
{
    const struct tenancy *a = left;
    const struct tenancy *b = right;
    return a->node != b->node ? compare_i64(a->node, b->node) : compare_i64(a->victim, b->victim);
}

static int64_t slots_lacking(const struct hunt *hunt)
{
    int64_t lacking = hunt->shape->tasks;
    for (uint32_t node = 0; lacking > 1 && node < hunt->scheduler->nodes.count; node++)
        lacking -= slots_on(hunt, node);
    return max_i64(lacking, 1);
}

static void choose_by_node(struct hunt *hunt)
{
    for (uint32_t index = 0; index < hunt->victims.count; index++) {
        const struct allocation *allocation =
            hunt->scheduler->running.items[hunt->victims.items[index].ticket];
        for (size_t part = 0; part < allocation->node_allocs.count; part++)
            array_push(&hunt->tenancies,
                       (struct tenancy){allocation->node_allocs.items[part].node, index});
    }
    if (hunt->tenancies.count > 0)
        qsort(hunt->tenancies.items, hunt->tenancies.count, sizeof *hunt->tenancies.items, by_node);
    // A node's key is never more than its price, and is made exact only when it comes up.
    struct heap nodes = {0};
    int64_t lacking = slots_lacking(hunt);
    for (uint32_t first = 0; first < hunt->tenancies.count; first++)
        if (first == 0 ||
            hunt->tenancies.items[first].node != hunt->tenancies.items[first - 1].node)
            heap_set(&nodes, first,
                     price_of(hunt->victims.items[hunt->tenancies.items[first].victim].work,
                              hunt->shape->tasks),
                     first);
    for (bool is_enough = false; !is_enough && !heap_is_empty(&nodes);) {
        struct heap_entry next = heap_pop(&nodes);
        struct selection offer = {0};
        int64_t price = offer_of(hunt, next.item, lacking, &offer);
        if (price != NEVER && price <= heap_min_key(&nodes)) {
            choose_selection(hunt, offer, true);
            is_enough = fits(hunt);
            lacking = slots_lacking(hunt);
        }
        if (price != NEVER)
            heap_set(&nodes, next.item, price, next.item);
    }
    heap_free(&nodes);
    for (uint32_t index = 0; !fits(hunt); index++)
        choose(hunt, index, true);
    for (uint32_t index = (uint32_t)hunt->victims.count; index-- > 0;) {
        if (!hunt->victims.items[index].is_chosen)
            continue;
        choose(hunt, index, false);
        choose(hunt, index, !fits(hunt));
    }
}

static int least_work_first(const void *left, const void *right)
{
    const struct victim *a = left;
    const struct victim *b = right;
    return a->work != b->work ? (a->work > b->work) - (a->work < b->work)
                              : compare_i64((int64_t)b->sequence, (int64_t)a->sequence);
}

// A victim must also wait behind the newcomer, or ageing would let the two take turns for ever.
// Returns when the next job will be old enough to be one.
static int64_t list_victims(struct hunt *hunt, uint32_t newcomer)
{
    int64_t next = NEVER;
    struct scheduler *scheduler = hunt->scheduler;
    for (size_t place = 0; place < scheduler->runners.count; place++) {
        const struct allocation *allocation = scheduler->runners.items[place];
        uint32_t ticket = allocation->ticket;
        const struct shape_attrs *attrs = &queue_shape_of(&scheduler->queue, ticket)->attrs;
        if (attrs->priority >= hunt->shape->attrs.priority ||
            (scheduler->policy.ageing && !queue_precedes(&scheduler->queue, newcomer, ticket)))
            continue;
        int64_t run = scheduler->now - allocation->started;
        int64_t protection = max_i64(scheduler->policy.min_runtime, 1);
        if (run < protection)
            next = min_i64(next, allocation->started + protection);
        else
            array_push(
                &hunt->victims,
                (struct victim){
                    ticket, scheduler->queue.entries.items[ticket].sequence,
                    .work = (wide_int)attrs->weight *
                            (attrs->checkpoint_period ? run % attrs->checkpoint_period : run)});
    }
    return next;
}

// Chooses among the present victims. Returns their work, or -1 if all together are too few.
static wide_int choose_cheapest(struct hunt *hunt)
{
    overlay_begin(&hunt->scheduler->overlay, &hunt->scheduler->nodes.free);
    for (size_t index = 0; index < hunt->victims.count; index++)
        hunt->victims.items[index].is_chosen = false;
    choose_all(hunt, true);
    if (hunt->victims.count == 0 || !fits(hunt))
        return -1;
    choose_all(hunt, false);
    qsort(hunt->victims.items, hunt->victims.count, sizeof *hunt->victims.items, least_work_first);
    hunt->among.count = hunt->tenancies.count = 0;
    if (hunt->victims.count <= MAX_EXACT) {
        struct quest quest = {.node = NO_INDEX};
        for (uint32_t index = 0; index < hunt->victims.count; index++)
            array_push(&hunt->among, index);
        pursue(hunt, &quest, 0, (struct selection){0});
        choose_selection(hunt, quest.best, true);
    } else {
        choose_by_node(hunt);
    }
    wide_int work = 0;
    for (size_t index = 0; index < hunt->victims.count; index++)
        work += hunt->victims.items[index].is_chosen ? hunt->victims.items[index].work : 0;
    return work;
}

// Makes victims of more of the `all` candidates: those with no more work than `bound`. Returns the
// least work of the rest.
static wide_int admit(struct hunt *hunt, size_t all, wide_int bound)
{
    struct victim *victims = hunt->victims.items;
    wide_int next = MORE_THAN_ANY_WORK;
    for (size_t index = hunt->victims.count; index < all; index++) {
        struct victim victim = victims[index];
        if (victim.work <= bound) {
            victims[index] = victims[hunt->victims.count];
            victims[hunt->victims.count++] = victim;
        } else {
            next = victim.work < next ? victim.work : next;
        }
    }
    return next;
}

// Of thousands of candidates, the cheapest few nearly always do. One with more work than a whole
// choice cannot be part of a better one.
static bool choose_victims(struct hunt *hunt)
{
    size_t all = hunt->victims.count;
    hunt->victims.count = 0;
    wide_int next = admit(hunt, all, all > MAX_EXACT ? -1 : MORE_THAN_ANY_WORK);
    for (wide_int work = -1;;) {
        next = admit(hunt, all, work >= 0 ? work : WIDENING * next);
        work = choose_cheapest(hunt);
        if (hunt->victims.count == all || (work >= 0 && work < next))
            return work >= 0;
    }
}

bool scheduler_preempt(struct scheduler *scheduler, uint32_t ticket)
{
    struct hunt hunt = {scheduler, .shape = queue_shape_of(&scheduler->queue, ticket)};
    if (hunt.shape->attrs.priority <= scheduler->lowest_priority)
        return false;
    struct failed_search *vain = &scheduler->failed_search;
    uint64_t sequence = scheduler->queue.entries.items[ticket].sequence;
    bool is_known = vain->sequence == sequence && vain->as_of == scheduler->nodes.changes &&
                    scheduler->now < vain->until;
    if (!is_known)
        *vain =
            (struct failed_search){sequence, scheduler->nodes.changes, list_victims(&hunt, ticket)};
    scheduler->decisions.wake = min_i64(scheduler->decisions.wake, vain->until);
    bool can_fit = !is_known && choose_victims(&hunt);
    for (size_t index = 0; can_fit && index < hunt.victims.count; index++)
        if (hunt.victims.items[index].is_chosen)
            scheduler_evict(scheduler, hunt.victims.items[index].ticket);
    if (can_fit)
        scheduler_start(scheduler, ticket, &scheduler->nodes.free);
    array_free(&hunt.victims);
    array_free(&hunt.tenancies);
    array_free(&hunt.among);
    return can_fit;
}
