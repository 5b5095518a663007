// Hits, grouped by source, with a map of those that have a place.

import { FILTERS, get, pageAddress, searchOf } from "./api.js";
import { card } from "./cards.js";
import { element, notice } from "./dom.js";
import { counted, fileName, folder } from "./format.js";
import { mapOf } from "./map.js";

const FIRST = 24;
const MOST = 2000;

function group(hits) {
  const { source, source_id } = hits[0];
  const heading = element(
    "h2",
    { title: source },
    element("a", { href: pageAddress({ open: source_id }) }, fileName(source)),
    hits.length > 1 && element("small", {}, folder(source)),
  );
  const cards = element("div", { class: "cards" }, hits.map(card));
  return element("section", { class: hits.length > 1 ? "group many" : "group" }, heading, cards);
}

export async function resultsView(now, signal) {
  const limit = Number(now.limit ?? FIRST);
  const { hits, more } = await get("search", { ...searchOf(now), limit }, signal);
  if (!hits.length) {
    const advice = !/[\p{L}\p{N}]/u.test(now.q)
      ? "A search needs letters or digits."
      : FILTERS.some((name) => now[name])
        ? "Filters are narrowing this search. Loosen or clear them to look further."
        : "Try fewer words, or part of a word. Case, accents and spaces do not matter.";
    return notice(`No hits for “${now.q}”`, advice);
  }
  const groups = Map.groupBy(hits, (hit) => hit.source_id);
  const placed = hits.filter((hit) => hit.latitude != null);
  const summary = `${more ? "The best " : ""}${counted(hits.length, "hit")} in ${counted(groups.size, "source")}`;
  const further = { class: "button more", href: pageAddress({ limit: Math.min(2 * limit, MOST) }) };
  return element(
    "div",
    { class: placed.length ? "results with-map" : "results" },
    element(
      "div",
      {},
      element("p", { class: "summary", role: "status" }, summary),
      element("div", { class: "groups" }, [...groups.values()].map(group)),
      more && (limit < MOST ? element("a", further, "Show more") : notice("There are more", "Filter to reach them.")),
    ),
    placed.length > 0 && (await mapOf({ hits: placed, searchable: true }, signal)),
  );
}
