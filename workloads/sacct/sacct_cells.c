#include "workloads/sacct/sacct_cells.h"

#include <string.h>

#include "base/util/date.h"
#include "base/util/decimal.h"
#include "base/util/format.h"
#include "base/util/names.h"
#include "workloads/sacct/sacct_tres.h"
#include "workloads/sbatch/slurm_syntax.h"

enum { MAX_TRES_NAME = 127 };

// A count may be a Unix time in seconds, so it needs more room than COUNT_MAX.
#define MAX_CELL_COUNT (10 * COUNT_MAX)

bool sacct_cell_is_unknown(const char *cell)
{
    static const char *const WORDS[] = {
        "Unknown", "None",          "UNLIMITED", "INFINITE", "Partition_Limit",
        "INVALID", "None assigned", "(null)",    "-1"};

    if (!cell)
        return true;
    if (strchr(cell, '='))
        return false;
    if (cell_has_no_value(cell))
        return true;
    if (is_digit(*cell))
        return false;

    return names_find_any_case(NAMES(WORDS), cell) != NO_INDEX;
}

bool sacct_cell_is_truncated(const char *cell)
{
    return cell && *cell && cell[strlen(cell) - 1] == '+';
}

// Reads a count such as 4 or 1.50K, and moves `cursor` past it. Returns SACCT_UNKNOWN for none.
static int64_t scan_count(const char **cursor)
{
    struct decimal number;
    if (!is_digit(**cursor) || !decimal_scan(cursor, &number))
        return SACCT_UNKNOWN;

    int64_t unit = 1;
    if (**cursor == 'K') {
        unit = 1024;
        (*cursor)++;
    }
    return min_i64(decimal_scale(number, unit, ROUND_NEAREST), MAX_CELL_COUNT);
}

int64_t sacct_cell_count(const char *cell)
{
    if (sacct_cell_is_unknown(cell))
        return SACCT_UNKNOWN;

    int64_t count = scan_count(&cell);
    return *cell == '\0' ? count : SACCT_UNKNOWN;
}

// A spreadsheet may have written a decimal comma.
static struct phrase with_decimal_point(const char *cell)
{
    struct phrase number = phrase_of("%.60s", cell);
    char *comma = strchr(number.text, ',');
    if (comma)
        *comma = '.';
    return number;
}

int64_t sacct_cell_bare_number(const char *cell)
{
    if (sacct_cell_is_unknown(cell) || strchr(cell, ':'))
        return SACCT_UNKNOWN;

    struct phrase copy = with_decimal_point(cell);
    const char *rest = copy.text;
    struct decimal number;
    if (!decimal_scan(&rest, &number))
        return SACCT_UNKNOWN;
    if (*rest || number.negative)
        return SACCT_UNKNOWN;
    return min_i64(decimal_scale(number, MILLION, ROUND_NEAREST), DURATION_MAX);
}

int64_t sacct_cell_duration(const char *cell)
{
    int64_t duration;
    if (sacct_cell_is_unknown(cell) || !slurm_duration(cell, &duration))
        return SACCT_UNKNOWN;
    return duration == NEVER ? SACCT_UNKNOWN : duration;
}

// Whether a number has the length of a date that is written without separators.
static bool has_compact_date_length(const char *cell)
{
    size_t length = strlen(cell);
    return length == strlen("202603311405") || length == strlen("20260331140500");
}

// Reads a date that is written out, or one that a spreadsheet has made a number of.
static bool read_calendar_date(const char *cell, const struct notation *notation, int64_t *time)
{
    if (date_parse_in(cell, notation->dates, notation->zone, time) == DATE_READ)
        return true;
    return date_of_number(with_decimal_point(cell).text, notation->zone, time);
}

int64_t sacct_cell_date(const char *cell, const struct notation *notation)
{
    if (sacct_cell_is_unknown(cell))
        return SACCT_UNKNOWN;

    int64_t unix_time = sacct_cell_count(cell) * SECOND;
    if (unix_time >= UNIX_TIME_FROM && !has_compact_date_length(cell))
        return unix_time;

    int64_t time;
    if (!read_calendar_date(cell, notation, &time))
        return SACCT_UNKNOWN;

    // The first day of 1970 stands for a time that has not come; see is_zero_date.
    return time < DAY ? SACCT_UNKNOWN : time;
}

// Slurm's database keeps 0 for a time that has not come yet. Other programs write that as the first
// day of 1970, or west of Greenwich as the day before.
static bool is_zero_date(const char *cell)
{
    size_t length = strlen("1970-01-01");
    return strcmp(cell, "0") == 0 || strncmp(cell, "1970-01-01", length) == 0 ||
           strncmp(cell, "1969-12-31", length) == 0;
}

bool sacct_cell_fits(enum sacct_cell_type type, const char *cell, const struct notation *notation)
{
    if (sacct_cell_is_unknown(cell))
        return true;

    switch (type) {
    case CELL_NAME:
    case CELL_NAME_LIST:
    case CELL_FREE_TEXT:
        break;
    case CELL_CODE:
    case CELL_MEMORY:
        return is_digit(*cell);
    case CELL_STATE:
        return strspn(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") >=
               strlen("FAILED"); // the shortest state
    case CELL_COUNT:
        return sacct_cell_count(cell) >= 0;
    case CELL_TRES:
        return strchr(cell, '=') && !sacct_cell_is_truncated(cell);
    case CELL_GRES:
        return !sacct_cell_is_truncated(cell);
    case CELL_DATE:
        return sacct_cell_date(cell, notation) >= 0 || is_zero_date(cell);
    case CELL_DURATION:
        return sacct_cell_duration(cell) >= 0 || sacct_cell_bare_number(cell) >= 0;
    }
    return true;
}

// The bytes that the last digit of an amount stands for: for 1.25G, a hundredth of a GiB.
// `decimals` is what follows the point. Returns false if the unit is beyond reach.
static bool last_digit_bytes(const char *decimals, int64_t *bytes)
{
    size_t digits = strspn(decimals, "0123456789");
    struct phrase one_unit = phrase_of("1%.1s", decimals + digits);
    const char *end;
    if (!slurm_memory(one_unit.text, &end, bytes))
        return false;

    for (size_t digit = 0; digit < digits; digit++)
        *bytes /= 10;
    return true;
}

// Reads an amount of memory, and moves `cursor` past it. Returns SACCT_UNKNOWN for none.
//
// Slurm counts whole MiB, but with --units it prints them rounded, as in 187.53G. Then the least
// amount that could have been meant is taken, so that a job that fitted a node still does.
static int64_t scan_memory(const char **cursor)
{
    const char *start = *cursor;
    int64_t bytes;
    if (!slurm_memory(start, cursor, &bytes))
        return SACCT_UNKNOWN;

    const char *point = memchr(start, '.', (size_t)(*cursor - start));
    bool is_rounded = point && bytes > MIB && bytes % MIB != 0;
    int64_t last_digit;
    if (!is_rounded || !last_digit_bytes(point + 1, &last_digit))
        return bytes;

    int64_t min_meant = (bytes - last_digit / 2 + MIB - 1) / MIB * MIB;
    int64_t rounded_down = bytes / MIB * MIB;
    return min_i64(min_meant, rounded_down);
}

int64_t sacct_cell_memory(const char *cell, const struct sacct_tres *tres)
{
    if (sacct_cell_is_unknown(cell))
        return SACCT_UNKNOWN;

    int64_t bytes = scan_memory(&cell);
    if (bytes < 0)
        return SACCT_UNKNOWN;

    // Before Slurm 21.08, ReqMem ends with c if it is for each CPU, and with n if for each node.
    wide_int total = bytes;
    if (*cell == 'c')
        total *= max_i64(tres->cpus, 1);
    else if (*cell == 'n')
        total *= max_i64(tres->nodes, 1);
    return total > MEMORY_MAX ? MEMORY_MAX : (int64_t)total;
}

// Adds the item NAME=VALUE at the start of `item`.
static void add_tres_item(struct tres_sum *sum, const char *item)
{
    size_t length = strcspn(item, "=,");
    char name[MAX_TRES_NAME + 1] = "";
    memcpy(name, item, (size_t)min_i64((int64_t)length, MAX_TRES_NAME));
    if (item[length] != '=')
        return;

    const char *value = item + length + 1;
    if (strcmp(name, "mem") == 0)
        tres_sum_add(sum, name, scan_memory(&value));
    else
        tres_sum_add(sum, name, scan_count(&value));
}

struct sacct_tres sacct_cell_tres(struct sacct *sacct, const char *cell)
{
    if (sacct_cell_is_unknown(cell))
        return UNKNOWN_TRES;

    struct tres_sum sum = tres_sum_begin(sacct);
    const char *item = cell;
    while (*item) {
        add_tres_item(&sum, item);
        item += strcspn(item, ",");
        item += strspn(item, ",");
    }
    return tres_sum_end(&sum);
}
