#include "workloads/sbatch/sbatch.h"

#include "base/io/text.h"
#include "base/util/bytes.h"
#include "base/util/units.h"
#include "workloads/sbatch/sbatch_options.h"

// The next word, as a shell would part it, and with `*cursor` after it; NULL at the end of the
// line.
static const char *next_word(const char **cursor, struct arena *arena)
{
    const char *next = *cursor + strspn(*cursor, " \t");
    *cursor = next;
    if (!*next || *next == '\n' || *next == '#')
        return NULL;
    byte_array word = {0};
    bytes_put(&word, "");
    for (char quote = 0; *next && *next != '\n' && (quote || !strchr(" \t", *next)); next++) {
        if (quote ? *next == quote : *next == '"' || *next == '\'')
            quote = (char)(quote ? 0 : *next);
        else
            bytes_append(&word, next, 1);
    }
    *cursor = next;
    const char *copy = arena_text(arena, word.items);
    array_free(&word);
    return copy;
}

static void put_word(byte_array *line, const char *word)
{
    const char *quote = strchr(word, '\'') ? "\"" : !*word || strpbrk(word, " \t\"#") ? "'" : "";
    bytes_put(line, line->count ? " " : "");
    bytes_put(line, quote);
    bytes_put(line, word);
    bytes_put(line, quote);
}

// The words of all the lines.
static name_array words_of(const char *text, struct arena *arena)
{
    name_array words = {0};
    for (const char *word; *text; text += *text == '\n') {
        while ((word = next_word(&text, arena)))
            array_push(&words, word);
        text += strcspn(text, "\n");
    }
    return words;
}

// Takes the flags at the start of a word such as -vN2, and returns the rest as a word.
static const char *take_flags(struct sbatch *job, const char *word, byte_array *line,
                              struct arena *arena, struct warnings *warnings)
{
    if (word[0] != '-' || word[1] == '-')
        return word;
    const char *letters = word + 1;
    for (; letters[0] && letters[1]; letters++) {
        const char flag[] = {'-', *letters, '\0'};
        const char *value;
        const struct sbatch_option *option = sbatch_option_of(flag, &value, &(bool){false});
        if (!option || option->takes_value)
            break;
        sbatch_option_apply(option, NULL, job, arena, warnings);
        put_word(line, flag);
    }
    return arena_format(arena, "-%s", letters);
}

static void take_unknown(struct sbatch *job, const char *word, struct arena *arena,
                         struct warnings *warnings)
{
    int length = (int)strcspn(word, "=");
    const char *meant = sbatch_option_meant(word, arena);
    if (meant)
        job->refusal =
            arena_format(arena, "sbatch has no %.*s; is it meant to be --%s?", length, word, meant);
    else
        warn(warnings, "sbatch: ignored %.*s, which is no option that Headroom knows", length,
             word);
}

// Takes the option at `first`, and returns the place of the word after it.
static size_t take_option(struct sbatch *job, const name_array *words, size_t first,
                          byte_array *line, struct arena *arena, struct warnings *warnings)
{
    const char *word = take_flags(job, words->items[first], line, arena, warnings);
    const char *value = NULL;
    bool is_ambiguous = false;
    const struct sbatch_option *option = sbatch_option_of(word, &value, &is_ambiguous);
    size_t next = first + 1;
    bool may_take_next = !value && next < words->count;
    if (may_take_next && (option ? option->takes_value : words->items[next][0] != '-'))
        value = words->items[next++];
    if (is_ambiguous)
        job->refusal = arena_format(arena, "%.*s could be any of several options",
                                    (int)strcspn(word, "="), word);
    else if (!option)
        take_unknown(job, word, arena, warnings);
    else
        sbatch_option_apply(option, value, job, arena, warnings);
    if (option && strcmp(option->name, "array") == 0)
        return next;
    put_word(line, word);
    if (next > first + 1)
        put_word(line, value);
    return next;
}

void sbatch_read(struct sbatch *job, const char *options, struct arena *arena,
                 struct warnings *warnings)
{
    *job = (struct sbatch){0};
    name_array words = words_of(options, arena);
    byte_array line = {0};
    bytes_put(&line, "");
    for (size_t next = 0; next < words.count;) {
        if (strcmp(words.items[next], "hetjob") == 0 || strcmp(words.items[next], ":") == 0) {
            job->refusal =
                "Headroom does not model a heterogeneous job; give each component as a job";
            break;
        }
        next = take_option(job, &words, next, &line, arena, warnings);
    }
    sbatch_options_settle(job, arena, warnings);
    job->text = job->refusal ? options : line.count ? arena_text(arena, line.items) : "--ntasks=1";
    array_free(&line);
    array_free(&words);
}

void sbatch_free(struct sbatch *job)
{
    array_free(&job->node_counts);
    array_free(&job->others);
    array_free(&job->indices);
}

const char *sbatch_of_script(const char *path, struct origin named_at, struct arena *arena,
                             struct error *error)
{
    struct text text;
    if (!text_load(&text, path, &named_at, NULL, error)) {
        error_append(error, "; `sbatch` is a script's path, or options that start with a dash");
        return NULL;
    }
    byte_array line = {0};
    for (const char *next = text.bytes; strchr("#\n", next[strspn(next, " \t")]) && *next;
         next = strchr(next, '\n') + 1) {
        if (strncmp(next, "#SBATCH", strlen("#SBATCH")) != 0)
            continue;
        next += strlen("#SBATCH");
        for (const char *word; (word = next_word(&next, arena));)
            put_word(&line, word);
    }
    const char *options = line.count ? arena_text(arena, line.items) : NULL;
    if (!options)
        error_write(error, false, "%s:1: there is no #SBATCH line before the first command", path);
    array_free(&line);
    text_free(&text);
    return options;
}
