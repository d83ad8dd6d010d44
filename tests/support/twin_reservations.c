// The twin: advance reservations, after docs/simulate/nodes.md. It counts through the windows of
// one that recurs, and knows no lists of users or accounts that are kept out.
#include "tests/support/twin_state.h"

// The window that is on now, or else the next.
static struct window window_of(const struct twin *twin, const struct reservation *reservation)
{
    struct window window = {.from = reservation->from, .to = reservation->to};
    while (window.to <= twin->now && reservation->every) {
        window.from += reservation->every;
        window.to += reservation->every;
    }
    if (window.to <= twin->now)
        return (struct window){.from = NEVER, .to = NEVER};
    return window;
}

static bool is_on(const struct twin *twin, const struct reservation *reservation)
{
    return window_of(twin, reservation).from <= twin->now;
}

static bool has_node(const struct twin *twin, const struct reservation *reservation, int node)
{
    uint8_t is_reserved[TWIN_NODES] = {0};
    cluster_mark_reserved(twin->config->cluster, reservation, is_reserved);
    return is_reserved[node];
}

static bool is_in_listed_account(const struct twin *twin, int job, const char *list)
{
    const struct accounts *accounts = &twin->config->policy->accounts;
    for (uint32_t account = 0; account < accounts->association_count; account++) {
        if (list_has(list, accounts->associations[account].account) &&
            twin_is_in_account(twin, job, account))
            return true;
    }
    return false;
}

static bool is_entitled(const struct twin *twin, const struct reservation *reservation, int job)
{
    const char *user = intern_at(&twin->config->workload->users, job_input(twin, job)->user);
    if (reservation->users && !list_has(reservation->users, user))
        return false;
    if (reservation->accounts && !is_in_listed_account(twin, job, reservation->accounts))
        return false;
    return reservation->users || reservation->accounts;
}

const struct reservation *twin_own_reservation(const struct twin *twin, int job)
{
    const char *name = job_ext(twin, job)->queue.names[QUEUE_NAME_RESERVATION];
    return name ? cluster_reservation(twin->config->cluster, name) : NULL;
}

bool twin_reservation_admits(const struct twin *twin, int job)
{
    const struct reservation *own = twin_own_reservation(twin, job);
    return !own || is_entitled(twin, own, job);
}

// Whether the job is in the reservation now: by naming it, or because it is magnetic.
static bool is_inside(const struct twin *twin, const struct reservation *reservation, int job)
{
    const struct reservation *own = twin_own_reservation(twin, job);
    bool is_drawn = !own && reservation->is_magnetic && is_entitled(twin, reservation, job);
    return (reservation == own || is_drawn) && is_on(twin, reservation);
}

static bool must_avoid(const struct twin *twin, const struct reservation *reservation, int job)
{
    if (is_inside(twin, reservation, job))
        return false;
    if (twin_own_reservation(twin, job) && is_entitled(twin, reservation, job))
        return false;

    int64_t end = min_i64(twin->now + planned_duration(twin, job), twin_deadline(twin, job));
    return window_of(twin, reservation).from < end;
}

bool twin_may_use(const struct twin *twin, int job, int node)
{
    const struct reservation *own = twin_own_reservation(twin, job);
    if (own && !own->is_flexible && !(is_on(twin, own) && has_node(twin, own, node)))
        return false;

    const struct cluster *cluster = twin->config->cluster;
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *reservation = &cluster->reservations[index];
        if (must_avoid(twin, reservation, job) && has_node(twin, reservation, node))
            return false;
    }
    return true;
}

struct twin_view twin_open_to(const struct twin *twin, const struct twin_view *view, int job)
{
    struct twin_view open = *view;
    for (int node = 0; node < twin->node_count; node++)
        open.nodes[node].is_down |= !twin_may_use(twin, job, node);
    return open;
}

struct twin_view twin_preferred_by(const struct twin *twin, const struct twin_view *view, int job)
{
    const struct cluster *cluster = twin->config->cluster;
    struct twin_view preferred = *view;
    for (int node = 0; node < twin->node_count; node++) {
        bool is_preferred = false;
        for (size_t index = 0; index < cluster->reservation_count; index++) {
            const struct reservation *reservation = &cluster->reservations[index];
            is_preferred |= is_inside(twin, reservation, job) && has_node(twin, reservation, node);
        }
        preferred.nodes[node].is_down |= !is_preferred;
    }
    return preferred;
}

int64_t twin_licences_withheld(const struct twin *twin, int job)
{
    const struct cluster *cluster = twin->config->cluster;
    int64_t withheld = 0;
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        if (must_avoid(twin, &cluster->reservations[index], job))
            withheld += resource_amount(cluster->reservations[index].licences, TWIN_LICENCE);
    }
    return withheld;
}

int64_t twin_deadline(const struct twin *twin, int job)
{
    const struct reservation *own = twin_own_reservation(twin, job);
    if (!own || own->is_flexible || !is_on(twin, own))
        return NEVER;
    return window_of(twin, own).to;
}

int64_t twin_next_reservation_change(const struct twin *twin, int job)
{
    const struct cluster *cluster = twin->config->cluster;
    int64_t next = NEVER;
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        struct window window = window_of(twin, &cluster->reservations[index]);
        if (window.from == NEVER)
            continue;

        const int64_t changes[] = {window.from - planned_duration(twin, job) + 1, window.from,
                                   window.to};
        for (size_t change = 0; change < LENGTH(changes); change++) {
            if (changes[change] > twin->now)
                next = min_i64(next, changes[change]);
        }
    }
    return next;
}

// Whether the job names the reservation, or could use its licences or one of its nodes.
static bool concerns(const struct twin *twin, const struct reservation *reservation, int job)
{
    if (reservation == twin_own_reservation(twin, job))
        return true;
    if (reservation->licences && job_ext(twin, job)->queue.licences)
        return true;

    for (int node = 0; node < twin->node_count; node++) {
        if (has_node(twin, reservation, node) &&
            pool_suits(node_pool(twin, node), job_request(twin, job)))
            return true;
    }
    return false;
}

bool twin_reservations_differ(const struct twin *twin, const struct twin *later, int job)
{
    const struct cluster *cluster = twin->config->cluster;
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *reservation = &cluster->reservations[index];
        if (!concerns(twin, reservation, job))
            continue;
        if (is_inside(twin, reservation, job) != is_inside(later, reservation, job) ||
            must_avoid(twin, reservation, job) != must_avoid(later, reservation, job))
            return true;
    }
    return false;
}
