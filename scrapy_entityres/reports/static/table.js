// This script draws a table one page at a time, with sorting and with its first columns frozen.
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const textOf = (cell) => (Array.isArray(cell) ? cell[0] : cell);
// Unicode doesn't take these letters apart into a plain one and an accent.
const PLAIN = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ", ى: "ي", ة: "ه" };
const fold = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}ـ]/gu, "").replace(/[^\0-~]/g, (c) => PLAIN[c] ?? c);

class TableView {
  constructor(table, pageSize, isMain) {
    Object.assign(this, { table, pageSize, order: [...table.rows.keys()], words: [], choices: new Map() });
    // The frozen columns come first, whatever their place in the report's files.
    const places = [...table.columns.keys()];
    this.places = [...places.filter((n) => table.columns[n].frozen), ...places.filter((n) => !table.columns[n].frozen)];
    this.head = make("tr", {}, ...this.places.map((n) => this.drawHeader(n)));
    this.body = make("tbody", {});
    this.count = make("span", { className: "faint", role: isMain ? "status" : null });
    this.previous = make("button", { onclick: () => this.turnTo(this.page - 1) }, "Previous");
    this.next = make("button", { onclick: () => this.turnTo(this.page + 1) }, "Next");
    this.frame = make("div", { className: "frame" }, make("table", {}, make("thead", {}, this.head), this.body));
    const hasMarks = isMain && table.rows.some((row) => row.some((cell) => Array.isArray(cell) && cell[1]));
    const marks = [["cheapest", "cheapest"], ["doubtful", "doubtful"], ["aside", "not comparable"]];
    const legend = hasMarks ? marks.map(([className, text]) => make("span", { className }, text)) : [];
    const hint = isMain && table.details ? [make("span", { className: "faint" }, "Select a price for its details.")] : [];
    const bar = make("nav", { ariaLabel: `Pages of ${table.title}` }, isMain && report.tables.length === 1 ? "" : make("h2", {}, isMain ? "Prices" : table.title),
      this.previous, this.next, this.count, make("p", { className: "legend" }, ...hint, ...legend));
    this.element = make("section", { ariaLabel: table.title }, bar, this.frame);
  }

  narrow(words, choices) {
    Object.assign(this, { words, choices });
    const { rows, columns } = this.table;
    if (words.length) this.texts ??= rows.map((row) => fold(row.map(textOf).join(" ")));
    const tests = [...columns.keys()].filter((n) => columns[n].filter && choices.has(columns[n].name));
    this.found = this.order.filter((n) => words.every((word) => this.texts[n].includes(word))
      && tests.every((place) => textOf(rows[n][place]) === choices.get(columns[place].name)));
    this.turnTo(0);
  }

  sort(place, header) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const each of this.head.children) each.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const keys = this.table.rows.map((row) => textOf(row[place]));
    const compare = this.table.columns[place].numeric ? (a, b) => a - b : collator.compare;
    this.order.sort((a, b) => !keys[a] - !keys[b] || sign * compare(keys[a], keys[b]));
    this.narrow(this.words, this.choices);
  }

  turnTo(page) {
    this.page = page;
    const start = page * this.pageSize;
    const part = this.found.slice(start, start + this.pageSize);
    this.body.replaceChildren(...part.map((n) => this.drawRow(n)));
    const [from, to, all] = [start + 1, start + part.length, this.found.length].map((n) => n.toLocaleString("en"));
    this.count.textContent = part.length ? `${from}–${to} of ${all}` : "No rows";
    this.previous.disabled = !page;
    this.next.disabled = start + this.pageSize >= this.found.length;
    this.previous.hidden = this.next.hidden = this.found.length <= this.pageSize;
    this.frame.scrollTop = 0;
    this.freeze();
  }

  // The second frozen column sticks where the first one ends, which only the browser's layout knows.
  freeze() {
    this.frame.style.setProperty("--first", `${this.head.firstChild?.getBoundingClientRect().width ?? 0}px`);
  }

  classOf(place) {
    const { numeric, frozen, shop } = this.table.columns[place];
    return `${numeric ? "number" : "text"}${frozen ? " frozen" : ""}${shop && shop === report.reference ? " mine" : ""}`;
  }

  drawHeader(place) {
    const header = make("th", { scope: "col", className: this.classOf(place) });
    const { name } = this.table.columns[place];
    const parts = name.length > 13 ? name.split(/(?<=_)/).flatMap((part) => [part, make("wbr", {})]) : [name];
    header.append(make("button", { ariaLabel: name, onclick: () => this.sort(place, header) }, make("bdi", {}, ...parts)));
    return header;
  }

  drawRow(number) {
    const { columns, rows, details } = this.table;
    const place = details?.[number] ?? null;
    const source = textOf(rows[number][columns.findIndex((column) => column.name === "source")] ?? "");
    return make("tr", {}, ...this.places.map((n) => {
      const [text, marks, url] = Array.isArray(rows[number][n]) ? rows[number][n] : [rows[number][n], "", null];
      const { name, shop, numeric, frozen } = columns[n];
      const opens = place !== null && (shop || /^(title|product|price|new_price)$/.test(name));
      const content = opens
        ? make("button", { ariaLabel: text ? null : `No price at ${name}`, onclick: () => openDetails(place, shop ?? source) }, text)
        : linked(url, text);
      Object.assign(content, { dir: numeric ? "ltr" : "auto", title: text.length > 60 ? text : "" });
      const isLong = !numeric && (text.length > 24 || frozen);
      return make("td", { className: `${this.classOf(n)} ${marks}${isLong ? " long" : ""}` }, content);
    }));
  }
}
