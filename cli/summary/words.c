#include "cli/summary/words.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/util/memory.h"
#include "base/util/utf8.h"

enum { MAX_CURRENCY_BYTES = 24 };

const char *wording_find(struct names wordings, const char *name)
{
    uint32_t row = names_find(wordings, name);
    if (row == NO_INDEX)
        return NULL;

    const struct wording *rows = wordings.rows;
    return rows[row].words;
}

const char *words_join(struct arena *arena, const char *list, const char *separator,
                       const char *item)
{
    if (!*list || !*item)
        separator = "";
    return arena_format(arena, "%s%s%s", list, separator, item);
}

const char *capitalised(struct arena *arena, const char *words)
{
    char *copy = arena_text(arena, words);
    copy[0] = (char)toupper((unsigned char)copy[0]);
    return copy;
}

const char *as_opening(struct arena *arena, const char *text)
{
    size_t letters = strspn(text, "abcdefghijklmnopqrstuvwxyz");
    bool opens_with_word = text[letters] == ' ' || text[letters] == '\0';
    return opens_with_word ? capitalised(arena, text) : text;
}

bool flag_is_set(const json_t *summary, const char *name)
{
    return json_is_true(json_find(summary, name));
}

bool any_has_flag(const json_t *list, const char *name)
{
    for (size_t index = 0; index < json_array_size(list); index++)
        if (flag_is_set(json_array_get(list, index), name))
            return true;
    return false;
}

bool text_is(const json_t *summary, const char *name, const char *text)
{
    return strcmp(json_text(summary, name), text) == 0;
}

// Small amounts, such as a price for an hour, keep their cents.
static struct phrase amount_phrase(double amount)
{
    if (amount >= 100 || amount == round(amount))
        return human_number(round(amount));
    if (amount < 0.1)
        return human_number(amount);
    return phrase_of("%.2f", amount);
}

struct phrase money_phrase(const char *currency, double amount)
{
    static const struct wording SIGNS[] = {
        {"EUR", .words = "€"}, {"USD", .words = "$"}, {"GBP", .words = "£"},
        {"€", .words = "€"},   {"$", .words = "$"},   {"£", .words = "£"},
    };
    if (isnan(amount))
        return phrase_of("-");

    const char *minus = amount < 0 ? "-" : "";
    struct phrase number = amount_phrase(fabs(amount));
    if (!currency || !*currency)
        return phrase_of("%s%.40s", minus, number.text);

    const char *sign = wording_find(NAMES(SIGNS), currency);
    if (sign)
        return phrase_of("%s%s%.40s", minus, sign, number.text);
    return phrase_of("%.*s %s%.40s", (int)utf8_cut(currency, MAX_CURRENCY_BYTES), currency, minus,
                     number.text);
}

const char *money_text(struct sheet *sheet, double amount)
{
    return sheet_format(sheet, "%s", money_phrase(sheet->currency, amount).text);
}

struct phrase day_phrase(time_t time)
{
    struct tm date;
    if (!gmtime_r(&time, &date))
        return phrase_of("-");

    char month[8];
    strftime(month, sizeof month, "%b", &date);
    return phrase_of("%d %s %ld", date.tm_mday, month, date.tm_year + 1900L);
}

bool figure_is_money(const char *name)
{
    static const char *const MONEY[] = {"cost",           "cost_per_hour", "cost_per_year",
                                        "price_per_hour", "purchase",      "purchase_price",
                                        "budget",         "idle_cost"};
    const char *last_dot = strrchr(name, '.');
    const char *last_part = last_dot ? last_dot + 1 : name;
    return names_find(NAMES(MONEY), last_part) != NO_INDEX;
}

struct phrase figure_value_phrase(const char *currency, const char *figure, double value)
{
    if (figure_is_money(figure))
        return money_phrase(currency, value);
    return human_figure(figure_unit_of(figure), value);
}

const char *figure_text(struct sheet *sheet, const json_t *summary, const char *name)
{
    INVARIANT(figure_declared(name));
    double value = summary_figure(summary, name);
    return sheet_format(sheet, "%s", figure_value_phrase(sheet->currency, name, value).text);
}

const char *count_text(struct sheet *sheet, const json_t *summary, const char *name,
                       const char *noun)
{
    return sheet_format(sheet, "%s", human_count(figure_get(summary, name), noun).text);
}

struct phrase figure_phrase(const json_t *summary, const char *name)
{
    return human_figure(figure_unit_of(name), summary_figure(summary, name));
}

double half_width_of(const json_t *summary, const char *name)
{
    // The lower end may have been cut at 0, so only the upper end tells the width.
    const json_t *high = json_array_get(summary_interval(summary, name), 1);
    if (!high)
        return NAN;
    return json_number_value(high) - summary_figure(summary, name);
}

struct phrase half_width_phrase(const json_t *summary, const char *name)
{
    return human_figure(figure_unit_of(name), half_width_of(summary, name));
}

const char *bound_words(struct arena *arena, const char *currency, const json_t *goal)
{
    // The bound follows the last < or >, because a stream's name may have such a sign too.
    const char *text = json_text(goal, "goal");
    const char *bound = strchr(text, '\0');
    while (bound > text && !strchr("<>", bound[-1]))
        bound--;

    bool is_ceiling = bound > text && bound[-1] == '<';
    const char *relation = is_ceiling ? "under" : "above";
    if (*bound == '=')
        relation = arena_format(arena, "at or %s", relation);

    const char *figure = json_text(goal, "figure");
    if (figure_is_money(figure) && currency && *currency)
        return arena_format(arena, "%s %s", relation,
                            money_phrase(currency, figure_in(goal, "goals[]", "bound")).text);
    return arena_format(arena, "%s %s", relation, bound + strspn(bound, "= "));
}

// "the mean wait at or under 30m".
static const char *goal_words(struct arena *arena, const char *currency, const json_t *goal)
{
    const char *label = figure_label(arena, json_text(goal, "figure"));
    return arena_format(arena, "the %s %s", label, bound_words(arena, currency, goal));
}

const char *goals_words(struct arena *arena, const json_t *summary)
{
    const json_t *goals = json_object_get(summary, "goals");
    const char *words = "";
    size_t index;
    const json_t *goal;
    json_array_foreach (goals, index, goal) {
        bool is_last = index + 1 == json_array_size(goals);
        words = words_join(arena, words, is_last ? " and " : ", ",
                           goal_words(arena, json_text(summary, "currency"), goal));
    }
    return words;
}

bool jobs_want_gpus(const json_t *summary)
{
    return text_is(summary, "size_unit", "gpu");
}

const char *main_resource(const json_t *summary)
{
    return jobs_want_gpus(summary) ? "gpu" : "cpu";
}

struct phrase size_words(const json_t *summary, const char *size_class)
{
    const char *unit = jobs_want_gpus(summary) ? "GPU" : "CPU";
    if (strcmp(size_class, "none") == 0)
        return phrase_of("no %s", unit);
    if (strcmp(size_class, "fraction") == 0)
        return phrase_of("part of a %s", unit);
    if (strcmp(size_class, "1") == 0)
        return phrase_of("1 %s", unit);
    return phrase_of("%.20s %ss", size_class, unit);
}

bool key_counts_nodes(const char *key)
{
    return fnmatch("cluster.*.nodes", key, 0) == 0;
}

// A name such as h100 reads well before a noun. Most others, such as "a", "new" or "4090", do not.
static bool reads_as_model(const char *pool)
{
    return isalpha((unsigned char)pool[0]) && strpbrk(pool, "0123456789");
}

// "h100 nodes" or "nodes in pool a", for the key cluster.POOL.nodes.
static const char *nodes_words(struct arena *arena, const char *key, const char *noun)
{
    size_t pool_length = strlen(key) - strlen("cluster.") - strlen(".nodes");
    const char *pool = arena_copy(arena, key + strlen("cluster."), pool_length);
    if (reads_as_model(pool))
        return arena_format(arena, "%s %s", pool, noun);
    return arena_format(arena, "%s in pool %s", noun, pool);
}

const char *key_words(struct arena *arena, const char *key)
{
    if (key_counts_nodes(key))
        return nodes_words(arena, key, "nodes");

    // The first part, such as `policy`, adds nothing for a reader.
    const char *first_dot = strchr(key, '.');
    char *words = arena_text(arena, first_dot ? first_dot + 1 : key);

    // Nor does `sharing` before `oversubscribe`.
    char *sharing = strstr(words, ".sharing.oversubscribe");
    if (sharing) {
        const char *rest = sharing + strlen(".sharing");
        memmove(sharing, rest, strlen(rest) + 1);
    }

    for (char *letter = words; *letter; letter++)
        if (*letter == '.' || *letter == '_')
            *letter = ' ';
    return words;
}

const char *value_words(struct arena *arena, const json_t *value)
{
    if (json_is_string(value))
        return json_string_value(value);
    return arena_format(arena, "%.15g", json_number_value(value));
}

const char *plain_value_words(struct arena *arena, const json_t *value)
{
    const char *yaml = value_words(arena, value);
    if (strcmp(yaml, "null") == 0)
        return "left out";
    if (yaml[0] != '{' && yaml[0] != '[')
        return yaml;

    // The outermost brackets are dropped, and inner ones become parentheses.
    char *words = arena_text(arena, yaml);
    size_t length = 0;
    for (const char *letter = yaml + 1; letter[0] && letter[1]; letter++) {
        if (strchr("{[", *letter))
            words[length++] = '(';
        else if (strchr("}]", *letter))
            words[length++] = ')';
        else if (*letter != ':' || letter[1] != ' ')
            words[length++] = *letter;
    }
    words[length] = '\0';
    return length > 0 ? words : "empty";
}

// "backfill none", or "policy (order sjf, backfill none)".
static const char *named_setting_words(struct arena *arena, const char *key, const json_t *value)
{
    const char *name = key_words(arena, key);
    const char *words = plain_value_words(arena, value);
    if (value_words(arena, value)[0] == '{')
        return arena_format(arena, "%s (%s)", name, words);
    return arena_format(arena, "%s %s", name, words);
}

// "8 a100 nodes", or "backfill none".
static const char *setting_words(struct arena *arena, const char *key, const json_t *value)
{
    if (!key_counts_nodes(key) || !json_is_number(value))
        return named_setting_words(arena, key, value);

    const char *noun = json_number_value(value) == 1 ? "node" : "nodes";
    return arena_format(arena, "%s %s", value_words(arena, value), nodes_words(arena, key, noun));
}

const char *set_words(struct arena *arena, const json_t *set, const char *except)
{
    const char *words = "";
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)set, key, value) {
        if (except && strcmp(key, except) == 0)
            continue;
        words = words_join(arena, words, ", ", setting_words(arena, key, value));
    }
    return words;
}
