// Forms with files: recordings to keep, one to look at, and the spreadsheet of points.
"use strict";

const MOST_ROWS_SHOWN = 200;
const outcome = $("#outcome");
const row = (...cells) => create("tr", {}, ...cells.map((cell) => create("td", {}, cell ?? "")));
const table = (headings, rows) => create("table", { className: "rows" }, create("thead", {}, create("tr", {}, ...headings.map((text) => create("th", {}, text)))), create("tbody", {}, ...rows));

function fieldsWith(form, file) {
  const fields = new FormData(form);
  fields.set("file", file);
  $$("[type=datetime-local]", form).forEach((field) => fields.set(field.name, sentValue(field, field.value)));
  return { method: "POST", body: fields };
}

// One at a time, and by name, which for dated files is their order. One that fails holds back no other.
HANDLERS.recordings = async (form) => {
  const files = [...form.elements.file.files].sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  const keep = async (file) => (await ask("/api/v1/recordings", fieldsWith(form, file))).json();
  if (files.length === 1) {
    location.assign(`/recordings/${(await keep(files[0])).id}`);
    return true;
  }
  if (form.elements.time.value) throw new Error("time: one time cannot serve several files; take each one's from its name");
  const [heading, results] = [create("h2", { role: "status" }), table(["File", "Verdict"], [])];
  outcome.replaceChildren(heading, results);
  outcome.hidden = false;
  let kept = 0;
  for (const [index, file] of files.entries()) {
    heading.textContent = `Uploading ${index + 1} of ${files.length}`;
    try {
      const { id, state, diagnosis } = await keep(file);
      const verdict = [state, diagnosis.faults.join(" and ")].filter(Boolean).join(": ").replaceAll("_", " ");
      results.tBodies[0].append(row(create("a", { href: `/recordings/${id}` }, file.name), create("span", { className: `state ${state}` }, verdict[0].toUpperCase() + verdict.slice(1))));
      kept += 1;
    } catch (error) {
      results.tBodies[0].append(row(file.name, create("span", { className: "problem" }, inTheFormsWords(form, error.message).text)));
    }
  }
  heading.replaceChildren(`${kept} of ${files.length} files are stored. `, create("a", { href: "/recordings" }, "Show them in the list"));
  outcome.scrollIntoView({ block: "nearest" });
};

HANDLERS.diagnose = async (form) => {
  replaceContent(outcome, []);
  replaceContent(outcome, parsed(await (await ask("/diagnose", fieldsWith(form, form.elements.file.files[0]))).text()));
  outcome.scrollIntoView();
};

function changesInWords({ before = {}, ...changes }) {
  const written = (value) => (value && typeof value === "object" && !Array.isArray(value) ? "described" : (value ?? "nothing"));
  return Object.keys(changes).map((name) => (name === "description" ? "another train" : `${name.replace("_", " ")}: ${written(before[name])} → ${written(changes[name])}`)).join("; ");
}

function showPreview({ points, new_machines, rows, errors, ignored_columns }) {
  const effects = { new: "New", changed: "Changed", retired: "Retired, so left alone" };
  const listed = errors.length ? errors : rows.filter(({ effect }) => effect !== "unchanged");
  const shown = listed.slice(0, MOST_ROWS_SHOWN);
  const counts = `${points.new ?? 0} new point(s), ${points.changed ?? 0} changed and ${points.unchanged ?? 0} unchanged; ${new_machines} new machine(s)`;
  const details = errors.length
    ? table(["Row", "Mistake"], shown.map((error) => row(error.row, create("span", { className: "problem" }, error.message))))
    : table(["Row", "Point", "Machine", "Area", "Effect"], shown.map((own) => row(own.row, own.point, own.machine, own.area, changesInWords(own.changes) || effects[own.effect])));
  const notes = [ignored_columns.length && `These columns are not read: ${ignored_columns.join(", ")}.`, listed.length > shown.length && `The first ${shown.length} of ${listed.length} rows are shown.`];
  replaceContent(outcome, [
    create("h2", { role: "status" }, errors.length ? `${errors.length} row(s) have a mistake. Mend them, and choose the file again.` : `Preview: ${counts}`),
    ...notes.filter(Boolean).map((note) => create("p", { className: "muted" }, note)),
    ...(shown.length ? [details] : []),
  ]);
  outcome.hidden = false;
  return !errors.length && Boolean(points.new || points.changed);
}

// What is imported is what was previewed, even if the file has been saved again since.
let previewed;
HANDLERS.sheet = async (form, button) => {
  const go = form.elements.go;
  if (button === go) {
    const { points } = await (await ask("/api/v1/machines/import", fieldsWith(form, previewed))).json();
    sessionStorage.done = `Imported: ${points.new ?? 0} new point(s), and ${points.changed ?? 0} changed.`;
    location.assign("/");
    return true;
  }
  const [file] = form.elements.file.files;
  go.hidden = outcome.hidden = true;
  const content = await file.arrayBuffer().catch(() => Promise.reject(new Error("The file has changed; choose it again.")));
  previewed = new File([content], file.name);
  go.hidden = !showPreview(await (await ask("/api/v1/machines/import?preview=true", fieldsWith(form, previewed))).json());
};

const chooser = $(".drop input");
if (chooser?.form.dataset.handler === "sheet") {
  chooser.addEventListener("click", () => (chooser.value = "")); // Or choosing the mended file would be no change.
  chooser.addEventListener("change", () => chooser.files.length && chooser.form.requestSubmit());
}
for (const name of chooser ? ["dragover", "dragleave", "drop"] : []) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name !== "drop" || !event.dataTransfer.files.length) return;
    chooser.files = event.dataTransfer.files;
    chooser.form.requestSubmit();
  });
}
