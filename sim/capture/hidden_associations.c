#include "sim/capture/hidden_associations.h"

#include "base/util/memory.h"

// A row of sshare, in the words of the table of associations.
struct shown_association {
    const char *cluster;
    const char *account;
    const char *user;
    const char *partition;
    const char *parent;
    const char *share;
};

// Returns whether the association was not in the set yet.
static bool add_to_set(struct intern *set, const char *account, const char *user,
                       const char *partition)
{
    size_t known = intern_count(set);
    char *name = memory_format("%s|%s|%s", account, user, partition);
    bool is_new = intern_add_text(set, name) == known;
    free(name);
    return is_new;
}

static const char *cell_of(const struct shown_association *shown, const char *title)
{
    const struct {
        const char *title;
        const char *text;
    } cells[] = {
        {"Cluster", shown->cluster},     {"Account", shown->account},   {"User", shown->user},
        {"Partition", shown->partition}, {"ParentName", shown->parent}, {"Par Name", shown->parent},
        {"Share", shown->share},
    };
    for (size_t index = 0; index < LENGTH(cells); index++)
        if (strcmp(cells[index].title, title) == 0)
            return cells[index].text;
    return "";
}

static void add_row(struct records *associations, const struct shown_association *shown)
{
    records_begin(associations);
    for (size_t column = 0; column < associations->columns.count; column++) {
        const struct kept_field *field = associations->columns.items[column];
        if (!field)
            continue;
        const char *text = cell_of(shown, field->key);
        records_add(associations, field, text, strlen(text));
    }
}

void hidden_associations_add(struct records *associations, const struct records *shares,
                             const char *cluster)
{
    struct intern listed = {0};
    for (size_t row = 0; row < associations->list.count; row++)
        if (strcmp(records_text(associations, row, "Cluster"), cluster) == 0)
            add_to_set(&listed, records_text(associations, row, "Account"),
                       records_text(associations, row, "User"),
                       records_text(associations, row, "Partition"));

    // sshare indents each row by one blank more than its parent.
    ARRAY(const char *) ancestors = {0};
    for (size_t row = 0; row < shares->list.count; row++) {
        const char *indented = records_text(shares, row, "Account");
        size_t depth = strspn(indented, " ");
        struct shown_association shown = {
            .cluster = cluster,
            .account = indented + depth,
            .user = records_text(shares, row, "User"),
            .partition = records_text(shares, row, "Partition"),
            .parent = "",
            .share = records_text(shares, row, "RawShares"),
        };

        if (!*shown.user) {
            if (ancestors.count > depth)
                ancestors.count = depth;
            if (ancestors.count > 0)
                shown.parent = array_last(&ancestors);
            array_push(&ancestors, shown.account);
        }
        if (add_to_set(&listed, shown.account, shown.user, shown.partition))
            add_row(associations, &shown);
    }

    array_free(&ancestors);
    intern_free(&listed);
}
