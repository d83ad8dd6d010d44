#include "cli/commands/compare_results.h"

#include <unistd.h>

#include "base/util/memory.h"

bool operands_are_results(const struct call *call)
{
    const word_array *operands = &call->options.operands;
    if (operands->count != 1)
        return operands->count > 1;

    char *path = memory_format("%s/summary.json", operands->items[0]);
    bool is_result = access(path, F_OK) == 0;
    free(path);
    return is_result;
}

bool compare_results(struct call *call)
{
    return fail(&call->error, "this version cannot compare saved results");
}
