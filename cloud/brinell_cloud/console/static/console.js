// Forms that send to the REST API, parts of a page that keep themselves current, and local times.
"use strict";

const REFRESH_MS = Number(document.body.dataset.refresh) * 1000;
const $ = (selector) => document.querySelector(selector);

function showTimes(root) {
  const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
  const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  for (const element of root.querySelectorAll("time")) {
    const moment = new Date(element.dateTime);
    const seconds = Math.min((moment - Date.now()) / 1000, -1);
    const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]].find(([, n]) => -seconds >= n);
    element.title = absolute.format(moment);
    element.textContent = element.className === "ago" ? relative.format(Math.round(seconds / size), unit) : element.title;
  }
}

function activate(root) {
  showTimes(root);
  if (window.drawCharts) drawCharts(root);
}

// A date or a time in a form is in the browser's zone.
function sentValue(field) {
  if (field.value && field.type === "date") return new Date(`${field.value}T00:00`).toISOString();
  if (field.value && field.type === "datetime-local") return new Date(field.value).toISOString();
  if (field.value && "json" in field.dataset) return JSON.parse(field.value);
  return field.type === "number" || "number" in field.dataset ? Number(field.value) : field.value;
}

function bodyOf(form, button) {
  if (form.enctype === "multipart/form-data") {
    const fields = new FormData(form);
    form.querySelectorAll("[type=datetime-local]").forEach((field) => fields.set(field.name, sentValue(field)));
    return fields;
  }
  const body = {};
  for (const field of form.elements) {
    if (!field.name || "header" in field.dataset) continue;
    const value = sentValue(field);
    if (field.type === "checkbox" || "list" in field.dataset) {
      if (field.type === "checkbox" ? field.checked : field.value) (body[field.name] ??= []).push(value);
      else if ("nullable" in field.dataset) body[field.name] ??= null;
      // What the page showed, so that the server can refuse to undo what someone has done since.
      if ("was" in field.dataset) (body.was ??= {})[value] = field.dataset.was || null;
    } else if (field.value !== "") body[field.name] = value;
    else if ("nullable" in field.dataset) body[field.name] = null;
  }
  if (button?.dataset.clears) body[button.dataset.clears] = null;
  return JSON.stringify(body);
}

async function send(form, button) {
  const { api, method = "POST", next, done, shows } = form.dataset;
  const body = method === "DELETE" ? undefined : bodyOf(form, button);
  const headers = { "X-Brinell-Console": "1" };
  if (typeof body === "string") headers["Content-Type"] = "application/json";
  if (form.elements.secret) headers.Authorization = `Bearer ${form.elements.secret.value.trim()}`;
  const response = await fetch(`/api/v1${api}`, { method, headers, body });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? `The server answered ${response.status}.`);
  if (shows) {
    // A secret is shown once, so the page must not reload.
    const result = form.querySelector(".result");
    result.hidden = false;
    result.querySelector("pre").textContent = answer[shows];
    result.querySelector("a[download]")?.setAttribute("href", URL.createObjectURL(new Blob([answer[shows]])));
    return refresh();
  }
  if (done) sessionStorage.done = done;
  if (next) location.assign(next.replace("{id}", answer.id));
  else location.reload();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const button = event.submitter ?? form.querySelector("button");
  form.querySelector(".problem")?.remove();
  button.disabled = true;
  try {
    await send(form, button);
  } catch (error) {
    const text = error.message[0].toUpperCase() + error.message.slice(1);
    form.append(Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: text }));
  }
  button.disabled = false;
});

const lastSeen = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

async function refresh() {
  const response = await fetch(location.href).catch(() => null);
  if (response?.redirected) return location.reload();
  // An old picture must not pass for the present one.
  $("#stale").hidden = Boolean(response?.ok);
  document.body.classList.toggle("is-stale", !response?.ok);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    if (!part || lastSeen.get(fresh.id) === fresh.innerHTML) continue;
    lastSeen.set(fresh.id, fresh.innerHTML);
    const focused = part.contains(document.activeElement) && document.activeElement.outerHTML;
    part.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
    part.replaceChildren(...fresh.childNodes);
    activate(part);
    if (focused) [...part.querySelectorAll("a, button")].find((other) => other.outerHTML === focused)?.focus({ preventScroll: true });
  }
  showTimes(document);
}

async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, REFRESH_MS);
}

async function showEvidence(moment) {
  const panel = $("#evidence[data-source]");
  if (!panel) return;
  const response = await fetch(panel.dataset.source + (moment ? `?at=${moment}` : ""));
  if (!response.ok || response.redirected) return;
  panel.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
  panel.innerHTML = await response.text();
  activate(panel);
  if (moment) panel.scrollIntoView({ behavior: "smooth" });
}

document.addEventListener("moment", (event) => event.detail && showEvidence(event.detail));
document.addEventListener("change", ({ target }) => {
  if (target.id === "moments") showEvidence(target.value);
  if (target.id === "all") document.querySelectorAll("input[name=recordings]").forEach((box) => (box.checked = target.checked));
});

if ($(".drop")) {
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", name === "dragover");
      if (name !== "drop" || !event.dataTransfer.files.length) return;
      $(".drop input").files = event.dataTransfer.files;
      $(".drop input").form.requestSubmit();
    });
  }
}

const signIn = $("#sign-in");
if (signIn) {
  const next = new URL(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
  signIn.dataset.next = next.origin === location.origin ? next.href : "/";
  // A token in a link rides in the fragment, which reaches no server and no log.
  if (location.hash) {
    signIn.elements.secret.value = location.hash.slice(1);
    history.replaceState(null, "", location.pathname);
    signIn.requestSubmit();
  }
}

if (sessionStorage.done) {
  $("#toast").textContent = sessionStorage.done;
  sessionStorage.removeItem("done");
  setTimeout(() => ($("#toast").textContent = ""), 5000);
}
showTimes(document);
showEvidence();
if (lastSeen.size) setTimeout(keepFresh, REFRESH_MS);
