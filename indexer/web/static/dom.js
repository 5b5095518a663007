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

const AT_ONCE = 2;
const waiting = new Map(); // Pictures that are in view, and their addresses.
let loading = 0;

// Each picture costs the server a decoding. Asked for all at once, they would hold up the next search.
function loadNext() {
  for (const [made, src] of waiting) {
    if (loading >= AT_ONCE) return;
    waiting.delete(made);
    if (!made.isConnected) continue;
    loading += 1;
    const done = () => ((loading -= 1), loadNext());
    made.addEventListener("load", done);
    made.addEventListener("error", done);
    made.src = src;
  }
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (target.src) watcher.unobserve(target);
      else if (isIntersecting) waiting.set(target, target.dataset.src);
      else waiting.delete(target);
    }
    loadNext();
  },
  { rootMargin: "200px" },
);

export function image(src, attributes = {}) {
  const made = element("img", { alt: "", ...attributes, "data-src": src });
  made.onerror = () => made.replaceWith(element("span", { class: "no-picture" }, "No picture"));
  watcher.observe(made);
  return made;
}
