#include "workloads/sacct_cells.h"

#include <string.h>

#include "base/date.h"
#include "base/decimal.h"
#include "base/format.h"
#include "workloads/sacct_tres.h"
#include "workloads/slurm_words.h"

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

static bool is_unknown(const char *cell)
{
    static const char *const WORDS[] = {
        "Unknown", "None",          "UNLIMITED", "INFINITE", "Partition_Limit",
        "INVALID", "None assigned", "(null)",    "-1"};
    if (!cell || cell_has_no_value(cell))
        return true;
    for (size_t index = 0; !is_digit(*cell) && index < LENGTH(WORDS); index++)
        if (strcasecmp(cell, WORDS[index]) == 0)
            return true;
    return false;
}

static bool is_cut(const char *cell)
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
    return least(decimal_scale(number, is_in_kibi ? 1024 : 1, ROUND_NEAREST), 10 * COUNT_MAX);
}

// Each of these four gives -1 if the cell is of another kind, or says that it is unknown.

static int64_t count_of(const char *cell)
{
    const char *end = "";
    int64_t count = is_unknown(cell) ? -1 : scan_count(cell, &end);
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

// In millionths.
static int64_t bare_number_of(const char *cell)
{
    if (is_unknown(cell) || strchr(cell, ':'))
        return -1;
    struct phrase number = with_decimal_point(cell);
    const char *text = number.text;
    struct decimal digits;
    if (!decimal_scan(&text, &digits) || *text || digits.negative)
        return -1;
    return least(decimal_scale(digits, MILLION, ROUND_NEAREST), DURATION_MAX);
}

static int64_t duration_of(const char *cell)
{
    int64_t duration;
    bool is_read = !is_unknown(cell) && slurm_duration(cell, &duration) && duration != NEVER;
    return is_read ? duration : -1;
}

static int64_t date_of(const char *cell, const struct notation *notation)
{
    if (is_unknown(cell))
        return -1;
    int64_t time = count_of(cell) * SECOND;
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

bool sacct_cell_fits(const struct sacct_row *row, enum sacct_column column, const char *cell)
{
    if (column >= SACCT_USER && column != SACCT_STATE && column != SACCT_EXIT_CODE)
        return true;
    if (is_unknown(cell))
        return true;
    switch (column) {
    case SACCT_ID:
    case SACCT_RAW_ID:
    case SACCT_EXIT_CODE:
    case SACCT_REQ_MEMORY:
        return is_digit(*cell);
    case SACCT_ALLOC_TRES:
    case SACCT_REQ_TRES:
        return strchr(cell, '=') && !is_cut(cell);
    case SACCT_STATE:
        return strspn(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") >= strlen("FAILED");
    case SACCT_ALLOC_GRES:
    case SACCT_REQ_GRES:
        return !is_cut(cell);
    case SACCT_SUBMIT:
    case SACCT_ELIGIBLE:
    case SACCT_START:
    case SACCT_END:
        return date_of(cell, &row->notation) >= 0 || is_zero_date(cell);
    case SACCT_ELAPSED:
    case SACCT_LIMIT:
    case SACCT_SUSPENDED:
        return duration_of(cell) >= 0 || bare_number_of(cell) >= 0;
    default:
        return count_of(cell) >= 0;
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
    return least(lowest, bytes / MIB * MIB);
}

static struct tres tres_of(struct sacct *sacct, const char *list)
{
    struct tres_sum sum = tres_sum_begin(sacct);
    for (list = is_unknown(list) ? "" : list; *list; list += *list == ',') {
        char name[128] = "";
        size_t length = strcspn(list, "=,");
        memcpy(name, list, (size_t)least((int64_t)length, sizeof name - 1));
        const char *value = list + length + (list[length] == '=');
        const char *end;
        tres_sum_add(&sum, name,
                     strcmp(name, "mem") == 0 ? scan_memory(value, &end) : scan_count(value, &end));
        list += strcspn(list, ",");
    }
    return tres_sum_end(&sum);
}

static int64_t first_count(const char *const *cells, enum sacct_column a, enum sacct_column b,
                           enum sacct_column c)
{
    // What was allocated is 0 for a job that never started.
    const enum sacct_column columns[] = {a, b, c};
    int64_t count = -1;
    for (size_t index = 0; index < LENGTH(columns) && count <= 0; index++)
        count = most(count, count_of(cells[columns[index]]));
    return least(count, COUNT_MAX);
}

// ReqMem ends with c if it is for each CPU, and with n if for each node.
static int64_t requested_memory(const char *cell, const struct tres *tres)
{
    const char *end = "";
    int64_t bytes = is_unknown(cell) ? -1 : scan_memory(cell, &end);
    int64_t times = 1;
    if (*end == 'c')
        times = most(tres->cpus, 1);
    if (*end == 'n')
        times = most(tres->nodes, 1);
    return (wide_int)bytes * times > MEMORY_MAX ? MEMORY_MAX : bytes * times;
}

// Older versions give what was allocated in all, and what was asked for each node.
static int64_t gpus_in_gres(const char *const *cells, int64_t nodes)
{
    bool is_total = cells[SACCT_ALLOC_GRES] && strstr(cells[SACCT_ALLOC_GRES], "gpu");
    const char *list = is_total ? cells[SACCT_ALLOC_GRES] : cells[SACCT_REQ_GRES];
    struct arena arena = {0};
    int64_t gpus = 0;
    struct gres gres;
    while (list && *list && gres_next(&list, &gres, &arena))
        if (strcmp(gres.name, "gpu") == 0)
            gpus = least(gpus + gres.count * (is_total ? 1 : most(nodes, 1)), COUNT_MAX);
    arena_free(&arena);
    return gpus > 0 ? gpus : -1;
}

static struct tres size_of(struct sacct *sacct, const char *const *cells)
{
    struct tres requested = tres_of(sacct, cells[SACCT_REQ_TRES]);
    struct tres tres =
        is_unknown(cells[SACCT_ALLOC_TRES]) ? requested : tres_of(sacct, cells[SACCT_ALLOC_TRES]);
    // It was given some type of GPU whether it asked for one or not.
    tres.gpu_model = requested.gpu_model;
    if (tres.cpus < 0)
        tres.cpus = first_count(cells, SACCT_ALLOC_CPUS, SACCT_CPUS, SACCT_REQ_CPUS);
    if (tres.nodes < 0)
        tres.nodes = first_count(cells, SACCT_ALLOC_NODES, SACCT_NODES, SACCT_REQ_NODES);
    if (tres.memory < 0)
        tres.memory = requested_memory(cells[SACCT_REQ_MEMORY], &tres);
    if (tres.gpus < 0)
        tres.gpus = gpus_in_gres(cells, tres.nodes);
    return tres;
}

static const char *lack_in(const struct builder *builder, const char *const *cells)
{
    bool has_size = cells[SACCT_ALLOC_TRES] || cells[SACCT_REQ_TRES] || cells[SACCT_ALLOC_CPUS] ||
                    cells[SACCT_CPUS] || cells[SACCT_REQ_CPUS];
    if (!cells[SACCT_SUBMIT] && !cells[SACCT_START])
        return "no submit times";
    if (!cells[SACCT_ELAPSED] && !cells[SACCT_RAW_ELAPSED] &&
        !(cells[SACCT_START] && cells[SACCT_END]))
        return "no run times";
    if (!has_size && !builder_supplies(builder, FIELD_CPUS) &&
        !builder_supplies(builder, FIELD_GPUS))
        return "nothing of the jobs' sizes";
    return NULL;
}

bool sacct_begin_dump(struct sacct *sacct, const struct sacct_row *header, struct error *error)
{
    const char *const *cells = header->cells;
    struct origin origin = sacct_origin(sacct, header->line);
    const char *lack = lack_in(sacct->trace->builder, cells);
    if (lack)
        return fail_at(error, origin, "this output of sacct has %s; get it with: %s", lack,
                       SACCT_COMMAND);

    bool has_tres = cells[SACCT_ALLOC_TRES] || cells[SACCT_REQ_TRES] || cells[SACCT_ALLOC_GRES] ||
                    cells[SACCT_REQ_GRES];
    if (sacct->dump > 0 && has_tres != sacct->has_tres)
        return fail_at(error, origin,
                       "only some of the joined outputs have AllocTRES, so the others' GPUs are "
                       "unknown; get them all with: %s",
                       SACCT_COMMAND);
    sacct->has_tres = has_tres;
    sacct->dump++;
    if (!cells[SACCT_SUBMIT])
        warn(sacct->trace->warnings,
             "%s lacks Submit, so each job arrives when it really started; better is: %s",
             origin.source, SACCT_COMMAND);
    else if (!has_tres)
        warn(sacct->trace->warnings, "%s lacks AllocTRES, so no job has GPUs; better is: %s",
             origin.source, SACCT_COMMAND);
    return true;
}

static const char *id_of(const char *const *cells)
{
    bool prefers_raw = !cells[SACCT_ID] || (is_cut(cells[SACCT_ID]) &&
                                            !strchr(cells[SACCT_ID], '[') && cells[SACCT_RAW_ID]);
    return prefers_raw ? cells[SACCT_RAW_ID] : cells[SACCT_ID];
}

enum row_kind { ROW_OF_JOB, ROW_OF_STEP, ROW_OF_EITHER };

static enum row_kind kind_of(const char *const *cells)
{
    const char *id = id_of(cells);
    if (id && strchr(id, '['))
        return ROW_OF_JOB;
    if (id && strchr(id, '.'))
        return ROW_OF_STEP;
    if (id && !is_cut(id))
        return ROW_OF_JOB;
    // The dot may be what was cut off, but sacct leaves these cells of a step empty.
    const enum sacct_column of_jobs_only[] = {SACCT_USER, SACCT_PARTITION, SACCT_LIMIT,
                                              SACCT_RAW_LIMIT};
    for (size_t index = 0; index < LENGTH(of_jobs_only); index++)
        if (cells[of_jobs_only[index]])
            return *cells[of_jobs_only[index]] ? ROW_OF_JOB : ROW_OF_STEP;
    const char *name = cells[SACCT_NAME];
    if (name && (strcmp(name, "batch") == 0 || strcmp(name, "extern") == 0))
        return ROW_OF_STEP;
    return id ? ROW_OF_EITHER : ROW_OF_JOB;
}

static bool check_cells(const struct sacct *sacct, const struct sacct_row *row, struct error *error)
{
    struct origin origin = sacct_origin(sacct, row->line);
    for (enum sacct_column column = SACCT_ALLOC_TRES; column < SACCT_USER; column++) {
        const char *cell = row->cells[column];
        int64_t time;
        if (!cell || sacct_cell_fits(row, column, cell))
            continue;
        if (date_parse(cell, row->notation.dates, &time) == DATE_NEEDS_ORDER)
            return fail_at(
                error, origin,
                "%s: '%.80s' may have the day or the month first; put `dates: day-first` "
                "or `dates: month-first` beside `trace`",
                SACCT_TITLES[column], cell);
        return fail_at(error, origin, "%s: '%.80s' %s; get the file with: %s", SACCT_TITLES[column],
                       cell, strchr(cell, '+') ? "is cut short" : "is not as sacct writes it",
                       SACCT_COMMAND);
    }
    const char *constraint = row->cells[SACCT_CONSTRAINTS];
    if (is_cut(constraint))
        return fail_at(error, origin, "constraints: '%.80s' is cut short; get the file with: %s",
                       constraint, SACCT_COMMAND);
    return true;
}

static void read_times(struct sacct *sacct, const struct sacct_row *row,
                       struct sacct_record *record)
{
    const char *const *cells = row->cells;
    record->submit = date_of(cells[SACCT_SUBMIT], &row->notation);
    record->eligible = date_of(cells[SACCT_ELIGIBLE], &row->notation);
    record->start = date_of(cells[SACCT_START], &row->notation);
    record->end = date_of(cells[SACCT_END], &row->notation);
    record->was_never_eligible = cells[SACCT_ELIGIBLE] && record->eligible < 0;
    sacct->has_clock_times |=
        record->start >= 0 && count_of(cells[SACCT_START]) * SECOND != record->start;

    int64_t seconds = count_of(cells[SACCT_RAW_ELAPSED]);
    int64_t bare = bare_number_of(cells[SACCT_ELAPSED]);
    record->has_bare_elapsed = seconds < 0 && bare > 0;
    if (seconds >= 0)
        record->elapsed = least(seconds * SECOND, DURATION_MAX);
    else
        record->elapsed = bare >= 0 ? bare : duration_of(cells[SACCT_ELAPSED]);

    int64_t minutes = count_of(cells[SACCT_RAW_LIMIT]);
    bare = bare_number_of(cells[SACCT_LIMIT]);
    record->has_bare_limit = minutes < 0 && bare > 0;
    if (minutes >= 0)
        record->limit = least(minutes * MINUTE, DURATION_MAX);
    else
        record->limit = bare >= 0 ? bare : duration_of(cells[SACCT_LIMIT]);

    // A bare number of seconds, in millionths, is a duration as it stands.
    bare = bare_number_of(cells[SACCT_SUSPENDED]);
    record->suspended = bare >= 0 ? bare : duration_of(cells[SACCT_SUSPENDED]);
}

static bool state_is(const char *const *cells, const char *state)
{
    return cells[SACCT_STATE] && strncasecmp(cells[SACCT_STATE], state, strlen(state)) == 0;
}

static enum sacct_progress progress_of(const char *const *cells, const struct sacct_record *record)
{
    // Older versions give a job that left the queue a start, but nothing allocated.
    bool had_nothing = (cells[SACCT_ALLOC_TRES] && is_unknown(cells[SACCT_ALLOC_TRES])) ||
                       (cells[SACCT_NODE_LIST] && is_unknown(cells[SACCT_NODE_LIST])) ||
                       (!cells[SACCT_ALLOC_TRES] && state_is(cells, "CANCELLED"));
    bool has_started = record->elapsed > 0 ||
                       (record->start >= 0 && !(had_nothing && record->start == record->end)) ||
                       (!cells[SACCT_START] && state_is(cells, "COMPLETED"));
    if (state_is(cells, "PENDING") && record->elapsed <= 0)
        return SACCT_PENDING;
    if (!has_started)
        return record->end >= 0 || cells[SACCT_STATE] ? SACCT_LEFT_QUEUE : SACCT_PENDING;
    if (cells[SACCT_STATE])
        return state_is(cells, "RUNNING") || state_is(cells, "SUSPENDED") ? SACCT_RUNNING
                                                                          : SACCT_ENDED;
    return cells[SACCT_END] && record->end < 0 ? SACCT_RUNNING : SACCT_ENDED;
}

bool sacct_add_row(struct sacct *sacct, const struct sacct_row *row, struct error *error)
{
    const char *const *cells = row->cells;
    enum row_kind kind = kind_of(cells);
    if (kind == ROW_OF_EITHER)
        return fail_at(error, sacct_origin(sacct, row->line),
                       "JobID: '%.80s' is cut short, so this may be a job or a step of one; get "
                       "the file with: %s",
                       id_of(cells), SACCT_COMMAND);
    sacct->steps += kind == ROW_OF_STEP;
    if (kind == ROW_OF_STEP)
        return true;
    if (!check_cells(sacct, row, error))
        return false;

    struct sacct_record record = sacct_blank(sacct, row->line);
    record.id = sacct_keep(sacct, id_of(cells));
    record.cluster = sacct_keep(sacct, cells[SACCT_CLUSTER]);
    record.user = sacct_keep(sacct, cells[SACCT_USER]);
    record.name = sacct_keep(sacct, cells[SACCT_NAME]);
    record.partition = sacct_keep(sacct, cells[SACCT_PARTITION]);
    if (!is_unknown(cells[SACCT_CONSTRAINTS]))
        record.constraint = sacct_keep(sacct, cells[SACCT_CONSTRAINTS]);
    record.tres = size_of(sacct, cells);
    if (record.tres.nodes > 1 && !is_unknown(cells[SACCT_NODE_LIST]))
        record.node_list = sacct_keep(sacct, cells[SACCT_NODE_LIST]);
    read_times(sacct, row, &record);
    record.progress = progress_of(cells, &record);
    record.timed_out = !cells[SACCT_STATE] || state_is(cells, "TIMEOUT");
    if (!sacct_has_started(&record))
        record.start = -1;
    if (record.progress == SACCT_PENDING || record.progress == SACCT_RUNNING)
        record.end = -1;
    return sacct_add(sacct, &record, error);
}
