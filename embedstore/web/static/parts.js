// What the views are made of. Text from the store only ever goes into text nodes and attributes.
import { address, get } from "./api.js";

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const status = get("status");
export const number = (value) => value.toLocaleString("en");
export const faint = (...children) => element("span", { className: "faint" }, ...children);
export const hint = (...children) => element("p", { className: "hint" }, ...children);
export const entry = (...children) => element("div", { className: "entry" }, ...children);
export const own = (text) => element("bdi", {}, text);
export const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));

// Paths differ at their ends, and names at their starts.
export function shortened(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  return text.includes("/") ? `…${letters.slice(1 - most).join("")}` : `${letters.slice(0, most - 1).join("")}…`;
}

const labels = new Map();
export const nameOf = (word) => labels.get(word) ?? word;

export async function loadLabels(words) {
  if (!(await status).labels) return;
  const wanted = [...new Set(words)].filter((word) => !labels.has(word));
  for (let start = 0; start < wanted.length; start += 100) {
    const found = await get("labels", wanted.slice(start, start + 100).map((word) => ["word", word]));
    for (const [word, label] of Object.entries(found)) labels.set(word, label);
  }
}

// Links are made with items' codes, and get their names before they are shown.
export async function labelled(nodes) {
  const links = nodes.flatMap((node) => [...node.querySelectorAll("a[data-word]")]);
  await loadLabels(links.map((link) => link.dataset.word));
  for (const link of links.filter((each) => labels.has(each.dataset.word))) {
    Object.assign(link, { textContent: nameOf(link.dataset.word), title: link.dataset.word });
  }
  return nodes;
}

export const wordUrl = (word) => address({ view: "word", word });

export function wordLink(word) {
  const link = element("a", { href: wordUrl(word), dir: "auto" }, word);
  link.dataset.word = word;
  return link;
}

export const wordList = (words) => element("ul", { className: "words" }, words.map((word) => element("li", {}, wordLink(word))));

export function table(header, rows) {
  const cell = (value) => typeof value === "number"
    ? element("td", { className: "number" }, value.toFixed(2))
    : element("td", {}, value);
  const heading = (name, at) => element("th", { className: typeof rows[0]?.[at] === "number" ? "number" : "" }, name);
  return element("table", {},
    header && element("tr", {}, header.map(heading)),
    rows.map((row) => element("tr", {}, row.map(cell))));
}

export const ranking = (rows) => table(["word", "cosine"], rows.map((row) => [wordLink(row.word), row.similarity]));

// Marks count code points, and JavaScript's strings do not.
export function marked(text, marks) {
  const letters = [...text], cuts = [0, ...marks.flat(), letters.length];
  return cuts.slice(1).map((stop, at) => element(at % 2 ? "mark" : "span", {}, letters.slice(cuts[at], stop).join("")));
}

export function basket(items, wanted, most = Infinity) {
  const isWanted = (item) => wanted === item || wanted.split(/\s+/).includes(item);
  const start = Math.max(0, Math.min(items.findIndex(isWanted) - 2, items.length - most));
  const list = wordList(items.slice(start, start + most));
  for (const link of list.querySelectorAll("a")) if (isWanted(link.dataset.word)) link.parentNode.append(element("mark", {}, link));
  if (items.length > most) list.append(element("li", {}, faint(`and ${number(items.length - most)} more`)));
  return list;
}

// A passage or a hit, under a link to its document.
export function excerpt({ id, text, snippet = text, marks, metadata, items }, wanted) {
  const matches = marked(snippet, marks);
  const mark = [...new Set([wanted, ...matches.filter((_, at) => at % 2).map((each) => each.textContent)])].join(" ");
  const details = Object.entries(metadata).slice(0, 5).map(([key, value]) => `${key}: ${shortened(shown(value), 60)}`);
  return element("div", { className: "excerpt" },
    element("a", { href: address({ view: "document", id, mark: mark.trim().slice(0, 1000) }), className: "source" }, own(id)),
    details.map((detail) => [" ", faint("· ", own(detail))]).flat(),
    items ? basket(items, wanted, 8) : element("p", { dir: "auto" }, matches));
}

export function failure({ message, suggestions = [] }) {
  const parts = message.split(/"([^"]+)"/).map((part, at) => (at % 2 ? (suggestions.includes(part) ? wordLink(part) : `"${part}"`) : part));
  return element("p", { className: "error" }, parts);
}

export const pending = [];

// Fill a node with what `render` gives, or with the reason why it cannot. The latest call wins.
export function fill(body, render) {
  const turn = (body.turn = {});
  body.replaceChildren(faint("Working…"));
  const done = (async () => labelled([await render()].flat().filter(Boolean)))()
    .catch((error) => [failure(error)])
    .then((nodes) => body.turn === turn && body.replaceChildren(...nodes));
  pending.push(done);
  return done;
}

export function card(id, title, render, className = "wide") {
  const body = element("div", { ariaLive: "polite" });
  document.querySelector("main").append(element("section", { id, className, tabIndex: -1 }, element("h2", {}, title), body));
  return fill(body, render);
}

// A list that grows by a button, for as long as `load` gives full pages.
export async function growing(name, size, load) {
  const key = `shown ${name}`, list = element("div", {});
  const button = element("button", { type: "button", className: "quiet" }, `More ${name}`);
  async function grow(wanted) {
    button.disabled = true;
    const rows = await labelled(await load(list.children.length, wanted)).finally(() => { button.disabled = false; });
    list.append(...rows);
    button.hidden = rows.length < wanted;
    history.replaceState({ ...history.state, [key]: list.children.length }, "");
  }
  button.onclick = () => grow(size).catch((error) => button.replaceWith(failure(error)));
  await grow(Math.min(Math.max(history.state?.[key] ?? 0, size), 100));
  return list.children.length ? [list, button] : [hint("Nothing was found.")];
}

// A picture that is drawn at the width it gets, so that its text keeps its size.
export function picture(draw) {
  const frame = element("div", { className: "picture" });
  let drawn = 0;
  new ResizeObserver(() => {
    if (frame.clientWidth && frame.clientWidth !== drawn) frame.replaceChildren(draw((drawn = frame.clientWidth)));
  }).observe(frame);
  return frame;
}
