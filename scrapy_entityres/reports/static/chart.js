// This script draws a product's prices over time as steps, with a label at the end of each line.
const LABEL_HEIGHT = 15;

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

// Steps of the golden angle never repeat a hue, and keep neighbours far apart.
const colourOf = (number) => `oklch(${number % 2 ? 0.66 : 0.56} 0.15 ${((250 + number * 137.508) % 360).toFixed(1)})`;

// Move the labels apart, each as little as it takes. They come in order from the top.
function spread(heights, bottom) {
  const placed = [];
  for (const height of heights) placed.push(Math.max(height, (placed.at(-1) ?? -Infinity) + LABEL_HEIGHT));
  for (let n = placed.length - 1; n >= 0; n--) placed[n] = Math.min(placed[n], (placed[n + 1] ?? bottom + LABEL_HEIGHT) - LABEL_HEIGHT);
  return placed;
}

function drawChart({ currency, lines, left_out: leftOut }, width, chosen) {
  const unit = currency ? ` in ${currency}` : "";
  const omitted = leftOut.length ? [" Prices that can't be compared are left out: ", make("bdi", {}, leftOut.join(", ")), "."] : [];
  const caption = make("figcaption", { className: "faint" },
    lines.length ? `Prices${unit}. A gap is a time without a price, or out of stock.` : "No prices to draw.", ...omitted);
  if (!lines.length) return make("figure", {}, caption);
  const steps = lines.flatMap((line) => line[2]);
  const labelRoom = Math.min(190, width * 0.4);
  const [left, right, top, bottom] = [58, width - labelRoom - 18, 12, Math.max(190, lines.length * LABEL_HEIGHT + 12)];
  const [start, end, x] = scale(steps.flatMap(([since, until]) => [Date.parse(since), Date.parse(until)]), left, right);
  const [low, high, y] = scale(steps.map((step) => step[2]), bottom, top);
  const svg = shape("svg", { width, height: bottom + 28, role: "img", "aria-label": "Price history" });
  for (const value of new Set([low, (low + high) / 2, high])) {
    svg.append(shape("path", { class: "grid", d: `M${left},${y(value)}H${right}` }));
    svg.append(shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(high < 1e4 ? 2 : 0)));
  }
  for (const time of new Set([start, end])) {
    const label = new Date(time).toISOString().slice(0, end - start < 864e5 / 2 ? 16 : 10).replace("T", " ");
    svg.append(shape("text", { x: x(time), y: bottom + 22, "text-anchor": "middle" }, label));
  }
  const ordered = [...lines.entries()].sort(([, a], [, b]) => b[2].at(-1)[2] - a[2].at(-1)[2]);
  const heights = spread(ordered.map(([, line]) => y(line[2].at(-1)[2])), bottom);
  const groups = ordered.map(([number, [name, source, own]], n) => {
    const isMine = source === report.reference;
    const path = own.map(([since, until, value], step) =>
      `${own[step - 1]?.[1] === since ? "V" : `M${x(Date.parse(since))},`}${y(value)}H${x(Date.parse(until))}`);
    const [, until, value] = own.at(-1);
    const longest = Math.floor(labelRoom / 7);
    return shape("g", { class: `line${isMine ? " mine" : source === chosen ? " chosen" : ""}`, color: colourOf(number) },
      shape("path", { class: "leader", d: `M${Math.max(x(Date.parse(until)), right)},${y(value)}L${right + 15},${heights[n]}` }),
      shape("path", { class: "price", d: path.join("") }),
      ...own.map(([since, , amount]) => shape("circle", { cx: x(Date.parse(since)), cy: y(amount), r: 2.5 },
        shape("title", {}, `${name}: ${amount} from ${since.slice(0, 10)}`))),
      shape("text", { x: right + 18, y: heights[n] + 4 }, name.length > longest ? `${name.slice(0, longest - 1)}…` : name));
  });
  // What is drawn last lies on top.
  svg.append(...groups.sort((a, b) => a.classList.length - b.classList.length));
  return make("figure", {}, svg, caption);
}
