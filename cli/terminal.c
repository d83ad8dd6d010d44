#include "cli/terminal.h"

#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/io/text.h"
#include "base/util/memory.h"
#include "base/util/utf8.h"

#define START_BOLD "\033[1m"
#define END_BOLD "\033[0m"
#define ERASE_TO_LINE_END "\033[K"

enum { MAX_LINE_WIDTH = 100, ASCII_DELETE = 0x7f };

// The length in bytes of the control character that the text starts with, or 0 if there is none.
static size_t control_character_size(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < ' ' || bytes[0] == ASCII_DELETE)
        return 1;

    // Terminals also obey the C1 controls, U+0080 to U+009F.
    bool is_c1 = bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] <= 0x9f;
    return is_c1 ? 2 : 0;
}

void terminal_put(FILE *file, const char *text)
{
    while (*text) {
        size_t control_size = control_character_size(text);
        if (control_size > 0) {
            fputc('?', file);
            text += control_size;
        } else {
            fputc(*text, file);
            text++;
        }
    }
}

bool terminal_is_live(FILE *file)
{
    const char *type = getenv("TERM");
    bool is_dumb = type && strcmp(type, "dumb") == 0;
    return !is_dumb && isatty(fileno(file));
}

void terminal_put_bold(FILE *file, const char *text)
{
    const char *no_color = getenv("NO_COLOR");
    bool wants_plain = no_color && no_color[0] != '\0';
    if (wants_plain || !terminal_is_live(file)) {
        terminal_put(file, text);
        return;
    }

    fputs(START_BOLD, file);
    terminal_put(file, text);
    fputs(END_BOLD, file);
}

// A byte that is not valid in the thread's locale takes one column, and so does a control
// character, which is printed as '?'.
static size_t width_in_locale(const char *text)
{
    size_t width = 0;
    size_t bytes_left = strlen(text);
    while (bytes_left > 0) {
        wchar_t character = L'?';
        size_t size = mbrtowc(&character, text, bytes_left, &(mbstate_t){0});
        bool is_invalid = size > bytes_left;
        if (is_invalid)
            size = 1;

        int columns = wcwidth(character);
        width += columns < 0 ? 1 : (size_t)columns;
        text += size;
        bytes_left -= size;
    }
    return width;
}

size_t terminal_width(const char *text)
{
    // Loading a locale reads files, which is too slow to do for every cell of a large table.
    size_t size = strlen(text);
    if (text_is_ascii(text, size))
        return size;

    // The program's own locale stays "C", so that numbers are written alike everywhere.
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!utf8)
        return utf8_count(text);

    locale_t previous = uselocale(utf8);
    size_t width = width_in_locale(text);
    uselocale(previous);
    freelocale(utf8);
    return width;
}

// The width at which to wrap lines. It is SIZE_MAX if the file is not a terminal.
static size_t line_width(FILE *file)
{
    struct winsize window;
    if (ioctl(fileno(file), TIOCGWINSZ, &window) != 0 || window.ws_col == 0)
        return SIZE_MAX;
    return window.ws_col < MAX_LINE_WIDTH ? window.ws_col : MAX_LINE_WIDTH;
}

void terminal_paragraph(FILE *file, const char *label, const char *text)
{
    size_t max_width = line_width(file);
    size_t indent = strlen(label);
    terminal_put_bold(file, label);

    char *copy = memory_text(text);
    char *rest = copy;
    const char *first_word = strsep(&rest, " ");
    terminal_put(file, first_word);
    size_t column = indent + terminal_width(first_word);

    while (rest) {
        const char *word = strsep(&rest, " ");
        size_t width = terminal_width(word);
        if (column + 1 + width > max_width) {
            fprintf(file, "\n%*s", (int)indent, "");
            column = indent;
        } else {
            fputc(' ', file);
            column++;
        }
        terminal_put(file, word);
        column += width;
    }

    fputc('\n', file);
    free(copy);
}

void terminal_redraw(FILE *file, const char *text)
{
    // The last column stays empty, or the cursor could move on to the next line.
    size_t length = strnlen(text, line_width(file) - 1);
    fprintf(file, "\r%.*s" ERASE_TO_LINE_END, (int)length, text);
    fflush(file);
}
