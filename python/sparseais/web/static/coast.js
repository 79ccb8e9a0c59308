// SPDX-License-Identifier: GPL-3.0-or-later
// Land, drawn from the server's tiles of shorelines.

const COAST_TILE_PX = 512;
const MOST_COAST_TILES = 200;
const coastTiles = new Map();

function unpackRing(steps) {
  const points = Int32Array.from(steps),
    box = [Infinity, Infinity, -Infinity, -Infinity];
  for (let at = 0; at < points.length; at++) {
    if (at >= 2) points[at] += points[at - 2];
    box[at % 2] = Math.min(box[at % 2], points[at]);
    box[2 + (at % 2)] = Math.max(box[2 + (at % 2)], points[at]);
  }
  return { points, box };
}

function coastTile(path) {
  if (!coastTiles.has(path)) {
    if (coastTiles.size > MOST_COAST_TILES) coastTiles.clear();
    const forget = () => void coastTiles.delete(path);
    coastTiles.set(
      path,
      get(path).then((rings) => rings?.map(unpackRing), forget),
    );
  }
  return coastTiles.get(path);
}

function drawLand(canvas, rings, scale, left, top) {
  const pen = canvas.getContext("2d"),
    size = canvas.width;
  pen.beginPath();
  for (const { points, box } of rings) {
    const [west, north, east, south] = box.map((value, k) => value * scale - (k % 2 ? top : left));
    if (east < 0 || south < 0 || west > size || north > size || east - west + south - north < 1.5)
      continue;
    let x = points[0] * scale - left,
      y = points[1] * scale - top;
    pen.moveTo(x, y);
    for (let at = 2; at < points.length; at += 2) {
      const nextX = points[at] * scale - left,
        nextY = points[at + 1] * scale - top;
      if (Math.abs(nextX - x) + Math.abs(nextY - y) >= 1) pen.lineTo((x = nextX), (y = nextY));
    }
    pen.closePath();
  }
  Object.assign(pen, {
    fillStyle: colour("land"),
    strokeStyle: colour("shore"),
    lineJoin: "bevel",
  });
  pen.lineWidth = size / COAST_TILE_PX;
  pen.fill("evenodd");
  pen.stroke();
}

const CoastLayer = L.GridLayer.extend({
  options: { tileSize: COAST_TILE_PX, attribution: "Coast: GSHHG · Not for navigation" },

  createTile({ x, y, z }, done) {
    const size = COAST_TILE_PX * Math.min(2, Math.ceil(devicePixelRatio));
    const canvas = el("canvas", { width: size, height: size });
    // Tiles of twice the usual size are numbered as at the zoom before.
    const zoom = z - 1,
      levels = Object.entries(fleet.about.coast).filter(([level]) => level <= zoom);
    (async () => {
      // A report holds fine tiles only near its ships.
      for (const [level, extent] of levels.reverse()) {
        const parts = 2 ** (zoom - level);
        const rings = await coastTile(
          `coast/${level}/${Math.floor(x / parts)}/${Math.floor(y / parts)}`,
        );
        if (rings)
          return drawLand(
            canvas,
            rings,
            (size * parts) / extent,
            (x % parts) * size,
            (y % parts) * size,
          );
      }
    })().then(() => done(null, canvas));
    return canvas;
  },
});
