"use strict";
const byId = (id) => document.getElementById(id);

// Text is only ever added as text nodes, so nothing scraped can become markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function linked(url, ...children) {
  if (!/^https?:\/\//i.test(url ?? "")) return make("span", {}, ...children);
  return make("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, ...children);
}
