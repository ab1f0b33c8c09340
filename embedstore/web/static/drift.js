// A word in each slice of a metadata key: a chart with its band, and each slice's evidence.
import { chosenSet, get, query, remember } from "./api.js";
import { element, entry, excerpt, faint, fill, hint, number, own, picture, shape, shortened, wordList } from "./parts.js";

export function driftCard(word, { keys, kinds }) {
  if (!keys.length) return hint("The documents have no metadata to slice by.");
  const ordered = keys.find((key) => kinds[key] === "date") ?? keys.find((key) => kinds[key] === "number");
  const asked = keys.find((key) => key.toLowerCase() === query.get("by")?.toLowerCase());
  const option = (value, text, chosen) => element("option", { value, selected: value === chosen }, text);
  const by = element("select", { ariaLabel: "Metadata key" }, keys.map((key) => option(key, key, asked ?? ordered)));
  const steps = {
    number: element("input", { type: "number", min: 0, step: "any", value: query.get("step") ?? "", placeholder: "Step: automatic", ariaLabel: "Step" }),
    date: element("select", { ariaLabel: "Period" },
      ["", "year", "quarter", "month", "day"].map((unit) => option(unit, unit ? `by ${unit}` : "automatic", query.get("step")))),
  };
  const slices = element("div", { id: "slices" });
  const form = element("form", { autocomplete: "off" }, by, steps.number, steps.date, element("button", {}, "Compare slices"));
  by.onchange = () => Object.entries(steps).forEach(([kind, input]) => { input.hidden = kinds[by.value] !== kind; });
  by.onchange();
  function compare() {
    const chosen = { by: by.value, step: steps[kinds[by.value]]?.value }, isOrdered = kinds[by.value] in steps;
    remember(chosen);
    return fill(slices, async () => results(await get("drift", { word, ...chosen, ...chosenSet() }), word, isOrdered));
  }
  form.onsubmit = async (event) => {
    event.preventDefault();
    await compare();
    form.closest("section").scrollIntoView();
  };
  if (asked) compare();
  return [form, slices];
}

function results(rows, word, isOrdered) {
  const figure = (title, names, explanation) => element("figure", {},
    element("figcaption", {}, title),
    picture((width) => chart(rows.map((row) => [row.label, ...names.map((name) => row[name])]), width, isOrdered, title)),
    hint(explanation));
  const against = isOrdered ? "the period before" : "the rest";
  return [
    element("div", { className: "figures" },
      rows.some((row) => row.movement !== null)
        ? figure("Movement", ["movement", "chance_low", "chance_high"],
          `How far its use is from that in ${against}; 0 is the same. Chance alone gives the shaded range, so only points above it show a change.`)
        : hint("No two slices have it often enough to be compared."),
      figure("Uses per million tokens", ["per_million", "per_million_low", "per_million_high"], "The shaded range is a 95% interval.")),
    !isOrdered && rows.length === 50 && hint("Of a key with more than 50 values, only the 50 largest slices are compared."),
    ...rows.filter((row) => row.count).map((row) => slice(row, word)),
  ];
}

function slice({ label, count, movement, compared_with, p_value, neighbors, contexts, passages }, word) {
  const verdict = movement === null
    ? (neighbors ? "" : " · too few for an estimate")
    : ` · movement ${movement.toFixed(2)} from ${compared_with}, p = ${p_value.toFixed(3)}`;
  const line = (name, words) => words?.length ? element("div", {}, faint(name), wordList(words)) : "";
  return entry(
    element("b", { className: "label" }, own(label)), " ", faint(`${number(count)} use${count === 1 ? "" : "s"}${verdict}`),
    line("Near ", neighbors), line("More often with ", contexts), passages.map((each) => excerpt(each, word)));
}

// Each row is a label, a value and the two ends of its band. Ordered slices run across, and others down.
function chart(rows, width, isOrdered, title) {
  const top = Math.max(...rows.flatMap(([, value, , high]) => [value ?? 0, high ?? 0])) || 1;
  const power = 10 ** Math.floor(Math.log10(top / 4)), tick = [1, 2, 5, 10].find((size) => size * power * 4 >= top) * power;
  const ticks = Array.from({ length: Math.ceil(top / tick) + 1 }, (_, at) => at * tick), most = ticks.at(-1);
  const left = isOrdered ? 52 : Math.min(Math.max(...rows.map(([label]) => label.length)) * 7.6 + 8, width * 0.5), height = isOrdered ? 230 : 22 * rows.length + 32;
  const room = isOrdered ? (width - left - 14) / rows.length : 22;
  const place = (at, value) => isOrdered
    ? [left + (at + 0.5) * room, 10 + (1 - value / most) * (height - 38)]
    : [left + (value / most) * (width - left - 22), 6 + (at + 0.5) * room];
  const line = ([x1, y1], [x2, y2], attributes) => shape("line", { x1, y1, x2, y2, ...attributes });
  const text = ([x, y], anchor, content) => shape("text", { x, y, "text-anchor": anchor }, content);
  const svg = shape("svg", { width, height, class: "chart", role: "img", "aria-label": title });
  for (const value of ticks) {
    const start = place(-0.5, value), name = value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
    svg.append(line(start, place(rows.length - 0.5, value)), isOrdered ? text([left - 6, start[1] + 4], "end", name) : text([start[0], height - 8], "middle", name));
  }
  const every = isOrdered ? Math.ceil((Math.max(...rows.map(([label]) => label.length)) * 7 + 10) / room) : 1;
  rows.forEach(([label, value, low, high], at) => {
    const [x, y] = place(at, 0);
    if (!isOrdered) svg.append(text([left - 6, y + 4], "end", shortened(label, Math.round((left - 8) / 7.6))));
    else if (at % every === Math.floor((every - 1) / 2) && x + label.length * 3.5 <= width) svg.append(text([x, height - 8], "middle", label));
    if (value === null) return;
    svg.prepend(line(place(at, low), place(at, high), { class: "band", "stroke-width": isOrdered ? room : 14 }));
    if (isOrdered && rows[at - 1]?.[1] != null) svg.append(line(place(at - 1, rows[at - 1][1]), place(at, value), { class: "trend" }));
    const [cx, cy] = place(at, value);
    svg.append(shape("circle", { cx, cy, r: Math.min(4, room / 2 + 1) }, shape("title", {}, `${label}: ${value.toFixed(2)}`)));
  });
  return svg;
}
