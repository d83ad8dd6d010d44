#include "sim/audit/reservations.h"

#include "sim/audit/reference.h"

struct audit_reservations {
    bool **has_node;     // by reservation, and then by node
    bool *has_all_nodes; // by reservation
    struct audit_access access;
};

static bool *find_nodes(struct auditor *auditor, const struct reservation *reservation,
                        const struct intern *names)
{
    size_t node_count = auditor->config->cluster->nodes.count;
    bool *has_node = arena_zeroed(&auditor->arena, node_count, sizeof *has_node);
    for (size_t node = 0; node < node_count; node++) {
        const char *pool = auditor_pool(auditor, node)->name;
        bool is_in_pool = reservation->pool && strcmp(reservation->pool, pool) == 0;
        has_node[node] = reservation->has_all_nodes || is_in_pool;
    }

    for (const char *const *host = reservation->hosts; host && *host; host++) {
        uint32_t node = intern_find(names, *host, strlen(*host));
        if (node != NO_INDEX)
            has_node[node] = true;
    }
    return has_node;
}

struct audit_reservations *audit_reservations_create(struct auditor *auditor)
{
    const struct cluster *cluster = auditor->config->cluster;
    struct arena *arena = &auditor->arena;
    struct audit_reservations *all = arena_zeroed(arena, 1, sizeof *all);

    all->has_node = arena_zeroed(arena, cluster->reservation_count, sizeof *all->has_node);
    all->has_all_nodes = arena_zeroed(arena, cluster->reservation_count, sizeof(bool));
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *reservation = &cluster->reservations[index];
        all->has_node[index] = find_nodes(auditor, reservation, &auditor->nodes->names);
        all->has_all_nodes[index] = !memchr(all->has_node[index], false, cluster->nodes.count);
    }
    return all;
}

void audit_reservations_free(struct audit_reservations *reservations)
{
    array_free(&reservations->access.inside);
    array_free(&reservations->access.avoided);
}

// The window that is on at this time, or else the next.
static struct window window_at(const struct reservation *reservation, int64_t time)
{
    struct window window = {.from = reservation->from, .to = reservation->to};
    if (time < window.to)
        return window;
    if (reservation->every == 0)
        return (struct window){.from = NEVER, .to = NEVER};

    int64_t length = window.to - window.from;
    int64_t last_begun = time - (time - window.from) % reservation->every;
    window.from = time < last_begun + length ? last_begun : last_begun + reservation->every;
    window.to = window.from + length;
    return window;
}

// A list that begins with '-' names those who are kept out.
static bool is_named(const char *list, const char *name)
{
    return reference_is_listed(list[0] == '-' ? list + 1 : list, name);
}

static bool account_is_named(const struct accounts *accounts, const char *list,
                             const struct request *request)
{
    uint32_t level = accounts_of_request(accounts, request).association;
    for (; level != NO_INDEX; level = accounts->associations[level].parent)
        if (is_named(list, accounts->associations[level].account))
            return true;
    return is_named(list, request_ext(request)->queue.names[QUEUE_NAME_ACCOUNT]);
}

static bool is_entitled(const struct auditor *auditor, const struct reservation *reservation,
                        size_t job)
{
    const struct request *request = auditor_request(auditor, job);
    const char *users = reservation->users;
    const char *user =
        intern_at(&auditor->config->workload->users, auditor_job(auditor, job)->user);
    if (users && is_named(users, user) == (users[0] == '-'))
        return false;

    const char *accounts = reservation->accounts;
    const struct accounts *tree = &auditor->config->policy->accounts;
    if (accounts && account_is_named(tree, accounts, request) == (accounts[0] == '-'))
        return false;
    return users || accounts;
}

// NULL if it names none.
static const char *own_name(const struct auditor *auditor, size_t job)
{
    return request_ext(auditor_request(auditor, job))->queue.names[QUEUE_NAME_RESERVATION];
}

// Several reservations may have one name, and each has its own lists. A job that the site is known
// to have taken is entitled to all of them.
static bool is_own(const struct auditor *auditor, const struct reservation *reservation, size_t job)
{
    const char *name = own_name(auditor, job);
    if (!name || strcmp(name, reservation->name) != 0)
        return false;
    return request_ext(auditor_request(auditor, job))->queue.was_admitted ||
           is_entitled(auditor, reservation, job);
}

bool audit_reservations_admit(const struct auditor *auditor, size_t job)
{
    const struct cluster *cluster = auditor->config->cluster;
    bool admits = !own_name(auditor, job);
    for (size_t index = 0; index < cluster->reservation_count && !admits; index++)
        admits = is_own(auditor, &cluster->reservations[index], job);
    return admits;
}

static bool confines(const struct reservation *reservation)
{
    bool has_nodes = reservation->has_all_nodes || reservation->pool || reservation->hosts;
    return has_nodes && !reservation->is_flexible;
}

// When the job must end with its own reservation, if it starts at this time; NEVER if it need not.
static int64_t find_deadline(const struct auditor *auditor, size_t job, int64_t time)
{
    const struct cluster *cluster = auditor->config->cluster;
    int64_t deadline = time;
    for (size_t index = 0; own_name(auditor, job) && index < cluster->reservation_count; index++) {
        const struct reservation *own = &cluster->reservations[index];
        if (is_own(auditor, own, job) && confines(own) && window_at(own, time).from <= time)
            deadline = max_i64(deadline, window_at(own, time).to);
    }
    return deadline > time ? deadline : NEVER;
}

// Whether the job would run into a reservation that is not for it, by its limit and its deadline.
static bool must_avoid(const struct auditor *auditor, const struct reservation *reservation,
                       size_t job, int64_t time, int64_t deadline)
{
    struct window window = window_at(reservation, time);
    bool is_on = window.from <= time;
    int64_t end = min_i64(time + auditor_planned_runtime(auditor, job), deadline);
    if ((!is_on && end <= window.from) || is_own(auditor, reservation, job))
        return false;

    bool may_enter = own_name(auditor, job) || (reservation->is_magnetic && is_on);
    return !may_enter || !is_entitled(auditor, reservation, job);
}

static int64_t next_change(const struct reservation *reservation, int64_t time)
{
    struct window window = window_at(reservation, time);
    return time < window.from ? window.from : window.to;
}

// It is enough for the job that one of its reservations is on.
static void enter_own_reservations(const struct auditor *auditor, size_t job, int64_t time,
                                   struct audit_access *access)
{
    const struct cluster *cluster = auditor->config->cluster;
    bool must_be_on = false;
    bool is_on = false;
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *own = &cluster->reservations[index];
        if (!is_own(auditor, own, job) || own->is_flexible)
            continue;

        must_be_on = true;
        if (time < window_at(own, time).from)
            continue;

        is_on = true;
        if (confines(own)) {
            access->is_confined = true;
            array_push(&access->inside, auditor->reservations->has_node[index]);
        }
    }
    access->is_shut |= must_be_on && !is_on;
}

const struct audit_access *audit_access_of(const struct auditor *auditor, size_t job, int64_t time)
{
    const struct cluster *cluster = auditor->config->cluster;
    struct audit_access *access = &auditor->reservations->access;
    access->is_shut = false;
    access->is_confined = false;
    access->inside.count = 0;
    access->avoided.count = 0;
    access->deadline = find_deadline(auditor, job, time);
    access->until = NEVER;

    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *reservation = &cluster->reservations[index];
        int64_t change = next_change(reservation, time);
        if (change == NEVER && reservation->to != NEVER)
            continue;

        int64_t last_start =
            window_at(reservation, time).from - auditor_planned_runtime(auditor, job);
        access->until = min_i64(access->until, time <= last_start ? last_start : change);
        if (must_avoid(auditor, reservation, job, time, access->deadline)) {
            array_push(&access->avoided, auditor->reservations->has_node[index]);
            access->is_shut |= auditor->reservations->has_all_nodes[index];
        }
    }

    if (own_name(auditor, job))
        enter_own_reservations(auditor, job, time, access);
    return access;
}

bool audit_access_allows(const struct audit_access *access, uint32_t node)
{
    if (access->is_shut)
        return false;
    for (size_t index = 0; index < access->avoided.count; index++)
        if (access->avoided.items[index][node])
            return false;
    for (size_t index = 0; index < access->inside.count; index++)
        if (access->inside.items[index][node])
            return true;
    return !access->is_confined;
}

static const struct audit_room *empty_room_if_allowed(const struct audit_view *view, uint32_t node)
{
    if (!audit_access_allows(view->access, node))
        return NULL;
    return audit_empty_room(view->auditor, node);
}

static bool leave_licences(const struct auditor *auditor, size_t job, int64_t time)
{
    const struct cluster *cluster = auditor->config->cluster;
    const struct reservation *own = reference_reservation(cluster, own_name(auditor, job));
    const struct resource *wanted = request_ext(auditor_request(auditor, job))->queue.licences;
    for (; wanted && wanted->name; wanted++) {
        if (own && reference_amount(own->licences, wanted->name) > 0)
            continue;

        int64_t withheld = audit_licences_withheld(auditor, job, time, wanted->name);
        if (wanted->amount > reference_amount(cluster->licences, wanted->name) - withheld)
            return false;
    }
    return true;
}

bool audit_reservations_leave_room(const struct auditor *auditor, size_t job, int64_t time)
{
    struct audit_view view = audit_view_of_all(auditor, empty_room_if_allowed);
    view.access = audit_access_of(auditor, job, time);
    return leave_licences(auditor, job, time) && audit_fits(&view, auditor_request(auditor, job));
}

int64_t audit_licences_withheld(const struct auditor *auditor, size_t job, int64_t time,
                                const char *name)
{
    const struct cluster *cluster = auditor->config->cluster;
    int64_t deadline = find_deadline(auditor, job, time);
    int64_t withheld = 0;
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *reservation = &cluster->reservations[index];
        if (reservation->licences && must_avoid(auditor, reservation, job, time, deadline))
            withheld += reference_amount(reservation->licences, name);
    }
    return withheld;
}

int64_t audit_next_reservation_change(const struct auditor *auditor, int64_t time)
{
    const struct cluster *cluster = auditor->config->cluster;
    int64_t next = NEVER;
    for (size_t index = 0; index < cluster->reservation_count; index++)
        next = min_i64(next, next_change(&cluster->reservations[index], time));
    return next;
}
