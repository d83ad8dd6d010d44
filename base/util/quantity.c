#include "base/util/quantity.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util/array.h"
#include "base/util/decimal.h"
#include "base/util/format.h"
#include "base/util/numbers.h"

// What a scanner returns in place of a value.
enum { MALFORMED = -1, TOO_FINE = -2 };

struct unit {
    const char *spellings; // each between blanks
    int64_t size;
};

static const struct unit TIME_UNITS[] = {
    {" s sec secs second seconds ", SECOND},
    {" m min mins minute minutes ", MINUTE},
    {" h hr hrs hour hours ", HOUR},
    {" d day days ", DAY},
    {" w week weeks ", 7 * DAY},
    {" ms ", SECOND / 1000},
    {" us ", 1},
    {0},
};

static const struct unit MEMORY_UNITS[] = {
    {" g gb gi gib ", MIB << 10},
    {" m mb mi mib ", MIB},
    {" t tb ti tib ", MIB << 20},
    {" k kb ki kib ", 1 << 10},
    {" b ", 1},
    {0},
};

static const char *skip_blanks(const char *text)
{
    while (*text == ' ')
        text++;
    return text;
}

// The size of the unit at `cursor`, or 0.
static int64_t scan_unit(const char **cursor, const struct unit *units)
{
    char word[12] = " ";
    size_t length = 1;
    const char *text = skip_blanks(*cursor);
    for (; isalpha((unsigned char)*text) && length + 2 < sizeof word; text++)
        word[length++] = (char)tolower((unsigned char)*text);
    word[length] = ' ';
    while (units->spellings && !strstr(units->spellings, word))
        units++;
    *cursor = text;
    return units->size;
}

static bool scan_unsigned(const char **cursor, struct decimal *number)
{
    return decimal_scan(cursor, number) && !(number->negative && number->digits);
}

static int64_t add_capped(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

// [D-]HH:MM:SS. Two parts are refused: 10:30 could be minutes or hours.
static int64_t scan_clock(const char *text)
{
    static const struct {
        int64_t unit, bound;
        char end;
    } PARTS[] = {{DAY, NEVER, '-'}, {HOUR, NEVER, ':'}, {MINUTE, HOUR, ':'}, {SECOND, MINUTE, 0}};
    int64_t total = 0;
    for (size_t part = strchr(text, '-') ? 0 : 1; part < LENGTH(PARTS); part++, text++) {
        struct decimal number;
        if (!is_digit(*text) || !decimal_scan(&text, &number) || *text != PARTS[part].end)
            return MALFORMED;
        int64_t value = decimal_scale(number, PARTS[part].unit, ROUND_NEAREST);
        if (value >= PARTS[part].bound)
            return MALFORMED;
        total = add_capped(total, value);
    }
    return total;
}

static int64_t scan_duration(const char *text)
{
    const char *whole = text;
    int64_t total = 0;
    int64_t previous_unit = INT64_MAX;
    do {
        struct decimal number;
        if (!scan_unsigned(&text, &number))
            return MALFORMED;
        if (!*text && previous_unit == INT64_MAX)
            return decimal_scale(number, SECOND, ROUND_NEAREST);
        if (*text == ':' || *text == '-')
            return scan_clock(whole);
        int64_t unit = scan_unit(&text, TIME_UNITS);
        if (!unit || unit >= previous_unit)
            return MALFORMED;
        total = add_capped(total, decimal_scale(number, unit, ROUND_NEAREST));
        previous_unit = unit;
        text = skip_blanks(text);
    } while (*text);
    return total;
}

static int64_t scan_bytes(const char *text, int64_t bare_unit)
{
    struct decimal number;
    if (!scan_unsigned(&text, &number))
        return MALFORMED;
    if (!*text && !number.digits)
        return 0;
    int64_t unit = *text ? scan_unit(&text, MEMORY_UNITS) : bare_unit;
    return unit && !*text ? decimal_scale(number, unit, ROUND_NEAREST) : MALFORMED;
}

static int64_t scan_memory(const char *text)
{
    return scan_bytes(text, 0);
}

static int64_t scan_mebibytes(const char *text)
{
    return scan_bytes(text, MIB);
}

static int64_t scan_scaled(const char *text, int64_t unit)
{
    struct decimal number;
    if (!scan_unsigned(&text, &number) || *text)
        return MALFORMED;
    int64_t value = decimal_scale(number, unit, ROUND_DOWN);
    return value == 0 && number.digits ? TOO_FINE : value;
}

static int64_t scan_amount(const char *text)
{
    return scan_scaled(text, WHOLE);
}

static int64_t scan_share(const char *text)
{
    size_t length = strlen(text);
    if (length == 0 || text[length - 1] != '%')
        return scan_amount(text);
    return scan_scaled(phrase_of("%.*s", (int)length - 1, text).text, WHOLE / 100);
}

static int64_t scan_gpus(const char *text)
{
    int64_t gpus = scan_amount(text);
    return gpus > WHOLE && gpus <= AMOUNT_MAX && gpus % WHOLE ? MALFORMED : gpus;
}

static int64_t scan_factor(const char *text)
{
    return scan_scaled(text, MILLION);
}

static int64_t scan_count(const char *text)
{
    int64_t millionths = scan_factor(text);
    return millionths < 0 || (millionths < INT64_MAX && millionths % MILLION)
               ? MALFORMED
               : millionths / MILLION;
}

// 30/h, or 5/10m.
static int64_t scan_rate(const char *text)
{
    struct decimal number;
    if (!scan_unsigned(&text, &number) || *(text = skip_blanks(text)) != '/')
        return MALFORMED;
    text = skip_blanks(text + 1);
    const char *end = text;
    int64_t period = is_digit(*text) ? scan_duration(text) : scan_unit(&end, TIME_UNITS);
    if (period <= 0 || (end != text && *end))
        return MALFORMED;
    wide_int rate = (wide_int)decimal_scale(number, MILLION, ROUND_NEAREST) * DAY / period;
    if (rate == 0 && number.digits)
        return TOO_FINE;
    return rate < INT64_MAX ? (int64_t)rate : INT64_MAX;
}

static const struct {
    int64_t (*scan)(const char *text);
    int64_t max;
    const char *noun, *forms, *max_text;
} QUANTITIES[] = {
    [QUANTITY_DURATION] = {scan_duration, DURATION_MAX, "a duration",
                           "seconds, or 90s, 10m, 1h30m, 2d or HH:MM:SS", "1,000 years"},
    [QUANTITY_MEMORY] = {scan_memory, MEMORY_MAX, "an amount of memory",
                         "a number and its unit, such as 512MiB or 64GiB", "1,024TiB"},
    [QUANTITY_MEBIBYTES] = {scan_mebibytes, MEMORY_MAX, "an amount of memory",
                            "a number of MiB, such as 512", "1,024TiB"},
    [QUANTITY_AMOUNT] = {scan_amount, AMOUNT_MAX, "an amount", "a number such as 4 or 0.5",
                         "100 million"},
    [QUANTITY_SHARE] = {scan_share, WHOLE, "a share", "a part of 1, such as 0.4 or 40%",
                        "1, or 100%"},
    [QUANTITY_GPUS] = {scan_gpus, AMOUNT_MAX, "a number of GPUs",
                       "a whole number, or a fraction of one device such as 0.5", "100 million"},
    [QUANTITY_COUNT] = {scan_count, COUNT_MAX, "a count", "a whole number such as 4", "a billion"},
    [QUANTITY_FACTOR] = {scan_factor, MILLION *MILLION, "a factor", "a number such as 2 or 1.5",
                         "a million"},
    [QUANTITY_RATE] = {scan_rate, MILLION *DAY, "a rate", "jobs per time, such as 30/h or 2/s",
                       "a million a second"},
};

int64_t quantity_max(enum quantity quantity)
{
    return QUANTITIES[quantity].max;
}

bool quantity_parse(enum quantity quantity, const char *text, int64_t *value, struct error *error)
{
    int64_t scanned = QUANTITIES[quantity].scan(text);
    if (scanned == MALFORMED && text[0] == '-' && is_digit(text[1]))
        return fail(error, "'%.80s' is negative; write %s", text, QUANTITIES[quantity].forms);
    if (scanned == MALFORMED)
        return fail(error, "'%.80s' is not %s; write %s", text, QUANTITIES[quantity].noun,
                    QUANTITIES[quantity].forms);
    if (scanned == TOO_FINE)
        return fail(error, "'%.80s' is so small that it would round to nothing; write 0 or more",
                    text);
    if (scanned > QUANTITIES[quantity].max)
        return fail(error, "'%.80s' is too large; the most is %s", text,
                    QUANTITIES[quantity].max_text);
    *value = scanned;
    return true;
}

bool number_parse(const char *text, double *value, struct error *error)
{
    struct decimal number;
    const char *end = text;
    if (decimal_scan(&end, &number) && !*end) {
        double magnitude = number.exponent < 0 ? (double)number.digits / pow(10, -number.exponent)
                                               : (double)number.digits * pow(10, number.exponent);
        *value = number.negative ? -magnitude : magnitude;
        if (isfinite(*value))
            return true;
    }
    return fail(error, "'%.80s' is not a number; write one such as 2 or 0.5", text);
}
