// SPDX-License-Identifier: GPL-3.0-or-later
// The shapes of ships. Each is an outline in pixels, with the bow towards negative y.

const UNDER_WAY_KNOTS = 0.5;
const LEAST_HULL_PX = 18;
const SHAPES = {
  ship: [
    [0, -8],
    [5, 6],
    [0, 3.5],
    [-5, 6],
  ],
  aid: [
    [0, -5],
    [4, 0],
    [0, 5],
    [-4, 0],
  ],
  base: [
    [-4, -4],
    [4, -4],
    [4, 4],
    [-4, 4],
  ],
  aircraft: [
    [0, -9],
    [1.5, -3],
    [9, 2],
    [1.5, 1.5],
    [1, 5],
    [4, 8],
    [-4, 8],
    [-1, 5],
    [-1.5, 1.5],
    [-9, 2],
    [-1.5, -3],
  ],
  beacon: [
    [-2, -7],
    [2, -7],
    [2, -2],
    [7, -2],
    [7, 2],
    [2, 2],
    [2, 7],
    [-2, 7],
    [-2, 2],
    [-7, 2],
    [-7, -2],
    [-2, -2],
  ],
  still: d3.range(10).map((k) => [Math.cos, Math.sin].map((part) => 3.6 * part((k * Math.PI) / 5))),
  station: [
    [0, -9],
    [7, 5],
    [-7, 5],
  ],
};

// To scale, about its satellite antenna.
function hullOf(ship, pxPerMetre) {
  const [length, beam, bow, port] = [ship.length_m, ship.beam_m, ...ship.antenna].map(
    (metres) => metres * pxPerMetre,
  );
  const shoulder = Math.min(length / 4, beam) - bow;
  return [
    [beam / 2 - port, -bow],
    [beam - port, shoulder],
    [beam - port, length - bow],
    [-port, length - bow],
    [-port, shoulder],
  ];
}

// The outline, the degrees to turn it by, and whether it is to scale.
function symbolOf(ship, pxPerMetre) {
  const { at, category } = ship,
    moving = at[KNOTS] >= UNDER_WAY_KNOTS;
  const direction = at[HEADING] ?? (moving ? at[COURSE] : null);
  if (SHAPES[category]) return [SHAPES[category], category === "aircraft" ? (at[COURSE] ?? 0) : 0];
  if (known(direction) && ship.antenna && ship.length_m * pxPerMetre > LEAST_HULL_PX)
    return [hullOf(ship, pxPerMetre), direction, true];
  return moving && known(direction) ? [SHAPES.ship, direction] : [SHAPES.still, 0];
}

function trace(pen, outline, x, y, degrees, size) {
  const cosine = size * Math.cos(radians(degrees)),
    sine = size * Math.sin(radians(degrees));
  pen.beginPath();
  for (const [across, along] of outline)
    pen.lineTo(x + across * cosine - along * sine, y + across * sine + along * cosine);
  pen.closePath();
}
