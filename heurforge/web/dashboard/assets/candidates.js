// The list of candidates, and one candidate's verdict, lineage, curves, diff and prompts.

const PAGE = 25;
let page = 0;

function drawCandidates(selected) {
  const query = byId("search").value.trim().toLowerCase(), outcome = byId("outcome").value;
  fill("list", [run.revision, query, outcome, page], () => candidateList(query, outcome));
  const row = run.candidates.get(selected), doing = run.status.agents.find((item) => item.candidate === selected);
  fill("detail", [selected, row, doing], () => {
    if (!selected) return null;
    const holder = h(".card", empty("Loading…"));
    ask(`candidates/${selected}`).then(
      (candidate) => holder.replaceChildren(...present(detail(candidate))),
      (error) => holder.replaceChildren(empty(error.message)));
    return holder;
  });
}

function candidateList(query, outcome) {
  const matches = (c) => /^#\d+$/.test(query) ? `#${c.id}` === query : `${c.agent} ${c.status} ${c.solver} ${c.idea}`.toLowerCase().includes(query);
  const found = [...run.candidates.values()].filter((c) => (!outcome || outcomeOf(c.status) === outcome) && matches(c)).reverse();
  if (!found.length) return empty(run.candidates.size ? "No candidate matches." : "No candidate has been proposed yet.");
  const start = PAGE * Math.min(page, Math.ceil(found.length / PAGE) - 1), shown = found.slice(start, start + PAGE);
  const turn = (text, by, disabled) => h("button", { disabled, onclick: () => { page = start / PAGE + by; draw(); } }, text);
  return [
    table(["#", ">Lineage", "Agent", "Outcome", "Idea", ">Gap", ">Time", ">tLDR"], shown.map((c) => [
      candidateLink(c.id), count(c.lineage), c.agent, pill(c.status, outcomeOf(c.status)),
      h(".idea", { title: c.idea }, candidateLink(c.id, c.idea)), percent(c.gap), seconds(c.seconds), rate(c.tldr),
    ])),
    h(".controls.pager", h("span.muted", `${count(start + 1)} to ${count(start + shown.length)} of ${count(found.length)}`),
      turn("Newer", -1, !start), turn("Older", 1, start + PAGE >= found.length)),
  ];
}

function detail(c) {
  const fold = (title, ...content) => h("details", h("summary", title), content);
  const { parent, child } = c.summary;
  const means = (name, s) => s && [name, percent(s.gap), seconds(s.seconds), rate(s.tldr)];
  const facts = [c.solver && `solver ${c.solver}`, c.origin && `source: ${c.origin}`, c.cases && plural(c.cases, "run")];
  return [
    h(".heading", h("h2", `#${c.id} from the ${c.agent} `, pill(c.status, outcomeOf(c.status))), h("a", { href: "#candidates" }, "Close")),
    h("p.muted.note", facts.filter(Boolean).join(" · ")),
    h(".columns",
      h("",
        c.idea && [h("h3", "Idea"), h("p.prose", c.idea)],
        c.reason && [h("h3", "Verdict"), h(outcomeOf(c.status) === "failed" ? "pre" : "p.prose", c.reason)],
        child && table(["", ">Gap", ">Time", ">tLDR"], [means("Parent", parent), means("Child", child)].filter(Boolean)),
        c.guidance.length > 0 && [h("h3", "Guidance that shaped it"), c.guidance.map((item) => h("p.prose", `${item.id}. ${item.text}`))]),
      c.curves && convergence(c.curves)),
    lineage(c),
    c.diff && [h("h3", "Changes from the parent"), diff(c.diff)],
    Object.entries(c.source).map(([name, text]) => fold(name, h("pre", text))),
    c.prompts.map((p) => {
      const name = p.attempt > 0 ? `repair ${p.attempt}` : p.attempt < 0 ? "preparation" : "proposal";
      return [fold(`Prompt for the ${name}, to ${p.model}`, h("pre.wrap", p.text)), p.reply != null && fold(`Reply with the ${name}`, h("pre.wrap", p.reply))];
    }),
  ];
}

function lineage(c) {
  const chip = (id, text, kind) => h(`span.chip.${kind}${id === c.id ? ".current" : ""}`, h("i"), id ? candidateLink(id, `#${id} ${text}`) : text);
  const ofRow = (row) => chip(row.id, row.agent, outcomeOf(row.status));
  const forebears = c.ancestry.filter((a) => a.candidate !== c.id).map((a) =>
    run.candidates.has(a.candidate) ? ofRow(run.candidates.get(a.candidate)) : chip(null, a.solver === run.status.seed ? "seed" : a.solver, "parent"));
  const children = [...run.candidates.values()].filter((other) => c.solver && other.parent === c.solver);
  return [
    h("h3", "Lineage"), h(".chips.chain", forebears, ofRow(c)),
    children.length > 0 && [h("h3", "Children"), h(".chips", children.slice(-24).map(ofRow), children.length > 24 && `and ${count(children.length - 24)} earlier`)],
  ];
}

function convergence({ times, parent, child, runs }) {
  const sides = Object.entries({ parent, child });
  return h("", h("h3", "Convergence", h("span.muted", ` mean gap over ${plural(runs, "paired run")}`)),
    chart({
      title: "Convergence of parent and child",
      x: { ...TIME, values: times, tight: true },
      y: { ...GAP, values: [...parent.gaps, ...child.gaps] },
      marks: (X, Y) => sides.map(([kind, side]) => [
        steps(kind, times.map((time, i) => [X(time), Y(side.gaps[i])])),
        dots(kind, [[X(side.seconds), Y(side.gaps[Math.max(0, times.findLastIndex((time) => time <= side.seconds))])]]),
      ]),
      points: sides.flatMap(([kind, side]) => times.map((x, i) => ({ x, y: side.gaps[i], text: () => `${kind}: ${percent(side.gaps[i])} at ${seconds(x)}` }))),
    }),
    legend(["parent.stroke", "parent"], ["child.stroke", "child"], ["rejected", "mean finishing time"]));
}

function diff(text) {
  const kind = (line) => (/^(---|\+\+\+) \w+\.(py|json)$|^@@/.test(line) ? "place" : ({ "+": "added", "-": "removed" }[line[0]] ?? ""));
  return h("pre.diff", text.split("\n").map((line) => h(`span.${kind(line)}`, `${line}\n`)));
}
