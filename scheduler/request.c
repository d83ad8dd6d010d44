#include "scheduler/request.h"

#include <string.h>

#include "base/util/strings.h"

const struct request_ext NO_REQUEST_EXT = {0};

struct request_totals request_total(const struct request *request)
{
    struct request_totals stated = request_ext(request)->total;
    if (stated.cpus > 0 || stated.memory > 0 || stated.gpus > 0)
        return stated;

    double tasks = (double)request->tasks;
    return (struct request_totals){.cpus = tasks * (double)request->cpus,
                                   .memory = tasks * (double)request->memory,
                                   .gpus = tasks * (double)request->gpus};
}

bool request_has_layout(const struct request *request)
{
    if (!request->ext)
        return false;
    return memcmp(&request->ext->layout, &NO_REQUEST_EXT.layout, sizeof(struct layout)) != 0;
}

bool request_is_plain(const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    if (ext->refusal || ext->filter.hosts || ext->filter.excluded_hosts)
        return false;

    const struct layout *layout = &ext->layout;
    bool asks_by_node =
        layout->cpus || layout->memory || layout->gpus_are_per_node || layout->takes_node;
    return !asks_by_node && !layout->max_nodes && !request_is_bundled(request);
}

int64_t resource_amount(const struct resource *resources, const char *name)
{
    for (; resources && resources->name; resources++) {
        if (strcmp(resources->name, name) == 0)
            return resources->amount;
    }
    return 0;
}

// Whether the text from `start` to `end` is `word`, but for blanks around it.
static bool is_word(const char *word, const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;

    size_t length = (size_t)(end - start);
    return strlen(word) == length && memcmp(word, start, length) == 0;
}

// Whether `word` is among the items from `list` to `end`.
static bool is_listed(const char *word, const char *list, const char *end, char separator)
{
    while (true) {
        const char *item_end = memchr(list, separator, (size_t)(end - list));
        if (!item_end)
            return is_word(word, list, end);
        if (is_word(word, list, item_end))
            return true;
        list = item_end + 1;
    }
}

bool list_has(const char *list, const char *word)
{
    return list && is_listed(word, list, list + strlen(list), '|');
}

// Returns the name after the first in a list, or NULL.
static const char *next_name(const char *list)
{
    const char *separator = strchr(list, '|');
    return separator ? separator + 1 : NULL;
}

bool lists_meet_in_any_case(const char *list, const char *other)
{
    for (const char *name = list; name; name = next_name(name)) {
        size_t length = strcspn(name, "|");
        for (const char *rival = other; rival; rival = next_name(rival))
            if (strcspn(rival, "|") == length && strncasecmp(name, rival, length) == 0)
                return true;
    }
    return false;
}

bool request_allows_model(const struct request *request, const char *model)
{
    if (!request->gpu_model || request->gpus == 0)
        return true;
    return model && list_has(request->gpu_model, model);
}

// `wanted` is one value, or several as "in(a,b)".
static bool value_matches(const char *wanted, const char *value)
{
    static const char OPENING[] = "in(";
    size_t length = strlen(wanted);
    if (starts_with(wanted, OPENING) && wanted[length - 1] == ')')
        return is_listed(value, wanted + strlen(OPENING), wanted + length - 1, ',');
    return strcmp(wanted, value) == 0;
}

static bool has_label(const struct label *labels, const char *name, const char *wanted)
{
    for (; labels && labels->name; labels++) {
        if (strcmp(labels->name, name) == 0)
            return value_matches(wanted, labels->value);
    }
    return false;
}

bool label_matches(const struct label *wanted, const struct label *labels)
{
    if (wanted->value[0] == '!')
        return !has_label(labels, wanted->name, wanted->value + 1);
    return has_label(labels, wanted->name, wanted->value);
}
