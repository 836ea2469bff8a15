// This script compares scraped texts, and lays out English sentences that quote a right-to-left script.
const RIGHT_TO_LEFT = "\\p{Script=Hebrew}\\p{Script=Arabic}\\p{Script=Syriac}\\p{Script=Thaana}\\p{Script=Nko}";
// A run goes on through spaces, digits and signs, but not through another script or to the next item of a list.
const RIGHT_TO_LEFT_RUN = new RegExp(
  `([${RIGHT_TO_LEFT}](?:(?:[^\\p{L},;:()\\n]*[${RIGHT_TO_LEFT}])+)?\\p{M}*)`, "u");

// Without this, a browser draws the number that follows a Hebrew word on that word's left, away from its unit.
function drawSentence(text) {
  return text.split(RIGHT_TO_LEFT_RUN).map((part, place) => (place % 2 ? make("bdi", { dir: "rtl" }, part) : part));
}

function showMessage(id, text) {
  byId(id).replaceChildren(...drawSentence(text ?? ""));
  byId(id).hidden = !text;
}

// Upper case comes first, since it makes "ß" and "ss" alike.
const folded = (text) => text.normalize("NFKC").toUpperCase().toLowerCase().replace(/\s+/g, " ").trim();

function textsDiffer(one, other) {
  return folded(one) !== folded(other);
}
