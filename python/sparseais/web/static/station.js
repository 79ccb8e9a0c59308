// SPDX-License-Identifier: GPL-3.0-or-later
// The station: its state, its feeds, and its figures over one period or two.

const SPANS = { Hour: 3600, Day: 86400, Month: 30 * 86400 };
const MOST_BINS = 800;
// A bin that has only just begun gives no rate.
const LEAST_RATE_S = 10;
// For one kind of chart: the title, the unit, a bin's value, and the least range of its axis.
const SERIES = [
  [
    "Messages a minute",
    "",
    (bin) => (bin.seconds < LEAST_RATE_S ? null : (60 * bin.messages) / bin.seconds),
  ],
  ["Ships", "", (bin) => bin.ships],
  [
    "Heard only by the ship memory",
    "%",
    (bin) => (bin.messages ? (100 * bin.aided) / bin.messages : null),
  ],
  ["Mean Eb/N0", " dB", (bin) => bin.snr_db, 4],
  ["Noise floor", " dBFS", (bin) => bin.noise_dbfs, 4],
  ["Gain", " dB", (bin) => bin.gain_db, 4],
  ["Tuner error", " ppm", (bin) => bin.ppm, 2],
];
const periods = { span: null, drawing: 0 };

async function historyOf(step) {
  const { columns, rows } = await get(`api/history/${step}`),
    first = fleet.about.first ?? Infinity;
  return rows.map((row) => {
    const bin = Object.fromEntries(columns.map((name, k) => [name, row[k]]));
    // The station heard only a part of its first bin, and of its last.
    const from = first > bin.start && first < bin.start + step ? first : bin.start;
    return Object.assign(bin, {
      seconds: Math.max(1, Math.min(bin.start + step, fleet.now) - from),
    });
  });
}

function reachOf(bins) {
  const fans = bins.map((bin) => bin.reach_km).filter(Boolean);
  return fans.length ? fans[0].map((_, sector) => d3.max(fans, (fan) => fan[sector])) : null;
}

function startStation() {
  const whole = fleet.now - fleet.about.first,
    { live } = fleet.about;
  const spans = Object.entries(SPANS).filter(([, seconds]) => live || seconds < whole);
  if (!live) spans.push(["All", whole]);
  const choose = (chosen, seconds) => {
    for (const each of byId("spans").children) each.ariaCurrent = each === chosen ? "true" : null;
    periods.span = seconds;
    setEnds();
  };
  byId("spans").append(
    ...spans.map(([title, seconds]) =>
      el("button", { onclick: ({ target }) => (choose(target, seconds), drawHistory()) }, title),
    ),
  );
  choose(byId("spans").children[live ? 0 : spans.length - 1], spans.at(live ? 0 : -1)[1]);
  byId("periods").hidden = spans.length < 2;
  byId("compare").onchange = () => {
    // All of a recording leaves nothing to compare it with.
    if (periods.span === whole && spans.length > 1)
      choose(byId("spans").children[spans.length - 2], spans.at(-2)[1]);
    setEnds();
  };
  byId("periods").onchange = drawHistory;
}

const endField = (which) => byId(`end-${which}`).querySelector("input");

function setEnds() {
  ["a", "b"].forEach((which, k) => {
    byId(`end-${which}`).hidden = !byId("compare").checked || !fleet.dated;
    endField(which).valueAsNumber = Math.ceil((fleet.now - k * periods.span) / 60) * 60000;
  });
}

// The finest bins that still reach back to the start of each period.
async function periodsToShow() {
  const { span: seconds } = periods,
    comparing = byId("compare").checked;
  const ends = comparing
    ? ["a", "b"].map((which) => endField(which).valueAsNumber / 1000 || fleet.now)
    : [fleet.now];
  const steps = fleet.about.steps_s.filter(
    (step, k, all) => seconds / step <= MOST_BINS || k === all.length - 1,
  );
  const oldest = (await historyOf(steps.at(-1)))[0]?.start,
    start = Math.max(Math.min(...ends) - seconds, oldest + steps.at(-1));
  for (const step of steps) {
    const bins = await historyOf(step);
    if (bins[0]?.start > start && step !== steps.at(-1)) continue;
    return ends.map((end, k) => ({
      step,
      end,
      shift: ends[0] - end,
      ink: k ? "second" : "accent",
      bins: bins.filter((bin) => bin.start + step > end - seconds && bin.start <= end),
    }));
  }
}

function seriesPlot(shown, [, unit, value, least], width) {
  const lines = shown.map(({ bins, step, shift, end }) => {
    const byStart = new Map(bins.map((bin) => [bin.start, bin]));
    const at = (start) =>
      1000 * (Math.max(end - periods.span, Math.min(start + step / 2, end)) + shift);
    // A live station leaves no bin while it is off, and a recording none while all is silent.
    return d3
      .range(bins[0]?.start ?? 0, (bins.at(-1)?.start ?? -1) + 1, step)
      .map((start) => [at(start), byStart.has(start) ? value(byStart.get(start)) : null]);
  });
  const values = lines
    .flat()
    .map(([, y]) => y)
    .filter(known);
  const svg = plot(
    width,
    220,
    timeScale(shown[0].end - periods.span, shown[0].end),
    linear(least ? values : [0, 1, ...values], "", least),
  );
  lines.forEach((points, k) => {
    addLine(svg, points, shown[k].ink, { shaded: !least });
    addDots(
      svg,
      points.filter(
        ([, y], n) => known(y) && !known(points[n - 1]?.[1]) && !known(points[n + 1]?.[1]),
      ),
      shown[k].ink,
      5,
    );
  });
  addReading(
    svg,
    lines[0].filter(([, y]) => known(y)),
    ([ms, y]) => `${clock(ms / 1000, periods.span > 86400)} · ${Number(y.toFixed(1))}${unit}`,
  );
  return svg.node();
}

function comparison(shown) {
  const mean = (bins, key) => d3.mean(bins, (bin) => bin[key] ?? undefined);
  const figures = [
    [
      "Messages a minute",
      1,
      (bins) => (60 * d3.sum(bins, (bin) => bin.messages)) / d3.sum(bins, (bin) => bin.seconds),
    ],
    [`Ships in ${span(shown[0].step)}`, 1, (bins) => mean(bins, "ships")],
    ["Furthest, km", 1, (bins) => d3.max(reachOf(bins) ?? [])],
    ["Mean range by direction, km", 1, (bins) => d3.mean(reachOf(bins) ?? [])],
    ["Mean Eb/N0, dB", 0, (bins) => mean(bins, "snr_db")],
    ["Noise floor, dBFS", 0, (bins) => mean(bins, "noise_dbfs")],
  ];
  const rows = figures.map(([title, relative, figure]) => {
    const [a, b] = shown.map(({ bins }) => (bins.length ? figure(bins) : null)),
      change = relative ? (100 * (a - b)) / b : a - b;
    const told =
      known(a) && known(b) && Number.isFinite(change)
        ? `${change > 0 ? "+" : ""}${fixed(change, 1 - relative, relative ? "%" : " dB")}`
        : "";
    return [title, fixed(a, 1), fixed(b, 1), told];
  });
  return table(
    ["", el("span", {}, el("i.swatch.a"), "A"), el("span", {}, el("i.swatch.b"), "B"), "A over B"],
    rows.filter(([, a, b]) => a || b),
  );
}

async function drawHistory() {
  const turn = ++periods.drawing,
    shown = await periodsToShow(),
    parent = byId("history"),
    draws = [];
  if (turn !== periods.drawing) return;
  const { scrollTop } = byId("view-station"),
    all = shown.flatMap(({ bins }) => bins);
  parent.replaceChildren();
  const add = (...parts) => draws.push(panel(parent, "section", ...parts));
  if (shown.length > 1) {
    const empty = shown.findIndex(({ bins }) => !bins.length);
    add(
      "Side by side",
      empty < 0
        ? "Times are UTC. The charts lay B over A."
        : `Nothing was heard in period ${"AB"[empty]}.`,
      () => comparison(shown),
    );
  }
  const fans = shown.map(({ bins, ink }) => [ink, reachOf(bins)]).filter(([, reach]) => reach);
  if (fans.length) {
    add(
      "Range by direction",
      `The furthest confirmed position in each ${fleet.about.sector_deg}°.`,
      (width) => polarPlot(width, fans),
    );
    parent.lastChild.id = "reach";
  }
  for (const series of all.length > 1 ? SERIES : []) {
    const [title, unit, value, least] = series,
      values = all.map(value).filter(known);
    const note =
      title === "Ships"
        ? `Heard in each ${span(shown[0].step)}.`
        : `Mean ${fixed(d3.mean(shown[0].bins.map(value).filter(known)) ?? NaN, 1, unit)}.`.replace(
            /.*NaN.*/,
            "",
          );
    if (least ? values.length : values.some(Boolean))
      add(title, note, (width) => seriesPlot(shown, series, width));
  }
  for (const draw of draws) draw();
  byId("view-station").scrollTop = scrollTop;
}

function drawState() {
  const { status, about } = fleet,
    troubles = status.troubles ?? [];
  const notes = [status.health === "starting" && status.health_text, ...(status.notes ?? [])];
  if (status.selection) notes.push(`Only ${status.selection}.`);
  if (about.station) notes.push(`The station is at ${position(about.station)}.`);
  else if (!status.stations) notes.push("For ranges, give the station's position with --station.");
  refill(
    byId("state"),
    el("h2", {}, status.source ?? about.title),
    status.health === "ok" && !troubles.length && el("p.good", {}, "Receiving. Nothing is wrong."),
    el(
      "p",
      {},
      notes
        .filter(Boolean)
        .map((text) => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, "."))
        .join(" "),
    ),
    pairs("dl.tiles", [
      ["Ships", count(status.ships)],
      ["Messages", count(status.messages)],
      ["A minute", count(status.messages_per_min)],
      ["By ship memory", status.aided_messages > 0 && count(status.aided_messages)],
      ["Failed bursts", status.failed_bursts > 0 && count(status.failed_bursts)],
      ["Noise floor", fixed(status.noise_dbfs, 1, " dBFS")],
      ["Gain", fixed(status.gain_db, 1, " dB")],
      ["Tuner error", fixed(status.ppm, 1, " ppm")],
      ["Bytes a burst", count(status.bytes_per_burst)],
      ["Up for", known(status.uptime_s) && span(status.uptime_s)],
      ...Object.entries(status.counters ?? {}).map(([name, number]) => [
        name[0].toUpperCase() + name.slice(1),
        number > 0 && count(number),
      ]),
    ]),
  );
  drawNetwork(status.stations ?? []);
  drawFeeds(status.feeds ?? []);
}

function drawNetwork(stations) {
  byId("network").hidden = !stations.length;
  const row = ({ name, state, trouble, latitude, longitude }) => [
    el("span", {}, name, trouble && el("div.dim", {}, trouble)),
    el(trouble ? "span.bad" : "span.good", {}, state),
    known(latitude) && position([latitude, longitude]),
  ];
  refill(
    byId("network"),
    el("h2", {}, "Stations"),
    table(["Station", "State", "Position"], stations.map(row)),
  );
}

function drawFeeds(feeds) {
  byId("feeds").hidden = !feeds.length;
  const state = (feed) =>
    el({ up: "span.good", down: "span.bad" }[feed.state] ?? "span", {}, feed.state);
  refill(
    byId("feeds"),
    el("h2", {}, "Feeds"),
    table(
      ["Feed", "State", "Sent", "Waiting", "Dropped"],
      feeds.map((feed) => [
        el("span", {}, feed.name, feed.error && el("div.dim", {}, feed.error)),
        state(feed),
        ...[feed.sent, feed.queued, feed.dropped].map(count),
      ]),
    ),
  );
}
