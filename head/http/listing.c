// The list of jobs. It is written a piece at a time as the client takes it, so that neither a long
// list nor a slow reader holds anyone up, or takes memory.
#include "head/http/server_state.h"

#include "base/util/memory.h"
#include "base/util/quantity.h"
#include "head/http/record.h"

enum { PIECE_BYTES = 32 << 10, SLOTS_PER_PIECE = 4096 };

struct listing {
    struct head *head;
    uint32_t states;     // a bit for each that is wanted
    char *prefix;        // of the ids; or NULL
    int64_t after, last; // sequences; later submits are left out, so the list ends
    int64_t to_skip, to_give;
    bool has_begun, has_any, has_ended;
    char *piece;
    size_t size, sent;
    struct error error; // of a parameter
};

static bool read_statuses(struct listing *listing, const char *text)
{
    listing->states = 0;
    do {
        size_t length = strcspn(text, ",");
        uint32_t named = 0;
        for (size_t index = 0; index < LIVE_STATE_COUNT; index++) {
            enum job_state state = LIVE_STATES[index];
            if (strlen(RAY_STATUS_NAMES[state]) == length &&
                strncasecmp(text, RAY_STATUS_NAMES[state], length) == 0)
                named |= 1U << state;
        }
        if (!named)
            return fail(&listing->error,
                        "use PENDING, RUNNING, SUCCEEDED, FAILED or STOPPED, joined by commas");
        listing->states |= named;
        text += length;
    } while (*text++);
    return true;
}

static enum MHD_Result read_parameter(void *shared, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    enum { STATUS, PREFIX, AFTER, OFFSET, LIMIT };
    static const char *const NAMES[] = {"status", "prefix", "after", "offset", "limit"};
    struct listing *listing = shared;
    int64_t *const numbers[] = {
        [AFTER] = &listing->after, [OFFSET] = &listing->to_skip, [LIMIT] = &listing->to_give};
    uint32_t parameter = names_choose(NAMES(NAMES), name, "parameter", &listing->error);
    if (parameter == NO_INDEX)
        return MHD_NO;
    value = value ? value : "";
    if (parameter == PREFIX) {
        free(listing->prefix);
        listing->prefix = memory_text(value);
    } else if (!(parameter == STATUS ? read_statuses(listing, value)
                                     : quantity_parse(QUANTITY_COUNT, value, numbers[parameter],
                                                      &listing->error))) {
        error_prefix(&listing->error, "%s: ", name);
        return MHD_NO;
    }
    return MHD_YES;
}

static bool is_wanted(const struct listing *listing, const struct live_job *job)
{
    return job && listing->states >> job->life.state & 1 &&
           (!listing->prefix || strncmp(job->id, listing->prefix, strlen(listing->prefix)) == 0);
}

static void write_piece(struct listing *listing, FILE *file)
{
    const struct roster *roster = &listing->head->roster;
    // A piece may find no job to give, but must not be empty.
    fputc(listing->has_begun ? ' ' : '[', file);
    listing->has_begun = true;
    size_t slot = roster_seek(roster, (uint64_t)listing->after + 1);
    size_t end = roster_seek(roster, (uint64_t)listing->last + 1);
    for (size_t stop = slot + SLOTS_PER_PIECE; slot < end && slot < stop && listing->to_give > 0;
         slot++) {
        const struct live_job *job = roster->slots.items[slot].job;
        listing->after = (int64_t)roster->slots.items[slot].sequence;
        if (!is_wanted(listing, job) || job->is_arriving || listing->to_skip-- > 0)
            continue;
        fputs(listing->has_any ? "," : "", file);
        record_write(listing->head, job, file);
        listing->has_any = true;
        listing->to_give--;
        stop = ftell(file) >= PIECE_BYTES ? 0 : stop;
    }
    if ((listing->has_ended = slot >= end || listing->to_give == 0))
        fputc(']', file);
}

static ssize_t give(void *shared, uint64_t position, char *buffer, size_t room)
{
    (void)position;
    struct listing *listing = shared;
    if (listing->sent == listing->size) {
        if (listing->has_ended)
            return MHD_CONTENT_READER_END_OF_STREAM;
        store_sync(listing->head->store);
        free(listing->piece);
        FILE *file = memory_checked(open_memstream(&listing->piece, &listing->size));
        write_piece(listing, file);
        fclose(file);
        listing->sent = 0;
    }
    size_t count = listing->size - listing->sent < room ? listing->size - listing->sent : room;
    memcpy(buffer, listing->piece + listing->sent, count);
    listing->sent += count;
    return (ssize_t)count;
}

static void destroy(void *shared)
{
    struct listing *listing = shared;
    free(listing->prefix);
    free(listing->piece);
    free(listing);
}

void answer_list(struct exchange *exchange)
{
    struct head *head = &exchange->server->head;
    struct listing *listing = memory_zeroed(1, sizeof *listing);
    *listing = (struct listing){.head = head,
                                .states = UINT32_MAX,
                                .last = (int64_t)head->last_sequence,
                                .to_give = INT64_MAX};
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, read_parameter, listing);
    if (!*listing->error.text) {
        reply_with(exchange, MHD_HTTP_OK, JSON_TYPE,
                   MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, PIECE_BYTES, give, listing,
                                                     destroy));
        return;
    }
    reply_error(exchange, MHD_HTTP_BAD_REQUEST, "%s", listing->error.text);
    destroy(listing);
}
