#include "workloads/sbatch/sbatch_words.h"

#include "base/util/bytes.h"

// Reads one word, without its quotes, and moves `cursor` past it. The word lives in `arena`.
static const char *scan_word(const char **cursor, struct arena *arena)
{
    byte_array word = {0};
    bytes_put(&word, "");

    char open_quote = '\0';
    const char *next = *cursor;
    for (; *next && *next != '\n'; next++) {
        if (!open_quote && (*next == ' ' || *next == '\t'))
            break;
        if (!open_quote && (*next == '"' || *next == '\''))
            open_quote = *next;
        else if (*next == open_quote)
            open_quote = '\0';
        else
            bytes_append(&word, next, 1);
    }
    *cursor = next;

    const char *copy = arena_text(arena, word.items);
    array_free(&word);
    return copy;
}

void sbatch_split_line(const char *line, name_array *words, struct arena *arena)
{
    line += strspn(line, " \t");
    while (*line && *line != '\n' && *line != '#') {
        const char *word = scan_word(&line, arena);
        array_push(words, word);
        line += strspn(line, " \t");
    }
}

const char *sbatch_next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

// Short options may share a dash, as in -vN2. This adds the flags at the start of such a word, and
// returns the last option (-N2) as a word of its own.
static const char *add_leading_flags(const char *word, sbatch_item_array *items,
                                     struct arena *arena)
{
    if (word[0] != '-' || word[1] == '-')
        return word;

    const char *letters = word + 1;
    for (; letters[0] && letters[1]; letters++) {
        const char flag[] = {'-', letters[0], '\0'};
        struct sbatch_match match = sbatch_option_match(flag);
        if (!match.option || !match.option->is_flag)
            break;

        struct sbatch_item item = {.word = arena_text(arena, flag), .match = match};
        array_push(items, item);
    }
    return arena_format(arena, "-%s", letters);
}

static bool is_value_of(struct sbatch_match match, const char *next_word)
{
    if (match.value)
        return false;
    if (match.option)
        return !match.option->is_flag;

    // Nobody knows whether an unknown option takes a value, so the next word has to tell.
    return next_word[0] != '-';
}

sbatch_item_array sbatch_items_of(const char *options, struct arena *arena)
{
    name_array words = {0};
    for (const char *line = options; *line; line = sbatch_next_line(line))
        sbatch_split_line(line, &words, arena);

    sbatch_item_array items = {0};
    for (size_t index = 0; index < words.count; index++) {
        struct sbatch_item item = {.word = add_leading_flags(words.items[index], &items, arena)};
        item.match = sbatch_option_match(item.word);
        if (index + 1 < words.count && is_value_of(item.match, words.items[index + 1])) {
            index++;
            item.match.value = words.items[index];
            item.has_separate_value = true;
        }
        array_push(&items, item);
    }

    array_free(&words);
    return items;
}
