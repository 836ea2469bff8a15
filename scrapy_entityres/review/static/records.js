// This script draws records: as a line, as a side of a question, or as a product's candidates.
let showsPictures = false;

function drawPicture({ picture }) {
  if (!showsPictures || !/^https?:\/\//i.test(picture ?? "")) return "";
  return make("img", { referrerPolicy: "no-referrer", alt: "", loading: "lazy", src: picture });
}

function drawJudged({ is_judged }) {
  return is_judged ? make("i", { className: "faint" }, " · matched by a language model") : "";
}

function drawMember(member) {
  const { name, title, price, url } = member;
  return make("span", {}, drawPicture(member), make("bdi", {}, linked(url, title)), " ",
    make("b", {}, make("bdi", {}, price ?? "")), " ", make("bdi", { className: "faint" }, name), drawJudged(member));
}

function drawSide(side, place, sides) {
  const words = side.words.flatMap(([word, differs]) => [differs ? make("mark", {}, word) : word, " "]);
  const theirs = new Map(sides[1 - place].details.map(([name, text]) => [folded(name), text]));
  const details = side.details.flatMap(([name, text]) => {
    const differs = theirs.has(folded(name)) && textsDiffer(text, theirs.get(folded(name)));
    const value = make("bdi", {}, differs ? make("mark", {}, text) : text);
    return [make("dt", {}, make("bdi", {}, name)), make("dd", {}, value)];
  });
  const mates = side.mates.map((mate) => make("li", {}, drawMember(mate)));
  if (side.more_mates) mates.push(make("li", { className: "faint" }, `and ${side.more_mates} more, which a search shows`));
  return make("article", {},
    make("div", { className: "faint" }, `${"AB"[place]} · `, make("bdi", {}, side.name), drawJudged(side)),
    make("h3", { dir: "auto" }, ...words),
    drawPicture(side),
    make("div", {}, make("b", {}, side.price ?? ""), " ", side.url ? linked(side.url, "Open its page") : ""),
    make("dl", {}, ...details),
    ...(mates.length ? [make("div", { className: "faint" }, "In one entity with"), make("ul", {}, ...mates)] : []));
}

// The shops come in the order of their best candidates.
function inShopOrder(candidates) {
  const shops = [...new Set(candidates.map((each) => each.source))];
  return candidates.toSorted((a, b) => shops.indexOf(a.source) - shops.indexOf(b.source));
}

function drawCandidates(candidates, shown, choose) {
  const rows = inShopOrder(candidates).flatMap((each, n, all) => [
    each.source === all[n - 1]?.source ? "" : make("div", { className: "faint" }, make("bdi", {}, each.source)),
    make("button", { ariaPressed: String(each.name === shown), onclick: () => choose(each.name) },
      drawMember({ ...each, url: null }), make("span", { className: "faint" }, each.score.toFixed(2))),
  ]);
  return [make("h2", {}, "Its best candidates in each shop. Select one, or use ← and →."), ...rows];
}
