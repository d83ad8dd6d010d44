#include "base/io/yaml_errors.h"

#include <string.h>

#include "base/util/memory.h"

static size_t line_of_offset(const char *text, size_t offset)
{
    size_t line = 0;
    for (size_t index = 0; index < offset && text[index]; index++)
        if (text[index] == '\n')
            line++;
    return line;
}

static bool is_indented_with_tab(const char *text, size_t line)
{
    for (size_t skipped = 0; skipped < line; skipped++) {
        const char *line_end = strchr(text, '\n');
        if (!line_end)
            break;
        text = line_end + 1;
    }
    return text[strspn(text, " ")] == '\t';
}

// libyaml's "context" says what it was reading, such as "while parsing a flow mapping".
static const char *syntax_advice(const yaml_parser_t *parser, const char *text)
{
    if (is_indented_with_tab(text, parser->problem_mark.line))
        return "indent with spaces, not tabs";

    const char *context = parser->context ? parser->context : "";
    if (strstr(context, "flow"))
        return "close every [ and {, and put commas between the items";
    if (strstr(context, "quoted"))
        return "close the quotes, and use single ones around a backslash";
    if (strstr(context, "tag") || strstr(context, "token") || strstr(context, "alias"))
        return "put quotes around a value that starts with ! * & % @ or `";
    return "line up keys of the same level, and put a space after each colon";
}

bool yaml_fail_syntax(const yaml_parser_t *parser, const char *text, struct origin start,
                      struct error *error)
{
    // libyaml describes every problem but a lack of memory.
    if (!parser->problem)
        memory_exhausted();

    if (parser->error == YAML_READER_ERROR) {
        size_t line = line_of_offset(text, parser->problem_offset);
        return fail_at(error, yaml_origin(start, line), "not valid YAML: %s; retype the line",
                       parser->problem);
    }

    // A bracket or quote that is left open is noticed lines later, but is mended where it starts.
    bool is_left_open = parser->context && !strstr(parser->context, "block");
    size_t line = is_left_open ? parser->context_mark.line : parser->problem_mark.line;
    return fail_at(error, yaml_origin(start, line), "not valid YAML: %s; %s", parser->problem,
                   syntax_advice(parser, text));
}
