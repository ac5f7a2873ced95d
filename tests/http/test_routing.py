"""Reading, editing and mirroring messages, checked against `json` and the SDK's own helpers."""

import json

from hypothesis import given
from hypothesis import strategies as st
from mcp.shared.inbound import classify_inbound_request, mcp_param_headers, x_mcp_header_map

from gcf_proxy.relay.messages import skim, swap
from gcf_proxy.transports.http import routing
from tests.http.fixture import wire
from tests.http.harness import STATELESS

TRICKY = st.text() | st.sampled_from([',"id":9}', '"id"', "\\", "=?base64?eA==?=", " a", "a\n"])
IDS = st.integers() | TRICKY
VALUES = st.recursive(
    st.none() | st.integers() | TRICKY,
    lambda inner: st.lists(inner) | st.dictionaries(st.just("id") | TRICKY, inner),
    max_leaves=6,
)
STYLES = st.fixed_dictionaries(
    {"indent": st.sampled_from([None, 1]), "ensure_ascii": st.booleans()}
)
SCHEMA = {
    "properties": {
        "zone": {"type": "string", "x-mcp-header": "Zone"},
        "deep": {"properties": {"n": {"type": "integer", "x-mcp-header": "N"}}},
    }
}


@given(
    IDS,
    VALUES,
    VALUES,
    st.permutations(["jsonrpc", "id", "result", "extra"]),
    st.booleans(),
    STYLES,
)
def test_id_is_found_and_swapped_wherever_it_stands(id_, result, extra, order, plain, style):
    members = {"jsonrpc": "2.0", "id": id_, "result": result, "extra": extra}
    reply = {key: members[key] for key in order if key != "extra" or not plain}
    raw = json.dumps(reply, **style).encode()

    swapped, old = swap(raw, ["id"], b"77")

    assert skim(raw).answers == [id_]
    assert swapped == json.dumps({**reply, "id": 77}, **style).encode()
    assert swap(swapped, ["id"], old)[0] == raw


@given(st.none() | st.booleans() | TRICKY, st.none() | st.integers(), TRICKY)
def test_derived_headers_are_the_sdks_and_pass_our_own_check(zone, n, name):
    marks = routing.ToolMarks()
    marks.learn(wire(id=1, result={"tools": [{"name": name, "inputSchema": SCHEMA}]}))
    arguments = {"zone": zone, "deep": {"n": n}}
    params = {"name": name, "arguments": arguments, "_meta": STATELESS}
    raw = wire(id=1, method="tools/call", params=params)
    call = skim(raw).first

    headers = routing.derive(call, marks.of(call))

    expected = mcp_param_headers(x_mcp_header_map(SCHEMA), arguments)
    assert {k: v for k, v in headers.items() if "param" in k} == {
        k.lower(): v for k, v in expected.items()
    }
    assert classify_inbound_request(json.loads(raw), headers=headers).protocol_version
    assert routing.mismatch(call, marks.of(call), headers.items()) is None
    for header in headers:
        wrong = {**headers, header: headers[header] + "1"}
        assert routing.mismatch(call, marks.of(call), wrong.items()) == header
        assert routing.mismatch(call, marks.of(call), [*headers.items(), (header, "")]) == header


def test_an_id_matches_its_reply_however_the_server_spells_it():
    for asked, answered in [("1.50", "1.5"), ("1e2", "100"), ("9" * 30, "9" * 30)]:
        request = skim(f'{{"id":{asked},"method":"ping"}}'.encode())

        assert list(request.requests) == skim(f'{{"id":{answered},"result":1}}'.encode()).answers


def test_a_result_is_left_unread_and_the_message_says_so():
    reply = skim(b'{"jsonrpc":"2.0","id":7,"result":' + b"[" * 10**5 + b"]" * 10**5 + b"}")

    assert (reply.answers, reply.faithful) == ([7], False)


def test_members_of_a_batch_keep_their_own_bytes():
    members = ['{"id": 1, "method": "é]"}'.encode(), b'{"id":2,"result":1.50}']

    batch = skim(b"[ " + b" ,\n".join(members) + b" ]")

    assert [member.raw for member in batch.members] == members
    assert (list(batch.requests), batch.answers) == ([1], [2])


def test_id_is_swapped_after_a_byte_order_mark():
    assert swap(b'\xef\xbb\xbf{"id":1,"result":2}', ["id"], b"7")[0].endswith(b'7,"result":2}')
