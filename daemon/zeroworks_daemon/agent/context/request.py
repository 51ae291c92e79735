"""From a session's history to a request. It is pure, and repairs whatever a provider would refuse."""

import zlib
from collections.abc import Iterator

from ...model.errors import LimitExceeded
from ..models.types import AnsweredCall, Image, ModelStep, Part, Request, Step, UserStep
from .pieces import NOT_IN_A_NAME, Piece, Pieces, Setting, piece_of

_LEFT_OUT = UserStep(parts=("[Earlier messages are left out.]",))
_GO_ON = UserStep(parts=("[Your reply was interrupted. Go on from where it stopped.]",))
_NO_IMAGE = "[An image is left out here.]"


def build_request(history: Pieces, setting: Setting) -> tuple[Request, int]:
    """The request and its estimated size. What does not fit is left out, oldest first."""
    opening, recent, is_cut = history
    pieces = _fitted([*opening, *recent], len(opening), setting)
    steps = [piece.step for piece in pieces]
    if is_cut or len(pieces) < len(opening) + len(recent):
        has_summary = opening and not opening[0].is_request and pieces[0] is opening[0]
        steps.insert(1 if has_summary else 0, _LEFT_OUT)
    request = Request(
        system=setting.system,
        steps=tuple(_in_accepted_order(_with_few_images(_with_unique_ids(steps), setting.images))),
        tools=setting.tools,
        reply_tokens=setting.reply_tokens,
    )
    return request, setting.room - setting.room_for_steps + sum(piece.tokens for piece in pieces)


def _fitted(pieces: list[Piece], opening: int, setting: Setting) -> list[Piece]:
    """The current request and the last piece always stay; the summary stays as long as it can."""
    excess = sum(piece.tokens for piece in pieces) - setting.room_for_steps
    if excess <= 0:
        return pieces
    request = max((n for n, piece in enumerate(pieces) if piece.is_request), default=-1)
    needed = {request, len(pieces) - 1}
    kept = dict(enumerate(pieces))

    def drop(numbers: range) -> None:
        nonlocal excess
        for number in numbers:
            if excess > 0 and number not in needed:
                excess -= kept.pop(number).tokens

    drop(range(opening, len(pieces)))
    allowance = setting.room // 2
    while excess > 0 and allowance > 40:
        for number in needed & kept.keys():
            squeezed = piece_of(kept[number].messages, setting, allowance)
            if squeezed.tokens < kept[number].tokens:
                excess -= kept[number].tokens - squeezed.tokens
                kept[number] = squeezed
        allowance = allowance * 2 // 3
    drop(range(opening))
    # The estimate errs on the high side, so the provider has the last word on a near miss.
    if excess > setting.window // 2:
        raise LimitExceeded(
            f"The message is too long for this model, whose window is {setting.window:,} tokens. "
            "Send a shorter one, attach the text as a file, or choose a larger model."
        )
    return list(kept.values())


def _with_unique_ids(steps: list[Step]) -> list[Step]:
    """Some servers number their calls from 0 in every reply, and imported ids can be anything."""
    seen: set[str] = set()

    def renamed(call: AnsweredCall) -> AnsweredCall:
        name = call.id
        while name in seen or len(name) > 40 or NOT_IN_A_NAME.search(name):
            name = f"call_{zlib.crc32(f'{name!a}{len(seen)}'.encode()):08x}"
        seen.add(name)
        return call if name == call.id else call.model_copy(update={"id": name})

    return [
        step.model_copy(update={"calls": tuple(map(renamed, step.calls))})
        if isinstance(step, ModelStep) and step.calls
        else step
        for step in steps
    ]


def images_in(steps: tuple[Step, ...] | list[Step]) -> int:
    every = (
        parts
        for step in steps
        for parts in (
            [step.parts] if isinstance(step, UserStep) else (c.result for c in step.calls)
        )
    )
    return sum(isinstance(part, Image) for parts in every for part in parts)


def _with_few_images(steps: list[Step], most: int) -> list[Step]:
    surplus = images_in(steps) - most
    if surplus <= 0:
        return steps

    def thinned(parts: tuple[Part, ...]) -> Iterator[Part]:
        nonlocal surplus
        for part in parts:
            surplus -= isinstance(part, Image)
            yield _NO_IMAGE if isinstance(part, Image) and surplus >= 0 else part

    def without_old_images(step: Step) -> Step:
        if isinstance(step, UserStep):
            return UserStep(parts=tuple(thinned(step.parts)))
        calls = (
            call.model_copy(update={"result": (*thinned(call.result),)}) for call in step.calls
        )
        return step.model_copy(update={"calls": tuple(calls)})

    return list(map(without_old_images, steps))


def _in_accepted_order(steps: list[Step]) -> list[Step]:
    """Nothing empty, the user first, no role twice in a row, and something to answer at the end."""
    ordered: list[Step] = []
    for step in steps:
        last = ordered[-1] if ordered else None
        if isinstance(step, UserStep):
            if isinstance(last, UserStep):
                ordered[-1] = UserStep(parts=last.parts + step.parts)
            elif step.parts:
                ordered.append(step)
        elif step.text or step.calls:
            if last is None:
                ordered.append(_LEFT_OUT)
            elif isinstance(last, ModelStep) and not last.calls:
                ordered.append(_GO_ON)
            ordered.append(step)
    if not ordered or (isinstance(ordered[-1], ModelStep) and not ordered[-1].calls):
        ordered.append(_GO_ON)
    return ordered
