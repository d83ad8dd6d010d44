#include "cli/commands/job_array_options.h"

#include <string.h>

#include "base/util/strings.h"
#include "sim/study/shards.h"

#define BLANKS " \t\n"

enum { DEFAULT_SHARD_COUNT = 16 };

// Only --array=0-LAST and --array=0-LAST%THROTTLE are valid, since a task's id is its shard's
// index.
static bool parse_array_option(struct job_array_options *options, const char *word)
{
    static const char PREFIX[] = "--array=0-";
    if (!starts_with(word, PREFIX))
        return false;

    char *rest;
    size_t last_task = strtoul(word + strlen(PREFIX), &rest, 10);
    if (last_task >= MAX_SHARDS)
        return false;
    if (rest[0] != '\0' && rest[0] != '%')
        return false;

    options->shard_count = last_task + 1;
    options->throttle = rest;
    return true;
}

// Returns the word at `*text` without its quotes, and moves `*text` past it. As in a shell, a word
// ends at a blank outside quotes, but nothing is expanded. Returns NULL if a quote is not closed.
static const char *read_word(const char **text, struct arena *arena)
{
    char *word = arena_zeroed(arena, strlen(*text) + 1, 1);
    size_t length = 0;
    char open_quote = '\0';

    const char *next = *text;
    for (; *next; next++) {
        if (!open_quote && strchr(BLANKS, *next))
            break;

        if (!open_quote && (*next == '\'' || *next == '"'))
            open_quote = *next;
        else if (*next == open_quote)
            open_quote = '\0';
        else
            word[length++] = *next;
    }

    *text = next;
    return open_quote ? NULL : word;
}

bool job_array_options_parse(struct job_array_options *options, const char *text,
                             struct arena *arena, struct error *error)
{
    *options = (struct job_array_options){.shard_count = DEFAULT_SHARD_COUNT, .throttle = ""};

    text += strspn(text, BLANKS);
    while (*text) {
        const char *word = read_word(&text, arena);
        if (!word)
            return fail(error, "--slurm: a quote is never closed");
        text += strspn(text, BLANKS);

        bool is_array_option = starts_with(word, "--array") || starts_with(word, "-a");
        if (!is_array_option)
            array_push(&options->for_sbatch, word);
        else if (!parse_array_option(options, word))
            return fail(error, "--slurm: choose the number of shards as in --array=0-99, or "
                               "--array=0-99%%10");
    }
    return true;
}
