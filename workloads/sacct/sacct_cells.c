#include "workloads/sacct/sacct_cells.h"

#include <string.h>

#include "base/util/date.h"
#include "base/util/decimal.h"
#include "base/util/format.h"
#include "workloads/sacct/sacct_tres.h"
#include "workloads/sbatch/slurm_syntax.h"

const char *const SACCT_TITLES[SACCT_COLUMNS] = {
    [SACCT_ID] = "jobid",
    [SACCT_RAW_ID] = "jobidraw",
    [SACCT_ALLOC_TRES] = "alloctres",
    [SACCT_REQ_TRES] = "reqtres",
    [SACCT_ALLOC_CPUS] = "alloccpus",
    [SACCT_CPUS] = "ncpus",
    [SACCT_NODES] = "nnodes",
    [SACCT_LIMIT] = "timelimit",
    [SACCT_RAW_LIMIT] = "timelimitraw",
    [SACCT_REQ_CPUS] = "reqcpus",
    [SACCT_ALLOC_NODES] = "allocnodes",
    [SACCT_REQ_NODES] = "reqnodes",
    [SACCT_REQ_MEMORY] = "reqmem",
    [SACCT_ALLOC_GRES] = "allocgres",
    [SACCT_REQ_GRES] = "reqgres",
    [SACCT_SUBMIT] = "submit",
    [SACCT_ELIGIBLE] = "eligible",
    [SACCT_START] = "start",
    [SACCT_END] = "end",
    [SACCT_ELAPSED] = "elapsed",
    [SACCT_RAW_ELAPSED] = "elapsedraw",
    [SACCT_SUSPENDED] = "suspended",
    [SACCT_USER] = "user",
    [SACCT_CLUSTER] = "cluster",
    [SACCT_STATE] = "state",
    [SACCT_EXIT_CODE] = "exitcode",
    [SACCT_PARTITION] = "partition",
    [SACCT_NODE_LIST] = "nodelist",
    [SACCT_NAME] = "jobname",
    [SACCT_CONSTRAINTS] = "constraints",
    [SACCT_SUBMIT_LINE] = "submitline",
    [SACCT_COMMENT] = "comment",
    [SACCT_ADMIN_COMMENT] = "admincomment",
    [SACCT_WORK_DIR] = "workdir",
};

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
    for (size_t index = 0; !is_digit(*cell) && index < LENGTH(WORDS); index++)
        if (strcasecmp(cell, WORDS[index]) == 0)
            return true;
    return false;
}

bool sacct_cell_is_cut(const char *cell)
{
    return cell && *cell && cell[strlen(cell) - 1] == '+';
}

// Such as 4, or 1.50K; else -1. `end` is set to what follows.
static int64_t scan_count(const char *text, const char **end)
{
    struct decimal number;
    *end = text;
    if (!is_digit(*text) || !decimal_scan(end, &number))
        return -1;
    bool is_in_kibi = **end == 'K';
    *end += is_in_kibi;
    return min_i64(decimal_scale(number, is_in_kibi ? 1024 : 1, ROUND_NEAREST), 10 * COUNT_MAX);
}

int64_t sacct_cell_count(const char *cell)
{
    const char *end = "";
    int64_t count = sacct_cell_is_unknown(cell) ? -1 : scan_count(cell, &end);
    return *end ? -1 : count;
}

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
        return -1;
    struct phrase number = with_decimal_point(cell);
    const char *text = number.text;
    struct decimal digits;
    if (!decimal_scan(&text, &digits) || *text || digits.negative)
        return -1;
    return min_i64(decimal_scale(digits, MILLION, ROUND_NEAREST), DURATION_MAX);
}

int64_t sacct_cell_duration(const char *cell)
{
    int64_t duration;
    bool is_read =
        !sacct_cell_is_unknown(cell) && slurm_duration(cell, &duration) && duration != NEVER;
    return is_read ? duration : -1;
}

int64_t sacct_cell_date(const char *cell, const struct notation *notation)
{
    if (sacct_cell_is_unknown(cell))
        return -1;
    int64_t time = sacct_cell_count(cell) * SECOND;
    if (time >= UNIX_TIME_FROM && strlen(cell) != strlen("202603311405") &&
        strlen(cell) != strlen("20260331140500"))
        return time;
    if (date_parse_in(cell, notation->dates, notation->zone, &time) == DATE_READ ||
        date_of_number(with_decimal_point(cell).text, notation->zone, &time))
        return time < DAY ? -1 : time;
    return -1;
}

// Slurm's database keeps 0 for a time that has not come, which others write as 1970's first day.
static bool is_zero_date(const char *cell)
{
    return strcmp(cell, "0") == 0 || strncmp(cell, "1970-01-01", strlen("1970-01-01")) == 0 ||
           strncmp(cell, "1969-12-31", strlen("1969-12-31")) == 0;
}

bool sacct_cell_fits(enum sacct_column column, const char *cell, const struct notation *notation)
{
    if (column >= SACCT_USER && column != SACCT_STATE && column != SACCT_EXIT_CODE)
        return true;
    if (sacct_cell_is_unknown(cell))
        return true;
    switch (column) {
    case SACCT_ID:
    case SACCT_RAW_ID:
    case SACCT_EXIT_CODE:
    case SACCT_REQ_MEMORY:
        return is_digit(*cell);
    case SACCT_ALLOC_TRES:
    case SACCT_REQ_TRES:
        return strchr(cell, '=') && !sacct_cell_is_cut(cell);
    case SACCT_STATE:
        return strspn(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") >= strlen("FAILED");
    case SACCT_ALLOC_GRES:
    case SACCT_REQ_GRES:
        return !sacct_cell_is_cut(cell);
    case SACCT_SUBMIT:
    case SACCT_ELIGIBLE:
    case SACCT_START:
    case SACCT_END:
        return sacct_cell_date(cell, notation) >= 0 || is_zero_date(cell);
    case SACCT_ELAPSED:
    case SACCT_LIMIT:
    case SACCT_SUSPENDED:
        return sacct_cell_duration(cell) >= 0 || sacct_cell_bare_number(cell) >= 0;
    default:
        return sacct_cell_count(cell) >= 0;
    }
}

// Slurm counts whole MiB. With --units it prints them rounded, and then the least amount that could
// have been meant is taken, so that what fitted a node still does.
static int64_t scan_memory(const char *text, const char **end)
{
    int64_t bytes;
    if (!slurm_memory(text, end, &bytes))
        return -1;
    const char *point = memchr(text, '.', (size_t)(*end - text));
    if (bytes % MIB == 0 || bytes < MIB || !point)
        return bytes;
    int64_t last_digit;
    const char *after;
    int decimals = (int)strspn(point + 1, "0123456789");
    if (!slurm_memory(phrase_of("1%.1s", point + 1 + decimals).text, &after, &last_digit))
        return bytes;
    while (decimals-- > 0)
        last_digit /= 10;
    int64_t lowest = (bytes - last_digit / 2 + MIB - 1) / MIB * MIB;
    return min_i64(lowest, bytes / MIB * MIB);
}

struct tres sacct_cell_tres(struct sacct *sacct, const char *list)
{
    struct tres_sum sum = tres_sum_begin(sacct);
    for (list = sacct_cell_is_unknown(list) ? "" : list; *list; list += *list == ',') {
        char name[128] = "";
        size_t length = strcspn(list, "=,");
        memcpy(name, list, (size_t)min_i64((int64_t)length, sizeof name - 1));
        const char *value = list + length + (list[length] == '=');
        const char *end;
        tres_sum_add(&sum, name,
                     strcmp(name, "mem") == 0 ? scan_memory(value, &end) : scan_count(value, &end));
        list += strcspn(list, ",");
    }
    return tres_sum_end(&sum);
}

// ReqMem ends with c if it is for each CPU, and with n if for each node.
int64_t sacct_cell_memory(const char *cell, const struct tres *tres)
{
    const char *end = "";
    int64_t bytes = sacct_cell_is_unknown(cell) ? -1 : scan_memory(cell, &end);
    int64_t times = 1;
    if (*end == 'c')
        times = max_i64(tres->cpus, 1);
    if (*end == 'n')
        times = max_i64(tres->nodes, 1);
    return (wide_int)bytes * times > MEMORY_MAX ? MEMORY_MAX : bytes * times;
}
