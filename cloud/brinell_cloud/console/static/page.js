// What every page needs: local times, messages, asking the service, and keeping what someone has typed.
"use strict";

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const create = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const USER = document.body.dataset.user;
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

function showTimes(root) {
  const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
  const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
  for (const element of $$("time", root)) {
    if (element.className === "due") {
      // A day of the calendar, which no zone may shift.
      element.textContent = day.format(new Date(`${element.dateTime}T12:00`));
      element.toggleAttribute("data-overdue", "open" in element.dataset && new Date(`${element.dateTime}T24:00`) < Date.now());
      continue;
    }
    const moment = new Date(element.dateTime);
    const seconds = Math.min((moment - Date.now()) / 1000, -1);
    const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]].find(([, n]) => -seconds >= n);
    element.title = absolute.format(moment);
    const styles = { ago: relative.format(Math.round(seconds / size), unit), day: day.format(moment) };
    element.textContent = styles[element.className] ?? element.title;
  }
  for (const option of $$("option[data-time]", root)) {
    option.textContent = `${absolute.format(option.dataset.time * 1000)}: ${option.dataset.text}`;
  }
}

// On a phone a table's rows become blocks, and each cell then needs its heading.
function labelCells(root) {
  for (const table of $$("table.rows", root)) {
    const headings = $$("thead th", table).map((heading) => ("plain" in heading.dataset ? "" : heading.textContent));
    for (const cell of $$("td", table)) if (headings[cell.cellIndex]) cell.dataset.label = headings[cell.cellIndex];
  }
}

function activate(root) {
  showTimes(root);
  labelCells(root);
  globalThis.drawCharts?.(root);
}

function replaceContent(part, nodes) {
  $$(".js-plotly-plot", part).forEach((chart) => Plotly.purge(chart));
  part.replaceChildren(...nodes);
  activate(part);
}

function parsed(html) {
  return [...create("template", { innerHTML: html }).content.childNodes];
}

function toast(text, isProblem = false) {
  Object.assign($("#toast"), { textContent: text, className: isProblem ? "failed" : "", role: isProblem ? "alert" : "status" });
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => ($("#toast").textContent = ""), isProblem ? 15000 : 5000);
}

// What has been typed, and not sent, outlives a reload: after another button, or after signing in again.
const DRAFTS = `drafts ${USER} ${location.pathname}`;
const draftFields = (root) => $$("form[data-api]:not([data-builder]) :is(input, select, textarea)[name]", root).filter((field) => !["password", "file", "hidden", "checkbox"].includes(field.type));
const draftKey = (field) => `${field.form.dataset.api} ${field.name} ${$$(`[name="${field.name}"]`, field.form).indexOf(field)}`;
const firstValue = (field) => field.defaultValue ?? ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";

function drafts(root, sent) {
  const typed = draftFields(root).filter((field) => field.form !== sent && field.value !== firstValue(field));
  return Object.fromEntries(typed.map((field) => [draftKey(field), field.value]));
}

function restoreDrafts(root, kept) {
  for (const field of draftFields(root)) field.value = kept[draftKey(field)] ?? field.value;
}

function reloadPage(sent) {
  sessionStorage[DRAFTS] = JSON.stringify(drafts(document, sent));
  location.reload();
}

// Resolves to a good answer, or rejects with a sentence for a person.
async function ask(url, { headers, ...options } = {}) {
  const response = await fetch(url, { ...options, headers: { "X-Brinell-Console": "1", ...headers } }).catch(() => {
    throw new Error("The service cannot be reached. Check the network, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401 && USER) {
    reloadPage(); // The session has ended, so that leads to signing in.
    return new Promise(() => {});
  }
  const { detail } = await response.json().catch(() => ({}));
  const otherwise = response.status === 413 ? "That is too large to upload." : "The service is not working just now. Try again in a moment.";
  throw new Error(detail ?? otherwise);
}

document.addEventListener("click", ({ target }) => {
  if (target.id === "menu") target.ariaExpanded = target.ariaExpanded !== "true";
  if (target.id === "print") print();
  if (target.id === "all") $$("input[name=recordings]").forEach((box) => (box.checked = target.checked));
  if (target.id === "toast") target.textContent = "";
});
// Coming back to a page must not bring back its disabled buttons, or what a closed session showed.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// A live part is compared as the service sent it, before any script has touched it.
const asSent = new Map($$("[data-live]").map((part) => [part.id, part.innerHTML]));
$$("[data-zone]").forEach((field) => (field.value = ZONE));
restoreDrafts(document, JSON.parse(sessionStorage[DRAFTS] ?? "{}"));
sessionStorage.removeItem(DRAFTS);
if (sessionStorage.done) toast(sessionStorage.done);
sessionStorage.removeItem("done");
showTimes(document);
labelCells(document);
