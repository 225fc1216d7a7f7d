// Each key presses the button that shows it. Space plays.

const form = document.querySelector(".ss-review");
const play = () => form.querySelector(".ss-play")?.click();

// On a keyboard without Latin letters, a key is known by its place.
function keyOf({ key, code }) {
  const place = /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  return (/^[a-z0-9]$/i.test(key) ? key : (place ?? key)).toLowerCase();
}

document.addEventListener(
  "keydown",
  (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (event.target.closest("input:not([type=checkbox]), select, textarea")) return;
    const key = keyOf(event);
    const control = event.target.closest("a, button, input, [role=slider]");
    // A click on Play or on a tick box leaves the focus there, and Enter must still confirm.
    const ownsEnter = control && !control.closest(".ss-review .ss-player, [type=checkbox]");
    if ((control && key === " ") || (ownsEnter && key === "enter")) return;
    const button = [...document.querySelectorAll("[data-key]")].find((b) => b.dataset.key === key);
    if (key === " ") play();
    else if (button) button.click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

if ("autoplay" in form.dataset) play();
