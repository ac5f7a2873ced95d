"""What the encoder gives up tokens for: text that a reader can copy from without a slip."""

import re
from random import Random
from uuid import UUID

import pytest

from gcf_core.values import loads
from tests.factoring.samples import WORDS as FEW_WORDS
from tests.factoring.samples import Maker, round_trip

WORDS = [*FEW_WORDS, "haven", "inlet", "jetty", "knoll", "larch"]
RANDOM = Random(1)
UUIDS = [str(UUID(int=RANDOM.getrandbits(128))) for _ in range(3)]


def names(text):
    return dict(re.findall(r'^"\$(\w+)"=(.*)', text, re.MULTILINE))


def columns(text):
    """The columns of each table."""
    headers = re.findall(r"^(?:## | *\.).*?\d:?\]\{(.*)\}$", text, re.MULTILINE)
    return [[c.strip('"') for c in re.findall(r'"(?:[^"\\]|\\.)*"|[^,]+', h)] for h in headers]


def legend(text):
    return text.splitlines()[1]


@pytest.mark.parametrize(
    ("key", "make"),
    [
        ("order", lambda n: f"ORD-EUROPE-2026-{n:06}"),
        ("customer", lambda n: UUIDS[n % 3]),
        ("pod", lambda n: f"no-image-deployment-849c4c4958-rxq{n % 3}t"),
        ("full_name", lambda n: f"acme-incorporated-platform/{WORDS[n % 12]}{n}"),
        ("image", lambda n: f"registry.example.com/acme/platform/services/{WORDS[n % 12]}:1.{n}"),
        ("parentId", lambda n: f"https://example.com/api/v2/stations/north/{n // 9}"),
    ],
)
def test_value_that_must_be_copied_stays_whole_in_its_row(key, make):
    rows = [{"id": n, "name": f"{WORDS[n % 12]}{n}", key: make(n)} for n in range(40)]
    lines = round_trip(rows).splitlines()[-40:]

    assert [line.split("|")[-1] for line in lines] == [row[key] for row in rows]


def test_only_unique_link_of_a_record_stays_whole():
    rows = [{"n": n % 3, "self": f"https://example.com/api/v2/things/{n}x"} for n in range(40)]

    assert round_trip(rows).endswith(f"\n{rows[-1]['self']}|0\n")


def test_what_a_person_would_call_a_record_comes_before_its_id():
    rows = [
        {"size": n * 3, "id": n * 991, "user": {"login": f"u{n}"}, "title": f"T {n}", "number": n}
        for n in range(20)
    ]

    assert columns(round_trip(rows)) == [["number", "title", "id", "size", "user.login"]]


def test_times_and_tags_get_no_names():
    rows = [
        {"n": n, "at": f"202{n % 4}-03-01T09:00:00.000+00:00", "tags": WORDS[n % 4 :][:8]}
        for n in range(60)
    ]

    assert not names(round_trip(rows))


def test_shared_record_goes_by_its_own_name():
    def user(login):
        return {"login": login, "bio": f"{login[::-1]} writes parsers and {login} tools for fun"}

    rows = [{"n": n, "reviewer": user(["ada", "grace"][n % 2])} for n in range(40)]

    assert set(names(round_trip(rows))) == {"ada", "grace"}


@pytest.mark.parametrize(
    ("start", "name"),
    [
        ("https://media.example.co.uk:8443", "mediaExample"),
        ("https://api.example.com/repos/acme/rails_admin", "railsAdmin"),
        ("/var/lib/docker/containers/fc1243c01bbb791d9eca6", "containers"),
    ],
)
def test_prefix_is_named_after_its_last_words(start, name):
    links = {word: f"{start}/{word}" for word in WORDS}

    assert names(round_trip(links)) == {name: start}


def test_payload_has_at_most_forty_names_and_a_scalar_takes_one_hop():
    rows = [
        {
            "n": n,
            "report": f"https://example.com/api/v2/reports/{n % 70 * 7919}/pages/all?format=json",
            "files": [f"https://files.example.com/a/very/long/folder/{n}/{w}" for w in WORDS],
        }
        for n in range(280)
    ]
    defined = names(round_trip(rows))

    assert 0 < len(defined) <= 40
    assert not any("$" in value for value in defined.values())


def test_flattening_stops_at_thirty_columns_and_keeps_the_state():
    rows = [
        {"id": n}
        | {part: {word: RANDOM.randrange(999) for word in WORDS} for part in "abcde"}
        | {"z": {"state": ["on", "off"][n % 2]}}
        for n in range(20)
    ]
    [header] = columns(round_trip(rows))

    assert 25 < len(header) <= 30
    assert "z.state" in header


def test_links_of_a_nested_object_are_templates_of_its_own_fields():
    def user(login):
        return {"login": login} | {w: f"https://example.com/users/{login}/{w}" for w in WORDS}

    # Two rows in three have one owner, who is also most rows' author.
    owners = ["acme" if n % 3 else f"team{n}" for n in range(90)]
    rows = [{"id": n, "author": login, "owner": user(login)} for n, login in enumerate(owners)]
    text = round_trip(rows)

    assert all(f"/users/${{owner.login}}/{word}" in text for word in WORDS)


@pytest.mark.parametrize(
    ("key", "usual", "rare"),
    [("phase", "ContainerCreating", "Evicted"), ("x", "Succeeded", "Failed"), ("x", True, False)],
)
def test_state_is_in_every_row_where_records_differ(key, usual, rare):
    rows = [{"id": n, "pod": {key: rare if n == 7 else usual}} for n in range(90)]

    assert round_trip(rows).lower().count(f"|{usual}\n".lower()) == 89


def test_list_of_records_is_not_hidden_in_a_default():
    usual = [{"name": "primary key of the table", "unique": True}]
    rows = [{"id": n, "indexes": usual if n else []} for n in range(30)]
    lines = round_trip(rows).splitlines()[-29:]

    assert not any(line.endswith("~") for line in lines)


def test_absent_cell_never_stands_for_a_default():
    note = "the usual note, which is long enough to be worth a default"
    rows = [
        {"id": n, "note": note if n % 9 else "other"} | ({"due": n} if n % 5 else {})
        for n in range(40)
    ]
    text = round_trip(rows)

    assert columns(text) == [["id", "due", "..."]]
    assert "\n9|9|{note=other}\n" in text
    assert "its own value wins" in legend(text)


def test_list_that_some_records_lack_stays_a_list():
    pulls = [{"pulls": [{"n": n, "kind": "a long constant value"}]} for n in range(30)]
    text = round_trip([{"id": n} | (pulls[n] if n % 3 else {}) for n in range(30)])

    assert "\n1|[{n=1}]\n" in text


MARKS = {
    r"\|\^[|\n]": "^ =",
    r"\n@\d+ ": "@3 =",
    r"\|~[|\n]": "~ =",
    r'\.\*" \[\d+:\]': "x.* =",
    r'[{,]"[\w.]*\[\d+\]': "[0] =",
    r',"\.\.\."\}': "... =",
    r'\n"\$\w+"=': "$name =",
    r"\|-[|\n]": "- = null",
}


def test_legend_explains_each_mark_that_is_used():
    seen = set()
    for seed in range(80):
        text = round_trip(Maker(seed).document())
        used = {note for mark, note in MARKS.items() if re.search(mark, text)}
        assert all(note in legend(text) for note in used), text
        seen |= used

    assert len(seen) >= len(MARKS) - 1


def test_corpus_keeps_to_the_limits(shared):
    for file in (shared / "corpus").glob("*.json"):
        text = round_trip(loads(file.read_text("utf-8")))

        assert len(names(text)) <= 40
        assert all(len(header) <= 30 for header in columns(text))
        assert "?[" not in "".join(re.findall(r"^.*defaults for.*|^  \S+=", text, re.MULTILINE))
        assert "{[0]" not in text


def test_many_short_lists_of_records_are_tables():
    def item():
        name = " ".join(RANDOM.sample(WORDS, 2))
        return {"name": name, "quantity": RANDOM.randrange(9), "price": RANDOM.randrange(999) / 4}

    rows = [{"id": n, "items": [item() for _ in range(1 + n % 4)]} for n in range(60)]

    assert "\n@0 0|^\n.items [1]{name,quantity,price}\n" in round_trip(rows)
