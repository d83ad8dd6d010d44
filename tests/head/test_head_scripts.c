// A head whose order is a Lua script.
#include "tests/support/clocked_head.h"
#include "tests/support/live.h"

#define SCRIPTED_HEAD TWO_NODES "--state state --set policy.order='{script: mine.lua}'"

// A head at 60 times the speed, which was first opened at some date.
TEST(a_script_sees_the_times_of_the_scenario)
{
    write_file("mine.lua",
               "function priority(job, now)\n"
               "    if now > 150 then error(job.submit .. ' ' .. job.limit .. ' ' .. now) end\n"
               "    return 0\n"
               "end\n");
    struct play *play = play_prepare("cluster: {n: {gpus: 1, cpus: 1}}\n"
                                     "policy: {order: {script: mine.lua}}\n"
                                     "workload: {all: {count: 1, runtime: 1}}");
    struct head head;
    int64_t origin = 50 * YEAR;
    clocked_open_at_speed(&head, play, NULL, origin, 60 * MILLION);
    clocked_submit(&head, "a", "{'gpus': 1, 'runtime': 180}");
    head_advance(&head, origin + SECOND);
    clocked_submit(&head, "b", "{'gpus': 1, 'runtime': 60, 'limit': 600}");

    struct error error;
    assert_true(head_check_rules(&head, &error));
    head_advance(&head, origin + 4 * SECOND);
    assert_false(head_check_rules(&head, &error));
    assert_contains(error.text, "mine.lua:2: 60.0 600.0 180.0");
    assert_string_equal(clocked_state(&head, "b"), "pending");

    head_close(&head);
    play_destroy(play);
}

TEST(a_head_whose_script_fails_stops_and_keeps_its_jobs)
{
    write_file("mine.lua", "function priority(job) return ({ann = 1, bob = 2})[job.user] end\n");
    live_start(SCRIPTED_HEAD);
    live_submit("a", "inf", "{'tasks': 4, 'gpus': 1, 'user': 'ann'}");
    live_submit("b", "inf", "{'tasks': 4, 'gpus': 1, 'user': 'ann'}");
    live_submit("c", "inf", "{'tasks': 4, 'gpus': 1, 'user': 'cy'}");
    live_await_exit(2);

    assert_contains(shell(2, "headroom serve --listen 127.0.0.1:0 " SCRIPTED_HEAD).err,
                    "mine.lua:1: `priority` returned nil");

    write_file("mine.lua", "function priority(job) return job.user == 'cy' and 1 or 0 end\n");
    live_start(SCRIPTED_HEAD);
    assert_string_equal(live_statuses(""), "a:RUNNING b:PENDING c:PENDING");
    live_expect(200, "POST /api/jobs/a/stop", "");
    assert_string_equal(live_statuses(""), "a:STOPPED b:PENDING c:RUNNING");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_script_sees_the_times_of_the_scenario),
        LIVE(a_head_whose_script_fails_stops_and_keeps_its_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
