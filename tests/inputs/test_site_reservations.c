// A site's reservations and node events, from scontrol and sacctmgr.
#include "tests/support/site_folder.h"

#define START "start: 2026-03-02" // a Monday
#define PAST_HEADER "Cluster|Name|NodeName|Flags|TRES|TimeStart|TimeEnd\n"

// A record of scontrol's, for two hours from 08:00 on a day of March 2026.
static const char *record(const char *name, int day, const char *settings)
{
    return text_of(
        "ReservationName=%s StartTime=2026-03-%02dT08:00:00 EndTime=2026-03-%02dT10:00:00"
        " Duration=02:00:00\n   %s Groups=(null) State=INACTIVE\n\n",
        name, day, day, settings);
}

// A line for each reservation, with its times in hours.
static const char *reservations(const char *scenario)
{
    struct play *play = site_prepare(scenario);
    const struct cluster *cluster = &play->scenario.cluster_config.cluster;

    const char *text = "";
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        const struct reservation *one = &cluster->reservations[index];
        text = text_of("%s%s %lld..%lld", text, one->name, (long long)(one->from / HOUR),
                       (long long)(one->to / HOUR));
        if (one->every)
            text = text_of("%s/%lld", text, (long long)(one->every / HOUR));
        for (const char *const *host = one->hosts; host && *host; host++)
            text = text_of("%s %s", text, *host);
        if (one->licences)
            text = text_of("%s %s:%g", text, one->licences->name, in_wholes(one->licences->amount));
        text = text_of("%s (%s;%s)%s%s\n", text, one->users ? one->users : "",
                       one->accounts ? one->accounts : "", one->is_magnetic ? " magnetic" : "",
                       one->is_flexible ? " flexible" : "");
    }
    play_destroy(play);
    return text;
}

TEST(scontrol_gives_nodes_licences_and_who_is_entitled)
{
    write_site_conf("");
    write_export("r",
                 text_of("%s%s%s", record("a", 1, "Nodes=n[1-2] Flags=MAGNETIC Users=ann,bob"),
                         record("b", 2, "Nodes=n3 Flags=FLEX,DAILY Users=-ann,-bob Accounts=ml"),
                         record("c", 3, "Nodes=(null) Licenses=matlab:2 Flags=WEEKLY")));

    assert_string_equal(reservations(START), "a -16..-14 n1 n2 (ann|bob;) magnetic\n"
                                             "b 8..10/24 n3 (-ann|bob;ml) flexible\n"
                                             "c 32..34/168 matlab:2 (;)\n");
    assert_string_equal(reservations(START "\nreservations: {a: none, b: {for: 5h}, c: none}"),
                        "b 8..13/24 n3 (-ann|bob;ml) flexible\n");
}

TEST(weekdays_and_weekends_recur_on_their_days)
{
    write_site_conf("");
    write_export("r", text_of("%s%s", record("days", 5, "Nodes=n1 Flags=WEEKDAY"),
                              record("ends", 8, "Nodes=n2 Flags=WEEKEND")));

    assert_string_equal(reservations(START), "days 80..82/168 n1 (;)\n"
                                             "days 104..106/168 n1 (;)\n"
                                             "days 176..178/168 n1 (;)\n"
                                             "days 200..202/168 n1 (;)\n"
                                             "days 224..226/168 n1 (;)\n"
                                             "ends 152..154/168 n2 (;)\n"
                                             "ends 296..298/168 n2 (;)\n");
}

TEST(a_reservation_in_both_exports_counts_once)
{
    write_site_conf("");
    write_export("now", record("class", 3, "Nodes=n1 Flags=DAILY Accounts=ml"));
    write_export("past",
                 PAST_HEADER "lab|class|n2|DAILY|cpu=32|2026-03-02T08:00:00|2026-03-02T10:00:00\n"
                             "lab|class|n1|DAILY|cpu=32|2026-03-03T08:00:00|2026-03-03T10:00:00\n"
                             "lab|fix|n4|MAINT|cpu=32|2026-03-02T01:00:00|2026-03-02T02:00:00\n"
                             "lab|fix|n4|MAINT|cpu=32|2026-03-02T02:00:00|2026-03-02T03:00:00\n"
                             "lab|deleted|n4||cpu=32|2026-03-02T05:00:00|2026-03-02T05:00:00\n");

    assert_string_equal(reservations(START), "class 32..34/24 n1 (;ml)\n"
                                             "class 8..10 n2 (;ml)\n"
                                             "fix 1..3 n4 (-;)\n");
}

TEST(without_dated_jobs_time_0_is_the_moment_of_the_exports)
{
    write_site_conf("");
    write_export("r", record("a", 2, "Nodes=n1"));
    assert_string_equal(reservations(""), "");
    assert_contains(shell(0, "headroom show site").err, "--set start=");

    write_export("date", "2026-03-02T07:00:00\n");
    assert_string_equal(reservations(""), "a 1..3 n1 (;)\n");
}

TEST(events_are_the_times_for_which_a_node_took_no_jobs)
{
    write_site_conf("");
    const char *header = "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n";
    write_export("events1",
                 text_of("%slab||2026-03-01T00:00:00|Unknown||Cluster Registered TRES|\n"
                         "lab|n1|2026-03-02T00:00:00|2026-03-02T00:00:00|UNK|cold-start|root(0)\n"
                         "lab|n1|2026-03-01T00:00:00|2026-03-01T05:00:00|DOWN|over|root(0)\n"
                         "lab|n2|2026-03-01T00:00:00|2026-03-02T01:00:00|DOWN*|a \"b|c|root(0)\n"
                         "lab|n4|2026-03-02T01:00:00|2026-03-02T09:00:00|IDLE~|Powered down|\n"
                         "lab|n3|2026-03-02T02:00:00|Unknown|DRAIN|disk|root(0)\n",
                         header));
    write_export("events2",
                 text_of("%slab|n3|2026-03-02T02:00:00|2026-03-02T04:00:00|DRAIN|disk|root(0)\n"
                         "lab|n4|2026-03-02T10:00:00|Unknown|DRNG|fan|root(0)\n",
                         header));

    const struct node_event expected[] = {
        {"n2", NODE_DOWN, .from = 0, .to = HOUR},
        {"n3", NODE_DRAINING, .from = 2 * HOUR, .to = 4 * HOUR},
        {"n4", NODE_DRAINING, .from = 10 * HOUR, .to = NEVER},
    };
    struct play *play = site_prepare(START);
    const struct cluster *cluster = &play->scenario.cluster_config.cluster;
    assert_int_equal(cluster->node_event_count, LENGTH(expected));
    for (size_t index = 0; index < LENGTH(expected); index++) {
        const struct node_event *event = &cluster->node_events[index];
        assert_string_equal(event->node, expected[index].node);
        assert_int_equal(event->state, expected[index].state);
        assert_int_equal(event->from, expected[index].from);
        assert_int_equal(event->to, expected[index].to);
    }
    play_destroy(play);
}

TEST(nodes_that_name_their_reservation_are_not_taken_for_reservations)
{
    write_site_conf("");
    write_export("x", record("course", 2, "Nodes=n1 Users=ann"));
    write_export("y", "NodeName=n1 Arch=x86_64\n   CPUAlloc=0 CPUTot=32\n   Gres=gpu:4\n"
                      "   RealMemory=64000\n   State=IDLE+RESERVED\n   Partitions=gpu\n"
                      "   ReservationName=course\n\n");
    assert_contains(reservations(START), "course 8..10 n1");
}

TEST(a_malformed_export_gets_its_line_and_its_command)
{
    write_site_conf("");
    write_export("x", "\nReservationName=a StartTime=soon EndTime=later Nodes=n1 State=ACTIVE\n");
    expect_site_error("site/x:2: ", "scontrol -o show reservation");

    write_export("x", "ReservationName=a StartTime=2026-03-02 EndTime=2026-03-03 Nodes=n1 Use");
    expect_site_error("site/x:1: ", "cut short");

    write_export("x", "Cluster|Name|TRES|TimeStart|TimeEnd\nlab|a|cpu=1|2026-03-02|2026-03-03\n");
    expect_site_error("site/x:1: ", "format=Cluster,Name,Nodenames");

    write_export("x", "Node Name|Time Start|Time End|State\nn1|2026-03-32|Unknown|DOWN\n");
    expect_site_error("site/x:2: ", "sacctmgr -P show event");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(scontrol_gives_nodes_licences_and_who_is_entitled),
        SANDBOXED(weekdays_and_weekends_recur_on_their_days),
        SANDBOXED(a_reservation_in_both_exports_counts_once),
        SANDBOXED(without_dated_jobs_time_0_is_the_moment_of_the_exports),
        SANDBOXED(events_are_the_times_for_which_a_node_took_no_jobs),
        SANDBOXED(nodes_that_name_their_reservation_are_not_taken_for_reservations),
        SANDBOXED(a_malformed_export_gets_its_line_and_its_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
