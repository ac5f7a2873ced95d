"""What the relay has learnt of a server's tools and tasks.

It is also kept in the store, so that a relay on another replica can answer a stateless call.
"""

from gcf_core.values import Json
from gcf_proxy.config.settings import Settings
from gcf_proxy.relay.messages import parse, write
from gcf_proxy.rewriting.listing import Tool, has_widget, rewrite_entry
from gcf_proxy.store import Store

# Entries of another version are under other keys, and so are simply not found.
_VERSION = 1


class ToolCatalog:
    """With a shared store, its methods do network I/O."""

    def __init__(self, settings: Settings, store: Store, scope: str) -> None:
        self._settings = settings
        self._store = store
        self._prefix = f"{scope}:catalog{_VERSION}:"
        self._tools: dict[str, Tool] = {}
        self._has_widget = False

    def learn(self, entries: list[Json], *, rewrite: bool = True) -> list[Json]:
        """Remember a page of tools/list, and give its entries as the client should see them."""
        self._has_widget = self._has_widget or bool(self._load("widget"))
        if any(isinstance(entry, dict) and has_widget(entry) for entry in entries):
            self._has_widget = True
            self._save("widget", True)
        settings = self._settings if rewrite else self._settings._replace(exclude=("*",))
        page = []
        for entry in entries:
            if isinstance(entry, dict) and isinstance(name := entry.get("name"), str):
                entry, tool = rewrite_entry(entry, settings, server_has_widget=self._has_widget)
                self._tools[name] = tool
                self._save(f"tool:{name}", tool._asdict())
            page.append(entry)
        return page

    def get(self, name: str) -> Tool | None:
        """The tool, if the proxy has seen it listed."""
        tool, has_widget = self._tools.get(name), self._has_widget
        if tool is None:
            stored = self._load(f"tool:{name}")
            if not isinstance(stored, dict) or stored.keys() != set(Tool._fields):
                return None
            tool, has_widget = Tool(**stored), bool(self._load("widget"))
            # The entry may be from before a restart with other settings.
            if self._settings.for_tool(name).structured == "keep":
                tool = tool._replace(may_drop_structured=False)
        if not has_widget:
            return tool
        # The widget may have been on a later page than this tool. The model never sees what a
        # widget fetches, so on such a server delivery is no proof that it has a result.
        echoed = self._settings.for_tool(name).memory == "echo"
        return tool._replace(may_drop_structured=False, takes_seen=tool.takes_seen and echoed)

    def remember_task(self, task_id: str, tool: str, *, reads_file: bool) -> None:
        """A task's result does not name its tool."""
        self._save(f"task:{task_id}", [tool, reads_file])

    def task(self, task_id: str) -> tuple[str, bool] | None:
        """The task's tool, and whether its call read a JSON file."""
        match self._load(f"task:{task_id}"):
            case [str(tool), bool(reads_file)]:
                return tool, reads_file
        return None

    def claim_result(self, task_id: str) -> bool:
        """True only for the first sight of a task's result, which can be announced and polled."""
        return self._store.add(self._key(f"result:{task_id}"), b"")

    def _key(self, name: str) -> str:
        return self._prefix + name.encode(errors="backslashreplace").decode()

    def _save(self, name: str, value: Json) -> None:
        self._store.put(self._key(name), write(value))

    def _load(self, name: str) -> Json:
        stored = self._store.get(self._key(name))
        try:
            return None if stored is None else parse(stored).body
        except (ValueError, RecursionError):
            return None
