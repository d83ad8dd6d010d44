#include "workloads/sbatch/slurm_syntax.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/util/decimal.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "scheduler/cluster.h"

// The bounds on digits keep all arithmetic on the numbers within 64 bits.
enum {
    MAX_DAY_DIGITS = 9,
    MAX_COUNT_DIGITS = 10,
    MAX_LONG_DIGITS = 15, // of a host's number, or of the count of a generic resource
    MAX_CLOCK_PARTS = 3,  // as in H:M:S
    MAX_HOST_NAME = 255,
};

// A generic resource may count the bytes of a disk, so it goes up to 100T and not just COUNT_MAX.
#define MAX_GRES_COUNT (INT64_C(100) << 40)

// Reads from 1 to `max_digits` digits, and moves `cursor` past them.
static bool scan_number(const char **cursor, size_t max_digits, int64_t *number)
{
    size_t digits = strspn(*cursor, "0123456789");
    *number = 0;
    if (digits == 0 || digits > max_digits)
        return false;

    *number = strtoll(*cursor, NULL, 10);
    *cursor += digits;
    return true;
}

// Moves `cursor` past the character, if that is what comes next.
static bool scan_character(const char **cursor, char character)
{
    if (**cursor != character)
        return false;
    (*cursor)++;
    return true;
}

// Reads one of the letters K, M, G, T and P, in either case, and returns the power of 1024 that it
// stands for. Returns 0, and leaves `cursor` alone, if no such letter comes next.
static int64_t scan_unit(const char **cursor)
{
    int64_t unit = 1;
    for (const char *letter = "KMGTP"; *letter; letter++) {
        unit *= 1024;
        if (toupper((unsigned char)**cursor) == *letter) {
            (*cursor)++;
            return unit;
        }
    }
    return 0;
}

// The numbers of a duration that stand between colons.
struct clock_parts {
    int64_t values[MAX_CLOCK_PARTS]; // 0 beyond `count`
    size_t count;
};

// A colon at the very end is allowed.
static bool scan_clock_parts(const char **cursor, struct clock_parts *parts)
{
    while (parts->count < MAX_CLOCK_PARTS) {
        if (!scan_number(cursor, MAX_COUNT_DIGITS, &parts->values[parts->count]))
            return false;
        parts->count++;

        bool has_colon = scan_character(cursor, ':');
        if (!has_colon || **cursor == '\0')
            return true;
    }
    return false;
}

bool slurm_duration(const char *text, int64_t *duration)
{
    *duration = NEVER;
    if (strcasecmp(text, "UNLIMITED") == 0 || strcasecmp(text, "INFINITE") == 0 ||
        strcmp(text, "-1") == 0)
        return true;

    int64_t days = 0;
    bool has_days = strchr(text, '-') != NULL;
    if (has_days) {
        if (!scan_number(&text, MAX_DAY_DIGITS, &days) || !scan_character(&text, '-'))
            return false;
    }

    struct clock_parts parts = {0};
    bool has_only_days = has_days && *text == '\0';
    if (!has_only_days && !scan_clock_parts(&text, &parts))
        return false;

    // The first part is hours after days or in H:M:S, and otherwise minutes.
    const int64_t *values = parts.values;
    int64_t seconds;
    if (has_days || parts.count == MAX_CLOCK_PARTS)
        seconds = ((days * 24 + values[0]) * 60 + values[1]) * 60 + values[2];
    else
        seconds = values[0] * 60 + values[1];

    *duration = min_i64(seconds, DURATION_MAX / SECOND) * SECOND;
    return *text == '\0';
}

bool slurm_limit(const char *text, int64_t *limit)
{
    if (!slurm_duration(text, limit))
        return false;

    if (*limit == 0 || *limit == NEVER)
        *limit = NEVER;
    else
        *limit = (*limit + MINUTE - 1) / MINUTE * MINUTE;
    return true;
}

bool slurm_count(const char *text, int64_t *count)
{
    if (!scan_number(&text, MAX_COUNT_DIGITS, count))
        return false;

    if (*text == 'k' || *text == 'K') {
        *count *= 1024;
        text++;
    }
    return *text == '\0' && *count <= COUNT_MAX;
}

bool slurm_memory(const char *text, const char **end, int64_t *bytes)
{
    struct decimal number;
    if (!is_digit(*text) || !decimal_scan(&text, &number))
        return false;

    int64_t unit = scan_unit(&text);
    if (unit == 0)
        unit = MIB;
    else if (*text == 'b' || *text == 'B')
        text++;

    *bytes = decimal_scale(number, unit, ROUND_NEAREST);
    *end = text;
    return *bytes <= MEMORY_MAX;
}

// A list of hosts is read twice. The first reading checks it and counts its names, so that a list
// such as n[1-999999999] is refused before it takes any memory. The second writes the names out.

// One range within a host list's brackets, such as 08-10 or 15.
struct host_range {
    int64_t first;
    int64_t last;
    int width; // the numbers are padded with zeros to as many digits as the first was written with
};

// Reads a range, and leaves `cursor` at the comma or the bracket that must follow it.
static bool scan_host_range(const char **cursor, struct host_range *range)
{
    const char *start = *cursor;
    if (!scan_number(cursor, MAX_LONG_DIGITS, &range->first))
        return false;
    range->width = (int)(*cursor - start);

    range->last = range->first;
    bool has_last = scan_character(cursor, '-');
    if (has_last && !scan_number(cursor, MAX_LONG_DIGITS, &range->last))
        return false;
    return range->first <= range->last && (**cursor == ',' || **cursor == ']');
}

// Reads from an opening bracket past its closing one. `count` gets how many numbers they hold, and
// `max_width` the digits of the widest.
static bool measure_brackets(const char **cursor, double *count, int64_t *max_width)
{
    *count = 0;
    *max_width = 0;
    while (**cursor != ']') {
        (*cursor)++; // past the opening bracket, or a comma
        struct host_range range;
        if (!scan_host_range(cursor, &range))
            return false;

        int width = snprintf(NULL, 0, "%0*lld", range.width, (long long)range.last);
        *max_width = max_i64(*max_width, width);
        *count += (double)(range.last - range.first + 1);
    }
    (*cursor)++;
    return true;
}

// Checks one item of a list, such as r[1-2]n[1-2], and moves `cursor` to its end. `count` gets how
// many names it stands for, as a double because the product may be beyond any integer.
static bool measure_item(const char **cursor, double *count)
{
    int64_t max_length = 0;
    *count = 1;
    for (;;) {
        size_t plain_length = strcspn(*cursor, "[],");
        *cursor += plain_length;
        max_length += (int64_t)plain_length;
        if (max_length > MAX_HOST_NAME || **cursor == ']')
            return false;
        if (**cursor != '[')
            return true;

        double numbers;
        int64_t max_width;
        if (!measure_brackets(cursor, &numbers, &max_width))
            return false;
        *count *= numbers;
        max_length += max_width;
    }
}

struct host_expansion {
    name_array *names;
    struct arena *arena;
    char name[MAX_HOST_NAME + 1]; // the name that is being put together
};

// Appends the names of an item that measure_item has passed, and returns where the item ends. The
// part of the item before `rest` has given the first `length` characters of the name.
static const char *expand_item(struct host_expansion *expansion, const char *rest, size_t length)
{
    size_t plain_length = strcspn(rest, "[,");
    memcpy(expansion->name + length, rest, plain_length);
    length += plain_length;
    rest += plain_length;

    if (*rest != '[') {
        if (length > 0)
            array_push(expansion->names, arena_copy(expansion->arena, expansion->name, length));
        return rest;
    }

    const char *after_brackets = strchr(rest, ']') + 1;
    const char *end = after_brackets;
    while (*rest != ']') {
        rest++;
        struct host_range range;
        bool is_range = scan_host_range(&rest, &range);
        INVARIANT(is_range);

        for (int64_t number = range.first; number <= range.last; number++) {
            int digits = snprintf(expansion->name + length, sizeof expansion->name - length,
                                  "%0*lld", range.width, (long long)number);
            end = expand_item(expansion, after_brackets, length + (size_t)digits);
        }
    }
    return end;
}

bool hostlist_expand(const char *list, name_array *names, struct arena *arena, struct error *error)
{
    double total = (double)names->count;
    for (const char *next = list; *next; scan_character(&next, ',')) {
        double count;
        if (!measure_item(&next, &count))
            return fail(error, "'%.200s' is no list of hosts; write one like gpu[01-08,12]", list);
        total += count;
    }
    if (total > CLUSTER_MAX_NODES)
        return fail(error, "'%.200s' makes more than %s", list,
                    human_count(CLUSTER_MAX_NODES, "name").text);

    struct host_expansion expansion = {.names = names, .arena = arena};
    for (const char *next = list; *next; scan_character(&next, ','))
        next = expand_item(&expansion, next, 0);
    return true;
}

// Reads a whole text such as 4 or 100G.
static bool read_gres_count(const char *text, int64_t *count)
{
    int64_t number;
    if (!scan_number(&text, MAX_LONG_DIGITS, &number))
        return false;

    int64_t unit = scan_unit(&text);
    if (*text)
        return false;

    wide_int scaled = (wide_int)number * max_i64(unit, 1);
    *count = scaled > MAX_GRES_COUNT ? MAX_GRES_COUNT : (int64_t)scaled;
    return true;
}

// Returns a copy of the next item of a list, without what Slurm's programs write around it.
static char *scan_gres_item(const char **cursor, struct arena *arena)
{
    // squeue and scontrol write gres/gpu:2, or gres:gpu:2.
    size_t prefix_length = strlen("gres/");
    if (strncmp(*cursor, "gres/", prefix_length) == 0 ||
        strncmp(*cursor, "gres:", prefix_length) == 0)
        *cursor += prefix_length;

    size_t length = strcspn(*cursor, ",(");
    char *item = arena_copy(arena, *cursor, length);
    *cursor += length;

    // slurm.conf may go on with the sockets, as in gpu:4(S:0,1).
    if (**cursor == '(') {
        *cursor += strcspn(*cursor, ")");
        scan_character(cursor, ')');
    }
    scan_character(cursor, ',');
    return item;
}

// Cuts the count off the end of an item, if it has one. Fails if the item ends with something that
// is neither a count nor a type, as gpu:1.5, gpu:-1 and gpu: do.
static bool cut_gres_count(char *item, int64_t *count)
{
    // A list of TRES has an equals sign before the count.
    char *equals = strrchr(item, '=');
    if (equals)
        *equals = ':';

    char *colon = strrchr(item, ':');
    if (!colon)
        return true;

    const char *last = colon + 1;
    if (read_gres_count(last, count)) {
        *colon = '\0';
        return true;
    }
    bool is_type = last[strspn(last, "0123456789.-")] != '\0';
    return is_type;
}

bool gres_next(const char **cursor, struct gres *gres, struct arena *arena)
{
    char *item = scan_gres_item(cursor, arena);
    *gres = (struct gres){.name = item, .count = 1};
    if (!cut_gres_count(item, &gres->count))
        return false;

    char *colon = strchr(item, ':');
    if (colon) {
        *colon = '\0';
        gres->type = colon + 1;
    }

    if (list_has("gpu|shard|mps", gres->name))
        gres->count = min_i64(gres->count, COUNT_MAX);
    return gres->name[0] != '\0';
}
