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

enum { WIDEST_PARAGRAPH = 100 };

void terminal_put(FILE *file, const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        bool is_c1 = byte[0] == 0xc2 && byte[1] >= 0x80 && byte[1] < 0xa0;
        byte += is_c1;
        fputc(is_c1 || *byte < ' ' || *byte == 0x7f ? '?' : *byte, file);
    }
}

bool terminal_is_live(FILE *file)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(file)) && !(kind && strcmp(kind, "dumb") == 0);
}

void terminal_put_bold(FILE *file, const char *text)
{
    const char *no_color = getenv("NO_COLOR");
    bool bold = terminal_is_live(file) && !(no_color && *no_color);
    fputs(bold ? "\033[1m" : "", file);
    terminal_put(file, text);
    fputs(bold ? "\033[0m" : "", file);
}

size_t terminal_width(const char *text)
{
    size_t left = strlen(text);
    // The program's own locale stays "C", so that numbers are written alike everywhere.
    locale_t utf8 = text_is_ascii(text, left) ? NULL : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!utf8)
        return left;
    locale_t before = uselocale(utf8);
    size_t width = 0;
    for (size_t size; left > 0; text += size, left -= size) {
        wchar_t letter = L'?';
        size = mbrtowc(&letter, text, left, &(mbstate_t){0});
        size = size > left ? 1 : size;
        width += wcwidth(letter) < 0 ? 1 : (size_t)wcwidth(letter);
    }
    uselocale(before);
    freelocale(utf8);
    return width;
}

static size_t line_length(FILE *file)
{
    struct winsize size;
    if (ioctl(fileno(file), TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return SIZE_MAX;
    return size.ws_col < WIDEST_PARAGRAPH ? size.ws_col : WIDEST_PARAGRAPH;
}

void terminal_paragraph(FILE *file, const char *lead, const char *text)
{
    size_t length = line_length(file);
    size_t indent = strlen(lead);
    size_t column = indent;
    char *words = memory_text(text);
    terminal_put_bold(file, lead);
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        size_t width = terminal_width(word);
        if (word != words && column + 1 + width > length) {
            fprintf(file, "\n%*s", (int)indent, "");
            column = indent;
        } else if (word != words) {
            fputc(' ', file);
            column++;
        }
        terminal_put(file, word);
        column += width;
    }
    fputc('\n', file);
    free(words);
}

void terminal_redraw(FILE *file, const char *text)
{
    fprintf(file, "\r%.*s\033[K", (int)strnlen(text, line_length(file) - 1), text);
    fflush(file);
}
