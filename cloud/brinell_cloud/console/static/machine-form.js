// The form that describes a machine: a block of fields for each shaft.
"use strict";

const shafts = $("#shafts");
const own = (block, name) => $(`[name=${name}]`, block);
const numberIn = (field) => (field.value ? Number(field.value) : null);

// Each shaft but the first is driven by another, which it goes on meaning when that one is renamed.
function tidyShafts() {
  const blocks = [...shafts.children];
  blocks.forEach((block, index) => {
    const [driver, drive] = [own(block, "driven_by"), index ? own(block, "drive").value : ""];
    const others = blocks.filter((other) => other !== block);
    const chosen = driver.selectedOptions[0]?.block ?? others.find((other) => own(other, "shaft").value === driver.dataset.first);
    driver.replaceChildren(...others.map((other) => create("option", { block: other }, own(other, "shaft").value)));
    driver.selectedIndex = others.indexOf(others.includes(chosen) ? chosen : blocks[index - 1]);
    for (const label of $$("[data-for]", block)) label.hidden = label.control.disabled = !drive || !label.dataset.for.includes(drive);
  });
}

function shaftOf(block, index) {
  const drive = index ? own(block, "drive").value : null;
  const numbers = (...names) => names.map((name) => numberIn(own(block, name)));
  return {
    name: own(block, "shaft").value.trim(),
    bearings: $$("[name=bearings]", block).map((field) => field.value.trim()).filter(Boolean),
    driven_by: index ? own(own(block, "driven_by").selectedOptions[0].block, "shaft").value.trim() : null,
    gear: drive === "gear" ? numbers("driving_teeth", "driven_teeth") : null,
    belt: drive === "belt" ? { pulleys_mm: numbers("driving_pulley", "driven_pulley"), length_mm: numbers("length_mm")[0] } : null,
    vanes: numberIn(own(block, "vanes")),
  };
}

BUILDERS.machine = (form) => {
  const fields = form.elements;
  const description = {
    rpm: numberIn(fields.rpm),
    machine_class: fields.machine_class.value || null,
    supply_hz: numberIn(fields.supply_hz),
    shafts: [...shafts.children].map(shaftOf),
  };
  const body = { name: fields.name.value, area: fields.area.value || null, criticality: fields.criticality.value, description };
  if (!form.dataset.was) return body;
  const sorted = (value) => JSON.parse(JSON.stringify(value, (_, inner) => (inner?.constructor === Object ? Object.fromEntries(Object.entries(inner).sort()) : inner)));
  const names = $$("[name=shaft]", shafts).filter((field) => field.defaultValue);
  const renamed_shafts = Object.fromEntries(names.map((field) => [field.defaultValue, field.value]));
  return { ...onlyChanges(sorted(body), sorted(JSON.parse(form.dataset.was))), renamed_shafts };
};

document.addEventListener("click", ({ target }) => {
  if (target.id === "add-shaft") shafts.append($("#blank-shaft").content.cloneNode(true));
  else if (target.matches(".remove-shaft")) target.closest(".shaft-fields").remove();
  else if (target.matches(".add-bearing")) {
    const last = $$("[name=bearings]", target.closest(".shaft-fields")).at(-1).parentElement;
    last.after(last.cloneNode(true));
    last.nextElementSibling.control.value = "";
  } else return;
  tidyShafts();
});
shafts.addEventListener("change", tidyShafts);
tidyShafts();
