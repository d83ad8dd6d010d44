// Loads a library when it is first needed, so that commands which do not use it start sooner.
// It then stays for as long as the process.
#pragma once

#include <stddef.h>

#include "base/util/error.h"

struct import {
    const char *name;
    void *place; // of a pointer to the function
};

// `need` begins the message, as in "`stress` needs libcurl".
bool loader_load(const char *library, const char *need, const struct import *imports, size_t count,
                 struct error *error);
