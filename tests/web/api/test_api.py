"""The API over real loopback HTTP."""

import asyncio
import json
import shutil
import signal
import socket

import httpx
import pytest

from heurforge.cli.client import connect
from heurforge.daemon.api.address import FILENAME, find
from heurforge.errors import InputError
from heurforge.library.retriever import Retriever, describe
from heurforge.settings import Settings
from heurforge.store.store import open_store
from heurforge.web.api import serving
from heurforge.web.api.guard import MAX_BODY
from tests.support import toy
from tests.support.endpoint import ScriptedEndpoint
from tests.support.web import finished_run


@pytest.fixture
async def store(tmp_path):
    async with open_store(finished_run(tmp_path / "run")) as store:
        yield store


def client_of(address):
    headers = {"Authorization": f"Bearer {address.token}"}
    return httpx.AsyncClient(base_url=f"{address.url}/api", headers=headers, trust_env=False)


@pytest.fixture
async def http(store):
    async with serving(store, Settings(), print) as address, client_of(address) as http:
        yield http


async def test_status_events_guidance_and_retrieval(http, store):
    assert (await http.get("status")).json()["evaluations"] == 4
    (last,) = (await http.get("events?limit=1")).json()
    assert last["kind"] == "finished"
    assert (await http.post("guidance", json={"text": "Be brief.", "agent": "enhancer"})).json()["id"] == 1
    assert [event["kind"] for event in (await http.get(f"events?after={last['id']}")).json()] == ["guidance"]
    assert (await http.get("prompts/enhancer")).json()["guidance"] == [1]
    await http.delete("guidance/1")
    assert [(g["text"], g["active"]) for g in (await http.get("guidance")).json()] == [("Be brief.", 0)]
    profile = toy.PROBLEM.profile(toy.instance().data)
    route = (await http.post("retrieve", json=profile)).json()
    assert route == describe((await Retriever.of_store(store)).by_profile(profile))
    assert "def improve" in (await http.get(f"solvers/{route['solver']}")).json()["mechanism"]


async def test_candidates_come_in_pages_with_those_asked_for_again(http):
    rows = (await http.get("candidates?after=2&limit=1&also=1&also=4")).json()
    assert [row["id"] for row in rows] == [1, 3]


async def test_a_candidates_curves_end_at_the_gaps_that_it_was_judged_by(http):
    candidate = (await http.get("candidates/3")).json()
    for side in ("parent", "child"):
        assert candidate["curves"][side]["gaps"][-1] == pytest.approx(candidate["summary"][side]["gap"], abs=0.01)
    assert candidate["curves"]["parent"]["gaps"][-1] > candidate["curves"]["child"]["gaps"][-1]


async def test_strangers_are_refused_and_change_nothing(http, store):
    port = http.base_url.port
    for headers, code in [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        ({"Host": f"127.0.0.1.example:{port}"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": f"http://127.0.0.1:{port + 1}"}, 403),
    ]:
        assert (await http.post("guidance", json={"text": "x"}, headers=headers)).status_code == code, headers
    assert not await store.steering.guidance()
    tunnelled = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert (await http.get("status", headers=tunnelled)).status_code == 200


async def test_bad_input_gets_its_cause(http, store):
    for method, path, body, cause in [
        ("POST", "guidance", {"text": "x", "agnet": "enhancer"}, "agnet"),
        ("POST", "guidance", {"text": "x", "agent": ""}, "no agent"),
        ("POST", "guidance", {"text": " "}, "4,000"),
        ("POST", "guidance", {"text": "x" * MAX_BODY}, "1,000,000 bytes"),
        ("POST", "retrieve", {"colour": 1}, "not a feature"),
        ("POST", "retrieve", {"log_n": float("nan")}, "finite"),
        ("POST", "solvers", {"schedule": {"loop": [{"op": "\ud800"}]}}, "op"),
        ("GET", f"events?after={10**30}", None, "after"),
        ("GET", f"candidates/{10**30}", None, "no candidate"),
        ("DELETE", f"guidance/{10**30}", None, "No guidance"),
        ("GET", "solvers/zzz", None, "no solver"),
    ]:
        headers = {"Content-Type": "application/json"}
        response = await http.request(method, path, content=body and json.dumps(body), headers=headers)
        assert response.is_client_error and cause in response.json()["error"], (path, response.text)
    assert "Content-Type" in (await http.post("guidance", data={"text": "x"})).json()["error"]
    assert not await store.steering.guidance()


async def test_the_token_is_in_one_private_file_and_only_while_serving(store):
    notes, handler = [], signal.getsignal(signal.SIGTERM)
    async with serving(store, Settings(), notes.append) as address, client_of(address) as http:
        await http.post("guidance", json={"text": "x"})
        assert signal.getsignal(signal.SIGTERM) is handler
        assert address.url in notes[0] and address.token not in notes[0] + (await http.get(address.url)).text
        assert [path.name for path in store.folder.iterdir() if address.token.encode() in path.read_bytes()] == [
            FILENAME
        ]
        assert (store.folder / FILENAME).stat().st_mode & 0o777 == 0o600
    assert not (store.folder / FILENAME).exists()


async def test_a_copied_address_does_not_steer_the_original(store, tmp_path):
    async with serving(store, Settings(), print):
        copy = finished_run(tmp_path / "copy")
        shutil.copy(store.folder / FILENAME, copy)
        async with connect(copy) as client:
            await client.send("For the copy.")
            assert len(await client.store.steering.guidance()) == 1
    assert not await store.steering.guidance()


async def test_the_client_sends_its_token_to_no_proxy(store, monkeypatch):
    with ScriptedEndpoint(lambda request: "") as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        async with serving(store, Settings(), print), connect(store.folder) as client:
            assert "finished" in await client.send("/status")
    assert not proxy.requests


async def test_servers_that_come_and_go_leave_the_daemons_address(store):
    older = serving(store, Settings(), print)
    await older.__aenter__()
    async with serving(store, Settings(), print) as newer:
        await older.__aexit__(None, None, None)
        async with serving(store, Settings(), print, publish=False):
            pass
        assert find(store.folder) == newer


async def test_a_busy_port_is_explained(store):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="another --port"):
        await serving(store, Settings(port=taken.getsockname()[1]), print).__aenter__()


async def test_a_run_that_is_being_set_up_says_so_and_a_cancelled_server_cleans_up(tmp_path):
    async def serve():
        async with open_store(tmp_path, create=True) as store, serving(store, Settings(), print) as address:
            async with client_of(address) as http:
                answers.append(await http.get("status"))
            asyncio.current_task().cancel()
            await asyncio.Event().wait()

    answers = []
    with pytest.raises(asyncio.CancelledError):
        await asyncio.create_task(serve())
    assert answers[0].status_code == 503 and "set up" in answers[0].text and not (tmp_path / FILENAME).exists()
