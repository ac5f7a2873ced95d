"""What the notations' tests share."""

from gcf_core.errors import EncodeError
from gcf_core.values import dumps, loads, same
from gcf_proxy.pipeline.detect.hints import may_hold_data
from gcf_proxy.pipeline.detect.notations import read_document


def read(text):
    """The document that a model's reach finds, held to what holds for every document."""
    document = read_document(text, "all")
    if document is not None:
        assert may_hold_data(text)
        assert same(loads(dumps(document.value)), document.value)
    return document


def as_json(text):
    return dumps(read(text).value)


def refusal(text):
    """The reason that the text stays as it is, or None if it holds data."""
    try:
        return None if read(text) else "no_data"
    except EncodeError as error:
        return error.code
