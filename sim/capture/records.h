// What a capture keeps of a command's output: records that have only the listed fields. Nothing
// else is ever stored, so nothing else can be saved.
#pragma once

#include <stdbool.h>

#include "base/util/intern.h"

// What a field holds. That decides how it is saved, and how it is anonymized.
enum value_kind {
    VALUE_PLAIN,   // it names nobody
    VALUE_UNSAVED, // the capture needs it, and the folder does not
    VALUE_DATE,    // in UTC
    VALUE_WORD,    // only its first word is kept, since a sentence or a uid may follow
    VALUE_JOB_NAME,
    VALUE_USER_AND_UID, // as in ada(1001)
    VALUE_PATH,
    VALUE_TRES, // a list that may name licences

    // Each of these is one name, or a list of them.
    VALUE_USERS,
    VALUE_GROUPS,
    VALUE_ACCOUNTS,
    VALUE_RESERVATIONS,
    VALUE_QOS,
    VALUE_PARTITIONS,
    VALUE_FEATURES,
    VALUE_LICENCES,
    VALUE_CLUSTER,
    VALUE_NODES, // or switches, in ranges such as n[1-4]

    VALUE_KINDS,
};

// A list of fields ends with one whose key is NULL.
struct kept_field {
    const char *key; // as Slurm prints it
    enum value_kind kind;
};

struct record_value {
    const struct kept_field *field;
    const char *text;
};

// Its values are `count` in a row, from the place `first`.
struct record {
    size_t first;
    size_t count;
    const char *sort_key; // for records_sort
};

// Zeroed but for `fields`, it is empty.
struct records {
    const struct kept_field *fields;
    ARRAY(const struct kept_field *) columns; // of a table; NULL for one that is not kept
    ARRAY(struct record) list;
    ARRAY(struct record_value) values;
    struct intern texts;
};

// The field that has these `length` bytes for its key, in any case; or NULL.
const struct kept_field *kept_field_find(const struct kept_field *fields, const char *key,
                                         size_t length);

// Begins a new record. The next three functions change that one.
void records_begin(struct records *records);
void records_add(struct records *records, const struct kept_field *field, const char *text,
                 size_t length);

// As records_add, but it replaces an earlier value of the field.
void records_set(struct records *records, const struct kept_field *field, const char *text,
                 size_t length);
void records_drop_last(struct records *records);

// The value of a key in a record; empty if it has none.
const char *records_text(const struct records *records, size_t index, const char *key);

// Sorts by `sort_key`, with the numbers in it taken as numbers. Equals keep their order.
void records_sort(struct records *records);

// Leaves the records empty, and fit for reuse.
void records_clear(struct records *records);
