// Forms that send to the REST API. A form says how in its data attributes:
//   api, method  where to; {name} in the address takes that field's value
//   changes      send only what was changed, with what it was, so that nobody undoes another person's edit
//   confirm      a question to ask first
//   builder      a function of BUILDERS that makes the body; handler, one of HANDLERS that does all the sending
//   result       the id of a section that shows the answer once; otherwise the page goes to `next` or reloads, and says `done`
"use strict";

const BUILDERS = {};
const HANDLERS = {};

// A date or a time in a form is in the browser's zone, unless it is a day of the calendar.
function sentValue(field, text) {
  if (text && field.type === "date" && !("day" in field.dataset)) return new Date(`${text}T00:00`).toISOString();
  if (text && field.type === "datetime-local") return new Date(text).toISOString();
  if (text && "json" in field.dataset) return JSON.parse(text);
  return field.type === "number" || "number" in field.dataset ? Number(text) : text;
}

// A name such as settings.rpm stands for a field within an object.
function valuesOf(form, textOf) {
  const body = {};
  for (const field of form.elements) {
    if (!field.name || "unsent" in field.dataset) continue;
    const [text, [name, outer]] = [textOf(field), field.name.split(".").reverse()];
    const [value, holder] = [sentValue(field, text), outer ? (body[outer] ??= {}) : body];
    if (field.type === "checkbox" || "list" in field.dataset) {
      if (field.type === "checkbox" ? field.checked : text) (holder[name] ??= []).push(value);
      else if ("nullable" in field.dataset) holder[name] ??= null;
      if ("was" in field.dataset) (body.was ??= {})[value] = field.dataset.was || null;
    } else if (text !== "") holder[name] = value;
    else if ("nullable" in field.dataset) holder[name] = null;
  }
  return body;
}

function onlyChanges(now, before) {
  const changed = Object.keys(now).filter((name) => JSON.stringify(now[name]) !== JSON.stringify(before[name]));
  const part = (values) => Object.fromEntries(changed.map((name) => [name, values[name]]));
  return { ...part(now), was: part(before) };
}

function bodyOf(form, button) {
  if (form.dataset.builder) return BUILDERS[form.dataset.builder](form);
  const body = valuesOf(form, (field) => field.value);
  if (button?.dataset.clears) body[button.dataset.clears] = null;
  return "changes" in form.dataset ? onlyChanges(body, valuesOf(form, firstValue)) : body;
}

function showResult(section, answer) {
  for (const element of $$("[data-field]", section)) element.textContent = answer[element.dataset.field] ?? "";
  $("a[download]", section)?.setAttribute("href", URL.createObjectURL(new Blob([answer.config])));
  section.hidden = false;
  section.scrollIntoView({ block: "nearest" });
}

// Resolves to whether the page is being left.
async function send(form, button) {
  const { api, method = "POST", next, done, result } = form.dataset;
  $$(".result").forEach((section) => (section.hidden ||= Boolean(result))); // An earlier secret must not pass for this one.
  const headers = { "Content-Type": "application/json" };
  if (form.elements.secret) headers.Authorization = `Bearer ${encodeURIComponent(form.elements.secret.value.trim())}`;
  const address = api.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(form.elements[name].value));
  const body = method === "DELETE" ? undefined : JSON.stringify(bodyOf(form, button));
  const answer = await (await ask(`/api/v1${address}`, { method, headers, body })).json().catch(() => ({}));
  if (result) {
    showResult(document.getElementById(result), answer);
    form.reset();
    await refresh();
    return false;
  }
  if (done) sessionStorage.done = done;
  if (next) location.assign(next.replace("{id}", answer?.id));
  else reloadPage(form);
  return true;
}

// The service names a field as programs know it. A person gets its label.
function inTheFormsWords(form, message) {
  const fields = [];
  const text = message.replace(/(^|; )([a-z_][\w.]*): /g, (whole, before, place) => {
    const names = [place, ...place.split(".").reverse()];
    const field = names.map((name) => $(`[name="${name}"], [name$=".${name}"]`, form)).find((own) => own?.labels?.length);
    if (field) fields.push(field);
    return before + (field ? `${field.labels[0].firstChild.textContent.trim()}: ` : place === "description" ? "" : `${place}: `);
  });
  return { text: text[0].toUpperCase() + text.slice(1).replace(/[^.]$/, "$&."), field: fields[0] };
}

function showProblem(form, button, message) {
  const { text, field } = inTheFormsWords(form, message);
  if (!$("label", form) || !form.isConnected) return toast(text, true);
  const problem = create("p", { className: "problem", role: "alert", textContent: text });
  (button.closest(".row:not(form)") ?? button.parentElement).append(problem);
  field?.focus({ preventScroll: true });
  problem.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const button = event.submitter ?? $("button:not([type=button])", form);
  $(".problem", form)?.remove();
  form.ariaBusy = button.disabled = true;
  try {
    if (await (HANDLERS[form.dataset.handler] ?? send)(form, button)) return;
  } catch (error) {
    showProblem(form, button, error.message);
  }
  [form.ariaBusy, button.disabled] = [null, false];
});
