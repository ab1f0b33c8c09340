// Every view is a URL, so the page renders once from its query string. Text from the store only
// ever goes into text nodes and attributes.
import { drawMap } from "./map.js";

const query = new URLSearchParams(location.search);
if (query.has("token")) {
  // A cookie has taken its place. Left in the address, it would be bookmarked and shared.
  query.delete("token");
  history.replaceState(null, "", Object.assign(new URL(location), { search: query }));
}
const view = ["analogy", "search"].includes(query.get("view")) ? query.get("view") : "word";
const main = document.querySelector("main");

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const wordUrl = (word) => `?${new URLSearchParams({ view: "word", word })}`;
const wordLink = (word) => element("a", { href: wordUrl(word) }, word);
const wordList = (words) => element("span", { className: "words" }, ...words.flatMap((word) => [wordLink(word), " "]));
const faint = (text) => element("span", { className: "faint" }, text);
const entry = (...children) => element("div", { className: "entry" }, ...children);
const passage = ({ text }) => element("p", {}, text);

function table(header, rows) {
  const cell = (value) =>
    typeof value === "number"
      ? element("td", { className: "number" }, Number.isInteger(value) ? value.toLocaleString("en") : value.toFixed(2))
      : element("td", {}, value ?? "–");
  return element("table", {},
    element("tr", {}, ...header.map((name) => element("th", {}, name))),
    ...rows.map((row) => element("tr", {}, ...row.map(cell))));
}

async function get(path, parameters = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(parameters)}`);
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  throw new Error(typeof body.detail === "string" ? body.detail : "The request could not be answered.");
}

// A card that appears at once, and is filled when its data come.
async function card(id, title, data, render, wide = false) {
  const body = element("div", {}, faint("Working…"));
  main.append(element("section", { id, className: wide ? "wide" : "" }, element("h2", {}, title), body));
  try {
    body.replaceChildren(...[render(await data)].flat());
  } catch (error) {
    body.replaceChildren(element("p", { className: "error" }, error.message));
  }
}

const ranking = (rows) => table(["word", "cosine"], rows.map((row) => [wordLink(row.word), row.similarity]));

async function showWord(word, status) {
  const found = get("word", { word });
  try {
    document.title = `${(await found).word} · embedstore`;
  } catch {
    return card("error", word, found, () => [], true);
  }
  card("neighbors", "Neighbours", found, (data) => ranking(data.neighbors.slice(0, 15)));
  card("map", "Map", found, (data) => [drawMap([data, ...data.neighbors], wordUrl), faint(`${data.count.toLocaleString("en")} occurrences`)]);
  card("contexts", "Strongest contexts", found, (data) =>
    table(["context", "weight", "PMI"], data.contexts.map((row) => [wordLink(row.context), row.weight, row.pmi])));
  card("senses", "Senses", get("senses", { word }), (senses) => senses.map((sense) =>
    entry(element("b", {}, `${Math.round(sense.share * 100)}% `), wordList(sense.words), ...sense.passages.slice(0, 1).map(passage))), true);
  card("passages", "Passages", get("passages", { word }), (rows) => rows.map((row) => entry(passage(row))), true);
  card("drift", "Drift", status, ({ keys }) => driftForm(word, keys), true);
  if (!query.get("by")) return;
  const step = query.get("step") ? { step: query.get("step") } : {};
  card("slices", `By ${query.get("by")}`, get("drift", { word, by: query.get("by"), ...step }), (rows) =>
    table(["slice", "tokens", "count", "movement", "neighbours"],
      rows.map((row) => [row.label, row.tokens, row.count, row.movement, row.neighbors && wordList(row.neighbors)])), true);
}

function driftForm(word, keys) {
  if (!keys.length) return faint("The documents have no metadata to slice by.");
  return element("form", { action: "#drift" },
    element("input", { type: "hidden", name: "word", value: word }),
    element("select", { name: "by", ariaLabel: "Metadata key" },
      ...keys.map((key) => element("option", { value: key, selected: key === query.get("by") }, key))),
    element("input", { type: "number", name: "step", min: 1, value: query.get("step") ?? "", placeholder: "For numbers: in steps of, say, 50", ariaLabel: "Step" }),
    element("button", {}, "Compare slices"));
}

// Marks count code points, and JavaScript's strings do not.
function marked(snippet, marks) {
  const letters = [...snippet], cuts = [0, ...marks.flat(), letters.length];
  return cuts.slice(1).map((stop, at) => element(at % 2 ? "mark" : "span", {}, letters.slice(cuts[at], stop).join("")));
}

function hit({ id, score, snippet, marks, metadata }) {
  const details = Object.entries(metadata).map(([key, value]) => `${key}: ${String(JSON.stringify(value)).slice(0, 80)}`);
  return entry(element("b", {}, score.toFixed(2)), " ", faint([id, ...details].join(" · ")), element("p", {}, ...marked(snippet, marks)));
}

const form = document.querySelector(`form[data-view=${view}]`);
const values = {};
for (const input of form.querySelectorAll("input")) input.value = values[input.name] = query.get(input.name)?.trim() ?? "";
form.prepend(element("input", { type: "hidden", name: "view", value: view }));
form.hidden = false;
document.querySelector(`nav a[href$=${view}]`).ariaCurrent = "page";

const status = get("status");
status.then(
  ({ store, documents, tokens, sets }) => {
    const stale = sets.some((set) => set.stale) ? " · a refresh is due" : "";
    return `${store} · ${documents.toLocaleString("en")} documents · ${tokens.toLocaleString("en")} tokens${stale}`;
  },
  (error) => error.message,
).then((text) => { document.querySelector("#status").textContent = text; });

if (!Object.values(values).every(Boolean)) form.querySelector("input[required]").focus();
else if (view === "word") showWord(values.word, status);
else if (view === "analogy") card("answers", "Answers", get("analogy", values), ranking);
else card("hits", "Best documents", get("search", values), (hits) => hits.map(hit), true);
