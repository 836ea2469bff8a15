// This script lays out the report's tables, and ties the search box and the filters to them.
const report = JSON.parse(byId("data").textContent);
const last = report.tables.length - 1;
const views = report.tables.map((table, n) => new TableView(table, n === last ? 100 : 8, n === last));
const choices = new Map();

function narrow() {
  const words = fold(byId("search").value).split(/\s+/).filter(Boolean);
  for (const view of views) {
    // The summary is of the whole range, and would mislead beside a part of it.
    view.element.hidden = view !== views[last] && !view.table.details && words.length + choices.size > 0;
    view.narrow(words, choices);
  }
}

function drawFilter({ name }, place) {
  const values = [...new Set(report.tables[last].rows.map((row) => textOf(row[place])))].sort(collator.compare);
  const options = values.map((value) => make("option", {}, value.slice(0, 80) || "(empty)"));
  const select = make("select", { ariaLabel: name }, make("option", {}, "All"), ...options);
  select.onchange = () => {
    if (select.selectedIndex) choices.set(name, values[select.selectedIndex - 1]);
    else choices.delete(name);
    narrow();
  };
  return values.length > 1 ? make("label", {}, make("bdi", { className: "faint" }, name), " ", select) : "";
}

byId("problems").append(...report.problems.map((text) => make("li", {}, text)));
byId("problems").hidden = !report.problems.length;
byId("filters").append(...report.tables[last].columns.map((column, n) => (column.filter ? drawFilter(column, n) : "")));
byId("overview").append(...views.slice(0, last).map((view) => view.element));
byId("main").append(views[last].element);
byId("search").oninput = narrow;
narrow();
addEventListener("resize", () => views.forEach((view) => view.freeze()));
