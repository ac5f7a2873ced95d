"""The tables of the agent suite, made from its stored episodes alone."""

from collections.abc import Callable, Sequence

from eval.agent.episodes import CACHE_READ, CACHE_WRITE, Episode
from eval.agent.loop import ARMS, BASELINE
from eval.report import scores
from eval.report.sections import Section, grouped, share

_SCRIPTED = (
    "No model did the agent tasks, so this is no model's score. A scripted reader did them from "
    "what the tools showed it, with queries that were written beforehand."
)
_MEASURES = (
    "Context is all that a task puts before the reader: the tool list, the task, calls and "
    "results. Billed adds up the context of every turn. Cached prices that at "
    f"{CACHE_WRITE} for a new token and {CACHE_READ} for a repeated one. Each ÷ is against direct. "
    "Reads are the calls that the proxy answered."
)
_COSTS: tuple[Callable[[Episode], float], ...] = (
    lambda episode: episode.context_tokens,
    lambda episode: episode.input_tokens,
    lambda episode: episode.input_at_cache_prices,
)


def introduction(episodes: Sequence[Episode]) -> list[str]:
    model = episodes[0].model
    if model == "none":
        return [_SCRIPTED, _MEASURES]
    done = f"Model: {model}. Temperature: {scores.temperatures(episodes)}. {len(episodes):,} "
    done += "agent episodes, scored against computed answers. One with no answer counts as wrong."
    return [done, _MEASURES, *scores.warnings(episodes)]


def sections(episodes: Sequence[Episode], by_case: bool) -> list[Section]:
    scripted = episodes[0].model == "none"
    reader = "Agent (scripted reader, no model)" if scripted else "Agent"
    kinds = grouped(episodes, lambda episode: episode.needs_all)
    titles = {False: "tasks that need a part of a result", True: "tasks that need all of a result"}
    found = [_costs(f"{reader}: {titles[key]}", kinds[key]) for key in titles if key in kinds]
    if not scripted:
        found += [_accuracy(episodes), _usage(episodes)]
    return [*found, _by_task(f"{reader}: context by task", episodes, not by_case)]


def _arms(episodes: Sequence[Episode]) -> dict[str, list[Episode]]:
    arms = grouped(episodes, lambda episode: episode.arm)
    return {arm: arms[arm] for arm in ARMS if arm in arms}


def _scored(episodes: Sequence[Episode]) -> list[scores.Scored]:
    return list(map(scores.score, episodes))


def _comparable(episodes: Sequence[Episode]) -> list[Episode]:
    """Those whose task ran to its end in every arm. One that broke off would look cheap."""
    ended = (episode for episode in episodes if not episode.failed)
    alike = grouped(ended, lambda episode: (episode.case, episode.run))
    arms = len(_arms(episodes))
    return [episode for group in alike.values() if len(group) == arms for episode in group]


def _costs(title: str, episodes: Sequence[Episode]) -> Section:
    comparable = _comparable(episodes)
    counted, rows = _arms(comparable), []
    for arm, items in _arms(episodes).items():
        calls = [call for episode in counted.get(arm, []) for call in episode.calls]
        row = [ARMS[arm].label, scores.right(_scored(items))]
        row += [str(len(calls)), str(sum(call.is_read for call in calls))]
        for cost in _COSTS:
            ours, direct = (sum(map(cost, counted.get(name, []))) for name in (arm, BASELINE))
            row += [f"{ours:,.0f}", share(ours, direct)]
        rows.append(row)
    header = ["Arm", "Right", "Calls", "Reads", "Context", "÷", "Billed", "÷", "Cached", "÷"]
    note = "Calls and tokens leave out the tasks that did not run to their end in every arm."
    return Section(title, header, rows, note if len(comparable) < len(episodes) else "")


def _accuracy(episodes: Sequence[Episode]) -> Section:
    arms = {arm: _scored(items) for arm, items in _arms(episodes).items()}
    rows = [
        [ARMS[arm].label, *scores.accuracy(items, arms.get(BASELINE, []))]
        for arm, items in arms.items()
    ]
    note = "Ranges are 95% intervals. The difference is in points against direct; p is McNemar's."
    return Section("Agent: all tasks", ["Arm", *scores.ACCURACY], rows, note)


def _usage(episodes: Sequence[Episode]) -> Section:
    rows = [
        [
            ARMS[arm].label,
            scores.reported([episode.provider_input_tokens for episode in items]),
            f"{sum(episode.provider_cached_tokens or 0 for episode in items):,}",
            scores.reported([episode.provider_output_tokens for episode in items]),
        ]
        for arm, items in _arms(episodes).items()
    ]
    header = ["Arm", "Input", "Of that, read from its cache", "Output"]
    return Section("Agent: tokens as the provider counted them", header, rows)


def _by_task(title: str, episodes: Sequence[Episode], detail: bool) -> Section:
    arms, rows = list(_arms(episodes)), []
    for task, items in grouped(episodes, lambda episode: episode.case).items():
        here = _arms(items)
        rows.append([task, *(_cell(here[arm]) if arm in here else "-" for arm in arms)])
    note = "Mean tokens, and right answers."
    return Section(title, ["Task", *arms], rows, note, detail=detail)


def _cell(runs: Sequence[Episode]) -> str:
    tokens = sum(episode.context_tokens for episode in runs) / len(runs)
    return f"{tokens:,.0f} ({scores.right(_scored(runs))})"
