import json

import pytest

from gcf_proxy.relay.actions import complete
from tests.relay.script import Script, compact, decoded, parcels, ref_of, say, texts, tool, wire

TABLE = say(compact(parcels()))
CALL = {"method": "tools/call", "params": {"name": "t", "arguments": {}}}
MODERN = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}


def is_whole(result):
    return "since=" not in texts(result)[0] and decoded(texts(result)[0]) == parcels()


def test_ref_that_is_passed_back_gives_a_short_reply_and_is_not_sent_upstream():
    script = Script()
    first = script.call(TABLE)

    second = script.call(TABLE, gcf_seen=ref_of(first), city="Lyon")

    assert script.last_arguments == {"city": "Lyon"}
    assert len(texts(second)[0]) < len(texts(first)[0]) / 4
    assert decoded(*texts(first), *texts(second)) == parcels()


def test_caller_without_a_ref_always_gets_the_whole_result():
    script = Script()

    assert all(is_whole(script.call(TABLE)) for _ in range(3))


def test_memory_off_leaves_the_listing_the_arguments_and_the_last_line_alone():
    script = Script(memory="off")

    result = script.call(TABLE, gcf_seen="abc")

    assert script.tools == [tool()]
    assert script.last_arguments == {"gcf_seen": "abc"}
    assert ref_of(result) is None


def test_tool_with_its_own_gcf_seen_keeps_it_and_gets_no_ref():
    schema = {"$ref": "#/$defs/a", "$defs": {"a": {"properties": {"gcf_seen": {}}}}}
    script = Script(tool(inputSchema=schema))

    result = script.call(TABLE, gcf_seen="full:mine")

    assert script.last_arguments == {"gcf_seen": "full:mine"}
    assert ref_of(result) is None


def test_recovery_does_not_reach_the_server():
    script = Script()
    ref = ref_of(script.call(TABLE))
    calls = len(script.server_got)

    assert is_whole(script.call(None, gcf_seen=f"full:{ref}"))
    assert script.call(None, gcf_seen="full:zzzzzz")["isError"]
    assert len(script.server_got) == calls
    assert script.relay.idle


@pytest.mark.parametrize(
    "form", ["gcf_seen=full:%s", "abcdef,full:%s", "full:%s, abcdef", "'full:%s'."]
)
def test_recovery_that_is_loosely_written_does_not_run_the_tool_again(form):
    script = Script()
    ref = ref_of(script.call(TABLE))
    calls = len(script.server_got)

    result = script.call(TABLE, gcf_seen=form % ref)

    assert is_whole(result) and len(script.server_got) == calls


def test_own_reply_has_a_result_type_only_under_the_revision_that_needs_one():
    params = {"name": "t", "arguments": {"gcf_seen": "full:zzzzzz"}}

    assert "resultType" not in Script().exchange("tools/call", params, None)
    modern = Script().exchange("tools/call", {**params, "_meta": MODERN}, None)
    assert modern["resultType"] == "complete"


def test_session_mode_needs_no_ref():
    script = Script(memory="session")

    assert is_whole(script.call(TABLE))
    assert "since=" in texts(script.call(TABLE))[0]


@pytest.mark.parametrize("fate", ["cancelled", "undelivered"])
def test_result_that_the_model_never_saw_is_not_built_on(fate):
    script = Script(memory="session")
    script.client_sends(id=1, **CALL)
    encoding = script.relay.from_server(wire(id=1, result=TABLE))
    if fate == "cancelled":
        script.client_sends(method="notifications/cancelled", params={"requestId": 1})
    script.perform(complete(encoding), written=fate != "undelivered")

    assert is_whole(script.call(TABLE))


def test_result_over_the_clients_limit_gets_no_ref():
    large = say(compact(parcels(600)))

    assert ref_of(Script(client="Visual Studio Code", budget="off").call(large)) is None
    assert ref_of(Script(client="claude-code", budget="off").call(large))


def test_ref_is_never_followed_by_other_text():
    result = Script().call(say(compact(parcels()), "More on page 2."))

    assert "# ref=" not in "".join(texts(result))


def test_task_result_is_encoded_and_whole_each_time_it_is_fetched():
    script = Script(memory="session")
    task = {"task": {"taskId": "k", "status": "working"}}
    related = {"_meta": {"io.modelcontextprotocol/related-task": {"taskId": "k"}}}

    assert script.call(task) == task
    for _ in range(2):
        result = script.exchange("tasks/result", {"taskId": "k"}, TABLE | related)
        assert texts(result)[0].startswith("GCF ")
        assert is_whole(result)
        assert result["_meta"] == related["_meta"]


def test_tasks_extension_result_is_encoded_when_polled_and_when_announced():
    script = Script()
    working = {"resultType": "complete", "taskId": "k", "status": "working"}
    done = {"taskId": "k", "status": "completed", "result": TABLE}
    script.call({**working, "resultType": "task"})

    assert script.exchange("tasks/get", {"taskId": "k"}, working) == working
    polled = script.exchange("tasks/get", {"taskId": "k"}, done)
    (announced,) = script.server_sends(method="notifications/tasks", params=done)
    for task in (polled, announced["params"]):
        assert texts(task["result"])[0].startswith("GCF ")
        assert is_whole(task["result"])


def test_task_keeps_the_exemption_of_its_call_and_an_unknown_task_is_left_alone():
    script = Script()
    script.call({"task": {"taskId": "k"}}, path="a.json")

    assert script.exchange("tasks/result", {"taskId": "k"}, TABLE) == TABLE
    assert script.exchange("tasks/result", {"taskId": "other"}, TABLE) == TABLE


def test_result_after_input_required_is_encoded_and_the_state_is_untouched():
    script = Script()
    asking = {"resultType": "input_required", "requestState": "s", **TABLE}
    retry = {"name": "t", "requestState": "s", "inputResponses": {"q": {"action": "accept"}}}

    assert script.call(asking) == asking
    result = script.exchange(
        "tools/call", {**retry, "arguments": {"gcf_seen": "x"}}, {"resultType": "complete", **TABLE}
    )

    assert script.server_got[-1]["params"] == {**retry, "arguments": {}}
    assert result["resultType"] == "complete"
    assert texts(result)[0].startswith("GCF ")


def test_polled_data_that_is_cheapest_as_json_gets_a_ref_within_the_servers_own_cost(tokens):
    series = json.dumps([[i, [i * 7 % 13, [i]]] for i in range(200)], indent=2)
    script = Script()

    first, second = (script.call(say(series)) for _ in range(2))
    third = script.call(say(series), gcf_seen=ref_of(second))

    assert tokens(*texts(first)) <= tokens(compact(json.loads(series)))
    assert tokens(*texts(second)) <= tokens(series)
    assert tokens(*texts(third)) <= 70


def test_null_structured_content_does_not_cost_a_result_its_ref():
    result = Script().call({**TABLE, "structuredContent": None})

    assert ref_of(result) and result["structuredContent"] is None
