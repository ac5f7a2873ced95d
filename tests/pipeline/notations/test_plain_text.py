"""What is no data stays text, and no text makes detection fail."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gcf_core
from gcf_core.generic import encode_generic
from tests.pipeline.notations.reading import refusal
from tests.relay.script import Script, compact, parcels, say


def lines(template, count=12):
    return "".join(template.replace("@", str(i)) + "\n" for i in range(count))


TEXTS = {
    "snapshot": lines('- listitem [ref=e@]:\n  - link "A" [ref=f@]:\n    - /url: /a\n  - text: b'),
    "snapshot without refs": "```yaml\n" + lines("- list:\n  - listitem: a@\n  - text: b") + "```",
    "describe": "Name:       web\nLabels:\n" + lines("  key@:     value"),
    "bullets": lines("- Step @: open the door\n  - then: close it"),
    "report": lines("Section @ of the report:\n  Status: fine\n  Owner: nobody"),
    "paragraphs": lines("part@:\n  title: A\n  body:\n    First line\n    second line"),
    "headers": lines("X-Header-@: value"),
    "git log": lines("Commit: abc@\nAuthor: A B\nMessage: Fix it\n  more: words\n"),
    "dataclass": "class Row:\n" + lines("    field@: int", 40),
    "stub": lines("name@: int", 40) + "if new:\n    a: int\n    b: int\n",
    "calls": lines("add(a@,b,c)"),
    "statements": lines("int a@;int b;int c;"),
    "constant": "ROWS = [\n" + lines('{"id": @, "name": "x"},') + "]\n",
    "code in a fence": "```python\n" + lines("a@,b@,c@") + "```",
    "diff": "--- a/x\n+++ b/x\n@@ -1,12 +1,13 @@\n" + f"+{compact(parcels())}\n",
    "log": lines("2026-03-01 10:00:0@,123 INFO started, pid @"),
    "log with tabs": lines("INFO\tmain\tStarted worker @"),
    "log in columns": lines("INFO   MAIN   STARTED @"),
    "log with JSON": lines('[10:00:0@] got {"id": @, "name": "a long name here"}', 30),
    "log with labels": lines('INFO: {"id": @, "name": "a long name here"}'),
    "grep": lines("src/a@.py:1:import a,b,c"),
    "prose": lines("Well @, it was late, and we left"),
    "GCF": encode_generic([{"a": f"x{i}", "b": f"y{i}", "c": f"z{i}"} for i in range(20)]),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_that_is_no_data_stays_text(name):
    assert refusal(TEXTS[name]) == "no_data"


def test_source_code_stays_text():
    files = sorted(Path(gcf_core.__file__).parent.rglob("*.py"))

    assert {refusal(file.read_text(encoding="utf-8")) for file in files} == {"no_data"}


FRAGMENTS = [
    *["\n", "\r\n", "\r", " ", "  ", "\t", ",", ";", "|", '"', "'", "\\", "#", "\ud800", "\0"],
    *["a", "ID", "1", "NaN", "a: ", "- ", "  b: 1\n", "---", "-+-", "│", "┼", "```", "<t>", "</t>"],
    *["[", "]", "{", "}", "(", ")", '{"a": 1}', "Decimal('1')", "a,b,c\n", "A  B\n", "\n--  --\n"],
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_any_text_is_read_or_refused_without_a_fault(text):
    assert refusal(text) in (
        None,
        "no_data",
        "cut_off",
        "invalid_json",
        "yaml_extras",
        "invalid_surrogate",
    )


def test_cut_off_json_passes_byte_for_byte_with_its_reason():
    script, result = Script(client="claude-ai"), say(compact(parcels())[:-40])

    assert script.call(result) == result
    assert script.records()[-1].reason == "cut_off"
