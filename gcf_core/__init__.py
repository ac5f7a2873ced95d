"""The GCF codec: values in, text out. No I/O, standard library only.

Each name is imported when first used, since the proxy needs `gcf_core.values` at start-up and
the codec only later.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gcf_core.choose import encode_cheapest as encode_cheapest
    from gcf_core.errors import DecodeError as DecodeError
    from gcf_core.errors import EncodeError as EncodeError
    from gcf_core.generic import encode_generic as encode_generic
    from gcf_core.generic.grouped import encode_grouped as encode_grouped
    from gcf_core.generic.stream import GenericStreamEncoder as GenericStreamEncoder
    from gcf_core.graph import Edge as Edge
    from gcf_core.graph import Payload as Payload
    from gcf_core.graph import Symbol as Symbol
    from gcf_core.graph.session import Session as Session
    from gcf_core.graph.stream import StreamEncoder as StreamEncoder
    from gcf_core.reading import decode as decode
    from gcf_core.reading import decode_generic as decode_generic
    from gcf_core.values import Number as Number
    from gcf_core.writing import encode as encode
else:
    _HOMES = {
        "DecodeError": "errors",
        "Edge": "graph",
        "EncodeError": "errors",
        "GenericStreamEncoder": "generic.stream",
        "Number": "values",
        "Payload": "graph",
        "Session": "graph.session",
        "StreamEncoder": "graph.stream",
        "Symbol": "graph",
        "decode": "reading",
        "decode_generic": "reading",
        "encode": "writing",
        "encode_cheapest": "choose",
        "encode_generic": "generic",
        "encode_grouped": "generic.grouped",
    }
    __all__ = list(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__():
        return __all__
