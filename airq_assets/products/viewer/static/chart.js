// One place's daily estimates, with their interval. Sizes are in the units of the chart's viewBox.
const LEFT = 30, RIGHT = 334, TOP = 20, BOTTOM = 130;
const DAY = 864e5;

export function drawChart(svg, rows, today) {
  svg.replaceChildren();
  if (!rows.length) return;
  const add = (tag, attributes, text = "") => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
  };
  const highest = Math.max(1, ...rows.map(row => row.upper));
  const step = [1, 2, 5, 10].map(n => n * 10 ** Math.floor(Math.log10(highest / 4))).find(n => 4 * n >= highest);
  const steps = Math.ceil(highest / step);
  const [first, last] = [rows[0].day, rows.at(-1).day];
  const x = day => LEFT + (RIGHT - LEFT) * (Date.parse(day) - Date.parse(first)) / (Date.parse(last) - Date.parse(first) || DAY);
  const y = value => BOTTOM - (BOTTOM - TOP) * value / (steps * step);
  const points = (run, key) => run.map(row => `${x(row.day)},${y(row[key])}`);

  for (let n = 0; n <= steps; n++) {
    add("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y(n * step), y2: y(n * step) });
    add("text", { x: LEFT - 5, y: y(n * step) + 4, "text-anchor": "end" }, n * step);
  }
  add("text", { x: 0, y: 9 }, "µg/m³, with the 90% interval");
  add("text", { x: LEFT, y: BOTTOM + 16 }, first);
  add("text", { x: RIGHT, y: BOTTOM + 16, "text-anchor": "end" }, last);
  for (const run of unbrokenRuns(rows)) {
    add("polygon", { class: "interval", points: [...points(run, "upper"), ...points(run, "lower").reverse()].join(" ") });
    add("polyline", { class: "estimate", points: points(run, "estimate").join(" ") });
  }
  if (today) {
    add("line", { class: "today", x1: x(today.day), x2: x(today.day), y1: y(today.lower), y2: y(today.upper) });
    add("circle", { class: "today", cx: x(today.day), cy: y(today.estimate), r: 3 });
  }
}

// A line is never drawn across days that have no map.
function unbrokenRuns(rows) {
  const runs = [];
  rows.forEach((row, n) => {
    if (!n || Date.parse(row.day) - Date.parse(rows[n - 1].day) > DAY) runs.push([]);
    runs.at(-1).push(row);
  });
  return runs;
}
