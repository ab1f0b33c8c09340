// Every view is a URL, so the page renders once from its query string.
import { address, chosenSet, get, query, remember } from "./api.js";
import { showHome } from "./home.js";
import { card, element, hint, loadLabels, nameOf, number, pending, ranking, status, wordLink } from "./parts.js";
import { showDocument, showSearch } from "./search.js";
import { showWord } from "./word.js";

// A cookie has taken the token's place. Left in the address, it would be bookmarked and shared.
remember({ token: null });
const view = ["analogy", "search", "document"].includes(query.get("view")) ? query.get("view") : "word";
const form = document.querySelector(`form[data-view=${view === "document" ? "search" : view}]`);
const inputs = [...form.querySelectorAll("input")];
const values = Object.fromEntries(inputs.map(({ name }) => [name, query.get(name)?.trim() ?? ""]));

function prepareForm() {
  form.hidden = false;
  form.onsubmit = (event) => {
    event.preventDefault();
    const typed = Object.fromEntries(inputs.map((input) => [input.name, input.value]));
    location.search = address({ view: form.dataset.view, ...typed, filters: query.get("filters") });
  };
  const reset = () => inputs.forEach((input) => { input.value = values[input.name]; });
  reset();
  addEventListener("pageshow", (event) => event.persisted && reset());
  for (const input of inputs.filter((each) => each.list)) input.oninput = () => complete(input).catch(() => {});
  for (const link of document.querySelectorAll("header a")) link.href = address({ view: link.dataset.view });
  document.querySelector(`nav a[data-view=${form.dataset.view}]`).ariaCurrent = "page";
}

async function complete(input) {
  const start = input.value;
  await new Promise((resolve) => setTimeout(resolve, 120));
  if (!start.trim() || input.value !== start) return;
  const words = (await get("complete", { start })).map((row) => row.word);
  await loadLabels(words);
  const options = words.map((value) => element("option", { value, label: nameOf(value) }));
  if (input.value === start) input.list.replaceChildren(...options);
}

function showStatus({ store, documents, tokens, sets, vectors, items, labels }) {
  const name = query.get("vectors")?.toLowerCase() || vectors, chosen = sets.find((set) => set.name === name);
  const options = sets.map((set) => element("option", { selected: set === chosen }, set.name));
  const choice = element("select", { ariaLabel: "Set of vectors" }, !chosen && element("option", {}, name), options);
  choice.onchange = () => { location.search = new URLSearchParams({ ...Object.fromEntries(query), vectors: choice.value }); };
  document.querySelector("#status").append(
    `${store} · ${number(documents)} documents · ${number(tokens)} ${items ? "items" : "tokens"}`,
    ...(sets.length ? [" · vectors: ", sets.length > 1 || !chosen ? choice : name] : []),
    chosen?.stale ? " · a refresh is due" : "");
  if (!sets.length) announce("This store has no vectors yet. Search and passages work now; the rest needs a refresh.");
  else if (!chosen) announce(`This store has no vectors named ${name}. Choose another set above.`);
  if (items && view === "word") inputs[0].placeholder = labels ? "Type an item, or part of its name" : "Type an item";
}

const announce = (textContent) => Object.assign(document.querySelector("#banner"), { textContent, hidden: false });

async function showAnalogy(isAsked) {
  if (isAsked) {
    const explained = hint("Cosine is 1 for a word that lies exactly where the analogy points, and about 0 for an unrelated one.");
    return card("answers", "Answers", async () => [ranking(await get("analogy", { ...values, ...chosenSet() })), explained], "");
  }
  return card("example", "An example from this corpus", async () => {
    const [a, b, c] = (await get("overview", chosenSet())).analogy;
    if (!a) return hint("There are too few words with vectors.");
    [a, b, c].forEach((word, at) => { inputs[at].placeholder = word; });
    const solve = element("a", { href: address({ view, a, b, c }) }, "what?");
    return element("p", {}, wordLink(a), " is to ", wordLink(b), " as ", wordLink(c), " is to ", solve);
  });
}

// The browser would restore the position before the cards are filled.
async function keepPosition() {
  history.scrollRestoration = "manual";
  const top = history.state?.top;
  const save = () => history.replaceState({ ...history.state, top: scrollY }, "");
  addEventListener("click", save, true);
  addEventListener("submit", save, true);
  addEventListener("scrollend", save);
  if (!top && !location.hash) return;
  while (pending.length) await Promise.all(pending.splice(0));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  if (top) scrollTo(0, top);
  else document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

prepareForm();
status.then(showStatus, (error) => announce(error.message));
const isAsked = Object.values(values).every(Boolean);
if (!isAsked && view !== "document") inputs[0].focus({ preventScroll: true });
const views = {
  word: () => (isAsked ? showWord(values.word) : showHome()),
  analogy: () => showAnalogy(isAsked),
  search: () => showSearch(values.text),
  document: () => showDocument(query.get("id") ?? "", query.get("mark") ?? ""),
};
pending.push(views[view]());
keepPosition();
