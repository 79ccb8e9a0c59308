// SPDX-License-Identifier: GPL-3.0-or-later
// The time slider. It counts seconds of listening, and so skips the days between two runs.

const REPLAY_TAKES_S = 60,
  REPLAY_STEP_MS = 80;

// From the slider's value to the time. Spells may overlap, if two stations listened at once.
function sliderScale(spells) {
  const values = [],
    times = [];
  for (const [start, end] of [...spells].sort((one, other) => one[0] - other[0])) {
    const from = Math.max(start, times.at(-1) ?? -Infinity),
      value = values.at(-1) ?? 0;
    if (end < from) continue;
    values.push(value, value + end - from + 1e-3);
    times.push(from, end);
  }
  return d3.scale.linear().domain(values).range(times);
}

function startReplay() {
  const timeAt = sliderScale(fleet.about.spells),
    length = timeAt.domain().at(-1),
    slider = byId("time");
  const manyDays = fleet.now - fleet.about.first > 86400;
  let playing = null;
  const show = (value) => {
    fleet.time = value === null ? null : timeAt(value);
    slider.value = value ?? length;
    byId("whole").setAttribute("aria-pressed", value === null);
    byId("clock").textContent =
      value === null ? span(length) : clock(fleet.time, manyDays) + (fleet.dated ? " UTC" : "");
    redraw();
  };
  const play = (on) => {
    clearInterval(playing);
    playing = null;
    Object.assign(byId("play"), { textContent: on ? "❚❚" : "▶", ariaLabel: on ? "Pause" : "Play" });
    if (!on) return;
    const from = slider.valueAsNumber < length - 1 ? slider.valueAsNumber : 0,
      started = performance.now();
    playing = setInterval(() => {
      const value =
        from + ((performance.now() - started) / 1000) * Math.max(1, length / REPLAY_TAKES_S);
      if (value >= length) play(false);
      show(Math.min(value, length));
    }, REPLAY_STEP_MS);
  };
  Object.assign(slider, { min: 0, max: length });
  slider.oninput = () => (play(false), show(slider.valueAsNumber));
  byId("whole").onclick = () => (play(false), show(null));
  byId("play").onclick = () => play(playing === null);
  byId("replay").hidden = false;
  show(null);
}
