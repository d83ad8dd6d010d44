#include "scheduler/limits/reservations.h"

#include <string.h>

void reservation_table_init(struct reservation_table *table, const struct cluster *cluster,
                            const struct accounts *accounts)
{
    *table = (struct reservation_table){.cluster = cluster, .accounts = accounts};
    struct arena *arena = &table->arena;
    table->nodes = arena_zeroed(arena, cluster->reservation_count, sizeof *table->nodes);
    table->pools = arena_zeroed(arena, cluster->reservation_count, sizeof *table->pools);

    for (size_t number = 0; number < cluster->reservation_count; number++) {
        const struct reservation *reservation = &cluster->reservations[number];
        table->nodes[number] = arena_zeroed(arena, cluster->nodes.count, 1);
        table->pools[number] = arena_zeroed(arena, cluster->pools.count, 1);
        cluster_mark_reserved(cluster, reservation, table->nodes[number]);
        for (size_t node = 0; node < cluster->nodes.count; node++)
            table->pools[number][cluster->nodes.items[node].pool] |= table->nodes[number][node];

        int64_t last_change = reservation->to == NEVER ? reservation->from : reservation->to;
        table->last_novelty = max_i64(table->last_novelty, last_change);
    }
}

void reservation_table_free(struct reservation_table *table)
{
    arena_free(&table->arena);
}

// A list that begins with '-' names those who are kept out.
static const char *names_in(const char *list)
{
    return list[0] == '-' ? list + 1 : list;
}

static bool admits_user(const char *list, const struct shape *shape)
{
    const char *user = shape->attrs.names[QUEUE_NAME_USER];
    bool is_listed = user && list_has(names_in(list), user);
    return is_listed != (list[0] == '-');
}

static bool admits_account(const char *list, const struct shape *shape,
                           const struct accounts *accounts)
{
    const char *account = shape->attrs.names[QUEUE_NAME_ACCOUNT];
    bool is_listed = account && list_has(names_in(list), account);

    uint32_t number = shape->accounting.association;
    for (; number != NO_INDEX && !is_listed; number = accounts->associations[number].parent)
        is_listed = list_has(names_in(list), accounts->associations[number].account);
    return is_listed != (list[0] == '-');
}

static bool is_entitled(const struct reservation_table *table,
                        const struct reservation *reservation, const struct shape *shape)
{
    if (!reservation->users && !reservation->accounts)
        return false;
    if (reservation->users && !admits_user(reservation->users, shape))
        return false;
    return !reservation->accounts || admits_account(reservation->accounts, shape, table->accounts);
}

static bool is_own(const struct reservation_table *table, const struct reservation *reservation,
                   const struct shape *shape)
{
    const char *name = shape->attrs.names[QUEUE_NAME_RESERVATION];
    if (!name || strcmp(name, reservation->name) != 0)
        return false;
    return shape->attrs.was_admitted || is_entitled(table, reservation, shape);
}

bool reservations_admit(const struct reservation_table *table, const struct shape *shape,
                        struct error *why_not)
{
    const char *name = shape->attrs.names[QUEUE_NAME_RESERVATION];
    if (!name)
        return true;

    if (!cluster_reservation(table->cluster, name))
        return fail(why_not, "there is no reservation %.80s", name);

    for (size_t number = 0; number < table->cluster->reservation_count; number++) {
        if (is_own(table, &table->cluster->reservations[number], shape))
            return true;
    }
    return fail(why_not, "the reservation %.80s is not for its user or its account", name);
}

static bool has_nodes_for(const struct reservation_table *table, uint32_t number,
                          const struct shape *shape)
{
    for (const struct shape *part = shape; part; part = shape_next_part(part)) {
        for (size_t pool = 0; pool < table->cluster->pools.count; pool++) {
            if (part->suits_pool[pool] && table->pools[number][pool])
                return true;
        }
    }
    return false;
}

void reservations_list_relevant(const struct reservation_table *table, const struct shape *shape,
                                relevant_list *relevant)
{
    const char *name = shape->attrs.names[QUEUE_NAME_RESERVATION];
    for (uint32_t number = 0; number < table->cluster->reservation_count; number++) {
        const struct reservation *reservation = &table->cluster->reservations[number];
        struct relevant_reservation entry = {
            .number = number,
            .is_own = is_own(table, reservation, shape),
            .is_entitled = is_entitled(table, reservation, shape),
        };

        // A job in one reservation is not kept out of another that it could have named instead.
        if (name && !entry.is_own && entry.is_entitled)
            continue;

        bool shares_licences = reservation->licences && shape->attrs.licences;
        if (entry.is_own || shares_licences || has_nodes_for(table, number, shape))
            array_push(relevant, entry);
    }
}

static void add_bearing(bearing_list *bearings, uint32_t number, enum reservation_effect effect)
{
    array_push(bearings, (struct bearing){.reservation = number, .effect = effect});
}

// A reservation of licences alone leaves the choice of nodes free.
static bool confines(const struct reservation *reservation)
{
    bool has_nodes = reservation->has_all_nodes || reservation->pool || reservation->hosts;
    return has_nodes && !reservation->is_flexible;
}

// When a job that starts now must end with its own reservation; NEVER if it need not.
static int64_t find_deadline(const struct reservation_table *table, const relevant_list *relevant,
                             int64_t now)
{
    int64_t deadline = now;
    for (size_t index = 0; index < relevant->count; index++) {
        struct relevant_reservation entry = relevant->items[index];
        const struct reservation *reservation = &table->cluster->reservations[entry.number];
        if (entry.is_own && confines(reservation) &&
            reservation_window(reservation, now).from <= now)
            deadline = max_i64(deadline, reservation_window(reservation, now).to);
    }
    return deadline > now ? deadline : NEVER;
}

// Each of the next three adds what one reservation means to a job, and returns when that changes.

static int64_t bear_on_own_job(const struct reservation *reservation, uint32_t number, int64_t now,
                               bearing_list *bearings)
{
    struct window window = reservation_window(reservation, now);
    if (now < window.from)
        return window.from;

    add_bearing(bearings, number,
                confines(reservation) ? RESERVATION_CONFINES : RESERVATION_PREFERRED);
    return window.to;
}

static int64_t bear_on_outsider(const struct reservation *reservation, uint32_t number,
                                int64_t limit, int64_t now, bearing_list *bearings)
{
    struct window window = reservation_window(reservation, now);
    if (window.from == NEVER)
        return NEVER;
    if (now < window.from && now + limit <= window.from)
        return window.from - limit + 1;

    add_bearing(bearings, number, RESERVATION_AVOIDED);
    bool outlasts_gaps =
        reservation->every && limit > reservation->every - (window.to - window.from);
    return outlasts_gaps ? NEVER : window.to;
}

static int64_t bear_on_drawn_job(const struct reservation *reservation, uint32_t number,
                                 int64_t limit, int64_t now, bearing_list *bearings)
{
    struct window window = reservation_window(reservation, now);
    if (now < window.from)
        return min_i64(bear_on_outsider(reservation, number, limit, now, bearings), window.from);

    add_bearing(bearings, number, RESERVATION_PREFERRED);
    return window.to;
}

int64_t reservations_bear_on(const struct reservation_table *table, const relevant_list *relevant,
                             int64_t limit, int64_t now, bearing_list *bearings)
{
    int64_t next_change = NEVER;
    uint32_t awaited = NO_INDEX;
    bool own_is_on = false;
    int64_t deadline = find_deadline(table, relevant, now);
    bearings->count = 0;

    // Several reservations may have one name, such as one for each weekday.
    for (size_t index = 0; index < relevant->count; index++) {
        struct relevant_reservation entry = relevant->items[index];
        const struct reservation *reservation = &table->cluster->reservations[entry.number];
        if (!entry.is_own && reservation_window(reservation, now).from >= deadline)
            continue;

        int64_t change;
        if (entry.is_own)
            change = bear_on_own_job(reservation, entry.number, now, bearings);
        else if (entry.is_entitled && reservation->is_magnetic)
            change = bear_on_drawn_job(reservation, entry.number, limit, now, bearings);
        else
            change = bear_on_outsider(reservation, entry.number, limit, now, bearings);
        next_change = min_i64(next_change, change);

        // However long its limit, a job with a deadline may be free once this window is over.
        if (deadline != NEVER)
            next_change = min_i64(next_change, reservation_window(reservation, now).to);

        if (entry.is_own && reservation_window(reservation, now).from <= now)
            own_is_on = true;
        else if (entry.is_own && !reservation->is_flexible &&
                 (awaited == NO_INDEX || change != NEVER))
            awaited = entry.number;
    }

    if (awaited != NO_INDEX && !own_is_on)
        add_bearing(bearings, awaited, RESERVATION_AWAITED);
    return next_change;
}
