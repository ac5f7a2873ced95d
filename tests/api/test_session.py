import json
import subprocess
import sys

import pytest

from gcf_proxy import Session
from gcf_proxy.tokens.tokenizer import Tokenizer
from tests.needs import PROXY, ROOT
from tests.relay.script import compact, decoded, parcels, ref_of, say, texts, tool

TABLE = say(compact(parcels()))
EXAMPLE = ROOT / "examples" / "agent_loop.py"


@pytest.fixture
def session():
    with Session(ledger=False) as session:
        session.tools([tool(inputSchema={"properties": {"rows": {"type": "array"}}})])
        yield session


def test_documented_example_runs_against_a_real_server_and_reaches_the_ledger():
    printed = subprocess.check_output([sys.executable, EXAMPLE], text=True)
    report = subprocess.check_output([PROXY, "report", "--since", "all", "--json"], text=True)

    assert printed.count("GCF profile=generic") == 2 and "unchanged=true" in printed
    assert json.loads(report)["total"]["calls"] == 2
    assert EXAMPLE.read_text().partition("\n\n")[2] in (ROOT / "docs" / "library.md").read_text()


def test_ref_gives_a_delta_and_full_gives_it_all_back_without_the_server(session):
    first = session.result(session.call("t"), TABLE)
    call = session.call("t", {"gcf_seen": ref_of(first), "city": "Lyon"})
    second = session.result(call, say(compact(parcels(51))))

    recovered = session.call("t", {"gcf_seen": f"full:{ref_of(second)}"}).answer

    assert (call.arguments, call.answer) == ({"city": "Lyon"}, None)
    assert " since=" in texts(second)[0]
    assert decoded(*texts(first), *texts(second)) == decoded(*texts(recovered)) == parcels(51)


def test_gcf_argument_is_decoded_or_refused(session):
    good, bad = (f"GCF profile=generic\n## [{count}]{{a}}\n1\n" for count in (1, 2))

    assert session.call("t", {"rows": good}).arguments == {"rows": [{"a": 1}]}
    assert session.call("t", {"rows": bad}).answer["isError"]


def test_tokenizer_that_is_passed_in_does_the_counting():
    class Counting(Tokenizer):
        calls = 0

        def count(self, text):
            Counting.calls += 1
            return super().count(text)

    with Session(tokenizer=Counting(), ledger=False) as session:
        session.result(session.call("t"), TABLE)
        assert Counting.calls


def test_wrong_use_is_named(session):
    with pytest.raises(ValueError, match="did you mean memory"):
        Session(memori="off")
    with pytest.raises(TypeError, match="expected a result as a dict"):
        session.result(session.call("t"), "text")
