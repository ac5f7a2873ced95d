"""A report's advice in words. Commands stand between backticks."""

import shlex

from gcf_proxy.ledger.report import Advice
from gcf_proxy.ledger.views.words import counted, visible

_MOST_NAMED = 3


def sentence(advice: Advice) -> str:
    server, calls = visible(advice.server), counted(advice.calls, "call")
    tokens = counted(advice.tokens, "token")
    if advice.kind == "loses_tokens":
        # A config's name for a server is not the one that it gives itself.
        return (
            f"{server} costs more with the proxy: {tokens} more in {calls}. "
            "Unwrap it with `gcf-proxy uninstall --server NAME`."
        )
    if advice.kind == "refs_unused":
        return (
            f"{server}: the model passed no ref back in {calls}, and ref lines cost {tokens}. "
            "`--memory off` leaves them out."
        )
    named = [visible(tool) for tool in advice.tools[:_MOST_NAMED]]
    rest = len(advice.tools) - len(named)
    names = ", ".join(named) + (f" and {rest:,} more" if rest else "")
    return (
        f"{server} lists {counted(len(advice.tools), 'tool')} with no recorded call, at {tokens} "
        f"in every context: {names}. Hide what you do not need, as in "
        f"`--hide {shlex.quote(named[0])}`, or shorten them all with `--tools brief`."
    )
