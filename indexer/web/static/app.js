// Shows the view that the address names, and keeps the address in step with the search form.

import { FILTERS, go, pageAddress, state } from "./api.js";
import { element, notice } from "./dom.js";
import { playerView } from "./player.js";
import { resultsView } from "./results.js";
import { sourcesView } from "./sources.js";

const TYPING_MS = 60;
const [form, main, busy, filters, toggle] = ["form", "main", "#busy", "#filters", "#show-filters"].map((selector) =>
  document.querySelector(selector),
);
let shown = new AbortController(); // Aborted when its view is replaced, which ends the view's timers and listeners.
let coming = shown;
let typing;

async function show(scroll = 0) {
  const now = state();
  if (coming !== shown) coming.abort();
  const own = (coming = new AbortController());
  const active = FILTERS.filter((name) => now[name]).length;
  toggle.textContent = active ? `Filters · ${active}` : "Filters";
  document.title = now.q ? `${now.q} – indexer` : "indexer";
  busy.hidden = false;
  let view;
  try {
    view = await (now.open ? playerView : now.q?.trim() ? resultsView : sourcesView)(now, own.signal);
  } catch (error) {
    const retry = element("button", { onclick: () => show() }, "Try again");
    view = notice("That did not work", error.message, element("br"), retry);
    view.classList.add("error");
  }
  if (own.signal.aborted) return;
  shown.abort();
  shown = own;
  main.replaceChildren(view);
  busy.hidden = true;
  scrollTo(0, scroll);
}

function fillForm() {
  const now = state();
  for (const input of form.querySelectorAll("input")) {
    if (input.type === "checkbox") input.checked = Boolean(now[input.name]);
    else if (input.value !== (now[input.name] ?? "")) input.value = now[input.name] ?? "";
  }
}

function search() {
  clearTimeout(typing);
  const [now, typed] = [state(), new FormData(form)];
  const values = Object.fromEntries(["q", ...FILTERS].map((name) => [name, typed.get(name)]));
  // Refining a search replaces it in the history, so that Back does not step through every letter.
  go(pageAddress({ ...values, open: null, word: null, t: null, limit: null, page: null }), Boolean(now.q && !now.open));
}

form.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MS);
};
form.onkeydown = (event) => {
  if (event.key !== "Enter" || event.target.tagName !== "INPUT" || event.isComposing) return;
  event.preventDefault();
  search();
};
toggle.onclick = () => toggle.setAttribute("aria-expanded", !(filters.hidden = !filters.hidden));
document.querySelector("#clear-filters").onclick = () =>
  go(pageAddress(Object.fromEntries(FILTERS.map((name) => [name, null]))));

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='./']");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState({ scroll: scrollY }, "");
  go(link.getAttribute("href"));
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.tagName === "INPUT") return;
  event.preventDefault();
  form.q.select();
});
for (const name of ["moved", "popstate"]) {
  addEventListener(name, (event) => {
    fillForm();
    show(event.state?.scroll ?? (state().limit && !state().open ? scrollY : 0));
  });
}
history.scrollRestoration = "manual";
if (state().open) form.q.blur();
fillForm();
show();
