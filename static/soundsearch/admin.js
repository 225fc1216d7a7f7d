// A second click or key before the next page appears would send the same decision twice.

// A form that answers with a download leaves the page as it is, so the guard wears off.
const GUARD_MS = 3000;
let sentAt = -Infinity;

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (performance.now() - sentAt < GUARD_MS) event.preventDefault();
  else sentAt = performance.now();
});
addEventListener("pageshow", () => (sentAt = -Infinity));
