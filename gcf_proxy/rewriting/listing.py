"""What a tool's entry in tools/list tells the proxy, and how the proxy changes it."""

from typing import NamedTuple

from gcf_core.values import Json
from gcf_proxy.config.settings import Settings
from gcf_proxy.rewriting.schemas import branches, declared

SEEN = "gcf_seen"
_WIDGET_KEYS = ("ui", "ui/resourceUri", "openai/outputTemplate")


class Tool(NamedTuple):
    """A listed tool, as the server described it and as the client was told of it."""

    input_schema: Json
    widget: bool = False
    writes: bool = False
    owns_seen: bool = False
    takes_seen: bool = False
    may_drop_structured: bool = False


def has_widget(entry: dict[str, Json]) -> bool:
    meta = entry.get("_meta")
    return isinstance(meta, dict) and any(meta.get(key) for key in _WIDGET_KEYS)


def rewrite_entry(
    entry: dict[str, Json], settings: Settings, *, server_has_widget: bool
) -> tuple[dict[str, Json], Tool]:
    """The entry to send the client, and what to remember about it."""
    schema, annotations = entry.get("inputSchema"), entry.get("annotations")
    tool = Tool(
        schema,
        widget=has_widget(entry),
        writes=isinstance(annotations, dict) and annotations.get("readOnlyHint") is False,
        owns_seen=bool(declared(branches([schema], schema), SEEN)),
    )
    if tool.widget or settings.excludes(entry["name"]):
        return entry, tool
    settings = settings.for_tool(entry["name"])

    # Widgets call their server's other tools too, and read structuredContent.
    if settings.structured == "auto" and not server_has_widget:
        entry = {key: value for key, value in entry.items() if key != "outputSchema"}
        tool = tool._replace(may_drop_structured=True)

    # A result that keeps structuredContent gets no ref, so the argument would only cost tokens.
    remembered = settings.memory != "off" and not entry.get("outputSchema")
    if remembered and not tool.owns_seen and isinstance(schema, dict):
        properties = schema.get("properties") or {}
        if isinstance(properties, dict):
            properties = {**properties, SEEN: {"type": "string"}}
            entry = {**entry, "inputSchema": {**schema, "properties": properties}}
            tool = tool._replace(takes_seen=True)
    return entry, tool
