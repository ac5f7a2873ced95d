"""A report as HTML: a self-contained page, and its body for the dashboard.

Charts are inline SVG sized by attributes, so the page needs no script and no inline style.
Every name passes through `_text`.
"""

import base64
import hashlib
from datetime import date, timedelta
from html import escape
from importlib.resources import files

from gcf_proxy.ledger.report import GROUPINGS, Line, Report, Totals
from gcf_proxy.ledger.views import words
from gcf_proxy.ledger.views.advice import sentence
from gcf_proxy.ledger.views.words import dollars, share, visible

CHART_DAYS = 90


def stylesheet() -> str:
    return files(__package__).joinpath("page.css").read_text(encoding="utf-8")


def as_page(report: Report) -> str:
    """A whole document, in ASCII so that it survives any shell's redirection."""
    style = stylesheet()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'"
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>gcf-proxy savings</title>
<style>{style}</style>
<header><h1>gcf-proxy</h1><span class="muted">Savings report</span></header>
<main>{as_body(report, max_lines=100)}</main>
</html>
"""
    return page.encode("ascii", "xmlcharrefreplace").decode()


def as_body(report: Report, max_lines: int) -> str:
    if report.empty:
        title, note = "No calls to show yet", _with_code(words.HOW_TO_GET_DATA)
        if report.has_history:
            title, note = "No calls in this period", f"{_text(report.title)}. Try a longer one."
        return f'<section class="card empty"><h2>{title}</h2><p>{note}</p></section>'
    total = report.total
    sizes = [
        ("From the server", total.server_tokens, "sent"),
        ("As minified JSON", total.minified_tokens, "sent"),
        ("Delivered", total.delivered_tokens, "delivered"),
    ]
    sources = [(label, n, "saved" if n >= 0 else "cost") for label, n in words.sources(report)]
    parts = [
        f'<p class="muted">{_text(report.title)}. {escape(" ".join(words.notes(report)))}</p>',
        _tiles(report),
        '<div class="pair">',
        _card("Tokens", _bars(sizes)),
        _card("Where the saving came from", _bars(sources)),
        "</div>",
    ]
    if len(days := report.lines.get("day", [])) > 1:
        parts.append(_card("Tokens a day", _day_chart(days), _LEGEND))
    for by, lines in report.lines.items():
        if by != "day" or len(lines) > 1:
            table = _lines(report, by, words.shortened(report, by, max_lines))
            parts.append(_card(f"By {by}", table, _LEGEND))
    if report.no_gain:
        parts.append(_card("Tools that gain nothing", _no_gain(report, max_lines)))
    if report.advice:
        items = "".join(f"<li>{_with_code(sentence(entry))}</li>" for entry in report.advice)
        parts.append(_card("Advice", f"<ul>{items}</ul>"))
    return "\n".join(parts)


_LEGEND = '<span class="legend"><i class="delivered"></i>delivered<i class="saved"></i>saved</span>'


def _text(name: str) -> str:
    return escape(visible(name))


def _with_code(text: str) -> str:
    parts = enumerate(map(_text, text.split("`")))
    return "".join(f"<code>{part}</code>" if index % 2 else part for index, part in parts)


def _card(title: str, content: str, aside: str = "") -> str:
    return f'<section class="card"><h2>{title}{aside}</h2>{content}</section>'


def _tiles(report: Report) -> str:
    total = report.total
    tiles = [
        (
            "Tokens saved",
            f"{total.saved:,}",
            f"{share(total.saved, total.server_tokens)} of what servers sent",
        ),
        (
            "Against what the client would show",
            share(total.saved_on_shown, total.shown_server),
            "; ".join(filter(None, [words.change(total.saved_on_shown), words.cuts(report)])),
        ),
        (
            "Against minified JSON",
            share(total.saved_on_minified, total.minified_tokens),
            words.change(total.saved_on_minified),
        ),
        ("Tool calls", f"{total.calls:,}", f"{total.mean_latency_ms:,.1f} ms added per call"),
    ]
    if report.overviews.sent:
        tiles.append(("Overviews", f"{report.overviews.sent:,}", words.overviews(report)))
    if report.price is not None:
        money = dollars(report, total.saved)
        tiles.append(("Money saved", money, f"at ${report.price:g} per million tokens"))
    cards = "".join(
        f'<section class="card"><h2>{label}</h2><strong>{figure}</strong><p>{note}</p></section>'
        for label, figure, note in tiles
    )
    return f'<div class="tiles{" gain" if total.saved > 0 else ""}">{cards}</div>'


def _bar(scale: int, *segments: tuple[str, int]) -> str:
    rects, start = [], 0.0
    for kind, tokens in segments:
        width = 100 * tokens / (scale or 1)
        rects.append(f'<rect class="{kind}" x="{start:.2f}%" width="{width:.2f}%" height="100%"/>')
        start += width
    return f'<svg class="bar" aria-hidden="true">{"".join(rects)}</svg>'


def _bars(rows: list[tuple[str, int, str]]) -> str:
    scale = max(abs(tokens) for _, tokens, _ in rows)
    cells = "".join(
        f"<span>{label}</span>{_bar(scale, (kind, abs(tokens)))}<b>{tokens:,}</b>"
        for label, tokens, kind in rows
    )
    return f'<div class="bars">{cells}</div>'


def _segments(totals: Totals) -> tuple[tuple[str, int], tuple[str, int]]:
    if totals.saved >= 0:
        return ("delivered", totals.delivered_tokens), ("saved", totals.saved)
    return ("delivered", totals.server_tokens), ("cost", -totals.saved)


def _scale(lines: list[Line]) -> int:
    return max(max(line.totals.server_tokens, line.totals.delivered_tokens) for line in lines) or 1


def _day_chart(days: list[Line]) -> str:
    """Stacked columns on a calendar axis. `days` runs from the newest."""
    last, oldest = (date.fromisoformat(line.names[0]) for line in (days[0], days[-1]))
    span = min((last - oldest).days + 1, CHART_DAYS)
    first = last - timedelta(days=span - 1)
    days = [line for line in days if line.names[0] >= first.isoformat()]
    scale, step = _scale(days), 100 / span
    columns = []
    for (day,), totals in days:
        left, top = ((date.fromisoformat(day) - first).days + 0.15) * step, 100.0
        columns.append(
            f"<g><title>{day}: {totals.delivered_tokens:,} delivered, "
            f"{totals.saved:,} saved</title>"
        )
        for kind, tokens in _segments(totals):
            height = 100 * tokens / scale
            top -= height
            columns.append(
                f'<rect class="{kind}" x="{left:.2f}%" y="{top:.2f}%" width="{0.7 * step:.2f}%"'
                f' height="{height:.2f}%"/>'
            )
        columns.append("</g>")
    return (
        f'<p class="axis"><span>{scale:,}</span></p>'
        f'<svg class="days" role="img" aria-label="Tokens a day">{"".join(columns)}</svg>'
        f'<p class="axis"><span>{first}</span><span>{last}</span></p>'
    )


def _row(tag: str, names: list[str], figures: list[str], chart: str | None = None) -> str:
    cells = [f'<{tag} class="name">{name}</{tag}>' for name in names]
    cells += [f"<{tag}>{figure}</{tag}>" for figure in figures]
    if chart is not None:
        cells.append(f'<{tag} class="chart">{chart}</{tag}>')
    return f"<tr>{''.join(cells)}</tr>"


def _table(rows: list[str]) -> str:
    return f'<div class="scroll"><table>{"".join(rows)}</table></div>'


def _lines(report: Report, by: str, lines: list[Line]) -> str:
    split, scale = len(GROUPINGS[by]), _scale(lines)
    headings = list(words.columns(report, by, lines[0]))
    rows = [_row("th", headings[:split], headings[split:], "")]
    for line in lines:
        cells = [*map(_text, words.columns(report, by, line).values())]
        rows.append(_row("td", cells[:split], cells[split:], _bar(scale, *_segments(line.totals))))
    return _table(rows)


def _no_gain(report: Report, max_lines: int) -> str:
    rows = [_row("th", ["Server", "Tool", "Why"], ["Calls", "Sent"])]
    for entry in report.no_gain[:max_lines]:
        names = [_text(entry.server), _text(entry.tool), _text(words.why(entry))]
        rows.append(_row("td", names, [f"{count:,}" for count in entry.totals[:2]]))
    if len(report.no_gain) > max_lines:
        rows.append(_row("td", [f"({len(report.no_gain) - max_lines:,} more)", "", ""], ["", ""]))
    return _table(rows)
