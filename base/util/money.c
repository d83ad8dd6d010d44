#include "base/util/money.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/util/memory.h"

enum { MAX_LENGTH = 20 };

static bool matches(const char *text, const char *pattern)
{
    regex_t compiled;
    int status = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);
    INVARIANT(status == 0);
    bool is_match = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return is_match;
}

bool money_parse(const char *text, double *amount)
{
    static const char PATTERN[] = "^([0-9]+|[1-9][0-9]{0,2}([, _][0-9]{3})+)"
                                  "((\\.[0-9]{1,2})?|(\\.[0-9]+)?[kKmM])$";
    if (strlen(text) > MAX_LENGTH || !matches(text, PATTERN))
        return false;

    char digits[MAX_LENGTH + 1] = {0};
    size_t length = 0;
    for (const char *letter = text; *letter; letter++)
        if (!strchr(", _", *letter))
            digits[length++] = *letter;

    char *suffix;
    *amount = strtod(digits, &suffix);
    if (strcasecmp(suffix, "k") == 0)
        *amount *= 1e3;
    if (strcasecmp(suffix, "m") == 0)
        *amount *= 1e6;
    return true;
}

bool money_is_ambiguous(const char *text)
{
    return matches(text, "^[1-9][0-9]{0,2}(\\.[0-9]{3})+$");
}
