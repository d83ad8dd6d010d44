#include "sim/capture/name_order.h"

static void note_names(const struct records *records, struct pseudonyms *pseudonyms)
{
    for (size_t index = 0; index < records->list.count; index++) {
        const struct record *record = &records->list.items[index];
        for (size_t place = record->first; place < record->first + record->count; place++) {
            const struct record_value *value = &records->values.items[place];
            pseudonyms_note(pseudonyms, value->field->kind, value->text);
        }
    }
}

static void sort_by_id(struct records *associations)
{
    for (size_t row = 0; row < associations->list.count; row++)
        associations->list.items[row].sort_key = records_text(associations, row, "ID");
    records_sort(associations);
}

typedef ARRAY(const char *) key_array;

// sshare shows the tree of accounts by indenting each row under its parent. A row's key begins with
// its parent's, so that it stays there. The other tables are not indented.
static void sort_by_numbers(struct records *table, struct pseudonyms *pseudonyms,
                            struct arena *arena)
{
    key_array ancestors = {0}; // their keys, by depth
    for (size_t row = 0; row < table->list.count; row++) {
        const char *account = records_text(table, row, "Account");
        const char *user = records_text(table, row, "User");
        size_t depth = strspn(account, " ");
        if (ancestors.count > depth)
            ancestors.count = depth;

        const char *parent = ancestors.count > 0 ? array_last(&ancestors) : "";
        uint32_t account_number = pseudonyms_number(pseudonyms, VALUE_ACCOUNTS, account + depth);
        uint32_t user_number = pseudonyms_number(pseudonyms, VALUE_USERS, user);
        const char *key = arena_format(arena, "%s/%u.%u.%s", parent, account_number, user_number,
                                       records_text(table, row, "ID"));
        table->list.items[row].sort_key = key;
        if (!*user)
            array_push(&ancestors, key);
    }

    records_sort(table);
    array_free(&ancestors);
}

void name_order_apply(struct capture *capture, struct pseudonyms *pseudonyms)
{
    static const enum slurm_export FIRST_TO_NUMBER[] = {SLURM_HISTORY, SLURM_QUEUE,
                                                        SLURM_ASSOCIATIONS};
    static const enum slurm_export BY_ALPHABET[] = {SLURM_ASSOCIATIONS, SLURM_SHARES, SLURM_USERS};

    struct fetched_export *exports = capture->exports;
    sort_by_id(&exports[SLURM_ASSOCIATIONS].records);
    for (size_t index = 0; index < LENGTH(FIRST_TO_NUMBER); index++)
        note_names(&exports[FIRST_TO_NUMBER[index]].records, pseudonyms);

    // The history is the one that is too long to go through again for nothing.
    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++)
        if (export != SLURM_HISTORY)
            note_names(&exports[export].records, pseudonyms);
    pseudonyms_note(pseudonyms, VALUE_USERS, capture->request.user);

    const struct records *nodes = &exports[SLURM_NODES].records;
    for (size_t node = 0; node < nodes->list.count; node++)
        pseudonyms_note_node(pseudonyms, records_text(nodes, node, "NodeName"));

    for (size_t index = 0; index < LENGTH(BY_ALPHABET); index++)
        sort_by_numbers(&exports[BY_ALPHABET[index]].records, pseudonyms, &capture->arena);
}
