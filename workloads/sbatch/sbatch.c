// Applies each option to the job. Along the way it writes the options out again on one line, for
// results and for replays.
#include "workloads/sbatch/sbatch.h"

#include "base/io/text.h"
#include "base/util/bytes.h"
#include "base/util/strings.h"
#include "workloads/sbatch/sbatch_words.h"

static const char DIRECTIVE[] = "#SBATCH";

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

static void apply_item(const struct sbatch_context *context, const struct sbatch_item *item)
{
    if (item->match.option)
        sbatch_option_apply(item->match.option, item->match.value, context);
    else if (item->match.is_ambiguous)
        context->job->refusal = arena_format(context->arena, "%.*s could be any of several options",
                                             (int)strcspn(item->word, "="), item->word);
    else
        report_unknown(context, item->word);
}

static void append_item(byte_array *text, const struct sbatch_item *item)
{
    if (item->match.option && item->match.option->is_left_out_of_text)
        return;

    append_word(text, item->word);
    if (item->has_separate_value)
        append_word(text, item->match.value);
}

static void apply_items(const struct sbatch_context *context, const sbatch_item_array *items,
                        byte_array *text)
{
    for (size_t index = 0; index < items->count; index++) {
        const struct sbatch_item *item = &items->items[index];
        if (strcmp(item->word, "hetjob") == 0 || strcmp(item->word, ":") == 0) {
            context->job->refusal =
                "Headroom does not model a heterogeneous job; give each component as a job";
            return;
        }
        apply_item(context, item);
        append_item(text, item);
    }
}

void sbatch_read(struct sbatch *job, const char *options, struct arena *arena,
                 struct warnings *warnings)
{
    *job = (struct sbatch){0};
    struct sbatch_context context = {.job = job, .arena = arena, .warnings = warnings};
    sbatch_item_array items = sbatch_items_of(options, arena);
    byte_array text = {0};
    apply_items(&context, &items, &text);
    sbatch_merge_gres(&context);

    if (job->refusal)
        job->text = options;
    else if (text.count > 0)
        job->text = arena_text(arena, text.items);
    else
        job->text = "--ntasks=1"; // what sbatch assumes, spelled out so that the text is not empty

    array_free(&text);
    array_free(&items);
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
    for (const char *line = script; is_comment_or_blank(line); line = sbatch_next_line(line))
        if (starts_with(line, DIRECTIVE))
            sbatch_split_line(line + strlen(DIRECTIVE), &words, arena);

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
