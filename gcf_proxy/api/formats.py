"""One document written in several formats, with the tokens that each costs."""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

import toon_format
import yaml

from gcf_core.generic import encode_generic
from gcf_core.values import Json, dumps
from gcf_proxy.api.documents import as_sent
from gcf_proxy.pipeline.document import Document
from gcf_proxy.tokens.tokenizer import Tokenizer

LABELS = {
    "json": "JSON",
    "minified": "Minified JSON",
    "yaml": "YAML",
    "toon": "TOON",
    "plain": "Plain GCF",
    "default": "gcf-proxy default",
}
_FORMS = {"graph": "GCF graph", "factored": "factored GCF", "plain": "plain GCF"}


class Written(NamedTuple):
    """`tokens` is None when the format cannot hold the value, and `note` then says why."""

    name: str
    text: str
    tokens: int | None
    note: str = ""


def write_as(names: Iterable[str], document: Document, tokenizer: Tokenizer) -> list[Written]:
    return [_write(name, document, tokenizer) for name in names]


def _write(name: str, document: Document, tokenizer: Tokenizer) -> Written:
    try:
        if name == "default":
            text, encoding = as_sent(document, tokenizer)
            note = _FORMS.get(encoding, "minified JSON")
        else:
            text, note = _WRITERS[name](document.value), ""
    except (ValueError, yaml.YAMLError) as error:
        return Written(name, "", None, f"cannot hold this value: {error}")
    return Written(name, text, tokenizer.count(text), note)


def _yaml(value: Json) -> str:
    minified = dumps(value)
    # libyaml is several times faster, but would charge YAML for escaping each emoji.
    fast = yaml.__with_libyaml__ and max(minified) <= "\uffff"
    return yaml.dump(
        json.loads(minified),
        Dumper=yaml.CSafeDumper if fast else yaml.SafeDumper,
        allow_unicode=True,
        sort_keys=False,
        width=2**30,
    )


_WRITERS: dict[str, Callable[[Json], str]] = {
    "json": lambda value: dumps(value, indent=2),
    "minified": dumps,
    "yaml": _yaml,
    "toon": lambda value: toon_format.dumps(value, default=float),
    "plain": lambda value: encode_generic(value, as_written=True),
}
