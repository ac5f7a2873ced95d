import re

from tests.needs import ROOT
from tests.relay.script import Script, say, texts


def test_the_example_in_the_docs_is_real():
    page = (ROOT / "docs" / "notations.md").read_text("utf-8")
    sent, shown = re.findall(r"```text\n(.*?)```", page, re.DOTALL)

    assert texts(Script(reader="model").call(say(sent))) == [shown]
