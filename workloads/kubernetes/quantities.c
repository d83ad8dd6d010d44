#include "workloads/kubernetes/quantities.h"

#include <string.h>

#include "base/util/ascii.h"
#include "base/util/decimal.h"
#include "base/util/numbers.h"
#include "base/util/strings.h"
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

// Multiplies by ten to the power of `exponent`, and rounds up. It stops once it is past `max`.
static wide_int shifted(wide_int number, int exponent, int64_t max)
{
    for (; exponent > 0 && number > 0 && number <= max; exponent--)
        number *= 10;
    for (; exponent < 0 && number > 1; exponent++)
        number = (number + 9) / 10;
    return number;
}

// `unit` is what the quantity 1 comes out as.
static bool parse_quantity(const char *text, int64_t unit, int64_t max, int64_t *value)
{
    static const char FRACTIONS[] = "mun"; // thousandths, millionths and billionths
    if (*text == '+')
        text++;
    struct decimal number = {0};
    bool starts_number = is_digit(*text) || *text == '.';
    if (!starts_number || !decimal_scan(&text, &number))
        return false;

    wide_int scale = unit;
    if (strlen(text) == 1 && strchr(FRACTIONS, *text))
        number.exponent -= 3 * (int)(strchr(FRACTIONS, *text) - FRACTIONS + 1);
    else
        scale *= suffix_factor(text);
    if (scale == 0 || scale > max)
        return false;

    wide_int result = shifted(scale * number.digits, number.exponent, max);
    *value = (int64_t)result;
    return result <= max;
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

bool kube_resource_is_gpu(const char *name)
{
    static const char *const GPUS[] = {
        "nvidia.com/gpu",
        "amd.com/gpu",
        "gpu.intel.com/i915",
        "gpu.intel.com/xe",
    };
    return names_find(NAMES(GPUS), name) != NO_INDEX;
}

bool kube_resource_is_in_bytes(const char *name)
{
    return strcmp(name, "memory") == 0 || strcmp(name, "ephemeral-storage") == 0 ||
           starts_with(name, "hugepages-") || strstr(name, "intel.com/epc") ||
           strstr(name, "intel.com/memory");
}

bool kube_read_thousandths(const char *name, const struct doc *doc, int64_t *thousandths,
                           struct error *error)
{
    int64_t max = kube_resource_is_in_bytes(name) ? MEMORY_MAX : AMOUNT_MAX / WHOLE;
    return read_quantity(doc, THOUSAND, max * THOUSAND, thousandths, error);
}

int64_t kube_amount_of(const char *name, int64_t thousandths)
{
    if (strcmp(name, "memory") == 0)
        return min_i64((thousandths + THOUSAND - 1) / THOUSAND, MEMORY_MAX);

    wide_int amount = (wide_int)thousandths * (WHOLE / THOUSAND);
    if (kube_resource_is_in_bytes(name))
        amount = (amount + MIB - 1) / MIB;
    return amount > AMOUNT_MAX ? AMOUNT_MAX : (int64_t)amount;
}

bool kube_read_resource(const char *name, const struct doc *doc, int64_t *amount,
                        struct error *error)
{
    int64_t thousandths = 0;
    if (!kube_read_thousandths(name, doc, &thousandths, error))
        return false;

    if (doc)
        *amount = kube_amount_of(name, thousandths);
    return true;
}
