"""The tools of one made-up company, and what they return. No tool takes a filter."""

from functools import cache
from random import Random
from typing import NamedTuple

from eval.suites import records
from eval.suites.words import (
    CITIES,
    MOMENTS,
    PARTS,
    code,
    day,
    listed,
    person,
    price,
    seeded,
    title,
)
from gcf_core.values import Json

# What the tasks that need everything look for. They avoid the question's words and share
# many with the sentences around them, so that a search cannot stand in for reading.
LEAVING = (
    "We have signed with another vendor and will be gone by spring.",
    "Please make this month's invoice our last.",
    "Our account should be closed for good on Friday.",
    "The board decided against keeping your product.",
)
_STAYING = (
    "We have signed up another team and need more seats by spring.",
    "Please send last month's invoice again.",
    "Our office is closed on Friday, so reply by email.",
    "The board wants a report on how we use your product.",
    "Can you cancel the duplicate order from Monday?",
    "A colleague is leaving, and her account should go to me.",
    "The export is gone from the menu since the upgrade.",
    "Good work on the new search, we are keeping it on.",
)
LOST_DATA = (
    "Two days of uploads could not be brought back.",
    "Some customers' drafts are gone for good.",
    "The only copy of the March invoices was overwritten.",
)
_HARMLESS = (
    "Two days of uploads were delayed, and all arrived.",
    "Some customers' drafts were hidden for an hour.",
    "The March invoices were restored from a copy.",
    "No data was lost, though pages loaded slowly.",
    "Logins failed until the change was rolled back.",
    "The queue grew, and was gone again by noon.",
)


class Source(NamedTuple):
    """A tool. Its calls get `results` in turn: a string as it is, and data as minified JSON."""

    description: str
    results: list[Json]


@cache
def world() -> dict[str, Source]:
    makers = {
        "get_quota": ("Use and limit of each service's quota.", _quota),
        "list_issues": ("Every issue of the shop's repository.", _issues),
        "list_pods": ("Every pod in production.", _pods),
        "list_packages": ("The installed packages, by name.", _packages),
        "list_jobs": ("The batch jobs as they are now. Their states change.", _jobs),
        "export_invoices": ("This year's invoices, as CSV.", _invoices),
        "get_logs": ("Today's request log.", _logs),
        "get_runbook": ("The runbook of every service.", _runbook),
        "list_tickets": ("Open support tickets.", _tickets),
        "get_postmortems": ("The report on each past incident.", _postmortems),
    }
    return {
        name: Source(text, make(seeded("agent", name))) for name, (text, make) in makers.items()
    }


def _quota(rng: Random) -> list[Json]:
    rows = [{"service": part, "used": rng.randint(1, 900), "limit": 1000} for part in PARTS]
    return [{"quotas": rows}]


def _issues(rng: Random) -> list[Json]:
    return [records.issues(rng, 600)]


def _pods(rng: Random) -> list[Json]:
    return [records.pods(rng, 400)]


def _packages(rng: Random) -> list[Json]:
    names = [f"{rng.choice(PARTS)}-{code(rng, 4)}" for _ in range(250)]
    packages: Json = {
        name: {
            "version": ".".join(str(rng.randint(0, 20)) for _ in range(3)),
            "licence": rng.choice(("MIT", "MIT", "Apache-2.0", "ISC")),
            "checksum": f"{rng.getrandbits(96):024x}",
            "requires": rng.sample(names, rng.randint(0, 2)),
        }
        for name in names
    }
    for name in rng.sample(names, 3):
        packages[name]["deprecated"] = True
    return [{"packages": packages}]


def _jobs(rng: Random) -> list[Json]:
    jobs = [
        {
            "id": f"job-{code(rng, 6)}",
            "state": rng.choices(("running", "done", "failed"), (10, 20, 1))[0],
            "owner": person(rng),
            "task": f"{rng.choice(PARTS)} {rng.choice(MOMENTS)}",
            "queued": day(rng),
        }
        for _ in range(400)
    ]
    running = rng.sample([job["id"] for job in jobs if job["state"] == "running"], 5)
    ended = dict(zip(running, ("failed", "failed", "done", "done", "done"), strict=True))
    later = [{**job, "state": ended.get(job["id"], job["state"])} for job in jobs]
    return [{"jobs": jobs}, {"jobs": later}]


def _invoices(rng: Random) -> list[Json]:
    rows = (
        f"INV-{number},{person(rng)},{rng.choice(CITIES)},{day(rng)},{price(rng):.2f},"
        + rng.choices(("paid", "due", "disputed"), (30, 10, 1))[0]
        for number in rng.sample(range(10_000, 99_999), 600)
    )
    return ["\n".join(["invoice,customer,city,date,amount,status", *rows])]


def _logs(rng: Random) -> list[Json]:
    failed = set(rng.sample(range(100, 900), 3))
    lines = (
        f"{9 + at // 600:02}:{at // 10 % 60:02}:{at % 10 * 6:02} "
        f"{'ERROR' if at in failed else 'INFO'} request={code(rng, 8)} "
        f"path=/{rng.choice(PARTS)}/{rng.randint(1, 999)} ms={rng.randint(2, 900)}"
        for at in range(1000)
    )
    return ["\n".join(lines)]


def _runbook(rng: Random) -> list[Json]:
    sections = ["# Runbook"]
    for part in PARTS:
        sections.append(f"## {part.title()}")
        sections += (
            f"### {part.title()} {moment}\n\nPage {person(rng)} first.\n"
            f"Drain node-{rng.choice('abcdef')} and wait {rng.randint(2, 90)} seconds for the "
            f"{rng.choice(PARTS)} to settle. If it does not, run `ops {moment} --token "
            f"{code(rng, 6)}` and tell the {rng.choice(CITIES)} office. Checked on {day(rng)}."
            for moment in MOMENTS
        )
    return ["\n\n".join(sections)]


def _scattered(rng: Random, rare: tuple[str, ...], usual: tuple[str, ...], count: int) -> list[str]:
    return rng.sample([*rare, *rng.choices(usual, k=count - len(rare))], count)


def _tickets(rng: Random) -> list[Json]:
    greetings = listed("Hello Hi Greetings Morning")
    tickets = [
        {
            "id": number,
            "opened": day(rng),
            "message": f"{rng.choice(greetings)}, this is {person(rng)} in {rng.choice(CITIES)}. "
            f"{sentence} Also: {title(rng).lower()}.",
        }
        for number, sentence in enumerate(_scattered(rng, LEAVING, _STAYING, 250), 4001)
    ]
    return [{"tickets": tickets}]


def _postmortems(rng: Random) -> list[Json]:
    reports = (
        f"## INC-{number}: {title(rng)}\n\nOn {day(rng)}, {person(rng)} was paged and needed "
        f"{rng.randint(5, 240)} minutes. {sentence} The {rng.choice(PARTS)} team follows up."
        for number, sentence in enumerate(_scattered(rng, LOST_DATA, _HARMLESS, 180), 101)
    )
    return ["\n\n".join(reports)]
