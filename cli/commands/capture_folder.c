#include "cli/commands/capture_folder.h"

#include "sim/scenario/site/capture_note.h"
#include "sim/scenario/site/folder.h"

bool capture_read_timeout(struct call *call, int64_t *timeout)
{
    struct number_option option = {.option = OPTION_COMMAND_TIMEOUT,
                                   .quantity = QUANTITY_DURATION,
                                   .number = timeout,
                                   .default_value = MINUTE,
                                   .example = "5m"};
    return options_read_numbers(&call->options, &option, 1, &call->error);
}

static bool check_folder(const struct folder *folder, struct error *error)
{
    if (folder_has_result(folder) && !folder_lists(folder, CAPTURE_NOTE_FILE))
        return fail(error, "%s holds a result, and not a capture; name a new or empty folder",
                    folder_path(folder));
    return folder_check(folder, error);
}

struct folder *capture_folder_open(struct call *call)
{
    struct folder *folder =
        guarded_folder_open(call->options.operands.items[0], true, &call->error);
    if (!folder || check_folder(folder, &call->error))
        return folder;

    guarded_folder_close(folder);
    return NULL;
}

void capture_warn_of_added_files(const struct folder *folder, struct call *call)
{
    struct site_folder listing;
    struct error ignored;
    site_folder_read(&listing, folder_path(folder), &call->options.arena, &ignored);
    for (size_t index = 0; index < listing.count; index++)
        if (!folder_lists(folder, listing.files[index].name))
            warn(&call->warnings, "%s is not a part of the capture, and is not anonymized",
                 listing.files[index].path);
}

void capture_print_json(const struct folder *folder, json_t *files, json_t *failures,
                        const struct call *call)
{
    json_t *summary = json_object();
    json_put(summary, "folder", json_of_text(folder_path(folder)));
    json_put(summary, "anonymized", json_boolean(option_given(&call->options, OPTION_ANONYMIZE)));
    json_put(summary, "files", files);
    json_put(summary, "failures", failures);

    json_t *warnings = json_put(summary, "warnings", json_array());
    for (size_t index = 0; index < intern_count(&call->warnings.texts); index++)
        json_array_append_new(warnings, json_of_text(intern_at(&call->warnings.texts, index)));

    json_write(summary, stdout);
    json_decref(summary);
}
