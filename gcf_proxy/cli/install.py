"""`gcf-proxy install`: put the proxy in front of the stdio servers in clients' configs."""

import argparse
from functools import partial

from gcf_proxy.cli import editing
from gcf_proxy.setup.display import complain, say
from gcf_proxy.setup.executable import proxy_path
from gcf_proxy.setup.plans import plan_install
from gcf_proxy.setup.syntax import SetupError
from gcf_proxy.tokens import vocabulary

_PROJECT_WARNING = (
    "If others share this file, the proxy's path will not work for them; --scope user skips it."
)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="gcf-proxy install",
        description="Wrap the stdio servers in your MCP clients' configs. Shows the diff and asks.",
    )
    editing.add_options(parser)
    args = parser.parse_args(argv)
    try:
        proxy = proxy_path()
    except SetupError as error:
        complain(str(error))
        return 1
    code = editing.run(args, partial(plan_install, proxy=proxy), project_warning=_PROJECT_WARNING)
    if code == 0 and not args.dry_run:
        _keep_vocabulary()
    return code


def _keep_vocabulary() -> None:
    if not vocabulary.find() and vocabulary.may_download():
        say("Fetching the vocabulary that counts tokens (3.6 MB).")
    try:
        vocabulary.keep()
    except vocabulary.VocabularyError as error:
        say(f"Token counts are estimates until the vocabulary is here: {error}.")
