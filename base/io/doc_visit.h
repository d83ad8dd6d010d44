// Reads the objects of a YAML or JSON text one at a time, because a tree of a long list would take
// many times the text's size. The text may have any number of documents.
#pragma once

#include <string.h>

#include "base/io/doc.h"

struct doc_visitor {
    // Gets each item of a document that is a list, or of the list under `list_key` in a document
    // that is a map. After those it gets that map, in which the list is then empty. A tree lasts
    // only for the call. Returning false stops the reading.
    bool (*visit)(void *context, const struct doc *doc, struct error *error);
    void *context;
    const char *list_key;

    // A list or map under one of these keys is left out, at any depth. That saves time.
    struct names unwanted;
};

// `start` is where the text begins. The trees borrow `start.source`.
bool doc_visit_yaml(const char *text, size_t size, struct origin start,
                    const struct doc_visitor *visitor, struct error *error);

// The same for JSON, which it reads ten times as fast.
bool doc_visit_json_part(const char *text, size_t size, struct origin start,
                         const struct doc_visitor *visitor, struct error *error);

// The same for the whole of a string.
static inline bool doc_visit_json(const char *text, struct origin start,
                                  const struct doc_visitor *visitor, struct error *error)
{
    return doc_visit_json_part(text, strlen(text), start, visitor, error);
}
