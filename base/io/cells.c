#include "base/io/cells.h"

#include "base/util/decimal.h"

// The number at the start of a cell, taken apart at its marks.
struct reading {
    char decimal_mark; // the one that the number proves the file to use; or 0
    char open_mark;    // the one mark of 1,234: decimal or grouping; or 0
    bool valid;
    size_t length;
};

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

// The size in bytes of the separator at `text`, which must be followed by a digit; or 0.
static size_t mark_size(const char *text)
{
    size_t size = *text && strchr("., '", *text)          ? 1
                  : strncmp(text, "\xc2\xa0", 2) == 0     ? 2
                  : strncmp(text, "\xe2\x80\xaf", 3) == 0 ? 3
                  : strncmp(text, "\xe2\x80\x99", 3) == 0 ? 3
                                                          : 0;
    return size && is_digit(text[size]) ? size : 0;
}

static struct reading read_marks(const char *cell)
{
    static const char DIGITS[] = "0123456789";
    size_t length = strspn(cell, DIGITS);
    bool may_group = length >= 1 && length <= 3 && cell[0] != '0';
    char grouping = 0;
    size_t groups = 0;
    for (size_t size; (size = mark_size(cell + length));) {
        char mark = cell[length];
        size_t digits = strspn(cell + length + size, DIGITS);
        length += size + digits;
        if (may_group && digits == 3 && (!grouping || mark == grouping)) {
            grouping = mark;
            groups++;
            continue;
        }
        bool valid = (mark == '.' || mark == ',') && mark != grouping && !mark_size(cell + length);
        return (struct reading){(char)(valid ? mark : 0), 0, valid, length};
    }
    struct reading reading = {.valid = true, .length = length};
    if ((grouping == '.' || grouping == ',') && groups == 1)
        reading.open_mark = grouping;
    else if (grouping == '.' || grouping == ',')
        reading.decimal_mark = other_mark(grouping);
    return reading;
}

struct evidence {
    bool point, comma, day_first, month_first;
    bool order_matters; // the two readings give different gaps between the dates
    bool has_dates;
    int64_t gap; // between the two readings of the first date
};

static void weigh(struct evidence *evidence, const char *cell)
{
    char mark = read_marks(cell).decimal_mark;
    evidence->point |= mark == '.';
    evidence->comma |= mark == ',';
    if (!strpbrk(cell, "/-"))
        return;
    int64_t as_day = 0;
    int64_t as_month = 0;
    bool day_first = date_parse(cell, DATE_DAY_FIRST, &as_day) == DATE_READ;
    bool month_first = date_parse(cell, DATE_MONTH_FIRST, &as_month) == DATE_READ;
    evidence->day_first |= day_first && !month_first;
    evidence->month_first |= month_first && !day_first;
    if (day_first && month_first) {
        evidence->order_matters |= evidence->has_dates && evidence->gap != as_day - as_month;
        evidence->has_dates = true;
        evidence->gap = as_day - as_month;
    }
}

// Reads the whole file a second time, which only a cell that is open to doubt makes necessary.
static void survey(struct cells *cells)
{
    if (cells->surveyed)
        return;
    cells->surveyed = true;
    struct evidence evidence = {0};
    struct table table;
    struct error ignored; // the first reading will come to it
    table_open(&table, cells->table->text, cells->table->known);
    while (table_next(&table, &ignored) == ROW_READ)
        for (size_t name = 0; name < table.known.count; name++)
            if (cells->numeric >> name & 1)
                weigh(&evidence, table_cell(&table, name));
    table_close(&table);

    struct notation *notation = &cells->notation;
    cells->marks_conflict = evidence.point && evidence.comma;
    if (!notation->decimal_mark && evidence.point != evidence.comma)
        notation->decimal_mark = evidence.point ? '.' : ',';
    if (notation->dates != DATE_ORDER_UNKNOWN)
        return;
    if (evidence.day_first != evidence.month_first)
        notation->dates = evidence.day_first ? DATE_DAY_FIRST : DATE_MONTH_FIRST;
    else if (!evidence.day_first && !evidence.order_matters)
        notation->dates = DATE_DAY_FIRST;
}

struct cells cells_of(struct table *table, uint64_t numeric, struct notation notation)
{
    bool plain = csv_get_delim(&table->rows.parser) == ',' && !strchr(table->body, '"') &&
                 notation.decimal_mark != ',';
    return (struct cells){.table = table, .numeric = numeric, .notation = notation, .plain = plain};
}

bool cell_is_missing(const char *cell)
{
    static const char *const WORDS[] = {"",    "-",   "na",   "n/a",  "#n/a",
                                        "nan", "nat", "<na>", "null", "\\n"};
    for (size_t index = 0; !is_digit(*cell) && index < LENGTH(WORDS); index++)
        if (strcasecmp(cell, WORDS[index]) == 0)
            return true;
    return false;
}

bool cell_has_no_value(const char *cell)
{
    // Slurm's INFINITE and NO_VAL are the largest unsigned integer and the one below it.
    static const char *const MARKS[] = {
        "2147483647",           "4294967294",           "4294967295", "9223372036854775807",
        "18446744073709551614", "18446744073709551615", "0000-00-00", "0001-01-01"};
    size_t length = strcspn(cell, ". T");
    for (size_t index = 0; length >= strlen(MARKS[0]) && index < LENGTH(MARKS); index++)
        if (strlen(MARKS[index]) == length && strncmp(cell, MARKS[index], length) == 0)
            return true;
    return cell_is_missing(cell);
}

bool cells_blame(const struct cells *cells, size_t name, struct error *error)
{
    return failed_in(error, cells->table->rows.origin, names_at(cells->table->known, name));
}

// The decimal mark of a file that holds a number like 1,234; 0 if there is no telling.
static char settle_mark(struct cells *cells, char open_mark)
{
    if (cells->plain)
        return '.';
    if (!cells->notation.decimal_mark)
        survey(cells);
    if (cells->notation.decimal_mark || cells->marks_conflict)
        return cells->notation.decimal_mark;
    // Spreadsheets separate with semicolons exactly where the comma is decimal.
    char usual = csv_get_delim(&cells->table->rows.parser) == ';' ? ',' : '.';
    return (char)(open_mark == usual ? usual : 0);
}

static bool is_plain_number(const char *cell)
{
    while (is_digit(*cell) || *cell == '.')
        cell++;
    return !*cell;
}

const char *cells_number(struct cells *cells, size_t name, struct error *error)
{
    char *cell = table_cell(cells->table, name);
    if (cells->plain && is_plain_number(cell))
        return cell;
    struct reading reading = read_marks(cell);
    if (!reading.valid)
        return cell;
    if (reading.open_mark && !(reading.decimal_mark = settle_mark(cells, reading.open_mark))) {
        error_write(error, false,
                    "in '%.80s' the %s may be decimal or may group thousands; save the file "
                    "without grouping, or put `decimal: point` or `decimal: comma` beside `trace`",
                    cell, reading.open_mark == '.' ? "point" : "comma");
        cells_blame(cells, name, error);
        return NULL;
    }
    char *end = cell;
    for (size_t index = 0; index < reading.length; index++)
        if (is_digit(cell[index]) || cell[index] == reading.decimal_mark)
            *end++ = (char)(is_digit(cell[index]) ? cell[index] : '.');
    memmove(end, cell + reading.length, strlen(cell + reading.length) + 1);
    return cell;
}

bool cells_quantity(struct cells *cells, size_t name, enum quantity quantity, int64_t *value,
                    struct error *error)
{
    const char *text = cells_number(cells, name, error);
    return text &&
           (quantity_parse(quantity, text, value, error) || cells_blame(cells, name, error));
}

enum date_order cells_date_order(struct cells *cells)
{
    if (cells->notation.dates == DATE_ORDER_UNKNOWN)
        survey(cells);
    return cells->notation.dates;
}

// For a cell that is not spelt as a date: whether it is one all the same.
static bool is_date_as_number(struct cells *cells, size_t name, int64_t *time)
{
    enum plain_times meaning = cells->notation.plain_times;
    bool is_settled = meaning == PLAIN_TIMES_ARE_SECONDS ||
                      (meaning == PLAIN_TIMES_UNSAID && cells->other_times > 0);
    if (is_settled)
        return false;
    struct phrase number = phrase_of("%.40s", table_cell(cells->table, name));
    char *comma = strchr(number.text, ',');
    if (comma)
        *comma = '.';
    bool is_date_like = date_of_number(number.text, cells->notation.zone, time);
    cells->date_like_times += is_date_like;
    cells->other_times += !is_date_like;
    return is_date_like && meaning == PLAIN_TIMES_ARE_DATES;
}

bool cells_check_times(const struct cells *cells, struct error *error)
{
    if (cells->notation.plain_times != PLAIN_TIMES_UNSAID || cells->other_times > 0 ||
        cells->date_like_times == 0)
        return true;
    return fail_at(error, cells->table->header,
                   "the times are plain numbers that may be seconds, or may be dates, such as a "
                   "spreadsheet's 46112.375 or 20260331; put `dates: numbers` beside `trace` if "
                   "they are dates, or `dates: none` if they are seconds");
}

bool cells_date(struct cells *cells, size_t name, bool *is_date, int64_t *time, struct error *error)
{
    const char *cell = table_cell(cells->table, name);
    const struct time_zone *zone = cells->notation.zone;
    // The shortest date is 1/2/26, and one of digits and points has two points.
    bool may_be_date =
        strlen(cell) >= 6 && !(is_plain_number(cell) && strchr(cell, '.') == strrchr(cell, '.'));
    enum date_result result =
        may_be_date ? date_parse_in(cell, cells->notation.dates, zone, time) : DATE_NOT_ONE;
    if (result == DATE_NEEDS_ORDER)
        result = date_parse_in(cell, cells_date_order(cells), zone, time);
    *is_date =
        result == DATE_READ || (result == DATE_NOT_ONE && is_date_as_number(cells, name, time));
    if (result == DATE_READ || result == DATE_NOT_ONE)
        return true;
    if (result == DATE_INVALID)
        error_write(error, false, "'%.80s' is no real date and time; write 2026-03-31 14:05:00",
                    cell);
    else
        error_write(error, false,
                    "in '%.80s' either the day or the month may come first; write dates as "
                    "2026-03-31, or put `dates: day-first` or `dates: month-first` beside `trace`",
                    cell);
    return cells_blame(cells, name, error);
}
