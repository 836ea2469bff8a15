// This script lays out the morning report. A product is the number of its row in the table of prices.
const POSITIONS = new Map([
  ["undercut", "Undercut"], ["level", "Level"], ["cheapest", "Cheapest"], ["alone", "No rival price"], ["theirs", "Not in your range"],
]);
const MOST_PRINTED_SHOPS = 6;
const MOST_PROBLEMS = 3;

const pricesTable = () => report.tables.prices ?? report.tables.main;
const positionOf = (product) => report.morning.facts[product]?.position;

// Give the columns about a product that several parts share.
function productColumns() {
  const table = pricesTable();
  const shops = table.columns.filter((column) => column.shop).map((column) => columnOf(table, column.name));
  const rivals = shops.filter((column) => column.shop !== report.reference);
  const [sku, currency] = ["sku", "currency"].map((name) => cellsOf(table, name));
  const own = shops.find((column) => column.shop === report.reference);
  const isCompared = (cell) => textOf(cell) && !marksOf(cell).includes("aside");
  const cheapestRivals = (product) => {
    const priced = rivals.filter((column) => isCompared(column.cell(product)));
    const lowest = Math.min(...priced.map((column) => Number(textOf(column.cell(product)))));
    return priced.filter((column) => Number(textOf(column.cell(product))) === lowest);
  };
  const rivalNames = (product) => cheapestRivals(product).map((column) => column.label).join(", ");
  const rivalCell = (product) => cheapestRivals(product)[0]?.cell(product) ?? "";
  const openRival = (product) => [table.details[product], cheapestRivals(product)[0]?.shop];
  const columns = {
    shops,
    rivals,
    mine: own && { ...own, name: "my_price", label: "Your price", isForWide: true },
    rivalPrice: { name: "their_price", label: "Their price", numeric: true, isForWide: true, cell: rivalCell, open: openRival },
    rival: { name: "source", label: "Cheapest rival", isForWide: true, cell: rivalNames },
    gap: columnOf(table, "my_gap", { isForWide: true }),
    gapPercent: columnOf(table, "my_gap_percent", { isForWide: true }),
  };

  // A narrow screen has room for one column, so the prices that matter go under the title.
  function drawBrief(product) {
    const mine = own && textOf(own.cell(product));
    const theirs = rivalCell(product);
    const gap = columns.gap && shownText(columns.gap, product);
    const age = Array.isArray(theirs) && theirs[3] !== null ? ageText(theirs[3]) : "";
    const remarks = [marksOf(theirs).includes("doubtful") && "doubtful", age].filter(Boolean).join(", ");
    const parts = [
      mine && ["You ", make("b", {}, mine)],
      textOf(theirs) && [isolated(rivalNames(product)), " ", make("b", {}, textOf(theirs)), remarks && ` (${remarks})`],
      gap && [make("b", { className: positionOf(product) }, `${gap} (${shownText(columns.gapPercent, product)})`)],
    ];
    return make("div", { className: "brief" }, ...parts.filter(Boolean).map((part) => make("span", {}, ...part)));
  }

  const drawSku = (product) => make("small", { className: "faint" }, isolated([sku(product), currency(product)].filter(Boolean).join(" · ")));
  columns.title = columnOf(table, "title", { frozen: true, className: "product", below: (product) => [drawSku(product), drawBrief(product)] });
  return columns;
}

// Give the list of the products that are undercut, or of those with room to go up.
function listPart(columns, position, options) {
  const { facts, suggestions } = report.morning;
  const table = pricesTable();
  const suggested = suggestions && {
    name: "suggested_price", label: "Suggested price", numeric: true, isForWide: true, className: "strong",
    help: "What `entityres suggest` gives. It is never below your margin floor or your MAP.",
    cell: (product) => suggestions[product]?.[0] ?? "",
  };
  const reason = suggestions && { name: "reason", label: "Why", isForWide: true, className: "reason", cell: (product) => suggestions[product]?.[1] ?? "" };
  const news = position === "undercut" && facts.some((each) => each.news) && {
    name: "news", label: "Since the last crawl", isForWide: true, className: "news", cell: (product) => facts[product].news,
    help: "Who has newly gone below your price, and who was below it and has cut again.",
  };
  const drawMore = (product) => make("div", { className: "brief" },
    news && facts[product].news ? make("span", { className: "news" }, isolated(facts[product].news)) : "",
    suggested?.cell(product) ? make("span", {}, "Suggested ", make("b", {}, suggested.cell(product))) : "");
  const title = { ...columns.title, below: (product) => [...columns.title.below(product), drawMore(product)] };
  const shown = [title, columns.mine, columns.rival, columns.rivalPrice, columns.gap, columns.gapPercent, news, suggested, reason].filter(Boolean);
  const saved = [columnOf(table, "sku"), ...shown, columnOf(table, "currency"), columnOf(table, "doubtful")];
  const view = new TableView({ ...options, columns: shown, saved, pageSize: 8 });
  const size = (product) => Math.abs(textOf(columns.gapPercent.cell(product)));

  // Sure matches come first, then the news, and then the widest gaps.
  function show(products) {
    const keyed = products.filter((product) => positionOf(product) === position)
      .map((product) => [product, marksOf(columns.rivalPrice.cell(product)).includes("doubtful"), !facts[product].news, size(product)]);
    view.show(keyed.sort((a, b) => a[1] - b[1] || a[2] - b[2] || b[3] - a[3]).map(([product]) => product));
  }

  return { view, show };
}

function categoriesPart() {
  const table = pricesTable();
  const own = table.columns.filter((column) => column.own && column.filter);
  const column = own.find((each) => /^category$/i.test(each.name)) ?? own[0];
  if (!column) return null;
  const { values } = filterOf(table, column);
  const cell = cellsOf(table, column.name);
  const kinds = [...POSITIONS.keys()].slice(0, 4);
  let counts;
  const total = (key) => kinds.reduce((sum, kind) => sum + counts.get(key)[kind], 0);
  const drawBar = (key) => make("div", { className: "stack", role: "img", ariaLabel: kinds.map((kind) => `${counts.get(key)[kind]} ${POSITIONS.get(kind)}`).join(", ") },
    ...kinds.map((kind) => {
      const part = make("span", { className: kind });
      part.style.flexGrow = counts.get(key)[kind];
      return part;
    }));
  const choose = (key) => make("button", { onclick: () => address.set({ [`by.${column.name}`]: key }, true) }, values.get(key) || "(empty)");
  const view = new TableView({
    name: "categories",
    title: `Your position by ${column.label.toLowerCase()}`,
    help: "How many of your products are undercut, level or the cheapest.",
    pageSize: 12,
    columns: [
      { name: column.name, label: column.label, frozen: true, cell: (key) => values.get(key), draw: choose },
      { name: "undercut_share", label: "Share of your products", numeric: true, className: "bars", draw: drawBar,
        cell: (key) => (counts.get(key).undercut / total(key)).toFixed(3) },
      ...kinds.map((kind) => ({ name: kind, label: POSITIONS.get(kind), numeric: true, className: `key-${kind}`, cell: (key) => String(counts.get(key)[kind]) })),
    ],
  });

  function show(products) {
    counts = new Map();
    for (const product of products.filter((each) => positionOf(each) !== "theirs")) {
      const key = fold(textOf(cell(product)));
      if (!counts.has(key)) counts.set(key, Object.fromEntries(kinds.map((kind) => [kind, 0])));
      counts.get(key)[positionOf(product)]++;
    }
    view.show([...counts.keys()].sort((a, b) => counts.get(b).undercut - counts.get(a).undercut || collator.compare(a, b)));
  }

  return { view, show };
}

// Give the rows of another table whose products the filter on the position leaves.
function rowsBeside(name, filters) {
  const chosen = filters.choices.get("position");
  return filters.rowsOf(report.tables[name]).filter((row) => !chosen || positionOf(report.morning.products[name][row]) === chosen);
}

function changesPart(filters) {
  const table = report.tables.changes;
  const all = make("input", { type: "checkbox", onchange: () => address.set({ changes: all.checked ? "all" : null }) });
  const sku = cellsOf(table, "sku");
  const drawSku = (row) => (sku(row) ? [make("small", { className: "faint" }, isolated(sku(row)))] : []);
  const order = ["title", "change", "source", "old_price", "new_price", "percent", "against_you", "my_price", "gap", "their_title"];
  const rank = (column) => (order.indexOf(column.name) + order.length + 1) % (order.length + 1);
  const columns = shownColumns(table).filter((column) => !column.own && !["sku", "age_days"].includes(column.name))
    .map((column) => (column.name === "title" ? { ...column, className: "product", below: drawSku } : { ...column, frozen: false }));
  const view = new TableView({
    name: "changes",
    title: "Changes",
    help: "Since each shop's previous crawl.",
    empty: "Nothing has changed.",
    pageSize: 25,
    columns: columns.sort((a, b) => rank(a) - rank(b)),
    saved: savedColumns(table),
    tools: report.reference ? [make("label", { className: "tools" }, all, " Also the products that you don't sell")] : [],
  });

  function show() {
    all.checked = address.get("changes") === "all";
    const isMine = (row) => (positionOf(report.morning.products.changes[row]) ?? "theirs") !== "theirs";
    const wantsAll = all.checked || !report.reference || filters.choices.get("position") === "theirs";
    view.show(rowsBeside("changes", filters).filter((row) => wantsAll || isMine(row)));
  }

  return { view, show };
}

// On paper, many shops share one cell that wraps, so that no price is cut off.
function printedShops(shops) {
  if (shops.length <= MOST_PRINTED_SHOPS) return shops;
  const drawPrice = (column, product) => {
    const cell = column.cell(product);
    const age = Array.isArray(cell) && cell[3] !== null ? ` (${ageText(cell[3])})` : "";
    return make("span", { className: marksOf(cell) }, isolated(column.label), " ", make("b", {}, textOf(cell)), age);
  };
  const draw = (product) => make("div", { className: "shops" },
    ...shops.filter((column) => textOf(column.cell(product))).map((column) => drawPrice(column, product)));
  return [{ name: "shops", label: "Rivals' prices", cell: () => "", draw }];
}

function pricesPart(columns, filters) {
  const table = report.tables.main;
  const marks = [["cheapest", "cheapest"], ["doubtful", "doubtful"], ["aside", "not comparable"]];
  const legend = make("p", { className: "legend" }, ...marks.map(([className, text]) => make("span", { className }, text)));
  const options = { name: "prices", title: "All prices", help: "Select a price for its offer and its history.", tools: [legend], saved: savedColumns(table) };
  if (table !== pricesTable()) {
    const view = new TableView({ ...options, columns: shownColumns(table) });
    return { view, show: () => view.show(rowsBeside("main", filters)) };
  }
  const cheapest = columnOf(table, "cheapest_at", { isForWide: true, className: "shop" });
  const prices = columns.mine ? [columns.mine, columns.gap, columns.gapPercent] : [columnOf(table, "cheapest", { isForWide: true })];
  const first = [columns.title, ...prices, cheapest].map((column) => ({ ...column, frozen: true }));
  const taken = new Set(["sku", "currency", ...first.map((column) => column.name)]);
  const rest = shownColumns(table).filter((column) => !column.shop && !taken.has(column.name));
  const printed = [...first, ...printedShops(columns.rivals), ...rest.filter((column) => /^(margin_percent|map|notes)$/.test(column.name))];
  const view = new TableView({ ...options, columns: [...first, ...columns.rivals, ...rest], printed });
  view.frame.classList.add("tall");
  return { view, show: (products) => view.show(products) };
}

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

function tilesPart() {
  const tiles = [...POSITIONS].slice(0, 4).map(([position, label]) => {
    const onclick = () => address.set({ "by.position": address.get("by.position") === position ? null : position }, true);
    return [position, make("button", { className: `key-${position}`, onclick }, make("b", {}), " ", label)];
  });
  const element = make("section", { id: "tiles", ariaLabel: "Your products" }, ...tiles.map(([, tile]) => tile));

  function show(products) {
    for (const [position, tile] of tiles) {
      tile.firstChild.textContent = whole(products.filter((product) => positionOf(product) === position).length);
      tile.ariaPressed = address.get("by.position") === position;
    }
  }

  return { element, show };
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
    rivalsPart(),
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
