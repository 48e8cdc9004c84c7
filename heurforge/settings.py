"""A run's settings: their defaults, their limits, and which of them a resumed run keeps."""

import enum
import json
import math
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ModelWrapValidatorHandler,
    StrictBool,
    ValidationError,
    model_validator,
)

from heurforge.errors import InputError

OFFLINE, INBOX, COMMAND = "offline", "inbox", "command"
PRESETS: dict[str, dict[str, Any]] = {
    "quick": {"groups": 4, "blocks": 6, "evaluations": 40, "reference_effort": 0.4},
    "wide": {"groups": 4, "blocks": 6, "evaluations": 100, "reference_effort": 0.8},
    "paper": {
        "groups": 10,
        "blocks": 3,
        "evaluations": 100,
        "reference_effort": 2.0,
        "temperature": 0.7,
        "acceptance": "paper",
    },
}
ABLATIONS = ("tldr", "mdl", "mcl", "ssl-1", "ssl-2", "plr", "early-drop", "tuner")
POOLS = ("dyca", "mean", "complementary", "features")


class Trait(enum.Enum):
    """Goes in a setting's annotation."""

    FIXED = enum.auto()
    """It gives a run's records their meaning, and so cannot change."""
    TRANSIENT = enum.auto()
    """Never stored: a copied run must not choose where a key is sent, or how weak the sandbox is."""
    BY_STRATEGY = enum.auto()
    """It has an effect only under a strategy that says it reads it."""


FIXED, TRANSIENT, BY_STRATEGY = Trait.FIXED, Trait.TRANSIENT, Trait.BY_STRATEGY


def _one_of(*choices: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if value not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}, not {value!r}")
        return value

    return BeforeValidator(check)


def _number(*, zero_allowed: bool) -> BeforeValidator:
    def check(value: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, Real):
            raise ValueError(f"must be a number, not {value!r}")
        if value < 0 or (value == 0 and not zero_allowed) or not value < 2**62:
            raise ValueError(f"must be a finite number {'at least 0' if zero_allowed else 'above 0'}, not {value}")
        return value

    return BeforeValidator(check)


def _ablations(names: list[str]) -> list[str]:
    if unknown := sorted(set(names) - set(ABLATIONS)):
        raise ValueError(f"takes {', '.join(ABLATIONS)}; not {unknown[0]!r}")
    return sorted(set(names))


def _json_object(value: Any) -> Any:
    try:
        if isinstance(value, dict):
            return json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError):
        pass
    raise ValueError("must be a JSON object, with finite numbers")


def _prices(prices: dict[str, list[float]]) -> dict[str, list[float]]:
    for model, price in prices.items():
        if len(price) not in (2, 3) or not all(0 <= part < math.inf for part in price):
            raise ValueError(f"for {model} needs two numbers from 0 up, or three: MODEL=IN,OUT or MODEL=IN,OUT,CACHED")
    return prices


Count = Annotated[int, _number(zero_allowed=True)]
PositiveCount = Annotated[int, _number(zero_allowed=False)]
Amount = Annotated[float, _number(zero_allowed=True)]
PositiveAmount = Annotated[float, _number(zero_allowed=False)]


class Settings(BaseModel, frozen=True, extra="forbid"):
    """A bad value raises `InputError`. The names of strategies and agents are checked by `agents.usage`."""

    strategy: Annotated[str, FIXED] = "dash"
    backbone: Annotated[str | None, FIXED] = None
    preset: Annotated[str, _one_of(*PRESETS), FIXED] = "quick"
    seed: Annotated[Count, FIXED] = 0
    groups: Annotated[PositiveCount, FIXED, BY_STRATEGY] = 4
    blocks: Annotated[PositiveCount, FIXED, BY_STRATEGY] = 6
    """Instances per group in a batch: the paper's m."""
    acceptance: Annotated[str, _one_of("paired", "paper"), FIXED, BY_STRATEGY] = "paired"
    goal: Annotated[str, _one_of("both", "quality", "speed"), BY_STRATEGY] = "both"
    """What makes a solver better: a smaller gap at the time limit, less time at no larger gap, or either."""
    metric: Annotated[str, _one_of("tldr", "time", "time-to-10", "auc"), FIXED, BY_STRATEGY] = "tldr"
    without: Annotated[list[str], AfterValidator(_ablations), FIXED, BY_STRATEGY] = []
    toolkit: Annotated[StrictBool, FIXED] = True
    grouping: Annotated[str, _one_of("profile", "behaviour"), FIXED, BY_STRATEGY] = "profile"
    pools: Annotated[str, _one_of(*POOLS), FIXED, BY_STRATEGY] = POOLS[0]
    time_limit: Annotated[PositiveAmount | None, FIXED] = None
    """The horizon T for every instance, in place of the preset's."""
    reference_effort: Annotated[PositiveAmount, FIXED] = 0.4
    """The length of a reference run, in horizons."""
    instances: Annotated[str | None, TRANSIENT] = None
    best_known: Annotated[str | None, TRANSIENT] = None
    encoding: Annotated[str | None, TRANSIENT] = None
    exact_distances: Annotated[StrictBool, FIXED] = False
    capacity: Annotated[PositiveAmount | None, FIXED] = None

    model: str = OFFLINE
    other_models: list[str] = []
    """Those that share the work with `model`."""
    agent_models: dict[str, str] = {}
    model_command: Annotated[str | None, TRANSIENT] = None
    model_urls: Annotated[dict[str, str], TRANSIENT] = {}
    model_keys: Annotated[dict[str, str], TRANSIENT] = {}
    """The name of the environment variable that holds the key, by model."""
    model_timeout: PositiveAmount | None = None
    reasoning_effort: str | None = None
    extra_fields: Annotated[dict[str, Any], BeforeValidator(_json_object), TRANSIENT] = {}
    base_url: Annotated[str | None, TRANSIENT] = None
    temperature: Amount | None = None
    max_reply_tokens: PositiveCount | None = None
    prices: Annotated[dict[str, list[float]], AfterValidator(_prices)] = {}
    """Money per million tokens, by model: in, out and perhaps cached."""
    repairs: Count = 2

    evaluations: Count | None = None
    max_tokens: PositiveCount | None = None
    max_cost: PositiveAmount | None = None
    max_hours: PositiveAmount | None = None
    forever: Annotated[StrictBool, TRANSIENT] = False

    sandbox: Annotated[str, _one_of("auto", "docker", "bubblewrap", "process"), TRANSIENT] = "auto"
    workers: Annotated[PositiveCount | None, TRANSIENT] = None
    lineages: PositiveCount | None = None
    scheduler: Annotated[str | None, TRANSIENT] = None
    port: Annotated[Count, TRANSIENT] = 0

    @model_validator(mode="wrap")
    @classmethod
    def _check(cls, values: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            settings = validate(values)
        except ValidationError as error:
            raise InputError(_explain(error.errors()[0])) from None
        if not all(model.strip() for model in settings.models):
            raise InputError("--model needs a name: offline, inbox, or a model that the endpoint serves.")
        if settings.other_models and OFFLINE in (settings.model, *settings.other_models):
            raise InputError("--model offline cannot share work with a model. Give it to one agent with --agent-model.")
        unpriced = sorted(settings.models - {OFFLINE} - settings.prices.keys())
        if settings.max_cost is not None and unpriced:
            raise InputError(
                f"--max-cost cannot bind, because {unpriced[0]} has no known price. "
                f"Add --price {unpriced[0]}=IN,OUT (money per million tokens), or use --max-tokens."
            )
        return settings

    @classmethod
    def having(cls, trait: Trait) -> list[str]:
        return [name for name, field in cls.model_fields.items() if trait in field.metadata]

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Version 0.1.0 stored any value for a switch or a count. Such a value keeps the meaning that it had."""
        values = dict(stored)
        for name, field in cls.model_fields.items():
            if name in values and field.annotation is bool:
                values[name] = bool(values[name])
            elif isinstance(values.get(name), bool):
                values[name] = int(values[name])
            elif isinstance(values.get(name), float) and field.annotation in (int, Count | None, PositiveCount | None):
                values[name] = math.ceil(values[name])
        return cls(**values)

    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude=set(self.having(TRANSIENT)))

    def changed(self, **values: Any) -> Self:
        """A copy with these values, checked like any other."""
        return self.model_validate(self.model_dump() | values)

    @property
    def models(self) -> set[str]:
        return {self.model, *self.other_models, *self.agent_models.values()}

    def model_of(self, agent: str) -> str:
        """The first of `models_of`."""
        return self.agent_models.get(agent, self.model)

    def models_of(self, agent: str) -> list[str]:
        return [self.agent_models[agent]] if agent in self.agent_models else [self.model, *self.other_models]


def flag(name: str) -> str:
    singular = {
        "agent_models": "agent_model",
        "prices": "price",
        "other_models": "model",
        "model_urls": "model_url",
        "model_keys": "model_key",
    }
    return "--" + singular.get(name, name).replace("_", "-")


def _explain(fault: Mapping[str, Any]) -> str:
    name = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        return f"There is no setting {name!r}."
    if fault["type"] == "value_error":
        return f"{flag(name)} {fault['ctx']['error']}."
    return f"{flag(name)} cannot be {fault['input']!r}. {fault['msg']}."


def resolve(given: dict[str, Any], stored: dict[str, Any] | None) -> Settings:
    """Lays what the user gave over what the run has stored, or for a new run over its preset."""
    if stored is None:
        base = dict(PRESETS.get(str(given.get("preset", "quick")), {}))
        if given.keys() & {"max_tokens", "max_cost", "max_hours"}:
            base.pop("evaluations", None)
    else:
        base = Settings.from_stored(stored).stored()
    if given.get("forever"):
        base["evaluations"] = None
    values = base | given | _chosen_models(given, base)
    if isinstance(given.get("prices"), dict):
        values["prices"] = base.get("prices", {}) | given["prices"]
    settings = Settings(**values)
    for name in ("model_urls", "model_keys"):
        if getattr(settings, name).keys() - settings.models:  # not quoted, since a slip may have put a secret there
            raise InputError(f"{flag(name)} names a model that is not among {', '.join(sorted(settings.models))}.")
    if stored is not None:
        _refuse_changes(base, settings)
    limits_spending = settings.models != {OFFLINE} and (settings.max_tokens or settings.max_cost)
    if settings.evaluations is None and settings.max_hours is None and not limits_spending and not settings.forever:
        raise InputError("No budget would end this run. Add --evaluations N or --max-hours H, or pass --forever.")
    return settings


def _chosen_models(given: Mapping[str, Any], base: Mapping[str, Any]) -> dict[str, Any]:
    """`model` may be a list. A command that no model's name stands for joins those given, or replaces those stored."""
    names = given.get("model", [])
    names = list(names) if isinstance(names, list | tuple) else [names]
    current = names or [base.get("model"), *base.get("other_models", [])]
    by_agent = given.get("agent_models", base.get("agent_models", {}))
    named = COMMAND in current or (isinstance(by_agent, dict) and COMMAND in by_agent.values())
    if given.get("model_command") is not None and not named:
        names.append(COMMAND)
    if not names:
        return {}
    first, *others = [name for index, name in enumerate(names) if name not in names[:index]]
    return {"model": first, "other_models": others}


def _refuse_changes(stored: Mapping[str, Any], settings: Settings) -> None:
    for name in Settings.having(FIXED):
        if (value := getattr(settings, name)) != stored[name]:
            raise InputError(
                f"This run was started with {flag(name)} {stored[name]}, and its results would not compare "
                f"with those under {value}. Leave the flag out to resume, or start a new --run."
            )
