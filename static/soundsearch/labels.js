// Replaces "not analysed yet" with the labels once there are any, and sends `ss-analysed`.

const MOST_WATCHED = 20;
const LONGEST_PAUSE_MS = 60_000;

async function watch(labels) {
  for (let pause = 700; pause < LONGEST_PAUSE_MS; pause *= 1.3) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    const response = await fetch(labels.dataset.pending).catch(() => null);
    if (!response?.ok) continue;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const latest = page.querySelector(".ss-labels:not([data-pending])");
    if (latest) {
      labels.replaceWith(latest);
      latest.dispatchEvent(new Event("ss-analysed", { bubbles: true }));
      return;
    }
  }
}

[...document.querySelectorAll(".ss-labels[data-pending]")].slice(0, MOST_WATCHED).forEach(watch);
