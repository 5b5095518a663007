// A source's lines beside the picture, five minutes at a time, following the player.

import { get } from "./api.js";
import { element } from "./dom.js";
import { timecode, wallClock } from "./format.js";

export class Transcript {
  #part = null;
  #loading = false;
  #time = 0;

  constructor(source, signal, seek) {
    Object.assign(this, { source, signal, seek });
    this.list = element("div", { class: "lines" });
    const title = source.duration ? "Transcript" : "Text in this picture";
    this.element = element("section", { class: "transcript" }, element("h2", {}, title), this.list);
  }

  #stamp(time) {
    const { kind, recorded } = this.source;
    if (kind !== "stream") return timecode(time);
    return wallClock(new Date(Date.parse(`${recorded.slice(0, 23)}Z`) + 1000 * time).toISOString()).slice(11);
  }

  async #load(time) {
    this.#loading = true;
    try {
      const { start, end, lines } = await get(`sources/${this.source.id}/transcript`, { time }, this.signal);
      const { duration } = this.source;
      const rows = lines.map(({ time, text }) =>
        element(
          duration ? "button" : "p",
          { onclick: () => duration && this.seek(time) },
          duration > 0 && element("time", {}, this.#stamp(time)),
          element("span", { dir: "auto" }, text),
        ),
      );
      const turn = (to, text) => element("button", { class: "turn", onclick: () => this.seek(to) }, text);
      this.#part = { start, end, lines, rows };
      this.list.replaceChildren(
        start > 0 ? turn(2 * start - end, "Earlier") : "",
        ...(rows.length ? rows : [element("p", { class: "none" }, "No text was read here.")]),
        end < duration ? turn(end, "Later") : "",
      );
      this.#loading = false;
      this.follow(this.#time);
    } catch (error) {
      this.#loading = false;
      this.list.replaceChildren(element("p", { class: "none" }, error.message));
    }
  }

  follow(time) {
    this.#time = time;
    if (this.#loading) return;
    if (!this.#part || time < this.#part.start || time >= this.#part.end) return this.#load(time);
    const { lines, rows } = this.#part;
    const latest = lines.findLast((line) => line.time <= time + 0.01)?.time;
    if (!this.source.duration || latest === this.#part.latest) return;
    this.#part.latest = latest;
    rows.forEach((row, n) => row.classList.toggle("now", lines[n].time === latest));
    const first = this.list.querySelector(".now");
    if (first) requestAnimationFrame(() => this.list.scrollTo(0, first.offsetTop - this.list.clientHeight / 3));
  }
}
