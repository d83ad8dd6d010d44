// Each kind of quantity is a row of QUANTITIES, with a parser and the words for its errors. A
// parser returns the value, capped at INT64_MAX, or a negative parse_failure. quantity_parse then
// checks the range and writes the error.
#include "base/util/quantity.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/util/array.h"
#include "base/util/decimal.h"
#include "base/util/format.h"

enum parse_failure {
    MALFORMED = -1,
    ROUNDS_TO_ZERO = -2, // the number is not zero, but is less than the smallest unit
};

enum { NO_UNIT = 0 };

struct unit {
    const char *spellings; // in lower case, each between two spaces; NULL ends a table
    int64_t size;
};

static const struct unit TIME_UNITS[] = {
    {" s sec secs second seconds ", .size = SECOND},
    {" m min mins minute minutes ", .size = MINUTE},
    {" h hr hrs hour hours ", .size = HOUR},
    {" d day days ", .size = DAY},
    {" w week weeks ", .size = 7 * DAY},
    {" y yr yrs year years ", .size = YEAR},
    {" ms ", .size = SECOND / 1000},
    {" us ", .size = 1},
    {0},
};

// As in Slurm, all of these are powers of 1,024.
static const struct unit MEMORY_UNITS[] = {
    {" g gb gi gib ", .size = MIB << 10},
    {" m mb mi mib ", .size = MIB},
    {" t tb ti tib ", .size = MIB << 20},
    {" k kb ki kib ", .size = 1 << 10},
    {" b ", .size = 1},
    {0},
};

static const char *skip_spaces(const char *text)
{
    while (*text == ' ')
        text++;
    return text;
}

// Moves the cursor past a word. Returns the size of the unit that it names, or NO_UNIT.
static int64_t scan_unit(const char **cursor, const struct unit *units)
{
    // The word is put between two spaces, so that it matches only a whole spelling.
    char word[12] = " ";
    size_t length = 1;
    const char *text = skip_spaces(*cursor);
    while (isalpha((unsigned char)*text) && length + 2 < sizeof word) {
        word[length] = (char)tolower((unsigned char)*text);
        length++;
        text++;
    }
    word[length] = ' ';
    *cursor = text;

    for (const struct unit *unit = units; unit->spellings; unit++)
        if (strstr(unit->spellings, word))
            return unit->size;
    return NO_UNIT;
}

// Moves the cursor past a number, which must not be negative. -0 is accepted.
static bool scan_unsigned(const char **cursor, struct decimal *number)
{
    if (!decimal_scan(cursor, number))
        return false;
    return !number->negative || number->digits == 0;
}

static int64_t add_capped(int64_t a, int64_t b)
{
    if (a > INT64_MAX - b)
        return INT64_MAX;
    return a + b;
}

// Reads [D-]HH:MM:SS. A time of two parts is refused, because 10:30 could be minutes or hours.
static int64_t parse_clock_time(const char *text)
{
    static const struct {
        int64_t unit;
        int64_t limit; // the part must be less than this
        char terminator;
    } PARTS[] = {
        {.unit = DAY, .limit = INT64_MAX, .terminator = '-'},
        {.unit = HOUR, .limit = INT64_MAX, .terminator = ':'},
        {.unit = MINUTE, .limit = HOUR, .terminator = ':'},
        {.unit = SECOND, .limit = MINUTE, .terminator = '\0'},
    };
    bool has_days = strchr(text, '-') != NULL;
    size_t first_part = has_days ? 0 : 1;

    int64_t total = 0;
    for (size_t part = first_part; part < LENGTH(PARTS); part++) {
        struct decimal number;
        if (!is_digit(*text) || !decimal_scan(&text, &number))
            return MALFORMED;
        if (*text != PARTS[part].terminator)
            return MALFORMED;
        text++;

        int64_t value = decimal_scale(number, PARTS[part].unit, ROUND_NEAREST);
        if (value >= PARTS[part].limit)
            return MALFORMED;
        total = add_capped(total, value);
    }
    return total;
}

// Reads numbers with units, such as 1h30m. Each unit must be smaller than the one before it.
static int64_t parse_time_in_units(const char *text)
{
    int64_t total = 0;
    int64_t previous_unit = INT64_MAX;
    while (*text) {
        struct decimal number;
        if (!scan_unsigned(&text, &number))
            return MALFORMED;
        int64_t unit = scan_unit(&text, TIME_UNITS);
        if (unit == NO_UNIT || unit >= previous_unit)
            return MALFORMED;

        total = add_capped(total, decimal_scale(number, unit, ROUND_NEAREST));
        previous_unit = unit;
        text = skip_spaces(text);
    }
    return total;
}

// What follows the first number shows which form a duration has.
static int64_t parse_duration(const char *text)
{
    const char *rest = text;
    struct decimal number;
    if (!scan_unsigned(&rest, &number))
        return MALFORMED;

    if (*rest == '\0')
        return decimal_scale(number, SECOND, ROUND_NEAREST);
    if (*rest == ':' || *rest == '-')
        return parse_clock_time(text);
    return parse_time_in_units(text);
}

// `default_unit` is for a bare number. If that is NO_UNIT, only 0 may be written bare.
static int64_t parse_bytes(const char *text, int64_t default_unit)
{
    struct decimal number;
    if (!scan_unsigned(&text, &number))
        return MALFORMED;
    if (*text == '\0' && number.digits == 0)
        return 0;

    int64_t unit = default_unit;
    if (*text)
        unit = scan_unit(&text, MEMORY_UNITS);
    if (unit == NO_UNIT || *text)
        return MALFORMED;
    return decimal_scale(number, unit, ROUND_NEAREST);
}

static int64_t parse_memory(const char *text)
{
    return parse_bytes(text, NO_UNIT);
}

static int64_t parse_mebibytes(const char *text)
{
    return parse_bytes(text, MIB);
}

// Reads a bare number, times `unit` and rounded down.
static int64_t parse_scaled(const char *text, int64_t unit)
{
    struct decimal number;
    if (!scan_unsigned(&text, &number) || *text)
        return MALFORMED;

    int64_t value = decimal_scale(number, unit, ROUND_DOWN);
    if (value == 0 && number.digits != 0)
        return ROUNDS_TO_ZERO;
    return value;
}

static int64_t parse_amount(const char *text)
{
    return parse_scaled(text, WHOLE);
}

static int64_t parse_fraction(const char *text)
{
    size_t length = strlen(text);
    bool is_percentage = length > 0 && text[length - 1] == '%';
    if (!is_percentage)
        return parse_amount(text);

    struct phrase number = phrase_of("%.*s", (int)length - 1, text);
    return parse_scaled(number.text, WHOLE / 100);
}

// A task takes either a fraction of one device or whole devices.
static int64_t parse_gpus(const char *text)
{
    int64_t gpus = parse_amount(text);
    if (gpus > WHOLE && gpus <= AMOUNT_MAX && gpus % WHOLE != 0)
        return MALFORMED;
    return gpus;
}

static int64_t parse_factor(const char *text)
{
    return parse_scaled(text, MILLION);
}

// A count may be written as any number that is whole, such as 4.0 or 1e3.
static int64_t parse_count(const char *text)
{
    int64_t millionths = parse_factor(text);
    if (millionths < 0)
        return MALFORMED;

    bool is_capped = millionths == INT64_MAX;
    if (!is_capped && millionths % MILLION != 0)
        return MALFORMED;
    return millionths / MILLION;
}

// Reads what follows the slash of a rate: a duration, or a bare unit.
static int64_t parse_period(const char *text)
{
    if (is_digit(*text))
        return parse_duration(text);

    int64_t unit = scan_unit(&text, TIME_UNITS);
    if (unit == NO_UNIT || *text)
        return MALFORMED;
    return unit;
}

// Reads a rate such as 30/h or 5/10m.
static int64_t parse_rate(const char *text)
{
    struct decimal number;
    if (!scan_unsigned(&text, &number))
        return MALFORMED;
    text = skip_spaces(text);
    if (*text != '/')
        return MALFORMED;
    int64_t period = parse_period(skip_spaces(text + 1));
    if (period <= 0)
        return MALFORMED;

    wide_int millionths = decimal_scale(number, MILLION, ROUND_NEAREST);
    wide_int rate = millionths * DAY / period;
    if (rate == 0 && number.digits != 0)
        return ROUNDS_TO_ZERO;
    if (rate > INT64_MAX)
        return INT64_MAX;
    return (int64_t)rate;
}

struct quantity_type {
    int64_t (*parse)(const char *text);
    int64_t max;
    const char *max_text; // `max` as an error states it
    const char *noun;     // completes "'x' is not ..."
    const char *forms;    // completes "write ..."
};

static const struct quantity_type QUANTITIES[] = {
    [QUANTITY_DURATION] = {.parse = parse_duration,
                           .max = DURATION_MAX,
                           .max_text = "1,000 years",
                           .noun = "a duration",
                           .forms = "seconds, or 90s, 10m, 1h30m, 2d or HH:MM:SS"},
    [QUANTITY_MEMORY] = {.parse = parse_memory,
                         .max = MEMORY_MAX,
                         .max_text = "1,024TiB",
                         .noun = "an amount of memory",
                         .forms = "a number and its unit, such as 512MiB or 64GiB"},
    [QUANTITY_MEBIBYTES] = {.parse = parse_mebibytes,
                            .max = MEMORY_MAX,
                            .max_text = "1,024TiB",
                            .noun = "an amount of memory",
                            .forms = "a number of MiB, such as 512"},
    [QUANTITY_AMOUNT] = {.parse = parse_amount,
                         .max = AMOUNT_MAX,
                         .max_text = "100 million",
                         .noun = "an amount",
                         .forms = "a number such as 4 or 0.5"},
    [QUANTITY_FRACTION] = {.parse = parse_fraction,
                           .max = WHOLE,
                           .max_text = "1, or 100%",
                           .noun = "a share",
                           .forms = "a part of 1, such as 0.4 or 40%"},
    [QUANTITY_GPUS] = {.parse = parse_gpus,
                       .max = AMOUNT_MAX,
                       .max_text = "100 million",
                       .noun = "a number of GPUs",
                       .forms = "a whole number, or a fraction of one device such as 0.5"},
    [QUANTITY_COUNT] = {.parse = parse_count,
                        .max = COUNT_MAX,
                        .max_text = "a billion",
                        .noun = "a count",
                        .forms = "a whole number such as 4"},
    [QUANTITY_FACTOR] = {.parse = parse_factor,
                         .max = 1000000 * MILLION,
                         .max_text = "a million",
                         .noun = "a factor",
                         .forms = "a number such as 2 or 1.5"},
    [QUANTITY_RATE] = {.parse = parse_rate,
                       .max = 1000000 * (DAY / SECOND) * MILLION,
                       .max_text = "a million a second",
                       .noun = "a rate",
                       .forms = "jobs per time, such as 30/h or 2/s"},
};

int64_t quantity_max(enum quantity quantity)
{
    return QUANTITIES[quantity].max;
}

bool quantity_parse(enum quantity quantity, const char *text, int64_t *value, struct error *error)
{
    const struct quantity_type *type = &QUANTITIES[quantity];
    int64_t parsed = type->parse(text);

    if (parsed == MALFORMED && text[0] == '-' && is_digit(text[1]))
        return fail(error, "'%.80s' is negative; write %s", text, type->forms);
    if (parsed == MALFORMED)
        return fail(error, "'%.80s' is not %s; write %s", text, type->noun, type->forms);
    if (parsed == ROUNDS_TO_ZERO)
        return fail(error, "'%.80s' is so small that it would round to nothing; write 0 or more",
                    text);
    if (parsed > type->max)
        return fail(error, "'%.80s' is too large; the most is %s", text, type->max_text);

    *value = parsed;
    return true;
}

static double decimal_to_double(struct decimal number)
{
    // Positive powers of ten are exact up to 1e22, and negative ones are not, so divide.
    double magnitude = (double)number.digits;
    if (number.exponent < 0)
        magnitude /= pow(10, -number.exponent);
    else
        magnitude *= pow(10, number.exponent);
    return number.negative ? -magnitude : magnitude;
}

bool number_parse(const char *text, double *value, struct error *error)
{
    const char *end = text;
    struct decimal number;
    if (decimal_scan(&end, &number) && *end == '\0') {
        *value = decimal_to_double(number);
        if (isfinite(*value))
            return true;
    }
    return fail(error, "'%.80s' is not a number; write one such as 2 or 0.5", text);
}
