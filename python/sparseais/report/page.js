// SPDX-License-Identifier: GPL-3.0-or-later
"use strict";

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const ships = new Map(data.ships.map((ship) => [ship.mmsi, ship]));
const BLUE = "#2474b5", RED = "#c62f2f", AMBER = "#f0a202", GREY = "#8a99a6", INK = "#1d2b36";
const NO_STATION = "This needs the station's position: pass --station.";
let chosen = null;

const title = (mmsi) => `${String(mmsi).padStart(9, "0")} ${ships.get(mmsi)?.name ?? ""}`.trim();
// Plotly reads tags in its text.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const axis = (text, more) => ({ title: { text }, gridcolor: "#edf1f4", zeroline: false, ...more });
const east = ([degrees, km]) => km * Math.sin((degrees * Math.PI) / 180);
const north = ([degrees, km]) => km * Math.cos((degrees * Math.PI) / 180);

function explain(id, why) {
  element(id).classList.add("empty");
  element(id).textContent = why;
}

function draw(id, traces, layout, config) {
  const chart = element(id), fresh = !chart.data;
  Plotly.react(
    chart,
    traces,
    {
      margin: { l: 52, r: 12, t: 24, b: 44 },
      font: { family: "system-ui, sans-serif", color: INK },
      showlegend: false,
      hovermode: "closest",
      uirevision: "kept",
      ...layout,
    },
    {
      responsive: true,
      displaylogo: false,
      // Named one by one, since Plotly's own set has a button that uploads the chart.
      modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
      ...config,
    },
  );
  if (fresh) chart.on("plotly_click", ({ points }) => points[0].customdata && choose(points[0].customdata));
}

function markers(items, x, y, marker) {
  return {
    mode: "markers",
    x: items.map(x),
    y: items.map(y),
    customdata: items.map((item) => item.mmsi),
    hovertext: items.map((item) => plain(title(item.mmsi))),
    hoverinfo: "text+x+y",
    marker,
  };
}

// One trace for many lines, which null keeps apart.
function lines(paths, line) {
  const joined = (part) => paths.flatMap((path) => [...path.map(part), null]);
  return { mode: "lines", x: joined(east), y: joined(north), hoverinfo: "skip", line };
}

function burstMarkers(points, x, y) {
  const layer = (keep, marker) => markers(points.filter(keep), x, y, marker);
  return [
    layer((point) => !point.mismatch, { color: BLUE, size: 4, opacity: 0.5 }),
    layer((point) => point.mmsi === chosen, { color: AMBER, size: 11 }),
    layer((point) => point.mismatch, { color: RED, size: 7, symbol: "x" }),
  ];
}

function drawMap() {
  const placed = data.ships.filter((ship) => ship.track.length);
  if (!placed.length) return explain("map", "No ship gave its position.");
  const last = (ship) => ship.track.at(-1);
  const ranges = placed.map((ship) => last(ship)[1]).sort((a, b) => a - b);
  // A few wild positions must not shrink the rest to a dot.
  const usual = ranges[Math.floor(0.9 * (ranges.length - 1))];
  const edge = 1.1 * Math.max(0.1, ...ranges.filter((km) => km <= 3 * usual));
  const group = (members, color, size) => [
    lines(members.map((ship) => ship.track), { color, width: 1.5 }),
    markers(members, (ship) => east(last(ship)), (ship) => north(last(ship)), { color, size }),
  ];
  const suspects = placed.filter((ship) => ship.suspect);
  const rays = suspects.filter((ship) => ship.measured_deg !== null);
  const traces = [
    lines(rays.map((ship) => [[0, 0], [ship.measured_deg, edge]]), { color: RED, width: 2, dash: "6px,4px" }),
    ...group(placed.filter((ship) => ship.mmsi === chosen), AMBER, 17),
    ...group(placed.filter((ship) => !ship.suspect), BLUE, 7),
    ...group(suspects, RED, 9),
  ];
  if (data.station) {
    const marker = { color: INK, size: 12, symbol: "triangle-up" };
    traces.push({ mode: "markers", x: [0], y: [0], hovertext: "Station", hoverinfo: "text", marker });
  }
  const named = placed.filter((ship) => ship.mmsi === chosen || (ship.suspect && suspects.length < 6));
  const label = (ship) => ({
    x: east(last(ship)), y: north(last(ship)), yshift: -18, showarrow: false,
    bgcolor: "#ffffffcc", font: { color: ship.suspect ? RED : INK },
    text: plain(ship.name || title(ship.mmsi)),
  });
  const from = data.station ? "of the station" : "of the fleet's middle";
  draw("map", traces, {
    dragmode: "pan",
    annotations: named.map(label),
    xaxis: axis(`km east ${from}`, { range: [-edge, edge], hoverformat: ".1f" }),
    yaxis: axis("km north", { range: [-edge, edge], hoverformat: ".1f", scaleanchor: "x" }),
  });
}

function drawReach() {
  if (!data.station) return explain("reach", NO_STATION);
  if (!data.reach_km.some(Boolean)) return explain("reach", "No ship gave its position.");
  const bars = {
    type: "barpolar",
    r: data.reach_km,
    theta: data.reach_km.map((_, sector) => (sector + 0.5) * data.sector_deg),
    marker: { color: BLUE, opacity: 0.75, line: { color: "white", width: 1 } },
    hovertemplate: "%{r:.1f} km at %{theta}<extra></extra>",
  };
  const polar = { angularaxis: { direction: "clockwise", rotation: 90 }, radialaxis: { nticks: 5 } };
  draw("reach", [bars], { polar, margin: { l: 30, r: 30, t: 30, b: 24 } }, { displayModeBar: false });
}

function drawLevel() {
  if (!data.station) return explain("level", NO_STATION);
  const points = data.points.filter((point) => point.snr !== null && point.km > 0);
  if (!points.length) return explain("level", "No burst has both a level and a position.");
  draw("level", burstMarkers(points, (point) => point.km, (point) => point.snr), {
    xaxis: axis("claimed range, km", { type: "log", dtick: "D2", tickformat: "~g", hoverformat: ".1f" }),
    yaxis: axis("Eb/N0, dB", { hoverformat: ".1f" }),
  });
}

function drawBearings() {
  const points = data.points.filter((point) => point.measured !== null);
  if (!points.length) return explain("bearings", "There are no bearings: they need an array and --station.");
  const diagonal = { mode: "lines", x: [0, 360], y: [0, 360], hoverinfo: "skip", line: { color: GREY, width: 1 } };
  const compass = { range: [-8, 368], dtick: 90, ticksuffix: "°", hoverformat: ".1f" };
  draw("bearings", [diagonal, ...burstMarkers(points, (point) => point.claimed, (point) => point.measured)], {
    xaxis: axis("claimed", compass),
    yaxis: axis("measured", compass),
  });
}

function drawWaveform() {
  element("burst").hidden = !data.waveforms.length;
  if (!data.waveforms.length) return explain("waveform", "These records hold no waveform.");
  const burst = data.waveforms[element("burst").selectedIndex];
  if (!burst) {
    element("burst-note").textContent = "For this ship's waveforms, run the report with --mmsi.";
    return draw("waveform", [], {});
  }
  const trace = (side, part, yaxis, name, line) => ({
    mode: "lines", x0: burst.start_ms, dx: burst.step_ms, y: side[part].map((value) => value / 100),
    yaxis, name, line, legendgroup: name, showlegend: part === "i", hoverinfo: "x+y",
  });
  const pair = (part, yaxis) => [
    trace(burst.kept, part, yaxis, `as archived: ${burst.kept.bytes} bytes`, { color: "#a9cbe8", width: 4 }),
    trace(burst.rebuilt, part, yaxis, `from K-SVD atoms alone: ${burst.rebuilt.bytes} bytes`, { color: INK, width: 1 }),
  ];
  element("burst-note").textContent =
    `Channel ${burst.channel}, Eb/N0 ${burst.snr_db?.toFixed(1)} dB. Their difference lies ${(-burst.difference_db).toFixed(1)} dB under the burst.`;
  draw("waveform", [...pair("i", "y"), ...pair("q", "y2")], {
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    uirevision: burst.number,
    xaxis: axis("ms from the first training bit", { anchor: "y2", hoverformat: ".2f" }),
    yaxis: axis("I", { domain: [0.52, 1] }),
    yaxis2: axis("Q", { domain: [0, 0.48] }),
  });
}

function drawAll() {
  for (const row of document.querySelectorAll("tbody tr"))
    row.classList.toggle("chosen", Number(row.dataset.mmsi) === chosen);
  for (const drawChart of [drawMap, drawLevel, drawBearings, drawWaveform]) drawChart();
}

function choose(mmsi) {
  chosen = mmsi;
  element("burst").selectedIndex = data.waveforms.findIndex((burst) => burst.mmsi === mmsi);
  drawAll();
  const row = document.querySelector("tr.chosen"), list = document.querySelector(".scrolls");
  if (row && Math.abs(row.offsetTop - list.scrollTop - list.clientHeight / 2) > list.clientHeight / 2)
    list.scrollTop = row.offsetTop - list.clientHeight / 2;
}

for (const burst of data.waveforms)
  element("burst").add(new Option(`Burst ${burst.number}: ${burst.mmsi === null ? "failed its CRC" : title(burst.mmsi)}`));
element("burst").onchange = ({ target }) => {
  chosen = data.waveforms[target.selectedIndex].mmsi;
  drawAll();
};
for (const row of document.querySelectorAll("tbody tr")) {
  row.onclick = () => choose(Number(row.dataset.mmsi));
  row.onkeydown = ({ key }) => key === "Enter" && row.click();
}
drawReach();
drawAll();
