// SPDX-License-Identifier: GPL-3.0-or-later
// The chart and its controls.

const chart = { map: null, overlay: null, coast: null, moving: false, framed: false, layers: {} };

const NauticalScale = L.Control.extend({
  options: { position: "bottomleft" },
  onAdd(map) {
    const [text, bar] = [el("div"), el("div")];
    const update = () => {
      const y = map.getSize().y / 2,
        most = 130;
      const miles =
        map.distance(map.containerPointToLatLng([0, y]), map.containerPointToLatLng([most, y])) /
        METRES_PER_MILE;
      const decade = 10 ** Math.floor(Math.log10(miles)),
        round = decade * [5, 2, 1].find((k) => k * decade <= miles);
      bar.style.width = `${(most * round) / miles}px`;
      text.textContent = `${Number(round.toPrecision(1))} nmi · ${Number((round * 1.852).toPrecision(2))} km`;
    };
    map.on("moveend", update).whenReady(update);
    return el("div", { id: "scale" }, text, bar);
  },
});

function startMap() {
  const map = (chart.map = L.map("map", {
    minZoom: 2,
    maxZoom: 17,
    worldCopyJump: true,
    fadeAnimation: false,
  }));
  map.setView([30, 0], 2).attributionControl.setPrefix("Leaflet");
  frameShips();
  chart.coast = new CoastLayer().addTo(map);
  chart.overlay = new Overlay(map, chart.layers);
  new NauticalScale().addTo(map);
  const cursor = Object.assign(L.control({ position: "bottomright" }), {
    onAdd: () => el("div", { id: "cursor" }),
  });
  cursor.addTo(map);
  const tip = L.tooltip({ direction: "top", offset: [0, -6] });
  map.on("movestart zoomstart", () => (chart.moving = true));
  map.on("moveend", () => ((chart.moving = false), drawMap()));
  map.on("drag", () => chart.overlay.coversView() || chart.overlay.draw());
  map.on("dragstart", () => (chart.framed = true));
  map.on("click", ({ containerPoint }) =>
    choose(chart.overlay.shipNear(containerPoint, 20)?.mmsi ?? null),
  );
  map.on("mouseout", () => tip.remove());
  map.on("mousemove", ({ latlng, containerPoint }) => {
    if (chart.moving) return;
    byId("cursor").textContent = position([latlng.lat, latlng.wrap().lng]);
    const ship = chart.overlay.shipNear(containerPoint, 12);
    byId("map").classList.toggle("pointing", Boolean(ship));
    if (!ship || !matchMedia("(hover: hover)").matches) return tip.remove();
    const facts = [ship.type, fixed(ship.at[KNOTS], 1, " kn"), VERDICTS[ship.alarm]]
      .filter(Boolean)
      .join(" · ");
    tip
      .setLatLng(latlng)
      .setContent(el("span", {}, el("b", {}, nameOf(ship)), facts && `\n${facts}`))
      .addTo(map);
  });
  new ResizeObserver(() => byId("map").clientHeight && map.invalidateSize()).observe(byId("map"));
  byId("outside").onclick = () => fit(placesOf(fleet.shown));
  startLayers();
  if (!fleet.about.live && fleet.now > fleet.about.first) startReplay();
}

function startLayers() {
  const credit =
    '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors, OpenSeaMap';
  const online = L.layerGroup([
    L.tileLayer("https://tile.openstreetmap.org/{z}/{x}/{y}.png", {
      attribution: credit,
      className: "street-tiles",
      zIndex: 2,
    }),
    L.tileLayer("https://tiles.openseamap.org/seamark/{z}/{x}/{y}.png", { minZoom: 9, zIndex: 3 }),
  ]);
  // All files share one store, so a choice made in one report must not put another online.
  const saved = (!IS_FILE && remembered("layers")) || {};
  const apply = async () => {
    for (const box of byId("layers").querySelectorAll("input"))
      chart.layers[box.name] = box.checked;
    chart.layers.online ? online.addTo(chart.map) : online.remove();
    if (chart.layers.reach) chart.overlay.reach = reachOf(await historyOf(3600));
  };
  for (const box of byId("layers").querySelectorAll("input"))
    box.checked = saved[box.name] ?? box.defaultChecked;
  for (const label of document.querySelectorAll(".needs-station"))
    label.hidden = !fleet.about.station;
  byId("layers").onchange = () =>
    apply().then(() => (remembered("layers", chart.layers), drawMap()));
  apply().then(drawMap);
}

// Longitudes are taken about the first place, so that a fleet astride the date line stays whole.
function placesOf(ships) {
  const places = ships.filter((ship) => ship.at).map(({ at }) => [at[LAT], at[LON]]);
  const first = (fleet.about.station ?? places[0])?.[1];
  return places.map(([lat, lon]) => [lat, L.Util.wrapNum(lon, [first - 180, first + 180])]);
}

function fit(places) {
  const below = fleet.about.live ? 30 : 80;
  if (places.length)
    chart.map.fitBounds(places, {
      paddingTopLeft: [20, 30],
      paddingBottomRight: [20, below],
      maxZoom: 12,
      animate: false,
    });
}

// A few wild positions must not shrink the rest to a dot.
function frameShips() {
  const places = placesOf(fleet.shown),
    { station } = fleet.about;
  const middle = [0, 1].map((part) => d3.median(places, (place) => place[part]));
  const away = (place) => L.latLng(place).distanceTo(middle);
  const usual = d3.quantile(places.map(away).sort(d3.ascending), 0.8);
  const bulk = places.filter((place) => away(place) <= 2.5 * usual + 1000);
  // A station that has just started follows its first ships.
  chart.framed = !fleet.about.live || places.length >= 10;
  chart.framedShips = places.length;
  bulk.push(
    ...networkStations()
      .map(({ latitude, longitude }) => [latitude, longitude])
      .filter((place) => !places.length || away(place) < 5 * usual + 1e5),
  );
  fit(station && (!bulk.length || away(station) < 5 * usual + 1e5) ? [...bulk, station] : bulk);
}

function reveal(ship) {
  if (!ship?.at) return;
  const place = [ship.at[LAT], ship.at[LON]];
  if (!chart.map.getBounds().pad(-0.1).contains(place)) chart.map.panTo(place, { animate: false });
}

function drawMap() {
  if (!chart.overlay || chart.moving || byId("view-map").hidden) return;
  if (!chart.framed && placesOf(fleet.shown).length > chart.framedShips) frameShips();
  chart.overlay.draw();
  const outside = chart.overlay.spots.filter((spot) => !chart.overlay.holds(spot, 1)).length;
  byId("outside").hidden = !outside;
  byId("outside").textContent = `${count(outside)} out of view · Show all`;
}
