// Turns what libyaml says of a broken text into an error with a line and a remedy.
#pragma once

#include <yaml.h>

#include "base/util/error.h"

// libyaml counts lines from 0, at the `start` of the text.
static inline struct origin yaml_origin(struct origin start, size_t line)
{
    if (start.line > 0)
        start.line += line;
    return start;
}

// The parser must have failed on this text. It returns false.
bool yaml_fail_syntax(const yaml_parser_t *parser, const char *text, struct origin start,
                      struct error *error);
