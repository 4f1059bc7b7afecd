// A link's secret rides in its fragment, which reaches no server and no log.
"use strict";

const wanted = URL.parse(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
$$("main form").forEach((form) => (form.dataset.next = wanted?.origin === location.origin ? wanted.href : "/"));

// Opening a link in a tab that already shows its page changes only the fragment.
function takeLink() {
  if (!location.hash || location.hash === "#main") return;
  const [secret, byToken] = [location.hash.slice(1), $("#by-token")];
  if (!byToken) return ($("[name=link]").value = secret);
  history.replaceState(null, "", location.pathname + location.search);
  byToken.elements.secret.value = secret;
  byToken.requestSubmit();
}

addEventListener("hashchange", takeLink);
takeLink();
