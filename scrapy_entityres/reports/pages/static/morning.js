// This script lays out the morning report. It starts with how sound the crawls were.
const MOST_PROBLEMS = 3;

function drawCrawls() {
  const { crawls, trust } = report.morning;
  const failed = crawls.filter((crawl) => crawl[3]);
  const times = crawls.filter(([source]) => source !== report.reference || crawls.length === 1).map((crawl) => crawl[1]).sort();
  const verdict = failed.length ? `${whole(failed.length)} of ${counted(crawls.length, "crawl")} failed` : "Every crawl was sound";
  const drawCrawl = ([source, time, offers, problem]) => make("li", {}, make("b", { className: problem ? "undercut" : "" }, problem ? "✗ " : "✓ ", isolated(source)),
    ` ${STYLES.time(time)} UTC, ${counted(offers, "offer")}`, problem ? `: ${problem}` : "");
  const summary = make("summary", {}, make("b", {}, verdict), times.length ? `. The last ended ${STYLES.time(times.at(-1))} UTC.` : "");
  const list = make("details", { open: innerWidth > 900 && crawls.length <= 6 }, summary, make("ul", { className: "crawls" }, ...crawls.map(drawCrawl)));
  const problems = failed.slice(0, MOST_PROBLEMS).map(([source, , , problem]) => `${source} has a problem: ${problem}.`);
  if (failed.length > MOST_PROBLEMS) problems.push(`So have ${failed.slice(MOST_PROBLEMS).map(([source]) => source).join(", ")}.`);
  return make("section", { id: "soundness", ariaLabel: "Crawls and matching" }, drawProblems(problems), list, make("p", { className: "faint" }, trust));
}

function morningLayout() {
  const table = pricesTable();
  const positions = { name: "position", label: "Your position", values: report.reference ? POSITIONS : new Map() };
  const filters = new Filters([...filtersOf(table), positions]);
  const columns = productColumns();
  const tiles = report.reference && tilesPart();
  const answers = !report.reference ? [] : [
    listPart(columns, "undercut", { name: "undercut", title: "Where you are undercut", empty: "No rival is below your price.",
      help: "The news comes first, then the widest gaps. Doubtful matches come last." }),
    listPart(columns, "cheapest", { name: "room", title: "Where you have room to go up", empty: "You are not the cheapest on any of these.",
      help: "Every rival is dearer than you." }),
    rivalsPart(filters),
    categoriesPart(),
  ];
  const parts = [...answers, report.tables.changes && changesPart(filters), pricesPart(columns, filters)].filter(Boolean);
  const hint = report.reference ? "" : make("p", { className: "faint" }, "To see where you are undercut, name your own catalogue with --reference.");

  function show() {
    const found = filters.rowsOf(table);
    const chosen = filters.choices.get("position");
    const products = found.filter((product) => !chosen || positionOf(product) === chosen);
    if (tiles) tiles.show(found);
    for (const part of parts) part.show(products);
  }

  function drawAdvice(place) {
    const suggestions = table.details.flatMap((its, product) => (its === place && report.morning.suggestions?.[product]) ? [report.morning.suggestions[product]] : []);
    return suggestions.map(([price, reason]) => make("p", {}, price ? make("b", {}, `Suggested: ${price}. `) : "", reason));
  }

  const views = parts.map((part) => part.view);
  const elements = [drawCrawls(), tiles?.element ?? hint, ...views.map((view) => view.element)];
  return { title: `Prices of ${report.morning.date || "no crawl yet"}`, basis: report.morning.basis, filters, views, elements, show, drawAdvice };
}
