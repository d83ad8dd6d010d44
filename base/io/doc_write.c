#include "base/io/doc_write.h"

#include <string.h>
#include <yaml.h>

#include "base/io/doc_read.h"
#include "base/util/memory.h"

// Arguments for libyaml.
enum { IMPLICIT = 1, UNTIL_ZERO_BYTE = -1, UNLIMITED_WIDTH = -1 };

// After a failure, nothing more is emitted, so it is enough to check once at the end.
struct yaml_writer {
    yaml_emitter_t emitter;
    size_t block_depth;
    bool has_failed;
};

// Emits and releases an event. `is_made` is what libyaml's function to initialise it returned.
static void emit(struct yaml_writer *writer, yaml_event_t *event, bool is_made)
{
    if (!is_made)
        writer->has_failed = true;
    else if (writer->has_failed)
        yaml_event_delete(event);
    else
        writer->has_failed = !yaml_emitter_emit(&writer->emitter, event);
}

static void write_value(struct yaml_writer *writer, const struct doc *doc, size_t depth);

static void write_text(struct yaml_writer *writer, const char *text)
{
    yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;
    if (doc_is_null_word(text))
        style = YAML_SINGLE_QUOTED_SCALAR_STYLE;
    if (strchr(text, '\n'))
        style = YAML_LITERAL_SCALAR_STYLE;

    yaml_event_t event;
    bool is_made = yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text,
                                                UNTIL_ZERO_BYTE, IMPLICIT, IMPLICIT, style);
    emit(writer, &event, is_made);
}

static void write_map(struct yaml_writer *writer, const struct doc *map, size_t depth)
{
    bool is_block = depth < writer->block_depth;
    yaml_mapping_style_t style = is_block ? YAML_BLOCK_MAPPING_STYLE : YAML_FLOW_MAPPING_STYLE;

    yaml_event_t event;
    emit(writer, &event, yaml_mapping_start_event_initialize(&event, NULL, NULL, IMPLICIT, style));
    for (size_t index = 0; index < map->count; index++) {
        write_text(writer, map->items[index].key);
        write_value(writer, map->items[index].value, depth + 1);
    }
    emit(writer, &event, yaml_mapping_end_event_initialize(&event));
}

static void write_list(struct yaml_writer *writer, const struct doc *list, size_t depth)
{
    // Lists keep the block style one level deeper, for a list of jobs reads best with one per line.
    bool is_block = writer->block_depth > 0 && depth <= writer->block_depth;
    yaml_sequence_style_t style = is_block ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE;

    yaml_event_t event;
    emit(writer, &event, yaml_sequence_start_event_initialize(&event, NULL, NULL, IMPLICIT, style));
    for (size_t index = 0; index < list->count; index++)
        write_value(writer, list->items[index].value, depth + 1);
    emit(writer, &event, yaml_sequence_end_event_initialize(&event));
}

static void write_value(struct yaml_writer *writer, const struct doc *doc, size_t depth)
{
    if (doc->kind == DOC_TEXT)
        write_text(writer, doc->text);
    else if (doc->kind == DOC_MAP)
        write_map(writer, doc, depth);
    else
        write_list(writer, doc, depth);
}

static bool write_document(FILE *file, const struct doc *doc, size_t block_depth)
{
    struct yaml_writer writer = {.block_depth = block_depth};
    if (!yaml_emitter_initialize(&writer.emitter))
        memory_exhausted();
    yaml_emitter_set_output_file(&writer.emitter, file);
    yaml_emitter_set_unicode(&writer.emitter, true);
    yaml_emitter_set_width(&writer.emitter, UNLIMITED_WIDTH);

    yaml_event_t event;
    emit(&writer, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
    emit(&writer, &event, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, IMPLICIT));
    write_value(&writer, doc, 0);
    emit(&writer, &event, yaml_document_end_event_initialize(&event, IMPLICIT));
    emit(&writer, &event, yaml_stream_end_event_initialize(&event));

    yaml_emitter_delete(&writer.emitter);
    return !writer.has_failed;
}

char *doc_to_yaml(const struct doc *doc, size_t block_depth, struct error *error)
{
    char *yaml = NULL;
    size_t size = 0;
    FILE *file = memory_checked(open_memstream(&yaml, &size));
    bool is_written = write_document(file, doc, block_depth);
    fclose(file);

    if (!is_written) {
        free(yaml);
        fail(error, "a name or path is not UTF-8, so it cannot be saved as YAML; rename it");
        return NULL;
    }

    yaml[size - 1] = '\0'; // removes the last line end
    return yaml;
}
