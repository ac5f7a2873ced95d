"""`gcf-proxy encode`: the text that the proxy would send for a JSON file."""

import argparse
import sys

from gcf_core.choose import cheapest
from gcf_core.errors import EncodeError
from gcf_core.values import dumps
from gcf_proxy.rewriting.budget import Cost
from gcf_proxy.system import logs
from gcf_proxy.system.textfiles import InputError, name_of, parse_json, read_text
from gcf_proxy.tokens.tokenizer import default_tokenizer


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="gcf-proxy encode",
        description="Print the text that the proxy would send: GCF, or JSON where that is cheaper.",
    )
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="JSON (or stdin)")
    parser.add_argument("--plain", action="store_true", help="no factoring, for other decoders")
    parser.add_argument(
        "--no-flatten", action="store_true", help="do not make columns of nested objects"
    )
    parser.add_argument("--force", action="store_true", help="write GCF even if it costs more")
    args = parser.parse_args(argv)
    try:
        text = _encode(read_text(args.file), args)
    except (InputError, EncodeError) as error:
        logs.say(str(error))
        return 1
    sys.stdout.buffer.write(text.removesuffix("\n").encode() + b"\n")
    return 0


def _encode(text: str, args: argparse.Namespace) -> str:
    try:
        value = parse_json(text, name_of(args.file))
    except InputError as error:
        if args.force or not isinstance(error.__cause__, EncodeError):
            raise
        logs.say(f"{error} The proxy passes it on unchanged.")
        return text
    tokenizer = default_tokenizer()
    encoded = cheapest(
        value,
        plain=args.plain,
        flatten=not args.no_flatten,
        count=tokenizer.count,
        allow_json=not args.force,
    ).text
    minified = dumps(value)
    pays = args.force or Cost([encoded], tokenizer).at_most(Cost([minified], tokenizer))
    return encoded if pays else minified
