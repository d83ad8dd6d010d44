#include "loadgen/http/kubeconfig_values.h"

#include <errno.h>
#include <nettle/base64.h>
#include <strings.h>
#include <unistd.h>

#include "base/io/doc_read.h"
#include "base/io/text.h"
#include "base/util/memory.h"

// The errors of libyaml quote nothing, but the reader's own may quote a key or an alias.
static bool fail_without_quoting(const char *path, struct error *error)
{
    if (strstr(error->text, ": not valid YAML: "))
        return false;

    struct origin origin = {.source = path};
    size_t length = strlen(path);
    if (strncmp(error->text, path, length) == 0 && error->text[length] == ':')
        origin.line = strtoul(error->text + length + 1, NULL, 10);
    return fail_at(error, origin,
                   "not a valid kubeconfig; keep to one document, give each key once, and put "
                   "quotes around a value that starts with * or !");
}

bool kubeconfig_read_tree(const char *path, struct arena *arena, const struct doc **root,
                          struct error *error)
{
    struct text text;
    if (!text_load(&text, path, NULL, error))
        return false;

    bool is_read =
        doc_read(text.bytes, (struct origin){.source = path, .line = 1}, arena, root, error);
    text_free(&text);
    if (!is_read)
        return fail_without_quoting(path, error);
    return true;
}

static bool is_empty(const struct doc *value)
{
    if (!value)
        return true;
    if (value->kind == DOC_TEXT)
        return *value->text == '\0';
    return value->count == 0;
}

bool kubeconfig_get(const struct doc *map, const char *key, enum doc_kind kind,
                    const struct doc **value, struct error *error)
{
    static const char *const KIND_NAMES[] = {
        [DOC_TEXT] = "a single value", [DOC_LIST] = "a list", [DOC_MAP] = "a map"};

    const struct doc *found = doc_get(map, key);
    *value = NULL;
    if (is_empty(found))
        return true;
    if (found->kind != kind)
        return fail_at(error, found->origin, "%s must be %s", key, KIND_NAMES[kind]);

    *value = found;
    return true;
}

bool kubeconfig_is_set(const struct doc *map, const char *key)
{
    const struct doc *value = doc_get(map, key);
    if (is_empty(value))
        return false;
    return value->kind != DOC_TEXT || strcasecmp(value->text, "false") != 0;
}

char *kubeconfig_load_file(const char *key, const struct doc *name, struct error *error)
{
    struct arena scratch = {0};
    const char *path = doc_path(name, &scratch);
    const char *cause = access(path, R_OK) == 0 ? "not a file of text" : strerror(errno);

    struct text text;
    bool is_loaded = text_load(&text, path, NULL, error);
    arena_free(&scratch);
    if (!is_loaded) {
        (void)fail_at(error, name->origin,
                      "the file that %s names cannot be read (%s); a relative path starts at "
                      "the kubeconfig's folder",
                      key, cause);
        return NULL;
    }

    char *contents = memory_text(text.bytes);
    text_free(&text);
    return contents;
}

// Returns NULL if the text is not base64.
static const char *decode_base64(const char *encoded, struct arena *arena)
{
    size_t encoded_size = strlen(encoded);
    size_t size = BASE64_DECODE_LENGTH(encoded_size);
    uint8_t *decoded = arena_zeroed(arena, size + 1, 1);

    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &size, decoded, encoded_size, encoded))
        return NULL;
    return base64_decode_final(&decoder) ? (const char *)decoded : NULL;
}

bool kubeconfig_get_pem(const struct doc *map, struct pem_key pem, struct arena *arena,
                        const char **text, struct error *error)
{
    const char *data_key = arena_format(arena, "%s-data", pem.key);
    const struct doc *data;
    const struct doc *file;
    if (!kubeconfig_get(map, data_key, DOC_TEXT, &data, error) ||
        !kubeconfig_get(map, pem.key, DOC_TEXT, &file, error))
        return false;

    *text = NULL;
    if (data) {
        *text = decode_base64(data->text, arena);
        if (!*text || !pem.is_valid(*text))
            return fail_at(error, data->origin,
                           "%s must be the base64 of %s; `kubectl config view` leaves it out "
                           "unless it is given --raw",
                           data_key, pem.expected);
    } else if (file) {
        char *contents = kubeconfig_load_file(pem.key, file, error);
        if (!contents)
            return false;

        *text = arena_text(arena, contents);
        free(contents);
        if (!pem.is_valid(*text))
            return fail_at(error, file->origin, "the file that %s names must hold %s", pem.key,
                           pem.expected);
    }
    return true;
}
