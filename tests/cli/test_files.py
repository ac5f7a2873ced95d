import json
import subprocess

import pytest

from gcf_proxy.cli.main import main
from tests.needs import PROXY
from tests.relay.script import Script, compact, parcels, ref_of, say, texts

ROWS = parcels()
PRETTY = json.dumps(ROWS, indent=2, ensure_ascii=False)


@pytest.fixture
def run(tmp_path, capsys):
    """Runs a command on files with these contents. Gives its code, stdout and stderr."""

    def command(words, *contents):
        paths = [tmp_path / f"file{i}" for i in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return main([*words.split(), *map(str, paths)]), *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    "saved",
    [
        PRETTY,
        PRETTY.encode("utf-8-sig"),
        PRETTY.replace("\n", "\r\n").encode("utf-16"),
        PRETTY.encode("utf-16-be"),
        PRETTY.encode("utf-32"),
        "\r\n".join(map(compact, ROWS)) + "\r\n\r\n",
        "\r".join(map(compact, ROWS)),
    ],
    ids=range(7),
)
def test_encode_prints_what_the_proxy_sends_however_the_file_was_saved(run, saved):
    (sent,) = texts(Script(memory="off").call(say(PRETTY)))

    assert run("encode", saved) == (0, sent, "")


def test_encode_and_decode_are_inverses_through_pipes_in_any_locale():
    def pipe(command, data):
        return subprocess.check_output([PROXY, command], input=data, env=ascii_only)

    ascii_only = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "GCF_PROXY_NO_DOWNLOAD": "1"}

    encoded = pipe("encode", PRETTY.encode())

    assert encoded.startswith(b"GCF ")
    assert json.loads(pipe("decode", encoded)) == ROWS


def test_small_value_stays_json_unless_gcf_is_forced(run):
    assert run("encode", '{"a": 1.50}')[1] == '{"a":1.50}\n'
    assert run("encode --force", '{"a": 1.50}')[1] == "GCF profile=generic\na=1.50\n"


def test_json_that_gcf_cannot_carry_passes_through_both_commands(run):
    text = '{\n  "id": 18446744073709551616\n}\n'

    code, out, err = run("encode", text)

    assert (code, out) == (0, text)
    assert "64 bits" in err
    assert run("decode", text) == (0, '{ "id": 18446744073709551616 }\n', "")


def test_decode_replays_a_conversation(run):
    script = Script()
    first = script.call(say(PRETTY))
    second = script.call(say(compact(ROWS[1:])), gcf_seen=ref_of(first))

    code, out, _ = run("decode", *texts(first), *texts(second), "[1.0]")

    assert (code, [*map(json.loads, out.splitlines())]) == (0, [ROWS, ROWS[1:], [1.0]])
    assert run("decode", *texts(second))[0] == 1


def test_decode_reads_a_fenced_payload_from_a_windows_editor(run):
    saved = "```gcf\r\nGCF profile=generic\r\nname=Köln\r\n```\r\n".encode("utf-16")

    assert run("decode", saved) == (0, '{"name":"Köln"}\n', "")


@pytest.mark.parametrize(
    ("command", "content", "complaint"),
    [
        ("encode", "", "is empty"),
        ("encode", '{\n"a": 1,\n}', "comma"),
        ("encode", "```json\n[1]\n```", "Markdown fence"),
        ("encode", "Here it is:\n```json\n[1]\n```", "Markdown fence"),
        ("encode", '{"a":1},\n{"a":2},\n', "remove this comma"),
        ("encode", '{"a": None, "b": x}', "true, false and null"),
        ("encode", '{"a": [1, 2', "ends in the middle"),
        ("encode", '{"a": "cut sh', "ends in the middle"),
        ("encode", '{"a": "one\ntwo"}', "close the string"),
        ("encode", '["\u010a",\n"'.encode("utf-16") + b"\0\xdc", "line 2 is not valid UTF-16"),
        ("encode", "// note\n[1]", "no comments"),
        ("encode", "{'a': b}", "double quotes"),
        ("encode", '{"a":1}\n{"a":2}\n{"a":', "line 3"),
        ("encode", '\n["Köln"]'.encode("cp1252"), "line 2 is not valid UTF-8"),
        ("encode --force", "[NaN]", "NaN"),
        ("decode", " \n", "is empty"),
        ("decode", "hello", "expected JSON, or a header"),
        ("decode", '{\n"a": }', "line 2"),
        ("decode", "GCF profile=generic\n## [2]{a,b}\n1|2\n3|4|5\n", "line 4"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(run, command, content, complaint):
    code, out, err = run(command, content)

    assert (code, out) == (1, "")
    assert "file0" in err
    assert complaint in err


def test_with_no_stderr_a_message_stays_off_stdout(run, monkeypatch):
    monkeypatch.setattr("sys.stderr", None)

    assert run("decode absent.gcf")[:2] == (1, "")


def test_missing_file_is_named(run):
    assert run("decode absent.gcf")[::2] == (
        1,
        "gcf-proxy: cannot read absent.gcf: No such file or directory.\n",
    )
