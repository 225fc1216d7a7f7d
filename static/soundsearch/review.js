// Each key presses the button that shows it. Space plays.

const form = document.querySelector(".ss-review");
const play = () => form.querySelector(".ss-play")?.click();
let submitted = false;

// A second key before the next sound appears would be a second decision on the same sound.
form.addEventListener("submit", (event) => {
  if (submitted) event.preventDefault();
  submitted = true;
});
window.addEventListener("pageshow", () => (submitted = false));

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.closest("input, select, textarea")) return;
  const key = event.key.toLowerCase();
  const pressesControl = key === " " || key === "enter";
  if (pressesControl && event.target.closest("a, button, [role=slider]")) return;
  const button = [...form.querySelectorAll("[data-key]")].find((b) => b.dataset.key === key);
  if (key === " ") play();
  else if (button) button.click();
  else return;
  event.preventDefault();
});

if ("autoplay" in form.dataset) play();
