// A hit as a card, and its line with the match marked.

import { hitAddress, thumbnail } from "./api.js";
import { badge, element, image } from "./dom.js";
import { counted, when, where } from "./format.js";

export function markedLine({ parts: [before, match, after] }) {
  const lead = before.length > 24 ? `…${before.slice(-22).replace(/^\S*\s/, "")}` : before;
  return element("span", { class: "line", dir: "auto" }, lead, element("mark", {}, match), after);
}

export const notes = (hit) => [
  hit.match === "near" && badge("near match", "near", "Read as something else, but the evidence allows your query"),
  hit.read_as !== hit.text && badge(`read as ${hit.read_as}`),
  hit.repeats > 1 && badge(`×${hit.repeats}`, "", "Seen again and again, close together"),
  hit.views?.length > 0 && badge(counted(hit.views.length + 1, "view"), "", "The same sign in other pictures"),
];

export function card(hit) {
  const lasts = hit.end > hit.start && `${(hit.end - hit.start).toFixed(1)} s`;
  return element(
    "a",
    { class: "card", href: hitAddress(hit) },
    element("span", { class: "thumbnail" }, image(thumbnail(hit))),
    markedLine(hit),
    element(
      "span",
      { class: "facts" },
      element("b", {}, when(hit)),
      [lasts, where(hit)].filter(Boolean).map((fact) => element("span", {}, fact)),
      notes(hit),
    ),
  );
}
