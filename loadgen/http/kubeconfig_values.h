// Reads the values of a kubeconfig. Any of them may be a secret, even one that was put under the
// wrong key. So, unlike those of base/io/doc.h, these errors give the line and never the value.
#pragma once

#include "base/io/doc.h"

// Reads the whole file into a tree in `arena`, which borrows `path`.
bool kubeconfig_read_tree(const char *path, struct arena *arena, const struct doc **root,
                          struct error *error);

// Finds the value under `key`, which must be of this kind. It is NULL if it is missing or empty.
bool kubeconfig_get(const struct doc *map, const char *key, enum doc_kind kind,
                    const struct doc **value, struct error *error);

// Whether the key has a value that is neither empty nor false.
bool kubeconfig_is_set(const struct doc *map, const char *key);

// Loads the file that the value of `key` names. The caller frees the result, or it is NULL.
char *kubeconfig_load_file(const char *key, const struct doc *name, struct error *error);

// Reads what is in base64 under `KEY-data`, or else in the file that `KEY` names. The text is NULL
// if there is neither. It must pass `is_valid`, and `expected` says what that takes.
struct pem_key {
    const char *key;
    bool (*is_valid)(const char *text);
    const char *expected;
};
bool kubeconfig_get_pem(const struct doc *map, struct pem_key pem, struct arena *arena,
                        const char **text, struct error *error);
