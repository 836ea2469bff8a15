// This script shows one product's offers and its chart in a dialog, while the address names that product.
const dialog = make("dialog", { ariaLabel: "Details" });
const closeDetails = () => address.get("open") !== null && address.leave("open", "shop");
dialog.onclose = () => !dialog.open && closeDetails();
dialog.onclick = (event) => event.target === dialog && dialog.close();

// A record's name is scraped text, and must stay one word when the command is pasted into a shell.
const inQuotes = (word) => `'${word.replaceAll("'", `'"'"'`)}'`;
const quoted = (word) => (/^[\w@%+:,./-]+$/.test(word) ? word : inQuotes(word));

// With `needsUrl`, the last record is named by an address that the reader fills in.
function drawCommand(purpose, verdict, names, needsUrl = false) {
  const guard = names.some((name) => name.startsWith("-")) ? ["--"] : [];
  const words = ["entityres", "decide", "--store", report.store, verdict, ...guard, ...names];
  if (!report.store || words.some((word) => /[\p{Cc}\u202a-\u202e\u2066-\u2069]/u.test(word))) return "";
  const code = make("code", { dir: "ltr" });
  const url = make("input", { type: "url", dir: "ltr", ariaLabel: "The address of its page", placeholder: "https://", hidden: !needsUrl });
  url.oninput = () => (code.textContent = [...words.map(quoted), ...(needsUrl ? [inQuotes(url.value.trim() || "URL")] : [])].join(" "));
  url.oninput();
  return make("div", { className: "tools" }, make("p", {}, faint(purpose)), url,
    make("div", { className: "command" }, code, copyButton("Copy", () => code.textContent)));
}

function drawOffer([source, id, title, seller, price, note, url, seen, reason, confidence], lead, others) {
  const name = `${source}:${id}`;
  const facts = {
    Price: [price || "none", note && ` (${note})`],
    Seller: seller && [seller],
    Record: [name],
    Link: url && [linked(url, url)],
    Seen: [`${STYLES.time(seen)} UTC`],
    "Matched by": reason && [`${reason}, with confidence ${confidence.toFixed(2)}`],
  };
  const rows = Object.entries(facts).filter(([, parts]) => parts)
    .flatMap(([label, parts]) => [make("dt", {}, label), make("dd", {}, isolated(...parts))]);
  const partner = name === lead ? (report.reference === source ? null : others.find((each) => each !== name)) : lead;
  return make("article", {},
    faint(isolated(source)),
    make("h3", { dir: "auto" }, title || "(no title)"),
    make("dl", {}, ...rows),
    partner ? drawCommand("If it is another product, run:", "different", [partner, name]) : "");
}

function drawPrices({ currency, lines, leftOut }, width, chosen) {
  const omitted = leftOut.length ? [" Prices that can't be compared are left out: ", isolated(leftOut.join(", ")), "."] : [];
  const text = `Prices${currency ? ` in ${currency}` : ""} at the end of each day. A gap is a time without a price, or out of stock.`;
  const caption = make("figcaption", { className: "faint" }, lines.length ? text : "No prices to draw.", ...omitted);
  const named = lines.map(([name, source, points], colour) => ({ name, source, points, colour }));
  const chart = lines.length ? drawChart({ lines: named, label: "Price history", width, places: 2, isSteps: true, chosen }) : "";
  return make("figure", {}, chart, caption);
}

// `drawAdvice` gives what is suggested for the product at a place in the details.
async function followDetails(drawAdvice) {
  const named = address.get("open");
  const place = Number(named ?? NaN);
  const block = `details-${Math.floor(place / report.block)}`;
  const details = byId(block) && (await readData(block))[place % report.block];
  if (address.get("open") !== named) return;
  if (!details) return dialog.close();
  const source = address.get("shop");
  const { lead, gtin, offers } = details;
  const names = offers.map(([itsSource, id]) => `${itsSource}:${id}`);
  const own = offers.filter((offer) => !source || offer[0] === source).map((offer) => drawOffer(offer, lead, names));
  const missing = make("article", {}, make("p", {}, "No offer of ", isolated(source), " is matched to this product."),
    drawCommand("If it sells it, give the address of its page, and run:", "same", [lead], true));
  const heading = make("div", { className: "bar" }, make("h2", { dir: "auto" }, offers[names.indexOf(lead)]?.[2] || lead),
    make("button", { onclick: () => dialog.close() }, "Close"));
  dialog.replaceChildren(make("div", {}, heading, gtin ? make("p", {}, faint(`Barcode ${gtin}`)) : "", ...drawAdvice(place)));
  if (!dialog.open) dialog.showModal();
  const figure = drawPrices(details, heading.clientWidth, source);
  const articles = own.length ? own : [missing];
  dialog.firstChild.append(...(source ? [...articles, figure] : [figure, ...articles]));
}
