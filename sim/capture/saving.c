#include "sim/capture/saving.h"

#include "base/util/ascii.h"
#include "base/util/date.h"
#include "base/util/utf8.h"
#include "sim/capture/name_order.h"

struct export_writer {
    const struct capture *capture;
    struct pseudonyms pseudonyms;
    byte_array text; // of the value that is being written
    FILE *file;
};

// Writes a byte that could pass for a part of the file's layout as %XX. Different names stay
// different, which `singleton` needs.
static void put_job_name(byte_array *text, const char *name)
{
    bool is_utf8 = utf8_is_valid(name);
    for (const char *byte = name; *byte; byte++) {
        bool is_inner_blank = *byte == ' ' && byte > name && byte[1] && byte[1] != ' ';
        bool is_plain = !is_blank(*byte) && !strchr("=|\"#%\\\x7f", *byte) &&
                        (is_utf8 || (unsigned char)*byte < 0x80);
        if (is_plain || is_inner_blank)
            bytes_append(text, byte, 1);
        else
            bytes_put(text, phrase_of("%%%02X", (unsigned char)*byte).text);
    }
}

// The text lasts until the next is asked for.
static const char *text_to_save(struct export_writer *writer, enum value_kind kind,
                                const char *value)
{
    byte_array *text = &writer->text;
    text->count = 0;
    bytes_put(text, "");
    if (writer->capture->request.anonymizes)
        pseudonyms_replace(&writer->pseudonyms, kind, value, text);
    else if (kind == VALUE_JOB_NAME)
        put_job_name(text, value);
    else
        bytes_put(text, value);

    // A date that says that it is in UTC cannot be taken for another zone's.
    if (kind == VALUE_DATE && is_digit(*value))
        bytes_put(text, "Z");
    utf8_repair(text->items);
    return text->items;
}

// What stands between the parts of a record in a file of one form.
struct punctuation {
    const char *after_key; // NULL in a table, whose keys are in its header
    const char *between_values;
};

static const struct punctuation PUNCTUATION[] = {
    [FORM_SETTINGS] = {.after_key = " = ", .between_values = "\n"},
    [FORM_RECORDS] = {.after_key = "=", .between_values = " "},
    [FORM_JOBS] = {.after_key = "=", .between_values = " "},
    [FORM_TABLE] = {.between_values = "|"},
};

static void write_record(struct export_writer *writer, const struct records *records,
                         const struct record *record, const struct punctuation *punctuation)
{
    const char *separator = "";
    for (size_t place = record->first; place < record->first + record->count; place++) {
        const struct record_value *value = &records->values.items[place];
        if (value->field->kind == VALUE_UNSAVED)
            continue;

        fputs(separator, writer->file);
        if (punctuation->after_key)
            fprintf(writer->file, "%s%s", value->field->key, punctuation->after_key);
        fputs(text_to_save(writer, value->field->kind, value->text), writer->file);
        separator = punctuation->between_values;
    }
    fputs("\n", writer->file);
}

static void write_header(const struct records *table, FILE *file)
{
    const char *separator = "";
    for (size_t column = 0; column < table->columns.count; column++) {
        const struct kept_field *field = table->columns.items[column];
        if (!field || field->kind == VALUE_UNSAVED)
            continue;
        fprintf(file, "%s%s", separator, field->key);
        separator = "|";
    }
    fputs("\n", file);
}

static void write_export(struct export_writer *writer, enum slurm_export export)
{
    const struct export_command *type = &SLURM_EXPORT_COMMANDS[export];
    const struct records *records = &writer->capture->exports[export].records;
    if (type->form == FORM_SETTINGS)
        fprintf(writer->file, "Configuration data as of %sZ\n",
                date_phrase(writer->capture->moment, NULL).text);
    else if (type->form == FORM_TABLE)
        write_header(records, writer->file);
    else if (records->list.count == 0)
        fprintf(writer->file, "%s\n", type->when_empty);

    for (size_t index = 0; index < records->list.count; index++)
        write_record(writer, records, &records->list.items[index], &PUNCTUATION[type->form]);
}

static bool add_exports(struct export_writer *writer, struct folder *folder, struct error *error)
{
    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++) {
        if (!capture_has_file(writer->capture, export))
            continue;

        writer->file = folder_add(folder, SLURM_EXPORT_COMMANDS[export].file, error);
        if (!writer->file)
            return false;
        write_export(writer, export);
    }
    return true;
}

// It is the site's own time, with its offset from UTC.
static const char *text_of_moment(struct capture *capture)
{
    struct phrase utc = date_phrase(capture->moment, NULL);
    if (!capture->request.zone)
        return arena_format(&capture->arena, "%sZ\n", utc.text);

    const struct time_zone *zone = time_zone_find(capture->request.zone);
    return arena_format(&capture->arena, "%s\n", date_phrase(capture->moment, zone).text);
}

static void complete_note(struct capture *capture, struct export_writer *writer)
{
    struct capture_note *note = &capture->note;
    struct arena *arena = &capture->arena;
    note->zone = capture->request.zone;
    note->is_anonymized = capture->request.anonymizes;
    note->user = arena_text(arena, text_to_save(writer, VALUE_USERS, capture->request.user));
    if (capture_has_file(capture, SLURM_HISTORY))
        note->history_from =
            arena_format(arena, "%sZ", date_phrase(capture->history_from, NULL).text);
}

bool capture_save(struct capture *capture, struct folder *folder, struct error *error)
{
    struct export_writer writer = {.capture = capture};
    writer.pseudonyms.lacks_names = capture->note.hidden[HIDDEN_ACCOUNTS] ||
                                    capture->exports[SLURM_ASSOCIATIONS].failure != NULL;
    name_order_apply(capture, &writer.pseudonyms);
    complete_note(capture, &writer);

    // The note comes first, so that no export is ever there without its warnings.
    const char *note = capture_note_write(&capture->note, &capture->arena);
    bool ok = folder_add_text(folder, CAPTURE_NOTE_FILE, note, error) &&
              folder_add_text(folder, "date.txt", text_of_moment(capture), error) &&
              add_exports(&writer, folder, error);

    pseudonyms_free(&writer.pseudonyms);
    array_free(&writer.text);
    return ok;
}
