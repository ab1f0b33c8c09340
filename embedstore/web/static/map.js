// Words as links on a plane. Each label takes the nearest free spot to its point.
import { nameOf, shape, shortened, wordUrl } from "./parts.js";

const HEIGHT = 400, LINE = 16, LONGEST = 26;
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "bold 13px system-ui, sans-serif" });

function scale(values, size, margin) {
  const low = Math.min(...values), span = Math.max(...values) - low || 1;
  return values.map((value) => margin + ((value - low) / span) * (size - 2 * margin));
}

function freeSpot(x, y, width, taken, room) {
  for (let reach = 5; reach < 110; reach += 6) {
    for (const [across, down] of [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [1, 1], [-1, -1], [-1, 1]]) {
      const box = { x: x + across * (reach + width / 2) - width / 2, y: y + down * (reach + LINE / 2) - LINE / 2, width, height: LINE, reach };
      const inside = box.x >= 0 && box.y >= 0 && box.x + width <= room && box.y + LINE <= HEIGHT;
      const hits = (other) => box.x < other.x + other.width && other.x < box.x + width && box.y < other.y + other.height && other.y < box.y + LINE;
      if (inside && !taken.some(hits)) return box;
    }
  }
  return null;
}

// A word that finds no room near its point is left out.
export function drawMap(points, width) {
  const xs = scale(points.map((point) => point.x), width, 40), ys = scale(points.map((point) => point.y), HEIGHT, 24);
  const taken = points.map((_, at) => ({ x: xs[at] - 3, y: ys[at] - 3, width: 6, height: 6 }));
  const svg = shape("svg", { width, height: HEIGHT, "font-size": 13, "aria-label": "Map of the neighbours" });
  points.forEach(({ word }, at) => {
    const name = shortened(nameOf(word), LONGEST);
    const box = freeSpot(xs[at], ys[at], ruler.measureText(name).width, taken, width);
    if (!box) return;
    taken.push(box);
    const middle = box.x + box.width / 2;
    if (box.reach > 12) svg.prepend(shape("line", { x1: xs[at], y1: ys[at], x2: middle, y2: box.y + LINE / 2 }));
    // The table beside it has the same links for the keyboard.
    svg.append(shape("a", { href: wordUrl(word), class: at ? "" : "self", tabindex: -1 },
      shape("title", {}, nameOf(word)),
      shape("circle", { cx: xs[at], cy: ys[at], r: 3 }),
      shape("text", { x: middle, y: box.y + 12, "text-anchor": "middle" }, name)));
  });
  return svg;
}
