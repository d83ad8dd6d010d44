#include "sim/scenario/site/site_reader.h"

#include "base/util/date.h"
#include "base/util/quantity.h"
#include "base/util/strings.h"

const char *row_text(const struct doc *row, const char *key)
{
    const struct doc *value = doc_get(row, key);
    return value ? value->text : NULL;
}

bool list_has_word(const char *list, const char *word)
{
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (substring_is_any_case(list, length, word))
            return true;
        list += length + strspn(list + length, ", ");
    }
    return false;
}

void site_put(const struct site_reader *site, const struct doc **map, const char *key,
              const char *text, const struct doc *row)
{
    if (text)
        *map = doc_with(site->arena, *map, key, doc_text(site->arena, text, row->origin));
}

// A spreadsheet may write 1,50 for 1.5. Before three digits, a comma could also group thousands.
static const char *with_decimal_point(const char *text, struct arena *arena)
{
    const char *comma = text ? strchr(text, ',') : NULL;
    if (!comma || strlen(comma + 1) == 3)
        return text;

    char *copy = arena_text(arena, text);
    copy[comma - text] = '.';
    return copy;
}

bool site_put_number(const struct site_reader *site, const struct doc **map, const char *key,
                     const struct doc *row, const char *title, enum export_kind kind,
                     struct error *error)
{
    const char *text = with_decimal_point(row_text(row, title), site->arena);
    double number;
    if (text && (!number_parse(text, &number, error) || number < 0))
        return fail_in_export(error, kind, row->origin, "%s: '%.80s' is not a number", title,
                              row_text(row, title));

    site_put(site, map, key, text, row);
    return true;
}

const struct doc *site_empty_map(const struct site_reader *site, const struct doc *row)
{
    return doc_of_items(site->arena, DOC_MAP, NULL, 0, row->origin);
}

void site_not_modelled(const struct site_reader *site, const struct doc *row, const char *what)
{
    warn(site->warnings, "%s: %s is not modelled, and has no effect", row->origin.source, what);
}

bool site_read_date(const struct site_reader *site, const struct doc *row, const char *key,
                    bool may_be_open, enum export_kind kind, int64_t *date, struct error *error)
{
    const char *text = row_text(row, key);
    if (may_be_open && (!text || list_has_word("Unknown,None", text))) {
        *date = NEVER;
        return true;
    }
    if (text && date_parse_in(text, DATE_ORDER_UNKNOWN, site->zone, date) == DATE_READ) {
        *date += time_zone_offset(site->zone, *date);
        return true;
    }
    if (text && date_parse(text, DATE_ORDER_UNKNOWN, date) == DATE_NEEDS_ORDER)
        return fail_in_export(error, kind, row->origin,
                              "%s: in '%.80s' either the day or the month may come first", key,
                              text);

    return fail_in_export(error, kind, row->origin,
                          "%s: '%.80s' is not a date like 2026-03-01T09:00:00", key,
                          text ? text : "");
}

// Without the site's zone, the date has no offset, and so is in the scenario's zone.
static const char *date_text(const struct site_reader *site, int64_t date)
{
    return arena_text(site->arena,
                      date_phrase(time_zone_to_utc(site->zone, date), site->zone).text);
}

void site_put_dates(const struct site_reader *site, const struct doc **map, struct window dates,
                    const struct doc *row)
{
    site_put(site, map, "at", date_text(site, dates.from), row);
    if (dates.to != NEVER)
        site_put(site, map, "until", date_text(site, dates.to), row);
}
