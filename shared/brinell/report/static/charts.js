// Draws each .chart from the figure inside it, when it scrolls into view.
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

// Plotly has no time zones, so it gets the local time as text. A date that is text already stays as it is.
function local(moment) {
  if (typeof moment !== "number") return moment;
  const offset = new Date(moment * 1000).getTimezoneOffset() * 60000;
  return new Date(moment * 1000 - offset).toISOString().slice(0, -1);
}

async function draw(element) {
  const { data, layout } = JSON.parse(element.querySelector("script").textContent);
  if (layout.xaxis.type === "date") {
    for (const trace of data) Object.assign(trace, { customdata: trace.x, x: trace.x.map(local) });
  }
  if (layout.height) element.style.height = `${layout.height}px`;
  await Plotly.newPlot(element, data, { template: TEMPLATE, ...layout }, { responsive: true, displayModeBar: false });
  element.on("plotly_click", ({ points }) => {
    element.dispatchEvent(new CustomEvent("moment", { bubbles: true, detail: points[0].customdata }));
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

drawCharts(document);
