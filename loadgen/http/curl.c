#include "loadgen/http/curl.h"

#include "base/util/array.h"
#include "base/util/loader.h"

// The first with CURLOPT_PROTOCOLS_STR, and so with CURLOPT_PREREQFUNCTION.
enum { MIN_VERSION = CURL_VERSION_BITS(7, 85, 0) };

bool curl_load(struct curl *curl, struct error *error)
{
#define ROW(name) {"curl_" #name, &curl->name},
    const struct import imports[] = {CURL_FUNCTIONS(ROW)};
#undef ROW
    if (!loader_load("libcurl.so.4", "`stress` needs libcurl (Debian's libcurl4)", imports,
                     LENGTH(imports), error))
        return false;
    const curl_version_info_data *version = curl->version_info(CURLVERSION_NOW);
    return version->version_num >= MIN_VERSION ||
           fail_surroundings(error, "`stress` needs libcurl 7.85 or later, and this is %s",
                             version->version);
}
