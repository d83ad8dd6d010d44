#include "workloads/sbatch/sbatch_edit.h"

#include "base/util/bytes.h"
#include "workloads/sbatch/sbatch_words.h"

static bool is_safe_in_shell(const char *word)
{
    static const char SAFE[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                               "_-+=/.,:@%";
    return *word && word[strspn(word, SAFE)] == '\0';
}

static void append_word(byte_array *line, const char *word)
{
    if (line->count > 0)
        bytes_put(line, " ");
    if (is_safe_in_shell(word)) {
        bytes_put(line, word);
        return;
    }

    bytes_put(line, "'");
    for (; *word; word++) {
        if (*word == '\'')
            bytes_put(line, "'\"'\"'");
        else
            bytes_append(line, word, 1);
    }
    bytes_put(line, "'");
}

// Writes the items that have a word, and frees the array.
static const char *join_items(sbatch_item_array *items, struct arena *arena)
{
    byte_array line = {0};
    bytes_put(&line, "");
    for (size_t index = 0; index < items->count; index++) {
        const struct sbatch_item *item = &items->items[index];
        if (!item->word)
            continue;

        append_word(&line, item->word);
        if (item->has_separate_value)
            append_word(&line, item->match.value);
    }

    const char *text = arena_text(arena, line.items);
    array_free(&line);
    array_free(items);
    return text;
}

static bool is_one_of(const struct sbatch_item *item, const char *names)
{
    return item->match.option && list_has(names, item->match.option->name);
}

const char *sbatch_quoted(const char *options, struct arena *arena)
{
    sbatch_item_array items = sbatch_items_of(options, arena);
    return join_items(&items, arena);
}

const char *sbatch_value_of(const char *options, const char *name, struct arena *arena)
{
    sbatch_item_array items = sbatch_items_of(options, arena);
    const char *value = NULL;
    for (size_t index = 0; index < items.count; index++) {
        const struct sbatch_item *item = &items.items[index];
        if (is_one_of(item, name))
            value = item->match.value ? item->match.value : "";
    }
    array_free(&items);
    return value;
}

const char *sbatch_without(const char *options, const char *names, struct arena *arena)
{
    sbatch_item_array items = sbatch_items_of(options, arena);
    for (size_t index = 0; index < items.count; index++) {
        if (is_one_of(&items.items[index], names))
            items.items[index].word = NULL;
    }
    return join_items(&items, arena);
}

const char *sbatch_with(const char *options, const char *name, const char *value,
                        struct arena *arena)
{
    sbatch_item_array items = sbatch_items_of(options, arena);
    struct sbatch_item unplaced = {.word = arena_format(arena, "--%s=%s", name, value)};
    for (size_t index = 0; index < items.count; index++) {
        if (!is_one_of(&items.items[index], name))
            continue;

        items.items[index] = unplaced;
        unplaced.word = NULL;
    }

    array_push(&items, unplaced);
    return join_items(&items, arena);
}

const char *sbatch_with_count(const char *options, const char *name, int64_t count,
                              struct arena *arena)
{
    return sbatch_with(options, name, arena_format(arena, "%lld", (long long)count), arena);
}

const char *sbatch_with_limit(const char *options, int64_t limit, struct arena *arena)
{
    long long minutes = (limit + MINUTE - 1) / MINUTE;
    long long hours = minutes / 60;
    long long days = hours / 24;

    const char *time = arena_format(arena, "%02lld:%02lld:00", hours % 24, minutes % 60);
    if (days > 0)
        time = arena_format(arena, "%lld-%s", days, time);
    return sbatch_with(options, "time", time, arena);
}

const char *sbatch_for_scheduling(const char *options, struct arena *arena)
{
    sbatch_item_array items = sbatch_items_of(options, arena);
    for (size_t index = 0; index < items.count; index++) {
        const struct sbatch_option *option = items.items[index].match.option;
        if (option && !option->read && !option->is_unmodelled)
            items.items[index].word = NULL;
    }
    return join_items(&items, arena);
}

const char *sbatch_before_script(const char *line, const char **script, struct arena *arena)
{
    sbatch_item_array items = sbatch_items_of(line, arena);
    *script = NULL;
    for (size_t index = 0; index < items.count; index++) {
        const char *word = items.items[index].word;

        // A colon begins a further component of the job, which sbatch_read must see to refuse it.
        if (strcmp(word, ":") == 0)
            break;
        if (word[0] != '-') {
            *script = word;
            items.count = index;
        }
    }
    return join_items(&items, arena);
}
