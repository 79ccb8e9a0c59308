// SPDX-License-Identifier: GPL-3.0-or-later
// All that is known of the chosen ship.

const card = { key: null };

function startCard() {
  const close = el(
    "button.icon",
    { id: "close", ariaLabel: "Back to the list", onclick: () => choose(null) },
    "✕",
  );
  Object.assign(card, { top: el("div"), facts: el("div"), plots: el("div") });
  byId("card").append(el("div.top", {}, card.top, close), card.facts, card.plots);
}

const headed = (title, body) => (body ? [el("h3", {}, title), body] : []);

function drawCard(ship) {
  const { at } = ship,
    seen = seenFromStation(ship),
    last = fleet.time === null;
  const alerts = fleet.alerts
    .filter((alert) => alert.mmsi === ship.mmsi && stands(alert))
    .slice(0, 5);
  if (!alerts.length && ship.alarm) alerts.push({ kind: ship.alarm, evidence: ship.evidence });
  const [month, day, hour, minute] = ship.eta ?? [];
  const eta =
    month &&
    `${d3.time.format.utc("%-d %b")(new Date(Date.UTC(2000, month - 1, day)))}${known(hour) ? ` ${padded(hour, 2)}:${padded(minute ?? 0, 2)} UTC` : ""}`;
  const [bearing, sigma, mirror] = ship.bearing ?? [];
  refill(
    card.top,
    el("h2", {}, nameOf(ship)),
    el(
      "p.dim",
      {},
      swatch(`var(--${ship.category})`),
      [ship.type ?? "Type not yet heard", ship.virtual && "virtual", ship.country]
        .filter(Boolean)
        .join(" · "),
    ),
  );
  refill(
    card.facts,
    alerts.map(({ kind, evidence }) => el(`p.evidence.${kind}`, {}, badge(kind), evidence)),
    !at &&
      el(
        "p.dim",
        {},
        ship.last ? "It was not heard at this time." : "It has not given its position.",
      ),
    pairs("dl.tiles", [
      ["Speed", fixed(at?.[KNOTS], 1, " kn")],
      ["Course", fixed(at?.[COURSE], 0, "°")],
      ["Heading", fixed(at?.[HEADING], 0, "°")],
      ["Range", seen && fixed(seen.km, Number(seen.km < 100), " km")],
    ]),
    headed(
      "Voyage",
      pairs("dl.facts", [
        ["Position", at && position([at[LAT], at[LON]])],
        ["Status", last && STATUSES[ship.status]],
        ["Destination", ship.destination],
        ["ETA", eta],
        ["Draught", fixed(ship.draught, 1, " m")],
      ]),
    ),
    headed(
      "Identity",
      pairs("dl.facts", [
        ["MMSI", padded(ship.mmsi, 9)],
        ["Call sign", ship.callsign],
        ["IMO", ship.imo],
        ["Size", ship.length_m && `${[ship.length_m, ship.beam_m].filter(Boolean).join(" × ")} m`],
        ["Transponder", ship.transponder && `Class ${ship.transponder}`],
      ]),
    ),
    headed(
      "Reception",
      pairs("dl.facts", [
        [
          "Last heard",
          fleet.about.live
            ? `${span(fleet.now - ship.last_heard)} ago`
            : clock(ship.last_heard, true),
        ],
        ["Messages", count(ship.messages)],
        ["Heard only by the ship memory", ship.aided > 0 && count(ship.aided)],
        ["Eb/N0", fixed(ship.snr_db, 1, " dB")],
        ["Level", fixed(ship.level_dbfs, 1, " dBFS")],
        ["Carrier", fixed(ship.freq_offset_hz, 0, " Hz off")],
        ["Bearing of its position", fixed(seen?.bearing, 1, "°")],
        [
          "Bearing of its signal",
          known(bearing) &&
            `${bearing.toFixed(1)}°${known(sigma) ? ` ± ${sigma.toFixed(1)}°` : ""}${known(mirror) ? ` or ${mirror.toFixed(1)}°` : ""}`,
        ],
        ["Heard by", ship.stations?.join(", ") || null],
        [
          "Located at",
          known(ship.fix_lat) &&
            `${position([ship.fix_lat, ship.fix_lon])} ± ${count(ship.fix_sigma_m)} m`,
        ],
        [
          "From its position",
          known(ship.fix_lat) &&
            `${count(L.latLng(ship.place).distanceTo([ship.fix_lat, ship.fix_lon]))} m`,
        ],
        [
          "Latest checks",
          ship.checks && `${ship.checks[1] - ship.checks[0]} of ${ship.checks[1]} agree`,
        ],
      ]),
    ),
  );
  drawCardPlots(ship);
}

async function drawCardPlots(ship) {
  const width = card.plots.clientWidth,
    key = `${ship.mmsi} ${ship.messages} ${width}`;
  if (key === card.key) return;
  if (!card.key?.startsWith(`${ship.mmsi} `)) card.plots.replaceChildren();
  card.key = key;
  const [levels, burst] = await Promise.all(
    ["levels", "waveform"].map((kind) => get(`api/${kind}/${ship.mmsi}`).catch(() => null)),
  );
  if (key !== card.key) return;
  const leftOut =
    IS_FILE &&
    known(ship.snr_db) &&
    !burst &&
    el("small", {}, "This file holds waveforms for 100 ships. `sparseais view` has them all.");
  card.plots.replaceChildren(
    ...headed("Level history", levels?.length > 1 && levelPlot(levels, width)),
    ...headed("Its last burst", burst ? waveformPlots(burst, width, 90) : leftOut),
  );
}

function levelPlot(levels, width) {
  const points = levels.map(([time, snr, level, aided]) => [time * 1000, snr, level, aided]),
    aided = points.filter((point) => point[3]);
  const svg = plot(
    width,
    130,
    timeScale(...d3.extent(levels, ([time]) => time)),
    linear(
      points.map(([, snr]) => snr),
      " dB",
      6,
    ),
  );
  addLine(svg, points, "accent", { width: 1, opacity: 0.35 });
  addDots(svg, points, "accent", 4);
  addDots(svg, aided, "second", 5);
  addReading(svg, points, ([ms, snr, level]) =>
    [clock(ms / 1000), `${snr} dB`, fixed(level, 1, " dBFS")].filter(Boolean).join(" · "),
  );
  return el(
    "div",
    { id: "levels" },
    svg.node(),
    aided.length > 0 && el("small", {}, swatch("var(--second)"), "needed the ship memory"),
  );
}
