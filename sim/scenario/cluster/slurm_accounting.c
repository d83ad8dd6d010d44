// Reads what slurm.conf says of accounting: what is enforced, the licences, the weights of
// resources, and each partition's QOS and who may use it. The accounts themselves are in Slurm's
// database; see site/.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "sim/scenario/cluster/slurm_reader.h"
#include "sim/scenario/site/tres_names.h"
#include "workloads/sbatch/slurm_syntax.h"

// The words of AccountingStorageEnforce, each with all that it implies.
static const struct enforce_word {
    const char *word;
    bool associations;
    bool limits;
    bool qos;
} ENFORCE_WORDS[] = {
    {"associations", .associations = true},
    {"limits", .associations = true, .limits = true},
    {"safe", .associations = true, .limits = true},
    {"qos", .associations = true, .qos = true},
    {"wckeys", .associations = true},
    {"all", .associations = true, .limits = true, .qos = true},
    {"1", .associations = true},
    {"2", .associations = true, .limits = true},
    {"0", .associations = false},
    {"none", .associations = false},
    {"nojobs", .associations = false},
    {"nosteps", .associations = false},
};

static const struct enforce_word *find_enforce_word(const struct conf_pair *item)
{
    for (size_t index = 0; index < LENGTH(ENFORCE_WORDS); index++)
        if (conf_key_is(item, ENFORCE_WORDS[index].word))
            return &ENFORCE_WORDS[index];
    return NULL;
}

static void read_enforcement(const struct slurm_reader *reader)
{
    struct accounts *accounts = &reader->source->config->accounts;
    accounts->ignores_limits = true;

    struct conf_line items =
        conf_list(reader->settings, "AccountingStorageEnforce", reader->source->arena);
    for (size_t index = 0; index < items.count; index++) {
        const struct enforce_word *word = find_enforce_word(&items.pairs[index]);
        if (!word) {
            slurm_warn_unknown_item(reader, &items.pairs[index], "AccountingStorageEnforce");
            continue;
        }

        accounts->requires_association |= word->associations;
        accounts->requires_qos |= word->qos;
        if (word->limits)
            accounts->ignores_limits = false;
    }
}

typedef ARRAY(struct resource) resource_array;

// Returns the licence of that name, after adding it with no amount if it is new.
static struct resource *find_or_add_licence(resource_array *licences, const char *name)
{
    size_t index = names_find(NAMES_OF(licences->items, licences->count), name);
    if (index == NO_INDEX) {
        index = licences->count;
        array_push(licences, (struct resource){.name = name});
    }
    return &licences->items[index];
}

// Reads Licenses=NAME[:COUNT],... Counts of one name add up.
static bool add_configured_licences(const struct slurm_reader *reader, resource_array *licences,
                                    struct error *error)
{
    const struct conf_pair *pair = conf_find(reader->settings, "Licenses");
    if (!pair)
        return true;

    char *rest = arena_text(reader->source->arena, pair->value);
    while (rest) {
        char *count_text = strsep(&rest, ",;");
        const char *name = strsep(&count_text, ":*=");
        int64_t count = 1;
        if (count_text && (!*name || !slurm_count(count_text, &count)))
            return fail_at(error, pair->origin,
                           "Licenses=%.200s: write each as name:count, such as matlab:10",
                           pair->value);
        if (!*name)
            continue;

        struct resource *licence = find_or_add_licence(licences, name);
        licence->amount = min_i64(licence->amount + count * WHOLE, AMOUNT_MAX);
    }
    return true;
}

static bool add_printed_licence(struct conf_line record, resource_array *licences,
                                struct error *error)
{
    int64_t total = 0;
    if (!conf_starts_with(record, "LicenseName") ||
        !slurm_count(conf_text(record, "Total", ""), &total)) {
        error_write(error, false,
                    "the licence that begins here lacks its name, or a number as its Total");
        error_add_origin(error, record.pairs[0].origin);
        return export_advise(EXPORT_LICENCES, error);
    }

    size_t old_count = licences->count;
    struct resource *licence = find_or_add_licence(licences, record.pairs[0].value);
    if (licences->count > old_count)
        licence->amount = min_i64(total * WHOLE, AMOUNT_MAX);
    return true;
}

// Only scontrol knows the licences that are kept in Slurm's database.
static bool add_printed_licences(struct slurm_reader *reader, resource_array *licences,
                                 struct error *error)
{
    const char *path = site_folder_find(reader->source->config->folder, EXPORT_LICENCES);
    if (!path)
        return true;

    struct conf_file printed = {.files = reader->source->files, .arena = reader->source->arena};
    bool ok = conf_read_scontrol(&printed, path, "LicenseName", error);
    for (size_t index = 0; ok && index < printed.lines.count; index++)
        ok = add_printed_licence(printed.lines.items[index], licences, error);

    reader->conf.checksum = mix64(reader->conf.checksum ^ printed.checksum);
    array_free(&printed.lines);
    return ok;
}

static bool read_licences(struct slurm_reader *reader, struct error *error)
{
    resource_array licences = {0};
    bool ok = add_configured_licences(reader, &licences, error);
    if (ok)
        ok = add_printed_licences(reader, &licences, error);

    if (ok && licences.count > 0) {
        // A zeroed item ends the list.
        array_push(&licences, (struct resource){0});
        const struct cluster_source *source = reader->source;
        source->config->cluster.licences =
            arena_copy(source->arena, licences.items, licences.count * sizeof *licences.items);
    }
    array_free(&licences);
    return ok;
}

// Only what scontrol prints tells the release. Where it is not known, it counts as an older one.
static bool is_at_least_release(const struct slurm_reader *reader, const char *release)
{
    const char *version = conf_text(reader->printed_settings, "SLURM_VERSION", "");
    const struct conf_file *nodes = &reader->printed_nodes;
    for (size_t index = 0; !*version && index < nodes->lines.count; index++)
        version = conf_text(nodes->lines.items[index], "Version", "");
    return strverscmp(version, release) >= 0;
}

bool slurm_read_accounting(struct slurm_reader *reader, struct error *error)
{
    // A typed entry such as gres/gpu:a100 is not enough: it misses the jobs that asked for no type.
    struct conf_line accounted =
        conf_list(reader->settings, "AccountingStorageTRES", reader->source->arena);
    reader->slurm->accounts_gpus = conf_find(accounted, "gres/gpu") != NULL;

    // To Slurm, YES means ANY.
    const char *enforced = conf_text(reader->settings, "EnforcePartLimits", "NO");
    reader->slurm->enforces_all_partitions = strcasecmp(enforced, "ALL") == 0;
    reader->slurm->lists_cover_sub_accounts = is_at_least_release(reader, "23");

    read_enforcement(reader);
    return read_licences(reader, error);
}

// Reads a weight such as 2.5 or 0.25G. A letter after it says for how much the weight is, where it
// is otherwise for one MiB of memory or for one of anything else.
static bool parse_weight(const char *text, struct tres tres, double *weight)
{
    static const char UNITS[] = "KMGTP";
    char *end;
    *weight = strtod(text, &end);
    if (end == text || !isfinite(*weight) || *weight < 0)
        return false;
    if (!*end)
        return true;

    const char *unit = strchr(UNITS, toupper((unsigned char)*end));
    if (!unit || end[1])
        return false;

    double amount = pow(1024, (double)(unit - UNITS + 1));
    if (tres.kind == TRES_MEMORY)
        amount /= (double)MIB;
    *weight /= amount;
    return true;
}

bool slurm_read_tres_weights(const struct slurm_reader *reader, struct conf_line line,
                             const char *key, struct tres_weights *weights, struct error *error)
{
    struct arena *arena = reader->source->arena;
    struct conf_line items = conf_list(line, key, arena);
    struct tres_weight *entries = arena_zeroed(arena, items.count, sizeof *entries);
    size_t count = 0;
    for (size_t index = 0; index < items.count; index++) {
        const struct conf_pair *item = &items.pairs[index];
        struct tres_weight *entry = &entries[count];
        if (!slurm_tres_named(item->key, &entry->tres)) {
            warn(reader->warnings, "%s: %.80s in %s is not modelled", reader->source->path,
                 item->key, key);
            continue;
        }

        if (!parse_weight(item->value, entry->tres, &entry->weight))
            return fail_at(error, item->origin,
                           "%s gives %.80s the weight '%.80s'; write weights as in "
                           "CPU=1.0,Mem=0.25G,GRES/gpu=8",
                           key, item->key, item->value);
        count++;
    }

    *weights = (struct tres_weights){.items = entries, .count = count};
    return true;
}

// Returns the names under the key, joined by '|'; NULL if the line lacks it or it says ALL. Slurm
// keeps the names of accounts and of QOS in lower case.
static const char *read_name_list(struct conf_line line, const char *key, struct arena *arena)
{
    const char *written = conf_text(line, key, "");
    if (!*written || strcasecmp(written, "ALL") == 0)
        return NULL;

    char *names = arena_text(arena, written);
    for (char *letter = names; *letter; letter++) {
        if (*letter == ',')
            *letter = '|';
        *letter = (char)tolower((unsigned char)*letter);
    }
    return names;
}

void slurm_read_access(struct conf_line line, struct partition *partition, struct arena *arena)
{
    partition->allowed_groups = read_name_list(line, "AllowGroups", arena);

    // Slurm passes over a Deny list where there is an Allow list.
    partition->allowed_accounts = read_name_list(line, "AllowAccounts", arena);
    if (!partition->allowed_accounts)
        partition->denied_accounts = read_name_list(line, "DenyAccounts", arena);

    partition->allowed_qos = read_name_list(line, "AllowQos", arena);
    if (!partition->allowed_qos)
        partition->denied_qos = read_name_list(line, "DenyQos", arena);
}

bool slurm_read_partition_terms(const struct slurm_reader *reader, struct conf_line line,
                                struct partition_terms *terms, struct error *error)
{
    *terms = (struct partition_terms){
        .name = conf_text(line, "PartitionName", ""),
        .qos = read_name_list(line, "QOS", reader->source->arena),
        .billing.takes_largest = slurm_has_priority_flag(reader, "MAX_TRES") ||
                                 slurm_has_priority_flag(reader, "MAX_TRES_GRES"),
    };
    if (!slurm_read_tres_weights(reader, line, "TRESBillingWeights", &terms->billing.weights,
                                 error))
        return false;
    return slurm_read_victim_terms(reader, line, &terms->as_victim, error);
}
