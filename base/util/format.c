// Thresholds such as 99.95 and 59.5 are the points from which a number would be rounded up into the
// next form: 59.7 seconds are written as 1m, not as 60s.
#include "base/util/format.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/util/array.h"
#include "base/util/units.h"
#include "base/util/utf8.h"

// A way to write a duration in two units, such as 1h05m.
struct duration_form {
    char large_unit;
    char small_unit;
    double small_seconds; // the length of the small unit
    long long small_per_large;
    double large_limit; // the form is for durations of fewer large units than this
};

static const struct duration_form DURATION_FORMS[] = {
    {'m', 's', .small_seconds = 1, .small_per_large = 60, .large_limit = 60},
    {'h', 'm', .small_seconds = 60, .small_per_large = 60, .large_limit = 48},
    {'d', 'h', .small_seconds = 3600, .small_per_large = 24, .large_limit = 100},
};

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    utf8_vformat(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

static struct phrase in_two_units(const struct duration_form *form, long long small_units)
{
    long long large = small_units / form->small_per_large;
    long long small = small_units % form->small_per_large;
    if (small == 0)
        return phrase_of("%lld%c", large, form->large_unit);
    return phrase_of("%lld%c%02lld%c", large, form->large_unit, small, form->small_unit);
}

struct phrase human_duration(double seconds)
{
    // A summary that somebody has edited may lack a figure.
    if (isnan(seconds))
        return phrase_of("?");

    if (seconds > 0 && seconds < 0.9995)
        return phrase_of("%sms", human_number(seconds * 1000).text);
    if (seconds < 59.5)
        return phrase_of("%.2gs", seconds);

    for (size_t index = 0; index < LENGTH(DURATION_FORMS); index++) {
        const struct duration_form *form = &DURATION_FORMS[index];
        double small_units = round(seconds / form->small_seconds);
        if (small_units < form->large_limit * (double)form->small_per_large)
            return in_two_units(form, (long long)small_units);
    }
    return phrase_of("%sd", human_number(seconds / in_seconds(DAY)).text);
}

struct phrase human_number(double number)
{
    if (fabs(number) < 99.95 || fabs(number) > 1e18)
        return phrase_of("%.3g", number);

    struct phrase grouped = {0};
    char *out = grouped.text;
    if (number < 0)
        *out++ = '-';

    struct phrase digits = phrase_of("%.0f", fabs(number));
    size_t digit_count = strlen(digits.text);
    for (size_t index = 0; index < digit_count; index++) {
        bool starts_group = index > 0 && (digit_count - index) % 3 == 0;
        if (starts_group)
            *out++ = ',';
        *out++ = digits.text[index];
    }
    return grouped;
}

struct phrase human_memory(double bytes)
{
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    double amount = bytes;
    size_t unit = 0;
    while (amount >= 1024 && unit + 1 < LENGTH(UNITS)) {
        amount /= 1024;
        unit++;
    }
    return phrase_of("%s %s", human_number(amount).text, UNITS[unit]);
}

// More digits are shown near 0% and 100%, so that "nearly" is not mistaken for "exactly".
struct phrase human_percent(double fraction)
{
    double percent = 100 * fraction;
    if (percent > 0 && percent < 0.01)
        return phrase_of("<0.01%%");
    if (percent < 9.95)
        return phrase_of("%.2g%%", percent);
    if (percent > 99 && percent < 99.95)
        return phrase_of("%.1f%%", percent);
    return phrase_of("%s%%", human_number(round(percent)).text);
}

struct phrase human_count(double count, const char *noun)
{
    const char *plural_ending = count == 1 ? "" : "s";
    return phrase_of("%s %s%s", human_number(count).text, noun, plural_ending);
}

struct phrase human_times(double count)
{
    if (count == 1)
        return phrase_of("once");
    return human_count(count, "time");
}

// Writes the digits of `number` so that they end at `end`, with zeros in front if there are fewer
// than `min_digits`. Returns where they start.
static char *prepend_digits(char *end, int64_t number, int min_digits)
{
    char *start = end;
    do {
        start--;
        *start = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0 || end - start < min_digits);
    return start;
}

// Writes `whole`.`fraction`, where the fraction has `places` digits, without trailing zeros. Result
// files hold millions of these numbers, and printf would take most of the run.
static struct phrase fixed_point(int64_t whole, int64_t fraction, int places)
{
    char buffer[48];
    char *end = buffer + sizeof buffer;
    char *start = end;
    bool is_negative = whole < 0 || fraction < 0;

    if (fraction != 0) {
        while (fraction % 10 == 0) {
            fraction /= 10;
            places--;
        }
        start = prepend_digits(start, llabs(fraction), places);
        start--;
        *start = '.';
    }
    start = prepend_digits(start, llabs(whole), 1);
    if (is_negative) {
        start--;
        *start = '-';
    }

    struct phrase phrase;
    size_t length = (size_t)(end - start);
    memcpy(phrase.text, start, length);
    phrase.text[length] = '\0';
    return phrase;
}

struct phrase exact_seconds(int64_t time)
{
    return fixed_point(time / SECOND, time % SECOND, 6);
}

struct phrase exact_amount(int64_t amount)
{
    return fixed_point(amount / WHOLE, amount % WHOLE, 4);
}

struct phrase exact_mebibytes(int64_t bytes)
{
    // Seven places are enough to give every byte a number of its own.
    int64_t ten_millionths = (bytes % MIB * 10 * MILLION + MIB / 2) / MIB;
    return fixed_point(bytes / MIB, ten_millionths, 7);
}

struct phrase exact_count(int64_t count)
{
    return fixed_point(count, 0, 0);
}
