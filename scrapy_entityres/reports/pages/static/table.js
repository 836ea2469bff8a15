// This script draws a table one page at a time. It sorts, keeps its first columns in view, and works by keyboard.
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
  Home: [0, -Infinity], End: [0, Infinity], PageUp: [-10, 0], PageDown: [10, 0] };

class TableView {
  // `saved` has the columns of its CSV file, and `printed` those on paper, if they are other than those shown.
  constructor({ name, title, help = "", empty = "No rows.", columns, saved, printed, pageSize = 100, tools = [] }) {
    columns = columns.filter(Boolean);
    Object.assign(this, { name, columns, pageSize, rows: [], page: 0, printed: printed ?? columns });
    saved ??= columns;
    this.head = make("tr", {});
    this.body = make("tbody", {});
    this.table = make("table", { role: "grid", ariaLabel: title }, make("thead", {}, this.head), this.body);
    this.table.onkeydown = (event) => this.move(event);
    this.table.addEventListener("focusin", (event) => this.reveal(event.target));
    this.frame = make("div", { className: "frame" }, this.table);
    this.empty = make("p", { className: "empty" }, empty);
    this.count = make("span", { className: "faint", role: "status" });
    this.previous = make("button", { onclick: () => this.turnTo(this.page - 1) }, "Previous");
    this.next = make("button", { onclick: () => this.turnTo(this.page + 1) }, "Next");
    const csv = () => download(`${name}.csv`, "text/csv", `\ufeff${separated(saved, this.rows, report.csv.separator)}`);
    this.footer = make("div", { className: "bar tools" }, this.previous, this.next, this.count,
      make("span", { className: "push" }), drawHelp(columns),
      make("button", { onclick: csv, ariaLabel: `Save CSV of ${title}` }, "Save CSV"),
      copyButton("Copy rows", () => separated(saved, this.rows, "\t"), `Copy rows of ${title}`));
    this.element = make("section", { id: `part-${name}`, ariaLabel: title },
      make("div", { className: "bar" }, make("h2", {}, title), make("p", { className: "faint help" }, help), ...tools),
      this.frame, this.empty, this.footer);
  }

  // Show these rows, in the order that the address asks for or else in the order given.
  show(rows) {
    const [, minus, name] = /^(-?)(.*)$/s.exec(address.get(`sort.${this.name}`) ?? "");
    const column = this.columns.find((each) => each.name === name);
    this.sorting = column && { column, sign: minus ? -1 : 1 };
    this.rows = column ? sorted(rows, column, this.sorting.sign) : rows;
    this.turnTo(0);
  }

  turnTo(page) {
    this.page = page;
    const start = page * this.pageSize;
    const part = this.rows.slice(start, start + this.pageSize);
    const pressed = document.activeElement;
    this.draw(this.columns, part);
    this.count.textContent = `${whole(start + 1)}–${whole(start + part.length)} of ${whole(this.rows.length)}`;
    this.previous.disabled = !page;
    this.next.disabled = start + this.pageSize >= this.rows.length;
    this.previous.hidden = this.next.hidden = this.rows.length <= this.pageSize;
    if (pressed?.disabled) (pressed === this.next ? this.previous : this.next).focus();
    this.frame.scrollTop = 0;
    this.freeze();
  }

  drawForPrint() {
    this.draw(this.printed, this.rows);
    // A browser repeats a header on every sheet, but not a button in it.
    for (const header of this.head.children) header.replaceChildren(header.textContent);
  }

  draw(columns, rows) {
    const focused = [...this.head.children].indexOf(document.activeElement?.closest("th"));
    this.head.replaceChildren(...columns.map((column) => this.drawHeader(column)));
    const lines = document.createDocumentFragment();
    for (const row of rows) lines.append(make("tr", {}, ...columns.map((column) => drawCell(column, row))));
    this.body.replaceChildren(lines);
    this.frame.hidden = this.footer.hidden = !rows.length;
    this.empty.hidden = rows.length > 0;
    // Tab stops once in a table, and the arrow keys do the rest.
    for (const cell of this.table.querySelectorAll("th, td")) targetOf(cell).tabIndex = -1;
    this.stop = targetOf(this.head.children[Math.max(focused, 0)]);
    this.stop.tabIndex = 0;
    if (focused >= 0) this.stop.focus();
  }

  drawHeader(column) {
    const sign = this.sorting?.column === column ? this.sorting.sign : 0;
    const onclick = () => address.set({ [`sort.${this.name}`]: `${sign > 0 ? "-" : ""}${column.name}` });
    const ariaSort = sign ? (sign > 0 ? "ascending" : "descending") : null;
    const className = `${classOf(column)}${column.label.length > 16 ? " wordy" : ""}`;
    return make("th", { scope: "col", className, ariaSort, title: column.help ?? "" },
      make("button", { onclick, ariaLabel: column.label }, isolated(column.label)));
  }

  // Each frozen column sticks where the one before it ends, which only the browser's layout knows.
  freeze() {
    let left = 0;
    for (const [place, header] of [...this.head.children].entries()) {
      if (!header.matches(".frozen")) break;
      const width = header.getBoundingClientRect().width;
      const sticks = left + width < this.frame.clientWidth * 0.7 || !place;
      for (const row of this.table.rows) row.cells[place].style.left = sticks ? `${left}px` : "auto";
      if (sticks) left += width;
    }
    this.frame.style.scrollPadding = `${this.head.offsetHeight + 4}px 0 0 ${left + 4}px`;
  }

  move(event) {
    const cell = event.target.closest("th, td");
    if (!MOVES[event.key] || event.altKey) return;
    event.preventDefault();
    const [down, right] = MOVES[event.key];
    const within = (list, place) => list[Math.min(Math.max(place, 0), list.length - 1)];
    const visible = (row) => [...row.cells].filter((each) => each.offsetWidth);
    const row = within(this.table.rows, cell.parentNode.rowIndex + down);
    targetOf(within(visible(row), visible(cell.parentNode).indexOf(cell) + right)).focus({ preventScroll: true });
  }

  // Scroll a focused cell out from under the header and the frozen columns. A pointer's target must stay put.
  reveal(target) {
    this.stop.tabIndex = -1;
    this.stop = target;
    target.tabIndex = 0;
    if (target.matches(":active")) return;
    const cell = target.closest("th, td");
    const left = this.frame.scrollLeft;
    cell.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (parseFloat(cell.style.left) >= 0) this.frame.scrollLeft = left;
  }
}

const targetOf = (cell) => cell.querySelector("button, a") ?? cell;

// Empty cells come last, whichever way the others go.
function sorted(rows, column, sign) {
  const keys = new Map(rows.map((row) => [row, textOf(column.cell(row))]));
  const compare = column.numeric ? (a, b) => a - b : collator.compare;
  return rows.toSorted((a, b) => !keys.get(a) - !keys.get(b) || sign * compare(keys.get(a), keys.get(b)));
}

function drawHelp(columns) {
  const entries = columns.filter((each) => each.help).flatMap((each) => [make("dt", {}, each.label), make("dd", {}, each.help)]);
  return entries.length ? make("details", { className: "meanings" }, make("summary", {}, "What the columns mean"), make("dl", {}, ...entries)) : "";
}

const savedColumns = (table) => table.columns.map((column, place) => ({ ...column, cell: (row) => table.rows[row][place] }));
