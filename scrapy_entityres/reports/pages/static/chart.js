// This script draws lines over the report's dates, with a label at the end of each.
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
function colourOf(number) {
  const hue = ((250 + number * 137.508) % 360).toFixed(1);
  const lightness = number % 2 ? 0.55 : 0.47;
  return `light-dark(oklch(${lightness} 0.15 ${hue}), oklch(${lightness + 0.27} 0.13 ${hue}))`;
}

// Move the labels apart, each as little as it takes. They come in order from the top.
function spread(heights, bottom) {
  const placed = [];
  for (const height of heights) placed.push(Math.max(height, (placed.at(-1) ?? -Infinity) + LABEL_HEIGHT));
  for (let n = placed.length - 1; n >= 0; n--) placed[n] = Math.min(placed[n], (placed[n + 1] ?? bottom + LABEL_HEIGHT) - LABEL_HEIGHT);
  return placed;
}

// A price holds until its next step. An index is joined from point to point. A null value is a gap in either.
function pathOf(points, x, y, isSteps) {
  const ends = [...points.slice(1).map(([day]) => day), report.dates.length - 1];
  return points.map(([day, value], n) => {
    if (value === null) return "";
    const isJoined = n > 0 && points[n - 1][1] !== null;
    if (isSteps) return `${isJoined ? "V" : `M${x(day)},`}${y(value)}H${x(ends[n])}`;
    return `${isJoined ? "L" : "M"}${x(day)},${y(value)}`;
  }).join("");
}

// Each line has a name, a source, a number for its colour, and points of a day and a value.
function drawChart({ lines, label, width, places, isSteps, chosen }) {
  const known = (line) => line.points.filter(([, value]) => value !== null);
  const last = (line) => known(line).at(-1)[1];
  const points = lines.flatMap(known);
  const labelRoom = Math.min(170, width * 0.3);
  const left = 54;
  const right = width - labelRoom - 18;
  const bottom = Math.max(190, lines.length * LABEL_HEIGHT + 12);
  const timeOf = (day) => Date.parse(report.dates[day]);
  const days = [points.reduce((first, [day]) => Math.min(first, day), Infinity), report.dates.length - 1];
  const [, , xOfTime] = scale(days.map(timeOf), left, right);
  const x = (day) => xOfTime(timeOf(day));
  const [low, high, y] = scale(points.map(([, value]) => value), bottom, 12);
  const svg = shape("svg", { viewBox: `0 0 ${width} ${bottom + 28}`, width, role: "img", "aria-label": label });
  for (const value of new Set([low, (low + high) / 2, high])) {
    svg.append(shape("path", { class: "grid", d: `M${left},${y(value)}H${right}` }));
    svg.append(shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(high < 1e4 ? places : 0)));
  }
  for (const day of new Set(days)) svg.append(shape("text", { x: x(day), y: bottom + 22, "text-anchor": "middle" }, report.dates[day]));
  const ordered = lines.toSorted((a, b) => last(b) - last(a));
  const heights = spread(ordered.map((line) => y(last(line))), bottom);
  const longest = Math.floor(labelRoom / 7);
  const groups = ordered.map((line, n) => {
    const { name, source } = line;
    const kind = source === report.reference ? " mine" : source === chosen ? " chosen" : "";
    const dot = ([day, value]) => shape("circle", { cx: x(day), cy: y(value), r: 2.5 },
      shape("title", {}, `${name}: ${value} on ${report.dates[day]}`));
    return shape("g", { class: `line${kind}`, color: colourOf(line.colour) },
      shape("path", { class: "leader", d: `M${right},${y(last(line))}L${right + 15},${heights[n]}` }),
      shape("path", { class: "price", d: pathOf(line.points, x, y, isSteps) }),
      ...known(line).map(dot),
      shape("text", { x: right + 18, y: heights[n] + 4 }, name.length > longest ? `${name.slice(0, longest - 1)}…` : name));
  });
  // What is drawn last lies on top.
  svg.append(...groups.sort((a, b) => a.classList.length - b.classList.length));
  return svg;
}
