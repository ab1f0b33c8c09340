// Words as links on a plane. Each label takes the nearest free spot to its point.
const WIDTH = 620, HEIGHT = 400, LINE = 16;
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "bold 13px system-ui, sans-serif" });

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function scale(values, size, margin) {
  const low = Math.min(...values), span = Math.max(...values) - low || 1;
  return values.map((value) => margin + ((value - low) / span) * (size - 2 * margin));
}

function freeSpot(x, y, width, taken) {
  for (let reach = 5; reach < WIDTH; reach += 6) {
    for (const [across, down] of [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [1, 1], [-1, -1], [-1, 1]]) {
      const box = { x: x + across * (reach + width / 2) - width / 2, y: y + down * (reach + LINE / 2) - LINE / 2, width, height: LINE, reach };
      const inside = box.x >= 0 && box.y >= 0 && box.x + width <= WIDTH && box.y + LINE <= HEIGHT;
      const hits = (other) => box.x < other.x + other.width && other.x < box.x + width && box.y < other.y + other.height && other.y < box.y + LINE;
      if (inside && !taken.some(hits)) return box;
    }
  }
  return { x, y, width, height: LINE, reach: 0 };
}

export function drawMap(points, url) {
  const xs = scale(points.map((point) => point.x), WIDTH, 60), ys = scale(points.map((point) => point.y), HEIGHT, 24);
  const taken = points.map((_, at) => ({ x: xs[at] - 3, y: ys[at] - 3, width: 6, height: 6 }));
  const svg = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "font-size": 13, "aria-label": "Map of the neighbours" });
  points.forEach(({ word }, at) => {
    const box = freeSpot(xs[at], ys[at], ruler.measureText(word).width, taken);
    taken.push(box);
    const middle = box.x + box.width / 2;
    if (box.reach > 12) svg.prepend(shape("line", { x1: xs[at], y1: ys[at], x2: middle, y2: box.y + LINE / 2 }));
    svg.append(shape("a", { href: url(word), class: at ? "" : "self" },
      shape("circle", { cx: xs[at], cy: ys[at], r: 3 }),
      shape("text", { x: middle, y: box.y + 12, "text-anchor": "middle" }, word)));
  });
  return svg;
}
