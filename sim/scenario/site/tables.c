// Slurm's own forms are first rewritten, line for line, as text that base/io/table.h can read.
#include "sim/scenario/site/tables.h"

#include "base/io/cells.h"
#include "base/util/strings.h"
#include "sim/scenario/site/lines.h"
#include "sim/scenario/site/titles.h"

struct plain_table {
    byte_array bytes;
    ARRAY(size_t) lines; // where each starts in `bytes`
    bool was_fixed_width;
};

static size_t line_length(const char *line)
{
    return strcspn(line, "\n");
}

// In fixed width, the header is underlined by a run of dashes for each column.
static bool is_underline(const char *line)
{
    return line[0] == '-' && line[strspn(line, "- ")] == '\n';
}

// Slurm quotes nothing, so a quote in a reason is plain text.
static void append_unquoted(byte_array *bytes, const char *start, size_t length)
{
    for (size_t index = 0; index < length; index++)
        array_push(bytes, start[index] == '"' ? '\'' : start[index]);
}

static void append_fixed_width(byte_array *bytes, const char *line, const char *underline)
{
    size_t length = line_length(line);
    size_t start = 0;
    while (underline[start] == '-') {
        size_t width = strspn(underline + start, "-");
        for (size_t place = start; place < start + width && place < length; place++)
            append_unquoted(bytes, line[place] == '|' ? "/" : line + place, 1);
        array_push(bytes, '|');
        start += width + strspn(underline + start + width, " ");
    }
}

// The length of the line's first `cells` cells, or of all of it.
static size_t length_of_cells(const char *line, size_t cells)
{
    size_t length = 0;
    for (size_t bars = 0; line[length] != '\n'; length++) {
        bars += line[length] == '|';
        if (bars == cells)
            break;
    }
    return length;
}

static size_t count_cells(const char *line)
{
    size_t cells = 1;
    for (; *line != '\n'; line++)
        cells += *line == '|';
    return cells;
}

static void make_plain(struct plain_table *plain, const struct text *text, enum export_kind kind)
{
    const char *header = export_table_header(text);
    bool is_unquoted = header && count_cells(header) > 1 && header[strcspn(header, "\"\n")] != '"';

    // The reason for an event may hold bars. It comes after all that is read.
    size_t cells = is_unquoted && kind == EXPORT_EVENTS ? count_cells(header) : SIZE_MAX;

    const char *underline = header && is_underline(next_line(header)) ? next_line(header) : NULL;
    plain->was_fixed_width = underline != NULL;
    for (const char *line = text->bytes; *line; line = next_line(line)) {
        array_push(&plain->lines, plain->bytes.count);
        if (underline) {
            if (line >= header && !is_underline(line))
                append_fixed_width(&plain->bytes, line, underline);
        } else if (is_unquoted) {
            append_unquoted(&plain->bytes, line, length_of_cells(line, cells));
        } else {
            bytes_append(&plain->bytes, line, line_length(line));
        }
        array_push(&plain->bytes, '\n');
    }

    for (int padding = 0; padding < TEXT_PADDING; padding++)
        array_push(&plain->bytes, '\0');
}

struct table_reader {
    const struct table_layout *layout;
    struct plain_table plain;
    ARRAY(struct long_title) titles; // the layout's, each as its own short form; then long forms
    struct table table;
    struct cells dates;
    struct arena *arena;
    struct warnings *warnings;
};

static void list_titles(struct table_reader *reader)
{
    struct names own = reader->layout->titles;
    for (size_t index = 0; index < own.count; index++) {
        const char *title = names_at(own, index);
        array_push(&reader->titles, (struct long_title){.title = title, .short_title = title});
    }
    for (size_t index = 0; index < LONG_TITLE_COUNT; index++)
        if (names_find(own, LONG_TITLES[index].short_title) != NO_INDEX)
            array_push(&reader->titles, LONG_TITLES[index]);
}

// Whether the table has a column with this title, or with a long form of it.
static bool has_column(const struct table_reader *reader, const char *title)
{
    for (size_t name = 0; name < reader->titles.count; name++)
        if (strcasecmp(reader->titles.items[name].short_title, title) == 0 &&
            table_has(&reader->table, name))
            return true;
    return false;
}

// A bit for each title whose column holds dates.
static uint64_t date_columns(const struct table_layout *layout)
{
    static const char *const TITLES[] = {"timestart", "timeend"};

    uint64_t columns = 0;
    for (size_t index = 0; index < LENGTH(TITLES); index++) {
        uint32_t name = names_find(layout->titles, TITLES[index]);
        if (name != NO_INDEX)
            columns |= UINT64_C(1) << name;
    }
    return columns;
}

// Copies a cell. A date such as 12/01/2026 is rewritten as Slurm has it, if the table's other dates
// show whether the day or the month comes first.
static const char *copy_cell(struct table_reader *reader, const char *cell)
{
    int64_t date;
    bool needs_order = reader->dates.numeric_columns &&
                       date_parse(cell, DATE_ORDER_UNKNOWN, &date) == DATE_NEEDS_ORDER;
    if (needs_order && date_parse(cell, cells_date_order(&reader->dates), &date) == DATE_READ)
        return arena_text(reader->arena, date_phrase(date, NULL).text);
    return arena_text(reader->arena, cell);
}

// The spaces with which a cell of the current row begins. The table itself drops them.
static const char *indent_of(const struct table_reader *reader, size_t name)
{
    const struct table *table = &reader->table;
    size_t offset = reader->plain.lines.items[table->rows.origin.line - 1];
    const char *cell = reader->plain.bytes.items + offset;
    for (size_t passed = 0; passed < table->columns[name] && *cell != '\n'; cell++)
        passed += *cell == table->separator;

    cell += *cell == '"';
    return arena_copy(reader->arena, cell, strspn(cell, " "));
}

static void push_text(item_array *items, const char *key, const char *text, struct origin origin,
                      struct arena *arena)
{
    const struct doc *value = doc_text(arena, text, origin);
    array_push(items, (struct doc_item){.key = key, .origin = origin, .value = value});
}

static bool read_cells(struct table_reader *reader, item_array *cells, struct error *error)
{
    struct table *table = &reader->table;
    struct origin origin = table->rows.origin;

    for (size_t name = 0; name < table->known.count; name++) {
        const char *title = reader->titles.items[name].short_title;
        const char *cell = table_cell(table, name);
        if (!*cell)
            continue;

        bool is_cut = reader->plain.was_fixed_width && cell[strlen(cell) - 1] == '+';
        if (is_cut)
            return fail_at(error, origin, "'%.80s' is cut short to fit the column %s", cell,
                           table->titles.items[table->columns[name]]);
        push_text(cells, title, copy_cell(reader, cell), origin, reader->arena);

        if (reader->layout->kind == EXPORT_SHARES && strcmp(title, "account") == 0)
            push_text(cells, "indent", indent_of(reader, name), origin, reader->arena);
    }
    return true;
}

static bool check_columns(const struct table_reader *reader, struct error *error)
{
    const struct table *table = &reader->table;
    for (size_t name = 0; name < reader->layout->required; name++)
        if (!has_column(reader, names_at(table->known, name)))
            return fail_at(error, table->header, "the table has no column `%s`",
                           names_at(table->known, name));
    return table_check_header(table, error);
}

static void warn_of_missing_columns(const struct table_reader *reader)
{
    const struct table_layout *layout = reader->layout;
    const char *missing = NULL;
    for (size_t index = 0; index < layout->usual.count; index++) {
        const char *title = names_at(layout->usual, index);
        if (!has_column(reader, title))
            missing = missing ? arena_format(reader->arena, "%s, %s", missing, title) : title;
    }

    if (missing)
        warn(reader->warnings,
             "%s: the table has no column for %s, so whatever the site sets there is left out. "
             "Export it with: %s",
             reader->table.header.source, missing, EXPORT_TYPES[layout->kind].command);
}

static void warn_of_unknown_limits(const struct table_reader *reader)
{
    const struct table *table = &reader->table;
    for (size_t column = 0; reader->layout->usual.count > 0 && column < table->titles.count;
         column++) {
        const char *title = table->titles.items[column];
        bool is_limit = starts_with_any_case(title, "Max") || starts_with_any_case(title, "Grp") ||
                        starts_with_any_case(title, "Min");
        if (is_limit && !table_knows(table, column))
            warn(reader->warnings, "%s: the column %.80s is no known limit, and is passed over",
                 table->header.source, title);
    }
}

// Every site has the QOS `normal`, and the account and the user `root`.
static bool check_has_rows(const struct table_reader *reader, const item_array *rows,
                           struct error *error)
{
    enum export_kind kind = reader->layout->kind;
    if (rows->count > 0 || kind == EXPORT_EVENTS || kind == EXPORT_PAST_RESERVATIONS)
        return true;
    return fail_at(
        error, reader->table.header,
        "the table has a header and no rows, so it is cut short, or PrivateData hides them");
}

static bool read_rows(struct table_reader *reader, item_array *rows, struct error *error)
{
    if (!check_columns(reader, error))
        return false;
    warn_of_missing_columns(reader);
    warn_of_unknown_limits(reader);

    item_array cells = {0};
    enum row_result result;
    while ((result = table_next(&reader->table, error)) == ROW_READ) {
        cells.count = 0;
        if (!read_cells(reader, &cells, error))
            break;

        struct origin origin = reader->table.rows.origin;
        const struct doc *row =
            doc_of_items(reader->arena, DOC_MAP, cells.items, cells.count, origin);
        array_push(rows, (struct doc_item){.origin = origin, .value = row});
    }
    array_free(&cells);
    return result == ROW_END && check_has_rows(reader, rows, error);
}

// The first row whose cluster differs from that of an earlier one; or NULL.
static const struct doc *find_second_cluster(const item_array *rows)
{
    const char *first = NULL;
    for (size_t index = 0; index < rows->count; index++) {
        const char *cluster = row_text(rows->items[index].value, "cluster");
        if (first && cluster && strcasecmp(cluster, first) != 0)
            return rows->items[index].value;
        if (cluster)
            first = cluster;
    }
    return NULL;
}

// For a table that has only one cluster.
static bool check_is_own_cluster(const item_array *rows, const char *name, struct error *error)
{
    for (size_t index = 0; name && index < rows->count; index++) {
        const char *cluster = row_text(rows->items[index].value, "cluster");
        if (cluster && strcasecmp(cluster, name) != 0)
            return fail_at(error, rows->items[index].origin,
                           "the table is of the cluster %.80s, but the ClusterName is %.80s",
                           cluster, name);
    }
    return true;
}

// One database may serve several clusters.
static bool keep_own_cluster(item_array *rows, const char *name, struct error *error)
{
    const struct doc *second = find_second_cluster(rows);
    if (!second)
        return check_is_own_cluster(rows, name, error);
    if (!name)
        return fail_at(error, second->origin,
                       "the table is of several clusters, and no ClusterName says which this is; "
                       "add Cluster=NAME to the command");

    size_t kept = 0;
    for (size_t index = 0; index < rows->count; index++) {
        const char *cluster = row_text(rows->items[index].value, "cluster");
        if (cluster && strcasecmp(cluster, name) != 0)
            continue;
        rows->items[kept] = rows->items[index];
        kept++;
    }

    rows->count = kept;
    if (kept == 0)
        return fail_at(error, second->origin,
                       "the table is of several clusters, and none is %.80s, the ClusterName",
                       name);
    return true;
}

const struct doc *export_table_read(const struct site_reader *site, const char *path,
                                    const struct table_layout *layout, struct error *error)
{
    const struct text *text = file_cache_text(site->files, path, NULL, error);
    if (!text)
        return NULL;

    struct table_reader reader = {
        .layout = layout, .arena = site->arena, .warnings = site->warnings};
    list_titles(&reader);
    make_plain(&reader.plain, text, layout->kind);
    struct text plain = {.path = path,
                         .bytes = reader.plain.bytes.items,
                         .size = reader.plain.bytes.count - TEXT_PADDING};
    table_open(&reader.table, &plain, NAMES_OF(reader.titles.items, reader.titles.count));
    reader.dates = cells_init(&reader.table, date_columns(layout), (struct notation){0});

    item_array rows = {0};
    const struct doc *list = NULL;
    if (read_rows(&reader, &rows, error) &&
        keep_own_cluster(&rows, site->folder->cluster_name, error))
        list = doc_of_items(site->arena, DOC_LIST, rows.items, rows.count, reader.table.header);
    else
        export_advise(layout->kind, error);

    array_free(&rows);
    table_close(&reader.table);
    array_free(&reader.titles);
    array_free(&reader.plain.bytes);
    array_free(&reader.plain.lines);
    return list;
}
