// Building elements. Text only ever becomes text nodes and attribute values, never markup.

export function element(tag, attributes = {}, ...children) {
  const drawn = ["svg", "polygon"].includes(tag);
  const made = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

export const notice = (title, ...advice) =>
  element("div", { class: "notice", role: "status" }, element("h2", {}, title), element("p", {}, ...advice));

export const code = (text) => element("code", {}, text);

export const badge = (text, kind = "", title = null) => element("span", { class: `badge ${kind}`, title }, text);

export function image(src, attributes = {}) {
  const made = element("img", { loading: "lazy", alt: "", ...attributes, src });
  made.onerror = () => made.replaceWith(element("span", { class: "no-picture" }, "No picture"));
  return made;
}
