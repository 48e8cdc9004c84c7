// Fetches the run, or reads it from a report, and keeps the chosen view up to date.

const REPORT = JSON.parse(byId("answers").textContent);
const POLL_MILLISECONDS = 1500;
const BATCH = 2000;
const STATES = { running: "accepted", paused: "pending", failed: "failed", interrupted: "failed" };
const VIEWS = { overview: drawOverview, candidates: drawCandidates, library: drawLibrary };
const run = { candidates: new Map(), lastCandidate: 0, lastEvent: null, revision: 0, loaded: {} };

async function ask(path, body) {
  if (REPORT) return REPORT[path.split("?")[0]] ?? Promise.reject(new Error("This report leaves out that candidate's details. `heurforge report --details N` includes more."));
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/${path}`, { headers, cache: "no-store", ...(body && { method: "POST", body: JSON.stringify(body) }) })
    .catch(() => Promise.reject(new Error("The server is gone, so the run has probably ended. `heurforge dashboard --run DIR` prints a new link.")));
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Fetches only new candidates, and those that were still pending. A pending one may have been withdrawn. */
async function loadCandidates() {
  const pending = [...run.candidates.values()].filter((c) => c.status === "pending");
  const rows = await ask(`candidates?limit=${BATCH}&after=${run.lastCandidate}${pending.map((c) => `&also=${c.id}`).join("")}`);
  if (JSON.stringify(rows) !== JSON.stringify(pending)) run.revision++;
  for (const { id } of pending) if (!rows.some((row) => row.id === id)) run.candidates.delete(id);
  for (const row of rows) run.candidates.set(row.id, row);
  run.lastCandidate = Math.max(run.lastCandidate, rows.at(-1)?.id ?? 0);
  if (!REPORT && rows.length >= BATCH) await loadCandidates();
}

/** The costlier figures are fetched when their cause has changed, and otherwise seldom. */
async function loadFigure(name, cause) {
  const key = JSON.stringify([cause, run.status.pid && Math.floor(Date.now() / 15000)]);
  if (run.loaded[name] !== key) [run[name], run.loaded[name]] = [await ask(name), key];
}

async function load() {
  const { best, specialists, state, tokens, model } = (run.status = await ask("status"));
  await loadCandidates();
  await loadFigure("overview", [best, state, tokens, model]);
  if (place()[0] === "library") await loadFigure("groups", [best, specialists, state]);
  run.guidance = await ask("guidance");
  const events = await ask(run.lastEvent === null ? "events?limit=200" : `events?after=${run.lastEvent}`);
  draw();
  if (sending) return; // the reply comes first, so that its own event is known as an echo
  showEvents(events.filter((event) => event.id > run.lastEvent));
  run.lastEvent = events.at(-1)?.id ?? run.lastEvent ?? 0;
}

let loading = Promise.resolve();

function refresh() {
  const notice = (text) => Object.assign(byId("notice"), { textContent: text, hidden: !text });
  return (loading = loading.then(load).then(
    () => notice(run.status.state === "failed" ? run.status.reason : ""),
    (error) => { notice(error.message); if (run.guidance) { run.status.state = "disconnected"; draw(); } }));
}

function place() {
  const [view, id] = location.hash.slice(1).split("/");
  return [Object.hasOwn(VIEWS, view) ? view : "overview", Number(id) || null];
}

function draw() {
  const [view, id] = place(), { problem, strategy, model, state, reason, inbox } = run.status;
  for (const name of Object.keys(VIEWS)) byId(`view-${name}`).hidden = name !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  document.title = `${run.overview.name} · ${problem} · heurforge`;
  fill("run", [problem, strategy, model, state, reason, inbox], () => [
    h("b", run.overview.name),
    h("span.muted", [problem, strategy, model === "offline" ? "offline, no model" : model, REPORT && "report"].filter(Boolean).join(" · ")),
    inbox > 0 && pill(`${inbox} in the inbox`, "pending"),
    h("span", { title: reason }, pill(state, STATES[state] ?? "rejected")),
    !REPORT && state === "running" && h("button", { onclick: () => send("/pause") }, "Pause"),
    !REPORT && state === "paused" && h("button", { onclick: () => send("/resume") }, "Resume"),
  ]);
  VIEWS[view](id);
  drawChat();
}

function navigate() {
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem("token", location.hash.slice("#token=".length));
    history.replaceState(null, "", "#overview");
  }
  tip(null);
  scrollTo(0, 0);
  if (run.guidance) draw();
  return refresh();
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, POLL_MILLISECONDS);
}

for (const id of ["search", "outcome"]) byId(id).addEventListener("input", () => { page = 0; draw(); });
byId("chat").hidden = Boolean(REPORT);
addEventListener("hashchange", navigate);
navigate().then(() => REPORT || setTimeout(poll, POLL_MILLISECONDS));
