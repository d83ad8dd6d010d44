#include "workloads/traces/swf_header.h"

#include <stdlib.h>
#include <string.h>

#include "base/util/format.h"
#include "base/util/strings.h"
#include "base/util/time_zone.h"
#include "base/util/units.h"

// No log begins later than this, in Unix time.
#define YEAR_2200 INT64_C(7258118400)

const char *swf_header_value(const char *line, const char *key)
{
    line += strspn(line, "; \t");
    if (!starts_with_any_case(line, key))
        return NULL;
    line += strlen(key);
    return line + strspn(line, ": \t");
}

// An empty text if no line before the first job has the key.
static const char *find_value(const struct text *text, const char *key)
{
    const char *line = text->bytes + strspn(text->bytes, " \t\r\n");
    while (*line == ';') {
        const char *value = swf_header_value(line, key);
        if (value)
            return value;
        line += strcspn(line, "\n");
        line += strspn(line, " \t\r\n");
    }
    return "";
}

int64_t swf_header_date(const struct text *text)
{
    const char *digits = find_value(text, "UnixStartTime");
    int64_t seconds = strspn(digits, "0123456789") > 0 ? strtoll(digits, NULL, 10) : 0;
    if (seconds == 0 || seconds > YEAR_2200)
        return 0;

    const char *name = find_value(text, "TimeZoneString");
    struct phrase zone = phrase_of("%.*s", (int)strcspn(name, " \t\r\n"), name);
    int64_t date = seconds * SECOND;
    if (zone.text[0] != '\0')
        date += time_zone_offset(time_zone_find(zone.text), date);
    return max_i64(date, 0);
}
