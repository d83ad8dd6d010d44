#include "sim/capture/pseudonyms.h"

#include <ctype.h>

#include "base/util/ascii.h"
#include "base/util/format.h"
#include "base/util/names.h"
#include "base/util/strings.h"
#include "sim/scenario/site/site_reader.h"

#define NODE_WORD "anon"
#define LICENCE_TRES "license/"

// A private word of this length is looked for anywhere in a name. A shorter one must stand alone.
enum { DISTINCTIVE_LENGTH = 4 };

static const struct name_type {
    const char *word;       // with which its pseudonyms begin
    const char *separators; // between the names of a list
    bool is_always_replaced;
    bool ignores_case;
} NAME_TYPES[VALUE_KINDS] = {
    [VALUE_JOB_NAME] = {"job", .separators = "", .is_always_replaced = true},
    [VALUE_PATH] = {"/path", .separators = "", .is_always_replaced = true},
    [VALUE_USERS] = {"user", .separators = ",", .is_always_replaced = true},
    [VALUE_GROUPS] = {"group", .separators = ",", .is_always_replaced = true},
    [VALUE_ACCOUNTS] = {"account", .separators = ",", .is_always_replaced = true,
                        .ignores_case = true},
    [VALUE_RESERVATIONS] = {"reservation", .separators = ",", .is_always_replaced = true},
    [VALUE_QOS] = {"qos", .separators = ",", .ignores_case = true},
    [VALUE_PARTITIONS] = {"partition", .separators = ","},
    [VALUE_FEATURES] = {"feature", .separators = ",&|*[]()!"},
    [VALUE_LICENCES] = {"licence", .separators = ",;|:*"},
    [VALUE_CLUSTER] = {"cluster", .separators = "", .ignores_case = true},
};

// These say that there is no name, or stand for all.
static bool is_placeholder(const char *value)
{
    static const char *const PLACEHOLDERS[] = {"", "(null)", "N/A", "ALL", "None assigned"};
    return names_find(NAMES(PLACEHOLDERS), value) != NO_INDEX;
}

static bool is_letter(char byte)
{
    return isalpha((unsigned char)byte) || (unsigned char)byte >= 0x80;
}

static size_t count_letters(const char *text)
{
    size_t length = 0;
    while (is_letter(text[length]))
        length++;
    return length;
}

// The copy lasts until the next is made.
static char *scratch_copy(struct pseudonyms *pseudonyms, const char *name, size_t length,
                          bool in_lower_case)
{
    pseudonyms->scratch.count = 0;
    bytes_append(&pseudonyms->scratch, name, length);
    for (char *byte = pseudonyms->scratch.items; in_lower_case && *byte; byte++)
        *byte = (char)tolower((unsigned char)*byte);
    return pseudonyms->scratch.items;
}

// Every site has a root, as a user and as the top of its accounts, and the rules treat it apart.
static uint32_t number_of(struct pseudonyms *pseudonyms, enum value_kind kind, const char *name,
                          size_t length)
{
    const char *key = scratch_copy(pseudonyms, name, length, NAME_TYPES[kind].ignores_case);
    bool may_be_root = kind == VALUE_USERS || kind == VALUE_GROUPS || kind == VALUE_ACCOUNTS;
    if (length == 0 || (may_be_root && strcmp(key, "root") == 0))
        return 0;
    return intern_add(&pseudonyms->numbered[kind], key, length) + 1;
}

uint32_t pseudonyms_number(struct pseudonyms *pseudonyms, enum value_kind kind, const char *name)
{
    return number_of(pseudonyms, kind, name, strlen(name));
}

static void add_private_word(struct pseudonyms *pseudonyms, const char *word, size_t length)
{
    // Slurm's own words tell nothing of anybody, and the QOS `normal` has a meaning.
    if (length < 2 ||
        list_has_word("root,normal,default,gpu,cpu", phrase_of("%.*s", (int)length, word).text))
        return;

    intern_add(&pseudonyms->private_words, word, length);
    if (length > pseudonyms->longest_private_word)
        pseudonyms->longest_private_word = length;
}

static void note_name(struct pseudonyms *pseudonyms, enum value_kind kind, const char *name,
                      size_t length)
{
    size_t known = intern_count(&pseudonyms->numbered[kind]);
    if (number_of(pseudonyms, kind, name, length) <= known)
        return;

    // A name of digits alone, which is a uid, would be found in every count.
    const char *lower = scratch_copy(pseudonyms, name, length, true);
    if (strspn(lower, "0123456789") < length)
        add_private_word(pseudonyms, lower, length);

    for (const char *word = lower; *word;) {
        size_t letters = count_letters(word);
        add_private_word(pseudonyms, word, letters);
        word += letters > 0 ? letters : 1;
    }
}

// The length of what comes before a name in a list: sshare's indentation, or the minus sign of one
// who is shut out of a reservation.
static size_t mark_length(enum value_kind kind, const char *item)
{
    return *NAME_TYPES[kind].separators ? strspn(item, " -+") : 0;
}

void pseudonyms_note(struct pseudonyms *pseudonyms, enum value_kind kind, const char *value)
{
    if (is_placeholder(value))
        return;
    if (kind == VALUE_USER_AND_UID)
        note_name(pseudonyms, VALUE_USERS, value, strcspn(value, "("));
    if (kind != VALUE_USERS && kind != VALUE_GROUPS && kind != VALUE_ACCOUNTS)
        return;

    for (const char *name = value; *name; name += strspn(name, ",")) {
        name += mark_length(kind, name);
        size_t length = strcspn(name, ",");
        note_name(pseudonyms, kind, name, length);
        name += length;
    }
}

// Whether two bytes in a row are of one word, or of one number.
static bool are_joined(char a, char b)
{
    return (is_letter(a) && is_letter(b)) || (is_digit(a) && is_digit(b));
}

static bool holds_private_word(struct pseudonyms *pseudonyms, const char *name, size_t length)
{
    const char *lower = scratch_copy(pseudonyms, name, length, true);
    for (size_t start = 0; start < length; start++) {
        for (size_t size = 2; size <= pseudonyms->longest_private_word; size++) {
            size_t end = start + size;
            if (end > length)
                break;

            bool stands_alone = (start == 0 || !are_joined(lower[start - 1], lower[start])) &&
                                !are_joined(lower[end - 1], lower[end]);
            if ((size >= DISTINCTIVE_LENGTH || stands_alone) &&
                intern_find(&pseudonyms->private_words, lower + start, size) != NO_INDEX)
                return true;
        }
    }
    return false;
}

void pseudonyms_note_node(struct pseudonyms *pseudonyms, const char *node)
{
    if (!holds_private_word(pseudonyms, node, strlen(node)))
        return;

    for (const char *word = node; *word; word++) {
        size_t letters = count_letters(word);
        if (holds_private_word(pseudonyms, word, letters))
            return;
        word += letters > 0 ? letters - 1 : 0;
    }

    // It is as with a node u1-gpu of the user u1.
    for (const char *word = node; *word;) {
        size_t letters = count_letters(word);
        if (letters > 0)
            intern_add(&pseudonyms->private_node_words, word, letters);
        word += letters > 0 ? letters : 1;
    }
}

// A name that looks like a pseudonym is replaced too, or two names could become one.
static bool must_replace(struct pseudonyms *pseudonyms, const char *pseudonym_word,
                         const char *name, size_t length)
{
    size_t word_length = strlen(pseudonym_word);
    if (length > word_length && strncasecmp(name, pseudonym_word, word_length) == 0 &&
        (is_digit(name[word_length]) || strcmp(pseudonym_word, NODE_WORD) == 0))
        return true;
    return holds_private_word(pseudonyms, name, length);
}

static void replace_name(struct pseudonyms *pseudonyms, enum value_kind kind, const char *name,
                         size_t length, byte_array *text)
{
    const struct name_type *type = &NAME_TYPES[kind];
    bool is_normal_qos = kind == VALUE_QOS && substring_is_any_case(name, length, "normal");
    bool is_in_doubt = pseudonyms->lacks_names && (kind == VALUE_PARTITIONS || kind == VALUE_QOS);

    uint32_t number = 0;
    if (type->is_always_replaced ||
        (!is_normal_qos && (is_in_doubt || must_replace(pseudonyms, type->word, name, length))))
        number = number_of(pseudonyms, kind, name, length);

    if (number == 0)
        bytes_append(text, name, length);
    else
        bytes_put(text, phrase_of("%s%u", type->word, number).text);
}

static void replace_list(struct pseudonyms *pseudonyms, enum value_kind kind, const char *list,
                         byte_array *text)
{
    const char *separators = NAME_TYPES[kind].separators;
    while (*list) {
        size_t before = strspn(list, separators);
        before += mark_length(kind, list + before);
        bytes_append(text, list, before);
        list += before;

        size_t length = strcspn(list, separators);
        replace_name(pseudonyms, kind, list, length, text);
        list += length;
    }
}

// In a list such as a-n[1-4], only runs of letters can be replaced without taking it apart. So
// their pseudonyms have letters in place of the digits.
static void replace_in_ranges(struct pseudonyms *pseudonyms, const char *list, byte_array *text)
{
    while (*list) {
        size_t letters = count_letters(list);
        bool is_private = letters > 0 && (intern_find(&pseudonyms->private_node_words, list,
                                                      letters) != NO_INDEX ||
                                          must_replace(pseudonyms, NODE_WORD, list, letters));
        size_t length = letters > 0 ? letters : 1;

        if (is_private) {
            struct phrase number =
                phrase_of("%u", number_of(pseudonyms, VALUE_NODES, list, length));
            for (char *digit = number.text; *digit; digit++)
                *digit = (char)(*digit - '0' + 'a');
            bytes_put(text, NODE_WORD);
            bytes_put(text, number.text);
        } else {
            bytes_append(text, list, length);
        }
        list += length;
    }
}

static void replace_licences_in_tres(struct pseudonyms *pseudonyms, const char *list,
                                     byte_array *text)
{
    for (const char *tres = strcasestr(list, LICENCE_TRES); tres;
         tres = strcasestr(list, LICENCE_TRES)) {
        const char *name = tres + strlen(LICENCE_TRES);
        size_t length = strcspn(name, "=,");
        bytes_append(text, list, (size_t)(name - list));
        replace_name(pseudonyms, VALUE_LICENCES, name, length, text);
        list = name + length;
    }
    bytes_put(text, list);
}

// The user's number stands in for the uid.
static void replace_user_and_uid(struct pseudonyms *pseudonyms, const char *value, byte_array *text)
{
    size_t length = strcspn(value, "(");
    replace_name(pseudonyms, VALUE_USERS, value, length, text);
    bytes_put(text, phrase_of("(%u)", number_of(pseudonyms, VALUE_USERS, value, length)).text);
}

void pseudonyms_replace(struct pseudonyms *pseudonyms, enum value_kind kind, const char *value,
                        byte_array *text)
{
    bytes_put(text, "");
    if (is_placeholder(value) && kind != VALUE_JOB_NAME) {
        bytes_put(text, value);
        return;
    }

    if (kind == VALUE_NODES)
        replace_in_ranges(pseudonyms, value, text);
    else if (kind == VALUE_TRES)
        replace_licences_in_tres(pseudonyms, value, text);
    else if (kind == VALUE_USER_AND_UID)
        replace_user_and_uid(pseudonyms, value, text);
    else if (NAME_TYPES[kind].word)
        replace_list(pseudonyms, kind, value, text);
    else
        bytes_put(text, value);
}

void pseudonyms_free(struct pseudonyms *pseudonyms)
{
    for (enum value_kind kind = 0; kind < VALUE_KINDS; kind++)
        intern_free(&pseudonyms->numbered[kind]);
    intern_free(&pseudonyms->private_words);
    intern_free(&pseudonyms->private_node_words);
    array_free(&pseudonyms->scratch);
}
