// The file has one Key=Value on each line. A key that is not known is passed over, so that a later
// release may add some without a new version.
#include "sim/scenario/site/capture_note.h"

#include "base/util/ascii.h"
#include "base/util/bytes.h"
#include "base/util/names.h"
#include "base/util/strings.h"
#include "base/util/time_zone.h"
#include "sim/scenario/site/lines.h"

#define FORMAT_KEY "HeadroomCapture"
#define FORMAT_VERSION "1"

static const struct {
    const char *name;
    const char *cost;
} HIDDEN_DATA[HIDDEN_KINDS] = {
    [HIDDEN_QUEUE] = {"queue", "other users' jobs in the queue, so start times are too early"},
    [HIDDEN_HISTORY] = {"history", "other users' past jobs, so the history is not the whole "
                                   "site's, and its load and waits are too low"},
    [HIDDEN_USAGE] = {"usage", "other users' past usage, so fair share is off"},
    [HIDDEN_ACCOUNTS] = {"accounts", "other users' associations, so their limits and shares are "
                                     "unknown"},
    [HIDDEN_RESERVATIONS] = {"reservations", "other users' reservations, so their nodes seem free"},
    [HIDDEN_EVENTS] = {"events", "node events, so no node is down during the history"},

    [HIDDEN_NODES] = {"nodes", "the nodes, so nothing can be simulated without --cluster"},
    [HIDDEN_PODS] = {"pods", "the pods, so the nodes seem free"},
    [HIDDEN_JOBS] = {"jobs", "the Jobs, so those that have no pods yet are unknown"},
    [HIDDEN_NAMESPACES] =
        {"namespaces",
         "all namespaces but one, so the nodes seem freer and the queue shorter than they are"},
    [HIDDEN_PRIORITY_CLASSES] =
        {"priorityclasses", "the PriorityClasses, so only pods that exist have their priorities"},
    [HIDDEN_QUOTAS] = {"resourcequotas", "the ResourceQuotas, so no namespace has a limit"},
    [HIDDEN_KUEUE] = {"kueue", "some or all of Kueue's objects, so its quotas cannot be applied"},
};

bool capture_note_recognise(const struct text *text)
{
    return starts_with(text->bytes, FORMAT_KEY "=");
}

static bool read_hidden(struct capture_note *note, char *list, struct error *error)
{
    while (list) {
        const char *word = strsep(&list, ", ");
        if (!*word)
            continue;

        uint32_t kind = names_choose(NAMES(HIDDEN_DATA), word, "kind of hidden data", error);
        if (kind == NO_INDEX)
            return false;
        note->hidden[kind] = true;
    }
    return true;
}

static bool read_pair(struct capture_note *note, const char *key, char *value, struct error *error)
{
    if (strcasecmp(key, FORMAT_KEY) == 0 && strcmp(value, FORMAT_VERSION) != 0)
        return fail(error, "this capture has the format '%.20s', which only a newer Headroom reads",
                    value);
    if (!*value)
        return true;
    if (strcasecmp(key, "Hidden") == 0)
        return read_hidden(note, value, error);

    if (strcasecmp(key, "Zone") == 0) {
        if (!time_zone_find(value))
            return fail(error,
                        "this machine knows no time zone '%.80s'; install tzdata, or correct or "
                        "remove this line",
                        value);
        note->zone = value;
    } else if (strcasecmp(key, "User") == 0) {
        note->user = value;
    } else if (strcasecmp(key, "HistoryFrom") == 0) {
        note->history_from = value;
    } else if (strcasecmp(key, "Anonymized") == 0) {
        note->is_anonymized = strcasecmp(value, "yes") == 0;
    }
    return true;
}

// Returns the text without the blanks around it.
static char *trimmed(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && is_blank(text[length - 1]))
        length--;
    text[length] = '\0';
    return text + strspn(text, " \t");
}

static bool read_line(struct capture_note *note, char *line, struct error *error)
{
    char *value = line;
    const char *key = trimmed(strsep(&value, "="));
    if (*key == '#' || (!*key && !value))
        return true;
    if (!value)
        return fail(error, "'%.80s' is not Key=Value; remove it, or capture the site again", key);
    return read_pair(note, key, trimmed(value), error);
}

bool capture_note_read(struct capture_note *note, const struct text *text, struct arena *arena,
                       struct error *error)
{
    *note = (struct capture_note){0};
    struct origin origin = {.source = text->path};
    for (const char *line = text->bytes; *line; line = next_line(line)) {
        origin.line++;
        if (!read_line(note, arena_copy(arena, line, strcspn(line, "\n")), error))
            return failed_at(error, origin);
    }
    return true;
}

static void put_pair(byte_array *text, const char *key, const char *value)
{
    if (!value)
        return;
    bytes_put(text, key);
    bytes_put(text, "=");
    bytes_put(text, value);
    bytes_put(text, "\n");
}

const char *capture_note_write(const struct capture_note *note, struct arena *arena)
{
    const char *hidden = NULL;
    for (enum hidden_data kind = 0; kind < HIDDEN_KINDS; kind++) {
        const char *name = HIDDEN_DATA[kind].name;
        if (note->hidden[kind])
            hidden = hidden ? arena_format(arena, "%s,%s", hidden, name) : name;
    }

    byte_array text = {0};
    put_pair(&text, FORMAT_KEY, FORMAT_VERSION);
    put_pair(&text, "Hidden", hidden);
    put_pair(&text, "Zone", note->zone);
    put_pair(&text, "User", note->user);
    put_pair(&text, "HistoryFrom", note->history_from);
    put_pair(&text, "Anonymized", note->is_anonymized ? "yes" : "no");

    const char *whole = arena_text(arena, text.items);
    array_free(&text);
    return whole;
}

// Of the hidden kinds from `first` up to `end`. The caller frees the text, which is NULL for none.
static char *list_costs(const struct capture_note *note, enum hidden_data first,
                        enum hidden_data end)
{
    byte_array costs = {0};
    for (enum hidden_data kind = first; kind < end; kind++) {
        if (!note->hidden[kind])
            continue;
        bytes_put(&costs, costs.count > 0 ? "; " : "");
        bytes_put(&costs, HIDDEN_DATA[kind].cost);
    }
    return costs.items;
}

void capture_note_warn(const struct capture_note *note, const char *folder,
                       struct warnings *warnings)
{
    char *of_slurm = list_costs(note, HIDDEN_QUEUE, HIDDEN_NODES);
    if (of_slurm)
        warn(warnings,
             "%s: Slurm's PrivateData hid from this capture %s. To see the whole site, have one of "
             "Slurm's operators run `headroom capture`",
             folder, of_slurm);
    free(of_slurm);

    char *of_kubernetes = list_costs(note, HIDDEN_NODES, HIDDEN_KINDS);
    if (of_kubernetes)
        warn(warnings,
             "%s: this capture lacks %s. To see the whole cluster, have somebody who may list them "
             "run `headroom capture`",
             folder, of_kubernetes);
    free(of_kubernetes);
}
