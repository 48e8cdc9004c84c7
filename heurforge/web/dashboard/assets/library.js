// The groups with their specialists and, if the run has them, the portfolio and how the clusters changed.

function drawLibrary() {
  const { groups, status } = run;
  if (!groups) return;
  fill("groups", [groups], () => [h(".columns", groupMap(groups), population(groups)), groupTable(groups), groupGaps(groups)]);
  fill("portfolio", [status.test?.portfolio], () => status.test?.portfolio && portfolio(status.test.portfolio));
  fill("clusters", [groups.clusters], () => groups.clusters.length > 0 && clusters(groups.clusters));
}

function solverLink(name) {
  const candidate = run.groups.solvers[name]?.candidate;
  return [candidate ? candidateLink(candidate, h("code", name)) : h("code", name ?? "–"), name && name === run.status.seed && h("span.muted", " seed")];
}

function groupMap({ map, groups }) {
  if (!map) return card("Map of groups", null, empty("These instances have no profile, and no solvers have told them apart yet."));
  const { points, axes } = map, served = new Map(groups.map((g) => [g.group, g]));
  const axis = (key, a) => ({ values: points.map((p) => p[key]), label: a && `${Math.round(100 * a.share)}% of variance, led by ${a.feature}` });
  const marks = (X, Y) => {
    const pixels = groups.map((g) => points.filter((p) => p.group === g.group).map((p) => [X(p.x), Y(p.y)]));
    return [groups.map((g, i) => dots(groupColour(g.group), pixels[i])), groups.map((g, i) => {
      if (!pixels[i].length) return null;
      const [x, y] = [0, 1].map((k) => pixels[i].reduce((sum, p) => sum + p[k], 0) / pixels[i].length);
      return svg(`g.centre.${groupColour(g.group)}${g.specialist ? ".solid" : ""}`, svg("circle", { cx: x, cy: y, r: 10 }), svg("text", { x, y: y + 4 }, g.group));
    })];
  };
  return card("Map of groups", "Training instances, on the principal components of their profiles, or else of the anchor solvers' gaps. A filled badge marks a group with a specialist.",
    chart({
      title: "Map of groups", height: 300, x: axis("x", axes[0]), y: axis("y", axes[1]), marks,
      points: points.map((p) => ({ ...p, text: () => `${p.name}\ngroup ${p.group}, served by ${served.get(p.group).solver}` })),
    }));
}

function population({ population, population_title, solvers }) {
  const rows = population.map((name, rank) => [rank + 1, solverLink(name), solvers[name].agent ?? "–", solvers[name].origin]);
  return card(population_title, "The first is the generalist, which serves every group without a specialist.",
    rows.length ? table(["Rank", "Solver", "Agent", "Source"], rows) : empty("The run has no solver yet."));
}

function groupTable({ groups }) {
  return card("Groups", null, table(["Group", ">Instances", ">Sizes", "Commonest families", "Served by", ""], groups.map((g) => [
    h(`.live.${groupColour(g.group)}`, h("i"), g.group), count(g.instances), [...new Set(g.sizes)].map(count).join(" to "),
    g.families.join(", ") || "–", solverLink(g.solver), g.specialist ? pill("specialist", "accepted") : pill("generalist", "rejected"),
  ])));
}

function groupGaps({ groups }) {
  const shapes = groups.flatMap((g, i) => [{ at: i - 0.19, kind: "parent", gaps: g.gaps.seed }, { at: i + 0.19, kind: "child", gaps: g.gaps.served }]);
  return shapes.some((shape) => shape.gaps.length) && card("Gaps by group",
    "On the training and validation instances that both ran lately. These chose the solvers, so they flatter them; the test does not. Bars are means.",
    violins("Gaps by group", shapes, groups.map((g) => `group ${g.group}`)), legend(["parent", "seed"], ["child", "the solver that serves the group"]));
}

function portfolio({ choices, hindsight, solvers, instances }) {
  const names = { seed: "Seed", generalist: "Generalist", single: "One, as solve picks", best: hindsight ? "Best in hindsight" : "Best of the portfolio" };
  const shown = Object.keys(names).filter((key) => choices[key]).map((key) => ({ name: names[key], ...choices[key], key }));
  return card("Portfolio on the test", `${plural(solvers.length, "solver")} on ${plural(instances.length, "test instance")}. Bars are means.`,
    violins("Test gaps", shown.map((c, at) => ({ at, kind: c.key === "seed" ? "parent" : "child", gaps: c.gaps })), shown.map((c) => c.name)),
    table(["", ">Mean gap", ">Best tenth", ">Worst tenth", ">Time", ">Failed"],
      shown.map((c) => [c.name, percent(c.mean), percent(c.best_tenth), percent(c.worst_tenth), seconds(c.seconds), count(c.failed)])));
}

/** A row for each calibration and a cell for each instance, so an instance that moves changes colour down its column. */
function clusters(history) {
  const latest = history.at(-1).groups, order = Object.keys(latest).sort((a, b) => latest[a] - latest[b]);
  const strip = ({ groups }) => svg("svg.strip", { viewBox: `0 0 ${order.length} 1`, preserveAspectRatio: "none", role: "img", "aria-label": "Each instance's cluster" },
    order.map((id, x) => svg(`rect.${groupColour(groups[id])}`, { x, width: 1, height: 1 })));
  return card("How the clusters changed", "Each column is one training instance, coloured by its cluster. Agreement is the adjusted Rand index with the clusters before.",
    table([">Evaluation", ">Anchors", ">Patterns", ">Agreement", "", "Sizes", "Clusters"], history.map((step) => [
      count(step.evaluations), step.anchors.length, count(step.patterns), number(step.agreement),
      step.rebuilt ? pill("rebuilt", "pending") : pill("kept", "rejected"), step.sizes.join(", "), strip(step),
    ])));
}
