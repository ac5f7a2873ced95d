"""Make purejq answer as jq 1.8 does. It is changed in place, so only a query's process may.

The departures are meant: numbers keep their digits, `add` sums decimals as they are written,
`fromdate` takes any ISO 8601 date, and a few filters that jq refuses get their plain meaning.
"""

from functools import cache

from gcf_proxy.reads.child import numbers
from gcf_proxy.reads.child.dialect import functions, matching, operators, syntax


@cache
def install() -> None:
    numbers.teach_jq()
    for module in (syntax, operators, functions, matching):
        module.install()
