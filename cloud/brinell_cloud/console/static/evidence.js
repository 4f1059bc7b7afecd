// The panel that shows one stored recording: choosing another, laying one over it, and noticing a new one.
"use strict";

const panel = $("#evidence");
const latestRecording = () => $("[data-latest]")?.dataset.latest;
let [isFollowing, followed, requests] = [true, latestRecording(), 0];

async function fill(part, query = "") {
  const own = (part.request = ++requests);
  part.ariaBusy = true;
  const nodes = await ask(`${part.dataset.source}?${query}`).then(
    async (response) => parsed(await response.text()),
    (error) => void toast(error.message, true),
  );
  if (own !== part.request) return; // A later choice has overtaken it.
  part.ariaBusy = null;
  if (nodes) replaceContent(part, nodes);
}

function choices(changes) {
  const query = new URLSearchParams(new FormData($("form.choices", panel) ?? undefined));
  query.delete("recording");
  return new URLSearchParams({ ...Object.fromEntries(query), ...changes });
}

document.addEventListener("change", ({ target }) => {
  if (!target.form?.matches(".choices")) return;
  const { recording } = target.form.elements;
  fill(panel, choices(recording && { recording: recording.value }));
});
document.addEventListener("moment", async ({ detail }) => {
  if (!detail || !("trended" in panel.dataset)) return;
  isFollowing = false;
  await fill(panel, choices({ at: detail }));
  panel.scrollIntoView({ behavior: "smooth" });
});
// A new waveform must not take away what someone is looking into.
for (const name of ["pointerdown", "keydown"]) panel.addEventListener(name, () => (isFollowing = false));
document.addEventListener("opened", ({ target }) => target.dataset.source && !target.childElementCount && fill(target));
document.addEventListener("refreshed", () => {
  if (latestRecording() === followed) return;
  followed = latestRecording();
  if (isFollowing) fill(panel, choices());
  else toast("A new waveform has come. Reload the page to see it.");
});

if (!panel.childElementCount) fill(panel);
