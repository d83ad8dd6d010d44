// Limits are given as the keys and values that --set and --vary take.
#include "sim/scenario/site_summary.h"

#include "base/util/format.h"
#include "sim/scenario/shorthand.h"
#include "sim/scenario/site/limit_columns.h"
#include "sim/scenario/site_gaps.h"
#include "workloads/model/request_terms.h"

static json_t *append_object(json_t *list)
{
    json_t *object = json_object();
    json_array_append_new(list, object);
    return object;
}

static void put_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_put(object, key, json_of_text(text));
}

static void put_folder(json_t *site, const struct scenario *scenario)
{
    const struct site_folder *folder = scenario->cluster_config.folder;
    json_t *files = json_put(site, "files", json_array());
    json_t *passed_over = json_put(site, "passed_over", json_array());
    for (size_t index = 0; index < folder->count; index++) {
        const struct site_file *file = &folder->files[index];
        json_t *entry = append_object(file->kind == EXPORT_NONE ? passed_over : files);
        put_text(entry, "name", file->name);
        if (file->kind == EXPORT_NONE) {
            put_text(entry, "reason", file->why_passed_over);
        } else {
            const struct export_type *type = &EXPORT_TYPES[file->kind];
            put_text(entry, "kind", type->name);
            put_text(entry, "taken_for", file->taken_for ? file->taken_for : type->meaning);
        }
    }

    json_t *missing = json_put(site, "missing", json_array());
    for (enum export_kind kind = 0; kind < EXPORT_KINDS; kind++) {
        const char *loss = site_gap(scenario, kind);
        if (!loss)
            continue;

        json_t *entry = append_object(missing);
        put_text(entry, "kind", EXPORT_TYPES[kind].name);
        put_text(entry, "without_it", loss);
        put_text(entry, "command", EXPORT_TYPES[kind].command);
    }

    if (scenario->site.has_usage)
        put_text(site, "usage", scenario->site.usage_is_rewound ? "rewound" : "as exported");
}

static struct phrase amount_phrase(const struct limit *limit)
{
    if (limit->amount == UNLIMITED)
        return phrase_of("none");
    if (limit->tres.kind == TRES_TIME)
        return human_duration(in_seconds(limit->amount));
    if (limit->tres.kind != TRES_MEMORY)
        return exact_amount(limit->amount);
    if (limit_scope_counts_minutes(limit->scope))
        return exact_mebibytes(limit->amount);
    return human_memory((double)limit->amount);
}

static void append_limits(json_t *list, const char *holder, struct limits limits,
                          struct arena *arena)
{
    for (size_t index = 0; index < limits.count; index++) {
        const struct limit *limit = &limits.items[index];
        const char *key = arena_format(arena, "%s.%s.%s", holder, LIMIT_SCOPE_NAMES[limit->scope],
                                       TRES_NAMES[limit->tres.kind]);
        if (limit->tres.name)
            key = arena_format(arena, "%s:%s", key, limit->tres.name);

        json_t *entry = append_object(list);
        put_text(entry, "key", key);
        put_text(entry, "value", amount_phrase(limit).text);
    }
}

static const char *key_of(const struct association *association, struct arena *arena)
{
    const char *key = arena_format(arena, "policy.accounts.%s", association->account);
    if (association->user)
        key = arena_format(arena, "%s.users.%s", key, association->user);
    if (association->partition)
        key = arena_format(arena, "%s.partitions.%s", key, association->partition);
    return key;
}

static void put_limits(json_t *rules, const struct accounts *accounts)
{
    struct arena arena = {0};
    json_t *list = json_put(rules, "limits", json_array());
    for (size_t index = 0; index < accounts->qos_count; index++) {
        const struct qos *qos = &accounts->qos[index];
        append_limits(list, arena_format(&arena, "policy.qos.%s", qos->name), qos->limits, &arena);
    }
    for (size_t index = 0; index < accounts->association_count; index++) {
        const struct association *association = &accounts->associations[index];
        append_limits(list, key_of(association, &arena), association->limits, &arena);
    }

    json_put(rules, "limits_hold", json_boolean(!accounts->ignores_limits));
    arena_free(&arena);
}

static void put_accounts(json_t *rules, const struct accounts *accounts)
{
    struct intern users = {0};
    json_t *names = json_put(rules, "accounts", json_array());
    for (size_t index = 1; index < accounts->association_count; index++) {
        const struct association *association = &accounts->associations[index];
        if (association->user) {
            intern_add_text(&users, association->user);
            continue;
        }

        json_t *entry = append_object(names);
        put_text(entry, "name", association->account);
        put_text(entry, "parent", accounts->associations[association->parent].account);
    }

    json_put_number(rules, "users", (double)intern_count(&users));
    intern_free(&users);
}

static void put_qos(json_t *rules, const struct accounts *accounts)
{
    json_t *list = json_put(rules, "qos", json_array());
    for (size_t index = 0; index < accounts->qos_count; index++) {
        const struct qos *qos = &accounts->qos[index];
        json_t *entry = append_object(list);
        put_text(entry, "name", qos->name);
        json_put_number(entry, "priority", (double)qos->priority);
        put_text(entry, "preempts", qos->preempts);
    }
}

static void put_reservations(json_t *rules, const struct cluster *cluster)
{
    json_t *list = json_put(rules, "reservations", json_array());
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *reservation = &cluster->reservations[index];
        json_t *entry = append_object(list);
        put_text(entry, "name", reservation->name);
        json_put_number(entry, "at", in_seconds(reservation->from));
        if (reservation->to != NEVER)
            json_put_number(entry, "for", in_seconds(reservation->to - reservation->from));
        if (reservation->every)
            json_put_number(entry, "every", in_seconds(reservation->every));
    }
}

static void put_licences(json_t *rules, const struct cluster *cluster)
{
    json_t *list = json_put(rules, "licences", json_array());
    for (const struct resource *licence = cluster->licences; licence && licence->name; licence++) {
        json_t *entry = append_object(list);
        put_text(entry, "name", licence->name);
        json_put_number(entry, "count", in_wholes(licence->amount));
    }
}

void site_summary_put_snapshot(json_t *summary, const struct scenario *scenario,
                               const struct workload *workload)
{
    const struct doc_item *stream = shorthand_find_snapshot(doc_get(scenario->root, "workload"));
    if (!stream)
        return;

    uint32_t number = intern_find(&workload->streams, stream->key, strlen(stream->key));
    size_t running = 0;
    size_t waiting = 0;
    size_t held = 0;
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        if (job->stream != number)
            continue;

        running += job->already_running;
        waiting += !job->already_running;
        held += request_source_holds_job(request_source(workload_request(workload, job->request)));
    }

    json_t *snapshot = json_put(summary, "snapshot", json_object());
    json_put_number(snapshot, "running", (double)running);
    json_put_number(snapshot, "waiting", (double)waiting);
    json_put_number(snapshot, "held", (double)held);
}

void site_summary_put(json_t *summary, const struct scenario *scenario)
{
    if (scenario->cluster_config.folder)
        put_folder(json_put(summary, "site", json_object()), scenario);

    const struct accounts *accounts = &scenario->policy.accounts;
    const struct cluster *cluster = &scenario->cluster_config.cluster;
    bool has_rules = accounts_are_used(accounts) || cluster->licences ||
                     cluster->reservation_count > 0 || cluster->node_event_count > 0;
    if (!has_rules)
        return;

    json_t *rules = json_put(summary, "rules", json_object());
    put_accounts(rules, accounts);
    put_qos(rules, accounts);
    put_limits(rules, accounts);
    put_licences(rules, cluster);
    put_reservations(rules, cluster);
    json_put_number(rules, "node_events", (double)cluster->node_event_count);
}
