// SPDX-License-Identifier: GPL-3.0-or-later
// Draws all that lies on the chart into one canvas. Panning only slides it, however many ships.

// Of the view's size, on each side.
const OVERLAY_PADDING = 0.25;
const EQUATOR_M = 40075017;
const FADES_AFTER_S = 600;
const VECTOR_S = 180;
const MOST_NAMES = 150;
const MOST_URGENT_NAMES = 20;
// From this scale on, aids and nameless ships get a label too.
const ALL_NAMES_PX_PER_METRE = 0.03;
// Names keep apart by a grid, and by a letter's usual width.
const CELL_PX = 12,
  LETTER_PX = 7;
const GRID_STEPS_MINUTES = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800];
const LEAST_RAY_PX = 180;
// To tell suspects' bearing lines apart.
const RAY_COLOURS = ["alarm", "pleasure", "second", "service", "passenger", "cargo"];

class Overlay {
  constructor(map, layers) {
    Object.assign(this, { map, layers, canvas: el("canvas"), spots: [], reach: null });
    this.layer = L.svgOverlay(this.canvas, map.getBounds()).addTo(map);
  }

  draw() {
    this.fitCanvas();
    const { layers } = this,
      chosen = fleet.ships.get(fleet.chosen);
    if (layers.grid) this.drawGrid();
    if (fleet.about.station) this.drawStation();
    if (layers.tracks) this.drawTracks(chosen);
    if (chosen) this.drawChosenTrack(chosen);
    this.spots = [];
    this.captions = [];
    for (const ship of new Set([...fleet.shown, chosen]))
      if (ship?.at) this.spots.push({ ship, x: this.x(ship.at[X]), y: this.y(ship.at[Y]) });
    const drawn = this.spots.filter((spot) => this.holds(spot, 0));
    const urgent = drawn.filter(({ ship }) => ship.alarm || ship === chosen);
    this.drawNetwork();
    for (const spot of drawn)
      if (known(spot.ship.fix_lat)) this.drawFix(spot, spot.ship === chosen);
    this.drawRays(
      this.spots.filter(
        ({ ship }) => ship.bearing && (ship.alarm === "elsewhere" || ship === chosen),
      ),
    );
    const size = Math.min(1.15, drawn.length > 1500 ? 0.7 : 0.6 + this.map.getZoom() / 22);
    for (const spot of drawn) this.drawShip(spot, size);
    for (const spot of urgent) this.drawMarks(spot, spot.ship === chosen);
    this.drawNames(drawn, urgent);
  }

  fitCanvas() {
    const { map, canvas } = this,
      view = map.getSize(),
      zoom = map.getZoom(),
      ratio = Math.min(2, devicePixelRatio);
    this.padding = view.multiplyBy(OVERLAY_PADDING).round();
    this.size = view.add(this.padding.multiplyBy(2));
    this.corner = map.getPixelBounds().min.subtract(this.padding);
    this.world = 256 * 2 ** zoom;
    this.middle = (this.corner.x + this.size.x / 2) / this.world;
    this.pxPerMetre = this.world / (EQUATOR_M * Math.cos(radians(map.getCenter().lat)));
    this.layer.setBounds(
      L.latLngBounds(map.unproject(this.corner), map.unproject(this.corner.add(this.size))),
    );
    Object.assign(canvas, { width: this.size.x * ratio, height: this.size.y * ratio });
    this.pen = Object.assign(canvas.getContext("2d"), {
      lineJoin: "round",
      textBaseline: "middle",
    });
    this.pen.scale(ratio, ratio);
  }

  coversView() {
    return this.layer.getBounds().contains(this.map.getBounds());
  }

  // In the copy of the world that is nearest to the view.
  x(unit) {
    return (unit - Math.round(unit - this.middle)) * this.world - this.corner.x;
  }
  y(unit) {
    return unit * this.world - this.corner.y;
  }
  xy([lat, lon]) {
    return [this.x(mercatorX(lon)), this.y(mercatorY(lat))];
  }

  // `inset` is 0 for the canvas and 1 for the view.
  holds({ x, y }, inset) {
    const left = inset * this.padding.x,
      top = inset * this.padding.y;
    return x >= left && y >= top && x <= this.size.x - left && y <= this.size.y - top;
  }

  shipNear(point, within) {
    const at = point.add(this.map.getPixelBounds().min).subtract(this.corner);
    let nearest = null;
    for (const { ship, x, y } of this.spots) {
      const distance = Math.hypot(x - at.x, y - at.y);
      if (distance < within) [nearest, within] = [ship, distance];
    }
    return nearest;
  }

  stroke(name, width, alpha = 1, dash = []) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: colour(name), lineWidth: width, globalAlpha: alpha });
    pen.setLineDash(dash);
    pen.stroke();
    pen.setLineDash([]);
    pen.globalAlpha = 1;
  }

  fill(name, alpha = 1) {
    Object.assign(this.pen, { fillStyle: colour(name), globalAlpha: alpha }).fill();
    this.pen.globalAlpha = 1;
  }

  line(points) {
    this.pen.beginPath();
    for (const point of points) this.pen.lineTo(...point);
  }

  circle(x, y, radius) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
  }

  write(text, x, y, name, textAlign = "left", weight = 400) {
    const font = `${weight} 11px system-ui, "Liberation Sans", sans-serif`;
    Object.assign(this.pen, {
      font,
      textAlign,
      strokeStyle: colour("halo"),
      lineWidth: 3,
      fillStyle: colour(name),
    });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  drawGrid() {
    const bounds = this.layer.getBounds(),
      { padding, size } = this;
    const stepFor = (pxPerDegree) =>
      (GRID_STEPS_MINUTES.find((m) => (m / 60) * pxPerDegree > 150) ?? 1800) / 60;
    const lines = (from, to, step) =>
      d3.range(Math.ceil(from / step), to / step).map((k) => k * step);
    const across = stepFor(this.world / 360),
      down = stepFor((this.pxPerMetre * EQUATOR_M) / 360);
    for (const lon of lines(bounds.getWest(), bounds.getEast(), across)) {
      const x = Math.round(mercatorX(lon) * this.world - this.corner.x) + 0.5;
      this.line([
        [x, 0],
        [x, size.y],
      ]);
      this.stroke("grid", 1, 0.14);
      const label = degreesAndMinutes(
        L.Util.wrapNum(lon, [-180, 180], true),
        "EW",
        Number(across < 1 / 60),
      );
      this.write(label, x, padding.y + 10, "dim", "center");
    }
    for (const lat of lines(
      Math.max(-84, bounds.getSouth()),
      Math.min(84, bounds.getNorth()),
      down,
    )) {
      const y = Math.round(this.y(mercatorY(lat))) + 0.5;
      this.line([
        [0, y],
        [size.x, y],
      ]);
      this.stroke("grid", 1, 0.14);
      this.write(
        degreesAndMinutes(lat, "NS", Number(down < 1 / 60)),
        size.x - padding.x - 5,
        y,
        "dim",
        "right",
      );
    }
  }

  drawStation() {
    const { station, sector_deg: sector } = fleet.about,
      toward = (bearing, km) => this.xy(destination(station, bearing, km));
    const [, stepKm] = d3.scale
      .linear()
      .domain([0, 600 / this.pxPerMetre / 1000])
      .ticks(5);
    for (const km of this.layers.rings && stepKm < 1000
      ? [1, 2, 3, 4].map((k) => k * stepKm)
      : []) {
      this.line(d3.range(0, 361, 4).map((bearing) => toward(bearing, km)));
      this.stroke("grid", 1, 0.35, [3, 4]);
      this.write(`${Number(km.toPrecision(3))} km`, ...toward(0, km), "grid", "center");
    }
    if (this.layers.reach && this.reach) {
      this.line(
        this.reach.flatMap((km, k) => [toward(k * sector, km), toward((k + 1) * sector, km)]),
      );
      this.pen.closePath();
      this.fill("accent", 0.1);
      this.stroke("accent", 1, 0.6);
    }
    trace(this.pen, SHAPES.station, ...this.xy(station), 0, 1);
    this.stroke("halo", 4);
    this.fill("ink");
  }

  drawNetwork() {
    for (const { name, latitude, longitude, trouble } of networkStations()) {
      const [x, y] = this.xy([latitude, longitude]),
        ink = trouble ? "warn" : "ink";
      trace(this.pen, SHAPES.station, x, y, 0, 1);
      this.stroke("halo", 4);
      this.fill(ink);
      if (networkStations().length <= MOST_URGENT_NAMES)
        this.captions.push({ text: name, x: x + 10, y, ink });
    }
  }

  // A cross, a circle of two standard errors, and a line to the reported position.
  drawFix({ ship, x, y }, chosen) {
    const suspect = ship.alarm === "elsewhere",
      radius = 2 * ship.fix_sigma_m * this.pxPerMetre;
    // The fix is that of the last report. An honest ship's shows once there is room for it.
    if (
      shownTime() < ship.placed ||
      !(suspect || chosen || this.pxPerMetre > ALL_NAMES_PX_PER_METRE)
    )
      return;
    const [atX, atY] = this.xy([ship.fix_lat, ship.fix_lon]),
      ink = suspect ? "alarm" : "accent";
    this.circle(atX, atY, radius);
    this.fill(ink, 0.12);
    this.stroke(ink, 1, 0.6);
    this.line([
      [x, y],
      [atX, atY],
    ]);
    this.stroke(ink, 1.5, 0.9, [2, 4]);
    trace(this.pen, SHAPES.beacon, atX, atY, 45, suspect ? 0.8 : 0.5);
    this.fill(ink);
    if (suspect)
      this.captions.push({ text: `signal of ${nameOf(ship)}`, x: atX + 10, y: atY, ink });
  }

  traceTrack(ship, since) {
    const { pen } = this,
      until = fleet.time ?? Infinity,
      leastPx = 2;
    for (const leg of ship.legs) {
      let x = null,
        y = null;
      for (let at = 0; at < leg.length && leg[at] <= until; at += POINT) {
        if (leg[at] < since) continue;
        const nextX = this.x(leg[at + X]),
          nextY = this.y(leg[at + Y]);
        if (x === null || Math.abs(nextX - x) > this.world / 2)
          pen.moveTo((x = nextX), (y = nextY));
        else if (Math.abs(nextX - x) + Math.abs(nextY - y) > leastPx)
          pen.lineTo((x = nextX), (y = nextY));
      }
      if (x !== null && ship.at && leg.at(-POINT) >= ship.at[TIME])
        pen.lineTo(this.x(ship.at[X]), this.y(ship.at[Y]));
    }
  }

  drawTracks(chosen) {
    const since = showsAll() ? -Infinity : shownTime() - TAIL_S,
      near = (ship) =>
        ship.at &&
        Math.abs(this.x(ship.at[X]) - this.size.x / 2) +
          Math.abs(this.y(ship.at[Y]) - this.size.y / 2) <
          this.size.x + this.size.y + 60e3 * this.pxPerMetre;
    for (const ship of showsAll() ? fleet.shown : fleet.shown.filter(near)) {
      this.pen.beginPath();
      this.traceTrack(ship, since);
      this.stroke(ship.category, 1, chosen ? 0.25 : 0.6);
    }
  }

  drawChosenTrack(ship) {
    this.pen.beginPath();
    this.traceTrack(ship, -Infinity);
    this.stroke("halo", 6);
    this.stroke("ink", 2.5);
  }

  drawRays(spots) {
    const { station } = fleet.about;
    if (!station) return;
    let suspects = 0;
    for (const spot of spots.sort((a, b) => a.ship.mmsi - b.ship.mmsi)) {
      const { ship } = spot,
        [bearing, sigma, mirror] = ship.bearing,
        suspect = ship.alarm === "elsewhere";
      // A bearing is that of the ship's last burst.
      if (!suspect && fleet.time !== null && fleet.time < ship.last_heard) continue;
      const km = seenFromStation(ship).km,
        ray = (degrees, length) =>
          d3.range(9).map((k) => this.xy(destination(station, degrees, (length * k) / 8)));
      const reach = Math.max(1.15 * km, LEAST_RAY_PX / this.pxPerMetre / 1000);
      spot.ink = suspect ? RAY_COLOURS[suspects++ % RAY_COLOURS.length] : "accent";
      for (const degrees of [bearing, mirror].filter(known)) {
        const spread = Math.min(2 * (sigma ?? 0), 45);
        this.line([...ray(degrees - spread, reach), ...ray(degrees + spread, reach).reverse()]);
        this.fill(spot.ink, 0.15);
        this.line(ray(degrees, reach));
        this.stroke(spot.ink, 1.5, 1, degrees === bearing ? [] : [6, 4]);
      }
      if (!suspect) continue;
      // An arc ties the line to the position that the ship reports.
      const turn = ((seenFromStation(ship).bearing - bearing + 540) % 360) - 180;
      this.line(
        d3.range(25).map((k) => this.xy(destination(station, bearing + (turn * k) / 24, km))),
      );
      this.stroke(spot.ink, 1.5, 0.9, [2, 4]);
      const [x, y] = ray(bearing, reach).at(-1);
      const text = `signal of ${nameOf(ship)}`,
        below = Math.cos(radians(bearing)) > 0 ? -8 : 9;
      this.captions.push({
        text,
        x: x - (LETTER_PX * text.length) / 2,
        y: y + below,
        ink: spot.ink,
      });
    }
  }

  drawShip({ ship, x, y }, size) {
    const { at } = ship,
      [outline, degrees, toScale] = symbolOf(ship, this.pxPerMetre);
    const alpha = !showsAll() && shownTime() - at[TIME] > FADES_AFTER_S ? 0.4 : 1;
    const ahead = ((at[KNOTS] * METRES_PER_MILE) / 3600) * VECTOR_S * this.pxPerMetre;
    if (ahead > 14 && known(at[COURSE]) && alpha === 1) {
      this.line([
        [x, y],
        [x + ahead * Math.sin(radians(at[COURSE])), y - ahead * Math.cos(radians(at[COURSE]))],
      ]);
      this.stroke("ink", 1, 0.4, [4, 3]);
    }
    trace(this.pen, outline, x, y, degrees, toScale ? 1 : size);
    if (!ship.virtual) this.fill(ship.category, alpha);
    this.stroke(ship.virtual ? ship.category : "edge", ship.virtual ? 1 : 0.7, 0.8 * alpha);
  }

  drawMarks({ ship, x, y, ink }, chosen) {
    if (ship.alarm) {
      const name =
        ship.alarm === "test" ? "dim" : ship.alarm === "elsewhere" ? (ink ?? "alarm") : "alarm";
      this.circle(x, y, 12);
      this.fill(name, 0.15);
      this.stroke(name, 2);
    }
    for (const twin of ship.alarm === "clone"
      ? (ship.twins ?? []).map((place) => this.xy(place))
      : []) {
      this.line([[x, y], twin]);
      this.stroke("alarm", 1, 0.8, [5, 5]);
      this.circle(...twin, 7);
      this.stroke("alarm", 2);
      this.captions.push({
        text: `also ${nameOf(ship)}`,
        x: twin[0] + 11,
        y: twin[1],
        ink: "alarm",
      });
    }
    if (chosen) {
      this.circle(x, y, 16);
      this.stroke("halo", 5);
      this.stroke("accent", 2.5);
    }
  }

  // An ordinary name is written only where it covers no other, nor any ship.
  drawNames(drawn, urgent) {
    const cell = (x, y) => Math.floor(y / CELL_PX) * 4096 + Math.floor(x / CELL_PX);
    const taken = new Set(drawn.map(({ x, y }) => cell(x, y)));
    const place = ({ text, x, y, ink }, weight, always) => {
      const cells = [];
      for (let along = 3; along < LETTER_PX * text.length + CELL_PX; along += CELL_PX)
        for (const down of [-5, 0, 5]) {
          if (!always && taken.has(cell(x + along, y + down))) return false;
          cells.push(cell(x + along, y + down));
        }
      for (const key of cells) taken.add(key);
      this.write(text, x, y, ink, "left", weight);
      return true;
    };
    const few = urgent.length <= MOST_URGENT_NAMES;
    for (const caption of this.captions) place(caption, 700, few);
    for (const { ship, x, y, ink } of urgent) {
      const alarmed = ship.alarm && ship.alarm !== "test",
        name = alarmed ? (ship.alarm === "elsewhere" && ink) || "alarm" : "ink";
      place(
        { text: nameOf(ship), x: x + 19, y, ink: name },
        700,
        few || ship.mmsi === fleet.chosen,
      );
    }
    if (!this.layers.names) return;
    const close = this.pxPerMetre > ALL_NAMES_PX_PER_METRE;
    const largestFirst = drawn
      .filter(
        ({ ship }) =>
          !ship.alarm &&
          ship.mmsi !== fleet.chosen &&
          (close || (ship.name && ship.category !== "aid")),
      )
      .sort((a, b) => (b.ship.length_m ?? 0) - (a.ship.length_m ?? 0) || a.ship.mmsi - b.ship.mmsi);
    let written = 0;
    for (const { ship, x, y } of largestFirst)
      if (written < MOST_NAMES)
        written += place({ text: nameOf(ship), x: x + 10, y, ink: "ink" }, 400, false);
  }
}
