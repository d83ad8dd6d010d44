#include "loadgen/curl.h"

#include <dlfcn.h>
#include <string.h>

#include "base/array.h"

#define LIBRARY "libcurl.so.4"

// The first with CURLOPT_PROTOCOLS_STR, and so with CURLOPT_PREREQFUNCTION.
enum { LEAST_VERSION = CURL_VERSION_BITS(7, 85, 0) };

bool curl_load(struct curl *curl, struct error *error)
{
#define ROW(name) {"curl_" #name, &curl->name},
    const struct {
        const char *name;
        void *place;
    } functions[] = {CURL_FUNCTIONS(ROW)};
#undef ROW
    void *library = dlopen(LIBRARY, RTLD_NOW);
    for (size_t index = 0; index < LENGTH(functions); index++) {
        void *function = library ? dlsym(library, functions[index].name) : NULL;
        if (!function)
            return fail_surroundings(error, "`stress` needs libcurl (Debian's libcurl4): %s",
                                     dlerror());
        memcpy(functions[index].place, &function, sizeof function);
    }
    const curl_version_info_data *version = curl->version_info(CURLVERSION_NOW);
    return version->version_num >= LEAST_VERSION ||
           fail_surroundings(error, "`stress` needs libcurl 7.85 or later, and this is %s",
                             version->version);
}
