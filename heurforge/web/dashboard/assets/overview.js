// The first view: totals, progress, the test, and who is doing what.

const MEASURES = [
  ["gap", "Gap", "lower is better", GAP, percent],
  ["seconds", "Time per run", "lower is better", TIME, seconds],
  ["tldr", "tLDR", "higher converges sooner", {}, rate],
];
const SPLITS = { train: "Training", validation: "Validation" };
const VERDICTS = {
  better: ["beats the seed", "accepted"],
  worse: ["worse than the seed", "failed"],
  inconclusive: ["not clearly better than the seed", "rejected"],
};

function drawOverview() {
  const { status, overview, revision } = run;
  fill("tiles", [status, overview.champions], tiles);
  fill("progress", [revision, overview.champions], progress);
  fill("test", [status.test], () => status.test && testCard(status.test));
  fill("agents", [revision, status.agents, status.state, overview.agents], agents);
  fill("workers", [status.workers], workers);
  fill("spend", [overview.spend], spend);
}

function tiles() {
  const { status, overview: { champions, split } } = run, { budgets } = status;
  const tile = (name, value, note, share) =>
    h(".card.tile", h(".muted", name), h("strong", value), h(".muted", note), share != null && meter(share));
  const [first, last] = [champions[0], champions.at(-1)];
  const against = (name, format) =>
    !last ? "not yet measured" : last.solver === status.seed ? "still the seed" : first.solver === status.seed ? `the seed had ${format(first[name])}` : "of the best solver";
  const shares = [status.tokens / budgets.max_tokens, status.cost / budgets.max_cost].filter(Number.isFinite);
  return [
    tile("Evaluations", [count(status.evaluations), budgets.evaluations != null && h("small", ` of ${count(budgets.evaluations)}`)],
      `${count(status.accepted)} accepted, ${count(status.failed)} failed`, budgets.evaluations ? status.evaluations / budgets.evaluations : null),
    tile(`${SPLITS[split]} gap`, percent(last?.gap), against("gap", percent)),
    tile(`${SPLITS[split]} time`, seconds(last?.seconds), against("seconds", seconds)),
    tile("Tokens", (status.tokens_estimated ? "≈ " : "") + count(status.tokens),
      !status.tokens ? "nothing spent" : status.cost == null ? "no price is known" : `cost ${number(status.cost)}`,
      shares.length ? Math.max(...shares) : null),
    tile("Running time", duration(status.seconds), budgets.max_hours ? `of ${number(budgets.max_hours)} h` : "over all starts",
      budgets.max_hours && status.seconds / 3600 / budgets.max_hours),
  ];
}

function progress() {
  const { champions, references, split } = run.overview, all = [...run.candidates.values()];
  const scored = all.filter((candidate) => candidate.gap != null), end = Math.max(1, run.lastCandidate);
  if (!scored.length) return card("Progress", null, empty("No candidate has been scored yet."));
  const plots = MEASURES.map(([key, name, sense, axis, format]) => {
    const shown = scored.filter((c) => c[key] != null), crowded = shown.length > 300 ? ".small" : "";
    const line = [...champions, ...champions.slice(-1).map((last) => ({ ...last, since: end }))];
    return h("", h("h3", name, h("span.muted", ` ${sense}`)), chart({
      title: `${name} over evaluations`,
      x: { values: [0, end], whole: true, floor: 0, label: "evaluation", format: count },
      y: { ...axis, values: [...shown, ...line].map((item) => item[key]) },
      marks: (X, Y) => {
        const where = (accepted) => shown.filter((c) => (c.status === "accepted") === accepted).map((c) => [X(c.id), Y(c[key])]);
        return [dots(`rejected${crowded}`, where(false)), dots(`accepted${crowded}`, where(true)), steps("child", line.map((c) => [X(c.since), Y(c[key])]))];
      },
      points: shown.map((c) => ({
        x: c.id, y: c[key], text: () => `#${c.id} ${c.agent}, ${c.status}: ${format(c[key])}\n${c.idea}`,
        open: () => (location.hash = `candidates/${c.id}`),
      })),
    }));
  });
  const note = `Dots are means on each candidate's own batch, as it was judged. Gaps are to ${references.join(" and ")} references, and drawn no lower than 0.01%.`;
  const best = champions.length && ["child.stroke", `best solver, on ${plural(champions[0].instances, `${SPLITS[split].toLowerCase()} instance`)}`];
  return card("Progress", note, h(".columns.three", plots), legend(["accepted", "accepted"], ["rejected", "not accepted"], best));
}

function testCard(test) {
  const side = (name, s) => [name, percent(s.gap), percent(s.worst_tenth), seconds(s.seconds), rate(s.tldr), count(s.failed)];
  const note = `${plural(test.runs, "run")} each, on instances that influenced no choice, against ${test.references.join(" and ")} references.`;
  return card(["Latest test ", pill(...VERDICTS[test.verdict])], [note, ...(test.notes ?? [])].join(" "),
    table(["", ">Mean gap", ">Worst tenth", ">Time", ">tLDR", ">Failed"], [side("Seed", test.a), side("Result", test.b)]));
}

function agents() {
  const tallies = new Map(Object.keys(run.overview.agents).map((name) => [name, {}]));
  for (const { agent, status } of run.candidates.values()) {
    const tally = tallies.get(agent) ?? tallies.set(agent, {}).get(agent);
    tally[outcomeOf(status)] = (tally[outcomeOf(status)] ?? 0) + 1;
  }
  return card("Agents", null, table(["Agent", "Proposals from", "Now", ">Accepted", ">Rejected", ">Duplicate", ">Failed"],
    [...tallies].map(([name, tally]) => {
      const busy = run.status.agents.filter((item) => item.agent === name), model = run.overview.agents[name];
      const doing = busy.slice(0, 4).map((item) => h(".pending.live", h("i"), candidateLink(item.candidate), ` ${item.doing}`));
      return [
        h("b", name), model === "offline" ? "offline search" : (model ?? "–"),
        busy.length ? [doing, busy.length > 4 && `and ${busy.length - 4} more`] : h("span.muted", "idle"),
        ...["accepted", "rejected", "duplicate", "failed"].map((kind) => count(tally[kind] ?? 0)),
      ];
    })));
}

function workers() {
  const rows = run.status.workers.map((w) =>
    [h(w.busy ? ".pending.live" : ".rejected.live", { title: w.busy ? "busy" : "idle" }, h("i"), w.name), w.sandbox, count(w.runs), count(w.compilations), duration(w.busy_seconds)]);
  return card("Workers", null, rows.length ? table(["Worker", "Sandbox", ">Runs", ">Compiled", ">Busy for"], rows) : empty("No worker is running."));
}

function spend() {
  const rows = run.overview.spend.map((row) =>
    [row.model + (row.estimated ? " (estimated)" : ""), count(row.tokens_in), count(row.tokens_out), number(row.cost)]);
  return card("Spend", null, rows.length ? table(["Model", ">Tokens in", ">Tokens out", ">Cost"], rows) : empty("No model has been asked."));
}
