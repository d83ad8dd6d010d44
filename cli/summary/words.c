#include "cli/summary/words.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>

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

bool flag_is_set(const json_t *summary, const char *name)
{
    return json_is_true(json_find(summary, name));
}

bool text_is(const json_t *summary, const char *name, const char *text)
{
    return strcmp(json_text(summary, name), text) == 0;
}

const char *figure_text(struct sheet *sheet, const json_t *summary, const char *name)
{
    enum figure_unit unit = figure_declared(name)->unit;
    return sheet_format(sheet, "%s", human_figure(unit, summary_figure(summary, name)).text);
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

// "the mean wait at or under 30m". The bound is shown as the user wrote it.
static const char *goal_words(struct arena *arena, const json_t *goal)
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

    const char *label = figure_label(arena, json_text(goal, "figure"));
    return arena_format(arena, "the %s %s %s", label, relation, bound + strspn(bound, "= "));
}

const char *goals_words(struct arena *arena, const json_t *summary)
{
    const json_t *goals = json_object_get(summary, "goals");
    const char *words = "";
    size_t index;
    const json_t *goal;
    json_array_foreach (goals, index, goal) {
        bool is_last = index + 1 == json_array_size(goals);
        words = words_join(arena, words, is_last ? " and " : ", ", goal_words(arena, goal));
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
        if (*letter == '.')
            *letter = ' ';
    return words;
}

const char *value_words(struct arena *arena, const json_t *value)
{
    if (json_is_string(value))
        return json_string_value(value);
    return arena_format(arena, "%.15g", json_number_value(value));
}

// "8 a100 nodes", or "backfill none".
static const char *setting_words(struct arena *arena, const char *key, const json_t *value)
{
    if (!key_counts_nodes(key) || !json_is_number(value))
        return arena_format(arena, "%s %s", key_words(arena, key), value_words(arena, value));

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
