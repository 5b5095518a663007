// Times, names and places as people read them.

export function timecode(seconds) {
  const whole = Math.floor(seconds + 0.001);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export const isFile = (source) => /^(\/(?!dev\/)|[A-Za-z]:\\|\\\\)/.test(source);

export const fileName = (source) => (isFile(source) ? source.split(/[/\\]/).pop() : source);

export const folder = (source) => source.slice(0, -fileName(source).length);

export const wallClock = (iso) => iso.slice(0, 19).replace("T", " ");

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const when = (hit) => (!isFile(hit.source) ? wallClock(hit.time) : hit.end ? timecode(hit.start) : "Photo");

export function where(hit) {
  const point = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"][Math.round(hit.bearing / 45) % 8];
  const away = hit.distance >= 1000 ? `${(hit.distance / 1000).toFixed(1)} km` : `${Math.round(hit.distance)} m`;
  return [hit.distance != null && `${away} away`, hit.bearing != null && `looking ${point} (${hit.bearing}°)`]
    .filter(Boolean)
    .join(", ");
}
