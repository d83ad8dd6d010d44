#include "base/util/decimal.h"

#include "base/util/numbers.h"

// From here on, a number has its 18 significant digits.
#define FULL_DIGITS UINT64_C(100000000000000000)

enum {
    MAX_EXPONENT = 1000,       // a larger one is read as this, and overflows any result as well
    MIN_SCALED_EXPONENT = -37, // below this, the divisor would not fit in a wide_int
};

// Appends a run of digits to the number, and returns what follows. An underscore may stand between
// two digits.
static const char *scan_digits(const char *text, struct decimal *number, bool is_fraction)
{
    while (is_digit(*text)) {
        if (number->digits < FULL_DIGITS)
            number->digits = number->digits * 10 + (uint64_t)(*text - '0');
        else
            number->exponent++;
        if (is_fraction)
            number->exponent--;

        text++;
        if (text[0] == '_' && is_digit(text[1]))
            text++;
    }
    return text;
}

static const char *skip_sign(const char *text)
{
    if (*text == '-' || *text == '+')
        return text + 1;
    return text;
}

// Reads an exponent such as e-3, if one is there, and returns what follows.
static const char *scan_exponent(const char *text, struct decimal *number)
{
    if (*text != 'e' && *text != 'E')
        return text;
    const char *digit = skip_sign(text + 1);
    if (!is_digit(*digit))
        return text;

    int exponent = 0;
    for (; is_digit(*digit); digit++)
        exponent = (int)min_i64(exponent * 10 + (*digit - '0'), MAX_EXPONENT);

    if (text[1] == '-')
        number->exponent -= exponent;
    else
        number->exponent += exponent;
    return digit;
}

bool decimal_scan(const char **cursor, struct decimal *number)
{
    *number = (struct decimal){.negative = **cursor == '-'};
    const char *text = skip_sign(*cursor);
    bool starts_number = is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]));
    if (!starts_number)
        return false;

    text = scan_digits(text, number, false);
    if (*text == '.')
        text = scan_digits(text + 1, number, true);
    *cursor = scan_exponent(text, number);
    return true;
}

static wide_int divide_by_power_of_ten(wide_int value, int power, enum rounding rounding)
{
    wide_int divisor = 1;
    for (int step = 0; step < power; step++)
        divisor *= 10;

    if (rounding == ROUND_NEAREST)
        value += divisor / 2;
    return value / divisor;
}

int64_t decimal_scale(struct decimal number, int64_t unit, enum rounding rounding)
{
    if (number.exponent < MIN_SCALED_EXPONENT)
        return 0;

    wide_int value = (wide_int)number.digits * unit;
    if (number.exponent < 0)
        value = divide_by_power_of_ten(value, -number.exponent, rounding);
    for (int step = 0; step < number.exponent && value < INT64_MAX; step++)
        value *= 10;

    if (value > INT64_MAX)
        return INT64_MAX;
    return (int64_t)value;
}
