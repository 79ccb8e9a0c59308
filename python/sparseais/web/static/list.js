// SPDX-License-Identifier: GPL-3.0-or-later
// The list of ships, its filters, and the alerts. Only the rows in sight are made.

const ROW_PX = 44;
const MOST_LISTED_ALERTS = 200;
const COLUMNS = [
  { title: "Ship", value: (ship) => ship.name ?? `\uffff${padded(ship.mmsi, 9)}`, order: 1 },
  {
    title: "km",
    hint: "Range from the station",
    value: (ship) => seenFromStation(ship)?.km,
    text: (km) => fixed(km, Number(km < 100)),
  },
  {
    title: "kn",
    hint: "Speed",
    value: (ship) => ship.at?.[KNOTS],
    text: (knots) => fixed(knots, 1),
  },
  {
    title: "dB",
    hint: "Eb/N0 of its last message",
    value: (ship) => ship.snr_db,
    text: (db) => fixed(db, 0),
  },
  { title: "Msgs", hint: "Messages", value: (ship) => ship.messages, text: count },
  {
    title: "Age",
    hint: "Since it was heard",
    value: (ship) =>
      shownTime() - (fleet.time === null ? ship.last_heard : (ship.at?.[TIME] ?? fleet.time)),
    text: span,
    order: 1,
  },
];
const list = { column: COLUMNS[0], order: 1, columns: [], sorted: [] };

function startList() {
  const onButton = (id, act) =>
    byId(id).addEventListener("click", ({ target }) => {
      const button = target.closest("button");
      if (button) act(button.value);
    });
  const pick = (mmsi) => (choose(Number(mmsi)), reveal(fleet.ships.get(Number(mmsi))));
  onButton("rows", pick);
  onButton("alerts", pick);
  onButton("columns", (title) => {
    const column = COLUMNS.find((each) => each.title === title);
    Object.assign(list, {
      column,
      order: column === list.column ? -list.order : (column.order ?? -1),
    });
    byId("list").scrollTop = 0;
    redraw();
  });
  onButton(
    "categories",
    (category) => (fleet.categories.delete(category) || fleet.categories.add(category), redraw()),
  );
  byId("search").oninput = ({ target }) => ((fleet.query = target.value), redraw());
  byId("search").addEventListener(
    "keydown",
    ({ key }) => key === "Enter" && list.sorted.length && pick(list.sorted[0].mmsi),
  );
  byId("list").onscroll = drawRows;
  new ResizeObserver(drawRows).observe(byId("list"));
  byId("grip").onclick = ({ target }) => target.parentElement.classList.toggle("tall");
  byId("alerts").open = innerWidth > 760;
}

function button(value, attributes, selector, ...children) {
  const made = el(selector, { value }, ...children);
  for (const [name, setting] of Object.entries(attributes))
    if (known(setting)) made.setAttribute(name, setting);
  return made;
}

function drawList() {
  drawCategories();
  drawAlerts();
  list.columns = COLUMNS.filter((column) =>
    fleet.present.some((ship) => known(column.value(ship))),
  );
  // The name needs room, so of six columns the count of messages goes.
  if (list.columns.length === COLUMNS.length && byId("fleet").clientWidth < 400)
    list.columns.splice(4, 1);
  refill(
    byId("columns"),
    list.columns.map((column) =>
      button(
        column.title,
        { title: column.hint, "data-order": column === list.column ? list.order : null },
        "button",
        column.title,
      ),
    ),
  );
  // Ships without a value come last, whichever way the list runs.
  list.sorted = fleet.shown
    .map((ship) => [list.column.value(ship), ship])
    .sort(
      ([a, one], [b, other]) =>
        known(b) - known(a) || list.order * d3.ascending(a, b) || one.mmsi - other.mmsi,
    )
    .map(([, ship]) => ship);
  byId("no-ships").hidden = list.sorted.length > 0;
  byId("no-ships").textContent = whyEmpty();
  drawRows();
}

function whyEmpty() {
  if (fleet.present.length) return `None of the ${plural(fleet.present.length, "ship")} matches.`;
  if (fleet.about.live)
    return `No ship has been heard ${fleet.serial ? "in the last half hour" : "yet"}.`;
  if (fleet.ships.size) return "No ship was heard at this time.";
  if (fleet.status.selection) return `No message matches ${fleet.status.selection}.`;
  const failed = fleet.status.failed_bursts;
  return failed
    ? `There is no message: all ${plural(failed, "burst")} failed the CRC.`
    : `${fleet.about.title} holds no message.`;
}

function drawRows() {
  const { scrollTop, clientHeight } = byId("list"),
    first = Math.max(0, Math.floor(scrollTop / ROW_PX) - 3);
  byId("rows").style.height = `${list.sorted.length * ROW_PX}px`;
  const row = (ship, k) =>
    button(
      ship.mmsi,
      { style: `top: ${(first + k) * ROW_PX}px` },
      "button.row",
      el(
        "span",
        {},
        el("b", {}, swatch(`var(--${ship.category})`), nameOf(ship)),
        el(
          "small",
          {},
          ship.alarm && badge(ship.alarm),
          [ship.flag, ship.type ?? (ship.transponder && `Class ${ship.transponder}`)]
            .filter(Boolean)
            .join(" · "),
        ),
      ),
      list.columns
        .slice(1)
        .map(({ value, text }) => el("span", {}, known(value(ship)) && text(value(ship)))),
    );
  refill(byId("rows"), list.sorted.slice(first, first + clientHeight / ROW_PX + 7).map(row));
}

function drawCategories() {
  const counts = new Map([...fleet.categories].map((category) => [category, 0]));
  for (const { category } of fleet.present) counts.set(category, (counts.get(category) ?? 0) + 1);
  refill(
    byId("categories"),
    Object.entries(CATEGORIES)
      .filter(([key]) => counts.has(key))
      .map(([key, title]) =>
        button(
          key,
          { "aria-pressed": fleet.categories.has(key) },
          "button",
          swatch(`var(--${key})`),
          `${title} `,
          el("span.dim", {}, count(counts.get(key))),
        ),
      ),
  );
}

function drawAlerts() {
  const started = fleet.alerts.filter((alert) => alert.since <= shownTime());
  // The jump that turned out to be a clone is no news of its own.
  const clones = new Set(
    started.filter(({ kind }) => kind === "clone").map(({ mmsi, since }) => `${mmsi} ${since}`),
  );
  const begun = started.filter(
    ({ kind, mmsi, until }) => kind !== "jump" || !clones.has(`${mmsi} ${until}`),
  );
  const rank = (alert) => (stands(alert) ? gravity(alert.kind) : -1);
  begun.sort((a, b) => rank(b) - rank(a) || b.since - a.since);
  const grave = new Set(
    begun.filter((alert) => stands(alert) && alert.kind !== "test").map((alert) => alert.mmsi),
  );
  const [summary, items] = byId("alerts").children;
  byId("alerts").hidden = !begun.length;
  byId("alerts").classList.toggle("calm", !grave.size);
  summary.textContent = grave.size
    ? `${plural(grave.size, "ship")} with an alert`
    : "Tests and earlier alerts";
  if (begun.some((alert) => alert.kind === "distress" && stands(alert)))
    summary.textContent += ": distress";
  refill(
    items,
    begun
      .slice(0, MOST_LISTED_ALERTS)
      .map((alert) =>
        button(
          alert.mmsi,
          {},
          stands(alert) ? "button" : "button.ended",
          badge(alert.kind),
          el("b", {}, nameOf(fleet.ships.get(alert.mmsi) ?? alert)),
          el("small", {}, ` ${clock(alert.since)}`),
          el("div", {}, alert.evidence),
        ),
      ),
  );
}
