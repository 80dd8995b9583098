// Every page works without this, but for refreshing itself and asking before a removal.
"use strict";

const REFRESH_MS = 1500;
const ANSWER_WITHIN_MS = 10000;

async function refresh() {
  const shown = document.getElementById("live");
  if (!shown) return;
  if (!document.hidden) {
    let isStale = false;
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById("live");
      if (!response.ok) isStale = true;
      else if (!fresh) return location.reload(); // finished, or logged out
      else if (fresh.textContent !== shown.textContent && !isInUse(shown)) shown.replaceWith(fresh);
    } catch {
      isStale = true;
    }
    document.getElementById("stale").hidden = !isStale;
  }
  setTimeout(refresh, REFRESH_MS);
}

// A button must not change its meaning under a pointer that is about to press it.
let pointedAt = 0;
addEventListener("pointermove", () => (pointedAt = Date.now()));
function isInUse(part) {
  return part.querySelector("button:hover") !== null && Date.now() - pointedAt < 3000;
}

addEventListener("submit", (event) => {
  const { confirm: question, slow } = event.target.dataset;
  if (question && !confirm(question)) event.preventDefault();
  else if (slow) event.submitter.textContent = slow;
});

addEventListener("change", ({ target }) => {
  if (!target.dataset.mostBytes) return;
  const bytes = [...target.files].reduce((sum, file) => sum + file.size, 0);
  target.setCustomValidity(bytes > target.dataset.mostBytes ? "These files are too large." : "");
  target.reportValidity();
});

setTimeout(refresh, REFRESH_MS);
