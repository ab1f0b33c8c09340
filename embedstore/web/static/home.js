// What the corpus holds.
import { chosenSet, get } from "./api.js";
import { card, element, entry, faint, hint, number, own, shortened, status, table, wordLink, wordList } from "./parts.js";

function range({ distinct, lowest, highest, commonest }) {
  if (lowest !== null) return own(lowest === highest ? lowest : `${lowest} to ${highest}`);
  const values = commonest.slice(0, 4).map((value) => shortened(value, 40)).join(", ");
  return element("span", {}, own(values), distinct > 4 && faint(` and ${number(distinct - 4)} more`));
}

function changed(changes) {
  const of = (kind) => changes.filter((each) => each.change === kind);
  const words = (kind) => of(kind).map((each) => each.word);
  return [
    of("new").length && entry(faint("New"), wordList(words("new"))),
    of("lost").length && entry(faint("Lost "), own(words("lost").join(", "))),
    ...of("moved").slice(0, 4).map((each) => entry(wordLink(each.word), faint(" moved toward"), wordList(each.neighbors_gained.slice(0, 4)))),
    !changes.length && hint("Nothing to report."),
  ];
}

export async function showHome() {
  const overview = get("overview", chosenSet());
  overview.catch(() => {});
  const { documents, tokens, words, items, sets } = await status;
  if (chosenSet().vectors && !sets.some((set) => set.name === chosenSet().vectors.toLowerCase())) return;
  card("words", items ? "The commonest items" : "Characteristic words", async () =>
    (documents ? wordList((await overview).words.slice(0, items ? 16 : 40)) : hint("The store is empty.")));
  if (sets.length) {
    card("groups", `Groups of ${items ? "items" : "words"} that are used alike`, async () => {
      const groups = (await overview).groups.map((group) => wordList(group.slice(0, items ? 4 : 7)));
      return groups.length ? element("div", { className: "groups" }, groups) : hint("The corpus is too small to show any.");
    });
  }
  card("corpus", "The corpus", async () => table(null, [
    ["Size", `${number(documents)} documents, ${number(tokens)} tokens, ${number(words)} distinct ${items ? "items" : "words"}`],
    ...(await overview).keys.map((key) => [own(key.key), range(key)]),
  ]), "half facts");
  if (sets.length) card("changes", "What the last refresh changed", async () => changed((await overview).changes), "half");
}
