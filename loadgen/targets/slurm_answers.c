// Reads slurmrestd's answers and job records. Its HTTP status says little: most refusals come as a
// 500, and some as a 200. Only Slurm's own error code tells a refusal from overload.
#include "loadgen/targets/slurm.h"

enum slurm_error_code {
    CODE_QUEUE_FULL = 11,
    CODE_NOT_AUTHENTIC = 1007,
    CODE_ACCESS_DENIED = 2002,
    CODE_NO_SUCH_USER = 2010,
    CODE_NO_SUCH_JOB = 2017,
    CODE_ALREADY_DONE = 2021,
    CODE_UNKNOWN_IDENTITY = 6010,

    // slurmctld's reasons to refuse a request.
    FIRST_REFUSAL_CODE = 2000,
    LAST_REFUSAL_CODE = 2999,

    // slurmrestd's codes for a value that it cannot read.
    FIRST_PARSER_CODE = 9200,
    LAST_PARSER_CODE = 9299,
};

// The code in an item of `errors`, under either of the keys that versions use; 0 if it has none.
static int64_t code_of(struct span slurm_error)
{
    int64_t number = skim_number(skim_member(slurm_error, "error_number"), 0);
    return skim_number(skim_member(slurm_error, "error_code"), number);
}

static bool is_about_access(int64_t code)
{
    return code == CODE_NOT_AUTHENTIC || code == CODE_ACCESS_DENIED || code == CODE_NO_SUCH_USER ||
           code == CODE_UNKNOWN_IDENTITY;
}

static bool is_about_request(int64_t code)
{
    return (code >= FIRST_REFUSAL_CODE && code <= LAST_REFUSAL_CODE) ||
           (code >= FIRST_PARSER_CODE && code <= LAST_PARSER_CODE);
}

bool slurm_error_is_about_access(struct span slurm_error)
{
    return is_about_access(code_of(slurm_error));
}

static void set_failure(struct call_result *result, int64_t code, int http_status)
{
    result->code = code == CODE_NO_SUCH_JOB ? RESULT_NO_SUCH_JOB : RESULT_ERROR;

    if (is_about_access(code))
        result->blame = BLAME_ACCESS;
    else if (is_about_request(code))
        result->blame = BLAME_REQUEST;

    if (code == CODE_QUEUE_FULL)
        result->cause = phrase_of("HTTP %d: the queue is full (MaxJobCount)", http_status);
    else if (code > 0)
        result->cause = phrase_of("HTTP %d: Slurm's error %lld", http_status, (long long)code);
    else if (http_status == HTTP_OK)
        result->cause = phrase_of("HTTP 200, with an error inside");
}

// From v0.0.42 on, a cancel that fails has no `errors`, but a `status` for each job.
static void read_cancel_statuses(struct span statuses, int http_status, struct call_result *result)
{
    struct span failure = skim_member(skim_first(statuses), "error");
    int64_t code = skim_number(skim_member(failure, "code"), 0);
    if (code == 0 || code == CODE_ALREADY_DONE)
        return;

    set_failure(result, code, http_status);
    result->message = skim_member(failure, "message");
}

enum answer_key { KEY_ERRORS, KEY_JOB_ID, KEY_JOBS, KEY_STATUSES, ANSWER_KEYS };

static const char *const ANSWER_KEY_NAMES[ANSWER_KEYS] = {
    [KEY_ERRORS] = "errors",
    [KEY_JOB_ID] = "job_id",
    [KEY_JOBS] = "jobs",
    [KEY_STATUSES] = "status",
};

void slurm_read_answer(enum call_kind kind, int http_status, struct span body,
                       struct call_result *result)
{
    struct span values[ANSWER_KEYS];
    skim_members(body, NAMES(ANSWER_KEY_NAMES), values);
    struct span slurm_error = skim_first(values[KEY_ERRORS]);
    int64_t code = code_of(slurm_error);

    // Two errors are successes. A job that is held, or must wait for its partition, comes with both
    // an id and an error. And a job that has ended already needs no stopping.
    bool made_job = kind == CALL_SUBMIT && skim_number(values[KEY_JOB_ID], 0) > 0;
    bool is_already_done = kind != CALL_SUBMIT && code == CODE_ALREADY_DONE;
    if (made_job || is_already_done) {
        *result = (struct call_result){.code = RESULT_OK, .value = values[KEY_JOB_ID]};
        return;
    }

    if (slurm_error.start) {
        set_failure(result, code, http_status);
        result->message = skim_member(slurm_error, "error");
        result->detail = skim_member(slurm_error, "description");
        return;
    }
    if (result->code != RESULT_OK)
        return;

    // Every real answer has `errors`, if only an empty array, and that to a submit has an id.
    if (kind == CALL_SUBMIT || !values[KEY_ERRORS].start) {
        call_result_set_unreadable(result, body);
    } else if (kind == CALL_STOP) {
        read_cancel_statuses(values[KEY_STATUSES], http_status, result);
    } else if (kind == CALL_STATUS) {
        result->value = skim_first(values[KEY_JOBS]);
        if (!result->value.start)
            result->code = RESULT_NO_SUCH_JOB;
    }
}

// A time is in seconds, either plain or wrapped in an object.
static int64_t time_of(struct span value)
{
    int64_t wrapped = skim_number(skim_member(value, "number"), 0);
    int64_t seconds = skim_number(value, wrapped);
    if (seconds <= 0 || seconds >= UINT32_MAX)
        return NEVER;
    return seconds * SECOND;
}

static enum job_state state_of(struct span word)
{
    static const struct {
        const char *word;
        enum job_state state;
    } STATES[] = {
        {"\"RUNNING\"", JOB_RUNNING},     {"\"COMPLETING\"", JOB_RUNNING},
        {"\"CONFIGURING\"", JOB_RUNNING}, {"\"SUSPENDED\"", JOB_RUNNING},
        {"\"STAGE_OUT\"", JOB_RUNNING},   {"\"COMPLETED\"", JOB_COMPLETED},
        {"\"CANCELLED\"", JOB_CANCELLED}, {"\"TIMEOUT\"", JOB_TIMEOUT},
        {"\"FAILED\"", JOB_FAILED},       {"\"NODE_FAIL\"", JOB_FAILED},
        {"\"BOOT_FAIL\"", JOB_FAILED},    {"\"OUT_OF_MEMORY\"", JOB_FAILED},
        {"\"DEADLINE\"", JOB_FAILED},     {"\"PREEMPTED\"", JOB_FAILED},
    };

    for (size_t row = 0; row < LENGTH(STATES); row++)
        if (skim_is(word, STATES[row].word))
            return STATES[row].state;

    // Slurm's other states are all ways of being pending.
    return JOB_PENDING;
}

// Nearly all of Slurm's two hundred reasons are limits, so the table has the others.
static enum pending_reason pending_reason_of(struct span word)
{
    static const struct {
        const char *prefix;
        enum pending_reason reason;
    } REASONS[] = {
        {"\"None", PENDING_UNEXPLAINED},       {"\"WaitingForScheduling", PENDING_UNEXPLAINED},
        {"\"SchedDefer", PENDING_UNEXPLAINED}, {"\"Prolog", PENDING_UNEXPLAINED},
        {"\"Cleaning", PENDING_UNEXPLAINED},   {"\"Resources", PENDING_RESOURCES},
        {"\"Priority", PENDING_RESOURCES},     {"\"ReqNodeNotAvail", PENDING_RESOURCES},
        {"\"Node", PENDING_RESOURCES},
    };

    size_t length = (size_t)(word.end - word.start);
    if (length <= strlen("\"\"") || *word.start != '"')
        return PENDING_UNEXPLAINED;

    for (size_t row = 0; row < LENGTH(REASONS); row++) {
        size_t prefix_length = strlen(REASONS[row].prefix);
        if (length >= prefix_length && memcmp(word.start, REASONS[row].prefix, prefix_length) == 0)
            return REASONS[row].reason;
    }
    return PENDING_LIMIT;
}

enum record_key {
    KEY_ID,
    KEY_NAME,
    KEY_STATE,
    KEY_REASON,
    KEY_NODES,
    KEY_SUBMITTED,
    KEY_STARTED,
    KEY_ENDED,
    RECORD_KEYS,
};

static const char *const RECORD_KEY_NAMES[RECORD_KEYS] = {
    [KEY_ID] = "job_id",           [KEY_NAME] = "name",      [KEY_STATE] = "job_state",
    [KEY_REASON] = "state_reason", [KEY_NODES] = "nodes",    [KEY_SUBMITTED] = "submit_time",
    [KEY_STARTED] = "start_time",  [KEY_ENDED] = "end_time",
};

const struct names SLURM_RECORD_KEYS = {
    .rows = RECORD_KEY_NAMES, .count = RECORD_KEYS, .stride = sizeof *RECORD_KEY_NAMES};

bool slurm_read_status(const struct span *values, struct job_status *status)
{
    // Later versions give an array: the state, and then its flags.
    struct span state_word = skim_first(values[KEY_STATE]);
    *status = (struct job_status){
        .id = values[KEY_ID],
        .tag = values[KEY_NAME],
        .state = state_of(state_word),
        .cause = state_word,
        .submitted = time_of(values[KEY_SUBMITTED]),
        .started = NEVER,
        .ended = NEVER,
    };
    if (!skim_is(values[KEY_REASON], "\"None\""))
        status->message = values[KEY_REASON];
    if (status->state == JOB_PENDING)
        status->pending_reason = pending_reason_of(values[KEY_REASON]);

    // The start of a pending job is only a forecast, and the end of a running one is its limit.
    bool has_nodes = !skim_is(values[KEY_NODES], "\"\"") && !skim_is(values[KEY_NODES], "null");
    if (status->state != JOB_PENDING && has_nodes)
        status->started = time_of(values[KEY_STARTED]);
    if (job_state_is_final(status->state))
        status->ended = time_of(values[KEY_ENDED]);

    return state_word.start != NULL;
}
