"use strict";
// Building blocks. Text enters the page only as text nodes: the page's policy forbids parsing strings as HTML.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(node, classes, parts) {
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.classList.add(...classes.filter(Boolean));
  for (const child of present(parts)) node.append(child);
  return node;
}

/** h("td.number", {title: "optional attributes"}, ...children) */
function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, parts);
}

function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

const drawn = new Map();

/** Redraws a region only when what it shows has changed, so that selections and open folds survive polling. */
function fill(id, inputs, draw) {
  const key = JSON.stringify(inputs);
  if (drawn.get(id) === key) return;
  drawn.set(id, key);
  byId(id).replaceChildren(...present([draw()]));
}

const orDash = (format) => (value) => (value == null ? "–" : format(value));
const digits = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 9 });
const number = orDash(digits);
const rate = orDash((value) => value.toFixed(2));
const count = orDash((value) => value.toLocaleString("en"));
const percent = orDash((value) => `${(Math.abs(value) < 5e-6 ? 0 : 100 * value).toFixed(3)}%`);
const seconds = orDash((value) => (value && value < 0.1 ? `${digits(1000 * value)} ms` : `${digits(value)} s`));
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

function duration(total) {
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  return hours ? `${hours} h ${minutes} min` : `${minutes ? `${minutes} min ` : ""}${Math.floor(total % 60)} s`;
}

const outcomeOf = (status) => (["accepted", "rejected", "duplicate", "pending"].includes(status) ? status : "failed");
const pill = (text, kind) => h(`span.pill.${kind}`, text);
const empty = (text) => h("p.empty", text);
const legend = (...items) => h(".legend", items.filter(Boolean).map(([kind, text]) => h(`span.${kind}`, h("i"), text)));
const candidateLink = (id, ...text) => h("a", { href: `#candidates/${id}` }, text.length ? text : `#${id}`);

function card(title, note, ...children) {
  return h(".card", h(".heading", h("h2", title)), note && h("p.muted.note", note), children);
}

/** A heading that starts with ">" makes a column of numbers. */
function table(headings, rows) {
  const cell = (tag) => (content, i) => h(headings[i][0] === ">" ? `${tag}.number` : tag, content);
  const head = h("thead", h("tr", headings.map((text) => text.replace(/^>/, "")).map(cell("th"))));
  return h(".scroll", h("table", head, h("tbody", rows.map((row) => h("tr", row.map(cell("td")))))));
}

function meter(share) {
  return h("progress", { max: 1, value: Math.min(1, share) || 0 });
}
