// What the readers of a site's exports share. Each makes one of the trees of `struct site_rules`.
#pragma once

#include "sim/scenario/site/folder.h"
#include "sim/scenario/site/rules.h"

typedef ARRAY(struct doc_item) item_array;

struct site_reader {
    const struct site_folder *folder;
    const struct time_zone *zone;    // the folder's; or NULL
    const struct resource *licences; // that the cluster has; or NULL
    struct file_cache *files;
    struct arena *arena;
    struct warnings *warnings;
};

bool site_read_qos(const struct site_reader *site, struct site_rules *rules, struct error *error);
bool site_read_accounts(const struct site_reader *site, struct site_rules *rules,
                        struct error *error);
bool site_read_reservations(const struct site_reader *site, struct site_rules *rules,
                            struct error *error);
bool site_read_node_events(const struct site_reader *site, struct site_rules *rules,
                           struct error *error);
bool site_read_node_states(const struct site_reader *site, struct site_rules *rules,
                           struct error *error);

// The text under `key` in a row or a record; NULL if there is none.
const char *row_text(const struct doc *row, const char *key);

// Whether a list with commas, such as one of flags, has this word in any case. It may be NULL.
bool list_has_word(const char *list, const char *word);

// Sets `key` in `*map`, which may be NULL, to a text that stands for something in `row`. A NULL
// text changes nothing. The map borrows the key and the text.
void site_put(const struct site_reader *site, const struct doc **map, const char *key,
              const char *text, const struct doc *row);

// As site_put, for the cell of a row under `title`, which must be a number or else be absent.
bool site_put_number(const struct site_reader *site, const struct doc **map, const char *key,
                     const struct doc *row, const char *title, enum export_kind kind,
                     struct error *error);

// A map with nothing in it, which stands for `row`.
const struct doc *site_empty_map(const struct site_reader *site, const struct doc *row);

// Tells the user that `what`, in the file of `row`, has no effect.
void site_not_modelled(const struct site_reader *site, const struct doc *row, const char *what);

// Reads the date under `key` in a row of an export of this kind, as the site's clock showed it. It
// is NEVER if the row leaves it open, which only `may_be_open` allows.
bool site_read_date(const struct site_reader *site, const struct doc *row, const char *key,
                    bool may_be_open, enum export_kind kind, int64_t *date, struct error *error);

// Sets `at` and `until` in `*map` to two such dates. The second may be NEVER.
void site_put_dates(const struct site_reader *site, const struct doc **map, struct window dates,
                    const struct doc *row);
