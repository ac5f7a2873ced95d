"""`gcf-proxy install`: put the proxy in front of the stdio servers in clients' configs."""

import argparse
from functools import partial

from gcf_proxy.cli import editing
from gcf_proxy.setup.display import complain
from gcf_proxy.setup.executable import proxy_path
from gcf_proxy.setup.plans import plan_install
from gcf_proxy.setup.syntax import SetupError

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
    return editing.run(args, partial(plan_install, proxy=proxy), project_warning=_PROJECT_WARNING)
