// The delimiter is unknown until the header is found. So a line is first taken as words, with gaps
// of anything else between them, and it is a header if enough of its words are titles of sacct's.
#include "workloads/sacct/sacct_header.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_HEADER_LINE = 100, // the header is looked for no further down
    MAX_DELIMITER_LENGTH = 32,

    // Titles such as User and Start are in many other files too, so some must be distinctive.
    MIN_KNOWN_TITLES = 3,
    MIN_DISTINCTIVE_TITLES = 2,
};

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static const char *skip_word(const char *text)
{
    while (is_word_character(*text))
        text++;
    return text;
}

// Skips to the next word, or to the end of the line.
static const char *skip_gap(const char *text)
{
    while (*text != '\n' && !is_word_character(*text))
        text++;
    return text;
}

static bool line_contains(const char *line, const char *part)
{
    return memmem(line, strcspn(line, "\n"), part, strlen(part)) != NULL;
}

bool sacct_line_is_empty(const char *line)
{
    return *skip_gap(line) == '\n';
}

uint32_t sacct_column_titled(const char *title, size_t length)
{
    for (uint32_t column = 0; column < SACCT_COLUMN_COUNT; column++) {
        const char *known = SACCT_COLUMNS[column].title;
        if (strncasecmp(title, known, length) == 0 && known[length] == '\0')
            return column;
    }
    return NO_INDEX;
}

bool sacct_is_header(const char *line)
{
    // A caption above the header may quote the command that made the file, with all its titles.
    if (line_contains(line, "sacct "))
        return false;

    size_t known = 0;
    size_t distinctive = 0;
    const char *word = skip_gap(line);
    while (*word != '\n') {
        const char *end = skip_word(word);
        uint32_t column = sacct_column_titled(word, (size_t)(end - word));
        if (column != NO_INDEX) {
            known++;
            if (SACCT_COLUMNS[column].is_distinctive)
                distinctive++;
        }
        word = skip_gap(end);
    }
    return known >= MIN_KNOWN_TITLES && distinctive >= MIN_DISTINCTIVE_TITLES;
}

const char *sacct_find_header(const struct text *text, size_t *line_number)
{
    const char *line = text->bytes;
    for (size_t number = 1; *line && number <= MAX_HEADER_LINE; number++) {
        if (sacct_is_header(line)) {
            *line_number = number;
            return line;
        }
        line = strchr(line, '\n') + 1;
    }
    return NULL;
}

// An export with --noheader is recognised too, so that the reader can say what it lacks.
bool sacct_recognise(const struct text *text)
{
    static const char *const STATES[] = {"|COMPLETED|", "|RUNNING|", "|FAILED|",
                                         "|CANCELLED",  "|TIMEOUT|", "|PENDING|"};

    size_t line_number;
    if (sacct_find_header(text, &line_number))
        return true;

    for (size_t index = 0; index < LENGTH(STATES); index++)
        if (line_contains(text->bytes, STATES[index]))
            return true;
    return false;
}

struct phrase sacct_header_delimiter(const char *header)
{
    const char *start = skip_word(skip_gap(header));
    const char *end = skip_gap(start);

    start += strspn(start, " ");
    if (start >= end)
        return phrase_of(" ");
    while (end[-1] == ' ')
        end--;
    return phrase_of("%.*s", (int)min_i64(end - start, MAX_DELIMITER_LENGTH), start);
}

// Whether a cell anywhere in the text begins with a quote, and has a closing quote as in a CSV
// file. The text must not begin with a quote.
static bool has_quoted_cell(const char *text, char separator)
{
    for (const char *quote = strchr(text, '"'); quote; quote = strchr(quote + 1, '"')) {
        bool opens_cell = quote[-1] == separator || quote[-1] == '\n';
        const char *closing = quote + 1 + strcspn(quote + 1, "\"\n");
        if (!opens_cell || *closing != '"')
            continue;

        // Two quotes in a row stand for one within the cell.
        char after = closing[1];
        if (after == separator || after == '\n' || after == '"')
            return true;
    }
    return false;
}

// sacct never quotes, whatever its delimiter. So a file is a CSV file only if it has a quoted cell,
// or titles that a person has rewritten.
bool sacct_header_begins_csv(const char *header)
{
    char separator = header[strcspn(header, ",;\t|\"\n")];
    if (separator == '|' || separator == '\n')
        return false;
    if (separator == '"')
        return true;

    // Only a space between the first two words means that they are one title, such as Job ID.
    if (strcmp(sacct_header_delimiter(header).text, " ") == 0)
        return true;
    return has_quoted_cell(header, separator);
}
