#include "scheduler/request.h"

#include <string.h>

int64_t resource_amount(const struct resource *resources, const char *name)
{
    for (; resources && resources->name; resources++)
        if (strcmp(resources->name, name) == 0)
            return resources->amount;
    return 0;
}

// Whether `word` is among the items from `list` to `end`, blanks around them aside.
static bool is_listed(const char *word, const char *list, const char *end, char separator)
{
    for (const char *stop; list <= end; list = stop + 1) {
        stop = memchr(list, separator, (size_t)(end - list));
        stop = stop ? stop : end;
        const char *last = stop;
        while (list < last && *list == ' ')
            list++;
        while (list < last && last[-1] == ' ')
            last--;
        size_t length = (size_t)(last - list);
        if (strlen(word) == length && memcmp(word, list, length) == 0)
            return true;
    }
    return false;
}

bool request_allows_model(const struct request *request, const char *model)
{
    const char *wanted = request->gpu_model;
    if (!wanted || request->gpus == 0)
        return true;
    return model && is_listed(model, wanted, wanted + strlen(wanted), '|');
}

static bool value_matches(const char *wanted, const char *value)
{
    size_t length = strlen(wanted);
    if (strncmp(wanted, "in(", 3) == 0 && wanted[length - 1] == ')')
        return is_listed(value, wanted + 3, wanted + length - 1, ',');
    return strcmp(wanted, value) == 0;
}

bool label_matches(const struct label *wanted, const struct label *labels)
{
    bool negated = wanted->value[0] == '!';
    for (; labels && labels->name; labels++)
        if (strcmp(labels->name, wanted->name) == 0)
            return value_matches(wanted->value + negated, labels->value) != negated;
    return negated;
}
