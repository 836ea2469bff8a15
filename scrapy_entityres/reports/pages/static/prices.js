// This script shows the morning report's two long tables: the changes, and all the prices.
const MOST_PRINTED_SHOPS = 6;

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
  const text = (name, row) => shownText(columnOf(table, name), row);
  const drawBrief = (row) => make("div", { className: "brief" },
    make("span", {}, make("b", {}, text("change", row)), " at ", isolated(text("source", row))),
    make("span", {}, [...new Set([text("old_price", row), text("new_price", row)])].filter(Boolean).join(" → ")),
    text("my_price", row) && make("span", {}, `You ${text("my_price", row)}`));
  const below = (row) => [...drawSku(row), drawBrief(row)];
  const order = ["title", "change", "source", "old_price", "new_price", "percent", "against_you", "my_price", "gap", "their_title"];
  const rank = (column) => (order.indexOf(column.name) + order.length + 1) % (order.length + 1);
  const columns = shownColumns(table).filter((column) => !column.own && !["sku", "age_days"].includes(column.name))
    .map((column) => (column.name === "title" ? { ...column, className: "product", below } : { ...column, frozen: false, isForWide: true }));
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
  // The products with something to compare come first.
  const rank = (product) => Math.max([...POSITIONS.keys()].indexOf(positionOf(product)), 2);
  return { view, show: (products) => view.show(products.toSorted((a, b) => rank(a) - rank(b))) };
}
