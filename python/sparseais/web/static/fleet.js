// SPDX-License-Identifier: GPL-3.0-or-later
// The ships as the page holds them, and where they were at the time shown.

const IS_FILE = Boolean(byId("api/ships"));
const REQUEST_PATIENCE_MS = 15000;
// The numbers of one point of a track. The server sends the first six; X and Y are Mercator's.
const [TIME, LAT, LON, KNOTS, COURSE, HEADING, X, Y, POINT] = [0, 1, 2, 3, 4, 5, 6, 7, 8];
const TAIL_S = 3600;
const LIVE_POINT_SPACING_S = 15;

// A report holds the answers that a server would give. Null if there is none.
async function get(path) {
  if (IS_FILE) return JSON.parse(byId(path)?.textContent ?? "null");
  const response = await fetch(path, { signal: AbortSignal.timeout(REQUEST_PATIENCE_MS) });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

const radians = (degrees) => (degrees * Math.PI) / 180;
const mercatorX = (lon) => lon / 360 + 0.5;
const mercatorY = (lat) =>
  0.5 - Math.asinh(Math.tan(radians(Math.max(-85, Math.min(85, lat))))) / (2 * Math.PI);
const pointOf = (time, lat, lon, ...way) => [
  time,
  lat,
  lon,
  ...way,
  mercatorX(lon),
  mercatorY(lat),
];

const fleet = {
  ships: new Map(),
  alerts: [],
  about: null,
  status: {},
  dated: false,
  epoch: null,
  serial: 0,
  now: 0,
  // What the user has asked for. `time` is null for the present, or for all of a recording.
  time: null,
  chosen: null,
  query: "",
  categories: new Set(),
  // The ships that are there at that time, and those of them that pass the filters.
  present: [],
  shown: [],
};

function takeChanges(changes) {
  for (const key of ["epoch", "serial", "now", "dated", "alerts", "about"])
    fleet[key] = changes[key] ?? fleet[key];
  for (const row of changes.ships) {
    const old = fleet.ships.get(row.mmsi),
      ship = { ...row, legs: old?.legs ?? [] };
    if (row.place)
      ship.last = pointOf(row.placed, ...row.place, row.speed, row.course, row.heading);
    if (old?.last && ship.last && old.placed !== ship.placed) extendTrack(ship, old.last);
    fleet.ships.set(row.mmsi, ship);
  }
  if (!fleet.about.live) return;
  for (const ship of fleet.ships.values())
    if (ship.last_heard < fleet.now - fleet.about.gone_s) fleet.ships.delete(ship.mmsi);
}

function extendTrack(ship, before) {
  const leapt =
    ship.verdict !== "ok" && L.latLng(ship.place).distanceTo([before[LAT], before[LON]]) > 1000;
  if (!ship.legs.length) ship.legs.push([...before]);
  if (leapt) ship.legs.push([]);
  const leg = ship.legs.at(-1);
  // The last point is always the latest, and gives way until it is far enough from the one before.
  if (leg.length >= 2 * POINT && leg.at(-POINT) - leg.at(-2 * POINT) < LIVE_POINT_SPACING_S)
    leg.length -= POINT;
  leg.push(...ship.last);
  while (leg.length > POINT && leg[TIME] < ship.placed - TAIL_S) leg.splice(0, POINT);
  while (ship.legs[0].at(-POINT) < ship.placed - TAIL_S) ship.legs.shift();
}

function takeTracks(tracks) {
  for (const [mmsi, legs] of Object.entries(tracks)) {
    const ship = fleet.ships.get(Number(mmsi));
    if (!ship) continue;
    ship.legs = legs
      .map((sent) => {
        const leg = [];
        for (let at = 0; at < sent.length; at += X) leg.push(...pointOf(...sent.slice(at, at + X)));
        return leg;
      })
      .sort((one, other) => one[TIME] - other[TIME]);
  }
}

// Between two points of a leg, or at its end for a while. Null if the ship was not heard then.
function pointAt(ship, time) {
  const leg = ship.legs.findLast((each) => each[TIME] <= time);
  if (!leg || time > leg.at(-POINT) + fleet.about.gone_s) return null;
  const after =
    d3.bisector((k) => leg[k * POINT]).right(d3.range(leg.length / POINT), time) * POINT;
  const point = leg.slice(after - POINT, after);
  if (after === leg.length || Math.abs(leg[after + LON] - point[LON]) > 180) return point;
  const share = (time - point[TIME]) / (leg[after] - point[TIME]);
  for (const part of [TIME, LAT, LON, X, Y])
    point[part] += share * (leg[after + part] - point[part]);
  return point;
}

// Those of a network's stations that have a position.
const networkStations = () =>
  (fleet.status.stations ?? []).filter(({ latitude }) => known(latitude));

const shownTime = () => fleet.time ?? fleet.now;
const showsAll = () => fleet.time === null && !fleet.about.live;
const stands = (alert) => showsAll() || (alert.since <= shownTime() && shownTime() < alert.until);
const gravity = (kind) =>
  fleet.about.verdicts.length - (fleet.about.verdicts.indexOf(kind) + 1 || Infinity);

function matches(ship, words) {
  const fields = [
    ship.name,
    padded(ship.mmsi, 9),
    ship.callsign,
    ship.imo,
    ship.country,
    ship.type,
    ship.destination,
  ];
  const text = [...fields, VERDICTS[ship.alarm]].join(" ").toLowerCase();
  return words.every((word) => text.includes(word) || word === ship.flag?.toLowerCase());
}

// Gives each ship `at`, its point, and `alarm`, its verdict, as of the time shown.
function placeFleet() {
  const time = fleet.time,
    alarms = new Map();
  for (const { mmsi, kind } of fleet.about.live ? [] : fleet.alerts.filter(stands))
    if (gravity(kind) > gravity(alarms.get(mmsi))) alarms.set(mmsi, kind);
  fleet.present = [];
  for (const ship of fleet.ships.values()) {
    ship.at = time === null ? ship.last : pointAt(ship, time);
    ship.alarm =
      alarms.get(ship.mmsi) ?? (time === null && ship.verdict !== "ok" ? ship.verdict : null);
    const unplaced =
      !ship.last && ship.first_heard <= time && time < ship.last_heard + fleet.about.gone_s;
    if (time === null || ship.at || unplaced) fleet.present.push(ship);
  }
  const words = fleet.query.toLowerCase().split(/\s+/).filter(Boolean),
    { categories } = fleet;
  fleet.shown = fleet.present.filter(
    (ship) =>
      (!categories.size || categories.has(ship.category)) &&
      (!words.length || matches(ship, words)),
  );
}

// From the station, as of the time shown: degrees and km.
function seenFromStation(ship) {
  if (!fleet.about.station || !ship.at) return null;
  const [lat, lon] = fleet.about.station,
    [start, end, east] = [lat, ship.at[LAT], ship.at[LON] - lon].map(radians);
  const ahead = Math.cos(start) * Math.sin(end) - Math.sin(start) * Math.cos(end) * Math.cos(east);
  const bearing = (Math.atan2(Math.sin(east) * Math.cos(end), ahead) * 180) / Math.PI;
  return {
    bearing: (bearing + 360) % 360,
    km: L.latLng(lat, lon).distanceTo([ship.at[LAT], ship.at[LON]]) / 1000,
  };
}

function destination([lat, lon], bearing, km) {
  const [start, course, arc] = [radians(lat), radians(bearing), (km * 1000) / L.CRS.Earth.R];
  const sine = Math.sin(start) * Math.cos(arc) + Math.cos(start) * Math.sin(arc) * Math.cos(course);
  const east = Math.atan2(
    Math.sin(course) * Math.sin(arc) * Math.cos(start),
    Math.cos(arc) - Math.sin(start) * sine,
  );
  return [(Math.asin(sine) * 180) / Math.PI, lon + (east * 180) / Math.PI];
}
