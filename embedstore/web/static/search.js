// Search with its filters, and a whole document.
import { address, chosenSet, get, post, query } from "./api.js";
import { basket, card, element, entry, excerpt, growing, hint, marked, own, shown, status, table } from "./parts.js";

const OPERATORS = { "=": "is", "!=": "is not", ">=": "is at least", "<=": "is at most", contains: "contains" };
const OPERATORS_OF = { number: [">=", "<=", "=", "!="], date: [">=", "<=", "="], text: ["=", "!=", "contains"], list: ["contains", "!="] };

function givenFilters() {
  try {
    return JSON.parse(query.get("filters") ?? "[]").filter((each) => each?.key);
  } catch {
    return [];
  }
}

function filterForm(filters, { keys, kinds }) {
  const go = (chosen) => {
    const text = document.querySelector("input[name=text]").value;
    location.search = address({ view: "search", text, filters: chosen.length ? JSON.stringify(chosen) : "" });
  };
  const key = element("select", { ariaLabel: "Filter by" }, keys.map((name) => element("option", { value: name }, name)));
  const op = element("select", { ariaLabel: "Comparison" }), values = element("datalist", { id: "values" });
  const value = element("input", { ariaLabel: "Value", required: true, dir: "auto", step: "any" });
  value.setAttribute("list", "values");
  key.onchange = () => {
    const kind = kinds[key.value];
    op.replaceChildren(...OPERATORS_OF[kind].map((sign) => element("option", { value: sign }, OPERATORS[sign])));
    value.type = ["number", "date"].includes(kind) ? kind : "text";
    values.replaceChildren();
  };
  key.onchange();
  value.onfocus = async () => {
    const summary = (await get("overview").catch(() => null))?.keys.find((each) => each.key === key.value);
    if (summary?.kind === "text") values.replaceChildren(...summary.commonest.map((each) => element("option", { value: each })));
  };
  const chips = filters.map((each) => element("button",
    { type: "button", className: "quiet", title: "Remove this filter", onclick: () => go(filters.filter((other) => other !== each)) },
    own(`${each.key} ${OPERATORS[each.op ?? "="] ?? each.op} ${each.value}`), " ×"));
  const form = element("form", { id: "filters", autocomplete: "off" }, key, op, value, values, element("button", { className: "quiet" }, "Add filter"), chips);
  form.onsubmit = (event) => {
    event.preventDefault();
    go([...filters, { key: key.value, op: op.value, value: value.value }]);
  };
  return form;
}

export async function showSearch(text) {
  const filters = givenFilters();
  status.then((store) => store.keys.length && document.querySelector("main").before(filterForm(filters, store)), () => {});
  if (!text && filters.length) {
    return card("hits", "Documents", () => growing("documents", 10, async (skip, k) =>
      (await get("documents", { filters: JSON.stringify(filters), skip, k }))
        .map((row) => entry(excerpt({ ...row, text: row.text.slice(0, 240), marks: [] }, "")))));
  }
  if (!text) return;
  document.title = `${text} · embedstore`;
  await card("hits", "Best documents", async () => {
    const notes = element("div", {});
    const list = await growing("results", 10, async (skip, k) => {
      const [{ hits, notices, corrected }] = await post("search", { texts: [text], skip, k, filters, ...chosenSet() });
      notes.replaceChildren(...notices.map((notice) => element("p", { className: "banner" }, notice)));
      return hits.map((hit) => entry(excerpt(hit, [text, ...Object.values(corrected)].join(" "))));
    });
    return [notes, ...list];
  });
}

export async function showDocument(id, mark) {
  const found = get("document", { id, mark });
  if (!(await found.catch(() => null))) return card("error", "Document", () => found);
  const { text, marks, items, source, metadata } = await found;
  document.title = `${id} · embedstore`;
  let at = 0;
  const next = element("button", { className: "quiet next" }, `Next match (${marks.length})`);
  next.onclick = () => document.querySelectorAll("#text mark")[at++ % marks.length].scrollIntoView({ block: "center" });
  const reading = card("text", own(id), () => items
    ? basket(items, mark)
    : [marks.length && next, element("div", { className: "text" }, marked(text, marks))], "");
  card("metadata", "Metadata", () => table(null, [["source", source], ...Object.entries(metadata)].map((row) => row.map((cell) => own(shown(cell))))), "facts");
  card("similar", "Documents like it", async () => {
    const hits = await get("search", { like: id, k: 5, ...chosenSet() });
    return hits.length ? hits.map((hit) => entry(excerpt({ ...hit, marks: [] }, ""))) : hint("There are none.");
  }, "");
  await reading;
}
