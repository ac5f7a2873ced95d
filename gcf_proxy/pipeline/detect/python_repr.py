"""Read the `repr` of Python lists and dicts, as servers that call `str(rows)` send it.

The text is respelled as JSON and never run. Whatever JSON has no type for (tuples, sets, bytes,
keys that are not strings, `Decimal(...)`) then fails to parse. `python_types` reads more.
"""

import ast
import json
import re

from gcf_core.values import Json, loads

# A string with no closing quote matches too, so that no stretch of text is scanned twice.
LITERAL = r"""'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?|True|False|None"""
_TOKEN = re.compile(LITERAL, re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_REPR_ESCAPES = frozenset("\\'\"nrtxuU")
_WORDS = {"True": "true", "False": "false", "None": "null"}


def loads_repr(text: str) -> Json:
    """The value that `text` spells. Raises ValueError if it is anything else."""
    return loads(_TOKEN.sub(lambda match: literal_as_json(match[0]), text))


def literal_as_json(token: str) -> str:
    if word := _WORDS.get(token):
        return word
    body = token[1:-1]
    if len(token) < 2 or token[-1] != token[0]:
        raise ValueError("a string has no end")
    if "\\" not in body and '"' not in body:
        return f'"{body}"'
    if not _REPR_ESCAPES.issuperset(_ESCAPE.findall(body)):
        raise ValueError("a string has an escape that repr does not write")
    try:
        return json.dumps(ast.literal_eval(token), ensure_ascii=False)
    except SyntaxError as error:
        raise ValueError(error.msg) from None
