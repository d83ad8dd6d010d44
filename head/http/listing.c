// The list is written a chunk at a time, as the client takes it. So neither a long list nor a slow
// reader holds anyone up, and a listing holds only one chunk in memory.
//
// Jobs come and go between two chunks, and the roster's slots move. A listing therefore keeps its
// place as a sequence, and seeks it for each chunk, in O(log n).
#include "head/http/listing.h"

#include <string.h>
#include <strings.h>

#include "base/util/memory.h"
#include "base/util/names.h"
#include "base/util/quantity.h"
#include "base/util/strings.h"
#include "head/http/job_record.h"
#include "head/http/reply.h"

// A chunk ends when it has reached this size, or has gone through this many of the roster's slots.
enum { CHUNK_BYTES = 32 * 1024, MAX_SLOTS_PER_CHUNK = 4096 };

enum listing_parameter { LIST_STATUS, LIST_PREFIX, LIST_AFTER, LIST_OFFSET, LIST_LIMIT };

static const char *const PARAMETER_NAMES[] = {
    [LIST_STATUS] = "status", [LIST_PREFIX] = "prefix", [LIST_AFTER] = "after",
    [LIST_OFFSET] = "offset", [LIST_LIMIT] = "limit",
};

struct job_listing {
    struct head *head;

    // The jobs that are still to be listed. `after`, `offset` and `limit` move as jobs go by.
    uint32_t states;       // a bit for each state that is wanted
    char *id_prefix;       // or NULL
    int64_t after;         // only higher sequences are listed
    int64_t last_sequence; // later submits are left out, so that the list ends
    int64_t offset;        // how many matching jobs to skip
    int64_t limit;         // how many to list at most

    // What has been written.
    bool has_opening_bracket;
    bool has_record;
    bool has_closing_bracket;

    char *chunk;
    size_t chunk_size;
    size_t chunk_sent;
};

// What visit_parameter works on.
struct parameter_reader {
    struct job_listing *listing;
    bool has_failed;
    struct error error;
};

// Returns a bit for each state that has this status in Ray's API.
static uint32_t states_with_status(const char *status, size_t length)
{
    uint32_t states = 0;
    for (enum job_state state = 0; state < JOB_STATES; state++) {
        const char *name = RAY_STATUS_NAMES[state];
        if (substring_is_any_case(status, length, name))
            states |= 1U << state;
    }
    return states;
}

static bool read_statuses(const char *text, uint32_t *states, struct error *error)
{
    *states = 0;
    while (true) {
        size_t length = strcspn(text, ",");
        uint32_t named = states_with_status(text, length);
        if (named == 0)
            return fail(error,
                        "use PENDING, RUNNING, SUCCEEDED, FAILED or STOPPED, joined by commas");
        *states |= named;

        if (text[length] == '\0')
            return true;
        text += length + 1;
    }
}

static bool read_value(struct job_listing *listing, enum listing_parameter parameter,
                       const char *value, struct error *error)
{
    switch (parameter) {
    case LIST_STATUS:
        return read_statuses(value, &listing->states, error);
    case LIST_AFTER:
        return quantity_parse(QUANTITY_COUNT, value, &listing->after, error);
    case LIST_OFFSET:
        return quantity_parse(QUANTITY_COUNT, value, &listing->offset, error);
    case LIST_LIMIT:
        return quantity_parse(QUANTITY_COUNT, value, &listing->limit, error);
    case LIST_PREFIX:
        free(listing->id_prefix);
        listing->id_prefix = memory_text(value);
        break;
    }
    return true;
}

static bool read_parameter(struct job_listing *listing, const char *name, const char *value,
                           struct error *error)
{
    uint32_t parameter = names_choose(NAMES(PARAMETER_NAMES), name, "parameter", error);
    if (parameter == NO_INDEX)
        return false;

    if (!read_value(listing, (enum listing_parameter)parameter, value, error)) {
        error_prefix(error, "%s: ", name);
        return false;
    }
    return true;
}

// libmicrohttpd calls this for each parameter of the query, until it returns MHD_NO. The value is
// NULL if the parameter has no equals sign.
static enum MHD_Result visit_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                       const char *value)
{
    (void)kind;
    struct parameter_reader *reader = context;
    if (!read_parameter(reader->listing, name, value ? value : "", &reader->error)) {
        reader->has_failed = true;
        return MHD_NO;
    }
    return MHD_YES;
}

static bool is_match(const struct job_listing *listing, const struct live_job *job)
{
    if (job->is_arriving)
        return false;
    if ((listing->states & (1U << job->life.state)) == 0)
        return false;

    const char *prefix = listing->id_prefix;
    return !prefix || starts_with(job->id, prefix);
}

// Moves past a slot of the roster. Returns whether it wrote a job.
static bool list_slot(struct job_listing *listing, const struct roster_slot *slot, FILE *file)
{
    listing->after = (int64_t)slot->sequence;
    if (!slot->job || !is_match(listing, slot->job))
        return false;
    if (listing->offset > 0) {
        listing->offset--;
        return false;
    }

    if (listing->has_record)
        fputc(',', file);
    job_record_write(listing->head, slot->job, file);
    listing->has_record = true;
    listing->limit--;
    return true;
}

static void write_chunk(struct job_listing *listing, FILE *file)
{
    // A chunk may find no job to list, but it must not be empty. So later ones begin with a space.
    fputc(listing->has_opening_bracket ? ' ' : '[', file);
    listing->has_opening_bracket = true;

    const struct roster *roster = &listing->head->roster;
    size_t slot = roster_seek(roster, (uint64_t)listing->after + 1);
    size_t list_end = roster_seek(roster, (uint64_t)listing->last_sequence + 1);
    size_t chunk_end = slot + MAX_SLOTS_PER_CHUNK;
    while (slot < list_end && slot < chunk_end && listing->limit > 0) {
        bool has_written = list_slot(listing, &roster->slots.items[slot], file);
        slot++;
        if (has_written && ftell(file) >= CHUNK_BYTES)
            break;
    }

    if (slot >= list_end || listing->limit == 0) {
        fputc(']', file);
        listing->has_closing_bracket = true;
    }
}

static void replace_chunk(struct job_listing *listing)
{
    // A crash must not undo any progress that the chunk shows.
    store_sync(listing->head->store);

    free(listing->chunk);
    FILE *file = memory_checked(open_memstream(&listing->chunk, &listing->chunk_size));
    write_chunk(listing, file);
    fclose(file);
    listing->chunk_sent = 0;
}

// libmicrohttpd calls this whenever the client can take more. Returns how many bytes it gave.
static ssize_t fill_buffer(void *context, uint64_t position, char *buffer, size_t capacity)
{
    (void)position;
    struct job_listing *listing = context;
    if (listing->chunk_sent == listing->chunk_size) {
        if (listing->has_closing_bracket)
            return MHD_CONTENT_READER_END_OF_STREAM;
        replace_chunk(listing);
    }

    size_t count = listing->chunk_size - listing->chunk_sent;
    if (count > capacity)
        count = capacity;
    memcpy(buffer, listing->chunk + listing->chunk_sent, count);
    listing->chunk_sent += count;
    return (ssize_t)count;
}

static void destroy_listing(void *context)
{
    struct job_listing *listing = context;
    free(listing->id_prefix);
    free(listing->chunk);
    free(listing);
}

void listing_get(struct exchange *exchange)
{
    struct head *head = &exchange->server->head;
    struct job_listing *listing = memory_zeroed(1, sizeof *listing);
    *listing = (struct job_listing){
        .head = head,
        .states = UINT32_MAX,
        .last_sequence = (int64_t)head->last_sequence,
        .limit = INT64_MAX,
    };

    struct parameter_reader reader = {.listing = listing};
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, visit_parameter,
                              &reader);
    if (reader.has_failed) {
        reply_error(exchange, MHD_HTTP_BAD_REQUEST, "%s", reader.error.text);
        destroy_listing(listing);
        return;
    }

    // The response takes over the listing.
    struct MHD_Response *response = MHD_create_response_from_callback(
        MHD_SIZE_UNKNOWN, CHUNK_BYTES, fill_buffer, listing, destroy_listing);
    reply_with(exchange, MHD_HTTP_OK, CONTENT_JSON, response);
}
