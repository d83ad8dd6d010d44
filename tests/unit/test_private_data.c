// What PrivateData is found to have hidden from a capture, and the note that remembers it.
#include "base/util/format.h"
#include "sim/capture/private_data.h"
#include "sim/capture/slurm_output.h"
#include "tests/support/check.h"

struct site {
    const char *controller; // its PrivateData
    const char *database;   // likewise; NULL if it cannot be read
    const char *user;
    const char *history; // its users, one to a line
};

static void add_table(struct capture *capture, enum slurm_export export, const char *table)
{
    struct error error;
    assert_true(output_read_table(&capture->exports[export].records, table, "|", &error));
    capture->exports[export].is_fetched = true;
}

static void add_settings(struct capture *capture, enum slurm_export export, const char *private)
{
    const char *text =
        arena_format(&capture->arena, "PrivateData = %s\nSlurmUser = slurm(64030)\n", private);
    output_read_settings(&capture->exports[export].records, text);
    capture->exports[export].is_fetched = true;
}

// The queue has a running job of ada's and one of bob's. Returns the note's line of what is hidden.
static struct phrase hidden_at(struct site site)
{
    struct capture capture;
    capture_init(&capture, &(struct capture_request){.user = site.user});
    add_settings(&capture, SLURM_SETTINGS, site.controller);
    if (site.database)
        add_settings(&capture, SLURM_DATABASE_SETTINGS, site.database);
    add_table(&capture, SLURM_QUEUE, "JobId|UserId|JobState\n1|ada(1)|RUNNING\n2|bob(2)|RUNNING\n");
    add_table(&capture, SLURM_USERS, "User|Admin\nada|None\nolga|Operator\n");
    add_table(&capture, SLURM_QOS, "Name|Priority\nnormal|0\n");
    add_table(&capture, SLURM_SHARES, "Account|User\nroot|ada\n");
    add_table(&capture, SLURM_HISTORY,
              arena_format(&capture.arena, "JobID|User\n%s", site.history));

    private_data_assess(&capture);
    const char *line = strstr(capture_note_write(&capture.note, &capture.arena), "Hidden=");
    struct phrase hidden = phrase_of("%.*s", line ? (int)strcspn(line, "\n") : 0, line ? line : "");
    capture_free(&capture);
    return hidden;
}

#define assert_hidden(wanted, ...)                                                                 \
    assert_string_equal(hidden_at((struct site){__VA_ARGS__}).text, wanted)

#define ONE_USER "1|ada\n"
#define TWO_USERS "1|ada\n2|bob\n"

TEST(the_controller_and_the_database_each_have_their_own_setting)
{
    assert_hidden("", "none", "none", "ada", ONE_USER);
    assert_hidden("", "cloud", "none", "ada", TWO_USERS);
    assert_hidden("Hidden=queue,usage,reservations", "jobs,reservations,usage,users", "none", "ada",
                  TWO_USERS);
    assert_hidden("Hidden=history,accounts,events", "none", "events,jobs,users", "ada", ONE_USER);
}

// A coordinator sees the jobs of several users, and still not all.
TEST(only_an_operator_sees_everything)
{
    assert_hidden("Hidden=queue,history", "jobs", "jobs", "ada", TWO_USERS);
    assert_hidden("", "jobs", "jobs", "olga", TWO_USERS);
    assert_hidden("", "jobs", "jobs", "slurm", TWO_USERS);
}

TEST(without_the_databases_setting_the_jobs_tell)
{
    assert_hidden("Hidden=history", "none", NULL, "ada", ONE_USER);
    assert_hidden("", "none", NULL, "ada", TWO_USERS);
}

static bool read_note(const char *bytes, struct capture_note *note, struct arena *arena,
                      struct error *error)
{
    struct text text = {.path = "note", .bytes = arena_text(arena, bytes), .size = strlen(bytes)};
    assert_true(capture_note_recognise(&text));
    return capture_note_read(note, &text, arena, error);
}

TEST(a_note_is_read_as_it_was_written)
{
    struct arena arena = {0};
    struct error error;
    struct capture_note written = {.zone = "Europe/Berlin",
                                   .user = "ada",
                                   .is_anonymized = true,
                                   .hidden = {[HIDDEN_USAGE] = true, [HIDDEN_EVENTS] = true}};
    struct capture_note note;

    assert_true(read_note(capture_note_write(&written, &arena), &note, &arena, &error));

    assert_string_equal(note.zone, "Europe/Berlin");
    assert_string_equal(note.user, "ada");
    assert_true(note.is_anonymized);
    assert_memory_equal(note.hidden, written.hidden, sizeof note.hidden);
    arena_free(&arena);
}

TEST(a_fault_in_a_note_is_placed)
{
    struct arena arena = {0};
    struct error error;
    struct capture_note note;

    assert_true(read_note("HeadroomCapture=1\n\n# mine\nLater=key\n", &note, &arena, &error));
    assert_false(read_note("HeadroomCapture=2\n", &note, &arena, &error));
    assert_contains(error.text, "newer Headroom");
    assert_false(read_note("HeadroomCapture=1\nZone=Mars/Base\n", &note, &arena, &error));
    assert_contains(error.text, "note:2: this machine knows no time zone");
    assert_false(read_note("HeadroomCapture=1\nHidden=qeue\n", &note, &arena, &error));
    assert_contains(error.text, "queue");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_controller_and_the_database_each_have_their_own_setting),
        cmocka_unit_test(only_an_operator_sees_everything),
        cmocka_unit_test(without_the_databases_setting_the_jobs_tell),
        cmocka_unit_test(a_note_is_read_as_it_was_written),
        cmocka_unit_test(a_fault_in_a_note_is_placed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
