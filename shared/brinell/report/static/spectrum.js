// A spectrum with every line. Plotly only gets the highest line of each pixel or so, which keeps zooming quick at any size.
"use strict";

const POINTS = 1500;
const HARMONICS = 30;
const SIDEBANDS = 5;
const SNAP_PIXELS = 6;
const CURSOR_COLOUR = "#dc2626";

// One curve, as report/spectra.py packed it. The codes rise with the sizes, so they can be compared as they are.
class Lines {
  constructor({ codes, ...facts }) {
    const text = atob(codes);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    Object.assign(this, facts, { codes: new Uint16Array(bytes.buffer) });
  }

  hz = (index) => this.first_hz + index * this.step_hz;
  size = (index) => this.top * 10 ** (this.decades * (this.codes[index] / 0xffff - 1));
  index = (hz) => Math.min(Math.max(Math.round((hz - this.first_hz) / this.step_hz), 0), this.codes.length - 1);

  // The index of the highest line from `first` to `last`.
  highest(first, last) {
    const { codes } = this;
    let found = first;
    for (let index = first + 1; index <= last; index++) if (codes[index] > codes[found]) found = index;
    return found;
  }

  thinned(lowHz, highHz, count) {
    const [first, last] = [Math.max(this.index(lowHz) - 1, 0), Math.min(this.index(highHz) + 1, this.codes.length - 1)];
    const each = Math.ceil((last - first + 1) / count);
    const kept = [];
    for (let start = first; start <= last; start += each) kept.push(this.highest(start, Math.min(start + each - 1, last)));
    return kept;
  }

  // A tone lies between lines. A parabola through the highest and its neighbours says where.
  peak(lowHz, highHz) {
    const index = this.highest(this.index(lowHz), this.index(highHz));
    const [before, top, after] = [-1, 0, 1].map((step) => this.codes[index + step]);
    const offset = top >= before && top >= after ? (after - before) / (2 * (2 * top - before - after)) : 0;
    return { hz: this.hz(index + (offset || 0)), size: this.size(index) };
  }
}

class SpectrumChart {
  constructor(element, { data, layout, spectrum }) {
    Object.assign(this, { element, layout, spectrum, range: [0, spectrum.view_hz] });
    this.traces = data.map((trace) => ({ ...trace, lines: trace.lines && new Lines(trace.lines) }));
    this.tools = element.parentElement.querySelector(".tools");
    this.fields = this.tools.elements;
    // Both in Hz, whatever the axis shows.
    this.cursor = this.spacing = spectrum.shaft_hz ?? spectrum.view_hz / 20;
  }

  // Hz in one unit of the axis.
  get unit() {
    return this.fields.axis.value === "orders" ? this.spectrum.shaft_hz : 1;
  }

  get shown() {
    return [...this.tools.querySelectorAll("[name=shown]:checked")].map((box) => this.traces[box.value]);
  }

  async start() {
    await this.draw();
    this.element.on("plotly_relayout", (change) => this.follow(change));
    this.element.on("plotly_click", ({ event }) => this.place(event));
    this.element.on("plotly_doubleclick", () => this.zoom(0, this.spectrum.view_hz));
    this.tools.addEventListener("change", ({ target }) => this.take(target));
    this.tools.addEventListener("submit", (event) => event.preventDefault());
    this.fields.whole.addEventListener("click", () => this.zoom(0, this.spectrum.top_hz));
  }

  zoom(low, high) {
    if (Math.max(low, 0) < high) this.range = [Math.max(low, 0), high];
    return this.draw();
  }

  take({ name, valueAsNumber }) {
    const hz = valueAsNumber * this.unit;
    if (name === "from") return this.zoom(hz, this.range[1]);
    if (name === "to") return this.zoom(this.range[0], hz);
    if (["cursor", "spacing"].includes(name) && hz > 0) this[name] = hz;
    return this.draw();
  }

  // After a drag: across the chart to zoom, or on one of the cursor's two handles.
  follow(change) {
    const [low, high, cursor, side] = ["xaxis.range[0]", "xaxis.range[1]", "shapes[0].x0", "shapes[1].x0"].map((key) => change[key] * this.unit);
    if (cursor > 0) this.cursor = cursor;
    if (side) this.spacing = Math.abs(side - this.cursor) || this.spacing;
    if (low || high || cursor || side) this.zoom(Number.isNaN(low) ? this.range[0] : low, high || this.range[1]);
  }

  // A click puts the cursor on the highest peak near it.
  place({ clientX }) {
    const area = this.element.querySelector(".nsewdrag").getBoundingClientRect();
    const perPixel = (this.range[1] - this.range[0]) / area.width;
    this.cursor = this.peakNear(this.range[0] + (clientX - area.left) * perPixel, SNAP_PIXELS * perPixel).hz;
    this.fields.family.value ||= "harmonics";
    this.draw();
  }

  peakNear(hz, reach) {
    const own = this.shown.filter((trace) => trace.lines && !trace.is_overlay);
    const peaks = own.map(({ lines }) => lines.peak(hz - reach, hz + reach));
    return peaks.reduce((best, peak) => (peak.size > best.size ? peak : best), { hz, size: 0 });
  }

  curve({ lines, ...trace }) {
    if (!lines) return { ...trace, x: trace.x.map((hz) => hz && hz / this.unit) };
    // In orders, an overlay goes by its own speed, so that its lines meet the others.
    const unit = this.unit === 1 ? 1 : (lines.shaft_hz ?? this.unit);
    const [low, high] = this.range.map((hz) => (hz / this.unit) * unit);
    const kept = lines.thinned(low, high, POINTS);
    const drawn = { x: kept.map((index) => lines.hz(index) / unit), y: kept.map(lines.size) };
    return { ...trace, ...drawn, opacity: trace.is_overlay ? 0.85 : 1, hovertemplate: "%{x:.5~g}: %{y:.3g}" };
  }

  // The movable cursor's further lines, and the handles by which it is dragged.
  family() {
    const kind = this.fields.family.value;
    const { cursor, spacing, unit } = this;
    const steps = (count, from) => Array.from({ length: count }, (_, index) => index + from);
    const harmonics = steps(HARMONICS, 1).map((number) => number * cursor);
    const sidebands = steps(2 * SIDEBANDS + 1, -SIDEBANDS).map((number) => cursor + number * spacing);
    const [places, handles] = { "": [[], []], harmonics: [harmonics, [cursor]], sidebands: [sidebands, [cursor, cursor + spacing]] }[kind];
    const trace = {
      name: "Cursor",
      x: places.flatMap((hz) => [hz / unit, hz / unit, null]),
      y: places.flatMap(() => [0, 1, null]),
      ...{ yaxis: "y2", mode: "lines", hoverinfo: "skip", showlegend: false, line: { color: CURSOR_COLOUR, width: 0.7 } },
    };
    const handle = { type: "line", yref: "paper", y0: 0, y1: 1, line: { color: CURSOR_COLOUR, width: 2 } };
    return { trace, shapes: handles.map((hz) => ({ ...handle, x0: hz / unit, x1: hz / unit })) };
  }

  showValues() {
    const { fields, unit } = this;
    const brief = (value) => Number(value.toPrecision(6));
    const values = { from: this.range[0], to: this.range[1], cursor: this.cursor, spacing: this.spacing };
    for (const [name, hz] of Object.entries(values)) fields[name].value = brief(hz / unit);
    fields.cursor.parentElement.hidden = !fields.family.value;
    fields.spacing.parentElement.hidden = fields.family.value !== "sidebands";
    const order = this.spectrum.shaft_hz ? `, ${(this.cursor / this.spectrum.shaft_hz).toFixed(3)} X` : "";
    const { size } = this.peakNear(this.cursor, this.traces[0].lines.step_hz);
    fields.reading.value = fields.family.value ? `${this.cursor.toFixed(2)} Hz${order}: ${size.toPrecision(3)}` : "";
  }

  draw() {
    this.showValues();
    const { trace, shapes } = this.family();
    const isLog = this.fields.scale.value === "log";
    const title = this.unit === 1 ? this.layout.xaxis.title : { text: "Multiples of the shaft speed" };
    const layout = {
      ...this.layout,
      ...{ template: TEMPLATE, shapes, dragmode: DRAG_MODE, hovermode: "closest", hoverdistance: -1 },
      xaxis: { title, range: this.range.map((hz) => hz / this.unit) },
      yaxis: { title: this.layout.yaxis.title, fixedrange: true, ...(isLog ? { type: "log", dtick: 1 } : { type: "linear", rangemode: "tozero" }) },
      yaxis2: { overlaying: "y", range: [0, 1], fixedrange: true, visible: false },
    };
    const config = { ...CONFIG, doubleClick: false, showTips: false, edits: { shapePosition: true } };
    return Plotly.react(this.element, [...this.shown.map((own) => this.curve(own)), trace], layout, config);
  }
}
