// A text file that the build has put into the program; see cmake/embed.cmake.
#pragma once

#include "base/names.h"

struct embedded {
    const char *name; // without its folder and extension
    const char *text;
};
