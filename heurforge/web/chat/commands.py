"""Turns a line of chat into an action and a reply, for the terminal and the dashboard alike."""

import re
from dataclasses import dataclass

from heurforge.daemon.status import status
from heurforge.errors import InputError
from heurforge.settings import OFFLINE
from heurforge.store.store import Store
from heurforge.web.chat import explanations, previews, steering
from heurforge.web.chat.questions import Questions

HELP = {
    "TEXT": "standing guidance for all agents",
    "@AGENT TEXT": "standing guidance for one",
    "/guidance": "list what stands",
    "/undo [N]": "retract guidance N, or the latest",
    "/prompt AGENT|N": "an agent's next prompt, or those sent for candidate N",
    "/why N": "the verdict on candidate N",
    "/diff N": "what candidate N changed",
    "/source [SOLVER]": "a solver's two halves; the best by default",
    "/ask QUESTION": "have the model answer from the run's records",
    "/template [NAME [reset]]": "list, show or restore prompt templates",
    "/template NAME FILE": "override one (terminal only)",
    "/submit FILE [FILE]": "hand in a mechanism (.py), a schedule (.json) or both (terminal only)",
    "/status": "state, counts and best solver",
    "/pause": "start no new work",
    "/resume": "go on",
    "/help": "this list",
}
COMMANDS = list(dict.fromkeys(usage.split()[0] for usage in HELP if usage.startswith("/")))


@dataclass
class Commands:
    store: Store
    questions: Questions

    async def reply(self, line: str) -> str:
        word, rest = [*line.strip().split(maxsplit=1), "", ""][:2]
        if word.startswith("/"):
            if word.lower() not in COMMANDS:
                raise InputError(f"There is no command {word[:40]}. /help lists them.")
            answer: str = await getattr(self, f"_{word[1:].lower()}")(rest)
            return answer
        text, agent = (rest, word) if word.startswith("@") else (line, None)
        _, said = await steering.guide(self.store, text, agent)
        if text.rstrip().endswith("?"):
            said += "\nIf that was a question, /undo it and use /ask."
        return said

    async def _help(self, _: str) -> str:
        lines = [f"{usage:26}{meaning}" for usage, meaning in HELP.items()]
        return "\n".join([*lines, f"The agents: {', '.join(await previews.agents_of(self.store))}."])

    async def _guidance(self, _: str) -> str:
        standing = [item for item in await self.store.steering.guidance() if item["active"]]
        lines = [f"{item['id']}. {item['agent'] or 'all agents'}: {item['text']}" for item in standing]
        return "\n".join(lines) or "No guidance stands."

    async def _undo(self, rest: str) -> str:
        return await steering.retract(self.store, _number(rest, "/undo") if rest else None)

    async def _prompt(self, rest: str) -> str:
        if re.match(r"#?[0-9]", rest):
            candidate = await explanations.candidate_numbered(self.store, _number(rest, "/prompt"))
            texts = [prompt.text for prompt in await self.store.prompts.of(candidate.id)]
            return "\n--- The request for a repair ---\n\n".join(texts) or "No model was asked for this candidate."
        agent = await previews.agent_named(self.store, rest)
        text, _ = await previews.next_prompt(self.store, agent)
        if (await previews.settings_of(self.store)).model_of(agent) == OFFLINE:
            return f"Offline mode sends no prompts. A model would get this:\n\n{text}"
        return text

    async def _why(self, rest: str) -> str:
        return await explanations.why(self.store, _number(rest, "/why"))

    async def _diff(self, rest: str) -> str:
        candidate = await explanations.candidate_numbered(self.store, _number(rest, "/diff"))
        return await explanations.diff_of(self.store, candidate) or "This candidate holds no change to show."

    async def _source(self, rest: str) -> str:
        halves = await explanations.halves(self.store, rest or "best")
        return "\n\n".join(f"--- {name} ---\n{text.rstrip()}" for name, text in halves.items())

    async def _ask(self, rest: str) -> str:
        return await self.questions.ask(rest)

    async def _template(self, rest: str) -> str:
        match rest.split():
            case []:
                names, overridden = await previews.editable(self.store), await self.store.steering.templates()
                return "\n".join(f"{name} (overridden)" if name in overridden else name for name in names)
            case [name]:
                return await previews.template(self.store, name)
            case [name, "reset"]:
                return await previews.override(self.store, name, None)
        return await self._submit(rest)

    async def _submit(self, _: str) -> str:
        raise InputError("The server reads no files. Use `heurforge chat` in a terminal for this.")

    async def _status(self, _: str) -> str:
        state = await status(self.store)
        counts = ", ".join(f"{state[name]:,} {name}" for name in ("evaluations", "accepted", "failed", "tokens"))
        lines = [f"The run is {state['state']}: {counts}. Best solver: {state['best'] or 'none yet'}."]
        return "\n".join(lines + [f"#{a['candidate']} {a['agent']}: {a['doing']}" for a in state["agents"]])

    async def _pause(self, _: str) -> str:
        return await steering.pause(self.store, True)

    async def _resume(self, _: str) -> str:
        return await steering.pause(self.store, False)


def _number(text: str, command: str) -> int:
    if not (match := re.fullmatch(r"#?([0-9]{1,18})", text)):
        raise InputError(f"{command} takes a number, as in `{command} 3`.")
    return int(match[1])
