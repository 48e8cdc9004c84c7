import pytest

from heurforge.sandbox.pool import LocalExecutor
from heurforge.sandbox.process import ProcessSandbox
from tests.support import toy


@pytest.fixture
async def executor():
    executor = LocalExecutor(ProcessSandbox(), toy.PROBLEM, toy.PROBLEM.dummies(), workers=1)
    yield executor
    await executor.close()
