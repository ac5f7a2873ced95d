"""A small MCP server with made-up data in the shapes that real servers send."""

import json
import random
from itertools import product

from mcp.server.mcpserver import MCPServer

server = MCPServer("demo", log_level="WARNING")

_PARTS = ("login", "search", "export", "billing", "upload", "settings", "sync", "webhooks")
_FAULTS = ("times out", "drops the last row", "ignores the locale", "leaks memory", "logs twice")
_SITE = "https://tracker.example.com"


def _issue(number: int, part: str, fault: str) -> dict[str, object]:
    dice = random.Random(number)
    team = dice.choice(("platform", "payments", "mobile"))
    return {
        "number": number,
        "title": f"{part.capitalize()} {fault}",
        "state": dice.choice(("open", "open", "closed")),
        "url": f"{_SITE}/shop/issues/{number}",
        "team": {"name": team, "url": f"{_SITE}/teams/{team}", "active": True},
        "comments": dice.randrange(12),
        "locked": False,
        "created_at": f"2025-03-{number % 28 + 1:02}T{dice.randrange(24):02}:00:00Z",
    }


_ISSUES = {
    number: _issue(number, part, fault)
    for number, (fault, part) in enumerate(product(_FAULTS, _PARTS), start=101)
}


@server.tool(structured_output=False)
def list_issues() -> str:
    """Every issue in the tracker."""
    return json.dumps({"issues": list(_ISSUES.values())}, indent=2)


@server.tool(structured_output=False)
def add_comment(number: int) -> str:
    """Comment on an issue."""
    _ISSUES[number]["comments"] = int(str(_ISSUES[number]["comments"])) + 1
    return "Done."


@server.tool(structured_output=False)
def code_context() -> str:
    """The code around the faults, as a graph."""
    verbs = ("Handle", "Validate", "Load", "Store", "Render")
    names = [
        f"example.com/shop/{part}.{verb}{part.capitalize()}"
        for verb, part in product(verbs, _PARTS)
    ]
    symbols = [
        {
            "qualified_name": name,
            "kind": "function",
            "score": (95 - 2 * i) / 100,
            "provenance": "lsp_resolved",
            "distance": min(i // len(_PARTS), 2),
        }
        for i, name in enumerate(names)
    ]
    edges = [
        {"source": caller, "target": callee, "edge_type": "calls"}
        for caller, callee in zip(names, names[len(_PARTS) :], strict=False)
    ]
    return json.dumps({"tool": "code_context", "symbols": symbols, "edges": edges}, indent=2)


@server.tool(structured_output=False)
def list_payments() -> str:
    """Every payment of the last week."""
    dice = random.Random(7)
    payments = [
        {
            "id": f"pay_{dice.getrandbits(48):012x}",
            "order": 5000 + number,
            "amount": dice.randrange(500, 40_000) / 100,
            "provider": dice.choice(("card", "card", "wallet", "transfer")),
            "status": "failed" if dice.random() < 0.004 else "captured",
        }
        for number in range(1000)
    ]
    return json.dumps({"total": len(payments), "payments": payments}, indent=2)


if __name__ == "__main__":
    server.run()
