#include "cli/summary/words.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/util/names.h"

struct wording {
    const char *name, *words;
};

static const struct wording STATS[] = {{"mean", "mean"},
                                       {"p50", "median"},
                                       {"p95", "95th-percentile"},
                                       {"p99", "99th-percentile"},
                                       {"max", "longest"}};
static const struct wording MEASURES[] = {{"wait", "wait"},
                                          {"turnaround", "turnaround"},
                                          {"bounded_slowdown", "slowdown"},
                                          {"latency", "latency"},
                                          {"time_to_running", "time to running"}};
static const struct wording OTHERS[] = {
    {"utilization.gpu", "GPU use"},
    {"utilization.cpu", "CPU use"},
    {"utilization.memory", "memory use"},
    {"makespan", "time to finish"},
    {"gpu_hours.wasted", "number of GPU-hours wasted"},
    {"gpu_hours.lost", "number of GPU-hours lost"},
    {"gpu_hours.checkpoints", "number of GPU-hours in checkpoints"},
    {"sharing.run_time_added", "mean run time added"},
    {"sharing.wait_saved", "mean wait saved"},
    {"sharing.net_saved", "mean time saved in all"},
    {"cluster.price_per_hour", "price per hour"},
    {"lost_work.total", "share of work lost"},
    {"lost_work.rejected", "share of work rejected"},
    {"lost_work.failed", "share of work that fails"},
    {"lost_work.slowed", "share of work slowed into its limit"},
    {"lost_work.foreseen", "share of work yet to be lost when the clock stops"},
    {"jobs.failed", "number of failed jobs"},
    {"jobs.rejected", "number of rejected jobs"}};

// Cuts the last part off a dotted name, and returns it.
static const char *cut_last(char **name)
{
    char *dot = *name ? strrchr(*name, '.') : NULL;
    const char *last = dot ? dot + 1 : *name;
    if (dot)
        *dot = '\0';
    else
        *name = NULL;
    return last ? last : "";
}

const char *figure_words(struct arena *arena, const char *name)
{
    uint32_t other = names_find(NAMES(OTHERS), name);
    char *group = arena_text(arena, name);
    uint32_t stat = names_find(NAMES(STATS), cut_last(&group));
    uint32_t measure = names_find(NAMES(MEASURES), cut_last(&group));
    if (stat == NO_INDEX || measure == NO_INDEX)
        return other == NO_INDEX ? name : OTHERS[other].words;
    const char *member = group && strchr(group, '.') ? strchr(group, '.') + 1 : "";
    if (group && strncmp(group, "requests.", strlen("requests.")) == 0)
        return arena_format(arena, "%s %s %s", STATS[stat].words, member, MEASURES[measure].words);
    if (group && !*member)
        return name;
    const char *joint = !group                                          ? ""
                        : strncmp(group, "sizes", strlen("sizes")) == 0 ? " of jobs of size "
                                                                        : " of ";
    return arena_format(arena, "%s %s%s%s", STATS[stat].words, MEASURES[measure].words, joint,
                        member);
}

const char *goals_words(struct arena *arena, const json_t *summary)
{
    const json_t *goals = json_object_get(summary, "goals");
    const char *words = "";
    size_t index;
    const json_t *goal;
    json_array_foreach (goals, index, goal) {
        const char *text = json_text(goal, "goal");
        const char *bound = strchr(text, '\0');
        while (bound > text && !strchr("<>", bound[-1]))
            bound--;
        const char *relation = bound > text && bound[-1] == '<' ? "under" : "above";
        const char *joint = index == 0 ? "" : index + 1 == json_array_size(goals) ? " and " : ", ";
        words = arena_format(arena, "%s%sthe %s %s%s %s", words, joint,
                             figure_words(arena, json_text(goal, "figure")),
                             *bound == '=' ? "at or " : "", relation, bound + strspn(bound, "= "));
    }
    return words;
}

struct phrase size_words(const json_t *summary, const char *size_class)
{
    const char *unit = strcmp(main_resource(summary), "gpu") == 0 ? "GPU" : "CPU";
    if (strcmp(size_class, "none") == 0)
        return phrase_of("no %s", unit);
    if (strcmp(size_class, "fraction") == 0)
        return phrase_of("part of a %s", unit);
    return phrase_of("%.20s %s%s", size_class, unit, strcmp(size_class, "1") == 0 ? "" : "s");
}

static bool counts_nodes(const char *key)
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
    const char *pool =
        arena_copy(arena, key + strlen("cluster."), strlen(key) - strlen("cluster..nodes"));
    if (reads_as_model(pool))
        return arena_format(arena, "%s %s", pool, noun);
    return arena_format(arena, "%s in pool %s", noun, pool);
}

const char *key_words(struct arena *arena, const char *key)
{
    if (counts_nodes(key))
        return nodes_words(arena, key, "nodes");

    char *words = arena_text(arena, strchr(key, '.') ? strchr(key, '.') + 1 : key);
    char *sharing = strstr(words, ".sharing.oversubscribe");
    if (sharing)
        memmove(sharing, sharing + strlen(".sharing"), strlen(sharing + strlen(".sharing")) + 1);
    for (char *dot = words; (dot = strchr(dot, '.'));)
        *dot = ' ';
    return words;
}

const char *value_words(struct arena *arena, const json_t *value)
{
    return json_is_string(value) ? json_string_value(value)
                                 : arena_format(arena, "%.15g", json_number_value(value));
}

static const char *setting_words(struct arena *arena, const char *key, const json_t *value)
{
    if (!counts_nodes(key) || !json_is_number(value))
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
        words = arena_format(arena, "%s%s%s", words, *words ? ", " : "",
                             setting_words(arena, key, value));
    }
    return words;
}

struct phrase figure_phrase(const json_t *summary, const char *name)
{
    return human_figure(figure_unit_of(name), summary_figure(summary, name));
}

struct phrase half_width_phrase(const json_t *summary, const char *name)
{
    const json_t *high = json_array_get(json_find(json_object_get(summary, "ci95"), name), 1);
    return human_figure(figure_unit_of(name),
                        high ? json_number_value(high) - summary_figure(summary, name) : NAN);
}

const char *main_resource(const json_t *summary)
{
    return strcmp(json_text(summary, "size_unit"), "gpu") == 0 ? "gpu" : "cpu";
}
