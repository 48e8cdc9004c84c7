// Charts, as SVG drawn at the width of their container.

const GAP_FLOOR = 1e-4;
const GAP = { log: true, floor: GAP_FLOOR, format: (value) => `${digits(100 * value)}%` };
const TIME = { log: true, floor: 1e-3, format: seconds };
const groupColour = (group) => `g${group % 10}`;

/** Maps values to pixels, with round ticks. Values below `floor` are drawn at it. */
function scale({ values, log, floor = -Infinity, whole, tight }, from, to) {
  const warp = (value) => (log ? Math.log10 : Number)(Math.max(value, floor));
  let [low, high] = values.reduce(([a, b], v) => [Math.min(a, warp(v)), Math.max(b, warp(v))], [Infinity, -Infinity]);
  const margin = high > low ? (high - low) * (tight ? 0 : 0.06) : log ? 0.4 : Math.abs(low) / 10 || 1;
  [low, high] = [low - margin, high + margin];
  const [least, most] = log ? [10 ** low, 10 ** high] : [low, high];
  const wanted = Math.max(3, Math.abs(to - from) / (to > from ? 85 : 45));
  let ticks = [];
  if (log && high - low > 0.8) {
    const steps = (high - low) * 3 <= wanted + 2 ? [1, 2, 5] : (high - low) * 2 <= wanted + 2 ? [1, 3] : [1];
    const stride = Math.ceil((high - low) / (wanted + 2));
    for (let power = Math.floor(low); power <= high; power += stride) ticks.push(...steps.map((s) => s * 10 ** power));
  } else {
    const rough = (most - least) / wanted, unit = 10 ** Math.floor(Math.log10(rough));
    const step = Math.max(whole ? 1 : 0, unit * [1, 2, 5, 10].find((s) => s * unit >= rough * 0.8));
    ticks = Array.from({ length: 12 }, (_, i) => (Math.ceil(least / step) + i) * step + 0);
  }
  ticks = ticks.filter((tick) => tick >= Math.max(least, floor) * (log ? 0.999 : 1) && tick <= most);
  return Object.assign((value) => +(from + ((warp(value) - low) / (high - low)) * (to - from)).toFixed(1), { ticks });
}

/** `marks(X, Y)` returns the shapes. `points` answer to the pointer: {x, y, text, open}. */
function chart({ title, x, y, height = 220, marks, points = [] }) {
  const holder = h(".chart");
  holder.style.height = `${height}px`;
  const draw = (width) => {
    const [left, right, top, bottom] = [y.label ? 62 : 54, width - 14, 8, height - (x.label ? 40 : 24)];
    const X = scale(x, left, right), Y = scale(y, bottom, top);
    const ring = svg("circle.ring", { r: 7, visibility: "hidden" });
    const nearest = (event) => {
      const box = holder.getBoundingClientRect();
      let [best, reach] = [null, 18];
      for (const point of points) {
        const distance = Math.hypot(X(point.x) + box.left - event.clientX, Y(point.y) + box.top - event.clientY);
        if (distance < reach) [best, reach] = [point, distance];
      }
      return best;
    };
    const hover = (event) => {
      const point = event.type === "pointermove" && nearest(event);
      build(ring, [], [point ? { cx: X(point.x), cy: Y(point.y), visibility: "visible" } : { visibility: "hidden" }]);
      holder.classList.toggle("link", Boolean(point?.open));
      tip(point?.text?.(), event);
    };
    const events = { onpointermove: hover, onpointerleave: hover, onclick: (event) => nearest(event)?.open?.() };
    return svg("svg", { width, height, role: "img", "aria-label": title, ...events },
      Y.ticks.map((tick) => [
        svg("line.grid", { x1: left, x2: right, y1: Y(tick), y2: Y(tick) }),
        svg("text.end", { x: left - 8, y: Y(tick) + 4 }, (y.format ?? digits)(tick)),
      ]),
      svg("line.axis", { x1: left, x2: right, y1: bottom, y2: bottom }),
      (x.ticks ?? X.ticks).map((tick) => svg("text", { x: X(tick), y: bottom + 16 }, (x.format ?? digits)(tick))),
      x.label && svg("text", { x: (left + right) / 2, y: height - 4 }, x.label),
      y.label && svg("text", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` }, y.label),
      marks(X, Y), ring);
  };
  new ResizeObserver(() => holder.clientWidth && holder.replaceChildren(draw(holder.clientWidth))).observe(holder);
  return holder;
}

function tip(text, event) {
  const node = byId("tip");
  node.hidden = !text;
  if (!text) return;
  node.textContent = text;
  node.style.left = `${Math.min(event.clientX + 14, innerWidth - node.offsetWidth - 8)}px`;
  node.style.top = `${event.clientY + 16}px`;
}

/** One path for any number of dots, which keeps thousands of them cheap. */
const dots = (kind, pixels) => svg(`path.dots.${kind}`, { d: pixels.map(([x, y]) => `M${x} ${y}h0`).join("") });
const steps = (kind, pixels) => svg(`path.line.${kind}`, { d: pixels.map(([x, y], i) => (i ? `H${x}V${y}` : `M${x} ${y}`)).join("") });

/** Distributions of gaps side by side: {label, at, kind, gaps}. The outline is a kernel density; the bar, the mean. */
function violins(title, shapes, labels) {
  const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
  const marks = (X, Y) => shapes.filter((shape) => shape.gaps.length).map(({ at, kind, gaps }) => {
    const ys = gaps.map(Y), centre = X(at), half = Math.min(42, (X(1) - X(0)) * 0.17);
    const [top, bottom] = [Math.min(...ys) - 2, Math.max(...ys) + 2];
    const bandwidth = Math.max(3, ((bottom - top) / 4) * ys.length ** -0.2);
    const levels = Array.from({ length: 41 }, (_, i) => top + ((bottom - top) * i) / 40);
    const density = levels.map((level) => mean(ys.map((y) => Math.exp(-0.5 * ((y - level) / bandwidth) ** 2))));
    const side = (sign) => levels.map((level, i) => `${centre + (sign * half * density[i]) / Math.max(...density)} ${level}`);
    return [
      svg(`path.violin.${kind}`, { d: `M${[...side(1), ...side(-1).reverse()].join("L")}Z` }),
      dots(`${kind}.small`, ys.map((y, i) => [centre + ((i % 5) - 2) * 2, y])),
      svg(`path.line.${kind}`, { d: `M${centre - half / 2} ${Y(mean(gaps))}h${half}` }),
    ];
  });
  return chart({
    title, marks, height: 260,
    x: { values: [-0.5, labels.length - 0.5], tight: true, ticks: labels.map((_, i) => i), format: (i) => labels[i] },
    y: { ...GAP, values: shapes.flatMap((shape) => shape.gaps) },
  });
}
