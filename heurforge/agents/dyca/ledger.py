"""What a DyCA run must remember besides its results. It is written whole, with the change that it records."""

from pydantic import BaseModel

from heurforge.store.solvers import POPULATION
from heurforge.store.store import Store
from heurforge.store.transaction import Transaction

KEY = "dyca"


class Step(BaseModel):
    """One planned candidate."""

    number: int
    agent: str
    pool: int
    parents: list[str]


class Guidelines(BaseModel):
    text: str
    uses: int = 0


class Ledger(BaseModel):
    issued: int = 0
    open: list[Step] = []
    stalled: dict[int, int] = {}
    """Steps without gain, for each pool that has had a step."""
    guidelines: dict[int, Guidelines] = {}
    stable: bool = False
    calibrated: int = 0
    """How many solvers the archive held at the last calibration."""

    @classmethod
    async def load(cls, store: Store) -> "Ledger":
        return await store.load(KEY, cls)

    def save(self, tx: Transaction, store: Store) -> None:
        store.put(tx, KEY, self)

    def begin(self, step: Step) -> None:
        self.issued = step.number
        self.open.append(step)
        self.stalled.setdefault(step.pool, 0)

    def end(self, step: Step, leads: list[int]) -> None:
        """`leads` names the pools whose best member the step's candidate became."""
        self.open.remove(step)
        self.stalled[step.pool] = self.stalled.get(step.pool, 0) + 1
        self.stalled |= {pool: 0 for pool in leads if pool in self.stalled}

    def forget_clusters(self) -> None:
        """New clusters start with no history, and steps under way for the old ones count for the shared pool."""
        self.stalled, self.guidelines = {}, {}
        for step in self.open:
            step.pool = POPULATION
