#include "base/io/doc_write.h"

#include <yaml.h>

#include "base/io/doc_read.h"
#include "base/util/memory.h"

struct writer {
    yaml_emitter_t emitter;
    yaml_event_t event;
    size_t open_depth;
};

static bool emit(struct writer *writer, int initialised)
{
    return initialised && yaml_emitter_emit(&writer->emitter, &writer->event);
}

static bool write_text(struct writer *writer, const char *text)
{
    yaml_scalar_style_t style =
        doc_is_null_word(text) ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
    return emit(writer, yaml_scalar_event_initialize(&writer->event, NULL, NULL,
                                                     (const yaml_char_t *)text, -1, 1, 1, style));
}

static bool write_value(struct writer *writer, const struct doc *doc, size_t depth)
{
    if (doc->kind == DOC_TEXT)
        return write_text(writer, doc->text);
    yaml_event_t *event = &writer->event;
    bool is_map = doc->kind == DOC_MAP;
    // A list of jobs reads best with a job on each line.
    bool open = depth < writer->open_depth + (!is_map && depth > 0);
    yaml_mapping_style_t map_style = open ? YAML_BLOCK_MAPPING_STYLE : YAML_FLOW_MAPPING_STYLE;
    yaml_sequence_style_t list_style = open ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE;
    if (!emit(writer, is_map
                          ? yaml_mapping_start_event_initialize(event, NULL, NULL, 1, map_style)
                          : yaml_sequence_start_event_initialize(event, NULL, NULL, 1, list_style)))
        return false;
    for (size_t index = 0; index < doc->count; index++)
        if ((is_map && !write_text(writer, doc->items[index].key)) ||
            !write_value(writer, doc->items[index].value, depth + 1))
            return false;
    return emit(writer, is_map ? yaml_mapping_end_event_initialize(event)
                               : yaml_sequence_end_event_initialize(event));
}

char *doc_yaml(const struct doc *doc, size_t open_depth, struct error *error)
{
    char *yaml = NULL;
    size_t size = 0;
    FILE *file = memory_checked(open_memstream(&yaml, &size));
    struct writer writer = {.open_depth = open_depth};
    yaml_event_t *event = &writer.event;
    memory_checked(yaml_emitter_initialize(&writer.emitter) ? &writer : NULL);
    yaml_emitter_set_output_file(&writer.emitter, file);
    yaml_emitter_set_unicode(&writer.emitter, 1);
    yaml_emitter_set_width(&writer.emitter, -1);
    bool written =
        emit(&writer, yaml_stream_start_event_initialize(event, YAML_UTF8_ENCODING)) &&
        emit(&writer, yaml_document_start_event_initialize(event, NULL, NULL, NULL, 1)) &&
        write_value(&writer, doc, 0) &&
        emit(&writer, yaml_document_end_event_initialize(event, 1)) &&
        emit(&writer, yaml_stream_end_event_initialize(event));
    yaml_emitter_delete(&writer.emitter);
    fclose(file);
    if (written) {
        yaml[size - 1] = '\0';
        return yaml;
    }
    free(yaml);
    error_write(error, false,
                "a name or path is not UTF-8, so it cannot be saved as YAML; rename it");
    return NULL;
}
