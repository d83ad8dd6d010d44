// A text file that the build has put into the program; see scripts/cmake/embed.cmake.
#pragma once

#include "base/util/names.h"

struct embedded {
    const char *name; // the file's name, without its folder and extension
    const char *text;
};
