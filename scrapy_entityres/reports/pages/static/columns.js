// This script describes the columns that a view shows. A column gives each row's cell by the row's number.
const signed = (text) => (Number(text) > 0 ? `+${text}` : text.replace("-", "−"));
const STYLES = {
  time: (text) => text.slice(0, 16).replace("T", " "),
  words: (text) => text[0].toUpperCase() + text.slice(1).replaceAll("_", " "),
  share: (text) => `${Math.round(text * 100)}%`,
  percent: (text) => `${text.replace("-", "−")}%`,
  signed,
  "signed percent": (text) => `${signed(text)}%`,
};
const OPENING = /^(title|product|price|new_price|their_price)$/;

function shownText(column, row) {
  const text = textOf(column.cell(row));
  return text && column.style ? STYLES[column.style](text) : text;
}

// Give a table's own column. `changes` may make it another view of the same cells.
function columnOf(table, name, changes = {}) {
  const column = table.columns.find((each) => each.name === name);
  if (!column) return null;
  const source = cellsOf(table, "source");
  const opens = table.details && (column.shop || OPENING.test(name));
  const open = (row) => [table.details[row], column.shop ?? (column.numeric ? textOf(source(row)) : "")];
  return { ...column, cell: cellsOf(table, name), open: opens ? open : null, ...changes };
}

// Give the columns that a table shows, the frozen ones first.
function shownColumns(table) {
  const columns = table.columns.filter((each) => each.shown).flatMap((each) => {
    const column = columnOf(table, each.name);
    return each.name === "percent" ? percentColumns(table, column) : [column];
  });
  return [...columns.filter((each) => each.frozen), ...columns.filter((each) => !each.frozen)];
}

// In a file, an undercut's `percent` is against the user's price. Here each meaning has its own column.
function percentColumns(table, column) {
  const kind = cellsOf(table, "change");
  const only = (isUndercut) => (row) => ((kind(row) === "undercut") === isUndercut ? column.cell(row) : "");
  const against = { name: "against_you", label: "Against your price (%)", help: "How far an undercut is below you." };
  const columns = [{ ...column, cell: only(false) }, { ...column, ...against, cell: only(true) }];
  return columns.filter((each) => table.rows.some((_, row) => each.cell(row)));
}

function drawCell(column, row) {
  const cell = column.cell(row);
  const text = shownText(column, row);
  const [, , url, age] = Array.isArray(cell) ? cell : [];
  const [place, shop] = column.open?.(row) ?? [null];
  let content = linked(url, text);
  if (column.draw) {
    content = column.draw(row);
  } else if (place !== null) {
    const onclick = () => address.set({ open: place, shop: shop || null }, true);
    content = make("button", { ariaLabel: text ? null : `No price at ${shop || "this shop"}`, onclick }, text);
  }
  content.dir = column.numeric ? "ltr" : "auto";
  const isLong = !column.numeric && !column.draw && text.length > 24;
  const marks = marksOf(cell);
  const element = make("td", { className: `${classOf(column)} ${marks}${isLong ? " long" : ""}` }, content);
  if (text.length > 60) element.title = text;
  if (marks.includes("doubtful")) element.append(make("small", { className: "mark" }, "doubtful"));
  if (text && age != null) element.append(make("small", { className: "mark" }, ageText(age)));
  if (column.below) element.append(...column.below(row));
  return element;
}

const ageText = (days) => (days ? `${counted(days, "day")} old` : "missed last time");

function classOf({ numeric, frozen, shop, isForWide, className }) {
  const isMine = shop && shop === report.reference;
  return [numeric && "number", frozen && "frozen", isMine && "mine", isForWide && "wide", className].filter(Boolean).join(" ");
}
