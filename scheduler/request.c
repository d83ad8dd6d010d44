#include "scheduler/request.h"

#include <string.h>

const struct request_ext NO_REQUEST_EXT = {0};

struct request_totals request_total(const struct request *request)
{
    struct request_totals total = request_ext(request)->total;
    double tasks = (double)request->tasks;
    return total.cpus + total.memory + total.gpus > 0
               ? total
               : (struct request_totals){tasks * (double)request->cpus,
                                         tasks * (double)request->memory,
                                         tasks * (double)request->gpus};
}

bool request_has_layout(const struct request *request)
{
    return request->ext &&
           memcmp(&request->ext->layout, &NO_REQUEST_EXT.layout, sizeof(struct layout)) != 0;
}

bool request_is_plain(const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    const struct layout *layout = &ext->layout;
    return !layout->cpus && !layout->memory && !layout->max_nodes && !layout->gpus_are_per_node &&
           !layout->takes_node && !request_is_bundled(request) && !ext->filter.hosts &&
           !ext->filter.excluded_hosts && !ext->refusal;
}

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

bool list_has(const char *list, const char *word)
{
    return list && is_listed(word, list, list + strlen(list), '|');
}

bool request_allows_model(const struct request *request, const char *model)
{
    return !request->gpu_model || request->gpus == 0 ||
           (model && list_has(request->gpu_model, model));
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
