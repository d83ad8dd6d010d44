#include "cli/summary/show_site.h"

#include <math.h>
#include <string.h>

#include "base/util/format.h"
#include "cli/summary/words.h"

enum { MAX_ROWS = 20, MAX_NAMED = 6 };

typedef const char *entry_words(struct sheet *sheet, const json_t *entry);

// "a, b and 4 more"; empty for an empty list.
static const char *list_words(struct sheet *sheet, const json_t *list, entry_words *words_of)
{
    const char *text = "";
    size_t count = json_array_size(list);
    for (size_t index = 0; index < count && index < MAX_NAMED; index++)
        text = words_join(&sheet->arena, text, ", ", words_of(sheet, json_array_get(list, index)));

    if (count <= MAX_NAMED)
        return text;
    return sheet_format(sheet, "%s and %s more", text,
                        human_number((double)(count - MAX_NAMED)).text);
}

static void add_list_fact(struct sheet *sheet, const char *label, const json_t *list,
                          entry_words *words_of)
{
    if (json_array_size(list) > 0)
        sheet_fact(sheet, label, list_words(sheet, list, words_of));
}

static const char *name_words(struct sheet *sheet, const json_t *entry)
{
    (void)sheet;
    return json_text(entry, "name");
}

static const char *qos_words(struct sheet *sheet, const json_t *qos)
{
    char *victims = arena_text(&sheet->arena, json_text(qos, "preempts"));
    for (char *bar = strchr(victims, '|'); bar; bar = strchr(bar, '|'))
        *bar = ',';

    const char *terms = "";
    double priority = json_number_at(qos, "priority");
    if (priority > 0)
        terms = sheet_format(sheet, "priority %s", human_number(priority).text);
    if (*victims)
        terms = words_join(&sheet->arena, terms, "; ", sheet_format(sheet, "preempts %s", victims));

    if (!*terms)
        return json_text(qos, "name");
    return sheet_format(sheet, "%s (%s)", json_text(qos, "name"), terms);
}

static const char *licence_words(struct sheet *sheet, const json_t *licence)
{
    return sheet_format(sheet, "%s %s", human_number(json_number_at(licence, "count")).text,
                        json_text(licence, "name"));
}

static const char *reservation_words(struct sheet *sheet, const json_t *reservation)
{
    double at = json_number_at(reservation, "at");
    double length = json_number_at(reservation, "for");
    double every = json_number_at(reservation, "every");

    const char *times = sheet_format(sheet, "at %s", human_duration(at).text);
    if (at < 0)
        times = sheet_format(sheet, "from %s before the start", human_duration(-at).text);
    if (!isnan(length))
        times = sheet_format(sheet, "%s for %s", times, human_duration(length).text);
    if (!isnan(every))
        times = sheet_format(sheet, "%s, every %s", times, human_duration(every).text);
    return sheet_format(sheet, "%s (%s)", json_text(reservation, "name"), times);
}

static void add_accounts_fact(struct sheet *sheet, const json_t *rules)
{
    const json_t *accounts = json_object_get(rules, "accounts");
    if (json_array_size(accounts) == 0)
        return;

    const char *text = list_words(sheet, accounts, name_words);
    double users = json_number_at(rules, "users");
    if (users > 0)
        text = sheet_format(sheet, "%s; %s", text, human_count(users, "user").text);
    sheet_fact(sheet, "Accounts", text);
}

static void add_snapshot_fact(struct sheet *sheet, const json_t *snapshot)
{
    if (!snapshot)
        return;

    const char *text = sheet_format(sheet, "%s running and %s waiting",
                                    human_count(json_number_at(snapshot, "running"), "job").text,
                                    human_number(json_number_at(snapshot, "waiting")).text);
    double held = json_number_at(snapshot, "held");
    if (held > 0)
        text = sheet_format(sheet, "%s, %s of them for a hold, a dependency or a begin time", text,
                            human_number(held).text);
    sheet_fact(sheet, "Snapshot", text);
}

void show_add_rule_facts(struct sheet *sheet, const json_t *summary)
{
    add_snapshot_fact(sheet, json_object_get(summary, "snapshot"));

    const json_t *rules = json_object_get(summary, "rules");
    add_accounts_fact(sheet, rules);
    if (text_is(summary, "site.usage", "rewound"))
        sheet_fact(sheet, "Past usage", "from sshare, less that of the jobs which are replayed");
    if (text_is(summary, "site.usage", "as exported"))
        sheet_fact(sheet, "Past usage", "from sshare");

    add_list_fact(sheet, "QOS", json_object_get(rules, "qos"), qos_words);
    add_list_fact(sheet, "Licences", json_object_get(rules, "licences"), licence_words);
    add_list_fact(sheet, "Reservations", json_object_get(rules, "reservations"), reservation_words);

    double events = json_number_at(rules, "node_events");
    if (events > 0)
        sheet_fact(sheet, "Node events", sheet_format(sheet, "%s", human_number(events).text));
}

// A column of a table: its title, and the key of its text in each entry.
struct column {
    const char *title;
    const char *key;
};

static void add_table(struct sheet *sheet, const json_t *list, struct column left,
                      struct column right)
{
    size_t count = json_array_size(list);
    if (count == 0)
        return;

    sheet_table(sheet, 2);
    sheet_cell(sheet, left.title);
    sheet_cell(sheet, right.title);
    for (size_t index = 0; index < count && index < MAX_ROWS; index++) {
        const json_t *entry = json_array_get(list, index);
        sheet_row(sheet, false);
        sheet_cell(sheet, json_text(entry, left.key));
        sheet_cell(sheet, json_text(entry, right.key));
    }

    if (count > MAX_ROWS)
        sheet_note(sheet,
                   sheet_format(sheet, "--json lists all %s.", human_number((double)count).text));
}

static void add_missing_exports(struct sheet *sheet, const json_t *missing)
{
    if (json_array_size(missing) > 0)
        sheet_gap(sheet);

    size_t index;
    const json_t *entry;
    json_array_foreach (missing, index, entry)
        sheet_fact(sheet, "Missing",
                   sheet_format(sheet, "`%s`, so %s", json_text(entry, "command"),
                                json_text(entry, "without_it")));
}

void show_add_site_tables(struct sheet *sheet, const json_t *summary)
{
    const json_t *limits = json_find(summary, "rules.limits");
    add_table(sheet, limits, (struct column){"Limit", "key"}, (struct column){"value", "value"});
    if (json_array_size(limits) > 0 && !flag_is_set(summary, "rules.limits_hold"))
        sheet_note(sheet, "These are not enforced; --set policy.enforce=limits has them hold.");

    add_table(sheet, json_find(summary, "site.files"), (struct column){"File", "name"},
              (struct column){"taken for", "taken_for"});
    add_table(sheet, json_find(summary, "site.passed_over"), (struct column){"Passed over", "name"},
              (struct column){"because", "reason"});
    add_missing_exports(sheet, json_find(summary, "site.missing"));
}
