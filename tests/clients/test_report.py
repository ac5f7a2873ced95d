"""`gcf-proxy report` says what each client's model was really shown."""

import pytest

from tests.clients.clients import CODING, FRAMEWORKS
from tests.clients.shapes import POLLED, SINGLE


def totals(runs, rows, tools, tokens):
    """The tokens of these tools' results, direct and proxied: as shown, and as reported."""
    shown = [
        sum(tokens(result.raw) for (tool, _), result in run.shown.items() if tool in tools)
        for run in runs
    ]
    keys = ("shown_server_tokens", "shown_delivered_tokens")
    return shown, [sum(row[key] for row in rows if row["tool"] in tools) for key in keys]


@pytest.mark.parametrize("client", CODING + FRAMEWORKS)
def test_report_is_within_two_percent_of_what_the_model_got(toured, tokens, summary, client):
    _, proxied = runs = toured(client)
    rows = [row for row in proxied.report()["rows"] if row["tool"] in proxied.shapes]

    # A few large results would hide an error in all the others.
    every, small = (
        totals(runs, rows, tools, tokens) for tools in (proxied.shapes, SINGLE | POLLED)
    )

    summary.append(
        {
            "Client": client.title,
            "Version": client.version(),
            "Small results": _change(small[0]),
            "All results": _change(every[0]),
            "Cut": _change([sum(result.cut for result in run.shown.values()) for run in runs]),
            "`report`, small": _errors(*small),
            "`report`, all": _errors(*every),
        }
    )
    assert sum(row["calls"] for row in rows) == len(proxied.shown)
    # The proxy cannot tell the frameworks apart, and so not which form they show.
    for shown, reported in (every, small) if client in CODING else (every,):
        assert reported == pytest.approx(shown, rel=0.02)


def _change(figures):
    return " → ".join(f"{figure:,}" for figure in figures)


def _errors(shown, reported):
    return ", ".join(f"{ours / true - 1:+.1%}" for ours, true in zip(reported, shown, strict=True))
