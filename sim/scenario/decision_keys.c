#include "sim/scenario/decision_keys.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/util/array.h"
#include "sim/scenario/absolute_path.h"
#include "sim/scenario/override.h"

enum {
    MAX_TITLE_BYTES = 200,
    MAX_CURRENCY_BYTES = 12,
    MAX_OPTION_NAME_BYTES = 80,
    MAX_YEARLY_PERCENT = 1000,
};

#define OPTION_EXAMPLE "{cluster.h100.nodes: 4}"

static bool is_short_line(const char *text, size_t max_bytes)
{
    return strlen(text) <= max_bytes && !strpbrk(text, "\n\r\t");
}

bool title_read(const struct doc *value, const char **title, struct error *error)
{
    *title = NULL;
    if (!value)
        return true;
    if (!doc_expect(value, DOC_TEXT, "title", "Which GPUs should we buy?", error))
        return false;
    if (!is_short_line(value->text, MAX_TITLE_BYTES))
        return fail_at(error, value->origin, "title: give one line of at most %d bytes",
                       MAX_TITLE_BYTES);

    *title = value->text;
    return true;
}

bool currency_read(const struct doc *value, const char **currency, struct error *error)
{
    *currency = NULL;
    if (!value)
        return true;
    if (!doc_expect(value, DOC_TEXT, "currency", "EUR", error))
        return false;
    if (!is_short_line(value->text, MAX_CURRENCY_BYTES) || strpbrk(value->text, "0123456789"))
        return fail_at(error, value->origin, "currency: give a short code or sign, such as EUR");

    *currency = value->text;
    return true;
}

struct growth_period {
    const char *name;
    double per_year;
};

static const struct growth_period GROWTH_PERIODS[] = {
    {"y", 1}, {"yr", 1}, {"year", 1}, {"quarter", 4}, {"mo", 12}, {"month", 12},
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

// Reads what follows the number in `30%/y`. Returns how many such periods a year has, or 0.
static double periods_per_year(const char *unit)
{
    unit = skip_spaces(unit);
    if (*unit != '%')
        return 0;
    unit = skip_spaces(unit + 1);
    if (*unit != '/')
        return 0;

    const char *period = skip_spaces(unit + 1);
    for (size_t index = 0; index < LENGTH(GROWTH_PERIODS); index++)
        if (strcasecmp(period, GROWTH_PERIODS[index].name) == 0)
            return GROWTH_PERIODS[index].per_year;
    return 0;
}

bool growth_read(const struct doc *value, double *yearly_growth, struct error *error)
{
    *yearly_growth = 0;
    if (!value)
        return true;
    if (!doc_expect(value, DOC_TEXT, "growth", "30%/y", error))
        return false;

    char *unit;
    double percent = strtod(value->text, &unit);
    double periods = periods_per_year(unit);
    if (unit == value->text || periods == 0 || !isfinite(percent))
        return fail_at(error, value->origin,
                       "growth: '%.80s' is not a percentage with its period; write it like 30%%/y "
                       "or 2%%/month",
                       value->text);

    *yearly_growth = pow(1 + percent / 100, periods) - 1;
    if (percent < 0 || *yearly_growth * 100 > MAX_YEARLY_PERCENT)
        return fail_at(error, value->origin, "growth: give from 0%%/y to %d%%/y",
                       MAX_YEARLY_PERCENT);
    return true;
}

// Options can be compared only if they agree on these.
static bool is_shared_by_options(const char *key)
{
    static const char *const SHARED_KEYS[] = {
        "version", "title", "currency", "growth", "options",
        "seed",    "start", "until",    "warmup", "replications",
    };
    for (size_t index = 0; index < LENGTH(SHARED_KEYS); index++)
        if (strcmp(key, SHARED_KEYS[index]) == 0 || override_key_is_under(key, SHARED_KEYS[index]))
            return true;
    return false;
}

static bool check_option(const struct doc_item *option, struct error *error)
{
    if (strcasecmp(option->key, AS_IS) == 0)
        return fail_at(error, option->origin,
                       "options: '" AS_IS "' is the scenario itself, which is always compared; "
                       "give this option another name");
    if (option->key[0] == '\0' || !is_short_line(option->key, MAX_OPTION_NAME_BYTES))
        return fail_at(error, option->origin, "options: a name is one line of 1 to %d bytes",
                       MAX_OPTION_NAME_BYTES);

    // A map loses its null items as it is read, so such a change would silently not be made.
    const struct doc *changes = option->value;
    if (changes->null_item)
        return fail_at(error, changes->null_item->origin,
                       "the option '%s' gives `%.80s` no value, and cannot remove a key; to take a "
                       "pool out, give it `nodes: 0`, and to lift a limit, write `none`",
                       option->key, changes->null_item->key);
    if (changes->kind != DOC_MAP || changes->count == 0)
        return fail_at(error, option->origin,
                       "the option '%s' must map the keys that it changes to their values, as in "
                       "options: {four h100: " OPTION_EXAMPLE "}",
                       option->key);

    for (size_t index = 0; index < changes->count; index++) {
        const struct doc_item *change = &changes->items[index];
        if (is_shared_by_options(change->key))
            return fail_at(error, change->origin,
                           "the option '%s' changes `%.80s`, which all options must share; set it "
                           "at the top of the scenario",
                           option->key, change->key);
    }
    return true;
}

bool scenario_options_check(const struct doc *value, struct error *error)
{
    if (!value)
        return true;
    if (!doc_expect(value, DOC_MAP, "options", "{four h100: " OPTION_EXAMPLE "}", error))
        return false;
    if (value->null_item)
        return fail_at(error, value->null_item->origin,
                       "the option '%.80s' changes nothing; indent its keys below it, as in "
                       "cluster.h100.nodes: 4",
                       value->null_item->key);
    if (value->count > MAX_OPTIONS)
        return fail_at(error, value->origin,
                       "options: at most %d; `sweep` and `plan` try many values of a key",
                       MAX_OPTIONS);

    for (size_t index = 0; index < value->count; index++)
        if (!check_option(&value->items[index], error))
            return false;
    return true;
}

static bool may_name_file(const char *key)
{
    static const char *const PATTERNS[] = {
        "cluster", "cluster.file", "site", "workload", "workload.*.trace", "workload.*.sbatch",
    };
    for (size_t index = 0; index < LENGTH(PATTERNS); index++)
        if (fnmatch(PATTERNS[index], key, 0) == 0)
            return true;

    // A stream may be just the path of its trace.
    return override_key_is_under(key, "workload") && strchr(key, '.') == strrchr(key, '.');
}

// `key` is the value's whole dotted key in the scenario; it is empty for an option itself.
static const struct doc *with_absolute_paths(const struct doc *value, const char *key,
                                             struct arena *arena)
{
    if (value->kind == DOC_TEXT && may_name_file(key) && access(doc_path(value, arena), F_OK) == 0)
        return absolute_path_doc(value, arena);
    if (value->kind != DOC_MAP)
        return value;

    const struct doc *saved = value;
    for (size_t index = 0; index < value->count; index++) {
        const struct doc_item *item = &value->items[index];
        const char *item_key = arena_format(arena, "%s%s%s", key, *key ? "." : "", item->key);
        const struct doc *item_value = with_absolute_paths(item->value, item_key, arena);
        if (item_value != item->value)
            saved = doc_with(arena, saved, item->key, item_value);
    }
    return saved;
}

const struct doc *scenario_options_to_save(const struct doc *options, struct arena *arena)
{
    const struct doc *saved = options;
    for (size_t index = 0; options && index < options->count; index++) {
        const struct doc_item *option = &options->items[index];
        saved = doc_with(arena, saved, option->key, with_absolute_paths(option->value, "", arena));
    }
    return saved;
}
