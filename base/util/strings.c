#include "base/util/strings.h"

#include <ctype.h>

char *make_lower_case(char *text)
{
    for (char *letter = text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return text;
}
