// Applies the search page's options as they change, and waits for a file's analysis.

const POLL_MS = 700;
const form = document.querySelector("#ss-search");
const options = document.querySelector(".ss-options");
const waiting = document.querySelector(".ss-waiting");

// The keyboard changes a closed list at every arrow key, so its users keep the button.
let isPointing = false;
options?.addEventListener("pointerdown", () => (isPointing = true));
options?.addEventListener("keydown", () => (isPointing = false));
options?.addEventListener("change", () => isPointing && form.requestSubmit());
options?.classList.add("ss-live");

// After Back, the browser would show the choices that led away from this page.
addEventListener("pageshow", ({ persisted }) => {
  const isBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (persisted || isBack) setTimeout(() => form.reset());
});

form.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value && name !== "was") formData.delete(name);
});

async function poll() {
  const response = await fetch(location.href).catch(() => null);
  if (!response || response.status === 202) {
    const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
    const message = page.querySelector(".ss-waiting")?.textContent;
    if (message && message !== waiting.textContent) waiting.textContent = message;
    setTimeout(poll, POLL_MS);
  } else if (form.elements.query.value === form.elements.query.defaultValue) {
    location.reload();
  } else {
    // Loading the results would wipe what the visitor is typing.
    waiting.hidden = true;
    document.querySelector(".ss-ready").hidden = false;
  }
}

if (waiting) setTimeout(poll, POLL_MS);
