"""Relay a batch (protocol revision 2025-03-26) member by member, and keep it a batch."""

from collections.abc import Callable

from gcf_proxy.relay.actions import Action, ToClient, ToServer, Work, complete
from gcf_proxy.relay.messages import Message, field, split_batch


def relay_batch(batch: Message, relay_one: Callable[[Message], list[Action]]) -> list[Action]:
    members = split_batch(batch)
    actions = [action for member in members for action in relay_one(member)]

    def join(messages: list[bytes]) -> bytes:
        untouched = messages == [member.raw for member in members]
        return batch.raw if untouched else b"[" + b",".join(messages) + b"]"

    def regroup() -> list[Action]:
        done = complete(actions)
        onward = [action.message for action in done if isinstance(action, ToServer)]
        back = [action for action in done if isinstance(action, ToClient)]

        def after(written: bool) -> None:
            for action in back:
                if action.after:
                    action.after(written)

        batches: list[Action] = [ToServer(join(onward))] if onward else []
        if back:
            batches.append(ToClient(join([action.message for action in back]), after))
        return batches

    if not (jobs := [action for action in actions if isinstance(action, Work)]):
        return regroup()
    only_replies = not any(field(member.body, "method") for member in members)
    overtakable = only_replies and all(job.overtakable for job in jobs)
    return [Work(regroup, len(batch.raw), overtakable, any(job.slow for job in jobs))]
