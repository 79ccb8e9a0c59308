// SPDX-License-Identifier: GPL-3.0-or-later
// What only a receiver of waveforms can show: slots, levels, bearings and bursts.

const FRAME_SLOTS = 2250,
  SLOTS_ACROSS = 75;
const SLOT_KINDS = {
  accent: "decoded",
  second: "needed the ship memory",
  pleasure: "collision, decoded",
  alarm: "collision, lost",
  other: "failed its CRC",
};
const signals = { frame: null, burst: null };

// By slot, the bursts that took it.
function slotsOf(frame, channel) {
  const slots = new Map();
  for (const [on, first, length, mmsi, collided, aided] of frame.bursts)
    for (const slot of on === channel ? d3.range(first, first + length) : [])
      slots.set(slot, [...(slots.get(slot) ?? []), { mmsi, collided, aided }]);
  return slots;
}

function kindOfSlot(bursts) {
  const lost = bursts.some(({ mmsi }) => mmsi === null);
  if (bursts.length > 1 || bursts[0].collided) return lost ? "alarm" : "pleasure";
  return lost ? "other" : bursts[0].aided ? "second" : "accent";
}

function slotMap(frame, channel, width) {
  const slots = slotsOf(frame, channel),
    cell = width / SLOTS_ACROSS,
    ratio = Math.max(2, devicePixelRatio);
  const canvas = el("canvas.slots", {
    width: width * ratio,
    height: ((cell * FRAME_SLOTS) / SLOTS_ACROSS) * ratio,
  });
  const pen = canvas.getContext("2d");
  pen.scale(ratio * cell, ratio * cell);
  for (let slot = 0; slot < FRAME_SLOTS; slot++) {
    const bursts = slots.get(slot),
      mine = bursts?.some(({ mmsi }) => known(mmsi) && mmsi === fleet.chosen);
    pen.fillStyle = colour(mine ? "ink" : bursts ? kindOfSlot(bursts) : "raised");
    pen.fillRect(slot % SLOTS_ACROSS, Math.floor(slot / SLOTS_ACROSS), 0.86, 0.86);
  }
  const collisions = [...slots.values()].filter(
    (bursts) => bursts.length > 1 || bursts[0].collided,
  ).length;
  const usual = `${Math.round((100 * slots.size) / FRAME_SLOTS)}% of slots taken, ${plural(collisions, "collision")}`,
    reading = el("span.dim", {}, usual);
  const slotAt = ({ offsetX, offsetY }) =>
    Math.floor(offsetY / cell) * SLOTS_ACROSS + Math.floor(offsetX / cell);
  canvas.onmousemove = (event) => {
    const senders = slots
      .get(slotAt(event))
      ?.map(({ mmsi }) =>
        known(mmsi) ? nameOf(fleet.ships.get(mmsi) ?? { mmsi }) : "not decoded",
      );
    reading.textContent = `slot ${slotAt(event)}: ${senders?.join(" and ") ?? "free"}`;
  };
  canvas.onmouseleave = () => (reading.textContent = usual);
  canvas.onclick = (event) => choose(slots.get(slotAt(event))?.[0].mmsi ?? null);
  return el(
    "div",
    { style: `width: ${width}px` },
    el("p", {}, el("b", {}, `Channel ${channel} `), reading),
    canvas,
  );
}

function slotMaps(frames, width) {
  const nearest = frames.findLast((frame) => frame.start <= shownTime()) ?? frames[0];
  const fullest = frames.reduce((best, frame) =>
    frame.bursts.length > best.bursts.length ? frame : best,
  );
  const frame =
    frames.find(({ start }) => start === signals.frame) ??
    (fleet.time === null ? fullest : nearest);
  const channels = [
    ...new Set(frames.flatMap(({ bursts }) => bursts.map(([channel]) => channel))),
  ].sort();
  const onchange = ({ target }) => (
    (signals.frame = frames[target.selectedIndex].start),
    drawSignals()
  );
  const chooser = el(
    "select",
    { ariaLabel: "Minute", onchange },
    frames.map((each) =>
      el(
        "option",
        { selected: each === frame },
        `From ${clock(Math.max(0, Math.round(each.start)), true)}`,
      ),
    ),
  );
  const kinds = new Set(
    channels.flatMap((channel) => [...slotsOf(frame, channel).values()].map(kindOfSlot)),
  );
  const legend = Object.entries(SLOT_KINDS).filter(([name]) => kinds.has(name));
  if (fleet.ships.has(fleet.chosen)) legend.push(["ink", nameOf(fleet.ships.get(fleet.chosen))]);
  const each =
    width > 760 && channels.length > 1 ? Math.floor((width - 17) / 2) : Math.min(width, 760);
  return [
    el(
      "div.bar",
      {},
      frames.length > 1 && chooser,
      legend.map(([name, text]) => el("span", {}, swatch(`var(--${name})`), text)),
      !frame.numbered &&
        el(
          "span.dim",
          {},
          "Slots are counted from the first burst: the minute's start is not known.",
        ),
    ),
    el(
      "div.bar",
      {},
      channels.map((channel) => slotMap(frame, channel, each)),
    ),
  ];
}

// Points are x, y, MMSI, and whether the bearing was a mismatch.
function burstPlot(width, points, x, y, tell) {
  const svg = plot(width, 280, x, y);
  if (x.ticks && y.ticks)
    addLine(
      svg,
      [
        [0, 0],
        [360, 360],
      ],
      "dim",
      { width: 1, opacity: 0.5 },
    );
  addDots(
    svg,
    points.filter((point) => !point[3]),
    "accent",
    4,
    0.55,
  );
  addDots(
    svg,
    points.filter((point) => point[3]),
    "alarm",
    5,
  );
  addDots(
    svg,
    points.filter((point) => point[2] === fleet.chosen),
    "ink",
    6,
  );
  addReading(
    svg,
    points,
    (point) => `${nameOf(fleet.ships.get(point[2]) ?? { mmsi: point[2] })} · ${tell(point)}`,
    (point) => choose(point[2]),
  );
  return svg.node();
}

function levelByRange(sightings, width) {
  const points = sightings.map(([mmsi, , km, snr, , mismatch]) => [
    Math.max(km, 0.1),
    snr,
    mmsi,
    mismatch,
  ]);
  const [near, far] = d3.extent(points, ([km]) => km),
    scale = d3.scale.log().domain([near / 1.2, far * 1.2]);
  const ticks = scale.ticks().filter((km) => /^[125]/.test(km.toExponential(0)));
  const x = {
    scale,
    ticks: ticks.length > 1 ? ticks : scale.ticks(),
    format: (km) => `${Number(km.toPrecision(2))} km`,
  };
  return burstPlot(
    width,
    points,
    x,
    linear(
      points.map(([, snr]) => snr),
      " dB",
      6,
    ),
    ([km, snr]) => `${km} km · ${snr} dB`,
  );
}

function bearingByClaim(sightings, width) {
  const compass = () => ({
    scale: d3.scale.linear().domain([0, 360]),
    ticks: d3.range(0, 361, 90),
    format: (degrees) => `${degrees}°`,
  });
  const points = sightings.map(([mmsi, claimed, , , measured, mismatch]) => [
    claimed,
    measured,
    mmsi,
    mismatch,
  ]);
  return burstPlot(
    width,
    points,
    compass(),
    compass(),
    ([claimed, measured]) => `reports ${claimed}°, heard from ${measured}°`,
  );
}

async function drawSignals() {
  const { frames, sightings, bursts } = await get("api/signals"),
    parent = byId("view-signals"),
    draws = [];
  const ship =
    fleet.ships.get(fleet.chosen) ??
    [...fleet.ships.values()].reduce((a, b) => (b.messages > a?.messages || !a ? b : a), null);
  const offered = [
    ...bursts,
    ...(ship ? [[String(ship.mmsi), `The last of ${nameOf(ship)}`]] : []),
  ];
  const asked =
    offered.find(([key]) => key === signals.burst) ??
    (known(fleet.chosen) ? null : offered.find(([, title]) => !/fail/i.test(title)));
  const key = (asked ?? offered.at(-1))?.[0],
    burst = key && (await get(`api/waveform/${key}`)),
    { scrollTop } = parent;
  if (parent.hidden) return;
  parent.replaceChildren();
  const add = (id, selector, ...parts) => (
    draws.push(panel(parent, selector, ...parts)),
    (parent.lastChild.id = id)
  );
  const located = sightings.filter((sighting) => known(sighting[4]));
  if (frames.length)
    add(
      "slots",
      "section.wide",
      "Slot map",
      "One minute of each channel. A row is two seconds.",
      (width) => slotMaps(frames, width),
    );
  if (sightings.length)
    add(
      "level",
      located.length ? "section" : "section.wide",
      "Level against distance",
      "Eb/N0 of each burst. Choose a point to pick out its ship.",
      (width) => levelByRange(sightings, width),
    );
  if (located.length)
    add(
      "bearings",
      "section",
      "Measured against reported bearing",
      "Off the diagonal, a signal comes from elsewhere than its position.",
      (width) => bearingByClaim(located, width),
    );
  const onchange = ({ target }) => ((signals.burst = target.value), drawSignals());
  const chooser = el(
    "select",
    { ariaLabel: "Burst", onchange },
    offered.map(([value, title]) => el("option", { value, selected: value === key }, title)),
  );
  if (burst || bursts.length)
    add("burst", "section.wide", "A burst beside its sparse rebuild", "", (width) => [
      el("div.bar", {}, chooser),
      burst ? waveformPlots(burst, width, 120) : el("p", {}, "Its waveform is not kept here."),
    ]);
  for (const draw of draws) draw();
  parent.scrollTop = scrollTop;
}
