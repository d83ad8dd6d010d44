#include "base/util/loader.h"

#include <dlfcn.h>
#include <string.h>

bool loader_load(const char *library, const char *need, const struct import *imports, size_t count,
                 struct error *error)
{
    void *loaded = dlopen(library, RTLD_NOW);
    for (size_t index = 0; index < count; index++) {
        void *function = loaded ? dlsym(loaded, imports[index].name) : NULL;
        if (!function)
            return fail_surroundings(error, "%s: %s", need, dlerror());
        memcpy(imports[index].place, &function, sizeof function);
    }
    return true;
}
