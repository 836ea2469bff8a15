// This script shows where the user's prices stand: the counts, the two lists, and the bars by category.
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
  const isDoubtful = (product) => [columns.mine, columns.rivalPrice].some((column) => marksOf(column.cell(product)).includes("doubtful"));

  // Sure matches come first, then the news, and then the widest gaps.
  function show(products) {
    const keyed = products.filter((product) => positionOf(product) === position)
      .map((product) => [product, isDoubtful(product), !facts[product].news, size(product)]);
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
