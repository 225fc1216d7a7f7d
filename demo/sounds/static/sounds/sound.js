// Similar sounds and suggested tags come with the labels, so the page is loaded again for them.
document.addEventListener("ss-analysed", () => {
  if (document.querySelector("audio").paused) location.reload();
});
