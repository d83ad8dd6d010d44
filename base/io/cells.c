// Most cells can be read alone. At the first one that cannot, the whole file is read a second time
// for cells that can be read in only one way, such as 1,5 or 31/01/2026. Their notation is then
// taken for the file's.
#include "base/io/cells.h"

#include "base/util/ascii.h"
#include "base/util/names.h"
#include "base/util/strings.h"

enum { NO_MARK = 0, GROUP_DIGITS = 3 };

static const char DIGITS[] = "0123456789";

// The number at the start of a cell, and what its marks show.
struct number_form {
    bool is_valid;
    size_t length;       // in bytes
    char decimal_mark;   // the mark that this number proves to be decimal, or NO_MARK
    char ambiguous_mark; // the only mark of a number like 1,234, which may group or be decimal
};

// What the cells of a file show about its notation.
struct notation_evidence {
    bool has_decimal_point;
    bool has_decimal_comma;
    bool has_day_first;   // some date is valid only with the day first
    bool has_month_first; // some date is valid only with the month first

    bool has_ambiguous_date; // it is valid in either order, and they give different days
};

static bool is_point_or_comma(char mark)
{
    return mark == '.' || mark == ',';
}

// Returns the size in bytes of the mark at `text`, or 0 if there is none that a digit follows.
static size_t mark_size(const char *text)
{
    static const char *const MARKS[] = {
        ".",
        ",",
        " ",
        "'",
        "\xc2\xa0",     // no-break space
        "\xe2\x80\xaf", // narrow no-break space
        "\xe2\x80\x99", // typographic apostrophe
    };
    if (!*text)
        return 0;

    for (size_t index = 0; index < LENGTH(MARKS); index++) {
        size_t size = strlen(MARKS[index]);
        if (strncmp(text, MARKS[index], size) == 0 && is_digit(text[size]))
            return size;
    }
    return 0;
}

// Returns the form of a number in which every mark is followed by exactly three digits.
static struct number_form grouped_form(size_t length, char group_mark, size_t mark_count)
{
    struct number_form form = {.is_valid = true, .length = length};
    if (!is_point_or_comma(group_mark))
        return form;

    if (mark_count == 1)
        form.ambiguous_mark = group_mark;
    else
        form.decimal_mark = group_mark == '.' ? ',' : '.';
    return form;
}

static struct number_form number_form_of(const char *cell)
{
    size_t length = strspn(cell, DIGITS);
    bool may_be_grouped = length >= 1 && length <= GROUP_DIGITS && cell[0] != '0';
    char group_mark = NO_MARK;
    size_t mark_count = 0;

    for (size_t size = mark_size(cell + length); size > 0; size = mark_size(cell + length)) {
        char mark = cell[length];
        size_t digit_count = strspn(cell + length + size, DIGITS);
        length += size + digit_count;

        bool is_same_mark = group_mark == NO_MARK || mark == group_mark;
        if (may_be_grouped && digit_count == GROUP_DIGITS && is_same_mark) {
            group_mark = mark;
            mark_count++;
            continue;
        }

        // A mark that does not group must be the decimal one, and so the last.
        bool is_last = mark_size(cell + length) == 0;
        if (!is_point_or_comma(mark) || mark == group_mark || !is_last)
            return (struct number_form){.is_valid = false};
        return (struct number_form){.is_valid = true, .length = length, .decimal_mark = mark};
    }
    return grouped_form(length, group_mark, mark_count);
}

static void add_date_evidence(struct notation_evidence *evidence, const char *cell)
{
    int64_t day_first_time = 0;
    int64_t month_first_time = 0;
    bool fits_day_first = date_parse(cell, DATE_DAY_FIRST, &day_first_time) == DATE_READ;
    bool fits_month_first = date_parse(cell, DATE_MONTH_FIRST, &month_first_time) == DATE_READ;

    if (fits_day_first && fits_month_first) {
        if (day_first_time != month_first_time)
            evidence->has_ambiguous_date = true;
    } else if (fits_day_first) {
        evidence->has_day_first = true;
    } else if (fits_month_first) {
        evidence->has_month_first = true;
    }
}

static void add_evidence(struct notation_evidence *evidence, const char *cell)
{
    char decimal_mark = number_form_of(cell).decimal_mark;
    if (decimal_mark == '.')
        evidence->has_decimal_point = true;
    if (decimal_mark == ',')
        evidence->has_decimal_comma = true;

    if (strpbrk(cell, "/-"))
        add_date_evidence(evidence, cell);
}

static struct notation_evidence gather_evidence(const struct cells *cells)
{
    struct notation_evidence evidence = {0};
    struct table table;
    table_open(&table, cells->table->text, cells->table->known);

    // A bad row is reported when the caller's own reading gets to it.
    struct error ignored;
    while (table_next(&table, &ignored) == ROW_READ) {
        for (size_t name = 0; name < table.known.count; name++) {
            bool is_numeric = (cells->numeric_columns >> name) & 1;
            if (is_numeric)
                add_evidence(&evidence, table_cell(&table, name));
        }
    }
    table_close(&table);
    return evidence;
}

static char inferred_decimal_mark(const struct notation_evidence *evidence)
{
    if (evidence->has_decimal_point == evidence->has_decimal_comma)
        return NO_MARK;
    return evidence->has_decimal_point ? '.' : ',';
}

static enum date_order inferred_date_order(const struct notation_evidence *evidence)
{
    if (evidence->has_day_first && evidence->has_month_first)
        return DATE_ORDER_UNKNOWN;
    if (evidence->has_day_first)
        return DATE_DAY_FIRST;
    if (evidence->has_month_first)
        return DATE_MONTH_FIRST;

    // If both orders give the same dates, as for 3/3/2026, either will do.
    return evidence->has_ambiguous_date ? DATE_ORDER_UNKNOWN : DATE_DAY_FIRST;
}

// Fills in what the user has not said of the notation, as far as the file shows it.
static void infer_notation(struct cells *cells)
{
    if (cells->is_inferred)
        return;
    cells->is_inferred = true;

    struct notation_evidence evidence = gather_evidence(cells);
    cells->has_conflicting_marks = evidence.has_decimal_point && evidence.has_decimal_comma;
    if (cells->notation.decimal_mark == NO_MARK)
        cells->notation.decimal_mark = inferred_decimal_mark(&evidence);
    if (cells->notation.dates == DATE_ORDER_UNKNOWN)
        cells->notation.dates = inferred_date_order(&evidence);
}

struct cells cells_init(struct table *table, uint64_t numeric_columns, struct notation notation)
{
    // Where commas separate the cells, only a quoted cell can hold one.
    bool is_comma_free =
        table->separator == ',' && !strchr(table->body, '"') && notation.decimal_mark != ',';
    return (struct cells){
        .table = table,
        .numeric_columns = numeric_columns,
        .notation = notation,
        .is_comma_free = is_comma_free,
    };
}

bool cell_is_missing(const char *cell)
{
    static const char *const WORDS[] = {"",    "-",   "na",   "n/a",  "#n/a",
                                        "nan", "nat", "<na>", "null", "\\n"};
    if (is_digit(*cell))
        return false;

    return names_find_any_case(NAMES(WORDS), cell) != NO_INDEX;
}

static bool is_placeholder(const char *cell)
{
    // Slurm's INFINITE and NO_VAL are the largest unsigned integer and the one below it.
    static const char *const PLACEHOLDERS[] = {
        "2147483647",           "4294967294",           "4294967295", "9223372036854775807",
        "18446744073709551614", "18446744073709551615", "0000-00-00", "0001-01-01"};
    enum { MIN_PLACEHOLDER_LENGTH = 10 };

    // A fraction or a time of day may follow.
    size_t length = strcspn(cell, ". T");
    if (length < MIN_PLACEHOLDER_LENGTH)
        return false;

    for (size_t index = 0; index < LENGTH(PLACEHOLDERS); index++) {
        const char *placeholder = PLACEHOLDERS[index];
        if (substring_is(cell, length, placeholder))
            return true;
    }
    return false;
}

bool cell_has_no_value(const char *cell)
{
    return is_placeholder(cell) || cell_is_missing(cell);
}

bool cells_failed_at(const struct cells *cells, size_t name, struct error *error)
{
    return failed_in(error, cells->table->rows.origin, names_at(cells->table->known, name));
}

// Returns the decimal mark of a file that holds a number like 1,234, or NO_MARK if it is unclear.
static char file_decimal_mark(struct cells *cells, char ambiguous_mark)
{
    if (cells->is_comma_free)
        return '.';

    if (cells->notation.decimal_mark == NO_MARK)
        infer_notation(cells);
    if (cells->notation.decimal_mark != NO_MARK)
        return cells->notation.decimal_mark;
    if (cells->has_conflicting_marks)
        return NO_MARK;

    // Spreadsheets separate cells with semicolons exactly where the comma is decimal.
    char usual_mark = cells->table->separator == ';' ? ',' : '.';
    if (ambiguous_mark == usual_mark)
        return usual_mark;
    return NO_MARK;
}

static bool is_digits_and_points(const char *cell)
{
    while (is_digit(*cell) || *cell == '.')
        cell++;
    return *cell == '\0';
}

// Removes the grouping from the number at the start of the cell, and gives it a decimal point.
static void normalise_number(char *cell, const struct number_form *form)
{
    char *out = cell;
    for (size_t index = 0; index < form->length; index++) {
        if (is_digit(cell[index]))
            *out++ = cell[index];
        else if (cell[index] == form->decimal_mark)
            *out++ = '.';
    }

    const char *rest = cell + form->length;
    memmove(out, rest, strlen(rest) + 1);
}

const char *cells_number(struct cells *cells, size_t name, struct error *error)
{
    char *cell = table_cell(cells->table, name);
    if (cells->is_comma_free && is_digits_and_points(cell))
        return cell;

    // What is no number is left as it is, for the caller's parser to accept or to report.
    struct number_form form = number_form_of(cell);
    if (!form.is_valid)
        return cell;

    if (form.ambiguous_mark != NO_MARK) {
        form.decimal_mark = file_decimal_mark(cells, form.ambiguous_mark);
        if (form.decimal_mark == NO_MARK) {
            error_write(
                error, false,
                "in '%.80s' the %s may be decimal or may group thousands; save the file "
                "without grouping, or put `decimal: point` or `decimal: comma` beside `trace`",
                cell, form.ambiguous_mark == '.' ? "point" : "comma");
            cells_failed_at(cells, name, error);
            return NULL;
        }
    }

    normalise_number(cell, &form);
    return cell;
}

bool cells_quantity(struct cells *cells, size_t name, enum quantity quantity, int64_t *value,
                    struct error *error)
{
    const char *text = cells_number(cells, name, error);
    if (!text)
        return false;
    if (!quantity_parse(quantity, text, value, error))
        return cells_failed_at(cells, name, error);
    return true;
}

enum date_order cells_date_order(struct cells *cells)
{
    if (cells->notation.dates == DATE_ORDER_UNKNOWN)
        infer_notation(cells);
    return cells->notation.dates;
}

// Reads a cell that is not written as a date, and returns whether it is one all the same. That
// takes the user's word; without it, the cell is only counted for cells_check_times.
static bool read_number_as_date(struct cells *cells, const char *cell, int64_t *time)
{
    enum plain_times meaning = cells->notation.plain_times;
    if (meaning == PLAIN_TIMES_ARE_SECONDS)
        return false;

    // One number that cannot be a date shows that they are all seconds.
    if (meaning == PLAIN_TIMES_UNSPECIFIED && cells->other_times > 0)
        return false;

    struct phrase number = phrase_of("%.40s", cell);
    char *comma = strchr(number.text, ',');
    if (comma)
        *comma = '.';

    if (!date_of_number(number.text, cells->notation.zone, time)) {
        cells->other_times++;
        return false;
    }
    cells->date_like_times++;
    return meaning == PLAIN_TIMES_ARE_DATES;
}

bool cells_check_times(const struct cells *cells, struct error *error)
{
    bool all_could_be_dates = cells->date_like_times > 0 && cells->other_times == 0;
    if (cells->notation.plain_times != PLAIN_TIMES_UNSPECIFIED || !all_could_be_dates)
        return true;

    return fail_at(error, cells->table->header,
                   "the times are plain numbers that may be seconds, or may be dates, such as a "
                   "spreadsheet's 46112.375 or 20260331; put `dates: numbers` beside `trace` if "
                   "they are dates, or `dates: none` if they are seconds");
}

// A quick test that spares most numbers the trial of every date layout.
static bool may_be_written_date(const char *cell)
{
    if (strlen(cell) < strlen("1/2/26"))
        return false;

    // A date of digits and points has two points.
    bool has_several_points = strchr(cell, '.') != strrchr(cell, '.');
    return has_several_points || !is_digits_and_points(cell);
}

static enum date_result read_written_date(struct cells *cells, const char *cell, int64_t *time)
{
    if (!may_be_written_date(cell))
        return DATE_UNRECOGNISED;

    const struct time_zone *zone = cells->notation.zone;
    enum date_result result = date_parse_in(cell, cells->notation.dates, zone, time);
    if (result != DATE_NEEDS_ORDER)
        return result;

    enum date_order order = cells_date_order(cells);
    return date_parse_in(cell, order, zone, time);
}

bool cells_date(struct cells *cells, size_t name, bool *is_date, int64_t *time, struct error *error)
{
    const char *cell = table_cell(cells->table, name);
    *is_date = false;

    switch (read_written_date(cells, cell, time)) {
    case DATE_READ:
        *is_date = true;
        return true;
    case DATE_UNRECOGNISED:
        *is_date = read_number_as_date(cells, cell, time);
        return true;
    case DATE_INVALID:
        error_write(error, false, "'%.80s' is no real date and time; write 2026-03-31 14:05:00",
                    cell);
        break;
    case DATE_NEEDS_ORDER:
        error_write(error, false,
                    "in '%.80s' either the day or the month may come first; write dates as "
                    "2026-03-31, or put `dates: day-first` or `dates: month-first` beside `trace`",
                    cell);
        break;
    }
    return cells_failed_at(cells, name, error);
}
