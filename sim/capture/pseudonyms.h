// Replaces names, for --anonymize. A pseudonym is a word and a number, as in user7. Numbers are
// given in the order in which names are met, so a pseudonym says nothing about its name's spelling,
// and there is no key from which the name could be found again.
//
// Users, groups, accounts, jobs, reservations and paths are always replaced. Other names, such as
// those of partitions, are replaced only if they hold a word from a user's, a group's or an
// account's name.
#pragma once

#include "base/util/bytes.h"
#include "sim/capture/records.h"

// A zeroed one knows no name.
struct pseudonyms {
    struct intern numbered[VALUE_KINDS]; // the names that are replaced
    struct intern private_words;         // in lower case
    struct intern private_node_words;    // of nodes whose names hold a private word only as a whole
    size_t longest_private_word;
    bool lacks_names; // some users and accounts are unknown, so any partition or QOS may be theirs
    byte_array scratch;
};

// Notes the users, groups and accounts in a value. All must be noted before any name is replaced,
// and before the nodes are noted.
void pseudonyms_note(struct pseudonyms *pseudonyms, enum value_kind kind, const char *value);
void pseudonyms_note_node(struct pseudonyms *pseudonyms, const char *node);

// The number of a user or an account, from 1; or 0 for root and for none.
uint32_t pseudonyms_number(struct pseudonyms *pseudonyms, enum value_kind kind, const char *name);

// Appends the value to `text`, with its names replaced.
void pseudonyms_replace(struct pseudonyms *pseudonyms, enum value_kind kind, const char *value,
                        byte_array *text);

void pseudonyms_free(struct pseudonyms *pseudonyms);
