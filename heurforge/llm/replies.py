"""Finds the proposal in a reply, in time linear in its length. Drafts are never read as proposals."""

import json
import math
import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from heurforge.llm.edits import FORM, REPLACE, SEARCH, apply_edits, edits_in
from heurforge.llm.types import BadReply, storable

__all__ = ["BadReply", "final_answer", "has_schedule", "idea_from", "mechanism_from", "schedule_from"]

MAX_IDEA = 300
MAX_DEPTH = 12
FENCE = re.compile(r"([ \t]*+)(`{3,}+|~{3,}+)([^`]*+)")
SETUP = re.compile(r"^def +setup *\(", re.M)
IDEA = re.compile(r"[\s#>*_-]*+idea[*_]*+:[*_]*+(.*)", re.I)
SEND_MECHANISM = f"Send the whole mechanism in one fenced python block, or edits to the parent, each as {FORM}."
SEND_SCHEDULE = "Send the schedule as one JSON object in one fenced json block, with finite numbers and no comments."


class Block(NamedTuple):
    language: str
    text: str
    closed: bool


def final_answer(text: str) -> str:
    """Drops `<think>` blocks, closed or not, and all before a `</think>` whose opening tag was in the chat template."""
    kept: list[str] = []
    thinking = False
    for piece in re.split(r"(</?think>)", text):
        if piece == "</think>" and not thinking:
            kept.clear()
        elif piece in ("<think>", "</think>"):
            thinking = piece == "<think>"
        elif not thinking:
            kept.append(piece)
    return "".join(kept).strip()


def mechanism_from(text: str, parent: str) -> str:
    """The parent with the reply's edits applied or, if it has none, the mechanism that it holds."""
    lines = _lines(final_answer(text))
    if edits := list(edits_in(lines)):
        return "\n".join(apply_edits(edits, _lines(parent)))
    sources = _sources(lines, ("python", "python3", "py", ""), SEND_MECHANISM)
    if not sources:
        raise BadReply(f"The reply has no python block and no edits. {SEND_MECHANISM}")
    whole = sources if len(sources) == 1 else [source for source in sources if SETUP.search(source)]
    if len(whole) != 1:
        raise BadReply(f"The reply has {len(sources)} code blocks, and {len(whole)} define `setup`. {SEND_MECHANISM}")
    return whole[0]


def schedule_from(text: str) -> dict[str, Any]:
    lines = _lines(final_answer(text))
    sources = _sources(lines, ("json", "jsonc"), SEND_SCHEDULE)
    sources = sources or [source for source in _sources(lines, ("",), SEND_SCHEDULE) if source.startswith("{")]
    if len(sources) > 1:
        raise BadReply(f"The reply has {len(sources)} JSON blocks. {SEND_SCHEDULE}")
    try:
        schedule = json.loads(sources[0] if sources else _bare_object(lines))
        _check(schedule, depth=0)
    except RecursionError:
        raise BadReply(f"The JSON is nested too deeply. {SEND_SCHEDULE}") from None
    except (ValueError, OverflowError) as error:
        raise BadReply(f"The JSON is not valid: {str(error)[:200]}. {SEND_SCHEDULE}") from None
    if not isinstance(schedule, dict):
        raise BadReply(f"The JSON is not an object. {SEND_SCHEDULE}")
    return schedule


def has_schedule(text: str) -> bool:
    """Whether the reply has a JSON block."""
    return any(isinstance(p, Block) and p.language in ("json", "jsonc") for p in _pieces(_lines(final_answer(text))))


def idea_from(text: str) -> str:
    """The line that starts with `Idea:`, or else the first line of prose. Empty if the reply is all code."""
    prose = list(_prose(_lines(final_answer(text))))
    for index, line in enumerate(prose):
        if labelled := IDEA.match(line):
            prose = [labelled[1], *prose[index + 1 :]]
            break
    return " ".join(next((line for line in prose if line.strip()), "").split())[:MAX_IDEA]


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", storable(text))


def _pieces(lines: list[str]) -> Iterator[str | Block]:
    """Fenced blocks, and the lines between them. As in Markdown, a fence indented further is part of the code."""
    rest = iter(lines)
    for line in rest:
        if not (opening := FENCE.fullmatch(line)):
            yield line
            continue
        body, closed = [], False
        for inner in rest:
            fence = FENCE.fullmatch(inner.rstrip())
            if fence and fence[2].startswith(opening[2]) and not fence[3] and len(fence[1]) < len(opening[1]) + 4:
                closed = True
                break
            body.append(inner)
        source = "\n".join(body).strip("\n") + "\n"
        language = re.split(r"[\s:]", opening[3].strip().lower(), maxsplit=1)[0]
        yield Block(language, textwrap.dedent(source) if opening[1] else source, closed)


def _sources(lines: list[str], languages: tuple[str, ...], remedy: str) -> list[str]:
    """The distinct blocks in these languages."""
    blocks = [p for p in _pieces(lines) if isinstance(p, Block) and p.language in languages and p.text.strip()]
    if not all(block.closed for block in blocks):
        raise BadReply(f"The last code block has no closing fence, so it may be incomplete. {remedy}")
    return list(dict.fromkeys(block.text for block in blocks))


def _prose(lines: list[str]) -> Iterator[str]:
    code = False
    for line in _pieces(lines):
        if isinstance(line, str):
            code = code or bool(SEARCH.fullmatch(line)) or line.startswith("{")
            if not code:
                yield line
            elif REPLACE.fullmatch(line) or (line.startswith(("{", "}")) and line.rstrip().endswith("}")):
                code = False


def _bare_object(lines: list[str]) -> str:
    """The object that starts a line outside any fence, or else the one that starts at the first brace."""
    text = "\n".join(piece for piece in _pieces(lines) if isinstance(piece, str))
    brace = re.search(r"^\{", text, re.M) or re.search(r"\{", text)
    if not brace:
        raise BadReply(f"The reply has no JSON object. {SEND_SCHEDULE}")
    text = text[brace.start() :]
    end = json.JSONDecoder().raw_decode(text)[1]
    if re.search(r'\{\s*+"', text[end:]):
        raise BadReply(f"The reply has several JSON objects. {SEND_SCHEDULE}")
    return text[:end]


def _check(value: Any, depth: int) -> None:
    """Refuses what Python's parser lets through: NaN, numbers beyond a float, text that cannot be stored."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(item, depth + 1)
    elif isinstance(value, str) and storable(value) != value:
        raise ValueError("a string holds a NUL or half a surrogate pair")
    elif isinstance(value, int | float) and not math.isfinite(value):
        raise ValueError(f"{value} is not a finite number")
