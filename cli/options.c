// An option is written `--name value` or `--name=value`, anywhere among the operands, and `--` ends
// the options. Names must be written in full, so that a new option cannot change what a user's
// script means. That rules out getopt_long, which always accepts abbreviations.
#include "cli/options.h"

#include <string.h>

#include "base/util/names.h"
#include "base/util/utf8.h"
#include "sim/study/workers.h"
#include "workloads/model/value.h"

struct option_parser {
    struct options *options;
    const char *command;
    option_set accepted;
    char **unread; // the words that are left, ending with NULL
    struct error *error;
};

static const char *next_word(struct option_parser *parser)
{
    const char *word = parser->unread[0];
    parser->unread++;
    return word;
}

// Whether any command has an option of this name.
static bool is_option_name(const char *word)
{
    return names_find(NAMES(OPTIONS), word) != NO_INDEX;
}

// The command's option that `name` is most likely a typo for, or NULL.
static const char *suggest_option(const struct option_parser *parser, const char *name)
{
    // Another command's option is not a typo.
    if (is_option_name(name))
        return NULL;

    const char *names[OPTION_COUNT];
    size_t count = 0;
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (option_set_has(parser->accepted, option))
            names[count++] = OPTIONS[option].name;
    return names_nearest(NAMES_OF(names, count), name);
}

static bool find_option(const struct option_parser *parser, const char *name, enum option *found)
{
    if (strcmp(name, "-h") == 0)
        name = "--help";

    for (enum option option = 0; option < OPTION_COUNT; option++) {
        if (option_set_has(parser->accepted, option) && strcmp(OPTIONS[option].name, name) == 0) {
            *found = option;
            return true;
        }
    }

    const char *suggestion = suggest_option(parser, name);
    if (suggestion)
        return fail(parser->error, "`%s` has no option %.80s; did you mean %s?", parser->command,
                    name, suggestion);
    return fail(parser->error, "`%s` has no option %.80s; see `headroom %s --help`",
                parser->command, name, parser->command);
}

// `after_name` is the rest of the option's word: "=value", or empty. A flag's value is NULL.
static bool read_value(struct option_parser *parser, enum option option, const char *after_name,
                       const char **value)
{
    const struct option_type *type = &OPTIONS[option];
    bool is_attached = after_name[0] == '=';
    if (!type->value) {
        if (is_attached)
            return fail(parser->error, "%s takes no value", type->name);
        *value = NULL;
        return true;
    }

    // A value may start with a dash, as sbatch options do, but may not be one of our own options.
    if (is_attached)
        *value = after_name + 1;
    else if (parser->unread[0] && !is_option_name(parser->unread[0]))
        *value = next_word(parser);
    else
        return fail(parser->error, "%s needs a value: %s %s", type->name, type->name, type->value);

    // Values may end up in the summary, which is JSON. The path of --out never does.
    if (option != OPTION_OUT && !utf8_is_valid(*value))
        return fail(parser->error, "%s: the value is not UTF-8", type->name);
    return true;
}

static bool add_set_override(struct options *options, const char *assignment, struct error *error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return fail(error, "--set %.80s: write KEY=VALUE, as in cluster.a100.nodes=8", assignment);

    const char *key = arena_copy(&options->arena, assignment, (size_t)(equals - assignment));
    struct override override = {
        .key = key,
        .value = equals + 1,
        .option = arena_format(&options->arena, "--set %s", key),
    };
    array_push(&options->overrides, override);
    return true;
}

static void add_key_override(struct options *options, enum option option, const char *value)
{
    const char *name = OPTIONS[option].name;
    struct override override = {.key = name + strlen("--"), .value = value, .option = name};
    array_push(&options->overrides, override);
}

static bool read_option(struct option_parser *parser, const char *word)
{
    struct options *options = parser->options;
    size_t name_length = strcspn(word, "=");
    const char *name = arena_copy(&options->arena, word, name_length);

    enum option option;
    if (!find_option(parser, name, &option))
        return false;
    const char *value;
    if (!read_value(parser, option, word + name_length, &value))
        return false;

    array_push(&options->values[option], value);
    if (!value)
        return true;
    if (option == OPTION_SET)
        return add_set_override(options, value, parser->error);
    if (OPTIONS[option].is_key)
        add_key_override(options, option, value);
    return true;
}

static bool read_threads(struct options *options, struct error *error)
{
    const char *text = option_value(options, OPTION_THREADS);
    if (!text) {
        options->threads = workers_available();
        return true;
    }

    int64_t threads;
    bool is_count = quantity_parse(QUANTITY_COUNT, text, &threads, error);
    if (!is_count || threads < 1 || threads > MAX_THREADS)
        return fail(error, "--threads: give a number from 1 to %d", MAX_THREADS);
    options->threads = (size_t)threads;
    return true;
}

bool options_parse(struct options *options, const char *command, option_set accepted, char **words,
                   struct error *error)
{
    *options = (struct options){0};
    struct option_parser parser = {
        .options = options,
        .command = command,
        .accepted = accepted | TAKES(HELP),
        .unread = words,
        .error = error,
    };

    bool options_ended = false;
    while (parser.unread[0]) {
        const char *word = next_word(&parser);
        if (options_ended || word[0] != '-')
            array_push(&options->operands, word);
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (!read_option(&parser, word))
            return false;
    }
    return read_threads(options, error);
}

void options_free(struct options *options)
{
    array_free(&options->operands);
    for (enum option option = 0; option < OPTION_COUNT; option++)
        array_free(&options->values[option]);
    array_free(&options->overrides);
    arena_free(&options->arena);
}

static bool read_number(const struct options *options, const struct number_option *row,
                        struct error *error)
{
    const char *text = option_value(options, row->option);
    if (!text) {
        *row->number = row->default_value;
        return true;
    }

    struct value_type type = {
        .example = row->example,
        .quantity = row->quantity,
        .positive = !row->may_be_zero,
    };
    struct origin origin = {.source = OPTIONS[row->option].name};
    union value value;
    if (!value_parse(&type, text, &value, error))
        return failed_at(error, origin);
    *row->number = value.number;
    return true;
}

bool options_read_numbers(const struct options *options, const struct number_option *numbers,
                          size_t count, struct error *error)
{
    for (size_t index = 0; index < count; index++)
        if (!read_number(options, &numbers[index], error))
            return false;
    return true;
}

bool options_refuse(const struct options *options, option_set refused, const char *why,
                    struct error *error)
{
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (option_set_has(refused, option) && option_given(options, option))
            return fail(error, "%s %s", OPTIONS[option].name, why);
    return true;
}
