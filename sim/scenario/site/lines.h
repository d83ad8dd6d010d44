// Steps through the lines of a decoded text, each of which ends with '\n'.
#pragma once

#include <string.h>

static inline const char *next_line(const char *line)
{
    return strchr(line, '\n') + 1;
}
