// The side panel: standing guidance, the run's events, and a line to talk to it.

const FEED_LENGTH = 400;
const TONES = {
  accepted: "accepted", best: "child", specialist: "child", clusters: "child", failed: "failed", error: "failed",
  warning: "child", inbox: "pending", guidance: "pending", steering: "pending", question: "pending", answer: "pending",
};
const ROUTINE = ["rejected", "duplicate", "failed"];
const replies = [];
let sending = 0;

function appendToFeed(nodes, follow) {
  const feed = byId("feed");
  follow ||= feed.scrollHeight - feed.scrollTop - feed.clientHeight < 40;
  feed.append(...nodes);
  while (!REPORT && feed.children.length > FEED_LENGTH) feed.firstChild.remove();
  if (follow) feed.scrollTop = feed.scrollHeight;
}

/** Whether this page has shown an event already, as a message or a reply. Each of those excuses one event. */
function isEcho({ text }) {
  const index = replies.findIndex((shown) => shown.startsWith(text) || shown === `/ask ${text}`);
  return index >= 0 && replies.splice(index, 1);
}

function showEvents(events) {
  appendToFeed(events.filter((event) => !isEcho(event)).map(({ time, kind, text }) => {
    const [, id, rest] = text.match(/^#(\d+)( .*)/s) ?? [null, null, text], when = new Date(1000 * time);
    return h(`.event.${TONES[kind] ?? "rejected"}${ROUTINE.includes(kind) ? ".routine" : ""}`, h("i"),
      h("", h(".muted", `${kind} · `, h("time", { title: when.toLocaleString() }, when.toLocaleTimeString([], { hour12: false }))),
        h(".prose", id && candidateLink(id), rest)));
  }));
}

async function send(text) {
  const answer = h(".bubble.muted", "…");
  appendToFeed([h(".bubble.mine", text), answer], true);
  sending++;
  try {
    const { reply } = await ask("chat", { text });
    replies.splice(0, replies.length, ...replies.slice(-20), reply, text);
    answer.replaceWith(h(/^\/(help|prompt|diff|source|template)/.test(text) ? "pre.bubble" : ".bubble", reply));
  } catch (error) {
    answer.replaceWith(h(".bubble.refusal", error.message));
    byId("message").value ||= text;
  }
  sending--;
  appendToFeed([], true);
  await refresh();
}

function drawChat() {
  const standing = run.guidance.filter((item) => item.active);
  fill("standing", standing, () => standing.map((item) => h(".guidance",
    h(".prose", h("b", `${item.agent ?? "all agents"} `), item.text),
    !REPORT && h("button", { "aria-label": `Undo guidance ${item.id}`, onclick: () => send(`/undo ${item.id}`) }, "Undo"))));
  const offline = Object.values(run.overview.agents).every((model) => model === "offline");
  byId("chat-note").textContent = offline ? "Offline mode cannot follow text. Guidance is kept for when the run has a model." : "";
}

byId("chat").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = byId("message").value.trim();
  byId("message").value = "";
  if (text) send(text);
});
byId("quiet").addEventListener("change", (event) => byId("feed").classList.toggle("quiet", event.target.checked));
