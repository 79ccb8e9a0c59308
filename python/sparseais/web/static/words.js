// SPDX-License-Identifier: GPL-3.0-or-later
"use strict";
// Elements and words. Text enters the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const known = (value) => value !== null && value !== undefined;

function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(
    ...children.flat().filter((child) => known(child) && child !== false && child !== ""),
  );
  return element;
}

// Leaves the old elements in place if nothing changed, so that a click or a selection survives.
function refill(parent, ...children) {
  const fresh = el("div", {}, ...children);
  if (fresh.innerHTML === parent.innerHTML) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.value;
  parent.replaceChildren(...fresh.childNodes);
  if (focused)
    [...parent.querySelectorAll("button")]
      .find(({ value }) => value === focused)
      ?.focus({ preventScroll: true });
}

const VERDICTS = {
  distress: "Distress",
  clone: "Clone",
  jump: "Jump",
  shared_transmitter: "Shared transmitter",
  elsewhere: "Signal from elsewhere",
  test: "Beacon test",
};
const CATEGORIES = {
  cargo: "Cargo",
  tanker: "Tanker",
  passenger: "Passenger",
  fast: "High-speed",
  fishing: "Fishing",
  service: "Service",
  pleasure: "Pleasure",
  other: "Other",
  aid: "Aid",
  base: "Base",
  aircraft: "Aircraft",
  beacon: "Beacon",
};
const STATUSES = [
  "Under way",
  "At anchor",
  "Not under command",
  "Restricted manoeuvrability",
  "Constrained by draught",
  "Moored",
  "Aground",
  "Fishing",
  "Sailing",
  null,
  null,
  "Towing astern",
  "Pushing ahead",
  null,
  "Beacon active",
];
const METRES_PER_MILE = 1852;

const count = (number) => (known(number) ? Math.round(number).toLocaleString("en") : null);
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const fixed = (value, digits, unit = "") =>
  known(value) ? value.toFixed(digits).replace(/^-(?=0\.?0*$)/, "") + unit : null;
const padded = (number, digits) => String(number).padStart(digits, "0");
const nameOf = (ship) => ship.name ?? padded(ship.mmsi, 9);
const swatch = (colour) => el("i.swatch", { style: `background: ${colour}` });
const badge = (kind) => el(`span.badge.${kind}`, {}, VERDICTS[kind]);

function span(seconds) {
  if (seconds < 100) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} d`;
}

// UTC, or for a recording without a clock the time from its start.
function clock(time, withDate = false) {
  const date = new Date(time * 1000);
  if (Number.isNaN(date.getTime())) return "";
  const text = date.toISOString();
  if (!fleet.dated) return `${Math.floor(time / 3600)}:${text.slice(14, 19)}`;
  return (withDate ? `${text.slice(0, 10)} ` : "") + text.slice(11, 19);
}

function degreesAndMinutes(degrees, sides, digits) {
  const minutes = Number((Math.abs(degrees) * 60).toFixed(digits)),
    rest = minutes % 60;
  const part = rest || digits ? `${rest < 10 ? "0" : ""}${rest.toFixed(digits)}′` : "";
  return `${Math.floor(minutes / 60)}°${part}${sides[Number(degrees < 0)]}`;
}
const position = ([lat, lon]) =>
  `${degreesAndMinutes(lat, "NS", 3)} ${degreesAndMinutes(lon, "EW", 3)}`;

// Pairs without a value are left out.
function pairs(selector, entries) {
  const rows = entries.filter(([, value]) => known(value) && value !== false);
  const pair = ([name, value]) => [el("dt", {}, name), el("dd", {}, value)];
  const group = selector === "dl.tiles" ? (entry) => el("div", {}, pair(entry)) : pair;
  return rows.length ? el(selector, {}, rows.flatMap(group)) : null;
}

function table(headings, rows) {
  const line = (tag, cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(tag, {}, cell)),
    );
  return el(
    "div.scrolls",
    {},
    el(
      "table",
      {},
      line("th", headings),
      rows.map((cells) => line("td", cells)),
    ),
  );
}

const colours = new Map();
function colour(name) {
  if (!colours.has(name))
    colours.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
  return colours.get(name);
}

// A browser may refuse storage, above all to a file.
function remembered(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(`sparseais-${key}`, JSON.stringify(value));
    return JSON.parse(localStorage.getItem(`sparseais-${key}`));
  } catch {
    return null;
  }
}
