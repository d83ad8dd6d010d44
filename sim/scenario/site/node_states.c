// Turns the states that the nodes had as the exports were made into the key `node_events`. Nothing
// says when a node will be repaired, so it stays out, unless it was given a time to resume.
// It also notes which nodes had power, for the pools that scale.
#include "base/util/date.h"
#include "sim/scenario/site/records.h"
#include "sim/scenario/site/site_reader.h"

// Only a moment gives that date a place on the clock.
static void put_return(const struct site_reader *site, const struct doc **event,
                       const struct doc *record)
{
    const char *text = row_text(record, "ResumeAfterTime");
    int64_t moment;
    int64_t resume;
    if (!text || !site->folder->moment ||
        date_parse_in(site->folder->moment, DATE_ORDER_UNKNOWN, site->zone, &moment) != DATE_READ ||
        date_parse_in(text, DATE_ORDER_UNKNOWN, site->zone, &resume) != DATE_READ)
        return;

    int64_t length = max_i64(resume - moment, SECOND);
    site_put(site, event, "for", arena_text(site->arena, exact_seconds(length).text), record);
}

// Before 21.08, scontrol wrote POWER for POWERED_DOWN. sinfo has signs for the two states.
static bool is_powered_down(const char *state)
{
    if (strcasestr(state, "POWERED_DOWN") || strcasestr(state, "POWERING_DOWN"))
        return true;

    const char *old_flag = strcasestr(state, "+POWER");
    return strpbrk(state, "~%") || (old_flag && strchr("+", old_flag[strlen("+POWER")]));
}

static void note_powered_nodes(struct site_rules *rules, const struct doc *records,
                               struct arena *arena)
{
    rules->powered_nodes = arena_zeroed(arena, records->count, sizeof *rules->powered_nodes);
    for (size_t index = 0; index < records->count; index++) {
        const char *name = row_text(records->items[index].value, "NodeName");
        const char *state = row_text(records->items[index].value, "State");
        if (!name || !state || is_powered_down(state))
            continue;

        rules->powered_nodes[rules->powered_node_count] = name;
        rules->powered_node_count++;
    }
}

bool site_read_node_states(const struct site_reader *site, struct site_rules *rules,
                           struct error *error)
{
    const char *path = site_folder_find(site->folder, EXPORT_NODES);
    if (!path)
        return true;
    const struct text *text = file_cache_text(site->files, path, NULL, error);
    const struct doc *records = text ? node_records(text, site->arena, error) : NULL;
    if (!records)
        return false;

    note_powered_nodes(rules, records, site->arena);

    item_array events = {0};
    for (size_t index = 0; index < records->count; index++) {
        const struct doc *record = records->items[index].value;
        const char *state = row_text(record, "State");
        if (!state || !node_state_event(state) || !row_text(record, "NodeName"))
            continue;

        const struct doc *event = NULL;
        site_put(site, &event, "node", row_text(record, "NodeName"), record);
        site_put(site, &event, "at", "0", record);
        site_put(site, &event, "state", node_state_event(state), record);
        put_return(site, &event, record);
        array_push(&events, (struct doc_item){.origin = record->origin, .value = event});
    }

    rules->node_states =
        doc_of_items(site->arena, DOC_LIST, events.items, events.count, records->origin);
    array_free(&events);
    return true;
}
