// One word: its neighbours, contexts, change, senses and passages.
import { chosenSet, get } from "./api.js";
import { driftCard } from "./drift.js";
import { drawMap } from "./map.js";
import { card, element, entry, excerpt, faint, growing, hint, loadLabels, nameOf, number, own, picture, ranking, status, table, wordLink, wordList } from "./parts.js";

export async function showWord(asked) {
  const found = get("word", { word: asked, infer: true, ...chosenSet() });
  const [data, store] = await Promise.all([found, status]).catch(() => []);
  if (!data) return card("error", own(asked), () => Promise.all([found, status]));
  const { word, count, neighbors, contexts, inferred } = data, hasVectors = store.sets.length > 0;
  await loadLabels([word, ...neighbors.map((row) => row.word)]);
  document.querySelector("main").classList.toggle("labelled", store.labels);
  document.title = `${nameOf(word)} · embedstore`;
  const jumps = { drift: hasVectors && "Change", senses: neighbors.length && "Senses", passages: store.items ? "Baskets" : "Passages" };
  document.querySelector("main").append(element("div", { className: "wide title" },
    element("h1", {}, own(nameOf(word))),
    faint(nameOf(word) === word ? "" : `${word} · `, `${number(count)} occurrence${count === 1 ? "" : "s"}`),
    element("nav", { ariaLabel: "On this page" },
      Object.entries(jumps).map(([id, name]) => name ? element("a", { href: `#${id}` }, name) : ""))));

  const why = inferred ? "It is too rare or too new to have a vector, so this is an estimate. " : "";
  card("neighbors", "Neighbours", () => neighbors.length
    ? [ranking(neighbors.slice(0, 15)), hint(why, "Cosine is 1 for two that are used exactly alike, and about 0 for unrelated ones.")]
    : hint("It has no vector, so it has no neighbours."), "");
  if (neighbors.length) {
    card("map", "Map", () => [picture((width) => drawMap([data, ...neighbors], width)), hint("Close points are used alike. The axes have no meaning.")], "");
  }
  card("contexts", "Strongest contexts", () => [
    table(["context", "weight", "PMI"], contexts.map((row) => [wordLink(row.context), row.weight, row.pmi])),
    hint("Weight is how much the two occur together. PMI compares that with chance: 0 is chance, and 2.3 ten times as much."),
  ], "");
  if (hasVectors) card("drift", "Change between slices of the corpus", () => driftCard(word, store));
  if (neighbors.length) {
    card("senses", "Senses", async () => (await get("senses", { word, ...chosenSet() })).map((sense) =>
      entry(element("b", {}, `${Math.round(sense.share * 100)}% `), wordList(sense.words), sense.passages.slice(0, 1).map((each) => excerpt(each, word)))));
  }
  card("passages", jumps.passages, () => growing(jumps.passages.toLowerCase(), 5, async (skip, k) =>
    (await get("passages", { word, skip, k })).map((row) => entry(excerpt(row, word)))));
}
