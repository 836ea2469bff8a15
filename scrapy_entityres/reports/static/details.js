// This script shows one product's offers and its chart, when a cell is selected.
async function readDetails(place) {
  const block = JSON.parse(byId(`details-${Math.floor(place / report.block)}`).textContent);
  if (Array.isArray(block)) return block[place % report.block];
  const packed = new Blob([Uint8Array.from(atob(block), (character) => character.charCodeAt(0))]);
  const unpacked = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  return unpacked[place % report.block];
}

// A record's name is scraped text, and must stay one word when the command is pasted into a shell.
const quoted = (word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

function drawCommand(purpose, verdict, ...names) {
  const guard = names.some((name) => name.startsWith("-")) ? ["--"] : [];
  const words = ["entityres", "decide", "--store", report.store, verdict, ...guard, ...names];
  if (words.some((word) => /[\p{Cc}\u202a-\u202e\u2066-\u2069]/u.test(word))) return "";
  return make("p", {}, make("span", { className: "faint" }, purpose), make("code", { dir: "ltr" }, words.map(quoted).join(" ")));
}

function drawOffer([source, id, title, seller, price, note, url, seen, reason, confidence], lead, others) {
  const name = `${source}:${id}`;
  const facts = {
    Price: [price || "none", note && ` (${note})`],
    Seller: seller && [seller],
    Record: [name],
    Link: url && [linked(url, url)],
    Seen: [`${seen.slice(0, 16).replace("T", " ")} UTC`],
    "Matched by": reason && [`${reason}, with confidence ${confidence.toFixed(2)}`],
  };
  const rows = Object.entries(facts).filter(([, parts]) => parts)
    .flatMap(([label, parts]) => [make("dt", {}, label), make("dd", {}, make("bdi", {}, ...parts))]);
  const partner = name === lead ? (report.reference === source ? null : others.find((each) => each !== name)) : lead;
  return make("article", {},
    make("div", { className: "faint" }, make("bdi", {}, source)),
    make("h3", { dir: "auto" }, title || "(no title)"),
    make("dl", {}, ...rows),
    partner ? drawCommand("If it is another product:", "different", partner, name) : "");
}

async function openDetails(place, source) {
  const { lead, gtin, offers, chart } = await readDetails(place);
  const names = offers.map(([itsSource, id]) => `${itsSource}:${id}`);
  const own = offers.filter((offer) => !source || offer[0] === source).map((offer) => drawOffer(offer, lead, names));
  const missing = make("article", {}, make("p", {}, "No offer of ", make("bdi", {}, source), " is matched to this product."),
    drawCommand("If it sells it, put the address of its page in place of URL:", "same", lead, "URL"));
  const dialog = byId("details");
  dialog.replaceChildren(make("div", {},
    make("header", {}, make("h2", { dir: "auto" }, offers[names.indexOf(lead)]?.[2] ?? lead),
      make("button", { onclick: () => dialog.close() }, "Close")),
    gtin ? make("p", { className: "faint" }, `Barcode ${gtin}`) : ""));
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  if (!dialog.open) dialog.showModal();
  const figure = drawChart(chart, dialog.firstChild.querySelector("header").clientWidth, source);
  const articles = own.length ? own : [missing];
  dialog.firstChild.append(...(source ? [...articles, figure] : [figure, ...articles]));
}
