"""`python -m eval`: make the payloads, ask the model if there is one, and report."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.prompt import Confirm

from eval import options, payloads, runner
from eval.backends import open_backend
from eval.errors import EvalError
from eval.journal import Answer, Journal
from eval.payloads import Payload
from eval.recovery import recover
from eval.report import costs, files, scores
from eval.report.sections import Section, grouped, show
from gcf_proxy.tokens.tokenizer import Tokenizer, default_tokenizer

_NO_MODEL = (
    "No model was run, so nothing here is a model's score. Recovered counts the answers that a "
    "program computes rightly from the decoded payload. Choose a --backend to test a model."
)


def main(argv: Sequence[str]) -> int:
    args = options.parse(argv)
    try:
        return _rescore(args) if args.rescore else _run(args)
    except BrokenPipeError:
        # The reader has seen enough (`| head`). Python would fail again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (EvalError, OSError) as error:
        _say(f"eval: {error}")
        return 1
    except KeyboardInterrupt:
        _say("eval: stopped. Replies so far are stored; the same command resumes.")
        return 130


def _run(args: argparse.Namespace) -> int:
    # The first call starts any download of the vocabulary, which rendering gives time to finish.
    default_tokenizer()
    rendered = list(payloads.render(options.select(args)))
    tokenizer = default_tokenizer()
    made = [
        Payload(case, arm, exchanges, sum(tokenizer.count(e.text) for e in exchanges))
        for case, arm, exchanges in rendered
    ]
    # Case by case, so that a run that is cut short has compared its arms on the same questions.
    made = [payload for group in grouped(made, lambda p: p.case.id).values() for payload in group]
    if args.dry_run:
        return _dry_run(made, args.runs, tokenizer)
    model = "none" if args.backend == "none" else f"{args.backend}:{args.model}"
    folder = args.out or Path("eval-results", re.sub(r"[^\w.-]+", "-", model))
    journal = Journal(folder)
    if other := next((a.model for a in journal.answers.values() if a.model != model), None):
        raise EvalError(f"{folder} holds the replies of {other}. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    checked = [costs.Checked(payload, recover(payload)) for payload in made]
    files.write_payloads(folder, checked, tokenizer.name)
    if args.backend != "none" and (jobs := _plan(made, args.runs, tokenizer)):
        _ask(args, model, runner.pending(jobs, journal, args.max_tokens), journal, tokenizer)
        answers = [journal.answers[job.slot] for job in jobs]
        status = _report_scores(folder, answers, costs.claims(made), args.by_case)
    else:
        _report(folder, [_NO_MODEL], costs.sections(checked, args.by_case), tokenizer.name)
        status = 0
    for payload, recovery in checked:
        if recovery and recovery.problem:
            _say(f"eval: {payload.case.id} as {payload.arm} {recovery.problem}")
            status = 1
    return status


def _plan(made: Sequence[Payload], runs: int, tokenizer: Tokenizer) -> list[runner.Job]:
    return runner.plan([task for p in made for task in payloads.tasks(p)], runs, tokenizer)


def _cost(jobs: Sequence[runner.Job], tokenizer: Tokenizer) -> str:
    tokens = sum(job.input_tokens for job in jobs)
    return f"{len(jobs):,} calls with {tokens:,} input tokens ({tokenizer.name})"


def _dry_run(made: Sequence[Payload], runs: int, tokenizer: Tokenizer) -> int:
    for payload in made:
        tasks = list(payloads.tasks(payload))
        if tasks:
            print(f"===== {payload.case.id} as {payload.arm} =====\n{tasks[0].prompt.context}")
        for task in tasks:
            print(f"\n{task.prompt.question}\n(expected: {task.expected})")
    _say(f"A run would make {_cost(_plan(made, runs, tokenizer), tokenizer)}.")
    return 0


def _ask(
    args: argparse.Namespace,
    model: str,
    jobs: Sequence[runner.Job],
    journal: Journal,
    tokenizer: Tokenizer,
) -> None:
    if not jobs:
        _say("Every question has a stored reply.")
        return
    backend = open_backend(args.backend, args.model, args.base_url, args.max_tokens)
    _say(f"{model}: {_cost(jobs, tokenizer)} to make.")
    console = Console(stderr=True)
    local = args.backend == "local"
    if not (local or args.yes or not sys.stdin.isatty() or _agreed(console)):
        raise EvalError("no call was made. --suite, --cases, --sizes and --formats narrow a run.")
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as bar:
        task = bar.add_task("Asking", total=len(jobs))
        runner.Runner(backend, model, journal, tokenizer, args.max_tokens).run(
            jobs, 1 if local else args.jobs, lambda done: bar.advance(task, done)
        )


def _agreed(console: Console) -> bool:
    try:
        return Confirm.ask("Start?", default=False, console=console)
    except EOFError:
        return False


def _rescore(args: argparse.Namespace) -> int:
    journal = Journal(args.rescore)
    if not journal.answers:
        raise EvalError(f"there are no replies in {journal.path}.")
    folder = args.out or args.rescore
    folder.mkdir(parents=True, exist_ok=True)
    return _report_scores(folder, list(journal.answers.values()), [], args.by_case)


def _report_scores(folder: Path, answers: list[Answer], more: list[Section], by_case: bool) -> int:
    scored = [scores.score(answer) for answer in answers]
    files.write_scores(folder, scored)
    tokenizer = " and ".join(sorted({answer.tokenizer for answer in answers}))
    sections = [*scores.sections(scored, by_case), *more]
    _report(folder, scores.introduction(scored), sections, tokenizer)
    return int(any(answer.status in ("error", "too_long") for answer in answers))


def _report(folder: Path, intro: list[str], sections: list[Section], tokenizer: str) -> None:
    estimated = "Tokens are estimates: the o200k_base vocabulary is not on this machine."
    intro = [*intro, estimated if tokenizer == "estimate" else f"Tokens are {tokenizer}."]
    path = files.write_report(folder, intro, sections, tokenizer)
    show(Console(width=None if sys.stdout.isatty() else 120), intro, sections)
    _say(f"\nThe report is {path}")


def _say(message: str) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    sys.exit(main(sys.argv[1:]))
