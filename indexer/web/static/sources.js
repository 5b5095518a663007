// What is indexed, with the latest words of live streams.

import { apiAddress, get, hitAddress, pageAddress } from "./api.js";
import { badge, code, element, image, notice } from "./dom.js";
import { counted, fileName, timecode, wallClock } from "./format.js";

const REFRESH_MS = 1500;

function cover({ id, kind, duration }) {
  if (kind === "stream") return element("span", { class: "no-picture" }, "Stream");
  return image(apiAddress(`sources/${id}/picture`, { time: Math.min(duration / 3, 1), side: 320 }));
}

function row(source) {
  const facts = [
    source.duration ? timecode(source.duration) : "Photo",
    counted(source.words, "word"),
    source.recorded && wallClock(source.recorded).slice(0, 16),
    source.track[0]?.slice(1).map((degrees) => degrees.toFixed(4)).join(", "),
  ];
  const href = pageAddress({ open: source.id, page: null });
  return element(
    "li",
    {},
    element("a", { class: "cover", href, tabindex: -1, "aria-hidden": "true" }, cover(source)),
    element(
      "div",
      {},
      element("a", { class: "name", href, title: source.source }, fileName(source.source)),
      element(
        "div",
        { class: "facts" },
        source.live && badge("live", "live"),
        !source.finished && !source.live && badge(source.kind === "stream" ? "no signal" : "unfinished", "near"),
        source.panorama && badge("360°"),
        facts.filter(Boolean).map((fact) => element("span", {}, fact)),
        source.gaps.length > 0 && badge(counted(source.gaps.length, "gap")),
      ),
      source.latest.length > 0 &&
        element("div", { class: "latest" }, source.latest.map((w) => element("a", { href: hitAddress(w) }, w.parts[1]))),
    ),
  );
}

export async function sourcesView(now, signal) {
  const page = Number(now.page ?? 0);
  const view = element("div", { class: "home" });
  let rows = new Map(); // By their JSON: only what has changed is drawn again.

  function fill({ sources, more }) {
    const fresh = new Map(sources.map((s) => [JSON.stringify(s), rows.get(JSON.stringify(s)) ?? row(s)]));
    if (view.firstChild && [...fresh.keys()].join() === [...rows.keys()].join()) return;
    rows = fresh;
    if (!sources.length) {
      return view.replaceChildren(notice("Nothing is indexed yet", "Run ", code("indexer ingest video.mp4"), ", and it will appear here."));
    }
    const turn = (to, text) => element("a", { class: "button", href: pageAddress({ page: to || null }) }, text);
    view.replaceChildren(
      element("p", { class: "summary" }, "Type to search these sources, or open one to read along."),
      element("ul", { class: "sources" }, [...rows.values()]),
      element("nav", { class: "pages" }, page > 0 && turn(page - 1, "Newer"), more && turn(page + 1, "Older")),
    );
  }

  async function refresh() {
    if (signal.aborted) return;
    // A failure leaves the list as it was, and the next round tries again.
    if (!document.hidden) await get("sources", { page }, signal).then(fill, () => {});
    setTimeout(refresh, REFRESH_MS);
  }

  fill(await get("sources", { page }, signal));
  setTimeout(refresh, REFRESH_MS);
  return view;
}
