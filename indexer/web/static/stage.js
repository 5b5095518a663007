// The picture in the player: the file itself where the browser plays it, else single frames and converted pieces.

import { apiAddress, get, thumbnail } from "./api.js";
import { element } from "./dom.js";

const INSIDE_FRAME = 0.002; // Seconds. A frame's own start may round to the frame before.

function polygonAt(hit, time) {
  if (!hit.path.length || Math.abs(time - hit.at) < 2 * INSIDE_FRAME) return hit.polygon;
  const later = hit.path.findIndex(([moment]) => moment > time);
  if (later <= 0) return hit.path.at(later)[1];
  const [[early, before], [late, after]] = hit.path.slice(later - 1, later + 1);
  const share = (time - early) / (late - early);
  const turn = hit.panorama ? Math.round((before[0][0] - after[0][0]) / hit.picture_size[0]) * hit.picture_size[0] : 0;
  return before.map(([x, y], n) => [x + share * (after[n][0] + turn - x), y + share * (after[n][1] - y)]);
}

// A little wider than the word, so that the line does not cover its letters.
function padded([a, b, c, d], least) {
  const angle = Math.atan2(b[1] - a[1], b[0] - a[0]);
  const pad = Math.max(least, 0.12 * Math.hypot(d[0] - a[0], d[1] - a[1]));
  const [x, y] = [pad * Math.cos(angle), pad * Math.sin(angle)];
  const moves = [[y - x, -x - y], [x + y, y - x], [x - y, x + y], [-x - y, x - y]];
  return [a, b, c, d].map((point, n) => point.map((value, axis) => value + moves[n][axis]));
}

const shows = ({ boxed: [start, end] }, time) => !end || (start <= time + INSIDE_FRAME && time < end - INSIDE_FRAME);

// `changed` is called when the time or the playing changes, and `trouble` with a message for the user.
export class Stage {
  time = 0;
  playing = false;
  hits = [];
  chosen = null;
  turn = 0; // Degrees to the right of the chosen word, in a panorama.
  #file = null; // A video element with the file itself, once that is known to play.
  #playback = null;
  #video = null; // The one that is playing, with `offset` seconds between its clock and the source's.
  #loading = false;
  #stale = false;

  constructor(source, signal, changed, trouble) {
    Object.assign(this, { source, signal, changed, trouble });
    this.canPlay = source.kind === "video";
    this.boxes = element("svg", { "aria-hidden": "true" });
    this.element = element("div", { class: `stage ${source.kind}` }, element("span"), this.boxes);
    signal.addEventListener("abort", () => this.#video?.pause());
    if (this.canPlay) this.#playback = this.#tryFile();
  }

  #address(route, values) {
    return apiAddress(`sources/${this.source.id}/${route}`, values);
  }

  #load(src, offset) {
    const video = Object.assign(element("video", { playsinline: true, preload: "auto", src }), { offset });
    const follow = (_, frame) => {
      if (video === this.#video && this.playing) this.#arrive(video, Math.max(0, frame.mediaTime + offset));
      video.requestVideoFrameCallback(follow);
    };
    video.requestVideoFrameCallback(follow);
    return new Promise((resolve) => {
      video.onloadeddata = () => resolve(video);
      video.onerror = () => resolve(null);
    });
  }

  async #tryFile() {
    const playback = await get(`sources/${this.source.id}/playback`, {}, this.signal).catch(() => null);
    const video = playback?.direct && (await this.#load(this.#address("media"), -playback.origin));
    // With sound that it can play, a browser reports no error for a picture that it cannot.
    if (video?.videoWidth) {
      const [width, height] = this.hits[0]?.picture_size ?? [video.videoWidth, video.videoHeight];
      if (Math.abs(video.videoWidth / video.videoHeight / (width / height) - 1) < 0.02) this.#file = video;
      video.onended = () => this.pause();
    }
    return playback;
  }

  // Puts a picture on the stage together with the boxes of its moment, so that the two never disagree.
  #arrive(picture, time, boxed = true) {
    if (this.element.firstChild !== picture) this.element.firstChild.replaceWith(picture);
    const hits = boxed ? this.hits.filter((hit) => shows(hit, time)) : [];
    if (hits.length) this.boxes.setAttribute("viewBox", `0 0 ${hits[0].picture_size.join(" ")}`);
    const box = (hit) => {
      const points = padded(polygonAt(hit, time), (4 * hit.picture_size[0]) / (this.element.clientWidth || 900));
      return element("polygon", { points, class: hit === this.chosen && "chosen" });
    };
    this.boxes.replaceChildren(...hits.map(box));
    this.element.dataset.time = time;
    if (!this.playing) return;
    this.time = time;
    this.changed();
  }

  // One picture is fetched at a time; a drag along the timeline then shows only where it has got to.
  async #showStill() {
    if ((this.#stale = this.#loading)) return;
    const { time, chosen, turn, source } = this;
    const facing = source.panorama && chosen && shows(chosen, time);
    if (source.kind === "stream" && !chosen) return;
    const src =
      source.kind === "stream"
        ? thumbnail(chosen)
        : this.#address(facing ? "view" : "picture", { time, ...(facing && { polygon: polygonAt(chosen, time), turn }) });
    const still = element("img", { src, alt: "The picture at this moment" });
    this.#loading = true;
    try {
      await still.decode();
      if (!this.playing) this.#arrive(still, time, !facing && source.kind !== "stream");
    } catch {
      const answer = await fetch(src).then((response) => response.json()).catch(() => null);
      this.trouble(answer?.detail ?? "The picture could not be fetched. Is `indexer serve` still running?");
    }
    this.#loading = false;
    if (this.#stale) this.#showStill();
  }

  seek(time) {
    this.time = Math.max(0, Math.min(time, this.source.duration - 0.01));
    if (this.playing) this.play();
    else this.#showStill();
    this.changed();
  }

  pause() {
    this.playing = false;
    this.#video?.pause();
    this.changed();
  }

  async play() {
    this.#video?.pause();
    if (this.time > this.source.duration - 0.1) this.time = 0;
    this.playing = true;
    this.changed();
    const [start, playback] = [this.time, await this.#playback];
    const video = this.#file ?? (playback && (await this.#piece(start)));
    if (this.playing && this.time === start) this.#run(video, start, playback);
  }

  #piece(time) {
    return this.#load(this.#address("piece", { time }), time);
  }

  #run(video, start, playback) {
    if (this.signal.aborted) return;
    if (!video) {
      this.pause();
      return this.trouble("This part could not be converted for the browser.");
    }
    this.#video = video;
    if (video === this.#file) video.currentTime = start - video.offset + INSIDE_FRAME;
    else {
      const end = start + playback.piece;
      const next = end < this.source.duration - 0.1 && this.#piece(end);
      video.onended = async () => {
        const following = await next;
        if (this.#video === video && this.playing) next ? this.#run(following, end, playback) : this.pause();
      };
    }
    video.play().catch(() => {}); // A seek or a pause may cut in.
  }
}
