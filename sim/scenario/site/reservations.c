// Turns `scontrol show reservation` and `sacctmgr show reservation` into the key `reservations`.
// The first has those that are present or to come. The second has a row for each time that one has
// held, but does not say who was entitled to it.
#include "sim/scenario/site/records.h"
#include "sim/scenario/site/tables.h"
#include "sim/scenario/site/tres_names.h"

#define WEEK (7 * DAY)

struct site_reservation {
    const char *name;
    struct window dates;
    const struct doc *keys; // all but the dates
    bool is_past;           // it is from sacctmgr
};

typedef ARRAY(struct site_reservation) reservation_array;

static void put_licence(const struct site_reader *site, const struct doc **keys, const char *name,
                        const char *count, const struct doc *row)
{
    if (!resources_include(site->licences, name)) {
        warn(site->warnings, "%s: the cluster has no licence %.60s, so none is reserved",
             row->origin.source, name);
        return;
    }

    const struct doc *licences = doc_get(*keys, "licences");
    site_put(site, &licences, name, count, row);
    *keys = doc_with(site->arena, *keys, "licences", licences);
}

// The list is like matlab:2,ansys.
static void put_listed_licences(const struct site_reader *site, const struct doc **keys,
                                const struct doc *record)
{
    struct tres_item item;
    const char *list = row_text(record, "Licenses");
    while (list && slurm_tres_next(&list, &item, site->arena)) {
        size_t length = strcspn(item.name, ":*");
        const char *count = item.name[length] ? item.name + length + 1 : "1";
        put_licence(site, keys, arena_copy(site->arena, item.name, length), count, record);
    }
}

static void put_tres_licences(const struct site_reader *site, const struct doc **keys,
                              const struct doc *row)
{
    struct tres_item item;
    struct tres tres;
    const char *list = row_text(row, "tres");
    while (list && slurm_tres_next(&list, &item, site->arena))
        if (slurm_tres_named(item.name, &tres) && tres.kind == TRES_LICENCE)
            put_licence(site, keys, tres.name, item.value, row);
}

static void put_flag(const struct site_reader *site, const struct doc **keys, const char *key,
                     bool is_set, const struct doc *row)
{
    if (is_set)
        site_put(site, keys, key, "true", row);
}

static const struct doc *keys_of_record(const struct site_reader *site, const struct doc *record)
{
    const char *flags = row_text(record, "Flags");
    const struct doc *keys = site_empty_map(site, record);
    site_put(site, &keys, "nodes", row_text(record, "Nodes"), record);
    put_listed_licences(site, &keys, record);
    site_put(site, &keys, "users", row_text(record, "Users"), record);
    site_put(site, &keys, "accounts", row_text(record, "Accounts"), record);
    put_flag(site, &keys, "flexible", list_has_word(flags, "FLEX"), record);

    // Nothing in the folder says who is in a Unix group, or what part of a node is free.
    if (doc_get(record, "Groups") || doc_get(record, "QOS")) {
        warn(site->warnings, "%s: any job that names a reservation for Groups or QOS is let in",
             record->origin.source);
        site_put(site, &keys, "users", "all", record);
    } else {
        put_flag(site, &keys, "magnetic", list_has_word(flags, "MAGNETIC"), record);
    }
    if (doc_get(record, "CoreIDs"))
        warn(site->warnings, "%s: a reservation of some cores is taken to hold their whole nodes",
             record->origin.source);
    return keys;
}

static bool is_weekend(int64_t date)
{
    int64_t days_since_monday = (date / DAY + 3) % 7; // 1970 began on a Thursday
    return days_since_monday >= 5;
}

// One that comes back on some days of the week is a weekly reservation for each of those.
static void add_on_days(const struct site_reader *site, reservation_array *all,
                        struct site_reservation first, bool on_weekends)
{
    if (is_weekend(first.dates.from) != on_weekends)
        array_push(all, first);

    site_put(site, &first.keys, "every", "7d", first.keys);
    for (int64_t shift = 0; shift < WEEK; shift += DAY) {
        struct site_reservation later = first;
        later.dates = (struct window){first.dates.from + shift, first.dates.to + shift};
        if (is_weekend(later.dates.from) == on_weekends)
            array_push(all, later);
    }
}

static void add_recurring(const struct site_reader *site, reservation_array *all,
                          struct site_reservation first, const char *flags)
{
    static const struct {
        const char *flag;
        const char *every;
    } PERIODS[] = {{"HOURLY", "1h"}, {"DAILY", "1d"}, {"WEEKLY", "7d"}};

    if (list_has_word(flags, "WEEKDAY") || list_has_word(flags, "WEEKEND")) {
        add_on_days(site, all, first, list_has_word(flags, "WEEKEND"));
        return;
    }

    for (size_t index = 0; index < LENGTH(PERIODS); index++)
        if (list_has_word(flags, PERIODS[index].flag))
            site_put(site, &first.keys, "every", PERIODS[index].every, first.keys);
    array_push(all, first);
}

static bool holds_something(const struct site_reservation *reservation)
{
    const struct doc *keys = reservation->keys;
    return reservation->dates.to > reservation->dates.from &&
           (doc_get(keys, "nodes") || doc_get(keys, "licences"));
}

static bool add_record(const struct site_reader *site, reservation_array *all,
                       const struct doc *record, struct error *error)
{
    struct site_reservation reservation = {.name = row_text(record, "ReservationName")};
    struct window *dates = &reservation.dates;
    if (!site_read_date(site, record, "StartTime", false, EXPORT_RESERVATIONS, &dates->from, error))
        return false;
    if (!site_read_date(site, record, "EndTime", false, EXPORT_RESERVATIONS, &dates->to, error))
        return false;

    // Every record has its state, after all else that is read.
    if (!reservation.name || !doc_get(record, "State"))
        return fail_in_export(error, EXPORT_RESERVATIONS, record->origin,
                              "this reservation is cut short");

    const char *flags = row_text(record, "Flags");
    if (list_has_word(flags, "TIME_FLOAT")) {
        site_not_modelled(site, record, "a reservation with the flag TIME_FLOAT");
        return true;
    }

    reservation.keys = keys_of_record(site, record);
    if (holds_something(&reservation))
        add_recurring(site, all, reservation, flags);
    return true;
}

static bool add_records(const struct site_reader *site, reservation_array *all, struct error *error)
{
    const char *path = site_folder_find(site->folder, EXPORT_RESERVATIONS);
    if (!path)
        return true;
    const struct text *text = file_cache_text(site->files, path, NULL, error);
    if (!text)
        return false;

    const struct doc *records = scontrol_records(text, "ReservationName", site->arena);
    for (size_t index = 0; index < records->count; index++)
        if (!add_record(site, all, records->items[index].value, error))
            return false;
    return true;
}

// Gives a past time of a reservation what scontrol says of it, and takes from it the time that
// scontrol's record covers.
static void reconcile(const struct site_reader *site, struct site_reservation *past,
                      const struct site_reservation *present)
{
    static const char *const SHARED_KEYS[] = {"users", "accounts", "magnetic"};
    for (size_t index = 0; index < LENGTH(SHARED_KEYS); index++) {
        const char *key = SHARED_KEYS[index];
        past->keys = doc_with(site->arena, past->keys, key, doc_get(present->keys, key));
    }

    if (doc_get(present->keys, "every") || past->dates.from < present->dates.to)
        past->dates.to = min_i64(past->dates.to, present->dates.from);
}

// sacctmgr starts a new row whenever a reservation is changed, and exports may overlap.
static bool extends(struct site_reservation *earlier, const struct site_reservation *past)
{
    if (past->dates.from > earlier->dates.to || past->dates.to < earlier->dates.from)
        return false;
    if (doc_digest(earlier->keys) != doc_digest(past->keys))
        return false;

    earlier->dates.from = min_i64(earlier->dates.from, past->dates.from);
    earlier->dates.to = max_i64(earlier->dates.to, past->dates.to);
    return true;
}

static bool add_row(const struct site_reader *site, reservation_array *all, const struct doc *row,
                    struct error *error)
{
    struct site_reservation past = {.name = row_text(row, "name"), .is_past = true};
    if (!site_read_date(site, row, "timestart", false, EXPORT_PAST_RESERVATIONS, &past.dates.from,
                        error))
        return false;
    if (!site_read_date(site, row, "timeend", true, EXPORT_PAST_RESERVATIONS, &past.dates.to,
                        error))
        return false;
    if (!past.name)
        return fail_in_export(error, EXPORT_PAST_RESERVATIONS, row->origin,
                              "this reservation has no name");

    site_put(site, &past.keys, "users", "all", row);
    site_put(site, &past.keys, "nodes", row_text(row, "nodename"), row);
    put_tres_licences(site, &past.keys, row);
    put_flag(site, &past.keys, "flexible", list_has_word(row_text(row, "flags"), "FLEX"), row);

    // Those from scontrol come first in the list.
    for (size_t index = 0; index < all->count && holds_something(&past); index++) {
        struct site_reservation *other = &all->items[index];
        if (strcmp(other->name, past.name) != 0)
            continue;
        if (!other->is_past)
            reconcile(site, &past, other);
        else if (extends(other, &past))
            return true;
    }

    if (holds_something(&past))
        array_push(all, past);
    return true;
}

static bool add_rows(const struct site_reader *site, reservation_array *all, const char *path,
                     struct error *error)
{
    static const char *const TITLES[] = {"name",  "timestart", "timeend", "nodename",
                                         "flags", "tres",      "cluster"};
    struct table_layout layout = {
        .kind = EXPORT_PAST_RESERVATIONS, .titles = NAMES(TITLES), .required = 4};
    const struct doc *rows = export_table_read(site, path, &layout, error);
    if (!rows)
        return false;

    for (size_t index = 0; index < rows->count; index++)
        if (!add_row(site, all, rows->items[index].value, error))
            return false;
    return true;
}

// The value for the name of the reservation at `first`: its keys, or a list if others share it.
static const struct doc *value_of_name(const struct site_reader *site, const reservation_array *all,
                                       size_t first)
{
    item_array items = {0};
    for (size_t index = first; index < all->count; index++) {
        const struct site_reservation *reservation = &all->items[index];
        if (index > first && strcmp(reservation->name, all->items[first].name) != 0)
            continue;

        const struct doc *keys = reservation->keys;
        site_put_dates(site, &keys, reservation->dates, keys);
        array_push(&items, (struct doc_item){.origin = keys->origin, .value = keys});
    }

    struct origin origin = all->items[first].keys->origin;
    const struct doc *list = doc_of_items(site->arena, DOC_LIST, items.items, items.count, origin);
    array_free(&items);
    return list->count == 1 ? list->items[0].value : list;
}

bool site_read_reservations(const struct site_reader *site, struct site_rules *rules,
                            struct error *error)
{
    reservation_array all = {0};
    bool ok = add_records(site, &all, error);
    for (size_t index = 0; ok && index < site->folder->count; index++)
        if (site->folder->files[index].kind == EXPORT_PAST_RESERVATIONS)
            ok = add_rows(site, &all, site->folder->files[index].path, error);

    for (size_t index = 0; ok && index < all.count; index++) {
        const char *name = all.items[index].name;
        if (!doc_get(rules->reservations, name))
            rules->reservations =
                doc_with(site->arena, rules->reservations, name, value_of_name(site, &all, index));
    }

    array_free(&all);
    return ok;
}
