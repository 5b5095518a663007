// One source: its picture at a hit, a timeline with the other hits, and its transcript.

import { get, pageAddress, searchOf } from "./api.js";
import { card, markedLine, notes } from "./cards.js";
import { element } from "./dom.js";
import { counted, fileName, timecode, when, where } from "./format.js";
import { mapOf } from "./map.js";
import { Stage } from "./stage.js";
import { Transcript } from "./transcript.js";

const MOST_HITS = 500;
const STEP_SECONDS = 2;
const TURN_DEGREES = 30;

async function hitsIn(now, signal) {
  const asked = { ...searchOf(now), limit: MOST_HITS, source_id: now.open };
  const { hits, more } = now.q?.trim() ? await get("search", asked, signal) : { hits: [] };
  // A link may name a word that is no hit, or one that is past the limit.
  if (now.word && !hits.some((hit) => hit.id === Number(now.word))) {
    const showing = await get(`sources/${now.open}/words`, { time: now.t }, signal);
    hits.push(...showing.filter((word) => word.id === Number(now.word)));
  }
  return { hits: hits.sort((a, b) => a.start - b.start), more };
}

async function otherViews(now, signal) {
  if (!now.q?.trim() || !(now.near || now.bbox)) return [];
  const { hits } = await get("search", { ...searchOf(now), limit: now.limit ?? 24 }, signal);
  const isThis = (hit) => hit.id === Number(now.word);
  return hits.map((sign) => [sign, ...sign.views]).find((views) => views.some(isThis))?.filter((v) => !isThis(v)) ?? [];
}

function timeline(source, hits, stage, choose) {
  const attributes = { type: "range", min: 0, max: source.duration, step: "any", "aria-label": "Time" };
  const slider = element("input", { ...attributes, oninput: () => stage.seek(Number(slider.value)) });
  const marks = hits.map((hit) => {
    const title = `${hit.text} at ${when(hit)}`;
    const mark = element("button", { class: hit.match, title, tabindex: -1, onclick: () => choose(hit) });
    mark.style.left = `${(100 * hit.start) / source.duration}%`;
    mark.style.width = `${(100 * (hit.end - hit.start)) / source.duration}%`;
    return mark;
  });
  return { slider, marks, element: element("div", { class: "timeline" }, element("div", {}, marks), slider) };
}

export async function playerView(now, signal) {
  const [source, { hits, more }, views] = await Promise.all([
    get(`sources/${encodeURIComponent(now.open)}`, {}, signal),
    hitsIn(now, signal),
    otherViews(now, signal),
  ]);
  const button = (text, title, onclick) => element("button", { title, "aria-label": title, onclick }, text);
  const [clock, about] = ["clock", "about"].map((name) => element("div", { class: name }));
  const warning = element("p", { class: "warning", role: "alert", hidden: true });
  const toggle = () => stage.canPlay && (stage.playing ? stage.pause() : stage.play());
  const play = element("button", { class: "play", onclick: toggle });
  const stage = new Stage(source, signal, changed, (text) => Object.assign(warning, { hidden: false, textContent: text }));
  const transcript = new Transcript(source, signal, jump);
  const line = timeline(source, hits, stage, choose);
  let remembering;
  stage.hits = hits;

  function changed() {
    line.slider.value = stage.time;
    clock.textContent = `${timecode(stage.time)} / ${timecode(source.duration)}`;
    play.setAttribute("aria-label", stage.playing ? "Pause" : "Play");
    transcript.follow(stage.time);
    clearTimeout(remembering);
    const address = () => pageAddress({ word: stage.chosen?.id, t: Number(stage.time.toFixed(4)) || null });
    remembering = setTimeout(() => signal.aborted || history.replaceState(null, "", address()), 200);
  }

  function describe(hit) {
    const place = hits.indexOf(hit);
    Object.assign(stage, { chosen: hit, turn: 0 });
    line.marks.forEach((mark, n) => mark.classList.toggle("chosen", n === place));
    const facts = [hit.match && `Hit ${place + 1} of ${hits.length}${more ? " or more" : ""}`, when(hit), where(hit)];
    const spans = facts.filter(Boolean).map((fact) => element("span", {}, fact));
    about.replaceChildren(markedLine(hit), element("div", { class: "facts" }, spans, notes(hit)));
  }

  function choose(hit, time = hit.at) {
    describe(hit);
    stage.seek(time);
  }

  // A stream has no pictures but its words' snapshots.
  async function jump(time) {
    const words = source.kind === "stream" ? await get(`sources/${source.id}/words`, { time: time + 0.2 }, signal) : [];
    if (words.length) describe(words.at(-1));
    stage.seek(time);
  }

  function step(by) {
    const { chosen, time } = stage;
    const onIt = hits.includes(chosen) && chosen.start <= time + 0.01 && time <= chosen.end;
    const beside = by > 0 ? hits.find((hit) => hit.start > time) : hits.findLast((hit) => hit.start < time);
    const next = onIt ? hits[hits.indexOf(chosen) + by] : beside;
    if (hits.length) choose(next ?? hits.at(by > 0 ? 0 : -1));
  }

  function turn(by) {
    stage.turn = (stage.turn + by * TURN_DEGREES) % 360;
    stage.seek(stage.time);
  }

  const slide = (by) => (source.duration ? stage.seek(stage.time + by * STEP_SECONDS) : turn(by));
  const keys = { n: () => step(1), p: () => step(-1), " ": toggle, ArrowRight: () => slide(1), ArrowLeft: () => slide(-1) };
  const onKey = (event) => {
    const taken = event.target.matches(event.key === " " ? "input:not([type=range]), button" : "input:not([type=range]), .map");
    if (taken || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  addEventListener("keydown", onKey, { signal });

  const first = hits.find((hit) => hit.id === Number(now.word)) ?? (!now.t && hits[0]);
  if (first) choose(first, Number(now.t ?? first.at));
  else jump(Number(now.t ?? 0));

  const turning = source.panorama && hits.length > 0;
  const controls = element(
    "div",
    { class: "controls" },
    stage.canPlay && play,
    source.duration > 0 && [clock, line.element],
    turning && [button("↶", "Turn left", () => turn(-1)), button("↷", "Turn right", () => turn(1))],
    hits.length > 1 && [button("‹", "Previous hit (P)", () => step(-1)), button("›", "Next hit (N)", () => step(1))],
  );
  const hints = [hits.length > 1 && "N and P: next and previous hit", stage.canPlay && "Space: play"].filter(Boolean);
  const track = source.track.map(([, ...position]) => position);
  const back = element("a", { href: pageAddress({ open: null, word: null, t: null }) }, now.q ? "‹ Results" : "‹ Sources");
  return element(
    "div",
    { class: "player" },
    element("div", { class: "heading" }, back, element("h1", { title: source.source }, fileName(source.source))),
    element(
      "div",
      { class: "screen" },
      stage.element,
      warning,
      controls,
      about,
      element("p", { class: "hints" }, hints.join(" · ")),
      views.length > 0 && [
        element("h2", {}, `The same sign in ${counted(views.length, "other picture")}`),
        element("div", { class: "cards" }, views.map(card)),
      ],
    ),
    element(
      "aside",
      {},
      transcript.element,
      track.length > 0 && (await mapOf({ hits: hits.filter((hit) => hit.latitude != null), track }, signal)),
    ),
  );
}
