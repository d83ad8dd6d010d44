#include "workloads/kubernetes/quantities.h"

#include <string.h>

#include "base/util/ascii.h"
#include "base/util/decimal.h"
#include "scheduler/cluster.h"

// Returns the factor of a suffix such as k, M or Gi; 1 for an empty one; and 0 for any other text.
static int64_t suffix_factor(const char *suffix)
{
    static const char PREFIXES[] = "kMGTP";
    if (suffix[0] == '\0')
        return 1;

    // Kubernetes writes a thousand as k, but 1,024 as Ki.
    int letter = suffix[0] == 'K' ? 'k' : suffix[0];
    const char *prefix = strchr(PREFIXES, letter);
    bool is_binary = strcmp(suffix + 1, "i") == 0;
    bool is_decimal = suffix[1] == '\0';
    if (!prefix || !(is_binary || is_decimal))
        return 0;

    int64_t base = is_binary ? 1024 : 1000;
    int64_t factor = base;
    for (ptrdiff_t power = prefix - PREFIXES; power > 0; power--)
        factor *= base;
    return factor;
}

// `unit` is what the quantity 1 comes out as.
static bool parse_quantity(const char *text, int64_t unit, int64_t max, int64_t *value)
{
    if (*text == '+')
        text++;
    struct decimal number = {0};
    bool starts_number = is_digit(*text) || *text == '.';
    if (!starts_number || !decimal_scan(&text, &number))
        return false;

    wide_int scale = unit;
    if (strcmp(text, "m") == 0)
        number.exponent -= 3; // thousandths
    else
        scale *= suffix_factor(text);
    if (scale == 0 || scale > max)
        return false;

    *value = decimal_scale(number, (int64_t)scale, ROUND_NEAREST);
    return *value <= max;
}

static bool read_quantity(const struct doc *doc, int64_t unit, int64_t max, int64_t *value,
                          struct error *error)
{
    if (!doc)
        return true;
    if (doc->kind != DOC_TEXT || !parse_quantity(doc->text, unit, max, value))
        return fail_at(error, doc->origin,
                       "this is no quantity within range; write one like 4, 500m or 16Gi");
    return true;
}

bool kube_read_count(const struct doc *doc, int64_t max, int64_t *count, struct error *error)
{
    return read_quantity(doc, 1, max, count, error);
}

bool kube_read_amount(const struct doc *doc, int64_t *amount, struct error *error)
{
    return read_quantity(doc, WHOLE, AMOUNT_MAX, amount, error);
}

bool kube_read_memory(const struct doc *doc, int64_t *bytes, struct error *error)
{
    return read_quantity(doc, 1, MEMORY_MAX, bytes, error);
}

bool kube_read_gpus(const struct doc *doc, int32_t *gpus, struct error *error)
{
    int64_t count = *gpus;
    if (!kube_read_count(doc, CLUSTER_MAX_GPUS_PER_NODE, &count, error))
        return false;

    *gpus = (int32_t)count;
    return true;
}
