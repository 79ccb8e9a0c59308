// SPDX-License-Identifier: GPL-3.0-or-later
// Plots, with D3. They take no gestures, so a page of them scrolls under a finger.

const PLOT_MARGIN = { left: 46, right: 12, top: 16, bottom: 22 };

function timeScale(from, to) {
  const scale = d3.time.scale.utc().domain([from * 1000, to * 1000]),
    seconds = to - from;
  const format = (date) => {
    if (!fleet.dated) return clock(date / 1000);
    return d3.time.format.utc(
      seconds > 3 * 86400 ? "%-d %b" : seconds > 600 ? "%H:%M" : "%H:%M:%S",
    )(new Date(date));
  };
  return { scale, format };
}

const linear = (values, unit = "", least = 0) => {
  const [low, high] = d3.extent(values),
    slack = Math.max(0, least - (high - low)) / 2;
  const scale = d3.scale
    .linear()
    .domain([low - slack, high + slack])
    .nice(4);
  return { scale, format: (value) => `${d3.format(",")(Number(value.toPrecision(4)))}${unit}` };
};

// `x` and `y` each hold a scale, a format, and perhaps the ticks.
function plot(width, height, x, y) {
  const { left, right, top, bottom } = PLOT_MARGIN;
  const svg = d3
    .select(el("div"))
    .append("svg")
    .attr({ class: "plot", width, height, role: "img" });
  x.scale.range([left, width - right]);
  y.scale.range([height - bottom, top]);
  const axis = (along, side, ticks, length) =>
    d3.svg
      .axis()
      .scale(along.scale)
      .orient(side)
      .ticks(ticks)
      .tickValues(along.ticks)
      .tickFormat(along.format)
      .tickSize(-length)
      .tickPadding(6);
  svg
    .append("g")
    .attr("transform", `translate(0,${height - bottom})`)
    .call(axis(x, "bottom", Math.max(2, width / 110), height - top - bottom));
  svg
    .append("g")
    .attr("transform", `translate(${left},0)`)
    .call(axis(y, "left", Math.max(2, height / 45), width - left - right));
  return Object.assign(svg, { x: x.scale, y: y.scale, width });
}

// A null value breaks the line.
function addLine(svg, points, name, { width = 1.75, shaded = false, opacity = 1 } = {}) {
  const shape = (maker) => maker.x(([x]) => svg.x(x)).defined(([, y]) => known(y));
  if (shaded) {
    const area = shape(d3.svg.area())
      .y0(svg.y.range()[0])
      .y1(([, y]) => svg.y(y));
    svg
      .append("path")
      .attr({ d: area(points), opacity: 0.12 })
      .style("fill", `var(--${name})`);
  }
  const line = shape(d3.svg.line()).y(([, y]) => svg.y(y));
  svg
    .append("path")
    .attr({
      d: line(points),
      fill: "none",
      opacity,
      "stroke-width": width,
      "stroke-linejoin": "round",
      "stroke-linecap": "round",
    })
    .style("stroke", `var(--${name})`);
}

function addDots(svg, points, name, diameter, opacity = 1) {
  const d = points.map(([x, y]) => `M${svg.x(x).toFixed(1)} ${svg.y(y).toFixed(1)}h0`).join("");
  svg
    .append("path")
    .attr({ d, opacity, "stroke-width": diameter, "stroke-linecap": "round" })
    .style("stroke", `var(--${name})`);
}

// Tells of the point nearest to the pointer. `pick` gets it on a click.
function addReading(svg, points, tell, pick) {
  const text = svg
    .append("text")
    .attr({ class: "reading", x: svg.width - PLOT_MARGIN.right, y: 11, "text-anchor": "end" });
  const ring = svg.append("circle").attr({ r: 0, fill: "none" }).style("stroke", "var(--ink)");
  const nearest = () => {
    const [x, y] = d3.mouse(svg.node()),
      away = (point) => Math.hypot(svg.x(point[0]) - x, pick ? svg.y(point[1]) - y : 0);
    return points.reduce((best, point) => (away(point) < away(best) ? point : best));
  };
  if (!points.length) return;
  svg.on("mousemove", () => {
    const point = nearest();
    text.text(tell(point));
    ring.attr({ r: 4, cx: svg.x(point[0]), cy: svg.y(point[1]) });
  });
  svg.on("mouseleave", () => (text.text(""), ring.attr("r", 0)));
  if (pick) svg.on("click", () => pick(nearest())).style("cursor", "pointer");
}

// `fans` pairs a colour with the km in each sector.
function polarPlot(width, fans) {
  const height = Math.min(width, 250),
    radius = height / 2 - 18,
    sector = radians(fans[0][1].length ? 360 / fans[0][1].length : 0);
  const sorted = fans.flatMap(([, km]) => km.filter(Boolean)).sort(d3.ascending);
  // One ship heard by ducting must not flatten the rest: its sector is cut off, and says how far.
  const edge = Math.min(sorted.at(-1), 2 * sorted[Math.floor(0.8 * (sorted.length - 1))]);
  const scale = d3.scale.linear().domain([0, edge]).nice(3).range([0, radius]).clamp(true);
  const svg = d3
    .select(el("div"))
    .append("svg")
    .attr({ class: "plot", width, height, role: "img" });
  const middle = svg.append("g").attr("transform", `translate(${width / 2},${height / 2})`);
  const label = (text, angle, at) =>
    middle
      .append("text")
      .text(text)
      .attr({ x: at * Math.sin(angle), y: 4 - at * Math.cos(angle), "text-anchor": "middle" });
  const rings = scale.ticks(3).slice(1);
  for (const km of rings) middle.append("circle").attr({ class: "rule", r: scale(km) });
  middle
    .append("path")
    .attr({ class: "rule", d: `M${-radius} 0H${radius}M0 ${-radius}V${radius}` });
  for (const [name, reach] of fans)
    reach.forEach((km, k) => {
      if (!km) return;
      const wedge = d3.svg.arc()({
        innerRadius: 0,
        outerRadius: scale(km),
        startAngle: k * sector,
        endAngle: (k + 1) * sector,
      });
      middle
        .append("path")
        .attr({ class: "wedge", d: wedge, "fill-opacity": 0.4, "stroke-width": 0.6 })
        .style({ fill: `var(--${name})`, stroke: `var(--${name})` })
        .append("title")
        .text(`${km} km at ${Math.round(((k + 0.5) * 360) / reach.length)}°`);
      if (km > scale.domain()[1])
        label(`${count(km)} km`, (k + 0.5) * sector, radius + 8).attr("class", "reading");
    });
  [..."NESW"].forEach((point, k) => label(point, (k * Math.PI) / 2, radius + 10));
  for (const km of rings)
    label(`${km} km`, radians(150), scale(km)).attr("class", "reading").style("font-weight", 400);
  return svg.node();
}

function waveformPlots(burst, width, height) {
  const times = burst.kept.i.map((_, k) => burst.start_ms + k * burst.step_ms);
  const peak = Math.max(150, ...burst.kept.i.map(Math.abs), ...burst.kept.q.map(Math.abs)) / 100;
  const part = (key) => {
    const x = { scale: d3.scale.linear().domain(d3.extent(times)), format: (ms) => `${ms} ms` };
    const svg = plot(width, height, x, {
      scale: d3.scale.linear().domain([-peak, peak]),
      ticks: [0],
      format: () => key.toUpperCase(),
    });
    const points = (side) => side[key].map((value, k) => [times[k], value / 100]);
    addLine(svg, points(burst.kept), "accent", { width: width > 500 ? 3 : 2, opacity: 0.45 });
    addLine(svg, points(burst.rebuilt), "ink", { width: 0.7 });
    return svg.node();
  };
  const kept = burst.kept.bytes ? `as archived, ${burst.kept.bytes} bytes` : "as heard";
  const facts = [`Channel ${burst.channel}`, fixed(burst.snr_db, 1, " dB")];
  if (known(burst.mmsi) && known(burst.h))
    facts.push(`h ${burst.h.toFixed(3)}`, `BT ${fixed(burst.bt, 2)}`);
  return el(
    "div.waveform",
    {},
    el(
      "small",
      {},
      `${facts.filter(Boolean).join(", ")}. `,
      swatch("var(--accent)"),
      `${kept}; `,
      swatch("var(--ink)"),
      `rebuilt from ${burst.rebuilt.bytes} bytes of dictionary atoms, with an error of ${burst.difference_db.toFixed(1)} dB.`,
    ),
    part("i"),
    part("q"),
  );
}

// `draw` gets the width that is left for it.
function panel(parent, selector, title, note, draw) {
  const section = parent.appendChild(
    el(selector, {}, el("h2", {}, title), note && el("p", {}, note)),
  );
  return () => section.append(...[draw(section.clientWidth - 28)].flat());
}
