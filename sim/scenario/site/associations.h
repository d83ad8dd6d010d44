// The associations of a site, while they are collected from its several tables.
#pragma once

#include "sim/scenario/site/site_reader.h"

struct site_association {
    const char *account;
    const char *user;       // NULL for the account itself
    const char *partition;  // or NULL
    const struct doc *keys; // as a scenario writes them, but without `users` and `partitions`

    uint32_t owner;     // of a user's association: that of its account
    uint32_t next_user; // from an account's own, through those of its users; NO_INDEX at the end
    uint32_t last_user; // of an account: the end of that chain
};

// A zeroed list is empty.
struct association_list {
    ARRAY(struct site_association) all;
    struct intern names; // numbered alike
};

// Each gives the number of the association with these names, of which the last two may be NULL.
// Finding may give NO_INDEX. Adding a user adds the account too, if that is new.
uint32_t associations_find(const struct association_list *list, const char *account,
                           const char *user, const char *partition);
uint32_t associations_add(struct association_list *list, const struct site_reader *site,
                          const char *account, const char *user, const char *partition,
                          const struct doc *row);

// The first of a user's associations in an account that does not have `key` yet; or NULL.
struct site_association *associations_find_without(const struct association_list *list,
                                                   const char *account, const char *user,
                                                   const char *key);

// Returns them as the value of policy.accounts. What an association only repeats of its nearest
// ancestor is left out, so that a change to the ancestor reaches it.
const struct doc *associations_tree(const struct association_list *list,
                                    const struct site_reader *site);

void associations_free(struct association_list *list);
