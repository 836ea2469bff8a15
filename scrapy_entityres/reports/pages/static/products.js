// This script has what the morning report's parts share. A product is the number of its row in the table of prices.
const POSITIONS = new Map([
  ["undercut", "Undercut"], ["level", "Level"], ["cheapest", "Cheapest"], ["alone", "No rival price"], ["theirs", "Not in your range"],
]);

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
  const failed = new Set(report.morning.crawls.filter((crawl) => crawl[3]).map(([source]) => source));
  const rivalNames = (product) => cheapestRivals(product)
    .map((column) => (failed.has(column.shop) ? `${column.label} (crawl failed)` : column.label)).join(", ");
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
