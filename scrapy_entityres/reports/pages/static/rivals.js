// This script adds up each rival's prices against the user's, for the products that the filters leave.
const WEEK = 7 * 864e5;

// Give each rival's counts on each date. A product's states for a rival are pairs of a day and what held from then on.
// A number is the logarithm of the rival's price over the user's, in billionths.
function tallyRivals(products) {
  const { sources } = report.morning;
  const days = report.dates.length;
  const blank = () => ({ carried: 0, compared: 0, logs: 0, cheaper: 0, equal: 0, dearer: 0, soldOut: 0 });
  const tallies = sources.map(() => Array.from({ length: days }, blank));
  const count = (tally, state, sign) => {
    if (state === null) return;
    tally.carried += sign;
    if (state === "sold out") tally.soldOut += sign;
    if (typeof state !== "number") return;
    tally.compared += sign;
    tally.logs += (sign * state) / 1e9;
    tally[state < 0 ? "cheaper" : state > 0 ? "dearer" : "equal"] += sign;
  };
  // Each step adds its state and takes the last one away, so a running sum gives each day's counts.
  for (const product of products) {
    for (const steps of product.rivals) {
      for (let n = 1; n < steps.length; n += 2) {
        count(tallies[steps[0]][steps[n]], steps[n + 1], 1);
        if (n > 1) count(tallies[steps[0]][steps[n]], steps[n - 1], -1);
      }
    }
  }
  for (const own of tallies) {
    for (let day = 1; day < days; day++) {
      for (const name in own[day]) own[day][name] += own[day - 1][name];
    }
  }
  return tallies;
}

const indexOf = (tally) => (tally?.compared ? Number((100 * Math.exp(tally.logs / tally.compared)).toFixed(1)) : null);

function rivalsPart(filters) {
  const { sources, facts, former } = report.morning;
  const last = report.dates.length - 1;
  const weekAgo = report.dates.findLastIndex((date) => Date.parse(report.dates[last]) - Date.parse(date) >= WEEK);
  let tallies;
  let range;
  const today = (rival) => tallies[rival][last];
  const number = (name, label, value, more) => ({ name, label, numeric: true, cell: (rival) => String(value(rival) ?? ""), ...more });
  const moveSince = (day) => (rival) => {
    const [before, now] = [tallies[rival][day], today(rival)].map(indexOf);
    return before === null || now === null ? null : (now - before).toFixed(1);
  };
  const view = new TableView({
    name: "rivals",
    title: "Rivals",
    help: "Your prices are 100. A rival at 95 is 5% cheaper on the products that you both sell.",
    empty: "No rival has been crawled.",
    columns: [
      { name: "source", label: "Shop", frozen: true, cell: (rival) => sources[rival] },
      number("price_index", "Price index", (rival) => indexOf(today(rival))?.toFixed(1),
        { help: "The geometric mean of its prices over yours, times 100.", className: "strong" }),
      last > 0 && number("move", "Since the day before", moveSince(last - 1),
        { style: "signed", help: `The index's move in points since ${report.dates[last - 1]}.` }),
      weekAgo >= 0 && number("move_in_a_week", "In a week", moveSince(weekAgo),
        { style: "signed", help: `The index's move in points since ${report.dates[weekAgo]}.` }),
      number("carried_share", "Sells of your range", (rival) => (range ? (today(rival).carried / range).toFixed(3) : null), { style: "share" }),
      number("cheaper", "Cheaper than you", (rival) => today(rival).cheaper, { help: "On how many products it is cheaper." }),
      number("equal", "Same price", (rival) => today(rival).equal),
      number("dearer", "Dearer than you", (rival) => today(rival).dearer),
      number("sold_out", "Sold out", (rival) => today(rival).soldOut),
    ],
  });
  const figure = make("figure", {});
  const beside = make("div", { className: "beside" });
  view.frame.replaceWith(beside);
  beside.append(view.frame, figure);

  function drawIndexes(rivals) {
    const lineOf = (rival) => ({ name: sources[rival], source: sources[rival], colour: rival,
      points: tallies[rival].map((tally, day) => [day, indexOf(tally)]) });
    const lines = rivals.map(lineOf).filter((line) => line.points.some(([, value]) => value !== null));
    figure.hidden = !lines.length || !last;
    if (figure.hidden) return;
    lines.push({ name: "You", source: report.reference, colour: 0, points: [[0, 100], [last, 100]] });
    const width = Math.max(figure.clientWidth, 300);
    figure.replaceChildren(drawChart({ lines, label: "Each rival's price index over time", width, places: 1 }));
  }

  function show(products) {
    range = products.filter((product) => facts[product].position !== "theirs").length;
    tallies = tallyRivals([...products.map((product) => facts[product]), ...former.filter(({ fields }) => filters.leave(fields))]);
    const rivals = [...sources.keys()].filter((rival) => sources[rival] !== report.reference);
    view.show(rivals.sort((a, b) => (indexOf(today(a)) ?? Infinity) - (indexOf(today(b)) ?? Infinity) || 0));
    drawIndexes(rivals);
  }

  return { view, show };
}
