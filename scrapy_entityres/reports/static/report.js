const { columns, rows, charts } = JSON.parse(byId("data").textContent);
const PAGE = 100;
const COLOURS = ["#2f6fde", "#e07b1a", "#1f9d61", "#c2409a", "#7b5be0", "#c73e3a", "#1a9fb0", "#8a7d22"];
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const textOf = (cell) => (Array.isArray(cell) ? cell[0] : cell);
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const shown = [...columns.keys()].filter((n) => !columns[n].minor);
let order = [...rows.keys()];
let found = order;
let page = 0;
let searchable;

function search() {
  const words = fold(byId("search").value).split(/\s+/).filter(Boolean);
  if (words.length) searchable ??= rows.map((row) => fold(row.map(textOf).join(" ")));
  found = order.filter((n) => words.every((word) => searchable[n].includes(word)));
  turnTo(0);
}

function sort(column, header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const each of byId("head").children) each.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const keys = rows.map((row) => textOf(row[column]));
  const compare = columns[column].numeric ? (a, b) => a - b : collator.compare;
  order = order.toSorted((a, b) => !keys[a] - !keys[b] || sign * compare(keys[a], keys[b]));
  search();
}

function turnTo(number) {
  page = number;
  const part = found.slice(page * PAGE, (page + 1) * PAGE);
  byId("rows").replaceChildren(...part.map(drawRow));
  const [first, last, all] = [page * PAGE + 1, page * PAGE + part.length, found.length].map((n) => n.toLocaleString("en"));
  byId("count").textContent = part.length ? `${first}–${last} of ${all}` : "No rows";
  byId("previous").disabled = !page;
  byId("next").disabled = (page + 1) * PAGE >= found.length;
  document.querySelector("main").scrollTop = 0;
}

function drawRow(number) {
  const row = make("tr", {});
  if (charts) {
    const toggle = make("button", { ariaLabel: "Price history", title: "Price history", ariaExpanded: "false" });
    row.addEventListener("click", (event) => event.target.closest("a") || toggleChart(row, toggle, charts[number]));
    row.append(make("td", {}, toggle));
  }
  for (const column of shown) {
    const cell = rows[number][column];
    const [text, marks, url] = Array.isArray(cell) ? cell : [cell, "", null];
    const kind = columns[column].numeric ? "number" : text.length > 24 ? "long" : "";
    row.append(make("td", { className: `${kind} ${marks}` }, linked(url, text)));
  }
  return row;
}

function toggleChart(row, toggle, lines) {
  const wasOpen = toggle.ariaExpanded === "true";
  toggle.ariaExpanded = String(!wasOpen);
  if (wasOpen) return row.nextSibling.remove();
  const content = lines.some(([, steps]) => steps.length) ? drawChart(lines) : "No prices to draw.";
  row.after(make("tr", { className: "chart" }, make("td", { colSpan: shown.length + 1 }, content)));
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function scale(values, from, to) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  return [low, high, (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5)];
}

function drawChart(lines) {
  const steps = lines.flatMap(([, own]) => own);
  const [start, end, x] = scale(steps.flatMap(([since, until]) => [Date.parse(since), Date.parse(until)]), 70, 640);
  const [low, high, y] = scale(steps.map((step) => step[2]), 150, 15);
  const names = [...new Set(lines.map(([name]) => name))];
  const colour = (name) => COLOURS[names.indexOf(name) % COLOURS.length];
  const height = Math.max(185, names.length * 18 + 15);
  const svg = shape("svg", { width: 880, height, role: "img", "aria-label": "Price history" });
  for (const value of new Set([low, (low + high) / 2, high])) {
    svg.append(shape("path", { class: "grid", d: `M64,${y(value)}H646` }));
    svg.append(shape("text", { x: 58, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(2)));
  }
  for (const time of new Set([start, end])) {
    const label = new Date(time).toISOString().slice(0, end - start < 864e5 / 2 ? 19 : 10).replace("T", " ");
    svg.append(shape("text", { x: x(time), y: 175, "text-anchor": "middle" }, label));
  }
  for (const [name, own] of lines) {
    const path = own.map(([since, until, value], n) =>
      `${n ? "L" : "M"}${x(Date.parse(since))},${y(value)}H${x(Date.parse(until))}`);
    svg.append(shape("path", { d: path.join(""), fill: "none", stroke: colour(name), "stroke-width": 2 }));
    for (const [since, , value] of own) {
      const tip = shape("title", {}, `${name}: ${value} from ${since.slice(0, 10)}`);
      svg.append(shape("circle", { cx: x(Date.parse(since)), cy: y(value), r: 4, fill: colour(name) }, tip));
    }
  }
  names.forEach((name, n) => {
    svg.append(shape("circle", { cx: 690, cy: 15 + n * 18, r: 5, fill: colour(name) }));
    svg.append(shape("text", { x: 702, y: 19 + n * 18 }, name));
  });
  return svg;
}

if (charts) byId("head").append(make("th", { ariaLabel: "Price history" }));
for (const column of shown) {
  const header = make("th", { scope: "col", className: columns[column].numeric ? "number" : "" });
  header.append(make("button", { onclick: () => sort(column, header) }, columns[column].name));
  byId("head").append(header);
}
byId("legend").hidden = !rows.some((row) => row.some((cell) => Array.isArray(cell) && cell[1]));
byId("search").oninput = search;
byId("previous").onclick = () => turnTo(page - 1);
byId("next").onclick = () => turnTo(page + 1);
turnTo(0);
