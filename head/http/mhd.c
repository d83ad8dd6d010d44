#include "head/http/mhd.h"

#include "base/util/array.h"
#include "base/util/loader.h"

struct mhd mhd;

bool mhd_load(struct error *error)
{
#define ROW(name) {"MHD_" #name, &mhd.name},
    const struct import imports[] = {MHD_FUNCTIONS(ROW)};
#undef ROW
    return loader_load("libmicrohttpd.so.12",
                       "`serve` needs libmicrohttpd (Debian's libmicrohttpd12)", imports,
                       LENGTH(imports), error);
}
