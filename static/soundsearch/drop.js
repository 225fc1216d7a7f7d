// A file dropped anywhere on the page, or chosen in the form, is sent at once.

const panel = document.querySelector(".ss-drop");
const input = panel.querySelector("input[type=file]");
const hasFiles = (event) => event.dataTransfer.types.includes("Files");

input.addEventListener("change", () => input.form.requestSubmit());
document.addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  panel.open = true;
});
document.addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  input.files = event.dataTransfer.files;
  input.form.requestSubmit();
});
