// Splits the options into words as a shell would, and pairs each option with its value as getopt
// would. Along the way it writes the options out again on one line, for results and for replays.
#include "workloads/sbatch/sbatch.h"

#include "base/io/text.h"
#include "base/util/bytes.h"
#include "workloads/sbatch/sbatch_options.h"

static const char DIRECTIVE[] = "#SBATCH";

struct sbatch_parser {
    struct sbatch_context context;
    name_array words;
    size_t next;     // the first unread word
    byte_array text; // the options so far, on one line
};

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

// Adds the words of one line, up to its end or to a comment.
static void split_line(const char *line, name_array *words, struct arena *arena)
{
    line += strspn(line, " \t");
    while (*line && *line != '\n' && *line != '#') {
        const char *word = scan_word(&line, arena);
        array_push(words, word);
        line += strspn(line, " \t");
    }
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

// The quote that a word needs around it in order to be read back as one word.
static const char *quote_for(const char *word)
{
    if (strchr(word, '\''))
        return "\"";
    if (!*word || strpbrk(word, " \t\"#"))
        return "'";
    return "";
}

static void append_word(byte_array *line, const char *word)
{
    const char *quote = quote_for(word);
    if (line->count > 0)
        bytes_put(line, " ");
    bytes_put(line, quote);
    bytes_put(line, word);
    bytes_put(line, quote);
}

// Short options may share a dash, as in -vN2. This applies the flags at the start of such a word,
// and returns the last option (-N2) as a word of its own.
static const char *read_leading_flags(struct sbatch_parser *parser, const char *word)
{
    if (word[0] != '-' || word[1] == '-')
        return word;

    const char *letters = word + 1;
    for (; letters[0] && letters[1]; letters++) {
        const char flag[] = {'-', letters[0], '\0'};
        const struct sbatch_option *option = sbatch_option_match(flag).option;
        if (!option || !option->is_flag)
            break;
        sbatch_option_apply(option, NULL, &parser->context);
        if (!option->is_left_out_of_text)
            append_word(&parser->text, flag);
    }
    return arena_format(parser->context.arena, "-%s", letters);
}

static bool next_word_is_value(const struct sbatch_parser *parser, struct sbatch_match match)
{
    if (match.value || parser->next == parser->words.count)
        return false;
    if (match.option)
        return !match.option->is_flag;

    // Nobody knows whether an unknown option takes a value, so the next word has to tell.
    return parser->words.items[parser->next][0] != '-';
}

// A site's plugins add options of their own, so an unknown one is refused only if it looks like a
// misspelling.
static void report_unknown(const struct sbatch_context *context, const char *word)
{
    int length = (int)strcspn(word, "=");
    const char *suggestion = sbatch_option_suggest(word, context->arena);
    if (suggestion)
        context->job->refusal =
            arena_format(context->arena, "sbatch has no %.*s; is it meant to be --%s?", length,
                         word, suggestion);
    else
        warn(context->warnings, "sbatch: ignored %.*s, which is no option that Headroom knows",
             length, word);
}

// Reads the next word as an option, and the word after it too if that is the option's value.
static void read_option(struct sbatch_parser *parser)
{
    const struct sbatch_context *context = &parser->context;
    const char *word = read_leading_flags(parser, parser->words.items[parser->next]);
    parser->next++;

    struct sbatch_match match = sbatch_option_match(word);
    bool has_separate_value = next_word_is_value(parser, match);
    if (has_separate_value) {
        match.value = parser->words.items[parser->next];
        parser->next++;
    }

    if (match.option)
        sbatch_option_apply(match.option, match.value, context);
    else if (match.is_ambiguous)
        context->job->refusal = arena_format(context->arena, "%.*s could be any of several options",
                                             (int)strcspn(word, "="), word);
    else
        report_unknown(context, word);

    if (match.option && match.option->is_left_out_of_text)
        return;
    append_word(&parser->text, word);
    if (has_separate_value)
        append_word(&parser->text, match.value);
}

static void read_options(struct sbatch_parser *parser)
{
    while (parser->next < parser->words.count) {
        const char *word = parser->words.items[parser->next];
        if (strcmp(word, "hetjob") == 0 || strcmp(word, ":") == 0) {
            parser->context.job->refusal =
                "Headroom does not model a heterogeneous job; give each component as a job";
            return;
        }
        read_option(parser);
    }
}

void sbatch_read(struct sbatch *job, const char *options, struct arena *arena,
                 struct warnings *warnings)
{
    *job = (struct sbatch){0};
    struct sbatch_parser parser = {.context = {.job = job, .arena = arena, .warnings = warnings}};
    for (const char *line = options; *line; line = next_line(line))
        split_line(line, &parser.words, arena);

    read_options(&parser);
    sbatch_merge_gres(&parser.context);

    if (job->refusal)
        job->text = options;
    else if (parser.text.count > 0)
        job->text = arena_text(arena, parser.text.items);
    else
        job->text = "--ntasks=1"; // what sbatch assumes, spelled out so that the text is not empty

    array_free(&parser.text);
    array_free(&parser.words);
}

void sbatch_free(struct sbatch *job)
{
    array_free(&job->node_counts);
    array_free(&job->others);
    array_free(&job->indices);
}

static bool is_comment_or_blank(const char *line)
{
    char first = line[strspn(line, " \t")];
    return first == '#' || first == '\n';
}

// Joins the options of the #SBATCH lines. Like sbatch, it stops at the script's first command.
// Returns NULL if there are none.
static const char *join_directives(const char *script, struct arena *arena)
{
    name_array words = {0};
    for (const char *line = script; is_comment_or_blank(line); line = next_line(line))
        if (strncmp(line, DIRECTIVE, strlen(DIRECTIVE)) == 0)
            split_line(line + strlen(DIRECTIVE), &words, arena);

    byte_array joined = {0};
    for (size_t index = 0; index < words.count; index++)
        append_word(&joined, words.items[index]);

    const char *options = NULL;
    if (joined.count > 0)
        options = arena_text(arena, joined.items);
    array_free(&joined);
    array_free(&words);
    return options;
}

const char *sbatch_script_options(const char *path, struct origin named_at, struct arena *arena,
                                  struct error *error)
{
    struct text script;
    if (!text_load(&script, path, &named_at, error)) {
        error_append(error, "; `sbatch` is a script's path, or options that start with a dash");
        return NULL;
    }

    const char *options = join_directives(script.bytes, arena);
    text_free(&script);
    if (!options)
        error_write(error, false, "%s:1: there is no #SBATCH line before the first command", path);
    return options;
}
