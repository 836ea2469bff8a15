// This script reads the data that the file holds, and has the small functions on text that the others share.
let report;

// Large data is compressed, and then is one JSON string.
async function readData(id) {
  const data = JSON.parse(byId(id).textContent);
  if (typeof data !== "string") return data;
  const binary = atob(data);
  const bytes = new Uint8Array(binary.length);
  for (let n = 0; n < binary.length; n++) bytes[n] = binary.charCodeAt(n);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const textOf = (cell) => (Array.isArray(cell) ? cell[0] : (cell ?? ""));
const marksOf = (cell) => (Array.isArray(cell) ? cell[1] : "");
const whole = (count) => count.toLocaleString("en");
const counted = (count, word) => `${whole(count)} ${word}${count === 1 ? "" : "s"}`;
const isolated = (...children) => make("bdi", {}, ...children);
const faint = (...children) => make("span", { className: "faint" }, ...children);

// Unicode doesn't take these letters apart into a plain one and an accent.
const PLAIN = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ", ى: "ي", ة: "ه" };

// Give a text without its case, accents and spare spaces.
function fold(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}ـ]/gu, "");
  return bare.replace(/[^\0-~]/g, (letter) => PLAIN[letter] ?? letter).replace(/\s+/g, " ").trim();
}

// Give a function that reads one column's cell from the row with a number. A column that is absent is empty.
function cellsOf(table, name) {
  const place = table.columns.findIndex((column) => column.name === name);
  return (row) => table.rows[row][place] ?? "";
}
