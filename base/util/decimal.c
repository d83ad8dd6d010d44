#include "base/util/decimal.h"

#include "base/util/numbers.h"

#define DIGITS_FULL UINT64_C(100000000000000000)
enum { EXPONENT_MAX = 1000 };

static const char *scan_digits(const char *text, struct decimal *number, bool fraction)
{
    for (; is_digit(*text); text += text[1] == '_' && is_digit(text[2]) ? 2 : 1) {
        bool kept = number->digits < DIGITS_FULL;
        if (kept)
            number->digits = number->digits * 10 + (uint64_t)(*text - '0');
        number->exponent += (int)!kept - (int)fraction;
    }
    return text;
}

static const char *scan_exponent(const char *text, struct decimal *number)
{
    const char *digits = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!is_digit(*digits))
        return text;
    int64_t exponent = 0;
    for (; is_digit(*digits); digits++)
        exponent = min_i64(exponent * 10 + (*digits - '0'), EXPONENT_MAX);
    number->exponent += (int)(text[1] == '-' ? -exponent : exponent);
    return digits;
}

bool decimal_scan(const char **cursor, struct decimal *number)
{
    const char *text = *cursor;
    *number = (struct decimal){.negative = *text == '-'};
    text += *text == '-' || *text == '+';
    if (!is_digit(text[*text == '.']))
        return false;
    text = scan_digits(text, number, false);
    if (*text == '.')
        text = scan_digits(text + 1, number, true);
    if (*text == 'e' || *text == 'E')
        text = scan_exponent(text, number);
    *cursor = text;
    return true;
}

int64_t decimal_scale(struct decimal number, int64_t unit, enum rounding rounding)
{
    wide_int value = (wide_int)number.digits * unit;
    for (; number.exponent > 0 && value < INT64_MAX; number.exponent--)
        value *= 10;
    if (number.exponent < -37)
        return 0;
    if (number.exponent < 0) {
        wide_int divisor = 1;
        for (; number.exponent < 0; number.exponent++)
            divisor *= 10;
        value = (value + (rounding == ROUND_NEAREST ? divisor / 2 : 0)) / divisor;
    }
    return value < INT64_MAX ? (int64_t)value : INT64_MAX;
}
