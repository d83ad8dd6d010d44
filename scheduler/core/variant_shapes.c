// Makes the shape of a variant, by changing a copy of the original's request.
#include "base/util/memory.h"
#include "scheduler/core/state.h"

BEGIN_COMPARED_AS_BYTES

struct variant_key {
    int64_t limit;
    uint32_t original;
    uint32_t keeps_switches;
    struct bearing bearings[];
};

END_COMPARED_AS_BYTES

// What is changed in each part of the request.
struct request_change {
    const struct variant_terms *terms;
    int64_t variant;
    uint8_t *open_nodes; // NULL if all stay open
    bool is_confined;
    bool is_awaiting;
};

static bool has_effect(const bearing_list *bearings, enum reservation_effect effect)
{
    for (size_t index = 0; index < bearings->count; index++) {
        if (bearings->items[index].effect == effect)
            return true;
    }
    return false;
}

// By node: whether it is in a reservation that has this effect. NULL if no node is.
static uint8_t *nodes_with_effect(const struct reservation_table *table,
                                  const bearing_list *bearings, enum reservation_effect effect,
                                  struct arena *arena)
{
    if (!has_effect(bearings, effect))
        return NULL;

    size_t count = table->cluster->nodes.count;
    uint8_t *nodes = arena_zeroed(arena, count, sizeof *nodes);
    for (size_t index = 0; index < bearings->count; index++) {
        struct bearing bearing = bearings->items[index];
        for (size_t node = 0; bearing.effect == effect && node < count; node++)
            nodes[node] |= table->nodes[bearing.reservation][node];
    }
    return memchr(nodes, true, count) ? nodes : NULL;
}

// NULL if all nodes are open.
static uint8_t *find_open_nodes(const struct reservation_table *table, const bearing_list *bearings,
                                struct arena *arena)
{
    const uint8_t *inside = nodes_with_effect(table, bearings, RESERVATION_CONFINES, arena);
    const uint8_t *avoided = nodes_with_effect(table, bearings, RESERVATION_AVOIDED, arena);
    bool is_confined = has_effect(bearings, RESERVATION_CONFINES);
    if (!is_confined && !avoided)
        return NULL;

    uint8_t *open = arena_zeroed(arena, table->cluster->nodes.count, sizeof *open);
    for (size_t node = 0; node < table->cluster->nodes.count; node++) {
        bool is_allowed = !is_confined || (inside && inside[node]);
        open[node] = is_allowed && !(avoided && avoided[node]);
    }
    return open;
}

// Of each licence that the shape asks for, what the reservations that it avoids have in all.
static const struct resource *find_withheld(const struct cluster *cluster,
                                            const struct variant_terms *terms, struct arena *arena)
{
    const struct resource *wanted = terms->original->attrs.licences;
    size_t count = 0;
    while (wanted && wanted[count].name)
        count++;

    struct resource *withheld = arena_zeroed(arena, count + 1, sizeof *withheld);
    for (size_t licence = 0; licence < count; licence++) {
        withheld[licence].name = wanted[licence].name;
        for (size_t index = 0; index < terms->bearings->count; index++) {
            struct bearing bearing = terms->bearings->items[index];
            const struct resource *reserved = cluster->reservations[bearing.reservation].licences;
            if (bearing.effect == RESERVATION_AVOIDED)
                withheld[licence].amount += resource_amount(reserved, wanted[licence].name);
        }
    }
    return withheld;
}

static const struct request *change_request(const struct request *given,
                                            const struct request_change *change,
                                            struct arena *arena)
{
    if (!given)
        return NULL;

    struct request_ext ext = *request_ext(given);
    if (switches_lapse(&ext) && !change->terms->keeps_switches)
        ext.layout.max_switches = 0;
    if (change->is_awaiting)
        ext.refusal = "its reservation is not on";
    ext.queue.variant = change->variant;
    ext.queue.limit = change->terms->limit;
    ext.filter.open_nodes = change->open_nodes;
    ext.filter.is_confined = change->is_confined;
    ext.alternative = change_request(ext.alternative, change, arena);
    ext.next_group = change_request(ext.next_group, change, arena);

    struct request request = *given;
    request.ext = arena_copy(arena, &ext, sizeof ext);
    return arena_copy(arena, &request, sizeof request);
}

static void add_variant(struct scheduler *scheduler, const struct variant_terms *terms)
{
    struct variants *variants = &scheduler->variants;
    const struct reservation_table *table = &scheduler->reservations;
    const bearing_list *bearings = terms->bearings;
    const struct variant_key *key = intern_at(&variants->keys, variants->list.count);

    struct variant variant = {
        .original = terms->original,
        .bearings = key->bearings,
        .bearing_count = bearings->count,
        .preferred_nodes =
            nodes_with_effect(table, bearings, RESERVATION_PREFERRED, &variants->arena),
        .withheld = find_withheld(table->cluster, terms, &variants->arena),
    };
    array_push(&variants->list, variant);

    struct arena scratch = {0};
    struct request_change change = {.terms = terms,
                                    .variant = (int64_t)variants->list.count,
                                    .open_nodes = find_open_nodes(table, bearings, &scratch),
                                    .is_confined = has_effect(bearings, RESERVATION_CONFINES),
                                    .is_awaiting = has_effect(bearings, RESERVATION_AWAITED)};
    const struct request *original = request_set_at(&scheduler->requests, terms->original->number);
    uint32_t shape = scheduler_shape_for(scheduler, change_request(original, &change, &scratch));
    array_last(&variants->list).shape = shape;
    arena_free(&scratch);
}

struct shape *variant_shape_for(struct scheduler *scheduler, const struct variant_terms *terms)
{
    const bearing_list *bearings = terms->bearings;
    if (bearings->count == 0 && terms->limit == 0 && !terms->keeps_switches)
        return terms->original;

    size_t size = sizeof(struct variant_key) + bearings->count * sizeof *bearings->items;
    struct variant_key *key = memory_zeroed(1, size);
    key->limit = terms->limit;
    key->original = terms->original->number;
    key->keeps_switches = terms->keeps_switches;
    for (size_t index = 0; index < bearings->count; index++)
        key->bearings[index] = bearings->items[index];

    struct variants *variants = &scheduler->variants;
    uint32_t number = intern_add(&variants->keys, key, size);
    free(key);
    if (number == variants->list.count)
        add_variant(scheduler, terms);
    return scheduler_shape_at(scheduler, variants->list.items[number].shape);
}

bool variant_describe_reservations(const struct scheduler *scheduler, const struct shape *shape,
                                   struct error *words)
{
    static const char *const PHRASES[] = {
        [RESERVATION_AVOIDED] = "the reservation",
        [RESERVATION_CONFINES] = "room in its reservation",
        [RESERVATION_AWAITED] = "a window of its reservation",
    };
    const struct variant *variant = variant_of(&scheduler->variants, shape);
    const char *previous = NULL;

    for (size_t index = 0; variant && index < variant->bearing_count; index++) {
        struct bearing bearing = variant->bearings[index];
        const struct reservation *reservation =
            &scheduler->catalog.cluster->reservations[bearing.reservation];
        const char *name = reservation->name;
        if (bearing.effect == RESERVATION_PREFERRED || (previous && strcmp(name, previous) == 0))
            continue;

        error_append(words, "%s%s '%.80s'", previous ? " and " : "", PHRASES[bearing.effect], name);
        if (reservation_window(reservation, scheduler->pass.now).from == NEVER)
            error_append(words, ", which is over");
        previous = name;
    }
    return previous != NULL;
}
