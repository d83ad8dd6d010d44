#include "workloads/kubernetes/contents.h"

#include <ctype.h>
#include <string.h>

#include "base/util/format.h"
#include "base/util/names.h"
#include "base/util/strings.h"

// A text is recognised by this many bytes at its start.
enum { MAX_BYTES_SEARCHED = 1 << 16 };

static const struct {
    const char *kind;
    unsigned content;
} KINDS[] = {
    {"Pod", KUBE_HAS_PODS},
    {"PodList", KUBE_HAS_PODS},
    {"Job", KUBE_HAS_JOBS},
    {"JobList", KUBE_HAS_JOBS},
    {"Node", KUBE_HAS_NODES},
    {"NodeList", KUBE_HAS_NODES},
    {"List", 0},
};

// A `kind` under one of these keys is that of another object.
static const char *const REFERENCE_KEYS[] = {"ownerReferences", "involvedObject"};

const char *kube_find_value(const char *start, const char *end, const char *key)
{
    size_t length = strlen(key);
    const char *match = memmem(start, (size_t)(end - start), key, length);
    while (match) {
        const char *after = match + length;
        const char *colon = after + strspn(after, "\"' ");
        if ((match == start || strchr(" \n\"'{,", match[-1])) && *colon == ':')
            return colon + 1 + strspn(colon + 1, "\"' ");
        match = memmem(after, (size_t)(end - after), key, length);
    }
    return NULL;
}

size_t kube_kind_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]))
        length++;
    return length;
}

bool kube_text_recognise(const struct text *text)
{
    size_t size = text->size < MAX_BYTES_SEARCHED ? text->size : MAX_BYTES_SEARCHED;
    const char *end = text->bytes + size;
    if (!kube_find_value(text->bytes, end, "apiVersion"))
        return false;
    return kube_find_value(text->bytes, end, "kind") ||
           kube_find_value(text->bytes, end, "items") ||
           kube_find_value(text->bytes, end, "metadata");
}

// Returns the end of a list of flat maps, or of one such map, that starts at `value`.
static const char *end_of_reference(const struct text *text, const char *value)
{
    if (*value == '[' || *value == '{')
        return value + strcspn(value, *value == '[' ? "]" : "}");
    if (*value != '\n')
        return value;

    // In YAML's block style it has the lines that are indented more than its key, counting a dash.
    const char *before = memrchr(text->bytes, '\n', (size_t)(value - text->bytes));
    size_t key_indent = strspn(before ? before + 1 : text->bytes, " -");
    const char *line = value + 1;
    while (*line && strspn(line, " -") > key_indent && !starts_with(line, "---"))
        line = strchr(line, '\n') + 1;
    return line;
}

static unsigned content_of_kind(const char *kind)
{
    struct phrase name = phrase_of("%.*s", (int)kube_kind_length(kind), kind);
    uint32_t row = names_find(NAMES(KINDS), name.text);
    if (row != NO_INDEX)
        return KINDS[row].content;
    return isupper((unsigned char)*kind) ? KUBE_HAS_OTHERS : 0;
}

unsigned kube_text_contents(const struct text *text)
{
    if (!kube_text_recognise(text))
        return 0;

    const char *end = text->bytes + text->size;
    const char *references[LENGTH(REFERENCE_KEYS)]; // the next under each key
    for (size_t key = 0; key < LENGTH(references); key++)
        references[key] = kube_find_value(text->bytes, end, REFERENCE_KEYS[key]);

    unsigned contents = 0;
    const char *referred_until = text->bytes;
    for (const char *kind = kube_find_value(text->bytes, end, "kind"); kind;
         kind = kube_find_value(kind, end, "kind")) {
        for (size_t key = 0; key < LENGTH(references); key++) {
            while (references[key] && references[key] < kind) {
                const char *reference_end = end_of_reference(text, references[key]);
                if (reference_end > referred_until)
                    referred_until = reference_end;
                references[key] = kube_find_value(reference_end, end, REFERENCE_KEYS[key]);
            }
        }

        if (kind > referred_until)
            contents |= content_of_kind(kind);
    }
    return contents;
}
