#include "base/util/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/util/numbers.h"

enum {
    MAX_COMPARED_LENGTH = 48, // the rest of a longer word is ignored
    MAX_LISTED = 30,

    // A short word is two edits away from too many names, so it is allowed only one.
    MAX_SHORT_LENGTH = 4,
    MAX_EDITS_IF_SHORT = 1,
    MAX_EDITS = 2,

    // Anything shorter would be found inside another word by chance.
    MIN_WORD_INSIDE_NAME = 3,
    MIN_NAME_INSIDE_WORD = 4,
};

const char *names_at(struct names names, size_t index)
{
    const void *row = (const char *)names.rows + index * names.stride;
    return *(const char *const *)row;
}

uint32_t names_find(struct names names, const char *word)
{
    for (uint32_t index = 0; index < names.count; index++)
        if (strcmp(names_at(names, index), word) == 0)
            return index;
    return NO_INDEX;
}

uint32_t names_find_any_case(struct names names, const char *word)
{
    for (uint32_t index = 0; index < names.count; index++)
        if (strcasecmp(names_at(names, index), word) == 0)
            return index;
    return NO_INDEX;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// The Damerau-Levenshtein distance, ignoring case: how many letters must be added, dropped, changed
// or swapped with a neighbour to turn one word into the other.
static int64_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, MAX_COMPARED_LENGTH);
    size_t b_length = strnlen(b, MAX_COMPARED_LENGTH);

    // edits[i][j] is the distance between the first i letters of `a` and the first j of `b`.
    int64_t edits[MAX_COMPARED_LENGTH + 1][MAX_COMPARED_LENGTH + 1] = {0};
    for (size_t i = 0; i <= a_length; i++)
        edits[i][0] = (int64_t)i;
    for (size_t j = 0; j <= b_length; j++)
        edits[0][j] = (int64_t)j;

    for (size_t i = 1; i <= a_length; i++) {
        for (size_t j = 1; j <= b_length; j++) {
            int64_t best = edits[i - 1][j - 1];
            if (!same_letter(a[i - 1], b[j - 1]))
                best++;
            best = min_i64(best, edits[i - 1][j] + 1);
            best = min_i64(best, edits[i][j - 1] + 1);

            bool is_swap = i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                           same_letter(a[i - 2], b[j - 1]);
            if (is_swap)
                best = min_i64(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[a_length][b_length];
}

// Finds the name for a word with a typing mistake, such as "memroy".
static const char *nearest_by_edits(struct names names, const char *word)
{
    int64_t max_edits = strlen(word) <= MAX_SHORT_LENGTH ? MAX_EDITS_IF_SHORT : MAX_EDITS;
    const char *nearest = NULL;
    int64_t fewest_edits = max_edits + 1;

    for (size_t index = 0; index < names.count; index++) {
        const char *name = names_at(names, index);
        int64_t edits = edit_distance(word, name);
        if (edits < fewest_edits) {
            fewest_edits = edits;
            nearest = name;
        }
    }
    return nearest;
}

// Finds the name for a word that is a shorter or longer form of it, such as "mem" or "time_limit".
static const char *nearest_by_substring(struct names names, const char *word)
{
    if (strlen(word) < MIN_WORD_INSIDE_NAME)
        return NULL;

    for (size_t index = 0; index < names.count; index++) {
        const char *name = names_at(names, index);
        if (strcasestr(name, word))
            return name;
        if (strlen(name) >= MIN_NAME_INSIDE_WORD && strcasestr(word, name))
            return name;
    }
    return NULL;
}

const char *names_nearest(struct names names, const char *word)
{
    const char *nearest = nearest_by_edits(names, word);
    if (nearest)
        return nearest;
    return nearest_by_substring(names, word);
}

void names_list(struct names names, struct error *error)
{
    for (size_t index = 0; index < names.count; index++) {
        if (index == MAX_LISTED) {
            error_append(error, " or one of %zu more", names.count - index);
            return;
        }

        bool is_last = index + 1 == names.count;
        if (index > 0)
            error_append(error, "%s", is_last ? " or " : ", ");
        error_append(error, "%s", names_at(names, index));
    }
}

uint32_t names_choose(struct names names, const char *word, const char *kind, struct error *error)
{
    uint32_t index = names_find(names, word);
    if (index != NO_INDEX)
        return index;

    error_write(error, false, "unknown %s '%.80s'; ", kind, word);
    const char *nearest = names_nearest(names, word);
    if (nearest) {
        error_append(error, "did you mean '%s'?", nearest);
    } else {
        error_append(error, "use ");
        names_list(names, error);
    }
    return NO_INDEX;
}
