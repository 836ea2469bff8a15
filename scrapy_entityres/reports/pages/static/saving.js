// This script lets what the page shows leave it: as CSV, on the clipboard, or as a page without costs.
const PRIVATE = /^(cost|margin|suggested_price$|reason$)/;

// A spreadsheet would run a text that starts like a formula.
function spreadsheetCell(text, isNumber, separator) {
  if (isNumber) text = text.replace(".", report.csv.decimalMark);
  else text = text.replace(/([;,])(?=[=@]|[-+][A-Za-z(])/g, "$1 '").replace(/^(?='*\s*[-=+@＝＋－＠])/, "'");
  return text.includes(separator) || text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text;
}

function separated(columns, rows, separator) {
  const header = columns.map((column) => spreadsheetCell(column.name, false, separator));
  const cells = (row) => columns.map((column) => spreadsheetCell(textOf(column.cell(row)), column.numeric, separator));
  return [header, ...rows.map(cells)].map((line) => `${line.join(separator)}\r\n`).join("");
}

function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The newer clipboard interface is missing on a page that is served without TLS.
function copyButton(label, textToCopy, ariaLabel = null) {
  const button = make("button", { ariaLabel }, label);
  button.onclick = () => {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", textToCopy());
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    button.textContent = document.execCommand("copy") ? "Copied" : "The browser refused";
    document.removeEventListener("copy", fill);
    setTimeout(() => (button.textContent = label), 2000);
  };
  return button;
}

// A field of the user's own may be a cost under any name, so only the brand and the category stay.
const isPrivate = (column) => (column.own ? !/^(brand|category)$/i.test(column.name) : !column.shop && PRIVATE.test(column.name));

function withoutCosts({ columns, rows, ...table }) {
  const isKept = (_, place) => !isPrivate(columns[place]);
  return { ...table, columns: columns.filter(isKept), rows: rows.map((row) => row.filter(isKept)) };
}

function saveWithoutCosts() {
  const tables = Object.fromEntries(Object.entries(report.tables).map(([name, table]) => [name, withoutCosts(table)]));
  const isShared = ([name]) => !isPrivate({ name, own: true });
  const former = report.morning?.former.map(({ fields, rivals }) => ({ fields: Object.fromEntries(Object.entries(fields).filter(isShared)), rivals }));
  const morning = report.morning && { ...report.morning, former, suggestions: null };
  const copy = document.documentElement.cloneNode(true);
  copy.querySelector("#page").replaceChildren();
  copy.querySelector("#data").textContent = JSON.stringify({ ...report, tables, morning, store: "" }).replaceAll("<", "\\u003c");
  download("prices-without-costs.html", "text/html", `<!doctype html>${copy.outerHTML}`);
}
