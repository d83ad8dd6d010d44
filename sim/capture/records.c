#include "sim/capture/records.h"

#include <ctype.h>

#include "base/util/numbers.h"
#include "base/util/sort.h"

const struct kept_field *kept_field_find(const struct kept_field *fields, const char *key,
                                         size_t length)
{
    for (const struct kept_field *field = fields; field->key; field++)
        if (strncasecmp(field->key, key, length) == 0 && field->key[length] == '\0')
            return field;
    return NULL;
}

void records_begin(struct records *records)
{
    array_push(&records->list, (struct record){.first = records->values.count});
}

// A job's state is in capitals, with underscores. In a reason, underscores stand for blanks.
static size_t first_word_length(const char *text, size_t length)
{
    size_t capitals = 0;
    while (capitals < length && (isupper((unsigned char)text[capitals]) || text[capitals] == '_'))
        capitals++;
    if (capitals == length || text[capitals] == ' ')
        return capitals;

    size_t letters = 0;
    while (letters < length && isalnum((unsigned char)text[letters]))
        letters++;
    return letters;
}

static const char *kept_text(struct records *records, const struct kept_field *field,
                             const char *text, size_t length)
{
    if (field->kind == VALUE_WORD)
        length = first_word_length(text, length);
    return intern_copy(&records->texts, text, length);
}

void records_add(struct records *records, const struct kept_field *field, const char *text,
                 size_t length)
{
    struct record_value value = {.field = field, .text = kept_text(records, field, text, length)};
    array_push(&records->values, value);
    array_last(&records->list).count++;
}

void records_set(struct records *records, const struct kept_field *field, const char *text,
                 size_t length)
{
    for (size_t place = array_last(&records->list).first; place < records->values.count; place++) {
        if (records->values.items[place].field == field) {
            records->values.items[place].text = kept_text(records, field, text, length);
            return;
        }
    }
    records_add(records, field, text, length);
}

void records_drop_last(struct records *records)
{
    records->values.count = array_pop(&records->list).first;
}

const char *records_text(const struct records *records, size_t index, const char *key)
{
    const struct record *record = &records->list.items[index];
    for (size_t place = record->first; place < record->first + record->count; place++)
        if (strcmp(records->values.items[place].field->key, key) == 0)
            return records->values.items[place].text;
    return "";
}

static int by_sort_key(const void *left, const void *right)
{
    const struct record *a = left;
    const struct record *b = right;
    int order = strverscmp(a->sort_key, b->sort_key);
    return order != 0 ? order : compare_i64((int64_t)a->first, (int64_t)b->first);
}

void records_sort(struct records *records)
{
    array_sort(&records->list, by_sort_key);
}

void records_clear(struct records *records)
{
    array_free(&records->columns);
    array_free(&records->list);
    array_free(&records->values);
    intern_free(&records->texts);
    *records = (struct records){.fields = records->fields};
}
