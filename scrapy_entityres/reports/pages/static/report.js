// This script puts the page together, and draws it again whenever its address changes.
function drawProblems(problems) {
  const list = make("ul", {}, ...problems.map((text) => make("li", {}, text)));
  return problems.length ? make("div", { id: "problems", role: "alert" }, list) : "";
}

// Any report but the morning's is one table.
function tableLayout() {
  const table = report.tables.main;
  const filters = new Filters(filtersOf(table));
  const help = table.details ? "Select a price for its offer and its history." : "";
  const view = new TableView({ name: "rows", title: "Rows", help, columns: shownColumns(table), saved: savedColumns(table) });
  view.frame.classList.add("tall");
  const show = () => view.show(filters.rowsOf(table));
  return { title: table.title, filters, views: [view], elements: [drawProblems(report.problems), view.element], show, drawAdvice: () => [] };
}

function drawHeader({ title, basis, filters }) {
  const hasCosts = report.morning?.suggestions || Object.values(report.tables).some((table) => table.columns.some(isPrivate));
  const actions = make("span", { id: "actions" }, make("button", { onclick: () => print() }, "Print"),
    hasCosts && report.reference ? make("button", { onclick: saveWithoutCosts }, "Save a copy without costs") : "");
  const menu = make("div", { id: "menu", className: "tools" }, ...filters.labels, filters.clear, actions);
  const opener = make("button", { id: "opener", className: "tools", ariaExpanded: "false" }, "Filters");
  opener.onclick = () => (opener.ariaExpanded = opener.ariaExpanded === "false");
  filters.search.className = "tools";
  return make("header", {}, make("div", {}, make("h1", {}, title), basis ? make("p", { className: "faint" }, basis) : "", filters.note),
    filters.search, opener, menu);
}

async function start() {
  report = await readData("data");
  const layout = report.morning ? morningLayout() : tableLayout();
  const header = drawHeader(layout);
  byId("page").replaceChildren(header, make("main", {}, ...layout.elements), dialog);
  let drawn = null;

  // Opening or closing a product leaves the tables, their pages and the focus as they are.
  address.onchange = async () => {
    const choices = () => JSON.stringify([...address.parameters].filter(([name]) => !["open", "shop"].includes(name)));
    await layout.filters.follow();
    if (choices() !== drawn) layout.show();
    drawn = choices();
    fit();
    await followDetails(layout.drawAdvice);
  };

  function fit() {
    document.documentElement.style.setProperty("--header", `${header.offsetHeight}px`);
    for (const view of layout.views) view.freeze();
  }

  function setPrinting(isPrinting) {
    for (const view of layout.views) isPrinting ? view.drawForPrint() : view.turnTo(view.page);
  }

  addEventListener("resize", fit);
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  matchMedia("print").onchange = (query) => setPrinting(query.matches);
  await address.onchange();
}

start();
