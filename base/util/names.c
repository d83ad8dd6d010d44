#include "base/util/names.h"

#include <ctype.h>
#include <string.h>

#include "base/util/numbers.h"

enum { LONGEST_COMPARED = 48, MAX_LISTED = 30 };

const char *names_at(struct names names, size_t index)
{
    return *(const char *const *)((const char *)names.rows + index * names.stride);
}

uint32_t names_find(struct names names, const char *word)
{
    for (uint32_t index = 0; index < names.count; index++)
        if (strcmp(names_at(names, index), word) == 0)
            return index;
    return NO_INDEX;
}

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Letters added, dropped, changed or swapped with a neighbour; case is free.
static int64_t slips_between(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_COMPARED);
    size_t columns = strnlen(b, LONGEST_COMPARED);
    int64_t slips[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int64_t best = (int64_t)(i + j);
            if (i > 0 && j > 0)
                best = min_i64(min_i64(slips[i - 1][j], slips[i][j - 1]) + 1,
                               slips[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = min_i64(best, slips[i - 2][j - 2] + 1);
            slips[i][j] = best;
        }
    }
    return slips[rows][columns];
}

const char *names_nearest(struct names names, const char *word)
{
    size_t length = strlen(word);
    const char *nearest = NULL;
    int64_t fewest = length <= 4 ? 2 : 3;
    for (size_t index = 0; index < names.count; index++) {
        int64_t slips = slips_between(word, names_at(names, index));
        if (slips < fewest) {
            fewest = slips;
            nearest = names_at(names, index);
        }
    }
    // A word cut short or drawn out: "mem", "time_limit".
    for (size_t index = 0; !nearest && length >= 3 && index < names.count; index++) {
        const char *name = names_at(names, index);
        if (strcasestr(name, word) || (strlen(name) >= 4 && strcasestr(word, name)))
            nearest = name;
    }
    return nearest;
}

void names_list(struct names names, struct error *error)
{
    size_t listed = names.count > MAX_LISTED ? MAX_LISTED : names.count;
    for (size_t index = 0; index < listed; index++) {
        const char *joint = index + 1 == names.count ? " or " : ", ";
        error_append(error, "%s%s", index ? joint : "", names_at(names, index));
    }
    if (listed < names.count)
        error_append(error, " or one of %zu more", names.count - listed);
}

uint32_t names_choose(struct names names, const char *word, const char *kind, struct error *error)
{
    uint32_t index = names_find(names, word);
    if (index != NO_INDEX)
        return index;
    const char *nearest = names_nearest(names, word);
    error_write(error, false, "unknown %s '%.80s'; ", kind, word);
    if (nearest) {
        error_append(error, "did you mean '%s'?", nearest);
    } else {
        error_append(error, "use ");
        names_list(names, error);
    }
    return NO_INDEX;
}
