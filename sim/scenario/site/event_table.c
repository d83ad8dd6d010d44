// Turns `sacctmgr show event` into the key `node_events`.
#include "base/util/strings.h"
#include "sim/scenario/site/tables.h"

// As a scenario writes it; NULL if the node could take jobs. Slurm also records when it first hears
// of a node, and the times for which it has powered down an idle one, which a job would wake.
static const char *state_of(const char *state)
{
    if (starts_with_any_case(state, "DOWN") || starts_with_any_case(state, "FUT"))
        return "down";
    if (starts_with_any_case(state, "DR") || starts_with_any_case(state, "FAIL") ||
        strcasestr(state, "DRAIN"))
        return "draining";
    if (starts_with_any_case(state, "UNK") || starts_with_any_case(state, "POW") ||
        strpbrk(state, "~#%!"))
        return NULL;
    return "draining";
}

static bool add_event(const struct site_reader *site, item_array *events, const struct doc *row,
                      struct error *error)
{
    // A row without a node is of the cluster as a whole.
    const char *node = row_text(row, "nodename");
    if (!node)
        return true;
    if (!row_text(row, "state"))
        return fail_in_export(error, EXPORT_EVENTS, row->origin, "this event has no state");

    struct window dates;
    if (!site_read_date(site, row, "timestart", false, EXPORT_EVENTS, &dates.from, error))
        return false;
    if (!site_read_date(site, row, "timeend", true, EXPORT_EVENTS, &dates.to, error))
        return false;

    const char *state = state_of(row_text(row, "state"));
    if (!state || dates.to <= dates.from)
        return true;

    const struct doc *event = NULL;
    site_put(site, &event, "node", node, row);
    site_put_dates(site, &event, dates, row);
    site_put(site, &event, "state", state, row);
    array_push(events, (struct doc_item){.origin = row->origin, .value = event});
    return true;
}

// An event that was open in one export has an end in the next. It is kept once, with that end.
static void drop_repeats(item_array *events, struct arena *arena)
{
    struct intern seen = {0}; // numbered as the events that are kept
    size_t kept = 0;
    for (size_t index = 0; index < events->count; index++) {
        struct doc_item item = events->items[index];
        const char *key = arena_format(arena, "%s %s %s", row_text(item.value, "node"),
                                       row_text(item.value, "at"), row_text(item.value, "state"));
        uint32_t place = intern_add_text(&seen, key);
        if (place == kept || doc_get(item.value, "until"))
            events->items[place] = item;
        kept = intern_count(&seen);
    }

    events->count = kept;
    intern_free(&seen);
}

static bool add_events(const struct site_reader *site, item_array *events, const char *path,
                       struct error *error)
{
    static const char *const TITLES[] = {"nodename", "timestart", "timeend", "state", "cluster"};
    struct table_layout layout = {.kind = EXPORT_EVENTS, .titles = NAMES(TITLES), .required = 4};
    const struct doc *rows = export_table_read(site, path, &layout, error);
    if (!rows)
        return false;

    for (size_t index = 0; index < rows->count; index++)
        if (!add_event(site, events, rows->items[index].value, error))
            return false;
    return true;
}

bool site_read_node_events(const struct site_reader *site, struct site_rules *rules,
                           struct error *error)
{
    item_array events = {0};
    bool ok = true;
    for (size_t index = 0; ok && index < site->folder->count; index++)
        if (site->folder->files[index].kind == EXPORT_EVENTS)
            ok = add_events(site, &events, site->folder->files[index].path, error);

    drop_repeats(&events, site->arena);
    if (events.count > 0)
        rules->node_events =
            doc_of_items(site->arena, DOC_LIST, events.items, events.count, events.items[0].origin);
    array_free(&events);
    return ok;
}
