// Puts the output of `scontrol show node` and `scontrol show partition` into the form of
// slurm.conf's lines, so that one reader serves both.
#include "base/util/bytes.h"
#include "sim/scenario/cluster/slurm_reader.h"
#include "sim/scenario/site/records.h"

// Fails unless the file has a record, and each record has all the keys.
static bool check_records(const struct conf_file *file, const char *path, enum export_kind kind,
                          struct names keys, struct error *error)
{
    if (file->lines.count == 0) {
        error_write(error, false, "%s:1: no line begins with %s=", path, names_at(keys, 0));
        return export_advise(kind, error);
    }

    for (size_t index = 0; index < file->lines.count; index++) {
        struct conf_line record = file->lines.items[index];
        for (size_t key = 0; key < keys.count; key++) {
            if (conf_find(record, names_at(keys, key)))
                continue;
            error_write(error, false, "the record that begins here has no %s; is it cut short?",
                        names_at(keys, key));
            error_add_origin(error, record.pairs[0].origin);
            return export_advise(kind, error);
        }
    }
    return true;
}

// Returns a Gres without the sockets that scontrol adds, as in gpu:4(S:0-1).
static const char *without_sockets(const char *gres, struct arena *arena)
{
    char *plain = arena_text(arena, gres);
    size_t length = 0;
    bool is_in_brackets = false;
    for (const char *letter = gres; *letter; letter++) {
        if (*letter == '(' || *letter == ')') {
            is_in_brackets = *letter == '(';
        } else if (!is_in_brackets) {
            plain[length] = *letter;
            length++;
        }
    }
    plain[length] = '\0';
    return plain;
}

// Of a node's state, only this much is configured. The rest holds for a moment.
static const char *configured_state(const char *state)
{
    if (strcasestr(state, "FUTURE"))
        return "FUTURE";
    if (strcasestr(state, "CLOUD"))
        return "CLOUD";
    return "UNKNOWN";
}

static struct conf_line node_line_of(struct conf_line record, struct arena *arena)
{
    struct conf_pair *pairs = arena_copy(arena, record.pairs, record.count * sizeof *pairs);
    for (size_t index = 0; index < record.count; index++) {
        struct conf_pair *pair = &pairs[index];
        if (conf_key_is(pair, "CPUTot"))
            pair->key = "CPUs";
        else if (conf_key_is(pair, "AvailableFeatures"))
            pair->key = "Features";
        else if (conf_key_is(pair, "Gres"))
            pair->value = without_sockets(pair->value, arena);
        else if (conf_key_is(pair, "State"))
            pair->value = configured_state(pair->value);
    }
    return (struct conf_line){.pairs = pairs, .count = record.count};
}

bool scontrol_add_nodes(struct slurm_reader *reader, const char *path, struct error *error)
{
    static const char *const KEYS[] = {"NodeName", "CPUTot", "RealMemory", "State"};
    const struct conf_file *printed = &reader->printed_nodes;
    if (!check_records(printed, path, EXPORT_NODES, NAMES(KEYS), error))
        return false;

    for (size_t index = 0; index < printed->lines.count; index++) {
        struct conf_line line = node_line_of(printed->lines.items[index], reader->source->arena);
        array_push(&reader->conf.lines, line);
    }
    return true;
}

// scontrol prints the cluster's PreemptMode for a partition that has none of its own.
static bool is_inherited(const struct slurm_reader *reader, const struct conf_pair *pair)
{
    if (conf_key_is(pair, "PreemptMode"))
        return strcasecmp(pair->value, conf_text(reader->settings, "PreemptMode", "OFF")) == 0;

    bool is_cpu_limit =
        conf_key_is(pair, "MaxCPUsPerNode") || conf_key_is(pair, "MaxCPUsPerSocket");
    if (is_cpu_limit)
        return strcmp(pair->value, "UNLIMITED") == 0;
    return scontrol_is_unset(pair);
}

static struct conf_line partition_line_of(const struct slurm_reader *reader,
                                          struct conf_line record)
{
    struct arena *arena = reader->source->arena;
    struct conf_pair *pairs = arena_zeroed(arena, record.count, sizeof *pairs);
    struct conf_line line = {.pairs = pairs};
    for (size_t index = 0; index < record.count; index++) {
        if (is_inherited(reader, &record.pairs[index]))
            continue;
        pairs[line.count] = record.pairs[index];
        line.count++;
    }
    return scontrol_unpack_job_defaults(line, arena);
}

bool scontrol_add_partitions(struct slurm_reader *reader, const char *path, struct error *error)
{
    static const char *const KEYS[] = {"PartitionName", "MaxTime", "State"};
    struct conf_file printed = {.files = reader->source->files, .arena = reader->source->arena};
    bool ok = conf_read_scontrol(&printed, path, "PartitionName", error);
    if (ok)
        ok = check_records(&printed, path, EXPORT_PARTITIONS, NAMES(KEYS), error);

    for (size_t index = 0; ok && index < printed.lines.count; index++)
        array_push(&reader->conf.lines, partition_line_of(reader, printed.lines.items[index]));

    reader->conf.checksum = mix64(reader->conf.checksum ^ printed.checksum);
    array_free(&printed.lines);
    return ok;
}

// A partition as far as the nodes' records tell of it.
struct named_partition {
    struct conf_pair name;
    byte_array nodes; // joined by commas
    size_t node_count;
};

typedef ARRAY(struct named_partition) named_partition_array;

// `item` is one of a node's Partitions.
static struct named_partition *find_or_add_partition(named_partition_array *partitions,
                                                     const struct conf_pair *item)
{
    for (size_t index = 0; index < partitions->count; index++)
        if (strcmp(partitions->items[index].name.value, item->key) == 0)
            return &partitions->items[index];

    struct conf_pair name = {.key = "PartitionName", .value = item->key, .origin = item->origin};
    array_push(partitions, (struct named_partition){.name = name});
    return &partitions->items[partitions->count - 1];
}

static void collect_partitions(const struct slurm_reader *reader, named_partition_array *partitions)
{
    for (size_t index = 0; index < reader->printed_nodes.lines.count; index++) {
        struct conf_line node = reader->printed_nodes.lines.items[index];
        struct conf_line items = conf_list(node, "Partitions", reader->source->arena);
        for (size_t item = 0; item < items.count; item++) {
            struct named_partition *partition =
                find_or_add_partition(partitions, &items.pairs[item]);
            if (partition->node_count > 0)
                bytes_put(&partition->nodes, ",");
            bytes_put(&partition->nodes, node.pairs[0].value);
            partition->node_count++;
        }
    }
}

void scontrol_add_named_partitions(struct slurm_reader *reader)
{
    named_partition_array partitions = {0};
    collect_partitions(reader, &partitions);
    size_t largest = 0;
    for (size_t index = 0; index < partitions.count; index++)
        if (partitions.items[index].node_count > partitions.items[largest].node_count)
            largest = index;

    struct arena *arena = reader->source->arena;
    for (size_t index = 0; index < partitions.count; index++) {
        struct named_partition *partition = &partitions.items[index];
        struct origin origin = partition->name.origin;
        const struct conf_pair pairs[] = {
            partition->name,
            {"Nodes", arena_text(arena, partition->nodes.items), .origin = origin},
            {"Default", index == largest ? "YES" : "NO", .origin = origin},
        };
        struct conf_line line = {.pairs = arena_copy(arena, pairs, sizeof pairs),
                                 .count = LENGTH(pairs)};
        array_push(&reader->conf.lines, line);
        array_free(&partition->nodes);
    }

    if (partitions.count > 0)
        warn(reader->warnings,
             "%s: only the partitions' nodes are known, so they have no limits or defaults, and "
             "the largest, %.80s, is the default; put the output of `%s` in the site's folder",
             reader->source->path, partitions.items[largest].name.value,
             EXPORT_TYPES[EXPORT_PARTITIONS].command);
    array_free(&partitions);
}

void scontrol_note_nodes(struct slurm_reader *reader, const char *path)
{
    struct name_sample unknown = {0};
    struct name_sample out_of_service = {0};
    for (size_t index = 0; index < reader->printed_nodes.lines.count; index++) {
        struct conf_line record = reader->printed_nodes.lines.items[index];
        const char *name = record.pairs[0].value;
        uint32_t node = intern_find(&reader->node_names, name, strlen(name));
        if (node == NO_INDEX) {
            name_sample_add(&unknown, name, reader->source->arena);
            continue;
        }
        if (node_state_event(conf_text(record, "State", "")))
            name_sample_add(&out_of_service, name, reader->source->arena);

        const char *gres = conf_text(record, "Gres", "");
        if (strstr(gres, "(S:")) {
            reader->nodes.items[node].bound_gres = intern_text(&reader->texts, gres);
            reader->binds_gpus = true;
        }
    }

    if (unknown.count > 0)
        warn(reader->warnings,
             "%s: left out the nodes that slurm.conf lacks (%s); to have them, take slurm.conf out "
             "of the folder",
             path, unknown.text);

    // In a folder, that depends on the jobs; see site_gaps.c.
    if (out_of_service.count > 0 && !reader->source->config->folder)
        warn(reader->warnings,
             "%s: nodes that were down or drained at that moment (%s) are in service here; "
             "`node_events` takes them out for a time",
             path, out_of_service.text);
}
