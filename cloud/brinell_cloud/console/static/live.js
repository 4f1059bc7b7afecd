// Parts of a page that keep themselves current. A page with none still notices that its session has ended.
"use strict";

const REFRESH_MS = Number(document.body.dataset.refresh) * 1000;
const PATIENCE_MS = 15000;

function replaceLivePart(fresh) {
  const part = document.getElementById(fresh.id);
  if (!part || asSent.get(fresh.id) === fresh.innerHTML) return;
  asSent.set(fresh.id, fresh.innerHTML);
  const focused = part.contains(document.activeElement) && document.activeElement.outerHTML;
  const typed = drafts(part);
  replaceContent(part, fresh.childNodes);
  restoreDrafts(part, typed);
  if (focused) $$("a, button, input, select", part).find((other) => other.outerHTML === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const options = { headers: { "X-Brinell-Refresh": "1" }, signal: AbortSignal.timeout(PATIENCE_MS) };
  const address = asSent.size ? location.href : "/api/v1/session";
  const text = await ask(address, options).then((response) => response.text()).catch(() => null);
  // An old picture must not pass for the present one.
  $("#stale").hidden = text !== null;
  document.body.classList.toggle("is-stale", text === null);
  if (!text || !asSent.size) return;
  $$("[data-live]", new DOMParser().parseFromString(text, "text/html")).forEach(replaceLivePart);
  showTimes(document);
  document.dispatchEvent(new Event("refreshed"));
}

async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, REFRESH_MS);
}

if (USER) setTimeout(keepFresh, REFRESH_MS);
