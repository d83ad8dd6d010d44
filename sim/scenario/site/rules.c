#include "sim/scenario/site/rules.h"

#include "sim/scenario/site/site_reader.h"

bool site_rules_read(struct site_rules *rules, const struct site_folder *folder,
                     const struct resource *licences, struct file_cache *files, struct arena *arena,
                     struct error *error)
{
    struct warnings warnings = {0};
    struct site_reader site = {
        .folder = folder,
        .zone = folder->zone ? time_zone_find(folder->zone) : NULL,
        .licences = licences,
        .files = files,
        .arena = arena,
        .warnings = &warnings,
    };

    *rules = (struct site_rules){0};
    bool ok = site_read_qos(&site, rules, error) && site_read_accounts(&site, rules, error) &&
              site_read_reservations(&site, rules, error) &&
              site_read_node_events(&site, rules, error) &&
              site_read_node_states(&site, rules, error);

    capture_note_warn(&folder->note, folder->path, &warnings);
    file_cache_warn(files, &warnings);
    warnings_free(&warnings);
    return ok;
}

uint64_t site_rules_digest(const struct site_rules *rules)
{
    const struct doc *trees[] = {rules->accounts, rules->qos, rules->reservations,
                                 rules->node_events};
    uint64_t digest = 0;
    for (size_t index = 0; index < LENGTH(trees); index++)
        if (trees[index])
            digest = mix64(digest + index + doc_digest(trees[index]));
    return digest;
}
