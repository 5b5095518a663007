// The server's addresses, and the page's own. All of the page's state is in its address.

export const FILTERS = [
  "source", "start", "end", "since", "until", "near", "within", "bbox", "min_confidence", "exact", "all",
];

export const state = () => Object.fromEntries(new URLSearchParams(location.search));

function query(values) {
  const given = Object.entries(values).filter(([, value]) => value !== "" && value != null);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const pageAddress = (changes) => `./${query({ ...state(), ...changes })}`;

export const apiAddress = (path, values = {}) => `api/${path}${query(values)}`;

export const searchOf = (values) => Object.fromEntries(["q", ...FILTERS].map((name) => [name, values[name]?.trim()]));

export const hitAddress = (hit) => pageAddress({ open: hit.source_id, word: hit.id, t: hit.at });

export const thumbnail = (hit) =>
  apiAddress(`sources/${hit.source_id}/thumbnail`, { time: hit.at, polygon: hit.polygon.flat(), word: hit.id });

export async function get(path, values, signal) {
  const response = await fetch(apiAddress(path, values), { signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server does not answer. Is `indexer serve` still running?");
  });
  if (response.ok) return response.json();
  const json = response.headers.get("Content-Type") === "application/json";
  throw new Error(json ? (await response.json()).detail : await response.text());
}

export function go(address, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new Event("moved"));
}
