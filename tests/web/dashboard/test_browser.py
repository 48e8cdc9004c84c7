"""The dashboard and the report in headless Chromium, with markup in guidance, ideas, replies and source."""

import re
import shutil
import subprocess

import pytest
from playwright.async_api import async_playwright, expect

from heurforge.cli.client import connect
from heurforge.daemon import lock
from heurforge.daemon.api.address import FILENAME
from heurforge.settings import Settings
from heurforge.store.candidates import Outcome
from heurforge.store.store import open_store
from heurforge.web.api import serving
from heurforge.web.dashboard.report import report
from tests.support.daemon import COMMAND, heurforge
from tests.support.needs import need
from tests.support.web import MARKUP, finished_run

FLAGS = "gpu quic background-networking component-update sync"
expect.set_options(timeout=30_000)


@pytest.fixture
async def page():
    """Fails a test whose page throws, breaks its own policy, draws a NaN, or asks another host for anything."""
    need(chromium := shutil.which("chromium"), "chromium")
    async with async_playwright() as playwright:
        flags = [f"--disable-{flag}" for flag in FLAGS.split()]
        browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
        page, faults = await browser.new_page(viewport={"width": 1400, "height": 900}), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Failed to load" in message.text or faults.append(message.text))
        page.on("request", lambda r: re.match(r"file:|data:|http://127\.0\.0\.1:", r.url) or faults.append(r.url))
        yield page
        await browser.close()
    assert not faults


async def tour(page):
    await expect(page.locator("#standing")).to_contain_text(MARKUP)
    await expect(page.locator("#progress svg")).to_have_count(3)
    await expect(page.locator("#spend")).to_contain_text("scripted")
    await page.get_by_role("link", name="Library").click()
    await expect(page.get_by_role("img", name="Map of groups").locator(".centre")).to_have_count(2)
    await page.get_by_role("link", name="Candidates").click()
    await page.get_by_label("Search candidates").fill("discoverer")
    await page.locator("#list .idea a").last.click()
    detail = page.locator("#detail")
    await expect(detail.locator(".diff .added").first).to_contain_text(MARKUP)
    await expect(detail.get_by_role("img", name="Convergence").locator(".line")).to_have_count(2)
    for fold in ("mechanism.py", "Reply with the proposal"):
        await detail.locator("summary", has_text=fold).click()
        await expect(detail.locator("details[open] pre").last).to_contain_text(MARKUP)
    assert await page.locator("img").count() == 0 and await page.locator("script").count() == 2
    assert await page.title() == "run · tsp · heurforge"


async def test_the_dashboard_command_serves_a_finished_run_and_markup_stays_text(page, tmp_path):
    folder = finished_run(tmp_path / "run")
    with subprocess.Popen([*COMMAND, "dashboard", "--run", folder], stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline()
            await page.goto(link.partition("#")[0])
            await expect(page.get_by_role("alert")).to_contain_text("token is missing")
            await page.goto(link)
            await page.get_by_label("Message").fill(f"@enhancer {MARKUP}")
            await page.keyboard.press("Enter")
            await tour(page)
            assert "token" not in page.url and heurforge("dashboard", "--run", folder).stdout == link
            await page.get_by_label("Undo guidance 1").click()
            await expect(page.locator("#standing")).to_be_empty()
        finally:
            server.terminate()
    await expect(page.get_by_role("alert")).to_contain_text("server is gone")
    assert server.returncode == 0 and not (folder / FILENAME).exists()


async def test_the_report_shows_the_same_without_a_server(page, tmp_path):
    async with connect(finished_run(tmp_path / "run")) as chat, serving(chat.store, Settings(), print) as address:
        await chat.send(MARKUP)
        assert heurforge("report", "--run", tmp_path / "run", "--out", tmp_path / "r.html").returncode == 0
    assert address.token not in (tmp_path / "r.html").read_text()
    await page.goto((tmp_path / "r.html").as_uri())
    await tour(page)
    await expect(page.get_by_label("Message")).to_be_hidden()


async def test_a_long_live_run_is_followed_without_fetching_it_again(page, tmp_path):
    copies = (
        "WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 1249) INSERT INTO candidates "
        "(agent, parent, solver, status, summary, created) SELECT agent, parent, solver, status, summary, 0 "
        "FROM candidates, n"
    )
    worker = {"name": MARKUP, "sandbox": "docker", "busy": True, "runs": 3, "compilations": 1, "busy_seconds": 2.0}
    with lock.hold(folder := finished_run(tmp_path / "run")):
        async with open_store(folder) as store, serving(store, Settings(), print) as address:
            await store.database.write(copies)
            kept, withdrawn = [await store.candidates.create("enhancer", None, None) for _ in range(2)]
            doing = {"candidate": kept.id, "agent": "enhancer", "doing": "evaluating"}
            await store.set("live", {"seconds": 1.0, "agents": [doing], "workers": [worker]})
            await page.goto(address.link)
            await expect(page.locator("#agents")).to_contain_text("#5001 evaluating")
            await expect(page.locator("#workers")).to_contain_text(MARKUP)
            await page.get_by_role("button", name="Pause").click()
            await expect(page.locator("#run .pill")).to_have_text("paused")
            await page.get_by_role("link", name="Candidates").click()
            await expect(page.locator("#list")).to_contain_text("of 5,002")
            async with page.expect_response("**/api/candidates?*") as poll:
                assert await page.locator("body *").count() < 1500
            assert len(await (await poll.value).json()) == 2
            await store.candidates.withdraw(withdrawn.id)
            async with store.transaction() as tx:
                store.candidates.decide(tx, kept.id, Outcome("crash", "It broke."))
            await expect(page.locator("#list tbody tr").first).to_contain_text(re.compile("#5001.*crash"))


async def test_a_dyca_run_without_profiles_shows_its_portfolio_and_clusters(page, tmp_path):
    async with open_store(finished_run(tmp_path / "run", "dyca")) as store:
        await store.database.write("UPDATE instances SET profile = '{}'")
        (tmp_path / "r.html").write_text(await report(store, 0), "utf-8")
        calibrations = len(await store.get("clusters"))
    await page.goto((tmp_path / "r.html").as_uri())
    await expect(page.locator("#progress svg")).to_have_count(3)
    await expect(page.locator("#agents")).to_contain_text("complementer")
    await page.get_by_role("link", name="Library").click()
    await expect(page.get_by_role("img", name="Map of groups")).to_contain_text("the gap of")
    await expect(page.locator("#portfolio .violin")).to_have_count(4)
    await expect(page.locator("#clusters .strip")).to_have_count(calibrations)
    await page.goto((tmp_path / "r.html").as_uri() + "#candidates/1")
    await expect(page.locator("#detail")).to_contain_text("--details")
