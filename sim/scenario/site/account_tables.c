// Turns the tables of associations, parents, shares and users into the keys of policy.accounts.
// Where there is a table of associations, it alone says which exist, and the others add to its
// rows.
#include "sim/scenario/site/associations.h"
#include "sim/scenario/site/limit_columns.h"
#include "sim/scenario/site/tres_names.h"

struct account_reader {
    const struct site_reader *site;
    const struct doc *qos; // of the site; or NULL
    struct association_list list;
    bool is_complete; // no more associations are to be added
    bool knows_parents;
    bool has_usage;
};

static bool check_has_account(const struct doc *row, enum export_kind kind, struct error *error)
{
    if (row_text(row, "account"))
        return true;
    return fail_in_export(error, kind, row->origin, "this row names no account");
}

// The association that a row is of; NULL if there is none. It is valid until the next is added.
static struct site_association *association_of(struct account_reader *reader, const struct doc *row)
{
    const char *account = row_text(row, "account");
    const char *user = row_text(row, "user");
    const char *partition = user ? row_text(row, "partition") : NULL;

    uint32_t number =
        reader->is_complete
            ? associations_find(&reader->list, account, user, partition)
            : associations_add(&reader->list, reader->site, account, user, partition, row);
    return number == NO_INDEX ? NULL : &reader->list.all.items[number];
}

// Sets a key of the association, unless an earlier table has.
static void put_if_new(const struct account_reader *reader, struct site_association *association,
                       const char *key, const char *text, const struct doc *row)
{
    if (!doc_get(association->keys, key))
        site_put(reader->site, &association->keys, key, text, row);
}

static void put_parent(struct account_reader *reader, struct site_association *association,
                       const char *parent, const struct doc *row)
{
    if (!parent || association->user || strcmp(association->account, "root") == 0)
        return;
    put_if_new(reader, association, "parent", parent, row);
    reader->knows_parents = true;
}

static bool put_shares(const struct account_reader *reader, struct site_association *association,
                       const struct doc *row, const char *title, enum export_kind kind,
                       struct error *error)
{
    if (list_has_word(row_text(row, title), "parent"))
        put_if_new(reader, association, "shares", "parent", row);
    if (doc_get(association->keys, "shares"))
        return true;
    return site_put_number(reader->site, &association->keys, "shares", row, title, kind, error);
}

// sacctmgr never lets an association name a QOS that does not exist.
static bool check_qos_exist(const struct account_reader *reader, const struct doc *row,
                            const char *title, struct error *error)
{
    struct tres_item item;
    const char *list = row_text(row, title);
    while (reader->qos && list && slurm_tres_next(&list, &item, reader->site->arena))
        if (!doc_get(reader->qos, item.name))
            return fail_in_export(error, EXPORT_QOS, row->origin,
                                  "the QOS '%.80s' is not in %s, which may be cut short or older",
                                  item.name, site_folder_find(reader->site->folder, EXPORT_QOS));
    return true;
}

static bool read_association(struct account_reader *reader, const struct doc *row,
                             struct error *error)
{
    const struct site_reader *site = reader->site;
    struct site_association *association = association_of(reader, row);
    const struct doc *earlier = association->keys;

    association->keys = site_empty_map(site, row);
    const struct doc **keys = &association->keys;
    if (!put_shares(reader, association, row, "share", EXPORT_ASSOCIATIONS, error))
        return false;
    if (!site_put_number(site, keys, "priority", row, "priority", EXPORT_ASSOCIATIONS, error))
        return false;

    if (!check_qos_exist(reader, row, "qos", error) ||
        !check_qos_exist(reader, row, "defqos", error))
        return false;

    site_put(site, keys, "qos", row_text(row, "qos"), row);
    site_put(site, keys, "default_qos", row_text(row, "defqos"), row);
    put_parent(reader, association, row_text(row, "parentname"), row);
    if (!limit_columns_put(site, keys, row, EXPORT_ASSOCIATIONS, error))
        return false;

    if (earlier->count == 0 || doc_digest(earlier) == doc_digest(*keys))
        return true;
    return fail_in_export(error, EXPORT_ASSOCIATIONS, row->origin,
                          "line %zu has the same account, user and partition, and differs",
                          earlier->origin.line);
}

static bool read_associations(struct account_reader *reader, struct error *error)
{
    static const char *const TITLES[] = {"account",  "user", "partition", "cluster",   "share",
                                         "priority", "qos",  "defqos",    "parentname"};
    static const char *const USUAL[] = {"Share",   "GrpJobs",   "GrpTRES", "MaxJobs",
                                        "MaxTRES", "MaxSubmit", "MaxWall", "QOS"};

    if (!site_folder_find(reader->site->folder, EXPORT_ASSOCIATIONS))
        return true;
    struct table_layout layout = {
        .kind = EXPORT_ASSOCIATIONS, .titles = NAMES(TITLES), .required = 2, .usual = NAMES(USUAL)};
    const struct doc *rows = limit_table_read(reader->site, layout, error);
    if (!rows)
        return false;

    for (size_t index = 0; index < rows->count; index++) {
        const struct doc *row = rows->items[index].value;
        if (!check_has_account(row, EXPORT_ASSOCIATIONS, error))
            return false;
        if (!read_association(reader, row, error))
            return false;
    }

    // Under PrivateData the table has only one user's rows, and sshare may tell of the rest.
    reader->is_complete = !reader->site->folder->note.hidden[HIDDEN_ACCOUNTS];
    return true;
}

// Gives the rows of the folder's table of this kind, or an empty list if it has none.
static const struct doc *rows_of(const struct account_reader *reader,
                                 const struct table_layout *layout, struct error *error)
{
    const char *path = site_folder_find(reader->site->folder, layout->kind);
    if (!path)
        return doc_of_items(reader->site->arena, DOC_LIST, NULL, 0, (struct origin){0});
    return export_table_read(reader->site, path, layout, error);
}

// A table without the column Cluster may also have the rows of other clusters, so this is no error.
static void warn_if_not_listed(struct account_reader *reader, const struct doc *row)
{
    const char *account = row_text(row, "account");
    const char *user = row_text(row, "user");
    bool is_listed = associations_find(&reader->list, account, NULL, NULL) != NO_INDEX;
    if (is_listed && user)
        is_listed = associations_find_without(&reader->list, account, user, "parent") != NULL;
    if (!is_listed)
        warn(reader->site->warnings,
             "%s has associations that %s lacks, and they are passed over; unless they are of "
             "another cluster, the latter is cut short or older",
             row->origin.source, site_folder_find(reader->site->folder, EXPORT_ASSOCIATIONS));
}

static bool read_parents(struct account_reader *reader, struct error *error)
{
    static const char *const TITLES[] = {"account", "user", "partition", "cluster", "parentname"};
    struct table_layout layout = {.kind = EXPORT_PARENTS, .titles = NAMES(TITLES), .required = 1};
    const struct doc *rows = rows_of(reader, &layout, error);
    if (!rows)
        return false;

    for (size_t index = 0; index < rows->count; index++) {
        const struct doc *row = rows->items[index].value;
        if (!check_has_account(row, EXPORT_PARENTS, error))
            return false;

        struct site_association *association = association_of(reader, row);
        if (association)
            put_parent(reader, association, row_text(row, "parentname"), row);
        else
            warn_if_not_listed(reader, row);
    }
    return true;
}

typedef ARRAY(const struct doc *) row_array;

static size_t indent_of(const struct doc *row)
{
    return strlen(row_text(row, "indent"));
}

// sshare lists each account after its parent, and indents it further. `ancestry` has the rows from
// the root down to the account before this one. Returns the parent's name, or NULL.
static const char *descend_to(row_array *ancestry, const struct doc *row)
{
    while (ancestry->count > 0 && indent_of(array_last(ancestry)) >= indent_of(row))
        ancestry->count--;

    const char *parent = ancestry->count > 0 ? row_text(array_last(ancestry), "account") : NULL;
    array_push(ancestry, row);
    return parent;
}

// Without -m, sshare does not say which partition a user's row is for. Such rows are then taken in
// the order of the associations.
static struct site_association *association_of_share(struct account_reader *reader,
                                                     const struct doc *row)
{
    struct site_association *association = association_of(reader, row);
    const char *user = row_text(row, "user");
    if (!user || (association && !doc_get(association->keys, "usage")))
        return association;

    return associations_find_without(&reader->list, row_text(row, "account"), user, "usage");
}

static bool read_usage(struct account_reader *reader, struct site_association *association,
                       const struct doc *row, struct error *error)
{
    if (!association->user || !doc_get(row, "rawusage"))
        return true;

    reader->has_usage = true;
    return site_put_number(reader->site, &association->keys, "usage", row, "rawusage",
                           EXPORT_SHARES, error);
}

static bool read_share(struct account_reader *reader, const struct doc *row, row_array *ancestry,
                       struct error *error)
{
    if (!check_has_account(row, EXPORT_SHARES, error))
        return false;

    const char *parent = doc_get(row, "user") ? NULL : descend_to(ancestry, row);
    struct site_association *association = association_of_share(reader, row);
    if (!association) {
        warn_if_not_listed(reader, row);
        return true;
    }

    put_parent(reader, association, parent, row);
    return put_shares(reader, association, row, "rawshares", EXPORT_SHARES, error) &&
           read_usage(reader, association, row, error);
}

static bool read_shares(struct account_reader *reader, struct error *error)
{
    static const char *const TITLES[] = {"account", "user",      "partition",
                                         "cluster", "rawshares", "rawusage"};
    struct table_layout layout = {.kind = EXPORT_SHARES, .titles = NAMES(TITLES), .required = 2};
    const struct doc *rows = rows_of(reader, &layout, error);
    if (!rows)
        return false;

    row_array ancestry = {0};
    bool ok = true;
    for (size_t index = 0; ok && index < rows->count; index++)
        ok = read_share(reader, rows->items[index].value, &ancestry, error);
    array_free(&ancestry);
    return ok;
}

static bool read_default_accounts(struct account_reader *reader, struct error *error)
{
    static const char *const TITLES[] = {"user", "defacct"};
    struct table_layout layout = {.kind = EXPORT_USERS, .titles = NAMES(TITLES), .required = 2};
    const struct doc *rows = rows_of(reader, &layout, error);
    if (!rows)
        return false;

    struct intern users = {0};
    row_array user_rows = {0}; // numbered alike
    for (size_t index = 0; index < rows->count; index++) {
        const struct doc *row = rows->items[index].value;
        const char *user = row_text(row, "user");
        if (user && doc_get(row, "defacct") && intern_add_text(&users, user) == user_rows.count)
            array_push(&user_rows, row);
    }

    for (size_t number = 0; number < reader->list.all.count; number++) {
        struct site_association *association = &reader->list.all.items[number];
        const char *user = association->user;
        uint32_t place = user ? intern_find(&users, user, strlen(user)) : NO_INDEX;
        if (user && place == NO_INDEX && rows->count > 0)
            warn(reader->site->warnings,
                 "%s lacks some users, so it may be cut short; a job of theirs that names no "
                 "account gets their first",
                 rows->origin.source);
        if (place >= user_rows.count)
            continue;

        const struct doc *row = user_rows.items[place];
        if (strcmp(row_text(row, "defacct"), association->account) == 0)
            put_if_new(reader, association, "default", "true", row);
    }

    intern_free(&users);
    array_free(&user_rows);
    return true;
}

// An account without a parent would go under root, and so escape the limits of its ancestors.
static bool check_all_have_parents(const struct account_reader *reader, struct error *error)
{
    const char *path = site_folder_find(reader->site->folder, EXPORT_PARENTS);
    for (size_t number = 0; number < reader->list.all.count; number++) {
        const struct site_association *association = &reader->list.all.items[number];
        const char *account = association->account;
        if (association->user || strcmp(account, "root") == 0 ||
            doc_get(association->keys, "parent"))
            continue;

        if (path)
            return fail_in_export(error, EXPORT_PARENTS, association->keys->origin,
                                  "the account %.80s has no parent in %s, which may be cut short "
                                  "or older",
                                  account, path);
        if (reader->knows_parents) {
            warn(reader->site->warnings,
                 "%s: no export gives the parent of some accounts, such as %.80s, so they are "
                 "directly under root; add the output of: %s",
                 reader->site->folder->path, account, EXPORT_TYPES[EXPORT_PARENTS].command);
            break;
        }
    }
    return true;
}

bool site_read_accounts(const struct site_reader *site, struct site_rules *rules,
                        struct error *error)
{
    struct account_reader reader = {.site = site, .qos = rules->qos};
    bool ok = read_associations(&reader, error) && read_parents(&reader, error) &&
              read_shares(&reader, error) && read_default_accounts(&reader, error) &&
              check_all_have_parents(&reader, error);
    if (ok)
        rules->accounts = associations_tree(&reader.list, site);
    rules->lists_all_users = reader.is_complete;
    rules->has_usage = reader.has_usage;

    // The root and one other account make only one tree.
    rules->knows_parents = reader.knows_parents || !rules->accounts || rules->accounts->count <= 2;

    associations_free(&reader.list);
    return ok;
}
