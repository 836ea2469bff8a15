// This script draws the search box and the filters, and finds the rows of a table that they leave.
class Filters {
  // Each filter has a name, a label, and the values that it may take with their labels.
  constructor(filters) {
    this.filters = filters.filter((each) => each.values.size > 1 || address.get(`by.${each.name}`) !== null);
    this.texts = new Map();
    this.search = make("input", { type: "search", dir: "auto", ariaLabel: "Search", placeholder: "Title, SKU or barcode" });
    this.search.oninput = () => address.set({ q: this.search.value || null });
    this.selects = this.filters.map(({ name, label, values }) => {
      const keys = [null, ...values.keys()];
      const options = [...values.values()].map((text) => make("option", {}, text.slice(0, 80) || "(empty)"));
      const select = make("select", { ariaLabel: label }, make("option", {}, "All"), ...options);
      select.onchange = () => address.set({ [`by.${name}`]: keys[select.selectedIndex] }, true);
      return select;
    });
    const names = ["q", ...this.filters.map(({ name }) => `by.${name}`)];
    this.clear = make("button", { onclick: () => address.set(Object.fromEntries(names.map((name) => [name, null])), true) }, "Clear");
    this.note = make("p", { className: "on-paper" });
    this.labels = this.selects.map((select, n) => make("label", {}, faint(isolated(this.filters[n].label)), " ", select));
  }

  // Take the choices from the address. The barcodes and record names are unpacked on the first search.
  async follow() {
    const query = address.get("q") ?? "";
    if (this.search.value !== query) this.search.value = query;
    if (query) this.names ??= await readData("names");
    this.words = fold(address.get("q") ?? "").split(" ").filter(Boolean);
    this.choices = new Map();
    const described = query ? [`“${query}”`] : [];
    for (const [n, { name, label, values }] of this.filters.entries()) {
      const chosen = address.get(`by.${name}`);
      const isKnown = values.has(chosen);
      this.selects[n].selectedIndex = [...values.keys()].indexOf(chosen) + 1;
      if (isKnown) this.choices.set(name, chosen);
      if (isKnown) described.push(`${label}: ${values.get(chosen) || "(empty)"}`);
    }
    this.clear.hidden = !described.length;
    this.note.textContent = described.length ? `Only ${described.join(", ")}` : "";
  }

  rowsOf(table) {
    const tests = table.columns.filter((column) => column.filter && this.choices.has(column.name))
      .map((column) => [cellsOf(table, column.name), this.choices.get(column.name)]);
    const texts = this.words.length ? this.textsOf(table) : null;
    return [...table.rows.keys()].filter((row) => this.words.every((word) => texts[row].includes(word))
      && tests.every(([cell, chosen]) => fold(textOf(cell(row))) === chosen));
  }

  // Tell whether the filters leave a product that has no row, and so only these fields.
  leave(fields) {
    return !this.words.length && [...this.choices].every(([name, chosen]) => name in fields && fold(fields[name]) === chosen);
  }

  textsOf(table) {
    if (!this.texts.has(table)) {
      const isShown = (_, place) => table.columns[place].shown;
      const textOfRow = (cells, row) => `${cells.filter(isShown).map(textOf).join(" ")} ${this.names[table.details?.[row]] ?? ""}`;
      this.texts.set(table, table.rows.map((cells, row) => fold(textOfRow(cells, row))));
    }
    return this.texts.get(table);
  }
}

// Give a filter for a column. Values that differ only in case or accents are one, under their commonest spelling.
function filterOf(table, column) {
  const cell = cellsOf(table, column.name);
  const counts = new Map();
  for (const row of table.rows.keys()) counts.set(textOf(cell(row)), (counts.get(textOf(cell(row))) ?? 0) + 1);
  const commonestLast = [...counts.keys()].reverse().sort((a, b) => counts.get(a) - counts.get(b));
  const spellings = new Map(commonestLast.map((text) => [fold(text), text && column.style ? STYLES[column.style](text) : text]));
  const values = new Map([...spellings].sort(([a], [b]) => collator.compare(a, b)));
  return { name: column.name, label: column.label, values };
}

const filtersOf = (table) => table.columns.filter((column) => column.filter).map((column) => filterOf(table, column));
