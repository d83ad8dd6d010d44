#include "base/util/format.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/util/array.h"
#include "base/util/units.h"
#include "base/util/utf8.h"

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    utf8_vformat(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

struct phrase human_duration(double seconds)
{
    static const struct {
        double size;
        long long parts; // of the next smaller unit
        char large, small;
        double below;
    } UNITS[] = {{1, 60, 'm', 's', 60}, {60, 60, 'h', 'm', 48}, {3600, 24, 'd', 'h', 100}};
    if (isnan(seconds)) // a figure that an edited summary lacks
        return phrase_of("?");
    if (seconds > 0 && seconds < 0.9995)
        return phrase_of("%sms", human_number(seconds * 1000).text);
    if (seconds < 59.5)
        return phrase_of("%.2gs", seconds);
    for (size_t unit = 0; unit < LENGTH(UNITS); unit++) {
        double small = round(seconds / UNITS[unit].size);
        if (small >= UNITS[unit].below * (double)UNITS[unit].parts)
            continue;
        lldiv_t split = lldiv((long long)small, UNITS[unit].parts);
        if (split.rem == 0)
            return phrase_of("%lld%c", split.quot, UNITS[unit].large);
        return phrase_of("%lld%c%02lld%c", split.quot, UNITS[unit].large, split.rem,
                         UNITS[unit].small);
    }
    return phrase_of("%sd", human_number(seconds / 86400).text);
}

struct phrase human_number(double number)
{
    if (fabs(number) < 99.95 || fabs(number) > 1e18)
        return phrase_of("%.3g", number);
    struct phrase digits = phrase_of("%.0f", fabs(number));
    struct phrase grouped = {"-"};
    size_t length = number < 0;
    for (size_t left = strlen(digits.text), at = 0; left > 0; left--) {
        grouped.text[length++] = digits.text[at++];
        if (left % 3 == 1 && left > 1)
            grouped.text[length++] = ',';
    }
    return grouped;
}

struct phrase human_memory(double bytes)
{
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < LENGTH(UNITS); unit++)
        bytes /= 1024;
    return phrase_of("%s %s", human_number(bytes).text, UNITS[unit]);
}

struct phrase human_percent(double share)
{
    double percent = 100 * share;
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
    return phrase_of("%s %s%s", human_number(count).text, noun, count == 1 ? "" : "s");
}

struct phrase human_times(double count)
{
    return count == 1 ? phrase_of("once") : human_count(count, "time");
}

// Result files hold millions of these, and printf would take most of the run.
static struct phrase fixed_point(int64_t whole, int64_t fraction, int places)
{
    char digits[48];
    char *start = digits + sizeof digits;
    for (places = fraction ? places : 0; places > 0 && fraction % 10 == 0; places--)
        fraction /= 10;
    for (int place = 0; place < places; place++, fraction /= 10)
        *--start = (char)('0' + fraction % 10);
    if (places > 0)
        *--start = '.';
    do
        *--start = (char)('0' + whole % 10);
    while ((whole /= 10) > 0);
    struct phrase phrase;
    size_t length = (size_t)(digits + sizeof digits - start);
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
    // Seven places tell every byte from the next.
    return fixed_point(bytes / MIB, (bytes % MIB * 10 * MILLION + MIB / 2) / MIB, 7);
}

struct phrase exact_count(int64_t count)
{
    return fixed_point(count, 0, 0);
}
