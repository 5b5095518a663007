// Where the camera stood, on the user's tiles or on nothing but a scale.

import { get, go, hitAddress, pageAddress } from "./api.js";
import { element } from "./dom.js";
import { fileName } from "./format.js";

const SIGHT_METRES = 14;
const METRES_A_DEGREE = 111195;
let settings;

function sightLine({ latitude, longitude, bearing }) {
  const [angle, reach] = [(bearing * Math.PI) / 180, SIGHT_METRES / METRES_A_DEGREE];
  const east = (reach * Math.sin(angle)) / Math.cos((latitude * Math.PI) / 180);
  return [[latitude, longitude], [latitude + reach * Math.cos(angle), longitude + east]];
}

function draw(map, hits, track) {
  if (track.length > 1) L.polyline(track, { className: "track", interactive: false }).addTo(map);
  for (const hit of hits.flatMap((sign) => [...(sign.views ?? []), sign])) {
    if (hit.bearing != null) L.polyline(sightLine(hit), { className: "sight", interactive: false }).addTo(map);
    // Leaflet would take a string for HTML.
    const label = element("span", {}, element("b", {}, hit.text), element("br"), fileName(hit.source));
    L.circleMarker([hit.latitude, hit.longitude], { radius: hits.includes(hit) ? 8 : 5, className: "point" })
      .bindTooltip(label, { direction: "top", offset: [0, -8] })
      .on("click", () => go(hitAddress(hit)))
      .addTo(map);
  }
  if (!hits.length) L.circleMarker(track[0], { radius: 8, className: "point", interactive: false }).addTo(map);
}

function searchInside(map) {
  const seen = map.getBounds();
  const whole = seen.getEast() - seen.getWest() >= 180;
  const [west, east] = whole ? [-180, 180] : [seen.getSouthWest(), seen.getNorthEast()].map((at) => at.wrap().lng);
  const bbox = [west, seen.getSouth(), east, seen.getNorth()].map((degrees) => degrees.toFixed(5));
  go(pageAddress({ bbox, near: null, within: null, limit: null }));
}

export async function mapOf({ hits, track = [], searchable = false }, signal) {
  const { tiles } = (settings ??= await get("settings", {}, signal));
  const canvas = element("div", { class: "map" });
  let map;
  // Leaflet measures its element, so it starts once that is on the page.
  const watcher = new ResizeObserver(() => {
    if (!canvas.clientWidth) return;
    if (map) return map.invalidateSize();
    map = L.map(canvas, { attributionControl: Boolean(tiles), maxZoom: 20, zoomAnimation: false });
    if (tiles) {
      const attribution = `Tiles: ${new URL(tiles.replace("{s}.", "")).hostname}`;
      L.tileLayer(tiles, { maxNativeZoom: 19, maxZoom: 20, attribution }).addTo(map);
    }
    L.control.scale().addTo(map);
    const points = [...hits.map((hit) => [hit.latitude, hit.longitude]), ...track];
    map.fitBounds(points, { padding: [36, 36], maxZoom: 18 });
    draw(map, hits, track);
  });
  watcher.observe(canvas);
  signal.addEventListener("abort", () => {
    watcher.disconnect();
    map?.remove();
  });
  const caption = element(
    "figcaption",
    {},
    "A point is where the camera stood, and its line the way to the word.",
    !tiles && " Serve with --tiles for a background.",
    searchable && element("button", { class: "quiet", onclick: () => searchInside(map) }, "Search this area"),
  );
  return element("figure", { class: "places" }, canvas, caption);
}
