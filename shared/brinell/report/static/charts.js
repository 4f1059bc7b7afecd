// Draws each .chart from the figure inside it, when it scrolls into view, and switches the tabs that hold them.
"use strict";

const AXIS = { gridcolor: "#eef1f5", linecolor: "#cbd5e1", zerolinecolor: "#e2e8f0", automargin: true };
const TEMPLATE = {
  layout: {
    font: { family: "system-ui, sans-serif", size: 12, color: "#475569" },
    colorway: ["#2563eb", "#0d9488", "#d97706", "#7c3aed", "#db2777", "#65a30d", "#0891b2", "#78716c", "#dc2626", "#1e293b"],
    margin: { l: 56, r: 16, t: 8, b: 42 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    xaxis: AXIS,
    yaxis: { ...AXIS, title: { standoff: 8 } },
  },
};
const CONFIG = { responsive: true, displayModeBar: false };
// On a touch screen, a drag across a chart must still scroll the page.
const DRAG_MODE = matchMedia("(pointer: coarse)").matches ? false : "zoom";

// Plotly has no time zones, so it gets the local time as text. A date that is text already stays as it is.
function local(moment) {
  if (typeof moment !== "number") return moment;
  const offset = new Date(moment * 1000).getTimezoneOffset() * 60000;
  return new Date(moment * 1000 - offset).toISOString().slice(0, -1);
}

async function draw(element) {
  const figure = JSON.parse(element.querySelector("script").textContent);
  const { data, layout } = figure;
  if (layout.height) element.style.height = `${layout.height}px`;
  if (figure.spectrum) return new SpectrumChart(element, figure).start();
  const dated = ["x", "y"].find((axis) => layout[`${axis}axis`].type === "date");
  const moments = data.map((trace) => trace[dated]);
  if (dated) data.forEach((trace) => (trace[dated] = trace[dated].map(local)));
  await Plotly.newPlot(element, data, { template: TEMPLATE, dragmode: DRAG_MODE, ...layout }, CONFIG);
  if (!dated) return;
  element.on("plotly_click", ({ points: [point] }) => {
    const detail = moments[point.curveNumber][dated === "x" ? point.pointIndex : point.pointIndex[0]];
    element.dispatchEvent(new CustomEvent("moment", { bubbles: true, detail }));
  });
}

const inView = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      inView.unobserve(target);
      draw(target);
    }
  },
  { rootMargin: "1500px" },
);

function drawCharts(root) {
  root.querySelectorAll(".chart").forEach((element) => inView.observe(element));
}

document.addEventListener("click", ({ target }) => {
  if (target.role !== "tab") return;
  const tabs = [...target.parentElement.children];
  const panels = target.closest(".tabbed").querySelectorAll(":scope > [role=tabpanel]");
  tabs.forEach((tab, index) => {
    tab.ariaSelected = tab === target;
    panels[index].hidden = tab !== target;
  });
  panels[tabs.indexOf(target)].dispatchEvent(new Event("opened", { bubbles: true }));
  dispatchEvent(new Event("resize")); // The window may have changed while the charts were hidden.
});

drawCharts(document);
