#include "loadgen/targets/quote.h"

#include "base/util/ascii.h"
#include "base/util/memory.h"
#include "base/util/utf8.h"

// Sets an empty `text` to the words, without JSON's quotes and escapes.
static void decode_words(struct span words, byte_array *text)
{
    size_t size = (size_t)(words.end - words.start);
    if (size > 0 && *words.start == '"')
        skim_text(words, text);
    else if (skim_is(words, "null"))
        bytes_put(text, "");
    else
        bytes_append(text, words.start, size);
}

static void hide_secret(char *text, const char *secret)
{
    size_t length = strlen(secret);
    for (char *found = strstr(text, secret); found; found = strstr(found + length, secret))
        memset(found, '*', length);
}

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && is_blank(text[length - 1]))
        length--;
    text[length] = '\0';
    return text + strspn(text, " \t\r\n");
}

// The point of a traceback is its last line. A web page or a JSON value needs all of its lines.
static char *significant_part(char *text)
{
    bool is_markup = *text == '<' || *text == '{' || *text == '[';
    char *last_break = strrchr(text, '\n');
    if (is_markup || !last_break)
        return text;
    return last_break + 1;
}

// Turns each run of spaces and control characters into one space. Each run of asterisks becomes
// one too, so that even the length of a secret stays hidden.
static void collapse_runs(char *text)
{
    size_t length = 0;
    char previous = ' '; // so that the text begins with no space
    for (const char *next = text; *next; next++) {
        char letter = *next;
        if (is_blank(letter))
            letter = ' ';
        if (letter == previous && (letter == ' ' || letter == '*'))
            continue;

        text[length] = letter;
        length++;
        previous = letter;
    }
    text[length] = '\0';
}

struct quote quote_of(const struct target *target, struct span words)
{
    byte_array copy = {0};
    decode_words(words, &copy);

    // Secrets are hidden before anything is cut, for a part of one would not be found.
    for (size_t index = 0; index < target->secrets.count; index++)
        hide_secret(copy.items, target->secrets.items[index]);

    char *line = significant_part(trim(copy.items));
    collapse_runs(line);

    struct quote quote = {0};
    memcpy(quote.text, line, utf8_cut(line, sizeof quote.text - 1));
    utf8_repair(quote.text);

    array_free(&copy);
    return quote;
}

struct quote quote_of_error(const struct target *target, const struct call_result *result)
{
    struct quote message = quote_of(target, result->message);
    struct quote detail = quote_of(target, result->detail);
    if (!*detail.text || strcmp(detail.text, message.text) == 0)
        return message;
    if (!*message.text)
        return detail;

    char *both = memory_format("%s: %s", detail.text, message.text);
    struct quote quote = quote_of(target, span_of_text(both));
    free(both);
    return quote;
}
